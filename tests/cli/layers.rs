//! Data flows one way, from `value` to `cli`, so there is no circle of imports.

use std::path::PathBuf;

use walkdir::WalkDir;

/// Each module may use only those before it.
const ORDER: &[&str] = &["value", "kube", "mask", "dump", "release", "repair", "drivers", "rules", "query", "cli"];

/// The same for the files that read a record, with the names that `release` exports from each.
const RECORD_LAYERS: &[(&str, &[&str])] = &[
    ("status", &["Status"]),
    ("storage", &["Storage", "Format", "Driver"]),
    ("content", &["Content", "Hook"]),
    ("payload", &[]),
    ("payload_json", &[]),
    ("payload_proto", &[]),
    ("record", &[]),
    ("revision", &["Revision", "Record", "Recorded", "Payload", "Source"]),
    ("model", &["Release"]),
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
}

/// Each file, the module that it is in, and a module that it uses.
fn imports() -> Vec<(PathBuf, String, String)> {
    let files = WalkDir::new("src").min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    let mut imports = Vec::new();
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")) {
        let own = file.iter().nth(1).unwrap().to_str().unwrap().to_string();
        for path in std::fs::read_to_string(&file).unwrap().split("crate::").skip(1) {
            imports.push((file.clone(), own.clone(), words(path).next().unwrap().to_string()));
        }
    }
    imports
}

#[test]
fn modules_import_only_from_those_before_them() {
    let rank = |module: &str| {
        ORDER.iter().position(|known| *known == module).unwrap_or_else(|| panic!("add {module} to ORDER"))
    };
    for (file, own, used) in imports() {
        assert!(rank(&used) <= rank(&own), "{} uses {used}", file.display());
    }
}

#[test]
fn reading_knows_no_secrets_and_the_command_line_only_asks_questions() {
    for (file, own, used) in imports() {
        let is_barred = (own == "dump" && used == "mask") || (own == "cli" && used != "query" && used != "cli");
        assert!(!is_barred, "{} uses {used}", file.display());
    }
}

#[test]
fn a_record_is_read_in_layers() {
    for (at, (file, _)) in RECORD_LAYERS.iter().enumerate() {
        let text = std::fs::read_to_string(format!("src/release/{file}.rs")).unwrap();
        let imports =
            text.split("use super::").chain(text.split("use crate::release::")).filter(|part| !text.starts_with(part));
        for name in imports.flat_map(|import| words(import.split(';').next().unwrap())) {
            let is_later = RECORD_LAYERS[at + 1..].iter().any(|(later, names)| *later == name || names.contains(&name));
            assert!(!is_later, "{file} uses {name}");
        }
    }
}
