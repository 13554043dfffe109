use serde_json::json;

use crate::builder::{Dump, record};
use crate::{STUCK, command, json, refusal, run};

const FLUX: &str = "fixtures/flux-gave-up";

#[test]
fn tables_and_values_have_helms_layout() {
    let commands: [&[&str]; 6] = [
        &["list", FLUX],
        &["history", "shop", FLUX],
        &["history", "shop", "fixtures/drifted-helm2", "-o", "yaml"],
        &["get", "values", "shop", "fixtures/drifted-helm2", "--all"],
        &["get", "values", "shop", FLUX, "-o", "json"],
        &["get", "notes", "shop", FLUX],
    ];
    insta::assert_snapshot!(commands.map(|command| format!("$ {}\n{}", command.join(" "), run(command))).concat());
}

#[test]
fn diffs_between_revisions_and_against_live() {
    insta::assert_snapshot!(
        run(&["diff", "shop", FLUX, "--to", "2"]) + &run(&["diff", "shop", "fixtures/drifted-helm4"])
    );
}

#[test]
fn explain_names_the_rule_behind_a_wrapped_error() {
    assert!(
        run(&["explain", "UPGRADE FAILED: another operation\n (install/upgrade/rollback) is in progress"])
            .starts_with("operation-pending: ")
    );
}

fn keys(object: &serde_json::Value) -> String {
    Vec::from_iter(object.as_object().unwrap().keys().cloned()).join(" ")
}

/// Real Helm 3.19 and 4.2 print these layouts for the same records.
#[test]
fn status_and_metadata_are_those_of_the_helm_that_wrote_the_record() {
    let commands: [&[&str]; 6] = [
        &["status", FLUX],
        &["status", "fixtures/drifted-helm4"],
        &["status", "fixtures/drifted-helm2", "--show-desc", "--show-resources"],
        &["get", "metadata", FLUX],
        &["get", "metadata", "fixtures/drifted-helm4", "--revision", "1"],
        &["get", "metadata", "fixtures/drifted-helm2", "-o", "json"],
    ];
    insta::assert_snapshot!(commands.map(|command| format!("$ {}\n{}", command.join(" "), run(command))).concat());
    let all = run(&["get", "all", FLUX]);
    let titles: Vec<_> = all.lines().filter(|line| line.ends_with(':') && **line == line.to_uppercase()).collect();
    assert_eq!(titles, ["USER-SUPPLIED VALUES:", "COMPUTED VALUES:", "HOOKS:", "MANIFEST:", "NOTES:"]);
}

#[test]
fn json_has_helms_order_of_keys() {
    assert_eq!(keys(&json(&["list", FLUX])[0]), "name namespace revision updated status chart app_version");
    assert_eq!(keys(&json(&["history", FLUX])[0]), "revision updated status chart app_version description");
    let status = json(&["status", FLUX]);
    assert_eq!(keys(&status), "name info manifest version namespace edits");
    assert_eq!(keys(&status["info"]), "first_deployed last_deployed deleted description status notes");
}

#[test]
fn status_lists_edits_and_never_claims_none_where_it_cannot_see() {
    let edits = json(&["status", "fixtures/drifted-helm4"])["edits"].clone();
    assert!(
        edits.as_array().unwrap().iter().any(|edit| edit["object"]["name"] == "web" && edit["path"] == "spec.replicas")
    );
    let manifest = "apiVersion: v1\nkind: Service\nmetadata: {name: web}\n";
    let records_only = Dump::of(&[record("a", 1, "deployed", "", json!({"manifest": manifest}))]);
    assert_eq!(json(&["status", records_only.path()])["edits"], json!(null));
}

#[test]
fn list_and_history_take_helms_flags() {
    let dump = Dump::of(&[
        record("a", 1, "superseded", "", json!({})),
        record("a", 3, "pending-upgrade", "", json!({})),
        record("b", 2, "deployed", "", json!({})),
        record("c", 1, "failed", "", json!({})),
    ]);
    let listed = |flags: &str| {
        let rows = json(&[&["list", dump.path()], &Vec::from_iter(flags.split(' '))[..]].concat());
        Vec::from_iter(rows.as_array().unwrap().iter().map(|row| row["namespace"].as_str().unwrap())).concat()
    };
    let expected = [
        ("--pending --failed", "ac"),
        ("--failed --all", "abc"),
        ("--superseded", "a"),
        ("-n b -A", "abc"),
        ("--date", "cba"),
        ("-r --offset 1 --max 1", "b"),
        ("-l version!=2", "ac"),
        ("--filter ^hop", ""),
    ];
    for (flags, namespaces) in expected {
        assert_eq!(listed(flags), namespaces, "{flags}");
    }
    assert_eq!(run(&["list", dump.path(), "-q", "--deployed"]), "shop\n");
    assert!(run(&["list", dump.path(), "--no-headers", "--time-format", "Jan 2"]).starts_with("shop\ta\t3\tJan 3\t"));
    assert_eq!(json(&["history", "a/shop", dump.path(), "--max", "1"])[0]["revision"], 3);
}

#[test]
fn a_changed_hook_is_in_the_diff() {
    let with_hook = |number, image: &str| {
        let job = format!("apiVersion: batch/v1\nkind: Job\nmetadata: {{name: migrate}}\nspec: {{image: {image}}}\n");
        record("a", number, "deployed", "", json!({"hooks": [{"name": "migrate", "kind": "Job", "manifest": job}]}))
    };
    let dump = Dump::of(&[with_hook(1, "quick"), with_hook(2, "slow")]);
    let diff = run(&["diff", dump.path(), "--to", "2"]);
    assert!(diff.contains("Job/migrate in a (revision 2)\n# a hook") && diff.contains("+  image: slow"), "{diff}");
}

