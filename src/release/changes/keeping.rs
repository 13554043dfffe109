//! How the release's values could hold a hand edit, so that the next upgrade keeps it.

use std::collections::{HashMap, HashSet};

use similar::{DiffTag, TextDiff};

use super::holders::{Holder, Holders};
use super::likeness::field_text;
use super::values::Values;
use crate::dump::Lookup;
use crate::kube::{ObjectId, Shape, convert, defaults};
use crate::mask::{MASK, Masker, Root, Shown};
use crate::release::drift::{Change, Drift};
use crate::release::{Live, View};
use crate::value::{Path, Value, stand_in};

/// How far an edited line is looked for among other changed lines.
const NEAR_LINES: usize = 3;

/// One edit, and what of it the values can hold.
pub struct Keeping<'d> {
    pub edit: &'d Drift,
    pub settings: Vec<Setting>,
    /// False if the settings hold only some of the lines that were edited in a file, or nothing.
    pub is_whole: bool,
}

/// A value, and what it must be.
pub struct Setting {
    pub path: Path,
    pub value: Value,
    /// The other fields that it may change.
    pub shared_with: Vec<(ObjectId, Path)>,
    is_secret: bool,
}

impl View<'_> {
    /// One for each of `edits`, which are against the base revision.
    pub fn keeping<'d>(&self, edits: &[&'d Drift]) -> Vec<Keeping<'d>> {
        let mut all: Vec<_> =
            edits.iter().map(|edit| Keeping { edit, settings: Vec::new(), is_whole: false }).collect();
        let Some(base) = self.base().filter(|_| !edits.is_empty()) else { return all };
        // Read past the view, since no verdict rests on this.
        let content = base.content();
        let (Some(user), Ok(manifest)) = (content.values, self.manifest(base)) else { return all };
        let values = Values::new(user, content.chart_values);
        let holders = Holders::new(&manifest, &values.user, values.computed());
        for keeping in &mut all {
            if let Lookup::Found(live) = self.live(&keeping.edit.object) {
                keeping.fill(self, &holders, &live);
            }
        }
        // Two edits may want different things of one value.
        let (mut wanted, mut contested) = (HashMap::new(), HashSet::new());
        for setting in all.iter().flat_map(|one| &one.settings) {
            if wanted.insert(&setting.path, &setting.value).is_some_and(|other| *other != setting.value) {
                contested.insert(setting.path.clone());
            }
        }
        for keeping in &mut all {
            keeping.is_whole &= keeping.settings.extract_if(.., |own| contested.contains(&own.path)).count() == 0;
        }
        all
    }
}

impl Keeping<'_> {
    fn fill(&mut self, view: &View, holders: &Holders, live: &Live) {
        let difference = &self.edit.difference;
        let is_hidden = |part: &Value| part.is_masked() || part.str().contains(stand_in::PREFIX);
        let Some(actual) = difference.live_path.find(&live.body).filter(|actual| !actual.any(&is_hidden)) else {
            return;
        };
        self.is_whole = match difference.change {
            Change::Added => self.hold_addition(view, holders, live).is_some(),
            Change::Changed => self.hold_change(holders, live, actual),
            Change::Removed => false,
        };
    }

    fn hold_addition(&mut self, view: &View, holders: &Holders, live: &Live) -> Option<()> {
        let (id, added) = (&self.edit.object, &self.edit.difference.live_path);
        let (holder, around) = holders.of_addition(id, added)?;
        // A list is given whole.
        let fields: Vec<_> =
            added.0[around.0.len()..].iter().take_while(|step| step.name().is_some()).cloned().collect();
        let [whole, path] = [&around, &holder.value].map(|outer| Path([&outer.0[..], &fields].concat()));
        let stated = whole.find(&holders.manifest.get(id)?.body).unwrap_or(&Value::Null);
        let held = path.find(&holders.computed).unwrap_or(&Value::Null);
        let mut actual = whole.find(&live.body)?.clone();
        let value = view.with_shape(&live.object, |shape| {
            defaults::leave_out(shape.at(&whole), &mut actual, &Value::Null);
            match held.items().len() < stated.items().len() {
                true => items_for_value(shape.at(&whole), held, stated, &actual),
                false => Some(actual),
            }
        })?;
        self.set(Holder { value: path, ..holder }, value);
        Some(())
    }

    /// Whether all of the change is held. Of a file, each line may have its own value.
    fn hold_change(&mut self, holders: &Holders, live: &Live, actual: &Value) -> bool {
        let (id, path) = (&self.edit.object, &self.edit.difference.stated_path);
        let Some(document) = holders.manifest.get(id) else { return false };
        let stored = convert::as_stored(&id.kind, &document.body, &live.object.api_version);
        let stated = path.find(stored.as_ref().unwrap_or(&document.body));
        let [old, new] = [stated, Some(actual)].map(|side| field_text(id, path, side));
        let mut hold = |line: Option<usize>, old: &str, new: &str| {
            let Some((holder, text)) = holders.of_change(&holders.spot(id, path, line, old), new) else { return false };
            let held = holder.value.find(&holders.computed).unwrap_or(&Value::Null);
            self.set(holder, typed_like(held, text, matches!(actual, Value::Str(_))));
            true
        };
        if !old.contains('\n') {
            return hold(None, &old, &new);
        }
        let is_a_block_of_it =
            |value: &Value| value.str().trim_end().contains('\n') && old.contains(value.str().trim_end());
        if holders.computed.any(&is_a_block_of_it) && hold(None, &old, &new) {
            return true;
        }
        let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let mut is_whole = old_lines != new_lines;
        for operation in TextDiff::from_slices(&old_lines, &new_lines).ops() {
            let (tag, before, after) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            is_whole &= before.len() == after.len();
            for (offset, at) in before.enumerate() {
                // Lines may have been added or removed around it.
                let mut near = (after.start + offset.saturating_sub(NEAR_LINES)..after.end).take(2 * NEAR_LINES + 1);
                is_whole &= near.any(|now| hold(Some(at), old_lines[at], new_lines[now]));
            }
        }
        is_whole
    }

    fn set(&mut self, Holder { value: path, shared_with }: Holder, value: Value) {
        self.settings.push(Setting { path, value, shared_with, is_secret: self.edit.object.kind.is("Secret") });
    }
}

