//! Scenes with an Argo CD Application. Each ends on the object that a test is likeliest to change.

use super::scene::{SETTINGS, Scene};
use crate::value::{Value, doc};

pub const DB: &str = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {replicas: 0}}";

const APPLICATION: &str = "{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: shop, namespace: argocd, generation: 9}, \
    spec: {source: {path: shop}, destination: {server: 'https://kubernetes.default.svc', namespace: store}, syncPolicy: {automated: {prune: true}}}, \
    status: {sourceType: Helm, sync: {status: Synced, revision: abc}, health: {status: Healthy}, \
      history: [{id: 0, revision: abc, deployedAt: '2026-01-02T00:00:00Z'}], \
      operationState: {phase: Succeeded, startedAt: '2026-01-02T00:00:00Z', syncResult: {revision: abc}}, \
      resources: [{kind: ConfigMap, namespace: store, name: settings, status: Synced}]}}";

pub fn application(scene: Scene) -> Scene {
    scene.object(APPLICATION)
}

pub fn synced() -> Scene {
    application(Scene::default())
}

pub fn out_of_sync() -> Scene {
    let resources = "[{kind: ConfigMap, namespace: store, name: settings, status: OutOfSync}]";
    synced().with("status.sync.status", "OutOfSync").with("status.resources", resources)
}

/// `results` are items of `syncResult.resources`.
pub fn failing_on(results: &[&str]) -> Scene {
    let resources = "[{group: apps, kind: StatefulSet, namespace: store, name: db, status: OutOfSync}]";
    out_of_sync()
        .with("status.resources", resources)
        .with("status.operationState.phase", "Failed")
        .with("status.operationState.syncResult.resources", &format!("[{}]", results.join(", ")))
}

/// Adds the ConfigMap as Argo CD applied it.
pub fn applied(scene: Scene) -> Scene {
    let annotations = Value::map([
        ("kubectl.kubernetes.io/last-applied-configuration", doc(SETTINGS).to_json().into()),
        ("argocd.argoproj.io/tracking-id", "shop:/ConfigMap:store/settings".into()),
    ]);
    scene.object(SETTINGS).with("metadata.annotations", &annotations.to_json())
}

pub fn edited(scene: Scene) -> Scene {
    let owner = "[{manager: kubectl-edit, operation: Update, fieldsV1: {'f:data': {'f:level': {}}}}]";
    applied(scene).with("data.level", "debug").with("metadata.managedFields", owner)
}
