//! Records' payloads are half of a dump's text. Where one is plain base64, no parser need read it.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use memchr::{memchr2, memmem};

use crate::value::Value;
use crate::value::encoding::is_base64_byte;

/// kubectl sorts keys, so `data` comes near the start.
const HEAD: usize = 200;
const SHORTEST: usize = 256;
const STAND_IN: &str = "PayloadLeftOut";

/// The rest of the string or line after a key `release`. Only `header_without` shows that it is the payload.
pub fn span(text: &str) -> Option<Range<usize>> {
    let key_end = memmem::find(text.as_bytes().get(..HEAD)?, b"release")? + "release".len();
    let after_key = text.get(key_end..)?;
    let value = after_key.strip_prefix("\": \"").or(after_key.strip_prefix(": "))?;
    let start = text.len() - value.len();
    Some(start..start + memchr2(b'"', b'\n', value.as_bytes())?)
}

/// The header, parsed without the `span`. None unless that is the whole value of `data.release`.
pub fn header_without(text: &str, parse: impl FnOnce(&str) -> Option<Value>) -> Option<Value> {
    let span = span(text).filter(|span| is_long_base64(&text.as_bytes()[span.clone()]))?;
    let header = parse(&[&text[..span.start], STAND_IN, &text[span.end..]].concat())?;
    (header.dig("data.release").str() == STAND_IN).then_some(header)
}

/// YAML may read one that starts otherwise than with a letter as a number.
fn is_long_base64(run: &[u8]) -> bool {
    // With no early exit, the compiler tests many bytes at once.
    run.len() >= SHORTEST
        && run[0].is_ascii_alphabetic()
        && dispatch!(Level::new(), _ => run.iter().fold(true, |all, byte| all & is_base64_byte(*byte)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{self, Select};

    #[test]
    fn a_span_is_taken_for_the_payload_only_where_a_parser_would_read_just_that() {
        let parse = |text: &str| value::parse(text, &Select::All, Default::default()).ok();
        let run = "H4sI".repeat(SHORTEST);
        for (text, is_plain) in [
            (format!("data:\n  release: {run}\nkind: Secret\n"), true),
            (format!("{{\"data\": {{\"release\": \"{run}\"}}}}"), true),
            (format!("data:\n  release: {run}\n    wrapped\n"), false),
            (format!("data:\n  release: {run}\n  release: other\n"), false),
            (format!("data:\n  release: {run}***\n"), false),
            (format!("data:\n  file: |\n    release: {run}\n"), false),
            (format!("data:\n  pre-release: {run}\n"), false),
            (format!("spec:\n  release: {run}\n"), false),
            (format!("{{\"data\": {{\"release\": \"{run}\\/\"}}}}"), false),
            (format!("data:\n  release: {}\n", "1".repeat(SHORTEST)), false),
        ] {
            assert_eq!(header_without(&text, parse).is_some(), is_plain, "{text}");
            if is_plain {
                assert_eq!(&text[span(&text).unwrap()], parse(&text).unwrap().dig("data.release").str());
            }
        }
    }
}
