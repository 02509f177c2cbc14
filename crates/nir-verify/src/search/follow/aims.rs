//! What stands between a change and a result in one run, and one step against that.

use std::cmp::Ordering;

use nir_core::{AluOp, float};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::Side;
use super::route::Route;
use crate::interface::Interface;
use crate::search::changes::Change;
use crate::search::coverage::{Aim, Order, Probe, probes, sensitive_operands};
use crate::search::graph::{Graph, Kind, NO_SITE, Node, NodeId, Window};

pub enum Step {
    /// The aims are of one lane, and are met by changing different inputs.
    Aim(Vec<Aim>),
    Take(Route),
    /// Random changes, as values may agree by chance.
    Redraw,
}

#[derive(Clone, Copy)]
enum Tactic {
    /// Take the branches that lead to changed code.
    Reach,
    /// Turn a decision in changed code.
    Provoke,
    /// Open the operation at which a difference has ended.
    Unmask,
    /// Take the branches that lead to a use of a value that differs.
    Deliver,
    /// Bring a lookup's operands to where the result depends on them.
    Expose,
    Redraw,
}

impl Side<'_> {
    fn is_root(&self, node: &Node) -> bool {
        self.changes.get(node.site as usize / 4) == Some(&Change::Root)
    }
}

/// Compares an operand of a node with a number.
fn against(node: &Node, operand: usize, (order, size): (Order, u8), bits: u64) -> Probe {
    let sides = [
        (node.operands[operand], node.operand_bits[operand]),
        (0, bits),
    ];
    Probe { order, size, sides }
}

/// A node's probes. A stepped function also has its nearest step, and integers their ends.
fn decisions(node: &Node) -> Vec<Probe> {
    use AluOp::*;
    let mut all: Vec<Probe> = probes(node).into_iter().flatten().collect();
    match node.kind {
        Kind::Alu(FFloor | FCeil | FTrunc | FFract | F2I | F2U, size) => {
            let step = float::encode(float::decode(node.operand_bits[0], size).round(), size);
            all.push(against(node, 0, (Order::Float, size), step));
        }
        Kind::Alu(FRoundEven, size) => {
            let half = float::decode(node.operand_bits[0], size).floor() + 0.5;
            all.push(against(
                node,
                0,
                (Order::Float, size),
                float::encode(half, size),
            ));
        }
        Kind::Alu(ILt | IGe | IMin | IMax | ULt | UGe | UMin | UMax, size @ 8..) => {
            let least = float::sign_bit(size);
            let ends = [least + 1, least - 1];
            all.extend(ends.map(|end| against(node, 0, (Order::Signed, size), end)));
        }
        _ => {}
    }
    all
}

/// The probes whose turning may let a difference through a node. A clamp or a select must decide
/// otherwise, and in a product another factor must change.
fn openings(graph: &Graph, node: &Node) -> Vec<Probe> {
    let mut all = decisions(node);
    let (Kind::Alu(op, size), sensitive) = (node.kind, sensitive_operands(node)) else {
        return all;
    };
    let operands = (0..op.operands().len()).filter(|&index| node.operands[index] != 0);
    // Where low digits are dropped, a larger operand keeps more of a difference.
    match op {
        AluOp::FFloor
        | AluOp::FCeil
        | AluOp::FTrunc
        | AluOp::FRoundEven
        | AluOp::F2I
        | AluOp::F2U => {
            let larger = 8.0 * float::decode(node.operand_bits[0], size).abs() + 24.0;
            all.insert(
                0,
                against(node, 0, (Order::Float, size), float::encode(larger, size)),
            );
        }
        AluOp::IShr | AluOp::UShr => {
            let larger = 32 << (node.operand_bits[1] % 32) & float::mask(size - 1);
            all.insert(0, against(node, 0, (Order::Signed, size), larger));
        }
        _ => {}
    }
    let is_absorbed = sensitive[..op.operands().len()].contains(&false);
    if (is_absorbed && all.is_empty()) || (op == AluOp::Bcsel && !sensitive[0]) {
        all.extend(operands.map(|index| {
            let order = match op.operands()[index].is_float() {
                true => Order::Float,
                false => Order::Unsigned,
            };
            let size = graph.nodes[node.operands[index] as usize].size;
            against(node, index, (order, size), node.operand_bits[index])
        }));
    }
    all
}

/// Another outcome for one of a node's probes. Most faults of a comparison show only on its edge.
fn turn_one(node: &Node, probes: &[Probe], random: &mut SmallRng) -> Option<Step> {
    let first = probes.first().filter(|_| random.random());
    let probe = *first.or_else(|| probes.choose(random))?;
    let mut outcomes: Vec<Ordering> = probe.other_outcomes().collect();
    if matches!(node.kind, Kind::Alu(op, _) if op.is_comparison()) {
        outcomes.extend(probe.other_outcomes().filter(|outcome| outcome.is_eq()));
    }
    let (outcome, lane) = (*outcomes.choose(random)?, node.lane);
    Some(Step::Aim(vec![Aim {
        probe,
        outcome,
        lane,
    }]))
}

/// Aims at a random place inside a window.
fn enter(graph: &Graph, window: &Window, random: &mut SmallRng) -> Aim {
    let operand = &graph.nodes[window.operand as usize];
    let inside = float::encode(window.end * random.random_range(0.1..0.9), 32);
    Aim {
        probe: Probe {
            order: Order::Float,
            size: 32,
            sides: [(window.operand, operand.bits), (0, inside)],
        },
        outcome: Ordering::Equal,
        lane: graph.nodes[window.result as usize].lane,
    }
}

