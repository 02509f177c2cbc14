//! Finds inputs that make one comparison of a recorded run come out another way.
//!
//! It walks back from the comparison, and inverts each operation for the value that it should give,
//! until it comes to an input. Where an input is used more than once that misses, and the distance
//! of the comparison from flipping is then bisected. Neither runs the shader again.

use std::cmp::Ordering;

use hashbrown::HashMap;
use nir_core::{AluOp, Evaluation, Target, float};
use nir_float_check::ordinal;
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::coverage::{Aim, Order, Probe};
use super::graph::{Graph, Kind, Node, NodeId};
use super::invert::invert;
use super::runner::Runner;
use crate::interface::Trial;

/// Nodes further from the comparison than this many are taken as constants.
const MAX_NODES: usize = 400;

const ROUNDS: usize = 10;

/// A trial like the one that gave a graph, but in which probes come out as wanted, if any can. The
/// slots that start at the `held` cells stay as they are.
pub fn steered(
    runner: &mut Runner,
    (trial, graph): (&Trial, &Graph),
    aims: &[Aim],
    mut held: Vec<u32>,
    random: &mut SmallRng,
) -> Option<Trial> {
    let (interface, mut changes) = (runner.interface(), Vec::new());
    let slot = |cell: u32| interface.slot_of(cell as usize);
    let first_cell = |cell: u32| slot(cell).first as u32;
    for aim in aims {
        let mut slice = Slice::new(graph, aim.probe, aim.outcome);
        let is_held = |cell| held.contains(&first_cell(cell));
        if slice.solve(|cell| slot(cell).is_float(), is_held, random) {
            held.extend(slice.changes.iter().map(|&(cell, _)| first_cell(cell)));
            changes.append(&mut slice.changes);
        }
        runner.work += slice.work;
    }
    let mut trial = (!changes.is_empty()).then(|| trial.clone())?;
    for (cell, bits) in changes {
        slot(cell).set(&mut trial.cells, cell as usize, bits);
    }
    // A quad that parts has no derivatives.
    if interface.has_quads && random.random() {
        interface.flatten(&mut trial, aims[0].lane.into());
    }
    Some(trial)
}

/// The part of a graph that one comparison depends on. The last node is that comparison.
struct Slice {
    nodes: Vec<Node>,
    /// The new values of cells, in order.
    changes: Vec<(u32, u64)>,
    /// The nodes that have been computed.
    work: u64,
}

/// The comparison that is true just if a probe has this outcome, and whether its sides are swapped.
fn comparison(order: Order, outcome: Ordering) -> (AluOp, bool) {
    let op = match (order, outcome) {
        (Order::Float, Ordering::Equal) => AluOp::FEq,
        (Order::Float, _) => AluOp::FLt,
        (_, Ordering::Equal) => AluOp::IEq,
        (Order::Signed, _) => AluOp::ILt,
        (Order::Unsigned, _) => AluOp::ULt,
    };
    (op, outcome.is_gt())
}

impl Slice {
    fn new(graph: &Graph, probe: Probe, outcome: Ordering) -> Self {
        let (op, is_swapped) = comparison(probe.order, outcome);
        let [a, b] = [is_swapped, !is_swapped].map(|second| probe.sides[usize::from(second)]);
        let mut members: Vec<NodeId> = vec![0];
        let mut numbers = HashMap::<NodeId, NodeId>::from([(0, 0)]);
        let (mut pending, mut next) = ([a.0, b.0, 0], 1);
        loop {
            for node in pending {
                if members.len() < MAX_NODES && numbers.insert(node, 0).is_none() {
                    members.push(node);
                }
            }
            let Some(&member) = members.get(next) else {
                break;
            };
            let node = &graph.nodes[member as usize];
            pending = if let Kind::Alu(..) = node.kind {
                node.operands
            } else {
                [0; 3]
            };
            next += 1;
        }
        members.sort_unstable();
        numbers.extend(members.iter().copied().zip(0..));
        let root = Node {
            kind: Kind::Alu(op, probe.size),
            size: 1,
            operands: [a.0, b.0, 0],
            operand_bits: [a.1, b.1, 0],
            ..Node::BLANK
        };
        let nodes = members
            .iter()
            .map(|&member| graph.nodes[member as usize])
            .chain([root]);
        let renumber = |mut node: Node| {
            node.operands = node
                .operands
                .map(|own| numbers.get(&own).copied().unwrap_or(0));
            node
        };
        Self {
            nodes: nodes.map(renumber).collect(),
            changes: Vec::new(),
            work: 4 * members.len() as u64,
        }
    }

    fn root(&self) -> &Node {
        &self.nodes[self.nodes.len() - 1]
    }

    /// Computes all nodes again with another value in a cell.
    fn set(&mut self, cell: u32, bits: u64) {
        self.work += self.nodes.len() as u64 / 4;
        for index in 1..self.nodes.len() {
            let mut node = self.nodes[index];
            match node.kind {
                Kind::Cell(own) | Kind::Texel(own) if own == cell => node.bits = bits,
                Kind::Alu(op, size) => {
                    let old = node.operand_bits;
                    for (&operand, bits) in node.operands.iter().zip(&mut node.operand_bits) {
                        if operand != 0 {
                            *bits = self.nodes[operand as usize].bits;
                        }
                    }
                    if old == node.operand_bits {
                        continue;
                    }
                    let evaluation = Evaluation {
                        target: &Target::IEEE,
                        bits: size,
                        result_bits: node.size,
                    };
                    node.bits = op.evaluate(&evaluation, node.operand_bits);
                }
                _ => continue,
            }
            self.nodes[index] = node;
        }
    }

