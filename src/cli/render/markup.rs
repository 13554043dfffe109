//! Markdown in which text from a dump stays text.

use super::phrases::split_command;
use crate::query::terms::text::{one_line, visible};

/// No markup, link or mention can start in it. What stands in backticks, or ends it as a command, stays one piece of code.
pub fn escape(text: &str) -> String {
    let text = one_line(&visible(text));
    if let Some((prose, command)) = split_command(&text) {
        return format!("{} {}", escape(prose), code(command));
    }
    let (mut pieces, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let quoted =
            rest.strip_prefix('`').and_then(|inner| inner.split_once('`')).filter(|(inner, _)| !inner.is_empty());
        let (quoted, after) = quoted.map_or((String::new(), rest), |(inner, after)| (code(inner), after));
        let (word, after) = after.split_once(' ').unwrap_or((after, ""));
        let word = plain(word);
        // Two pieces of code side by side would read as one.
        let gap = if !quoted.is_empty() && word.starts_with('`') { " " } else { "" };
        pieces.push(format!("{quoted}{gap}{word}"));
        rest = after;
    }
    pieces.join(" ")
}

/// For a cell of a table, where a bar ends even a piece of code.
pub fn cell(text: &str) -> String {
    escape(text).replace('|', "\\|")
}

fn plain(word: &str) -> String {
    let is_plain = !word.contains(['\\', '`', '*', '_', '[', ']', '<', '>', '|', '~', '&', '#', '@', '$', '{'])
        && !word.contains("://")
        && !word.contains("www.");
    let core = word.trim_end_matches(['.', ',', ':', ';']);
    if is_plain { word.into() } else { code(core) + &word[core.len()..] }
}

fn backticks(text: &str, least: usize) -> String {
    "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(least - 1) + 1)
}

pub fn code(text: &str) -> String {
    let text = one_line(&visible(text));
    let (ticks, pad) = (backticks(&text, 1), if text.contains('`') { " " } else { "" });
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

pub fn fenced(language: &str, text: &str) -> String {
    let fence = backticks(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n\n", visible(text.trim_end()))
}

/// The items must be Markdown already.
pub fn bullets(items: impl IntoIterator<Item = String>) -> String {
    let list: String = items.into_iter().map(|item| format!("- {item}\n")).collect();
    if list.is_empty() { list } else { list + "\n" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_from_a_dump_stays_text() {
        assert_eq!(escape("a <img>, [x](y) @team `c ``d`<b>"), "a `<img>`, `[x](y)` `@team` `c` `` `d`<b> ``");
        assert_eq!(cell("a|b"), r"`a\|b`");
        assert!(fenced("sh", "```\n# heading").starts_with("````sh\n"));
    }

    #[test]
    fn a_command_stays_whole() {
        assert_eq!(escape("`argocd app get` names it."), "`argocd app get` names it.");
        assert_eq!(escape("Count: kubectl get pods -l a_b | wc"), "Count: `kubectl get pods -l a_b | wc`");
    }
}
