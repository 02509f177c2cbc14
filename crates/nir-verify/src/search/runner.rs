//! Runs and judges trials, and keeps the score.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use nir_float_check::{
    Finding, Judge, Judgement, Latitude, Leeway, Output, Run, Sample, Side, Verdict,
};

use super::Comparison;
use super::graph::{Graph, Kind, Recorder};
use crate::interface::{Interface, Role, Trial};

/// The loop iterations that a trial gets at first. Invented inputs often make a loop endless.
const FIRST_STEP_BUDGET: u64 = 200;

/// How many operations a run may take at most. A shader that needs more cannot be checked.
const MAX_WORK: u64 = 1 << 25;

/// How many trials that ran out of steps are run again with more.
const LONG_RUNS: u32 = 3;

/// The most iterations that a loop is given because its bound is that near.
const MAX_REACH: f64 = 4096.0;

/// What it costs to set a trial up, in operations.
const OVERHEAD: u64 = 300;

/// Machine code takes more than one step for a long loop body.
fn budget_for(steps: u64) -> u64 {
    64 * steps + 1024
}

/// Whether a trial that has run took many loop iterations.
pub fn is_long(trial: &Trial) -> bool {
    trial.step_budget > budget_for(FIRST_STEP_BUDGET / 2)
}

/// A trial whose first shader has finished.
pub struct Outcome {
    pub trial: Trial,
    pub judgement: Judgement,
    /// `None` if the second shader has not.
    pub runs: Option<[(Graph, Run); 2]>,
}

impl Outcome {
    /// One cell of each slot that either shader has read, in one lane or in any.
    pub fn cells_read(&self, interface: &Interface, lane: Option<usize>) -> Vec<u32> {
        let Some(runs) = &self.runs else {
            let slots = interface.slots.iter().filter(|slot| slot.cell_count() > 0);
            return slots.map(|slot| slot.first as u32).collect();
        };
        let mut is_read = vec![false; interface.cell_count()];
        for node in runs.iter().flat_map(|(graph, _)| &graph.nodes) {
            if let Kind::Cell(cell) | Kind::Texel(cell) = node.kind
                && let slot = interface.slot_of(cell as usize)
                && lane.is_none_or(|lane| lane == usize::from(node.lane) || node.is_common)
            {
                is_read[slot.first] = true;
            }
        }
        // A query of its size reads a texture too.
        for slot in interface
            .slots
            .iter()
            .filter(|slot| matches!(slot.role, Role::Texture(..)))
        {
            is_read[slot.first] = true;
        }
        (0..)
            .zip(is_read)
            .filter_map(|(cell, is_read)| is_read.then_some(cell))
            .collect()
    }
}

/// A run that has used up its steps.
struct Unfinished {
    work: u64,
    /// How far the nearest of its last conditions was from flipping, if a loop could cover that.
    distance: Option<f64>,
}

/// What the trials have found about one result.
#[derive(Default)]
struct Score {
    /// It was defined, and right.
    settled: u32,
    undecided: u32,
    unconstrained: u32,
    example: Option<Output>,
}

pub struct Runner<'a> {
    pub comparison: &'a Comparison<'a>,
    /// The operations that have run.
    pub work: u64,
    /// The trials in which the first shader has finished.
    pub trials: u32,
    unfinished: u32,
    /// The part of the work that went into following a loop to a bound in sight.
    long_work: u64,
    /// The trials in which only the second shader ran out of steps, perhaps rightly.
    stalled: u32,
    step_budget: u64,
    has_changed_bits: bool,
    scores: BTreeMap<Output, Score>,
    leeway: OnceCell<Leeway>,
}

/// The result of which an output is one lane's or one element's instance.
fn family(output: Output) -> Output {
    match output {
        Output::Word { word, .. } => Output::Word { lane: 0, word },
        Output::Storage { slot, .. } => Output::Storage { slot, offset: 0 },
        Output::Texel { unit, channel, .. } => Output::Texel {
            unit,
            at: [0; 4],
            channel,
        },
        Output::Discard { .. } => Output::Discard { lane: 0 },
    }
}

