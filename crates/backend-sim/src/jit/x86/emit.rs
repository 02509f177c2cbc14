//! The host's instructions for each operation of vector code.

use std::mem::offset_of;

use sim_runtime::Row;
use smallvec::SmallVec;
use zerocopy::IntoBytes;

use super::assembler::general::*;
use super::assembler::{Assembler, Rm, Scalar};
use super::control::Control;
use super::opcodes::{self as x86, Form, Opcode, avx2, avx512};
use super::registers::{FRAME, OUTPUTS, PASS, Registers};
use crate::jit::entry::Pass;
use crate::jit::vector::{Home, Inst, LaneSet, Lifetimes, Memory, NEVER, Op, Value, VectorCode};

/// The mask register that the first copy of a `Test` writes. All else uses register 1.
const FIRST_TEST_MASK: u8 = 2;

/// Within so many instructions.
const SOON: u32 = 16;

/// The constant pool, and then two functions.
pub struct HostCode {
    pub bytes: Vec<u8>,
    /// The offsets at which the functions begin.
    pub prologue: Option<u32>,
    pub body: u32,
    /// The bytes of the frame that come before the scratch memory.
    pub frame_bytes: usize,
}

pub fn emit(code: &VectorCode) -> HostCode {
    let width = code.width;
    let capacity = code.constants.len() * width.vector_bytes()
        + 8 * (code.prologue.len() + code.body.len())
        + 256;
    let mut assembler = Assembler {
        bytes: Vec::with_capacity(capacity),
        evex: width.vector == 16,
    };
    for constant in &code.constants {
        assembler
            .bytes
            .extend_from_slice(constant[..width.vector].as_bytes());
    }
    let prologue = (!code.prologue.is_empty()).then(|| assembler.offset());
    if prologue.is_some() {
        assembler = function(assembler, code, &code.prologue, false).0;
    }
    assembler
        .bytes
        .resize(assembler.bytes.len().next_multiple_of(64), 0xcc);
    let body = assembler.offset();
    let (assembler, frame_bytes) = function(assembler, code, &code.body, code.repeats);
    HostCode {
        bytes: assembler.bytes,
        prologue,
        body,
        frame_bytes,
    }
}

fn function(
    assembler: Assembler,
    code: &VectorCode,
    insts: &[Inst],
    repeats: bool,
) -> (Assembler, usize) {
    let lifetimes = Lifetimes::of(code, insts);
    let frame_bytes = lifetimes.frame as usize * code.width.vector_bytes();
    let mut emitter = Emitter {
        registers: Registers::new(assembler, code, lifetimes),
        control: Control::new(code.labels),
        scratch: frame_bytes as i32,
        addressed: None,
    };
    emitter.enter(insts, repeats);
    for (position, inst) in insts.iter().enumerate() {
        let next_uses = emitter.registers.lifetimes.next_uses[position];
        if inst.op.is_control() {
            emitter.control(insts, position);
            emitter.addressed = None;
        } else {
            emitter.instruction(inst, position as u32, next_uses);
        }
        emitter.registers.unlock();
        for (source, next) in inst
            .sources()
            .zip(next_uses)
            .filter(|&(source, _)| inst.result != source.into())
        {
            emitter.registers.set_next_use(source, next);
        }
        if let Some(result) = inst.result.expand() {
            emitter.registers.set_next_use(result, next_uses[3]);
        }
    }
    emitter.leave();
    (emitter.registers.assembler, frame_bytes)
}

pub(super) struct Emitter<'a> {
    pub registers: Registers<'a>,
    pub control: Control,
    /// Where in the frame the scratch memory begins.
    scratch: i32,
    /// The memory whose address `RDX` has.
    addressed: Option<Memory>,
}

/// A source of the instruction at hand.
#[derive(Clone, Copy)]
struct Use {
    value: Value,
    /// Nothing reads it afterwards.
    dies: bool,
}

/// A field of the [`Pass`].
pub(super) fn field(offset: usize) -> Rm {
    Rm::At(PASS, offset as i32)
}

