//! A remedy's commands in a report. A script is many times the size of its remedy, so it is written only to be shown.

use std::hash::{Hash, Hasher};

use serde::{Serialize, Serializer};

use crate::mask::Shown;
use crate::repair::Remedy;

/// Equal where the commands are.
pub struct Commands(pub(super) Remedy);

impl Commands {
    pub fn text(&self) -> Shown {
        Shown::command(self.0.commands())
    }

    pub fn is_one_line(&self) -> bool {
        self.0.is_one_line()
    }
}

impl Serialize for Commands {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq([self.text()])
    }
}

impl PartialEq for Commands {
    fn eq(&self, other: &Self) -> bool {
        self.0.does_the_same_as(&other.0)
    }
}

impl Eq for Commands {}

impl Hash for Commands {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.objects().for_each(|id| id.hash(state));
    }
}
