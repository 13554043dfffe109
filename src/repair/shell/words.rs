//! Text, paths and values as single words of the shell.

use crate::value::text::{is_unprintable, one_line, visible};
use crate::value::{Path, Step, Value};

/// One word that the shell passes on unchanged. It never spans a line, so it cannot end a
/// here-document or a comment, and it holds nothing that a terminal would obey.
pub fn quote(text: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./:=,@%+".contains(c);
    if !text.is_empty() && text.chars().all(is_plain) {
        return text.into();
    }
    let mut quoted = String::from("'");
    for c in text.chars() {
        match c {
            '\'' => quoted.push_str(r"'\''"),
            _ if is_unprintable(c) || c == '\n' || c == '\t' => {
                let octal: String = c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect();
                quoted.push_str(&format!("'\"$(printf '{octal}')\"'"));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "'"
}

/// A sentence that the script prints.
pub fn sentence(text: &str) -> String {
    quote(&visible(&one_line(text)))
}

/// Lines of comment. `lead` starts the first, and the others are indented as far.
pub fn comment(lead: &str, text: &str) -> String {
    let (first, rest) = (format!("# {lead}"), format!("# {:1$}", "", lead.len()));
    let options = textwrap::Options::new(110).initial_indent(&first).subsequent_indent(&rest).break_words(false);
    let options = options.word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&visible(&one_line(text)), options.word_separator(textwrap::WordSeparator::AsciiSpace)) + "\n"
}

/// JSON exactly as kubectl prints it, since the script compares the two as text.
pub fn kubectl_json(value: &Value) -> String {
    let mut text = String::new();
    for c in value.to_json().chars() {
        match c {
            '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => text += &format!("\\u{:04x}", u32::from(c)),
            _ => text.push(c),
        }
    }
    text
}

pub fn json(value: &Value) -> String {
    quote(&kubectl_json(value))
}

/// As reports write a path, but with every key of a list item.
pub fn path(path: &Path) -> String {
    let is_plain = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    let mut text = String::new();
    for step in &path.0 {
        text += &match step {
            Step::Field(name) if is_plain(name) => format!("{}{name}", if text.is_empty() { "" } else { "." }),
            Step::Field(name) => format!("[{}]", kubectl_json(&Value::Str(name.clone()))),
            Step::Index(at) => format!("[{at}]"),
            Step::Item(keys) => {
                let pairs: Vec<_> = keys.iter().map(|key| format!("{}={}", key.name, key.value)).collect();
                format!("[{}]", pairs.join(","))
            }
        };
    }
    quote(&visible(&text))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn quoted_text_reaches_the_command_as_it_was() {
        for text in ["", "plain", "a b", "it's", "$(touch x) `id` $HOME", "\"\\", "\u{1b}[31m\u{202e}é", "*?[~#!"] {
            let output =
                std::process::Command::new("sh").args(["-c", &format!("printf %s {}", quote(text))]).output().unwrap();
            assert_eq!(String::from_utf8(output.stdout).unwrap(), text);
        }
        assert!(!quote("a\nREPAIR\nb").contains('\n'));
    }
}
