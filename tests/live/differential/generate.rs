//! Charts and hand edits, drawn from `objects.yaml` by a seed.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::{Value, json};

/// SplitMix64, so that a seed names the same case whatever crates change.
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<'a, T>(&mut self, options: &'a [T]) -> &'a T {
        &options[self.below(options.len())]
    }
}

#[derive(Deserialize)]
struct Pattern {
    fixed: Value,
    knobs: Vec<Vec<Value>>,
    /// Knobs of the pod template's spec.
    #[serde(default)]
    pod: Vec<Vec<Value>>,
    #[serde(default)]
    removable: Vec<String>,
}

static PATTERNS: LazyLock<Vec<Pattern>> = LazyLock::new(|| {
    let mut patterns: Vec<Pattern> = serde_yaml::from_str(include_str!("objects.yaml")).unwrap();
    let within = |outer: fn(&Value) -> Value, options: &[Value]| -> Vec<_> {
        options.iter().map(|option| if option.is_null() { Value::Null } else { outer(option) }).collect()
    };
    let marks = [
        [json!(null), json!({"labels": {"team": "a"}}), json!({"labels": {"team": "b", "example.com/x": ""}})],
        [
            json!(null),
            json!({"annotations": {"note": "a"}}),
            json!({"annotations": {"helm.sh/resource-policy": "keep"}}),
        ],
    ];
    for Pattern { knobs, pod, removable, .. } in &mut patterns {
        knobs.extend(pod.iter().map(|options| within(|spec| json!({"spec": {"template": {"spec": spec}}}), options)));
        knobs.extend(marks.iter().map(|options| within(|marks| json!({"metadata": marks}), options)));
        removable.extend(["/metadata/labels", "/metadata/annotations"].map(String::from));
    }
    patterns
});

/// For each pattern, whether the chart has it, and the option of each knob.
#[derive(Clone)]
pub struct Chart(Vec<(bool, Vec<usize>)>);

/// A request about one of the chart's objects, as kubectl would send it.
#[derive(Debug)]
pub struct Edit {
    pub kind: String,
    pub name: String,
    pub action: Action,
}

#[derive(Debug)]
pub enum Action {
    Create(Value),
    Delete,
    /// The media type, and the patch.
    Patch(&'static str, Value),
    /// A forced server-side apply by another manager.
    Apply(Value),
}

impl Edit {
    pub fn of(object: &Value, action: Action) -> Self {
        let [kind, name] = [&object["kind"], &object["metadata"]["name"]].map(|text| text.as_str().unwrap().into());
        Self { kind, name, action }
    }
}

impl Chart {
    pub fn new(dice: &mut Dice) -> Self {
        let draw = |pattern: &Pattern| {
            let is_used = dice.percent(45) || pattern.fixed["kind"] == "Deployment";
            (is_used, pattern.knobs.iter().map(|options| dice.below(options.len())).collect())
        };
        Self(PATTERNS.iter().map(draw).collect())
    }

    pub fn changed(&self, dice: &mut Dice) -> Self {
        let mut next = self.clone();
        for (pattern, (is_used, choices)) in PATTERNS.iter().zip(&mut next.0) {
            *is_used ^= dice.percent(12) && pattern.fixed["kind"] != "Deployment";
            for (options, choice) in pattern.knobs.iter().zip(choices) {
                if dice.percent(16) {
                    *choice = dice.below(options.len());
                }
            }
        }
        next
    }

    fn object(&self, at: usize) -> Value {
        let mut object = PATTERNS[at].fixed.clone();
        let chosen = PATTERNS[at].knobs.iter().zip(&self.0[at].1).map(|(options, choice)| &options[*choice]);
        chosen.for_each(|option| overlay(&mut object, option));
        object
    }

    fn used(&self) -> Vec<usize> {
        (0..self.0.len()).filter(|at| self.0[*at].0).collect()
    }

    pub fn objects(&self) -> Vec<Value> {
        self.used().into_iter().map(|at| self.object(at)).collect()
    }

    /// Something that a person or another tool does to this chart's objects. The server may refuse it.
    pub fn edit(&self, dice: &mut Dice) -> Edit {
        let at = if dice.percent(30) { 0 } else { *dice.pick(&self.used()) };
        let Pattern { fixed, knobs, removable, .. } = &PATTERNS[at];
        let options: Vec<_> = knobs.iter().flatten().filter(|option| !option.is_null()).collect();
        let mut option = (*dice.pick(&options)).clone();
        let action = match dice.below(20) {
            0 => Action::Delete,
            1..=4 => Action::Patch("json-patch+json", json!([{"op": "remove", "path": dice.pick(removable)}])),
            5..=8 => {
                let metadata = json!({"name": fixed["metadata"]["name"]});
                overlay(
                    &mut option,
                    &json!({"apiVersion": fixed["apiVersion"], "kind": fixed["kind"], "metadata": metadata}),
                );
                Action::Apply(option)
            }
            _ if fixed["kind"] == "Widget" => Action::Patch("merge-patch+json", option),
            _ => Action::Patch("strategic-merge-patch+json", option),
        };
        Edit::of(fixed, action)
    }

    /// Creates by hand an object that only this chart has, with or without the release's marks.
    pub fn preempt(&self, current: &Self, marks: &Value, dice: &mut Dice) -> Option<Edit> {
        let at = self.used().into_iter().find(|at| !current.0[*at].0)?;
        let mut object = self.changed(dice).object(at);
        if dice.percent(70) {
            overlay(&mut object, marks);
        }
        Some(Edit::of(&PATTERNS[at].fixed, Action::Create(object)))
    }
}

/// Maps merge, and so do lists of named items.
fn overlay(target: &mut Value, layer: &Value) {
    match (target, layer) {
        (_, Value::Null) => {}
        (Value::Object(target), Value::Object(fields)) => {
            fields.iter().for_each(|(name, inner)| overlay(target.entry(name).or_insert(Value::Null), inner));
        }
        (Value::Array(target), Value::Array(items)) if items.iter().any(|item| item["name"].is_string()) => {
            for item in items {
                match target.iter_mut().find(|known| known["name"] == item["name"]) {
                    Some(known) => overlay(known, item),
                    None => target.push(item.clone()),
                }
            }
        }
        (target, _) => *target = layer.clone(),
    }
}
