//! What a damaged file has lost is unknown: never drift, and never a missing object.

use serde_json::{Value, json};

use crate::support::*;

/// Records and other kinds in the release's namespace, and the release's kinds in another, so that absence is inferred.
fn surroundings() -> Files {
    let mut all = objects();
    all[..3].iter_mut().for_each(|object| object["metadata"] = json!({"name": "a", "namespace": "other", "uid": "a"}));
    all.push(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "a", "namespace": "store"}}));
    file("rest.yaml", documents(&all))
}

fn beside_the_rest(content: &str) -> Report {
    Report::of_files(&[surroundings(), file("live.txt", content)].concat())
}

#[track_caller]
fn expect_no_alarm(content: &str) -> Report {
    let report = beside_the_rest(content);
    assert!(
        report.drift().is_empty() && !report.rules().contains(&"missing-object"),
        "{content}\n{:#?}",
        report.drift()
    );
    report
}

fn live() -> Vec<Value> {
    objects()[..3].to_vec()
}

#[test]
fn an_object_that_a_sound_file_lacks_is_missing() {
    assert_eq!(beside_the_rest(&yaml(&list(&live()[..2]))).rules(), ["missing-object"]);
}

#[test]
fn a_list_or_json_cut_anywhere_raises_no_alarm() {
    let lines: String = live().iter().map(|item| format!("{item}\n")).collect();
    for whole in [yaml(&list(&live())), pretty(&list(&live())), list(&live()).to_string(), lines] {
        // A cut between two JSON lines leaves a sound file.
        for end in (41..whole.len() - 20).step_by(89).filter(|end| !whole[..*end].trim_end().ends_with("}}")) {
            expect_no_alarm(&whole[..end]).expect_problem("live.txt", "");
        }
    }
}

#[test]
fn a_last_document_cut_within_a_line_is_set_aside() {
    let whole = documents(&live());
    for last_words in ["currency: EU", "uid: 5a0c", "clusterIP: 10.9", "image: example.com/sh", "matchLab"] {
        let end = whole.find(last_words).unwrap() + last_words.len();
        expect_no_alarm(&whole[..end]).expect_problem("live.txt", "cut off");
    }
    assert_eq!(expect_no_alarm(whole.trim_end()).problems(), [""; 0]);
}

#[test]
fn a_list_that_has_lost_its_start_raises_no_alarm() {
    let whole = yaml(&list(&live()));
    for first_words in ["  kind: ConfigMap", "    name: shop", "  kind: Service", "  kind: Deployment", "  metadata:"] {
        expect_no_alarm(&whole[whole.find(first_words).unwrap()..]).expect_problem("live.txt", "start");
    }
}

#[test]
fn a_broken_item_costs_that_item_alone() {
    let (as_yaml, as_json) = (yaml(&list(&live())), pretty(&list(&live())));
    for broken in [
        as_yaml.replace("type: ClusterIP", "type: \"ClusterIP"),
        as_yaml.replace("    type: ClusterIP", "Connection reset\n    type: ClusterIP"),
        as_yaml.replace("    type: ClusterIP", "note: timed out\n    type: ClusterIP"),
        as_json.replace("\"ClusterIP\"", "\"ClusterIP"),
        as_json.replace("\"kind\": \"Service\",", "\"kind\": [,"),
    ] {
        let report = expect_no_alarm(&broken);
        report.expect_problem("live.txt", "skipped");
        assert_eq!(report.dump("objects"), 8, "{broken}");
    }
}

#[test]
fn a_broken_item_of_a_typed_list_is_not_taken_for_its_owner() {
    let item = "- metadata:\n    name: shop\n    ownerReferences:\n    - name: a\n      kind: App\n  spec: \"\n";
    expect_no_alarm(&format!(
        "{}---\napiVersion: apps/v1\nitems:\n{item}kind: DeploymentList\n",
        documents(&live()[..2])
    ));
}

#[test]
fn a_cut_off_backup_proves_no_absence() {
    let (backup, mut members): (Files, Files) =
        files_of("velero").into_iter().partition(|(name, _)| !name.contains('/'));
    members.sort_by_key(|(name, _)| name.contains("services"));
    let whole = tar(&members);
    let report = Report::of_files(&[backup, file("nightly.tar", &whole[..whole.len() - 1900])].concat());
    report.expect_problem("nightly.tar", "");
    assert_eq!(report.rules(), [""; 0]);
}

#[test]
fn a_table_of_an_unknown_kind_gets_a_message_that_says_what_to_ask_for() {
    let output = run(&[folder(&file("pods.txt", "NAME    READY   STATUS\nshop-1  1/1     Running\n")).path()], &[]);
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("-o yaml"));
}
