//! A control plane on 127.0.0.1, and a namespace on it for each test.

mod argo;
mod node;
mod plane;
mod stage;
pub mod templates;
mod tools;

use std::time::{Duration, Instant};

pub use argo::{Argo, in_isolation};
pub use plane::Plane;
pub use stage::{Outcome, Stage};
pub use tools::{Helm, tool};

/// Polls until `check` holds. The deadline only keeps a broken test from hanging.
pub fn until(what: &str, mut check: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(240);
    while !check() {
        assert!(Instant::now() < deadline, "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(250));
    }
}
