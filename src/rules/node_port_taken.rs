use super::support::reported::Reported;
use super::{Case, Check, Finding, Rule};
use crate::kube::ObjectId;
use crate::release::failure::Cause;
use crate::value::Path;
use crate::value::prose::{Prose, prose};

pub const ENTRY: Rule = Rule {
    id: "node-port-taken",
    fires_when: "Another Service holds a node port that the chart pins.",
    explanation: "A node port belongs to one Service in the whole cluster. The holder may be in any namespace, may have \
        been given the port at random, or may be the release's own Service under an earlier name: Helm creates \
        before it deletes.",
    what_to_do: "Pin another port, or none. Take the port from its holder only if you know what uses it.",
    errors: &["provided port is already allocated"],
    caused_by: &[],
    remedies: &[],
    check: Check::Release(check),
};

fn check(case: &Case) -> Vec<Finding> {
    let taken = case.refusals().filter_map(|(cause, error)| match cause {
        Cause::NodePortTaken { object, port } => of_port(case, &case.resolve(object)?, *port, error),
        _ => None,
    });
    taken.collect()
}

fn of_port(case: &Case, id: &ObjectId, port: i64, error: &Reported) -> Option<Finding> {
    let about = |holder: Prose| {
        case.refusal(prose!("{} asks for the node port {}, which {} holds", id, port, holder), Some(error))
            .about(id)
            .keyed(port)
    };
    let Some(holder) = case.view.cluster.holder_of(port) else {
        let finding = about("another Service".into())
            .detail("No Service in the dump has it, so it is in another namespace or has since let go of it.");
        return Some(finding.advise(prose!("Find the holder with kubectl get services --all-namespaces, under the port {}. Or pin another port, or none.", port)));
    };
    let finding = about(prose!("{}", holder.id.in_full()))
        .involving([&holder.id])
        .cite(holder.place_of(&Path::dotted("spec.ports")), "the holder's ports");
    (holder.id != *id).then(|| advice(case, finding, &holder.id))
}

pub(super) fn advice(case: &Case, finding: Finding, holder: &ObjectId) -> Finding {
    if case.view.listed().contains(holder) {
        return finding
            .detail("The holder is the release's own, and Helm asks for the port before it has let go.")
            .advise("Upgrade in two steps: first without the pinned port, then with it.");
    }
    finding
        .advise("Pin another node port in the release's values, or none.")
        .do_not(prose!("Do not delete {} to free the port: its own clients use it.", holder.in_full()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rules::support::scene::Scene;

    fn held_by(name: &str) -> Scene {
        let service = |name: &str| {
            format!(
                "{{apiVersion: v1, kind: Service, metadata: {{name: {name}}}, spec: {{type: NodePort, ports: [{{port: 80, nodePort: 30080}}]}}}}"
            )
        };
        let error = "Service \"web\" is invalid: spec.ports[0].nodePort: Invalid value: 30080: provided port is already allocated";
        Scene::history(&["deployed"]).failed_with(&service("web"), error).object(&service(name))
    }

    #[test]
    fn the_holder_is_named() {
        let finding = held_by("gateway").with("metadata.namespace", "edge").the_finding(&ENTRY);
        assert_eq!(finding.summary, "Service/web asks for the node port 30080, which Service/gateway in edge holds");
    }

    #[test]
    fn a_service_that_has_the_port_by_now_is_fine() {
        held_by("web").assert_silent(&ENTRY);
    }
}
