//! A pipeline's log tells what the ticket would: Helm's error, the release that it is about, and Helm's version.

use super::{Cluster, Release, Status, Ticket, ticket};
use crate::dump::logs::{Command, Failure};
use crate::dump::{Dump, Place, Problem};

/// The error that was taken from a log.
pub struct Logged {
    place: Place,
    failure: Failure,
}

/// Fills in what the user did not state. Of several errors, the latest is followed and the others are named.
pub(super) fn complete(ticket: &mut Ticket, dump: &mut Dump) -> Option<Logged> {
    let logs = dump.pipeline_logs();
    let mut failed: Vec<_> = logs.iter().filter_map(|log| Some((*log, log.run().failure.as_ref()?))).collect();
    failed.sort_by_key(|(_, failure)| failure.time);
    let followed = failed.pop_if(|_| ticket.error.is_none());
    let in_order = followed.iter().map(|(log, _)| log).chain(logs.iter().rev());
    ticket.helm_version = ticket.helm_version.or(in_order.into_iter().find_map(|log| log.run().version));
    let logged = followed.map(|(log, failure)| Logged { place: log.place(failure.line), failure: failure.clone() });
    ticket.error = ticket.error.take().or(logged.as_ref().map(|logged| logged.failure.text.clone()));
    let message = "this error of Helm's was set aside, since a run follows only one; pass this log without the other";
    let others = failed.into_iter().filter(|(_, failure)| ticket.error.as_ref() != Some(&failure.text));
    let problems: Vec<_> =
        others.map(|(log, failure)| Problem { place: log.place(failure.line), message: message.into() }).collect();
    dump.problems.extend(problems);
    logged
}

impl Cluster {
    /// Where the ticket's error was read.
    pub fn error_place(&self) -> Place {
        self.logged.as_ref().map_or(Place { file: "--error".into(), line: 1 }, |logged| logged.place.clone())
    }

    /// The command that met the error, if a log shows it.
    pub fn failed_command(&self) -> Option<&Command> {
        self.logged.as_ref()?.failure.command.as_ref()
    }

    /// The namespace, empty if neither it nor the user states one, and the name of the release in that command.
    pub(super) fn commanded_release(&self) -> Option<(&str, &str)> {
        let command = self.failed_command()?;
        Some((
            command.namespace.as_deref().or(self.selection.namespace.as_deref()).unwrap_or_default(),
            command.release()?,
        ))
    }

    /// Whether the error, or its command, names a release.
    pub(super) fn error_names(&self, release: &Release) -> bool {
        let Some((namespace, name)) = self.commanded_release() else {
            return self.ticket.error.as_ref().is_some_and(|error| ticket::names(error, release));
        };
        release.name == name && ["", &release.namespace, &release.storage.namespace].contains(&namespace)
    }

    /// Whether the release was deployed after the log's error, which is then history.
    pub fn has_overcome_error(&self, release: &Release) -> bool {
        let deployed = release
            .newest_visible()
            .filter(|newest| newest.status == Status::Deployed)
            .and_then(|newest| newest.updated);
        let failed = self.logged.as_ref().and_then(|logged| logged.failure.time);
        failed.is_some() && deployed > failed && (self.commanded_release().is_none() || self.error_names(release))
    }
}
