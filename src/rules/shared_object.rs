use super::{Check, Finding, Overview, Rule, Severity};
use crate::kube::ObjectId;
use crate::release::{Release, claim_of};
use crate::value::prose::{called, listing, prose};

pub const ENTRY: Rule = Rule {
    id: "shared-object",
    fires_when: "Two releases list one object.",
    explanation: "Helm checks ownership only when an object is new to a release. After --take-ownership, or on a Helm \
        before 3.2, two releases overwrite each other, and uninstalling either deletes the object under the \
        other.",
    what_to_do: "Annotate the live object helm.sh/resource-policy=keep, then upgrade one release to a chart without \
        it. Without the annotation, that upgrade deletes it.",
    errors: &[],
    caused_by: &[],
    remedies: &[],
    check: Check::Cluster(check),
};

/// Beside the finding's own release. The summary counts the rest.
const MOST_CITED: usize = 10;

fn check(overview: &Overview) -> Vec<Finding> {
    let mut shared: Vec<_> = overview.listed.iter().filter(|(_, releases)| releases.len() > 1).collect();
    shared.sort_by_key(|(id, _)| *id);
    shared
        .into_iter()
        .flat_map(|(id, releases)| (0..releases.len()).map(move |at| of_release(overview, id, releases, at)))
        .collect()
}

/// The finding of the release at `at` among `all` that list the object.
fn of_release(overview: &Overview, id: &ObjectId, all: &[&Release], at: usize) -> Finding {
    let (release, others) = (all[at], listing(all[..at].iter().chain(&all[at + 1..])));
    let owner = overview.dump.get(id).and_then(|object| claim_of(object));
    let mut finding = Finding::new(Severity::Warning, prose!("{} is also listed by {}; each upgrade overwrites the other's version", id, others))
        .of(release)
        .about(id)
        .details(owner.map(|(namespace, name)| prose!("Its marks name {}/{}, which wrote it last.", called(namespace), called(name))))
        .advise(ENTRY.what_to_do)
        .do_not(prose!("Do not uninstall either release until then: Helm deletes {} whoever owns it, and an annotation on the live object does not stop an uninstall.", id));
    for release in all.iter().take(MOST_CITED).chain((at >= MOST_CITED).then_some(&release)) {
        if let Some(newest) =
            release.rendering.as_ref().map(|rendering| &rendering.revision).or(release.newest_visible())
        {
            finding = finding.cite(newest.place.clone(), prose!("{} lists it", release));
        }
    }
    finding
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::{SETTINGS, Scene};

    #[test]
    fn both_releases_are_told() {
        assert_eq!(
            Scene::default()
                .revision("deployed", SETTINGS)
                .revision_of("blog", "deployed", SETTINGS)
                .findings(&ENTRY)
                .len(),
            2
        );
    }

    #[test]
    fn of_many_releases_each_cites_a_few_and_itself() {
        let scene =
            (10..40).fold(Scene::default(), |scene, n| scene.revision_of(&format!("r{n}"), "deployed", SETTINGS));
        let last = scene.findings(&ENTRY).pop().unwrap();
        assert!(last.summary.contains("store/r15 and 23 more;"));
        assert_eq!(last.evidence.len(), MOST_CITED + 1);
        assert_eq!(last.evidence[MOST_CITED].note, "store/r39 lists it");
    }

    #[test]
    fn an_uninstalled_release_shares_nothing() {
        Scene::default()
            .revision("deployed", SETTINGS)
            .revision_of("blog", "uninstalled", SETTINGS)
            .assert_silent(&ENTRY);
    }
}
