//! The program as a plugin of both Helms.

use crate::harness::{Helm, Stage};

#[test]
fn the_plugin_runs_and_helms_namespace_does_not_filter() {
    let dump = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stuck-and-drifted");
    for helm in [Helm::V3, Helm::V4] {
        let stage = Stage::new(helm);
        stage.product("plugin forensics");
        stage.sh("helm plugin install ./forensics");
        for flags in ["", "-n elsewhere", "--in store"] {
            assert!(stage.sh(&format!("helm forensics analyze '{dump}' {flags}")).contains("operation-pending"));
        }
        assert!(stage.fails(&format!("helm forensics analyze '{dump}' --in elsewhere")).contains("no such namespace"));
    }
}
