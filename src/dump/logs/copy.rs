//! What a redacted copy carries of a log: the few lines that were kept of it, each with its number.

use std::sync::Arc;

use super::{Command, Digest, Failure, Line, Log, Subject};
use crate::dump::source::Source;
use crate::value::{Value, time};

/// Masks one part of a log.
pub trait Mask {
    fn name(&mut self, name: &str) -> String;
    fn message(&mut self, text: &str) -> String;
}

impl Log {
    /// The telling lines, as the log of that container. An empty name is any of the pod's.
    pub fn copy_lines(&self, [namespace, pod, container]: [&str; 3], mask: &mut impl Mask) -> Value {
        let line = |line: &Line| {
            Value::map([("line", Value::Int(line.number as i64)), ("text", mask.message(&line.text).into())])
        };
        let lines: Vec<_> = self.telling_lines().into_iter().map(line).collect();
        let log = Value::map([
            ("namespace", namespace.into()),
            ("pod", pod.into()),
            ("container", mask.name(container).into()),
            ("lines", Value::List(lines.into())),
        ]);
        Value::map([("log", log)])
    }

    /// Helm's version, and its error with the command less its values.
    pub fn copy_run(&self, mask: &mut impl Mask) -> Value {
        let version = self.run().version.map_or(Value::Null, |version| version.to_string().into());
        let mut log = Value::map([("helm", version)]);
        let Some(failure) = &self.run().failure else { return Value::map([("log", log)]) };
        *log.slot("line") = Value::Int(failure.line as i64);
        *log.slot("time") = failure.time.map_or(Value::Null, |at| time::format(at).into());
        *log.slot("error") = mask.message(&failure.text).into();
        if let Some(command) = &failure.command {
            // The command may show a secret that the error repeats.
            mask.message(&command.text);
            let mut names =
                |all: &mut dyn Iterator<Item = &str>| Value::List(all.map(|one| mask.name(one).into()).collect());
            // `install` names its release only if a chart follows.
            let words =
                [command.verb()].into_iter().chain(command.release().into_iter().flat_map(|name| [name, "CHART"]));
            *log.slot("words") = names(&mut words.into_iter());
            *log.slot("flags") = names(&mut command.flags.iter().map(String::as_str));
            *log.slot("namespace") = command.namespace.as_deref().map_or(Value::Null, Value::from);
        }
        Value::map([("log", log)])
    }

    pub(in crate::dump) fn from_copy(source: &Arc<Source>, attachment: &Value) -> Option<Self> {
        let log = attachment.get("log")?;
        let number = |value: &Value| value["line"].int().and_then(|line| line.try_into().ok()).unwrap_or(1);
        let texts = |key: &str| log[key].items().iter().map(|word| word.text().into_owned()).collect();
        let mut digest = Digest { is_copy: true, ..Digest::default() };
        digest.subject = log["pod"].filled().map(|pod| Subject {
            namespace: log["namespace"].str().into(),
            pod: pod.into(),
            container: log["container"].str().into(),
            is_previous: false,
        });
        let lines =
            log["lines"].items().iter().map(|line| Line { number: number(line), text: line["text"].text().into() });
        digest.telling = lines.collect();
        digest.run.version = log["helm"].text().parse().ok();
        let command = log.get("words").map(|_| Command {
            is_helm: true,
            words: texts("words"),
            flags: texts("flags"),
            namespace: log["namespace"].filled().map(String::from),
            ..Command::default()
        });
        digest.run.failure = log.get("error").map(|error| Failure {
            line: number(log),
            text: error.text().into(),
            time: log["time"].time(),
            command,
        });
        Some(Self::new(source, digest))
    }
}
