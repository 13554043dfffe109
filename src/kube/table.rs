//! Loads `api.txt` and `fields.txt`, whose headers give their formats.

use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

use crate::value::{self, Select, TreeLimits, Value};

pub static TABLE: LazyLock<Table> = LazyLock::new(Table::load);

#[derive(Default)]
pub struct Table {
    pub kinds: Vec<KindEntry>,
    types: HashMap<&'static str, Vec<(&'static str, Node)>>,
}

pub struct KindEntry {
    pub group: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub namespaced: bool,
    pub root: Node,
}

#[derive(Default)]
pub struct Node {
    pub form: Form,
    pub atomic: bool,
    pub union: bool,
    pub fill: Fill,
    pub explicit_zero: bool,
}

#[derive(Default)]
pub enum Form {
    #[default]
    Any,
    Scalar,
    Quantity,
    Struct(TypeRef),
    Map(Box<Node>),
    List {
        keys: Vec<&'static str>,
        client_merges: bool,
        item: Box<Node>,
    },
}

/// Types refer to each other in cycles, so a name is resolved on first use.
pub struct TypeRef(&'static str, OnceLock<&'static [(&'static str, Node)]>);

/// Who provides a field that the manifest leaves out.
#[derive(Debug, Default, PartialEq)]
pub enum Fill {
    #[default]
    Nobody,
    /// The present default first, then those of older APIs.
    Default(Vec<Value>),
    Derived,
    Assigned,
    Injected,
    Ignored,
}

impl TypeRef {
    pub fn field(&self, name: &str) -> Option<&'static Node> {
        let fields = *self.1.get_or_init(|| TABLE.types.get(self.0).map_or(&[], Vec::as_slice));
        fields.binary_search_by(|(field, _)| crate::value::in_order(field, name)).ok().map(|at| &fields[at].1)
    }
}

impl Node {
    fn parse(spec: &'static str) -> Self {
        let rest = spec.trim_start_matches(['!', '^']);
        let marks = &spec[..spec.len() - rest.len()];
        let form = if let Some(inner) = rest.strip_prefix("{}") {
            Form::Map(Box::new(Self::parse(inner)))
        } else if let Some((keys, item)) = rest.strip_prefix('[').and_then(|list| list.split_once(']')) {
            let names = keys.trim_start_matches('-').split(',').filter(|key| !key.is_empty()).collect();
            let client_merges = !keys.is_empty() && !keys.starts_with('-');
            Form::List { keys: names, client_merges, item: Box::new(Self::parse(item)) }
        } else {
            match rest {
                "" => Form::Scalar,
                "Q" => Form::Quantity,
                "?" => Form::Any,
                name => Form::Struct(TypeRef(name, OnceLock::new())),
            }
        };
        Self { form, atomic: marks.contains('!'), union: marks.contains('^'), ..Self::default() }
    }

    fn note(&mut self, behaviour: &str) {
        let read = |text: &str| value::parse(text, &Select::All, TreeLimits::default()).unwrap_or_default();
        match behaviour {
            "explicit" => self.explicit_zero = true,
            "derived" => self.fill = Fill::Derived,
            "assigned" => self.fill = Fill::Assigned,
            "injected" => self.fill = Fill::Injected,
            "ignored" => self.fill = Fill::Ignored,
            default => self.fill = Fill::Default(default.trim_start_matches("default=").split('|').map(read).collect()),
        }
    }
}

/// Whether a built-in type, field or group is called so. Go writes a field's name with a capital.
pub fn is_api_term(word: &str) -> bool {
    static TERMS: LazyLock<std::collections::HashSet<String>> = LazyLock::new(|| {
        let types = TABLE.types.keys().filter_map(|name| name.rsplit('.').next());
        let fields = TABLE.types.values().flatten().map(|(field, _)| *field);
        types.chain(fields).chain(TABLE.kinds.iter().map(|kind| kind.group)).map(str::to_lowercase).collect()
    });
    TERMS.contains(&word.to_lowercase())
}

/// Each behaviour, type and field in `fields.txt`.
fn behaviours() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let lines = include_str!("fields.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(' ')).flat_map(|(behaviour, targets)| {
        let targets = targets.split(' ').filter_map(|target| target.rsplit_once('.'));
        targets.flat_map(move |(owner, fields)| fields.split(',').map(move |field| (behaviour, owner, field)))
    })
}

impl Table {
    fn load() -> Self {
        let mut table = Self::default();
        for line in include_str!("api.txt").lines() {
            match line.split_whitespace().collect::<Vec<_>>().as_slice() {
                ["kind", kind, plural, scope, root] => {
                    let (group, name) = kind.split_once('/').unwrap_or_default();
                    let (namespaced, root) = (*scope == "namespaced", Node::parse(root));
                    table.kinds.push(KindEntry { group, name, plural, namespaced, root });
                }
                ["type", name, fields @ ..] => {
                    let specs = fields.iter().map(|field| field.split_once('=').unwrap_or((field, "")));
                    let mut fields: Vec<_> = specs.map(|(name, spec)| (name, Node::parse(spec))).collect();
                    fields.sort_by_key(|(name, _)| *name);
                    table.types.insert(name, fields);
                }
                _ => {}
            }
        }
        for (behaviour, owner, field) in behaviours() {
            let fields = table.types.get_mut(owner).into_iter().flatten();
            fields.filter(|(name, _)| *name == field).for_each(|(_, node)| node.note(behaviour));
        }
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_described_field_exists() {
        let exists = |owner: &str, field: &str| {
            TABLE.types.get(owner).is_some_and(|all| all.iter().any(|(name, _)| *name == field))
        };
        let unknown: Vec<_> = behaviours().filter(|(_, owner, field)| !exists(owner, field)).collect();
        assert_eq!(unknown, []);
    }
}
