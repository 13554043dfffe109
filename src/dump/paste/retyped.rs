//! Damage that only a whole object shows. A value may by right hold curled quotes, HTML entities or empty lines, so
//! the proof is in what kubectl itself writes round it.

use std::sync::LazyLock;

use regex::Regex;

pub const CURLED: &str = "an editor has curled the quotes here, so text with a quote or a dash counts as unknown; \
                          ask for the dump as an attached file";

static OWN_QUOTE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let quote = "([“”„]|&quot;|&#34;)";
    Regex::new(&format!(r"(?m)^ *resourceVersion: {quote}[0-9]*{quote}$|\A[\s\[{{]*{quote}[A-Za-z]+{quote}:")).ok()
});

/// `&amp;` is last, so that nothing is decoded twice.
const ENTITIES: [(&str, &str); 9] = [
    ("&quot;", "\""),
    ("&#34;", "\""),
    ("&apos;", "'"),
    ("&#39;", "'"),
    ("&#039;", "'"),
    ("&#x27;", "'"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&amp;", "&"),
];

/// A document with plain quotes again.
pub struct Retyped {
    pub text: String,
    /// The quotes were curled, and which of them were so before cannot be told.
    pub is_a_guess: bool,
}

impl Retyped {
    /// None for a document whose quotes are as they were printed.
    pub fn of(text: &str) -> Option<Self> {
        // The first byte of an entity, or of a curled quote. Looking for them is far quicker than the pattern.
        memchr::memchr2(b'&', 0xe2, text.as_bytes())?;
        let is_a_guess = !OWN_QUOTE.as_ref()?.find(text)?.as_str().contains('&');
        let text = match is_a_guess {
            true => text.replace(['“', '”', '„'], "\"").replace(['‘', '’', '‚'], "'"),
            false => ENTITIES.iter().fold(text.into(), |text: String, (entity, plain)| text.replace(entity, plain)),
        };
        Some(Self { text, is_a_guess })
    }
}

/// YAML without the empty line that some mail programs put after each line, which would change a block of text.
pub fn single_spaced(text: &str) -> Option<String> {
    let (_, after_first_line) = text.split_once('\n')?;
    let is_double =
        after_first_line.starts_with('\n') && text.trim_end().split("\n\n").all(|line| !line.contains('\n'));
    (is_double && !after_first_line.trim().is_empty()).then(|| text.replace("\n\n", "\n"))
}

/// Whether the editor that curled a file's quotes may have changed this value.
pub fn may_be_curled(value: &str) -> bool {
    value.contains(['"', '\'', '–', '—', '…'])
}
