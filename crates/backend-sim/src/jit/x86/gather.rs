//! Loads a word or more for each lane, from the memory at `RDX`.

use super::assembler::general::*;
use super::assembler::{Assembler, Rm, Scalar, When};
use super::emit::Emitter;
use super::opcodes::{self as x86, Form, Opcode, avx2, avx512};
use crate::jit::vector::Value;

/// The registers of a gather. Indices come straight from theirs: reading them back from memory
/// would wait for the store.
#[derive(Clone, Copy)]
struct Gather {
    indices: u8,
    result: u8,
    /// For the indices and the words of each quad after the first.
    temporary: u8,
}

const AT_FIRST: Rm = Rm::Indexed(RDX, 0, RCX);
const AT_SECOND: Rm = Rm::Indexed(RDX, 0, RAX);

/// Gather instructions are slower than single loads on AMD's processors, and on Intel's with
/// microcode that guards against data sampling. Those with AVX512-FP16 need no such guard, but gain
/// only on vectors of 512 bits.
fn gathers_are_fast(assembler: &Assembler) -> bool {
    #[cfg(target_arch = "x86_64")]
    let has_no_guard = std::arch::is_x86_feature_detected!("avx512fp16");
    #[cfg(not(target_arch = "x86_64"))]
    let has_no_guard = false;
    assembler.evex && has_no_guard
}

impl Gather {
    /// With one EVEX instruction, from `skip` bytes after `base`.
    fn at_once(self, assembler: &mut Assembler, opcode: Opcode, base: u8, skip: i32) {
        let Self {
            indices, result, ..
        } = self;
        // A gather merges, so it would wait for what the register held before.
        assembler.vector(x86::XOR, result, result, Rm::Register(result), 0);
        assembler.fill_mask();
        // The fifth bit of the index register takes the place of that of `vvvv`.
        let address = Rm::Indexed(base, skip, indices & 15);
        assembler.masked(opcode, result, indices & 16, address, 1);
    }

    /// The register whose low quad now holds a quad's indices, and the one that is to take its words.
    fn open(self, assembler: &mut Assembler, quad: u8) -> (u8, u8) {
        if quad == 0 {
            return (self.indices, self.result);
        }
        assembler.vector(
            x86::EXTRACT_QUAD,
            self.indices,
            0,
            Rm::Register(self.temporary),
            quad,
        );
        (self.temporary, self.temporary)
    }

    fn close(self, assembler: &mut Assembler, quad: u8) {
        if quad > 0 {
            assembler.vector(
                x86::INSERT_QUAD,
                self.result,
                self.result,
                Rm::Register(self.temporary),
                quad,
            );
        }
    }

    fn words(self, assembler: &mut Assembler, word: u8) {
        let skip = 4 * usize::from(word);
        if gathers_are_fast(assembler) {
            return self.at_once(assembler, x86::GATHER_WORDS, RDX, skip as i32);
        }
        for quad in 0..assembler.quads() {
            let (indices, target) = self.open(assembler, quad);
            assembler.short_vector(x86::EXTRACT_WORD.wide(), indices, 0, Rm::Register(RSI), 1);
            take_pair(assembler, indices, 0);
            assembler.short_vector(x86::LOAD_WORD, target, 0, AT_FIRST.after(skip), 0);
            assembler.short_vector(
                x86::INSERT_WORD,
                target,
                target,
                AT_SECOND.after(skip),
                0x10,
            );
            split(assembler, RSI);
            assembler.short_vector(x86::INSERT_WORD, target, target, AT_FIRST.after(skip), 0x20);
            assembler.short_vector(
                x86::INSERT_WORD,
                target,
                target,
                Rm::Indexed(RDX, skip as i32, RSI),
                0x30,
            );
            self.close(assembler, quad);
        }
    }
}

/// Moves the low half of a register to `RCX`, and the high half down.
fn split(assembler: &mut Assembler, register: u8) {
    assembler.scalar(Scalar::LOAD_WORD, RCX, Rm::Register(register));
    assembler.shift_right(register, 32);
}

/// Puts the indices of one half of a quad in `RCX` and `RAX`.
fn take_pair(assembler: &mut Assembler, indices: u8, half: u8) {
    let opcode = if half == 0 {
        x86::FIRST_WORD
    } else {
        x86::EXTRACT_WORD
    };
    assembler.short_vector(opcode.wide(), indices, 0, Rm::Register(RAX), half);
    split(assembler, RAX);
}

