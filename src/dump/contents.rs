//! What the inputs held, gathered file by file, before duplicates are merged.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::fact::{Capture, Fact, HelmOutput, Reading};
use super::loss::{Extent, Loss};
use super::readers::audit::Write;
use super::source::{self, Problem, Source};
use super::statuses::Status;
use super::watch::Watched;
use super::{GapCause, Log, Object, layouts, paste};
use crate::kube::Kind;
use crate::value::{Text, Value};

#[derive(Default)]
pub(super) struct Contents {
    pub sources: Vec<Arc<Source>>,
    pub objects: Vec<Arc<Object>>,
    pub listings: Vec<Listing>,
    pub helm_output: Vec<HelmOutput>,
    pub statuses: Vec<Status>,
    pub logs: Vec<Log>,
    pub writes: Vec<Write>,
    pub captures: Vec<Capture>,
    pub refusals: Vec<String>,
    pub losses: Vec<(Arc<Source>, Loss)>,
    pub problems: Vec<Problem>,
    /// The inputs in which a request found nothing, and the answer does not say what was asked for.
    pub empty_answers: BTreeSet<usize>,
}

/// A list that was read to its end.
pub(super) struct Listing {
    pub source: Arc<Source>,
    /// Known for a typed list.
    pub kind: Option<Kind>,
    /// That of its first item.
    pub namespace: Option<Text>,
    /// It has the form in which eck-diagnostics lists Secrets without their data.
    pub lacks_data: bool,
}

/// A list whose end has not come yet.
struct OpenList {
    first_object: usize,
    /// The line of an item that is no object.
    stray_item: Option<usize>,
    is_whole: bool,
}

impl Contents {
    pub fn add_file(&mut self, source: Arc<Source>, readings: Vec<Reading>) {
        if readings.iter().all(|reading| matches!(reading, Reading::Irrelevant(_))) {
            self.add_blank_file(&source, readings.is_empty());
        }
        let count = readings.iter().filter(|reading| matches!(reading, Reading::Fact(Fact::Object(_)))).count();
        let (mut objects, mut open_lists) = (Vec::with_capacity(count), Vec::<OpenList>::new());
        let losses_before = self.losses.len();
        let (mut watched, mut has_named_curls) = (Watched::default(), false);
        for reading in readings {
            match reading {
                Reading::Fact(Fact::Object(object)) => objects.push(object),
                Reading::Fact(Fact::Revision(output)) => self.helm_output.push(output),
                Reading::Fact(Fact::Statuses(statuses)) => self.statuses.extend(statuses),
                Reading::Fact(Fact::Log(log)) => self.logs.push(*log),
                Reading::Fact(Fact::Write(write)) => self.writes.push(*write),
                Reading::Fact(Fact::Capture(capture)) => self.captures.push(capture),
                Reading::Fact(Fact::Refusal(line)) => self.refusals.push(line),
                Reading::Fact(Fact::EmptyAnswer) => drop(self.empty_answers.insert(source.input)),
                Reading::Change(change) => watched.apply(*change),
                Reading::ListStart => {
                    open_lists.push(OpenList { first_object: objects.len(), stray_item: None, is_whole: true });
                }
                Reading::ListEnd(envelope) => {
                    if let Some((list, envelope)) = open_lists.pop().zip(envelope) {
                        self.close_list(&source, &list, &envelope, &mut objects[list.first_object..]);
                    }
                }
                Reading::Irrelevant(line) => {
                    if let Some(list) = open_lists.last_mut() {
                        list.stray_item.get_or_insert(line);
                    }
                }
                Reading::Problem(problem, _) if problem.message == paste::CURLED => {
                    if !std::mem::replace(&mut has_named_curls, true) {
                        self.problems.push(problem);
                    }
                }
                Reading::Problem(problem, lost) => {
                    for list in &mut open_lists {
                        list.is_whole &= lost != Some(Extent::Anything);
                    }
                    self.add_problem(&source, problem, lost);
                }
            }
        }
        let is_whole = self.losses[losses_before..].iter().all(|(_, loss)| loss.extent != Extent::Anything);
        if !is_whole {
            self.listings.retain(|listing| !Arc::ptr_eq(&listing.source, &source));
        }
        objects.extend(watched.into_objects().map(Arc::new));
        self.add_objects(&source, objects, is_whole);
        self.sources.push(source);
    }

    fn add_problem(&mut self, source: &Arc<Source>, problem: Problem, lost: Option<Extent>) {
        if let Some(extent) = lost {
            self.losses.push((source.clone(), Loss::unreadable(problem.place.clone(), extent)));
        }
        self.problems.push(problem);
    }

