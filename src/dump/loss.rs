//! Parts of the input that could not be read, and what each may have held.

use std::sync::LazyLock;

use regex::Regex;

use super::{Gap, GapCause, Object, Place, Scope};
use crate::kube::Kind;
use crate::value::Text;

#[derive(Clone, Debug)]
pub struct Loss {
    pub place: Place,
    pub cause: GapCause,
    pub extent: Extent,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Extent {
    /// Any number of objects, of any kind: the rest of a file, or a whole one.
    Anything,
    /// One object, as far as its text still tells.
    OneObject {
        /// Empty where it could be any.
        kind: Text,
        /// Each name that its text gives: its own, and that of its release.
        names: Vec<Text>,
        is_record: bool,
    },
}

/// A record has several of these, so that one fault cannot hide them all.
const SIGNS_OF_A_RECORD: [&str; 5] = ["sh.helm.release", "helm.sh/release.v1", "TILLER", "H4sIA", "SDRzSUFB"];
const MOST_NAMES: usize = 32;

static NAME: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:name|NAME|Name)["']?: *["']?([a-z0-9][a-z0-9.-]{0,252})"#).ok());

impl Extent {
    pub(super) fn of_object(kind: &str, text: &str) -> Self {
        let named = NAME.iter().flat_map(|pattern| pattern.captures_iter(text));
        let mut names: Vec<Text> =
            named.filter_map(|found| Some(found.get(1)?.as_str().into())).take(MOST_NAMES).collect();
        names.sort();
        names.dedup();
        let is_record =
            matches!(kind, "Secret" | "ConfigMap" | "") && SIGNS_OF_A_RECORD.iter().any(|sign| text.contains(sign));
        Self::OneObject { kind: kind.into(), names, is_record }
    }
}

impl Loss {
    pub(super) fn unreadable(place: Place, extent: Extent) -> Self {
        Self { place, cause: GapCause::Unreadable, extent }
    }

    pub fn gap(&self, scope: Scope) -> Gap {
        Gap { scope, cause: self.cause, place: Some(self.place.clone()) }
    }

    pub fn may_hold(&self, wanted: &Kind) -> bool {
        match &self.extent {
            Extent::Anything => true,
            Extent::OneObject { kind, .. } => kind.is_empty() || *kind == wanted.name,
        }
    }

    pub fn may_hold_a_record(&self) -> bool {
        matches!(self.extent, Extent::Anything | Extent::OneObject { is_record: true, .. })
    }

    /// Whether it may have held a newer record than `newest`. A list that was read to its end shows
    /// all the records that there were when it was taken.
    pub fn may_follow(&self, newest: Option<&Object>) -> bool {
        self.extent == Extent::Anything && newest.is_none_or(|record| !record.in_whole_list)
    }
}
