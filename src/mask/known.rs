//! What a dump tells about its own text: which values are secret, and which are names.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use foldhash::{HashMap, HashSet};

use super::escapes::Skeleton;
use super::keys::Credential;
use super::pattern::Pattern;
use super::position::{self, Position, Root};
use super::search::Index;
use super::{encoded, harmless, text};
use crate::value::encoding::text_from_base64;
use crate::value::yaml::chunks;
use crate::value::{Select, Text, TreeLimits, Value, masks, stand_in};

/// A Secret also holds user names, and a short one would be found everywhere.
const SHORTEST_UNNAMED: usize = 8;
/// How many files within files are read.
const DEPTH: usize = 3;

/// A host, a URL with nothing after it, or an image.
static LOCATION: Pattern = Pattern::new(
    r"^(?:[a-z]+://[A-Za-z0-9.-]+(?::[0-9]+)?/?|[a-z0-9.-]+:[0-9]{2,5}|[a-z0-9.:-]+(?:/[a-z0-9._-]+)+:v?[0-9][A-Za-z0-9._-]*|[a-z0-9-]+\.[a-z0-9.-]+(?:/[a-z][a-z._-]*)+)$",
);
static ASSIGNED: Pattern =
    Pattern::new(r#"(?m)^[ \t]*(?:export )?[A-Za-z_][A-Za-z0-9_.-]*[ \t]*=[ \t]*["']?([^\n"']+)"#);

/// The secret values seen so far, to be recognised wherever else they turn up.
#[derive(Clone, Debug, Default)]
pub struct Secrets {
    /// In the order of learning, with whether a part of one gives it away too.
    values: Vec<(Arc<str>, bool)>,
    positions: HashMap<Arc<str>, usize>,
    /// What stands where only names do, and so is harmless elsewhere too.
    names: HashSet<Text>,
    /// The names of objects and namespaces.
    identities: HashSet<Text>,
    /// The documents that have been read.
    documents: HashSet<Box<str>>,
    index: OnceLock<Index>,
}

/// What a value in a Secret stands for: its decoded text or, if it is binary, its base64.
pub fn plain_text(value: &Value, position: Position) -> Cow<'_, str> {
    let text = value.text();
    let is_encoded = matches!(position, Position::SecretData { encoded: true, .. });
    is_encoded.then(|| text_from_base64(&text)).flatten().map_or(text, Cow::Owned)
}

/// A whole object inside a string, as in the last-applied annotation.
pub fn embedded_object(text: &str) -> Option<Value> {
    let is_likely = text.starts_with('{') && text.contains("\"kind\"");
    is_likely.then(|| Value::from_json(text))?.filter(|object| object["kind"].filled().is_some())
}

fn parse(text: &str) -> Option<Value> {
    masks::parse(text, &Select::All, TreeLimits::default()).ok()
}

impl Secrets {
    pub fn learn(&mut self, tree: &Value, root: Root) {
        self.learn_within(tree, root, DEPTH);
    }

    fn learn_identity(&mut self, name: &str) {
        self.identities.insert(name.into());
        // Errors name an API group without its version.
        self.names.extend(name.split_once('/').map(|(group, _)| group.into()));
    }

    /// An address is not made harmless by standing among names.
    pub fn learn_name(&mut self, name: &str) {
        if !self.names.contains(name) && !harmless::has_address(name) {
            self.names.insert(name.into());
        }
    }

    fn learn_within(&mut self, tree: &Value, root: Root, depth: usize) {
        for holder in [
            &tree["spec"],
            tree.dig("spec.template.metadata.labels"),
            tree.dig("metadata.labels"),
            tree.dig("metadata.annotations"),
            &tree["data"],
        ] {
            for (key, _) in holder.entries() {
                self.learn_name(key);
            }
        }
        position::walk(tree, root, &mut |value, position| {
            let text = plain_text(value, position);
            match position {
                Position::Identity => return self.learn_identity(&text),
                Position::Name => {
                    self.names.insert(text.into());
                    return;
                }
                Position::Documents => return self.learn_documents(&text, Root::Object),
                _ if value.is_masked() => {}
                Position::Credential(credential) if !credential.spares(&text) => self.add(&text, true),
                Position::SecretData { credential, .. } => self.learn_secret_data(&text, credential, depth),
                _ => {}
            }
            match embedded_object(&text).filter(|_| depth > 0) {
                Some(inner) => self.learn_within(&inner, Root::Object, depth - 1),
                None => self.learn_text(&text),
            }
        });
    }

    /// A file in a Secret is secret in each of its values too.
    fn learn_secret_data(&mut self, text: &str, credential: Option<Credential>, depth: usize) {
        if credential.is_some_and(|credential| !credential.spares(text)) {
            self.add(text, true);
        } else if text.trim().len() >= SHORTEST_UNNAMED && !is_plain_setting(text.trim()) {
            self.add(text, !text.trim().contains(char::is_whitespace));
        }
        let Some(depth) = depth.checked_sub(1).filter(|_| text.contains([':', '='])) else { return };
        for assigned in ASSIGNED.captures(text).filter(|_| text.trim().contains('\n')) {
            self.learn_secret_data(&assigned[1], None, 0);
        }
        for file in chunks(text).filter_map(|(_, _, chunk)| parse(chunk)).filter(|file| file.is_map() || file.is_list())
        {
            position::walk(&file, Root::Values, &mut |leaf, position| match position {
                Position::Identity | Position::Name => {}
                Position::Credential(credential) => self.learn_secret_data(&leaf.text(), Some(credential), depth),
                _ => self.learn_secret_data(&leaf.text(), None, depth),
            });
        }
    }

