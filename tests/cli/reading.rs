//! The reports for people: their length, their order, and what the reply keeps from a customer.

use serde_json::{Value, json};

use crate::builder::{Dump, record};
use crate::{STUCK, command, json, run};

const UMBRELLA: &str = "fixtures/stuck-umbrella/before.yaml.gz";

fn flowing(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn dumps() -> Vec<String> {
    let names = ["stuck-and-drifted", "flux-gave-up", "drifted-helm2", "drifted-helm4", "healthy-quirks"];
    let mut all: Vec<_> = names.iter().map(|name| format!("fixtures/{name}")).collect();
    all.extend([UMBRELLA.into(), "fixtures/outage/during.yaml.gz".into()]);
    all
}

#[test]
fn a_release_fits_a_screen_and_holds_no_script() {
    for dump in dumps() {
        let text = run(&["analyze", &dump]);
        assert!(text.lines().count() <= 90 && !text.contains("() {"), "{dump}:\n{text}");
    }
}

#[test]
fn every_warning_comes_before_any_command() {
    for (format, warning) in [("text", " Do not "), ("markdown", "**Do not**"), ("reply", "- Do not ")] {
        let report = run(&["analyze", UMBRELLA, "-o", format]);
        let repair = report.find("Mark the pending revision failed").unwrap();
        assert!(report.rfind(warning).unwrap() < repair, "{format}");
    }
}

#[test]
fn an_edit_has_its_sides_labelled_and_a_long_text_goes_by_line() {
    let text = run(&["analyze", UMBRELLA]);
    assert!(flowing(&text).contains("spec.maxReplicas: chart 6, live 20"), "{text}");
    let diff: Vec<_> =
        text.lines().map(flowing).filter(|line| line.starts_with(['-', '+']) && line.contains("proxy")).collect();
    assert_eq!(diff, ["- proxy_read_timeout 60s;", "+ proxy_read_timeout 300s;"]);
}

#[test]
fn the_edits_that_an_upgrade_undoes_are_told_before_it() {
    let formats = ["text", "markdown", "json"].map(|format| run(&["analyze", UMBRELLA, "-o", format]));
    for output in formats.into_iter().chain([run(&["plan", UMBRELLA, "--show-secrets"]).replace("\n#", " ")]) {
        let output = flowing(&output.replace('`', ""));
        let told =
            output.split_once("will undo these hand edits").unwrap().1.split_once("Run your upgrade again").unwrap().0;
        for edit in ["data.password (now <masked>)", "limits.memory (now 2Gi)", "spec.maxReplicas (now 20)"] {
            assert!(told.contains(edit), "{edit} is not in: {told}");
        }
        assert!(!told.contains("JAVA_OPTS"), "an upgrade keeps that");
    }
}

#[test]
fn markdown_folds_scripts_and_leaves_one_line_open() {
    let text = run(&["analyze", STUCK, "-o", "markdown"]);
    let open: String =
        text.split("<details>").map(|part| part.split_once("</details>").map_or(part, |(_, rest)| rest)).collect();
    assert!(text.contains("<<'REPAIR'") && !open.contains("<<'REPAIR'") && open.contains("```sh\nkubectl "), "{open}");
}

#[test]
fn the_replies_to_the_two_tickets() {
    insta::assert_snapshot!("stuck-umbrella", run(&["analyze", UMBRELLA, "-o", "reply"]));
    insta::assert_snapshot!("outage", run(&["analyze", "fixtures/outage/during.yaml.gz", "-o", "reply"]));
}

#[test]
fn a_reply_is_one_page_with_no_rule_flag_or_file_of_ours() {
    let help = run(&["analyze", "--help"]);
    let flags: Vec<_> = help.split([' ', ',', '\n']).filter(|word| word.starts_with("--") && word.len() > 6).collect();
    assert!(flags.contains(&"--helm-version"));
    for dump in dumps() {
        let (reply, report) = (run(&["analyze", &dump, "-o", "reply"]), json(&["analyze", &dump]));
        let rules = report["findings"].as_array().unwrap().iter().map(|finding| finding["rule"].as_str().unwrap());
        let mut ours = rules.chain(flags.iter().copied()).chain(["helm-forensics", "fixtures/", "objects.yaml:"]);
        assert_eq!(ours.find(|word| reply.contains(word)), None, "{dump}:\n{reply}");
        assert!(reply.lines().count() <= 60, "{dump}:\n{reply}");
    }
}

#[test]
fn the_engineer_is_told_how_to_make_the_script_that_the_reply_names() {
    let output = command(&["analyze", "fixtures/outage/during.yaml.gz", "-o", "reply"]).output().unwrap();
    let told = String::from_utf8(output.stderr).unwrap();
    assert!(told.ends_with("plan fixtures/outage/during.yaml.gz --max-risk disruptive --out repair.sh\n"), "{told}");
}

/// A release that is stuck in its second revision.
fn stuck(namespace: &str, manifest: &str) -> [Value; 2] {
    [(1, "deployed"), (2, "pending-upgrade")]
        .map(|(number, status)| record(namespace, number, status, "", json!({"manifest": manifest})))
}

#[test]
fn one_script_for_several_releases_is_run_once_and_told_whole() {
    let dump = Dump::of(&[stuck("a", ""), stuck("b", "")].concat());
    let reply = run(&["analyze", dump.path(), "-o", "reply"]);
    assert_eq!(reply.matches("`sh repair.sh`").count(), 1, "{reply}");
    let (before, after) = reply.split_once("`sh repair.sh`").unwrap();
    for release in ["a/shop", "b/shop"] {
        assert!(before.contains(&format!("For {release}: Make sure that no Helm")), "{reply}");
        assert!(after.contains(&format!("   - For {release}: Mark the pending revision failed")), "{reply}");
        assert!(after.contains(&format!("Then, for {release}:\n")), "{reply}");
    }
    assert!(!after.contains("Do not "), "{reply}");
}

#[test]
fn a_name_like_one_of_our_commands_costs_the_reply_no_sentence() {
    let reply = |name: &str| {
        let failure = format!("Upgrade \"shop\" failed: {name} is away");
        let dump = Dump::of(&[
            record(name, 1, "deployed", "", json!({"manifest": ""})),
            record(name, 2, "failed", &failure, json!({"manifest": ""})),
        ]);
        run(&["analyze", dump.path(), "-o", "reply"]).replace(name, "NAME")
    };
    for name in ["predictor", "timeline-api"] {
        assert_eq!(reply(name), reply("warehouse"));
    }
}

#[test]
fn the_reply_tells_an_edit_that_blocks_an_upgrade_from_one_that_it_undoes() {
    let reply = run(&["analyze", "fixtures/drifted-helm4", "-o", "reply"]);
    assert!(reply.contains("**The next upgrade fails on this"), "{reply}");
}

#[test]
fn a_printed_plan_command_sees_the_dump_as_the_report_did() {
    let flags = "--captured-at 2031-01-02T03:04:05Z --max-object-mib 500";
    let arguments: Vec<_> = ["analyze", UMBRELLA].into_iter().chain(flags.split(' ')).collect();
    assert!(run(&arguments).contains(&format!("helm-forensics plan {UMBRELLA} {flags} --finding")));
}

#[test]
fn reports_use_no_word_that_loses_a_reader_with_little_english() {
    let outputs = dumps().into_iter().map(|dump| run(&["analyze", &dump]));
    for output in outputs.chain([run(&["collect"]), std::fs::read_to_string("docs/rules.md").unwrap()]) {
        let mut words = output.split(|c: char| !c.is_alphanumeric() && c != '-').map(str::to_lowercase);
        assert_eq!(words.find(|word| ["mend", "mends", "base", "applier", "bear"].contains(&word.as_str())), None);
    }
}

#[test]
fn hand_edits_are_saved_before_the_first_step_that_can_undo_them() {
    for (dump, risky_step) in [("fixtures/drifted-helm4", "`sh repair.sh`"), (UMBRELLA, "Run your upgrade again")] {
        let reply = run(&["analyze", dump, "-o", "reply"]);
        assert!(reply.rfind("hand changes above").unwrap() < reply.find(risky_step).unwrap(), "{reply}");
    }
}

#[test]
fn the_cost_of_the_script_comes_before_its_command() {
    let reply = run(&["analyze", "fixtures/outage/during.yaml.gz", "-o", "reply"]);
    assert!(reply.find("can interrupt").unwrap() < reply.find("`sh repair.sh`").unwrap(), "{reply}");
}
