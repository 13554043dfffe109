//! The links in an archive. One that leads to another member adds nothing; any other is a file that did not come.

use std::collections::BTreeSet;
use std::io;

use super::Member;

#[derive(Default)]
pub struct Links {
    members: BTreeSet<String>,
    /// Each link's name, and its target from the archive's root.
    targets: Vec<(String, String)>,
}

impl Links {
    pub fn add_file(&mut self, name: &str) {
        self.members.insert(normalise(name));
    }

    /// A symbolic link starts from its own folder, and a hard link from the root.
    pub fn add_link(&mut self, name: String, target: &str, is_symbolic: bool) {
        let from_root =
            if is_symbolic && !target.starts_with('/') { format!("{name}/../{target}") } else { target.into() };
        self.add_file(&name);
        self.targets.push((name, normalise(&from_root)));
    }

    pub fn report(self, found: &mut dyn FnMut(Member<'_>)) {
        for (name, target) in self.targets {
            let folder = if target.is_empty() { String::new() } else { format!("{target}/") };
            let is_a_folder = self.members.range(folder.clone()..).next().is_some_and(|next| next.starts_with(&folder));
            if !self.members.contains(&target) && !is_a_folder {
                let error = io::Error::other("it is a link to something that the archive does not hold");
                found(Member { name: Some(name), modified: None, reader: Err(error) });
            }
        }
    }
}

fn normalise(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