    pub fn learn_text(&mut self, text: &str) {
        for found in text::find(text).into_iter().filter(|found| !found.may_be_name) {
            let value = &text[found.value];
            // A guess at what follows a name may be only a word, which is then masked there alone.
            let is_word = value.trim_end_matches('.').bytes().all(|byte| byte.is_ascii_lowercase());
            if !is_word || (value.len() >= SHORTEST_UNNAMED && !value.ends_with('.')) {
                self.add(value.trim_end_matches([',', ';']), true);
            }
        }
    }

    pub fn learn_documents(&mut self, text: &str, root: Root) {
        self.learn_documents_with(text, root, &HashMap::default());
    }

    /// `parsed` has the trees of some documents, by their text.
    pub fn learn_documents_with(&mut self, text: &str, root: Root, parsed: &HashMap<&str, &Value>) {
        for (_, _, chunk) in chunks(text) {
            // Most documents stay the same from one revision to the next.
            if self.documents.contains(chunk) {
                continue;
            }
            self.documents.insert(chunk.into());
            let at_hand = parsed.get(chunk).filter(|_| !masks::has_mark(chunk));
            match at_hand.map(|tree| Cow::Borrowed(*tree)).or_else(|| parse(chunk).map(Cow::Owned)) {
                Some(tree) => self.learn(&tree, root),
                None => self.learn_text(chunk),
            }
        }
    }

    pub fn absorb(&mut self, other: &Self) {
        for (value, in_part) in &other.values {
            self.insert(value, *in_part);
        }
        self.names.extend(other.names.iter().cloned());
        self.identities.extend(other.identities.iter().cloned());
    }

    /// Without what only speeds up further learning.
    pub fn finished(self) -> Self {
        Self { documents: HashSet::default(), index: OnceLock::new(), ..self }
    }

    fn add(&mut self, value: &str, in_part: bool) {
        let value = value.trim();
        let is_short_number = harmless::is_measure(value) && value.len() < 6;
        let is_ordinary = is_short_number
            || harmless::is_common_word(value.trim_matches(|c: char| c.is_ascii_punctuation()))
            || harmless::is_reference(value);
        if is_ordinary || masks::has_mark(value) || value.contains(stand_in::PREFIX) {
            return;
        }
        // A URL shares its host with much else, and a certificate its issuer.
        let is_shared = value.contains("://") || value.contains("BEGIN CERTIFICATE") || value.starts_with(['{', '[']);
        self.insert(value, in_part && !is_shared && (!value.contains('\n') || value.starts_with("-----")));
        // `user:password` in base64, as registries and HTTP have it.
        if let Some(pair) = text_from_base64(value).filter(|decoded| encoded::is_text(decoded.as_bytes())) {
            let password = pair.split_once(':').map_or(&*pair, |(_, password)| password);
            if password.len() >= SHORTEST_UNNAMED && !password.contains('\n') {
                self.add(password, true);
            }
        }
    }

    fn insert(&mut self, value: &str, in_part: bool) {
        self.index.take();
        if let Some(at) = self.positions.get(value) {
            self.values[*at].1 |= in_part;
            return;
        }
        let value = Arc::<str>::from(value);
        self.positions.insert(value.clone(), self.values.len());
        self.values.push((value, in_part));
    }

    pub(super) fn has_secret(&self, value: &str) -> bool {
        self.positions.contains_key(value)
    }

    pub(super) fn has_name(&self, word: &str) -> bool {
        self.names.contains(word) || self.identities.contains(word)
    }

    pub(super) fn has_identity(&self, word: &str) -> bool {
        self.identities.contains(word)
    }

    /// Adds the places of known values in a text, given its readings.
    pub(super) fn find(&self, text: &str, readings: &[Skeleton], found: &mut Vec<Range<usize>>) {
        let index = self.index.get_or_init(|| {
            let mut index = Index::default();
            for (value, in_part) in &self.values {
                index.add(value, *in_part);
            }
            index
        });
        if !index.is_empty() {
            index.find(text, readings, found);
        }
    }
}

/// What a Secret holds beside its credentials, and what is no secret where it stands elsewhere.
fn is_plain_setting(value: &str) -> bool {
    let is_host =
        matches!(&harmless::addresses(value)[..], [whole] if whole.len() == value.len()) && !value.contains('@');
    is_host
        || harmless::is_setting(value)
        || harmless::is_file(value)
        || LOCATION.is_match(value)
        || (value.split(' ').all(|word| harmless::is_made_of(word, harmless::is_common_word))
            && Credential::named(value).is_none())
}
