//! A prediction, with each blocker tied to its rule and that rule's remedy.

use std::collections::HashMap;

use crate::drivers::Drivers;
use crate::kube::ObjectId;
use crate::release::View;
use crate::release::predict::{Operation, Prediction, predict_with};
use crate::rules::{Case, Finding, for_blocker};
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, prose};

pub struct Forecast {
    pub operation: Prose,
    pub prediction: Prediction,
    pub blockers: Vec<Finding>,
    pub cautions: Vec<Prose>,
    /// Hand edits that the operation overwrites.
    pub lost_edits: Vec<(ObjectId, Path)>,
}

impl Forecast {
    /// `server_side` is Helm 4's flag of that name.
    pub fn new(view: &View, drivers: &Drivers, operation: Operation, server_side: Option<bool>) -> Self {
        let (prediction, case) = (predict_with(view, operation, server_side), Case::new(view, drivers));
        let updates = prediction.effects.iter().filter(|effect| !effect.after.is_null());
        let updates: HashMap<_, _> = updates.map(|effect| (&effect.object, effect)).collect();
        // The edits to a list without keys all have that list for their unit.
        let mut is_changed = HashMap::new();
        let edits = case.survey.iter().flat_map(|survey| survey.edits()).filter(|edit| {
            let Some(effect) = updates.get(&edit.object).filter(|_| !edit.is_whole_object()) else { return false };
            let differs = |(_, unit): &(_, Path)| unit.find(&effect.before) != unit.find(&effect.after);
            *is_changed.entry((&edit.object, edit.difference.unit())).or_insert_with_key(differs)
        });
        Self {
            operation: match operation {
                Operation::Upgrade(_) => "the upgrade".into(),
                Operation::Rollback(number) => prose!("the rollback to revision {}", number),
                Operation::Uninstall => "the uninstall".into(),
            },
            cautions: prediction
                .cautions
                .iter()
                .map(ToProse::to_prose)
                .chain(drivers.cautions(view, operation, &prediction))
                .collect(),
            lost_edits: edits.map(|edit| (edit.object.clone(), edit.path().clone())).collect(),
            blockers: prediction.blockers.iter().map(|blocker| for_blocker(&case, blocker)).collect(),
            prediction,
        }
    }
}
