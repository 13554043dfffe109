//! Sentences that remember which of their parts came from a dump. They can be neither printed nor serialised: only
//! the masker turns them into text.
//!
//! ```text
//! prose!("Revision {} of {} failed: {}", revision.number, release, said(error))
//! ```
//!
//! | Argument | Shown |
//! |---|---|
//! | A number, a time, an object's id, a status, other `Prose`, [`ours`] | as it is |
//! | A `Path`, or [`called`] for a container, key, manager, chart or reason | unless it is a known secret |
//! | [`said`] or [`excerpt`], for what Helm, the server or a log said | less its credentials |
//! | [`configured`], for what a team wrote in its configuration | less its credentials, under `--strict` too |
//! | Any other string | less its credentials; not at all under `--strict`, unless it is a name or a setting |

use std::borrow::Cow;
use std::fmt::Display;
use std::ops::AddAssign;

use super::time::{self, Timestamp};
use super::{Path, Step, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Prose(Vec<Span>);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Span {
    /// Our own words, and what is never masked.
    Own(Cow<'static, str>),
    Name(Text),
    Quote(Text),
    Message(Text),
    Configured(Text),
    /// A message, on one line and shortened to so many characters once it is masked.
    Excerpt(Text, u16),
}

/// What may fill a `{}` of [`prose!`].
pub trait ToProse {
    fn to_prose(&self) -> Prose;
}

/// Like `format!`, with one argument for each `{}`.
macro_rules! prose {
    ($template:literal $(, $part:expr)* $(,)?) => {{
        const _: () = assert!(
            crate::value::prose::blanks($template) == <[&str]>::len(&[$(stringify!($part)),*]),
            "prose! needs one argument for each blank, and takes no names in blanks"
        );
        crate::value::prose::Prose::fill($template, [$(crate::value::prose::ToProse::to_prose(&$part)),*])
    }};
}
pub(crate) use prose;

/// Lets types stand in [`prose!`] as they display themselves. They must hold no free text from a dump.
macro_rules! never_masked {
    ($($kind:ty),*) => {$(
        impl crate::value::prose::ToProse for $kind {
            fn to_prose(&self) -> crate::value::prose::Prose {
                crate::value::prose::Prose::never_masked(self)
            }
        }
    )*};
}
pub(crate) use never_masked;

/// The number of `{}` in a template. A `{name}` makes it wrong.
pub const fn blanks(template: &str) -> usize {
    let (mut rest, mut count) = (template.as_bytes(), 0);
    while let [first, others @ ..] = rest {
        match (first, others) {
            (b'{', [b'}', ..]) => count += 1,
            (b'{', [b'a'..=b'z' | b'A'..=b'Z', ..]) => return usize::MAX,
            _ => {}
        }
        rest = others;
    }
    count
}

impl Prose {
    /// For [`prose!`].
    pub fn fill<const N: usize>(template: &'static str, parts: [Self; N]) -> Self {
        let spans = template.split("{}").filter(|words| !words.is_empty()).count()
            + parts.iter().map(|part| part.0.len()).sum::<usize>();
        let (mut filled, mut parts) = (Self(Vec::with_capacity(spans)), parts.into_iter());
        for words in template.split("{}") {
            filled += words;
            filled += parts.next().unwrap_or_default();
        }
        filled
    }

    /// For [`never_masked!`].
    pub fn never_masked(fact: &impl Display) -> Self {
        Self::of(&fact.to_string(), |text| Span::Own(text.into_string().into()))
    }

    fn of(text: &str, span: impl FnOnce(Text) -> Span) -> Self {
        Self(if text.is_empty() { Vec::new() } else { vec![span(text.into())] })
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// With a capital at the start of our own words.
    pub fn capitalised(mut self) -> Self {
        if let Some(Span::Own(words)) = self.0.first_mut()
            && let Some(first) = words.to_mut().get_mut(..1)
        {
            first.make_ascii_uppercase();
        }
        self
    }

    /// For the masker.
    pub fn spans(&self) -> &[Span] {
        &self.0
    }
}

/// Tests may look at the text with nothing masked.
#[cfg(test)]
impl Prose {
    pub fn contains(&self, part: &str) -> bool {
        self.unmasked().contains(part)
    }

    pub fn starts_with(&self, part: &str) -> bool {
        self.unmasked().starts_with(part)
    }

    pub fn ends_with(&self, part: &str) -> bool {
        self.unmasked().ends_with(part)
    }

    pub fn unmasked(&self) -> String {
        let text = |span: &Span| match span {
            Span::Own(text) => text.to_string(),
            Span::Configured(text) => text.to_string(),
            Span::Name(text) | Span::Quote(text) | Span::Message(text) | Span::Excerpt(text, _) => text.to_string(),
        };
        self.0.iter().map(text).collect()
    }
}

/// Words of ours, such as one of two that an `if` chose.
pub fn ours(words: &'static str) -> Prose {
    Prose(if words.is_empty() { Vec::new() } else { vec![Span::Own(words.into())] })
}

/// What something is called.
pub fn called(name: impl AsRef<str>) -> Prose {
    Prose::of(name.as_ref(), Span::Name)
}

/// What Helm, the server, a controller or a log said, in full.
pub fn said(text: impl AsRef<str>) -> Prose {
    Prose::of(text.as_ref(), Span::Message)
}

/// What the user wrote in a configuration. It is not from the dump, so the strict level need not doubt it.
pub fn configured(text: impl AsRef<str>) -> Prose {
    Prose::of(text.as_ref(), Span::Configured)
}

/// A message on one line. A long one loses its middle.
pub fn excerpt(text: impl AsRef<str>) -> Prose {
    short_excerpt(text, 400)
}

pub fn short_excerpt(text: impl AsRef<str>, most: u16) -> Prose {
    Prose::of(text.as_ref().trim(), |text| Span::Excerpt(text, most))
}

/// The time from one moment to another, such as `3d 4h`.
pub fn span(start: Timestamp, end: Timestamp) -> Prose {
    Prose::never_masked(&time::between(start, end))
}

/// `1 pod`, `2 pods`.
pub fn count(number: usize, noun: &'static str) -> Prose {
    prose!("{} {}{}", number, ours(noun), ours(if number == 1 { "" } else { "s" }))
}

pub fn joined(parts: impl IntoIterator<Item = impl ToProse>, separator: &'static str) -> Prose {
    let mut whole = Prose::default();
    for (at, part) in parts.into_iter().enumerate() {
        whole += if at == 0 { "" } else { separator };
        whole += part.to_prose();
    }
    whole
}

/// `a, b and c`, or `a, b, c, d, e, f and 2 more`.
pub fn listing(items: impl IntoIterator<Item = impl ToProse>) -> Prose {
    const MOST: usize = 6;
    let mut rest = items.into_iter().fuse();
    let mut items: Vec<_> = rest.by_ref().take(MOST + 1).map(|item| item.to_prose()).collect();
    let unnamed = rest.count();
    if unnamed > 0 {
        items[MOST] = prose!("{} more", unnamed + 1);
    }
    match items.split_last() {
        Some((last, others @ [_, ..])) => prose!("{} and {}", joined(others, ", "), last),
        _ => items.pop().unwrap_or_default(),
    }
}

/// ` (text)`, or nothing for no text.
pub fn in_brackets(text: impl ToProse) -> Prose {
    let text = text.to_prose();
    if text.is_empty() { text } else { prose!(" ({})", text) }
}

impl From<&'static str> for Prose {
    fn from(words: &'static str) -> Self {
        ours(words)
    }
}

impl<T: Into<Prose>> AddAssign<T> for Prose {
    fn add_assign(&mut self, more: T) {
        self.0.extend(more.into().0);
    }
}

#[cfg(test)]
impl PartialEq<&str> for Prose {
    fn eq(&self, text: &&str) -> bool {
        self.unmasked() == *text
    }
}

never_masked!(u16, u32, u64, usize, i32, i64, bool);

impl ToProse for Prose {
    fn to_prose(&self) -> Prose {
        self.clone()
    }
}

impl<T: ToProse + ?Sized> ToProse for &T {
    fn to_prose(&self) -> Prose {
        (**self).to_prose()
    }
}

impl<T: ToProse> ToProse for std::sync::Arc<T> {
    fn to_prose(&self) -> Prose {
        (**self).to_prose()
    }
}

/// None is nothing.
impl<T: ToProse> ToProse for Option<T> {
    fn to_prose(&self) -> Prose {
        self.as_ref().map(T::to_prose).unwrap_or_default()
    }
}

impl ToProse for str {
    fn to_prose(&self) -> Prose {
        Prose::of(self, Span::Quote)
    }
}

impl ToProse for String {
    fn to_prose(&self) -> Prose {
        self.as_str().to_prose()
    }
}

impl ToProse for Text {
    fn to_prose(&self) -> Prose {
        self.as_str().to_prose()
    }
}

impl ToProse for Cow<'_, str> {
    fn to_prose(&self) -> Prose {
        (**self).to_prose()
    }
}

impl ToProse for Timestamp {
    fn to_prose(&self) -> Prose {
        Prose::never_masked(&time::format(*self))
    }
}

/// As it displays itself, with each key a name of its own.
impl ToProse for Path {
    fn to_prose(&self) -> Prose {
        let mut written = Prose::default();
        for (at, step) in self.0.iter().enumerate() {
            written += match step {
                Step::Field(key) if Step::is_plain(key) => {
                    prose!("{}{}", ours(if at == 0 { "" } else { "." }), called(key))
                }
                Step::Field(key) => {
                    let quoted = super::Value::Str(key.clone()).to_json();
                    prose!("[\"{}\"]", called(&quoted[1..quoted.len() - 1]))
                }
                Step::Index(index) => prose!("[{}]", index),
                Step::Item(keys) => {
                    let stated = keys.iter().filter(|key| !key.implied);
                    prose!(
                        "[{}]",
                        joined(stated.map(|key| prose!("{}={}", called(&key.name), called(&key.value))), ",")
                    )
                }
            };
        }
        written
    }
}
