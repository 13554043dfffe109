//! POSIX sh: quoting, and the functions that scripts share.

/// Each file defines the function of its name. One that calls another comes after it.
const FUNCTIONS: &[(&str, &str)] = &[
    ("stop", include_str!("sh/stop.sh")),
    ("expect", include_str!("sh/expect.sh")),
    ("field", include_str!("sh/field.sh")),
    ("newest", include_str!("sh/newest.sh")),
    ("stored", include_str!("sh/stored.sh")),
    ("payload", include_str!("sh/payload.sh")),
    ("epoch", include_str!("sh/epoch.sh")),
    ("idle_since", include_str!("sh/idle_since.sh")),
    ("backup", include_str!("sh/backup.sh")),
    ("open_record", include_str!("sh/open_record.sh")),
    ("restate", include_str!("sh/restate.sh")),
    ("edit_manifest", include_str!("sh/edit_manifest.sh")),
    ("pack_record", include_str!("sh/pack_record.sh")),
    ("disown_fields", include_str!("sh/disown_fields.sh")),
    ("cut_document", include_str!("sh/cut_document.sh")),
    ("step", include_str!("sh/step.sh")),
];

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
            _ if crate::value::text::is_unprintable(c) || c == '\n' || c == '\t' => {
                let octal: String = c.to_string().bytes().map(|byte| format!("\\{byte:03o}")).collect();
                quoted.push_str(&format!("'\"$(printf '{octal}')\"'"));
            }
            _ => quoted.push(c),
        }
    }
    quoted + "'"
}

/// A guard: stops unless `command` prints `wanted`.
pub fn expect(what: &str, wanted: &str, command: &str) -> String {
    format!("expect {} {} \"$({command})\"", quote(what), quote(wanted))
}

pub fn or_stop(command: &str, reason: &str) -> String {
    format!("{command} || stop {}", quote(reason))
}

/// The definitions of the functions that `body` calls, directly or through each other.
pub fn functions_for(body: &str) -> String {
    let calls = |text: &str, name: &str| {
        let starts_command = |before: &str| {
            let before = before.trim_end_matches(' ');
            before.is_empty() || before.ends_with(['\n', '(', '|', ';', '&', '{'])
        };
        text.match_indices(name)
            .any(|(at, _)| text[at + name.len()..].starts_with([' ', ')', '\n']) && starts_command(&text[..at]))
    };
    let mut definitions = String::new();
    for (name, text) in FUNCTIONS.iter().rev() {
        if calls(body, name) || calls(&definitions, name) {
            definitions.insert_str(0, &text.replace('\r', ""));
        }
    }
    definitions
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
