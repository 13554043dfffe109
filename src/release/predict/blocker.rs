//! What makes an operation fail, or calls for care, and how each is told.

use std::collections::BTreeSet;

use super::{Blame, Conflict};
use crate::kube::validation::Fault;
use crate::kube::{ObjectId, Version};
use crate::release::Refusal;
use crate::release::webhooks::Backend;
use crate::value::Path;
use crate::value::prose::{Prose, ToProse, called, in_brackets, joined, ours, prose};

/// What makes an operation fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Blocker {
    History(Refusal),
    NoSuchRevision(u32),
    /// `--install` takes the release for uninstalled, and the install then finds that it is not.
    NameInUse,
    /// The new chart is that of this revision, whose kubeVersion leaves the server out.
    KubeVersion {
        revision: u32,
        server: Version,
    },
    /// `revision` is None for the new chart.
    UnservedApi {
        object: ObjectId,
        api_version: String,
        revision: Option<u32>,
    },
    NotOwned(ObjectId),
    /// It exists and the target lists it, but the revision that Helm starts from does not.
    NotInBase(ObjectId),
    HookLeftover(ObjectId),
    Conflict {
        object: ObjectId,
        conflicts: Vec<Conflict>,
    },
    Immutable {
        object: ObjectId,
        fields: Vec<Path>,
    },
    Invalid {
        object: ObjectId,
        fault: Fault,
        blame: Blame,
    },
    NodePortTaken {
        object: ObjectId,
        port: i64,
        holder: ObjectId,
    },
    /// The object is to be created there.
    NamespaceTerminating {
        object: ObjectId,
        namespace: ObjectId,
    },
    /// In bytes, of the manifest and hooks alone.
    RecordTooLarge(usize),
    Webhook {
        object: ObjectId,
        configuration: ObjectId,
        name: String,
        backend: Backend,
    },
}

/// A reason for care that does not make the operation fail.
#[derive(Clone, Debug, PartialEq)]
pub enum Caution {
    /// The rollback goes to a revision that did not work, with its error if it has one.
    TargetFailed(u32, Prose),
    /// This revision's chart does not accept the server, and the new manifest does not say which chart it is from.
    KubeVersion(u32),
    /// A later revision's hook has run, and a rollback does not undo what it did.
    HookHasRun { revision: u32, hook: ObjectId },
    /// The upgrade deletes every object of these APIs, as when a chart was rendered without knowing of them.
    DropsApis(Vec<String>),
}

impl Blocker {
    pub fn objects(&self) -> Vec<ObjectId> {
        match self {
            Self::History(_) | Self::NoSuchRevision(_) | Self::RecordTooLarge(_) => Vec::new(),
            Self::NameInUse | Self::KubeVersion { .. } => Vec::new(),
            Self::NodePortTaken { object, holder: other, .. }
            | Self::NamespaceTerminating { object, namespace: other } => vec![other.clone(), object.clone()],
            Self::NotOwned(object) | Self::NotInBase(object) | Self::HookLeftover(object) => vec![object.clone()],
            Self::UnservedApi { object, .. }
            | Self::Conflict { object, .. }
            | Self::Immutable { object, .. }
            | Self::Invalid { object, .. } => vec![object.clone()],
            Self::Webhook { object, configuration, .. } => vec![configuration.clone(), object.clone()],
        }
    }
}

impl ToProse for Blocker {
    fn to_prose(&self) -> Prose {
        match self {
            Self::History(Refusal::Busy) => prose!(
                "the newest revision is pending: \"another operation (install/upgrade/rollback) is in progress\""
            ),
            Self::History(Refusal::NoDeployed) => {
                prose!("Helm finds no revision to start from: \"has no deployed releases\"")
            }
            Self::History(Refusal::NumberTaken) => {
                prose!("a record that Helm cannot read holds the next revision's name: \"release: already exists\"")
            }
            Self::NameInUse => {
                prose!("--install takes an old revision for the newest: \"cannot re-use a name that is still in use\"")
            }
            Self::KubeVersion { revision, server } => {
                prose!("this is the chart of revision {}, whose kubeVersion does not include {}", revision, server)
            }
            Self::NoSuchRevision(number) => prose!("the release has no readable revision {}", number),
            Self::UnservedApi { object, api_version, revision } => {
                let owner = revision.map_or("the new chart".into(), |number| prose!("revision {}", number));
                prose!("{} has {} as {}, which this server does not serve", owner, object, called(api_version))
            }
            Self::NotOwned(object) => prose!("{} exists without this release's ownership marks", object),
            Self::NotInBase(object) => {
                prose!("{} exists, but the revision that Helm starts from does not list it", object)
            }
            Self::HookLeftover(object) => {
                prose!("the hook {} is left from an earlier run, and has no before-hook-creation policy", object)
            }
            Self::Conflict { object, conflicts } => {
                let owned: Vec<_> = conflicts
                    .iter()
                    .map(|conflict| prose!("{} owns {}", called(&conflict.entry.manager), conflict.path))
                    .collect();
                prose!("server-side apply of {} conflicts: {}", object, joined(owned, "; "))
            }
            Self::Immutable { object, fields } => {
                prose!("the API server refuses to change {} of {}", joined(fields, " and "), object)
            }
            Self::Invalid { object, fault, .. } => {
                let parties: BTreeSet<_> = fault.parties.iter().collect();
                prose!("the API server refuses {} of {}: {}", joined(parties, " with "), object, ours(fault.reason))
            }
            Self::NodePortTaken { object, port, holder } => {
                prose!("{} asks for the node port {}, which {} holds", object, port, holder.in_full())
            }
            Self::NamespaceTerminating { object, namespace } => {
                prose!("{} cannot be created while {} is being deleted", object, namespace)
            }
            Self::RecordTooLarge(bytes) => {
                prose!("the manifest alone makes a record of {} KiB, and a record may have 1024", bytes / 1024)
            }
            Self::Webhook { object, name, .. } => {
                prose!("the webhook {} must admit {}, and has no backend", called(name), object)
            }
        }
    }
}

impl ToProse for Caution {
    fn to_prose(&self) -> Prose {
        match self {
            Self::KubeVersion(number) => prose!(
                "The chart of revision {} has a kubeVersion that does not include this server. If the new chart has the same, Helm will refuse it.",
                number
            ),
            Self::TargetFailed(number, error) => {
                prose!(
                    "Revision {} never worked{}, so going back to it may fail in the same way.",
                    number,
                    in_brackets(error)
                )
            }
            Self::HookHasRun { revision, hook } => prose!(
                "{}, a hook of revision {}, has run and is not undone. If it migrates data, see first that the older version can use the result.",
                hook,
                revision
            ),
            Self::DropsApis(apis) => prose!(
                "The new manifest has no object of {}. If the chart asks which APIs the server has, render it with --api-versions or --validate: helm template alone knows of no custom API.",
                joined(apis.iter().map(called), " or ")
            ),
        }
    }
}
