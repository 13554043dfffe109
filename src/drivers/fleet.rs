//! Rancher's Fleet.
//!
//! - Recognised by its field manager, or by its annotation on a record's chart. A BundleDeployment alone shows
//!   nothing, since it may be meant for another cluster.
//! - Applies as `fleetagent` and never forces, so a repair writes in that name, and Helm's own command must not
//!   write to a release that it applies server-side.
//! - Ignores what the BundleDeployment's `diff.comparePatches` names.
//! - Is paused in the management cluster, which a plan does not reach.

use std::collections::HashSet;
use std::sync::Arc;

use regex::Regex;

use super::{Driven, Driver, provokes};
use crate::dump::{Dump, Object};
use crate::release::{ApplyPolicy, Claim, Ignored, Release, claim_of};
use crate::repair::{Objection, Remedy, Risk, Wrapping};
use crate::value::Value;

pub(super) struct Fleet;

const MANAGER: &str = "fleetagent";

fn applied(object: &Object) -> bool {
    object.managers.iter().any(|manager| manager.starts_with(MANAGER))
}

fn ignored(patch: &Value) -> Ignored {
    let exactly = |text: &str| Regex::new(&format!("^{}$", regex::escape(text))).ok();
    let removed = patch["operations"].items().iter().filter(|operation| operation["op"].str() == "remove");
    let pointers = removed.map(|operation| &operation["path"]).chain(patch["jsonPointers"].items());
    let mut pointers: Vec<_> = pointers.filter_map(Value::filled).map(String::from).collect();
    if patch["operations"].items().iter().any(|operation| operation["op"].str() == "ignore") {
        pointers.push(String::new());
    }
    Ignored {
        group: patch["apiVersion"].filled().and_then(|api| exactly(api.split_once('/').map_or("", |(group, _)| group))),
        kind: patch["kind"].filled().and_then(exactly),
        namespace: patch["namespace"].filled().and_then(exactly),
        name: patch["name"].filled().and_then(exactly),
        pointers,
        ..Ignored::default()
    }
}

impl Driver for Fleet {
    fn name(&self) -> &'static str {
        "Fleet"
    }

    fn claims(&self, dump: &Dump) -> Vec<Claim> {
        let deployments = dump.of_kind("fleet.cattle.io", "BundleDeployment");
        if deployments.is_empty() {
            return Vec::new();
        }
        let marked = dump.objects.iter().filter(|object| applied(object));
        let here: HashSet<_> = marked.filter_map(|object| claim_of(object)).collect();
        let claim = |deployment: &Arc<Object>| {
            let body = deployment.body();
            // As `namespace/name:revision`.
            let release = body.dig("status.release").str().split(':').next()?.split_once('/')?;
            let ignored = body.dig("spec.options.diff.comparePatches").items().iter().map(ignored).collect();
            let policy = ApplyPolicy { ignored, ..ApplyPolicy::named(MANAGER) };
            here.contains(&release).then(|| Claim::new(self.name(), release.0, release.1, policy).by(deployment))
        };
        deployments.iter().filter_map(claim).collect()
    }

    fn marks(&self, object: &Object) -> Option<ApplyPolicy> {
        applied(object).then(|| ApplyPolicy::named(MANAGER))
    }

    fn signs(&self, release: &Release) -> bool {
        release.newest_visible().is_some_and(|newest| newest.from_fleet)
    }

    fn wrap(&self, remedy: &Remedy, driven: &Driven) -> Result<Wrapping, Objection> {
        let is_server_side = driven.view.release.newest_visible().is_some_and(|newest| newest.server_side);
        if is_server_side && remedy.rolls_back() {
            return Err(Objection::Harmful(
                "Do not roll back with Helm's command: Fleet applies this release server-side and does not force \
                 conflicts, so its next change would fail on the fields that Helm took. Revert the change in Git."
                    .into(),
            ));
        }
        if !provokes(remedy) {
            return Ok(Wrapping::default());
        }
        Ok(Wrapping {
            risk: Risk::Disruptive,
            beforehand: vec![
                "Fleet deploys its bundle again over a change made by hand. If the bundle is at fault, fix it first, \
                 or set spec.paused on its GitRepo in the management cluster."
                    .into(),
            ],
            is_unproven: true,
            ..Wrapping::default()
        })
    }
}
