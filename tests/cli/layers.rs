//! Data flows one way, from `dump` to `report`.

use walkdir::WalkDir;

/// Each module may use only those before it.
const ORDER: &[&str] = &["value", "kube", "mask", "dump", "release", "repair", "drivers", "rules", "query", "cli"];

#[test]
fn modules_import_only_from_those_before_them() {
    let rank = |module: &str| {
        ORDER.iter().position(|known| *known == module).unwrap_or_else(|| panic!("add {module} to ORDER"))
    };
    let files = WalkDir::new("src").min_depth(2).into_iter().map(|entry| entry.unwrap().into_path());
    for file in files.filter(|file| file.extension().is_some_and(|ending| ending == "rs")) {
        let own = file.iter().nth(1).unwrap().to_str().unwrap();
        for path in std::fs::read_to_string(&file).unwrap().split("crate::").skip(1) {
            let used = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
            assert!(rank(used) <= rank(own), "{} uses {used}", file.display());
        }
    }
}
