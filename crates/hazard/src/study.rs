//! Runs one test on the GPUs of many plans.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;

use blame::Results;
use driver::{Engine, Options, Profile, Program, Stage};
use nir_core::{Intrinsic, Op, Space, TextureOp};
use rayon::prelude::*;
use sim_capture::{Outcome, Picture, Workload};

use crate::bench::Bench;
use crate::gpu::{Coverage, Gpu};
use crate::plan::{Place, Plan, Site, Sites};
use crate::race::{Conflict, Shadow};
use crate::visible::{Effect, Sighting, Viewer};
use crate::{Hazard, Line, Lines, Tolerance};

/// The reference gets the least of these step budgets that it needs, or else the user's own.
const STEP_BUDGETS: [u64; 2] = [1 << 10, 1 << 16];

/// A plan gets this many times as many steps, since its loops are longer. Past them it hangs.
const STEP_FACTOR: u64 = 64;

/// How many runs are kept beside the reference.
const KEPT_RUNS: usize = 3;

/// The most runs that are made side by side, since each keeps its outputs.
const MAX_PREPARED: usize = 8;

/// From so many bytes of outputs on, one run less is kept.
const LARGE_OUTPUTS: usize = 16 << 20;

/// The most bytes that the outputs of such runs may have in all.
const PREPARED_BYTES: usize = 128 << 20;

type Ending = (Result<Results, Outcome>, Arc<Gpu>);

#[derive(Clone)]
enum Run {
    Done(Arc<Results>),
    Hung,
    Failed,
}

/// A test that has run on the reference GPU, and can be run on other conforming ones.
pub struct Study<'a> {
    pub(crate) bench: Bench<'a>,
    lines: &'a dyn Lines,
    reference: Arc<Results>,
    coverage: Coverage,
    /// Those in the user's own code.
    pub(crate) sites: Sites,
    pub(crate) viewer: Viewer,
    kept: RefCell<VecDeque<(Plan, Run)>>,
    /// Runs that were made side by side, and count once they are asked for.
    prepared: RefCell<Vec<(Plan, Ending)>>,
    runs: Cell<usize>,
    failure: RefCell<Option<String>>,
}

/// The two results of a [`Hazard`]'s witness, for people to look at.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Pictures {
    /// The output in which they differ most.
    pub both: [Picture; 2],
    /// The pixels that differ visibly, as indices into the pictures, in order.
    pub marks: Vec<usize>,
}

impl<'a> Study<'a> {
    /// Runs the reference. Of the options, the GPU and the observer do not apply. An error is why
    /// the test cannot run.
    pub fn new(
        test: &'a dyn Workload,
        lines: &'a dyn Lines,
        options: &Options,
        tolerance: Tolerance,
    ) -> Result<Self, Outcome> {
        let (mut options, most) = (options.clone(), options.step_budget);
        (options.profile, options.observer) = (Profile::default(), None);
        (options.locate_pixels, options.print_passes) = (true, false);
        // It would fix the order of a subgroup's atomics. A pipeline need not have it.
        _ = options.skip_pass("opt_uniform_atomics");
        // The reference interpreter runs a workgroup in lockstep, and so has only one order.
        if options.engine == Engine::Reference {
            options.engine = Engine::Portable;
        }
        let mut budgets = STEP_BUDGETS.into_iter().filter(|&budget| budget < most);
        let mut bench = Bench {
            workload: test,
            options,
        };
        let (reference, gpu) = loop {
            bench.options.step_budget = budgets.next().unwrap_or(most);
            let (results, gpu) = bench.run(Gpu::new(&Plan::default(), None));
            if !gpu.state().ran_out || bench.options.step_budget == most {
                break (results?, gpu);
            }
        };
        bench.options.step_budget = bench.options.step_budget.saturating_mul(STEP_FACTOR);
        let state = std::mem::take(&mut *gpu.state());
        let (coverage, mut sites) = (state.coverage, state.log.into_inner().sites);
        sites.retain(|site| {
            let Place(stage, position) = site.place;
            position.line == 0 || lines.find(stage, position).is_some()
        });
        let drawn = coverage.pixels().max(coverage.invocations(Stage::Compute));
        let viewer = Viewer {
            tolerance,
            drawn,
            builds_on_results: reference.program.as_deref().is_some_and(reads_results),
        };
        Ok(Self {
            bench,
            lines,
            reference: Arc::new(reference),
            coverage,
            sites,
            viewer,
            kept: RefCell::default(),
            prepared: RefCell::default(),
            runs: Cell::new(1),
            failure: RefCell::default(),
        })
    }

