//! The labels, annotations and field managers that each driver leaves on the objects it applies.

use super::Operator;
use crate::dump::Object;
use crate::release::MANAGED_BY_LABEL;

pub fn operator_of(object: &Object) -> Option<Operator> {
    let managed_by = |prefix: &str| object.managers.iter().any(|manager| manager.starts_with(prefix));
    if !object.mark("helm.toolkit.fluxcd.io/name").is_empty() {
        Some(Operator::Flux(None))
    } else if managed_by("fleetagent") {
        Some(Operator::Fleet)
    } else if managed_by("terraform-provider-helm") {
        Some(Operator::Terraform)
    } else if is_from_pulumi(object) {
        Some(Operator::Pulumi)
    } else {
        is_from_argo(object).then_some(Operator::ArgoCd)
    }
}

pub fn is_from_pulumi(object: &Object) -> bool {
    object.mark(MANAGED_BY_LABEL) == "pulumi" || object.managers.iter().any(|manager| manager.starts_with("pulumi-"))
}

/// A tracking id counts only if it names the object that bears it, since controllers copy annotations.
pub fn is_from_argo(object: &Object) -> bool {
    let id = object.mark("argocd.argoproj.io/tracking-id");
    let names_it = id.contains(&format!("/{}:", object.id.kind.name)) && id.ends_with(&format!("/{}", object.id.name));
    names_it || object.managers.iter().any(|manager| manager.starts_with("argocd-"))
}

/// Whether a tool applied it that renders charts without keeping release records.
pub fn needs_no_records(object: &Object) -> bool {
    is_from_argo(object) || is_from_pulumi(object) || !object.mark("kustomize.toolkit.fluxcd.io/name").is_empty()
}
