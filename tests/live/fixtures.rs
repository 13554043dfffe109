//! The incidents behind `fixtures/`. With `RECAPTURE_FIXTURES=1`, each test writes its dump there.

use std::fs;
use std::path::Path;

use crate::harness::templates::{CONFIG, SECRET, SERVICE, deployment, hook};
use crate::harness::{Helm, Plane, Stage};

#[test]
fn stuck_and_drifted() {
    let stage = Stage::on(Plane::shared(), Helm::V3, "store");
    // With another Service in the dump, the deleted one's absence can be told from its not being collected.
    stage.sh("k create service clusterip postgres --tcp=5432");
    let values = "--set auth.password=correct-horse-battery";
    for version in ["1.0.0", "1.1.0"] {
        stage.deploy(&format!("{} {values}", stage.chart(version, &[&deployment(version), SERVICE, CONFIG, SECRET])));
        stage.settle();
    }
    stage.sh("k set image deploy/shop app=registry.example.com/shop:1.1.0-hotfix
        k patch cm/shop-config -p '{\"data\":{\"LOG_LEVEL\":\"debug\"}}'
        k patch secret/shop-db -p '{\"stringData\":{\"password\":\"rotated-by-hand-at-night\"}}'
        k delete svc/shop");
    stage.settle();
    let migration = hook("pre-upgrade", "before-hook-creation", "1.2.0");
    let next =
        stage.chart("1.2.0", &[&deployment("1.2.0"), SERVICE, CONFIG, SECRET, &migration.replace(":1.2.0", ":slow")]);
    stage.interrupt(&format!("helm upgrade shop {next} {values}"), "k get job/shop-migrate");
    stage.sh("k delete job/shop-migrate; k delete events --all");
    stage.dump("dump");
    assert!(stage.read("dump/objects.yaml").contains("status: pending-upgrade"));
    if std::env::var_os("RECAPTURE_FIXTURES").is_some() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/stuck-and-drifted");
        fs::create_dir_all(&folder).unwrap();
        for file in ["objects.yaml", "version.json"] {
            fs::copy(stage.path("dump").join(file), folder.join(file)).unwrap();
        }
    }
}