    /// What the test gives on the reference GPU.
    pub fn reference(&self) -> &Results {
        &self.reference
    }

    fn output_bytes(&self) -> usize {
        self.reference
            .outputs
            .iter()
            .map(|own| own.bytes.len())
            .sum()
    }

    /// How many runs of the test to make side by side.
    pub fn runs_at_once(&self) -> usize {
        let room = PREPARED_BYTES / self.output_bytes().max(1);
        rayon::current_num_threads()
            .min(MAX_PREPARED)
            .min(room)
            .max(1)
    }

    /// How many times the test has run.
    pub fn runs(&self) -> usize {
        self.runs.get()
    }

    /// Whether a fragment shader ran, and discarded every fragment.
    pub fn discards_all(&self) -> bool {
        self.coverage.invocations(Stage::Fragment) > 0 && self.coverage.pixels() == 0
    }

    fn is_all_nan(&self) -> bool {
        let has_nan = |color: &&[f32; 4]| color.iter().any(|channel| channel.is_nan());
        let count = |picture: Picture| picture.colors.iter().filter(has_nan).count() as u64;
        self.reference.picture(0).map_or(0, count) >= self.viewer.drawn.max(1)
    }

    /// Why finding no hazard would not mean that there is none.
    pub fn doubts(&self) -> Vec<String> {
        let has = |stage| self.bench.workload.has_stage(stage);
        let is_idle = |stage| self.coverage.invocations(stage) == 0;
        let idle = [Stage::Compute, Stage::Vertex, Stage::Fragment];
        let idle = match idle.into_iter().find(|&stage| has(stage) && is_idle(stage)) {
            _ if self.bench.workload.as_replay().is_some() => {
                (Stage::ALL.iter().copied().all(is_idle)).then_some(
                    "no draw or dispatch reaches what the program reads back or presents",
                )
            }
            Some(Stage::Compute) => Some("the test dispatches nothing"),
            Some(Stage::Fragment) if !is_idle(Stage::Vertex) => Some("no draw covers a pixel"),
            Some(_) => Some("the test draws nothing"),
            None if !Stage::ALL.iter().copied().any(has) => Some("the test has no shader"),
            None if self.reference.outputs.is_empty() => Some("the shader has nowhere to write"),
            None if self.is_all_nan() => Some("every pixel is NaN"),
            None => None,
        };
        let omissions = self.bench.workload.omissions();
        let failure = (self.failure.borrow().as_ref())
            .map(|message| format!("a variant of the shader could not run: {message}"));
        (idle
            .map(str::to_owned)
            .into_iter()
            .chain(omissions)
            .chain(failure))
        .collect()
    }

    pub(crate) fn line(&self, site: &Site) -> Line {
        let Place(stage, position) = site.place;
        self.lines.find(stage, position).unwrap_or_default()
    }

    /// Counts runs that were made on the bench.
    pub(crate) fn count_runs(&self, runs: usize) {
        self.runs.set(self.runs.get() + runs);
    }

    /// Runs the first of some plans side by side, as many as there are threads. What a search
    /// finds does not depend on that.
    pub(crate) fn prepare(&self, plans: impl IntoIterator<Item = Plan>) {
        let (kept, mut prepared) = (self.kept.borrow(), self.prepared.borrow_mut());
        let mut wanted = Vec::<Plan>::new();
        for plan in plans {
            let is_known = plan.is_reference() || kept.iter().any(|(own, _)| *own == plan);
            if wanted.len() >= self.runs_at_once() {
                break;
            } else if !is_known && !wanted.contains(&plan) {
                wanted.push(plan);
            }
        }
        if wanted
            .first()
            .is_none_or(|first| prepared.iter().any(|(own, _)| own == first))
        {
            return;
        }
        prepared.retain(|(own, _)| wanted.contains(own));
        wanted.retain(|plan| prepared.iter().all(|(own, _)| own != plan));
        let bench = &self.bench;
        prepared.par_extend(wanted.into_par_iter().map(|plan| {
            let ending = bench.run(Gpu::new(&plan, None));
            (plan, ending)
        }));
    }

    fn run_anew(&self, plan: &Plan) -> Ending {
        self.count_runs(1);
        let mut prepared = self.prepared.borrow_mut();
        match prepared.iter().position(|(own, _)| own == plan) {
            Some(index) => prepared.swap_remove(index).1,
            None => self.bench.run(Gpu::new(plan, None)),
        }
    }

