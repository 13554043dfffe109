//! The questions that can be asked of a dump. Each gives a masked result, ready to be rendered.

pub mod analysis;
pub mod collect;
pub mod compare;
pub mod model;
pub mod redact;
pub mod timeline;

/// Of every JSON result that does not mirror Helm's.
pub const SCHEMA_VERSION: u32 = 1;
