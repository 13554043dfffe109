//! Whatever follows a credential's name, to the end of its line or block.

use std::ops::Range;

use super::Found;
use super::sentence::is_prose;
use super::value::{entries, indent, line_end, lines_after, on_line, plain_lines};
use crate::mask::keys::{self, Credential};
use crate::mask::pattern::Pattern;

/// What may close a name: a quote, perhaps escaped, a subscript's bracket, or Markdown's emphasis.
static CLOSER: Pattern = Pattern::new(r#"^(?:\\*["'`]|\]|\*\*|%22|&quot;)*"#);
static ASSIGNMENT: Pattern =
    Pattern::new(r"^[ \t]*(?:=>|->|[:?+]=|:\*\*|={1,3}|:: |:|%3[ADad]|\\u003[ade]|&gt;|：)[ \t]*");
/// The next argument of a call, or the next item of a list.
static NEXT_ARGUMENT: Pattern = Pattern::new(r#"^[ \t]*[,(][ \t]*(?:<<)?\\*["'`]"#);
static BLOCK_TEXT: Pattern = Pattern::new(r"^(?:![a-z!]+ +)?(?:[|>][-+0-9]*(?: +#.*)?|\\|<!\[CDATA\[)$");
static BLOCK_OF_ENTRIES: Pattern = Pattern::new(r"^(?:&[A-Za-z0-9_-]+)? *(?:# .*)?$");
static HERE_DOCUMENT: Pattern = Pattern::new(r#"<<[-~]? *["']?(?<end>[A-Z_]+)["']?$"#);
/// The name is itself the value of `name` or `key`, so that the credential is in a `value` nearby.
static NAME_LABEL: Pattern = Pattern::new(r#"(?i-u)\b(?:name|key)\\*["']?[ \t]*[:=>][ \t]*\\*["']?$"#);
static SECRET_KIND: Pattern = Pattern::new(r#"(?i-u:kind)\\*["']? ?[:=] ?\\*["']?Secret(?-u:\b)"#);
static SECRET_DATA: Pattern = Pattern::new(r"(?-u:\b)(?:data|stringData|Data|StringData)(?-u:\b)");

/// A name, and where it stands.
pub(super) struct Mention<'t> {
    pub text: &'t str,
    pub line: Range<usize>,
    pub name: Range<usize>,
    pub credential: Credential,
    /// Whether all that a block under it holds is secret.
    pub holds_credentials: bool,
}

pub fn find(text: &str) -> Vec<Found> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let mut hints: Vec<_> = keys::HINT.ranges(text).chain(crate::mask::configured::hints(text)).collect();
    let has_secret = text.contains("Secret") && SECRET_KIND.is_match(text);
    if has_secret {
        hints.extend(SECRET_DATA.ranges(text));
    }
    hints.sort_by_key(|hint| hint.start);
    let (mut found, mut done, mut line) = (Vec::new(), 0, 0..line_end(text, 0));
    for hint in hints {
        if hint.start < done {
            continue;
        }
        while line.end < hint.start {
            line = line.end + 1..line_end(text, line.end + 1);
        }
        let start = text[..hint.start].trim_end_matches(in_name).len();
        done = text.len() - text[hint.end..].trim_start_matches(in_name).len();
        let name = &text[start..done];
        let is_data = has_secret && matches!(name, "data" | "stringData" | "Data" | "StringData");
        // `API key` is one name.
        let qualified = text[..start].strip_suffix(' ').filter(|_| name.eq_ignore_ascii_case("key"));
        let qualified = qualified.map(|lead| &text[lead.trim_end_matches(char::is_alphabetic).len()..done]);
        let in_two_words = qualified.and_then(Credential::named).filter(|it| it.is_certain());
        let credential = in_two_words.or_else(|| Credential::named(name)).or(is_data.then_some(Credential::Certain));
        let Some(credential) = credential else { continue };
        let holds_credentials = is_data || keys::holds_credentials(name);
        let mention = Mention { text, line: line.clone(), name: start..done, credential, holds_credentials };
        let values = if is_data { mention.secret_data() } else { mention.values() };
        // What was found on this line need not be read again; a block may hold further names.
        if values.iter().any(|value| value.extent.start >= done && value.extent.start < line.end) {
            done = values.iter().map(|value| value.value.end.min(line.end)).fold(done, usize::max);
        }
        found.extend(values);
    }
    found
}

impl Mention<'_> {
    pub(super) fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    /// The end of what precedes the name on its line.
    pub(super) fn before(&self) -> &str {
        let mut start = self.name.start.saturating_sub(200).max(self.line.start);
        while !self.text.is_char_boundary(start) {
            start += 1;
        }
        &self.text[start..self.name.start]
    }

    /// Where the name ends, with its closing quote.
    fn closed(&self) -> usize {
        self.name.end + CLOSER.first(&self.text[self.name.end..self.line.end]).map_or(0, |closer| closer.end)
    }

    pub(super) fn is_flag(&self) -> bool {
        self.name().starts_with('-')
    }

    pub(super) fn starts_line(&self) -> bool {
        self.before().bytes().all(|byte| b" \t-#*\"'".contains(&byte))
    }

    pub(super) fn is_in_comment(&self) -> bool {
        self.before().trim_start().starts_with('#')
    }

    fn values(&self) -> Vec<Found> {
        let (text, before, closed) = (self.text, self.before(), self.closed());
        let after = &text[closed..self.line.end];
        let is_sure = self.credential != Credential::Unlikely;
        if before.ends_with("</") || before.ends_with("&lt;/") || before.ends_with("kind ") || before.ends_with("Kind=")
        {
            return Vec::new();
        }
        if is_sure
            && NAME_LABEL.is_match(before)
            && let Some(values) = self.labelled_value()
        {
            return values;
        }
        if is_sure
            && after.len() < 40
            && let Some(here) = HERE_DOCUMENT.captures(after.trim_end()).next()
        {
            let lines = lines_after(text, self.line.end).take_while(|line| text[line.clone()].trim() != &here["end"]);
            return plain_lines(text, lines);
        }
        if let Some(assignment) = ASSIGNMENT
            .first(after)
            .filter(|_| !after.starts_with("://") && (!after.starts_with("::") || after.starts_with(":: ")))
        {
            return self.assigned(closed + assignment.end);
        }
        if before.ends_with('<') || (closed > self.name.end && after.starts_with('>')) {
            return self.element(closed);
        }
        if before.trim_start() == "[" && text[self.name.end..self.line.end].trim_end() == "]" && self.holds_credentials
        {
            let section =
                lines_after(text, self.line.end).take_while(|line| !text[line.clone()].trim_start().starts_with('['));
            return entries(text, section);
        }
        // A variable that is read, a part of a path, or a word in a template's action.
        if before.rfind("{{") > before.rfind("}}") {
            return Vec::new();
        }
        let is_read = before.ends_with('$') && !before.ends_with("set $");
        if !(is_sure || self.is_flag())
            || is_read
            || before.ends_with('/')
            || before.ends_with("${")
            || before.ends_with("$(")
        {
            return Vec::new();
        }
        let is_listed_noun = matches!(self.name(), "secret" | "secrets" | "token");
        if NEXT_ARGUMENT.is_match(after) && (self.is_flag() || !is_listed_noun) {
            // In `auth("admin", ...)` the first argument is only the user.
            let credential = if after.starts_with('(') { Credential::Certain } else { self.credential };
            let call = Self { credential, line: self.line.clone(), name: self.name.clone(), ..*self };
            return call.rest_of_line(closed + after.find([',', '(']).unwrap_or_default() + 1);
        }
        // A row of a table.
        let cell = after.trim_start().strip_prefix('|').filter(|_| before.trim() == "|");
        let cell = cell.or(after.strip_prefix(',').filter(|rest| before.is_empty() && !rest.contains(' ')));
        if let Some(cell) = cell.filter(|_| self.credential.is_certain()) {
            return self.rest_of_line(self.line.end - cell.len());
        }
        if after.trim().is_empty() && self.is_flag() && self.starts_line() {
            return self.next_item();
        }
        if after.starts_with([' ', '\t']) { self.after_space(closed + indent(after)) } else { Vec::new() }
    }

    pub(super) fn rest_of_line(&self, start: usize) -> Vec<Found> {
        let (text, line) = (self.text, &self.line);
        let Some(mut found) = on_line(text, start..line.end, self.credential) else { return Vec::new() };
        // Closing brackets stay where the line opened some, so that the text can still be parsed.
        if self.before().contains(['{', '[']) {
            found.extent.end = found.extent.start + text[found.extent.clone()].trim_end_matches(['}', ']']).len();
            found.value.end = found.value.end.min(found.extent.end).max(found.value.start);
        }
        let mut values = vec![found];
        let mut is_continued = text[line.clone()].trim_end().ends_with('\\');
        if is_continued && !text[line.clone()].trim_end().ends_with(" \\") {
            let continued = lines_after(text, line.end)
                .take_while(|next| std::mem::replace(&mut is_continued, text[next.clone()].trim_end().ends_with('\\')));
            values.extend(plain_lines(text, continued));
        } else if self.starts_line() && !self.is_flag() && text[self.closed()..].starts_with(':') {
            // YAML folds a long value onto deeper lines.
            values.extend(plain_lines(text, self.block(false)));
        }
        values
    }

    /// The lines that are indented under the name; `with_items` adds a list that is level with it.
    pub(super) fn block(&self, with_items: bool) -> impl Iterator<Item = Range<usize>> {
        let own = &self.text[self.line.clone()];
        let column = own.len() - own.trim_start_matches([' ', '\t']).trim_start_matches("- ").len();
        lines_after(self.text, self.line.end).take_while(move |line| {
            let line = &self.text[line.clone()];
            let is_item = with_items && indent(line) == column && line.trim_start().starts_with("- ");
            line.trim().is_empty() || indent(line) > column || is_item
        })
    }

    pub(super) fn assigned(&self, start: usize) -> Vec<Found> {
        let (text, rest) = (self.text, self.text[start..self.line.end].trim_end());
        if self.before().ends_with("${") && rest.starts_with("-$") {
            return Vec::new();
        }
        if BLOCK_TEXT.is_match(rest) {
            let is_setting = !self.credential.is_certain() && !self.holds_credentials;
            let mut lines = plain_lines(text, self.block(false));
            lines.retain(|line| {
                !(is_setting
                    && (text[line.value.clone()].contains(": ") || self.credential.spares(&text[line.value.clone()])))
            });
            return lines;
        }

        if BLOCK_OF_ENTRIES.is_match(rest) && !text[..start].ends_with('=') {
            return self.below();
        }
        if rest.starts_with(['{', '[']) || rest.starts_with("map[") || rest.starts_with('&') {
            let first_key = rest
                .trim_start_matches("map[")
                .split(|c: char| !c.is_ascii_alphanumeric())
                .find(|word| !word.is_empty());
            let is_described = !self.credential.is_certain() && first_key.is_some_and(keys::is_descriptive);
            if !rest.starts_with('&') && (!self.holds_credentials || is_described) {
                return Vec::new();
            }
            if matches!(rest, "{" | "[") {
                let column = indent(&text[self.line.clone()]);
                let is_last = |line: &str| line.trim_start().starts_with(['}', ']']) && indent(line) <= column;
                return entries(
                    text,
                    lines_after(text, self.line.end).take_while(|line| !is_last(&text[line.clone()])),
                );
            }
        }
        // `failed to get token: connection refused` is a sentence, and no assignment.
        let is_sentence = text[..start].trim_end().ends_with(':') && !self.starts_line() && is_prose(rest, 2);
        if is_sentence {
            return self.in_sentence(start);
        }
        let values = self.rest_of_line(start);
        let has_more_words = || rest.split(" #").next().is_some_and(|value| value.trim_end().contains(' '));
        let is_phrase = self.credential.is_certain() && self.starts_line() && text[..start].ends_with(": ");
        if values.is_empty() && is_phrase && has_more_words() && rest.starts_with(char::is_alphabetic) {
            return vec![Found::exactly(start..start + rest.len())];
        }
        values
    }

    /// Nothing follows the name on its own line.
    pub(super) fn below(&self) -> Vec<Found> {
        let text = self.text;
        let is_blank = |line: &Range<usize>| text[line.clone()].trim().is_empty();
        let Some(next) = lines_after(text, self.line.end).find(|line| !is_blank(line)) else { return Vec::new() };
        let first = text[next.clone()].trim();
        if !first.contains(' ') && !first.ends_with(':') && !first.starts_with(['-', '#', '}', '[']) {
            let has_own_name = first.trim_end_matches('=').contains('=');
            return on_line(text, next, self.credential).filter(|_| !has_own_name).into_iter().collect();
        }
        match self.starts_line() {
            true if self.holds_credentials => entries(text, self.block(true)),
            true if keys::lists_users(self.name()) => self.users_below(),
            _ => Vec::new(),
        }
    }

    /// The passwords in a block whose lines are `bob: Hunter2` or `bob Hunter2`.
    pub(super) fn users_below(&self) -> Vec<Found> {
        let password = |line: Range<usize>| {
            let own = self.text[line.clone()].trim_end();
            let (user, value) = own.trim_start().split_once([' ', '\t'])?;
            let value = value.trim_start();
            let is_one = !keys::is_descriptive(user) && keys::is_like_a_password(value.trim_matches(['"', '\'']));
            on_line(self.text, line.start + own.len() - value.len()..line.end, Credential::Certain).filter(|_| is_one)
        };
        self.block(false).filter_map(password).collect()
    }

    /// The `data` of a Secret that is quoted in the text. No value there is a mere setting.
    fn secret_data(&self) -> Vec<Found> {
        let Some(assignment) = ASSIGNMENT.first(&self.text[self.closed()..self.line.end]) else { return Vec::new() };
        let start = self.closed() + assignment.end;
        if !BLOCK_OF_ENTRIES.is_match(self.text[start..self.line.end].trim_end()) {
            let is_map = ["{", "map["].iter().any(|opener| self.text[start..].starts_with(opener));
            return on_line(self.text, start..self.line.end, Credential::Certain)
                .or_else(|| Some(Found::exactly(start..self.block(false).last()?.end)))
                .filter(|_| is_map)
                .into_iter()
                .collect();
        }
        let mut lines = plain_lines(self.text, self.block(false));
        for line in &mut lines {
            let key_length = self.text[line.value.clone()].find(": ").map_or(0, |at| at + 2);
            line.value.start += key_length;
        }
        lines
    }
}
