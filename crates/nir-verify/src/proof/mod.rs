//! Proves two shaders equal path by path, or finds the input that a search would need luck for.
//!
//! The record of a run gives the conditions under which both shaders go the same way again, and
//! their results as terms. The solver is asked for an input that is on no known path, or on which
//! the terms differ. That input is run in turn. Once there is none, every input has been covered.

mod solver;
pub(crate) mod terms;

use std::time::{Duration, Instant};

use hashbrown::HashSet;
use nir_core::{AluOp, Evaluation, Stage, Target};
use nir_float_check::{Correspondence, Marks, Output, Run, Verdict, Word, is_outside_domain};

use crate::interface::{Interface, Role, Trial};
use crate::search::graph::{Graph, Kind, NodeId, Pin, node_of};
use crate::search::{Outcome, Runner};
pub(crate) use solver::Answer;
pub use solver::Solver;
use terms::{Script, constant};

const MAX_PATHS: usize = 32;

/// The most nodes of one shader's run that are translated.
const MAX_NODES: usize = 12_000;

/// The time that the solver gets for one pair of shaders.
const TIME_LIMIT: Duration = Duration::from_secs(3);

pub(crate) enum Proof {
    /// Each result that the first shader defines has the same bits in the second, for all inputs.
    Equal,
    Refuted(Box<Outcome>),
    Unknown,
}

/// Turns the nodes of runs into terms.
struct Translator<'a> {
    interface: &'a Interface,
    script: Script,
    /// The first cell of each slot that has a variable.
    variables: Vec<usize>,
    /// Floats are taken as the constants that they were. Nothing can then be proved, but the
    /// solver's inputs do take the paths that it says.
    ignores_floats: bool,
    /// All that the runs did is in the terms.
    is_complete: bool,
}

impl Translator<'_> {
    /// Outside compute shaders the lanes are alike, so the first stands for all.
    fn counts(&self, lane: usize) -> bool {
        lane == 0 || self.interface.stage == Stage::Compute
    }

    fn variable(&mut self, cell: usize, size: u8) -> String {
        let slot = self.interface.slot_of(cell);
        let (name, own) = (format!("input{}", slot.first), slot.scalar.bits);
        if self.script.declare(&name, own) {
            self.variables.push(slot.first);
            if let Role::AtMost(most) = slot.role {
                self.script
                    .assert(&format!("(bvule {name} {})", constant(most, own)));
            }
        }
        match own == size {
            true => name,
            false => self
                .script
                .operation(AluOp::U2U, (own, size), [&name, "", ""]),
        }
    }

    /// The term of each node that a pin or a result needs.
    fn translate(&mut self, (graph, run): &(Graph, Run)) -> Vec<String> {
        let mut is_needed = vec![false; graph.nodes.len()];
        let pins = graph
            .pins
            .iter()
            .map(|&(node, lane, _)| (node, lane.into()));
        let results = run
            .outcome
            .outputs
            .values()
            .map(|own| (node_of(own.word), own.lane));
        for (node, lane) in pins.chain(results) {
            is_needed[node as usize] |= self.counts(lane);
        }
        for (index, node) in graph.nodes.iter().enumerate().rev() {
            if is_needed[index] && matches!(node.kind, Kind::Alu(..)) {
                node.operands
                    .iter()
                    .for_each(|&own| is_needed[own as usize] = true);
            }
        }
        let mut terms = vec![String::new(); graph.nodes.len()];
        for (index, node) in graph
            .nodes
            .iter()
            .enumerate()
            .skip(1)
            .filter(|&(index, _)| is_needed[index])
        {
            terms[index] = match node.kind {
                Kind::Cell(cell)
                    if !(self.ignores_floats
                        && self.interface.slot_of(cell as usize).is_float()) =>
                {
                    self.variable(cell as usize, node.size)
                }
                Kind::Alu(op, size) if !self.ignores_floats || terms::is_exact(op) => {
                    let operands = operand_terms(graph, &terms, index as NodeId);
                    self.script.operation(
                        op,
                        (size, node.size),
                        operands.each_ref().map(String::as_str),
                    )
                }
                _ => constant(node.bits, node.size),
            };
        }
        terms
    }

    /// The conditions under which a run goes the same way.
    fn path(&self, graph: &Graph, terms: &[String]) -> Vec<String> {
        let pins = graph
            .pins
            .iter()
            .filter(|&&(_, lane, _)| self.counts(lane.into()));
        let condition = |&(id, _, pin): &(NodeId, u16, Pin)| {
            let (node, term) = (&graph.nodes[id as usize], &terms[id as usize]);
            match (pin, node.kind) {
                (Pin::AtLeast(count), _) => Some(format!(
                    "(bvuge {term} {})",
                    constant(count.into(), node.size)
                )),
                (Pin::Domain, Kind::Alu(op, bits)) => {
                    let evaluation = Evaluation {
                        target: &Target::IEEE,
                        bits,
                        result_bits: node.size,
                    };
                    let is_outside = is_outside_domain(op, &evaluation, node.operand_bits);
                    let [a, b, _] = operand_terms(graph, terms, id);
                    let is_fixed =
                        node.operands[1] == 0 && !matches!(op, AluOp::IDiv | AluOp::IRem);
                    (!is_fixed).then(|| {
                        format!(
                            "(= {is_outside} {})",
                            terms::outside_domain(op, bits, [&a, &b])
                        )
                    })
                }
                _ => Some(format!("(= {term} {})", constant(node.bits, node.size))),
            }
        };
        pins.filter_map(condition).collect()
    }

    /// The conditions under which each defined result is the same in both runs.
    fn agreement(&mut self, [before, after]: [&Run; 2], terms: &[Vec<String>; 2]) -> Vec<String> {
        let is_undefined =
            |word: Word| Marks::of(word).intersects(Marks::UNSPECIFIED | Marks::UNWRITTEN);
        let is_void = |run: &Run| run.trail.doubts(0).contains(Marks::UNSPECIFIED);
        if is_void(before) {
            self.is_complete &= self.interface.stage != Stage::Compute;
            return Vec::new();
        }
        self.is_complete &=
            !is_void(after) && before.trail.race.is_none() && after.trail.race.is_none();
        let translated = after.outcome.outputs.iter();
        let mut news: std::collections::BTreeMap<_, _> = translated
            .filter_map(|(&output, written)| Some((self.interface.counterpart(output)?, written)))
            .collect();
        let mut conditions = Vec::new();
        for (output, old) in &before.outcome.outputs {
            let new = news.remove(output);
            if !self.counts(old.lane) || is_undefined(old.word) {
                continue;
            }
            let Some(new) = new.filter(|new| new.size == old.size && !is_undefined(new.word))
            else {
                self.is_complete = false;
                continue;
            };
            let [a, b] = [(0, old), (1, new)].map(|(side, written)| match node_of(written.word) {
                0 => constant(written.word.bits, written.size),
                node => terms[side][node as usize].clone(),
            });
            conditions.extend((a != b).then(|| format!("(= {a} {b})")));
        }
        self.is_complete &= news
            .keys()
            .all(|output| matches!(output, Output::Word { .. }));
        conditions
    }
}

