//! JSON in and out.

use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};
use serde::{Serialize, Serializer};

use super::{Select, SyntaxError, Text, TreeLimits, Unfinished, Value};

/// The deepest that jiter passes over by itself.
const DEEPEST_SKIP: usize = 200;

pub fn parse(text: &str, select: &Select, limits: TreeLimits) -> Result<Value, SyntaxError> {
    let mut builder = Builder { reader: Jiter::new(text.as_bytes()), limits, unfinished: Unfinished::new() };
    builder.document(select).map_err(|error| SyntaxError {
        line: 1 + text.bytes().take(error.index).filter(|byte| *byte == b'\n').count(),
        message: match error.error_type {
            JiterErrorType::JsonError(JsonErrorType::RecursionLimitExceeded) => SyntaxError::too_deep(limits),
            cause => cause.to_string(),
        },
    })
}

impl Value {
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    /// The tree of a result's JSON.
    pub fn of(result: &impl Serialize) -> Self {
        let limits = TreeLimits { depth: usize::MAX, ..TreeLimits::default() };
        parse(&serde_json::to_string(result).unwrap_or_default(), &Select::All, limits).unwrap_or_default()
    }

    /// For JSON held in a string, where anything unreadable counts as absent.
    pub fn from_json(text: &str) -> Option<Value> {
        parse(text, &Select::All, TreeLimits::default()).ok()
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Int(value) => out.serialize_i64(*value),
            Self::Float(value) => out.serialize_f64(*value),
            Self::Str(text) | Self::Masked(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items.iter()),
            Self::Map(map) => out.collect_map(map.iter()),
        }
    }
}

struct Builder<'a> {
    reader: Jiter<'a>,
    limits: TreeLimits,
    unfinished: Unfinished,
}

impl Builder<'_> {
    fn document(&mut self, select: &Select) -> Result<Value, JiterError> {
        let start = self.reader.peek()?;
        let value = self.value(start, select, 0)?;
        self.reader.finish().map(|()| value)
    }

    fn value(&mut self, start: Peek, select: &Select, depth: usize) -> Result<Value, JiterError> {
        let is_skipped = match start {
            Peek::Array | Peek::Object => matches!(select, Select::Unread) && self.limits.depth <= DEEPEST_SKIP,
            _ => !select.builds(),
        };
        match start {
            _ if is_skipped => self.reader.known_skip(start).map(|()| Value::Null),
            Peek::String => self.reader.known_str().map(Value::from),
            Peek::Array | Peek::Object if depth >= self.limits.depth => {
                Err(self.fault(JsonErrorType::RecursionLimitExceeded))
            }
            Peek::Array => self.list(select, depth + 1),
            Peek::Object => self.map(select, depth + 1),
            Peek::Null => self.reader.known_null().map(|()| Value::Null),
            Peek::True | Peek::False => self.reader.known_bool(start).map(Value::Bool),
            _ => number(self.reader.known_number_bytes(start)?)
                .ok_or_else(|| self.fault(JsonErrorType::NumberOutOfRange)),
        }
    }

    fn list(&mut self, select: &Select, depth: usize) -> Result<Value, JiterError> {
        let (first, mut next) = (self.unfinished.items.len(), self.reader.known_array()?);
        while let Some(start) = next {
            let item = self.value(start, select, depth)?;
            if select.builds() {
                self.unfinished.items.push(item);
            }
            next = self.reader.array_step()?;
        }
        Ok(if select.builds() { self.unfinished.list_from(first) } else { Value::Null })
    }

    fn map(&mut self, select: &Select, depth: usize) -> Result<Value, JiterError> {
        let (first, mut next) = (self.unfinished.entries.len(), self.reader.known_object()?);
        while let Some(key) = next {
            let inner = select.field(key);
            let kept_key = inner.builds().then(|| Text::from(key));
            let start = self.reader.peek()?;
            let value = self.value(start, inner, depth)?;
            if let Some(key) = kept_key {
                self.unfinished.entries.push((key, value));
            }
            next = self.reader.next_key()?;
        }
        Ok(if select.builds() { self.unfinished.map_from(first) } else { Value::Null })
    }

    fn fault(&self, cause: JsonErrorType) -> JiterError {
        JiterError { error_type: JiterErrorType::JsonError(cause), index: self.reader.current_index() }
    }
}

fn number(digits: &[u8]) -> Option<Value> {
    let text = str::from_utf8(digits).ok()?;
    let real = || text.parse().ok().filter(|real: &f64| real.is_finite()).map(Value::number);
    text.parse().ok().map(Value::Int).or_else(real)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_number_is_an_integer_however_it_is_written_if_it_fits() {
        let read = Value::from_json("[-0, 1e3, 2.0, 0.1, 9223372036854775807, 18446744073709551616]").unwrap();
        let (int, float) = (Value::Int, Value::Float);
        assert_eq!(read.items(), [int(0), int(1000), int(2), float(0.1), int(i64::MAX), float(2_f64.powi(64))]);
        assert_eq!(Value::from_json("1e999"), None);
    }

    #[test]
    fn a_fault_has_one_line_and_cause_whatever_is_selected() {
        for (text, line, cause) in [
            ("{\n\"a\": [1,\n]}", 3, "trailing comma"),
            ("{\n\"a\": x}", 2, "expected value"),
            ("{\n\"a\": \"b\nc\"}", 2, "control character"),
            ("{\"a\": \"\\ud800\"}", 1, "unexpected end of hex escape"),
            ("{\"a\": 1}\n}", 2, "trailing characters"),
            ("{\"a\": {", 1, "EOF while parsing an object"),
            ("", 1, "EOF while parsing a value"),
        ] {
            for select in [Select::All, Select::Nothing, Select::Unread] {
                let error = parse(text, &select, TreeLimits::default()).unwrap_err();
                assert!(error.line == line && error.message.starts_with(cause), "{text} {select:?} {error:?}");
            }
        }
    }

    #[test]
    fn a_raised_limit_on_depth_holds_for_parts_that_are_passed_over_too() {
        let text = "[".repeat(250) + &"]".repeat(250);
        for select in [Select::All, Select::Unread] {
            assert!(parse(&text, &select, TreeLimits::default()).unwrap_err().message.contains("raise --max-depth"));
            assert!(parse(&text, &select, TreeLimits { depth: 250, ..TreeLimits::default() }).is_ok());
        }
    }
}