    /// Inverts `x ^ x >> n` and `x ^ x << n`, of which hashes are made: gives `x` and its value.
    fn unscramble(&self, node: &Node, wanted: u64) -> Option<(&Node, u64)> {
        let (Kind::Alu(AluOp::IXor, size), [a, b, _]) = (node.kind, node.operands) else {
            return None;
        };
        [(a, b), (b, a)].into_iter().find_map(|(x, shift)| {
            let shift = &self.nodes[shift as usize];
            let count = shift.operand_bits[1] % u64::from(size);
            let shifted = |bits: u64| match shift.kind {
                Kind::Alu(AluOp::UShr, _) => Some(bits >> count),
                Kind::Alu(AluOp::IShl, _) => Some(bits << count & float::mask(size)),
                _ => None,
            };
            let bits = (0..size).try_fold(wanted, |bits, _| Some(wanted ^ shifted(bits)?))?;
            (x != 0 && shift.operands == [x, 0, 0]).then_some((&self.nodes[x as usize], bits))
        })
    }

    /// Walks back from the root along random operands, to an input and the value that it should have.
    fn descend(&self, random: &mut SmallRng) -> Option<(&Node, u32, u64)> {
        let (mut node, mut wanted) = (self.root(), 1);
        loop {
            if let Kind::Cell(cell) | Kind::Texel(cell) = node.kind {
                return Some((node, cell, wanted));
            }
            if let Some(step) = self.unscramble(node, wanted) {
                (node, wanted) = step;
                continue;
            }
            let first = random.random_range(0..6);
            let mut operands = (0..3).map(|turn| (first + turn * (1 + first / 3)) % 3);
            (node, wanted) = operands.find_map(|operand| {
                let next = Some(node.operands[operand]).filter(|&next| next != 0)?;
                let next = &self.nodes[next as usize];
                let bits = invert(node, operand, wanted, random)? & float::mask(next.size);
                (bits != next.bits).then_some((next, bits))
            })?;
        }
    }

    /// For a comparison of floats, its first side less its second.
    fn distance(&self) -> Option<f64> {
        let Node {
            kind: Kind::Alu(AluOp::FLt | AluOp::FEq, size),
            operand_bits: [a, b, _],
            ..
        } = *self.root()
        else {
            return None;
        };
        Some(float::decode(a, size) - float::decode(b, size)).filter(|gap| !gap.is_nan())
    }

    /// Looks for a value of a float cell at which the distance has changed its sign, and then closes
    /// in on the change. Gives the value if the comparison holds there.
    fn bisect(
        &mut self,
        cell: u32,
        (start, size): (u64, u8),
        guess: u64,
        random: &mut SmallRng,
    ) -> Option<u64> {
        self.set(cell, start);
        let is_above = self.distance()? > 0.0;
        let has_crossed = |this: &mut Self, bits| {
            this.set(cell, bits);
            this.root().bits != 0 || this.distance().is_some_and(|gap| (gap > 0.0) != is_above)
        };
        let (value, step) = (
            float::decode(start, size),
            float::decode(guess, size) - float::decode(start, size),
        );
        let others = [
            value + step,
            value + 3.0 * step,
            0.0,
            -value,
            value + 30.0 * step,
            value - step,
            100.0,
            -100.0,
        ];
        let mut far = (others.into_iter().map(|other| float::encode(other, size)))
            .find(|&bits| float::decode(bits, size).is_finite() && has_crossed(self, bits))?;
        let mut near = start;
        let is_equality = matches!(self.root().kind, Kind::Alu(AluOp::FEq, _));
        let rounds = if is_equality {
            size
        } else {
            *[0, 4, 12].choose(random)?
        };
        for _ in 0..rounds {
            if is_equality && self.root().bits != 0 {
                break;
            }
            let middle = (ordinal(near, size) + ordinal(far, size)) / 2;
            let middle =
                middle.unsigned_abs() as u64 | if middle < 0 { float::sign_bit(size) } else { 0 };
            *(if has_crossed(self, middle) {
                &mut far
            } else {
                &mut near
            }) = middle;
        }
        self.set(cell, far);
        // Even a near miss of equality lies on the edge.
        (is_equality || self.root().bits != 0).then_some(far)
    }

    /// Says whether its changes reach the goal. `is_float` tells which cells hold floats.
    fn solve(
        &mut self,
        is_float: impl Fn(u32) -> bool,
        is_held: impl Fn(u32) -> bool,
        random: &mut SmallRng,
    ) -> bool {
        let mut bisections = 2;
        for _ in 0..ROUNDS {
            let mut leaves = (0..3).filter_map(|_| self.descend(random));
            let Some((&leaf, cell, bits)) = leaves.find(|&(_, cell, _)| !is_held(cell)) else {
                continue;
            };
            let is_float = is_float(cell) && leaf.size >= 16;
            if is_float && !float::decode(bits, leaf.size).is_finite() {
                continue;
            }
            self.set(cell, bits);
            let mut found = (self.root().bits != 0).then_some(bits);
            if found.is_none() && is_float && self.distance().is_some() {
                if bisections > 0 {
                    bisections -= 1;
                    found = self.bisect(cell, (leaf.bits, leaf.size), bits, random);
                }
                if found.is_none() {
                    self.set(cell, leaf.bits);
                    continue;
                }
            }
            // A miss is kept, since a conjunction or a hash takes several steps.
            self.changes.push((cell, found.unwrap_or(bits)));
            if found.is_some() {
                return true;
            }
        }
        false
    }
}
