use std::fmt;

use schemars::JsonSchema;
use serde::Serialize;

/// A revision's status, in Helm 3's words for every major.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Unknown,
    Deployed,
    Uninstalled,
    Superseded,
    Failed,
    Uninstalling,
    PendingInstall,
    PendingUpgrade,
    PendingRollback,
}

/// In the order of Helm 2's protobuf codes.
const NAMES: [(Status, &str, &str); 9] = [
    (Status::Unknown, "unknown", "UNKNOWN"),
    (Status::Deployed, "deployed", "DEPLOYED"),
    (Status::Uninstalled, "uninstalled", "DELETED"),
    (Status::Superseded, "superseded", "SUPERSEDED"),
    (Status::Failed, "failed", "FAILED"),
    (Status::Uninstalling, "uninstalling", "DELETING"),
    (Status::PendingInstall, "pending-install", "PENDING_INSTALL"),
    (Status::PendingUpgrade, "pending-upgrade", "PENDING_UPGRADE"),
    (Status::PendingRollback, "pending-rollback", "PENDING_ROLLBACK"),
];

impl Status {
    pub const PENDING: [Self; 3] = [Self::PendingInstall, Self::PendingUpgrade, Self::PendingRollback];

    pub fn parse(text: &str) -> Self {
        let named = NAMES.iter().find(|(_, new, old)| text.eq_ignore_ascii_case(new) || text.eq_ignore_ascii_case(old));
        named.map_or(Self::Unknown, |(status, ..)| *status)
    }

    pub fn from_code(code: i32) -> Self {
        usize::try_from(code).ok().and_then(|code| NAMES.get(code)).map_or(Self::Unknown, |(status, ..)| *status)
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn helm2_name(self) -> &'static str {
        NAMES[self as usize].2
    }

    pub fn is_pending(self) -> bool {
        Self::PENDING.contains(&self)
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
