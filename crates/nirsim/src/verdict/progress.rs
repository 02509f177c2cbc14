//! Shows how far the verdict on a single subject has come.

use driver::outline::Declared;
use driver::{Compiler, Stage};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use sim_capture::{Replay, Report, RunOptions, Workload};

use crate::batch::QUIET_TIME;

/// About how many runs a search takes that finds nothing. Finding a line takes more.
const SEARCH_RUNS: u64 = 20;

/// A bar of runs, which appears on a terminal once they have taken a while.
pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(gpus: usize) -> Self {
        let style = ProgressStyle::with_template("{wide_bar} {pos} of about {len} runs, {elapsed}");
        let length = Some(gpus as u64 + SEARCH_RUNS);
        let bar = ProgressBar::with_draw_target(length, ProgressDrawTarget::hidden());
        Self(bar.with_style(style.expect("the template is valid")))
    }

    fn count_run(&self) {
        let bar = &self.0;
        if bar.is_hidden() && bar.elapsed() > QUIET_TIME {
            bar.set_draw_target(ProgressDrawTarget::stderr());
            bar.tick();
        }
        if bar.length() <= Some(bar.position() + 1) {
            bar.inc_length(SEARCH_RUNS);
        }
        bar.inc(1);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}

/// A workload whose runs are counted.
pub struct Counted<'a>(pub &'a dyn Workload, pub Option<&'a Progress>);

impl Workload for Counted<'_> {
    fn run(&self, compiler: &Compiler, options: &RunOptions) -> Report {
        let report = self.0.run(compiler, options);
        self.1.inspect(|progress| progress.count_run());
        report
    }

    fn has_stage(&self, stage: Stage) -> bool {
        self.0.has_stage(stage)
    }

    fn omissions(&self) -> Vec<String> {
        self.0.omissions()
    }

    fn declarations(&self) -> Vec<Declared> {
        self.0.declarations()
    }

    fn as_replay(&self) -> Option<&Replay> {
        self.0.as_replay()
    }
}
