//! Masking the parts of a text.

use std::ops::Range;

use super::escapes::Skeleton;
use super::known::embedded_object;
use super::masker::{Level, Masker};
use super::numbering::Reason;
use super::position::{Position, Root};
use super::strict::Wording;
use super::{encoded, harmless, text};
use crate::value::stand_in;

/// A part of a text that must go.
struct Hidden {
    place: Range<usize>,
    reason: Reason,
}

impl Masker<'_> {
    /// None if all of it may be shown.
    pub(super) fn masked_text(&self, text: &str, position: Position, depth: usize) -> Option<String> {
        if let Some(object) = embedded_object(text).filter(|_| depth > 0) {
            let masked = self.masked_keys(self.leaves_within(object.clone(), Root::Object, depth - 1));
            return (masked != object).then(|| masked.to_json() + &text[text.trim_end().len()..]);
        }
        let is_message = position == Position::Message;
        if self.level == Level::Strict && !is_message {
            let is_harmless = harmless::is_setting(text) || stand_in::is_one(text) || self.is_name(text);
            return if is_harmless { self.masked_name(text) } else { Some(self.token(Reason::NotKnownHarmless, text)) };
        }
        let mut hidden = self.secrets_in(text, is_message, depth);
        if self.level == Level::Strict {
            hidden.extend(self.unknown_words(text, 0..text.len(), true, Reason::NotKnownHarmless));
        }
        if hidden.is_empty() {
            return None;
        }
        hidden.sort_by_key(|part| (part.place.start, usize::MAX - part.place.end));
        let (mut masked, mut done, mut parts) = (String::new(), 0, hidden.into_iter().peekable());
        while let Some(Hidden { mut place, reason }) = parts.next() {
            while let Some(overlapping) = parts.next_if(|next| next.place.start < place.end) {
                place.end = place.end.max(overlapping.place.end);
            }
            masked.extend([&text[done..place.start], &self.token(reason, &text[place.clone()])]);
            done = place.end;
        }
        Some(masked + &text[done..])
    }

    fn unknown_words(&self, text: &str, part: Range<usize>, allows_long_numbers: bool, reason: Reason) -> Vec<Hidden> {
        let wording = Wording { is_name: &|word| self.is_name(word), allows_long_numbers };
        let unknown = wording.unknown_words(&text[part.clone()]).into_iter();
        unknown.map(|at| Hidden { place: part.start + at.start..part.start + at.end, reason }).collect()
    }

    fn secrets_in(&self, text: &str, is_message: bool, depth: usize) -> Vec<Hidden> {
        let (mut hidden, mut judged) = (Vec::new(), 0..0);
        for found in text::find(text) {
            let value = &text[found.value.clone()];
            let is_placeholder = stand_in::is_one(value) && (is_message || found.extent == found.value);
            if is_placeholder || (found.may_be_name && self.is_identity(value)) {
                continue;
            }
            if !is_message {
                hidden.push(Hidden { place: found.extent, reason: Reason::InText });
                continue;
            }
            // An error has its cause at the end of the line, so the words of Helm and the server stay.
            let rest = found.value.end..found.extent.end.max(found.value.end);
            hidden.push(Hidden { place: found.value, reason: Reason::InText });
            if rest.start < judged.start || rest.end > judged.end {
                hidden.extend(self.unknown_words(text, rest.clone(), false, Reason::InText));
                judged = rest;
            }
        }
        let known = self.known_in(text).into_iter().filter(|place| !self.is_in_identity(text, place));
        hidden.extend(known.map(|place| Hidden { place, reason: Reason::Repeated }));
        if let Some(depth) = depth.checked_sub(1).filter(|_| text.len() >= 8) {
            for word in encoded::find(text) {
                if word.text.is_none_or(|inner| self.hides_secret(&inner, depth)) {
                    hidden.push(Hidden { place: word.place, reason: Reason::InText });
                }
            }
        }
        hidden
    }

    /// Whether decoded text has a secret in it.
    fn hides_secret(&self, text: &str, depth: usize) -> bool {
        self.standard().masked_text(text, Position::Ordinary, depth).is_some()
    }

    pub(super) fn known_in(&self, text: &str) -> Vec<Range<usize>> {
        let mut places = Vec::new();
        if text.len() >= 4 {
            let readings = Skeleton::readings(text);
            for known in self.secrets() {
                known.find(text, &readings, &mut places);
            }
        }
        places
    }

    fn is_in_identity(&self, text: &str, place: &Range<usize>) -> bool {
        let in_name = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || *byte == b'-';
        let before = text[..place.start].bytes().rev().take(253).take_while(in_name).count();
        let after = text[place.end..].bytes().take(253).take_while(in_name).count();
        self.is_identity(&text[place.start - before..place.end + after])
    }
}
