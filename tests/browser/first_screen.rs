//! What a reader sees before scrolling.

use serde_json::json;

use crate::builder::{Dump, record};
use crate::{DESKTOP, HELM2_BUNDLE, PHONE, STUCK, UMBRELLA, assert_fits_a_phone, open, report};

#[test]
fn the_worst_release_and_its_reason_come_first() {
    let ready =
        json!({"type": "Ready", "status": "False", "reason": "BuildFailed", "message": "no such file ".repeat(60)});
    let unrelated = json!({"apiVersion": "kustomize.toolkit.fluxcd.io/v1", "kind": "Kustomization",
                           "metadata": {"name": "other", "namespace": "a"}, "status": {"conditions": [ready]}});
    let mixed = Dump::of(&[
        unrelated,
        record("a", 1, "deployed", "Install complete", json!({})),
        record("z", 1, "pending-install", "Initial install underway", json!({})),
    ]);
    for dump in [mixed.path(), HELM2_BUNDLE, UMBRELLA, "fixtures/flux-gave-up"] {
        let worst = report(dump)["releases"][0].take();
        let name = format!("{}/{}", worst["namespace"].as_str().unwrap(), worst["name"].as_str().unwrap());
        let (_turn, mut page) = open(dump);
        for size in [DESKTOP, PHONE] {
            page.resize(size);
            assert!(page.is_in_view("h1") && page.is_in_view("#reason"), "{dump} {size:?}");
        }
        let top = page.texts("h1, #reason").concat();
        assert!(top.contains(&name) && top.contains(worst["summary"].as_str().unwrap()), "{top}");
        assert!(page.texts(".release .name")[0].starts_with(&name));
        if dump == mixed.path() {
            assert!(page.texts("header")[0].contains("1 error outside any release"));
        }
        assert_fits_a_phone(&mut page);
    }
}

#[test]
fn a_dump_with_gaps_says_so_and_links_to_what_to_ask_for() {
    let manifest = json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web"}});
    let dump = Dump::of(&[record(&"long-".repeat(12), 1, "deployed", "", json!({"manifest": manifest.to_string()}))]);
    let commands = report(dump.path())["dump"]["coverage"]["commands"].take();
    let (_turn, mut page) = open(dump.path());
    page.resize(PHONE);
    assert!(page.is_in_view("#incomplete") && page.texts("#incomplete")[0].starts_with("The dump is incomplete."));
    page.click("#incomplete a");
    assert!(page.is_in_view("#dump h2"));
    assert!(page.texts("#dump pre")[0].starts_with(commands[0].as_str().unwrap()));
    assert_fits_a_phone(&mut page);
}

#[test]
fn a_whole_dump_is_not_called_incomplete() {
    let (_turn, mut page) = open(UMBRELLA);
    assert_eq!(page.shown("#incomplete"), 0);
}

#[test]
fn no_page_scrolls_sideways_on_a_phone() {
    for dump in
        [STUCK, "fixtures/argo-takeover", "fixtures/drifted-helm4", "fixtures/healthy-quirks", "fixtures/layouts"]
    {
        let (_turn, mut page) = open(dump);
        assert_fits_a_phone(&mut page);
        page.assert_quiet();
    }
}
