//! The one way from a dump's text to an output.

use std::net::IpAddr;

use super::MASK;
use super::clean::{Clean, Role};
use super::known::Secrets;
use super::numbering::{Numbering, Reason, Replaced, StandIns};
use super::position::{Position, Root};
use super::shown::{Shown, ShownValue};
use crate::value::Value;
use crate::value::prose::{Span, ToProse};
use crate::value::text::{one_line, shorten_middle};

/// Layers of base64 and gzip that are looked through.
pub(super) const ENCODING_DEPTH: usize = 4;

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
    pub(super) level: Level,
    /// Of the cluster, of the releases in question, and of another dump.
    knowledge: [&'a dyn Knowledge; 3],
    tokens: Tokens<'a>,
    clean: Option<&'a Clean>,
}

impl<'a> Masker<'a> {
    pub fn new(level: Level, [cluster, releases]: [&'a dyn Knowledge; 2]) -> Self {
        Self { level, knowledge: [cluster, releases, &NoDump], tokens: Tokens::Mask, clean: None }
    }

    /// For what is said of two dumps at once.
    pub fn knowing(mut self, other_dump: &'a dyn Knowledge) -> Self {
        (self.knowledge[2], self.clean) = (other_dump, None);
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

    /// For masking many objects. No masker of another level or knowledge may be given the same `clean`.
    pub fn remembering(self, clean: &'a Clean) -> Self {
        Self { clean: Some(clean), ..self }
    }

    pub(super) fn unless_clean(&self, role: Role, text: &str, mask: impl FnOnce() -> Option<String>) -> Option<String> {
        match self.clean {
            Some(clean) => clean.unless_known(role, text, mask),
            None => mask(),
        }
    }

    /// Recognises secrets, and notes none.
    pub(super) fn standard(self) -> Self {
        Self { level: Level::Standard, tokens: Tokens::Mask, clean: None, ..self }
    }

    /// For asking whether it would hide anything.
    pub(super) fn noting_nothing(self) -> Self {
        Self { tokens: Tokens::Mask, ..self }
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
                Span::Configured(text) => {
                    shown += &Self { level: self.level.min(Level::Standard), clean: None, ..*self }.message(text)
                }
                Span::Excerpt(text, most) => {
                    shown += &shorten_middle(&one_line(&self.message(text)), usize::from(*most))
                }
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
        self.owned_tree(tree.clone(), root)
    }

    pub fn owned_tree(&self, tree: Value, root: Root) -> ShownValue {
        ShownValue(if self.level == Level::Reveal { tree } else { self.masked_keys(self.masked_leaves(tree, root)) })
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

    pub(super) fn token(&self, reason: Reason, value: &str) -> String {
        match self.tokens {
            Tokens::Mask => MASK.into(),
            Tokens::Numbered(numbering) => format!("<masked #{}>", numbering.number(value)),
            Tokens::StandIns(stand_ins, replaced) => stand_ins.token(reason, value, replaced),
        }
    }

    pub(super) fn secrets(&self) -> impl Iterator<Item = &Secrets> {
        self.knowledge.iter().filter_map(|source| source.secrets())
    }

    pub(super) fn is_identity(&self, word: &str) -> bool {
        self.knowledge.iter().any(|source| source.is_identity(word))
    }

    /// An address is none, although the server names an object after each of a Service's.
    pub(super) fn is_name(&self, word: &str) -> bool {
        let is_known = self.is_identity(word) || self.secrets().any(|known| known.has_name(word));
        is_known && word.parse::<IpAddr>().is_err()
    }
}
