//! What sort of file a name and its first bytes show, before it is read.

use crate::value::decode;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sort {
    Text,
    /// What a program logged is not the state of the cluster, even where it logged an object.
    Log,
    /// Not text, although its name says that it is.
    Corrupt,
    Binary,
    /// Known to hold nothing for us.
    Irrelevant,
}

const IRRELEVANT_ENDINGS: &[&str] = &[
    "png", "jpg", "jpeg", "gif", "ico", "webp", "pdf", "mp4", "woff", "woff2", "ttf", "pprof", "prof", "pyc", "pcap",
    "journal", "DS_Store",
];
const TEXT_ENDINGS: &[&str] = &["yaml", "yml", "json", "ndjson", "jsonl", "txt", "out", "dump"];

/// `named` files were given on the command line, so they are never passed over.
pub(super) fn of(path: &str, named: bool, head: &[u8]) -> Sort {
    let name = path.rsplit('/').next().unwrap_or(path);
    let name = name.strip_suffix(".gz").unwrap_or(name);
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_binary = head.contains(&0) && decode::utf16_of(head).is_none();
    // The metadata that macOS adds to archives bears the name of the file that it describes.
    if !named && (name.starts_with("._") || (is_binary && IRRELEVANT_ENDINGS.contains(&ending))) {
        return Sort::Irrelevant;
    }
    if !named && (ending == "log" || name == "logs.txt") && !opens_like_a_dump(&decode::file(head)) {
        return Sort::Log;
    }
    match is_binary {
        false => Sort::Text,
        true if named || TEXT_ENDINGS.contains(&ending) => Sort::Corrupt,
        true => Sort::Binary,
    }
}

/// People save kubectl's and Helm's output as `.log` too.
fn opens_like_a_dump(head: &str) -> bool {
    let plain: String = head.lines().map(super::paste::plain).collect();
    let squeezed: String = plain.chars().filter(|c| !c.is_whitespace() && *c != '"').collect();
    let has_list =
        ["apiVersion:v1items:", "apiVersion:v1,items:", "kind:List"].iter().any(|sign| squeezed.contains(sign));
    let is_a_record =
        squeezed.starts_with("apiVersion:v1data:release:") || squeezed.starts_with("{apiVersion:v1,data:{release:");
    has_list || is_a_record || head.lines().next().is_some_and(super::split::is_command_or_helm_output)
}
