//! Entry and exit, jumps, calls, and the other operations that end a block.
//!
//! The first jump to a label fixes what the registers hold there, and later ones conform to that.

use std::mem::offset_of;

use sim_runtime::{LANES, Row};

use super::assembler::general::*;
use super::assembler::{Assembler, Rm, Scalar, When};
use super::emit::{Emitter, field};
use super::opcodes::{avx2, avx512};
use super::registers::{Contents, FRAME, INPUTS, INVARIANTS, OUTPUTS, PASS, STEPS};
use crate::jit::entry::{Pass, Status};
use crate::jit::vector::{Inst, Label, Memory, Op, Value};

/// An odd number of them, so that the stack is aligned for calls.
const SAVED: [u8; 7] = [PASS, FRAME, INPUTS, OUTPUTS, STEPS, INVARIANTS, RCX];

/// How many instructions of a loop are searched for values to load before it.
const LOOKAHEAD: usize = 200;

#[derive(Clone, Default)]
struct Target {
    contents: Option<Box<Contents>>,
    offset: u32,
}

/// A conditional jump, which may have to reach its label by way of some moves.
struct Branch {
    end: u32,
    label: Label,
    contents: Contents,
}

pub struct Control {
    targets: Vec<Target>,
    /// The jumps that go straight to their labels, by the offsets of their ends.
    jumps: Vec<(u32, Label)>,
    branches: Vec<Branch>,
    /// The jumps that leave the function, with the status that each gives.
    exits: Vec<(u32, u32)>,
    reachable: bool,
    /// If the function makes several passes: where each begins, and the jump that skips an empty one.
    passes: Option<(u32, u32)>,
}

impl Control {
    pub fn new(labels: u32) -> Self {
        Self {
            targets: vec![Target::default(); labels as usize],
            jumps: Vec::new(),
            branches: Vec::new(),
            exits: Vec::new(),
            reachable: true,
            passes: None,
        }
    }
}

/// The word of an argument for the lane whose number is in `RCX`.
fn argument(row: usize) -> Rm {
    Rm::Indexed(PASS, (Pass::ARGUMENTS + row * size_of::<Row>()) as i32, RCX)
}

