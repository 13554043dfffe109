use super::*;
use crate::kube::{Kind, Shape};
use crate::value::doc;

/// The differences between two containers, as `change path`.
fn differences(stated: &str, live: &str) -> Vec<String> {
    let kind = Kind::new("", "Pod");
    let pod = |container: &str| doc(&format!("spec: {{containers: [{{name: a, {container}}}]}}"));
    let (stated, live) = (pod(stated), pod(live));
    let found = compare_objects(&kind, Shape::of(&kind), &stated, &live).differences;
    found.iter().map(|one| format!("{:?} {}", one.change, one.path()).replace("spec.containers[name=a].", "")).collect()
}

#[test]
fn a_mirrored_or_pinned_image_is_the_same_image() {
    let same = |live| cause::is_same_image("acme/shop:1.0", live);
    assert!(same("mirror:5000/hub/acme/shop:1.0") && same("acme/shop@sha256:ab") && same("acme/shop:1.0@sha256:ab"));
    assert!(!same("acme/shop:1.1") && !same("acme/debug:1.0"));
}

#[test]
fn what_the_server_normalises_is_no_difference() {
    let pairs = [
        ("resources: {limits: {cpu: 0.5, memory: 1024Mi}}", "resources: {limits: {cpu: 500m, memory: 1Gi}}"),
        ("tty: false, args: [], env: [{name: E, value: ''}]", "env: [{name: E}]"),
        ("livenessProbe: {timeoutSeconds: 0, enabled: true}", "livenessProbe: {timeoutSeconds: 1, periodSeconds: 10}"),
        ("ports: [{containerPort: 53}]", "ports: [{containerPort: 53, protocol: TCP}]"),
        ("securityContext: {fsGroup: 1}", "securityContext: {}"),
        ("env: [{name: A, value: x}, {name: A, value: z}]", "env: [{name: A, value: z}]"),
        ("envFrom: [{prefix: a}, {prefix: b}]", "envFrom: [{prefix: b}, {prefix: a}]"),
    ];
    for (stated, live) in pairs {
        assert_eq!(differences(stated, live), [""; 0], "{stated}");
    }
}

#[test]
fn small_real_edits_are_found() {
    let cases = [
        (
            "resources: {limits: {memory: 1024Mi}}",
            "resources: {limits: {memory: 1G}}",
            "Changed resources.limits.memory",
        ),
        (
            "livenessProbe: {initialDelaySeconds: 0}",
            "livenessProbe: {initialDelaySeconds: 1}",
            "Changed livenessProbe.initialDelaySeconds",
        ),
        (
            "securityContext: {allowPrivilegeEscalation: false}",
            "securityContext: {}",
            "Removed securityContext.allowPrivilegeEscalation",
        ),
        ("env: [{name: A, value: '1000m'}]", "env: [{name: A, value: '1'}]", "Changed env[name=A].value"),
        ("args: [a, b]", "args: [a, x, b]", "Added args[1]"),
        (
            "ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]",
            "ports: [{containerPort: 53}]",
            "Removed ports[containerPort=53,protocol=UDP]",
        ),
    ];
    for (stated, live, expected) in cases {
        assert_eq!(differences(stated, live), [expected]);
    }
}

#[test]
fn an_old_ingress_is_compared_in_the_new_shape() {
    let kind = Kind::of("extensions/v1beta1", "Ingress");
    let stated = doc("{apiVersion: extensions/v1beta1, spec: {backend: {serviceName: a, servicePort: 80}}}");
    let live =
        doc("{apiVersion: networking.k8s.io/v1, spec: {defaultBackend: {service: {name: a, port: {number: 81}}}}}");
    let found = compare_objects(&kind, Shape::of(&kind), &stated, &live).differences;
    assert_eq!(
        found.iter().map(|one| one.path().to_string()).collect::<Vec<_>>(),
        ["spec.defaultBackend.service.port.number"]
    );
}

#[test]
fn a_long_list_without_keys_may_be_reordered_and_edited() {
    let list = |order: &mut dyn Iterator<Item = usize>, edited: usize| {
        let item = |n| format!("{{prefix: p{n}, secretRef: {{name: {}}}}}", if n == edited { "other" } else { "same" });
        format!("envFrom: [{}]", order.map(item).collect::<Vec<_>>().join(", "))
    };
    let stated = list(&mut (0..100), 100);
    assert_eq!(differences(&stated, &list(&mut (0..100).rev(), 100)), [""; 0]);
    assert_eq!(differences(&stated, &list(&mut (0..100).rev(), 9)), ["Changed envFrom[90].secretRef.name"]);
    assert_eq!(differences(&stated, &list(&mut (1..100), 100)), ["Removed envFrom[0]"]);
}
