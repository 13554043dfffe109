//! Records that are needed more than once, kept open so that each is inflated only once.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Cluster, Format, Recorded, Release, Revision, Storage, groups, record};
use crate::dump::{Dump, Object};
use crate::kube::ObjectId;

pub struct Opened {
    /// Empty unless the releases are to be built twice.
    current: HashMap<ObjectId, Recorded>,
    /// By `home_of` their storage and the release's name.
    earlier: HashMap<(String, String), Earlier>,
}

/// One release's records in earlier snapshots, opened on first use.
#[derive(Default)]
struct Earlier {
    records: Vec<Arc<Object>>,
    revisions: OnceLock<Vec<Revision>>,
}

/// Tiller keeps the records of all namespaces in its own.
fn home_of(storage: &Storage) -> String {
    if storage.format == Format::Helm2 { String::new() } else { storage.namespace.clone() }
}

impl Opened {
    pub fn new(dump: &Dump) -> Self {
        let mut earlier = HashMap::<_, Earlier>::new();
        for object in &dump.earlier {
            if let Some((storage, name)) = record::identify(object) {
                earlier.entry((home_of(&storage), name.into())).or_default().records.push(object.clone());
            }
        }
        Self { current: HashMap::new(), earlier }
    }

    pub fn current(&self, object: &Object) -> Option<&Recorded> {
        self.current.get(&object.id)
    }

    /// What earlier snapshots hold of a release, in Tiller's storage too.
    pub fn earlier(&self, release: &Release) -> impl Iterator<Item = &Revision> {
        let mut homes = vec![home_of(&release.storage), String::new()];
        homes.dedup();
        let found: Vec<_> =
            homes.into_iter().filter_map(|home| self.earlier.get(&(home, release.name.clone()))).collect();
        found.into_iter().flat_map(|earlier| {
            earlier.revisions.get_or_init(|| packed(&earlier.records).map(|recorded| recorded.revision).collect())
        })
    }
}

impl Cluster {
    /// For building the releases twice.
    pub fn keep_records_open(&mut self) {
        let open = |(_, records): (_, Vec<Arc<Object>>)| {
            Vec::from_iter(records.iter().map(|object| object.id.clone()).zip(packed(&records)))
        };
        self.opened.current = groups::of(&self.dump).into_par_iter().flat_map_iter(open).collect();
    }
}

fn packed(records: &[Arc<Object>]) -> impl Iterator<Item = Recorded> {
    let mut reader = Default::default();
    records.iter().map(move |object| {
        let mut recorded = Recorded::read(object, &mut reader);
        recorded.revision.pack_content();
        recorded
    })
}
