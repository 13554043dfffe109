//! Links, search, and what a filter does to a printed page.

use serde_json::json;

use crate::builder::{Dump, record};
use crate::{DESKTOP, PHONE, STUCK, open};

/// Every third release failed, with an error that names the last of them.
fn fleet() -> Dump {
    let release = |at: usize| match at % 3 {
        0 => record(&format!("team-{at}"), 1, "failed", "Release \"shop\" failed: team-239 is away", json!({})),
        _ => record(&format!("team-{at}"), 1, "deployed", "Install complete", json!({})),
    };
    Dump::of(&(0..240).map(release).collect::<Vec<_>>())
}

#[test]
fn a_link_to_a_finding_or_a_release_opens_with_the_releases_name_in_view() {
    let dump = fleet();
    let (_turn, mut page) = open(dump.path());
    assert_eq!(
        page.eval(
            "document.querySelectorAll('.release:not(:has(> summary > .link)), .finding:not(:has(.link))').length"
        ),
        0
    );
    let card = "[id='release/team-51/shop']";
    page.click(&format!("{card} h2"));
    for (link, name) in [(".finding .link", ".finding .owner"), ("summary .link", ".name")] {
        page.click(&format!("{card} {link}"));
        let address = page.eval("navigator.clipboard.readText()");
        assert_eq!(page.eval("location.href"), address);
        for size in [PHONE, DESKTOP] {
            page.resize(size);
            page.go(address.as_str().unwrap());
            assert!(
                page.is_in_view(&format!("{card} {name}")) && page.is_in_view(&format!("{card} h4")),
                "{link} {size:?}"
            );
            assert_eq!(page.texts(&format!("{card} {name}"))[0], "team-51/shop");
        }
    }
    page.assert_quiet();
}

#[test]
fn search_puts_names_first_and_is_in_the_address_with_the_filter() {
    let dump = fleet();
    let (_turn, mut page) = open(dump.path());
    page.press("/");
    page.type_text("team-239");
    let names = page.texts(".release .name");
    assert_eq!((names[0].as_str(), names.len()), ("team-239/shop", 81));

    page.click("label:has([value=warning])");
    let (address, filtered) = (page.eval("location.href"), page.texts(".release .name"));
    assert_eq!(filtered.len(), 80);
    page.go(address.as_str().unwrap());
    assert_eq!(page.texts(".release .name"), filtered);
    assert_eq!(page.eval("document.querySelector('#search').value"), "team-239");

    // A link wins over a filter that would hide what it names.
    page.go(&format!("{}#release/team-1/shop", address.as_str().unwrap()));
    assert!(page.is_in_view("[id='release/team-1/shop'] .name") && page.shown("#filtered") == 0);
    assert_eq!(page.texts(".release .name")[0], "team-0/shop");
    page.assert_quiet();
}

#[test]
fn every_timeline_is_printed() {
    let dump = Dump::of(
        &["a", "b", "c", "d"].map(|namespace| record(namespace, 1, "deployed", "Install complete", json!({}))),
    );
    let (_turn, mut page) = open(dump.path());
    assert_eq!(page.shown(".timeline"), 0);
    page.prepare_to_print();
    assert_eq!((page.shown(".timeline"), page.shown("#filtered")), (4, 0));
    page.eval("dispatchEvent(new Event('afterprint'))");
    assert_eq!(page.shown(".release[open]"), 0);
}

#[test]
fn a_filtered_page_says_so_in_print() {
    let (_turn, mut page) = open(STUCK);
    let all = page.shown(".finding");
    page.click("label:has([value=error])");
    page.prepare_to_print();
    let (note, left) = (page.texts("#filtered").remove(0), page.shown(".finding"));
    assert!(left < all && note.contains(&format!("{left} of {all} findings: errors only")), "{note}");
}
