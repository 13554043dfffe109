//! What a plan does before it reaches a cluster. Its kubectl here only notes that it was called.

#![cfg(unix)]

use std::process::{Command, Output};

use assert_cmd::cargo::cargo_bin_cmd;
use tempfile::TempDir;

fn plan() -> String {
    let arguments = "plan fixtures/stuck-and-drifted --rule operation-pending --rule drift --max-risk disruptive";
    String::from_utf8(cargo_bin_cmd!().args(arguments.split(' ')).assert().success().get_output().stdout.clone())
        .unwrap()
}

/// What the script said, and whether it called its client.
fn run(script: &str, arguments: &[&str]) -> (Output, bool) {
    let dir = TempDir::new().unwrap();
    std::fs::write(dir.path().join("plan.sh"), script).unwrap();
    let start = "printf '#!/bin/sh\\ntouch called; echo no route to host >&2; exit 1\\n' >client; chmod +x client; exec sh plan.sh \"$@\"";
    let mut shell = Command::new("sh");
    let output = shell.args(["-c", start, "sh"]).args(arguments).env("KUBECTL", "./client").current_dir(&dir).output();
    (output.unwrap(), dir.path().join("called").exists())
}

fn complaint(output: &Output) -> String {
    assert!(!output.status.success());
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
fn a_plan_opens_with_its_changes_and_keeps_its_helpers_apart() {
    let plan = plan();
    assert!(plan.starts_with("#!/bin/sh\n# WHAT THIS SCRIPT CHANGES\n#\n#   1. Mark revision"), "{plan}");
    let places = ["THE STEPS", "THE UNDO", "THE HELPERS", "\nkube() {"].map(|mark| plan.find(mark).unwrap());
    assert!(places.is_sorted());
}

#[test]
fn a_failed_read_is_reported_as_that() {
    let (output, called) = run(&plan(), &[]);
    let said = complaint(&output);
    assert!(called && said.contains("could not be read: no route to host") && !said.contains("new dump"), "{said}");
}

#[test]
fn a_plan_that_was_cut_off_does_nothing() {
    let plan = plan();
    let end = plan.trim_end().len();
    for length in (0..end).step_by(997).chain(end - 40..end).filter(|length| plan.is_char_boundary(*length)) {
        assert!(!run(&plan[..length], &[]).1, "cut after {length} bytes");
    }
}

#[test]
fn other_arguments_and_other_line_ends_are_refused() {
    let plan = plan();
    for arguments in [&["--dryrun"][..], &["--dry-run", "now"], &[""]] {
        let (output, called) = run(&plan, arguments);
        assert!(!called && complaint(&output).contains("--dry-run"));
    }
    let (output, called) = run(&plan.replace('\n', "\r\n"), &[]);
    assert!(!called && complaint(&output).contains("needs sh, and LF"));
}
