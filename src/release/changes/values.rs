//! Which values a revision changed, and which of them is behind a changed field. Templates are never run, so a
//! value is known only by its text and its name.

use super::{Act, Changes, Field, Source, Version};
use crate::kube::ObjectId;
use crate::release::coalesce;
use crate::release::drift::Change;
use crate::value::encoding::text_from_base64;
use crate::value::{Path, Value, diff};

/// A text of this length is unlikely to be in a field by chance.
pub(super) const DISTINCTIVE_LENGTH: usize = 8;

#[derive(PartialEq)]
pub struct Values {
    pub user: Value,
    /// None where the dump lacks the chart.
    pub defaults: Option<Value>,
}

/// The values that templates see, in two revisions.
pub struct ValueChanges {
    pub before: Value,
    pub after: Value,
    /// One for each leaf.
    pub leaves: Vec<ValueChange>,
}

pub struct ValueChange {
    pub path: Path,
    pub change: Change,
    /// `Values` or `Chart`.
    pub source: Source,
}

impl Values {
    pub fn new(user: Value, defaults: Option<Value>) -> Self {
        Self { user, defaults }
    }

    pub fn computed(&self) -> Value {
        self.defaults.as_ref().map_or_else(|| self.user.clone(), |defaults| coalesce(defaults, &self.user))
    }
}

impl ValueChanges {
    /// With no `earlier`, each value is new. None where the dump lacks the values of either.
    pub fn between(earlier: Option<&Version>, later: &Version) -> Option<Self> {
        let nothing = Values::new(Value::Null, Some(Value::Null));
        let old = earlier.map_or(Some(&nothing), |earlier| earlier.values.as_deref())?;
        let new = later.values.as_deref()?;
        if std::ptr::eq(old, new) {
            return Some(Self { before: Value::Null, after: Value::Null, leaves: Vec::new() });
        }
        let has_defaults = old.defaults.is_some() && new.defaults.is_some();
        let [before, after] = [old, new].map(|side| if has_defaults { side.computed() } else { side.user.clone() });
        let mut leaves = Vec::new();
        for (path, change) in diff::leaves_between(&before, &after, &diff::by_name) {
            let is_users = users_part(&old.user, &path) != users_part(&new.user, &path);
            let source = if is_users { Source::Values } else { Source::Chart };
            leaves.extend((!is_copied_global(&path)).then_some(ValueChange { path, change, source }));
        }
        Some(Self { before, after, leaves })
    }

    /// The changed values whose text has come into a field, or gone from it.
    pub fn fitting(&self, id: &ObjectId, template: &str, field: &Field) -> Vec<&ValueChange> {
        let [old, new] = [field.old_value(), field.new_value()].map(|side| field_text(id, &field.path, side));
        let fits = |change: &&ValueChange| {
            let [was, is] = [&self.before, &self.after].map(|side| change.path.find(side).map(Value::text));
            let [was, is] = [was, is].map(|text| text.filter(|text| !text.is_empty()));
            let came = is.as_ref().map(|text| occurrences(&new, text).len() > occurrences(&old, text).len());
            let went = was.as_ref().map(|text| occurrences(&old, text).len() > occurrences(&new, text).len());
            // A word that comes or goes in the same revision as its value is no chance, as a number may be.
            let is_word =
                |text: &str| text.len() > 2 && text.contains(char::is_alphabetic) && text.parse::<bool>().is_err();
            let is_telling = |text: &str, within: &str| {
                (field.change == Change::Changed && is_word(text))
                    || is_telling(&change.path, text, &field.path, within)
            };
            match (was.zip(went).filter(|_| !old.is_empty()), is.zip(came).filter(|_| !new.is_empty())) {
                (Some((_, went)), Some((_, came))) => went && came,
                (None, Some((text, came))) => came && is_telling(&text, &new),
                (Some((text, went)), None) => went && is_telling(&text, &old),
                (None, None) => false,
            }
        };
        self.leaves.iter().filter(|change| is_visible_to(template, &change.path)).filter(fits).collect()
    }
}

/// Tells what the fields of one revision's act came through.
pub struct Origins<'a> {
    act: &'a Act,
    versions: Option<(Option<&'a Version>, &'a Version)>,
    values: Option<ValueChanges>,
}

impl Changes {
    pub fn origins<'a>(&'a self, act: &'a Act) -> Origins<'a> {
        let earlier = act.earlier_revision.and_then(|number| self.version(number));
        let later = act.revision.and_then(|number| self.version(number)).filter(|later| later.documents.is_some());
        let earlier = earlier.or_else(|| self.version(later?.revision.number.checked_sub(1)?));
        let versions = later.filter(|_| act.precision != super::Precision::NoLaterThan).map(|later| (earlier, later));
        Origins { act, versions, values: versions.and_then(|(earlier, later)| ValueChanges::between(earlier, later)) }
    }
}

