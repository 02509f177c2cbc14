//! What the trials so far have made one shader do.
//!
//! A *feature* is a branch that was taken, an instruction that ran, a result that reached an output,
//! or one of the three ways (less, equal, greater) in which a comparison that mattered came out.

use std::cmp::Ordering;

use nir_core::{AluOp, Function, Op, Region, float};
use nir_float_check::{Marks, Remarks, Run};

use super::changes::Change;
use super::graph::{Graph, Kind, NO_SITE, Node, NodeId, Turn, node_of};
use crate::report::Branch;

/// The features of each site: two probes of three outcomes, and then these two.
const PER_SITE: usize = 8;
const OBSERVED: usize = 6;
const EXECUTED: usize = 7;

/// How operands are ordered.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Order {
    Float,
    Signed,
    Unsigned,
}

/// A comparison on which an operation's behaviour turns. Each side is a node, and its bits.
#[derive(Clone, Copy, Debug)]
pub struct Probe {
    pub order: Order,
    pub size: u8,
    pub sides: [(NodeId, u64); 2],
}

impl Probe {
    pub fn outcome(&self) -> Option<Ordering> {
        let [(_, a), (_, b)] = self.sides;
        match self.order {
            Order::Float => float::decode(a, self.size).partial_cmp(&float::decode(b, self.size)),
            Order::Signed => {
                Some(float::sign_extend(a, self.size).cmp(&float::sign_extend(b, self.size)))
            }
            Order::Unsigned => Some(a.cmp(&b)),
        }
    }

    /// Of a truth value, which is equal to zero or greater.
    pub fn of_truth(node: NodeId, size: u8, bits: u64) -> Self {
        Self {
            order: Order::Unsigned,
            size,
            sides: [(node, bits), (0, 0)],
        }
    }

    /// The outcomes that it could have, and does not.
    pub fn other_outcomes(&self) -> impl Iterator<Item = Ordering> + use<> {
        let present = self.outcome();
        let may_be_less = !(self.order == Order::Unsigned && self.sides[1] == (0, 0));
        (OUTCOMES.into_iter())
            .filter(move |&own| Some(own) != present && (may_be_less || own.is_ge()))
    }
}

pub fn probes(node: &Node) -> [Option<Probe>; 2] {
    use AluOp::*;
    let Kind::Alu(op, size) = node.kind else {
        return [None; 2];
    };
    let [a, b, _] = [0, 1, 2].map(|index| (node.operands[index], node.operand_bits[index]));
    let probe = |order, sides: [(NodeId, u64); 2]| {
        (sides[0].0 != 0 || sides[1].0 != 0).then_some(Probe { order, size, sides })
    };
    let sign = |order, operand| probe(order, [operand, (0, 0)]);
    match op {
        Bcsel => [(a.0 != 0).then(|| Probe::of_truth(a.0, 1, a.1 & 1)), None],
        _ if size == 1 => [None; 2],
        FLt | FGe | FEq | FNeu | FMin | FMax => [probe(Order::Float, [a, b]), None],
        FSat => [
            sign(Order::Float, a),
            probe(Order::Float, [a, (0, float::encode(1.0, size))]),
        ],
        FAbs | FFloor | FCeil | FTrunc | FRoundEven | FFract | F2I | F2U | FSqrt | FRsq | FRcp
        | FLog2 | FPow => [sign(Order::Float, a), None],
        FDiv => [sign(Order::Float, b), None],
        ILt | IGe | IEq | INe | IMin | IMax => {
            [probe(Order::Signed, [a, b]), sign(Order::Signed, a)]
        }
        ULt | UGe | UMin | UMax => [probe(Order::Unsigned, [a, b]), sign(Order::Signed, a)],
        IDiv | UDiv | IRem | UMod => [sign(Order::Signed, a), sign(Order::Signed, b)],
        IShr | UShr | I2F | U2F | IAbs | I2I | U2U | IFindMsb | UFindMsb => {
            [sign(Order::Signed, a), None]
        }
        _ => [None; 2],
    }
}

