//! crust-gather: one file for each object. It does not record its filters, so absence is only inferred.

use super::{Contents, Facts, Layout};
use crate::value::{encoding, time};

pub const ENTRY: Layout =
    Layout { name: "crust-gather", describes: |source| source.file_name() == "collected.timestamp", read };

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let stamp = files.captures.iter().find(|text| (ENTRY.describes)(&text.source))?;
    facts.captured_at = time::parse(stamp.value.str().trim().trim_matches('"'));
    for source in files.sources.iter().filter(|source| source.input == stamp.source.input) {
        source.mangled.get_or_init(|| is_replaced);
    }
    Some(Vec::new())
}

/// The strings that the user names become `xxx`, in base64 too. In a long encoded value those
/// letters also turn up by chance.
fn is_replaced(text: &str) -> bool {
    let encoded = text.len() > 200 && text.bytes().all(encoding::is_base64_byte);
    !encoded && (text.contains("xxx") || encoding::text_from_base64(text).is_some_and(|text| text.contains("xxx")))
}
