//! Masking the values and keys of a tree.

use std::collections::HashMap;

use super::clean::Role;
use super::known::plain_text;
use super::masker::{ENCODING_DEPTH, Level, Masker};
use super::numbering::Reason;
use super::position::{self, Position, Root};
use super::{Credential, MASK, harmless, text};
use crate::value::encoding::to_base64;
use crate::value::{Path, Value, stand_in};

/// Reads back as an unknown value.
const UNKNOWN: &str = "[REDACTED]";

impl Masker<'_> {
    pub(super) fn masked_leaves(&self, tree: Value, root: Root) -> Value {
        self.leaves_within(tree, root, ENCODING_DEPTH)
    }

    pub(super) fn leaves_within(&self, mut tree: Value, root: Root, depth: usize) -> Value {
        position::walk(&mut tree, root, &mut |value, position| {
            let Some(text) = self.masked_leaf(value, position, depth) else { return };
            // What a collector has masked in part stays unknown, and gives nothing else away.
            *value = if value.is_masked() { Value::Masked(UNKNOWN.into()) } else { text.into() };
        });
        tree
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
            Position::Ordinary if depth == ENCODING_DEPTH => {
                self.unless_clean(Role::Ordinary, &text, || self.masked_text(&text, position, depth))
            }
            _ => self.masked_text(&text, position, depth),
        }
    }

    fn is_spared(&self, credential: Credential, value: &str) -> bool {
        credential.spares(value) || (!credential.is_certain() && self.is_identity(value))
    }

    /// A name goes whole or not at all. An image is no secret for having a simple password's letters in it.
    pub(super) fn masked_name(&self, name: &str) -> Option<String> {
        if name.len() < 4 {
            return None;
        }
        self.unless_clean(Role::Name, name, || self.is_secret_name(name).then(|| self.token(Reason::Repeated, name)))
    }

    fn is_secret_name(&self, name: &str) -> bool {
        if stand_in::is_one(name) || self.is_identity(name) {
            return false;
        }
        let is_known = self.secrets().any(|known| known.has_secret(name));
        (is_known && !harmless::is_made_of(name, harmless::is_message_word))
            || !text::find(name).is_empty()
            || self.known_in(name).into_iter().any(|place| !could_be_a_name(&name[place]))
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

    pub(super) fn masked_keys(&self, mut tree: Value) -> Value {
        self.mask_keys_within(&mut tree, false);
        tree
    }

    fn mask_keys_within(&self, tree: &mut Value, in_fields: bool) {
        let mut renamed = HashMap::new();
        for (at, (key, child)) in tree.children_mut().enumerate() {
            self.mask_keys_within(child, in_fields || key == Some("fieldsV1"));
            let masked = key.and_then(|key| if in_fields { self.masked_field_key(key) } else { self.masked_key(key) });
            // Masks must differ, or one entry would replace another.
            renamed
                .extend(masked.map(|mask| (at, if mask == MASK { format!("<masked key {}>", at + 1) } else { mask })));
        }
        if let Value::Map(fields) = tree
            && !renamed.is_empty()
        {
            let entries = std::mem::take(fields).into_iter().enumerate();
            *fields = entries.map(|(at, (key, value))| (renamed.remove(&at).map_or(key, Into::into), value)).collect();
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
}

/// As people name things: short, with no capital and no symbol, or made of everyday words.
fn could_be_a_name(text: &str) -> bool {
    let is_plain =
        text.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-./_".contains(&byte));
    (is_plain && text.split(['-', '.', '/', '_']).all(|word| word.len() < 16))
        || harmless::is_made_of(text, harmless::is_common_word)
}
