//! A range of versions in the syntax of a chart's `kubeVersion`, which is that of Go's Masterminds/semver 3.4.

use std::cmp::Ordering;

use semver::{Prerelease, Version};

/// Alternatives, of which one must hold in all its parts.
#[derive(Clone, Debug)]
pub struct Range(Vec<Vec<Bound>>);

#[derive(Clone, Debug)]
struct Bound {
    operator: Operator,
    /// With 0 for each number that is left open.
    version: Version,
    /// How many numbers come before the first that is left out, or written `x` or `*`.
    stated: usize,
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    Below,
    AtLeast,
    AtMost,
    Tilde,
    Caret,
}

/// Each comes before those that it starts with.
const OPERATORS: &[(&str, Operator)] = &[
    (">=", Operator::AtLeast),
    ("=>", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("=<", Operator::AtMost),
    ("!=", Operator::NotEqual),
    ("~>", Operator::Tilde),
    ("~", Operator::Tilde),
    ("^", Operator::Caret),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
    ("", Operator::Equal),
];

/// Takes `v1.2`, `1.2.3-rc.1` or `1.2.3+build`, as Helm does.
pub fn version(text: &str) -> Option<Version> {
    let (version, _) = partial_version(text)?;
    let is_open = text.split(['-', '+']).next()?.contains(['x', 'X', '*']);
    (!is_open).then_some(version)
}

fn partial_version(text: &str) -> Option<(Version, usize)> {
    let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
    let (numbers, suffix) = text.split_once('-').unwrap_or((text, ""));
    let parts: Vec<_> = numbers.split('.').collect();
    let is_open = |part: &str| matches!(part, "x" | "X" | "*");
    if parts.len() > 3 || text.ends_with('-') || parts.iter().any(|part| !is_open(part) && part.parse::<u64>().is_err())
    {
        return None;
    }
    let stated: Vec<u64> = parts.iter().map_while(|part| part.parse().ok()).collect();
    let number = |at: usize| stated.get(at).copied().unwrap_or(0);
    let pre = Prerelease::new(suffix).ok()?;
    Some((Version { pre, ..Version::new(number(0), number(1), number(2)) }, stated.len()))
}

impl Range {
    /// None if it is no range.
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(bounds).collect::<Option<_>>().map(Self)
    }

    /// For a server whose patch may be left open. None where the answer depends on that.
    pub fn takes(&self, server: super::Version, suffix: &Prerelease) -> Option<bool> {
        let patches = if server.patch == super::Version::LATEST { 0..=99 } else { server.patch..=server.patch };
        let with_patch = |patch: u32| Version {
            pre: suffix.clone(),
            ..Version::new(server.major.into(), server.minor.into(), patch.into())
        };
        let mut answers = patches.map(|patch| self.includes(&with_patch(patch)));
        answers.next().filter(|first| server.minor != super::Version::LATEST && answers.all(|other| other == *first))
    }

    /// A version with a suffix, such as `1.30.2-eks-1`, passes only an alternative that has a suffix too.
    pub fn includes(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let takes_suffix = bounds.iter().any(|bound| !bound.version.pre.is_empty());
            (version.pre.is_empty() || takes_suffix) && bounds.iter().all(|bound| bound.holds_for(version))
        })
    }
}

fn bounds(text: &str) -> Option<Vec<Bound>> {
    let (mut bounds, mut rest) = (Vec::new(), text.trim());
    let mut ends_span = false;
    loop {
        let (mut operator, after) =
            OPERATORS.iter().find_map(|(sign, operator)| Some((*operator, rest.strip_prefix(sign)?.trim_start())))?;
        let (word, after) = after.split_at(after.find(|c: char| c == ',' || c.is_whitespace()).unwrap_or(after.len()));
        let (version, stated) = partial_version(word)?;
        // `1.20 - 1.29` is `>=1.20 <=1.29`.
        let span_end = after.trim_start().strip_prefix('-').filter(|end| end.starts_with(char::is_whitespace));
        if ends_span {
            operator = Operator::AtMost;
        } else if span_end.is_some() {
            operator = Operator::AtLeast;
        }
        bounds.push(Bound { operator, version, stated });
        ends_span = span_end.is_some();
        rest = span_end.unwrap_or(after).trim_start();
        if rest.is_empty() {
            return Some(bounds).filter(|_| !ends_span);
        }
        rest = rest.strip_prefix(',').unwrap_or(rest).trim_start();
    }
}

impl Bound {
    fn holds_for(&self, version: &Version) -> bool {
        let own = &self.version;
        let numbers = |version: &Version| [version.major, version.minor, version.patch];
        let by_first = |count: usize| numbers(version)[..count].cmp(&numbers(own)[..count]);
        let is_whole = matches!(self.stated, 0 | 3);
        let order = if is_whole { version.cmp(own) } else { by_first(self.stated) };
        let keeps = |count: usize| version >= own && by_first(count) == Ordering::Equal;
        match self.operator {
            Operator::Equal if self.stated == 3 => version == own,
            Operator::Tilde if self.stated == 3 && numbers(own) == [0; 3] => version >= own,
            Operator::Equal | Operator::Tilde => keeps(self.stated.min(2)),
            Operator::NotEqual => order != Ordering::Equal || (self.stated == 2 && version.pre != own.pre),
            Operator::Above => order == Ordering::Greater,
            Operator::Below => version < own,
            Operator::AtLeast => version >= own,
            Operator::AtMost if self.stated == 0 => by_first(2) != Ordering::Greater,
            Operator::AtMost => order != Ordering::Greater,
            Operator::Caret if own.major > 0 || self.stated == 1 => keeps(1),
            Operator::Caret if own.minor > 0 || self.stated == 2 => keeps(2),
            Operator::Caret => keeps(3),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The live suite holds the same table against real Helm.
    #[test]
    fn ranges_hold_what_helm_says_they_do() {
        for line in include_str!("range/cases.txt").lines().filter(|line| !line.starts_with('#')) {
            let [answer, at, range] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
            let includes = Range::parse(range).map(|range| range.includes(&version(at).unwrap()));
            assert_eq!(includes.map_or("bad", |includes| if includes { "in" } else { "out" }), answer, "{line}");
        }
    }
}
