//! Fault injection: a plan of several steps, and its undo, while each call fails in turn and while others write.

use serde_json::Value;

use super::incidents::{installed, kill_an_upgrade};
use super::proof::{STOPPED, changed, state, write_plan};
use super::with_both_helms;
use crate::harness::{Helm, Outcome, Stage};

with_both_helms!(each_call_of_a_plan_fails_in_turn, each_call_of_an_undo_fails_in_turn);
with_both_helms!(the_reply_to_each_write_is_lost, each_object_changes_between_check_and_write);

const PLAN: &str = "dash plan.sh";
const UNDO: &str = "dash helm-forensics-backup.*/undo.sh";

/// Runs before each call of kubectl or Helm. Starting those takes most of the time, so answers are replayed where they
/// cannot differ: those about the client and the user, and a script's reads before its first write.
const WRAPPED: &str = r#"
read -r call <calls; call=$((call + 1)); echo $call >calls
case " $* " in *--patch-file* | *' create --validate'* | *' apply '* | *' delete '*) : >wrote ;; esac
. ./mishap
memo=$replay/$call
[ ! -e wrote ] || memo=
case " $* " in *' config '* | *' auth '* | *' kube-system '*) memo=memo-$(echo "$*" | cksum | tr -d ' ') ;; esac
if [ -n "$memo" ]; then [ -e "$memo" ] || "$real" "$@" >"$memo"; exec cat "$memo"; fi
"#;

/// One of the plan's repairs.
struct Part {
    /// How its step's title starts, after the number.
    title: &'static str,
    path: &'static str,
    is_repaired: fn(&Value) -> bool,
    /// Matches the arguments of the call that writes it, in the plan or in the undo.
    write: &'static str,
    /// Arguments of kubectl by which someone else puts the word `theirs` into the field at stake.
    rival: &'static [&'static str],
}

