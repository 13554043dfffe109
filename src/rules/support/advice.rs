//! Remedies and warnings that several rules give.

use super::case::Case;
use super::finding::{Finding, Severity};
use crate::release::predict::{Operation, Outcome, Prediction, predict};
use crate::release::{Turn, View};
use crate::repair::{Remedy, Risk, catalogue, helm};
use crate::value::prose::{Prose, ToProse, joined, listing, ours, prose};

pub const RETRY: &str = "Run your upgrade again.";

/// For what differs from a manifest that was saved without its revision.
pub const UNNUMBERED: &str = "The saved manifest may be that of a revision that failed or was replaced, so no repair is offered. Ask for helm history too.";

/// What an uninstall would take, as the end of a sentence.
pub fn what_goes(prediction: &Prediction) -> Prose {
    match prediction.data_lost.as_slice() {
        [] if prediction.effects.is_empty() => "every object of the release, claims included, and its history".into(),
        [] => "every object of the release, and its history".into(),
        lost => prose!("every object of the release, {} and the data there included", listing(lost)),
    }
}

pub fn against_uninstalling(case: &Case, finding: Finding) -> Finding {
    finding.do_not(prose!("Do not uninstall and install again: that deletes {}.", what_goes(case.uninstall())))
}

/// Offers a rollback only as far as its prediction allows, and otherwise warns against it.
pub fn with_rollback(view: &View, finding: Finding, to: u32) -> Finding {
    with_predicted_rollback(view, finding, to, &predict(view, Operation::Rollback(to)))
}

pub fn with_predicted_rollback(view: &View, finding: Finding, to: u32, prediction: &Prediction) -> Finding {
    if let Some(blocker) = prediction.blockers.first() {
        return finding.do_not(prose!(
            "Do not roll back to revision {} as things stand: it would fail, because {}.",
            to,
            blocker
        ));
    }
    let cautions =
        prediction.cautions.iter().map(ToProse::to_prose).chain(prediction.losses.iter().map(ToProse::to_prose));
    let cautions = cautions.map(|caution| prose!("Before you roll back: {}", caution));
    let restarts: Vec<_> =
        prediction.effects.iter().filter(|effect| effect.restarts()).map(|effect| &effect.object).collect();
    let deleted: Vec<_> =
        prediction.effects.iter().filter(|effect| effect.after.is_null()).map(|effect| &effect.object).collect();
    let mut consequences = Vec::new();
    if !restarts.is_empty() {
        consequences.push(prose!("restarts {}", listing(restarts)));
    }
    if !prediction.hooks.is_empty() {
        consequences.push(prose!("runs {}", listing(prediction.hooks.iter().map(|(_, hook)| hook))));
    }
    if !deleted.is_empty() {
        consequences.push(prose!("deletes {}", listing(deleted)));
    }
    if !prediction.data_lost.is_empty() {
        consequences.push(prose!("loses the data of {}", listing(&prediction.data_lost)));
    }
    if let Outcome::Unknown(_) = prediction.outcome() {
        consequences.push(prose!(
            "may fail or delete objects, since the dump lacks {}",
            listing(prediction.missing(view.dump))
        ));
    }
    let title = prose!(
        "Roll back to revision {}{}{}",
        to,
        ours(if consequences.is_empty() { "" } else { ", which " }),
        joined(&consequences, "; ")
    );
    let has_manifests = [view.release.revision(to), view.release.newest_visible()]
        .into_iter()
        .flatten()
        .all(|revision| view.manifest(revision).is_ok_and(|manifest| manifest.unreadable.is_empty()));
    let risk = if prediction.data_lost.is_empty() && has_manifests { Risk::Disruptive } else { Risk::Destructive };
    let Some(step) = helm::rollback(view, to, prediction) else { return cautions.fold(finding, Finding::advise) };
    let mut remedy = Remedy::new(&catalogue::ROLLBACK, risk, title, vec![step]);
    remedy.beforehand.extend(cautions);
    finding.remedy(remedy)
}

/// A rollback's script names every object of the release, so only so many findings carry one.
const MOST_ROLLBACKS: usize = 20;

/// Names the revision that broke a link, and the value if one fits. If that revision is the newest, offers to go back.
pub fn with_origin(case: &Case, finding: Finding, turn: Option<Turn>, texts: &[&str]) -> Finding {
    let Some(turn @ Turn { before, after }) = turn.filter(|_| finding.severity > Severity::Info) else {
        return finding;
    };
    let is_newest =
        case.release.newest_visible().is_some_and(|newest| newest.number == after.number && newest.worked());
    let can_go_back =
        is_newest && before.worked() && finding.severity == Severity::Error && case.release.open_history.is_none();
    let is_one_of_many = can_go_back && case.count_rollback() > MOST_ROLLBACKS;
    let behind = if is_one_of_many { None } else { case.view.value_behind(turn, texts) };
    let value = behind.as_ref().map(|path| prose!(", through the value {}", path));
    let finding = finding
        .since(after.updated)
        .detail(prose!("Revision {} brought this{}.", after.number, value))
        .cite(after.place.clone(), prose!("revision {}", after.number));
    if is_one_of_many {
        return finding
            .advise(prose!("For a rollback to revision {}, see the first findings of the release.", before.number));
    }
    if !can_go_back {
        return finding;
    }
    let mut finding = with_predicted_rollback(case.view, finding, before.number, &case.rollback(before.number));
    let source = behind.map_or(ours("the chart or its values"), |path| prose!("the value {}", path));
    for rollback in &mut finding.remedies {
        rollback.afterwards.push(prose!("Correct {} before the next upgrade, or the fault comes back.", source));
    }
    finding
}

/// Says which Helm the advice is for, where that had to be assumed.
pub fn assumed_client(view: &View) -> Option<Prose> {
    view.client.assumed.then(|| prose!("This assumes {}; for another, pass --helm-version.", view.client))
}
