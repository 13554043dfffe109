//! What every question starts from: the inputs, what the ticket adds, and the releases that are meant.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::Path;

use crate::drivers::Drivers;
use crate::dump::{self, Dump, Limits, Origin};
use crate::mask::{NoDump, Shown};
use crate::release::{Cluster, Inventory, Reach, Selection, Ticket, View, record};
use crate::value::decode;
use crate::value::prose::{Prose, called, joined, listing, ours, prose, said};

pub struct Request<'a> {
    pub origins: Vec<Origin>,
    pub limits: Limits,
    pub ticket: Ticket,
    pub selection: Selection,
    pub config: std::sync::Arc<super::config::Config>,
    pub observer: &'a dyn Observer,
}

/// Hears what is no part of a result.
pub trait Observer: Sync {
    /// Returns a function that is told the work done so far, and its total if that is known.
    fn progress(&self, doing: &'static str) -> Box<dyn Fn(u64, Option<u64>) + Sync>;
    fn warn(&self, message: &Shown);
}

/// Why a question has no answer. The message says what to do next.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Error(pub(crate) Shown);

/// Ends a request for more evidence.
pub(super) const BOTH_LEVELS: &str =
    ", masked by `helm-forensics redact` or, to hide all free text too, `redact --strict`";

const MOST_WARNINGS: usize = 10;

impl Error {
    pub(crate) fn new(message: impl Into<Prose>) -> Self {
        Self(Shown::without_dump(message.into()))
    }

    /// For the words of a library, or of the operating system.
    pub(crate) fn quoting(error: impl ToString) -> Self {
        Self::new(said(error.to_string()))
    }
}

impl Request<'_> {
    /// We never write into a dump, by whatever path.
    pub fn refuse_as_output(&self, out: &Path) -> Result<(), Error> {
        for origin in &self.origins {
            if let Origin::Path(input) = origin
                && dump::reaches(out, input)
            {
                let (out, input) = (called(out.to_string_lossy()), called(input.to_string_lossy()));
                return Err(Error::new(prose!(
                    "{} would be written into the dump {}; choose a path outside it",
                    out,
                    input
                )));
            }
        }
        Ok(())
    }

    /// Reads the dump, and has `examine` look at each release. It is an error if nothing could be read.
    pub(super) fn read<T: Send>(
        &self,
        reach: Reach,
        examine: &(dyn Fn(&View, &Drivers) -> T + Sync),
    ) -> Result<(Inventory, Drivers, Vec<T>), Error> {
        let dump =
            Dump::read(&self.origins, self.limits, &self.observer.progress("Reading")).map_err(Error::quoting)?;
        let drivers = Drivers::read(&dump);
        let (claims, remembered) = (drivers.claims(&dump), drivers.remembered(&dump));
        let mut cluster = Cluster::new(dump, claims, self.ticket.clone(), self.selection.clone());
        // Learned here, since the workers would each do it for themselves.
        cluster.secrets();
        if cluster.dump.lacks_writes() {
            cluster = self.with_telling_writes(cluster, &drivers)?;
        }
        let progress = self.observer.progress("Analysing");
        let (inventory, results) =
            Inventory::read(cluster, remembered, reach, &|view| examine(view, &drivers), &progress);
        drop(progress);
        let dump = &inventory.cluster.dump;
        let has_text = !dump.statuses.is_empty() || dump.logs.iter().any(|log| log.run().failure.is_some());
        if dump.objects.is_empty() && inventory.releases.is_empty() && dump.writes.is_empty() && !has_text {
            self.warn_of_problems(&inventory);
            let paths = listing(dump.inputs.iter().map(|input| called(&input.path)));
            let next = if dump.facts.has_failed_discovery || !dump.facts.unlisted_namespaces.is_empty() {
                "Discovery or every list failed while it was collected; fix the login, and collect again"
            } else {
                "`helm-forensics collect` prints a script that makes a dump"
            };
            return Err(Error::new(prose!("no object or release could be read from {}. {}", paths, ours(next))));
        }
        Ok((inventory, drivers, results))
    }

    /// The releases, unexamined.
    pub(super) fn inventory(&self, reach: Reach) -> Result<Inventory, Error> {
        let (inventory, ..) = self.read(reach, &|_, _| ())?;
        self.require_match(&inventory)?;
        Ok(inventory)
    }

