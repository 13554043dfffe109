//! All that is worked out for one release while its objects are at hand.

use std::collections::BTreeSet;

use super::ignored::Ignored;
use super::observed::Observed;
use crate::drivers::{Driven, Drivers};
use crate::dump::{Gaps, Lookup};
use crate::kube::{ObjectId, convert};
use crate::mask::{Root, Secrets, ShownValue};
use crate::release::changes::Story;
use crate::release::drift::{self, Change, Drift, Inferred};
use crate::release::predict::{Fate, Method, update};
use crate::release::{Client, Revision, View};
use crate::rules::config::{Config, Undecided};
use crate::rules::{self, Case, Finding, Severity};
use crate::value::Path;
use crate::value::prose::{Prose, ToProse};

/// What outlives the work on a release.
pub struct Examination {
    pub client: Client,
    pub operator: Option<Prose>,
    pub base: Option<u32>,
    pub drift: Vec<Drifted>,
    /// The revision that each object really has, where an unfinished one may have left a mixture.
    pub running: Vec<(ObjectId, u32)>,
    /// None where no manifest was compared with the cluster.
    pub compared: Option<usize>,
    /// Set where the evidence is too thin to call the release healthy.
    pub(super) observed: Option<Observed>,
    /// For `Readers::People` only, as is `present`.
    pub(super) story: Vec<Prose>,
    pub(super) present: Option<Observed>,
    pub not_collected: Vec<ObjectId>,
    /// Objects that are served in another API version than the manifest's, with another shape.
    pub partly_compared: Vec<ObjectId>,
    /// All that the rules looked for and could not read.
    pub gaps: Gaps,
    pub ignored: Vec<Ignored>,
    /// The known issues, by id, that the dump neither shows nor rules out.
    pub undecided: Vec<(String, Undecided)>,
    pub(super) has_unready_workload: bool,
    pub(super) findings: Vec<Finding>,
    pub(super) listed: BTreeSet<ObjectId>,
    pub(super) secrets: Secrets,
}

/// A drift entry with its values, masked.
pub struct Drifted {
    pub entry: Drift,
    pub expected: ShownValue,
    pub actual: ShownValue,
    pub fate: Option<Fate>,
    pub actor: Option<Prose>,
}

/// Descriptions that Helm writes by itself, which cannot hold a secret.
const STOCK_DESCRIPTIONS: &[&str] =
    &["", "Install complete", "Upgrade complete", "Uninstallation complete", "Deletion complete"];

/// Who will read the result. People get each troubled release's story, which costs a look at all its revisions.
#[derive(Clone, Copy, PartialEq)]
pub enum Readers {
    Programs,
    People,
}

pub(super) fn examine(view: &View, drivers: &Drivers, config: &Config, readers: Readers) -> Examination {
    let mut found = Examination {
        client: view.client,
        operator: None,
        base: view.base().filter(|_| view.release.rendering.is_none()).map(|base| base.number),
        drift: Vec::new(),
        running: Vec::new(),
        compared: None,
        observed: None,
        story: Vec::new(),
        present: None,
        not_collected: Vec::new(),
        partly_compared: Vec::new(),
        gaps: Gaps::default(),
        ignored: Vec::new(),
        undecided: Vec::new(),
        has_unready_workload: false,
        findings: Vec::new(),
        listed: view.listed(),
        secrets: Secrets::default(),
    };
    if !view.cluster.selection.includes(view.release) {
        return found;
    }
    let mut case = Case::new(view, drivers);
    case.config = config;
    // Marks that Argo CD left before Helm took the release back show no driver.
    let is_current =
        |driven: &&Driven| driven.object.is_some() || view.cluster.rendered_before_helm(view.release).is_none();
    found.operator = case.driven.as_ref().filter(is_current).map(ToProse::to_prose);
    found.findings = rules::check_release(&case);
    found.undecided = case.undecided.take();
    found.drift = case.drift_by_object().flat_map(|entries| with_values(view, entries)).collect();
    found.drift.extend(drift::infer(view).iter().flat_map(|inferred| with_earlier_values(view, inferred)));
    found.drift.shrink_to_fit();
    let is_thin = case.survey.is_none() || view.gaps().complete(found.need()).is_err();
    found.observed = (is_thin && view.release.rendering.is_none()).then(|| Observed::of(&case));
    found.running = case.running();
    if readers == Readers::People && found.findings.iter().any(|finding| finding.severity > Severity::Info) {
        // The verdict must not depend on the format, so what only the story could not read is no gap.
        (found.story, found.present) = view.aside(|| (story(view, &found.findings), Some(Observed::of(&case))));
    }
    found.has_unready_workload = found.findings.iter().any(|finding| finding.rule == "workload-unhealthy");
    if let Some(survey) = case.survey {
        found.compared = Some(survey.compared);
        found.not_collected = survey.not_collected;
        found.partly_compared = survey.partly_compared;
    }
    // Its secrets must be learned now, while its contents are at hand, if any of its text will be shown.
    let has_free_text = |revision: &Revision| {
        !STOCK_DESCRIPTIONS.contains(&&*revision.description) && revision.rollback_target().is_none()
    };
    if view.release.revisions.iter().any(has_free_text)
        || !found.findings.is_empty()
        || !found.undecided.is_empty()
        || found.observed.is_some()
        || view.cluster.is_troubled(view.release)
    {
        view.secrets();
    }
    found.secrets = view.known_secrets();
    found.gaps = view.gaps();
    found
}

