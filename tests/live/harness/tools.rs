//! The programs that `tests/scripts/install-tools` installs.

use std::env;
use std::path::PathBuf;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Helm {
    V3,
    V4,
}

impl Helm {
    pub fn version(self) -> &'static str {
        match self {
            Self::V3 => "3.19.0",
            Self::V4 => "4.2.0",
        }
    }
}

pub fn tool(package: &str, version: &str, program: &str) -> PathBuf {
    let cache = || PathBuf::from(env::var_os("HOME").unwrap()).join(".cache/helm-forensics-lab");
    let root = env::var_os("LAB_TOOLS").map_or_else(cache, PathBuf::from);
    let path = root.join(format!("{package}-{version}/bin/{program}"));
    assert!(path.exists(), "{} is missing: run tests/scripts/install-tools", path.display());
    path
}
