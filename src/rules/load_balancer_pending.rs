use std::cell::LazyCell;

use super::{Case, Check, Finding, Rule, Severity};
use crate::release::Live;
use crate::release::failure::Cause;
use crate::value::prose::{called, excerpt, prose};
use crate::value::{Path, Value};

pub const ENTRY: Rule = Rule {
    id: "load-balancer-pending",
    fires_when: "A LoadBalancer Service has no address.",
    explanation: "Kubernetes itself gives such a Service no address; a cloud's controller or one like MetalLB does. With \
        --wait, Helm waits for the address and times out although every pod is ready. It is an error if Helm \
        timed out, a warning if a controller reports trouble, and otherwise information.",
    what_to_do: "Fix what the controller reports. If the cluster has none, set the Service's type to ClusterIP or NodePort in the values.",
    errors: &["does not have load balancer ingress"],
    caused_by: &[],
    remedies: &[],
    check: Check::Objects(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let services = case.live_objects(|kind| kind.is("Service"));
    let timeout = LazyCell::new(|| case.reported(&Cause::Timeout));
    let of_service = |live: &Live| {
        let id = &live.object.id;
        let events = case.dump.events_about(id).iter().map(|event| (event, event.body()));
        let trouble =
            events.filter(|(_, body)| body["type"].str() == "Warning").max_by_key(|(event, _)| event.newest_time);
        let severity = match (*timeout, &trouble) {
            (Some(_), _) => Severity::Error,
            (None, Some(_)) => Severity::Warning,
            (None, None) => Severity::Info,
        };
        let mut finding = Finding::new(severity, prose!("{} is a LoadBalancer, and has been given no address", id))
            .about(id)
            .cite(live.place_of(&Path::dotted("status")), "its status");
        if let Some(error) = *timeout {
            finding =
                case.cite_error(finding, error).detail("Helm waits for that address, however ready the pods are.");
        }
        match trouble {
            Some((event, body)) => finding
                .detail(prose!("Its controller reports: {}", excerpt(body["message"].filled().unwrap_or(body["note"].str()))))
                .cite(event.place(), called(body["reason"].str()))
                .advise("Fix what the controller reports."),
            None => finding.advise("See whether the cluster has a load balancer controller. If not, set the Service's type to ClusterIP or NodePort in the values."),
        }
    };
    services.iter().filter(|live| is_pending(&live.body)).map(|live| of_service(live)).collect()
}

/// As Helm judges it, for which an external IP is as good as an address. A status that was stripped shows nothing.
fn is_pending(service: &Value) -> bool {
    let balancer = service.dig("status.loadBalancer");
    service.dig("spec.type").str() == "LoadBalancer"
        && service.dig("spec.externalIPs").is_zero()
        && balancer.is_map()
        && balancer["ingress"].is_zero()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn scene(balancer: &str) -> Scene {
        let service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: LoadBalancer}}";
        Scene::history(&["deployed"])
            .failed_with(service, "context deadline exceeded")
            .object(service)
            .with("status", &format!("{{loadBalancer: {balancer}}}"))
    }

    #[test]
    fn it_is_the_cause_of_a_timeout() {
        assert_eq!(scene("{}").the_finding(&ENTRY).severity, Severity::Error);
    }

    #[test]
    fn a_host_name_is_an_address() {
        scene("{ingress: [{hostname: lb.example.com}]}").assert_silent(&ENTRY);
    }
}
