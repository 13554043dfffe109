//! What was collected. Not collected, masked and absent are three different things.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Object;
use crate::kube::Kind;
use crate::value::Text;

/// How sure we can be that an object which the dump lacks was not in the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Absence {
    Unknown,
    Inferred,
    Proven,
}

/// A resource, as `deployments.apps`, and a namespace. Either may be `*`; the cluster scope is "".
pub type Scope = (String, String);

#[derive(Debug, Default)]
pub struct Coverage {
    /// Listed in full.
    pub listed: BTreeSet<Scope>,
    /// Forbidden, failed, or left out by the collector. This outweighs all else.
    pub withheld: BTreeSet<Scope>,
    /// Kinds of which an object may have been lost to a broken file.
    pub doubtful_kinds: BTreeSet<Text>,
    /// Unset where the objects at hand are known to be no guide to what was asked for.
    pub infers: bool,
    kinds: HashSet<Kind>,
    record_kinds: HashSet<Kind>,
    /// Up to two kinds in each namespace.
    populated: HashMap<Text, (Kind, bool)>,
}

impl Coverage {
    pub fn resource(kind: &Kind) -> String {
        Self::qualified(&kind.plural(), &kind.group)
    }

    pub fn qualified(plural: &str, group: &str) -> String {
        if matches!(group, "" | "core") { plural.into() } else { format!("{plural}.{group}") }
    }

    pub(super) fn list(&mut self, resource: impl Into<String>, namespace: &str) {
        self.listed.insert((resource.into(), namespace.into()));
    }

    pub(super) fn withhold(&mut self, resource: impl Into<String>, namespace: &str) {
        self.withheld.insert((resource.into(), namespace.into()));
    }

    /// Records are often fetched by their label, so they do not show that other Secrets were collected.
    pub(super) fn saw(&mut self, object: &Object) {
        self.infers = true;
        let (kind, is_record) = (&object.id.kind, object.is_record());
        let kinds = if is_record { &mut self.record_kinds } else { &mut self.kinds };
        if !kinds.contains(kind) {
            kinds.insert(kind.clone());
        }
        if !is_record {
            let (first, several) =
                self.populated.entry(object.id.namespace.clone()).or_insert_with(|| (kind.clone(), false));
            *several |= first != kind;
        }
    }

    /// Reads `... cannot list resource "leases" in API group "x" in the namespace "y"`.
    pub(super) fn read_refusal(&mut self, line: &str) {
        let quoted_after =
            |lead: &str| line.split_once(lead)?.1.trim_start_matches(['\\', '"']).split(['\\', '"']).next();
        if let Some(plural) = quoted_after("cannot list resource ").or_else(|| quoted_after("cannot get resource ")) {
            let resource = Self::qualified(
                plural,
                quoted_after("in API group ").filter(|group| !group.starts_with(' ')).unwrap_or(""),
            );
            self.withhold(resource, quoted_after("in the namespace ").unwrap_or("*"));
        }
    }

    pub fn absence(&self, kind: &Kind, namespace: &str) -> Absence {
        self.judge(kind, namespace, self.kinds.contains(kind))
    }

    /// The same for release records, which are stored as this kind.
    pub fn absence_of_records(&self, kind: &Kind, namespace: &str) -> Absence {
        self.judge(kind, namespace, self.record_kinds.contains(kind))
    }

    fn judge(&self, kind: &Kind, namespace: &str, appears: bool) -> Absence {
        let resource = Self::resource(kind);
        let among = |scopes: &BTreeSet<Scope>| {
            let holds = |resource: &str, namespace: &str| scopes.contains(&(resource.into(), namespace.into()));
            !scopes.is_empty() && [&*resource, "*"].iter().any(|name| holds(name, namespace) || holds(name, "*"))
        };
        let has_neighbours = self.populated.get(namespace).is_some_and(|(first, several)| *several || first != kind);
        if among(&self.withheld) || self.doubtful_kinds.contains(&kind.name) {
            Absence::Unknown
        } else if among(&self.listed) {
            Absence::Proven
        } else if self.infers && appears && (namespace.is_empty() || has_neighbours) {
            Absence::Inferred
        } else {
            Absence::Unknown
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_forbidden_line_outweighs_a_listing() {
        let mut coverage = Coverage::default();
        coverage.list("*", "store");
        coverage.read_refusal(r#"User "dev" cannot list resource "secrets" in API group "" in the namespace "store""#);
        assert_eq!(coverage.absence(&Kind::new("", "Secret"), "store"), Absence::Unknown);
        assert_eq!(coverage.absence(&Kind::new("", "Service"), "store"), Absence::Proven);
    }
}
