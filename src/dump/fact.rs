//! What a reader can find in a file.

use std::sync::Arc;

use super::loss::Extent;
use super::readers::audit::Write;
use super::source::{Problem, Source};
use super::statuses::Status;
use super::{Log, Object};
use crate::value::Value;

/// The outcome of reading one piece of a file. There always is one, so no piece is dropped unaccounted.
pub(super) enum Reading {
    Fact(Fact),
    /// With what it may have cost, since nothing lost may later be called absent.
    Problem(Problem, Option<Extent>),
    /// A sound document, at this line, of no sort that tells us anything.
    Irrelevant(usize),
    /// An event of a watch, which a later one may overtake.
    Change(Box<super::watch::Change>),
    ListStart,
    /// The List's own fields, unless it was cut short.
    ListEnd(Option<Value>),
}

impl Reading {
    pub fn write(&self) -> Option<&Write> {
        if let Self::Fact(Fact::Write(write)) = self { Some(write) } else { None }
    }
}

pub(super) enum Fact {
    /// Not yet shared, so that what its list says of it can be added.
    Object(Arc<Object>),
    /// Helm's own account of revisions.
    Revision(HelmOutput),
    /// What a table or `kubectl describe` says of objects.
    Statuses(Vec<Status>),
    /// What is worth keeping of a container's or a pipeline's log.
    Log(Box<Log>),
    /// A write in the API server's audit log.
    Write(Box<Write>),
    /// When, where or how the dump was made.
    Capture(Capture),
    /// A line in which the API server refused a request.
    Refusal(String),
    /// kubectl's word that a request found nothing.
    EmptyAnswer,
}

/// What a Helm command printed, or a bundle's summary of that.
pub struct HelmOutput {
    pub source: Arc<Source>,
    pub line: usize,
    /// The command line above it, in text pasted from a terminal.
    pub prompt: String,
    pub form: Form,
}

pub enum Form {
    /// A table, or the text of `helm status` or `helm get`.
    Text(String),
    /// The output of `-o json` or `-o yaml`.
    Data(Value),
}

/// A document that describes the dump, such as a version; or the text of a small file that does, as a string.
pub(super) struct Capture {
    pub source: Arc<Source>,
    pub line: usize,
    pub value: Value,
}
