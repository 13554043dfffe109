//! Actions that run Helm itself.

use std::collections::{BTreeMap, BTreeSet};

use super::guard::Expected;
use super::records::{self, Idle};
use super::target::Target;
use super::{Action, Objection, quote};
use crate::kube::ObjectId;
use crate::release::predict::{Effect, Method, Operation, Outcome, Prediction, predict};
use crate::release::{ApplyPolicy, Driver, Format, View};
use crate::value::prose::{Prose, called, prose};
use crate::value::{Text, Value};

/// The annotation by which a script claims the newest record while it runs Helm.
pub(super) const RUNNING_MARK: &str = "helm-forensics/running";

/// A Helm command on one release.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Invocation {
    pub words: Vec<String>,
    pub uses_config_maps: bool,
    /// The major version of Helm that the advice is for.
    pub major: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Verb {
    Rollback,
    Uninstall,
}

/// A run of Helm that changes the release.
#[derive(Clone, Debug, PartialEq)]
pub struct HelmCommand {
    pub(super) verb: Verb,
    pub(super) title: String,
    pub(super) run: Invocation,
    /// The newest record.
    pub(super) record: Target,
    /// Its running mark, where the dump has the record.
    pub(super) mark: Option<Expected>,
    /// Prints the newest revision, to show that Helm and kubectl reach one cluster. None for Helm 2.
    pub(super) history: Option<Invocation>,
    pub(super) idle: Option<Idle>,
    /// The verb, namespace and resource of each write that Helm is predicted to make.
    pub(super) rights: BTreeSet<(&'static str, Text, String)>,
    pub(super) way_back: Option<WayBack>,
    /// Why the command would do harm.
    objection: Option<Prose>,
}

/// The rollback that undoes a rollback.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct WayBack {
    pub run: Invocation,
    /// By namespace, all that it may write. It runs only if no one has changed them.
    pub objects: BTreeMap<Text, BTreeSet<String>>,
}

impl Invocation {
    /// None for a name that Helm would take for a flag; no real release has one.
    pub fn new(view: &View, verb: &[&str], rest: &[&str]) -> Option<Self> {
        let (name, storage) = (view.release.name.as_str(), &view.release.storage);
        if name.starts_with('-') {
            return None;
        }
        let is_helm2 = storage.format == Format::Helm2;
        let place = [if is_helm2 { "--tiller-namespace" } else { "-n" }, &storage.namespace];
        Some(Self {
            words: [verb, &[name], rest, &place].concat().into_iter().map(String::from).collect(),
            uses_config_maps: !is_helm2 && storage.driver() == Driver::ConfigMap,
            major: view.client.major(),
        })
    }

    pub fn text(&self) -> String {
        let words: Vec<_> = self.words.iter().map(|word| quote(word)).collect();
        format!("{}helm {}", if self.uses_config_maps { "env HELM_DRIVER=configmap " } else { "" }, words.join(" "))
    }
}

impl HelmCommand {
    fn new(view: &View, verb: Verb, title: String, run: Invocation, prediction: &Prediction) -> Self {
        let last = view.release.newest_visible();
        let right = |effect: &Effect| {
            let verb = match (effect.before.is_null(), effect.after.is_null()) {
                (_, true) => "delete",
                (true, _) => "create",
                _ => "patch",
            };
            (verb, effect.object.namespace.clone(), effect.object.kind.resource())
        };
        let mark = |body: Value| match body.dig("metadata.annotations").get(RUNNING_MARK) {
            Some(mark) if mark.str().chars().all(|c| c.is_ascii_digit() || c == '-') => Expected::Equal(mark.clone()),
            Some(_) => Expected::Present,
            None => Expected::Absent,
        };
        let history = Invocation::new(view, &["history"], &["--max", "1", "-o", "json"]);
        let mut command = Self {
            verb,
            title,
            run,
            record: records::target(view, None),
            mark: last.and_then(|last| last.record.as_ref()).map(|record| mark(record.object.body())),
            history: history.filter(|_| view.release.storage.format == Format::Helm3),
            idle: last.filter(|last| records::may_be_running(last.status)).map(|last| Idle::of(view, Some(last))),
            rights: prediction.effects.iter().map(right).collect(),
            way_back: None,
            objection: misplacement(view),
        };
        if verb == Verb::Uninstall {
            command.rights.insert(("delete", command.record.id.namespace.clone(), command.record.id.kind.resource()));
        }
        command
    }
}

