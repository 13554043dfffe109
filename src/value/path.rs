//! One path type serves drift, managedFields, evidence and patches.

use std::collections::HashMap;
use std::fmt;

use super::{Text, Value};

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Step {
    Field(Text),
    Item(Vec<Key>),
    Index(usize),
}

/// One of the fields that identify a list item.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub name: Text,
    pub value: Text,
    /// The server's default: it goes without saying, and matches an item that leaves it out.
    pub implied: bool,
}

impl Key {
    pub fn matches(&self, item: &Value) -> bool {
        let found = item[&self.name].text();
        found == self.value.as_str() || (self.implied && found.is_empty())
    }
}

impl Step {
    /// The positions in a list that this step may mean, in order.
    pub fn positions(&self, list: &Value) -> impl DoubleEndedIterator<Item = usize> {
        let (keyed, counted) = match (self, list) {
            (Self::Item(keys), Value::List(items)) => (Some(items.matching(keys)), None),
            (Self::Index(index), _) if *index < list.items().len() => (None, Some(*index)),
            _ => (None, None),
        };
        keyed.into_iter().flatten().chain(counted)
    }

    /// Of several items with one key, the last takes effect.
    pub fn position(&self, list: &Value) -> Option<usize> {
        self.positions(list).next_back()
    }

    pub fn follow<'a>(&self, value: &'a Value) -> Option<&'a Value> {
        match self {
            Self::Field(name) => value.get(name),
            _ => self.position(value).map(|at| &value.items()[at]),
        }
    }

    pub fn follow_mut<'a>(&self, value: &'a mut Value) -> Option<&'a mut Value> {
        if let Self::Field(name) = self {
            return value.get_mut(name);
        }
        let at = self.position(value)?;
        if let Value::List(items) = value { items.get_mut(at) } else { None }
    }

    pub fn remove_from(&self, holder: &mut Value) {
        match (self, self.position(holder), holder) {
            (Self::Field(name), _, map) => drop(map.remove(name)),
            (_, Some(at), Value::List(items)) => drop(items.remove(at)),
            _ => {}
        }
    }

    /// Whether a path writes this key without brackets and quotes.
    pub(super) fn is_plain(key: &str) -> bool {
        !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-')
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Field(name) = self { Some(name) } else { None }
    }
}

impl Path {
    /// From plain field names joined by dots.
    pub fn dotted(fields: &str) -> Self {
        Self(fields.split('.').filter(|name| !name.is_empty()).map(|name| Step::Field(name.into())).collect())
    }

    pub fn join(&self, step: Step) -> Self {
        Self(self.0.iter().cloned().chain([step]).collect())
    }

    pub fn field(&self, name: &str) -> Self {
        self.join(Step::Field(name.into()))
    }

    pub fn prefix(&self, length: usize) -> Self {
        Self(self.0.iter().take(length).cloned().collect())
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn starts_with(&self, other: &Path) -> bool {
        self.0.starts_with(&other.0)
    }

    /// Whether one of the two lies within the other.
    pub fn overlaps(&self, other: &Path) -> bool {
        self.starts_with(other) || other.starts_with(self)
    }

    pub fn is_under(&self, dotted: &str) -> bool {
        dotted.split('.').enumerate().all(|(at, name)| self.0.get(at).and_then(Step::name) == Some(name))
    }

    pub fn fields(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().filter_map(Step::name)
    }

    pub fn last_field(&self) -> &str {
        self.fields().next_back().unwrap_or_default()
    }

    pub fn find<'a>(&self, root: &'a Value) -> Option<&'a Value> {
        self.0.iter().try_fold(root, |value, step| step.follow(value))
    }

    pub fn find_mut<'a>(&self, root: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(root, |value, step| step.follow_mut(value))
    }

    /// Makes `to` the same as `from` at this path.
    pub fn copy(&self, from: &Value, to: &mut Value) {
        copy(vec![&self.0], from, to);
    }

    /// As `copy` for each, in a time that does not grow with both the paths and the lists on them.
    pub fn copy_all<'p>(paths: impl IntoIterator<Item = &'p Self>, from: &Value, to: &mut Value) {
        copy(paths.into_iter().map(|path| &path.0[..]).collect(), from, to);
    }

    /// The longest part that exists in `root`, with list keys turned into positions.
    pub fn by_position(&self, root: &Value) -> Self {
        let mut value = root;
        let steps = self.0.iter().map_while(|step| {
            let position = step.position(value);
            value = step.follow(value)?;
            Some(position.map_or_else(|| step.clone(), Step::Index))
        });
        Self(steps.collect())
    }

    /// The JSON Pointer of a path that `by_position` returned.
    pub fn pointer(&self) -> String {
        let part = |step: &Step| match step {
            Step::Field(name) => format!("/{}", name.replace('~', "~0").replace('/', "~1")),
            Step::Index(index) => format!("/{index}"),
            Step::Item(_) => "/-".into(),
        };
        self.0.iter().map(part).collect()
    }
}

fn copy(paths: Vec<&[Step]>, from: &Value, to: &mut Value) {
    let (mut groups, mut numbers) = (Vec::<(&Step, Vec<&[Step]>)>::new(), HashMap::new());
    for path in paths {
        let Some((step, rest)) = path.split_first() else { return *to = from.clone() };
        let number = *numbers.entry(step).or_insert(groups.len());
        if number == groups.len() {
            groups.push((step, Vec::new()));
        }
        groups[number].1.push(rest);
    }
    let mut in_list = Vec::new();
    for (step, rests) in groups {
        match (step.name(), step.follow(from)) {
            (Some(name), None) if rests.iter().any(|rest| rest.is_empty()) => drop(to.remove(name)),
            (Some(name), source) => copy(rests, source.unwrap_or(&Value::Null), to.slot(name)),
            (None, source) => in_list.push((step.position(to), source, rests)),
        }
    }
    if in_list.is_empty() {
        return;
    }
    let mut items: Vec<_> =
        to.children_mut().filter(|(key, _)| key.is_none()).map(|(_, item)| Some(std::mem::take(item))).collect();
    for (position, source, rests) in in_list {
        match (position.map(|at| &mut items[at]), source) {
            (Some(Some(item)), Some(source)) => copy(rests, source, item),
            (Some(item), _) => *item = None,
            (None, source) => items.push(source.cloned()),
        }
    }
    *to = Value::list(items.into_iter().flatten());
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, step) in self.0.iter().enumerate() {
            match step {
                Step::Field(name) if Step::is_plain(name) => write!(f, "{}{name}", if at == 0 { "" } else { "." })?,
                Step::Field(name) => write!(f, "[{}]", Value::Str(name.clone()).to_json())?,
                Step::Index(index) => write!(f, "[{index}]")?,
                Step::Item(keys) => {
                    let stated = keys.iter().filter(|key| !key.implied);
                    let pairs: Vec<_> = stated.map(|key| format!("{}={}", key.name, key.value)).collect();
                    write!(f, "[{}]", pairs.join(","))?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::doc;

    #[test]
    fn an_implied_key_is_not_shown_and_matches_its_absence() {
        let key = |name: &str, value: &str, implied| Key { name: name.into(), value: value.into(), implied };
        let path = Path::dotted("ports").join(Step::Item(vec![key("port", "53", false), key("protocol", "TCP", true)]));
        assert_eq!(path.field("a.b/c").to_string(), r#"ports[port=53]["a.b/c"]"#);
        let service = doc("ports: [{port: 53, a.b/c: 1}, {port: 53, protocol: UDP}]");
        assert_eq!(path.field("a.b/c").by_position(&service).pointer(), "/ports/0/a.b~1c");
    }
}
