//! Bundles that hold more than a cluster's objects, and audit logs as clouds export them.

use serde_json::{Value, json};

use crate::support::*;

fn of_kind(kind: &str) -> Vec<Value> {
    objects().into_iter().filter(|object| object["kind"] == kind).collect()
}

const STATIC_POD: &str = "apiVersion: v1\nkind: Pod\nmetadata:\n  name: etcd\n  namespace: kube-system\n";

#[test]
fn a_chart_is_passed_over_in_one_line_and_a_dump_beside_it_is_not() {
    let chart = [
        file("shop/Chart.yaml", "apiVersion: v2\nname: shop\n"),
        file("shop/charts/db/Chart.yaml", "apiVersion: v2\nname: db\n"),
        file("shop/crds/pod.yaml", STATIC_POD),
        file("shop/templates/a.yaml", "apiVersion: v1\nkind: Secret\nmetadata:\n  {{- include \"a\" . }}\n  a: b\n"),
    ]
    .concat();
    for chart in [file("shop-1.0.0.tgz", gzip(tar(&chart))), chart] {
        let report = Report::of_files(&[chart, file("shop/all.yaml", LIST)].concat());
        report.expect_problem("shop/Chart.yaml", "a chart");
        assert_eq!(
            (report.problems().len(), report.dump("objects"), report.verdicts()),
            (1, &json!(5), vec!["healthy"])
        );
    }
}

#[test]
fn bzip2_is_read_and_7z_and_rar_are_named() {
    let mut bytes = Vec::new();
    std::io::copy(&mut bzip2::read::BzEncoder::new(LIST.as_bytes(), bzip2::Compression::fast()), &mut bytes).unwrap();
    Report::of_files(&file("attachment", bytes)).expect_whole();
    for (magic, command) in [(&b"7z\xbc\xaf\x27\x1c\0\x04"[..], "`7z x`"), (b"Rar!\x1a\x07\x01\0", "`unrar x`")] {
        Report::of_files(&[file("all.yaml", LIST), file("more", magic)].concat()).expect_problem("more", command);
    }
}

#[test]
fn eck_diagnostics_gives_labels_and_no_data() {
    let login = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, "data": {"a": "YQ=="}});
    let mut secrets = vec![record(1, "deployed", ""), deployed(login.clone())];
    for secret in &mut secrets {
        secret.as_object_mut().unwrap().remove("data");
    }
    let version = json!({"DiagnosticsVersion": {"Version": "1.9.0"}, "ServerVersion": {"gitVersion": "v1.31.2"}});
    let manifest = format!("$ helm get manifest shop -n store\n---\n# Source: shop/a.yaml\n{}", yaml(&login));
    let files = [
        file("store/secrets.json", pretty(&json!({"Items": secrets}))),
        file("version.json", pretty(&version)),
        file("manifest.txt", manifest),
    ];
    let report = Report::of_files(&files.concat());
    assert_eq!((report.dump("layouts"), report.dump("kubernetes")), (&json!(["eck-diagnostics"]), &json!("1.31.2")));
    assert_eq!((report.verdicts(), report.drift().len()), (vec!["unknown"], 0));
    assert!(report.revisions().contains(&"1 deployed absent".into()), "{:?}", report.revisions());
}

#[test]
fn a_sosreport_proves_absence_and_the_hosts_files_do_not_count() {
    let command =
        |words: &str, output: String| file(&format!("sos/sos_commands/kubernetes/cluster-info/{words}"), output);
    let get = |resource: &str, items: &[Value]| {
        command(&format!("store/kubectl_get_-o_json_--namespace_store_{resource}"), pretty(&list(items)))
    };
    let mut masked = of_kind("ConfigMap");
    masked[0]["data"]["currency"] = "********".into();
    let files = [
        get("secrets", &of_kind("Secret")),
        get("configmaps", &masked),
        get("deployments", &of_kind("Deployment")),
        get("services", &[]),
        command("kubectl_version", "Client Version: v1.30.0\nServer Version: v1.29.4\n".into()),
        file("sos/etc/kubernetes/manifests/etcd.yaml", STATIC_POD),
        file("sos/sys/firmware/table", b"\0\0\x01"),
    ];
    let report = Report::of_files(&files.concat());
    assert_eq!((report.problems(), report.rules()), (vec![], vec!["missing-object"]));
    assert_eq!((report.dump("objects"), report.dump("kubernetes")), (&json!(4), &json!("1.29.4")));
}

