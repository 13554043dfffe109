//! The values of a revision, and how they differ from those of another.

use super::{Source, Version};
use crate::release::coalesce;
use crate::release::drift::Change;
use crate::value::{Path, Value, diff};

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subchart_sees_its_own_values_and_the_global_ones() {
        let sees = |value| is_visible_to("shop/charts/db/templates/charts/a.yaml", &Path::dotted(value));
        assert_eq!(["db.size", "global.host", "web.size", "size"].map(sees), [true, true, false, false]);
        assert!(is_visible_to("shop/templates/a.yaml", &Path::dotted("db.size")));
    }
}
