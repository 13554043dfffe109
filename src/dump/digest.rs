//! The SHA-256 of a file. It is a third of the reading thread's work, so any thread may take it over.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use sha2::{Digest, Sha256};

use crate::value::encoding::hex;

/// With more parts waiting, the other threads are busy, and the reading thread hashes them itself.
const MOST_WAITING: usize = 24;

#[derive(Default)]
pub struct FileDigest {
    waiting: Mutex<VecDeque<Vec<u8>>>,
    /// The memory of parts that are done. Freed, it would go back to the system, which costs more than the copy.
    spare: Mutex<Vec<Vec<u8>>>,
    /// A part leaves the queue only while this is held, which keeps the order.
    state: Mutex<Sha256>,
}

impl FileDigest {
    pub fn update(self: &Arc<Self>, part: &[u8], scope: &rayon::Scope) {
        let mut copy = self.spare.lock().pop().unwrap_or_default();
        part.clone_into(&mut copy);
        let mut waiting = self.waiting.lock();
        waiting.push_back(copy);
        let count = waiting.len();
        drop(waiting);
        // Waiting for a thread that is already at it would idle this one, so that is the last resort.
        if count > MOST_WAITING * if self.state.is_locked() { 2 } else { 1 } {
            self.catch_up();
        } else if count == 1 {
            let digest = self.clone();
            scope.spawn(move |_| digest.catch_up());
        }
    }

    pub fn finish(&self) -> String {
        self.catch_up();
        hex(&self.state.lock().finalize_reset())
    }

    fn catch_up(&self) {
        let mut state = self.state.lock();
        for part in std::iter::from_fn(|| self.waiting.lock().pop_front()) {
            state.update(&part);
            self.spare.lock().push(part);
        }
    }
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
