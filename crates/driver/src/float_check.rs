//! Runs every version of a shader that its history holds, and blames the step that goes wrong.

use std::fmt::Write;
use std::hash::BuildHasher;
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashMap};
use nir_core::{FloatMode, Position, Shader, Space, float};
use nir_float_check::{
    Difference, Judgement, Latitude, Run, SPECIAL_SEEDS, Sample, Verdict, Version, judge_engine,
    with_edge_values,
};
use nir_passes::{INLINE_FUNCTIONS, LOWER_RETURNS, PASSES, PROPAGATE_PRECISE};
use nir_verify::{Comparison, Interface, Report};
use serde::Serialize;
use sim_runtime::{Bindings, Fault, Wave};

use crate::{CompiledStage, History, Observer, Step, names};

/// The quads of one draw that are checked.
const QUADS: usize = 3;

/// The sets of random edge values that each stage is checked on.
const EDGE_SEEDS: u64 = 2;

/// How long the search for inputs is, and how many of the inputs that it finds every step is
/// checked on: for a stage that nothing runs, and for one that has a test's inputs too.
const ALONE: (f64, usize) = (1.0, 6);
const BESIDE_A_TEST: (f64, usize) = (0.02, 1);

/// The most inputs that the message of a miscompile lists.
const MAX_SHOWN: usize = 64;

/// Once a stage's checks have run this many instructions, only its calls whose number is a power
/// of two are checked. The cost of a long test then grows with its logarithm.
const WORK_BUDGET: u64 = 20_000;

/// About the most instructions that one version may run on a draw's sample. The interpreter is far
/// slower than the engines, so the draw's own step budget would not stop an endless loop in time.
const MAX_INTERPRETED: u64 = 1 << 24;

/// How often each verdict was given. One is given for each step on each set of inputs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Tally {
    /// No bit changed.
    pub identical: u64,
    /// Bits changed as the language allows.
    pub permitted: u64,
    /// Bits changed and the method cannot tell whether they may, or the check was left out.
    pub inconclusive: u64,
    /// Those of the inconclusive ones that were not executed, as the shader ran too long.
    #[serde(skip_serializing_if = "is_zero")]
    pub left_out: u64,
    /// The compiler is wrong.
    pub miscompile: u64,
}

fn is_zero(count: &u64) -> bool {
    *count == 0
}

impl Tally {
    fn count(&mut self, verdict: Verdict) {
        *match verdict {
            Verdict::Identical => &mut self.identical,
            Verdict::Permitted => &mut self.permitted,
            Verdict::Inconclusive => &mut self.inconclusive,
            Verdict::Miscompile => &mut self.miscompile,
        } += 1;
    }
}

#[derive(Debug, Default)]
struct Progress {
    calls: u64,
    work: u64,
    /// A digest of the uniforms at the last check.
    uniforms: u64,
}

#[derive(Debug, Default)]
struct State {
    tally: Tally,
    stages: HashMap<u64, Progress>,
    hasher: DefaultHashBuilder,
}

/// Executes the IR before and after each pass, and tells a permitted change of a float from a
/// miscompile. That gives an error which names the pass and the inputs.
///
/// ```
/// use driver::{Compiler, FloatCheck, Options, Source, Stage};
///
/// let mut options = Options::default();
/// options.keep_history = true;
/// let compiler = Compiler::new(options);
/// let text = "uniform vec4 a, b, c; void main() { gl_FragColor = a * b + c; }";
/// let shader = compiler.compile(Stage::Fragment, &Source::new("a.frag", text), &Default::default())?;
/// let program = compiler.link(&[&shader], &Default::default())?;
///
/// let check = FloatCheck::default();
/// check.check_alone(&program.stages()[0])?;
/// // Fusing the product into the sum has changed bits, as GLSL allows.
/// assert!(check.tally().permitted > 0);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct FloatCheck(Mutex<State>);

