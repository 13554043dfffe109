use super::{Case, Check, Finding, Rule, Severity};
use crate::dump::{Gap, Scope};
use crate::kube::removed::removal;
use crate::kube::{Version, definition};
use crate::release::failure::Cause;
use crate::release::{Document, Format, Manifest, Payload, Revision};
use crate::repair::records::LineEdit;
use crate::repair::{Remedy, Risk, catalogue, records};
use crate::value::prose::{called, listing, ours, prose};

pub const ENTRY: Rule = Rule {
    id: "removed-api",
    fires_when: "The stored manifest that Helm starts from names an API that this server does not serve or whose CRD is gone, or that a later server will not.",
    explanation: "Before an upgrade Helm maps every object of the stored manifest to a served API. Once the cluster \
        has dropped that API, fixing the chart does not help. A rollback fails too and leaves the release \
        pending, and an uninstall stops midway.",
    what_to_do: "Rewrite the API version in the stored manifest, then upgrade to a chart that uses the new one. No \
        live object changes. While the API is still served, an ordinary upgrade is enough.",
    errors: &["no matches for kind", "removed kubernetes api"],
    caused_by: &[],
    remedies: &[&catalogue::REWRITE_API],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let Some(base) = case.view.base() else { return from_error(case) };
    let Ok(manifest) = &case.view.manifest(base) else { return from_error(case) };
    let is_unserved = |document: &&Document| {
        let named =
            Cause::UnknownApi { kind: document.id.kind.name.to_string(), api_version: document.api_version().into() };
        case.view.serves(document).map_or_else(|| case.reported(&named).is_some(), |served| !served)
    };
    let (unserved, served): (Vec<_>, Vec<_>) = manifest.documents.iter().partition(is_unserved);
    let doomed: Vec<_> = served
        .into_iter()
        .filter_map(|document| Some((document, removal(document.api_version(), &document.id.kind.name)?.since())))
        .collect();
    let describe = |document: &Document| prose!("{} as {}", document.id, called(document.api_version()));
    let finding = if !unserved.is_empty() {
        let summary = prose!(
            "Revision {} has {}, which this server does not serve, so Helm cannot upgrade from it",
            base.number,
            listing(unserved.iter().map(|document| describe(document)))
        );
        let mut finding = Finding::new(Severity::Error, summary)
.involving(unserved.iter().map(|document| &document.id))
            .remedy(rewrite(case, base, manifest, &unserved, case.view.cluster.least_server_version()))
            .do_not("Do not roll back or uninstall first: both fail on the same manifest, and leave the release pending or uninstalling.");
        let lost: Vec<_> =
            unserved.iter().filter_map(|document| case.view.lost_definition(&document.id.kind)).collect();
        if !lost.is_empty() {
            finding = finding
                .inferred_if(lost.iter().any(|absence| absence.is_inferred()))
                .detail("Its CRD has been deleted, and the objects went with it.")
                .advise("If the CRD is still wanted, install it again instead.");
        }
        if base.payload != Payload::Intact {
            finding = finding.ask(WITHOUT_PAYLOAD);
        }
        if case.release.storage.format == Format::Helm2 {
            finding = finding.advise("A Helm 2 record cannot be edited with sh. Convert the release with helm-2to3, then analyse a new dump.");
        }
        finding
    } else if let Some(earliest) = doomed.iter().map(|(_, since)| *since).min() {
        let mut finding = Finding::new(
            Severity::Info,
            prose!(
                "Revision {} has {}; from Kubernetes {} on, Helm cannot upgrade from it",
                base.number,
                listing(doomed.iter().map(|(document, _)| describe(document))),
                earliest
            ),
        )
        .involving(doomed.iter().map(|(document, _)| &document.id))
        .advise("Upgrade to a chart that uses the newer APIs before the cluster is upgraded.");
        if case.view.cluster.server_version().is_none() {
            case.view.note(Gap::not_collected(Scope::ServerVersion));
            finding = finding.detail("The dump does not give the server's version; pass --kube-version.");
        }
        finding
    } else {
        return Vec::new();
    };
    vec![finding.cite(base.place.clone(), prose!("the manifest of revision {}", base.number))]
}

const WITHOUT_PAYLOAD: &str = "Collect the release's records to get the commands that rewrite the stored manifest.";

fn from_error(case: &Case) -> Vec<Finding> {
    let found = case.causes().find_map(|(cause, error)| match cause {
        Cause::UnknownApi { kind, api_version } if error.text.contains("current release manifest") => {
            let summary = prose!(
                "The stored manifest has a {} as {}, which this server does not serve",
                called(kind),
                called(api_version)
            );
            Some(case.cite_error(Finding::new(Severity::Error, summary), error).inferred_if(true).ask(WITHOUT_PAYLOAD))
        }
        _ => None,
    });
    found.into_iter().collect()
}

