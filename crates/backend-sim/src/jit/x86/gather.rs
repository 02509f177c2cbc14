//! Loads lane by lane, from the memory at `RDX`. The hosts' gather instructions are slower than this
//! on AMD's processors, and on Intel's with microcode that guards against data sampling.

use std::ops::Range;

use super::assembler::general::*;
use super::assembler::{Rm, Scalar, When};
use super::emit::Emitter;
use super::opcodes::{self as x86, Form, Opcode, avx2, avx512};
use super::registers::Part;
use crate::jit::vector::Op;

/// How each quad of a result is filled.
struct Pattern {
    /// Those of the quad whose indices are read.
    lanes: Range<u8>,
    /// Added to each index.
    word: u8,
    /// For the first of the lanes, and for the others.
    load: Opcode,
    insert: Opcode,
}

impl Pattern {
    fn words(word: u8) -> Self {
        Self {
            lanes: 0..4,
            word,
            load: x86::LOAD_WORD,
            insert: x86::INSERT_WORD,
        }
    }
}

impl Emitter<'_> {
    pub fn gather(&mut self, op: Op, indices: Part) -> u8 {
        let pattern = match op {
            Op::Gather(_, word) => Pattern::words(word),
            Op::GatherPairs(_, half) => Pattern {
                lanes: 2 * half..2 * half + 2,
                word: 0,
                load: x86::LOAD_PAIR,
                insert: x86::INSERT_HIGH_PAIR,
            },
            Op::GatherQuads(_, lane) => Pattern {
                lanes: lane..lane + 1,
                load: x86::LOAD_QUAD,
                ..Pattern::words(0)
            },
            _ => unreachable!("it is a gather"),
        };
        let indices = self.send_home(indices);
        let (result, temporary) = (self.registers.claim(), self.registers.claim());
        self.load_lanes(&pattern, indices, result, temporary);
        result
    }

    pub fn gather_near(&mut self, [indices, start, places]: [Part; 3]) -> u8 {
        self.first_word(start);
        let (places, indices) = (self.registers.load(places), self.send_home(indices));
        let (result, temporary) = (self.registers.claim(), self.registers.claim());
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
        self.load_lanes(&Pattern::words(0), indices, result, temporary);
        let end = self.assembler().offset();
        self.assembler().aim(done, end);
        result
    }

    fn send_home(&mut self, part: Part) -> Rm {
        if let Some(number) = self.registers.place(part) {
            self.registers.clean(number);
            self.registers.forget(part);
        }
        self.registers.home(part)
    }

    fn load_lanes(&mut self, pattern: &Pattern, indices: Rm, result: u8, temporary: u8) {
        let quads = self.registers.code.width.vector as u8 / 4;
        let (assembler, address) = (
            self.assembler(),
            Rm::Indexed(RDX, 4 * i32::from(pattern.word), RAX),
        );
        for quad in 0..quads {
            let (target, mut whole) = if quad == 0 {
                (result, None)
            } else {
                (temporary, Some(Rm::Register(temporary)))
            };
            for lane in pattern.lanes.clone() {
                assembler.scalar(
                    Scalar::LOAD_WORD,
                    RAX,
                    indices.after(usize::from(16 * quad + 4 * lane)),
                );
                if pattern.lanes.len() == 1 && quad > 0 {
                    whole = Some(address);
                } else if lane == pattern.lanes.start {
                    assembler.short_vector(pattern.load, target, 0, address, 0);
                } else {
                    assembler.short_vector(pattern.insert, target, target, address, lane << 4);
                }
            }
            if let Some(whole) = whole {
                assembler.vector(x86::INSERT_QUAD, result, result, whole, quad);
            }
        }
    }
}
