//! The GPU of a [`Plan`], as the driver's instrument.

use std::cell::RefCell;
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use blame::Pixels;
use driver::{CompiledStage, Instrument, Launch};
use nir_builtins::Annotations;
use nir_core::{Diagnostic, Intrinsic, Op, Shader, Stage};
use nir_link::Interface;
use sim_runtime::{Bindings, Fault, Wave, Workspace, lanes};

use crate::mailbox::{Evaluation, Mailbox};
use crate::plan::{Form, Order, Plan, Way};
use crate::race::Shadow;
use crate::rewrite::{Log, Probe, rewrite};

/// How much of a test has run.
#[derive(Debug, Default)]
pub(crate) struct Coverage {
    /// By stage.
    invocations: [u64; Stage::ALL.len()],
    /// A bit for each pixel at which a fragment was shaded and not discarded.
    rows: Vec<Vec<u64>>,
}

impl Coverage {
    fn count(&mut self, stage: Stage, waves: &[Wave]) {
        let count = |wave: &Wave| u64::from((wave.active & !wave.helpers).count_ones());
        self.invocations[stage as usize] += waves.iter().map(count).sum::<u64>();
    }

    fn mark(&mut self, pixels: Pixels, wave: &Wave) {
        let drawn = lanes(wave.active & !wave.helpers);
        for [x, y] in drawn.filter_map(|lane| pixels.at(std::slice::from_ref(wave), lane)) {
            let (word, y) = (x as usize / 64, y as usize);
            self.rows.resize(self.rows.len().max(y + 1), Vec::new());
            let row = &mut self.rows[y];
            row.resize(row.len().max(word + 1), 0);
            row[word] |= 1 << (x % 64);
        }
    }

    pub fn invocations(&self, stage: Stage) -> u64 {
        self.invocations[stage as usize]
    }

    pub fn pixels(&self) -> u64 {
        let words = self.rows.iter().flatten();
        words.map(|word| u64::from(word.count_ones())).sum()
    }
}

#[derive(Default)]
pub(crate) struct State {
    pub log: RefCell<Log>,
    /// It is kept only for the reference.
    pub coverage: Coverage,
    /// If it is there, it watches the memory that invocations share.
    pub shadow: Option<Shadow>,
    /// A loop has spent the step budget.
    pub ran_out: bool,
    launch: Launch,
}

pub(crate) struct Gpu {
    plan: Plan,
    probe: Option<Probe>,
    mailbox: Mailbox,
    state: Mutex<State>,
}

impl Gpu {
    pub fn new(plan: &Plan, probe: Option<Probe>) -> Self {
        Self {
            plan: plan.clone(),
            probe,
            mailbox: Mailbox::new(),
            state: Mutex::default(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether it leaves some operations to the optimizer.
    pub fn optimizes(&self) -> bool {
        self.plan.ways().any(|way| way == Way::Form(Form::Optimize))
    }

    /// What the probe has found.
    pub fn evaluation(&self) -> Option<Evaluation> {
        self.mailbox.evaluation(&self.state().log.borrow().notes)
    }
}

/// A subgroup stays together if its lanes exchange values, and a quad if it takes derivatives.
fn lanes_together(stage: &CompiledStage) -> usize {
    let (shader, function) = (stage.ir(), stage.ir().entry());
    let exchanges =
        |op: Op| matches!(op, Op::Intrinsic(Intrinsic::Subgroup(own)) if own.is_convergent());
    if function
        .all_insts()
        .any(|inst| exchanges(function[inst].op))
    {
        shader
            .info
            .subgroup_size
            .unwrap_or(stage.profile().target.subgroup_size)
            .into()
    } else if stage.takes_derivatives() {
        4
    } else {
        1
    }
}

/// Gives each invocation a wave of its own, as an engine runs one wave after another up to the next
/// barrier.
fn run_in_order(
    order: Order,
    stage: &CompiledStage,
    waves: &mut [Wave],
    run: impl FnOnce(&mut [Wave]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let together = lanes_together(stage);
    let (mut homes, mut parts) = (Vec::new(), Vec::new());
    for (home, wave) in waves.iter().enumerate() {
        let masks = (0..64)
            .step_by(together)
            .map(|first| u64::MAX >> (64 - together) << first);
        for mask in masks.filter(|mask| wave.active & mask != 0) {
            homes.push(home);
            parts.push(Wave {
                active: wave.active & mask,
                helpers: wave.helpers & mask,
                ..wave.clone()
            });
        }
    }
    if order == Order::Backward {
        homes.reverse();
        parts.reverse();
    }
    run(&mut parts)?;
    for (home, part) in homes.into_iter().zip(parts) {
        let wave = &mut waves[home];
        wave.helpers |= part.helpers & part.active;
        for (row, own) in wave.outputs.iter_mut().zip(&part.outputs) {
            lanes(part.active).for_each(|lane| row.0[lane] = own.0[lane]);
        }
    }
    Ok(())
}

impl Instrument for Gpu {
    fn rewrite(
        &self,
        shader: &mut Shader,
        annotations: &Annotations,
        interface: &Interface,
    ) -> Result<(), Diagnostic> {
        let plan = (&self.plan, self.probe.as_ref());
        rewrite(shader, (annotations, interface), plan, &self.state().log)
    }

    fn begin(&self, launch: Launch) {
        let mut state = self.state();
        state.launch = launch;
        state.shadow.iter_mut().for_each(Shadow::clear);
    }

    fn reverses_workgroups(&self) -> bool {
        self.plan.order() == Some(Order::Backward)
    }

    fn run(
        &self,
        stage: &CompiledStage,
        waves: &mut [Wave],
        bindings: &Bindings,
        workspace: &mut Workspace,
    ) -> Result<(), Fault> {
        let state = &mut *self.state();
        let bindings = &Bindings {
            storage_buffers: &self.mailbox.attach(bindings, &state.launch),
            step_budget: bindings
                .step_budget
                .saturating_add(state.log.get_mut().extra_steps),
            ..*bindings
        };
        if self.plan.is_reference() {
            state.coverage.count(stage.stage(), waves);
        }
        let shares_memory = stage.writes_memory() || stage.stage() == Stage::Compute;
        let mut run = |waves: &mut [Wave]| stage.engine().run(waves, bindings, workspace);
        let result = match (self.plan.order(), &mut state.shadow) {
            (_, Some(shadow)) if shares_memory && shadow.has_time() => {
                shadow.run(stage, waves, bindings)
            }
            (Some(order), _) if shares_memory => run_in_order(order, stage, waves, run),
            _ => run(waves),
        };
        state.ran_out |= matches!(result, Err(Fault::StepBudget { .. }));
        if self.plan.is_reference() && stage.stage() == Stage::Fragment {
            let pixels = Pixels::of(stage.ir());
            waves
                .iter()
                .for_each(|wave| state.coverage.mark(pixels, wave));
        }
        result
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.plan.fmt(f)
    }
}
