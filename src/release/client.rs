//! What each Helm version does with a history.

use std::fmt;

use super::{Format, Release, Revision, Status};
use crate::kube::Version;

/// The Helm that will run the next command, which no dump can tell.
#[derive(Clone, Copy, Debug)]
pub struct Client {
    pub version: Version,
    pub assumed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refusal {
    /// "another operation (install/upgrade/rollback) is in progress"
    Busy,
    /// "has no deployed releases"
    NoDeployed,
    /// "release: already exists": the next revision's name is taken by a record that Helm cannot see.
    NumberTaken,
}

impl Client {
    /// The stated version applies only to records that it can read; otherwise a current client is assumed.
    pub fn for_release(release: &Release, stated: Option<Version>) -> Self {
        let is_helm2 = release.storage.format == Format::Helm2;
        let written_by_helm4 = release.newest_visible().is_some_and(|revision| revision.written_by_helm4);
        let major = if is_helm2 { 2 } else { 3 + u32::from(written_by_helm4) };
        match stated.filter(|version| (version.major == 2) == is_helm2) {
            Some(version) => Self { version, assumed: false },
            None => Self { version: Version::new(major, Version::LATEST, Version::LATEST), assumed: true },
        }
    }

    pub fn major(self) -> u32 {
        self.version.major
    }

    pub fn at_least(self, major: u32, minor: u32, patch: u32) -> bool {
        self.version >= Version::new(major, minor, patch)
    }

    /// Whether this version falls in `from..until`.
    pub fn between(self, from: [u32; 3], until: [u32; 3]) -> bool {
        self.at_least(from[0], from[1], from[2]) && !self.at_least(until[0], until[1], until[2])
    }

    pub fn refuses_while_pending(self) -> bool {
        self.between([2, 16, 10], [3, 0, 0]) || self.at_least(3, 4, 0)
    }

    /// Whether an upgrade needs a revision labelled deployed. The fix in 3.2.1 is missing from 3.2.2.
    pub fn needs_deployed(self) -> bool {
        self.between([2, 7, 1], [3, 2, 1]) || self.version == Version::new(3, 2, 2)
    }

    /// The revision that an upgrade starts from: Helm's `prepareUpgrade`, and Tiller's `prepareUpdate`.
    pub fn upgrade_base(self, release: &Release) -> Result<&Revision, Refusal> {
        let last = release.newest_visible().ok_or(Refusal::NoDeployed)?;
        let deployed = release.labelled_deployed();
        if self.major() == 2 && self.needs_deployed() && deployed.is_none() {
            return Err(Refusal::NoDeployed);
        }
        if last.status.is_pending() && self.refuses_while_pending() {
            return Err(Refusal::Busy);
        }
        let base = match last.status {
            _ if !self.at_least(2, 7, 1) => Some(last),
            _ if self.needs_deployed() => deployed,
            Status::Deployed => Some(last),
            Status::Failed | Status::Superseded => deployed.or(Some(last)),
            _ => deployed,
        };
        let base = base.ok_or(Refusal::NoDeployed)?;
        if release.is_next_name_taken() { Err(Refusal::NumberTaken) } else { Ok(base) }
    }

    /// The revision that drift is measured against: the base that Helm would use once unblocked, or else the newest.
    pub fn drift_base(self, release: &Release) -> Option<&Revision> {
        // A label patch does not make a pending revision one that was applied.
        let deployed = || {
            release.visible().rfind(|revision| revision.label() == Status::Deployed && !revision.status.is_pending())
        };
        let newest_if_deployed = release.newest_visible().filter(|last| last.status == Status::Deployed);
        self.upgrade_base(release).ok().or(newest_if_deployed).or_else(deployed).or(release.newest_visible())
    }

    /// Helm 4 keeps to the method of the revision that it builds on.
    pub fn applies_server_side(self, revision: &Revision) -> bool {
        self.major() >= 4 && revision.server_side
    }
}

impl fmt::Display for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Helm {}", if self.assumed { "a current " } else { "" }, self.version)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::release::Storage;

    fn base(version: &str, statuses: &[Status]) -> Result<u32, Refusal> {
        let revisions = statuses.iter().zip(1..).map(|(status, number)| Revision {
            number,
            status: *status,
            ..Revision::default()
        });
        let storage = Storage { format: Format::Helm3, driver: None, namespace: "n".into() };
        let release = Release { revisions: revisions.collect(), ..Release::new("r", "n", storage) };
        Client { version: version.parse().unwrap(), assumed: false }.upgrade_base(&release).map(|base| base.number)
    }

    #[test]
    fn a_failed_history_blocks_only_the_versions_that_lack_the_fix() {
        for blocked in ["2.7.1", "2.17.0", "3.0.0", "3.2.0", "3.2.2"] {
            assert_eq!(base(blocked, &[Status::Failed]), Err(Refusal::NoDeployed), "{blocked}");
        }
        for free in ["2.7.0", "3.2.1", "3.2.3", "3", "4.2.0"] {
            assert_eq!(base(free, &[Status::Failed]), Ok(1), "{free}");
        }
    }

    #[test]
    fn a_pending_revision_locks_from_2_16_10_and_3_4() {
        let history = [Status::Deployed, Status::PendingUpgrade];
        let outcomes = ["2.16.9", "2.16.10", "3.3.4", "3.4.0"].map(|version| base(version, &history));
        assert_eq!(outcomes, [Ok(1), Err(Refusal::Busy), Ok(1), Err(Refusal::Busy)]);
    }
}
