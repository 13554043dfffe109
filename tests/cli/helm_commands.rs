use crate::run;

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
