//! Whether the chart or the cluster is at fault for an object that the server would refuse.

use super::Method;
use super::update::{faults_on_create, update};
use crate::kube::immutable;
use crate::kube::validation::{self, Fault};
use crate::release::{Live, View};
use crate::value::{Path, Step, Value};

#[derive(Clone, Debug, PartialEq)]
pub enum Blame {
    /// What the manifest states would be refused in any cluster.
    Chart,
    /// The manifest is valid, but not beside these live fields.
    Cluster {
        obstacles: Vec<Path>,
        /// Making the fault's fields as the manifest states them is allowed, and ends it.
        is_clearable: bool,
    },
    /// The change itself is refused.
    Change,
}

/// `base` and `new` are the object as the old and the new manifest state it.
pub fn of(view: &View, method: Method, [base, new]: [&Value; 2], live: &Live, fault: &Fault) -> Blame {
    let kind = &live.object.id.kind;
    if faults_on_create(view, method, kind, new).iter().any(|own| own.reason == fault.reason) {
        return Blame::Chart;
    }
    let is_live = |path: &&Path| path.find(&live.body).is_some();
    let in_the_way =
        |test: &dyn Fn(&&Path) -> bool| fault.parties.iter().filter(is_live).filter(test).cloned().collect::<Vec<_>>();
    let mut obstacles = in_the_way(&|path| path.find(new).is_none_or(Value::is_null));
    if obstacles.is_empty() && fault.parties.len() > 1 {
        obstacles = in_the_way(&|path| path.find(new) != path.find(&live.body));
    }
    if obstacles.is_empty() {
        return Blame::Change;
    }
    let mut cleared = live.body.clone();
    for party in &fault.parties {
        replace(&mut cleared, party, party.find(new).filter(|stated| !stated.is_null()));
    }
    let is_accepted =
        validation::faults(kind, &cleared).is_empty() && immutable::refused(kind, &live.body, &cleared).is_empty();
    let retry = update(view, method, base, new, &live.with_body(cleared));
    Blame::Cluster {
        obstacles,
        is_clearable: is_accepted && retry.faults.iter().all(|left| left.parties != fault.parties),
    }
}

fn replace(object: &mut Value, path: &Path, value: Option<&Value>) {
    let Some((last, above)) = path.0.split_last() else { return };
    let Some(holder) = Path(above.to_vec()).find_mut(object) else { return };
    let position = last.position(holder);
    match (holder, last) {
        (map, Step::Field(name)) => super::stored::put(map, name, value.cloned()),
        (Value::List(items), _) => {
            let range = position.map_or(items.len()..items.len(), |at| at..at + 1);
            items.splice(range, value.cloned());
        }
        _ => {}
    }
}
