//! Which value a field of a manifest was rendered from. Text can agree by chance, so names must agree too, and the
//! value must suit no other field better.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use super::likeness::{
    FieldIndex, ValueIndex, field_text, is_called_like, is_distinctive, name_of, occurrences, shared_words,
};
use super::values::{is_copied_global, is_visible_to, subcharts_of};
use crate::kube::{ObjectId, Shape, convert};
use crate::release::Manifest;
use crate::value::{Path, Step, Text, Value, diff};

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
    /// Of the texts of `leaves`.
    index: ValueIndex,
    /// The maps and lists among the values, by their last name.
    groups: HashMap<Text, BTreeSet<Path>>,
    spots: OnceCell<(Vec<Spot>, FieldIndex)>,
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
    /// For each part of the text that a value may be behind, how well the likeliest suits.
    likeliest: OnceCell<HashMap<Range<usize>, usize>>,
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
        let is_off = |group: &Value| ["enabled", "enable"].iter().any(|switch| group[*switch] == Value::Bool(false));
        let is_switched_off =
            |path: &Path| (1..path.0.len()).any(|length| path.prefix(length).find(&computed).is_some_and(is_off));
        leaves.retain(|path| !path.is_root() && !is_copied_global(path) && !is_switched_off(path));
        let (mut texts, mut groups) = (Vec::new(), HashMap::<_, BTreeSet<_>>::new());
        for (position, leaf) in leaves.iter().enumerate() {
            let value = leaf.find(&computed).unwrap_or(&Value::Null);
            if !value.text().is_empty() || leaf.last_field() == "tag" {
                texts.push((position, value.text()));
            }
            let deepest = leaf.0.len() - usize::from(!value.is_map() && !value.is_list());
            for group in (1..=deepest).map(|length| leaf.prefix(length)) {
                if let Some(Step::Field(name)) = group.0.last() {
                    groups.entry(name.clone()).or_default().insert(group);
                }
            }
        }
        let index = ValueIndex::new(&texts);
        Self { manifest, user, computed, leaves, index, groups, spots: OnceCell::new() }
    }

    pub fn spot(&self, object: &ObjectId, path: &Path, line: Option<usize>, text: &str) -> Spot {
        let document = self.manifest.get(object);
        let template = document.map_or("", |document| self.manifest.template_of(document)).into();
        let position = document.map(|document| path.by_position(&document.body));
        let position = position.filter(|position| position.0.len() == path.0.len()).unwrap_or_else(|| path.clone());
        Spot {
            object: object.clone(),
            path: path.clone(),
            line,
            text: text.into(),
            template,
            position,
            likeliest: OnceCell::new(),
        }
    }

    /// The value whose text is the part of a spot that has changed, and what stands in its place now.
    pub fn of_change(&self, spot: &Spot, now: &str) -> Option<(Holder, String)> {
        let replacement = |value: &Path| {
            let part = self.part_of(spot, value)?;
            let new = now.strip_prefix(&spot.text[..part.start])?.strip_suffix(&spot.text[part.end..])?;
            let is_alike = new.contains('\n') == spot.text[part].contains('\n');
            (is_alike && !new.is_empty()).then(|| new.to_string())
        };
        let value = self.best(self.values_near(spot).filter(|value| replacement(value).is_some()), spot)?;
        let (text, (spots, index)) = (value.find(&self.computed)?.text(), self.spots());
        // A port, say, goes under many names.
        let is_long_number = text.len() > 3 && text.chars().all(|c| c.is_ascii_digit());
        let (mut rivals, mut others) = (Vec::new(), Vec::new());
        for other in index.fields_with(&text).iter().map(|position| &spots[*position]) {
            let part = self.text_in(other, value).filter(|_| !other.overlaps(spot));
            if part.is_none_or(|part| self.has_likelier(other, &part, value)) {
                continue;
            }
            let is_rival = self.part_of(other, value).is_some();
            rivals.extend(is_rival.then_some(other));
            others.extend((is_rival || is_long_number).then_some(other));
        }
        let is_own = suits_best(value, spot, &rivals, is_distinctive(&text));
        is_own.then(|| Holder::new(value, &others)).zip(replacement(value))
    }

    /// The value that the chart passes on as a map or list around `path`, and the path to that. Of a list with keys,
    /// the value may hold only some items.
    pub fn of_addition(&self, object: &ObjectId, path: &Path) -> Option<(Holder, Path)> {
        let body = &self.manifest.get(object)?.body;
        (2..=path.0.len()).rev().find_map(|length| {
            let around = path.prefix(length);
            let (name, stated) = (around.0.last()?.name()?, around.find(body).unwrap_or(&Value::Null));
            let mut values: Vec<_> = self.groups.get(name).into_iter().flatten().collect();
            values.retain(|value| value.find(&self.computed).is_some_and(|own| is_same(own, stated)));
            if values.is_empty() && matches!(path.0[length..], [Step::Item(_)]) {
                values = self
                    .groups
                    .iter()
                    .filter(|(own, _)| shared_words(own, name) > 0)
                    .flat_map(|(_, all)| all)
                    .collect();
                values.retain(|value| value.find(&self.computed).is_some_and(|own| is_sublist(own, stated)));
            }
            let spot = self.spot(object, &around, None, "");
            values.retain(|value| is_visible_to(&spot.template, value) && self.is_for(value, &spot));
            let value = self
                .best(values.into_iter(), &spot)
                .filter(|_| !stated.is_zero() || PASSED_ON_WHOLE.contains(&name))?;
            let rivals = self.others_like(&spot, value);
            let rivals: Vec<_> = rivals.iter().collect();
            suits_best(value, &spot, &rivals, false).then(|| (Holder::new(value, &rivals), around))
        })
    }

    /// The same map or list in other objects or containers, where it too may have come from the value.
    fn others_like(&self, spot: &Spot, value: &Path) -> Vec<Spot> {
        let (parent, held) =
            (spot.path.prefix(spot.path.0.len() - 1), value.find(&self.computed).unwrap_or(&Value::Null));
        let alike = self.spots().0.iter().filter(|other| is_visible_to(&other.template, value));
        let mut parents: Vec<_> = alike.map(|other| (&other.object, other.path.prefix(parent.0.len()))).collect();
        parents.dedup();
        let mut others = Vec::new();
        for (object, own) in parents.into_iter().filter(|(_, own)| own.fields().eq(parent.fields())) {
            let path = own.field(spot.path.last_field());
            let stated =
                self.manifest.get(object).and_then(|document| path.find(&document.body)).unwrap_or(&Value::Null);
            if is_same(held, stated) || is_sublist(held, stated) {
                others.push(self.spot(object, &path, None, ""));
            }
        }
        others.retain(|other| !other.overlaps(spot));
        others
    }

    /// Those whose text may be in a spot.
    fn values_near(&self, spot: &Spot) -> impl Iterator<Item = &Path> {
        self.index.values_in(&spot.text).into_iter().map(|position| &self.leaves[position])
    }

    /// Whether another value suits that part of a spot better.
    fn has_likelier(&self, spot: &Spot, part: &Range<usize>, value: &Path) -> bool {
        let likeliest = spot.likeliest.get_or_init(|| {
            let mut likeliest = HashMap::<_, usize>::new();
            for (part, value) in self.values_near(spot).filter_map(|value| Some((self.part_of(spot, value)?, value))) {
                let best = likeliest.entry(part).or_default();
                *best = spot.likeness(value).max(*best);
            }
            likeliest
        });
        likeliest.get(part).is_some_and(|best| *best > spot.likeness(value))
    }

    /// Where a value's text stands in a spot, if it may well have come from that value.
    fn part_of(&self, spot: &Spot, value: &Path) -> Option<Range<usize>> {
        let part = self.text_in(spot, value)?;
        let is_named = || spot.is_called(&own_name(value)) && self.is_for(value, spot);
        (is_distinctive(&value.find(&self.computed)?.text()) || is_named()).then_some(part)
    }

    /// The same, by its text alone.
    fn text_in(&self, spot: &Spot, value: &Path) -> Option<Range<usize>> {
        let held =
            value.find(&self.computed).filter(|own| !own.is_masked() && is_visible_to(&spot.template, value))?.text();
        let text = held.trim_end_matches('\n');
        match occurrences(&spot.text, text).as_slice() {
            [start] => Some(*start..start + text.len()),
            // An empty tag stands for the chart's own version.
            [] if text.is_empty() && value.last_field() == "tag" && spot.path.last_field() == "image" => {
                let (name, _) =
                    spot.text.rsplit_once(':').filter(|(name, tag)| !name.contains('@') && !tag.contains('/'))?;
                let repository = value.prefix(value.0.len() - 1).field("repository").find(&self.computed);
                repository.is_none_or(|own| name.ends_with(own.str())).then_some(name.len() + 1..spot.text.len())
            }
            _ => None,
        }
    }

    /// `metrics.replicas` is not behind the replicas of an object that has nothing to do with metrics.
    fn is_for(&self, value: &Path, spot: &Spot) -> bool {
        let scope = if value.is_under("global") { 0 } else { subcharts_of(&spot.template).len() };
        let groups = value.prefix(value.0.len() - 1);
        let surroundings = spot.surroundings();
        let is_known = |group: &str| GENERAL_GROUPS.contains(&group) || shared_words(group, &surroundings) > 0;
        let is_users = value.find(self.user).is_some();
        groups.fields().skip(scope).all(is_known) || (is_users && spot.is_called(&own_name(value)))
    }

    /// The one whose name suits the spot better than any other's.
    fn best<'v>(&self, values: impl Iterator<Item = &'v Path>, spot: &Spot) -> Option<&'v Path> {
        let mut ranked: Vec<_> = values.map(|value| (spot.likeness(value), value)).collect();
        ranked.sort();
        let (likeness, best) = ranked.pop()?;
        ranked.last().is_none_or(|(next, _)| *next < likeness).then_some(best)
    }

    /// All of the manifest, with an index of the texts.
    fn spots(&self) -> &(Vec<Spot>, FieldIndex) {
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
            let index = FieldIndex::new(spots.iter().map(|spot| spot.text.as_str()));
            (spots, index)
        })
    }
}