impl Emitter<'_> {
    pub fn enter(&mut self, insts: &[Inst], repeats: bool) {
        let lanes = self.registers.code.width.lanes();
        let assembler = self.assembler();
        SAVED
            .into_iter()
            .for_each(|register| assembler.push(register));
        assembler.scalar(Scalar::LOAD, PASS, Rm::Register(RDI));
        for (register, offset) in [
            (FRAME, offset_of!(Pass, frame)),
            (INPUTS, offset_of!(Pass, inputs)),
            (OUTPUTS, offset_of!(Pass, outputs)),
            (STEPS, offset_of!(Pass, steps)),
            (INVARIANTS, offset_of!(Pass, invariants)),
        ] {
            assembler.scalar(Scalar::LOAD, register, field(offset));
        }
        if insts.iter().any(|inst| inst.op == Op::Barrier) {
            assembler.scalar(Scalar::LOAD, RAX, field(offset_of!(Pass, resume)));
            assembler.scalar(Scalar::TEST, RAX, Rm::Register(RAX));
            let fresh = assembler.jump(When::Zero);
            assembler.jump_through(Rm::Register(RAX));
            assembler.aim(fresh, assembler.offset());
        }
        if repeats && lanes < LANES {
            let top = assembler.offset();
            assembler.scalar(Scalar::LOAD, RAX, field(offset_of!(Pass, active)));
            assembler.shift_left(RAX, (LANES - lanes) as u8);
            self.control.passes = Some((top, assembler.jump(When::Zero)));
        }
    }

    /// Goes on to the next lanes, while any are active.
    fn next_pass(&mut self, (top, skip): (u32, u32)) {
        let lanes = self.registers.code.width.lanes() as u8;
        let assembler = self.assembler();
        assembler.aim(skip, assembler.offset());
        for rows in [INPUTS, OUTPUTS] {
            assembler.scalar(Scalar::ADDRESS, rows, Rm::At(rows, 4 * i32::from(lanes)));
        }
        assembler.scalar(Scalar::LOAD, STEPS, field(offset_of!(Pass, steps)));
        assembler.move_bits_down(field(offset_of!(Pass, discarded)), lanes, true);
        assembler.move_bits_down(field(offset_of!(Pass, helpers)), lanes, false);
        assembler.move_bits_down(field(offset_of!(Pass, active)), lanes, false);
        let again = assembler.jump(When::NotZero);
        assembler.aim(again, top);
    }

    /// Emits the function's end, and the code that lies out of line.
    pub fn leave(&mut self) {
        let control = std::mem::replace(&mut self.control, Control::new(0));
        if let Some(passes) = control.passes {
            self.next_pass(passes);
        }
        let assembler = self.assembler();
        assembler.set(RAX, Status::FINISHED.into());
        let exit = assembler.offset();
        assembler.zero_upper_halves();
        SAVED
            .into_iter()
            .rev()
            .for_each(|register| assembler.pop(register));
        assembler.ret();
        for (end, status) in control.exits {
            assembler.aim(end, assembler.offset());
            assembler.set(RAX, status.into());
            let end = assembler.jump(When::Always);
            assembler.aim(end, exit);
        }
        for (end, label) in control.jumps {
            assembler.aim(end, control.targets[label.0 as usize].offset);
        }
        for Branch {
            mut end,
            label,
            contents,
        } in control.branches
        {
            let (target, start) = (
                &control.targets[label.0 as usize],
                self.assembler().offset(),
            );
            let wanted = **target
                .contents
                .as_ref()
                .expect("an earlier jump fixed them");
            self.registers
                .conform(contents, wanted, self.position(label));
            if self.assembler().offset() != start {
                self.assembler().aim(end, start);
                end = self.assembler().jump(When::Always);
            }
            self.assembler().aim(end, target.offset);
        }
    }

    /// Emits an instruction that ends a block.
    pub fn control(&mut self, insts: &[Inst], position: usize) {
        let inst = &insts[position];
        let mask = inst.sources[0].expand();
        match (inst.op, mask) {
            (Op::Label(label), _) => self.place_label(label),
            (Op::Loop(label), _) => {
                let bounds = self.registers.lifetimes.labels[label.0 as usize];
                let start = &insts[position
                    ..(position + LOOKAHEAD * self.registers.code.width.copies)
                        .min(bounds.1 as usize)];
                self.registers.prepare_loop(bounds, start);
                self.place_label(label);
            }
            (Op::EndLoop, _) => {}
            (Op::Jump(label), _) if self.control.reachable => {
                self.arrive(label);
                let end = self.assembler().jump(When::Always);
                self.control.jumps.push((end, label));
                self.control.reachable = false;
            }
            (Op::Jump(_), _) => {}
            (Op::JumpIfNone(label), Some(mask)) => self.branch(When::Zero, mask, label),
            (Op::JumpIfAny(label), Some(mask)) => self.branch(When::NotZero, mask, label),
            (Op::Step(instruction, cost), _) => {
                self.assembler().count_down(STEPS, cost);
                let end = self.assembler().jump(When::Borrow);
                self.control
                    .exits
                    .push((end, Status::FIRST_LOOP + instruction));
            }
            (Op::Choose(first), Some(number)) => {
                self.first_word(number);
                let assembler = self.assembler();
                assembler.shift_left(RAX, 1);
                assembler.scalar(Scalar::LOAD, RDX, field(offset_of!(Pass, addresses)));
                assembler.scalar(Scalar::LOAD, RDX, Rm::Indexed(RDX, 8 * first as i32, RAX));
                assembler.scalar(Scalar::STORE, RDX, field(offset_of!(Pass, chosen)));
            }
            (Op::Barrier, _) => self.barrier(),
            (Op::TakeLanes, Some(mask)) => self.take_lanes(mask, inst.copy.into()),
            (Op::Discard, _) => {
                for set in [offset_of!(Pass, helpers), offset_of!(Pass, discarded)] {
                    self.assembler().scalar(Scalar::OR, RAX, field(set));
                }
            }
            (Op::Scatter(memory, words), _) => self.scatter(memory, words.into()),
            (Op::AtomicAdd(memory, locks), _) => self.atomic_add(memory, locks),
            (Op::Call(unit, has_lanes), _) => self.call(unit, has_lanes, inst.once),
            _ => unreachable!("the operation ends no block"),
        }
    }

    fn position(&self, label: Label) -> u32 {
        self.registers.lifetimes.labels[label.0 as usize].0
    }

    /// Fixes a label's contents unless they are fixed already, and gives those that were.
    fn fix_contents(&mut self, label: Label) -> Option<Contents> {
        let position = self.position(label);
        let contents = &mut self.control.targets[label.0 as usize].contents;
        let earlier = contents.as_deref().copied();
        contents.get_or_insert_with(|| Box::new(self.registers.contents_for(position)));
        earlier
    }

    fn arrive(&mut self, label: Label) {
        if let Some(wanted) = self.fix_contents(label) {
            self.registers
                .conform(self.registers.contents(), wanted, self.position(label));
        }
    }

    fn place_label(&mut self, label: Label) {
        if self.control.reachable {
            self.arrive(label);
        }
        let offset = self.assembler().offset();
        let target = &mut self.control.targets[label.0 as usize];
        target.offset = offset;
        self.control.reachable = target.contents.is_some();
        self.registers
            .resume(target.contents.as_deref().copied().unwrap_or_default());
    }

    fn branch(&mut self, when: When, mask: Value, label: Label) {
        if !self.control.reachable {
            return;
        }
        let any = self.registers.load(mask);
        let assembler = self.assembler();
        if assembler.evex {
            assembler.vector(avx512::SIGNS_TO_MASK, 1, 0, Rm::Register(any), 0);
            assembler.test_mask();
        } else {
            assembler.vector(avx2::TEST_SIGNS, any, 0, Rm::Register(any), 0);
        }
        let end = assembler.jump(when);
        match self.fix_contents(label) {
            Some(_) => self.control.branches.push(Branch {
                end,
                label,
                contents: self.registers.contents(),
            }),
            None => self.control.jumps.push((end, label)),
        }
    }

    /// Gathers the copies of a mask in `RAX`, a bit for each lane.
    fn take_lanes(&mut self, mask: Value, copy: usize) {
        let (width, source) = (
            self.registers.code.width,
            Rm::Register(self.registers.load(mask)),
        );
        let (assembler, bits) = (self.assembler(), if copy == 0 { RAX } else { RCX });
        if assembler.evex {
            assembler.vector(avx512::SIGNS_TO_MASK, 1, 0, source, 0);
            assembler.read_mask(bits);
        } else {
            assembler.vector(avx2::SIGN_BITS, bits, 0, source, 0);
        }
        if copy > 0 {
            assembler.shift_left(RCX, (copy * width.vector) as u8);
            assembler.scalar(Scalar::OR, RCX, Rm::Register(RAX));
        }
    }

    /// Emits `each` in a loop over the lanes in `RAX`. It gets the address of the lane's word in
    /// `memory`, by argument 0, and finds the lane's number in `RCX`.
    fn for_each_lane(&mut self, memory: Memory, each: impl Fn(&mut Assembler, Rm)) {
        self.base(memory, RDI);
        let assembler = self.assembler();
        assembler.scalar(Scalar::TEST, RAX, Rm::Register(RAX));
        let top = assembler.jump(When::Zero);
        assembler.scalar(Scalar::LOWEST_BIT, RCX, Rm::Register(RAX));
        assembler.scalar(Scalar::LOAD_WORD, RDX, argument(0));
        each(assembler, Rm::Indexed(RDI, 0, RDX));
        assembler.scalar(Scalar::ADDRESS, RCX, Rm::At(RAX, -1));
        assembler.scalar(Scalar::AND, RCX, Rm::Register(RAX));
        let bottom = assembler.jump(When::NotZero);
        assembler.aim(bottom, top);
        assembler.aim(top, bottom);
    }

    fn scatter(&mut self, memory: Memory, words: usize) {
        self.for_each_lane(memory, |assembler, address| {
            for word in 0..words {
                assembler.scalar(Scalar::LOAD_WORD, RSI, argument(1 + word));
                assembler.scalar(Scalar::STORE_WORD, RSI, address.after(4 * word));
            }
        });
    }

    fn atomic_add(&mut self, memory: Memory, locks: bool) {
        self.for_each_lane(memory, |assembler, address| {
            assembler.scalar(Scalar::LOAD_WORD, RSI, argument(1));
            if locks {
                assembler.lock();
            }
            assembler.scalar(Scalar::EXCHANGE_ADD, RSI, address);
            let result = Rm::Indexed(PASS, Pass::RESULTS as i32, RCX);
            assembler.scalar(Scalar::STORE_WORD, RSI, result);
        });
    }

    fn call(&mut self, unit: u32, has_lanes: bool, once: bool) {
        let width = self.registers.code.width;
        let lanes = if once { width.vector } else { width.lanes() };
        if !has_lanes {
            self.assembler().set(RAX, u64::MAX >> (64 - lanes));
        }
        self.registers.vacate();
        let assembler = self.assembler();
        assembler.scalar(Scalar::LOAD, RDI, Rm::Register(PASS));
        assembler.set(RSI, unit.into());
        assembler.scalar(Scalar::LOAD, RDX, Rm::Register(RAX));
        assembler.zero_upper_halves();
        assembler.call(field(offset_of!(Pass, run_unit)));
    }

    fn barrier(&mut self) {
        self.registers.vacate();
        let assembler = self.assembler();
        assembler.scalar(Scalar::STORE, STEPS, field(offset_of!(Pass, steps)));
        assembler.scalar(Scalar::ADDRESS, RAX, Rm::Pool(0));
        let address = assembler.offset();
        assembler.scalar(Scalar::STORE, RAX, field(offset_of!(Pass, resume)));
        let end = assembler.jump(When::Always);
        assembler.aim(address, end);
        self.control.exits.push((end, Status::AT_BARRIER));
    }
}