/// The live items of a list, less those that the chart adds to the value's. None if one has a field that no item of
/// the value has, since a template may pass on only the fields that it knows.
fn items_for_value(list: Shape, held: &Value, stated: &Value, actual: &Value) -> Option<Value> {
    let keys = list.keys();
    let step_to = |item: &Value| list.step_to(item, &keys);
    let of_value: HashSet<_> = held.items().iter().map(step_to).collect();
    let of_chart: HashSet<_> = stated.items().iter().map(step_to).filter(|step| !of_value.contains(step)).collect();
    let items: Vec<_> = actual.items().iter().filter(|item| !of_chart.contains(&step_to(item))).cloned().collect();
    let known: HashSet<_> = held.items().iter().flat_map(Value::entries).map(|(name, _)| name).collect();
    let is_known = items.iter().flat_map(Value::entries).all(|(name, _)| known.contains(name));
    is_known.then(|| Value::list(items))
}

/// A number stays a number, and a file keeps its last line break.
fn typed_like(old: &Value, text: String, is_in_text: bool) -> Value {
    // Helm reads each number as a float, and so prints a million as `1e+06`, unless the template converts it.
    let is_large = |number: &Value| number.int().is_some_and(|number| number.unsigned_abs() >= 1_000_000);
    match (old, Value::from_json(&text)) {
        (_, Some(number)) if is_in_text && is_large(&number) && !is_large(old) && old.int().is_some() => text.into(),
        (Value::Int(_) | Value::Float(_), Some(number @ (Value::Int(_) | Value::Float(_))))
            if number.text() == text =>
        {
            number
        }
        (Value::Bool(_), Some(truth @ Value::Bool(_))) => truth,
        _ => (text + &old.str()[old.str().trim_end_matches('\n').len()..]).into(),
    }
}

impl Setting {
    /// Lays it over a user's values. A list cannot be set in part, so the rest of one comes from `computed`.
    pub fn apply(&self, user: &mut Value, computed: &Value, masker: Masker) {
        let list = self.path.prefix(self.path.0.iter().take_while(|step| step.name().is_some()).count());
        if list == self.path {
            *self.path.fields().fold(user, Value::slot) = self.shown_or_not(masker);
            return;
        }
        if list.find(user).is_none() {
            list.copy(computed, user);
        }
        if let Some(slot) = self.path.find_mut(user) {
            *slot = self.shown_or_not(masker);
        }
    }

    /// What came out of a Secret is secret under any key.
    fn shown_or_not(&self, masker: Masker) -> Value {
        if self.is_secret && !masker.reveals() { MASK.into() } else { self.value.clone() }
    }

    /// None for a secret, and for what is too long for a sentence.
    pub fn shown_value(&self, masker: Masker) -> Option<Shown> {
        const LONGEST: usize = 60;
        if self.path.0.iter().any(|step| step.name().is_none()) {
            return None;
        }
        let mut values = Value::Null;
        self.apply(&mut values, &Value::Null, masker);
        let text = masker.tree(&values, Root::Values).at(&self.path).text();
        (text.len() <= LONGEST && !text.contains(MASK) && !text.contains('\n')).then_some(text)
    }
}
