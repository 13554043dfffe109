//! Trees keep no line numbers; the few that evidence needs are found by reading the text again.

use granit_parser::Event;

use super::{events, quick, scalar};
use crate::value::{Path, Step};

/// The line of each item of the list under a top-level key, in one reading.
pub fn item_lines(text: &str, key: &str) -> Vec<usize> {
    let (mut lines, mut depth, mut top_level_nodes, mut is_under_key) = (Vec::new(), 0, 0, false);
    for (event, span) in events::parser(text).map_while(Result::ok) {
        if event.is_node() && depth == 1 {
            if top_level_nodes % 2 == 0 {
                is_under_key = matches!(&event, Event::Scalar { value, .. } if value == key);
            }
            top_level_nodes += 1;
        } else if event.is_node() && depth == 2 && is_under_key {
            lines.push(span.start.line());
        }
        match event {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => depth += 1,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => depth -= 1,
            _ => {}
        }
    }
    lines
}

/// The line, from 1, of the deepest part of `path` that the text has. Works on JSON too.
/// The path must name list items by position.
pub fn line_of(text: &str, path: &Path) -> usize {
    match quick::offset_of(text, path) {
        Some(offset) => 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count(),
        None => line_by_events(text, path),
    }
}

/// Follows a path while the quick parser reads.
#[derive(Default)]
pub struct Seeker<'a> {
    path: &'a [Step],
    /// How many entries and items are open, and how many of those lie on the path.
    depth: usize,
    matched: usize,
    /// Of the last key or item on the path.
    pub offset: usize,
}

impl<'a> Seeker<'a> {
    pub fn new(path: &'a Path) -> Self {
        Self { path: &path.0, ..Self::default() }
    }

    /// An entry or an item begins at `offset`.
    pub fn enter(&mut self, offset: usize, is_meant: impl FnOnce(&Step) -> bool) {
        if self.matched == self.depth && self.path.get(self.depth).is_some_and(is_meant) {
            (self.matched, self.offset) = (self.matched + 1, offset);
        }
        self.depth += 1;
    }

    pub fn leave(&mut self) {
        self.depth -= 1;
        self.matched = self.matched.min(self.depth);
    }
}

pub(super) fn line_by_events(text: &str, path: &Path) -> usize {
    struct Level {
        is_map: bool,
        children: usize,
        on_path: bool,
        key_matches: bool,
    }
    let mut levels: Vec<Level> = Vec::new();
    let mut line = 1;
    for (event, span) in events::parser(text).map_while(Result::ok) {
        match event {
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => drop(levels.pop()),
            _ if event.is_node() => {
                let step = levels.len().checked_sub(1).and_then(|depth| path.0.get(depth));
                let on_path = levels.last_mut().is_none_or(|level| {
                    let position = level.children;
                    level.children += 1;
                    if level.is_map && position % 2 == 1 {
                        return level.key_matches;
                    }
                    level.key_matches = level.on_path
                        && match (step, &event) {
                            (Some(Step::Field(name)), Event::Scalar { value: key, .. }) if level.is_map => {
                                name == key || *name == scalar::key(key)
                            }
                            (Some(Step::Index(index)), _) => !level.is_map && *index == position,
                            _ => false,
                        };
                    if level.key_matches {
                        line = span.start.line();
                    }
                    level.key_matches
                });
                if let Event::MappingStart { .. } | Event::SequenceStart { .. } = event {
                    let is_map = matches!(event, Event::MappingStart { .. });
                    levels.push(Level { is_map, children: 0, on_path, key_matches: false });
                }
            }
            _ => {}
        }
    }
    line
}
