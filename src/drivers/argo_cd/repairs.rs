//! Argo CD's own commands in plain kubectl: sync, pause and resume.

use super::application::{position_of, revisions_in};
use super::{Application, applied, has_sync_option, short};
use crate::dump::Dump;
use crate::release::Cluster;
use crate::repair::{Action, Draft, PAUSE_MARK, Remedy, Risk, catalogue};
use crate::value::prose::{Prose, in_brackets, listing, prose};
use crate::value::{Path, Value};

fn automated() -> Path {
    Path::dotted("spec.syncPolicy.automated")
}

/// Whether text from the dump may be written back: no mask or stand-in, and nothing but a word or `Key=value`.
fn is_plain(value: &Value) -> bool {
    !value.has_stand_in()
        && value.filled().is_some_and(|text| text.chars().all(|c| c.is_ascii_alphanumeric() || "=.+-_:".contains(c)))
}

/// Asks for a sync of the revision that the dump saw, which prunes nothing. The error says why there can be none.
pub fn sync(cluster: &Cluster, application: &Application) -> Result<Action, Prose> {
    let (id, body) = (&application.object.id, &application.body);
    if application.is_syncing() {
        return Err(prose!(
            "A sync of {} is under way, and no other can start. Wait for it, or end it with `argocd app terminate-op`; then make a new dump.",
            id
        ));
    }
    if application.is_frozen() {
        return Err(prose!(
            "Argo CD skips {}. Remove its annotation argocd.argoproj.io/skip-reconcile, refresh it, and make a new dump.",
            id
        ));
    }
    if application.object.terminating || application.blocking_condition().is_some() {
        return Err(prose!("Argo CD cannot sync {} as it stands.", id));
    }
    let (options, status) = (body.dig("spec.syncPolicy.syncOptions"), body.dig("status.sync"));
    let field = if status["revisions"].items().is_empty() { "revision" } else { "revisions" };
    let is_pinned = is_plain(&status[field]) || (status[field].is_list() && status[field].items().iter().all(is_plain));
    if !is_pinned || options.is_masked() || !options.items().iter().all(is_plain) {
        return Err(prose!(
            "The dump does not show the revision or the sync options of {}, so sync it from Argo CD itself.",
            id
        ));
    }
    // An operation inherits none of the policy's options.
    let mut request = Value::map([(field, status[field].clone())]);
    if options.is_list() {
        *request.slot("syncOptions") = options.clone();
    }
    let operation =
        Value::map([("initiatedBy", Value::map([("username", "helm-forensics".into())])), ("sync", request)]);
    let mut draft = Draft::new(cluster, &application.object, format!("Ask Argo CD to sync {}", id.in_full()));
    // A second run is told by the last attempt's start.
    let seen = [
        "spec.destination",
        "spec.source",
        "spec.sources",
        "spec.syncPolicy.syncOptions",
        "status.operationState.startedAt",
    ];
    for path in seen.map(Path::dotted).into_iter().chain([Path::dotted("status.sync").field(field)]) {
        draft = draft.given(&path);
    }
    // Otherwise the last operation's `prune` and `resources` show through in the new one.
    Ok(draft.set(&Path::dotted("operation"), operation).discard(&Path::dotted("status.operationState")).request())
}

/// Completes a remedy that ends in a sync with all else that a sync does.
pub fn with_effects_of_sync(mut remedy: Remedy, application: &Application, dump: &Dump) -> Remedy {
    let live =
        application.resources.iter().filter(|_| application.is_local).filter_map(|resource| dump.get(&resource.id));
    let forced: Vec<_> = live
        .filter(|object| application.has_option("Force=true") || has_sync_option(object, "Force=true"))
        .map(|object| &object.id)
        .collect();
    remedy.risk = remedy.risk.max(Risk::Disruptive);
    if !forced.is_empty() || application.has_option("Force=true") {
        remedy.risk = Risk::Destructive;
        remedy.title += prose!("; Force=true lets it delete and create objects again{}", in_brackets(listing(forced)));
    }
    if !application.body.dig("spec.ignoreDifferences").items().is_empty()
        && !application.has_option("RespectIgnoreDifferences=true")
    {
        remedy.title += "; it also resets the fields under ignoreDifferences";
    }
    let id = &application.object.id;
    remedy.then(prose!("The sync runs the chart's hooks again, and prunes nothing. It is over when `operation` has gone from {}; status.operationState.phase then says how it ended.", id))
}

pub fn revision_to_sync(application: &Application) -> Prose {
    short(&revisions_in(application.body.dig("status.sync")).join(","))
}

fn parent_of<'a>(child: &Application, all: &'a [Application]) -> Option<&'a Application> {
    all.get(child.parent?)
}

