//! The branches that a lane must take to get from one block to another.

use nir_core::{AluOp, Block, Construct, Function, Op, Region, User, Value};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::search::coverage::Aim;
use crate::search::graph::{Graph, NodeId, Turn};

/// The most phis that a value is followed through.
const MAX_PHIS: usize = 24;

#[derive(Clone, Copy)]
pub struct Route {
    pub from: Block,
    pub to: Block,
    pub lane: u16,
    /// The first of a run's turns that belongs to it.
    pub turn: usize,
}

/// How far a run has come along a route. The numbers are those of turns.
enum Passage {
    /// It has arrived before this turn.
    Open(usize),
    Blocked(usize),
    Unknown,
}

/// The ways of the `if`s around a block, from the innermost on, as [`Turn`]s name them.
fn ways(function: &Function, block: Block) -> impl Iterator<Item = (u32, bool)> {
    let way = |region| match region {
        Region::Then(construct) => Some((function[construct].before.as_u32(), true)),
        Region::Else(construct) => Some((function[construct].before.as_u32(), false)),
        Region::Loop(_) | Region::Body => None,
    };
    function.enclosing_regions(block).filter_map(way)
}

impl Route {
    /// Whether a turn leads to a jump out of the shader, or out of a loop around the destination.
    fn is_left_by(&self, function: &Function, turn: &Turn) -> bool {
        let block = Block::from_u32(turn.block);
        let jumps = |construct| {
            let span = function.span(way(construct, turn.is_taken));
            function.jump_of(span.last).is_some()
        };
        let is_around =
            |own| (function.enclosing_regions(self.to)).any(|it| it == Region::Loop(own));
        function.construct_after(block).is_some_and(jumps)
            && function.graph().innermost_loop(block).is_none_or(is_around)
    }

    fn passage(&self, function: &Function, graph: &Graph) -> Passage {
        let behind: Vec<_> = ways(function, self.from).collect();
        let ahead = Vec::from_iter(ways(function, self.to).filter(|way| !behind.contains(way)));
        if ahead.is_empty() {
            return Passage::Open(self.turn);
        }
        let mut exit = None;
        let turns = graph.turns.iter().enumerate().skip(self.turn);
        for (index, turn) in turns.filter(|(_, turn)| turn.lane == self.lane) {
            match ahead.iter().position(|&(block, _)| block == turn.block) {
                Some(0) if ahead[0].1 == turn.is_taken => return Passage::Open(index + 1),
                _ if turn.condition == 0 => {}
                Some(depth) if ahead[depth].1 != turn.is_taken => return Passage::Blocked(index),
                None if self.is_left_by(function, turn) => exit = Some(index),
                _ => {}
            }
        }
        exit.map_or(Passage::Unknown, Passage::Blocked)
    }

    /// The first branch at which a run has left the route, and the route from there on.
    pub fn obstacle(self, function: &Function, graph: &Graph) -> Option<(Aim, Self)> {
        let Passage::Blocked(turn) = self.passage(function, graph) else {
            return None;
        };
        Some((
            Aim::against(graph, &graph.turns[turn]),
            Self { turn, ..self },
        ))
    }

    /// A route to some use of a node's value that the run has not come to, perhaps behind phis.
    pub fn to_missed_use(
        (function, graph): (&Function, &Graph),
        node: NodeId,
        random: &mut SmallRng,
    ) -> Option<Self> {
        let data = &graph.nodes[node as usize];
        let mut value = Value::from_u32(data.site / 4);
        let mut turn = graph
            .turns
            .partition_point(|turn| turn.nodes_before <= node);
        for _ in 0..MAX_PHIS {
            let operand = *function.uses(value).collect::<Vec<_>>().choose(random)?;
            let route = Self {
                from: function.block_of(value),
                to: function.use_block(operand),
                lane: data.lane,
                turn,
            };
            match (route.passage(function, graph), function.user(operand)) {
                (Passage::Blocked(_), _) => return Some(route),
                (Passage::Open(next), User::Inst(user)) if only_moves(function, user) => {
                    (value, turn) = (user, next)
                }
                _ => break,
            }
        }
        None
    }
}

fn way(construct: Construct, is_taken: bool) -> Region {
    match is_taken {
        true => Region::Then(construct),
        false => Region::Else(construct),
    }
}

/// Whether an instruction hands a value on without a node of its own.
fn only_moves(function: &Function, inst: Value) -> bool {
    matches!(function[inst].op, Op::Phi | Op::Vec | Op::Alu(AluOp::Mov))
}
