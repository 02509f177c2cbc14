//! Inputs, outputs and loads. Every index is clamped, so the code touches nothing out of range.

use nir_core::{Space, float};

use super::{Lowerer, Words};
use crate::isa::Operand;
use crate::jit::supply::{Region, Supply};
use crate::jit::vector::{Memory, Op, Value};

/// Memory that is known before the run.
#[derive(Clone, Copy)]
pub(super) struct Access {
    pub memory: Memory,
    /// Its length in words.
    pub length: Value,
    /// The byte at which the access begins.
    pub offset: Value,
}

impl Lowerer<'_> {
    pub(super) fn load_input(&mut self, first: u16, result: Operand) -> Words {
        let mut words: Words = (first..)
            .take(result.word_count())
            .map(|word| self.b.input(word))
            .collect();
        if result.bits < 32 {
            words[0] = self.b.and(words[0], float::mask(result.bits) as u32);
        }
        words
    }

    pub(super) fn store_output(&mut self, first: u16, words: &[Value]) {
        for (word, &(mut value)) in (first..).zip(words) {
            if !self.flow.is_whole() {
                let old = self.b.in_place(Op::ReadOutput(word), &[], false);
                value = self.b.select(self.flow.executing(), value, old);
            }
            self.b.effect(Op::Output(word), &[value]);
        }
    }

    pub(super) fn bind(&mut self, region: Region) -> Memory {
        let number = self
            .regions
            .iter()
            .position(|&other| other == region)
            .unwrap_or_else(|| {
                self.regions.push(region);
                self.regions.len() - 1
            });
        Memory::Bound(number as u32)
    }

    /// The slot that an access names, if that is a constant below the number worth a table entry.
    fn slot(&self, space: Space, sources: &[Value]) -> Option<u32> {
        if space.has_slots() {
            self.b.as_word(sources[0]).filter(|&slot| slot < 256)
        } else {
            Some(0)
        }
    }

    pub(super) fn access(&mut self, space: Space, bits: u8, sources: &[Value]) -> Option<Access> {
        let slot = self.slot(space, sources).filter(|_| bits >= 32)?;
        let offset = sources[usize::from(space.has_slots())];
        let (memory, length) = match space {
            Space::Scratch if self.program.scratch_words == 0 => return None,
            Space::Scratch => (
                Memory::Scratch,
                self.b.word(self.program.scratch_words as u32),
            ),
            Space::Shared => (
                self.bind(Region::Buffer(space, slot)),
                self.b.word(self.program.shared_bytes.div_ceil(4)),
            ),
            _ => (
                self.bind(Region::Buffer(space, slot)),
                self.supply(Supply::Length(space, slot)),
            ),
        };
        Some(Access {
            memory,
            length,
            offset,
        })
    }

    /// An access whose slot is computed, but shared by all lanes. It holds until the next is chosen.
    fn chosen_access(&mut self, space: Space, bits: u8, sources: &[Value]) -> Option<Access> {
        if !space.has_slots() || bits < 32 || !self.b.is_shared(sources[0]) {
            return None;
        }
        let (count, table) = (
            self.supply(Supply::Slots(space)),
            self.bind(Region::Slots(space)),
        );
        let b = &mut self.b;
        let slot = b.min_unsigned(sources[0], count);
        let first = b.add(slot, slot);
        let [address, length] =
            [first, b.add(first, 1)].map(|at| b.pure(Op::Broadcast(table), &[at]));
        b.effect(Op::Choose(0), &[address]);
        Some(Access {
            memory: Memory::Chosen,
            length,
            offset: sources[1],
        })
    }

    /// The index of one word of an access, brought into range, and whether it was in range.
    pub(super) fn index(
        &mut self,
        Access {
            memory,
            length,
            offset,
        }: Access,
        word: u32,
    ) -> (Value, Value) {
        let b = &mut self.b;
        if let (Some(offset), Some(length)) = (b.as_word(offset), b.as_word(length))
            && offset / 4 + word < length
        {
            return (b.word(offset / 4 + word), b.word(u32::MAX));
        }
        let mut index = b.shift_right(offset, 2);
        if word > 0 {
            index = b.add(index, word);
        }
        let inside = match b.as_word(length) {
            Some(length) if b.greatest(index) < length => b.word(u32::MAX),
            _ => b.greater(length, index),
        };
        // Word 0 of every memory can be read, even of an empty one.
        index = b.restrict(index, inside);
        if memory == Memory::Scratch && !b.is_shared(index) {
            let row = b.shift_left(index, b.code.width.lanes().ilog2() as u8);
            let lane = b.in_place(Op::LaneNumber, &[], false);
            index = b.add(row, lane);
        }
        (index, inside)
    }

    pub(super) fn load(&mut self, space: Space, bits: u8, sources: &[Value]) -> Option<Words> {
        let (address, mut sources) = (usize::from(space.has_slots()), Words::from(sources));
        if let Some(&displacement) = sources.get(address + 1) {
            sources[address] = self.b.add(sources[address], displacement);
        }
        let (words, sources) = (0..u32::from(bits / 32), &sources[..=address]);
        if let (true, Some(slot), Some(offset)) = (
            space.is_read_only() && bits >= 32,
            self.slot(space, sources),
            self.b.as_word(*sources.last()?),
        ) {
            return Some(
                words
                    .map(|word| self.supply(Supply::Word(space, slot, offset / 4 + word)))
                    .collect(),
            );
        }
        let access = (self.access(space, bits, sources))
            .or_else(|| self.chosen_access(space, bits, sources))?;
        let load = |word| {
            let (index, inside) = self.index(access, word);
            let value = match (self.b.is_shared(index), access.memory) {
                (true, Memory::Scratch) => self.b.in_place(Op::LoadScratch, &[index], false),
                (true, memory) if space.is_read_only() && memory != Memory::Chosen => {
                    self.b.pure(Op::Broadcast(memory), &[index])
                }
                (true, memory) => self.b.in_place(Op::Broadcast(memory), &[index], true),
                (false, Memory::Scratch) => self.b.gather(Memory::Scratch, index, 0),
                (false, memory) => self.b.gather_near(memory, index, access.length),
            };
            self.b.restrict(value, inside)
        };
        Some(words.map(load).collect())
    }
}