#[test]
fn a_diff_leaves_out_what_the_server_filled_in() {
    let set = |claim, containers| {
        let spec = json!({"volumeClaimTemplates": [claim], "template": {"spec": {"containers": containers}}});
        json!({"apiVersion": "apps/v1", "kind": "StatefulSet", "metadata": {"name": "db", "namespace": "a"}, "spec": spec})
    };
    let stated = set(json!({"spec": {"resources": {"requests": {"storage": "1Gi"}}}}), json!([{"name": "db"}]));
    let live = set(
        json!({"apiVersion": "v1", "kind": "PersistentVolumeClaim", "status": {"phase": "Pending"},
               "spec": {"volumeMode": "Filesystem", "resources": {"requests": {"storage": "2Gi"}}}}),
        json!([{"name": "db"}, {"name": "debug", "image": "box:1", "imagePullPolicy": "IfNotPresent", "resources": {},
                "terminationMessagePolicy": "FallbackToLogsOnError", "terminationMessagePath": "/dev/termination-log"}]),
    );
    let dump = Dump::of(&[record("a", 1, "deployed", "", json!({"manifest": stated.to_string()})), live]);
    let diff = run(&["diff", dump.path()]);
    let added: Vec<_> = diff.lines().filter_map(|line| line.strip_prefix("+ ")).map(str::trim).collect();
    assert_eq!(
        added,
        ["- image: box:1", "name: debug", "terminationMessagePolicy: FallbackToLogsOnError", "storage: 2Gi"]
    );
}

#[test]
fn values_are_compared_with_a_file() {
    let dump = Dump::of(&[record("a", 1, "deployed", "", json!({"config": {"region": "eu", "size": 1}}))]);
    let against = |values: &str| {
        let output = command(&["diff", dump.path(), "--values", "-"]).write_stdin(values).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    assert!(against("size: 1\nregion: moon\n").contains("-region: eu\n+region: moon\n size: 1"));
    assert!(against(&run(&["get", "values", dump.path()])).contains("no difference between revision 1 and -"));
    assert!(against("- a list").contains("it is not a map"));
}

#[test]
fn a_blocker_can_fail_a_pipeline() {
    command(&["predict", STUCK, "--rollback", "99", "--fail-on", "error"]).assert().code(1);
    command(&["predict", STUCK, "--rollback", "99"]).assert().code(0);
    command(&["predict", STUCK, "--uninstall", "--fail-on", "error"]).assert().code(0);
}

#[test]
fn yaml_holds_what_json_does() {
    for arguments in [&["analyze", STUCK][..], &["timeline", STUCK], &["diff", STUCK], &["status", STUCK]] {
        let yaml: serde_json::Value = serde_yaml::from_str(&run(&[arguments, &["-o", "yaml"]].concat())).unwrap();
        assert_eq!(yaml, json(arguments), "{arguments:?}");
    }
}

#[test]
fn a_dump_alone_is_analysed() {
    assert_eq!(run(&[STUCK]), run(&["analyze", STUCK]));
    assert_eq!(run(&["-o", "json", STUCK]), run(&["analyze", STUCK, "-o", "json"]));
    assert!(refusal(&["histroy", STUCK]).contains("similar subcommand"));
}

#[test]
fn the_only_release_needs_no_name() {
    assert_eq!(run(&["history", STUCK]), run(&["history", "shop", STUCK]));
    assert_eq!(run(&["history", "shop", "-n", "store", STUCK]), run(&["history", "shop", STUCK]));
    let mut other = record("b", 1, "deployed", "", json!({}));
    other["metadata"]["labels"]["name"] = "other".into();
    let two = Dump::of(&[record("a", 1, "deployed", "", json!({})), other]);
    assert!(refusal(&["history", two.path()]).contains("several releases (a/shop and b/other)"));
    assert_eq!(json(&["status", two.path(), "-n", "b"])["name"], "other");
}

#[test]
fn a_charts_folder_is_not_taken_for_a_dump() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("other")).unwrap();
    let dump = Dump::of(&[record("a", 1, "deployed", "", json!({}))]);
    let output = command(&["history", "other", dump.path()]).current_dir(&folder).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("no release is named other"));
}

#[test]
fn words_in_the_wrong_order_get_a_hint() {
    assert!(refusal(&["history", STUCK, "shop"]).contains(&format!("write `shop {STUCK}`")));
    assert!(refusal(&["history", "shop"]).contains("write the dump after it"));
    assert!(refusal(&["get", "shop", "values", STUCK]).contains("get values RELEASE DUMP"));
    assert!(refusal(&[STUCK, "history"]).contains("the command comes first"));
    assert!(refusal(&["analyze", "shop", STUCK]).contains("--release shop"));
    assert!(refusal(&["shop", "history", STUCK]).contains("the command comes first"));
}

#[test]
fn explain_reads_standard_input() {
    let output = command(&["explain", "-"]).write_stdin("Error: \"shop\" has no deployed releases\n").output().unwrap();
    assert!(output.stdout.starts_with(b"no-deployed-release"));
    // As Windows PowerShell saves it.
    let utf16: Vec<_> = "\u{feff}has no deployed releases".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(command(&["explain", "-"]).write_stdin(utf16).output().unwrap().stdout.starts_with(b"no-deployed-release"));
}
