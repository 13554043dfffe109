//! Texts in which a masker has found nothing to hide, so that it need not search them again.

use foldhash::HashSet;
use parking_lot::Mutex;

use crate::value::Text;

/// Texts that were met lately, in bounded memory.
#[derive(Default)]
pub(super) struct Recent {
    texts: HashSet<Text>,
    bytes: usize,
}

impl Recent {
    const MOST_BYTES: usize = 1 << 20;

    pub fn contains(&self, text: &str) -> bool {
        self.texts.contains(text)
    }

    pub fn insert(&mut self, text: &str) {
        if text.len() > Self::MOST_BYTES / 8 {
            return;
        }
        if self.bytes > Self::MOST_BYTES {
            *self = Self::default();
        }
        self.bytes += size_of::<Text>() + text.len();
        self.texts.insert(text.into());
    }
}

/// What a text is searched as.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Name,
    Ordinary,
}

/// It holds for one level and one knowledge. Each thread has its own part, so that none waits for another.
pub struct Clean(Vec<Mutex<[Recent; 2]>>);

impl Default for Clean {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| Mutex::default()).collect())
    }
}

impl Clean {
    /// What `mask` gives, which is None for a text that stays as it is.
    pub(super) fn unless_known(&self, role: Role, text: &str, mask: impl FnOnce() -> Option<String>) -> Option<String> {
        let Some(part) = self.0.get(rayon::current_thread_index().unwrap_or(0)) else { return mask() };
        if part.lock()[role as usize].contains(text) {
            return None;
        }
        let masked = mask();
        if masked.is_none() {
            part.lock()[role as usize].insert(text);
        }
        masked
    }
}
