//! A credential's name with only a space after it: a directive, a flag, or a word in a sentence.

use super::Found;
use super::named::Mention;
use super::value::entries;
use crate::mask::harmless;
use crate::mask::keys::{self, Credential};
use crate::mask::pattern::Pattern;

/// In a sentence about a password, what comes after one of these is the password.
static CONNECTIVE: Pattern = Pattern::new(r"^[^:=]{0,60}?(?:[:=]|(?-u:\b)(?:is|was|to|as|be)(?-u:\b):?)[ \t]*");
static OBJECT_NAME: Pattern = Pattern::new(r#"^\\*["']?[a-z0-9][a-z0-9./-]*\\*["']?[.,:;)]*$"#);

impl Mention<'_> {
    /// Only a space follows the name, as in a command, a directive or a sentence.
    pub(super) fn after_space(&self, start: usize) -> Vec<Found> {
        let rest = self.text[start..self.line.end].trim_end();
        if rest.ends_with('{') && keys::lists_users(self.name()) {
            return self.users_below();
        }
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
        let is_noun = !self.credential.is_certain() && (is_one_word || self.name().contains('-'));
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
        if (is_noun && OBJECT_NAME.is_match(first)) || (!self.credential.is_certain() && !looks_made_up(first)) {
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
    pub(super) fn in_sentence(&self, start: usize) -> Vec<Found> {
        if !self.credential.is_certain() && self.credential != Credential::SecretOrItsName {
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
            let is_last_word = first == rest && !is_prose(rest, 1) && self.credential.is_certain();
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
pub(super) fn is_prose(text: &str, count: usize) -> bool {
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
