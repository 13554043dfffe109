//! The documents of a YAML stream that is held in memory, such as a rendered manifest.

/// The text between document separators, with its byte offset and first line.
pub fn chunks(text: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    let separators = memchr::memmem::find_iter(text.as_bytes(), b"\n---").map(|at| at + 1);
    let alone = |at: &usize| text[at + 3..].chars().next().is_none_or(char::is_whitespace);
    let ends = text.starts_with("---").then_some(0).into_iter().chain(separators).filter(alone).chain([text.len()]);
    let (mut start, mut line) = (0, 1);
    ends.map(move |end| {
        let chunk = (start.min(end), line, &text[start.min(end)..end]);
        let separator = text[end..].split_inclusive('\n').next().unwrap_or_default();
        // A document may begin on the separator's own line.
        let is_shared = separator.get(3..).is_some_and(|rest| !rest.trim().is_empty() && !rest.trim().starts_with('#'));
        start = end + if is_shared { 3 } else { separator.len() };
        line += memchr::memchr_iter(b'\n', chunk.2.as_bytes()).count() + usize::from(!is_shared);
        chunk
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_inside_text_do_not_split() {
        let found: Vec<_> =
            chunks("---\na: |\n  ---\n--- # two\nb: 1\n----: 2\n---").map(|(_, line, text)| (line, text)).collect();
        assert_eq!(found, [(1, ""), (2, "a: |\n  ---\n"), (5, "b: 1\n----: 2\n"), (8, "")]);
    }

    #[test]
    fn a_document_on_the_separators_line_is_kept() {
        assert_eq!(chunks("a: 1\n--- {b: 2}\n").last(), Some((8, 2, " {b: 2}\n")));
    }
}
