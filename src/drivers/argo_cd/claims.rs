//! The release that an Application stands for.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use rayon::prelude::*;

use super::application::{revisions_in, sources_in};
use super::{Application, NAME, deletion, ignore, is_server_side, labels, last_write_to, short, values};
use crate::dump::{Dump, Gap, Object, Place, Scope};
use crate::release::{Agreement, ApplyPolicy, Claim, Content, Listed, Rendering, Revision, Status, Synced, claim_of};
use crate::value::prose::{Prose, called, count, excerpt, in_brackets, listing, prose};
use crate::value::time::Timestamp;
use crate::value::{Path, Value};

/// How many objects bear the marks of each Helm release, by its namespace and name.
type Marked<'d> = HashMap<(&'d str, &'d str), usize>;

pub fn of_applications(applications: &[Application], dump: &Dump) -> Vec<Claim> {
    if applications.is_empty() {
        return Vec::new();
    }
    let mut marked = Marked::new();
    for release in dump.objects.iter().filter(|object| is_original(object)).filter_map(|object| claim_of(object)) {
        *marked.entry(release).or_default() += 1;
    }
    let mut found: Vec<_> =
        applications.par_iter().filter_map(|application| claim(application, dump, &marked)).collect();
    // One chart is often sent to many clusters under one name. Their Applications' names then tell them apart.
    let mut namesakes = HashMap::<_, (usize, usize)>::new();
    for (claim, rendering) in &found {
        let (near, apart) = namesakes.entry((claim.namespace.clone(), claim.name.clone())).or_default();
        *(if rendering.stands_apart { apart } else { near }) += 1;
    }
    for (claim, rendering) in &mut found {
        let (near, apart) = namesakes[&(claim.namespace.clone(), claim.name.clone())];
        let is_shared = (if rendering.stands_apart { apart } else { near }) > 1;
        if let Some(object) = claim.object.as_ref().filter(|object| is_shared && object.id.name != claim.name) {
            rendering.caveats.push(prose!(
                "Other Applications render under the name {} too, so it goes by its Application's.",
                called(&claim.name)
            ));
            claim.name = object.id.name.to_string();
        }
    }
    found.into_iter().map(|(claim, rendering)| Claim { rendering: Some(Arc::new(rendering)), ..claim }).collect()
}

/// Controllers copy marks to what they make.
fn is_original(object: &Object) -> bool {
    object.owners.is_empty() && !object.id.kind.is("Endpoints") && object.mark("helm.sh/hook").is_empty()
}

fn claim(application: &Application, dump: &Dump, marked: &Marked) -> Option<(Claim, Rendering)> {
    let (body, id) = (&application.body, &application.object.id);
    let local = application.resources.iter().filter(|_| application.is_local);
    let live: Vec<_> = local.filter_map(|resource| dump.get(&resource.id)).collect();
    let source = chart_source(application);
    let in_repository = source["path"].str().trim_end_matches('/').rsplit('/').next().unwrap_or_default();
    let labels = labels::of(&live, source["chart"].filled().unwrap_or(in_repository));
    let stated = (
        source.dig("helm.namespace").filled().unwrap_or(body.dig("spec.destination.namespace").str()),
        source.dig("helm.releaseName").filled().unwrap_or(&id.name),
    );
    let adopted = adopted(&live, marked, stated);
    if adopted.is_none() && !is_chart(application, source, &labels.chart) {
        return None;
    }
    let (namespace, name) = adopted.unwrap_or(stated);
    let mut rendering = rendering(application, source, dump);
    rendering.stands_apart =
        !application.is_local || (adopted.is_none() && !live.is_empty() && marked.contains_key(&stated));
    rendering.revision.chart = match (source["chart"].filled(), rendering.syncs.last()) {
        (Some(chart), Some(last)) if labels.chart.is_empty() && !last.revision.contains(',') => {
            format!("{chart}-{}", last.revision)
        }
        _ => labels.chart,
    };
    rendering.revision.app_version = labels.app_version;
    // Each attempt overwrites the last in the status, so an earlier write may show only on the objects.
    if adopted.is_some() {
        rendering.last_write = rendering.last_write.max(last_write_to(&live));
    }
    rendering.state = state(application, &rendering);
    let claim = Claim::new(NAME, namespace, name, ApplyPolicy::plain().clone()).by(&application.object);
    Some((Claim { includes_helm2: true, ..claim }, rendering))
}