    fn run(&self, plan: &Plan) -> Run {
        if plan.is_reference() {
            return Run::Done(self.reference.clone());
        }
        let mut kept = self.kept.borrow_mut();
        let known = kept.iter().position(|(own, _)| own == plan);
        let entry = known
            .and_then(|index| kept.remove(index))
            .unwrap_or_else(|| {
                let run = match self.run_anew(plan) {
                    (Ok(results), _) => Run::Done(Arc::new(results)),
                    (Err(_), gpu) if gpu.state().ran_out => Run::Hung,
                    (Err(outcome), _) => {
                        self.failure.borrow_mut().get_or_insert(outcome.message);
                        Run::Failed
                    }
                };
                (plan.clone(), run)
            });
        kept.push_front(entry);
        kept.truncate(KEPT_RUNS - usize::from(self.output_bytes() >= LARGE_OUTPUTS));
        kept[0].1.clone()
    }

    pub(crate) fn results(&self, plan: &Plan) -> Option<Arc<Results>> {
        match self.run(plan) {
            Run::Done(results) => Some(results),
            Run::Hung | Run::Failed => None,
        }
    }

    /// The pixel of a sighting, and the height of its picture.
    pub(crate) fn pixel_of(&self, sighting: &Sighting) -> Option<([u32; 2], u32)> {
        let output = &self.reference.outputs[sighting.read.map_or(0, |_| sighting.index)];
        Some((sighting.pixel?, output.size()?[1]))
    }

    pub(crate) fn compare(&self, plans: &[Plan; 2], ignores_edges: bool) -> Effect {
        match plans.each_ref().map(|plan| self.run(plan)) {
            [Run::Done(first), Run::Done(second)] => {
                self.viewer.compare([&first, &second], ignores_edges)
            }
            [Run::Done(_), Run::Hung] | [Run::Hung, Run::Done(_)] => Effect {
                score: 1.0,
                largest: 1.0,
                sighting: None,
                hangs: true,
            },
            _ => Effect::default(),
        }
    }

    /// The largest visible difference between two GPUs' results of the same test. With
    /// `ignores_edges`, a picture must differ in more than 1% of the drawn pixels.
    pub fn sighting(&self, results: [&Results; 2], ignores_edges: bool) -> Option<Sighting> {
        self.viewer.compare(results, ignores_edges).sighting
    }

    pub(crate) fn conflicts(&self) -> Vec<Conflict> {
        let gpu = Gpu::new(&Plan::default(), None);
        gpu.state().shadow = Some(Shadow::default());
        self.count_runs(1);
        let (_, gpu) = self.bench.run(gpu);
        let shadow = gpu.state().shadow.take();
        shadow.map(|shadow| shadow.conflicts()).unwrap_or_default()
    }

    /// Shows how two results differ in the output of a sighting, if that is a picture.
    pub fn pictures_of(&self, results: [&Results; 2], sighting: &Sighting) -> Option<Pictures> {
        let both = [
            results[0].picture(sighting.index)?,
            results[1].picture(sighting.index)?,
        ];
        let [left, bottom] = results[0].outputs[sighting.index].origin();
        let index = |[x, y]: [u32; 2]| {
            (y - bottom) as usize * both[0].size[0] as usize + (x - left) as usize
        };
        let marks = self.viewer.tolerance.marks(results, sighting.index);
        let mut marks: Vec<usize> = marks.into_iter().map(index).collect();
        marks.sort_unstable();
        Some(Pictures { both, marks })
    }

    /// Runs the two GPUs of a hazard's witness again, and gives their pictures.
    pub fn pictures(&self, hazard: &Hazard) -> Option<Pictures> {
        let [first, second] = hazard
            .plans
            .as_ref()?
            .each_ref()
            .map(|plan| self.results(plan));
        self.pictures_of([&*first?, &*second?], hazard.witness.sighting.as_ref()?)
    }
}

/// Whether a program reads a storage buffer or an image.
fn reads_results(program: &Program) -> bool {
    let reads = |op| match op {
        Op::Intrinsic(Intrinsic::Load { space, .. } | Intrinsic::Atomic(space, _)) => {
            space == Space::Storage
        }
        Op::Texture(texture) => {
            matches!(texture.op, TextureOp::ImageLoad | TextureOp::ImageAtomic(_))
        }
        _ => false,
    };
    let mut functions = program.stages().iter().map(|stage| stage.ir().entry());
    functions.any(|function| function.all_insts().any(|inst| reads(function[inst].op)))
}
