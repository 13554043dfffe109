//! What reading a document drops without a word. In a file that a person wrote, that is a mistake.

use std::collections::HashSet;

use granit_parser::Event;

use super::events;

pub enum Lost {
    /// A later entry replaces an earlier one.
    Key(String),
    /// The `!` and what follows it are not part of the text.
    Tag,
}

/// With its line, from 1.
pub fn first_lost(text: &str) -> Option<(usize, Lost)> {
    // For each open map, its keys and whether a key comes next. None for a list.
    let mut levels: Vec<Option<(HashSet<String>, bool)>> = Vec::new();
    for (event, span) in events::parser(text).map_while(Result::ok) {
        if let Event::Scalar { tag: Some(_), .. } = &event {
            return Some((span.start.line(), Lost::Tag));
        }
        if let (true, Some(Some((keys, is_key)))) = (event.is_node(), levels.last_mut()) {
            if let (true, Event::Scalar { value, .. }) = (*is_key, &event)
                && !keys.insert(value.to_string())
            {
                return Some((span.start.line(), Lost::Key(value.to_string())));
            }
            *is_key = !*is_key;
        }
        match event {
            Event::MappingStart { .. } => levels.push(Some((HashSet::new(), true))),
            Event::SequenceStart { .. } => levels.push(None),
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => drop(levels.pop()),
            _ => {}
        }
    }
    None
}
