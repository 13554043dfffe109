use super::support::advice::RETRY;
use super::{Case, Check, Finding, Rule, Severity};
use crate::kube::Kind;
use crate::release::Live;
use crate::release::Revision;
use crate::release::failure::Cause;
use crate::release::webhooks::{self, Backend, Webhook};
use crate::repair::{Remedy, Risk, catalogue, objects};
use crate::value::prose::{Prose, called, prose};

pub const ENTRY: Rule = Rule {
    id: "webhook-unavailable",
    fires_when: "An admission or conversion webhook with no backend rejected the release.",
    explanation: "The API server must call every matching webhook. When its Service is gone or has no ready pod, and \
        its failure policy is Fail, every such request is refused. Often the product behind it was removed \
        and its configuration was left.",
    what_to_do: "Bring the backend back. If it is gone for good, set the webhook to be ignored on failure, and then \
        remove its configuration.",
    errors: &["failed calling webhook", "failed calling admission webhook", "conversion webhook for"],
    caused_by: &[],
    remedies: &[&catalogue::BYPASS_WEBHOOK],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let conversions = case.causes().filter_map(|(cause, error)| {
        let Cause::Conversion { api_version, kind } = cause else { return None };
        Some(case.cite_error(of_conversion(case, &Kind::of(api_version, kind))?, error))
    });
    conversions.chain(of_admission(case)).collect()
}

pub(super) fn of_conversion(case: &Case, kind: &Kind) -> Option<Finding> {
    let Some(definition) = case.dump.definition_of(kind) else {
        let summary =
            prose!("The webhook that converts {} could not be called; its CRD was not collected", called(&kind.name));
        return Some(Finding::new(Severity::Error, summary).keyed(&kind.name).inferred_if(true));
    };
    let webhook = webhooks::of_conversion(definition, &definition.body())?;
    let (severity, state) = state_of(&webhook.backend(case.dump));
    let finding = Finding::new(severity, prose!("The conversion webhook of {} failed: {}", definition.id, state))
        .about(&definition.id)
        .since(case.attempt().and_then(Revision::since))
        .cite(definition.place_of(&webhook.path.field("clientConfig")), "where the API server calls it")
        .advise(
            "Bring its backend back. Until then the server can serve these objects only in the version that it stores.",
        );
    Some(finding.do_not("Do not delete the CRD, which deletes every object of its kind, and do not set its conversion to None, which can corrupt them."))
}

fn state_of(backend: &Backend) -> (Severity, Prose) {
    match backend {
        Backend::ServiceGone(service) => (Severity::Error, prose!("its {} is gone", service.in_full())),
        Backend::NoEndpoints(service) => (Severity::Error, prose!("its {} has no ready pod", service.in_full())),
        Backend::NotKnownDead => {
            (Severity::Warning, "it could not be called; the dump does not show that it is still down".into())
        }
    }
}

fn of_admission(case: &Case) -> Vec<Finding> {
    let names: Vec<_> = case
        .causes()
        .filter_map(|(cause, error)| if let Cause::Webhook { name } = cause { Some((name, error)) } else { None })
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let webhooks = webhooks::all(case.dump);
    let finding = |name: &String| match webhooks.iter().find(|webhook| webhook.name() == name) {
        Some(webhook) => webhook.fails_closed().then(|| of_webhook(case, webhook)),
        None if !webhooks.is_empty() && !may_be_unread(case, &webhooks) => None,
        None => Some(
            Finding::new(
                Severity::Error,
                prose!("The webhook {} could not be called; its configuration was not collected", called(name)),
            )
            .keyed(name)
            .inferred_if(true),
        ),
    };
    names.into_iter().filter_map(|(name, error)| Some(case.cite_error(finding(name)?, error))).collect()
}

/// Whether a webhook that the dump seems to lack may be in what was lost or masked.
fn may_be_unread(case: &Case, all: &[Webhook]) -> bool {
    let is_lost = |kind: &&str| {
        case.dump.facts.coverage.losses.iter().any(|loss| loss.may_hold(&Kind::new(webhooks::GROUP, kind)))
    };
    webhooks::KINDS.iter().any(is_lost) || all.iter().any(|webhook| webhook.name().is_empty())
}

pub(super) fn of_webhook(case: &Case, webhook: &Webhook) -> Finding {
    let (name, configuration, backend) = (webhook.name(), &webhook.configuration, webhook.backend(case.dump));
    let (severity, state) = state_of(&backend);
    let bypass = || {
        let step = objects::set_field(
            case.view.cluster,
            &Live::new(configuration),
            &webhook.path.field("failurePolicy"),
            "Ignore".into(),
        );
        let title = prose!(
            "Let requests pass while {} is down; whatever it enforces is then not enforced, in the whole cluster",
            called(name)
        );
        Remedy::new(&catalogue::BYPASS_WEBHOOK, Risk::Disruptive, title, vec![step]).then(RETRY)
    };
    Finding::new(
        severity,
        prose!("The webhook {} of {} rejected the release: {}", called(name), configuration.id, state),
    )
    .about(&configuration.id)
    .keyed(name)
    .since(case.attempt().and_then(Revision::since))
    .cite(configuration.place_of(&webhook.path.field("clientConfig")), "where the API server calls it")
    .remedy((backend != Backend::NotKnownDead).then(bypass))
    .advise(prose!(
        "If the webhook is still wanted, bring its backend back instead. If it is not, remove {}.",
        configuration.id
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(policy: &str) -> Scene {
        let webhook = format!(
            "{{name: check.example.com, failurePolicy: {policy}, clientConfig: {{service: {{namespace: store, name: gone}}}}}}"
        );
        Scene::history(&["deployed"])
            .failed_with("", "Internal error occurred: failed calling webhook \"check.example.com\": service not found")
            .object(&format!("{{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {{name: old}}, webhooks: [{webhook}]}}"))
            .object("{apiVersion: v1, kind: Service, metadata: {name: other}}")
            .neighbour()
    }

    #[test]
    fn the_configuration_and_its_missing_service_are_named() {
        let summary = scene("Fail").the_finding(&ENTRY).summary;
        assert!(
            summary.contains("ValidatingWebhookConfiguration/old")
                && summary.ends_with("Service/gone in store is gone")
        );
    }

    #[test]
    fn a_conversion_webhook_is_never_bypassed() {
        let definition = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: widgets.example.com, namespace: ''}, \
            spec: {group: example.com, names: {kind: Widget}, conversion: {strategy: Webhook, webhook: {clientConfig: {service: {namespace: store, name: gone}}}}}}";
        let error = "conversion webhook for example.com/v1, Kind=Widget failed: service \"gone\" not found";
        let finding = scene("Ignore").object(definition).error(error).the_finding(&ENTRY);
        assert!(finding.summary.ends_with("Service/gone in store is gone") && finding.remedies.is_empty());
    }

    #[test]
    fn a_webhook_that_is_now_ignored_blocks_nothing() {
        scene("Ignore").assert_silent(&ENTRY);
    }
}
