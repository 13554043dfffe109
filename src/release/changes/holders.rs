//! Which value a field of a manifest was rendered from. Text can agree by chance, so names must agree too, and the
//! value must suit no other field better.

use std::cell::OnceCell;

use super::values::{
    DISTINCTIVE_LENGTH, field_text, is_copied_global, is_visible_to, name_of, occurrences, shared_words, subcharts_of,
};
use crate::kube::{ObjectId, Shape, convert};
use crate::release::Manifest;
use crate::value::{Path, Step, Value, diff};

/// Groups of values that say nothing of which object they are for.
const GENERAL_GROUPS: &[&str] = &["global", "app", "application", "config", "settings", "env", "extraEnv", "image"];

/// Charts pass these on whole, and leave them empty by default.
const PASSED_ON_WHOLE: &[&str] = &["resources", "nodeSelector", "tolerations", "affinity"];

/// A revision's values beside what they rendered.
pub struct Holders<'a> {
    pub manifest: &'a Manifest,
    pub user: &'a Value,
    pub computed: Value,
    leaves: Vec<Path>,
    spots: OnceCell<Vec<Spot>>,
}

/// A field, or one line of a file in it.
#[derive(Clone, PartialEq)]
pub struct Spot {
    pub object: ObjectId,
    pub path: Path,
    /// Counted from 0.
    pub line: Option<usize>,
    pub text: String,
    template: String,
    /// The path with its list items numbered, since there are several ways to name one.
    position: Path,
}

/// The one value behind a spot.
pub struct Holder {
    pub value: Path,
    /// The other objects and fields that it seems to be behind.
    pub shared_with: Vec<(ObjectId, Path)>,
}

impl<'a> Holders<'a> {
    pub fn new(manifest: &'a Manifest, user: &'a Value, computed: Value) -> Self {
        let mut leaves = diff::leaves(&Path::default(), &computed, &diff::by_name);
        let is_switched_off = |path: &Path| {
            (1..path.0.len()).any(|length| {
                path.prefix(length).find(&computed).is_some_and(|group| group["enabled"] == Value::Bool(false))
            })
        };
        leaves.retain(|path| !path.is_root() && !is_copied_global(path) && !is_switched_off(path));
        Self { manifest, user, computed, leaves, spots: OnceCell::new() }
    }

    pub fn spot(&self, object: &ObjectId, path: &Path, line: Option<usize>, text: &str) -> Spot {
        let document = self.manifest.get(object);
        let template = document.map_or("", |document| self.manifest.template_of(document)).into();
        let position = document.map(|document| path.by_position(&document.body));
        let position = position.filter(|position| position.0.len() == path.0.len()).unwrap_or_else(|| path.clone());
        Spot { object: object.clone(), path: path.clone(), line, text: text.into(), template, position }
    }

    /// The value whose text is the part of a spot that has changed, and what stands in its place now.
    pub fn of_change(&self, spot: &Spot, now: &str) -> Option<(Holder, String)> {
        let replacement = |value: &Path| {
            let (start, length) = self.part_of(spot, value)?;
            let (before, after) = (&spot.text[..start], &spot.text[start + length..]);
            let new = now.strip_prefix(before)?.strip_suffix(after)?;
            let is_alike = new.contains('\n') == spot.text[start..start + length].contains('\n');
            (is_alike && !new.is_empty()).then(|| new.to_string())
        };
        let value = self.best(self.leaves.iter().filter(|value| replacement(value).is_some()), spot)?;
        let others = self.spots().iter().filter(|other| !other.overlaps(spot) && self.part_of(other, value).is_some());
        let is_certain = value.find(&self.computed).is_some_and(|text| text.str().len() >= DISTINCTIVE_LENGTH);
        Some((self.holder(value, spot, others.collect(), is_certain)?, replacement(value)?))
    }

    /// The value that the chart passes on whole as a map or list around `path`, and the path to that.
    pub fn of_addition(&self, object: &ObjectId, path: &Path) -> Option<(Holder, Path)> {
        let body = &self.manifest.get(object)?.body;
        (2..=path.0.len()).rev().map(|length| path.prefix(length)).find_map(|around| {
            let name = around.0.last()?.name()?;
            let stated = around.find(body).unwrap_or(&Value::Null);
            let is_same = |other: &Value| other == stated || (other.is_zero() && stated.is_zero());
            let spot = self.spot(object, &around, None, "");
            let mut values: Vec<_> = self
                .leaves
                .iter()
                .filter_map(|leaf| Some(leaf.prefix(leaf.0.iter().rposition(|step| step.name() == Some(name))? + 1)))
                .collect();
            values.dedup();
            values.retain(|value| {
                (!stated.is_zero() || PASSED_ON_WHOLE.contains(&name))
                    && value.find(&self.computed).is_some_and(|own| is_same(own) && (own.is_map() || own.is_list()))
                    && is_visible_to(&spot.template, value)
                    && self.is_for(value, &spot)
            });
            let value = self.best(values.iter(), &spot)?;
            let parent = around.prefix(around.0.len() - 1);
            let mut others: Vec<_> = self
                .spots()
                .iter()
                .filter_map(|other| {
                    let path = Some(other.path.prefix(parent.0.len()))
                        .filter(|own| own.fields().eq(parent.fields()))?
                        .field(name);
                    let own = path.find(&self.manifest.get(&other.object)?.body).unwrap_or(&Value::Null);
                    (is_same(own) && is_visible_to(&other.template, value))
                        .then(|| self.spot(&other.object, &path, None, ""))
                })
                .collect();
            others.dedup();
            Some((
                self.holder(value, &spot, others.iter().filter(|other| !other.overlaps(&spot)).collect(), false)?,
                around,
            ))
        })
    }

