//! Each proven kind of remedy, run on a release that real Helm or kubectl broke.

mod argo_cd;
mod controllers;
mod diagnoses;
mod faults;
mod guards;
mod incidents;
mod objects;
mod partial_dumps;
mod proof;
mod records;
mod removed_apis;
mod restoring;
mod surroundings;

/// Makes tests named `helm3` and `helm4` of a function that takes the Helm version.
macro_rules! with_both_helms {
    ($($scenario:ident),+) => {$(
        mod $scenario {
            #[test]
            fn helm3() {
                super::$scenario(crate::harness::Helm::V3);
            }

            #[test]
            fn helm4() {
                super::$scenario(crate::harness::Helm::V4);
            }
        }
    )+};
}
use with_both_helms;

#[test]
fn every_kind_marked_proven_has_a_proof() {
    let proofs = [
        include_str!("argo_cd.rs"),
        include_str!("controllers.rs"),
        include_str!("diagnoses.rs"),
        include_str!("objects.rs"),
        include_str!("records.rs"),
        include_str!("removed_apis.rs"),
        include_str!("restoring.rs"),
    ]
    .concat();
    let kinds: Vec<_> = include_str!("../../../src/repair/catalogue.rs").split("= proven(").skip(1).collect();
    assert!(!kinds.is_empty());
    for id in kinds.iter().map(|rest| rest.split(')').next().unwrap()) {
        assert!(proofs.contains(&format!(", {id})")), "no proof of {id}");
    }
}
