use super::support::advice::RETRY;
use super::{Case, Check, Finding, Rule, Severity};
use crate::release::Revision;
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::Path;
use crate::value::prose::{ours, prose, said};

pub const ENTRY: Rule = Rule {
    id: "unreadable-record",
    fires_when: "A record's payload cannot be decoded.",
    explanation: "Helm skips such a record without a word. If it is the newest, the next upgrade picks its number \
        again and fails with \"release: already exists\". A payload that a collector masked is not damaged, \
        and is not reported here.",
    what_to_do: "Restore the record from a backup if there is one. Otherwise save it and delete it; the script first \
        checks that the copy in the cluster is damaged too.",
    errors: &["release: already exists", "failed to decode data", "no revision for release"],
    caused_by: &[],
    remedies: &[&catalogue::SET_ASIDE],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let finding = |revision: &Revision| {
        let (record, number) = (revision.record.as_ref()?, revision.number);
        let damage = record.damage.as_ref()?;
        let blocks = case.release.newest_visible().is_none_or(|newest| newest.number < number);
        let effect = if blocks { "so Helm skips it and then collides with its name" } else { "so Helm skips it" };
        let title = prose!("Save the record and delete it, which loses revision {} from the history", number);
        let remedy =
            Remedy::new(&catalogue::SET_ASIDE, Risk::Destructive, title, vec![records::delete(case.view, record)])
                .then(RETRY);
        let mut finding = Finding::new(
            if blocks { Severity::Error } else { Severity::Warning },
            prose!("{} cannot be decoded, {}", record.object.id, ours(effect)),
        )
        .about(&record.object.id)
        .cite(record.object.place_of(&Path::dotted("data.release")), said(damage))
        .remedy(remedy)
        .advise("If a backup has this record intact, restoring it loses nothing.");
        if blocks {
            finding = finding.detail(prose!("Helm will not know of objects that only revision {} created.", number));
        }
        Some(finding)
    };
    case.release.revisions.iter().filter_map(finding).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn a_cut_off_newest_record_blocks_upgrades() {
        let finding =
            Scene::history(&["deployed", "deployed"]).record("data.release", "SDRzSUFBQUFBQUFB").the_finding(&ENTRY);
        assert_eq!((finding.severity, finding.remedies[0].risk), (Severity::Error, Risk::Destructive));
    }

    #[test]
    fn an_elided_record_is_not_damaged() {
        Scene::history(&["deployed"])
            .record("data.release", &crate::value::encoding::to_base64("2748 bytes long"))
            .assert_silent(&ENTRY);
    }
}
