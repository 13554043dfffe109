//! Builds a tree from a full YAML parser's events: anchors, merges, tags and all.

use std::borrow::Cow;
use std::collections::HashMap;

use granit_parser::{Event, Parser, ScalarStyle, ScanError, StrInput, options};

use super::{leniency, scalar};
use crate::value::{Map, SyntaxError, Text, TreeLimits, Value};

/// Set to read as Go's parser does, which descends from libyaml. Depth is bounded by our own limit.
pub fn parser(text: &str) -> Parser<'_, StrInput<'_>> {
    let like_go = options! {
    block_scalar_eof_without_line_feed: true,
    bom_inside_document_as_content: true,
    flow_nesting_limit: usize::MAX,
    block_nesting_limit: usize::MAX,
    };
    Parser::new_from_str_with_options(text, like_go)
}

/// Each costs another reading of the text.
const MOST_RESPELLINGS: usize = 200;

pub fn parse(text: &str, limits: TreeLimits) -> Result<Value, SyntaxError> {
    let mut text = Cow::Borrowed(text);
    let mut respellings = 0;
    loop {
        let mut builder =
            Builder { parser: parser(&text), anchors: HashMap::new(), copied: 0, line: 1, limits, fault: None };
        let result = document(&mut builder);
        let fault = builder.fault.take().filter(|_| respellings < MOST_RESPELLINGS);
        drop(builder);
        let Some(respelt) = fault.and_then(|fault| leniency::respell(&text, &fault)) else { return result };
        text = Cow::Owned(respelt);
        respellings += 1;
    }
}

fn document(builder: &mut Builder) -> Result<Value, SyntaxError> {
    let mut document = Value::Null;
    loop {
        match builder.next()? {
            Event::StreamEnd { .. } => return Ok(document),
            event if event.is_node() => match builder.node(event, 0)? {
                Value::Null => {}
                value if document.is_null() => document = value,
                _ => return Err(builder.error("a second document follows without a separator line".into())),
            },
            _ => {}
        }
    }
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Value>,
    copied: usize,
    line: usize,
    limits: TreeLimits,
    /// What the parser stopped at.
    fault: Option<ScanError>,
}

impl<'a> Builder<'a> {
    fn next(&mut self) -> Result<Event<'a>, SyntaxError> {
        match self.parser.next_event() {
            None => Err(self.error("the document ends inside a value".into())),
            Some(Err(fault)) => {
                let fault = self.fault.insert(fault);
                Err(SyntaxError { line: fault.marker().line(), message: fault.info() })
            }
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
            Event::Scalar { value: text, style, anchor_id, tag, .. } => {
                let is_string = tag.map_or(!matches!(style, ScalarStyle::Plain { .. }), |tag| {
                    matches!(tag.suffix(), "str" | "binary")
                });
                (anchor_id, if is_string { Value::from(&*text) } else { scalar::resolve(&text) })
            }
            Event::SequenceStart { anchor_id, .. } => (anchor_id, self.list(depth)?),
            Event::MappingStart { anchor_id, .. } => (anchor_id, self.map(depth)?),
            Event::Alias { anchor_id, .. } => {
                let value = self.anchors.get(&anchor_id).cloned().unwrap_or_default();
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
                Event::SequenceEnd { .. } => return Ok(Value::List(items.into())),
                event => items.push(self.node(event, depth + 1)?),
            }
        }
    }

    fn map(&mut self, depth: usize) -> Result<Value, SyntaxError> {
        let mut entries: Vec<(Text, Value)> = Vec::new();
        loop {
            let (key, merges) = match self.next()? {
                Event::MappingEnd { .. } => return Ok(Value::Map(Map::new(entries))),
                Event::Scalar { value: text, style: ScalarStyle::Plain { .. }, anchor_id: 0, tag: None, .. } => {
                    (scalar::key(&text), text == "<<")
                }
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