/// The Application, then each above it for as long as `goes_on`.
fn lineage<'a>(
    application: &'a Application,
    all: &'a [Application],
    goes_on: fn(&Application) -> bool,
) -> Vec<&'a Application> {
    let mut line = vec![application];
    while let Some(parent) = parent_of(line[line.len() - 1], all).filter(|parent| goes_on(parent)) {
        if line.iter().any(|known| known.object.id == parent.object.id) {
            break;
        }
        line.push(parent);
    }
    line
}

/// Turns automatic sync off, the topmost parent's first, since a parent puts its child's policy back. The error says
/// why that would not hold.
pub fn pause(cluster: &Cluster, application: &Application, all: &[Application]) -> Result<Vec<Action>, Prose> {
    let mut actions = Vec::new();
    for own in lineage(application, all, Application::is_automated).into_iter().rev() {
        let (object, id) = (&own.object, &own.object.id);
        if !object.owners.is_empty() {
            return Err(prose!(
                "To pause {}, turn automatic sync off in the ApplicationSet that owns it, which would undo a patch.",
                id.in_full()
            ));
        }
        let is_managed = super::tracking_application(object).is_some()
            || (applied(object) && object.managers.iter().any(|name| name == super::MANAGER));
        if is_managed && parent_of(own, all).is_none() && own.lists(id).is_none() {
            return Err(prose!(
                "To pause {}, first pause the Application that applies it, which is not in the dump.",
                id.in_full()
            ));
        }
        if !own.body.dig("spec.syncPolicy.automated").entries().all(|(_, value)| matches!(value, Value::Bool(_))) {
            return Err(prose!(
                "The dump does not show the sync policy of {}, so pause it from Argo CD itself.",
                id.in_full()
            ));
        }
        let title = format!("Turn off the automatic sync of {}", id.in_full());
        // Not inside `get_or_init`: the masker may hand this thread other work, which needs the same pause.
        let drafted = own.pause.get().cloned();
        let pause = drafted.unwrap_or_else(|| Draft::new(cluster, object, title).pause(&automated(), Value::Null));
        actions.push(own.pause.get_or_init(|| pause).clone());
    }
    Ok(actions)
}

/// `purpose` ends its title.
pub fn pausing(
    cluster: &Cluster,
    application: &Application,
    all: &[Application],
    purpose: &'static str,
) -> Result<Remedy, Prose> {
    let actions = pause(cluster, application, all)?;
    let mut title = prose!("Turn off the automatic sync of {}, ", listing(actions.iter().map(Action::object)));
    title += purpose;
    let next = "Until it is resumed, Argo CD deploys no new commit by itself. The report on a new dump has the command that resumes it.";
    Ok(Remedy::new(&catalogue::ARGO_PAUSE, Risk::Safe, title, actions).then(next))
}

/// The policy that a plan took away, if it has not come back.
fn paused_policy(application: &Application) -> Option<Value> {
    let noted = Value::from_json(application.body.dig("metadata.annotations")[PAUSE_MARK].as_str()?)?;
    let is_policy = noted.is_map()
        && noted.entries().all(|(key, value)| matches!(value, Value::Bool(_)) && key.chars().all(char::is_alphabetic));
    (is_policy && application.body.dig("spec.syncPolicy.automated").is_null()).then_some(noted)
}

/// Ends a plan's pause, the parent's last. None if no plan has paused it, or if resuming a child of it will.
pub fn resuming(cluster: &Cluster, application: &Application, all: &[Application]) -> Option<Remedy> {
    paused_policy(application)?;
    let mut children = application.resources.iter().filter_map(|resource| all.get(position_of(all, &resource.id)?));
    if children.any(|child| child.object.id != application.object.id && paused_policy(child).is_some()) {
        return None;
    }
    let (mut actions, mut pruned) = (Vec::new(), Vec::new());
    for own in lineage(application, all, |parent| paused_policy(parent).is_some()) {
        let (policy, title) =
            (paused_policy(own)?, format!("Turn on the automatic sync of {}", own.object.id.in_full()));
        pruned.extend(
            own.resources
                .iter()
                .filter(|resource| resource.awaits_pruning && policy["prune"].is_true())
                .map(|resource| &resource.id),
        );
        actions.push(Draft::new(cluster, &own.object, title).set(&automated(), policy).wake());
    }
    let mut title = prose!(
        "Turn the automatic sync of {} on again; Argo CD may then undo whatever differs from the source",
        listing(actions.iter().map(Action::object))
    );
    if !pruned.is_empty() {
        title += prose!(", and deletes {}", listing(&pruned));
    }
    let risk = if pruned.is_empty() { Risk::Disruptive } else { Risk::Destructive };
    Some(Remedy::new(&catalogue::ARGO_RESUME, risk, title, actions))
}
