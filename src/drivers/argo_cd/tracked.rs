//! Charts that only Argo CD's marks show, as in the dump of a cluster that it deploys to from elsewhere.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use super::{Application, MANAGER, NAME, is_server_side, labels, last_write_to, tracking_application};
use crate::dump::{Dump, Gap, Object, Scope};
use crate::release::{Agreement, ApplyPolicy, Claim, Listed, MANAGED_BY_LABEL, Rendering, Revision, claim_of};
use crate::value::prose::{called, in_brackets, prose};

pub fn claims(applications: &[Application], dump: &Dump) -> Vec<Claim> {
    let local = applications.iter().filter(|application| application.is_local);
    let listed: HashSet<_> =
        local.flat_map(|application| &application.resources).map(|resource| &resource.id).collect();
    let known: HashSet<_> = applications.iter().map(|application| application.object.id.name.as_str()).collect();
    let mut by_application = BTreeMap::<String, Vec<&Arc<Object>>>::new();
    for object in
        dump.objects.iter().filter(|object| object.owners.is_empty() && object.mark("helm.sh/hook").is_empty())
    {
        if listed.contains(&object.id) {
            continue;
        }
        let Some(name) = application_of(object) else { continue };
        // Outside Argo CD's own namespace, an Application is called NAMESPACE_NAME.
        if !known.contains(name.rsplit('_').next().unwrap_or_default()) {
            by_application.entry(name).or_default().push(object);
        }
    }
    by_application.iter().filter_map(|(name, objects)| claim(name, objects)).collect()
}

/// Argo CD 2 tracks by a label that charts set too, so that counts only beside its field manager.
fn application_of(object: &Object) -> Option<String> {
    if let Some(name) = tracking_application(object) {
        return Some(name.into());
    }
    if !object.managers.iter().any(|manager| manager == MANAGER) {
        return None;
    }
    let labels = labels::of_object(object);
    labels["argocd.argoproj.io/instance"].filled().or(labels["app.kubernetes.io/instance"].filled()).map(String::from)
}

fn claim(application: &str, objects: &[&Arc<Object>]) -> Option<Claim> {
    let labels = labels::of(objects, application);
    let is_from_chart = |object: &&&Arc<Object>| {
        object.mark(MANAGED_BY_LABEL) == "Helm" || labels::chart_in(&labels::of_object(object)).is_some()
    };
    let sample = objects
        .iter()
        .filter(is_from_chart)
        .min_by_key(|object| (claim_of(object).is_none(), object.id.namespace.is_empty()))?;
    let own_labels = labels::of_object(sample);
    let instance = own_labels["app.kubernetes.io/instance"].filled().unwrap_or(application);
    let (namespace, name) = claim_of(sample).unwrap_or((&sample.id.namespace, instance));

    let listed = |object: &&Arc<Object>| Listed {
        id: object.id.clone(),
        agreement: Agreement::Unknown,
        is_server_side: is_server_side(object),
    };
    let rendering = Rendering {
        objects: objects.iter().map(listed).collect(),
        last_write: last_write_to(objects),
        state: prose!("applied by Argo CD{}", in_brackets(called(&labels.chart))),
        doubt: Some(prose!("its Application {} is not in the dump", called(application))),
        caveats: vec![prose!(
            "Only Argo CD's marks show it. The Application {} is in another cluster, in a namespace that was not collected, \
             or deleted. So its source, values and syncs were not seen, nor whether an object is missing.",
            called(application)
        )],
        gaps: vec![Gap::not_collected(Scope::UnnamedObject("Argo CD Application".into()))],
        revision: Revision {
            chart: labels.chart,
            app_version: labels.app_version,
            place: sample.place(),
            ..Revision::default()
        },
        ..Rendering::default()
    };
    Some(Claim {
        rendering: Some(Arc::new(rendering)),
        ..Claim::new(NAME, namespace, name, ApplyPolicy::plain().clone())
    })
}