impl Origins<'_> {
    pub fn values(&self) -> Option<&ValueChanges> {
        self.values.as_ref()
    }

    /// With the value behind it, where only one fits.
    pub fn of(&self, field: &Field) -> (Source, Option<&ValueChange>) {
        let Some((earlier, later)) = self.versions else {
            return (if self.act.is_edit { Source::Edit } else { Source::Unknown }, None);
        };
        let id = &self.act.object;
        let stated = [Some(later), earlier].into_iter().find_map(|version| version?.documents.as_ref()?.get(id));
        let template = stated.map_or("", |stated| &stated.template);
        let values = self.values.as_ref().filter(|_| !field.undoes_edit);
        let fitting = values.map(|values| values.fitting(id, template, field)).unwrap_or_default();
        let is_users = |change: &ValueChange| change.source == Source::Values && is_visible_to(template, &change.path);
        let has_new_chart = earlier.is_none_or(|earlier| earlier.revision.chart != later.revision.chart);
        let names_version = || {
            let (text, revision) = (field_text(id, &field.path, field.new_value()), &later.revision);
            [&revision.chart, &revision.app_version].iter().any(|version| !occurrences(&text, version).is_empty())
        };
        let source = match (fitting.as_slice(), &self.values) {
            _ if later.revision.is_rollback() => Source::Rollback,
            _ if field.undoes_edit => Source::Chart,
            ([first, others @ ..], _) if others.iter().all(|other| other.source == first.source) => first.source,
            ([], Some(values)) if earlier.is_none() || !values.leaves.iter().any(is_users) => Source::Chart,
            ([], Some(_)) if has_new_chart && names_version() => Source::Chart,
            ([], Some(values)) if !has_new_chart && values.leaves.iter().all(|one| one.source == Source::Values) => {
                Source::Values
            }
            _ => Source::Unknown,
        };
        (source, fitting.first().copied().filter(|_| fitting.len() == 1))
    }
}

/// What the user gave for a path. A list or a null takes the place of all the defaults below it.
fn users_part<'a>(user: &'a Value, path: &Path) -> Option<&'a Value> {
    path.0
        .iter()
        .try_fold(user, |value, step| if value.is_map() { step.follow(value) } else { Some(value) })
        .filter(|found| !std::ptr::eq(*found, user))
}

/// Helm copies `global` into each subchart's values.
pub fn is_copied_global(path: &Path) -> bool {
    !path.is_under("global") && path.fields().any(|name| name == "global")
}

/// A subchart's templates see only its own values and the global ones.
pub(super) fn is_visible_to(template: &str, value: &Path) -> bool {
    let mut fields = value.fields();
    value.is_under("global") || subcharts_of(template).into_iter().all(|subchart| fields.next() == Some(subchart))
}

/// The subchart that a template is in, after those that it is within.
pub fn subcharts_of(template: &str) -> Vec<&str> {
    let parts: Vec<_> = template.split('/').skip(1).collect();
    parts.chunks_exact(2).take_while(|pair| pair[0] == "charts").map(|pair| pair[1]).collect()
}

/// As a template wrote it, before any base64.
pub(super) fn field_text(id: &ObjectId, path: &Path, value: Option<&Value>) -> String {
    let text = value.filter(|value| !value.is_masked()).map(Value::text).unwrap_or_default();
    let is_encoded = id.kind.is("Secret") && path.is_under("data");
    is_encoded.then(|| text_from_base64(&text)).flatten().unwrap_or_else(|| text.into_owned())
}

/// Where a value stands in a text, other than as part of a longer word or number.
pub(super) fn occurrences(text: &str, value: &str) -> Vec<usize> {
    fn goes_on(mut beyond: impl Iterator<Item = char>, is_number: bool) -> bool {
        match beyond.next() {
            Some('.') if is_number => beyond.next().is_some_and(|c| c.is_ascii_digit()),
            next => next.is_some_and(char::is_alphanumeric),
        }
    }
    let starts = text.match_indices(value).map(|(at, _)| at).filter(|_| !value.is_empty());
    let is_whole = |at: &usize| {
        !goes_on(text[..*at].chars().rev(), value.starts_with(|c: char| c.is_ascii_digit()))
            && !goes_on(text[at + value.len()..].chars(), value.ends_with(|c: char| c.is_ascii_digit()))
    };
    starts.filter(is_whole).collect()
}

/// A short text such as `1` or `true` is in many fields by chance, so then the names must agree too.
fn is_telling(value: &Path, text: &str, field: &Path, within: &str) -> bool {
    let lines = within.lines().filter(|line| within.contains('\n') && !occurrences(line, text).is_empty());
    let name = format!("{} {}", name_of(field), lines.collect::<Vec<_>>().join(" "));
    text.len() >= DISTINCTIVE_LENGTH || shared_words(value.last_field(), &name) > 0
}

/// The end of a path, which says what the field is.
pub(super) fn name_of(field: &Path) -> String {
    Path(field.0[field.0.len().saturating_sub(3)..].to_vec()).to_string()
}

/// How many words of the first name are in the second, whole or by their start: `max` is in `maxReplicas`.
pub(super) fn shared_words(name: &str, other: &str) -> usize {
    let others = words(other);
    let is_like = |a: &String, b: &String| {
        let common = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        a == b || common >= a.len().min(b.len()).clamp(3, 7)
    };
    words(name).iter().filter(|word| others.iter().any(|other| is_like(word, other))).count()
}

fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut previous) = (String::new(), ' ');
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphabetic() { c.to_ascii_lowercase() } else { ' ' });
        previous = c;
    }
    spaced
        .split_whitespace()
        .map(|word| word.strip_suffix('s').unwrap_or(word).into())
        .filter(|word: &String| word.len() > 1)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_not_found_inside_a_longer_word_or_number() {
        assert_eq!(occurrences("pool: 5, max: 50, v1.5, 5.2, x5, 5.", "5"), [6, 33]);
    }

    #[test]
    fn a_subchart_sees_its_own_values_and_the_global_ones() {
        let sees = |value| is_visible_to("shop/charts/db/templates/charts/a.yaml", &Path::dotted(value));
        assert_eq!(["db.size", "global.host", "web.size", "size"].map(sees), [true, true, false, false]);
        assert!(is_visible_to("shop/templates/a.yaml", &Path::dotted("db.size")));
    }
}
