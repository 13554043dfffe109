//! Bundles that copy a whole machine. The manifests on its disk are not the cluster's objects, and its
//! binaries and broken links are no loss.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{rancher_logs, sosreport};
use crate::dump::fact::{Fact, Reading};
use crate::dump::source::Source;

/// Keeps only what such files say as logs, audit events for one.
pub(in crate::dump) fn pass_over_hosts(files: &mut [(Arc<Source>, Vec<Reading>)]) {
    pass_over(files, sosreport::root_of, sosreport::is_the_hosts);
    pass_over(files, rancher_logs::root_of, rancher_logs::is_the_hosts);
}

fn pass_over(
    files: &mut [(Arc<Source>, Vec<Reading>)],
    root_of: fn(&Source) -> Option<&str>,
    is_the_hosts: fn(&str) -> bool,
) {
    let roots: BTreeSet<_> = files.iter().filter_map(|(source, _)| Some(root_of(source)?.to_string())).collect();
    for (source, readings) in files.iter_mut().filter(|(source, _)| !source.named) {
        let mut paths = roots.iter().filter_map(|root| source.name.strip_prefix(root));
        if paths.any(is_the_hosts) {
            readings.retain(is_logged);
            readings.push(Reading::Irrelevant(1));
        }
    }
}

fn is_logged(reading: &Reading) -> bool {
    let Reading::Fact(fact) = reading else { return false };
    !matches!(fact, Fact::Object(_) | Fact::Revision(_) | Fact::Capture(_) | Fact::Refusal(_) | Fact::EmptyAnswer)
}
