//! What was collected. Not collected, masked and absent are three different things.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::loss::{Extent, Loss};
use super::{Absence, Gap, Object, Scope};
use crate::kube::{Kind, ObjectId};
use crate::value::Text;

/// A resource, as `deployments.apps`, and a namespace. Either may be `*`; the cluster scope is "".
pub type Request = (String, String);

#[derive(Debug, Default)]
pub struct Coverage {
    /// Listed in full.
    pub listed: BTreeSet<Request>,
    /// Forbidden, failed, or left out by the collector. This outweighs all else.
    pub withheld: BTreeSet<Request>,
    /// What could not be read, or had its identity masked.
    pub losses: Vec<Loss>,
    /// Kinds of which an object may have been lost. An empty name stands for any.
    pub doubtful_kinds: BTreeSet<Text>,
    /// The collector passes over objects that bear one of these labels, so its lists are not quite full.
    pub skipped_labels: BTreeSet<String>,
    /// Unset where the objects at hand are known to be no guide to what was asked for.
    pub infers: bool,
    /// Of custom resources, from their definitions and from discovery.
    pub(super) plurals: HashMap<Kind, Text>,
    kinds: HashSet<Kind>,
    record_kinds: HashSet<Kind>,
    /// The first kind seen in each namespace, and whether there is another.
    populated: HashMap<Text, (Kind, bool)>,
}

impl Coverage {
    /// The server's own word for it where the dump has that, and a guess as the last resort.
    pub fn plural(&self, kind: &Kind) -> String {
        self.plurals.get(kind).map_or_else(|| kind.guess_plural(), ToString::to_string)
    }

    /// Such as `deployments.apps`.
    pub fn resource(&self, kind: &Kind) -> String {
        Self::qualified(&self.plural(kind), &kind.group)
    }

    pub fn qualified(plural: &str, group: &str) -> String {
        if matches!(group, "" | "core") { plural.into() } else { format!("{plural}.{group}") }
    }

    pub(super) fn list(&mut self, resource: impl Into<String>, namespace: &str) {
        self.listed.insert((resource.into(), namespace.into()));
    }

    pub(super) fn list_kind(&mut self, kind: &Kind, namespace: &str) {
        self.list(self.resource(kind), namespace);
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

    pub(super) fn lose(&mut self, loss: Loss) {
        match &loss.extent {
            Extent::OneObject { kind, .. } => drop(self.doubtful_kinds.insert(kind.clone())),
            // Only the lists of one kind that were read to their end still count.
            Extent::Anything => {
                self.infers = false;
                self.listed.retain(|(resource, _)| resource != "*");
            }
        }
        self.losses.push(loss);
    }

    /// Reads `... cannot list resource "leases" in API group "x" in the namespace "y"`.
    pub(super) fn read_refusal(&mut self, line: &str) {
        let quoted_after =
            |lead: &str| line.split_once(lead)?.1.trim_start_matches(['\\', '"']).split(['\\', '"']).next();
        if let Some(plural) = quoted_after("cannot list resource ").or_else(|| quoted_after("cannot get resource ")) {
            let group = quoted_after("in API group ").filter(|group| !group.starts_with(' ')).unwrap_or("");
            self.withhold(Self::qualified(plural, group), quoted_after("in the namespace ").unwrap_or("*"));
        }
    }

    /// What it shows that the dump lacks an object. Without a name, the answer is for any of that kind and namespace.
    pub fn absence(&self, id: &ObjectId) -> Result<Absence, Gap> {
        let absence = self.judge(&id.kind, &id.namespace, self.kinds.contains(&id.kind));
        absence.ok_or_else(|| self.gap(&id.kind, &id.namespace, Scope::Object(id.clone())))
    }

    /// The same for release records, which are stored as this kind.
    pub fn absence_of_records(&self, kind: &Kind, namespace: &str) -> Result<Absence, Gap> {
        let absence = self.judge(kind, namespace, self.record_kinds.contains(kind));
        absence.ok_or_else(|| self.gap(kind, namespace, Scope::History))
    }

    fn gap(&self, kind: &Kind, namespace: &str, scope: Scope) -> Gap {
        match self.losses.iter().find(|loss| loss.may_hold(kind)) {
            Some(loss) if !self.is_withheld(kind, namespace) => loss.gap(scope),
            _ => Gap::not_collected(scope),
        }
    }

    fn has(requests: &BTreeSet<Request>, resource: &str, namespace: &str) -> bool {
        let holds = |resource: &str, namespace: &str| requests.contains(&(resource.into(), namespace.into()));
        !requests.is_empty() && [resource, "*"].iter().any(|name| holds(name, namespace) || holds(name, "*"))
    }

    pub fn is_withheld(&self, kind: &Kind, namespace: &str) -> bool {
        if kind.is_builtin() || self.plurals.contains_key(kind) {
            return Self::has(&self.withheld, &self.resource(kind), namespace);
        }
        // With only a guess at its plural, any refusal in its group may be its own.
        self.withheld.iter().any(|(resource, refused_in)| {
            let group = resource.split_once('.').map(|(_, group)| group);
            (resource == "*" || group == Some(&kind.group)) && (refused_in == "*" || refused_in == namespace)
        })
    }

    fn judge(&self, kind: &Kind, namespace: &str, appears: bool) -> Option<Absence> {
        if self.is_withheld(kind, namespace) || ["", &kind.name].iter().any(|name| self.doubtful_kinds.contains(*name))
        {
            return None;
        }
        if Self::has(&self.listed, &self.resource(kind), namespace) {
            return Some(Absence { inferred: !self.skipped_labels.is_empty() });
        }
        let has_neighbours = self.populated.get(namespace).is_some_and(|(first, several)| *several || first != kind);
        (self.infers && appears && (namespace.is_empty() || has_neighbours)).then_some(Absence { inferred: true })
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
        let absence = |kind: &str| coverage.absence(&Kind::new("", kind).named("store", "a")).ok();
        assert_eq!([absence("Secret"), absence("Service")], [None, Some(Absence { inferred: false })]);
    }

    #[test]
    fn a_refusal_counts_against_every_kind_of_its_group_whose_plural_is_a_guess() {
        let (mut coverage, kind) = (Coverage::default(), Kind::new("example.com", "Search"));
        coverage.list("*", "store");
        coverage.withhold("lookups.example.com", "store");
        assert!(coverage.absence(&kind.named("store", "a")).is_err());
        coverage.plurals.insert(kind.clone(), "searches".into());
        assert!(coverage.absence(&kind.named("store", "a")).is_ok());
    }
}
