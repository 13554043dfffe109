//! sosreport: a host's files, with one file for each kubectl command under `sos_commands/kubernetes`.

use super::{Contents, Facts, Layout, inputs_of};
use crate::dump::source::Source;
use crate::kube::Kind;

pub const ENTRY: Layout = Layout {
    name: "sosreport",
    describes: |source| {
        is_of_the_cluster(source) && source.name.ends_with("_version") && source.file_name().contains("kubectl")
    },
    read,
};

const COMMANDS: &str = "sos_commands/";
const CLUSTER_PLUGINS: [&str; 4] = ["kubernetes", "openshift", "microshift", "helm"];
const HOST_FOLDERS: [&str; 16] = [
    "boot",
    "dev",
    "etc",
    "home",
    "lib",
    "opt",
    "proc",
    "root",
    "run",
    "snap",
    "sos_logs",
    "sos_reports",
    "sos_strings",
    "sys",
    "usr",
    "var",
];

fn is_of_the_cluster(source: &Source) -> bool {
    source.name.split_once(COMMANDS).is_some_and(|(_, path)| is_plugins(path))
}

fn is_plugins(path: &str) -> bool {
    path.split_once('/').is_some_and(|(plugin, _)| CLUSTER_PLUGINS.contains(&plugin))
}

pub fn root_of(source: &Source) -> Option<&str> {
    Some(source.name.split_once(COMMANDS)?.0)
}

pub fn is_the_hosts(path: &str) -> bool {
    match path.strip_prefix(COMMANDS) {
        Some(command) => !is_plugins(command),
        None => path.split_once('/').is_some_and(|(folder, _)| HOST_FOLDERS.contains(&folder)),
    }
}

fn read(files: &Contents, facts: &mut Facts) -> Option<Vec<usize>> {
    let sources: Vec<_> = files.sources.iter().filter(|source| is_of_the_cluster(source)).collect();
    let inputs = inputs_of(sources.iter().copied())?;
    facts.captured_at = sources.iter().filter_map(|source| source.modified).max().or(facts.captured_at);
    for source in sources {
        source.mangled.get_or_init(|| |text| text.contains("********") || text.contains("SCRUBBED"));
    }
    // A file is called after its command, such as `kubectl_get_-o_json_--namespace_store_secrets`.
    for source in files.listings.iter().map(|listing| &listing.source).filter(|source| is_of_the_cluster(source)) {
        let words: Vec<_> = source.file_name().split('_').collect();
        if let [.., "json", "--namespace", namespace, resource] = words.as_slice()
            && let Some(kind) = Kind::builtin(if *resource == "pvc" { "persistentvolumeclaims" } else { resource })
        {
            facts.coverage.list_kind(&kind, namespace);
        }
    }
    Some(inputs)
}
