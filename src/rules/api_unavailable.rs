use std::collections::BTreeMap;
use std::sync::Arc;

use super::support::reported::Reported;
use super::{Check, Finding, Overview, Rule, Severity};
use crate::dump::{Lookup, Object};
use crate::kube::health::condition_is;
use crate::kube::{Kind, ObjectId};
use crate::release::Release;
use crate::release::failure::{Cause, causes};
use crate::repair::objects::{self, Dependents};
use crate::repair::{Remedy, Risk, catalogue};
use crate::value::Path;
use crate::value::prose::{Prose, called, excerpt, listing, prose};

pub const ENTRY: Rule = Rule {
    id: "api-unavailable",
    fires_when: "An APIService with no backend holds up a namespace or a release.",
    explanation: "An APIService hands one API to a pod, such as a metrics adapter. While that does not answer, the server \
        cannot list all its APIs. No namespace can then finish being deleted, and older Helms refuse to run.",
    what_to_do: "Bring the backend back. If it is gone for good, delete the APIService. Taking the finalizer off a \
        namespace instead leaves its objects behind in the cluster's store.",
    errors: &[
        "the server is currently unable to handle the request",
        "unable to retrieve the complete list of server APIs",
    ],
    caused_by: &[],
    remedies: &[&catalogue::DELETE_DEAD_API],
    check: Check::Cluster(check),
};

/// The server's reasons for an API that has nothing behind it, as opposed to one that it cannot reach.
const NO_BACKEND: &[&str] = &["ServiceNotFound", "MissingEndpoints", "EndpointsNotFound"];

fn check(overview: &Overview) -> Vec<Finding> {
    let mut held: BTreeMap<ObjectId, Vec<&Arc<Object>>> = BTreeMap::new();
    for namespace in overview.dump.of_kind("", "Namespace").iter().filter(|namespace| namespace.terminating) {
        for api in holding(namespace) {
            held.entry(api).or_default().push(namespace);
        }
    }
    for (_, error) in overview.failing_with(|cause| api_of(cause).is_some()) {
        for api in error.causes.iter().filter_map(api_of) {
            held.entry(api).or_default();
        }
    }
    held.iter().flat_map(|(api, namespaces)| of_api(overview, api, namespaces)).collect()
}

/// The APIServices for which a namespace's deletion waits.
pub(super) fn holding(namespace: &Object) -> Vec<ObjectId> {
    let body = namespace.body();
    let failure = condition_is(&body, "NamespaceDeletionDiscoveryFailure", "True");
    failure.map(|failure| causes(failure["message"].str())).unwrap_or_default().iter().filter_map(api_of).collect()
}

fn api_of(cause: &Cause) -> Option<ObjectId> {
    let Cause::Discovery { api_version } = cause else { return None };
    let (group, version) = api_version.split_once('/')?;
    Some(Kind::new("apiregistration.k8s.io", "APIService").named("", &format!("{version}.{group}")))
}

/// One finding for each release that it blocks, or else one for the cluster.
fn of_api(overview: &Overview, api: &ObjectId, namespaces: &[&Arc<Object>]) -> Vec<Finding> {
    let what: Prose = if namespaces.is_empty() {
        "Helm".into()
    } else {
        prose!("the deletion of {}", listing(namespaces.iter().map(|one| &one.id)))
    };
    let mut finding =
        Finding::new(Severity::Warning, prose!("{} does not answer, which holds up {}", api, what)).about(api);
    for namespace in namespaces.iter().take(10) {
        finding = finding
            .cite(namespace.place_of(&Path::dotted("status.conditions")), prose!("{} waits for it", namespace.id));
    }
    let Some(finding) = with_state(overview, finding, api) else { return Vec::new() };
    let blocks = |cause: &Cause| match cause {
        Cause::NamespaceTerminating(name) => namespaces.iter().any(|namespace| namespace.id.name == *name),
        _ => api_of(cause).as_ref() == Some(api),
    };
    let of_release = |(release, error): &(&Release, Reported)| {
        let mut own = finding.clone().of(release).cite(error.place.clone(), excerpt(&error.text));
        own.severity = Severity::Error;
        own
    };
    let blocked: Vec<_> = overview.failing_with(blocks).map(of_release).collect();
    if blocked.is_empty() { vec![finding] } else { blocked }
}

/// None once it answers again, or is gone.
fn with_state(overview: &Overview, finding: Finding, api: &ObjectId) -> Option<Finding> {
    let object = match overview.dump.lookup(api) {
        Lookup::Found(object) => object,
        Lookup::Absent(_) => return None,
        Lookup::Unread(_) => {
            return Some(
                finding
                    .inferred_if(true)
                    .ask("The API's own status says why. Ask for: kubectl get apiservices -o yaml"),
            );
        }
    };
    let body = object.body();
    if condition_is(&body, "Available", "True").is_some() {
        return None;
    }
    let finding = finding.cite(object.place_of(&Path::dotted("status")), "its status");
    let Some(down) = condition_is(&body, "Available", "False") else { return Some(finding.inferred_if(true)) };
    let service = body.dig("spec.service");
    let backend = Kind::new("", "Service").named(service["namespace"].str(), service["name"].str());
    let deletion = || {
        let title = prose!("Delete {}; whatever uses that API, such as an autoscaler, is then without it", api);
        Remedy::new(
            &catalogue::DELETE_DEAD_API,
            Risk::Disruptive,
            title,
            vec![objects::delete(overview.cluster, object, Dependents::Delete)],
        )
    };
    let finding = finding
        .since(down["lastTransitionTime"].time())
        .detail(prose!("The server says {}: {}", called(down["reason"].str()), excerpt(down["message"].str())))
        .remedy(NO_BACKEND.contains(&down["reason"].str()).then(deletion));
    Some(
        finding
            .advise(prose!("If the API is still wanted, see that the server can reach {} instead.", backend.in_full())),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn api(reason: &str) -> Scene {
        Scene::history(&["deployed"])
            .object("{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.gauges.example.com, namespace: ''}}")
            .with("status.conditions", &format!("[{{type: Available, status: 'False', reason: {reason}}}]"))
    }

    #[test]
    fn only_an_api_with_nothing_behind_it_is_deleted() {
        let error = "unable to retrieve the complete list of server APIs: gauges.example.com/v1: the server is currently unable to handle the request";
        assert_eq!(api("ServiceNotFound").error(error).the_finding(&ENTRY).remedy_ids(), ["delete-dead-api"]);
        assert!(api("FailedDiscoveryCheck").error(error).the_finding(&ENTRY).remedies.is_empty());
    }

    #[test]
    fn a_dead_api_that_holds_up_nothing_is_no_alarm() {
        api("ServiceNotFound").assert_silent(&ENTRY);
    }
}
