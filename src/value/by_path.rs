//! Things kept by their path, so that those within or around another path are found without a search.

use std::collections::BTreeMap;

use super::Path;

/// Paths alone.
pub type PathSet = ByPath<()>;

/// In the order of paths, all that lie within one follow it directly.
pub struct ByPath<T>(BTreeMap<Path, Vec<T>>);

impl<T> Default for ByPath<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> ByPath<T> {
    pub fn insert(&mut self, path: Path, item: T) {
        self.0.entry(path).or_default().push(item);
    }

    /// Outer ones first.
    pub fn all(&self) -> impl Iterator<Item = &T> {
        self.0.values().flatten()
    }

    /// At the path, or below it.
    pub fn within<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a T> {
        self.0.range(path..).take_while(|(own, _)| own.starts_with(path)).flat_map(|(_, items)| items)
    }

    pub fn above<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a T> {
        (0..path.0.len()).filter_map(|length| self.0.get(&path.prefix(length))).flatten()
    }

    pub fn overlapping<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a T> {
        self.above(path).chain(self.within(path))
    }

    pub fn overlaps(&self, path: &Path) -> bool {
        self.overlapping(path).next().is_some()
    }

    /// Whether one is at the path, or above it.
    pub fn covers(&self, path: &Path) -> bool {
        self.0.contains_key(path) || self.above(path).next().is_some()
    }

    pub fn remove_within(&mut self, path: &Path) -> Vec<T> {
        let paths: Vec<_> =
            self.0.range(path..).map(|(own, _)| own).take_while(|own| own.starts_with(path)).cloned().collect();
        paths.iter().filter_map(|own| self.0.remove(own)).flatten().collect()
    }
}

impl<'a> FromIterator<&'a Path> for ByPath<()> {
    fn from_iter<I: IntoIterator<Item = &'a Path>>(paths: I) -> Self {
        Self(paths.into_iter().map(|path| (path.clone(), vec![()])).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_only_starts_alike_is_not_within() {
        let mut kept = ByPath::default();
        for path in ["", "a", "a.b", "a.b.c", "a.bc", "a-b", "b"] {
            kept.insert(Path::dotted(path), path);
        }
        let path = Path::dotted("a.b");
        assert_eq!(kept.overlapping(&path).copied().collect::<Vec<_>>(), ["", "a", "a.b", "a.b.c"]);
        assert_eq!(kept.remove_within(&Path::dotted("a")), ["a", "a.b", "a.b.c", "a.bc"]);
        assert_eq!(kept.all().copied().collect::<Vec<_>>(), ["", "a-b", "b"]);
    }
}
