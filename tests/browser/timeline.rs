//! A release's timeline.

use serde_json::{Value, json};

use crate::builder::{Dump, record};
use crate::chromium::Page;
use crate::{DESKTOP, PHONE, UMBRELLA, assert_fits_a_phone, open, open_all, run};

#[track_caller]
fn assert_nothing_overlaps(page: &mut Page) {
    let boxes = page.boxes(".overview a, .overview time, .row > *");
    for (at, one) in boxes.iter().enumerate() {
        assert!(!boxes[at + 1..].iter().any(|other| one.overlaps(other)), "{one:?}");
    }
}

#[test]
fn rows_are_stacked_on_a_phone() {
    let (_turn, mut page) = open(UMBRELLA);
    page.resize(PHONE);
    let (time, text) = (page.boxes(".row time")[0], page.boxes(".row > div")[0]);
    assert!(time.bottom <= text.top && text.right - text.left > 320.0, "{time:?} {text:?}");
    assert_nothing_overlaps(&mut page);
}

#[test]
fn sixty_revisions_do_not_overlap_and_those_that_failed_look_it() {
    let revision = |number: u32| {
        let status = if number == 60 { "deployed" } else { "superseded" };
        let description = if number % 10 == 5 { "Upgrade \"shop\" failed: timed out" } else { "Upgrade complete" };
        record("a", number, status, description, json!({"config": {"build": number}}))
    };
    let dump = Dump::of(&(1..=60).map(revision).collect::<Vec<_>>());
    let (_turn, mut page) = open(dump.path());
    assert_eq!(page.shown(".overview .chip"), 60);
    for size in [DESKTOP, PHONE] {
        page.resize(size);
        assert_nothing_overlaps(&mut page);
    }
    let looks =
        page.each(".overview .chip", "[getComputedStyle(e).backgroundColor, getComputedStyle(e, '::before').content]");
    let like_the_fifth: Vec<_> = (1..=60).filter(|number| looks[number - 1] == looks[4]).collect();
    assert_eq!(like_the_fifth, [5, 15, 25, 35, 45, 55]);
    assert!(looks[4][0] != looks[3][0] && looks[4][1] != looks[3][1], "by colour, and without it");

    page.click(".overview .chip.failed");
    assert!(page.is_in_view(".row:target") && page.texts(".row:target")[0].contains("Revision 5"));
    assert_fits_a_phone(&mut page);
}

#[test]
fn every_source_of_an_entry_is_cited() {
    let dumps = [UMBRELLA, "fixtures/stuck-umbrella/audit.log.gz"];
    let timeline: Value = serde_json::from_str(&run(&["timeline", dumps[0], dumps[1], "-o", "json"])).unwrap();
    let (_turn, mut page) = open_all(&dumps);
    page.prepare_to_print();
    let rows = page.texts(".row");
    let entries = timeline["entries"].as_array().unwrap().iter().filter(|entry| entry["tone"] != "routine");
    let with_several: Vec<_> = entries.filter(|entry| entry["evidence"].as_array().unwrap().len() > 1).collect();
    assert!(with_several.len() > 5);
    for entry in with_several {
        let cites_all = |row: &String| {
            entry["evidence"].as_array().unwrap().iter().all(|one| row.contains(&format!(":{} ", one["line"])))
        };
        assert!(rows.iter().any(cites_all), "{entry}");
    }
}
