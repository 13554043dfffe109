//! Two texts side by side, as runs of lines. `compare.js` builds the same for the revisions that a reader chooses.

use similar::{DiffTag, TextDiff};

const MOST_LINES: usize = 200;
const CONTEXT_LINES: usize = 2;
/// Of a long line, so many characters show before, of and after the part that differs.
const LONGEST_PART: usize = 300;
const LONGEST_WORD: usize = 20;

#[derive(Default)]
pub struct Sides {
    pub runs: Vec<Run>,
    pub lines_left_out: usize,
}

pub struct Run {
    /// `same`, `changed`, or `skipped` between two hunks.
    pub class: &'static str,
    pub sides: [Vec<Line>; 2],
}

#[derive(Clone, Default)]
pub struct Line {
    pub before: String,
    /// What differs from the line opposite.
    pub marked: String,
    pub after: String,
}

impl Sides {
    pub fn new(old: &str, new: &str) -> Self {
        // Unlike `lines`, this keeps a carriage return, which may be all that differs.
        let [old, new] = [old, new].map(|text| Vec::from_iter(text.split_terminator('\n')));
        let (mut all, mut room) = (Self::default(), MOST_LINES);
        for (at, hunk) in TextDiff::from_slices(&old, &new).grouped_ops(CONTEXT_LINES).iter().enumerate() {
            if at > 0 && room > 0 {
                all.runs.push(Run { class: "skipped", sides: Default::default() });
            }
            for (tag, left, right) in hunk.iter().map(|step| step.as_tag_tuple()) {
                let (left, right) = (&old[left], &new[right]);
                let length = left.len().max(right.len());
                if room > 0 && length > 0 {
                    let class = if tag == DiffTag::Equal { "same" } else { "changed" };
                    all.runs.push(Run { class, sides: [lines(left, right, room), lines(right, left, room)] });
                }
                all.lines_left_out += length.saturating_sub(room);
                room = room.saturating_sub(length);
            }
        }
        all
    }
}

fn lines(own: &[&str], opposite: &[&str], most: usize) -> Vec<Line> {
    // Lines answer each other only where there are as many on each side.
    let opposite = if own.len() == opposite.len() { opposite } else { own };
    own.iter().zip(opposite).take(most).map(|(own, opposite)| Line::new(own, opposite)).collect()
}

impl Line {
    fn new(own: &str, opposite: &str) -> Self {
        let [own, opposite] = [own, opposite].map(|line| Vec::from_iter(line.replace('\r', "\u{240d}").chars()));
        if own == opposite {
            return Self { after: head(&own), ..Self::default() };
        }
        let shared_start = own.iter().zip(&opposite).take_while(|(a, b)| a == b).count();
        let rests = own[shared_start..].iter().rev().zip(opposite[shared_start..].iter().rev());
        let shared_end = own.len() - rests.take_while(|(a, b)| a == b).count();
        // Whole words are marked, so that 60 and 300 do not read as 6 and 30.
        let in_word = |c: &&char| c.is_ascii_alphanumeric();
        let start = shared_start - own[..shared_start].iter().rev().take(LONGEST_WORD).take_while(in_word).count();
        let end = shared_end + own[shared_end..].iter().take(LONGEST_WORD).take_while(in_word).count();
        let skipped = start.saturating_sub(LONGEST_PART);
        Self {
            before: cut(skipped) + &String::from_iter(&own[skipped..start]),
            marked: head(&own[start..end]),
            after: head(&own[end..]),
        }
    }
}

fn head(text: &[char]) -> String {
    String::from_iter(text.iter().take(LONGEST_PART)) + &cut(text.len().saturating_sub(LONGEST_PART))
}

fn cut(characters: usize) -> String {
    if characters == 0 { String::new() } else { format!("[{characters} more characters]") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_keeps_the_part_that_differs() {
        let line = |word: &str| format!("{}{word}{}", "é".repeat(400), "-".repeat(310));
        let sides = Sides::new(&line("a60s"), &line("a300s"));
        let Line { before, marked, after } = &sides.runs[0].sides[1][0];
        assert!(
            before.starts_with("[100 more characters]é")
                && marked == "a300s"
                && after.ends_with("-[10 more characters]")
        );
    }

    #[test]
    fn lines_past_the_limit_are_counted() {
        let sides = Sides::new("", &"line\n".repeat(250));
        assert_eq!((sides.runs[0].sides[1].len(), sides.lines_left_out), (200, 50));
    }
}
