//! How the release's values could hold a hand edit, so that the next upgrade keeps it.

use similar::{DiffTag, TextDiff};

use super::holders::{Holder, Holders};
use super::values::{Values, field_text};
use crate::dump::Lookup;
use crate::kube::{ObjectId, convert, defaults};
use crate::mask::{MASK, Masker, Root, Shown};
use crate::release::drift::{Change, Drift};
use crate::release::{Live, View};
use crate::value::{Path, Step, Value, stand_in};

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
        let wanted: Vec<_> =
            all.iter().flat_map(|one| &one.settings).map(|one| (one.path.clone(), one.value.clone())).collect();
        for keeping in &mut all {
            let is_contested =
                |own: &mut Setting| wanted.iter().any(|(path, value)| *path == own.path && *value != own.value);
            keeping.is_whole &= keeping.settings.extract_if(.., is_contested).count() == 0;
        }
        all
    }
}

impl Keeping<'_> {
    fn fill(&mut self, view: &View, holders: &Holders, live: &Live) -> Option<()> {
        let (id, difference) = (&self.edit.object, &self.edit.difference);
        let actual = difference.live_path.find(&live.body)?.clone();
        if actual.any(&|part| part.is_masked() || part.str().contains(stand_in::PREFIX)) {
            return None;
        }
        let setting = |holder: Holder, path: Path, value: Value| Setting {
            path,
            value,
            shared_with: holder.shared_with,
            is_secret: id.kind.is("Secret"),
        };
        if difference.change == Change::Added {
            let (holder, around) = holders.of_addition(id, &difference.live_path)?;
            let within = &difference.live_path.0[around.0.len()..];
            // A list is given whole.
            let fields = Path(within.iter().take_while(|step| matches!(step, Step::Field(_))).cloned().collect());
            let whole = Path([&around.0[..], &fields.0].concat());
            let mut actual = whole.find(&live.body)?.clone();
            view.with_shape(&live.object, |shape| defaults::leave_out(shape.at(&whole), &mut actual, &Value::Null));
            let path = Path([&holder.value.0[..], &fields.0].concat());
            self.settings.push(setting(holder, path, actual));
            self.is_whole = true;
            return Some(());
        }
        let body = &holders.manifest.get(id).filter(|_| difference.change == Change::Changed)?.body;
        let stored = convert::as_stored(&id.kind, body, &live.object.api_version);
        let path = &difference.stated_path;
        let [old, new] =
            [path.find(stored.as_ref().unwrap_or(body)), Some(&actual)].map(|side| field_text(id, path, side));
        let mut hold = |line: Option<usize>, old: &str, new: &str| {
            let Some((holder, text)) = holders.of_change(&holders.spot(id, path, line, old), new) else { return false };
            let value = typed_like(holder.value.find(&holders.computed).unwrap_or(&Value::Null), text);
            let path = holder.value.clone();
            self.settings.push(setting(holder, path, value));
            true
        };
        let (old_lines, new_lines): (Vec<_>, Vec<_>) = (old.lines().collect(), new.lines().collect());
        let is_a_file = old.contains('\n');
        let is_one_value = |text: &str| {
            holders
                .computed
                .any(&|value| value.str().trim_end().contains('\n') && text.contains(value.str().trim_end()))
        };
        if (!is_a_file || is_one_value(&old)) && hold(None, &old, &new) {
            self.is_whole = true;
        } else if is_a_file {
            let mut is_whole = old_lines != new_lines;
            for operation in TextDiff::from_slices(&old_lines, &new_lines).ops() {
                let (tag, before, after) = operation.as_tag_tuple();
                if tag != DiffTag::Equal {
                    is_whole &= before.len() == after.len();
                    for (at, offset) in before.zip(0..) {
                        // Lines may have been added or removed around it.
                        let near = after.start + usize::saturating_sub(offset, NEAR_LINES)..after.end;
                        let mut near = near.take(2 * NEAR_LINES + 1);
                        is_whole &= near.any(|now| hold(Some(at), old_lines[at], new_lines[now]));
                    }
                }
            }
            self.is_whole = is_whole;
        }
        Some(())
    }
}

/// A number stays a number, and a file keeps its last line break.
fn typed_like(old: &Value, text: String) -> Value {
    match (old, Value::from_json(&text)) {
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