fn operand_terms(graph: &Graph, terms: &[String], id: NodeId) -> [String; 3] {
    let (node, mut operands) = (&graph.nodes[id as usize], [const { String::new() }; 3]);
    if let Kind::Alu(op, size) = node.kind {
        for (index, own) in terms::operand_sizes(op, size).enumerate() {
            operands[index] = match node.operands[index] {
                0 => constant(node.operand_bits[index], own),
                operand => terms[operand as usize].clone(),
            };
        }
    }
    operands
}

/// Goes on from a trial for which both shaders finish. Without a solver, it can prove only shaders
/// that compute the same terms without a branch.
pub(crate) fn attempt(runner: &mut Runner, mut trial: Trial, solver: Option<&Solver>) -> Proof {
    let interface = runner.interface();
    let new_translator = |ignores_floats: bool| Translator {
        interface,
        script: Script::default(),
        variables: Vec::new(),
        ignores_floats,
        is_complete: !ignores_floats && !interface.is_open_ended(),
    };
    let (mut translator, mut paths) = (new_translator(false), HashSet::new());
    let end = Instant::now() + TIME_LIMIT;
    interface.flatten(&mut trial, 0);
    let start = trial.clone();
    for _ in 0..MAX_PATHS {
        let Some(outcome) = runner.attempt(trial.clone()) else {
            break;
        };
        if outcome.judgement.verdict == Verdict::Miscompile {
            return Proof::Refuted(Box::new(outcome));
        }
        let Some(runs) = outcome
            .runs
            .filter(|runs| runs.iter().all(|(own, _)| own.nodes.len() <= MAX_NODES))
        else {
            break;
        };
        let terms = runs.each_ref().map(|run| translator.translate(run));
        let mut path = [0, 1]
            .map(|side| translator.path(&runs[side].0, &terms[side]))
            .concat();
        path.sort_unstable();
        path.dedup();
        translator.is_complete &= runs.iter().all(|(graph, _)| !graph.has_gaps);
        let mut agreement = translator.agreement([&runs[0].1, &runs[1].1], &terms);
        if path.is_empty() && agreement.is_empty() {
            return if translator.is_complete {
                Proof::Equal
            } else {
                Proof::Unknown
            };
        }
        let has_integers =
            (translator.variables.iter()).any(|&cell| !interface.slot_of(cell).is_float());
        let Some(solver) = solver.filter(|_| has_integers) else {
            break;
        };
        if !paths.insert(path.clone()) {
            // The last answer rested on floats that do not behave as the solver chose.
            if translator.ignores_floats {
                break;
            }
            (translator, paths, trial) = (new_translator(true), HashSet::new(), start.clone());
            continue;
        }
        if translator.ignores_floats {
            agreement.retain(|condition| {
                !condition.starts_with("(= (_ bv") || !condition.contains(") (_ bv")
            });
        }
        translator.script.assert(&format!(
            "(not (and true {} {}))",
            path.join(" "),
            agreement.join(" ")
        ));
        let names: Vec<String> = translator
            .variables
            .iter()
            .map(|cell| format!("input{cell}"))
            .collect();
        let Some(left) = end.checked_duration_since(Instant::now()) else {
            break;
        };
        match solver.check(&translator.script.text, &names, left) {
            Answer::Unsatisfiable if translator.is_complete => return Proof::Equal,
            Answer::Satisfied(values) => {
                for (&first, bits) in translator.variables.iter().zip(values) {
                    let slot = interface.slot_of(first);
                    slot.cells()
                        .for_each(|cell| slot.set(&mut trial.cells, cell, bits));
                }
            }
            _ => break,
        }
    }
    Proof::Unknown
}
