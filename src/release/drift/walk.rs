//! Compares a stated value with a live one, as the API server would store the former.
//! What is true of particular fields comes from their `Shape`, not from branches here.

use std::borrow::Cow;
use std::cell::LazyCell;
use std::collections::HashMap;

use similar::{Algorithm, DiffTag};

use super::partners::Partners;

use super::Change;
use crate::kube::{Fill, Kind, Shape, bookkeeping, convert};
use crate::value::{Path, PathSet, Step, Value, masks};

/// An object against what a manifest states for it.
pub struct Comparison<'v> {
    /// In its stored form, to which the stated paths refer.
    pub stated: Cow<'v, Value>,
    pub differences: Vec<Difference>,
    /// Where a mask kept the two from being compared.
    pub masked: Vec<Path>,
}

/// One place where a live value is not what the server would make of the stated one.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    pub change: Change,
    pub basis: Basis,
    /// The two paths differ only where an item has moved within a list without keys.
    pub stated_path: Path,
    pub live_path: Path,
    /// How many steps lead to the value that a repair sets or removes whole.
    unit_length: usize,
}

/// How much a difference says by itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Basis {
    Stated,
    /// The manifest left it empty, as charts do for a controller to fill.
    StatedEmpty,
    /// An extra item in a list that the manifest states.
    ExtraItem,
    /// A new label, annotation or data key.
    ExtraKey,
    /// A field that the manifest does not state and that is not a known default.
    ExtraField,
    /// The same, for a field that the server often works out itself.
    Derived,
}

impl Comparison<'_> {
    /// Where the two differ.
    pub fn paths(&self) -> PathSet {
        self.differences.iter().map(Difference::path).collect()
    }
}

impl Difference {
    pub fn whole_object() -> Self {
        Self {
            change: Change::Removed,
            basis: Basis::Stated,
            stated_path: Path::default(),
            live_path: Path::default(),
            unit_length: 0,
        }
    }

    /// One that no comparison found.
    pub fn at(path: Path, change: Change) -> Self {
        Self { change, basis: Basis::ExtraField, unit_length: path.0.len(), stated_path: path.clone(), live_path: path }
    }

    pub fn path(&self) -> &Path {
        if self.change == Change::Removed { &self.stated_path } else { &self.live_path }
    }

    pub fn unit(&self) -> Path {
        self.path().prefix(self.unit_length)
    }

    /// The same difference, reported at its unit.
    pub fn widened(&self) -> Self {
        Self { stated_path: self.unit(), live_path: self.unit(), ..self.clone() }
    }

    /// Whether the manifest speaks of this field at all.
    pub fn contradicts_manifest(&self) -> bool {
        matches!(self.basis, Basis::Stated | Basis::StatedEmpty | Basis::ExtraItem)
    }
}

pub fn compare_objects<'v>(kind: &Kind, shape: Shape, stated: &'v Value, live: &Value) -> Comparison<'v> {
    let (stated_version, live_version) = (stated["apiVersion"].str(), live["apiVersion"].str());
    let stated = convert::as_stored(kind, stated, live_version).map_or(Cow::Borrowed(stated), Cow::Owned);
    let mut walk = Walk::default();
    walk.inside_field("metadata", |walk| {
        walk.some_fields(shape.field("metadata"), ["labels", "annotations"], &stated["metadata"], &live["metadata"]);
    });
    let names =
        field_names(&stated, live).filter(|name| !matches!(*name, "apiVersion" | "kind" | "metadata" | "status"));
    walk.some_fields(shape, names, &stated, live);
    let skipped = convert::not_comparable(kind, stated_version, live_version);
    // A conversion webhook may move any field of a custom resource.
    let converted = !kind.is_builtin() && stated_version != live_version && !live_version.is_empty();
    let counts = |path: &Path| !bookkeeping::is_bookkeeping(path) && !skipped.iter().any(|part| path.starts_with(part));
    walk.found.retain(|found| {
        counts(found.path()) && (!converted || found.change == Change::Changed || found.path().is_under("metadata"))
    });
    walk.masked.retain(counts);
    Comparison { stated, differences: walk.found, masked: walk.masked }
}

/// For a value within an object; the paths start at that value.
pub fn compare(shape: Shape, stated: &Value, live: &Value) -> Vec<Difference> {
    let mut walk = Walk::default();
    walk.value(shape, stated, live);
    walk.found
}