    /// Folders hold many files that are not meant for us. One that was named, or is called like a dump, was.
    fn add_blank_file(&mut self, source: &Arc<Source>, has_no_document: bool) {
        let is_called_like_data = source::stem(source.file_name()) != source.file_name();
        if source.named || (has_no_document && is_called_like_data && !layouts::may_be_empty(source)) {
            let message = "holds no Kubernetes objects; expected the output of `kubectl get -o yaml` or `-o json`";
            self.problems.push(Problem { place: source.at(1), message: message.into() });
        }
    }

    /// Types the items of a typed list. A page that has a continuation proves nothing, so it is no listing.
    fn close_list(&mut self, source: &Arc<Source>, list: &OpenList, envelope: &Value, items: &mut [Arc<Object>]) {
        let api_version = envelope["apiVersion"].str();
        let name = envelope["kind"].str().strip_suffix("List").filter(|name| !name.is_empty());
        let kind = name.map(|name| Kind::of(api_version, name));
        let is_of_objects = envelope["kind"].str() == "List" || items.iter().any(|item| !item.uid.is_empty());
        let stray_item = list.stray_item.filter(|_| is_of_objects);
        if let Some(line) = stray_item {
            let message = "skipped an item of this list that is no object".into();
            self.add_problem(source, Problem { place: source.at(line), message }, Some(Extent::Anything));
        }
        let is_last_page = matches!(envelope.dig("metadata.continue").str(), "" | "null");
        let lacks_data = envelope.get("Items").is_some() && items.iter().any(|item| item.id.kind.is("Secret"));
        for item in items.iter_mut().filter_map(Arc::get_mut) {
            item.lacks_data = lacks_data;
            item.in_whole_list = list.is_whole && is_last_page && stray_item.is_none();
            if let Some(kind) = &kind {
                item.assume_kind(kind, api_version);
            }
        }
        if items.is_empty() && envelope["kind"].str() == "List" {
            self.empty_answers.insert(source.input);
        }
        if is_last_page {
            let namespace = items.first().map(|item| item.id.namespace.clone());
            self.listings.push(Listing { source: source.clone(), kind, namespace, lacks_data });
        }
    }

    fn add_objects(&mut self, source: &Arc<Source>, mut objects: Vec<Arc<Object>>, is_whole: bool) {
        let has_untyped = objects.iter().any(|object| object.id.kind.name.is_empty());
        let kind_by_path = if has_untyped { layouts::kind_by_path(source) } else { None };
        // A sound file of several documents is as good as a list.
        let is_a_list = is_whole && objects.len() > 1;
        for object in objects.iter_mut().filter_map(Arc::get_mut) {
            object.in_whole_list |= is_a_list;
            if let Some(kind) = &kind_by_path {
                object.assume_kind(kind, if kind.group.is_empty() { "v1" } else { "" });
            }
        }
        let mut untyped = None;
        for object in objects {
            if let Some(extent) = object.hidden_by_masks() {
                self.losses.push((source.clone(), Loss { place: object.place(), cause: GapCause::Masked, extent }));
            }
            match &*object.id.kind.name {
                "" if object.is_cleaned() => {}
                "" => untyped = untyped.or(Some(object.place())),
                "APIGroupDiscovery" => {
                    self.captures.push(Capture { source: source.clone(), line: 1, value: object.whole() })
                }
                _ => self.objects.push(object),
            }
        }
        if let Some(place) = untyped {
            let message = "skipped objects that state no kind, and whose list and path name none".into();
            self.add_problem(source, Problem { place, message }, Some(Extent::Anything));
        }
    }

    /// Collectors save `pods.txt` beside `pods.yaml`, and then there is nothing more to ask for.
    pub fn excuse_tables(&mut self) {
        let with_objects = self.objects.iter().map(|object| &object.source);
        let read = with_objects.chain(self.listings.iter().map(|listing| &listing.source));
        let is_of_a_table = |problem: &Problem| problem.message.starts_with("this is a table");
        if !self.problems.iter().any(is_of_a_table) {
            return;
        }
        let subjects: BTreeSet<_> = read.map(|source| source::subject(&source.name)).collect();
        self.problems
            .retain(|problem| !is_of_a_table(problem) || !subjects.contains(source::subject(&problem.place.file)));
    }

    /// Removes all that came from older snapshots but their audit events, and returns their objects.
    pub fn set_aside(&mut self, is_older: &dyn Fn(&Source) -> bool) -> Vec<Arc<Object>> {
        self.sources.retain(|source| !is_older(source));
        self.listings.retain(|listing| !is_older(&listing.source));
        self.helm_output.retain(|output| !is_older(&output.source));
        self.statuses.retain(|status| !is_older(&status.source));
        self.logs.retain(|log| !is_older(&log.source));
        self.captures.retain(|capture| !is_older(&capture.source));
        self.losses.retain(|(source, _)| !is_older(source));
        self.objects.extract_if(.., |object| is_older(&object.source)).collect()
    }
}