impl Emitter<'_> {
    pub fn assembler(&mut self) -> &mut Assembler {
        &mut self.registers.assembler
    }

    fn instruction(&mut self, inst: &Inst, position: u32, next_uses: [u32; 4]) {
        let (code, copy) = (self.registers.code, usize::from(inst.copy));
        let mut uses = SmallVec::<[Use; 3]>::new();
        for (value, next) in inst.sources().zip(next_uses) {
            self.registers.operand(value);
            uses.push(Use {
                value,
                dies: next == NEVER,
            });
        }
        // One load serves the reads that follow soon, if that pushes nothing out.
        for (value, next) in inst.sources().zip(next_uses) {
            if next - position <= SOON && inst.op != Op::Move && self.registers.has_room(2) {
                self.registers.load(value);
            }
        }
        if let Some(result) = inst.result.expand() {
            self.registers.favour(result);
        }
        if let Some(memory) = inst.op.memory()
            && self.addressed.replace(memory) != Some(memory)
        {
            self.base(memory, RDX);
        }
        let uses = &uses[..];
        let offset = copy * code.width.vector_bytes();
        let row = |number: usize| number * size_of::<Row>() + offset;
        let result = match inst.op {
            Op::Move => Some(self.writable(uses[0])),
            Op::Host(opcode, immediate) => Some(self.host(opcode, immediate, uses)),
            Op::Fma {
                double,
                negate_product,
                negate_addend,
            } => {
                let byte =
                    x86::FMA_132.byte + 4 * u8::from(negate_product) + 2 * u8::from(negate_addend);
                Some(self.fma(
                    Opcode {
                        byte,
                        wide: double,
                        ..x86::FMA_132
                    },
                    uses,
                ))
            }
            Op::Select => Some(self.select(uses)),
            Op::Test(opcode, immediate) => {
                let (first, second) = (
                    self.registers.load(uses[0].value),
                    self.registers.operand(uses[1].value),
                );
                self.assembler().vector(
                    opcode,
                    FIRST_TEST_MASK + copy as u8,
                    first,
                    second,
                    immediate,
                );
                None
            }
            Op::Blend => {
                let (clear, set) = (
                    self.registers.load(uses[1].value),
                    self.registers.operand(uses[0].value),
                );
                let result = self.destination(uses);
                self.assembler().masked(
                    avx512::BLEND,
                    result,
                    clear,
                    set,
                    FIRST_TEST_MASK + copy as u8,
                );
                Some(result)
            }
            Op::Narrow => Some(self.narrow(uses)),
            Op::LaneBits(set) => {
                let bits = match set {
                    LaneSet::Active => offset_of!(Pass, active),
                    LaneSet::Helpers => offset_of!(Pass, helpers),
                    LaneSet::Discarded => offset_of!(Pass, discarded),
                };
                Some(self.read(
                    x86::BROADCAST,
                    field(bits + copy * code.width.vector / 8),
                    &[],
                ))
            }
            Op::LaneNumber => Some(self.read(
                x86::LOAD,
                field(offset_of!(Pass, lane_numbers) + offset),
                &[],
            )),
            Op::Output(word) => self.write(uses[0], Rm::At(OUTPUTS, row(word.into()) as i32)),
            Op::ReadOutput(word) => {
                Some(self.read(x86::LOAD, Rm::At(OUTPUTS, row(word.into()) as i32), &[]))
            }
            Op::Argument(number) => {
                self.write(uses[0], field(Pass::ARGUMENTS + row(number.into())))
            }
            Op::Result(number) => {
                Some(self.read(x86::LOAD, field(Pass::RESULTS + row(number.into())), &[]))
            }
            Op::Gather(_, word) => Some(self.gather_words(uses[0].value, word)),
            Op::GatherQuads(_, lane) => Some(self.gather_quads(uses[0].value, lane)),
            Op::GatherPairs(_, half) => {
                if let Some(skip) = uses.get(1) {
                    self.first_word(skip.value);
                    self.assembler()
                        .scalar(Scalar::ADDRESS, RSI, Rm::Indexed(RDX, 0, RAX));
                }
                let second = uses.get(1).map(|_| field(Pass::RESULTS + row(half.into())));
                Some(self.gather_pairs(uses[0].value, half, second))
            }
            Op::GatherNear(_) => Some(self.gather_near([0, 1, 2].map(|index| uses[index].value))),
            Op::StoreVector(_) => {
                self.first_word(uses[0].value);
                self.write(uses[1], Rm::Indexed(RDX, 0, RAX))
            }
            Op::Broadcast(_) => {
                self.first_word(uses[0].value);
                Some(self.read(x86::BROADCAST, Rm::Indexed(RDX, 0, RAX), uses))
            }
            Op::LoadScratch | Op::StoreScratch => {
                self.first_word(uses[0].value);
                self.assembler()
                    .shift_left(RAX, code.width.lanes().ilog2() as u8);
                let address = Rm::Indexed(FRAME, self.scratch + offset as i32, RAX);
                match uses.get(1) {
                    Some(&value) => self.write(value, address),
                    None => Some(self.read(x86::LOAD, address, &[])),
                }
            }
            _ => unreachable!("`control` takes the other operations"),
        };
        for source in uses.iter().filter(|source| source.dies) {
            self.registers.forget(source.value);
        }
        if let (Some(number), Some(value)) = (result, inst.result.expand()) {
            self.registers.hold(number, value, true);
            if matches!(code.values[value].home, Home::Invariant(_)) {
                self.registers.clean(number);
            }
        }
    }

    /// A register for a result that is written after the sources are read.
    fn destination(&mut self, uses: &[Use]) -> u8 {
        let dying = || {
            uses.iter()
                .filter(|source| source.dies)
                .filter_map(|source| self.registers.place(source.value))
        };
        let favoured = self.registers.favoured.filter(|&number| {
            self.registers.is_free(number) || dying().any(|other| other == number)
        });
        favoured
            .or_else(|| dying().next())
            .unwrap_or_else(|| self.registers.claim())
    }

    /// A register that holds the source and may be overwritten.
    fn writable(&mut self, source: Use) -> u8 {
        match self.registers.operand(source.value) {
            Rm::Register(number) if source.dies => number,
            rm => self.read(x86::LOAD, rm, &[]),
        }
    }

    fn read(&mut self, opcode: Opcode, rm: Rm, uses: &[Use]) -> u8 {
        let result = self.destination(uses);
        self.assembler().vector(opcode, result, 0, rm, 0);
        result
    }

    fn write(&mut self, source: Use, address: Rm) -> Option<u8> {
        let number = self.registers.load(source.value);
        self.assembler().vector(x86::STORE, number, 0, address, 0);
        None
    }

    fn in_register(&self, source: Use) -> bool {
        self.registers.place(source.value).is_some()
    }

    fn host(&mut self, opcode: Opcode, immediate: u8, uses: &[Use]) -> u8 {
        if let &[mut a, mut b] = uses {
            if opcode.form == Form::Commutative
                && !self.in_register(a)
                && (self.in_register(b) || b.dies)
            {
                (a, b) = (b, a);
            }
            let (first, second) = (
                self.registers.load(a.value),
                self.registers.operand(b.value),
            );
            let result = self.destination(&[a, b]);
            if opcode.form == Form::Compare && self.assembler().evex {
                self.assembler().vector(opcode, 1, first, second, immediate);
                let expand = Opcode {
                    wide: opcode.wide,
                    ..avx512::MASK_TO_WORDS
                };
                self.assembler()
                    .vector(expand, result, 0, Rm::Register(1), 0);
            } else {
                self.assembler()
                    .vector(opcode, result, first, second, immediate);
            }
            return result;
        }
        if matches!(opcode.form, Form::Shift(_) | Form::Storing) {
            self.registers.load(uses[0].value);
        }
        let (source, result) = (
            self.registers.operand(uses[0].value),
            self.destination(uses),
        );
        match (opcode.form, source) {
            (Form::Shift(number), _) => self
                .assembler()
                .vector(opcode, number, result, source, immediate),
            (Form::Storing, Rm::Register(source)) => {
                self.assembler()
                    .vector(opcode, source, 0, Rm::Register(result), immediate)
            }
            _ => self
                .assembler()
                .vector(opcode, result, 0, source, immediate),
        }
        result
    }

    /// For an instruction that overwrites its first operand: the order in which it takes three
    /// sources, and their places.
    fn arrange(&mut self, uses: &[Use]) -> ([usize; 3], u8, u8, Rm) {
        let cost = |&index: &usize| match (self.in_register(uses[index]), uses[index].dies) {
            (true, true) => {
                u8::from(self.registers.place(uses[index].value) != self.registers.favoured)
            }
            (false, _) => 2,
            (true, false) => 3,
        };
        let first = (0..3).min_by_key(cost).expect("there are three");
        let (mut second, mut third) = ((first + 1) % 3, (first + 2) % 3);
        if !self.in_register(uses[second]) && (self.in_register(uses[third]) || uses[third].dies) {
            (second, third) = (third, second);
        }
        let register = self.registers.load(uses[second].value);
        let rm = self.registers.operand(uses[third].value);
        (
            [first, second, third],
            self.writable(uses[first]),
            register,
            rm,
        )
    }

    fn fma(&mut self, opcode: Opcode, uses: &[Use]) -> u8 {
        let (order, result, register, rm) = self.arrange(uses);
        // The forms 132, 213 and 231 add the second, the third and the first operand.
        let form = match order {
            [_, 2, _] => 0x00,
            [_, _, 2] => 0x10,
            _ => 0x20,
        };
        self.assembler().vector(
            Opcode {
                byte: opcode.byte + form,
                ..opcode
            },
            result,
            register,
            rm,
            0,
        );
        result
    }

    fn select(&mut self, uses: &[Use]) -> u8 {
        if self.assembler().evex {
            let (order, result, register, rm) = self.arrange(uses);
            let mut columns = [0u8; 3];
            for (source, column) in order.into_iter().zip([0xf0, 0xcc, 0xaa]) {
                columns[source] = column;
            }
            let [mask, set, clear] = columns;
            self.assembler().vector(
                avx512::TERNARY_LOGIC,
                result,
                register,
                rm,
                mask & set | !mask & clear,
            );
            return result;
        }
        let (mask, clear) = (
            self.registers.load(uses[0].value),
            self.registers.load(uses[2].value),
        );
        let set = self.registers.operand(uses[1].value);
        let result = self.destination(&[uses[2], uses[1], uses[0]]);
        self.assembler()
            .vector(avx2::BLEND_BY_SIGN, result, clear, set, mask << 4);
        result
    }

    fn narrow(&mut self, uses: &[Use]) -> u8 {
        if self.assembler().evex {
            return self.host(avx512::NARROW, 0, uses);
        }
        let result = self.host(avx2::PACK_WORDS, 0, &[uses[0]; 2]);
        self.assembler().vector(
            avx2::PERMUTE_LONGS,
            result,
            0,
            Rm::Register(result),
            0b10_00,
        );
        result
    }

    /// Puts a source's first word in `RAX`.
    pub fn first_word(&mut self, source: Value) {
        match self.registers.operand(source) {
            Rm::Register(number) => {
                self.assembler()
                    .short_vector(x86::FIRST_WORD, number, 0, Rm::Register(RAX), 0)
            }
            home => self.assembler().scalar(Scalar::LOAD_WORD, RAX, home),
        }
    }

    /// Puts the address of some memory in a general register.
    pub fn base(&mut self, memory: Memory, register: u8) {
        let scratch = Rm::At(FRAME, self.scratch);
        match memory {
            Memory::Scratch => self.assembler().scalar(Scalar::ADDRESS, register, scratch),
            Memory::Chosen => {
                self.assembler()
                    .scalar(Scalar::LOAD, register, field(offset_of!(Pass, chosen)))
            }
            Memory::Bound(number) => {
                self.assembler()
                    .scalar(Scalar::LOAD, register, field(offset_of!(Pass, addresses)));
                self.assembler().scalar(
                    Scalar::LOAD,
                    register,
                    Rm::At(register, 8 * number as i32),
                );
            }
        }
    }
}
