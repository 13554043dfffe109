//! What not to do, and what to do.

use crate::{HELM2_BUNDLE, STUCK, UMBRELLA, open, report, run};

#[test]
fn do_not_comes_after_the_reason_and_before_any_copy_button() {
    for dump in [STUCK, UMBRELLA, HELM2_BUNDLE] {
        let findings = report(dump)["findings"].take();
        let errors = findings.as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
        let warnings: Vec<_> = errors.flat_map(|finding| finding["doNot"].as_array().unwrap()).collect();
        let (_turn, mut page) = open(dump);
        let (reason, notice, copy) = (page.boxes(".finding")[0], page.boxes(".do-not")[0], page.boxes(".copy")[0]);
        assert!(reason.bottom < notice.top && notice.bottom < copy.top, "{dump}");
        let told = page.texts(".do-not").remove(0);
        assert!(warnings.len() > 1 && warnings.iter().all(|one| told.contains(one.as_str().unwrap())), "{told}");
    }
}

#[test]
fn a_lesser_findings_warning_comes_before_its_own_repair() {
    let (_turn, mut page) = open(UMBRELLA);
    let both = ".others .finding:has(.do-not):has(.remedy)";
    assert!(page.boxes(&format!("{both} .do-not"))[0].bottom < page.boxes(&format!("{both} .remedy"))[0].top);
}

#[test]
fn a_repair_says_what_it_changes_and_can_be_copied_and_downloaded() {
    let finding = report(UMBRELLA)["findings"][0].take();
    let (_turn, mut page) = open(UMBRELLA);
    let words = page.texts(".remedy").remove(0);
    assert!(words.contains("Mark revision 7 of prod/acme as failed") && !words.contains("steps()"), "{words}");

    let at = |part: &str| words.find(part).unwrap();
    assert!(at("First: Make sure that no Helm") < at("Copy") && at("limits.memory") < at("Run your upgrade again"));
    assert!(page.texts(".story")[0].contains("20Gi"));

    page.click(".remedy .copy");
    assert_eq!(page.eval("navigator.clipboard.readText()"), finding["remedies"][0]["commands"][0]);
    // Only the plan's script takes --dry-run, which the page tells the reader to try.
    let plan = run(&["plan", UMBRELLA, "--finding", finding["id"].as_str().unwrap()]);
    let (name, script) = page.download(".remedy .download");
    assert!(words.contains(&format!("sh {name} --dry-run")), "{name}");
    assert_eq!(script, plan);
    let names = page.eval("[...document.querySelectorAll('.download')].map(button => button.dataset.name)");
    assert_eq!(names.as_array().unwrap().iter().filter(|other| **other == name).count(), 1);
}

#[test]
fn a_repair_that_ends_in_an_upgrade_points_to_the_warnings_below_it() {
    let (_turn, mut page) = open(UMBRELLA);
    assert!(page.boxes(".also")[0].bottom < page.boxes(".copy")[0].top);
    page.click(".also a");
    assert!(
        page.is_in_view(".finding:target h4") && page.texts(".finding:target")[0].contains("Before you upgrade again")
    );
}

#[test]
fn a_click_in_a_repair_moves_nothing() {
    let (_turn, mut page) = open(UMBRELLA);
    page.click(".script summary");
    let height = "document.documentElement.scrollHeight";
    let before = page.eval(height);
    for control in [".remedy .copy", ".script pre"] {
        page.click(control);
        assert_eq!(page.eval(height), before, "{control}");
    }
    page.click(".remedy > .more > summary");
    assert!(page.texts(".remedy > .more pre")[0].contains("undo.sh"));
}

#[test]
fn several_repairs_come_with_one_plan_for_them_all() {
    let (_turn, mut page) = open("fixtures/drifted-helm4");
    let repairs = page.shown(".actions .remedy[open]");
    let command = page.texts(".actions > p code").remove(0);
    let words: Vec<_> = command.split(' ').skip(1).take_while(|word| *word != "--out").collect();
    let plan = run(&words);
    assert!(repairs > 1 && plan.matches("Repair (").count() as u64 == repairs, "{repairs}: {command}");
}
