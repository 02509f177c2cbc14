//! The search for inputs on which two shaders differ.
//!
//! Each trial runs both and is judged. From the record of its runs, [`steer`] works out trials that
//! turn a comparison or a branch in a way that none has yet. Other trials are random changes of one
//! that had a rare feature, above all in code that only one of the shaders has.

mod coverage;
pub(crate) mod graph;
mod invert;
mod runner;
mod shrink;
mod steer;
mod values;

use std::collections::VecDeque;
use std::rc::Rc;

use nir_core::Target;
use nir_float_check::{Latitude, Verdict, Version};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::interface::{Interface, Trial};
use crate::report::Report;
use crate::{Solver, proof};
use coverage::{Coverage, Goal};
pub(crate) use runner::{Outcome, Runner};
use steer::Slice;
use values::{Style, Values};

/// However long the runs are, this many trials are made.
const MIN_TRIALS: u32 = 12;

/// How often a feature is aimed at before the search gives up on it for a while.
const ATTEMPTS: u8 = 3;

/// The steered trials that may wait.
const MAX_WAITING: usize = 512;

/// What to compare, and how hard to try.
#[derive(Clone, Copy)]
pub struct Comparison<'a> {
    /// The first shader and the second. They are of one stage, and have no calls.
    pub versions: [Version<'a>; 2],
    /// Their inputs.
    pub interface: &'a Interface,
    /// The GPU that runs them.
    pub target: &'a Target,
    /// How far the second may depart from the first.
    pub latitude: Latitude,
    /// Output words that do not count.
    pub unread_outputs: &'a [u16],
    /// A factor on the length of the search.
    pub effort: f64,
    /// Chooses the random inputs.
    pub seed: u64,
    /// Tries for a proof once the search has found nothing.
    pub solver: Option<&'a Solver>,
}

/// A trial, and the cells that its runs have read.
struct Parent {
    trial: Trial,
    read: Vec<u32>,
}

/// What the search knows about one shader.
struct Side {
    coverage: Coverage,
    /// For each feature, how often it has been aimed at.
    attempts: Vec<u8>,
    /// For each feature, a trial that has it.
    holders: Vec<Option<Rc<Parent>>>,
    /// The features that have been seen; and those of them that belong to changed code.
    seen: [Vec<usize>; 2],
}

struct Search<'a> {
    runner: Runner<'a>,
    random: SmallRng,
    values: Values,
    sides: [Side; 2],
    waiting: VecDeque<Trial>,
    /// The trials that had new features, with the number of those and of new branches.
    corpus: Vec<(usize, usize, Trial)>,
}

impl Comparison<'_> {
    /// The operations that the search may run. A larger shader has more paths, and each takes longer.
    fn budget(&self) -> u64 {
        let function = self.versions[0].shader.entry();
        let scalars = function
            .all_insts()
            .map(|inst| f64::from(function[inst].shape.components));
        let size = scalars.sum::<f64>().min(8000.0);
        (self.effort * (1.2e6 + size * (4000.0 + size))) as u64
    }

    /// Searches, and gives the verdict.
    pub fn run(&self) -> Report {
        let shaders = self.versions.map(|version| version.shader);
        let [first, second] = coverage::changed_instructions(shaders);
        let side = |index: usize, changed| {
            let coverage = Coverage::new(shaders[index].entry(), changed);
            Side {
                attempts: vec![0; coverage.hits.len()],
                holders: vec![None; coverage.hits.len()],
                coverage,
                seen: Default::default(),
            }
        };
        let mut search = Search {
            runner: Runner::new(self),
            random: SmallRng::seed_from_u64(self.seed),
            values: Values::new(self.versions),
            sides: [side(0, first), side(1, second)],
            waiting: VecDeque::new(),
            corpus: Vec::new(),
        };
        let mut wrong = search.run(self.budget());
        let mut is_proved = false;
        if let (None, Some((_, _, start))) = (&wrong, search.corpus.first()) {
            match proof::attempt(&mut search.runner, start.clone(), self.solver) {
                proof::Proof::Equal => is_proved = true,
                proof::Proof::Refuted(outcome) => wrong = Some(*outcome),
                proof::Proof::Unknown => {}
            }
        }
        let (verdict, reason) = search.runner.verdict();
        let mut report = Report {
            verdict,
            reason,
            is_proved,
            trials: search.runner.trials,
            counterexample: None,
            unreached: Default::default(),
            corpus: Vec::new(),
        };
        if is_proved {
            report.verdict = verdict.min(Verdict::Permitted);
            report.reason = "every defined result keeps its bits, for all inputs".to_owned();
        }
        match wrong {
            Some(outcome) => {
                let outcome = shrink::shrink(&mut search.runner, outcome);
                report.refute(self.interface, outcome);
            }
            None => {
                report.unreached =
                    [0, 1].map(|side| search.sides[side].coverage.unreached(shaders[side].entry()))
            }
        }
        report.weigh_interface(self.interface);
        search
            .corpus
            .sort_by_key(|&(features, branches, _)| std::cmp::Reverse((branches, features)));
        report.corpus = search.corpus.into_iter().map(|(.., trial)| trial).collect();
        report
    }
}