#[test]
fn ranchers_collector_gives_the_version_and_no_manifest_from_the_disk() {
    let version = "Server Version: version.Info{Major:\"1\", GitVersion:\"v1.24.9+rke2r1\", GitCommit:\"a\"}\n";
    let files = [
        file("node/rke2/kubectl/version", version),
        file("node/rke2/kubectl/deployments", yaml(&list(&of_kind("Deployment")))),
        file("node/rke2/pod-manifests/etcd.yaml", STATIC_POD),
        file("node/systemlogs/sa/sa01", b"\0\0\x01"),
    ];
    let report = Report::of_files(&files.concat());
    assert_eq!((report.problems(), report.dump("layouts")), (vec![], &json!(["Rancher log collector"])));
    assert_eq!((report.dump("objects"), report.dump("kubernetes")), (&json!(1), &json!("1.24.9")));
}

/// One scaling of `shop` by `user`, in each form of export.
fn exports(user: &str, is_refused: bool) -> Vec<String> {
    let (time, status) = ("2026-03-02T10:00:00Z", json!({"code": if is_refused { 403 } else { 200 }}));
    let about = json!({"apiGroup": "apps", "resource": "deployments", "namespace": "store", "name": "shop", "subresource": "scale"});
    let event = json!({"kind": "Event", "apiVersion": "audit.k8s.io/v1", "auditID": "a", "stage": "ResponseComplete", "verb": "patch",
        "user": {"username": user}, "objectRef": about, "responseStatus": status, "requestReceivedTimestamp": time});
    let columns = json!({"AuditId": "a", "Stage": "ResponseComplete", "Verb": "patch", "User": event["user"].to_string(),
        "ObjectRef": about, "ResponseStatus": status.to_string(), "RequestReceivedTime": time});
    let google = json!({"insertId": "a", "timestamp": time, "protoPayload": {"serviceName": "k8s.io", "status": {"code": if is_refused { 7 } else { 0 }},
        "methodName": "io.k8s.apps.v1.deployments.scale.patch", "resourceName": "apps/v1/namespaces/store/deployments/shop/scale",
        "authenticationInfo": {"principalEmail": user}}});
    let azure = json!({"category": "kube-audit", "properties": {"log": event.to_string()}});
    vec![
        pretty(&json!({"events": [{"message": "other"}, {"message": event.to_string()}], "searchedLogStreams": []})),
        pretty(&json!([{"@timestamp": time, "@message": event}])),
        format!("{time} {event}\n"),
        format!("{time} kube-apiserver-audit-1 {event}\n"),
        format!("{azure}\n"),
        pretty(&json!({"records": [azure]})),
        pretty(&json!([columns])),
        pretty(&json!([google])),
        documents(&[google]),
    ]
}

#[test]
fn a_clouds_audit_export_names_who_wrote_and_not_who_was_refused() {
    for (number, (written, refused)) in exports("ann", false).into_iter().zip(exports("bob", true)).enumerate() {
        let name = if number % 3 == 0 { "audit.log" } else { "audit.txt" };
        let dump = folder(&[file("all.yaml", LIST), file(name, &written), file("0.txt", refused)].concat());
        let told = String::from_utf8(program().arg("timeline").arg(dump.path()).output().unwrap().stdout).unwrap();
        assert!(told.contains("ann") && !told.contains("bob"), "{written}\n{told}");
    }
}

#[test]
fn a_table_is_no_problem_where_its_yaml_lies_beside_it() {
    let table = "NAME   COLOUR   AGE\nshop   red      3d\n";
    Report::of_files(&[file("all.yaml", LIST), file("all.txt", table)].concat()).expect_whole();
    Report::of_files(&[file("all.yaml", LIST), file("other.txt", table)].concat()).expect_problem("other.txt", "table");
}
