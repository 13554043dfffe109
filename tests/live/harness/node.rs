//! Stands in for a scheduler, a kubelet and a volume provisioner. No container runs, and no pod has an address.
//!
//! The image tag decides a container's fate: `missing` cannot be pulled, `crash` exits with an error, `slow` runs
//! without getting ready, and any other is ready at once or, in a Job, succeeds.

use std::sync::Arc;
use std::thread;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::Plane;

pub fn start(plane: &Arc<Plane>) {
    let node = json!({"metadata": {"name": "node-1"}, "status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    plane.call("POST", "/api/v1/nodes", &node).unwrap();
    plane.call("PATCH", "/api/v1/nodes/node-1", &json!({"spec": {"taints": null}})).unwrap();
    let plane = Arc::downgrade(plane);
    thread::spawn(move || {
        while let Some(plane) = plane.upgrade() {
            let (pods, claims) = (items(&plane, "pods"), items(&plane, "persistentvolumeclaims"));
            pods.iter().filter(|pod| !waits_for_a_volume(pod, &pods, &claims)).for_each(|pod| tend(&plane, pod));
            claims.iter().for_each(|claim| provision(&plane, claim));
            drop(plane);
            thread::sleep(Duration::from_millis(400));
        }
    });
}

fn items(plane: &Plane, resource: &str) -> Vec<Value> {
    plane.get(&format!("/api/v1/{resource}")).and_then(|list| list["items"].as_array().cloned()).unwrap_or_default()
}

/// A scheduler places no second pod that mounts a ReadWriteOncePod claim.
fn waits_for_a_volume(pod: &Value, pods: &[Value], claims: &[Value]) -> bool {
    let mounts = |pod: &Value, claim: &Value| {
        let mut volumes = pod["spec"]["volumes"].as_array().into_iter().flatten();
        pod["metadata"]["namespace"] == claim["metadata"]["namespace"]
            && volumes.any(|volume| volume["persistentVolumeClaim"]["claimName"] == claim["metadata"]["name"])
    };
    let is_placed = |pod: &Value| pod["spec"]["nodeName"].is_string();
    let mut exclusive =
        claims.iter().filter(|claim| claim["spec"]["accessModes"][0] == "ReadWriteOncePod" && mounts(pod, claim));
    !is_placed(pod) && exclusive.any(|claim| pods.iter().any(|other| is_placed(other) && mounts(other, claim)))
}

fn tend(plane: &Plane, pod: &Value) {
    let [namespace, name] = ["namespace", "name"].map(|key| pod["metadata"][key].as_str().unwrap());
    let path = format!("/api/v1/namespaces/{namespace}/pods/{name}");
    if pod["metadata"]["deletionTimestamp"].is_string() {
        plane.call("DELETE", &path, &json!({"gracePeriodSeconds": 0}));
    } else if pod["status"]["containerStatuses"].is_null() {
        let binding = json!({"metadata": {"name": name}, "target": {"name": "node-1"}});
        plane.call("POST", &format!("{path}/binding"), &binding);
        plane.call("PATCH", &format!("{path}/status"), &json!({"status": status(&pod["spec"])}));
    }
}

fn status(spec: &Value) -> Value {
    let now = format!("{:.0}", jiff::Timestamp::try_from(SystemTime::now()).unwrap());
    let in_job = spec["restartPolicy"] != "Always";
    let ended = |code, reason| json!({"terminated": {"exitCode": code, "reason": reason, "finishedAt": now}});
    let waiting = |reason| json!({"waiting": {"reason": reason}});
    let (mut phases, mut containers) = (Vec::new(), Vec::new());
    for container in spec["containers"].as_array().unwrap() {
        let running = json!({"running": {"startedAt": now}});
        let (phase, state, ready) = match container["image"].as_str().unwrap().rsplit(':').next().unwrap() {
            "missing" => ("Pending", waiting("ImagePullBackOff"), false),
            "slow" => ("Running", running, false),
            "crash" if in_job => ("Failed", ended(1, "Error"), false),
            "crash" => ("Running", waiting("CrashLoopBackOff"), false),
            _ if in_job => ("Succeeded", ended(0, "Completed"), false),
            _ => ("Running", running, true),
        };
        phases.push(phase);
        containers.push(json!({
            "name": container["name"], "image": container["image"], "imageID": "",
            "state": state, "ready": ready, "restartCount": 0,
        }));
    }
    let phase = ["Pending", "Running", "Failed", "Succeeded"].into_iter().find(|phase| phases.contains(phase));
    let ready = if containers.iter().all(|container| container["ready"] == true) { "True" } else { "False" };
    let conditions =
        ["ContainersReady", "Ready"].map(|kind| json!({"type": kind, "status": ready, "lastTransitionTime": now}));
    json!({"phase": phase, "startTime": now, "conditions": conditions, "containerStatuses": containers})
}

fn provision(plane: &Plane, claim: &Value) {
    let (metadata, spec) = (&claim["metadata"], &claim["spec"]);
    if spec["volumeName"].is_null() {
        let volume = json!({
            "metadata": {"name": format!("pvc-{}", metadata["uid"].as_str().unwrap())},
            "spec": {
                "claimRef": {"namespace": metadata["namespace"], "name": metadata["name"], "uid": metadata["uid"]},
                "accessModes": spec["accessModes"], "capacity": spec["resources"]["requests"],
                "storageClassName": spec["storageClassName"],
                "csi": {"driver": "disk.example.com", "volumeHandle": metadata["uid"]},
            },
        });
        plane.call("POST", "/api/v1/persistentvolumes", &volume);
    }
}