impl Search<'_> {
    /// Gives the first trial that shows a miscompile.
    fn run(&mut self, budget: u64) -> Option<Outcome> {
        let (mut count, mut forgiven) = (0u32, 256);
        while self.runner.work < budget
            || (self.runner.trials < MIN_TRIALS && self.runner.may_go_on())
        {
            count += 1;
            if count == forgiven {
                // Another path may lead where the earlier ones did not.
                self.sides.iter_mut().for_each(|side| side.attempts.fill(0));
                forgiven += forgiven / 2;
            }
            let trial = self.next_trial(count);
            let Some(outcome) = self.runner.attempt(trial) else {
                continue;
            };
            if outcome.judgement.verdict == Verdict::Miscompile {
                return Some(outcome);
            }
            self.learn(&outcome, count);
            // Without inputs, only the bits of undefined values can differ from trial to trial.
            if self.runner.interface().cell_count() == 0 && count >= MIN_TRIALS {
                break;
            }
        }
        None
    }

    fn next_trial(&mut self, count: u32) -> Trial {
        let (interface, random) = (self.runner.interface(), &mut self.random);
        if count == 1 {
            return self.values.trial(interface, Style::PLAIN, random);
        }
        if random.random_ratio(2, 3)
            && let Some(trial) = self.waiting.pop_front()
        {
            return trial;
        }
        let side = &self.sides[random.random_range(0..2)];
        let features =
            &side.seen[usize::from(!side.seen[1].is_empty() && random.random_ratio(2, 3))];
        let contenders = (0..4).filter_map(|_| features.choose(random).copied());
        let rare = contenders.min_by_key(|&feature| side.coverage.hits[feature]);
        match rare.and_then(|feature| side.holders[feature].as_ref()) {
            Some(parent) if count > 6 && random.random_ratio(3, 4) => {
                let mut trial = parent.trial.clone();
                self.values
                    .mutate(interface, &mut trial, &parent.read, random);
                trial
            }
            _ => self.values.trial(interface, Style::random(random), random),
        }
    }

    /// Counts a trial's features, and works out trials that go on from it.
    fn learn(&mut self, outcome: &Outcome, count: u32) {
        let Some(runs) = &outcome.runs else { return };
        let parent = Rc::new(Parent {
            trial: outcome.trial.clone(),
            read: outcome.cells_read(self.runner.interface(), None),
        });
        let (mut new_features, mut new_branches) = (0, 0);
        for (side, (graph, run)) in self.sides.iter_mut().zip(runs) {
            for feature in side.coverage.add(graph, run, count) {
                let hits = side.coverage.hits[feature];
                if hits == 1 {
                    new_features += 1;
                    new_branches += usize::from(side.coverage.is_branch(feature));
                    side.seen[0].push(feature);
                    side.seen[1].extend(side.coverage.is_changed(feature).then_some(feature));
                }
                if hits < 4 || (feature as u32 ^ count).is_multiple_of(8) {
                    side.holders[feature] = Some(parent.clone());
                }
            }
        }
        if new_features > 0 || self.corpus.is_empty() {
            self.corpus
                .push((new_features, new_branches, outcome.trial.clone()));
        }
        for (index, (graph, _)) in runs.iter().enumerate() {
            for (goal, is_urgent) in self.choose_goals(index, graph, new_features > 0) {
                let interface = self.runner.interface();
                let mut slice = Slice::new(graph, goal.probe, goal.outcome);
                let is_solved = slice.solve(
                    |cell| interface.slot_of(cell as usize).is_float(),
                    &mut self.random,
                );
                self.runner.work += slice.work;
                if !is_solved || self.waiting.len() >= MAX_WAITING {
                    continue;
                }
                let mut trial = outcome.trial.clone();
                for (cell, bits) in slice.changes {
                    interface
                        .slot_of(cell as usize)
                        .set(&mut trial.cells, cell as usize, bits);
                }
                // A quad that parts has no derivatives.
                if interface.has_quads && self.random.random() {
                    interface.flatten(&mut trial, goal.lane.into());
                }
                match is_urgent {
                    true => self.waiting.push_front(trial),
                    false => self.waiting.push_back(trial),
                }
            }
        }
    }

    /// Goals that no trial has reached, and while few trials wait, some that have been reached too.
    /// A goal is urgent if it is in changed code, or a new branch.
    fn choose_goals(
        &mut self,
        index: usize,
        graph: &graph::Graph,
        is_novel: bool,
    ) -> Vec<(Goal, bool)> {
        let Side {
            coverage, attempts, ..
        } = &mut self.sides[index];
        // New goals in changed code, new branches, other new goals, old ones in changed code, and the rest.
        let mut classes: [Vec<Goal>; 5] = Default::default();
        let is_idle = self.waiting.len() < 4;
        coverage.for_each_goal(graph, |goal| {
            let is_new = coverage.hits[goal.feature] == 0 && attempts[goal.feature] < ATTEMPTS;
            let class = match (is_new, coverage.is_changed(goal.feature)) {
                (true, true) => 0,
                (true, false) => 2 - usize::from(coverage.is_branch(goal.feature)),
                (false, is_changed) if is_idle => 4 - usize::from(is_changed),
                _ => return,
            };
            classes[class].push(goal);
        });
        let mut coin = |odds| usize::from(self.random.random_ratio(1, odds));
        let counts = match is_novel {
            true => [3, 3, 2, 0, 0],
            false => [1, 1, coin(2), coin(4), coin(4)],
        };
        let mut chosen: Vec<(Goal, bool)> = Vec::new();
        for (class, (goals, count)) in classes.iter().zip(counts).enumerate() {
            for &goal in (0..count).filter_map(|_| goals.choose(&mut self.random)) {
                if chosen
                    .iter()
                    .all(|(other, _)| other.feature != goal.feature)
                {
                    attempts[goal.feature] = attempts[goal.feature].saturating_add(1);
                    chosen.push((goal, class < 2));
                }
            }
        }
        chosen
    }
}
