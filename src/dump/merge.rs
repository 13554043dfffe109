//! One copy of each object that appears more than once.

use std::sync::Arc;

use rayon::slice::ParallelSliceMut;

use super::Object;
use crate::value::Value;

/// Sorted by identity. The higher resourceVersion wins, then the fuller copy.
pub fn distinct(objects: &[Arc<Object>]) -> Vec<Arc<Object>> {
    let mut objects = Vec::from_iter(objects);
    objects.par_sort_by(|a, b| a.id.cmp(&b.id));
    let best = objects.chunk_by(|a, b| a.id == b.id).filter_map(|copies| match copies {
        [only] => Some(only),
        _ => copies.iter().rev().max_by_key(|copy| {
            let unmasked = !copy.id.kind.is("Secret") || !copy.body().any(&Value::is_masked);
            (copy.resource_version.parse::<u64>().ok(), unmasked, !copy.managers.is_empty(), copy.in_whole_list)
        }),
    });
    best.copied().cloned().collect()
}
