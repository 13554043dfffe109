//! What a copy hides and what it still shows, for whoever must decide to send it.

use std::collections::BTreeMap;

use crate::mask::{Level, Reason};
use crate::value::prose::{Prose, count, joined, ours, prose};

const REMAINS: &str = "remaining: names, labels, annotations, images, host names, addresses, user names, settings, \
    configuration files and messages. A secret that nothing marks as one may be among them: read the copy, or use --strict";
const REMAINS_IF_STRICT: &str = "remaining: names of objects, keys and charts; images; selectors; numbers, sizes and \
    times; enumerations; and the words of Helm and Kubernetes in messages. A name or an image may hold a host's name";
const NEVER_COPIED: &str = "never copied: chart templates and files, the notes in Helm's text output, earlier snapshots and other files. \
    Of logs, only Helm's error and at most four lines of each container that is not ready; of a long audit log, only what bears on a release";

pub fn lines(objects: usize, tally: &BTreeMap<Reason, usize>, level: Level) -> Vec<Prose> {
    let mut parts = Vec::new();
    for (reason, number) in tally {
        let place = match reason {
            Reason::InSecret => "in Secrets",
            Reason::UnderName => "under a credential's name",
            Reason::InText => "recognised within text",
            Reason::Repeated => "equal to a known secret",
            Reason::NotKnownHarmless => "not known to be harmless",
            Reason::NotUnderstood => continue,
        };
        parts.push(prose!("{} {}", count(*number, "value"), ours(place)));
    }
    let replaced = if parts.is_empty() { ours("nothing") } else { joined(parts, ", ") };
    let remains = if level == Level::Strict { REMAINS_IF_STRICT } else { REMAINS };
    vec![prose!("copied {}, and replaced {}", count(objects, "object"), replaced), ours(NEVER_COPIED), ours(remains)]
}
