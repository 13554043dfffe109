use std::cell::OnceCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::support::advice::with_origin;
use super::support::per_manifest::PerManifest;
use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::Lookup;
use crate::kube::references::pod_template;
use crate::kube::{Kind, ObjectId};
use crate::release::pods::{ByLabel, Pods, port_names, selects};
use crate::release::{Document, Live, Manifest};
use crate::repair::catalogue;
use crate::value::prose::{Prose, called, joined, prose};
use crate::value::{Path, Text, Value};

pub const ENTRY: Rule = Rule {
    id: "service-selects-nothing",
    fires_when: "A Service's selector matches no pod and no pod template, or none with the port that it names.",
    explanation: "Helm checks no link between objects, and --wait passes a Service with no endpoints. So an upgrade can \
        succeed, with every pod ready, and leave the site down. It is an error if an earlier revision matched, \
        or if one of the release's workloads has the selector's keys with other values. Otherwise it is \
        information, since an operator may make the pods.",
    what_to_do: "Make the selector and the pods' labels agree, through the value that is named, or roll back.",
    errors: &["no endpoints available for service"],
    caused_by: &["drift"],
    remedies: &[&catalogue::ROLLBACK],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let workloads =
        Workloads { by_label: PerManifest::new(), lacks_one: OnceCell::new(), has_operator: OnceCell::new() };
    let services = case.live_objects(|kind| kind.is("Service"));
    services.iter().filter_map(|service| of_service(case, &workloads, service)).collect()
}

fn of_service(case: &Case, workloads: &Workloads, service: &Live) -> Option<Finding> {
    let (id, spec) = (&service.object.id, &service.body["spec"]);
    let selector =
        Some(&spec["selector"]).filter(|selector| !selector.is_zero() && !selector.any(&Value::is_masked))?;
    if spec["type"].str() == "ExternalName" {
        return None;
    }
    match case.view.matching(&id.namespace, selector, &|_| true) {
        Lookup::Found(pods) => without_port(case, workloads, service, &pods),
        Lookup::Absent(_) => without_pods(case, workloads, service, selector),
        Lookup::Unread(_) => None,
    }
}

/// What all the Services of a release ask about its workloads, worked out when the first one does.
struct Workloads {
    /// The positions of a manifest's documents, by their namespace and a label of their pods.
    by_label: PerManifest<HashMap<Text, ByLabel>>,
    lacks_one: OnceCell<bool>,
    has_operator: OnceCell<bool>,
}

impl Workloads {
    /// The manifest's workloads that a selector matches, each with its pod template.
    fn selected<'m>(
        &self,
        manifest: &'m Manifest,
        service: &ObjectId,
        selector: &Value,
    ) -> Vec<(&'m Document, &'m Value)> {
        let index = self.by_label.get_or(manifest, |manifest| {
            let mut index = HashMap::<_, ByLabel>::new();
            for (at, document) in manifest.documents.iter().enumerate() {
                index
                    .entry(document.id.namespace.clone())
                    .or_default()
                    .add(at, template_of(document).dig("metadata.labels"));
            }
            index
        });
        let fewest = index.get(&service.namespace).map_or(&[][..], |by_label| by_label.candidates(selector));
        let candidates =
            fewest.iter().map(|at| &manifest.documents[*at]).map(|document| (document, template_of(document)));
        candidates.filter(|(_, template)| selects(selector, template.dig("metadata.labels"))).collect()
    }

    /// The first that a Service selects as the manifest states them both.
    fn stated_for<'m>(&self, manifest: &'m Manifest, service: &ObjectId) -> Option<&'m ObjectId> {
        let selector = manifest.get(service)?.body.dig("spec.selector");
        self.selected(manifest, service, selector).first().map(|(workload, _)| &workload.id)
    }
}

/// Null for a kind that makes no pods.
fn template_of(document: &Document) -> &Value {
    pod_template(&document.id.kind).and_then(|path| path.find(&document.body)).unwrap_or(&Value::Null)
}

