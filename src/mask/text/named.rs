//! Whatever follows a credential's name, to the end of its line or block.

use std::ops::Range;

use super::Found;
use super::value::{entries, indent, line_end, lines_after, on_line, plain_lines};
use crate::mask::harmless;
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
static VALUE_LABEL: Pattern = Pattern::new(r#"(?i-u)(?:\bvalue\\*["']?[ \t]*[:=>]|<string>)[ \t]*"#);
/// In a sentence about a password, what comes after one of these is the password.
static CONNECTIVE: Pattern = Pattern::new(r"^[^:=]{0,60}?(?:[:=]|(?-u:\b)(?:is|was|to|as|be)(?-u:\b):?)[ \t]*");
static SECRET_KIND: Pattern = Pattern::new(r#"(?i-u:kind)\\*["']? ?[:=] ?\\*["']?Secret(?-u:\b)"#);
static SECRET_DATA: Pattern = Pattern::new(r"(?-u:\b)(?:data|stringData|Data|StringData)(?-u:\b)");
static OBJECT_NAME: Pattern = Pattern::new(r#"^\\*["']?[a-z0-9][a-z0-9./-]*\\*["']?[.,:;)]*$"#);

/// A name, and where it stands.
struct Mention<'t> {
    text: &'t str,
    line: Range<usize>,
    name: Range<usize>,
    credential: Credential,
    /// Whether all that a block under it holds is secret.
    holds_credentials: bool,
}

pub fn find(text: &str) -> Vec<Found> {
    let in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let mut hints: Vec<_> = keys::HINT.ranges(text).collect();
    let has_secret = text.contains("Secret") && SECRET_KIND.is_match(text);
    if has_secret {
        hints.extend(SECRET_DATA.ranges(text));
        hints.sort_by_key(|hint| hint.start);
    }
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
        let in_two_words = qualified.and_then(Credential::named).filter(|it| *it == Credential::Certain);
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
    fn name(&self) -> &str {
        &self.text[self.name.clone()]
    }

    /// The end of what precedes the name on its line.
    fn before(&self) -> &str {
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

    fn is_flag(&self) -> bool {
        self.name().starts_with('-')
    }

    fn starts_line(&self) -> bool {
        self.before().bytes().all(|byte| b" \t-#*\"'".contains(&byte))
    }

    fn is_in_comment(&self) -> bool {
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
        if let Some(cell) = cell.filter(|_| self.credential == Credential::Certain) {
            return self.rest_of_line(self.line.end - cell.len());
        }
        if after.trim().is_empty() && self.is_flag() && self.starts_line() {
            return self.next_item();
        }
        if after.starts_with([' ', '\t']) { self.after_space(closed + indent(after)) } else { Vec::new() }
    }

    fn rest_of_line(&self, start: usize) -> Vec<Found> {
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
    fn block(&self, with_items: bool) -> impl Iterator<Item = Range<usize>> {
        let own = &self.text[self.line.clone()];
        let column = own.len() - own.trim_start_matches([' ', '\t']).trim_start_matches("- ").len();
        lines_after(self.text, self.line.end).take_while(move |line| {
            let line = &self.text[line.clone()];
            let is_item = with_items && indent(line) == column && line.trim_start().starts_with("- ");
            line.trim().is_empty() || indent(line) > column || is_item
        })
    }

    fn assigned(&self, start: usize) -> Vec<Found> {
        let (text, rest) = (self.text, self.text[start..self.line.end].trim_end());
        if self.before().ends_with("${") && rest.starts_with("-$") {
            return Vec::new();
        }
        if BLOCK_TEXT.is_match(rest) {
            let is_setting = self.credential != Credential::Certain && !self.holds_credentials;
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
            let is_described = self.credential != Credential::Certain && first_key.is_some_and(keys::is_descriptive);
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
        let is_phrase = self.credential == Credential::Certain && self.starts_line() && text[..start].ends_with(": ");
        if values.is_empty() && is_phrase && has_more_words() && rest.starts_with(char::is_alphabetic) {
            return vec![Found::exactly(start..start + rest.len())];
        }
        values
    }

    /// Nothing follows the name on its own line.
    fn below(&self) -> Vec<Found> {
        let text = self.text;
        let is_blank = |line: &Range<usize>| text[line.clone()].trim().is_empty();
        let Some(next) = lines_after(text, self.line.end).find(|line| !is_blank(line)) else { return Vec::new() };
        let first = text[next.clone()].trim();
        if !first.contains(' ') && !first.ends_with(':') && !first.starts_with(['-', '#', '}', '[']) {
            let has_own_name = first.trim_end_matches('=').contains('=');
            return on_line(text, next, self.credential).filter(|_| !has_own_name).into_iter().collect();
        }
        if self.holds_credentials && self.starts_line() { entries(text, self.block(true)) } else { Vec::new() }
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

    /// XML: `<password>`, or `<entry key="password">`.
    fn element(&self, closed: usize) -> Vec<Found> {
        let (text, after) = (self.text, &self.text[closed..self.line.end]);
        let Some(tag_end) = after.find('>').filter(|_| after.starts_with(['>', ' '])) else { return Vec::new() };
        if let Some(label) = VALUE_LABEL.first(&after[..tag_end]) {
            return self.rest_of_line(closed + label.end);
        }
        // A placeholder in a usage line has no closing tag.
        let start = closed + tag_end + 1;
        let closing = if self.before().ends_with('<') { format!("</{}", self.name()) } else { "</".into() };
        let near = &text.as_bytes()[start..text.len().min(start + (16 << 10))];
        let Some(length) = memchr::memmem::find(near, closing.as_bytes()) else { return Vec::new() };
        let content = &text[start..start + length];
        let has_children = content.trim_start().starts_with('<') && !content.contains("<![CDATA[");
        if self.credential.spares(content) || (has_children && !self.holds_credentials) {
            return Vec::new();
        }
        let start = start + indent(content);
        vec![Found::exactly(start..start + content.trim().len())]
    }

    /// The `value` that goes with a `name`: later on its line, on the next, or else before it.
    fn labelled_value(&self) -> Option<Vec<Found>> {
        let (text, line) = (self.text, &self.line);
        let is_own = |part: &Range<usize>, label: &Range<usize>| {
            let lead = &text[part.start..part.start + label.start];
            !lead.contains(['}', '{']) && !lead.trim_start().starts_with('-')
        };
        let mut near = line.end.min(self.name.end + 200);
        while !text.is_char_boundary(near) {
            near -= 1;
        }
        let later = std::iter::once(self.name.end..near)
            .chain(lines_after(text, line.end).take(if self.before().ends_with('>') { 3 } else { 1 }));
        let labelled = |part: &Range<usize>| VALUE_LABEL.first(&text[part.clone()]);
        let after = later.filter_map(|part| Some((labelled(&part)?, part))).find(|(label, part)| is_own(part, label));
        let start = after.map(|(label, part)| part.start + label.end).or_else(|| {
            let opens_item = self.before().trim_start().starts_with(['-', '{']) && !self.before().contains(',');
            let previous = text[..line.start.saturating_sub(1)].rfind('\n').map_or(0, |at| at + 1);
            let from = if self.starts_pair() { self.name.start - self.before().len() } else { previous };
            let label = VALUE_LABEL.ranges(&text[from..self.name.start]).last().filter(|_| !opens_item)?;
            Some(from + label.end).filter(|start| !text[*start..self.name.start].contains('}'))
        })?;
        let own_line = || text[..start].rfind('\n').map_or(0, |at| at + 1)..line_end(text, start);
        let line = if line.contains(&start) { line.clone() } else { own_line() };
        Some(Self { line, name: start..start, ..*self }.assigned(start))
    }

    fn starts_pair(&self) -> bool {
        self.line.start == 0 || self.before().contains(['{', '<'])
    }

    /// A flag that is an item of a YAML list has its value in the next.
    fn next_item(&self) -> Vec<Found> {
        let Some(next) = lines_after(self.text, self.line.end).next() else { return Vec::new() };
        let item = self.text[next.clone()].trim_start().strip_prefix("- ");
        let value = item.filter(|item| !item.trim_start_matches(['"', '\'']).starts_with('-'));
        value
            .and_then(|value| on_line(self.text, next.end - value.len()..next.end, self.credential))
            .into_iter()
            .collect()
    }

    /// Only a space follows the name, as in a command, a directive or a sentence.
    fn after_space(&self, start: usize) -> Vec<Found> {
        let rest = self.text[start..self.line.end].trim_end();
        if rest == "\\" || rest == "{" {
            return if self.holds_credentials { entries(self.text, self.block(false)) } else { Vec::new() };
        }
        let (first, has_more) = rest.split_once([' ', '\t']).map_or((rest, false), |(first, _)| (first, true));
        if self.is_flag() {
            let is_next_flag = first.starts_with("--") || (first.starts_with('-') && first.len() == 2) || first == "|";
            return if is_next_flag { Vec::new() } else { self.rest_of_line(start) };
        }
        // `secret 5 HASH` says how it is encoded, and `pass 1 of 3` is no credential.
        if has_more && first.len() == 1 && first.as_bytes()[0].is_ascii_digit() {
            return self.in_sentence(start);
        }
        let is_heading =
            is_prose(rest, 1) && !self.text[self.name.start..start + first.len()].contains(char::is_lowercase);
        let is_directive = self.starts_line() && !has_more && !is_heading;
        let is_one_word = self.name().bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let is_noun = self.credential != Credential::Certain && (is_one_word || self.name().contains('-'));
        if is_directive && !(is_noun && harmless::is_common_word(first)) {
            return self.rest_of_line(start);
        }
        let is_punctuation = !first.contains(char::is_alphanumeric) && first.len() < 3;
        if first.starts_with("--") || (is_noun && first.starts_with('-')) {
            return Vec::new();
        }
        // A comment is a sentence, unless it is a directive that was switched off.
        let is_remark = self.is_in_comment() && !is_directive && !is_cryptic(first);
        if is_prose(rest, 1) || is_punctuation || is_remark {
            return self.in_sentence(start);
        }
        // `secret "db" not found` names an object.
        if (is_noun && OBJECT_NAME.is_match(first)) || (self.credential != Credential::Certain && !looks_made_up(first))
        {
            return Vec::new();
        }
        // In running text, `the token expires` is only a word that we do not know.
        let is_running_text = is_one_word && self.before().ends_with(' ') && has_more && !looks_made_up(first);
        if is_running_text && is_prose(rest[first.len()..].trim_start(), 1) && self.name().to_lowercase() != "password"
        {
            return self.in_sentence(start);
        }
        self.rest_of_line(start)
    }

    /// `The password of admin is ...`
    fn in_sentence(&self, start: usize) -> Vec<Found> {
        if self.credential != Credential::Certain && self.credential != Credential::SecretOrItsName {
            return Vec::new();
        }
        let values = self.after_connective(start);
        if !values.is_empty() {
            return values;
        }
        let words = self.text[start..self.line.end].split_inclusive(' ').take(8);
        let mut places = words.scan(start, |at, word| Some((std::mem::replace(at, *at + word.len()), word.trim_end())));
        let is_password = |word: &str| {
            is_cryptic(word) && word.contains(char::is_uppercase) && !word.contains(['"', '\'', '/', '=', '`'])
        };
        places.find(|(_, word)| is_password(word)).map(|(at, _)| self.rest_of_line(at)).unwrap_or_default()
    }

    fn after_connective(&self, mut start: usize) -> Vec<Found> {
        for _ in 0..3 {
            let Some(connective) = CONNECTIVE.first(&self.text[start..self.line.end]) else { break };
            start += connective.end;
            let rest = self.text[start..self.line.end].trim_end();
            let first = rest.split([' ', '\t']).next().unwrap_or_default();
            if rest.is_empty() && self.text[..start].trim_end().ends_with(':') {
                return self.below();
            }
            let is_last_word = first == rest && !is_prose(rest, 1) && self.credential == Credential::Certain;
            let is_odd = if self.is_in_comment() { is_cryptic(first) } else { looks_made_up(first) || is_last_word };
            let is_value = is_odd && !first.contains("://") && !rest.starts_with("//");
            if is_value && !(self.credential == Credential::SecretOrItsName && OBJECT_NAME.is_match(first)) {
                return self.rest_of_line(start);
            }
        }
        Vec::new()
    }
}

/// Whether the text begins with so many everyday words.
fn is_prose(text: &str, count: usize) -> bool {
    let start: String = text.chars().take(80).collect();
    let words = start.split_whitespace().take(count).map(|word| word.trim_matches(['.', ',', ':', ';', '(', ')']));
    words.filter(|word| harmless::is_message_word(word)).count() == count
}

/// In quotes, or with letters and then digits, as no word of a sentence is.
fn is_cryptic(word: &str) -> bool {
    let has_digits = word.starts_with(char::is_alphabetic) && word.contains(|c: char| c.is_ascii_digit());
    word.starts_with(['"', '\'']) || (has_digits && word.len() > 6 && !word.starts_with("base64"))
}

/// Quoted, or with digits, symbols or capitals where no word has them.
fn looks_made_up(word: &str) -> bool {
    let word = word.trim_matches(['.', ',', ':', ';', '(', ')', '`']);
    let is_word = word.chars().skip(1).all(|c| c.is_lowercase() || c == '\'') && !word.starts_with(['"', '\'']);
    let is_small_number = word.len() < 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    !is_word && !is_small_number && !harmless::is_made_of(word, harmless::is_message_word)
}
