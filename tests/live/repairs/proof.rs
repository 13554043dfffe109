//! What every remedy must show, both as a plan and as the commands of the report.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::incidents::PASSWORD;
use crate::harness::Stage;

/// Each object's uid and content, by `Kind/name`.
pub type State = BTreeMap<String, (Value, Value)>;

pub fn state(stage: &Stage) -> State {
    let mut state = State::new();
    for what in ["deploy,sts,job,svc,cm,secret,pvc"].into_iter().chain(stage.also_dumped.iter().map(String::as_str)) {
        let found = stage.get(what);
        for object in found["items"].as_array().cloned().unwrap_or_else(|| vec![found.clone()]) {
            let mut metadata = object["metadata"].clone();
            let Some(name) = metadata["name"].as_str().map(String::from) else { continue };
            metadata["annotations"]["deployment.kubernetes.io/revision"] = Value::Null;
            let marks = ["labels", "annotations", "finalizers"].map(|part| &metadata[part]);
            let content = json!([marks, object["spec"], object["data"], object["webhooks"]]);
            state.insert(format!("{}/{name}", object["kind"].as_str().unwrap()), (metadata["uid"].clone(), content));
        }
    }
    state
}

/// The objects that were created, deleted or edited.
pub fn changed<'a>(before: &'a State, after: &'a State) -> Vec<&'a String> {
    let content = |state: &'a State, name| state.get(name).map(|(_, content)| content);
    let created = after.keys().filter(|name| !before.contains_key(*name));
    before.keys().chain(created).filter(|name| content(before, *name) != content(after, *name)).collect()
}

/// Writes `plan.sh` from the product's `plan` with these arguments, and checks it as text.
#[track_caller]
pub fn write_plan(stage: &Stage, arguments: &str) -> String {
    stage.product(&format!("plan {arguments} --out plan.sh"));
    stage.sh("shellcheck --shell=sh plan.sh");
    let script = stage.read("plan.sh");
    assert_holds_no_secret(stage, &script);
    script
}

#[track_caller]
fn assert_holds_no_secret(stage: &Stage, text: &str) {
    let encoded = stage.sh(&format!("printf %s {PASSWORD} | base64"));
    for secret in [PASSWORD, encoded.trim(), "H4sIAAAA", "SDRzSUFB"] {
        assert!(!text.contains(secret), "{secret} is in:\n{text}");
    }
}

/// Runs `plan.sh`, which must stop without changing anything, and returns why it stopped.
#[track_caller]
pub fn assert_plan_stops(stage: &Stage, environment: &str) -> String {
    let before = state(stage);
    let said = stage.fails(&format!("{environment} dash plan.sh"));
    assert!(said.contains("STOPPED: ") && said.contains("Nothing was changed."), "{said}");
    assert_eq!(changed(&before, &state(stage)), [""; 0]);
    said
}

pub const STOPPED: &str = "HELM_STOPPED=yes";

#[derive(Clone, Copy, PartialEq)]
pub enum Undo {
    /// Every object is as it was, and the finding is back.
    Exact,
    /// Helm makes a new revision, so only the caller's check can tell.
    Forward,
    None,
}

pub struct Proof<'a> {
    stage: &'a Stage,
    rule: &'a str,
    remedy: &'a str,
    dumps: &'a str,
    retry: Option<String>,
    deletes: &'a [&'a str],
    undo: Undo,
    leaves_a_warning: bool,
    is_repaired: Option<Box<dyn Fn() -> bool + 'a>>,
}

impl<'a> Proof<'a> {
    pub fn of(stage: &'a Stage, rule: &'a str, remedy: &'a str) -> Self {
        Self {
            stage,
            rule,
            remedy,
            dumps: "dump",
            retry: None,
            deletes: &[],
            undo: Undo::Exact,
            leaves_a_warning: false,
            is_repaired: None,
        }
    }

    /// An upgrade that must succeed after the repair: a chart's folder, and any flags.
    pub fn then_upgrade(self, arguments: &str) -> Self {
        self.then(&format!("helm upgrade shop {arguments}"))
    }

    pub fn then(self, command: &str) -> Self {
        Self { retry: Some(command.into()), ..self }
    }

    /// The product's input, with any flags, in place of `dump`.
    pub fn reading(self, dumps: &'a str) -> Self {
        Self { dumps, ..self }
    }