/// Why no Helm command may change this release, if its records are kept apart from its objects.
fn misplacement(view: &View) -> Option<Prose> {
    let (target, storage) = (&view.release.namespace, &view.release.storage);
    if storage.format == Format::Helm2 || *target == storage.namespace {
        return None;
    }
    Some(prose!(
        "Do not roll back or uninstall with Helm's command. The release runs in {} but is stored in {}, and the \
         command takes one namespace for both: it would make a second copy beside the records, or delete namesakes \
         there. Make the change through the program that installed the release.",
        called(target),
        called(&storage.namespace)
    ))
}

/// Refuses an action with which Helm's own command would do harm.
pub fn check(action: &Action) -> Result<(), Objection> {
    match action {
        Action::Helm(HelmCommand { objection: Some(reason), .. }) => Err(Objection::Harmful(reason.clone())),
        _ => Ok(()),
    }
}

pub fn get_values(view: &View, revision: u32) -> Option<String> {
    let rest = ["--revision", &revision.to_string(), "--output", "yaml"];
    Invocation::new(view, &["get", "values"], &rest).map(|get| get.text())
}

/// Whether Helm's command, which applies as `helm`, would conflict with the name that the release's driver applies in.
pub fn needs_force(view: &View) -> bool {
    view.policy.field_manager != ApplyPolicy::HELM_MANAGER
        && Method::of(view, view.release.newest_visible()) == Method::ServerSide
}

/// `prediction` is that of this rollback.
pub fn rollback(view: &View, to: u32, prediction: &Prediction) -> Option<Action> {
    let last = view.release.newest_visible()?;

    let roll_back_to = |number: u32| {
        let number = number.to_string();
        let mut rest = vec![number.as_str()];
        // Pruning could otherwise remove the revision that an undo needs.
        if view.client.at_least(3, 4, 0) {
            rest.extend(["--history-max", "0"]);
        }
        if needs_force(view) {
            rest.push("--force-conflicts");
        }
        Invocation::new(view, &["rollback"], &rest)
    };
    let title = format!("Roll {} back to revision {to}", view.release);
    let mut command = HelmCommand::new(view, Verb::Rollback, title, roll_back_to(to)?, prediction);

    if let Some(objects) = objects_of_way_back(view, last.number, prediction) {
        command.way_back = Some(WayBack { run: roll_back_to(last.number)?, objects });
    }
    Some(Action::Helm(command))
}

/// None where going back could lose data, or where the dump cannot tell what it would write.
fn objects_of_way_back(view: &View, from: u32, prediction: &Prediction) -> Option<BTreeMap<Text, BTreeSet<String>>> {
    let effects = &prediction.effects;
    let moves_data =
        |effect: &Effect| effect.object.kind.holds_data() && (effect.before.is_null() || effect.after.is_null());
    if effects.iter().any(moves_data) || !matches!(prediction.outcome(), Outcome::Succeeds(_)) {
        return None;
    }
    let manifest = view.manifest(view.release.revision(from)?).ok()?;
    let listed = manifest.documents.iter().map(|document| &document.id);
    let mut objects: BTreeMap<Text, BTreeSet<String>> = BTreeMap::new();
    for ObjectId { kind, namespace, name } in listed.chain(effects.iter().map(|effect| &effect.object)) {
        objects.entry(namespace.clone()).or_default().insert(format!("{}/{name}", kind.resource()));
    }
    Some(objects)
}

pub fn uninstall(view: &View, skip_hooks: bool) -> Option<Action> {
    let (verb, mut rest) = if view.client.major() == 2 { ("delete", vec!["--purge"]) } else { ("uninstall", vec![]) };
    if skip_hooks {
        rest.push("--no-hooks");
    }
    let (title, run) = (format!("Uninstall {}", view.release), Invocation::new(view, &[verb], &rest)?);
    Some(Action::Helm(HelmCommand::new(view, Verb::Uninstall, title, run, &predict(view, Operation::Uninstall))))
}
