//! Whose log a file is. Collectors differ in their folders, but all put the pod's name in the path.

use std::collections::{BTreeSet, HashMap};

use super::Log;
use crate::dump::Dump;
use crate::kube::ObjectId;
use crate::value::Text;

/// Spares each pod a look at every log.
#[derive(Default)]
pub struct Owners {
    /// The places of the logs that have a word in their path or their subject.
    by_word: HashMap<Text, Vec<usize>>,
    /// Of those that lie in no folder of their input, by the name of the file.
    at_the_top: HashMap<Text, Vec<usize>>,
    /// The namespaces that have a pod of a name.
    namespaces: HashMap<Text, BTreeSet<Text>>,
}

impl Owners {
    fn of(dump: &Dump) -> Self {
        let mut owners = Self::default();
        for (at, log) in dump.logs.iter().enumerate().filter(|(_, log)| !log.digest.telling.is_empty()) {
            if dump.is_at_the_top(log) {
                owners.at_the_top.entry(log.source.file_name().into()).or_default().push(at);
            }
            let label = log.digest.subject.as_ref().map_or(&log.source.name, |subject| &subject.pod);
            for word in words(label) {
                owners.by_word.entry(word.into()).or_default().push(at);
            }
        }
        for pod in dump.of_kind("", "Pod").iter().chain(dump.statuses.all()) {
            owners.namespaces.entry(pod.id.name.clone()).or_default().insert(pod.id.namespace.clone());
        }
        owners
    }

    /// Those with the rarest word of a name.
    fn naming(&self, name: &str) -> &[usize] {
        let with = |word| self.by_word.get(word).map_or(&[][..], Vec::as_slice);
        words(name).map(with).min_by_key(|logs| logs.len()).unwrap_or_default()
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

impl Dump {
    fn log_owners(&self) -> &Owners {
        self.log_owners.get_or_init(|| Owners::of(self))
    }

    /// The logs that tell something of one container, that of its previous run first. `container` is empty for any;
    /// `siblings` are the pod's other containers.
    fn logs_of(&self, pod: &ObjectId, container: &str, siblings: &[&str]) -> Vec<&Log> {
        let is_its = |log: &&Log| match &log.digest.subject {
            Some(own) => {
                let fits = |given: &str, wanted: &str| given.is_empty() || wanted.is_empty() || given == wanted;
                own.pod == pod.name && fits(&own.namespace, &pod.namespace) && fits(&own.container, container)
            }
            None => self.is_filed_under(log, pod, container, siblings),
        };
        let owners = self.log_owners();
        let saved_by_hand = owners.at_the_top.get(&*format!("{container}.log")).into_iter().flatten();
        let candidates: BTreeSet<_> = owners.naming(&pod.name).iter().chain(saved_by_hand).collect();
        let mut logs: Vec<_> = candidates.into_iter().map(|at| &self.logs[*at]).filter(is_its).collect();
        logs.sort_by_key(|log| {
            !log.digest.subject.as_ref().map_or(log.source.name.contains("previous"), |own| own.is_previous)
        });
        logs
    }

    /// The logs that show Helm being run for this ticket. A bundle's and a pod's hold old errors that nobody is asking about.
    pub fn pipeline_logs(&self) -> Vec<&Log> {
        let is_a_pipelines = |log: &&Log| {
            let file = &log.source.name;
            let is_a_pods =
                || self.of_kind("", "Pod").iter().any(|pod| file.contains(&*pod.id.name) && pod.id.name.contains('-'));
            log.digest.is_copy
                || self.inputs.iter().any(|input| input.path == *file)
                || (self.facts.layouts.is_empty() && !is_a_pods())
        };
        self.logs.iter().filter(|log| !log.run().is_empty()).filter(is_a_pipelines).collect()
    }

    /// The best log of each container of a pod that has one, with the container's name.
    pub fn container_logs<'p>(&self, pod: &ObjectId, containers: &[&'p str]) -> Vec<(&'p str, &Log)> {
        let best = |name: &&'p str| {
            let siblings: Vec<_> = containers.iter().copied().filter(|other| other != name).collect();
            Some((*name, *self.logs_of(pod, name, &siblings).first()?))
        };
        containers.iter().filter_map(best).collect()
    }

    /// The folders above the input are the reader's own.
    fn path_within_input<'l>(&self, log: &'l Log) -> &'l str {
        let input = self.inputs.get(log.source.input).map_or("", |input| &input.path);
        if log.source.named { log.source.file_name() } else { log.source.name.trim_start_matches(input) }
    }

    fn is_at_the_top(&self, log: &Log) -> bool {
        self.path_within_input(log).trim_start_matches('/') == log.source.file_name()
    }

    fn is_filed_under(&self, log: &Log, pod: &ObjectId, container: &str, siblings: &[&str]) -> bool {
        let Some((before, after)) = around(self.path_within_input(log), pod, container) else {
            // A file that was saved by hand, under the container's name.
            return self.is_at_the_top(log)
                && !container.is_empty()
                && log.source.file_name().strip_suffix(".log") == Some(container);
        };
        // Of namesakes, such as two `db-0`, the path must name the namespace too.
        let has_namesake =
            || self.log_owners().namespaces.get(&pod.name).into_iter().flatten().any(|other| *other != pod.namespace);
        let is_in_its_namespace =
            has_word(before, &pod.namespace) || has_word(after, &pod.namespace) || !has_namesake();
        is_in_its_namespace && (has_word(after, container) || !siblings.iter().any(|other| has_word(after, other)))
    }
}

/// The path before and after the pod's name. A hyphen divides them only from its namespace, container or a usual word.
fn around<'a>(path: &'a str, pod: &ObjectId, container: &str) -> Option<(&'a str, &'a str)> {
    let sides = path.match_indices(&*pod.name).map(|(at, name)| (&path[..at], &path[at + name.len()..]));
    sides.into_iter().find(|(before, after)| {
        let starts = match before.strip_suffix('-') {
            Some(rest) => {
                [&*pod.namespace, "log", "logs", "pod"].iter().any(|word| !word.is_empty() && rest.ends_with(word))
            }
            None => !before.ends_with(char::is_alphanumeric),
        };
        let ends = match after.strip_prefix('-') {
            Some(rest) => [container, "previous", "log"].iter().any(|word| !word.is_empty() && rest.starts_with(word)),
            None => !after.starts_with(char::is_alphanumeric),
        };
        // Only a file in a folder of logs, or called one, is a log: a pod's description lies under its name too.
        starts && ends && (path.contains("log") || after.starts_with(".txt"))
    })
}

fn has_word(text: &str, word: &str) -> bool {
    let is_whole = |(at, _): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        let goes_on = after.strip_prefix('-').is_some_and(|rest| {
            rest.starts_with(char::is_alphabetic) && !rest.starts_with("previous") && rest.len() < 64
        });
        !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) && !goes_on
    };
    !word.is_empty() && text.match_indices(word).any(is_whole)
}
