//! `KIND/NAME` as a user types it.

use std::str::FromStr;

use regex::{Regex, RegexBuilder};

use super::Dump;
use crate::kube::{Kind, ObjectId};

const SHORT_NAMES: [(&str, &str); 22] = [
    ("cj", "CronJob"),
    ("cm", "ConfigMap"),
    ("crd", "CustomResourceDefinition"),
    ("crds", "CustomResourceDefinition"),
    ("deploy", "Deployment"),
    ("ds", "DaemonSet"),
    ("ep", "Endpoints"),
    ("ev", "Event"),
    ("hpa", "HorizontalPodAutoscaler"),
    ("ing", "Ingress"),
    ("netpol", "NetworkPolicy"),
    ("no", "Node"),
    ("ns", "Namespace"),
    ("pdb", "PodDisruptionBudget"),
    ("po", "Pod"),
    ("pv", "PersistentVolume"),
    ("pvc", "PersistentVolumeClaim"),
    ("rs", "ReplicaSet"),
    ("sa", "ServiceAccount"),
    ("sc", "StorageClass"),
    ("sts", "StatefulSet"),
    ("svc", "Service"),
];

/// Either part may hold `*` and `?`. A kind alone stands for all its objects.
#[derive(Clone, Debug)]
pub struct Pattern {
    kind: Regex,
    name: Regex,
}

impl FromStr for Pattern {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (kind, name) = text.split_once('/').unwrap_or((text, "*"));
        let kind = SHORT_NAMES.iter().find(|(short, _)| *short == kind).map_or(kind, |(_, long)| long);
        let pattern = || Some(Self { kind: wildcard(kind)?, name: wildcard(name)? });
        pattern().ok_or("expected KIND or KIND/NAME, such as Deployment/web or 'pods/web-*'")
    }
}

impl Pattern {
    /// By its name or its plural, with or without its group.
    pub fn has_kind(&self, kind: &Kind, plural: &str) -> bool {
        let is_it = |word: &str| self.kind.is_match(word) || self.kind.is_match(&format!("{word}.{}", kind.group));
        is_it(&kind.name) || is_it(plural)
    }

    pub fn matches(&self, id: &ObjectId, dump: &Dump) -> bool {
        self.has_name(&id.name) && self.has_kind(&id.kind, &dump.plural(&id.kind))
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.name.is_match(name)
    }
}

fn wildcard(text: &str) -> Option<Regex> {
    let pattern = regex::escape(text).replace(r"\*", ".*").replace(r"\?", ".");
    let is_well_formed = !text.is_empty() && !text.contains(['/', '\\']);
    RegexBuilder::new(&format!("^{pattern}$")).case_insensitive(true).build().ok().filter(|_| is_well_formed)
}
