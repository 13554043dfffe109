//! The one way from a dump's text to an output.

use std::ops::Range;

use super::escapes::Skeleton;
use super::known::{Secrets, embedded_object, plain_text};
use super::numbering::{Numbering, Reason, Replaced, StandIns};
use super::position::{self, Position, Root};
use super::shown::{Shown, ShownValue};
use super::strict::Wording;
use super::{Credential, MASK, encoded, harmless, text};
use crate::value::encoding::to_base64;
use crate::value::prose::{Span, ToProse};
use crate::value::text::{one_line, shorten_middle};
use crate::value::{Path, Value, stand_in};

/// Layers of base64 and gzip that are looked through.
const ENCODING_DEPTH: usize = 4;

/// Reads back as an unknown value.
const UNKNOWN: &str = "[REDACTED]";

/// How much is hidden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    /// `--show-secrets`
    Reveal,
    /// What is recognised as a secret.
    #[default]
    Standard,
    /// All that is not known to be harmless.
    Strict,
}

/// What takes a hidden value's place.
#[derive(Clone, Copy)]
enum Tokens<'a> {
    Mask,
    Numbered(&'a Numbering),
    StandIns(&'a StandIns, &'a Replaced),
}

/// What a masker knows of the dump.
pub trait Knowledge: Sync {
    fn secrets(&self) -> Option<&Secrets>;
    /// Whether a word is the name of an object, a namespace or a release.
    fn is_identity(&self, word: &str) -> bool;
}

impl Knowledge for Secrets {
    fn secrets(&self) -> Option<&Secrets> {
        Some(self)
    }

    fn is_identity(&self, word: &str) -> bool {
        self.has_identity(word)
    }
}

/// For text that is shown where no dump has been read.
pub struct NoDump;

impl Knowledge for NoDump {
    fn secrets(&self) -> Option<&Secrets> {
        None
    }

    fn is_identity(&self, _: &str) -> bool {
        false
    }
}

/// Turns a dump's text and trees into what may be shown.
#[derive(Clone, Copy)]
pub struct Masker<'a> {
    level: Level,
    /// Of the cluster, of the releases in question, and of another dump.
    knowledge: [&'a dyn Knowledge; 3],
    tokens: Tokens<'a>,
}

/// A part of a text that must go.
struct Hidden {
    place: Range<usize>,
    reason: Reason,
}

/// As people name things: short, with no capital and no symbol, or made of everyday words.
fn could_be_a_name(text: &str) -> bool {
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-./_".contains(&byte));
    (is_plain && text.split(['-', '.', '/', '_']).all(|word| word.len() < 16))
        || harmless::is_made_of(text, harmless::is_common_word)
}

