//! Stores. Those to neighbouring words wait for each other, so that a lane writes a vector at once.

use nir_core::Space;
use smallvec::{SmallVec, smallvec};

use super::flow::{mask_of, steady_mask_of};
use super::memory::Access;
use super::{Lowerer, Words};
use crate::isa::Operation;
use crate::jit::vector::{LaneSet, Memory, Op, Value};
use crate::jit::x86::opcodes as x86;

/// One word of a store: which of its access's words it is, and its value.
#[derive(Clone, Copy)]
pub struct Word {
    access: Access,
    number: u32,
    value: Value,
}

/// Words that follow each other in memory, and have not been stored yet.
pub type Waiting = SmallVec<[Word; 4]>;

/// Whether an instruction can neither see a store nor change the lanes that make it.
pub fn may_wait_for(operation: Operation) -> bool {
    use Operation::*;
    match operation {
        Load(space) => space.is_read_only(),
        _ => matches!(operation, Alu { .. } | Move | LoadInput(_) | Store(_)),
    }
}

impl Lowerer<'_> {
    pub(super) fn store(&mut self, space: Space, bits: u8, sources: &[Value]) -> Option<Words> {
        let mut access = self.access(space, bits, sources)?;
        access.offset = self.b.snapshot(access.offset);
        for (number, &value) in (0..).zip(&sources[1 + usize::from(space.has_slots())..]) {
            let word = Word {
                access,
                number,
                value: self.b.snapshot(value),
            };
            if space == Space::Scratch {
                self.store_word(word, self.flow.executing());
                continue;
            }
            if self.stores.len() == 4
                || self
                    .stores
                    .last()
                    .is_some_and(|&last| !self.follows(last, word))
            {
                self.flush_stores();
            }
            self.stores.push(word);
        }
        Some(Words::new())
    }

    /// One thread runs a whole workgroup, so its memory needs no lock.
    pub(super) fn atomic_add(&mut self, space: Space, sources: &[Value]) -> Option<Words> {
        let access = self.access(space, 32, sources)?;
        let ((index, inside), writing) = (self.index(access, 0), self.writing_lanes());
        let b = &mut self.b;
        let mask = b.restrict(writing, inside);
        b.effect(Op::Argument(0), &[index]);
        b.effect(
            Op::Argument(1),
            &[sources[1 + usize::from(space.has_slots())]],
        );
        b.effect_in(Op::AtomicAdd(access.memory, space != Space::Shared), mask);
        let old = b.in_place(Op::Result(0), &[], false);
        Some(smallvec![b.and(old, mask)])
    }

    /// The lanes that may write to memory which others see.
    pub(super) fn writing_lanes(&mut self) -> Value {
        let helpers = match self.divergence.discards {
            true => mask_of(&mut self.b, LaneSet::Helpers),
            false => steady_mask_of(&mut self.b, LaneSet::Helpers),
        };
        self.b.and_not(helpers, self.flow.executing())
    }

    fn follows(&self, first: Word, second: Word) -> bool {
        let address = |word: Word| {
            let (offset, skip) = (word.access.offset, 4 * word.number);
            if let Some([a, b, _]) = self.b.made_by(offset, Op::Host(x86::ADD, 0))
                && let Some(constant) = self.b.as_word(b.unwrap())
            {
                return (word.access.memory, a.unwrap(), constant.wrapping_add(skip));
            }
            (word.access.memory, offset, skip)
        };
        let (memory, base, constant) = address(first);
        address(second) == (memory, base, constant.wrapping_add(4))
    }

    pub(super) fn flush_stores(&mut self) {
        let Some(&first) = self.stores.first() else {
            return;
        };
        let (words, mut writing) = (std::mem::take(&mut self.stores), self.writing_lanes());
        let done = self.b.label();
        if words.len() > 1 {
            let shortened = self.b.subtract(first.access.length, words.len() as u32 - 1);
            // So that no later word's offset has wrapped.
            let length = self.b.min_signed(shortened, (1 << 30) - 4);
            let (index, inside) = self.index(
                Access {
                    length,
                    ..first.access
                },
                first.number,
            );
            let values: Words = words.iter().map(|word| word.value).collect();
            let mask = self.b.restrict(writing, inside);
            self.scatter(first.access.memory, index, &values, mask);
            // The lanes that are left lie across an end of the memory, or outside it.
            writing = self.b.and_not(inside, writing);
            self.b.effect(Op::JumpIfNone(done), &[writing]);
        }
        for &word in &words {
            self.store_word(word, writing);
        }
        self.b.effect(Op::Label(done), &[]);
    }

    fn store_word(
        &mut self,
        Word {
            access,
            number,
            mut value,
        }: Word,
        writing: Value,
    ) {
        let (index, inside) = self.index(access, number);
        let mask = self.b.restrict(writing, inside);
        if access.memory != Memory::Scratch || !self.b.is_shared(index) {
            return self.scatter(access.memory, index, &[value], mask);
        }
        if mask != writing || !self.flow.is_whole() {
            let old = self.b.in_place(Op::LoadScratch, &[index], false);
            value = self.b.select(mask, value, old);
        }
        self.b.effect(Op::StoreScratch, &[index, value]);
    }

    /// Stores some words from each index on, in the lanes of `mask`.
    pub(super) fn scatter(&mut self, memory: Memory, indices: Value, words: &[Value], mask: Value) {
        let b = &mut self.b;
        let [scattered, done] = [(); 2].map(|()| b.label());
        if let &[word] = words
            && !b.is_shared(indices)
        {
            let (first, own) = (b.unary(x86::BROADCAST, indices), b.table(|lane| lane));
            let in_a_row = b.add(first, own);
            let in_place = b.equal(indices, in_a_row);
            let fits = b.and(in_place, mask);
            let strays = b.not(fits);
            b.effect(Op::JumpIfAny(scattered), &[strays]);
            b.effect(Op::StoreVector(memory), &[indices, word]);
            b.effect(Op::Jump(done), &[]);
            b.effect(Op::Label(scattered), &[]);
        }
        for (row, &argument) in (0..).zip([indices].iter().chain(words)) {
            b.effect(Op::Argument(row), &[argument]);
        }
        b.effect_in(Op::Scatter(memory, words.len() as u8), mask);
        b.effect(Op::Label(done), &[]);
    }
}
