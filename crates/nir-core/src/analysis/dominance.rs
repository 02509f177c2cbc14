//! The dominator tree.

use cranelift_entity::SecondaryMap;

use crate::{Block, Graph};

/// Which blocks lie on every path to which others.
#[derive(Clone, Debug)]
pub struct Dominance {
    nodes: SecondaryMap<Block, Node>,
    reaches_all: bool,
}

/// In a preorder of the tree, a block's subtree is `start..start + size`. Unreachable blocks have size 0.
#[derive(Clone, Copy, Debug, Default)]
struct Node {
    parent: Option<Block>,
    start: u32,
    size: u32,
}

impl Dominance {
    /// Structured control flow is reducible: back edges add no dominance, and one sweep in program
    /// order sees all other predecessors of a block before the block.
    pub(super) fn new(graph: &Graph) -> Self {
        let mut nodes = SecondaryMap::<Block, Node>::with_capacity(graph.order().len());
        nodes[graph.order()[0]].size = 1;
        for &block in &graph.order()[1..] {
            let common = |mut a: Block, mut b: Block| {
                while a != b {
                    let later = if graph.number(a) > graph.number(b) {
                        &mut a
                    } else {
                        &mut b
                    };
                    *later = nodes[*later]
                        .parent
                        .expect("only the entry has no dominator");
                }
                a
            };
            // From the last to the first, a long row of breaks is climbed only once.
            let seen = graph
                .predecessors(block)
                .iter()
                .rev()
                .copied()
                .filter(|&from| nodes[from].size > 0);
            let parent = seen.reduce(common);
            nodes[block] = Node {
                parent,
                start: 0,
                size: parent.is_some().into(),
            };
        }
        for &block in graph.order().iter().rev() {
            if let Some(parent) = nodes[block].parent {
                // For now, the start is counted from the parent's.
                nodes[block].start = nodes[parent].size;
                nodes[parent].size += nodes[block].size;
            }
        }
        for &block in graph.order() {
            if let Some(parent) = nodes[block].parent {
                nodes[block].start += nodes[parent].start;
            }
        }
        let reaches_all = nodes[graph.order()[0]].size as usize == graph.order().len();
        Self { nodes, reaches_all }
    }

    /// Whether no block is unreachable.
    pub fn reaches_all(&self) -> bool {
        self.reaches_all
    }

    /// Whether some path leads from the entry to a block.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block].size > 0
    }

    /// A block's immediate dominator. The entry and unreachable blocks have none.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// Whether every path to `below` passes `above`. So it is if they are the same, or if no path
    /// leads to `below` at all.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.nodes[above], self.nodes[below]);
        below.size == 0 || (above.start..above.start + above.size).contains(&below.start)
    }
}