/// Which operands a small change of which would change the result.
pub fn sensitive_operands(node: &Node) -> [bool; 3] {
    use AluOp::*;
    let Kind::Alu(op, size) = node.kind else {
        return [true; 3];
    };
    let [a, b, c] = node.operand_bits;
    let is = |bits, value| size >= 16 && float::decode(bits, size) == value;
    match op {
        Bcsel => [b != c, a != 0, a == 0],
        FMin | FMax | IMin | IMax | UMin | UMax => [a == node.bits, b == node.bits, false],
        FSat => [a == node.bits, false, false],
        FMul | FFma => [!is(b, 0.0), !is(a, 0.0), true],
        FDiv | FPow => [true, !is(a, 0.0), false],
        FLrp => [!is(c, 1.0), !is(c, 0.0), a != b],
        IAnd | IMul => [b != 0, a != 0, false],
        IOr => [b != float::mask(size), a != float::mask(size), false],
        _ => [true; 3],
    }
}

/// Which nodes have gone into a defined result, or steered a lane that nothing undefined has.
fn observed_nodes(graph: &Graph, run: &Run) -> Vec<bool> {
    let is_sound = |lane: usize| !run.trail.doubts(lane).intersects(Marks::UNCONSTRAINED);
    let mut observed = vec![false; graph.nodes.len()];
    for written in run.outcome.outputs.values() {
        let is_defined = !Marks::of(written.word).intersects(Marks::UNCONSTRAINED);
        observed[node_of(written.word) as usize] |= is_defined && is_sound(written.lane);
    }
    let is_all_sound = !run.trail.all_doubts().intersects(Marks::UNCONSTRAINED);
    for &(node, lane, _) in &graph.pins {
        observed[node as usize] |= is_all_sound || is_sound(lane.into());
    }
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if observed[index] {
            for (operand, is_sensitive) in node.operands.into_iter().zip(sensitive_operands(node)) {
                observed[operand as usize] |= is_sensitive;
            }
        }
    }
    observed
}

/// An outcome to steer a probe to.
#[derive(Clone, Copy)]
pub struct Aim {
    pub probe: Probe,
    pub outcome: Ordering,
    pub lane: u16,
}

impl Aim {
    /// The other way of a branch.
    pub fn against(graph: &Graph, turn: &Turn) -> Self {
        let node = &graph.nodes[turn.condition as usize];
        Self {
            probe: Probe::of_truth(turn.condition, node.size, node.bits),
            outcome: match turn.is_taken {
                true => Ordering::Equal,
                false => Ordering::Greater,
            },
            lane: turn.lane,
        }
    }
}

/// An aim, and the feature that it would give.
#[derive(Clone, Copy)]
pub struct Goal {
    pub feature: usize,
    pub aim: Aim,
}

const OUTCOMES: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

fn index_of(outcome: Ordering) -> usize {
    (outcome as i8 + 1) as usize
}

pub struct Coverage {
    /// For each feature, how many trials have had it.
    pub hits: Vec<u32>,
    /// For each feature, the last trial that had it.
    seen_in: Vec<u32>,
    changes: Vec<Change>,
    /// The features of branches follow those of sites: two for each block.
    first_branch: usize,
    /// For each block, whether the `if` after it has a changed condition or changed contents.
    changed_branches: Vec<bool>,
    /// For each block, whether each way of the `if` after it was taken, even by a doubtful lane.
    taken: Vec<[bool; 2]>,
}

impl Coverage {
    pub fn new(function: &Function, changes: Vec<Change>) -> Self {
        let blocks = function
            .blocks()
            .map(|block| block.as_u32() as usize + 1)
            .max()
            .unwrap_or(0);
        let mut changed_branches = vec![false; blocks];
        for inst in function
            .all_insts()
            .filter(|inst| changes[inst.as_u32() as usize] != Change::None)
        {
            let block = function.block_of(inst);
            let around = function.enclosing_regions(block).filter_map(Region::owner);
            let merged = function
                .construct_before(block)
                .filter(|_| function[inst].op == Op::Phi);
            for construct in around.chain(merged).chain(function.if_uses(inst)) {
                changed_branches[function[construct].before.as_u32() as usize] = true;
            }
        }
        let first_branch = 4 * PER_SITE * function.inst_capacity();
        Self {
            hits: vec![0; first_branch + 2 * blocks],
            seen_in: vec![0; first_branch + 2 * blocks],
            changes,
            first_branch,
            changed_branches,
            taken: vec![[false; 2]; blocks],
        }
    }

