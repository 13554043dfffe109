//! The questions that can be asked of a dump. Each gives a masked result, ready to be rendered.

use crate::value::prose::prose;

pub mod analysis;
mod audited;
pub mod blame;
pub mod chart;
pub mod collect;
pub mod commands;
pub mod compare;
pub mod config;
pub mod diff;
pub mod explain;
pub mod get;
pub mod history;
mod investigation;
pub mod list;
pub mod model;
pub mod objects;
mod one_release;
pub mod page;
pub mod plan;
pub mod predict;
pub mod preflight;
pub mod redact;
mod request;
pub mod status;
pub mod status_at;
pub mod timeline;
mod with_drift;

pub use investigation::{Input, Investigation, Options, Report};
pub use one_release::OneRelease;
pub use request::{Error, Observer, Request};

/// The plain words in which questions are put and results given, for the command line.
pub mod terms {
    pub use crate::dump::{GapCause, Limits, Origin, Place};
    pub use crate::kube::{ObjectId, Version};
    pub use crate::mask::{Level, Shown, ShownValue};
    pub use crate::release::changes::{Effect, Source};
    pub use crate::release::drift::{Cause, Change};
    pub use crate::release::predict::Fate;
    pub use crate::release::{Driver, Format, Payload, Selection, Status, Ticket, name_and_version};
    pub use crate::repair::{Risk, quote};
    pub use crate::rules::{RETRY, Severity, UNDONE_EDITS};
    pub use crate::value::{PathPattern, TreeLimits, Value, decode, encoding, text, time, yaml};
}

/// Of every JSON result that does not mirror Helm's.
pub const SCHEMA_VERSION: u32 = 1;

/// Threads whose stacks are deep enough for the nesting that the limits allow. 0 is one for each core.
pub fn threads(count: usize) -> Result<rayon::ThreadPool, Error> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(count).stack_size(16 << 20);
    builder.build().map_err(|error| Error::new(prose!("cannot start threads ({}); try --jobs 1", error.to_string())))
}
