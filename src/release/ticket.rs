//! What the user tells us beside the dump.

use super::failure::normalise;
use super::{Driver, Format, Release};
use crate::kube::Version;
use crate::mask::Level;
use crate::value::time::Timestamp;

/// What the dump lacks and the ticket says.
#[derive(Clone, Debug, Default)]
pub struct Ticket {
    pub helm_version: Option<Version>,
    pub kube_version: Option<Version>,
    pub captured_at: Option<Timestamp>,
    pub error: Option<String>,
    pub masking: Level,
}

/// The releases that the user asked about.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub namespace: Option<String>,
    pub release: Option<String>,
    pub format: Option<Format>,
    pub driver: Option<Driver>,
}

impl Selection {
    pub fn includes(&self, release: &Release) -> bool {
        self.namespace.as_ref().is_none_or(|wanted| [&release.namespace, &release.storage.namespace].contains(&wanted))
            && self.release.as_ref().is_none_or(|wanted| *wanted == release.name)
            && self.format.is_none_or(|wanted| wanted == release.storage.format)
            && self.driver.is_none_or(|wanted| wanted == release.storage.driver())
    }

    /// Whether it leaves room for what belongs to no release.
    pub fn is_by_namespace_at_most(&self) -> bool {
        self.release.is_none() && self.format.is_none() && self.driver.is_none()
    }
}

/// Whether an error names a release. An object often bears a release's name, so a bare quoted word will not do.
pub(super) fn names(error: &str, release: &Release) -> bool {
    let name = &release.name;
    if !error.contains(name) {
        return false;
    }
    let error = normalise(error) + " ";
    let mentions = [
        format!("\"{name}\" has no"),
        format!("\"{name}\" failed"),
        format!("set to \"{name}\""),
        format!("release {name} "),
        format!("release {release} "),
        format!("v1.{name}.v"),
    ];
    mentions.iter().any(|mention| error.contains(mention))
}
