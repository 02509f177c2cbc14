//! The search for inputs on which two shaders differ.
//!
//! Each trial runs both and is judged. From the record of its runs, [`steer`] works out trials that
//! turn a comparison or a branch in a way that none has yet. Other trials are random changes of one
//! that had a rare feature, above all in code that only one of the shaders has. Where little has
//! changed, chains of trials [`follow`] the change to a result. A result that changes even
//! without rounding is followed towards the end of its permitted error.

mod changes;
mod coverage;
mod follow;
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
use follow::Follower;
pub(crate) use runner::{Outcome, Runner};
use steer::steered;
use values::{Style, Values};

/// However long the runs are, this many trials are made.
const MIN_TRIALS: u32 = 12;

/// A search that follows a change may take this many times its budget, while it makes progress or
/// has made fewer trials than this.
const MAX_OVERTIME: u64 = 4;
const MIN_FOLLOWED_TRIALS: f64 = 400.0;

/// How often a feature is aimed at before the search gives up on it for a while.
const ATTEMPTS: u8 = 3;

/// The steered trials that may wait.
const MAX_WAITING: usize = 512;

/// The trials that are kept for a closer look, as they could not be judged.
const MAX_SUSPECTS: usize = 16;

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
    /// The undecided trials, with the number of their new features.
    suspects: Vec<(usize, Trial)>,
    follower: Option<Follower<'a>>,
    /// The recent trial with the most drift, and that drift.
    drifting: Option<(Rc<Parent>, f64)>,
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

    /// Searches without a solver, and says only whether that has shown a miscompile.
    pub fn finds_miscompile(&self) -> bool {
        Search::new(self).run(self.budget()).is_some()
    }

    /// Searches, and gives the verdict.
    pub fn run(&self) -> Report {
        let shaders = self.versions.map(|version| version.shader);
        let mut search = Search::new(self);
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
            suspects: search.suspects.drain(..).map(|(_, trial)| trial).collect(),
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
        // A long run costs much at each step of a float check, and leaves no room for variations.
        search.corpus.sort_by_key(|(features, branches, trial)| {
            (
                runner::is_long(trial),
                std::cmp::Reverse((*branches, *features)),
            )
        });
        report.corpus = search.corpus.into_iter().map(|(.., trial)| trial).collect();
        report
    }
}

impl<'a> Search<'a> {
    fn new(comparison: &'a Comparison<'a>) -> Self {
        let shaders = comparison.versions.map(|version| version.shader);
        let changes = changes::changes(shaders);
        let follower = Follower::new(shaders, &changes);
        let [first, second] = changes;
        let side = |index: usize, changes| {
            let coverage = Coverage::new(shaders[index].entry(), changes);
            Side {
                attempts: vec![0; coverage.hits.len()],
                holders: vec![None; coverage.hits.len()],
                coverage,
                seen: Default::default(),
            }
        };
        Self {
            runner: Runner::new(comparison),
            random: SmallRng::seed_from_u64(comparison.seed),
            values: Values::new(comparison.versions),
            sides: [side(0, first), side(1, second)],
            waiting: VecDeque::new(),
            corpus: Vec::new(),
            suspects: Vec::new(),
            follower,
            drifting: None,
        }
    }

    fn goes_on(&self, budget: u64) -> bool {
        let Runner { work, trials, .. } = self.runner;
        let is_promising = |follower: &Follower| {
            let is_short = f64::from(trials) < MIN_FOLLOWED_TRIALS * self.runner.comparison.effort;
            work < MAX_OVERTIME * budget && (is_short || work < 2 * follower.last_progress)
        };
        work < budget
            || (trials < MIN_TRIALS && self.runner.may_go_on())
            || self.follower.as_ref().is_some_and(is_promising)
    }

    /// Gives the first trial that shows a miscompile.
    fn run(&mut self, budget: u64) -> Option<Outcome> {
        let (mut count, mut forgiven, mut chained) = (0u32, 256, None);
        while self.goes_on(budget) {
            count += 1;
            if count == forgiven {
                // Another path may lead where the earlier ones did not.
                self.sides.iter_mut().for_each(|side| side.attempts.fill(0));
                forgiven += forgiven / 2;
            }
            let trial = chained.take().unwrap_or_else(|| self.next_trial(count));
            let outcome = self.runner.attempt(trial);
            match &outcome {
                Some(own) if own.judgement.verdict == Verdict::Miscompile => return outcome,
                Some(own) => self.learn(own, count),
                None => {}
            }
            if let Some(follower) = &mut self.follower {
                let (runner, random) = (&mut self.runner, &mut self.random);
                chained = follower.next(outcome.as_ref(), runner, &self.values, random);
            }
            // Without inputs, only the bits of undefined values can differ from trial to trial.
            if self.runner.interface().cell_count() == 0 && self.runner.trials >= MIN_TRIALS {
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
        if let Some((parent, drift)) = &mut self.drifting
            && random.random_ratio(1, 4)
        {
            // It fades, so that a dead end makes way for another trial.
            *drift *= 0.9;
            let mut trial = parent.trial.clone();
            let changes = [
                Values::rescale,
                Values::rescale,
                Values::shorten,
                Values::mutate,
            ];
            changes[random.random_range(0..4)](
                &self.values,
                interface,
                &mut trial,
                &parent.read,
                random,
            );
            return trial;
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
        if outcome.judgement.verdict == Verdict::Inconclusive {
            let place = self
                .suspects
                .partition_point(|&(own, _)| own >= new_features);
            self.suspects
                .insert(place, (new_features, outcome.trial.clone()));
            self.suspects.truncate(MAX_SUSPECTS);
        }
        let drift = outcome.judgement.drift;
        if drift > self.drifting.as_ref().map_or(0.0, |&(_, most)| most) {
            self.drifting = Some((parent, drift));
        }
        if new_features == 0 && self.waiting.len() >= MAX_WAITING / 8 {
            return;
        }
        for (index, (graph, _)) in runs.iter().enumerate() {
            for (goal, is_urgent) in self.choose_goals(index, graph, new_features > 0) {
                let (runner, random) = (&mut self.runner, &mut self.random);
                match steered(
                    runner,
                    (&outcome.trial, graph),
                    &[goal.aim],
                    Vec::new(),
                    random,
                ) {
                    Some(trial) if is_urgent => self.waiting.push_front(trial),
                    Some(trial) => self.waiting.push_back(trial),
                    None => {}
                }
                self.waiting.truncate(MAX_WAITING);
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
