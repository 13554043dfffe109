//! `helm history` and `helm get` do not name their release, so the path and the rest of the dump must.

use std::collections::BTreeSet;

use crate::dump::{Dump, Place, Problem};
use crate::release::Sighting;

const NOT_NAMES: &[&str] =
    &["helm", "get", "history", "hist", "manifest", "values", "hooks", "all", "yaml", "yml", "json", "txt", "gz"];

/// Output that names no release is taken for the one that was asked about, unless something speaks for another.
pub fn take_typed(sightings: &mut [Sighting], typed: &str, known: &BTreeSet<(&str, &str)>, dump: &Dump) {
    let named = sightings.iter().map(|sighting| sighting.name.as_str()).filter(|name| !name.is_empty());
    let others: BTreeSet<_> = known.iter().map(|(_, name)| *name).chain(named).filter(|name| *name != typed).collect();
    let nameless = sightings.iter().filter(|sighting| sighting.name.is_empty());
    let files: BTreeSet<_> = nameless.map(|sighting| sighting.revision.place.file.as_str()).collect();
    // Among other releases, only a file that was given by itself can be meant.
    let is_meant = |file: &&str| {
        let was_given = dump.inputs.iter().any(|input| input.path == *file);
        (others.is_empty() || was_given) && others.iter().all(|other| mention(file, other).is_none())
    };
    let names_in_paths: BTreeSet<_> = files.iter().map(|file| name_in(file)).collect();
    if names_in_paths.len() > 1 || !files.iter().all(is_meant) {
        return;
    }
    for sighting in sightings.iter_mut().filter(|sighting| sighting.name.is_empty()) {
        sighting.name = typed.into();
    }
}

/// Names every sighting, or else drops it and says so.
pub fn complete(sightings: &mut Vec<Sighting>, known: BTreeSet<(&str, &str)>) -> Vec<Problem> {
    let named = sightings.iter().filter(|sighting| !sighting.name.is_empty() && !sighting.namespace.is_empty());
    let candidates: BTreeSet<(String, String)> = named
        .map(|sighting| (sighting.namespace.clone(), sighting.name.clone()))
        .chain(known.into_iter().map(|(namespace, name)| (namespace.into(), name.into())))
        .collect();
    let mut problems: Vec<Problem> = Vec::new();
    sightings.retain_mut(|sighting| {
        if !sighting.name.is_empty() && !sighting.namespace.is_empty() {
            return true;
        }
        let Some((namespace, name)) = choose(sighting, &candidates) else {
            let message =
                "this Helm output does not name its release; put the release's name in the file's name".into();
            let problem = Problem { place: Place { file: sighting.revision.place.file.clone(), line: 1 }, message };
            problems.extend((!problems.contains(&problem)).then_some(problem));
            return false;
        };
        (sighting.namespace, sighting.name) = (namespace, name);
        true
    });
    problems
}

fn choose(sighting: &Sighting, candidates: &BTreeSet<(String, String)>) -> Option<(String, String)> {
    let path = &sighting.revision.place.file;
    let fits = |(namespace, name): &&(String, String)| {
        [(&sighting.name, name), (&sighting.namespace, namespace)]
            .iter()
            .all(|(own, theirs)| own.is_empty() || own == theirs)
    };
    let fitting: Vec<_> = candidates.iter().filter(fits).collect();
    // The name nearest the end of the path wins, and of two there the longer.
    let rank = |(namespace, name): &(String, String)| {
        (mention(path, name).map(|at| (at + name.len(), name.len())), mention(path, namespace).is_some())
    };
    let best = fitting.iter().map(|candidate| rank(candidate)).max();
    match fitting.iter().filter(|candidate| Some(rank(candidate)) == best).collect::<Vec<_>>().as_slice() {
        [only] => Some((**only).clone()),
        [] if sighting.name.is_empty() => Some((sighting.namespace.clone(), name_in(path)?)),
        [] => Some((sighting.namespace.clone(), sighting.name.clone())),
        _ => None,
    }
}

fn mention(path: &str, word: &str) -> Option<usize> {
    let whole = |at: &usize| {
        !path[..*at].ends_with(char::is_alphanumeric) && !path[at + word.len()..].starts_with(char::is_alphanumeric)
    };
    path.rmatch_indices(word).map(|(at, _)| at).find(whole)
}

/// `shop-history.json` or `shop/history.json` gives `shop`.
fn name_in(path: &str) -> Option<String> {
    path.rsplit('/').take(2).find_map(|part| {
        let words: Vec<_> =
            part.split(['-', '_', '.']).filter(|word| !word.is_empty() && !NOT_NAMES.contains(word)).collect();
        Some(words.join("-")).filter(|name| !name.is_empty() && !name.contains(' '))
    })
}
