use super::support::why;
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::{ObjectId, health};
use crate::release::Live;
use crate::repair::objects::{self, Dependents};
use crate::repair::{Draft, Remedy, Risk, catalogue};
use crate::value::prose::{in_brackets, ours, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "rollout-deadlock",
    fires_when: "A StatefulSet waits on an unready pod of an old template, or a new pod on a volume that the old pod holds.",
    explanation: "A StatefulSet replaces no pod while one is not ready, even if that pod is broken by the very template \
        that was since corrected or rolled back. A Deployment keeps its old pod until the new one is ready, \
        which it never is if it needs a volume that only one node or pod can have.",
    what_to_do: "Stop the old pod. For a Deployment with such a volume, also set its strategy to Recreate, or this \
        happens on every upgrade.",
    errors: &["Multi-Attach error"],
    caused_by: &[],
    remedies: &[&catalogue::REPLACE_POD, &catalogue::STOP_OLD_PODS],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let workloads = case.live_objects(|kind| kind.is_one_of(&["StatefulSet", "Deployment"]));
    let of_workload = |live: &Live| {
        let is_waiting =
            case.view.rollout(live).is_ok_and(|rollout| !rollout.complete) && !health::is_stale(&live.body);
        let find = if live.object.id.kind.is("StatefulSet") { on_old_pod } else { on_volume };
        is_waiting.then(|| find(case, live))?
    };
    workloads.iter().filter_map(|live| of_workload(live)).collect()
}

fn on_old_pod(case: &Case, set: &Live) -> Option<Finding> {
    let spec = &set.body["spec"];
    let wanted = set.body.dig("status.updateRevision").filled()?;
    // In parallel the controller does not wait, and with a partition or OnDelete old pods are meant to stay.
    if ["podManagementPolicy", "updateStrategy"].iter().any(|field| spec[field].any(&Value::is_masked))
        || spec["podManagementPolicy"].str() == "Parallel"
        || spec.dig("updateStrategy.type").str() == "OnDelete"
        || !spec.dig("updateStrategy.rollingUpdate.partition").is_zero()
    {
        return None;
    }
    let pods = why::pods_of(case, set);
    let unready: Vec<_> = pods.iter().filter(|pod| why::is_unready(pod)).collect();
    let is_old = |pod: &&Live| {
        pod.body.dig("metadata.labels.controller-revision-hash").filled().is_some_and(|own| own != wanted)
    };
    // If a pod of the new template is not ready either, replacing another would not help.
    if !unready.iter().all(is_old) {
        return None;
    }
    // The controller itself replaces a pod that has ended.
    let stuck = unready.iter().filter(|pod| pod.body.dig("status.phase").str() != "Failed");
    let (pod, reason) = stuck.filter_map(|pod| Some((pod, why::of_pod(case.dump, pod)?.reason))).next()?;
    let id = &pod.object.id;
    let has_scratch = pod.body.dig("spec.volumes").items().iter().any(|volume| volume.get("emptyDir").is_some());
    let title = prose!(
        "Delete {}, so that it comes back with the present template and its claims{}",
        id,
        ours(if has_scratch { "; its emptyDir volumes start empty" } else { "" })
    );
    let summary =
        prose!("{} waits for {}, which has an old template and is not ready{}", set.object.id, id, in_brackets(reason));
    let finding = Finding::new(Severity::Error, summary)
        .about(&set.object.id)
        .involving([id])
        .since(pod.object.created)
        .detail("The controller replaces no pod while one is not ready, so no upgrade or rollback reaches it.")
        .cite(pod.place_of(&Path::dotted("metadata.labels")), "the pod's template revision")
        .cite(set.place_of(&Path::dotted("status.updateRevision")), "the revision that it should have")
        .remedy(Remedy::new(
            &catalogue::REPLACE_POD,
            Risk::Disruptive,
            title,
            vec![objects::delete(case.view.cluster, &pod.object, Dependents::Delete)],
        ));
    Some(finding.do_not("Do not delete the StatefulSet or its claims, and do not force the pod's deletion."))
}

