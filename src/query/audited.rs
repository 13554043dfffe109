//! Which of an audit log's writes a report can show, for a log too long to keep them all.

use std::collections::HashSet;

use rayon::prelude::*;

use super::timeline::Index;
use super::{Error, Request};
use crate::drivers::Drivers;
use crate::release::{Cluster, Inventory, Reach, View};
use crate::value::Text;

impl Request<'_> {
    /// Reads the logs again, for the writes to records and to whatever belongs to a release.
    pub(super) fn with_telling_writes(&self, mut cluster: Cluster, drivers: &Drivers) -> Result<Cluster, Error> {
        cluster.keep_records_open();
        let remembered = drivers.remembered(&cluster.dump);
        let (inventory, _) = Inventory::read(cluster, remembered, Reach::AllKept, &|_| (), &|_, _| ());
        let belonging = belonging(&inventory);
        let mut cluster = inventory.cluster;
        let progress = self.observer.progress("Reading the audit log");
        cluster.dump.read_writes(&self.origins, &belonging, &progress).map_err(Error::quoting)?;
        Ok(cluster)
    }
}

/// The namespace and name of each object that a timeline or a list of changes follows.
fn belonging(inventory: &Inventory) -> HashSet<[Text; 2]> {
    let index = Index::new(&inventory.cluster.dump);
    let of_releases = inventory.releases.par_iter().flat_map_iter(|release| {
        let view = View::new(&inventory.cluster, release);
        let mut ids = index.family(&view).ids;
        ids.extend(view.changes().objects.iter().cloned());
        ids
    });
    of_releases.map(|id| [id.namespace, id.name]).collect()
}
