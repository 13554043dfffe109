use std::process::{Command, Stdio};

use serde_json::json;

use crate::builder::{Dump, record};
use crate::{STUCK, command, json, refusal, run};

#[test]
fn a_wrong_name_gets_its_near_matches() {
    assert!(refusal(&["history", "shpo", STUCK]).contains("did you mean shop?"));
}

#[test]
fn a_name_in_two_namespaces_asks_which() {
    let dump = Dump::of(&["a", "b"].map(|namespace| record(namespace, 1, "deployed", namespace, json!({}))));
    assert!(refusal(&["history", "shop", dump.path()]).contains("a/shop and b/shop); choose with -n"));
    assert_eq!(json(&["history", "b/shop", dump.path()])[0]["description"], "b");
}

#[test]
fn helms_environment_never_filters_a_dump() {
    command(&["list", STUCK]).env("HELM_NAMESPACE", "other").assert().success().stdout(run(&["list", STUCK]));
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let has_colour = |variables: &[(&str, &str)]| {
        command(&["analyze", STUCK])
            .env_remove("NO_COLOR")
            .envs(variables.to_vec())
            .output()
            .unwrap()
            .stdout
            .contains(&0x1b)
    };
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[]) && !has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = Command::new(env!("CARGO_BIN_EXE_helm-forensics"))
        .args(["analyze", STUCK])
        .stdout(writer)
        .stderr(Stdio::piped())
        .output()
        .unwrap();
    assert_eq!((output.status.code(), output.stderr.len()), (Some(0), 0));
}

#[test]
fn nothing_is_written_into_a_dump() {
    assert!(refusal(&["plan", STUCK, "--out", &format!("{STUCK}/repair.sh")]).contains("choose a path outside it"));
}

#[test]
fn terminal_escapes_in_a_dump_are_shown_not_obeyed() {
    let text = "Upgrade \"shop\" failed: \u{1b}]0;x\u{7} \u{9b}2J \u{202e}";
    let dump = Dump::of(&[record("a", 1, "failed", text, json!({"info": {"notes": text}}))]);
    let commands: [&[&str]; 6] = [
        &["analyze"],
        &["analyze", "-o", "json"],
        &["analyze", "-o", "markdown"],
        &["history", "shop"],
        &["get", "notes", "shop"],
        &["plan", "--rule", "last-revision-failed"],
    ];
    for arguments in commands {
        let output = run(&[arguments, &[dump.path()]].concat());
        assert!(
            !output.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']) && output.contains("]0;x"),
            "{arguments:?}"
        );
    }
}

#[test]
fn completions_and_the_man_page_cover_the_commands() {
    assert!(run(&["completions", "bash"]).contains("--max-risk"));
    assert!(run(&["man"]).contains(".SH PREDICT"));
}
