//! What programs written against a release rely on.

use crate::json;

/// Each line is a fixture and an id that version 0.1.0 gave. The file is never regenerated.
#[test]
fn finding_ids_stay() {
    for line in include_str!("finding-ids.txt").lines() {
        let (fixture, id) = line.split_once(' ').unwrap();
        let report = json(&["analyze", &format!("fixtures/{fixture}")]);
        assert!(report["findings"].as_array().unwrap().iter().any(|finding| finding["id"] == id), "{line}");
    }
}
