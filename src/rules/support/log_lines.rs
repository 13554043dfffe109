//! The lines of a pod's log that a finding quotes.

use crate::dump::{Dump, Log, Place};
use crate::release::Live;
use crate::value::prose::{Prose, called, excerpt, prose};

pub struct Quoted {
    /// Whose log it is.
    pub title: Prose,
    pub lines: Vec<(Place, Prose)>,
}

/// The log of each container that is known to fail or, without one, that is not ready.
pub fn suspect_logs<'d>(dump: &'d Dump, pod: &Live, failing: Option<&str>) -> Vec<(String, &'d Log)> {
    let status = &pod.body["status"];
    let containers = || status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items());
    let names: Vec<_> = containers().map(|container| container["name"].str()).collect();
    let is_ready = |name: &str| containers().any(|own| own["name"].str() == name && own["ready"].is_true());
    let logs = dump.container_logs(&pod.object.id, &names).into_iter();
    let suspect = logs.filter(|(name, _)| failing.map_or(!is_ready(name), |failing| failing == *name));
    suspect.map(|(name, log)| (name.into(), log)).collect()
}

pub fn of(dump: &Dump, pod: &Live, failing: Option<&str>) -> Option<Quoted> {
    let (name, log) = suspect_logs(dump, pod, failing).into_iter().next()?;
    Some(Quoted {
        title: if name.is_empty() {
            prose!("the log of {}", pod.object.id)
        } else {
            prose!("the log of the container {}", called(name))
        },
        lines: log.telling_lines().iter().map(|line| (log.place(line.number), excerpt(&line.text))).collect(),
    })
}
