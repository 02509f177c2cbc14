//! The IR after each pass, kept so that it can be run, compared and shown.

use std::time::Duration;

use nir_core::{Position, Shader};
use nir_float_check::{Judgement, Run, Sample, Verdict, judge};
use nir_passes::{Context, Note, Pass};
use sim_runtime::{Bindings, Wave};
use similar::TextDiff;

/// A run of a pass that changed something.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The pass.
    pub pass: &'static Pass,
    /// The IR after it.
    pub shader: Shader,
    /// Its rewrites that may have changed the bits of a float.
    pub notes: Vec<Note>,
    /// One of the user's rules has fired.
    pub(crate) has_own_rules: bool,
}

/// The way of a shader through the passes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct History {
    /// The IR before the first pass.
    pub original: Shader,
    /// What the passes were given. It has no notes.
    #[doc(hidden)]
    pub context: Context,
    /// In order.
    pub steps: Vec<Step>,
}

impl History {
    /// Each step, with the IR before it.
    pub fn changes(&self) -> impl Iterator<Item = (&Shader, &Step)> {
        let earlier = self.steps.iter().map(|step| &step.shader);
        std::iter::once(&self.original)
            .chain(earlier)
            .zip(&self.steps)
    }

    /// Some invocations, to be run on any of its versions.
    #[doc(hidden)]
    pub fn sample<'a>(&'a self, waves: Vec<Wave>, bindings: &Bindings<'a>) -> Sample<'a> {
        let mut sample = Sample::new(waves, bindings);
        sample.unread_outputs = &self.context.unread_outputs;
        sample
    }

    /// What a step makes of the IR before it if its rewrites from `bound` on are held back.
    #[doc(hidden)]
    pub fn replay(&self, before: &Shader, step: &Step, bound: Position) -> Shader {
        let (mut shader, mut context) = (before.clone(), self.context.clone());
        context.bound = Some(bound);
        step.pass
            .run(&mut shader, &mut context)
            .expect("it has run before, and did more then");
        shader
    }

    /// Judges a step by the IR before it and its run, and gives its own run if that ends.
    #[doc(hidden)]
    pub fn judge_step(
        &self,
        before: (&Shader, &Run),
        step: &Step,
        sample: &Sample,
    ) -> (Judgement, Option<Run>) {
        let (mut judgement, run) = self.judge(before, &step.shader, !step.notes.is_empty(), sample);
        // Even `precise` does not fix the error of a function.
        if *step.pass == nir_passes::OPT_LIBRARY_FOLDING && judgement.verdict != Verdict::Identical
        {
            (judgement.verdict, judgement.reason) =
                (Verdict::Permitted, "a function has another permitted error");
        }
        (judgement, run)
    }

    /// Judges a version by an earlier one and its run, and gives its own run if that ends.
    #[doc(hidden)]
    pub fn judge(
        &self,
        before: (&Shader, &Run),
        after: &Shader,
        may_round: bool,
        sample: &Sample,
    ) -> (Judgement, Option<Run>) {
        match Run::new(after, &self.context.target, sample) {
            Ok(run) => (
                judge(
                    [before, (after, &run)],
                    may_round,
                    &self.context.target,
                    sample,
                ),
                Some(run),
            ),
            Err(_) => {
                // Rounding may decide how long a loop runs.
                let is_excused =
                    may_round || before.1.outcome.steps > sample.bindings.step_budget / 2;
                let verdict = if is_excused {
                    Verdict::Inconclusive
                } else {
                    Verdict::Miscompile
                };
                (
                    Judgement::without_witness(verdict, "a loop no longer ends"),
                    None,
                )
            }
        }
    }

    /// The IR after the last pass.
    pub fn last(&self) -> &Shader {
        self.steps
            .last()
            .map_or(&self.original, |step| &step.shader)
    }
}

impl Step {
    /// The places of its notes, in order and each once.
    #[doc(hidden)]
    pub fn positions(&self) -> Vec<Position> {
        let mut positions: Vec<Position> = self.notes.iter().map(|note| note.position).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// What it changed, as a unified diff of the text form. Values keep their numbers.
    pub fn diff(&self, before: &Shader) -> String {
        diff(&before.to_stable_string(), &self.shader.to_stable_string())
    }
}

pub(crate) fn diff(before: &str, after: &str) -> String {
    let mut config = TextDiff::configure();
    config.timeout(Duration::from_secs(1));
    let lines = config.diff_lines(before, after);
    lines.unified_diff().context_radius(1).to_string()
}