fn without_pods(case: &Case, workloads: &Workloads, service: &Live, selector: &Value) -> Option<Finding> {
    let (id, view) = (&service.object.id, case.view);
    let manifest = case.next();
    let stated_match = |manifest: &Manifest| {
        workloads.selected(manifest, id, selector).first().map(|(document, _)| document.id.clone())
    };
    // A workload that is missing, or was not collected, is told of as that.
    if manifest.as_deref().and_then(stated_match).is_some_and(|workload| case.dump.get(&workload).is_none()) {
        return None;
    }
    let covers = |group, kind| case.dump.covers(&Kind::new(group, kind), &id.namespace).is_ok();
    let lacks_a_workload = match &case.survey {
        Some(survey) => *workloads
            .lacks_one
            .get_or_init(|| survey.not_collected.iter().any(|unseen| pod_template(&unseen.kind).is_some())),
        None => !covers("apps", "Deployment") || !covers("apps", "StatefulSet"),
    };
    if lacks_a_workload && !covers("", "Pod") {
        return None;
    }
    let is_linked = |manifest: &Manifest| workloads.stated_for(manifest, id).is_some();
    let (turn, has_near_miss) = (view.turn(&is_linked), view.own_pods().has_keys_of(&id.namespace, selector));
    let has_operator =
        || manifest.iter().flat_map(|manifest| &manifest.documents).any(|document| !document.id.kind.is_builtin());
    let may_be_unseen = !covers("", "Pod") && *workloads.has_operator.get_or_init(has_operator);
    let is_broken = turn.is_some() || manifest.as_deref().is_some_and(is_linked) || (has_near_miss && !may_be_unseen);
    let earlier = turn.and_then(|turn| view.manifest(turn.before).ok());
    let stated = earlier.or(manifest).and_then(|manifest| workloads.stated_for(&manifest, id).cloned());
    let meant = meant_workload(case, id, stated);
    let labels_at = meant.as_ref().and_then(|live| pod_template(&live.object.id.kind)).unwrap_or_default();
    let labels_at = labels_at.field("metadata").field("labels");
    let own = meant.as_ref().and_then(|live| labels_at.find(&live.body)).unwrap_or(&Value::Null);
    let differing: Vec<_> = selector.entries().filter(|(key, value)| own[key].text() != value.text()).collect();
    let labels = |of: &Value| {
        let label = |key: &str| match of.get(key) {
            Some(value) => prose!("{}={}", called(key), called(value.text())),
            None => prose!("no {}", called(key)),
        };
        joined(differing.iter().map(|(key, _)| label(key)), ", ")
    };
    let contrast = meant.as_ref().map(|live| prose!(", and the pods of {} have {}", live.object.id, labels(own)));
    let summary = prose!("{} selects no pod: it asks for {}{}", id, labels(selector), contrast);
    let mut finding = Finding::new(if is_broken { Severity::Error } else { Severity::Info }, summary)
        .about(id)
        .cite(service.place_of(&Path::dotted("spec.selector")), "its selector");
    if let Some(live) = &meant {
        finding = finding.involving([&live.object.id]).cite(live.place_of(&labels_at), "the pods' labels");
    }
    let texts: Vec<_> =
        differing.iter().flat_map(|(key, value)| [value.filled(), own[key].filled()]).flatten().collect();
    let advice: Prose = if is_broken {
        "Make the selector and the pods' labels agree.".into()
    } else {
        "If no operator is due to make such pods, correct the selector.".into()
    };
    Some(with_origin(case, finding, turn, &texts).advise(advice))
}

/// The workload that a manifest has the Service select, or else its namesake. To name any other would invite
/// sending its traffic there.
fn meant_workload(case: &Case, service: &ObjectId, stated: Option<ObjectId>) -> Option<Rc<Live>> {
    let namesakes = ["Deployment", "StatefulSet", "DaemonSet"]
        .map(|kind| Kind::new("apps", kind).named(&service.namespace, &service.name));
    let id = stated.into_iter().chain(namesakes).find(|id| case.dump.get(id).is_some())?;
    if let Lookup::Found(live) = case.view.live(&id) { Some(live) } else { None }
}

