use crate::value::TreeLimits;

/// Bounds on what one bad input may cost. All are far above real use.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub tree: TreeLimits,
    /// One object's text, or one record's inflated payload.
    pub object_bytes: usize,
    /// Archives and compression inside one another.
    pub nesting: usize,
    /// All that is decompressed in one run.
    pub expanded_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { tree: TreeLimits::default(), object_bytes: 128 << 20, nesting: 10, expanded_bytes: 32 << 30 }
    }
}
