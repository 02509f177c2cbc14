//! Orders the instructions of each block, so that the host seldom waits and few values leave their registers.
//!
//! The host reorders only some dozens of instructions by itself. Running the vectors of a pass in
//! step hides latency, but multiplies the registers that are needed. So this list scheduler looks a
//! short way ahead in each vector's code, and takes the instruction that costs least on a model of
//! the pipes and the registers.

use cranelift_entity::SecondaryMap;

use super::dependences::{Dependences, Node};
use super::timing::Pipes;
use super::{Home, Inst, Value, VectorCode};

/// Time is counted in the issue slots of a cycle.
const SLOTS: i32 = 4;

/// How many of each vector's next instructions are candidates.
const WINDOW: usize = 12;

/// A longer block is bound by fetching its code, which is shortest if the vectors stay in step.
const LONGEST: usize = 4096;

/// The costs of a slot that stays empty, of a spill, of overtaking an instruction of the same
/// vector, and of each vector before an instruction's own. They were fitted on Zen 3.
const STALL: i32 = 16;
const SPILL: i32 = 128;
const OVERTAKING: i32 = 6;
const LATER_VECTOR: i32 = 4;

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Its reads that have not been placed.
    unread: u32,
    /// When it was last used, if the model has it in a register, or else 0.
    used_at: u32,
}

struct Scheduler<'a> {
    code: &'a VectorCode,
    dependences: Dependences,
    usage: SecondaryMap<Value, Usage>,
    /// The values that the model has in registers.
    resident: Vec<Value>,
    now: i32,
    /// By [`Pipes`].
    free_at: [i32; 5],
    order: Vec<Inst>,
}

impl VectorCode {
    /// The code must have been expanded.
    pub fn schedule(&mut self) {
        let mut scheduler = Scheduler {
            code: self,
            dependences: Dependences::new(self),
            usage: SecondaryMap::with_capacity(self.values.len()),
            resident: Vec::new(),
            now: 0,
            free_at: [0; 5],
            order: Vec::with_capacity(self.body.len()),
        };
        for source in self.body.iter().flat_map(Inst::sources) {
            scheduler.usage[source].unread += 1;
        }
        for part in self.body.split_inclusive(|inst| inst.op.is_control()) {
            let end = part.last().filter(|inst| inst.op.is_control());
            scheduler.block(&part[..part.len() - usize::from(end.is_some())]);
            end.into_iter().for_each(|inst| scheduler.place(inst));
        }
        self.body = scheduler.order;
    }
}

impl Scheduler<'_> {
    fn block(&mut self, block: &[Inst]) {
        let copies = self.code.width.copies;
        if block.len() <= copies || block.len() > LONGEST {
            return block.iter().for_each(|inst| self.place(inst));
        }
        let mut nodes = self.dependences.of(self.code, block);
        // What is left of each vector's code, the next last.
        let mut queues = vec![Vec::with_capacity(block.len() / copies); copies];
        for (node, inst) in block.iter().enumerate().rev() {
            queues[usize::from(inst.copy)].push(node);
        }
        for _ in block {
            let (copy, place) = self.choose(block, &nodes, &queues);
            let node = queues[copy].remove(place);
            let start = self.issue(&nodes[node]);
            for (successor, latency) in std::mem::take(&mut nodes[node].successors) {
                let successor = &mut nodes[successor as usize];
                successor.waits_for -= 1;
                successor.ready = successor.ready.max(start + SLOTS * i32::from(latency));
            }
            self.place(&block[node]);
        }
    }

    /// A queue, and a place in it. The block's first instruction that is left can always be taken.
    fn choose(&self, block: &[Inst], nodes: &[Node], queues: &[Vec<usize>]) -> (usize, usize) {
        let spill = if self.is_full() { SPILL } else { 0 };
        let (mut least, mut best) = (i32::MAX, (0, 0));
        for (copy, queue) in queues.iter().enumerate() {
            let mut cost = LATER_VECTOR * copy as i32;
            for (place, &node) in queue.iter().enumerate().rev().take(WINDOW) {
                if cost - spill >= least {
                    break;
                } else if nodes[node].waits_for == 0 {
                    let mut own = cost + STALL * (self.start(&nodes[node]) - self.now);
                    if spill > 0 && own - spill < least {
                        own += spill * self.growth(&block[node]).max(-1);
                    }
                    if own < least {
                        (least, best) = (own, (copy, place));
                    }
                }
                cost += OVERTAKING;
            }
        }
        best
    }

    fn start(&self, node: &Node) -> i32 {
        (self.now.max(node.ready)).max(self.free_at[node.pipes as usize])
    }

    /// Gives an instruction its slot.
    fn issue(&mut self, node: &Node) -> i32 {
        let start = self.start(node);
        let free_at = &mut self.free_at[node.pipes as usize];
        *free_at = match node.pipes {
            Pipes::Any => 0,
            Pipes::Stores => start + SLOTS,
            _ => (start - 1).max(*free_at) + SLOTS / 2,
        };
        self.now = start + 1;
        start
    }

    /// The host has twice as many registers as a vector has lanes.
    fn is_full(&self) -> bool {
        self.resident.len() >= 2 * self.code.width.vector
    }

    /// How many more registers are in use after an instruction.
    fn growth(&self, inst: &Inst) -> i32 {
        let reads = |value| inst.sources().filter(|&own| own == value).count() as u32;
        let dies = |&value: &Value| {
            let Usage { unread, used_at } = self.usage[value];
            used_at != 0 && unread <= 3 && unread == reads(value)
        };
        i32::from(inst.result.is_some()) - inst.sources().filter(dies).count() as i32
    }

    fn place(&mut self, inst: &Inst) {
        self.order.push(*inst);
        for source in inst.sources() {
            self.usage[source].unread -= 1;
        }
        for value in inst.sources().chain(inst.result.expand()) {
            if self.code.values[value].home == Home::Frame {
                self.touch(value);
            }
        }
    }

    /// The value that was used longest ago gives way.
    fn touch(&mut self, value: Value) {
        let usage = &mut self.usage[value];
        let (was_resident, is_needed) = (usage.used_at != 0, usage.unread > 0);
        usage.used_at = if is_needed {
            self.order.len() as u32
        } else {
            0
        };
        match (was_resident, is_needed) {
            (true, false) => self.resident.retain(|&own| own != value),
            (false, true) if !self.is_full() => self.resident.push(value),
            (false, true) => {
                let oldest = (self.resident.iter_mut()).min_by_key(|own| self.usage[**own].used_at);
                let evicted = std::mem::replace(oldest.expect("they are full"), value);
                self.usage[evicted].used_at = 0;
            }
            _ => {}
        }
    }
}
