//! Documents that describe the dump or its server. The layouts draw the conclusions from them.

use super::{COLLECTION_KIND, Document};
use crate::dump::fact::{Capture, Fact, Reading};
use crate::dump::layouts;

pub(super) fn read(&Document { source, line, value }: &Document) -> Option<Reading> {
    let is_discovery = value["groupVersion"].filled().is_some() || value["versions"].is_list();
    let describes = value["kind"].str() == COLLECTION_KIND
        || value.get("bundlecreatedat").is_some()
        || layouts::server_version_in(value).is_some();
    (describes || is_discovery)
        .then(|| Reading::Fact(Fact::Capture(Capture { source: source.clone(), line, value: value.clone() })))
}
