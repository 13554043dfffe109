//! The shell functions of a script: those that all need, and those that its actions call.

use std::collections::BTreeSet;

use crate::repair::Kubectl;

/// One file of `sh/`, in the order in which a script shows them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Helper {
    Run,
    Journal,
    Objects,
    History,
    Idle,
    Patch,
    SendPatch,
    HandOver,
    Pause,
    Record,
    Manifest,
    Document,
    Create,
    Delete,
    HelmClient,
    Helm,
    Undo,
    UndoObjects,
    Json,
    Content,
}

/// The files that one script and its undo need.
pub struct Helpers {
    kubectl: Kubectl,
    needed: BTreeSet<Helper>,
}

impl Helper {
    fn text(self, kubectl: Kubectl) -> &'static str {
        match self {
            Self::Run => include_str!("sh/run.sh"),
            Self::Journal => include_str!("sh/journal.sh"),
            Self::Objects => include_str!("sh/objects.sh"),
            Self::History => include_str!("sh/history.sh"),
            Self::Idle => include_str!("sh/idle.sh"),
            Self::Patch => include_str!("sh/patch.sh"),
            Self::SendPatch if kubectl.since(20) => include_str!("sh/send_patch.sh"),
            Self::SendPatch => include_str!("sh/send_patch_old.sh"),
            Self::HandOver => include_str!("sh/hand_over.sh"),
            Self::Pause => include_str!("sh/pause.sh"),
            Self::Record => include_str!("sh/record.sh"),
            Self::Manifest => include_str!("sh/manifest.sh"),
            Self::Document => include_str!("sh/document.sh"),
            Self::Create => include_str!("sh/create.sh"),
            Self::Delete => include_str!("sh/delete.sh"),
            Self::HelmClient => include_str!("sh/helm_client.sh"),
            Self::Helm => include_str!("sh/helm.sh"),
            Self::Undo => include_str!("sh/undo.sh"),
            Self::UndoObjects => include_str!("sh/undo_objects.sh"),
            Self::Json => include_str!("sh/json.sh"),
            Self::Content => include_str!("sh/content.sh"),
        }
    }

    /// The files whose functions this one's call, beyond those that every script has.
    fn calls(self) -> &'static [Self] {
        match self {
            Self::Patch => &[Self::SendPatch],
            Self::HandOver | Self::Pause => &[Self::Patch],
            Self::Manifest => &[Self::Record],
            Self::Delete => &[Self::Content],
            Self::Helm => &[Self::History, Self::HelmClient, Self::Content],
            Self::UndoObjects => &[Self::Create, Self::Delete],
            _ => &[],
        }
    }
}

impl Helpers {
    pub fn new(kubectl: Kubectl) -> Self {
        Self { kubectl, needed: [Helper::Run, Helper::Journal, Helper::Objects, Helper::Undo, Helper::Json].into() }
    }

    pub fn need(&mut self, helper: Helper) {
        self.needed.insert(helper);
        for called in helper.calls() {
            self.need(*called);
        }
    }

    pub fn text(&self, with_comments: bool) -> String {
        let flag = |minor, text| if self.kubectl.since(minor) { text } else { "" };
        let mut text = format!(
            "# What a kubectl of the server's version can do.\ndry_run='{}' names_manager='{}' with_managers='{}'\n",
            flag(18, "--dry-run=server"),
            flag(19, "yes"),
            flag(21, "--show-managed-fields")
        );
        for helper in &self.needed {
            text.push('\n');
            text += helper.text(self.kubectl);
        }
        // `lines` also drops the CRs of a checkout on Windows.
        let is_code = |line: &&str| !line.is_empty() && !line.trim_start().starts_with('#');
        text.lines().filter(|line| with_comments || is_code(line)).flat_map(|line| [line, "\n"]).collect()
    }
}