impl FloatCheck {
    /// The verdicts so far.
    pub fn tally(&self) -> Tally {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).tally
    }

    /// Checks a stage that nothing is going to run, on inputs that a search finds.
    ///
    /// # Panics
    /// If it was compiled without [`Options::keep_history`](crate::Options::keep_history).
    pub fn check_alone(&self, stage: &CompiledStage) -> Result<(), Fault> {
        let history = stage
            .history()
            .expect("the float check needs `keep_history`");
        self.check_invented(history, Some(stage))
    }

    /// Likewise, for passes after which no machine code was made.
    pub fn check_passes(&self, history: &History) -> Result<(), Fault> {
        self.check_invented(history, None)
    }

    fn check_invented(
        &self,
        history: &History,
        stage: Option<&CompiledStage>,
    ) -> Result<(), Fault> {
        let _mode = FloatMode::standard();
        let tally = &mut self.0.lock().unwrap_or_else(PoisonError::into_inner).tally;
        let mut checker = Checker {
            stage,
            history,
            tally,
            work: 0,
        };
        checker.search(ALONE, true)
    }
}

impl Observer for FloatCheck {
    fn observe(
        &self,
        stage: &CompiledStage,
        waves: &[Wave],
        bindings: &Bindings,
    ) -> Result<(), Fault> {
        let Some(history) = stage.history().filter(|_| !waves.is_empty()) else {
            return Ok(());
        };
        let State {
            tally,
            stages,
            hasher,
        } = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let progress = stages.entry(stage.id()).or_default();
        progress.calls += 1;
        let plain = bindings.buffer(Space::Uniform, 0);
        let uniforms = hasher.hash_one(
            (0..plain.words().len())
                .map(|index| plain.word(index))
                .collect::<Vec<u32>>(),
        );
        let is_due = progress.calls.is_power_of_two()
            || (progress.work < WORK_BUDGET && uniforms != progress.uniforms);
        if !is_due {
            return Ok(());
        }
        progress.uniforms = uniforms;
        let mut checker = Checker {
            stage: Some(stage),
            history,
            tally,
            work: 0,
        };
        let mut sample = history.sample(Sample::choose(stage.stage(), waves, QUADS), bindings);
        let length = stage.stats().instructions.max(1) * sample.waves.len() as u64;
        sample.bindings.step_budget = bindings.step_budget.min(MAX_INTERPRETED / length);
        if Run::new(&history.original, &history.context.target, &sample).is_err() {
            checker.leave_out(0);
            return Ok(());
        }
        checker.check(&sample)?;
        if progress.calls == 1 {
            (0..EDGE_SEEDS).try_for_each(|seed| checker.check_variations(&sample, seed))?;
        }
        progress.work += checker.work;
        if progress.calls == 1 {
            checker.search(BESIDE_A_TEST, false)?;
        }
        Ok(())
    }
}

struct Checker<'a> {
    /// Where the history ends in machine code.
    stage: Option<&'a CompiledStage>,
    history: &'a History,
    tally: &'a mut Tally,
    work: u64,
}

