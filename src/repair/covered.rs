//! The namespaces in which a plan may act: those that the dump covers.

use std::collections::HashSet;

use super::{Action, Objection, Phase, Remedy};
use crate::dump::{Dump, Object};
use crate::release::Format;
use crate::value::Text;
use crate::value::prose::{called, prose};

/// A dump of some namespaces also holds a few objects from others, which tell nothing of what else is there.
pub struct Covered {
    /// The collector has said which namespaces it read.
    is_declared: bool,
    namespaces: HashSet<Text>,
}

/// What `collect` lists wherever a webhook is served.
const BACKEND_RESOURCES: [&str; 2] = ["services", "endpoints"];

impl Covered {
    pub fn by(dump: &Dump) -> Self {
        let coverage = &dump.facts.coverage;
        let listed = coverage.listed.iter().filter(|(resource, _)| !BACKEND_RESOURCES.contains(&resource.as_str()));
        let mut namespaces: HashSet<Text> = listed.map(|(_, namespace)| namespace.into()).collect();
        for object in &dump.objects {
            let kind = &object.id.kind;
            if !namespaces.contains(&object.id.namespace)
                && kind.is_builtin()
                && !kind.is_one_of(&["Service", "Endpoints"])
                && !is_tillers(object)
            {
                namespaces.insert(object.id.namespace.clone());
            }
        }
        Self { is_declared: !coverage.listed.is_empty() || !coverage.withheld.is_empty(), namespaces }
    }

    /// Whether the dump shows what runs in the namespace.
    pub fn shows(&self, namespace: &str) -> bool {
        self.namespaces.contains(namespace) || self.namespaces.contains("*")
    }

    /// A dump that names no scope is taken to cover whatever its maker put into it.
    pub fn permits(&self, namespace: &str) -> bool {
        !self.is_declared || namespace.is_empty() || self.shows(namespace)
    }

    /// `home` is the namespace of the remedy's release. Tiller's records go with that, wherever they are kept.
    pub fn check(&self, remedy: &Remedy, home: Option<(&str, Format)>) -> Result<(), Objection> {
        for action in remedy.actions() {
            let id = action.object();
            let mut reached = vec![if id.kind.is("Namespace") { &*id.name } else { &*id.namespace }];
            if let Some((namespace, Format::Helm2)) = home
                && matches!(action.phase(), Phase::Records | Phase::Helm)
            {
                reached = vec![namespace];
            }
            if let Action::Helm(command) = action {
                let objects = command.rights.iter().filter(|(_, namespace, _)| *namespace != id.namespace);
                reached.extend(objects.map(|(_, namespace, _)| namespace.as_str()));
            }
            if let Some(namespace) = reached.into_iter().find(|namespace| !self.permits(namespace)) {
                return Err(Self::objection(namespace));
            }
        }
        Ok(())
    }

    pub fn objection(namespace: &str) -> Objection {
        Objection::Uncovered(prose!(
            "A repair would act in the namespace {}, which the dump does not cover. Collect that one too.",
            called(namespace)
        ))
    }
}

fn is_tillers(object: &Object) -> bool {
    object.mark(Format::Helm2.labels()[0]) == Format::Helm2.owner()
}
