//! Orders the instructions of each block so that fewer values are live at once.
//!
//! A pure instruction waits until something needs its result, unless running it frees as much as it
//! takes. That puts dependent instructions next to each other, so a block keeps the order that it had
//! unless that needs over a quarter of the registers, and the new one needs fewer.

use std::ops::Range;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::isa::{Code, Instruction, Operand, Operation, Virtual};

/// A value with more readers left than this does not make them run, so that time stays linear.
const FEW_READERS: usize = 8;

pub fn schedule(code: &mut Code, registers: u32) {
    let allowance = registers as i32 / 4;
    let mut scheduler = Scheduler {
        code,
        unread: SecondaryMap::new(),
        readers: SecondaryMap::new(),
        writers: SecondaryMap::new(),
        depths: vec![0; code.len()],
        placed: vec![false; code.len()],
        order: Vec::with_capacity(code.len()),
        block: 0..0,
    };
    for (index, instruction) in code.iter().enumerate() {
        for (value, _) in virtuals(instruction.sources) {
            let behind = scheduler.depths[scheduler.writers[value] as usize];
            scheduler.depths[index] = scheduler.depths[index].max(behind + 1);
            scheduler.unread[value] += 1;
            scheduler.readers[value].push(index as u32);
        }
        for (value, _) in virtuals(instruction.results) {
            scheduler.writers[value] = index as u32;
        }
    }
    // A copy may overwrite what an earlier instruction reads, so nothing moves past one.
    let ends = code.iter().enumerate().filter(|(_, instruction)| {
        instruction.operation.is_flow() || instruction.operation == Operation::Copy
    });
    let mut start = 0;
    for end in ends.map(|(index, _)| index + 1).chain([code.len()]) {
        scheduler.block(start..end, allowance);
        start = end;
    }
    let order = scheduler.order;
    code.reorder(&order);
}

/// The virtual registers among some operands, with their sizes in words.
fn virtuals(operands: &[Operand]) -> impl Iterator<Item = (Virtual, i32)> {
    operands
        .iter()
        .filter_map(|operand| Some((operand.as_virtual()?, operand.word_count() as i32)))
}

/// Whether it gives the same anywhere in its block, throughout which the same lanes execute.
fn is_movable(instruction: Instruction) -> bool {
    match instruction.operation {
        Operation::Alu { .. }
        | Operation::LoadInput(_)
        | Operation::BufferSize
        | Operation::Derivative(_) => true,
        Operation::Load(space) => space.is_read_only(),
        Operation::Texture(texture) => texture.is_pure() || texture.takes_derivatives(),
        _ => false,
    }
}

struct Scheduler<'a> {
    code: &'a Code,
    /// How many reads of each value have not been placed.
    unread: SecondaryMap<Virtual, u32>,
    readers: SecondaryMap<Virtual, SmallVec<[u32; 4]>>,
    /// The last instruction that writes each value.
    writers: SecondaryMap<Virtual, u32>,
    /// The length of the longest chain that leads to each instruction.
    depths: Vec<u32>,
    placed: Vec<bool>,
    order: Vec<u32>,
    block: Range<usize>,
}

impl Scheduler<'_> {
    fn block(&mut self, block: Range<usize>, allowance: i32) {
        let original: Vec<u32> = (block.start as u32..block.end as u32).collect();
        let peak = self.peak(&original);
        if peak <= allowance {
            self.placed[block].fill(true);
            return self.order.extend(original);
        }
        self.unplace(&original);
        self.block = block.clone();
        let code = self.code;
        // First what has an effect, then what later blocks need, and last what ends the block.
        let last = block.end.saturating_sub(1).max(block.start);
        let pinned = (block.start..last).filter(|&index| !is_movable(code.get(index)));
        pinned.for_each(|index| self.demand(index));
        for index in block.start..last {
            let is_read_later = |(value, _): (Virtual, i32)| {
                self.readers[value]
                    .last()
                    .is_none_or(|&reader| reader as usize >= last)
            };
            if virtuals(code.get(index).results).any(is_read_later) {
                self.demand(index);
            }
        }
        block.clone().for_each(|index| self.demand(index));

        let new = self.order.split_off(block.start);
        self.unplace(&new);
        let better = if self.peak(&new) < peak {
            new
        } else {
            original
        };
        self.order.extend(better);
    }

    /// Counts the reads of some instructions as yet to come.
    fn unplace(&mut self, order: &[u32]) {
        for (value, _) in order
            .iter()
            .flat_map(|&index| virtuals(self.code.get(index as usize).sources))
        {
            self.unread[value] += 1;
        }
    }

    /// Counts their reads as done, and gives the most words that they hold at once, beyond those that
    /// were live before them.
    fn peak(&mut self, order: &[u32]) -> i32 {
        let (mut live, mut peak) = (0, 0);
        for instruction in order.iter().map(|&index| self.code.get(index as usize)) {
            for (value, words) in virtuals(instruction.sources) {
                self.unread[value] -= 1;
                live -= if self.unread[value] == 0 { words } else { 0 };
            }
            live += virtuals(instruction.results)
                .filter(|&(value, _)| self.unread[value] > 0)
                .map(|(_, words)| words)
                .sum::<i32>();
            peak = peak.max(live);
        }
        peak
    }

    /// The deepest instruction that must still be placed before the one at `index`.
    fn missing(&self, index: usize) -> Option<usize> {
        let writers =
            virtuals(self.code.get(index).sources).map(|(value, _)| self.writers[value] as usize);
        writers
            .filter(|&writer| writer < index && !self.placed[writer])
            .max_by_key(|&writer| self.depths[writer])
    }

    /// Places an instruction after all that it needs.
    fn demand(&mut self, index: usize) {
        let mut wanted = SmallVec::<[usize; 16]>::from_elem(index, 1);
        while let Some(&index) = wanted.last() {
            if self.placed[index] {
                wanted.pop();
            } else if let Some(writer) = self.missing(index) {
                wanted.push(writer);
            } else {
                self.place(index);
            }
        }
    }

    /// Places an instruction that is ready, and then those that this makes free.
    fn place(&mut self, index: usize) {
        let mut candidates = SmallVec::<[usize; 16]>::new();
        let mut next = Some(index);
        while let Some(index) = next {
            let instruction = self.code.get(index);
            self.placed[index] = true;
            self.order.push(index as u32);
            virtuals(instruction.sources).for_each(|(value, _)| self.unread[value] -= 1);
            for (value, _) in virtuals(instruction.sources).chain(virtuals(instruction.results)) {
                candidates.extend(
                    self.readers[value]
                        .iter()
                        .rev()
                        .take(FEW_READERS)
                        .map(|&reader| reader as usize),
                );
            }
            next =
                std::iter::from_fn(|| candidates.pop()).find(|&candidate| self.is_free(candidate));
        }
    }

    /// Whether an instruction could run now without adding to what is live.
    fn is_free(&self, index: usize) -> bool {
        if !self.block.contains(&index) || self.placed[index] {
            return false;
        }
        let instruction = self.code.get(index);
        let reads = |value| {
            virtuals(instruction.sources)
                .filter(|source| source.0 == value)
                .count() as u32
        };
        // A comparison stays near its test, as flags are few.
        is_movable(instruction)
            && !instruction.operation.is_comparison()
            && instruction.results.len() == 1
            && virtuals(instruction.sources).any(|(value, _)| self.unread[value] == reads(value))
            && self.missing(index).is_none()
    }
}