fn field_names<'v>(stated: &'v Value, live: &'v Value) -> impl Iterator<Item = &'v str> {
    stated.entries().chain(live.entries().filter(|(name, _)| stated.get(name).is_none())).map(|(name, _)| name)
}

#[derive(Default)]
struct Walk {
    stated_path: Path,
    live_path: Path,
    found: Vec<Difference>,
    masked: Vec<Path>,
}

impl Walk {
    fn inside(&mut self, stated: Step, live: Step, work: impl FnOnce(&mut Self)) {
        self.stated_path.0.push(stated);
        self.live_path.0.push(live);
        work(self);
        self.stated_path.0.pop();
        self.live_path.0.pop();
    }

    fn inside_field(&mut self, name: &str, work: impl FnOnce(&mut Self)) {
        self.inside(Step::Field(name.into()), Step::Field(name.into()), work);
    }

    fn report(&mut self, change: Change, basis: Basis, unit_length: usize) {
        let first_index = self.live_path.0.iter().position(|step| matches!(step, Step::Index(_)));
        let unit_length = first_index.unwrap_or(usize::MAX).min(unit_length).min(self.live_path.0.len());
        self.found.push(Difference {
            change,
            basis,
            stated_path: self.stated_path.clone(),
            live_path: self.live_path.clone(),
            unit_length,
        });
    }

    fn skip_masked(&mut self) {
        self.masked.push(self.live_path.clone());
    }

    fn report_here(&mut self, change: Change, basis: Basis) {
        self.report(change, basis, usize::MAX);
    }

    fn report_at(&mut self, step: Step, change: Change, basis: Basis) {
        self.inside(step.clone(), step, |walk| walk.report_here(change, basis));
    }

