//! Puts what was found in each file together into one dump.

use std::sync::Arc;

use foldhash::HashMap;

use super::contents::Contents;
use super::intake::Harvest;
use super::object::ById;
use super::{Dump, Error, Limits, Object, Statuses, chart, layouts, merge, snapshots};
use crate::kube::ObjectId;
use crate::value::Text;

type ObjectsBy<K> = HashMap<K, Vec<Arc<Object>>>;

pub fn assemble(Harvest { mut inputs, mut files, thinned_logs }: Harvest, limits: Limits) -> Result<Dump, Error> {
    chart::pass_over(&mut files);
    layouts::pass_over_hosts(&mut files);
    let mut contents = Contents::default();
    for (source, readings) in files {
        contents.add_file(source, readings);
    }
    contents.excuse_tables();
    let earlier = snapshots::set_older_aside(&mut contents, &mut inputs)?;
    let (facts, objects) = rayon::join(|| layouts::read_facts(&contents), || merge::distinct(&contents.objects));
    let (by_id, (owned, events)) = rayon::join(|| objects.iter().cloned().map(ById).collect(), || relations(&objects));
    let mut dump = Dump {
        newest_time: objects.iter().filter_map(|object| object.newest_time).max(),
        has_managed_fields: objects.iter().any(|object| !object.managers.is_empty()),
        by_id,
        objects,
        inputs,
        problems: contents.problems,
        helm_output: contents.helm_output,
        statuses: Statuses::default(),
        logs: contents.logs,
        audit_start: contents.writes.iter().map(|write| write.time).min(),
        writes: super::writes::in_order(contents.writes),
        facts,
        limits,
        earlier: Vec::new(),
        thinned_logs,
        owned,
        events,
        log_owners: Default::default(),
    };
    let is_gone = |old: &Arc<Object>| dump.get(&old.id).is_none_or(|new| new.resource_version != old.resource_version);
    dump.earlier = earlier.into_iter().filter(is_gone).collect();
    dump.statuses = Statuses::new(contents.statuses, &dump);
    let nodes = dump.statuses.all().filter(|object| object.id.kind.is("Node"));
    let kubelets = nodes.filter_map(|node| node.body().dig("status.nodeInfo.kubeletVersion").str().parse().ok());
    dump.facts.kubelet_version = dump.facts.kubelet_version.or(kubelets.max());
    Ok(dump)
}

/// The objects by the uid of each owner, and the Events by their subject.
fn relations(objects: &[Arc<Object>]) -> (ObjectsBy<Text>, ObjectsBy<ObjectId>) {
    let (mut owned, mut events) = (ObjectsBy::default(), ObjectsBy::default());
    for object in objects {
        for owner in object.owners.iter().filter(|uid| !uid.is_empty()) {
            owned.entry(owner.clone()).or_default().push(object.clone());
        }
        if let Some(subject) = &object.subject {
            events.entry((**subject).clone()).or_default().push(object.clone());
        }
    }
    (owned, events)
}