/// Of several, the first that is a chart.
fn chart_source(application: &Application) -> &Value {
    let (sources, types) = (sources_in(&application.body["spec"]), application.body.dig("status.sourceTypes").items());
    let is_typed = |at: usize| types.get(at).is_some_and(|kind| kind.str() == "Helm");
    let first = (0..sources.len()).find(|at| is_typed(*at) || states_a_chart(sources[*at]));
    sources.get(first.unwrap_or(0)).copied().unwrap_or(&crate::value::NULL)
}

fn states_a_chart(source: &Value) -> bool {
    !source["chart"].is_zero() || !source["helm"].is_null()
}

fn is_chart(application: &Application, source: &Value, labelled: &str) -> bool {
    let status = &application.body["status"];
    let types: Vec<_> =
        status["sourceTypes"].items().iter().chain([&status["sourceType"]]).filter_map(Value::filled).collect();
    // The type vanishes from the status when rendering fails.
    let helm_failed =
        application.blocking_condition().is_some_and(|condition| condition["message"].str().contains("`helm "));
    states_a_chart(source) || types.contains(&"Helm") || (types.is_empty() && (helm_failed || !labelled.is_empty()))
}

/// The Helm release whose objects it lists: that of its own name, or one of which it lists most.
fn adopted<'d>(live: &[&'d Arc<Object>], marked: &Marked, stated: (&str, &str)) -> Option<(&'d str, &'d str)> {
    let mut listed = BTreeMap::<_, usize>::new();
    for release in live.iter().filter_map(|object| claim_of(object)) {
        *listed.entry(release).or_default() += 1;
    }
    listed.retain(|release, number| *release == stated || *number * 2 > marked.get(release).copied().unwrap_or(0));
    listed.into_iter().max_by_key(|(release, number)| (*release == stated, *number)).map(|(release, _)| release)
}

fn rendering(application: &Application, source: &Value, dump: &Dump) -> Rendering {
    let (body, attempt) = (&application.body, application.attempt());
    let history = body.dig("status.history").items();
    let place = application.place_of("status.history");
    let syncs: Vec<_> = history
        .iter()
        .map(|entry| Synced {
            id: entry["id"].int().and_then(|id| id.try_into().ok()).unwrap_or(0),
            time: entry["deployedAt"].time(),
            revision: revisions_in(entry).join(","),
            is_automatic: entry.dig("initiatedBy.automated").is_true(),
            user: entry.dig("initiatedBy.username").str().into(),
            place: place.clone(),
        })
        .collect();
    let values = values::of(source, dump.limits.tree);
    let mut remembered_values = Vec::new();
    for source in history.iter().chain([&attempt["syncResult"], &body["spec"]]).flat_map(sources_in) {
        remembered_values
            .extend(values::of(source, dump.limits.tree).filter(|values| !remembered_values.contains(values)));
    }
    let revision = Revision {
        status: if application.has_failed() {
            Status::Failed
        } else if syncs.is_empty() {
            Status::Unknown
        } else {
            Status::Deployed
        },
        updated: syncs.last().and_then(|last| last.time),
        saved: Some(Box::new(Content { values, ..Content::default() })),
        place: application.place_of("status.resources"),
        ..Revision::default()
    };
    Rendering {
        revision,
        objects: listed(application, dump),
        syncs,
        failure: failure(application),
        last_write: application.last_write(),
        exemptions: ignore::exemptions(application),
        remembered_values,
        doubt: doubt(application),
        caveats: caveats(application, source),
        on_deletion: Some(prose!("Deleting {} {}", application.object.id, deletion::effect(application, dump))),
        gaps: masks(application),
        ..Rendering::default()
    }
}

