use std::fmt;
use std::str::FromStr;

/// A version of Kubernetes or Helm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: u32,
}

impl Version {
    /// Stands for a part that was left out, and sorts after every real one.
    pub const LATEST: u32 = u32::MAX;

    pub const fn new(major: u32, minor: u32, patch: u32) -> Self {
        Self { major, minor, patch }
    }
}

/// Takes `3`, `1.29` or `v1.31.5+k3s1`.
impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers = text.trim().trim_start_matches('v').split(['+', '-']).next().unwrap_or_default();
        let parts: Result<Vec<u32>, _> = numbers.split('.').map(str::parse).collect();
        match parts.as_deref() {
            Ok(&[major]) => Ok(Self::new(major, Self::LATEST, Self::LATEST)),
            Ok(&[major, minor]) => Ok(Self::new(major, minor, Self::LATEST)),
            Ok(&[major, minor, patch]) => Ok(Self::new(major, minor, patch)),
            _ => Err("expected a version such as 3.19.0 or 1.29".into()),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.major)?;
        let mut stated = [self.minor, self.patch].into_iter().take_while(|part| *part != Self::LATEST);
        stated.try_for_each(|part| write!(f, ".{part}"))
    }
}