/// How the present trouble began. The findings tell all of a first install, and say that it has not ended.
fn story(view: &View, findings: &[Finding]) -> Vec<Prose> {
    let story = Story::of(view, &rules::objects_at_fault(findings));
    let story =
        story.filter(|story| story.ended.is_none() && (story.began.revision != Some(1) || story.meanwhile.is_some()));
    story
        .into_iter()
        .flat_map(|story| [story.began.sentence(), story.trouble].into_iter().chain(story.meanwhile))
        .collect()
}

fn with_earlier_values(view: &View, Inferred { live, entries }: &Inferred) -> Vec<Drifted> {
    let shown = |object: &crate::value::Value, path: &Path| {
        let value = view.masker().tree(object, Root::Object).at(path);
        if live.object.id.kind.is("Secret") && path.is_under("data") { value.decoded() } else { value }
    };
    let drifted = |(entry, earlier): &(Drift, Option<std::rc::Rc<_>>)| Drifted {
        expected: earlier.as_deref().map(|earlier| shown(earlier, entry.path())).unwrap_or_default(),
        actual: shown(&live.body, entry.path()),
        fate: None,
        actor: view.actor_of(entry),
        entry: entry.clone(),
    };
    entries.iter().map(drifted).collect()
}

/// Whole objects are masked, since whether a value is secret depends on where it stands.
fn with_values(view: &View, entries: &[Drift]) -> Vec<Drifted> {
    let id = &entries[0].object;
    let manifest = view.base().and_then(|base| view.manifest(base).ok());
    let (Some(document), Lookup::Found(live)) =
        (manifest.as_ref().and_then(|manifest| manifest.get(id)), view.live(id))
    else {
        let absent = |entry: &Drift| Drifted {
            actor: view.actor_of(entry),
            entry: entry.clone(),
            expected: ShownValue::default(),
            actual: ShownValue::default(),
            fate: view.release.rendering.is_none().then_some(Fate::Reverted),
        };
        return entries.iter().map(absent).collect();
    };
    let stated =
        convert::as_stored(&id.kind, &document.body, &live.object.api_version).unwrap_or_else(|| document.body.clone());
    let [stated, actual] = [&stated, &live.body].map(|object| view.masker().tree(object, Root::Object));
    let next = update(view, Method::of(view, view.release.newest_visible()), &document.body, &document.body, &live);
    let shown = |path: &Path, object: &ShownValue, exists: bool| {
        let value = if exists { object.at(path) } else { ShownValue::default() };
        if id.kind.is("Secret") && path.is_under("data") { value.decoded() } else { value }
    };
    let drifted = |(entry, fate): (&Drift, Option<Fate>)| Drifted {
        expected: shown(&entry.difference.stated_path, &stated, entry.difference.change != Change::Added),
        actual: shown(&entry.difference.live_path, &actual, entry.difference.change != Change::Removed),
        fate: fate.filter(|_| view.release.rendering.is_none()),
        actor: view.actor_of(entry),
        entry: entry.clone(),
    };
    entries.iter().zip(next.fates(entries, &live.body)).map(drifted).collect()
}
