//! Real Helm against `predict`, on generated charts and hand edits.
//!
//! `DIFFERENTIAL_CASES` cases run, with seeds from `DIFFERENTIAL_SEED` upward. Each leaves what it saw in
//! `target/tmp/differential/SEED`. With `DIFFERENTIAL_REPLAY=1`, cases found there are judged again without Helm.

mod generate;
mod judge;
mod trial;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::{env, thread};

use trial::Trial;

const WORKERS: usize = 4;

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|_| panic!("{name} must be a number")))
}

#[test]
fn predictions_agree_with_real_helm() {
    let (first, cases) = (setting("DIFFERENTIAL_SEED", 1), setting("DIFFERENTIAL_CASES", 24));
    let (seeds, results) = (Mutex::new(first..first + cases), Mutex::new(BTreeMap::new()));
    let next_seed = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next_seed() {
            let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("differential/{seed}"));
            let recorded = Trial::load(&folder).filter(|_| setting("DIFFERENTIAL_REPLAY", 0) == 1);
            let trial = recorded.unwrap_or_else(|| Trial::run(seed, &folder));
            let faults = judge::disagreements(&trial, &folder);
            results.lock().unwrap().insert(seed, (trial, faults));
        }
    };
    thread::scope(|scope| (0..WORKERS).for_each(|_| drop(scope.spawn(work))));

    let (mut tally, mut agreed) = (BTreeMap::new(), 0);
    for (seed, (trial, faults)) in results.into_inner().unwrap() {
        let outcome = if trial.error.is_some() { "fails" } else { "succeeds" };
        let sort = format!("{} {} {outcome}", trial.client, trial.operation);
        faults.iter().for_each(|fault| println!("seed {seed}, {sort}: {fault}"));
        *tally.entry(sort).or_insert(0) += 1;
        agreed += u64::from(faults.is_empty());
    }
    tally.iter().for_each(|(sort, count)| println!("{count:4} {sort}"));
    println!("{agreed} of {cases} cases agree");
    assert_eq!(agreed, cases, "repeat one with DIFFERENTIAL_SEED=N DIFFERENTIAL_CASES=1");
}
