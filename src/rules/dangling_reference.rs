use std::cell::OnceCell;
use std::collections::{BTreeSet, HashSet};

use super::support::advice::with_origin;
use super::support::per_manifest::PerManifest;
use super::support::why;
use super::{Case, Check, Evidence, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::ObjectId;
use crate::kube::references::{self, Purpose, Reference, TargetPart};
use crate::release::{Live, Manifest};
use crate::repair::catalogue;
use crate::value::prose::{Prose, ToProse, called, ours, prose};
use crate::value::{Text, Value};

pub const ENTRY: Rule = Rule {
    id: "dangling-reference",
    fires_when: "An Ingress, route, autoscaler, claim or pod template names an object, key or port that is absent and not optional.",
    explanation: "The API server accepts a reference to something that does not exist, and Helm does not look. Running pods \
        go on without it, until they are replaced. It is only information if a controller is due to make the \
        object, or if the workload is ready and no earlier revision had it.",
    what_to_do: "Create the object, or correct its name through the value that is named.",
    errors: &["CreateContainerConfigError"],
    caused_by: &[],
    remedies: &[&catalogue::ROLLBACK],
    check: Check::Objects(check),
};

/// An Ingress or a Gateway with one of these asks cert-manager for its certificates.
const ISSUER_ANNOTATIONS: &[&str] =
    &["cert-manager.io/cluster-issuer", "cert-manager.io/issuer", "kubernetes.io/tls-acme"];

/// Finding a field's line takes a reading of the whole object, so its later findings cite the object's own.
const MOST_LOCATED: usize = 20;

/// The objects, and parts of them, that a manifest has one object name.
type Needs = HashSet<(ObjectId, Option<TargetPart>)>;

fn check(case: &Case) -> Vec<Finding> {
    let (mut findings, due) = (Vec::new(), Due::default());
    for holder in case.live_objects(references::has_any) {
        let (mut told, needs) = (BTreeSet::new(), PerManifest::new());

        for reference in references::of(&holder.object.id, &holder.body) {
            if !told.contains(&reference.target)
                && let Some(mut finding) = of_reference(case, &holder, &reference, &needs, &due)
            {
                let place =
                    if told.len() < MOST_LOCATED { holder.place_of(&reference.path) } else { holder.object.place() };
                finding.evidence.insert(0, Evidence { place, note: reference.path.to_prose() });
                findings.push(finding);
                told.insert(reference.target);
            }
        }
    }
    findings
}

fn of_reference(
    case: &Case,
    holder: &Live,
    reference: &Reference,
    needs: &PerManifest<Needs>,
    due: &Due,
) -> Option<Finding> {
    let (id, target) = (&holder.object.id, &reference.target);
    let is_stated = |manifest: &Manifest| {
        manifest.get(target).is_some_and(|document| {
            reference.part.as_ref().is_none_or(|part| part.is_in(&document.body) != Some(false))
        })
    };
    // What the manifest states and the cluster lacks is a missing object, or drift.
    if case.next().as_deref().is_some_and(is_stated)
        || (reference.purpose == Purpose::Storage && holder.body.dig("status.phase").str() != "Pending")
    {
        return None;
    }
    let (lack, is_inferred) = lack(case, reference)?;
    let needs_in = |manifest: &Manifest| -> Needs {
        let stated = manifest.get(id).map(|own| references::of(id, &own.body)).unwrap_or_default();
        stated.into_iter().map(|own| (own.target, own.part)).collect()
    };
    let need = (target.clone(), reference.part.clone());
    let is_linked = |manifest: &Manifest| is_stated(manifest) || !needs.get_or(manifest, needs_in).contains(&need);
    let turn = case.view.turn(&is_linked);
    let was_stated =
        turn.is_some_and(|turn| case.view.manifest(turn.before).is_ok_and(|manifest| is_stated(&manifest)));
    let (severity, effect) = match reference.purpose {
        _ if !was_stated && due.includes(case, holder, target) => {
            (Severity::Info, "A controller or a hook is due to make it.")
        }
        Purpose::Pod => effect_on_pods(case, holder, was_stated),
        Purpose::Traffic => (Severity::Error, "Requests that go that way fail."),
        Purpose::Certificate => (Severity::Warning, "Clients get another certificate, or none."),
        Purpose::Scaling => (Severity::Warning, "Nothing is scaled."),
        Purpose::Storage => (Severity::Warning, "The claim cannot be bound."),
    };
    let finding = Finding::new(severity, prose!("{} needs {}", id, lack))
        .about(id)
        .keyed(target.in_full())
        .involving([target])
        .inferred_if(is_inferred)
        .detail(ours(effect));
    let advice = prose!("Provide what is missing, or correct {} through the release's values.", reference.path);
    Some(with_origin(case, finding, turn, &[&target.name]).advise(advice))
}

/// What is lacking, and whether that is only inferred.
fn lack(case: &Case, Reference { target, part, .. }: &Reference) -> Option<(Prose, bool)> {
    let found = match case.dump.lookup(target) {
        Lookup::Found(found) => found,
        Lookup::Absent(absence) => {
            return Some((prose!("{}, which does not exist", target.in_full()), absence.is_inferred()));
        }
        Lookup::Unread(_) => return None,
    };
    let part = part.as_ref()?;
    let Lookup::Found(live) = case.view.live(&found.id) else { return None };
    let (noun, name) = match part {
        TargetPart::Key(key) => ("key", key),
        TargetPart::Port(port) => ("port", port),
    };
    (part.is_in(&live.body) == Some(false))
        .then(|| (prose!("the {} {} of {}, which has none", ours(noun), called(name), target), false))
}

fn effect_on_pods(case: &Case, workload: &Live, was_stated: bool) -> (Severity, &'static str) {
    let waiting = case.view.rollout(workload).ok().filter(|rollout| !rollout.complete);
    let has_started = |pod: &Live| {
        let containers = pod.body.dig("status.containerStatuses").items();
        let has_run = |container: &Value| {
            container.dig("state.waiting").is_null() || container.dig("lastState.terminated").is_map()
        };
        !containers.is_empty() && containers.iter().all(has_run)
    };
    let pods = waiting.map(|_| why::pods_of(case, workload)).unwrap_or_default();
    let unready: Vec<_> = pods.iter().filter(|pod| why::is_unready(pod)).collect();
    match waiting.filter(|_| unready.is_empty() || !unready.iter().all(|pod| has_started(pod))) {
        Some(rollout) if rollout.available == 0 => (Severity::Error, "Its pods cannot start without it."),
        Some(_) => (Severity::Warning, "Its new pods cannot start without it."),
        None if was_stated => (Severity::Warning, "Pods that run go on, but the next one will not start."),
        None => {
            (Severity::Info, "If it is really absent, and not just left out of the dump, the next pod will not start.")
        }
    }
}

/// What hooks and controllers are to make, worked out when first asked for.
#[derive(Default)]
struct Due {
    /// By kind and name.
    hooks: OnceCell<HashSet<(Text, Text)>>,
    /// The names of the Secrets that the manifest asks a controller for.
    secrets: OnceCell<HashSet<Text>>,
}

impl Due {
    fn includes(&self, case: &Case, holder: &Live, target: &ObjectId) -> bool {
        let hooks = self.hooks.get_or_init(|| {
            let hooks =
                case.release.newest_visible().and_then(|newest| case.view.hooks(newest).ok()).unwrap_or_default();
            hooks.iter().map(|hook| (hook.kind.as_str().into(), hook.name.as_str().into())).collect()
        });
        if hooks.contains(&(target.kind.name.clone(), target.name.clone())) {
            return true;
        }
        if !target.kind.is("Secret") {
            return false;
        }
        let asks_issuer = ISSUER_ANNOTATIONS.iter().any(|key| !holder.body.dig("metadata.annotations")[key].is_null());
        let stated = self.secrets.get_or_init(|| {
            let next = case.next();
            let documents = next.iter().flat_map(|next| &next.documents);
            documents.filter_map(|document| references::secret_made_by(&document.id.kind, &document.body)).collect()
        });
        asks_issuer || stated.contains(&target.name) || case.view.cluster.is_due_from_a_controller(target)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    const OTHER: &str = "{apiVersion: v1, kind: Secret, metadata: {name: other}, data: {user: YQ==}}";

    fn ingress(annotations: &str) -> Scene {
        let ingress = format!(
            "{{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {{name: web, annotations: {{{annotations}}}}}, spec: {{tls: [{{secretName: tls}}]}}}}"
        );
        Scene::default().revision("deployed", &ingress).object(&ingress)
    }

    #[test]
    fn an_absent_secret_is_an_alarm_unless_a_controller_is_due_to_make_it() {
        let finding = ingress("").object(OTHER).the_finding(&ENTRY);
        assert_eq!(finding.summary, "Ingress/web needs Secret/tls in store, which does not exist");
        assert_eq!(finding.severity, Severity::Warning);
        assert_eq!(ingress("cert-manager.io/issuer: a").object(OTHER).the_finding(&ENTRY).severity, Severity::Info);
    }

    #[test]
    fn a_missing_key_keeps_pods_from_starting() {
        let web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: \
                   [{name: app, env: [{name: A, valueFrom: {secretKeyRef: {name: other, key: password}}}]}]}}}}";
        let finding = Scene::default()
            .revision("deployed", web)
            .object(web)
            .with("status", "{replicas: 1}")
            .object(OTHER)
            .the_finding(&ENTRY);
        assert_eq!(finding.summary, "Deployment/web needs the key password of Secret/other, which has none");
        assert_eq!(finding.severity, Severity::Error);
    }

    #[test]
    fn a_kind_that_was_not_collected_is_not_absent() {
        ingress("").assert_silent(&ENTRY);
    }
}
