//! What the dump lacks, and the smallest read-only commands that would fill it in.

use std::collections::BTreeSet;

use super::Examined;
use crate::dump::Dump;
use crate::kube::Kind;
use crate::release::{Cluster, Format, Payload, Release};
use crate::repair::{Kubectl, quote};
use crate::value::prose::{Prose, called, listing, prose};

/// The names under which we ask for more, by which an answer is known when it comes.
const RECORDS_FILE: &str = "-records.yaml";
const OBJECTS_FILE: &str = "more-objects.yaml";

#[derive(Default)]
pub struct Requests {
    pub lacks: Vec<Prose>,
    pub commands: Vec<String>,
    /// Namespaces for which only `collect` can settle it.
    to_collect: BTreeSet<String>,
}

impl Requests {
    pub(super) fn of(cluster: &Cluster, releases: &[Examined]) -> Self {
        let mut requests = Self::default();
        requests.failures_of_collect(&cluster.dump);
        requests.records(cluster, releases, Format::Helm3, "secrets,configmaps -l owner=helm");
        requests.records(cluster, releases, Format::Helm2, "configmaps,secrets -l OWNER=TILLER");
        requests.applications(cluster, releases);
        requests.objects(cluster, releases);
        if !requests.to_collect.is_empty() {
            let named: Vec<_> =
                requests.to_collect.iter().map(String::as_str).filter(|name| !name.is_empty()).collect();
            let scope = if named.is_empty() { String::new() } else { format!(" --in {}", quote(&named.join(","))) };
            requests
                .commands
                .push(format!("helm-forensics collect{scope} > collect.sh  # send it, to be run there with sh"));
        } else if cluster.server_version().is_none() && !releases.is_empty() {
            requests.commands.push("kubectl version -o json > version.json".into());
        }
        if cluster.server_version().is_none() && !releases.is_empty() {
            requests.lacks.push("the server's version".into());
        }
        requests
    }

    fn failures_of_collect(&mut self, dump: &Dump) {
        if dump.facts.has_failed_discovery {
            self.lacks.push("whole kinds of objects, since discovery failed while it was collected".into());
        }
        for namespace in &dump.facts.unlisted_namespaces {
            let place = if namespace == "*" { "any namespace".into() } else { called(namespace) };
            self.lacks.push(prose!("all that is in {}, where collect could list nothing", place));
            self.to_collect.insert(namespace.replace('*', ""));
        }
    }

    fn records(&mut self, cluster: &Cluster, releases: &[Examined], format: Format, selection: &str) {
        let is_unseen = |release: &&Release| match release.newest() {
            Some(newest) => {
                matches!(newest.payload, Payload::Absent | Payload::Masked) || release.open_history.is_some()
            }
            None => cluster.absence_of_records(release).is_err(),
        };
        let in_format =
            releases.iter().map(|examined| &*examined.release).filter(|release| release.storage.format == format);
        let unseen: Vec<_> = in_format.filter(|release| release.rendering.is_none()).filter(is_unseen).collect();
        if unseen.is_empty() {
            return;
        }
        self.lacks.push(prose!("readable release records of {}", listing(&unseen)));
        let file = format!("{}{RECORDS_FILE}", format.owner().to_lowercase());
        let namespaces: BTreeSet<_> = unseen.iter().map(|release| release.storage.namespace.as_str()).collect();
        if came_back_empty(&cluster.dump, &file) && unseen.iter().all(|release| !release.has_records()) {
            return self.to_collect.extend(namespaces.into_iter().map(String::from));
        }
        // Tiller may run anywhere.
        let scope = if format == Format::Helm2 { "-A".into() } else { scope(&namespaces) };
        self.commands.push(format!("kubectl get {selection} {scope} -o yaml > {file}"));
    }

    fn applications(&mut self, cluster: &Cluster, releases: &[Examined]) {
        let is_tracked = |release: &&Release| {
            cluster.claim_on(release).is_some_and(|claim| claim.rendering.is_some() && claim.object.is_none())
        };
        let tracked: Vec<_> = releases.iter().map(|examined| &*examined.release).filter(is_tracked).collect();
        if !tracked.is_empty() {
            self.lacks.push(prose!(
                "the Argo CD Application of {} (if that is in another cluster, analyse it by itself)",
                listing(&tracked)
            ));
            self.commands.push("kubectl get applications.argoproj.io -A -o yaml > applications.yaml".into());
        }
    }

    fn objects(&mut self, cluster: &Cluster, releases: &[Examined]) {
        let (dump, flag) = (&cluster.dump, Kubectl::of(cluster).show_managed_fields());
        let mut wanted = BTreeSet::new();
        for Examined { release, found, .. } in releases {
            wanted.extend(found.not_collected.iter().map(|id| (id.kind.clone(), id.namespace.as_str())));
            if found.has_unready_workload {
                let explainers = ["Pod", "ReplicaSet", "Event"].into_iter().filter_map(Kind::builtin);
                let lacking = explainers.filter(|kind| dump.covers(kind, &release.namespace).is_err());
                wanted.extend(lacking.map(|kind| (kind, release.namespace.as_str())));
            }
        }
        if !wanted.is_empty() {
            self.lacks.push(listing(wanted.iter().map(|(kind, _)| called(dump.plural(kind))).collect::<BTreeSet<_>>()));
        }
        if came_back_empty(dump, OBJECTS_FILE) {
            self.to_collect.extend(std::mem::take(&mut wanted).into_iter().map(|(_, namespace)| namespace.into()));
        }
        if !dump.has_managed_fields && releases.iter().any(|examined| examined.found.compared > Some(0)) {
            self.lacks.push("managedFields, so it cannot tell who edited what, which fields were added by hand, or what would conflict".into());
            if !flag.is_empty() && self.to_collect.is_empty() {
                let edited =
                    releases.iter().flat_map(|examined| &examined.found.drift).map(|drifted| &drifted.entry.object);
                wanted.extend(edited.map(|id| (id.kind.clone(), id.namespace.as_str())));
            }
        }
        if wanted.is_empty() {
            return;
        }
        let resources: BTreeSet<_> = wanted.iter().map(|(kind, _)| dump.facts.coverage.resource(kind)).collect();
        let resources = quote(&Vec::from_iter(resources).join(","));
        let scope = scope(&wanted.iter().map(|(_, namespace)| *namespace).collect());
        self.commands.push(format!("kubectl get {resources} {scope} -o yaml{flag} > {OBJECTS_FILE}"));
    }
}

/// Whether the same request may have been made already. kubectl's answer does not say what was asked for, so
/// what it still lacks stays unknown however often it is asked; `collect` writes its questions down.
fn came_back_empty(dump: &Dump, file: &str) -> bool {
    dump.facts.has_empty_answer || dump.facts.file_names.contains(file)
}

fn scope(namespaces: &BTreeSet<&str>) -> String {
    match namespaces.iter().filter(|name| !name.is_empty()).collect::<Vec<_>>().as_slice() {
        [only] => format!("-n {}", quote(only)),
        _ => "-A".into(),
    }
}
