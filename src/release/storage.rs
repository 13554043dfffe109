//! Where and how a release's records are stored.

use schemars::JsonSchema;
use serde::Serialize;

use super::Status;
use crate::kube::Kind;

/// Releases of one name in different storage are different releases.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Storage {
    pub format: Format,
    /// Null where no record was seen.
    pub driver: Option<Driver>,
    pub namespace: String,
}

/// How a record's payload is encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Helm2,
    /// Helm 4 shares it.
    #[default]
    Helm3,
}

/// The kind of object that holds a record: Helm's storage driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Driver {
    Secret,
    ConfigMap,
}

impl Driver {
    pub fn kind(self) -> Kind {
        Kind::new("", if self == Self::Secret { "Secret" } else { "ConfigMap" })
    }
}

impl Format {
    /// The keys of a record's owner, name, version and status labels.
    pub fn labels(self) -> [&'static str; 4] {
        if self == Self::Helm2 {
            ["OWNER", "NAME", "VERSION", "STATUS"]
        } else {
            ["owner", "name", "version", "status"]
        }
    }

    pub fn owner(self) -> &'static str {
        if self == Self::Helm2 { "TILLER" } else { "helm" }
    }

    pub fn status_name(self, status: Status) -> &'static str {
        if self == Self::Helm2 { status.helm2_name() } else { status.name() }
    }
}

impl Storage {
    /// Each major's own default where no record was seen.
    pub fn driver(&self) -> Driver {
        self.driver.unwrap_or(if self.format == Format::Helm2 { Driver::ConfigMap } else { Driver::Secret })
    }
}
