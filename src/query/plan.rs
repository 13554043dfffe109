//! `plan`: the chosen remedies as one script.

use std::collections::{BTreeSet, HashSet};

use super::Error;
use super::analysis::{Analysis, Linked};
use crate::mask::{Masker, Shown};
use crate::repair::{Plan, Planned, Remedy, Risk};
use crate::rules::{Finding, RULES, Severity, by_id};
use crate::value::prose::{Prose, called, count, joined, listing, ours, prose};

/// Which remedies go into a plan. By default, the best of each error finding, if that is safe.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PlanChoice {
    /// Repair the findings of these rules.
    pub rules: Vec<String>,
    /// Repair the findings with these ids.
    pub findings: Vec<String>,
    /// Use these remedies in place of the best.
    pub remedies: Vec<String>,
    /// Riskier remedies appear only as comments.
    pub max_risk: Risk,
}

/// A repair plan.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Script {
    /// POSIX `sh`, which holds no secret. With nothing to repair, it does nothing.
    pub text: String,
    /// What was asked for and is not in it, and why.
    pub warnings: Vec<String>,
    /// What else could be asked for.
    pub notes: Vec<String>,
}

impl PlanChoice {
    /// Each id must be that of a rule, a remedy, or a finding of this analysis.
    pub(crate) fn check(&self, analysis: &Analysis) -> Result<(), Error> {
        let ids: BTreeSet<_> = analysis.findings.iter().map(|linked| &linked.id).collect();
        let is_remedy = |id: &String| RULES.iter().flat_map(|rule| rule.remedies).any(|kind| kind.id == id);
        if let Some(rule) = self.rules.iter().find(|rule| by_id(rule).is_none()) {
            return Err(Error::new(prose!("there is no rule {}; `helm-forensics explain` lists them", rule)));
        }
        if let Some(id) = self.findings.iter().find(|id| !ids.contains(id)) {
            let known = if ids.is_empty() { "none".into() } else { listing(ids) };
            return Err(Error::new(prose!("there is no finding {}; this dump has {}", id, known)));
        }
        if let Some(id) = self.remedies.iter().find(|id| !is_remedy(id)) {
            return Err(Error::new(prose!(
                "there is no remedy {}; `helm-forensics explain RULE` lists a rule's remedies",
                id
            )));
        }
        Ok(())
    }

    fn selects(&self, Linked { id, finding, .. }: &Linked) -> bool {
        if !self.rules.is_empty() || !self.findings.is_empty() {
            return self.rules.iter().any(|rule| rule == finding.rule) || self.findings.contains(id);
        }
        if self.remedies.is_empty() {
            return finding.severity == Severity::Error;
        }
        finding.remedies.iter().any(|remedy| self.remedies.iter().any(|wanted| wanted == remedy.kind.id))
    }
}

/// What a choice comes to.
struct Chosen<'a> {
    plan: Plan<'a>,
    /// What no command can do.
    closing: Vec<Shown>,
    /// The flags that would select the other findings that have remedies.
    other_rules: BTreeSet<Prose>,
}

impl Analysis {
    pub fn plan(&self, choice: &PlanChoice) -> Script {
        let Chosen { plan, closing, other_rules } = self.choose(choice);
        let mut notes = Vec::new();
        if let ignored @ 1.. = self.ignored().count() {
            notes.push(prose!("the configuration keeps {} out of the plan", count(ignored, "finding")));
        }
        if !other_rules.is_empty() {
            notes.push(prose!("other findings have remedies too; select them with {}", listing(other_rules)));
        }
        Script {
            text: plan.script(&self.preface(), &closing),
            warnings: plan.omission().into_iter().collect(),
            notes: self.masker().for_scripts().each(notes).iter().map(ToString::to_string).collect(),
        }
    }

    /// The ids of the findings that a plan for all errors repairs, if it may take any risk.
    pub fn planned_findings(&self) -> HashSet<&str> {
        let plan = self.choose(&PlanChoice { max_risk: Risk::Destructive, ..PlanChoice::default() }).plan;
        let made: HashSet<_> = plan.remedies().map(std::ptr::from_ref).collect();
        let is_made = |linked: &&Linked| {
            linked.finding.remedies.first().is_some_and(|best| made.contains(&std::ptr::from_ref(best)))
        };
        self.findings.iter().filter(is_made).map(|linked| linked.id.as_str()).collect()
    }

    fn choose(&self, choice: &PlanChoice) -> Chosen<'_> {
        let masker = self.masker().for_scripts();
        let (mut wanted, mut closing, mut other_rules) = (Vec::new(), Vec::new(), BTreeSet::new());
        for linked @ Linked { finding, .. } in &self.findings {
            if !choice.selects(linked) {
                if !finding.remedies.is_empty() {
                    other_rules.insert(prose!("--rule {}", ours(finding.rule)));
                }
                continue;
            }
            let chosen = finding.remedies.iter().find(|remedy| choice.remedies.iter().any(|id| id == remedy.kind.id));
            match chosen.or(finding.remedies.first()) {
                Some(remedy) => wanted.push(planned(finding, remedy, masker)),
                None => {
                    let instead = joined(finding.do_not.iter().chain(&finding.advice), " ");
                    closing.push(masker.show(prose!("No command repairs this. {} {}", about(finding), instead)));
                }
            }
        }
        Chosen { plan: Plan::new(wanted, choice.max_risk), closing, other_rules }
    }

    /// The script of one remedy, whatever its risk.
    pub(super) fn plan_of_one(&self, linked: &Linked, remedy: &Remedy) -> String {
        let wanted = vec![planned(&linked.finding, remedy, self.masker().for_scripts())];
        Plan::new(wanted, Risk::Destructive).script(&self.preface(), &[])
    }

    fn preface(&self) -> Vec<Shown> {
        let cluster = self.cluster();
        let time = cluster.clock().map(|clock| prose!(" of {}", clock));
        let title = prose!("Repair plan by helm-forensics {}, for the dump{}.", ours(env!("CARGO_PKG_VERSION")), time);
        let inputs = cluster
            .dump
            .inputs
            .iter()
            .map(|input| prose!("Input: {} (SHA-256 {})", called(&input.path), called(&input.sha256)));
        [title].into_iter().chain(inputs).map(|line| self.masker().for_scripts().show(line)).collect()
    }
}

fn about(finding: &Finding) -> Prose {
    let lead = finding.release.as_ref().map(|release| prose!("{}: ", release));
    prose!("{}{} [{}].", lead, finding.summary, ours(finding.rule))
}

fn planned<'a>(finding: &Finding, remedy: &'a Remedy, masker: Masker) -> Planned<'a> {
    Planned {
        group: finding.release.as_ref().map(ToString::to_string).unwrap_or_default(),
        finding: masker.show(about(finding)),
        title: masker.show(&remedy.title),
        beforehand: masker.each(&remedy.beforehand),
        afterwards: masker.each(&remedy.afterwards),
        remedy,
    }
}
