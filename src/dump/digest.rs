//! The SHA-256 of a file. It is a third of the reading thread's work, so any thread may take it over.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sha2::{Digest, Sha256};

use crate::value::encoding::hex;

/// With more parts waiting, the other threads are busy, and the reading thread hashes them itself.
const MOST_WAITING: usize = 24;

#[derive(Default)]
pub struct FileDigest {
    waiting: Mutex<VecDeque<Vec<u8>>>,
    /// A part leaves the queue only while this is held, which keeps the order.
    state: Mutex<Sha256>,
}

impl FileDigest {
    pub fn update(self: &Arc<Self>, part: &[u8], scope: &rayon::Scope) {
        let mut waiting = lock(&self.waiting);
        waiting.push_back(part.into());
        let count = waiting.len();
        drop(waiting);
        if count > MOST_WAITING {
            self.catch_up();
        } else if count == 1 {
            let digest = self.clone();
            scope.spawn(move |_| digest.catch_up());
        }
    }

    pub fn finish(&self) -> String {
        self.catch_up();
        hex(&lock(&self.state).finalize_reset())
    }

    fn catch_up(&self) {
        let mut state = lock(&self.state);
        for part in std::iter::from_fn(|| lock(&self.waiting).pop_front()) {
            state.update(part);
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_are_hashed_in_order_by_any_number_of_threads() {
        let file: Vec<u8> = (0..300_000_u32).flat_map(u32::to_le_bytes).collect();
        for threads in [1, 2, 8] {
            let digest = Arc::<FileDigest>::default();
            let found = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().scope(|scope| {
                file.chunks(333).for_each(|part| digest.update(part, scope));
                digest.finish()
            });
            assert_eq!(found, hex(&Sha256::digest(&file)));
        }
    }
}
