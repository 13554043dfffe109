use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::Kind;
use crate::kube::definition::{MissingField, missing_fields};
use crate::release::{Live, Revision};
use crate::repair::{Action, Draft, Remedy, Risk, catalogue, is_literal, restore};
use crate::value::prose::{listing, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "stale-crd",
    fires_when: "The chart's crds folder has fields that the live CRD lacks.",
    explanation: "Helm creates what is in crds/ on install, and never touches it again. When a newer chart adds a field, the \
        server prunes that field from every object, and the upgrade still succeeds. It is only information if \
        nothing was pruned and the live CRD also has fields that the chart's lacks, since it may be the newer.",
    what_to_do: "Bring the CRD up to the chart's, then set the pruned fields again: no upgrade will, since the manifests agree.",
    errors: &["field not declared in schema"],
    caused_by: &[],
    remedies: &[&catalogue::EXTEND_CRD],
    check: Check::Release(check),
};

const GROUP: &str = "apiextensions.k8s.io";
const KIND: &str = "CustomResourceDefinition";

/// More than this is no patch that a person can review.
const MOST_SCHEMA_BYTES: usize = 8000;

fn check(case: &Case) -> Vec<Finding> {
    // A chart's definitions are large, so they are parsed only if there is something to compare them with.
    let Some(base) = case.view.base().filter(|_| !case.dump.of_kind(GROUP, KIND).is_empty()) else { return Vec::new() };
    let newest = case.attempt().unwrap_or(base);
    let pruned = LazyCell::new(|| case.view.pruned());
    case.view
        .chart_definitions(newest)
        .iter()
        .filter_map(|stated| of_definition(case, base, stated, || &pruned))
        .collect()
}

/// A custom resource, with the stated fields that the server dropped from it.
type Pruned = (Rc<Live>, Vec<Path>);

fn of_definition<'p>(
    case: &Case,
    base: &Revision,
    stated: &Value,
    all_pruned: impl FnOnce() -> &'p Vec<Pruned>,
) -> Option<Finding> {
    let id = Kind::new(GROUP, KIND).named("", stated.dig("metadata.name").filled()?);
    let Lookup::Found(live) = case.view.live(&id) else { return None };
    let missing = missing_fields(stated, &live.body);
    let first = missing.first()?;
    let kind = Kind::new(stated.dig("spec.group").str(), stated.dig("spec.names.kind").str());
    let names: BTreeSet<Vec<_>> = missing.iter().map(|one| one.field.fields().collect()).collect();
    let mut pruned: Vec<_> = all_pruned().iter().filter(|(live, _)| live.object.id.kind == kind).cloned().collect();
    for (_, paths) in &mut pruned {
        paths.retain(|path| names.contains(&Vec::from_iter(path.fields())));
    }
    pruned.retain(|(_, paths)| !paths.is_empty());
    let may_be_newer = pruned.is_empty() && !missing_fields(&live.body, stated).is_empty();
    let fields: BTreeSet<_> = missing.iter().map(|one| &one.field).collect();
    let summary = prose!("{} lacks {}, which the chart's copy of it declares", id, listing(fields));
    let finding = Finding::new(if may_be_newer { Severity::Info } else { Severity::Warning }, summary)
        .about(&id)
        .involving(pruned.iter().map(|(live, _)| &live.object.id))
        .detail("Helm never updates what is in a chart's crds folder, and the server prunes what a CRD lacks.")
        .cite(live.place_of(&first.at), "the live schema")
        .cite(base.place.clone(), "the chart's crds folder")
        .do_not("Do not delete the CRD to install it again: every object of its kind goes with it.");
    if may_be_newer {
        return Some(finding.advise(
            "The live CRD also has fields that the chart's lacks. See which is the newer before you change it.",
        ));
    }
    let remedy = extension(case, &live, &missing).map(|extend| {
        let restores = pruned.iter().filter_map(|(live, paths)| {
            restore::stated_fields(case.view, base, case.view.manifest(base).ok()?.get(&live.object.id)?, live, paths)
        });
        let title = "Add those fields to the CRD, which takes nothing away, and set what was pruned";
        Remedy::new(
            &catalogue::EXTEND_CRD,
            Risk::Disruptive,
            title,
            [extend].into_iter().chain(restores.flatten()).collect(),
        )
    });
    Some(finding.remedy(remedy).advise("To update the whole CRD, apply the chart's crds folder with kubectl apply --server-side, then analyse a new dump."))
}

fn extension(case: &Case, definition: &Live, missing: &[MissingField]) -> Option<Action> {
    let title = format!("Declare the missing fields in {}", definition.object.id);
    let (mut draft, mut bytes) = (Draft::in_release(case.view, &definition.object, title), 0);
    for field in missing {
        let mut schema = field.schema.clone();
        drop_descriptions(&mut schema);
        bytes += schema.to_json().len();
        if bytes > MOST_SCHEMA_BYTES || !is_literal(case.view, &schema) {
            return None;
        }
        draft = draft.set(&field.at, schema);
    }
    Some(draft.patch())
}

/// They are most of a schema's size. A field that is itself named so has a map there.
fn drop_descriptions(schema: &mut Value) {
    if schema["description"].as_str().is_some() && !schema["type"].is_null() {
        schema.remove("description");
    }
    for (_, inner) in schema.children_mut() {
        drop_descriptions(inner);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;
    use crate::rules::{drift, not_applied};
    use crate::value::encoding::to_base64;

    fn definition(fields: &str) -> String {
        format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: widgets.example.com, namespace: ''}}, \
             spec: {{group: example.com, scope: Namespaced, names: {{kind: Widget, plural: widgets}}, versions: [{{name: v1, served: true, \
             schema: {{openAPIV3Schema: {{properties: {{spec: {{properties: {{{fields}}}}}}}}}}}}}]}}}}"
        )
    }

    fn scene(live_fields: &str, live_spec: &str) -> Scene {
        let widget = |spec: &str| {
            format!("{{apiVersion: example.com/v1, kind: Widget, metadata: {{name: gear}}, spec: {spec}}}")
        };
        let file = to_base64(definition("size: {type: integer}, colour: {type: string, description: \"Two\\nlines\"}"));
        Scene::default()
            .revision("deployed", &widget("{size: 3, colour: red}"))
            .payload("chart.files", &format!("[{{name: crds/widgets.yaml, data: '{file}'}}]"))
            .object(&widget(live_spec))
            .object(&definition(live_fields))
    }

    #[test]
    fn the_repair_declares_the_field_and_restores_what_was_pruned() {
        let stale = scene("size: {type: integer}", "{size: 3}");
        let finding = stale.the_finding(&ENTRY);
        let written: Vec<_> = finding.remedies[0].actions().iter().map(|action| action.object().to_string()).collect();
        assert_eq!(written, ["CustomResourceDefinition/widgets.example.com", "Widget/gear"]);
        stale.assert_silent(&drift::ENTRY);
        assert_eq!(stale.the_finding(&not_applied::ENTRY).paths, [Path::dotted("spec.colour")]);
    }

    #[test]
    fn a_live_definition_with_more_fields_is_not_stale() {
        scene("size: {}, colour: {}, weight: {}", "{size: 3, colour: red}").assert_silent(&ENTRY);
    }
}
