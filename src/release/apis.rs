//! Which APIs the server has for a release's objects, and the definitions behind the custom ones.

use std::rc::Rc;

use super::drift::{Change, compare_objects};
use super::{Document, Live, Revision, View};
use crate::dump::{Absence, Lookup, Object, Part};
use crate::kube::{Kind, Shape, definition, version_in};
use crate::value::{self, Path, Select, Value};

impl View<'_> {
    /// Whether the server serves a document's API. None where the dump cannot tell.
    pub fn serves(&self, document: &Document) -> Option<bool> {
        let (kind, api_version) = (&document.id.kind, document.api_version());
        if self.dump.get(&document.id).is_some_and(|object| object.api_version == api_version)
            && self.cluster.ticket.kube_version.is_none()
        {
            return Some(true);
        }
        let Some(definition) = self.definition(kind) else {
            return self.cluster.serves(api_version, &kind.name).or_else(|| self.lost_definition(kind).map(|_| false));
        };
        let versions = definition.dig("spec.versions").items();
        let is_it = |version: &Value| version_in(api_version) == version["name"].str() && version["served"].is_true();
        (!versions.is_empty()).then(|| versions.iter().any(is_it))
    }

    /// Evidence that a custom kind's definition is gone. An API can also be built in or aggregated, and then has none.
    pub fn lost_definition(&self, kind: &Kind) -> Option<Absence> {
        let dump = self.dump;
        let has_no_definition = kind.is_builtin() || !kind.group.contains('.') || kind.group.ends_with(".openshift.io");
        let is_aggregated = || {
            dump.of_kind("apiregistration.k8s.io", "APIService").iter().any(|api| {
                api.id.name.split_once('.').is_some_and(|(_, group)| group == kind.group)
                    && api.body().dig("spec.service").is_map()
            })
        };
        let is_kubernetes_own = kind.group.ends_with(".k8s.io") && Kind::is_builtin_group(&kind.group);
        if has_no_definition
            || is_kubernetes_own
            || dump.definition_of(kind).is_some()
            || !dump.of_kind(&kind.group, &kind.name).is_empty()
            || is_aggregated()
        {
            return None;
        }
        let absence = dump.covers(&Kind::new("apiextensions.k8s.io", "CustomResourceDefinition"), "").ok()?;
        // Definitions that all belong to releases may have been picked by their labels.
        let mut definitions = dump.of_kind("apiextensions.k8s.io", "CustomResourceDefinition").iter();
        (!absence.is_inferred() || definitions.any(|definition| super::claim_of(definition).is_none()))
            .then_some(absence)
    }

    /// Each custom resource of the base revision with the stated fields that its definition lacks, and so has pruned.
    /// They are no drift, since the server never held them.
    pub fn pruned(&self) -> Vec<(Rc<Live>, Vec<Path>)> {
        let Some(Ok(manifest)) = self.base().filter(|base| base.worked()).map(|base| self.manifest(base)) else {
            return Vec::new();
        };
        let of_document = |document: &Document| {
            let (kind, Lookup::Found(live)) = (&document.id.kind, self.live(&document.id)) else { return None };
            let differences = compare_objects(kind, Shape::of(kind), &document.body, &live.body).differences;
            let version = version_in(&live.object.api_version);
            let absent =
                differences.into_iter().filter(|found| found.change == Change::Removed).map(|found| found.stated_path);
            let paths: Vec<_> = absent
                .filter(|path| self.definition(kind).is_some_and(|own| definition::prunes(&own, version, path)))
                .collect();
            (!paths.is_empty()).then_some((live, paths))
        };
        manifest
            .documents
            .iter()
            .filter(|document| self.dump.definition_of(&document.id.kind).is_some())
            .filter_map(of_document)
            .collect()
    }

    /// The CustomResourceDefinitions in a revision's chart, under `crds/`.
    pub fn chart_definitions(&self, revision: &Revision) -> Vec<Value> {
        let files =
            self.part(revision, Part::Manifest, |content| Some(content.definition_files.clone())).unwrap_or_default();
        let documents = files.iter().flat_map(|file| value::yaml::chunks(file));
        let parsed = documents.filter_map(|(_, _, text)| value::parse(text, &Select::All, self.dump.limits.tree).ok());
        parsed.filter(|document| document["kind"].str() == "CustomResourceDefinition").collect()
    }

    pub fn definition(&self, kind: &Kind) -> Option<Rc<Value>> {
        if kind.is_builtin() {
            return None;
        }
        let found = self.dump.definition_of(kind)?;
        Some(self.definitions.borrow_mut().entry(kind.clone()).or_insert_with(|| Rc::new(found.body())).clone())
    }

    /// Runs `work` with the object's shape: built in, or from its definition if the dump has that.
    pub fn with_shape<T>(&self, object: &Object, work: impl FnOnce(Shape) -> T) -> T {
        let kind = &object.id.kind;
        let Some(definition) = self.definition(kind) else { return work(Shape::of(kind)) };
        work(Shape::defined_by(&definition, version_in(&object.api_version)))
    }
}
