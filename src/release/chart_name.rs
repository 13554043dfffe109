//! A chart's name and version, from the one word that Helm prints for both.

use crate::kube::range;

/// `cert-manager-v1.2.3-rc.1` is `cert-manager` and `v1.2.3-rc.1`. A name may have digits after a hyphen too.
pub fn name_and_version(chart: &str) -> (&str, Option<&str>) {
    let splits = || chart.match_indices('-').map(|(at, _)| (&chart[..at], &chart[at + 1..]));
    let numbers = |version: &str| version.split(['-', '+']).next().unwrap_or_default().split('.').count();
    let with_numbers = |count| splits().find(|(_, rest)| numbers(rest) == count && range::version(rest).is_some());
    match [3, 2, 1].into_iter().find_map(with_numbers) {
        Some((name, version)) => (name, Some(version)),
        None => (chart, None),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hyphens_and_digits_may_stand_on_either_side() {
        assert_eq!(name_and_version("cert-manager-v1.2.3-rc.1"), ("cert-manager", Some("v1.2.3-rc.1")));
        assert_eq!(name_and_version("route-53-2.1.0-1.0.0+a"), ("route-53", Some("2.1.0-1.0.0+a")));
        assert_eq!(name_and_version("shop-2.1"), ("shop", Some("2.1")));
        assert_eq!(name_and_version("shop-3scale"), ("shop-3scale", None));
    }
}