const PARTS: [Part; 4] = [
    Part {
        title: "Mark revision 2",
        path: "/api/v1/namespaces/NS/secrets/sh.helm.release.v1.shop.v2",
        is_repaired: |record| record["metadata"]["labels"]["status"] == "failed",
        write: "*' patch secret/sh.helm'*--patch-file*",
        rival: &["label --overwrite secret/sh.helm.release.v1.shop.v2 status=theirs"],
    },
    Part {
        title: "Restore Deployment/shop",
        path: "/apis/apps/v1/namespaces/NS/deployments/shop",
        is_repaired: |deployment| !deployment["spec"].to_string().contains("DEBUG"),
        write: "*' patch deployment'*--patch-file*",
        rival: &["set env deploy/shop DEBUG=theirs"],
    },
    Part {
        title: "Restore Secret/shop-db",
        path: "/api/v1/namespaces/NS/secrets/shop-db",
        // "by-hand"
        is_repaired: |secret| secret["data"]["password"] != "YnktaGFuZA==",
        write: "*' patch secret/shop-db'*--patch-file*",
        // Valid base64 too.
        rival: &[r#"patch secret/shop-db -p '{"data":{"password":"theirs00"}}'"#],
    },
    Part {
        title: "Create Service/shop",
        path: "/api/v1/namespaces/NS/services/shop",
        is_repaired: |service| !service.is_null(),
        write: "*' create --validate'* | *' apply '* | *' delete --raw '*",
        rival: &["create service clusterip shop --tcp=81", "label svc/shop owner=theirs"],
    },
];

/// A release that needs all four repairs, and that can quickly be broken again.
struct Incident {
    stage: Stage,
    broken: Vec<Value>,
}

impl Incident {
    fn new(helm: Helm) -> Self {
        let stage = installed(helm);
        kill_an_upgrade(&stage, &[]);
        stage.sh(r#"k set env deploy/shop DEBUG=1; k patch secret/shop-db -p '{"stringData":{"password":"by-hand"}}'
            k create service clusterip other --tcp=80; k delete svc/shop"#);
        let mut incident = Self { stage, broken: Vec::new() };
        incident.broken = PARTS.iter().map(|part| incident.object(part)).collect();
        incident.stage.dump("dump");
        let rules = "--rule operation-pending --rule drift --rule missing-object";
        let plan = write_plan(&incident.stage, &format!("dump {rules} --max-risk disruptive"));
        assert!(PARTS.iter().all(|part| plan.contains(part.title)), "{plan}");
        incident.stage.write("wrapped", WRAPPED);
        incident
    }

    fn path(&self, part: &Part) -> String {
        part.path.replace("NS", &self.stage.namespace)
    }

    fn object(&self, part: &Part) -> Value {
        self.stage.plane.get(&self.path(part)).unwrap_or_default()
    }

    fn repaired(&self) -> Vec<bool> {
        PARTS.iter().map(|part| (part.is_repaired)(&self.object(part))).collect()
    }

    /// Breaks it as it was when the plan's first reads were recorded.
    fn reset(&self) {
        for (part, mut object) in PARTS.iter().zip(self.broken.clone()) {
            let Some(metadata) = object["metadata"].as_object_mut() else {
                self.stage.plane.call("DELETE", &self.path(part), &Value::Null);
                continue;
            };
            metadata.remove("resourceVersion");
            self.stage.plane.call("PUT", &format!("{}?fieldManager=kubectl-edit", self.path(part)), &object).unwrap();
        }
        self.stage.sh("rm -rf helm-forensics-backup.* undo-reads");
    }

    /// Runs a script with `mishap` before each call of kubectl or Helm, whose number is `$call`.
    fn run(&self, script: &str, mishap: &str) -> Outcome {
        let replay = if script == PLAN { "plan-reads" } else { "undo-reads" };
        let lines = format!("replay={replay}; . ./wrapped");
        self.stage.write("mishap", mishap);
        self.stage.write("calls", "0\n");
        self.stage.sh("if [ -e wrote ]; then rm -rf wrote undo-reads; fi; mkdir -p plan-reads undo-reads");
        for program in ["kubectl", "helm"] {
            self.stage.intercept(program, &lines);
        }
        let outcome = self.stage.run(&format!("{STOPPED} {script}"));
        for program in ["kubectl", "helm"] {
            self.stage.intercept(program, "");
        }
        outcome
    }

    fn calls(&self) -> usize {
        self.stage.read("calls").trim().parse().unwrap()
    }

    #[track_caller]
    fn succeeds(&self, script: &str) {
        let outcome = self.run(script, "");
        assert!(outcome.success, "{outcome:?}");
    }

    /// What the backup folder's account says of each part; nothing if there is no folder.
    fn account(&self) -> Vec<String> {
        let account = self.stage.run("cat helm-forensics-backup.*/account.txt").stdout;
        let verdict = |part: &Part| {
            let line = account.lines().find(|line| line.contains(&format!(". {}", part.title)))?;
            Some(line.split(':').next()?.to_string())
        };
        PARTS.iter().filter_map(verdict).collect()
    }

    /// The account must be true of every part but the one excepted.
    #[track_caller]
    fn assert_true_account(&self, outcome: &Outcome, excepted: Option<usize>) {
        let (account, repaired) = (self.account(), self.repaired());
        if account.is_empty() {
            assert!(!repaired.contains(&true) && outcome.stderr.contains("Nothing was changed."), "{outcome:?}");
        }
        for (at, verdict) in account.iter().enumerate().filter(|(at, _)| Some(*at) != excepted) {
            let possible: &[&str] = if repaired[at] { &["Done"] } else { &["Not done", "Taken back"] };
            assert!(possible.contains(&verdict.as_str()), "{}: {verdict}\n{outcome:?}", PARTS[at].title);
        }
    }
}

fn failing(call: usize) -> String {
    format!("[ $call != {call} ] || {{ echo 'Unable to connect to the server: timeout' >&2; exit 1; }}")
}

fn each_call_of_a_plan_fails_in_turn(helm: Helm) {
    let incident = Incident::new(helm);
    let broken = state(&incident.stage);
    incident.succeeds(PLAN);
    assert_eq!(incident.repaired(), [true; 4]);
    let calls = incident.calls();
    incident.reset();
    for call in 1..=calls {
        let outcome = incident.run(PLAN, &failing(call));
        assert!(!outcome.success && !outcome.stderr.contains("new dump"), "call {call}: {outcome:?}");
        incident.assert_true_account(&outcome, None);
        if !incident.account().is_empty() {
            incident.succeeds(UNDO);
            assert_eq!(changed(&broken, &state(&incident.stage)), [""; 0], "call {call}");
            incident.reset();
        }
    }
}

fn each_call_of_an_undo_fails_in_turn(helm: Helm) {
    let incident = Incident::new(helm);
    let broken = state(&incident.stage);
    incident.succeeds(PLAN);
    incident.succeeds(UNDO);
    let (mut has_written, mut stopped_in) = (true, std::collections::HashSet::new());
    for call in 1..=incident.calls() {
        if has_written {
            incident.reset();
            incident.succeeds(PLAN);
        }
        let outcome = incident.run(UNDO, &failing(call));
        assert!(!outcome.success && !outcome.stderr.contains("new dump"), "call {call}: {outcome:?}");
        incident.assert_true_account(&outcome, None);
        has_written = incident.repaired().contains(&false);
        if has_written {
            assert!(!outcome.stderr.contains("Nothing was changed."), "call {call}: {outcome:?}");
        }
        // Once from each state that it can stop in, it is run again.
        if has_written && stopped_in.insert(incident.repaired()) {
            incident.succeeds(UNDO);
            assert_eq!(changed(&broken, &state(&incident.stage)), [""; 0], "call {call}");
        }
    }
}

fn the_reply_to_each_write_is_lost(helm: Helm) {
    let incident = Incident::new(helm);
    let losing = |part: &Part| {
        format!(r#"case " $* " in {}) "$real" "$@" >/dev/null; echo EOF >&2; exit 1 ;; esac"#, part.write)
    };
    for (at, part) in PARTS.iter().enumerate() {
        let outcome = incident.run(PLAN, &losing(part));
        assert!(!outcome.success && incident.account()[at] == "OUTCOME UNKNOWN", "{outcome:?}");
        incident.assert_true_account(&outcome, Some(at));
        // The write may have been another's, so it stays; the others go.
        assert!(incident.run(UNDO, "").stderr.contains("is unknown, so it was left alone"));
        assert_eq!(incident.repaired(), [0, 1, 2, 3].map(|own| own == at));

        incident.reset();
        incident.succeeds(PLAN);
        let outcome = incident.run(UNDO, &losing(part));
        assert!(!outcome.success && incident.account()[at] == "OUTCOME UNKNOWN", "{outcome:?}");
        incident.succeeds(UNDO);
        assert!(incident.repaired() == [false; 4] && incident.account() == ["Taken back"; 4]);
        incident.reset();
    }
}

fn each_object_changes_between_check_and_write(helm: Helm) {
    let incident = Incident::new(helm);
    let before_write = |write: &str, commands: &[&str]| {
        let commands: String = commands.iter().map(|command| format!("\"$real\" -n $NS {command}; ")).collect();
        format!("case \" $* \" in {write}) if mkdir raced; then {commands}fi ;; esac </dev/null >/dev/null 2>&1")
    };
    let is_theirs = |part: &Part| incident.object(part).to_string().contains("theirs");
    for (at, part) in PARTS.iter().enumerate() {
        for (script, verdict) in [(PLAN, "Not done"), (UNDO, "Done")] {
            if script == UNDO {
                incident.succeeds(PLAN);
            }
            let outcome = incident.run(script, &before_write(part.write, part.rival));
            assert!(!outcome.success && is_theirs(part) && incident.account()[at] == verdict, "{outcome:?}");
            incident.assert_true_account(&outcome, Some(at));
            assert_eq!(incident.run(UNDO, "").success, script == PLAN);
            assert!(is_theirs(part), "the undo overwrote {}", part.title);
            incident.stage.sh("rmdir raced");
            incident.reset();
        }
    }

    // What is not at stake stops nothing, and stays: a variable in front, which moves the one to remove, and a status.
    let first =
        r#"[{"op":"add","path":"/spec/template/spec/containers/0/env/0","value":{"name":"DB","value":"theirs"}}]"#;
    let others = [
        &format!("patch deploy/shop --type=json -p '{first}'"),
        r#"patch deploy/shop --subresource=status --type=merge -p '{"status":{"collisionCount":7}}'"#,
    ];
    let outcome = incident.run(PLAN, &before_write(PARTS[1].write, &others));
    assert!(outcome.success && incident.repaired() == [true; 4] && is_theirs(&PARTS[1]), "{outcome:?}");
    incident.stage.sh("rmdir raced; k set image deploy/shop app=registry.example.com/shop:later");
    let balanced = r#"patch svc/shop --subresource=status --type=merge -p '{"status":{"conditions":[]}}'"#;
    let outcome = incident.run(UNDO, &before_write(PARTS[3].write, &[balanced]));
    assert!(outcome.success && incident.repaired() == [false; 4] && is_theirs(&PARTS[1]), "{outcome:?}");
    assert!(incident.object(&PARTS[1]).to_string().contains("shop:later"));
}