    /// The only objects that the repair may remove.
    pub fn deleting(self, deletes: &'a [&'a str]) -> Self {
        Self { deletes, ..self }
    }

    pub fn undo(self, undo: Undo) -> Self {
        Self { undo, ..self }
    }

    /// The rule goes on telling of the failure, with no remedy, until the next upgrade.
    pub fn leaving_a_warning(self) -> Self {
        Self { leaves_a_warning: true, ..self }
    }

    /// A look at the cluster itself, which must be false while it is broken and true once it is repaired.
    pub fn checking(self, is_repaired: impl Fn() -> bool + 'a) -> Self {
        Self { is_repaired: Some(Box::new(is_repaired)), ..self }
    }

    /// The rule's findings in a fresh dump.
    fn findings(&self) -> Vec<Value> {
        self.stage.dump("dump");
        let report = self.stage.product(&format!("analyze {} -o json", self.dumps));
        assert_holds_no_secret(self.stage, &report);
        let report: Value = serde_json::from_str(&report).unwrap();
        report["findings"].as_array().unwrap().iter().filter(|found| found["rule"] == self.rule).cloned().collect()
    }

    /// The remedy of each finding, the cluster being broken.
    fn offered(&self) -> Vec<Value> {
        assert!(self.is_repaired.as_ref().is_none_or(|check| !check()), "the cluster is not broken");
        let findings = self.findings();
        let remedies = findings.iter().flat_map(|finding| finding["remedies"].as_array().unwrap());
        let offered: Vec<_> = remedies.filter(|remedy| remedy["id"] == self.remedy).cloned().collect();
        assert!(!offered.is_empty(), "{} does not offer {}: {findings:#?}", self.rule, self.remedy);
        offered
    }

    fn assert_repaired(&self, broken: &State) {
        assert!(self.is_repaired.as_ref().is_none_or(|check| check()), "the cluster is not repaired");
        let mut left = self.findings();
        left.retain(|found| {
            !(self.leaves_a_warning && found["severity"] == "warning" && found["remedies"] == json!([]))
        });
        assert!(left.is_empty(), "{left:#?}");
        let now = state(self.stage);
        let is_lost = |name: &&String| now.get(*name).is_none_or(|(uid, _)| *uid != broken[*name].0);
        assert_eq!(broken.keys().filter(is_lost).collect::<Vec<_>>(), self.deletes);
    }

    fn assert_undone(&self, broken: &State) {
        if self.undo == Undo::Exact {
            assert_eq!(changed(broken, &state(self.stage)), [""; 0], "the undo was not complete");
        }
    }

    /// As a user would: into the input of a shell, which must still be there afterwards.
    fn paste(&self, remedies: &[Value], part: &str) {
        let commands = remedies.iter().flat_map(|remedy| remedy[part].as_array().unwrap());
        let text: String =
            commands.map(|command| format!("{}\necho \"status $?\"\n", command.as_str().unwrap())).collect();
        self.stage.write("pasted", &text);
        let said = self.stage.sh(&format!("{STOPPED} dash <pasted 2>&1"));
        let wanted = text.matches("status $?").count();
        assert!(wanted > 0 && said.matches("status 0\n").count() == wanted, "{text}\n{said}");
        assert_holds_no_secret(self.stage, &said);
    }

    fn run_plan(&self) -> State {
        let Self { stage, rule, remedy, dumps, .. } = self;
        let broken = state(stage);
        write_plan(stage, &format!("{dumps} --rule {rule} --remedy {remedy} --max-risk destructive"));
        stage.sh(&format!("{STOPPED} dash plan.sh --dry-run"));
        assert_eq!(changed(&broken, &state(stage)), [""; 0], "the dry run changed something");
        assert_holds_no_secret(
            stage,
            &stage.sh(&format!("rm -rf helm-forensics-backup.*; {STOPPED} dash plan.sh 2>&1")),
        );
        self.assert_repaired(&broken);
        assert_plan_stops(stage, STOPPED);
        broken
    }

    /// The plan and its undo, the pasted commands and theirs, the commands again, and then the retry.
    pub fn run(self) {
        self.offered();
        let broken = self.run_plan();
        if self.undo != Undo::None {
            let repaired = state(self.stage);
            self.stage.sh("dash helm-forensics-backup.*/undo.sh --dry-run");
            assert_eq!(changed(&repaired, &state(self.stage)), [""; 0], "the dry run changed something");
            self.stage.sh("dash helm-forensics-backup.*/undo.sh");
            self.assert_undone(&broken);
        }
        if self.undo == Undo::Exact {
            let (offered, broken) = (self.offered(), state(self.stage));
            self.paste(&offered, "commands");
            self.assert_repaired(&broken);
            self.paste(&offered, "undo");
            self.assert_undone(&broken);
            self.paste(&self.offered(), "commands");
        } else if self.undo == Undo::Forward {
            assert!(!self.is_repaired.as_ref().unwrap()(), "the undo did nothing");
        }
        if let Some(retry) = &self.retry {
            self.stage.sh(retry);
            assert_plan_stops(self.stage, STOPPED);
        }
    }
}