fn listed(application: &Application, dump: &Dump) -> Vec<Listed> {
    let (compared, was_applied) =
        (application.body.dig("status.reconciledAt").time(), application.was_applied_in_full());
    let (server_side, last_applied) = (application.has_option("ServerSideApply=true"), application.last_applied());
    let local = application.resources.iter().filter(|_| application.is_local);
    local
        .map(|resource| Listed {
            id: resource.id.clone(),
            agreement: match (resource.is_synced, resource.is_out_of_sync) {
                _ if application.is_frozen() => Agreement::Unknown,
                (true, _) => Agreement::Matches(compared),
                (_, true) if resource.awaits_pruning => Agreement::Awaited,
                (_, true) if was_applied || last_applied.contains(&resource.id) => Agreement::Departed,
                (_, true) => Agreement::Awaited,
                _ => Agreement::Unknown,
            },
            is_server_side: server_side || dump.get(&resource.id).is_some_and(|object| is_server_side(object)),
        })
        .collect()
}

fn failure(application: &Application) -> Option<(Option<Timestamp>, Prose, Place)> {
    if let Some(condition) = application.blocking_condition() {
        let text = prose!("Argo CD could not compare it with its source: {}", excerpt(condition["message"].str()));
        return Some((condition["lastTransitionTime"].time(), text, application.place_of("status.conditions")));
    }
    let attempt = Some(application.attempt()).filter(|attempt| matches!(attempt["phase"].str(), "Failed" | "Error"))?;
    let text = prose!(
        "Argo CD's sync{} failed: {}",
        in_brackets(short(&revisions_in(&attempt["syncResult"]).join(","))),
        excerpt(attempt["message"].str())
    );
    Some((attempt["finishedAt"].time(), text, application.place_of("status.operationState")))
}

fn state(application: &Application, rendering: &Rendering) -> Prose {
    let mut state = match rendering.syncs.last() {
        Some(last) => prose!("Argo CD sync {}{}", last.id, in_brackets(short(&last.revision))),
        None => "Argo CD records no sync".into(),
    };
    if !rendering.revision.chart.is_empty() {
        state += prose!(", {}", called(&rendering.revision.chart));
    }
    match sources_in(&application.body["spec"]).len() {
        0 | 1 => {}
        several => state += prose!("; objects of {}", count(several, "source")),
    }
    state
}

fn doubt(application: &Application) -> Option<Prose> {
    let (sync, health) = (application.sync_status(), application.health());
    let word = |state: &str| called(if state.is_empty() { "Unknown" } else { state });
    let reported = prose!("Argo CD reports {} and {}", word(sync), word(health));
    if !application.is_local {
        return Some(prose!("{}, but its objects are in another cluster", reported));
    }
    if application.is_frozen() {
        return Some("its status is frozen by the annotation argocd.argoproj.io/skip-reconcile".into());
    }
    if application.object.terminating {
        return Some("its Application is being deleted".into());
    }
    if application.is_syncing() {
        return Some("a sync was under way".into());
    }
    (sync != "Synced" || !matches!(health, "Healthy" | "Suspended")).then_some(reported)
}

fn caveats(application: &Application, source: &Value) -> Vec<Prose> {
    let mut caveats = Vec::new();
    if !application.is_local {
        caveats.push("Its destination is another cluster. Only Argo CD's account of it was seen, and objects of the same names here are not its own. Collect that cluster for the rest.".into());
    }
    let sources = sources_in(&application.body["spec"]).len();
    if sources > 1 {
        caveats.push(prose!("Its Application has {} sources, and does not record which object comes from which. The name and the values are those of the first chart.", sources));
    }
    let files = source.dig("helm.valueFiles").items();
    if !files.is_empty() {
        caveats.push(prose!(
            "The dump does not have the values in {}, which Argo CD reads from the repository.",
            listing(files.iter().map(Value::str))
        ));
    }

    caveats
}

/// Masks on what decides which objects are its own, and whether it is in trouble.
fn masks(application: &Application) -> Vec<Gap> {
    let (object, body) = (&application.object, &application.body);
    let hides_identity = |item: &Value| {
        item.is_masked() || ["type", "kind", "name", "namespace"].iter().any(|key| item[key].is_masked())
    };
    let is_hidden = |field: &&str| body.dig(field).is_masked() || body.dig(field).items().iter().any(hides_identity);
    let fields = [
        "spec.destination.server",
        "spec.destination.namespace",
        "status.resources",
        "status.conditions",
        "status.operationState",
        "status.operationState.phase",
    ];
    let gap =
        |field: &str| Gap::masked(Scope::Field(object.id.clone(), Path::dotted(field)), application.place_of(field));
    fields.into_iter().filter(is_hidden).map(gap).collect()
}