impl Checker<'_> {
    /// Counts the steps after the first `done` as inconclusive, as the shader ran too long for them.
    fn leave_out(&mut self, done: usize) {
        let steps = self.history.changes().count() + usize::from(self.stage.is_some());
        let count = (steps - done) as u64;
        self.tally.inconclusive += count;
        self.tally.left_out += count;
    }

    /// Compares the IR from before the optimizer with what the last pass left, on inputs that reach
    /// all of both. Each step is then checked on a counterexample, on the inputs that could not be
    /// judged, and on those that reach most. A step with a user's pass or rule gets a search of its own.
    fn search(&mut self, (effort, count): (f64, usize), varies: bool) -> Result<(), Fault> {
        let history = self.history;
        // Only these passes say which operations are exact.
        let is_setup = |step: &&Step| {
            [&LOWER_RETURNS, &INLINE_FUNCTIONS, &PROPAGATE_PRECISE].contains(&step.pass)
        };
        let first = history.steps.iter().take_while(is_setup).last();
        let first = first.map_or(&history.original, |step| &step.shader);
        let interface = Interface::of_versions([&history.original, history.last()]);
        let unread_outputs = &history.context.unread_outputs;
        let may_round = history.steps.iter().any(|step| !step.notes.is_empty());
        let report = self.compare([first, history.last()], &interface, may_round, effort);
        if report.trials == 0 {
            self.leave_out(0);
        }
        let wrong = |report: &Report| report.counterexample.clone().map(|own| own.trial);
        let mut suspects = Vec::from_iter(wrong(&report));
        let is_users = |step: &Step| step.has_own_rules || !PASSES.contains(&step.pass);
        for (before, step) in history.changes() {
            if is_users(step) && history.steps.len() > 1 {
                let may_round = !step.notes.is_empty();
                let own = self.compare([before, &step.shader], &interface, may_round, effort);
                suspects.extend(wrong(&own));
            }
        }
        suspects.extend(report.suspects.into_iter().take(count));
        for trial in &suspects {
            interface.with_samples(trial, unread_outputs, |[sample, _]| self.check(sample))?;
        }
        for (index, trial) in report.corpus.iter().take(count).enumerate() {
            interface.with_samples(trial, unread_outputs, |[sample, _]| {
                self.check(sample)?;
                match index == 0 && varies {
                    true => self.check_variations(sample, 0),
                    false => Ok(()),
                }
            })?;
        }
        Ok(())
    }

    fn compare(
        &self,
        shaders: [&Shader; 2],
        interface: &Interface,
        may_round: bool,
        effort: f64,
    ) -> Report {
        let (history, mut shaders) = (self.history, shaders.map(Shader::clone));
        for shader in shaders
            .iter_mut()
            .filter(|shader| shader.functions().len() > 1)
        {
            // A shader that is too large to inline is searched with less guidance.
            _ = [&LOWER_RETURNS, &INLINE_FUNCTIONS]
                .iter()
                .try_for_each(|pass| pass.run(shader, &mut history.context.clone()).map(drop));
        }
        let comparison = Comparison {
            versions: shaders.each_ref().map(Version::ir),
            interface,
            target: &history.context.target,
            latitude: if may_round {
                Latitude::Rounding
            } else {
                Latitude::Bits
            },
            unread_outputs: &history.context.unread_outputs,
            effort,
            seed: 0,
            solver: None,
        };
        comparison.run()
    }

    /// Checks with random edge values in place of the floats, and for the first seed with special ones too.
    fn check_variations(&mut self, sample: &Sample, seed: u64) -> Result<(), Fault> {
        let original = &self.history.original;
        with_edge_values(original, sample, SPECIAL_SEEDS + seed, |sample| {
            self.check(sample)
        })?;
        if seed == 0 {
            self.check_specials(sample)?;
        }
        Ok(())
    }

    /// Gives each float NaN, -0 and their like in turn. That takes many sets, so the passes are
    /// looked at only where the machine code differs from the source.
    fn check_specials(&mut self, sample: &Sample) -> Result<(), Fault> {
        let (history, original) = (self.history, &self.history.original);
        let target = &history.context.target;
        let small = history.sample(
            Sample::choose(original.stage, &sample.waves, 1),
            &sample.bindings,
        );
        (0..SPECIAL_SEEDS).try_for_each(|seed| {
            with_edge_values(original, &small, seed, |sample| {
                let Ok(run) = Run::new(original, target, sample) else {
                    self.leave_out(0);
                    return Ok(());
                };
                let agrees = |stage: &CompiledStage| {
                    judge_engine((original, &run), stage.engine(), target, sample).verdict
                        < Verdict::Miscompile
                };
                if self.stage.is_some_and(agrees) {
                    Ok(())
                } else {
                    self.check(sample)
                }
            })
        })
    }

    fn check(&mut self, sample: &Sample) -> Result<(), Fault> {
        let history = self.history;
        // A loop that never ends is for the real run to report.
        let Ok(mut run) = Run::new(&history.original, &history.context.target, sample) else {
            self.leave_out(0);
            return Ok(());
        };
        for (index, (before, step)) in history.changes().enumerate() {
            let (judgement, next) = history.judge_step((before, &run), step, sample);
            self.tally.count(judgement.verdict);
            if judgement.verdict == Verdict::Miscompile {
                let (position, choice) = self.blame((before, &run), step, &judgement, sample);
                return Err(self.report(step.pass.name, choice, position, &judgement, sample));
            }
            let Some(next) = next else {
                self.leave_out(index + 1);
                return Ok(());
            };
            self.work += next.outcome.instructions * sample.waves.len() as u64
                + sample.saved_words() as u64 / 256;
            run = next;
        }
        let Some(stage) = self.stage else {
            return Ok(());
        };
        let (last, target) = ((history.last(), &run), &history.context.target);
        let judgement = judge_engine(last, stage.engine(), target, sample);
        self.tally.count(judgement.verdict);
        if judgement.verdict < Verdict::Miscompile {
            return Ok(());
        }
        let is_code_right = judge_engine(last, &*stage.code().portable(), target, sample).verdict
            < Verdict::Miscompile;
        let position = judgement
            .witness
            .map(|witness| witness.position)
            .unwrap_or_default();
        Err(self.report(
            if is_code_right { "jit" } else { "backend" },
            None,
            position,
            &judgement,
            sample,
        ))
    }

    /// The place of a miscompile, and the rewrite there if the pass has noted one.
    fn blame(
        &self,
        before: (&Shader, &Run),
        step: &Step,
        judgement: &Judgement,
        sample: &Sample,
    ) -> (Position, Option<&'static str>) {
        let history = self.history;
        let positions = step.positions();
        let is_right = |&bound: &Position| {
            let partial = history.replay(before.0, step, bound);
            history.judge(before, &partial, true, sample).0.verdict < Verdict::Miscompile
        };
        if let Some(&position) = positions[..positions.partition_point(is_right)].last() {
            let note = step.notes.iter().find(|note| note.position == position);
            return (position, note.map(|note| note.choice));
        }
        let Some(witness) = judgement.witness else {
            return Default::default();
        };
        let departure = Run::first_departure(
            [before.0, &step.shader],
            &history.context.target,
            sample,
            witness.lane,
        );
        (departure.unwrap_or(witness.position), None)
    }

    fn report(
        &self,
        culprit: &str,
        choice: Option<&str>,
        position: Position,
        judgement: &Judgement,
        sample: &Sample,
    ) -> Fault {
        let mut text = format!("miscompile in {culprit}");
        if let Some(choice) = choice {
            _ = write!(text, " ({choice})");
        }
        if position.line > 0 {
            _ = write!(text, " at line {}", position.line);
        }
        _ = write!(
            text,
            " of the {} shader: {}",
            self.history.original.stage, judgement.reason
        );
        let original = &self.history.original;
        if let Some(Difference {
            output,
            before,
            after,
            size,
            is_unwritten,
            ..
        }) = judgement.witness
        {
            let [before, after] = [before, after].map(|bits| show_bits(bits, size));
            let after = if is_unwritten { "unwritten" } else { &after };
            _ = write!(
                text,
                "\n  {} was {before} and is {after}",
                names::output(original, output)
            );
        }
        let lane = judgement.witness.map_or(0, |witness| witness.lane);
        let inputs = nir_verify::inputs_read(original, &self.history.context.target, sample, lane);
        for input in inputs.iter().take(MAX_SHOWN) {
            _ = write!(text, "\n  with {} = {}", input.name, input.value);
        }
        match inputs.len() {
            0 => text += "\n  whatever the inputs",
            count if count > MAX_SHOWN => {
                _ = write!(text, "\n  and {} more inputs", count - MAX_SHOWN)
            }
            _ => {}
        }
        Fault::Miscompile(text)
    }
}

/// Values have no types, so both readings are shown.
fn show_bits(bits: u64, size: u8) -> String {
    match size {
        16 | 32 => format!("{:?} ({bits:#x})", float::decode(bits, size) as f32),
        64 => format!("{:?} ({bits:#x})", f64::from_bits(bits)),
        _ => bits.to_string(),
    }
}
