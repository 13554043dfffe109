//! What deleting an Application would take with it.

use super::{Application, has_sync_option};
use crate::dump::Dump;
use crate::kube::ObjectId;
use crate::release::POLICY_ANNOTATION;
use crate::value::prose::{Prose, count, listing, prose};

const FINALIZER: &str = "resources-finalizer.argocd.argoproj.io";

/// The rest of a sentence that starts with "Deleting the Application".
pub fn effect(application: &Application, dump: &Dump) -> Prose {
    let stays = |id: &ObjectId| {
        let object = dump.get(id).filter(|_| application.is_local);
        id.kind.is("CustomResourceDefinition")
            || object.is_some_and(|object| {
                object.mark(POLICY_ANNOTATION) == "keep" || has_sync_option(object, "Delete=false")
            })
    };
    let lost: Vec<_> = application.resources.iter().map(|resource| &resource.id).filter(|id| !stays(id)).collect();
    let data: Vec<_> = lost.iter().filter(|id| id.kind.holds_data()).collect();
    let mut taken = match lost.as_slice() {
        [] => "whatever objects it tracks".into(),
        _ => prose!("{} ({})", count(lost.len(), "object"), listing(&lost)),
    };
    if !data.is_empty() {
        taken += prose!(", and the data in {}", listing(data));
    }
    let finalizers = application.body.dig("metadata.finalizers");
    if finalizers.is_masked()
        || finalizers.items().iter().any(|name| name.is_masked() || name.str().starts_with(FINALIZER))
    {
        return prose!("would, by its finalizer, delete {}.", taken);
    }
    prose!(
        "with kubectl leaves its objects, since it has no finalizer. `argocd app delete` adds one, and would delete {}.",
        taken
    )
}