impl Emitter<'_> {
    fn prepare_gather(&mut self, indices: Value) -> Gather {
        Gather {
            indices: self.registers.load(indices),
            result: self.registers.claim(),
            temporary: self.registers.claim(),
        }
    }

    pub fn gather_words(&mut self, indices: Value, word: u8) -> u8 {
        let gather = self.prepare_gather(indices);
        gather.words(self.assembler(), word);
        gather.result
    }

    /// With a `second` place, it stores there the pairs of the memory at `RSI`.
    pub fn gather_pairs(&mut self, indices: Value, half: u8, second: Option<Rm>) -> u8 {
        let gather = self.prepare_gather(indices);
        if gathers_are_fast(self.assembler()) {
            return self.pairs_at_once(gather, half, second);
        }
        let other = second.map(|_| Gather {
            result: self.registers.claim(),
            ..gather
        });
        let assembler = self.assembler();
        for quad in 0..assembler.quads() {
            let (indices, _) = gather.open(assembler, quad);
            take_pair(assembler, indices, half);
            for (row, base) in [gather].into_iter().chain(other).zip([RDX, RSI]) {
                let target = if quad == 0 { row.result } else { row.temporary };
                assembler.short_vector(x86::LOAD_PAIR, target, 0, Rm::Indexed(base, 0, RCX), 0);
                assembler.short_vector(
                    x86::INSERT_HIGH_PAIR,
                    target,
                    target,
                    Rm::Indexed(base, 0, RAX),
                    0,
                );
                row.close(assembler, quad);
            }
        }
        if let Some((other, place)) = other.zip(second) {
            assembler.vector(x86::STORE, other.result, 0, place, 0);
        }
        gather.result
    }

    fn pairs_at_once(&mut self, narrow: Gather, half: u8, second: Option<Rm>) -> u8 {
        let (indices, result) = (narrow.temporary, narrow.result);
        let (gather, assembler) = (Gather { indices, ..narrow }, self.assembler());
        let widen = [x86::INTERLEAVE_LOW, x86::INTERLEAVE_HIGH][usize::from(half)];
        assembler.vector(x86::XOR, indices, indices, Rm::Register(indices), 0);
        assembler.vector(widen, indices, narrow.indices, Rm::Register(indices), 0);
        if let Some(place) = second {
            gather.at_once(assembler, x86::GATHER_PAIRS, RSI, 0);
            assembler.vector(x86::STORE, result, 0, place, 0);
        }
        gather.at_once(assembler, x86::GATHER_PAIRS, RDX, 0);
        result
    }

    pub fn gather_quads(&mut self, indices: Value, lane: u8) -> u8 {
        let gather @ Gather { result, .. } = self.prepare_gather(indices);
        let assembler = self.assembler();
        for quad in 0..assembler.quads() {
            let (indices, _) = gather.open(assembler, quad);
            assembler.short_vector(x86::EXTRACT_WORD, indices, 0, Rm::Register(RCX), lane);
            match quad {
                0 => assembler.short_vector(x86::LOAD_QUAD, result, 0, AT_FIRST, 0),
                _ => assembler.vector(x86::INSERT_QUAD, result, result, AT_FIRST, quad),
            }
        }
        result
    }

    pub fn gather_near(&mut self, [indices, start, places]: [Value; 3]) -> u8 {
        self.first_word(start);
        let places = self.registers.load(places);
        let gather @ Gather {
            result, temporary, ..
        } = self.prepare_gather(indices);
        let (bits, assembler) = (
            self.registers.code.width.vector.ilog2() as u8,
            self.assembler(),
        );
        let Form::Shift(number) = x86::SHIFT_RIGHT.form else {
            unreachable!("it is a shift")
        };
        assembler.vector(
            x86::SHIFT_RIGHT,
            number,
            temporary,
            Rm::Register(places),
            bits,
        );
        if assembler.evex {
            assembler.vector(avx512::TEST_BITS, 1, temporary, Rm::Register(temporary), 0);
            assembler.test_mask();
        } else {
            assembler.vector(avx2::TEST_BITS, temporary, 0, Rm::Register(temporary), 0);
        }
        let far = assembler.jump(When::NotZero);
        assembler.vector(x86::PERMUTE, result, places, Rm::Indexed(RDX, 0, RAX), 0);
        let done = assembler.jump(When::Always);
        assembler.aim(far, done);
        gather.words(assembler, 0);
        assembler.aim(done, assembler.offset());
        result
    }
}