fn on_volume(case: &Case, deployment: &Live) -> Option<Finding> {
    let id = &deployment.object.id;
    let generation_of = |live: &Live| {
        live.body.dig("metadata.annotations")["deployment.kubernetes.io/revision"].filled().map(String::from)
    };
    let current = generation_of(deployment)?;
    let sets =
        case.dump.owned_by(&deployment.object).iter().filter(|set| !case.dump.owned_by(set).is_empty()).map(Live::new);
    let (new, old): (Vec<_>, Vec<_>) = sets.partition(|set| generation_of(set).as_ref() == Some(&current));
    let waiting =
        why::pods_of(case, new.first()?).into_iter().find(|pod| pod.body.dig("status.phase").str() == "Pending")?;
    let (old, holder, claim) = old.iter().find_map(|set| {
        let mut running =
            why::pods_of(case, set).into_iter().filter(|pod| pod.body.dig("status.phase").str() == "Running");
        running.find_map(|holder| contested(case, &waiting, &holder).map(|claim| (set, holder, claim)))
    })?;
    let stop = || {
        let title =
            prose!("Stop the old pod by scaling {} to 0; {} is down until the new pod is ready", old.object.id, id);
        let step = Draft::new(case.view.cluster, &old.object, format!("Scale {} to 0", old.object.id.in_full()));
        Remedy::new(
            &catalogue::STOP_OLD_PODS,
            Risk::Disruptive,
            title,
            vec![step.set(&Path::dotted("spec.replicas"), Value::Int(0)).patch()],
        )
    };
    // Several replicas would only contest the volume among themselves.
    let is_alone = deployment.body.dig("spec.replicas").int() == Some(1);
    let summary = prose!("{} cannot finish its rollout: the new pod waits for {}, which the old pod holds", id, claim);
    let finding = Finding::new(Severity::Error, summary)
        .about(id)
        .involving([&waiting.object.id, &holder.object.id, &claim])
        .since(waiting.object.created)
        .cite(waiting.place_of(&Path::dotted("status")), "the new pod")
        .cite(holder.place_of(&Path::dotted("spec.volumes")), "the old pod's volumes")
        .remedy(is_alone.then(stop))
        .advise(
            "Set the Deployment's strategy to Recreate with one replica, or use a volume that several nodes can share.",
        );
    Some(
        finding
            .do_not("Do not merely delete the old pod: its ReplicaSet makes another, which may take the volume again."),
    )
}

/// A claim that both pods mount, and that the holder has to itself.
fn contested(case: &Case, waiting: &Live, holder: &Live) -> Option<ObjectId> {
    let nodes = [waiting, holder].map(|pod| pod.body.dig("spec.nodeName").filled());
    let is_elsewhere = matches!(nodes, [Some(one), Some(other)] if one != other);
    let statuses =
        ["status.containerStatuses", "status.initContainerStatuses"].map(|field| waiting.body.dig(field).items());
    // Any other reason shows that the volume was mounted.
    let has_not_mounted = statuses
        .iter()
        .copied()
        .flatten()
        .all(|status| matches!(status.dig("state.waiting.reason").str(), "ContainerCreating" | "PodInitializing"));
    let is_told = || {
        case.dump
            .events_about(&waiting.object.id)
            .iter()
            .any(|event| event.body().any(&|part| part.str().contains("Multi-Attach error")))
    };
    let held: Vec<_> = why::claims_of(holder).collect();
    why::claims_of(waiting).filter(|id| held.contains(id) && has_not_mounted).find(|id| {
        let Lookup::Found(claim) = case.view.live(id) else { return is_told() };
        let allows = |mode: &str| claim.body.dig("spec.accessModes").items().iter().any(|own| own.str() == mode);
        allows("ReadWriteOncePod")
            || (allows("ReadWriteOnce") && !allows("ReadWriteMany") && (is_elsewhere || is_told()))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn crashing(template: &str) -> Scene {
        let set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 1}}";
        Scene::default()
            .revision("deployed", set)
            .object(set)
            .with("status", "{replicas: 1, updateRevision: db-good}")
            .object("{apiVersion: v1, kind: Pod, metadata: {name: db-0, ownerReferences: [{uid: uid-db}]}}")
            .with("metadata.labels.controller-revision-hash", template)
            .with(
                "status",
                "{phase: Pending, containerStatuses: [{name: db, state: {waiting: {reason: ImagePullBackOff}}}]}",
            )
    }

    fn sharing(mode: &str) -> Scene {
        let web = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}";
        let revision = |number: u8| format!("{{deployment.kubernetes.io/revision: '{number}'}}");
        let scene = Scene::default()
            .revision("deployed", web)
            .object(web)
            .with("metadata.annotations", &revision(2))
            .with("status", "{replicas: 2, updatedReplicas: 1, availableReplicas: 1, unavailableReplicas: 1}");
        let with_pod = |scene: Scene, (number, phase): (u8, &str)| {
            scene
                .object(&format!("{{apiVersion: apps/v1, kind: ReplicaSet, metadata: {{name: web-{number}, ownerReferences: [{{uid: uid-web}}]}}, spec: {{replicas: 1}}}}"))
                .with("metadata.annotations", &revision(number))
                .object(&format!("{{apiVersion: v1, kind: Pod, metadata: {{name: web-{number}-a, ownerReferences: [{{uid: uid-web-{number}}}]}}, status: {{phase: {phase}}}}}"))
                .with("spec", &format!("{{nodeName: node-{number}, volumes: [{{persistentVolumeClaim: {{claimName: data}}}}]}}"))
        };
        let claim = format!(
            "{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: data}}, spec: {{accessModes: [{mode}]}}}}"
        );
        [(1, "Running"), (2, "Pending")].into_iter().fold(scene, with_pod).object(&claim)
    }

    #[test]
    fn each_deadlock_ends_by_stopping_the_old_pod() {
        assert_eq!(crashing("db-bad").the_finding(&ENTRY).remedy_ids(), ["replace-pod"]);
        assert!(sharing("ReadWriteOnce").the_finding(&ENTRY).best_commands().contains("web-1"));
    }

    #[test]
    fn a_pod_of_the_present_template_or_a_shared_volume_is_no_deadlock() {
        crashing("db-good").assert_silent(&ENTRY);
        sharing("ReadWriteMany").assert_silent(&ENTRY);
    }
}