    /// Whether a feature belongs to code that the other shader lacks.
    pub fn is_changed(&self, feature: usize) -> bool {
        match feature.checked_sub(self.first_branch) {
            Some(branch) => self.changed_branches[branch / 2],
            None => self.changes[feature / (4 * PER_SITE)] != Change::None,
        }
    }

    pub fn is_branch(&self, feature: usize) -> bool {
        feature >= self.first_branch
    }

    fn branch_feature(&self, block: u32, is_taken: bool) -> usize {
        self.first_branch + 2 * block as usize + usize::from(is_taken)
    }

    /// Counts the features of the trial with this number, from 1, and gives them.
    pub fn add(&mut self, graph: &Graph, run: &Run, trial: u32) -> Vec<usize> {
        let mut features = Vec::new();
        let mut note = |this: &mut Self, feature: usize| {
            // Calls that could not be inlined have sites of their own.
            if this.seen_in.get(feature).is_some_and(|&last| last != trial) {
                this.seen_in[feature] = trial;
                this.hits[feature] += 1;
                features.push(feature);
            }
        };
        for (node, is_observed) in graph.nodes.iter().zip(observed_nodes(graph, run)) {
            let first = node.site as usize * PER_SITE;
            if node.site == NO_SITE {
                continue;
            }
            note(self, first + EXECUTED);
            if is_observed {
                note(self, first + OBSERVED);
                for (index, probe) in probes(node).into_iter().enumerate() {
                    if let Some(outcome) = probe.and_then(|probe| probe.outcome()) {
                        note(self, first + 3 * index + index_of(outcome));
                    }
                }
            }
        }
        (graph.effects.iter()).for_each(|&site| note(self, site as usize * PER_SITE + EXECUTED));
        let is_all_sound = !run.trail.all_doubts().intersects(Marks::UNCONSTRAINED);
        for turn in &graph.turns {
            if let Some(taken) = self.taken.get_mut(turn.block as usize) {
                taken[usize::from(turn.is_taken)] = true;
            }
            if is_all_sound
                || !run
                    .trail
                    .doubts(turn.lane.into())
                    .intersects(Marks::UNCONSTRAINED)
            {
                note(self, self.branch_feature(turn.block, turn.is_taken));
            }
        }
        features
    }

    /// Shows `see` each way in which something in a run could have gone otherwise.
    pub fn for_each_goal(&self, graph: &Graph, mut see: impl FnMut(Goal)) {
        for turn in graph.turns.iter().filter(|turn| turn.condition != 0) {
            let feature = self.branch_feature(turn.block, !turn.is_taken);
            if feature < self.hits.len() {
                let aim = Aim::against(graph, turn);
                see(Goal { feature, aim });
            }
        }
        for node in graph
            .nodes
            .iter()
            .filter(|node| (node.site as usize) < self.first_branch / PER_SITE)
        {
            for (index, probe) in probes(node).into_iter().enumerate() {
                let Some(probe) = probe else { continue };
                for outcome in probe.other_outcomes() {
                    see(Goal {
                        feature: node.site as usize * PER_SITE + 3 * index + index_of(outcome),
                        aim: Aim {
                            probe,
                            outcome,
                            lane: node.lane,
                        },
                    });
                }
            }
        }
    }

    /// The ways of `if`s that no trial has taken, without those that lie inside another such way.
    pub fn unreached(&self, function: &Function) -> Vec<Branch> {
        let mut branches = Vec::new();
        for construct in function.constructs() {
            let data = &function[construct];
            let is_fixed = function
                .condition(construct)
                .is_none_or(|own| function.constant(own).is_some());
            let [otherwise, then] = self.taken[data.before.as_u32() as usize];
            if otherwise != then && !is_fixed {
                branches.push(Branch {
                    line: Remarks::strip(data.position).line,
                    condition: otherwise,
                });
            }
        }
        branches.sort_unstable();
        branches.dedup();
        branches
    }
}