/// The nodes of one run that a tactic can start from.
#[derive(Default)]
struct Front {
    roots: Vec<NodeId>,
    differing: Vec<NodeId>,
    /// Those that differ, and have no user that does.
    ends: Vec<NodeId>,
    /// For each node, the length of the longest chain of differing nodes that ends in it.
    depths: Vec<u32>,
    /// The operands of lookups that a change has reached, and that lie outside their windows.
    windows: Vec<Window>,
}

impl Front {
    fn of(side: &Side, graph: &Graph, differs: &[bool]) -> Self {
        let mut front = Self {
            depths: vec![0; differs.len()],
            ..Self::default()
        };
        let (mut is_reached, mut is_passed_on) = (differs.to_vec(), vec![false; differs.len()]);
        for (index, node) in graph.nodes.iter().enumerate() {
            let operands = node.operands.map(|operand| operand as usize);
            if side.is_root(node) {
                front.roots.push(index as NodeId);
                is_reached[index] = true;
            } else if !matches!(node.kind, Kind::Alu(..)) {
                is_reached[index] |= operands.iter().any(|&operand| is_reached[operand]);
            }
            if differs[index] && node.site != NO_SITE {
                front.differing.push(index as NodeId);
                let depths = operands.map(|operand| front.depths[operand]);
                front.depths[index] = 1 + depths.into_iter().fold(0, u32::max);
                operands
                    .iter()
                    .for_each(|&operand| is_passed_on[operand] = true);
            }
        }
        let ends = front
            .differing
            .iter()
            .filter(|&&node| !is_passed_on[node as usize]);
        front.ends = ends.copied().collect();
        let is_outside = |window: &&Window| {
            let value = float::decode(graph.nodes[window.operand as usize].bits, 32);
            is_reached[window.result as usize] && !(value > 0.0 && value < window.end)
        };
        front.windows = graph.windows.iter().filter(is_outside).copied().collect();
        front
    }

    /// A random end. Those that the difference has come far to are likelier.
    fn some_end(&self, random: &mut SmallRng) -> Option<NodeId> {
        let contenders = (0..random.random_range(1..6)).filter_map(|_| self.ends.choose(random));
        contenders
            .copied()
            .max_by_key(|&node| self.depths[node as usize])
    }
}

/// One step that may bring a difference about, or nearer to a result.
pub fn choose_step(
    side: &Side,
    graph: &Graph,
    differs: &[bool],
    random: &mut SmallRng,
) -> Option<Step> {
    use Tactic::*;
    let (front, function) = (Front::of(side, graph, differs), side.function);
    let node = |id: &NodeId| &graph.nodes[*id as usize];
    let has_spread = front.differing.iter().any(|id| !side.is_root(node(id)));
    let weights = [
        (Reach, if has_spread { 1 } else { 12 }),
        (Provoke, if has_spread { 1 } else { 8 }),
        (Unmask, 5),
        (Deliver, 12),
        (Expose, 8),
        (Redraw, 2),
    ];
    let tickets = weights.map(|(tactic, weight)| std::iter::repeat_n(tactic, weight));
    let tickets: Vec<Tactic> = tickets.into_iter().flatten().collect();
    (0..24).find_map(|_| match tickets.choose(random)? {
        Reach => {
            let route = Route {
                from: function.entry_block(),
                to: *side.targets.choose(random)?,
                lane: graph.turns.choose(random)?.lane,
                turn: 0,
            };
            route.obstacle(function, graph).map(|_| Step::Take(route))
        }
        Provoke => {
            let root = node(front.roots.choose(random)?);
            turn_one(root, &decisions(root), random)
        }
        Unmask => {
            let end = node(&front.some_end(random)?);
            turn_one(end, &openings(graph, end), random)
        }
        Deliver => {
            let start = match random.random_range(0..4) {
                0 => *front.roots.choose(random)?,
                1 => *front.differing.choose(random)?,
                _ => front.some_end(random)?,
            };
            Route::to_missed_use((function, graph), start, random).map(Step::Take)
        }
        Expose => {
            let lookup = front.windows.choose(random)?.result;
            let windows = front
                .windows
                .iter()
                .filter(|window| window.result == lookup);
            Some(Step::Aim(
                windows.map(|window| enter(graph, window, random)).collect(),
            ))
        }
        Redraw => Some(Step::Redraw),
    })
}

/// The first cell of each slot that puts a float comparison in changed code on its edge.
pub fn held_cells(side: &Side, graph: &Graph, interface: &Interface) -> Vec<u32> {
    let is_on_edge = |node: &Node| {
        matches!(node.kind, Kind::Alu(op, _) if op.is_comparison() && op.is_float())
            && probes(node)[0].is_some_and(|probe| probe.outcome() == Some(Ordering::Equal))
    };
    let (mut is_needed, mut cells) = (vec![false; graph.nodes.len()], Vec::new());
    for (index, node) in graph.nodes.iter().enumerate().rev() {
        if is_needed[index] || (side.is_root(node) && is_on_edge(node)) {
            (node.operands.iter()).for_each(|&operand| is_needed[operand as usize] = true);
            if let Kind::Cell(cell) | Kind::Texel(cell) = node.kind {
                cells.push(interface.slot_of(cell as usize).first as u32);
            }
        }
    }
    cells.sort_unstable();
    cells.dedup();
    cells
}
