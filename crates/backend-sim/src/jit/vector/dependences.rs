//! Which instructions of a block must stay before which.

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use super::timing::Pipes;
use super::{Inst, Op, Value, VectorCode, Width};

/// An instruction, by its place in the block.
pub struct Node {
    /// Each with the cycles that it must wait after this one.
    pub successors: SmallVec<[(u32, u8); 4]>,
    /// How many predecessors have not been placed.
    pub waits_for: u32,
    /// When the results of the others are there.
    pub ready: i32,
    pub pipes: Pipes,
    latency: u8,
}

/// The accesses to a value, or to some memory, so far in the block.
#[derive(Clone, Default)]
struct Accesses {
    write: Option<u32>,
    /// Since then.
    reads: SmallVec<[u32; 4]>,
}

fn link(nodes: &mut [Node], from: u32, to: u32, latency: u8) {
    if from != to {
        nodes[from as usize].successors.push((to, latency));
        nodes[to as usize].waits_for += 1;
    }
}

impl Accesses {
    /// Without `may_change`, no write follows.
    fn read(&mut self, nodes: &mut [Node], node: u32, may_change: bool) {
        if let Some(write) = self.write {
            link(nodes, write, node, nodes[write as usize].latency);
        }
        if may_change {
            self.reads.push(node);
        }
    }

    fn write(&mut self, nodes: &mut [Node], node: u32) {
        while let Some(earlier) = self.reads.pop().or_else(|| self.write.take()) {
            link(nodes, earlier, node, 0);
        }
        self.write = Some(node);
    }
}

/// Memory that the blocks of a function share.
pub struct Dependences(SecondaryMap<Value, Accesses>);

impl Dependences {
    pub fn new(code: &VectorCode) -> Self {
        Self(SecondaryMap::with_capacity(code.values.len()))
    }

    pub fn of(&mut self, code: &VectorCode, block: &[Inst]) -> Vec<Node> {
        let mut nodes = Vec::with_capacity(block.len());
        // Any vector may load what another has stored.
        let mut memory = Accesses::default();
        let mut private: [Accesses; Width::MAX_COPIES] = Default::default();
        for (node, inst) in (0..).zip(block) {
            let (latency, pipes) = inst.op.timing();
            nodes.push(Node {
                successors: SmallVec::new(),
                waits_for: 0,
                ready: 0,
                pipes,
                latency,
            });
            for source in inst.sources() {
                self.0[source].read(&mut nodes, node, code.values[source].variable);
            }
            if let Some(result) = inst.result.expand() {
                self.0[result].write(&mut nodes, node);
            }
            if let Op::StoreVector(_) = inst.op {
                memory.write(&mut nodes, node);
            } else if inst.op.memory().is_some() {
                memory.read(&mut nodes, node, true);
            }
            if inst.op.has_private_state() {
                private[usize::from(inst.copy)].write(&mut nodes, node);
            }
        }
        for inst in block {
            for value in inst.sources().chain(inst.result.expand()) {
                self.0[value] = Accesses::default();
            }
        }
        nodes
    }
}
