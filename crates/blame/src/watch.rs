//! Runs a test, and shows a visitor each group of invocations before it runs.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use driver::{CompiledStage, Compiler, Observer, Options, Program};
use nir_core::{Shader, Stage};
use nir_float_check::Sample;
use sim_capture::{Outcome, Report, RunOptions, Status, Workload};
use sim_device::{Command, Device, Listener, ProgramId};
use sim_runtime::{Bindings, Fault, LANES, Wave};

use crate::place::Namer;

/// A wave, or in a compute shader a workgroup. Its number is the same in every run of a test.
#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub number: u64,
    /// The program that the stage belongs to.
    pub program: (ProgramId, &'a Program),
    pub stage: &'a CompiledStage,
    pub waves: &'a [Wave],
    pub bindings: &'a Bindings<'a>,
}

impl<'a> Unit<'a> {
    pub fn original(&self) -> &'a Shader {
        &self.history().original
    }

    pub fn namer(&self) -> Namer<'a> {
        Namer {
            program: Some(self.program.1),
            shader: self.original(),
        }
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

#[allow(unused_variables)]
pub trait Visitor: Send + 'static {
    fn visit(&mut self, unit: Unit);

    /// A command is about to run.
    fn before(&mut self, device: &Device, command: &Command) {}

    /// It has run.
    fn after(&mut self, device: &Device) {}
}

struct Progress<V> {
    visitor: Option<V>,
    units: u64,
    launches: usize,
    /// Those of the launch at work, in order, unless it is not to be watched.
    programs: Vec<(ProgramId, Arc<Program>)>,
}

struct Watcher<V> {
    progress: Mutex<Progress<V>>,
    /// The index of the one draw or dispatch whose units are visited, if not all are.
    only: Option<usize>,
}

impl<V> Watcher<V> {
    fn progress(&self) -> MutexGuard<'_, Progress<V>> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The code of each program that a command runs.
fn programs_of(
    device: &Device,
    command: &Command,
) -> impl Iterator<Item = (ProgramId, Arc<Program>)> {
    let ids = command.programs().iter().map(|bound| bound.program);
    ids.filter_map(|id| Some((id, device.program(id).ok()?)))
}

impl<V: Visitor> Listener for Watcher<V> {
    fn before(&self, device: &Device, command: &Command, _: &[u8]) {
        let progress = &mut *self.progress();
        let is_watched = self.only.is_none_or(|only| only == progress.launches);
        progress.programs = programs_of(device, command)
            .filter(|_| is_watched)
            .collect();
        progress.launches += usize::from(command.runs_shaders());
        (progress.visitor.iter_mut()).for_each(|visitor| visitor.before(device, command));
    }

    fn after(&self, device: &Device, _: &Command, _: sim_device::Result<&[u8]>) {
        (self.progress().visitor.iter_mut()).for_each(|visitor| visitor.after(device));
    }
}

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
        let progress = &mut *self.progress();
        let has_stage =
            |own: &&(_, Arc<Program>)| own.1.stages().iter().any(|own| std::ptr::eq(own, stage));
        let Some((id, program)) = progress.programs.iter().find(has_stage) else {
            return Ok(());
        };
        let together = if stage.stage() == Stage::Compute {
            waves.len().max(1)
        } else {
            1
        };
        for waves in waves.chunks(together) {
            progress.units += 1;
            let visitor = progress
                .visitor
                .as_mut()
                .expect("it is taken after the run");
            visitor.visit(Unit {
                number: progress.units,
                program: (*id, program),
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

/// With `only`, the visitor sees the units of just the draw or dispatch with that index.
pub fn watch<V: Visitor>(
    test: &dyn Workload,
    options: &Options,
    only: Option<usize>,
    visitor: V,
) -> Result<(Report, V), Outcome> {
    let watcher = Arc::new(Watcher {
        progress: Mutex::new(Progress {
            visitor: Some(visitor),
            units: 0,
            launches: 0,
            programs: Vec::new(),
        }),
        only,
    });
    let mut options = watched(options);
    options.observer = Some(watcher.clone());
    let wishes = RunOptions {
        picture: true,
        float_colors: true,
        listener: Some(watcher.clone()),
        ..RunOptions::default()
    };
    let report = has_run(test.run(&Compiler::new(options), &wishes))?;
    let visitor = watcher.progress().visitor.take();
    Ok((report, visitor.expect("it has not been taken")))
}

/// Keeps each program that runs.
#[derive(Default)]
struct Collector(Mutex<BTreeMap<ProgramId, Arc<Program>>>);

impl Listener for Collector {
    fn before(&self, device: &Device, command: &Command, _: &[u8]) {
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        all.extend(programs_of(device, command));
    }
}

/// A workload's programs as other options compile them.
#[derive(Clone, Default)]
pub struct Counterpart(BTreeMap<ProgramId, Arc<Program>>);

impl Counterpart {
    pub fn new(test: &dyn Workload, options: &Options) -> Result<Self, Outcome> {
        let collector = Arc::new(Collector::default());
        let wishes = RunOptions {
            listener: Some(collector.clone()),
            ..RunOptions::default()
        };
        has_run(test.run(&Compiler::new(watched(options)), &wishes))?;
        let all = collector.0.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Self(all.clone()))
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

    /// What stands for a unit's stage.
    pub fn stage(&self, unit: &Unit) -> Option<&CompiledStage> {
        self.0.get(&unit.program.0)?.stage(unit.stage.stage())
    }

    pub fn original(&self, unit: &Unit) -> Option<&Shader> {
        Some(&self.stage(unit)?.history()?.original)
    }
}