impl<'a> Runner<'a> {
    pub fn new(comparison: &'a Comparison<'a>) -> Self {
        Self {
            comparison,
            work: 0,
            trials: 0,
            unfinished: 0,
            long_work: 0,
            stalled: 0,
            step_budget: FIRST_STEP_BUDGET,
            has_changed_bits: false,
            scores: BTreeMap::new(),
            leeway: OnceCell::new(),
        }
    }

    pub fn interface(&self) -> &'a Interface {
        self.comparison.interface
    }

    /// Whether it is worth going past the budget for a few trials that finish.
    pub fn may_go_on(&self) -> bool {
        self.work < (2.0 * MAX_WORK as f64 * self.comparison.effort.min(1.0)) as u64
    }

    /// Runs one side.
    fn record(
        &mut self,
        side: usize,
        sample: &Sample,
        trial: &Trial,
        steps: u64,
    ) -> Result<(Graph, Run), Unfinished> {
        let Comparison {
            versions,
            interface,
            target,
            ..
        } = *self.comparison;
        let mut recorder = Recorder::new(
            (interface, side),
            versions[side].dialect,
            (sample, &trial.cells),
        );
        let outcome = sample.trace_within(steps, versions[side].shader, target, &mut recorder);
        let work =
            recorder.marker.trail.work + steps.min(outcome.as_ref().map_or(steps, |own| own.steps));
        self.work += work;
        match outcome {
            Ok(outcome) => Ok((recorder.graph, recorder.marker.finish(outcome))),
            Err(_) => Err(Unfinished {
                work,
                distance: recorder.graph.distance_to_turn(MAX_REACH),
            }),
        }
    }

    /// Runs the first shader, with more steps if it seems to need them.
    fn record_first(&mut self, sample: &Sample, trial: &Trial) -> Option<(Graph, Run)> {
        let mut steps = self.step_budget.max(trial.step_budget / 32);
        loop {
            let Unfinished { work, distance } = match self.record(0, sample, trial, steps) {
                Ok(run) => {
                    // If no shorter run has finished, the loops are long whatever the inputs.
                    if self.trials == 0 && steps > self.step_budget {
                        self.step_budget = 2 * run.1.outcome.steps;
                    }
                    return Some(run);
                }
                Err(unfinished) => unfinished,
            };
            self.unfinished += 1;
            if let Some(distance) = distance.filter(|_| steps == self.step_budget)
                && 2 * self.long_work <= self.work
            {
                let more = 2 * distance as u64 + steps;
                let cost = work * more / steps;
                if cost < MAX_WORK / 16 {
                    (self.long_work, steps) = (self.long_work + cost, steps + more);
                    continue;
                }
            }
            let is_stuck = self.trials == 0 && self.unfinished > 2 * LONG_RUNS && self.may_go_on();
            let is_worth_a_try = self.unfinished <= 2 * LONG_RUNS && steps == self.step_budget;
            if !(is_stuck || is_worth_a_try) || 8 * work > MAX_WORK {
                return None;
            }
            steps *= 8;
        }
    }

    /// Runs the second shader, which may have more loops than the first.
    fn record_second(
        &mut self,
        sample: &Sample,
        trial: &Trial,
        first: &Run,
    ) -> Option<(Graph, Run)> {
        let steps = 4 * first.outcome.steps + self.step_budget;
        self.record(1, sample, trial, steps).ok().or_else(|| {
            // An endless loop is reported at once, so only a few such runs are ever made.
            let is_cheap = self.stalled < LONG_RUNS || !self.excuses_any(first);
            let patience = steps.max(4096) * 16;
            is_cheap.then(|| self.record(1, sample, trial, patience).ok())?
        })
    }

    fn excuses_any(&self, first: &Run) -> bool {
        (first.trail.all_doubts()).intersects(nir_float_check::Marks::UNCONSTRAINED)
    }

    /// Runs a trial and judges it, unless the first shader does not finish.
    pub fn attempt(&mut self, mut trial: Trial) -> Option<Outcome> {
        let Comparison {
            versions,
            interface,
            target,
            latitude,
            unread_outputs,
            ..
        } = *self.comparison;
        self.work +=
            OVERHEAD + (interface.cell_count() / 2 + 200 * interface.resources.len()) as u64;
        let mut findings = Vec::new();
        let (judgement, runs, steps) =
            interface.with_samples(&trial, unread_outputs, |samples| {
                let first = self.record_first(samples[0], &trial)?;
                let second = self.record_second(samples[1], &trial, &first.1);
                let runs = [&first.1, second.as_ref().map_or(&first.1, |(_, run)| run)];
                let judge = Judge {
                    sides: [0, 1].map(|side| Side {
                        version: versions[side],
                        sample: samples[side],
                        run: runs[side],
                    }),
                    latitude,
                    target,
                    correspondence: interface,
                    leeway: &self.leeway,
                };
                let judgement = match &second {
                    Some(_) => judge.judge(&mut |output, finding| findings.push((output, finding))),
                    None if judge.is_path_certain() => {
                        Judgement::without_witness(Verdict::Miscompile, "a loop no longer ends")
                    }
                    None => {
                        self.stalled += 1;
                        Judgement::without_witness(
                            Verdict::Inconclusive,
                            "a loop may no longer end",
                        )
                    }
                };
                let steps = runs[0].outcome.steps.max(runs[1].outcome.steps);
                Some((judgement, second.map(|second| [first, second]), steps))
            })?;
        (findings.into_iter()).for_each(|(output, finding)| self.count(output, finding));
        self.trials += 1;
        self.work += 2 * judgement.work;
        trial.step_budget = budget_for(steps);
        Some(Outcome {
            trial,
            judgement,
            runs,
        })
    }

    fn count(&mut self, output: Output, finding: Finding) {
        let score = self.scores.entry(family(output)).or_default();
        self.has_changed_bits |= !matches!(finding, Finding::Same | Finding::SameButUndefined);
        match finding {
            Finding::Same | Finding::Within => score.settled += 1,
            Finding::Undecided => score.undecided += 1,
            Finding::Unconstrained => score.unconstrained += 1,
            Finding::SameButUndefined | Finding::Undefined | Finding::Wrong(_) => return,
        }
        score.example.get_or_insert(output);
    }

    /// The verdict if no trial has shown a miscompile.
    ///
    /// The search seeks out the edges of comparisons, where the permitted error decides. So a few
    /// undecided trials say nothing, but a result that is seldom decided has not been checked.
    pub fn verdict(&self) -> (Verdict, String) {
        if self.trials == 0 {
            return (
                Verdict::Inconclusive,
                "the first shader ran too long on every input".to_owned(),
            );
        }
        if 2 * self.stalled > self.trials {
            return (
                Verdict::Inconclusive,
                "the second shader ran too long on most inputs".to_owned(),
            );
        }
        for score in self.scores.values() {
            let name = || {
                crate::report::result_name(self.interface(), score.example.expect("it was counted"))
            };
            if score.undecided > 3 * score.settled {
                let why = "and on most inputs the permitted error is too wide to judge it";
                return (Verdict::Inconclusive, format!("{} changes, {why}", name()));
            }
            if score.unconstrained > 0 && score.settled == 0 {
                let why = "and no input was found for which the first shader defines it";
                return (Verdict::Inconclusive, format!("{} changes, {why}", name()));
            }
        }
        let (verdict, reason) = match (self.has_changed_bits, self.comparison.latitude) {
            (false, _) => (Verdict::Identical, "no result has changed"),
            (true, Latitude::Bits) => (Verdict::Permitted, "only undefined results have changed"),
            (true, _) => (
                Verdict::Permitted,
                "results change only as the specifications allow",
            ),
        };
        (verdict, reason.to_owned())
    }
}