/// A value may be behind one of the `rivals` alone, if it suits that better or, unless its text is distinctive, as well.
fn suits_best(value: &Path, spot: &Spot, rivals: &[&Spot], is_distinctive: bool) -> bool {
    let limit = spot.likeness(value) + usize::from(is_distinctive);
    rivals.iter().all(|rival| rival.likeness(value) < limit)
}

fn is_same(value: &Value, stated: &Value) -> bool {
    value == stated || (value.is_zero() && stated.is_zero())
}

/// Whether a value's items stand in a list, one after the other.
fn is_sublist(value: &Value, stated: &Value) -> bool {
    !value.items().is_empty() && stated.items().windows(value.items().len()).any(|run| run == value.items())
}

impl Holder {
    fn new(value: &Path, others: &[&Spot]) -> Self {
        let mut shared_with: Vec<_> = others.iter().map(|other| (other.object.clone(), other.path.clone())).collect();
        shared_with.dedup();
        Self { value: value.clone(), shared_with }
    }
}

impl Spot {
    fn overlaps(&self, other: &Self) -> bool {
        let is_same_line = self.line.zip(other.line).is_none_or(|(a, b)| a == b);
        self.object == other.object && is_same_line && self.position == other.position
    }

    /// A value that is named only after what the field lies in, such as `useSecurityContext`, may switch all of that.
    fn is_called(&self, name: &str) -> bool {
        shared_words(name, &self.name()) > 0
            && is_called_like(name, &format!("{} {}", name_of(&self.path), self.name()))
    }

    /// What the field itself, or the setting on this line, is called.
    fn name(&self) -> String {
        let usual = match self.path.last_field() {
            "image" => "tag version repository registry",
            "storage" => "size",
            _ => "",
        };
        let is_a_setting = self.line.is_some() || self.text.contains('=');
        format!("{} {usual} {}", own_name(&self.path), if is_a_setting { &self.text } else { "" })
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

/// The last field of a path or, where that is `value`, the name of its list item.
fn own_name(value: &Path) -> String {
    match value.0.as_slice() {
        [.., item @ Step::Item(_), _] if value.last_field() == "value" => name_of(&Path(vec![item.clone()])),
        _ => value.last_field().into(),
    }
}
