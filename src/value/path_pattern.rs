//! A path as a user types it.

use std::str::FromStr;

use super::{Path, Step, Value};

/// Written as a `Path` displays itself. A `*` stands for any field or item, and an item may be left out.
#[derive(Clone, Debug)]
pub struct PathPattern(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Field(String),
    /// What stands between the brackets.
    Item(String),
}

impl FromStr for PathPattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        parts_of(text).map(Self).ok_or("expected a path such as spec.containers[name=app].image or data[\"app.conf\"]")
    }
}

fn parts_of(text: &str) -> Option<Vec<Part>> {
    let (mut parts, mut rest) = (Vec::new(), text.trim_start_matches('.'));
    while !rest.is_empty() {
        let (part, length) = if rest.starts_with("[\"") {
            let end = rest.find("\"]")?;
            (Part::Field(Value::from_json(&rest[1..=end])?.str().into()), end + 2)
        } else if let Some(inside) = rest.strip_prefix('[') {
            let end = inside.find(']')?;
            (Part::Item(inside[..end].into()), end + 2)
        } else {
            let end = Some(rest.find(['.', '[']).unwrap_or(rest.len())).filter(|end| *end > 0)?;
            (Part::Field(rest[..end].into()), end)
        };
        parts.push(part);
        rest = &rest[length..];
        rest = rest.strip_prefix('.').unwrap_or(rest);
    }
    Some(parts)
}

impl PathPattern {
    /// Whether the path lies within it, or it within the path.
    pub fn overlaps(&self, path: &Path) -> bool {
        agree(&self.0, &path.0, true)
    }

    /// Whether the path lies within it.
    pub fn covers(&self, path: &Path) -> bool {
        agree(&self.0, &path.0, false)
    }
}

fn agree(parts: &[Part], steps: &[Step], may_end_early: bool) -> bool {
    let (Some(part), Some((step, further))) = (parts.first(), steps.split_first()) else {
        return parts.is_empty() || may_end_early;
    };
    let taken = match (part, step) {
        (Part::Field(any) | Part::Item(any), _) if any == "*" => Some(1),
        // A key with dots in it may be typed without its brackets.
        (Part::Field(_), Step::Field(key)) => {
            let words: Vec<_> = key.split('.').collect();
            let typed = |at: usize, word: &str| matches!(parts.get(at), Some(Part::Field(name)) if name == word);
            let is_spelled_out = words.iter().enumerate().all(|(at, word)| typed(at, word));
            if typed(0, key) { Some(1) } else { is_spelled_out.then_some(words.len()) }
        }
        (Part::Field(_), _) => Some(0),
        (Part::Item(inside), Step::Index(index)) => (*inside == index.to_string()).then_some(1),
        (Part::Item(inside), Step::Item(keys)) => {
            let has =
                |pair: &str| keys.iter().any(|key| pair == key.value || pair == format!("{}={}", key.name, key.value));
            inside.split(',').all(has).then_some(1)
        }
        (Part::Item(_), Step::Field(_)) => None,
    };
    taken.is_some_and(|taken| agree(&parts[taken..], further, may_end_early))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{diff, doc};

    #[test]
    fn a_path_may_be_typed_whole_or_loosely() {
        let path = &diff::leaves(&Path::default(), &doc("{pods: [{name: app, a.b: 1}]}"), &diff::by_name)[0];
        let finds = |text: &str| text.parse::<PathPattern>().unwrap().overlaps(path);
        assert!([&*path.to_string(), "pods", ".pods[app].a.b", "pods[*]", "pods.a.b"].into_iter().all(finds));
        assert!(!["pod", "pods[name=db]", "pods[app].a", "pods[0]"].into_iter().any(finds));
        assert!(["a[", "a..b", "a[\"]"].iter().all(|text| text.parse::<PathPattern>().is_err()));
    }
}
