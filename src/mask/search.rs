//! Finds known values in a text: whole in any escaping, or cut short.

use std::collections::BTreeSet;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::escapes::Skeleton;
use super::harmless;

/// Shorter values occur by chance.
const SHORTEST: usize = 4;
/// A shorter value must stand as a word of its own.
const SHORTEST_WITHIN_A_WORD: usize = 8;
/// How much of a value counts as that value, unless an ellipsis shows that it was cut.
const SHORTEST_PART: usize = 12;
const PIECE: usize = 6;

/// The work of a search does not grow with the number of values.
#[derive(Clone, Debug, Default)]
pub struct Index {
    /// Each value's skeleton, with the symbols that the value has before and after it.
    wholes: HashMap<Box<[u8]>, (usize, usize)>,
    /// Their lengths by their first bytes.
    lengths: HashMap<[u8; SHORTEST], BTreeSet<usize>>,
    /// The skeletons that count in part too, and where in which of them a piece lies.
    divisible: Vec<Box<[u8]>>,
    pieces: HashMap<[u8; PIECE], Vec<(u32, u32)>>,
    /// Values that are nearly all symbols.
    symbols: HashSet<Box<str>>,
}

impl Index {
    pub fn add(&mut self, value: &str, in_part: bool) {
        for reading in Skeleton::readings(value) {
            let Some(start) = reading.bytes.first_chunk() else {
                self.symbols.extend((value.len() >= SHORTEST).then(|| value.into()));
                continue;
            };
            let letters = reading.source(0..reading.bytes.len());
            self.lengths.entry(*start).or_default().insert(reading.bytes.len());
            let is_new =
                self.wholes.insert(reading.bytes[..].into(), (letters.start, value.len() - letters.end)).is_none();
            if is_new && in_part && reading.bytes.len() > PIECE {
                self.add_pieces(&reading.bytes);
            }
        }
    }

    fn add_pieces(&mut self, skeleton: &[u8]) {
        // Tokens of one issuer share their start, and one of them will do to recognise it.
        const MOST_SHARING: usize = 4;
        let (last, stride) = (skeleton.len() - PIECE, if skeleton.len() > 256 { 4 * PIECE } else { PIECE });
        for at in (0..last).step_by(stride).chain([last]) {
            let Some(piece) = skeleton[at..].first_chunk() else { continue };
            let places = self.pieces.entry(*piece).or_default();
            if places.len() < MOST_SHARING {
                places.push((self.divisible.len() as u32, at as u32));
            }
        }
        self.divisible.push(skeleton.into());
    }

    pub fn is_empty(&self) -> bool {
        self.wholes.is_empty() && self.symbols.is_empty()
    }

    /// `readings` are those of `text`.
    pub fn find(&self, text: &str, readings: &[Skeleton], found: &mut Vec<Range<usize>>) {
        for symbols in &self.symbols {
            found.extend(text.match_indices(&**symbols).map(|(at, _)| at..at + symbols.len()));
        }
        for reading in readings {
            let mut covered = 0;
            for at in 0..reading.bytes.len() {
                if let Some((end, whole)) = self.whole_at(text, reading, at, covered) {
                    covered = end;
                    found.push(whole);
                } else if at >= covered
                    && let Some(part) = self.part_at(text, reading, at)
                {
                    covered = part.end;
                    found.push(reading.source(part));
                }
            }
        }
    }

    /// The longest value that starts here and ends after `covered`: its end in the skeleton, and its place in the text.
    fn whole_at(&self, text: &str, reading: &Skeleton, at: usize, covered: usize) -> Option<(usize, Range<usize>)> {
        let lengths = self.lengths.get(reading.bytes[at..].first_chunk::<SHORTEST>()?)?;
        lengths.iter().rev().map(|length| at + length).filter(|end| *end > covered).find_map(|end| {
            let (lead, tail) = self.wholes.get(reading.bytes.get(at..end)?)?;
            if end - at < SHORTEST_WITHIN_A_WORD && !(reading.is_boundary(at) && reading.is_boundary(end)) {
                return None;
            }
            let letters = reading.source(at..end);
            // A short word is one part of many names and paths.
            let joins = ['-', '_', '/'];
            let is_joined = text[..letters.start].ends_with(joins) || text[letters.end..].starts_with(joins);
            if is_joined
                && end - at < SHORTEST_WITHIN_A_WORD
                && reading.bytes[at..end].iter().all(u8::is_ascii_lowercase)
            {
                return None;
            }
            let is_symbol = |byte: &u8| byte.is_ascii_punctuation() && !b"\"'\\".contains(byte);
            let before = text[..letters.start].bytes().rev().take(*lead).take_while(is_symbol).count();
            let mut after = 0;
            for _ in 0..*tail {
                after += match &text.as_bytes()[letters.end + after..] {
                    [b'%', high, low, ..] if high.is_ascii_hexdigit() && low.is_ascii_hexdigit() => 3,
                    [byte, ..] if is_symbol(byte) => 1,
                    _ => break,
                };
            }
            Some((end, letters.start - before..letters.end + after))
        })
    }

    /// A part of a value around the piece that starts here, as a range of the skeleton.
    fn part_at(&self, text: &str, reading: &Skeleton, at: usize) -> Option<Range<usize>> {
        let bytes = &reading.bytes;
        let places = self.pieces.get(bytes[at..].first_chunk::<PIECE>()?)?;
        places.iter().find_map(|(value, offset)| {
            let (head, rest) = self.divisible[*value as usize].split_at(*offset as usize);
            let back = bytes[..at].iter().rev().zip(head.iter().rev()).take_while(|(a, b)| a == b).count();
            let forward = bytes[at..].iter().zip(rest).take_while(|(a, b)| a == b).count();
            let mut part = at - back..at + forward;
            let source = reading.source(part.clone());
            let is_cut = ["...", "…"].iter().any(|mark| {
                text[..source.start].trim_end_matches('|').ends_with(mark)
                    || text[source.clone()].contains(mark)
                    || text[source.end..].trim_start_matches(['|', '-', '_']).starts_with(mark)
            });
            // `postgres-password` is a key's name, even if some password begins so.
            let is_everyday = |word: &str| harmless::is_made_of(word, harmless::is_common_word);
            let is_telling = part.len() >= SHORTEST_PART && !text[source].split(' ').all(is_everyday);
            if !is_cut && !is_telling {
                return None;
            }
            while !reading.is_boundary(part.start) {
                part.start -= 1;
            }
            while !reading.is_boundary(part.end) {
                part.end += 1;
            }
            Some(part)
        })
    }
}