/// The API version under which `server` has the document's kind. None if it has the kind no longer.
fn successor(case: &Case, document: &Document, server: Option<Version>) -> Option<String> {
    let (old, kind) = (document.api_version(), &document.id.kind);
    if let Some(removal) = removal(old, &kind.name) {
        return removal.successor(&kind.name, server).map(String::from);
    }
    let live = case.dump.get(&document.id).map(|object| object.api_version.to_string());
    let defined = || definition::served_api(&*case.view.definition(kind)?);
    live.filter(|live| live != old && !live.is_empty()).or_else(defined)
}

/// To the APIs that `server` has.
pub(super) fn rewrite(
    case: &Case,
    base: &Revision,
    manifest: &Manifest,
    documents: &[&Document],
    server: Option<Version>,
) -> Option<Remedy> {
    if base.payload != Payload::Intact || case.release.storage.format != Format::Helm3 {
        return None;
    }
    let lines: Vec<_> = manifest.text.lines().collect();
    let edit = |document: &&Document| {
        let (old, new) = (document.api_version(), successor(case, document, server));
        // The value may stand on the line after its key.
        let key_line = manifest.line_of(document, "apiVersion");
        let line = key_line + lines.iter().skip(key_line - 1).take(2).position(|line| line.contains(old))?;
        let is_plain = |version: &str| version.chars().all(|c| c.is_ascii_alphanumeric() || "./-".contains(c));
        if !is_plain(old) || !new.as_deref().is_none_or(is_plain) {
            return None;
        }
        match new {
            Some(new) => Some(LineEdit::Replace { line, old: old.into(), new }),
            // The manifest's last line also holds the rest of the payload.
            None => (document.within.is_root() && manifest.text.ends_with('\n')).then(|| LineEdit::Blank {
                first: *document.lines.start(),
                last: *document.lines.end(),
                holding: (line, old.into()),
            }),
        }
    };
    let edits = documents.iter().map(edit).collect::<Option<Vec<_>>>()?;
    let drops = edits.iter().any(|edit| matches!(edit, LineEdit::Blank { .. }));
    let title = prose!(
        "Rewrite the stored manifest to served APIs{}",
        ours(if drops { ", dropping the kinds that no longer exist" } else { "" })
    );
    let remedy = Remedy::new(
        &catalogue::REWRITE_API,
        Risk::Safe,
        title,
        vec![records::rewrite_manifest(case.view, base, &edits)],
    );
    Some(
        remedy
            .then("Upgrade to a chart that uses the served APIs. Do not roll back to this revision or an earlier one."),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene() -> Scene {
        Scene::default().revision(
            "deployed",
            "---\nkind: PodDisruptionBudget\nmetadata: {name: web}\n\"apiVersion\": 'policy/v1beta1'\n",
        )
    }

    #[test]
    fn the_api_is_rewritten_whatever_its_place_or_quoting() {
        let finding = scene().kubernetes("1.25").the_finding(&ENTRY);
        assert!(finding.best_commands().contains(r#"swap(4, "policy/v1beta1", "policy/v1")"#));
    }

    #[test]
    fn the_new_api_is_one_that_this_server_has() {
        let schema = "{apiVersion: flowcontrol.apiserver.k8s.io/v1beta1, kind: FlowSchema, metadata: {name: a}}\n";
        for (server, version) in [("1.27", "v1beta2"), ("1.29", "v1")] {
            let finding = Scene::default().revision("deployed", schema).kubernetes(server).the_finding(&ENTRY);
            assert!(finding.best_commands().contains(&format!(r#", "flowcontrol.apiserver.k8s.io/{version}")"#)));
        }
    }

    #[test]
    fn a_kind_that_has_another_version_is_kept_although_its_objects_were_not_collected() {
        let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com, namespace: ''}, \
            spec: {group: example.com, names: {kind: Widget, plural: widgets}, versions: [{name: v2, served: true, storage: true}]}}";
        let scene = Scene::default()
            .revision("deployed", "{apiVersion: example.com/v1, kind: Widget, metadata: {name: gear}}\n");
        let finding = scene.object(definition).the_finding(&ENTRY);
        assert!(finding.best_commands().contains(r#"swap(1, "example.com/v1", "example.com/v2")"#));
    }

    #[test]
    fn a_kind_whose_definition_is_gone_is_dropped() {
        let other = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gadgets.example.org, namespace: ''}}";
        let scene = Scene::default()
            .revision("uninstalling", "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: gear}}\n");
        scene.assert_silent(&ENTRY);
        assert_eq!(scene.object(other).the_finding(&ENTRY).remedy_ids(), ["rewrite-api"]);
    }

    #[test]
    fn an_api_that_is_still_served_is_only_information() {
        assert_eq!(scene().kubernetes("1.24").the_finding(&ENTRY).severity, Severity::Info);
    }
}
