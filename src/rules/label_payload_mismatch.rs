use super::{Case, Check, Finding, Rule, Severity};
use crate::release::{Format, Payload, Record, Revision};
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::prose::{called, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "label-payload-mismatch",
    fires_when: "A record's labels disagree with its payload.",
    explanation: "Helm finds records, and the deployed one among them, by label, but reads the newest one's status \
        from its payload. After a label is patched by hand the two disagree, and Helm may build on a \
        revision that was never applied. A record that lost its name or owner label is invisible to Helm.",
    what_to_do: "Set the labels back to what the payload says. Where the patch is what lets an old Helm upgrade, it \
        is reported as information and left alone.",
    errors: &["release: already exists"],
    caused_by: &["operation-pending"],
    remedies: &[&catalogue::MEND_LABELS, &catalogue::UNLOCK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let readable = case.release.revisions.iter().filter(|revision| revision.payload == Payload::Intact);
    let recorded = readable.filter_map(|revision| Some((revision, revision.record.as_ref()?)));
    recorded
        .filter(|(revision, record)| record.labels_lost || record.label != revision.status)
        .map(|(revision, record)| finding(case, revision, record))
        .collect()
}

fn finding(case: &Case, revision: &Revision, record: &Record) -> Finding {
    let (view, number) = (case.view, revision.number);
    let [owner, name, version, status] = record.format.labels();
    let number_text = number.to_string();
    let all = [
        (owner, record.format.owner()),
        (name, &case.release.name),
        (version, &number_text),
        (status, record.format.status_name(revision.status)),
    ];
    let wrong: Vec<_> = all.into_iter().filter(|(key, value)| record.object.mark(key) != *value).collect();
    let mend = Remedy::new(
        &catalogue::MEND_LABELS,
        Risk::Safe,
        prose!("Set the labels of revision {} to what its payload says", number),
        vec![records::set_labels(view, record, &wrong)],
    );
    let is_last = case.release.newest_visible().is_some_and(|last| last.number == number);
    let summary = prose!("Revision {} is labelled {}, but its payload says {}", number, record.label, revision.status);
    let finding = if record.labels_lost {
        let blocks = case.release.newest_visible().is_none_or(|last| last.number < number);
        Finding::new(
            if blocks { Severity::Error } else { Severity::Warning },
            prose!("Revision {} has lost the labels by which Helm finds it", number),
        )
        .remedy(mend)
    } else if is_last && revision.status.is_pending() && record.format == Format::Helm3 {
        Finding::new(Severity::Warning, summary)
            .detail("Patching the label did not unlock the release. Marking the revision failed corrects both.")
            .remedy(super::operation_pending::unlock(view, Some(revision)))
    } else if record.format == Format::Helm2 || is_needed(case, revision) {
        Finding::new(Severity::Info, summary)
            .detail("The label was set by hand, as a repair. Helm corrects the record when it next writes it.")
    } else {
        Finding::new(Severity::Warning, summary).remedy(mend)
    };
    finding
        .keyed(number)
        .involving([&record.object.id])
        .cite(revision.place_of_label(), prose!("the label {}: {}", ours(status), called(record.object.mark(status))))
}

/// Whether Helm can upgrade only thanks to the patched label.
fn is_needed(case: &Case, revision: &Revision) -> bool {
    // Helm looks for the newest label that says deployed, so only that one can be holding it up.
    if case.release.labelled_deployed().is_none_or(|deployed| deployed.number != revision.number) {
        return false;
    }
    let mut mended = case.release.clone();
    let own = mended.revisions.iter_mut().filter(|own| own.number == revision.number);
    own.filter_map(|own| own.record.as_mut()).for_each(|record| record.label = revision.status);
    case.view.client.upgrade_base(case.release).is_ok() && case.view.client.upgrade_base(&mended).is_err()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    #[test]
    fn a_patched_label_is_set_back_unless_an_old_helm_needs_it() {
        let scene = Scene::history(&["failed"]).record("metadata.labels.status", "deployed");
        assert_eq!(scene.the_finding(&ENTRY).remedy_ids(), ["mend-labels"]);
        assert_eq!(scene.helm("3.1.0").the_finding(&ENTRY).severity, Severity::Info);
    }

    #[test]
    fn a_masked_payload_disagrees_with_nothing() {
        Scene::history(&["failed"])
            .record("metadata.labels.status", "deployed")
            .record("data.release", "'[REDACTED]'")
            .assert_silent(&ENTRY);
    }
}
