//! Texts in which a masker has found nothing to hide, so that it need not search them again.

use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;

use crate::value::Text;

/// Longer texts seldom come again.
const LONGEST: usize = 200;
const MOST: usize = 1 << 15;

/// What a text is searched as.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Name,
    Ordinary,
}

/// It holds for one level and one knowledge. Each thread has its own part, so that none waits for another.
pub struct Clean(Vec<Mutex<[HashSet<Text>; 2]>>);

impl Default for Clean {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Mutex::default()).collect())
    }
}

impl Clean {
    /// What `mask` gives, which is None for a text that stays as it is.
    pub(super) fn unless_known(&self, role: Role, text: &str, mask: impl FnOnce() -> Option<String>) -> Option<String> {
        let part = self.0.get(rayon::current_thread_index().unwrap_or(0));
        let Some(part) = part.filter(|_| text.len() <= LONGEST) else { return mask() };
        let locked = || part.lock().unwrap_or_else(PoisonError::into_inner);
        if locked()[role as usize].contains(text) {
            return None;
        }
        let masked = mask();
        if masked.is_none() {
            let texts = &mut locked()[role as usize];
            if texts.len() == MOST {
                texts.clear();
            }
            texts.insert(text.into());
        }
        masked
    }
}
