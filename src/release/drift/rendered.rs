//! Drift of a release that has no stored manifest: each object against its last applied configuration, and the
//! driver's list of objects against the cluster.

use super::{Cause, Difference, Drift, Survey, cause};
use crate::dump::{Gap, Lookup, Scope};
use crate::kube::managed::Actor;
use crate::release::{Agreement, Document, Listed, Live, Release, Rendering, View};

pub(super) fn survey(view: &View, rendering: &Rendering) -> Result<Survey, Gap> {
    let manifest = view.manifest(&rendering.revision)?;
    // Helm's revisions, if there are any, explain nothing any more.
    let bare = Release { revisions: Vec::new(), ..view.release.clone() };
    let bare = View::new(view.cluster, &bare);
    let mut survey = Survey::default();
    for listed in &rendering.objects {
        let id = &listed.id;
        match (view.live(id), manifest.get(id)) {
            (Lookup::Found(live), Some(document)) => {
                for mut entry in cause::of_fields(&bare, &rendering.revision, document, &live) {
                    if is_expected(&entry, rendering, listed, document, &live) {
                        entry.cause = Cause::Routine;
                    }
                    survey.entries.push(entry);
                }
            }
            (Lookup::Found(live), None) => {
                let path = Listed::last_applied_path();
                // The driver's own comparison stands in for ours, unless it has made none.
                if listed.agreement == Agreement::Unknown && path.find(&live.body).is_some_and(|text| text.is_masked())
                {
                    view.note_mask(&live, path);
                } else {
                    view.note(Gap::not_collected(Scope::Field(id.clone(), path)));
                }
            }
            (Lookup::Absent(_), _) if listed.agreement == Agreement::Departed => survey.entries.push(Drift {
                object: id.clone(),
                difference: Difference::whole_object(),
                cause: Cause::Edit,
                manager: None,
                time: None,
                revision: None,
                is_unapplied: false,
            }),
            (Lookup::Absent(_), _) if listed.agreement == Agreement::Awaited => {}
            // The driver saw it, so it is the dump that lacks it.
            (Lookup::Absent(_), _) => {
                view.note(Gap::not_collected(Scope::Object(id.clone())));
                survey.not_collected.push(id.clone());
            }
            (Lookup::Unread(_), _) => survey.not_collected.push(id.clone()),
        }
    }
    for gap in bare.gaps().iter() {
        view.note(gap.clone());
    }
    survey.compared = rendering.objects.len() - survey.not_collected.len();
    if survey.compared == 0 && !rendering.objects.is_empty() {
        view.note(Gap::not_collected(Scope::AllObjects));
    }
    Ok(survey)
}

fn is_expected(entry: &Drift, rendering: &Rendering, listed: &Listed, document: &Document, live: &Live) -> bool {
    let (difference, manager) = (&entry.difference, entry.manager.as_deref());
    let is_exempt = rendering.exemptions.iter().filter(|exemption| exemption.object == listed.id).any(|exemption| {
        exemption.covers(&difference.live_path, &live.body, manager)
            || exemption.covers(&difference.stated_path, &document.body, manager)
    });
    let is_by_hand = manager.is_some_and(|manager| Actor::of(manager) == Actor::Person);
    match listed.agreement {
        _ if is_exempt => true,
        // The source may have come to say the same. But the driver does not compare what its source leaves unsaid.
        Agreement::Matches(compared) => {
            let is_newer = entry.time.zip(compared).is_some_and(|(edited, compared)| edited > compared);
            !is_by_hand || (difference.contradicts_manifest() && !is_newer)
        }
        // The driver's own write came back changed, as by a webhook.
        _ => {
            !is_by_hand
                && live
                    .managed()
                    .iter()
                    .any(|own| Some(&*own.manager) == manager && own.owns(&Listed::last_applied_path()))
        }
    }
}
