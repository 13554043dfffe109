//! Warnings and progress, on standard error.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use crate::query::Observer;
use crate::query::terms::Shown;

pub struct Terminal;

impl Observer for Terminal {
    fn progress(&self, doing: &'static str) -> Box<dyn Fn(u64, Option<u64>) + Sync> {
        let progress = Progress::new(doing);
        Box::new(move |done, total| progress.set(done, total))
    }

    fn warn(&self, message: &Shown) {
        super::output::tell("warning", message);
    }
}

/// A bar that appears once work has taken a second, if standard error is a terminal.
struct Progress {
    bar: ProgressBar,
    started: Instant,
    shown: std::sync::Once,
}

impl Progress {
    pub fn new(doing: &'static str) -> Self {
        let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%")
            .unwrap_or_else(|_| ProgressStyle::default_bar());
        let bar = ProgressBar::hidden().with_style(style).with_message(doing).with_finish(ProgressFinish::AndClear);
        Self { bar, started: Instant::now(), shown: std::sync::Once::new() }
    }

    /// Without a total, the bar nears its end ever more slowly.
    pub fn set(&self, done: u64, total: Option<u64>) {
        if self.started.elapsed() > Duration::from_secs(1) {
            self.shown.call_once(|| self.bar.set_draw_target(ProgressDrawTarget::stderr()));
            self.bar.set_length(total.unwrap_or(done + (1 << 30)));
            self.bar.set_position(done);
        }
    }
}
