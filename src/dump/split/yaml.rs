//! Boundaries in block YAML, by indentation alone.

use super::anchors::Anchors;
use super::noise::{self, Noise};
use super::{Cut, Splitter};

/// The key of a line such as `kind: List`.
pub fn key_of(line: &str) -> Option<&str> {
    let (key, rest) = line.split_once(':')?;
    let key = key.trim_end().trim_matches(['"', '\'']);
    let plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-./".contains(c));
    (plain && (rest.is_empty() || rest.starts_with([' ', '\t']))).then_some(key)
}

fn is_dash(line: &[u8]) -> bool {
    matches!(line, [b'-'] | [b'-', b' ' | b'\r' | b'\n', ..])
}

/// Anything but a separator, one of a List's own fields, or a key that opens a block.
fn could_be_stray(line: &str) -> bool {
    let is_field = key_of(line).is_some_and(|key| line.ends_with(':') || ["apiVersion", "kind"].contains(&key));
    !is_field && !line.starts_with("---")
}

/// Standard error that landed inside a document becomes comments.
fn comment_out(text: &mut [u8], lines: &[usize]) {
    for at in lines {
        if let Some(first) = text.get_mut(*at) {
            *first = b'#';
        }
    }
}

impl Splitter<'_> {
    /// One document whose keys stand at `margin`. The items of a List are cut out one by one.
    pub(super) fn yaml_document(&mut self, margin: usize) {
        let mut keys: Vec<String> = Vec::new();
        let mut list: Option<(Vec<u8>, Option<Cut>)> = None;
        let (mut end, mut interruptions) = (0, Vec::new());
        while self.cursor.byte(end).is_some() && self.cursor.indent(end) == margin {
            let head = self.cursor.head_of_line(end + margin);
            let next = self.cursor.next_line(end);
            let continues = is_dash(head.as_bytes()) || head.starts_with('#');
            if let Some(noise) = noise::classify(&head, margin).filter(|_| !keys.is_empty()) {
                if list.is_some() || !self.interrupts(noise, end, &keys) {
                    break;
                }
                if noise == Noise::Refusal {
                    (self.emit)(Cut::Refusal(head));
                }
                interruptions.push(end);
                end = self.cursor.block_end(next, margin);
                continue;
            }
            match key_of(&head).filter(|_| !continues) {
                // `kubectl get >> file` writes no separator, so the first key coming round again starts a new document.
                Some(key) if keys.first().is_some_and(|first| first == key) => break,
                Some("apiVersion") if keys.iter().any(|key| key == "apiVersion") => break,
                Some("items") if head.ends_with(':') && list.is_none() => {
                    keys.push("items".into());
                    let first_item = self.cursor.block_end(next, margin + 8);
                    let column = self.cursor.indent(first_item);
                    if column >= margin && is_dash(self.cursor.peek(first_item + column, 2)) {
                        let mut envelope = self.cursor.take(end);
                        comment_out(&mut envelope, &interruptions);
                        self.cursor.advance(first_item - end);
                        (self.emit)(Cut::ListStart);
                        (list, end) = (Some((envelope, self.yaml_items(column))), 0);
                        continue;
                    }
                }
                Some(key) if keys.len() < 64 => keys.push(key.into()),
                None if !continues => {
                    let is_in_object = margin == 0 && list.is_none() && keys.iter().any(|key| key == "apiVersion");
                    let Some(rest) = is_in_object.then(|| self.after_wrapped_lines(end, &keys)).flatten() else {
                        break;
                    };
                    end = self.cursor.block_end(rest, margin);
                    continue;
                }
                _ => {}
            }
            end = self.cursor.block_end(next, margin);
        }
        let whole = self.cursor.is_sound() || self.cursor.byte(end).is_some();
        let Some((mut envelope, last_item)) = list else {
            let end = if end == 0 { self.cursor.next_line(0) } else { end };
            let indent = self.cursor.indent(end);
            let in_list = indent + 2 == margin && is_dash(self.cursor.peek(end + indent, 2));
            if in_list && keys.iter().any(|key| key == "metadata") {
                self.broken("skipped an object whose start is missing".into());
                return self.cursor.advance(end);
            }
            let document = self.block(end, &interruptions);
            return if whole {
                (self.emit)(document)
            };
        };
        // kubectl writes a List's kind after its items, so without one the last item may lack its end.
        let has = |name: &str| keys.iter().any(|key| key == name);
        let cut_off = (has("apiVersion") && !has("kind")) || (!whole && end == 0);
        envelope.extend(self.cursor.take(end));
        if cut_off {
            return self.cut_short();
        }
        for cut in last_item.into_iter().chain([self.list_end(envelope)]) {
            (self.emit)(cut);
        }
    }

    /// Whether the line at `at` is standard error's, and the document with these keys goes on after it.
    fn interrupts(&mut self, noise: Noise, mut at: usize, keys: &[String]) -> bool {
        const MOST_LINES: usize = 32;
        let mut next = Some(noise);
        for _ in 0..MOST_LINES {
            if !matches!(next, Some(Noise::Warning | Noise::Refusal | Noise::EmptyAnswer)) {
                return false;
            }
            at = self.cursor.next_line(at);
            let head = self.cursor.head_of_line(at);
            next = noise::classify(&head, 0);
            if next.is_none() {
                let is_new = |key: &str| key != "apiVersion" && keys.iter().all(|seen| seen != key);
                return head.starts_with([' ']) || head.starts_with("- ") || key_of(&head).is_some_and(is_new);
            }
        }
        false
    }

    /// Where an object goes on after stray lines, such as the ends of wrapped ones. They stay in it, so that it is
    /// reported as broken and not read in part.
    fn after_wrapped_lines(&mut self, start: usize, keys: &[String]) -> Option<usize> {
        const LONGEST: usize = 2 << 20;
        let mut at = start;
        while at - start < LONGEST {
            let head = self.cursor.head_of_line(at);
            if head.is_empty() || head == "{" || head.starts_with("---") || noise::classify(&head, 0).is_some() {
                return None;
            }
            let key = key_of(head.trim_start_matches([' ', '-']));
            if let Some(key) = key {
                let is_due =
                    ["kind", "metadata", "spec", "status"].contains(&key) && keys.iter().all(|seen| seen != key);
                return (head.starts_with(' ') || is_due).then_some(at);
            }
            at = self.cursor.next_line(at);
        }
        None
    }

    /// A document that is a bare list.
    pub(super) fn yaml_array(&mut self, column: usize) {
        let before = self.cursor.line;
        (self.emit)(Cut::ListStart);
        match self.yaml_items(column).filter(|_| self.cursor.is_sound()) {
            Some(last_item) => {
                let end = self.list_end(Vec::new());
                (self.emit)(last_item);
                (self.emit)(end);
            }
            None => (self.emit)(Cut::ListEnd(None)),
        }
        if self.cursor.line == before {
            self.cursor.skip_line();
        }
    }

    /// Emits each item but the last, which only the caller can tell to be whole.
    fn yaml_items(&mut self, column: usize) -> Option<Cut> {
        let (mut last, mut anchors) = (None, Anchors::new(self.limits));
        while self.cursor.indent(0) == column && is_dash(self.cursor.peek(column, 2)) {
            if let Some(item) = last.take() {
                (self.emit)(item);
            }
            anchors.resolve(last.insert(self.yaml_item(column)));
        }
        last
    }

    fn yaml_item(&mut self, column: usize) -> Cut {
        let (mut end, mut interruptions) = (0, Vec::new());
        loop {
            let next = self.cursor.next_line(end);
            end = self.cursor.block_end(next, column);
            let indent = self.cursor.indent(end);
            if self.cursor.byte(end).is_none() || is_dash(self.cursor.peek(end + indent, 2)) {
                break;
            }
            let head = self.cursor.head_of_line(end + indent);
            match noise::classify(&head, indent) {
                Some(Noise::Refusal) => (self.emit)(Cut::Refusal(head)),
                Some(Noise::Warning | Noise::EmptyAnswer) => {}
                _ if head.starts_with('#') => continue,
                // A stray line inside the list stays in its item, which is then reported as broken.
                None if could_be_stray(&head) && self.list_goes_on(end, column) => continue,
                _ => break,
            }
            interruptions.push(end);
        }
        self.block(end, &interruptions)
    }

    fn block(&mut self, length: usize, interruptions: &[usize]) -> Cut {
        let open_ended = self.cursor.data().get(..length).is_some_and(|text| !text.ends_with(b"\n"));
        let mut block = self.document(length, open_ended);
        if let Cut::Document { bytes, offset, .. } = &mut block
            && !interruptions.is_empty()
        {
            comment_out(bytes, interruptions);
            *offset = None;
        }
        block
    }

    fn list_goes_on(&mut self, line: usize, column: usize) -> bool {
        let next = self.cursor.next_line(line);
        let indent = self.cursor.indent(next);
        indent > column || (indent == column && is_dash(self.cursor.peek(next + indent, 2)))
    }
}