/// Charts often name a port that only an optional container has, so this needs a revision in which it was there.
fn without_port(case: &Case, workloads: &Workloads, service: &Live, example: &Pods) -> Option<Finding> {
    let (id, spec) = (&service.object.id, &service.body["spec"]);
    let is_lacking = |name: &str| {
        let has_it = |pods: &Pods| pods.port_names.iter().any(|own| own == name);
        name.parse::<u16>().is_err()
            && !has_it(example)
            && matches!(case.view.matching(&id.namespace, &spec["selector"], &has_it), Lookup::Absent(_))
    };
    let (port, name) = spec["ports"]
        .items()
        .iter()
        .find_map(|port| Some((port, port["targetPort"].filled().filter(|name| is_lacking(name))?)))?;
    let is_linked = |manifest: &Manifest| {
        let Some(own) = manifest.get(id).map(|document| &document.body["spec"]) else { return false };
        let Some(target) =
            own["ports"].items().iter().find(|own| own["port"] == port["port"]).map(|own| &own["targetPort"])
        else {
            return false;
        };
        let has_it =
            |template: &Value| target.as_str().is_none_or(|name| port_names(template).iter().any(|own| own == name));
        workloads.selected(manifest, id, &own["selector"]).iter().any(|(_, template)| has_it(template))
    };
    let turn = case.view.turn(&is_linked);
    let is_broken = turn.is_some() || case.next().as_deref().is_some_and(is_linked);
    let summary = prose!(
        "{} sends its port {} to {}, and no pod of {} has a port of that name",
        id,
        called(port["port"].text()),
        called(name),
        example.maker.id
    );
    let finding = Finding::new(if is_broken { Severity::Error } else { Severity::Info }, summary)
        .about(id)
        .involving([&example.maker.id])
        .cite(service.place_of(&Path::dotted("spec.ports")), "its ports");
    Some(
        with_origin(case, finding, turn, &[name])
            .advise("Make the Service's targetPort and the name of the container's port agree."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    const WEB: &str = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {template: \
                       {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: a, ports: [{name: http, containerPort: 80}]}]}}}}";

    fn service(selector: &str, target: &str) -> String {
        format!(
            "{{apiVersion: v1, kind: Service, metadata: {{name: web}}, spec: {{selector: {{{selector}}}, ports: [{{port: 80, targetPort: {target}}}]}}}}"
        )
    }

    fn upgraded_to(newer: &str) -> Scene {
        let scene = Scene::default().revision("superseded", &format!("{WEB}\n---\n{}", service("app: web", "http")));
        let scene = scene
            .revision("deployed", &format!("{WEB}\n---\n{newer}"))
            .payload("config", "{front: {name: wbe}, other: 1}");
        scene.object(WEB).object(newer)
    }

    #[test]
    fn the_revision_and_the_value_that_broke_the_link_are_named() {
        let finding = upgraded_to(&service("app: wbe", "http")).the_finding(&ENTRY);
        assert_eq!(
            finding.summary,
            "Service/web selects no pod: it asks for app=wbe, and the pods of Deployment/web have app=web"
        );
        assert_eq!(finding.details[0], "Revision 2 brought this, through the value front.name.");
        assert_eq!(upgraded_to(&service("app: web", "web")).the_finding(&ENTRY).severity, Severity::Error);
    }

    #[test]
    fn of_many_services_that_one_revision_broke_the_first_carry_its_rollback() {
        let services =
            |selector| (10..40).map(move |n| service(selector, "80").replace("name: web", &format!("name: s{n}")));
        let manifest = |selector| services(selector).fold(WEB.to_string(), |text, one| format!("{text}\n---\n{one}"));
        let scene =
            Scene::default().revision("superseded", &manifest("app: web")).revision("deployed", &manifest("app: wbe"));
        let findings = services("app: wbe").fold(scene.object(WEB), |scene, one| scene.object(&one)).findings(&ENTRY);
        assert!(findings.len() == 30 && findings.iter().all(|finding| finding.severity == Severity::Error));
        assert_eq!(findings[0].remedy_ids(), ["rollback"]);
        assert!(findings[29].remedies.is_empty() && findings[29].advice[0].contains("rollback to revision 1"));
    }

    #[test]
    fn only_the_workload_that_it_once_selected_is_named() {
        let (api, front) = (WEB.replace("web", "api"), WEB.replace("name: web", "name: front"));
        let manifest = |selector| format!("{api}\n---\n{front}\n---\n{}", service(selector, "80"));
        let scene =
            Scene::default().revision("superseded", &manifest("app: web")).revision("deployed", &manifest("app: wbe"));
        let finding = scene.object(&api).object(&front).object(&service("app: wbe", "80")).the_finding(&ENTRY);
        assert!(finding.summary.ends_with("the pods of Deployment/front have app=web"));
    }

    #[test]
    fn pods_that_another_owner_makes_count() {
        let pod = "{apiVersion: v1, kind: Pod, metadata: {name: other, labels: {app: other}}}";
        upgraded_to(&service("app: other", "80")).object(pod).assert_silent(&ENTRY);
    }
}