    /// Where a value's text stands in a spot, if it may well have come from that value.
    fn part_of(&self, spot: &Spot, value: &Path) -> Option<(usize, usize)> {
        let text = value.find(&self.computed).filter(|own| !own.is_masked())?.text();
        let text = text.trim_end_matches('\n');
        let (start, length) = match occurrences(&spot.text, text).as_slice() {
            [start] => (*start, text.len()),
            // An empty tag stands for the chart's own version.
            [] if text.is_empty() && value.last_field() == "tag" && spot.path.last_field() == "image" => {
                let repository = value.prefix(value.0.len() - 1).field("repository");
                let (name, tag) =
                    spot.text.rsplit_once(':').filter(|(name, tag)| !name.contains('@') && !tag.contains('/'))?;
                repository
                    .find(&self.computed)
                    .is_none_or(|own| name.ends_with(own.str()))
                    .then_some((name.len() + 1, tag.len()))?
            }
            _ => return None,
        };
        let is_named = || shared_words(&own_name(value), &spot.name()) > 0 && self.is_for(value, spot);
        (is_visible_to(&spot.template, value) && (text.len() >= DISTINCTIVE_LENGTH || is_named()))
            .then_some((start, length))
    }

    /// `metrics.replicas` is not behind the replicas of an object that has nothing to do with metrics.
    fn is_for(&self, value: &Path, spot: &Spot) -> bool {
        let scope = if value.is_under("global") { 0 } else { subcharts_of(&spot.template).len() };
        let groups = value.prefix(value.0.len() - 1);
        let surroundings = spot.surroundings();
        let is_known = |group: &str| GENERAL_GROUPS.contains(&group) || shared_words(group, &surroundings) > 0;
        let is_users = value.find(self.user).is_some();
        groups.fields().skip(scope).all(is_known) || (is_users && shared_words(&own_name(value), &spot.name()) > 0)
    }

    /// The one whose name suits the spot better than any other's.
    fn best<'v>(&self, values: impl Iterator<Item = &'v Path>, spot: &Spot) -> Option<&'v Path> {
        let mut ranked: Vec<_> = values.map(|value| (spot.likeness(value), value)).collect();
        ranked.sort();
        let (likeness, best) = ranked.pop()?;
        ranked.last().is_none_or(|(next, _)| *next < likeness).then_some(best)
    }

    /// Unless its text `is_certain` to be no chance, the value may be behind one of the `others` alone.
    fn holder(&self, value: &Path, spot: &Spot, others: Vec<&Spot>, is_certain: bool) -> Option<Holder> {
        let is_best = others.iter().all(|other| other.likeness(value) < spot.likeness(value));
        let mut shared_with: Vec<_> = others.iter().map(|other| (other.object.clone(), other.path.clone())).collect();
        shared_with.dedup();
        (is_certain || is_best).then(|| Holder { value: value.clone(), shared_with })
    }

    fn spots(&self) -> &[Spot] {
        self.spots.get_or_init(|| {
            let mut spots = Vec::new();
            for document in &self.manifest.documents {
                let (id, shape) = (&document.id, Shape::of(&document.id.kind));
                let stored = convert::as_stored(&id.kind, &document.body, "");
                let body = stored.as_ref().unwrap_or(&document.body);
                for path in
                    diff::leaves(&Path::default(), body, &|path, item| super::replay::step_to(shape, path, item))
                {
                    let text = field_text(id, &path, path.find(body));
                    let numbered = text.lines().enumerate().map(|(at, line)| (text.contains('\n').then_some(at), line));
                    spots.extend(numbered.map(|(at, line)| self.spot(id, &path, at, line)));
                }
            }
            spots
        })
    }
}

impl Spot {
    fn overlaps(&self, other: &Self) -> bool {
        let is_same_line = self.line.zip(other.line).is_none_or(|(a, b)| a == b);
        self.object == other.object && is_same_line && self.position == other.position
    }

    /// What the field, or the setting on this line, is called.
    fn name(&self) -> String {
        let usual = match self.path.last_field() {
            "image" => "tag version repository registry",
            "storage" => "size",
            _ => "",
        };
        let is_a_setting = self.line.is_some() || self.text.contains('=');
        format!("{} {usual} {}", name_of(&self.path), if is_a_setting { &self.text } else { "" })
    }

    fn surroundings(&self) -> String {
        let kind = &self.object.kind.name;
        let initials: String = kind.chars().filter(char::is_ascii_uppercase).collect();
        let usual = if kind == "PersistentVolumeClaim" { "persistence" } else { "" };
        let file = self.template.rsplit_once("templates/").map_or("", |(_, file)| file);
        format!("{kind} {initials} {usual} {} {file} {} {}", self.object.name, self.path, self.name())
    }

    fn likeness(&self, value: &Path) -> usize {
        shared_words(&value.to_string(), &self.surroundings())
    }
}

/// The last field of a value, with the list item that it is in.
fn own_name(value: &Path) -> String {
    match value.0.as_slice() {
        [.., item @ Step::Item(_), _] if value.last_field() == "value" => {
            Path(vec![item.clone()]).to_string().replace("name=", "")
        }
        _ => value.last_field().into(),
    }
}
