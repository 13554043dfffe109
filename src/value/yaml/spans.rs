//! Where each scalar of a document is written, so that one can be replaced and all else kept.

use std::ops::Range;

use granit_parser::{Event, ScalarStyle};

use super::{events, scalar};
use crate::value::{Path, Step, Text, Value};

/// A scalar or an alias in the text.
pub struct Written {
    /// With its quotes, or from the `|` of a block to the end of its last line.
    pub span: Range<usize>,
    pub role: Role,
    pub is_literal_block: bool,
}

pub enum Role {
    Key(Text),
    /// A path may lead elsewhere in the tree, or nowhere, where a key is repeated or merged.
    Value(Path, Value),
    Alias(Path),
}

/// In the order of the text. None if it is not YAML, or has a key that is no scalar.
pub fn scalars(text: &str) -> Option<Vec<Written>> {
    // For each open collection, whether it is a map, and how many nodes it has had.
    let (mut levels, mut path) = (Vec::<(bool, usize)>::new(), Path::default());
    let mut found = Vec::<Written>::new();
    for event in events::parser(text) {
        let (event, span) = event.ok()?;
        if let Event::MappingEnd { .. } | Event::SequenceEnd { .. } = event {
            levels.pop();
        }
        if !event.is_node() {
            continue;
        }
        let depth = levels.len();
        let (is_map, count) =
            levels.last_mut().map_or((false, 0), |(is_map, count)| (*is_map, std::mem::replace(count, *count + 1)));
        let is_key = is_map && count % 2 == 0;
        if depth > 0 && (is_key || !is_map) {
            path.0.truncate(depth - 1);
            path.0.extend((!is_map).then_some(Step::Index(count)));
        }
        let mut span = span.byte_range()?;
        let (role, style) = match event {
            Event::Scalar { value, style, .. } if is_key => {
                path.0.push(Step::Field(if matches!(style, ScalarStyle::Plain { .. }) {
                    scalar::key(&value)
                } else {
                    (*value).into()
                }));
                (Role::Key((*value).into()), None)
            }
            _ if is_key => return None,
            Event::Scalar { value, style, .. } => {
                let value = if matches!(style, ScalarStyle::Plain { .. }) {
                    scalar::resolve(&value)
                } else {
                    Value::from(&*value)
                };
                (Role::Value(path.clone(), value), Some(style))
            }
            Event::Alias { .. } => (Role::Alias(path.clone()), None),
            _ => {
                levels.push((matches!(event, Event::MappingStart { .. }), 0));
                continue;
            }
        };
        let done = found.last().map_or(0, |last| last.span.end);
        if matches!(&role, Role::Value(_, Value::Null)) {
            continue;
        }
        if matches!(style, Some(ScalarStyle::Literal { .. } | ScalarStyle::Folded { .. })) {
            span = block_indicator(text, done..span.end)?..text.get(..span.end)?.trim_end().len();
        }
        text.get(done..span.start)?;
        text.get(span.clone())?;
        found.push(Written { span, role, is_literal_block: matches!(style, Some(ScalarStyle::Literal { .. })) });
    }
    Some(found)
}

/// The first `|` or `>` outside a comment.
fn block_indicator(text: &str, within: Range<usize>) -> Option<usize> {
    let mut start = within.start;
    for line in text.get(within)?.split_inclusive('\n') {
        if let Some(at) = line.find(['|', '>', '#']).filter(|at| !line[*at..].starts_with('#')) {
            return Some(start + at);
        }
        start += line.len();
    }
    None
}
