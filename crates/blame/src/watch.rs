//! Runs a test, and shows a visitor each group of invocations before it runs.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use driver::{CompiledStage, Compiler, Observer, Options, Program};
use nir_core::{Shader, Stage};
use nir_float_check::Sample;
use sim_capture::{Outcome, Report, RunOptions, Status, Workload};
use sim_runtime::{Bindings, Fault, LANES, Wave};

/// A wave, or in a compute shader a workgroup. Its number is the same in every run of a test.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub number: u64,
    pub stage: &'a CompiledStage,
    pub waves: &'a [Wave],
    pub bindings: &'a Bindings<'a>,
}

impl<'a> Unit<'a> {
    pub fn original(&self) -> &'a Shader {
        &self.history().original
    }

    pub fn history(&self) -> &'a driver::History {
        history(self.stage)
    }

    pub fn sample(&self) -> Sample<'a> {
        self.history().sample(self.waves.to_vec(), self.bindings)
    }

    /// The least that must run for a lane's results: its workgroup, or its quad.
    pub fn sample_around(&self, lane: usize) -> Sample<'a> {
        let mut sample = self.sample();
        if self.stage.stage() != Stage::Compute {
            let (wave, quad) = (&mut sample.waves[0], 15 << ((lane % LANES) & !3));
            (wave.active, wave.helpers) = (wave.active & quad, wave.helpers & quad);
        }
        sample
    }

    pub fn invocations(&self) -> u64 {
        let count = |wave: &Wave| u64::from((wave.active & !wave.helpers).count_ones());
        self.waves.iter().map(count).sum()
    }
}

pub fn history(stage: &CompiledStage) -> &driver::History {
    stage.history().expect("a watched stage keeps its history")
}

pub trait Visitor: Send + 'static {
    fn visit(&mut self, unit: Unit);
}

struct Watcher<V>(Mutex<(u64, Option<V>)>);

impl<V> fmt::Debug for Watcher<V> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Watcher")
    }
}

impl<V: Visitor> Observer for Watcher<V> {
    fn observe(
        &self,
        stage: &CompiledStage,
        waves: &[Wave],
        bindings: &Bindings,
    ) -> Result<(), Fault> {
        let (count, visitor) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let together = if stage.stage() == Stage::Compute {
            waves.len().max(1)
        } else {
            1
        };
        for waves in waves.chunks(together) {
            *count += 1;
            let visitor = visitor.as_mut().expect("it is taken after the run");
            visitor.visit(Unit {
                number: *count,
                stage,
                waves,
                bindings,
            });
        }
        Ok(())
    }
}

/// The options of a watched run, so that all versions of a program lay out their inputs alike.
pub fn watched(options: &Options) -> Options {
    let mut options = options.clone();
    (options.keep_history, options.locate_pixels) = (true, true);
    (options.observer, options.print_passes) = (None, false);
    options
}

/// A test that only fails a probe has run, and can be looked at.
pub fn has_run(report: Report) -> Result<Report, Outcome> {
    match report.outcome.status {
        Status::Pass => Ok(report),
        Status::Fail if report.program.is_some() => Ok(report),
        _ => Err(report.outcome),
    }
}

pub fn watch<V: Visitor>(
    test: &dyn Workload,
    options: &Options,
    visitor: V,
) -> Result<(Report, V), Outcome> {
    let watcher = Arc::new(Watcher(Mutex::new((0, Some(visitor)))));
    let mut options = watched(options);
    options.observer = Some(watcher.clone());
    let wishes = RunOptions {
        picture: true,
        float_colors: true,
        ..RunOptions::default()
    };
    let report = has_run(test.run(&Compiler::new(options), &wishes))?;
    let visitor = watcher
        .0
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .1
        .take();
    Ok((report, visitor.expect("it has not been taken")))
}

/// The test's program as other options compile it.
#[derive(Clone, Default)]
pub struct Counterpart(pub Option<Arc<Program>>);

impl Counterpart {
    pub fn new(test: &dyn Workload, options: &Options) -> Result<Self, Outcome> {
        let report = has_run(test.run(&Compiler::new(watched(options)), &RunOptions::default()))?;
        Ok(Self(report.program))
    }

    /// The program as written, where the GPU's `mediump` or its expansions make its own another one.
    pub fn written(test: &dyn Workload, options: &Options) -> Self {
        let mut wide = options.clone();
        let target = &mut wide.profile.target;
        let departs = target.mediump_is_16_bit
            || (
                target.expansions,
                target.undefined,
                target.mediump,
                target.optimizer,
            ) != Default::default();
        (target.mediump_is_16_bit, target.marks_departures) = (false, true);
        departs
            .then(|| Self::new(test, &wide).ok())
            .flatten()
            .unwrap_or_default()
    }

    pub fn stage(&self, stage: Stage) -> Option<&CompiledStage> {
        self.0.as_ref()?.stage(stage)
    }

    pub fn original(&self, stage: Stage) -> Option<&Shader> {
        Some(&self.stage(stage)?.history()?.original)
    }
}
