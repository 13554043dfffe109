//! Releases that Argo CD deploys, from a dump of a real takeover and variations of it.

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use crate::{json, run};

const TAKEN_OVER: &str = "fixtures/argo-takeover";

/// The fixture with each object changed by `change`, which drops it by making it null.
fn varied(change: impl Fn(&mut Value)) -> NamedTempFile {
    let mut list: Value =
        serde_yaml::from_str(&std::fs::read_to_string(format!("{TAKEN_OVER}/objects.yaml")).unwrap()).unwrap();
    let items = list["items"].as_array_mut().unwrap();
    items.iter_mut().for_each(change);
    items.retain(|item| !item.is_null());
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, list.to_string()).unwrap();
    file
}

/// As if Helm had never run, with the Application changed by `change`.
fn argo_alone(change: impl Fn(&mut Value)) -> NamedTempFile {
    varied(|object| match object["kind"].as_str().unwrap() {
        "Secret" => *object = Value::Null,
        "Application" => change(object),
        _ => object["metadata"]["annotations"]
            .as_object_mut()
            .into_iter()
            .for_each(|all| all.retain(|key, _| !key.starts_with("meta.helm.sh"))),
    })
}

fn path(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap()
}

#[test]
fn a_takeover_is_healthy_and_tells_what_helm_would_destroy() {
    let report = json(&["analyze", TAKEN_OVER]);
    let (release, finding) = (&report["releases"][0], &report["findings"][0]);
    assert_eq!(
        [&release["verdict"], &release["chart"], &release["drift"]],
        [&json!("healthy"), &json!("shop-2.0.0"), &json!([])]
    );
    assert_eq!((report["findings"].as_array().unwrap().len(), &finding["remedies"]), (1, &json!([])));
    let warning = |at: usize| finding["doNot"][at].as_str().unwrap();
    assert!(warning(0).contains("rollback") && warning(0).contains("web:1.0"));
    assert!(warning(1).contains("uninstall") && warning(1).contains("the data in PersistentVolumeClaim/uploads"));
    assert_eq!(json(&["predict", "shop", TAKEN_OVER, "--uninstall"])["dataLost"][0]["name"], "uploads");
}

#[test]
fn syncs_follow_the_revisions_in_history_and_timeline() {
    let history = json(&["history", "shop", TAKEN_OVER]);
    let numbers: Vec<_> = history.as_array().unwrap().iter().map(|row| json!([row["revision"], row["sync"]])).collect();
    assert_eq!(json!(numbers), json!([[1, null], [2, null], [null, 0], [null, 1]]));
    assert!(run(&["timeline", TAKEN_OVER]).contains("Argo CD finished sync 1 (d952fde)"));
}

#[test]
fn values_come_from_the_source_and_their_secrets_stay_out_of_errors() {
    let dump = argo_alone(|application| {
        application["spec"]["source"]["helm"] = json!({"values": "size: 2\ndb:\n  password: walnut-Heron-9135"});
        application["status"]["history"][0]["source"]["helm"] =
            json!({"parameters": [{"name": "db.password", "value": "quince-Ibis-2208"}]});
        application["status"]["conditions"] =
            json!([{"type": "ComparisonError", "message": "neither walnut-Heron-9135 nor quince-Ibis-2208 fits"}]);
    });
    assert_eq!(json(&["get", "values", "shop", path(&dump)]), json!({"db": {"password": "<masked>"}, "size": 2}));
    for command in ["analyze", "timeline"] {
        let shown = run(&[command, path(&dump), "-o", "json"]);
        assert!(shown.contains(" fits") && !shown.contains("Heron") && !shown.contains("Ibis"), "{shown}");
    }
}

#[test]
fn what_cannot_be_seen_is_said() {
    let said = |dump: NamedTempFile| {
        let report = json(&["analyze", path(&dump)]);
        assert_eq!((report["releases"].as_array().unwrap().len(), &report["findings"]), (1, &json!([])));
        let release = &report["releases"][0];
        format!("{} {}", release["verdict"], release["caveats"])
    };
    let remote =
        said(argo_alone(|application| application["spec"]["destination"]["server"] = json!("https://far.example.com")));
    assert!(remote.starts_with("\"unknown\"") && remote.contains("another cluster"), "{remote}");
    let marks = said(argo_alone(|application| *application = Value::Null));
    assert!(marks.starts_with("\"unknown\"") && marks.contains("Only Argo CD's marks"), "{marks}");
    let several =
        said(argo_alone(|application| application["spec"]["sources"] = json!([{"ref": "values"}, {"chart": "shop"}])));
    assert!(several.starts_with("\"healthy\"") && several.contains("2 sources"), "{several}");
}

#[test]
fn argo_cds_word_alone_makes_nothing_healthy() {
    let without_workloads = varied(|object| {
        if object["kind"] == "Deployment" {
            *object = Value::Null;
        }
    });
    let frozen = argo_alone(|application| {
        application["metadata"]["annotations"] = json!({"argocd.argoproj.io/skip-reconcile": "true"})
    });
    for dump in [without_workloads, frozen] {
        assert_eq!(json(&["analyze", path(&dump)])["releases"][0]["verdict"], "unknown");
    }
}

#[test]
fn an_application_without_a_chart_is_no_release() {
    let dump = argo_alone(|application| application["status"]["sourceType"] = json!("Kustomize"));
    assert_eq!(json(&["analyze", path(&dump)])["releases"], json!([]));
}

#[test]
fn the_finalizer_decides_what_a_deletion_takes() {
    let told = |dump: NamedTempFile| json(&["analyze", path(&dump)])["releases"][0]["onDeletion"].to_string();
    assert!(told(argo_alone(|_| {})).contains("leaves its objects"));
    let cascading = told(argo_alone(|application| {
        application["metadata"]["finalizers"] = json!(["resources-finalizer.argocd.argoproj.io/background"])
    }));
    assert!(cascading.contains("by its finalizer") && cascading.contains("the data in PersistentVolumeClaim/uploads"));
}
