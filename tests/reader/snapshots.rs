use serde_json::json;

use crate::support::*;

#[test]
fn of_two_copies_the_higher_resource_version_wins_in_either_order() {
    let mut newer = objects().remove(2);
    (newer["metadata"]["resourceVersion"], newer["spec"]["replicas"]) = (json!("1000"), json!(4));
    for name in ["a.yaml", "z.yaml"] {
        let report = Report::of_files(&[file("list.yaml", LIST), file(name, yaml(&newer))].concat());
        assert_eq!(report.dump("objects"), 5);
        assert_eq!(report.drift()[0]["actual"], 4);
    }
}

#[test]
fn the_newer_snapshot_replaces_the_older_in_either_order() {
    let mut later = objects();
    later.remove(3);
    later[2]["status"]["conditions"][0]["lastUpdateTime"] = json!("2026-03-04T09:00:00Z");
    let dump = folder(&[file("monday.yaml", LIST), file("wednesday.yaml", yaml(&list(&later)))].concat());
    let [old, new] = ["monday.yaml", "wednesday.yaml"].map(|name| dump.path().join(name));
    for paths in [[&old, &new], [&new, &old]] {
        let report = Report::of(&run(&paths, &[]));
        assert_eq!(report.revisions(), ["2 deployed intact"], "the pruned record must not come back");
        let replaced: Vec<_> = each(report.dump("inputs")).filter(|input| input["superseded"] == true).collect();
        assert!(matches!(&replaced[..], [only] if text(&only["path"]).ends_with("monday.yaml")));
    }
}

#[test]
fn parts_of_one_capture_are_merged() {
    let all = objects();
    let dump = folder(&[file("live", documents(&all[..3])), file("records", documents(&all[3..]))].concat());
    Report::of(&run(&[dump.path().join("live"), dump.path().join("records")], &[])).expect_whole();
}

#[test]
fn different_clusters_are_refused_by_name() {
    let cluster =
        |uid| format!("{LIST}---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: kube-system, uid: {uid}}}\n");
    let dump = folder(&[file("east.yaml", cluster("aaa")), file("west.yaml", cluster("bbb"))].concat());
    for paths in [vec![dump.path().into()], vec![dump.path().join("east.yaml"), dump.path().join("west.yaml")]] {
        let output = run(&paths, &[]);
        let message = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(2));
        assert!(["east.yaml", "west.yaml", "separately"].iter().all(|word| message.contains(word)), "{message}");
    }
}
