//! The lines of a pod's log that a finding quotes.

use crate::dump::{Dump, Place};
use crate::release::Live;
use crate::value::Value;
use crate::value::prose::{Prose, called, excerpt, prose};

pub struct Quoted {
    /// Whose log it is.
    pub title: Prose,
    pub lines: Vec<(Place, Prose)>,
}

/// From the container that is known to fail or, without one, from the first that is not ready and has a log.
pub fn of(dump: &Dump, pod: &Live, failing: Option<&str>) -> Option<Quoted> {
    let (id, status) = (&pod.object.id, &pod.body["status"]);
    let containers: Vec<_> =
        status["initContainerStatuses"].items().iter().chain(status["containerStatuses"].items()).collect();
    let is_suspect =
        |container: &&&Value| failing.map_or(!container["ready"].is_true(), |name| container["name"].str() == name);
    containers.iter().filter(is_suspect).find_map(|container| {
        let name = container["name"].str();
        let siblings: Vec<_> =
            containers.iter().map(|other| other["name"].str()).filter(|other| *other != name).collect();
        let log = *dump.logs_of(id, name, &siblings).first()?;
        Some(Quoted {
            title: if name.is_empty() {
                prose!("the log of {}", id)
            } else {
                prose!("the log of the container {}", called(name))
            },
            lines: log.telling_lines().iter().map(|line| (log.place(line.number), excerpt(&line.text))).collect(),
        })
    })
}
