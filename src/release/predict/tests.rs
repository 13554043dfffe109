use super::server_side::Apply;
use super::*;
use crate::kube::managed::Entry;
use crate::kube::{Kind, Shape};
use crate::value::{Path, doc};

fn container() -> Shape<'static> {
    Shape::of(&Kind::new("", "Pod")).field("spec").field("containers").item()
}

const BASE: &str = "{image: a, env: [{name: KEPT, value: '1'}, {name: DROPPED, value: '1'}]}";
const NEW: &str = "{image: a, env: [{name: KEPT, value: '1'}]}";
const LIVE: &str =
    "{image: hotfix, env: [{name: KEPT, value: '1'}, {name: DROPPED, value: '1'}, {name: BY_HAND, value: '1'}]}";
const MERGED_ENV: &str = "[{name: KEPT, value: '1'}, {name: BY_HAND, value: '1'}]";

#[test]
fn only_a_three_way_merge_resets_a_field_that_the_chart_leaves_alone() {
    for (three_way, image) in [(true, "a"), (false, "hotfix")] {
        let merged = client_side::merge(container(), &doc(BASE), &doc(NEW), &doc(LIVE), three_way).unwrap();
        assert_eq!((merged["image"].str(), &merged["env"]), (image, &doc(MERGED_ENV)));
    }
}

#[test]
fn a_dropped_field_returns_to_its_default_and_an_equal_spelling_changes_nothing() {
    let (base, new) = (doc("{terminationMessagePolicy: X}"), doc("{resources: {limits: {cpu: 0.5}}}"));
    let live = doc("{terminationMessagePolicy: X, resources: {limits: {cpu: 500m}}}");
    let merged = client_side::merge(container(), &base, &new, &live, true);
    assert_eq!(merged, Some(doc("{terminationMessagePolicy: File, resources: {limits: {cpu: 500m}}}")));
}

#[test]
fn server_side_apply_prunes_its_own_fields_and_conflicts_on_others() {
    let entries = Entry::list(doc(r#"[
        {manager: helm, fieldsV1: {"f:env": {'k:{"name":"KEPT"}': {}, 'k:{"name":"DROPPED"}': {}}}},
        {manager: kubectl-set, fieldsV1: {"f:image": {}, "f:env": {'k:{"name":"BY_HAND"}': {}}}}]"#));
    let mut apply = Apply::new(vec![&entries[0]], vec![&entries[1]]);
    let merged = apply.value(container(), &Path::default(), &doc(NEW), &doc(LIVE)).unwrap();
    assert_eq!(merged["env"], doc(MERGED_ENV));
    assert_eq!(apply.conflicts, [Conflict { path: Path::dotted("image"), entry: entries[1].clone() }]);
}

#[test]
fn a_zero_that_another_manager_set_conflicts_although_it_is_not_stored() {
    let entries = Entry::list(doc(r#"[{manager: other, fieldsV1: {"f:workingDir": {}}}]"#));
    let mut apply = Apply::new(Vec::new(), vec![&entries[0]]);
    apply.value(container(), &Path::default(), &doc("{image: a, workingDir: /app}"), &doc("{image: a}"));
    assert_eq!(apply.conflicts, [Conflict { path: Path::dotted("workingDir"), entry: entries[0].clone() }]);
}

#[test]
fn a_dropped_service_account_comes_back_unless_the_chart_stated_its_alias_too() {
    let workload = |pod: &str| doc(&format!("spec: {{template: {{spec: {{{pod}}}}}}}"));
    let live = workload("serviceAccount: a, serviceAccountName: a");
    for (base, name) in [(workload("serviceAccountName: a"), "a"), (live.clone(), "")] {
        let mut merged = workload("serviceAccount: a");
        stored::settle(&Kind::new("apps", "Deployment"), &base, &live, &mut merged);
        assert_eq!(merged.dig("spec.template.spec.serviceAccountName").str(), name);
    }
}

#[test]
fn a_merge_of_two_valid_objects_can_be_invalid() {
    let workload = |handler: &str| {
        doc(&format!("spec: {{template: {{spec: {{containers: [{{name: a, image: a, startupProbe: {handler}}}]}}}}}}"))
    };
    let (stated, edited) = (workload("{httpGet: {port: 80}}"), workload("{tcpSocket: {port: 80}}"));
    let kind = Kind::new("apps", "Deployment");
    let merged = client_side::merge(Shape::of(&kind), &stated, &stated, &edited, true).unwrap();
    assert_eq!(
        [&stated, &merged].map(|object| !crate::kube::validation::faults(&kind, object).is_empty()),
        [false, true]
    );
}

#[test]
fn a_patch_from_the_live_object_is_refused_for_custom_resources_and_jobs() {
    let (stated, live) = (doc("spec: {}"), doc("spec: {selector: {app: a}}"));
    let kinds = [Kind::new("example.com", "Widget"), Kind::new("batch", "Job"), Kind::new("", "Service")];
    assert_eq!(kinds.map(|kind| take_over::fault(&kind, &stated, &live).is_some()), [true, true, false]);
}
