//! Builds a tree from a full YAML parser's events: anchors, merges, tags and all.

use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, StrInput};

use super::scalar;
use crate::value::{Map, SyntaxError, Text, TreeLimits, Value};

pub fn parse(text: &str, limits: TreeLimits) -> Result<Value, SyntaxError> {
    let mut builder =
        Builder { parser: Parser::new_from_str(text), anchors: HashMap::new(), copied: 0, line: 1, limits };
    loop {
        match builder.next()? {
            Event::StreamStart | Event::DocumentStart(_) => {}
            Event::StreamEnd => return Ok(Value::Null),
            event => {
                let value = builder.node(event, 0)?;
                // Text after the document's last value is an error too.
                while !matches!(builder.next()?, Event::StreamEnd | Event::DocumentStart(true)) {}
                return Ok(value);
            }
        }
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    copied: usize,
    line: usize,
    limits: TreeLimits,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<Event<'a>, SyntaxError> {
        match self.parser.next_event() {
            None => Ok(Event::StreamEnd),
            Some(Err(error)) => Err(SyntaxError { line: error.marker().line(), message: error.info().into() }),
            Some(Ok((event, span))) => {
                self.line = span.start.line();
                Ok(event)
            }
        }
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError { line: self.line, message }
    }

    fn node(&mut self, event: Event<'a>, depth: usize) -> Result<Value, SyntaxError> {
        if depth > self.limits.depth {
            return Err(self.error(SyntaxError::too_deep(self.limits)));
        }
        let (anchor, value) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                let is_string = tag.map_or(style != ScalarStyle::Plain, |tag| matches!(&*tag.suffix, "str" | "binary"));
                (anchor, if is_string { Value::from(&*text) } else { scalar::resolve(&text) })
            }
            Event::SequenceStart(anchor, _) => (anchor, self.list(depth)?),
            Event::MappingStart(anchor, _) => (anchor, self.map(depth)?),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.charge(&value, depth)?;
                (0, value)
            }
            _ => return Err(self.error("the document ends inside a value".into())),
        };
        if anchor != 0 {
            self.charge(&value, depth)?;
            self.anchors.insert(anchor, value.clone());
        }
        Ok(value)
    }

    /// Counts a copy against the limits, long strings by their size.
    fn charge(&mut self, value: &Value, depth: usize) -> Result<(), SyntaxError> {
        self.copied += 1 + value.str().len() / 64;
        if depth > self.limits.depth {
            return Err(self.error(SyntaxError::too_deep(self.limits)));
        }
        if self.copied > self.limits.alias_nodes {
            let limit = self.limits.alias_nodes;
            return Err(self.error(format!("aliases expand to over {limit} values; raise --max-aliases to read it")));
        }
        self.copied += value.entries().map(|(key, _)| key.len() / 64).sum::<usize>();
        let mut children = value.items().iter().chain(value.entries().map(|(_, child)| child));
        children.try_for_each(|child| self.charge(child, depth + 1))
    }

    fn list(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut items = Vec::new();
        loop {
            match self.next()? {
                Event::SequenceEnd => return Ok(Value::List(items)),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut entries: Vec<(Text, Value)> = Vec::new();
        loop {
            let (key, merges) = match self.next()? {
                Event::MappingEnd => return Ok(Value::Map(Map::new(entries))),
                Event::Scalar(text, ScalarStyle::Plain, 0, None) => (scalar::key(&text), text == "<<"),
                event => (self.node(event, depth + 1)?.text().into(), false),
            };
            let event = self.next()?;
            let value = self.node(event, depth + 1)?;
            if merges {
                // Of several merged maps the first wins, so it goes in last.
                let sources = value.items().iter().rev().chain([&value]);
                entries.extend(sources.flat_map(Value::entries).map(|(key, value)| (key.into(), value.clone())));
            } else {
                entries.push((key, value));
            }
        }
    }
}
