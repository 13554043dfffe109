//! What other tools leave in place of a value that they hide.

use std::sync::LazyLock;

use regex::Regex;

use super::{Select, SyntaxError, TreeLimits, Value, encoding};

/// U+FFFD stands where a file's bytes were not UTF-8.
const MARKS: &str = r"\*\*\*(HIDDEN|TOKEN_\w+)\*\*\*|REDACTED|[<\[]redacted[>\]]|\x{FFFD}";

static MARK: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(MARKS).ok());

pub fn has_mark(text: &str) -> bool {
    MARK.as_ref().is_some_and(|mark| mark.is_match(text))
}

/// The text that `live` holds, if each mask's word in it is one that `stated` has too, and so the chart's own.
pub fn as_charts_text(stated: &Value, live: &Value) -> Option<Value> {
    let count = |value: &Value| MARK.as_ref().map_or(0, |mark| mark.find_iter(&value.text()).count());
    let is_own = stated.as_str().is_some() && live.is_masked() && (1..=count(stated)).contains(&count(live));
    // A mask of the whole value says nothing, unless that is all that the chart states.
    let is_whole = MARK.as_ref().and_then(|mark| Some(mark.find(&live.text())?.len())) == Some(live.text().len());
    (is_own && (!is_whole || stated.text() == live.text())).then(|| Value::from(&*live.text()))
}

/// Reads a document in which a mask is an unknown value, even where it broke the syntax.
pub fn parse(text: &str, select: &Select, limits: TreeLimits) -> Result<Value, SyntaxError> {
    parse_with(super::parse, text, true, select, limits)
}

type Parser = fn(&str, &Select, TreeLimits) -> Result<Value, SyntaxError>;

/// `may_have_mark` spares a second search of a text that is known to have none.
pub fn parse_with(
    parser: Parser,
    text: &str,
    may_have_mark: bool,
    select: &Select,
    limits: TreeLimits,
) -> Result<Value, SyntaxError> {
    let parsed = parser(text, select, limits);
    if !may_have_mark || !has_mark(text) {
        return parsed;
    }
    let mut value = parsed.or_else(|error| parser(&mend(text), select, limits).map_err(|_| error))?;
    mark(&mut value, &has_mark);
    Ok(value)
}

/// Turns each string that `hidden` accepts into an unknown value.
pub fn mark(value: &mut Value, hidden: &impl Fn(&str) -> bool) {
    match value {
        Value::Str(text) if hidden(text) => *value = Value::Masked(std::mem::take(text)),
        // An unquoted [REDACTED] reads as a list.
        Value::List(items) if matches!(items.as_slice(), [only] if only.str().eq_ignore_ascii_case("REDACTED")) => {
            *value = Value::Masked("[REDACTED]".into());
        }
        _ => value.children_mut().for_each(|(_, child)| mark(child, hidden)),
    }
}

/// Whether a Secret's encoded value is a mask. `oc adm inspect` writes "12 bytes long", in valid base64.
pub fn hides_secret(encoded: &str) -> bool {
    let is_mask = |text: &str| {
        has_mark(text)
            || text.strip_suffix(" bytes long").is_some_and(|size| size.parse::<u64>().is_ok())
            || (text.len() > 2 && text.bytes().all(|byte| byte == b'*'))
    };
    encoded.len() < 80 && (is_mask(encoded) || encoding::text_from_base64(encoded).is_some_and(|text| is_mask(&text)))
}

/// Quotes masked scalars, and blanks the block whose `|` a mask overwrote. Line numbers stay.
fn mend(text: &str) -> String {
    let mut mended = String::with_capacity(text.len());
    let mut orphaned_below = None;
    for line in text.lines() {
        let indent = line.len() - line.trim_start().len();
        if orphaned_below.is_some_and(|column| indent > column || line.trim().is_empty()) {
            mended.push('\n');
            continue;
        }
        orphaned_below = None;
        let column = line.len() - line.trim_start_matches([' ', '-']).len();
        let (lead, rest) = line.split_at(column);
        let quoted = |part: &str| match part.starts_with(['*', '[']) && has_mark(part) {
            true => Value::from(part).to_json(),
            false => part.to_string(),
        };
        let rest = match rest.split_once(": ") {
            Some((key, value)) => {
                orphaned_below = (value.starts_with(['*', '[', '<']) && has_mark(value)).then_some(column);
                format!("{}: {}", quoted(key), quoted(value))
            }
            None => rest.strip_suffix(':').map_or_else(|| quoted(rest), |key| quoted(key) + ":"),
        };
        mended.extend([lead, &rest, "\n"]);
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_that_break_the_yaml_become_unknown_values() {
        let text = "ip: ***HIDDEN***\nfile: [REDACTED]\n  left: over\nkept: 1\nto:\n- ***HIDDEN***\n";
        let value = parse(text, &Select::All, TreeLimits::default()).unwrap();
        assert!(value["ip"].is_masked() && value["file"].is_masked() && value["to"].items()[0].is_masked());
        assert_eq!(value["kept"], Value::Int(1));
    }

    #[test]
    fn an_elided_secret_is_told_from_a_real_one() {
        assert!(hides_secret(&encoding::to_base64("2748 bytes long")));
        assert!(!hides_secret(&encoding::to_base64("many bytes long")));
    }
}