impl<'a> Masker<'a> {
    pub fn new(level: Level, [cluster, releases]: [&'a dyn Knowledge; 2]) -> Self {
        Self { level, knowledge: [cluster, releases, &NoDump], tokens: Tokens::Mask }
    }

    /// For what is said of two dumps at once.
    pub fn knowing(mut self, other_dump: &'a dyn Knowledge) -> Self {
        self.knowledge[2] = other_dump;
        self
    }

    /// A script holds no secret, whatever `--show-secrets` says.
    pub fn for_scripts(self) -> Self {
        Self { level: self.level.max(Level::Standard), ..self }
    }

    /// With masks that differ where the values do, so that a diff shows that a secret changed.
    pub fn numbered(self, numbering: &'a Numbering) -> Self {
        Self { tokens: Tokens::Numbered(numbering), ..self }
    }

    /// With valid values for masks, for a redacted copy. Each value that it hides is noted in `replaced`.
    pub fn standing_in(self, stand_ins: &'a StandIns, replaced: &'a Replaced) -> Self {
        Self { tokens: Tokens::StandIns(stand_ins, replaced), ..self.for_scripts() }
    }

    /// Whether secrets show.
    pub fn reveals(&self) -> bool {
        self.level == Level::Reveal
    }

    pub fn show(&self, prose: impl ToProse) -> Shown {
        let mut shown = String::new();
        for span in prose.to_prose().spans() {
            match span {
                Span::Own(words) => shown += words,
                Span::Name(name) => shown += &self.name(name),
                Span::Quote(text) => shown += &self.text(text),
                Span::Message(text) => shown += &self.message(text),
                Span::Excerpt(text, most) => shown += &shorten_middle(&one_line(&self.message(text)), *most),
            }
        }
        Shown(shown)
    }

    pub fn each(&self, all: impl IntoIterator<Item = impl ToProse>) -> Vec<Shown> {
        all.into_iter().map(|prose| self.show(prose)).collect()
    }

    /// What something is called: a key, a container, a manager, a chart, a file.
    pub fn name(&self, name: &str) -> Shown {
        self.shown(name, || self.masked_key(name))
    }

    /// Free text, such as a release's notes.
    pub fn text(&self, text: &str) -> Shown {
        self.shown(text, || self.masked_text(text, Position::Ordinary, ENCODING_DEPTH))
    }

    /// What Helm, the server, a controller or a log said. Their own words stay even after a credential.
    pub fn message(&self, text: &str) -> Shown {
        self.shown(text, || self.masked_text(text, Position::Message, ENCODING_DEPTH))
    }

    /// YAML documents, which keep their order and comments.
    pub fn documents(&self, text: &str, root: Root) -> Shown {
        self.shown(text, || Some(self.masked_documents(text, root)))
    }

    /// Whole objects are masked, since whether a value is secret depends on where it stands.
    pub fn tree(&self, tree: &Value, root: Root) -> ShownValue {
        ShownValue(if self.level == Level::Reveal {
            tree.clone()
        } else {
            self.masked_keys(self.masked_leaves(tree, root))
        })
    }

    /// Notes, for a copy's summary, that something could not be read.
    pub fn leave_out(&self, what: &str) {
        if let Tokens::StandIns(_, replaced) = self.tokens {
            replaced.note(Reason::NotUnderstood, what);
        }
    }

    fn shown(&self, text: &str, mask: impl FnOnce() -> Option<String>) -> Shown {
        let masked = if self.level == Level::Reveal || text.is_empty() { None } else { mask() };
        Shown(masked.unwrap_or_else(|| text.into()))
    }

    pub(super) fn writes_stand_ins(&self) -> bool {
        matches!(self.tokens, Tokens::StandIns(..))
    }

    fn token(&self, reason: Reason, value: &str) -> String {
        match self.tokens {
            Tokens::Mask => MASK.into(),
            Tokens::Numbered(numbering) => format!("<masked #{}>", numbering.number(value)),
            Tokens::StandIns(stand_ins, replaced) => stand_ins.token(reason, value, replaced),
        }
    }

    fn secrets(&self) -> impl Iterator<Item = &Secrets> {
        self.knowledge.iter().filter_map(|source| source.secrets())
    }

    fn is_identity(&self, word: &str) -> bool {
        self.knowledge.iter().any(|source| source.is_identity(word))
    }

    fn is_name(&self, word: &str) -> bool {
        self.is_identity(word) || self.secrets().any(|known| known.has_name(word))
    }

    pub(super) fn masked_leaves(&self, tree: &Value, root: Root) -> Value {
        self.leaves_within(tree, root, ENCODING_DEPTH)
    }

    fn leaves_within(&self, tree: &Value, root: Root, depth: usize) -> Value {
        let mut masked = tree.clone();
        position::walk(&mut masked, root, &mut |value, position| {
            let Some(text) = self.masked_leaf(value, position, depth) else { return };
            // What a collector has masked in part stays unknown, and gives nothing else away.
            *value = if value.is_masked() { Value::Masked(UNKNOWN.into()) } else { text.into() };
        });
        masked
    }

    /// None if it stays as it is.
    fn masked_leaf(&self, value: &Value, position: Position, depth: usize) -> Option<String> {
        let text = plain_text(value, position);
        if text.is_empty() || stand_in::is_one(&text) {
            return None;
        }
        match position {
            Position::Identity => None,
            Position::Documents => Some(self.masked_documents(&text, Root::Object)),
            Position::SecretData { encoded, .. } => {
                let token = self.token(Reason::InSecret, &text);
                Some(if encoded && self.writes_stand_ins() { to_base64(token) } else { token })
            }
            Position::Credential(credential) if !self.is_spared(credential, &text) => {
                Some(self.token(Reason::UnderName, &text))
            }
            Position::Name => self.masked_name(&text),
            _ => self.masked_text(&text, position, depth),
        }
    }

    fn is_spared(&self, credential: Credential, value: &str) -> bool {
        credential.spares(value) || (credential != Credential::Certain && self.is_identity(value))
    }

    /// A name goes whole or not at all. An image is no secret for having a simple password's letters in it.
    fn masked_name(&self, name: &str) -> Option<String> {
        if name.len() < 4 || stand_in::is_one(name) || self.is_identity(name) {
            return None;
        }
        let is_known = self.secrets().any(|known| known.has_secret(name));
        let is_secret = (is_known && !harmless::is_made_of(name, harmless::is_message_word))
            || !text::find(name).is_empty()
            || self.known_in(name).into_iter().any(|place| !could_be_a_name(&name[place]));
        is_secret.then(|| self.token(Reason::Repeated, name))
    }

    pub(super) fn masked_key(&self, key: &str) -> Option<String> {
        let is_address = || {
            harmless::has_address(key)
                && !self.is_name(key)
                && !key.rsplit('/').next().is_some_and(|last| self.is_identity(last))
        };
        if self.level == Level::Strict && is_address() {
            return Some(self.token(Reason::NotKnownHarmless, key));
        }
        self.masked_name(key)
    }

    pub(super) fn masked_keys(&self, tree: Value) -> Value {
        self.keys_within(tree, false)
    }

    fn keys_within(&self, tree: Value, in_fields: bool) -> Value {
        match tree {
            Value::List(items) => {
                Value::List(items.into_iter().map(|item| self.keys_within(item, in_fields)).collect())
            }
            Value::Map(fields) => {
                let mut entries = Vec::new();
                for (key, value) in fields {
                    let value = self.keys_within(value, in_fields || key == "fieldsV1");
                    let masked = if in_fields { self.masked_field_key(&key) } else { self.masked_key(&key) };
                    // Masks must differ, or one entry would replace another.
                    let masked = masked
                        .map(|mask| if mask == MASK { format!("<masked key {}>", entries.len() + 1) } else { mask });
                    entries.push((masked.map_or(key, Into::into), value));
                }
                Value::Map(entries.into_iter().collect())
            }
            scalar => scalar,
        }
    }

    /// The keys of managedFields repeat the object's keys, the keys of its lists' items, and the members of its sets.
    fn masked_field_key(&self, key: &str) -> Option<String> {
        let (sort, rest) = key.split_at_checked(2)?;
        if sort == "f:" {
            return Some(format!("f:{}", self.masked_key(rest)?));
        }
        let item = Value::from_json(rest)?;
        let masked = |value: &Value| match self.is_name(value.str()) {
            true => self.masked_name(value.str()),
            false => self.masked_text(value.str(), Position::Ordinary, 0),
        };
        let mut copy = item.clone();
        if let Some(text) = masked(&copy) {
            copy = text.into();
        }
        for (_, value) in copy.children_mut() {
            *value = masked(value).map_or(value.clone(), Value::from);
        }
        (copy != item).then(|| format!("{sort}{}", copy.to_json()))
    }

    pub(super) fn masked_comment(&self, comment: &str) -> String {
        if self.level == Level::Strict {
            return comment.get(..1).unwrap_or_default().into();
        }
        self.masked_text(comment, Position::Ordinary, ENCODING_DEPTH).unwrap_or_else(|| comment.into())
    }

    /// A scalar that is in a document's text and not in its tree.
    pub(super) fn masked_unplaced(&self, value: &Value, path: &Path, is_suspect: bool) -> Option<Value> {
        let is_credential = path.fields().any(super::is_sensitive) || path.last_field() == "value";
        let position =
            match is_credential || (is_suspect && path.fields().any(|key| key.to_lowercase().ends_with("data"))) {
                true => Position::Credential(Credential::Certain),
                false => Position::Ordinary,
            };
        self.masked_leaf(value, position, ENCODING_DEPTH).map(Value::from)
    }

    /// None if all of it may be shown.
    fn masked_text(&self, text: &str, position: Position, depth: usize) -> Option<String> {
        if let Some(object) = embedded_object(text).filter(|_| depth > 0) {
            let masked = self.masked_keys(self.leaves_within(&object, Root::Object, depth - 1));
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
        let plain = Self { level: Level::Standard, tokens: Tokens::Mask, ..*self };
        plain.masked_text(text, Position::Ordinary, depth).is_some()
    }

    fn known_in(&self, text: &str) -> Vec<Range<usize>> {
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
