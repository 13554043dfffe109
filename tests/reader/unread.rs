//! What was not read is named, and nothing is concluded from it.

use serde_json::{Value, json};

use crate::support::*;

fn manifest(level: &str) -> String {
    documents(&[settings(level)])
}

fn healthy() -> Vec<Value> {
    vec![deployed(settings("info")), record(1, "deployed", &manifest("info"))]
}

fn output(arguments: &[&str], files: &Files) -> String {
    let scratch = folder(files);
    let output = program().current_dir(scratch.path()).args(arguments).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn a_lost_newest_record_gives_no_verdict_and_no_patch_back_even_in_a_copy() {
    let items = [
        deployed(settings("debug")),
        record(1, "deployed", &manifest("info")),
        record(2, "failed", &manifest("debug")),
    ];
    let whole = yaml(&list(&items));
    let at = whole.rfind("release: ").unwrap() + 40;
    for damaged in [whole[..at].to_string(), format!("{}\n{}", &whole[..at], &whole[at..])] {
        let files = file("dump.yaml", damaged);
        let scratch = folder(&files);
        let copy = program().args(["redact", "--out", "-"]).arg(scratch.path()).output().unwrap().stdout;
        for report in [Report::of_files(&files), Report::of_files(&file("copy.yaml", copy))] {
            assert_eq!((report.verdicts(), report.rules()), (vec!["unknown"], vec![]));
        }
        let text = output(&["analyze", "dump.yaml"], &files);
        assert!(text.contains("Not seen: a newer record may be in what could not be read (dump.yaml:"), "{text}");
    }
}

#[test]
fn damage_elsewhere_costs_a_whole_list_nothing() {
    let mut other = record_of(json!({"name": "blog", "version": 1, "info": {"status": "deployed"}}));
    other["note"] = "BREAK".into();
    let list_with_a_fault = yaml(&list(&[healthy(), vec![other]].concat())).replace("BREAK", "\"open");
    let report = Report::of_files(
        &[file("a.yaml", list_with_a_fault), file("b.json", "{\"apiVersion\": \"v1\", \"items\": [{")].concat(),
    );
    assert_eq!((report.verdicts(), report.problems().len()), (vec!["healthy"], 2));
}

#[test]
fn a_document_or_hook_that_cannot_be_read_keeps_a_release_from_being_healthy() {
    let with = |manifest: String, hooks: Value| {
        let payload =
            json!({"name": "shop", "version": 1, "info": {"status": "deployed"}, "manifest": manifest, "hooks": hooks});
        Report::of_items(&[deployed(settings("info")), record_of(payload)]).verdicts().concat()
    };
    assert_eq!(with(manifest("info") + "---\n# nothing rendered\n", json!([])), "healthy");
    assert_eq!(with(manifest("info") + "---\nkind: [\n", json!([])), "unknown");
    assert_eq!(with(manifest("info") + "---\nkind: Service\n", json!([])), "unknown");
    assert_eq!(with(manifest("info"), json!([{"name": "migrate", "manifest": "kind: ["}])), "unknown");
}

#[test]
fn values_past_a_limit_cost_only_themselves() {
    let values = (0..210).fold(json!({}), |inner, _| json!({"k": inner}));
    let payload = json!({"name": "shop", "version": 1, "info": {"status": "deployed"}, "manifest": manifest("info"), "config": values});
    let report = Report::of_items(&[deployed(settings("debug")), record_of(payload)]);
    assert_eq!(report.rules(), ["drift"]);
    assert_eq!(report.0["releases"][0]["gaps"][0]["summary"], "the values of revision 1 could not be read");
}

#[test]
fn a_masks_word_is_text_where_the_chart_has_it() {
    let verdict = |live: &str| {
        Report::of_items(&[deployed(settings(live)), record(1, "deployed", &manifest("a REDACTED"))])
            .verdicts()
            .concat()
    };
    assert_eq!(
        ["a REDACTED", "b REDACTED", "b", "***HIDDEN***"].map(verdict),
        ["healthy", "at-risk", "at-risk", "unknown"]
    );
}

#[test]
fn a_status_of_an_older_generation_is_not_readiness() {
    let mut items = objects();
    let workload = items.iter_mut().find(|item| item["kind"] == "Deployment").unwrap();
    workload["metadata"]["generation"] = 9.into();
    workload["status"]["observedGeneration"] = 8.into();
    assert_eq!(Report::of_items(&items).verdicts(), ["unknown"]);
}

#[test]
fn a_saved_manifest_alone_shows_edits_but_no_history() {
    let saved = file("shop-manifest.yaml", format!("---\n# Source: shop/a.yaml\n{}", yaml(&settings("info"))));
    let beside =
        |level| Report::of_files(&[saved.clone(), file("live.yaml", yaml(&deployed(settings(level))))].concat());
    assert_eq!((beside("info").verdicts(), beside("info").rules()), (vec!["unknown"], vec![]));
    assert_eq!((beside("debug").rules(), beside("debug").remedies()), (vec!["drift"], vec![]));
}

#[test]
fn part_of_a_history_proves_nothing_of_the_rest() {
    let row =
        file("list.txt", "NAME\tNAMESPACE\tREVISION\tUPDATED\tSTATUS\tCHART\nshop\tstore\t7\t-\tfailed\tshop-1.0.0\n");
    let one_record = file("dump.yaml", yaml(&record(7, "failed", "")));
    for files in [row, one_record] {
        let text = output(&["analyze", ".", "--helm-version", "3.1.0"], &files);
        assert!(text.contains("last-revision-failed") && !text.contains("No revision"), "{text}");
    }
    let replaced = [
        file("v1.yaml", yaml(&record(1, "superseded", &manifest("info")))),
        file("live.yaml", yaml(&deployed(settings("debug")))),
    ];
    assert_eq!(Report::of_files(&replaced.concat()).rules(), [""; 0]);
}

#[test]
fn a_prediction_that_rests_on_a_mask_is_unknown() {
    let outcome = |level: &str| {
        let dump =
            file("dump.yaml", yaml(&list(&[deployed(settings(level)), record(1, "deployed", &manifest("info"))])));
        let said = output(&["predict", "shop", "dump.yaml", "--rollback", "1"], &dump);
        said.split(' ').next().unwrap().to_string()
    };
    assert_eq!(["debug", "***HIDDEN***"].map(outcome), ["SUCCEEDS", "UNKNOWN"]);
}

#[test]
fn a_list_that_came_back_empty_is_not_asked_for_again() {
    let dump = file("dump.yaml", yaml(&list(&[record(1, "deployed", &manifest("info"))])));
    let commands = |files: &Files| Report::of_files(files).dump("coverage")["commands"].to_string();
    assert!(commands(&dump).contains("kubectl get configmaps -n store"));
    let asked_again = commands(&[dump, file("answer.yaml", yaml(&list(&[])))].concat());
    assert!(asked_again.contains("helm-forensics collect --in store") && !asked_again.contains("kubectl get"));
}

#[test]
fn files_are_read_by_their_content_or_named() {
    Report::of_files(&file("kubectl.log", LIST)).expect_whole();
    let described = "Name:         files\nLabels:       <none>\n\nData\n====\na.yaml:\n----\napiVersion: v1\nkind: Pod\nmetadata:\n  name: sample\n\nEvents:  <none>\n";
    let report = Report::of_files(
        &[file("a.txt", format!("{described}{LIST}")), file("b.txt", "# dump\0a\0"), file("c.png", "\0")].concat(),
    );
    assert_eq!((report.dump("objects"), report.problems().len()), (&json!(5), 1));
    report.expect_problem("b.txt", "NUL");
}

#[test]
fn a_link_in_an_archive_is_named_unless_its_target_is_there() {
    let mut archive = tar::Builder::new(Vec::new());
    let mut header = tar::Header::new_gnu();
    header.set_size(LIST.len() as u64);
    archive.append_data(&mut header, "dump/all.yaml", LIST.as_bytes()).unwrap();
    header.set_size(0);
    header.set_entry_type(tar::EntryType::Symlink);
    archive.append_link(&mut header, "dump/twin.yaml", "all.yaml").unwrap();
    archive.append_link(&mut header, "dump/pods.yaml", "../elsewhere.yaml").unwrap();
    let report = Report::of_files(&file("a.tar", archive.into_inner().unwrap()));
    report.expect_problem("pods.yaml", "link");
    assert_eq!(report.problems().len(), 1);
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_nowhere_is_named_and_no_output_reaches_an_input() {
    use std::os::unix::fs::symlink;
    let scratch = folder(&[file("in/all.yaml", LIST), file("soft.yaml", LIST), file("hard.yaml", LIST)].concat());
    let at = |name: &str| scratch.path().join(name);
    symlink("../soft.yaml", at("in/soft.yaml")).unwrap();
    std::fs::hard_link(at("hard.yaml"), at("in/hard.yaml")).unwrap();
    symlink("../future.yaml", at("in/future.yaml")).unwrap();
    symlink("in/new.yaml", at("inward.yaml")).unwrap();
    Report::of(&run(&[at("in")], &[])).expect_problem("future.yaml", "leads nowhere");
    for command in ["redact", "plan"] {
        for out in ["soft.yaml", "hard.yaml", "future.yaml", "inward.yaml", "in/../in/new.yaml"] {
            program().current_dir(scratch.path()).args([command, "in", "--out", out]).assert().code(2);
        }
        let mut piped = std::process::Command::new(env!("CARGO_BIN_EXE_helm-forensics"));
        piped.args([command, "-", "--out"]).arg(at("soft.yaml")).stdin(std::fs::File::open(at("soft.yaml")).unwrap());
        assert_eq!(piped.output().unwrap().status.code(), Some(2));
    }
    assert!(std::fs::read_to_string(at("soft.yaml")).unwrap() == LIST && !at("future.yaml").exists());
}

#[test]
fn a_record_whose_whole_data_is_masked_hides_what_the_last_upgrade_changed() {
    let mut earlier = record(1, "superseded", &manifest("info"));
    earlier["data"] = json!("***HIDDEN***");
    let items = [deployed(settings("info")), earlier, record(2, "deployed", &manifest("info"))];
    assert_eq!(Report::of_files(&file("dump.yaml", yaml(&list(&items)))).verdicts(), ["unknown"]);
}
