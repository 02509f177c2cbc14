//! Follows a small change through a shader, as test generation for circuits follows a fault.
//!
//! A chain of trials first reaches the changed code, then makes it compute something else than the
//! other shader, and then carries that difference to a result, one obstacle at a time. Each trial
//! that has carried it to a new instruction starts later chains.

mod aims;
mod difference;
mod route;

use nir_core::{Block, Function, Inst, Op, Shader};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::changes::Change;
use super::graph::Graph;
use super::runner::{Outcome, Runner};
use super::steer::steered;
use super::values::Values;
use crate::interface::Trial;
use aims::{Step, choose_step, held_cells};
use difference::differing_nodes;
use route::Route;

/// With more roots than this, each would get too few trials.
const MAX_ROOTS: usize = 64;

/// The most trials that one route is followed for.
const MAX_TURNS: u32 = 10;

/// One of the shaders.
struct Side<'a> {
    function: &'a Function,
    changes: Vec<Change>,
    /// The blocks that must run for a root to matter.
    targets: Vec<Block>,
    /// For each instruction, whether a difference has reached it.
    has_differed: Vec<bool>,
}

/// A trial that has carried a difference further than those before.
struct Start {
    trial: Trial,
    chains: u32,
}

/// Where the last trial came from.
#[derive(Clone, Copy)]
enum Link {
    /// From the rest of the search.
    Free,
    /// From a [`Start`].
    Start,
    Step,
    /// It has turned a branch on this side's route, with this many tries left.
    Route(usize, Route, u32),
}

pub struct Follower<'a> {
    sides: [Side<'a>; 2],
    starts: Vec<Start>,
    link: Link,
    /// The work that had been done when the last start was found.
    pub last_progress: u64,
}

impl<'a> Side<'a> {
    fn new(shader: &'a Shader, changes: &[Change]) -> Self {
        let function = shader.entry();
        let is_root = |inst: &Inst| changes[inst.as_u32() as usize] == Change::Root;
        let mut targets = Vec::new();
        for root in function.all_insts().filter(is_root) {
            match function[root].op {
                Op::Phi => targets.extend(function.phi_sources(root).map(|(block, _)| block)),
                _ => targets.push(function.block_of(root)),
            }
        }
        Self {
            function,
            changes: changes.to_vec(),
            targets,
            has_differed: vec![false; changes.len()],
        }
    }

    /// Says whether a difference has reached some instruction for the first time.
    fn note(&mut self, graph: &Graph, differs: &[bool]) -> bool {
        let mut is_new = false;
        for (node, _) in graph.nodes.iter().zip(differs).filter(|(_, own)| **own) {
            if let Some(known) = self.has_differed.get_mut(node.site as usize / 4) {
                is_new |= !std::mem::replace(known, true);
            }
        }
        is_new
    }
}

impl<'a> Follower<'a> {
    /// `None` if the shaders are alike, or too far apart.
    pub fn new(shaders: [&'a Shader; 2], changes: &[Vec<Change>; 2]) -> Option<Self> {
        let roots = changes.iter().flatten().filter(|&&own| own == Change::Root);
        let is_inlined = shaders.iter().all(|own| own.functions().len() == 1);
        (is_inlined && (1..=MAX_ROOTS).contains(&roots.count())).then(|| Self {
            sides: [0, 1].map(|side| Side::new(shaders[side], &changes[side])),
            starts: Vec::new(),
            link: Link::Free,
            last_progress: 0,
        })
    }

    /// Sees each trial, and gives the next one unless the rest of the search is to choose it.
    pub fn next(
        &mut self,
        outcome: Option<&Outcome>,
        runner: &mut Runner,
        values: &Values,
        random: &mut SmallRng,
    ) -> Option<Trial> {
        let link = std::mem::replace(&mut self.link, Link::Free);
        let (outcome, runs) = outcome.and_then(|own| Some((own, own.runs.as_ref()?)))?;
        let graphs = runs.each_ref().map(|(graph, _)| graph);
        let differs = differing_nodes(graphs);
        runner.work += (graphs[0].nodes.len() + graphs[1].nodes.len()) as u64 / 4;
        let are_new = [0, 1].map(|side| self.sides[side].note(graphs[side], &differs[side]));
        if are_new.contains(&true) {
            let trial = outcome.trial.clone();
            self.starts.push(Start { trial, chains: 0 });
            self.last_progress = runner.work;
        }
        let mut pending = match link {
            Link::Route(side, route, left) if left > 0 => Some((side, Step::Take(route), left)),
            _ => None,
        };
        match link {
            _ if are_new.contains(&true) => {}
            Link::Start | Link::Route(..) => {}
            Link::Step if random.random_ratio(3, 4) => {}
            Link::Step if random.random() => return None,
            Link::Free if random.random_ratio(3, 4) => return None,
            _ if self.starts.is_empty() || random.random_ratio(1, 5) => {}
            _ => return self.restart(random),
        }
        let interface = runner.interface();
        for _ in 0..6 {
            let Some((side, step, left)) = pending.take().or_else(|| {
                let side = random.random_range(0..2);
                let step = choose_step(&self.sides[side], graphs[side], &differs[side], random)?;
                Some((side, step, MAX_TURNS))
            }) else {
                continue;
            };
            let (own, graph) = (&self.sides[side], graphs[side]);
            // An edge is hard to hit, so most steps stay on it.
            let held = match random.random_ratio(3, 4) {
                true => held_cells(own, graph, interface),
                false => Vec::new(),
            };
            let (aims, link) = match step {
                Step::Aim(aims) => (aims, Link::Step),
                Step::Take(route) => match route.obstacle(own.function, graph) {
                    Some((aim, rest)) => (vec![aim], Link::Route(side, rest, left - 1)),
                    None => continue,
                },
                Step::Redraw => {
                    let mut read = outcome.cells_read(interface, None);
                    read.retain(|cell| !held.contains(cell));
                    let mut trial = outcome.trial.clone();
                    values.mutate(interface, &mut trial, &read, random);
                    self.link = Link::Step;
                    return Some(trial);
                }
            };
            if let Some(trial) = steered(runner, (&outcome.trial, graph), &aims, held, random) {
                self.link = link;
                return Some(trial);
            }
        }
        None
    }

    /// A start that has had few chains. The later ones have got further.
    fn restart(&mut self, random: &mut SmallRng) -> Option<Trial> {
        let numbers: Vec<usize> = (0..self.starts.len()).collect();
        let contenders = (0..4).filter_map(|_| numbers.choose(random).copied());
        let need = |&number: &usize| (self.starts[number].chains + 1) as f64 / (number + 2) as f64;
        let number = contenders.min_by(|a, b| need(a).total_cmp(&need(b)))?;
        self.starts[number].chains += 1;
        self.link = Link::Start;
        Some(self.starts[number].trial.clone())
    }
}
