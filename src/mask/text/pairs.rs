//! A credential that stands apart from its name: in an XML element, a `value` field, or a list's next item.

use std::ops::Range;

use super::Found;
use super::named::Mention;
use super::value::{indent, line_end, lines_after, on_line};
use crate::mask::pattern::Pattern;

static VALUE_LABEL: Pattern = Pattern::new(r#"(?i-u)(?:\bvalue\\*["']?[ \t]*[:=>]|<string>)[ \t]*"#);

impl Mention<'_> {
    /// XML: `<password>`, or `<entry key="password">`.
    pub(super) fn element(&self, closed: usize) -> Vec<Found> {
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
    pub(super) fn labelled_value(&self) -> Option<Vec<Found>> {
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
    pub(super) fn next_item(&self) -> Vec<Found> {
        let Some(next) = lines_after(self.text, self.line.end).next() else { return Vec::new() };
        let item = self.text[next.clone()].trim_start().strip_prefix("- ");
        let value = item.filter(|item| !item.trim_start_matches(['"', '\'']).starts_with('-'));
        value
            .and_then(|value| on_line(self.text, next.end - value.len()..next.end, self.credential))
            .into_iter()
            .collect()
    }
}
