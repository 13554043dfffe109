//! Real Helm against `predict`, on generated charts and hand edits.
//!
//! `DIFFERENTIAL_CASES` cases run, five to a release, with one seed to a release from `DIFFERENTIAL_SEED` upward. Each
//! leaves what it saw in `target/tmp/differential/SEED-STEP`. With `DIFFERENTIAL_REPLAY=1`, those are judged again
//! without Helm.

mod generate;
mod judge;
mod staged;
mod trial;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::{env, thread};

use trial::{Story, Trial};

const WORKERS: usize = 4;
const STEPS: u64 = 5;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn predictions_agree_with_real_helm() {
    let (first, cases) = (setting("DIFFERENTIAL_SEED", 1), setting("DIFFERENTIAL_CASES", 50).next_multiple_of(STEPS));
    let (seeds, results) = (Mutex::new(first..first + cases / STEPS), Mutex::new(BTreeMap::new()));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let mut story = (setting("DIFFERENTIAL_REPLAY", 0) == 0).then(|| Story::install(seed));
            for step in 1..=STEPS {
                let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("differential/{seed}-{step}"));
                let fresh = story.as_mut().map(|story| story.next_trial(step == STEPS, &folder));
                if let Some(trial) = fresh.or_else(|| Trial::load(&folder)) {
                    let faults = judge::disagreements(&trial, &folder);
                    results.lock().unwrap().insert((seed, step), (trial, faults));
                }
            }
        }
    };
    thread::scope(|scope| (0..WORKERS).for_each(|_| drop(scope.spawn(work))));

    let (mut tally, mut agreed) = (BTreeMap::new(), 0);
    for ((seed, step), (trial, faults)) in results.into_inner().unwrap() {
        let outcome = if trial.error.is_some() { "fails" } else { "succeeds" };
        let sort = format!("{} {} {outcome}", trial.client, trial.operation);
        faults.iter().for_each(|fault| println!("{seed}-{step}, {sort}: {fault}"));
        *tally.entry(sort).or_insert(0) += 1;
        agreed += u64::from(faults.is_empty());
    }
    tally.iter().for_each(|(sort, count)| println!("{count:4} {sort}"));
    println!("{agreed} of {cases} cases agree");
    assert_eq!(agreed, cases, "repeat one with DIFFERENTIAL_SEED=N DIFFERENTIAL_CASES=5");
}
