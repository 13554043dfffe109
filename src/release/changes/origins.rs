//! What a changed field came through: the user's values, the chart or a rollback, and which value.

use std::collections::HashMap;
use std::rc::Rc;

use super::likeness::{ValueIndex, field_text, is_distinctive, name_of, occurrences, shared_words};
use super::values::{ValueChange, ValueChanges, is_visible_to};
use super::{Act, Changes, Field, Precision, Source, Version};
use crate::release::drift::Change;
use crate::value::{Path, Value};

/// Gives the `Origins` of acts. Those of one revision share the comparison of its values.
pub struct Tracer<'a> {
    changes: &'a Changes,
    /// By the earlier and the later revision. Only the last of the latter is kept.
    compared: HashMap<(Option<u32>, u32), Option<Rc<Compared>>>,
}

struct Compared {
    values: ValueChanges,
    /// Of the leaves' texts, on both sides.
    index: ValueIndex,
}

/// Tells what the fields of one act came through.
pub struct Origins<'a> {
    act: &'a Act,
    /// None for an edit, and where the dump does not show the revision.
    revision: Option<&'a Version>,
    compared: Option<Rc<Compared>>,
    template: &'a str,
    has_new_chart: bool,
    /// The source of a field that no value fits, if only one is possible.
    sole_source: Option<Source>,
}

impl<'a> Tracer<'a> {
    pub fn new(changes: &'a Changes) -> Self {
        Self { changes, compared: HashMap::new() }
    }

    pub fn origins(&mut self, act: &'a Act) -> Origins<'a> {
        let later = act.revision.and_then(|number| self.changes.version(number));
        let Some(later) = later.filter(|later| later.documents.is_some() && act.precision != Precision::NoLaterThan)
        else {
            return Origins {
                act,
                revision: None,
                compared: None,
                template: "",
                has_new_chart: false,
                sole_source: None,
            };
        };
        let earlier = act.earlier_revision.or(later.revision.number.checked_sub(1));
        let earlier = earlier.and_then(|number| self.changes.version(number));
        let stated =
            [Some(later), earlier].into_iter().find_map(|version| version?.documents.as_ref()?.get(&act.object));
        let template = stated.map_or("", |stated| &stated.template);
        let has_new_chart = earlier.is_none_or(|earlier| earlier.revision.chart != later.revision.chart);
        let compared = self.compare(earlier, later);
        let sole_source = compared.as_ref().and_then(|compared| {
            let leaves = &compared.values.leaves;
            let is_users = |leaf: &ValueChange| leaf.source == Source::Values;
            if earlier.is_none() || !leaves.iter().any(|leaf| is_users(leaf) && is_visible_to(template, &leaf.path)) {
                return Some(Source::Chart);
            }
            (!has_new_chart && leaves.iter().all(is_users)).then_some(Source::Values)
        });
        Origins { act, revision: Some(later), compared, template, has_new_chart, sole_source }
    }

    fn compare(&mut self, earlier: Option<&Version>, later: &Version) -> Option<Rc<Compared>> {
        let key = (earlier.map(|earlier| earlier.revision.number), later.revision.number);
        self.compared.retain(|(_, number), _| *number == key.1);
        let compare = || ValueChanges::between(earlier, later).map(Compared::new).map(Rc::new);
        self.compared.entry(key).or_insert_with(compare).clone()
    }
}

impl Origins<'_> {
    pub fn values(&self) -> Option<&ValueChanges> {
        self.compared.as_ref().map(|compared| &compared.values)
    }

    /// With the value behind it, where only one fits.
    pub fn of(&self, field: &Field) -> (Source, Option<&ValueChange>) {
        let Some(Version { revision, .. }) = self.revision else {
            return (if self.act.is_edit { Source::Edit } else { Source::Unknown }, None);
        };
        let [old, new] =
            [field.old_value(), field.new_value()].map(|side| field_text(&self.act.object, &field.path, side));
        let compared = self.compared.as_ref().filter(|_| !field.undoes_edit);
        let mut fitting = compared.map(|compared| compared.fitting(field, &old, &new)).unwrap_or_default();
        fitting.retain(|change| is_visible_to(self.template, &change.path));
        let names_version =
            || [&revision.chart, &revision.app_version].iter().any(|version| !occurrences(&new, version).is_empty());
        let source = match fitting.as_slice() {
            _ if revision.is_rollback() => Source::Rollback,
            _ if field.undoes_edit => Source::Chart,
            [first, others @ ..] if others.iter().all(|other| other.source == first.source) => first.source,
            [] if compared.is_some() && self.has_new_chart && names_version() => Source::Chart,
            [] => self.sole_source.unwrap_or(Source::Unknown),
            _ => Source::Unknown,
        };
        (source, fitting.first().copied().filter(|_| fitting.len() == 1))
    }
}

impl Compared {
    fn new(values: ValueChanges) -> Self {
        let mut texts = Vec::new();
        for (position, leaf) in values.leaves.iter().enumerate() {
            let sides = [&values.before, &values.after].into_iter().filter_map(|side| leaf.path.find(side));
            texts.extend(sides.map(|side| (position, side.text())).filter(|(_, text)| !text.is_empty()));
        }
        let index = ValueIndex::new(&texts);
        Self { values, index }
    }

    /// The changed values whose text has come into a field, or gone from it. `old` and `new` are the field's texts.
    fn fitting(&self, field: &Field, old: &str, new: &str) -> Vec<&ValueChange> {
        let fits = |change: &&ValueChange| {
            let [was, is] =
                [&self.values.before, &self.values.after].map(|side| change.path.find(side).map(Value::text));
            let [was, is] = [was, is].map(|text| text.filter(|text| !text.is_empty()));
            let came = |text: &str| occurrences(new, text).len() > occurrences(old, text).len();
            let went = |text: &str| occurrences(old, text).len() > occurrences(new, text).len();
            match (was.filter(|_| !old.is_empty()), is.filter(|_| !new.is_empty())) {
                (Some(was), Some(is)) => went(&was) && came(&is),
                (None, Some(is)) => came(&is) && is_no_chance(&change.path, &is, field, new),
                (Some(was), None) => went(&was) && is_no_chance(&change.path, &was, field, old),
                (None, None) => false,
            }
        };
        let candidates = self.index.values_in(&format!("{old} {new}"));
        candidates.into_iter().map(|position| &self.values.leaves[position]).filter(fits).collect()
    }
}

/// A short text such as `1` or `true` is in many fields by chance, so then the names must agree too.
fn is_no_chance(value: &Path, text: &str, field: &Field, within: &str) -> bool {
    // A word that comes or goes in the same revision as its value is no chance, as a number may be.
    let is_word = text.len() > 2 && text.contains(char::is_alphabetic) && text.parse::<bool>().is_err();
    if is_distinctive(text) || (is_word && field.change == Change::Changed) {
        return true;
    }
    let is_a_file = within.contains('\n');
    let lines: Vec<_> = within.lines().filter(|line| is_a_file && !occurrences(line, text).is_empty()).collect();
    shared_words(value.last_field(), &format!("{} {}", name_of(&field.path), lines.join(" "))) > 0
}
