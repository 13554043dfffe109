//! The reports for people: their length, their order, and what the reply keeps from a customer.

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
