//! Block numbers, and the edges that the structure implies.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Construct, Function, Region};

/// The control-flow graph. Blocks are numbered in program order, so only the edges back to a
/// loop's header lead to a number that is not higher.
#[derive(Clone, Debug)]
pub struct Graph {
    order: Vec<Block>,
    nodes: SecondaryMap<Block, Node>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    number: u32,
    innermost_loop: Option<Construct>,
    successors: [Option<Block>; 2],
    predecessors: SmallVec<[Block; 2]>,
}

impl Graph {
    pub(super) fn new(function: &Function) -> Self {
        let order: Vec<Block> = function.blocks().collect();
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(function.blocks.len());
        for (number, &block) in order.iter().enumerate() {
            let innermost_loop = match function.region_of(block) {
                Some(Region::Loop(owner)) => Some(owner),
                Some(Region::Then(owner) | Region::Else(owner)) => {
                    nodes[function[owner].before].innermost_loop
                }
                Some(Region::Body) | None => None,
            };
            let successors = function.successors_in(block, innermost_loop);
            let node = &mut nodes[block];
            (node.number, node.innermost_loop, node.successors) =
                (number as u32, innermost_loop, successors);
            for successor in successors.into_iter().flatten() {
                nodes[successor].predecessors.push(block);
            }
        }
        Self { order, nodes }
    }

    /// All blocks, by number.
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A block's number.
    pub fn number(&self, block: Block) -> u32 {
        self.nodes[block].number
    }

    /// The numbers of the blocks inside a construct.
    pub fn numbers_within(&self, function: &Function, construct: Construct) -> Range<u32> {
        self.number(function[construct].before) + 1..self.number(function[construct].after)
    }

    /// The innermost loop around a block.
    pub fn innermost_loop(&self, block: Block) -> Option<Construct> {
        self.nodes[block].innermost_loop
    }

    /// Where control can go from the end of a block.
    pub fn successors(&self, block: Block) -> impl Iterator<Item = Block> + use<> {
        self.nodes[block].successors.into_iter().flatten()
    }

    /// The blocks that have this one as a successor, reachable or not, in program order.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.nodes[block].predecessors
    }
}