    fn some_fields<'n>(
        &mut self,
        shape: Shape,
        names: impl IntoIterator<Item = &'n str>,
        stated: &Value,
        live: &Value,
    ) {
        let [stated_has_mask, live_has_mask] =
            [stated, live].map(|map| LazyCell::new(move || map.entries().any(|(key, _)| masks::has_mark(key))));
        for name in names {
            let (own, theirs) = (stated.get(name), &live[name]);
            if own.unwrap_or(&Value::Null) == theirs && !theirs.any(&Value::is_masked) {
                continue;
            }
            // A key that is missing on one side may be the one that is masked there.
            if (own.is_none() && (masks::has_mark(name) || *stated_has_mask)) || (theirs.is_null() && *live_has_mask) {
                self.inside_field(name, Self::skip_masked);
            } else {
                self.field(shape, name, own, live);
            }
        }
    }

    /// `own` is the field's stated value, and `live` the map that holds its live one.
    fn field(&mut self, parent: Shape, name: &str, own: Option<&Value>, live: &Value) {
        let theirs = &live[name];
        self.inside_field(name, |walk| match (own, theirs) {
            (None, _) if parent.is_free_map() => walk.report_here(Change::Added, Basis::ExtraKey),
            // A null in such a map is stored as an empty string or a zero quantity.
            (Some(Value::Null), _) if parent.is_free_map() && !theirs.is_masked() => {
                if !matches!(theirs.str(), "" | "0") {
                    walk.report_here(Change::Changed, Basis::StatedEmpty);
                }
            }
            (Some(_), Value::Null) if parent.is_free_map() => walk.report_here(Change::Removed, Basis::Stated),
            _ if theirs.is_masked() => walk.value(parent.field(name), own.unwrap_or(&Value::Null), theirs),
            _ if convert::derive(name, live).as_ref() == Some(theirs) && own.is_none_or(Value::is_zero) => {}
            _ => walk.value(parent.field(name), own.unwrap_or(&Value::Null), theirs),
        });
    }

    fn value(&mut self, shape: Shape, stated: &Value, live: &Value) {
        if let Some(text) = masks::as_charts_text(stated, live) {
            return self.value(shape, stated, &text);
        }
        match (stated, live) {
            _ if *shape.fill() == Fill::Ignored => {}
            (Value::Null, Value::Masked(_)) => self.unstated(shape, live, self.live_path.0.len()),
            _ if stated.is_masked() || live.is_masked() => self.skip_masked(),
            _ if stated == live && !stated.any(&Value::is_masked) => {}
            _ if stated.is_redacted_apart_from(live) => self.skip_masked(),
            (Value::Map(_) | Value::Null, Value::Map(_) | Value::Null) if shape.is_free_map() => {
                self.fields(shape, stated, live)
            }
            (Value::Null, _) => self.unstated(shape, live, self.live_path.0.len()),
            (_, Value::Null) => self.absent(shape, stated),
            (Value::Map(_), Value::Map(_)) => self.fields(shape, stated, live),
            (Value::List(own), Value::List(_)) if own.is_empty() && is_filled_in(shape) => {}
            (Value::List(_), Value::List(_)) => self.list(shape, stated, live),
            _ if shape.same_scalar(stated, live) => {}
            _ if stated.is_zero() && !shape.keeps_zero() && (shape.is_default(live) || is_filled_in(shape)) => {}
            _ => {
                self.report_here(Change::Changed, if *stated == "".into() { Basis::StatedEmpty } else { Basis::Stated })
            }
        }
    }

    fn fields(&mut self, shape: Shape, stated: &Value, live: &Value) {
        self.some_fields(shape, field_names(stated, live), stated, live);
    }

    /// A live value that the manifest says nothing about. `unit_length` leads to the outermost such struct.
    fn unstated(&mut self, shape: Shape, live: &Value, unit_length: usize) {
        let is_status = shape.is_unknown() && self.live_path.last_field() == "status";
        if matches!(shape.fill(), Fill::Ignored | Fill::Assigned) || shape.is_default(live) || is_status {
            return;
        }
        let keys = shape.keys();
        match live {
            Value::Masked(_) => self.skip_masked(),
            Value::Map(_) if shape.is_free_map() => self.fields(shape, &Value::Null, live),
            Value::Map(fields) => {
                for (name, inner) in fields.iter() {
                    self.inside_field(name, |walk| walk.unstated(shape.field(name), inner, unit_length));
                }
            }
            Value::List(items) if !keys.is_empty() => {
                for item in items.iter() {
                    if has_masked_key(item, &keys) {
                        self.skip_masked();
                    } else {
                        self.report_at(shape.step_to(item, &keys), Change::Added, Basis::ExtraField);
                    }
                }
            }
            _ if live.is_zero() && !shape.keeps_zero() => {}
            _ => self.report(
                Change::Added,
                if *shape.fill() == Fill::Derived { Basis::Derived } else { Basis::ExtraField },
                unit_length,
            ),
        }
    }

    fn absent(&mut self, shape: Shape, stated: &Value) {
        if !shape.keys().is_empty() {
            self.list(shape, stated, &Value::Null);
        } else if is_stored(shape, stated) {
            self.report_here(Change::Removed, Basis::Stated);
        }
    }

    fn list(&mut self, shape: Shape, stated_list: &Value, live_list: &Value) {
        let (keys, stated, live) = (shape.keys(), stated_list.items(), live_list.items());

        let extra = if stated.is_empty() { Basis::StatedEmpty } else { Basis::ExtraItem };
        if keys.is_empty() {
            if live.len() != stated.len() && live.iter().any(|item| item.any(&Value::is_masked)) {
                self.skip_masked();
            }
            return if stated.iter().any(Value::is_map) {
                self.structs(shape.item(), stated, live)
            } else {
                self.sequence(shape.item(), stated, live, extra)
            };
        }
        // An item whose key is masked hides only itself, but it may be any that seems to be missing on its side.
        let [hidden_in_stated, hidden_in_live] =
            [stated, live].map(|items| items.iter().any(|item| has_masked_key(item, &keys)));
        for (at, item) in stated.iter().enumerate() {
            let step = shape.step_to(item, &keys);
            match step.position(live_list) {
                _ if item.is_zero() || step.position(stated_list) != Some(at) => {}
                Some(found) => self.inside(step.clone(), step, |walk| walk.value(shape.item(), item, &live[found])),
                None if hidden_in_live || has_masked_key(item, &keys) => {
                    self.inside(step.clone(), step, Self::skip_masked)
                }
                None => self.report_at(step, Change::Removed, Basis::Stated),
            }
        }
        for (at, item) in live.iter().enumerate() {
            let step = shape.step_to(item, &keys);
            if step.position(stated_list).is_some() || step.position(live_list) != Some(at) || item.is_zero() {
                continue;
            }
            if hidden_in_stated || has_masked_key(item, &keys) {
                self.masked.push(self.live_path.clone());
            } else {
                self.report_at(step, Change::Added, extra);
            }
        }
    }

    /// Scalars, whose order matters, as in `args`.
    fn sequence(&mut self, shape: Shape, stated: &[Value], live: &[Value], extra: Basis) {
        let texts = |items: &[Value]| {
            items
                .iter()
                .map(|item| if item.is_map() || item.is_list() { item.to_json() } else { item.text().into() })
                .collect::<Vec<_>>()
        };
        for operation in similar::capture_diff_slices(Algorithm::Myers, &texts(stated), &texts(live)) {
            let (tag, own, theirs) = operation.as_tag_tuple();
            if tag != DiffTag::Equal {
                let paired = own.len().min(theirs.len());
                for (a, b) in own.clone().zip(theirs.clone()) {
                    self.inside(Step::Index(a), Step::Index(b), |walk| walk.value(shape, &stated[a], &live[b]));
                }
                for at in own.skip(paired) {
                    self.report_at(Step::Index(at), Change::Removed, Basis::Stated);
                }
                for at in theirs.skip(paired) {
                    self.report_at(Step::Index(at), Change::Added, extra);
                }
            }
        }
    }

    /// Structs without keys, which the server may reorder. Each is paired with a live one that agrees
    /// with it, and those left over with each other.
    fn structs(&mut self, shape: Shape, stated: &[Value], live: &[Value]) {
        let mut partners = Partners::among(live);
        // Lists within lists would be tried ever more often. Those that are long cannot nest deeply.
        let (mut trials, keeps_trials) = (HashMap::new(), partners.are_few());
        let mut attempt = |walk: &mut Self, a: usize, b: usize| {
            trials.remove(&(a, b)).unwrap_or_else(|| {
                let before = walk.found.len();
                walk.inside(Step::Index(a), Step::Index(b), |walk| walk.value(shape, &stated[a], &live[b]));
                let found = walk.found.split_off(before);
                if keeps_trials {
                    trials.insert((a, b), found.clone());
                }
                found
            })
        };
        let mut unpaired = Vec::new();
        for (a, item) in stated.iter().enumerate() {
            let mut tried = partners.likely_for(item).into_iter().map(|b| (b, attempt(self, a, b)));
            match tried.find(|(_, found)| !found.iter().any(Difference::contradicts_manifest)) {
                Some((b, found)) => {
                    partners.take(b);
                    self.found.extend(found);
                }
                None => unpaired.push(a),
            }
        }
        let free = partners.left();
        for (a, b) in unpaired.iter().zip(&free) {
            let found = attempt(self, *a, *b);
            self.found.extend(found);
        }
        for at in unpaired.iter().skip(free.len()) {
            self.report_at(Step::Index(*at), Change::Removed, Basis::Stated);
        }
        for at in free.iter().skip(unpaired.len()) {
            self.report_at(Step::Index(*at), Change::Added, Basis::ExtraItem);
        }
    }
}

fn has_masked_key(item: &Value, keys: &[&str]) -> bool {
    item.is_masked() || keys.iter().any(|key| item[key].is_masked())
}

fn is_filled_in(shape: Shape) -> bool {
    matches!(shape.fill(), Fill::Derived | Fill::Assigned)
}

/// Whether the server would have kept anything of a stated value. A field that it defaults can be
/// absent only where it does not apply, or where a cleaning tool took it out.
fn is_stored(shape: Shape, stated: &Value) -> bool {
    match stated {
        _ if shape.is_unknown()
            || matches!(shape.fill(), Fill::Ignored | Fill::Assigned)
            || shape.default_value().is_some() =>
        {
            false
        }
        Value::Null | Value::Masked(_) => false,
        Value::Map(fields) if shape.is_free_map() => fields.iter().any(|(_, inner)| !inner.is_null()),
        Value::Map(fields) => {
            shape.keeps_zero() || fields.iter().any(|(name, inner)| is_stored(shape.field(name), inner))
        }
        _ => shape.keeps_zero() || !stated.is_zero(),
    }
}
