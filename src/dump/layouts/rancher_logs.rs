//! Rancher's log collector: a node's files, with kubectl's output under `DISTRIBUTION/kubectl`. That is mostly
//! tables, and never release records, so it proves no absence.

use super::{Contents, Facts, Layout, inputs_of};
use crate::dump::source::Source;

pub const ENTRY: Layout = Layout {
    name: "Rancher log collector",
    describes: |source| source.file_name() == "version" && root_of(source).is_some(),
    read,
};

const DISTRIBUTIONS: [&str; 5] = ["k3s", "k8s", "kubeadm", "rke", "rke2"];
const HOST_FOLDERS: [&str; 6] = ["docker", "etcd", "journald", "networking", "systeminfo", "systemlogs"];
/// What a distribution's folder holds beside kubectl's output.
const NODE_FOLDERS: [&str; 11] = [
    "agent-logs",
    "certs",
    "containerinspect",
    "containerlogs",
    "crictl",
    "directories",
    "manifests",
    "pod-manifests",
    "podinspect",
    "podlogs",
    "server-logs",
];

pub fn root_of(source: &Source) -> Option<&str> {
    let (folder, file) = source.name.rsplit_once("/kubectl/")?;
    let distribution = folder.rsplit('/').next().filter(|name| DISTRIBUTIONS.contains(name))?;
    // People have such folders too, but give their files an ending.
    folder.strip_suffix(distribution).filter(|_| ["nodes", "pods", "version"].contains(&file))
}

pub fn is_the_hosts(path: &str) -> bool {
    match path.splitn(3, '/').collect::<Vec<_>>().as_slice() {
        [folder, _, ..] if HOST_FOLDERS.contains(folder) => true,
        [folder, inner, _] => (DISTRIBUTIONS.contains(folder) || *folder == "rancher") && NODE_FOLDERS.contains(inner),
        _ => false,
    }
}

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let sources: Vec<_> = files.sources.iter().filter(|source| root_of(source).is_some()).collect();
    facts.captured_at = sources.iter().filter_map(|source| source.modified).max().or(facts.captured_at);
    inputs_of(sources)
}