    /// A selection that matches nothing is an error.
    pub(super) fn require_match(&self, inventory: &Inventory) -> Result<(), Error> {
        if is_matched(inventory) {
            return Ok(());
        }
        self.warn_of_problems(inventory);
        Err(Error::new(no_match(inventory)))
    }

    pub(super) fn warn(&self, inventory: &Inventory, warning: Prose) {
        self.observer.warn(&inventory.cluster.masker(&NoDump).show(warning));
    }

    /// For results that have no place for them.
    pub(super) fn warn_of_problems(&self, inventory: &Inventory) {
        self.warn_of_unread(inventory);
        self.warn_of_superseded(inventory);
    }

    pub(super) fn warn_of_superseded(&self, inventory: &Inventory) {
        for input in inventory.cluster.dump.inputs.iter().filter(|input| input.superseded) {
            self.warn(
                inventory,
                prose!("{} is an earlier snapshot or another cluster, and was set aside", called(&input.path)),
            );
        }
    }

    pub(super) fn warn_of_unread(&self, inventory: &Inventory) {
        for problem in inventory.problems.iter().take(MOST_WARNINGS) {
            self.warn(inventory, prose!("{}: {}", problem.place, said(&problem.message)));
        }
        if inventory.problems.len() > MOST_WARNINGS {
            let more = inventory.problems.len() - MOST_WARNINGS;
            self.warn(inventory, prose!("{} more problems; `analyze -v` lists them", more));
        }
    }
}

/// A file that a flag names, with plain line ends; `-` is standard input.
pub(super) fn read_text(path: &Path) -> std::io::Result<String> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        std::io::stdin().read_to_end(&mut bytes)?;
    } else {
        bytes = std::fs::read(path)?;
    }
    Ok(decode::with_lf(&decode::file(&bytes)).into())
}

pub(super) fn no_release() -> Prose {
    prose!("the dump shows no release; ask for `kubectl get secrets -A -l owner=helm -o yaml`{}", ours(BOTH_LEVELS))
}

/// A namespace without releases is still a match, since its other objects may have findings.
pub(super) fn is_matched(inventory: &Inventory) -> bool {
    let Cluster { selection, dump, .. } = &inventory.cluster;
    // Where collect failed, the report must say so, and not that there is no such namespace.
    let was_missed = dump.facts.has_failed_discovery || !dump.facts.unlisted_namespaces.is_empty();
    let has_namespace =
        || selection.namespace.as_ref().is_none_or(|name| was_missed || dump.namespaces().contains(name.as_str()));
    !inventory.selected().is_empty() || (selection.release.is_none() && has_namespace())
}

fn no_match(inventory: &Inventory) -> Prose {
    let Cluster { selection, dump, .. } = &inventory.cluster;
    let Some(wanted) = &selection.release else {
        return prose!("the dump has no such namespace; it has {}", listing(dump.namespaces().into_iter().map(called)));
    };
    let namesakes: Vec<_> = inventory.releases.iter().filter(|release| release.name == *wanted).collect();
    if !namesakes.is_empty() {
        return prose!("no release {} matches that namespace or storage; the dump has {}", wanted, listing(namesakes));
    }
    // Records that were not inflated have names too.
    let recorded = dump.objects.iter().filter_map(|object| Some(record::identify(object)?.1));
    let names: BTreeSet<_> = recorded.chain(inventory.releases.iter().map(|release| release.name.as_str())).collect();
    if Path::new(wanted).exists() && !names.is_empty() {
        let all = listing(names.iter().map(called));
        return prose!("no release is named {}; the dump has {}. If it is a dump, write ./ before it", wanted, all);
    }
    let is_near = |name: &&&str| strsim::jaro_winkler(name, wanted) > 0.8 || name.contains(wanted.as_str());
    let near: Vec<_> = names.iter().filter(is_near).collect();
    match (near.is_empty(), names.is_empty()) {
        (false, _) => {
            prose!("no release is named {}; did you mean {}?", wanted, joined(near.iter().take(6).map(called), " or "))
        }
        (_, false) => prose!("no release is named {}; the dump has {}", wanted, listing(names.iter().map(called))),
        _ => no_release(),
    }
}
