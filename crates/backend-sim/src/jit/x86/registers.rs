//! The vector registers, as a cache of the values' homes. The value that is needed last gives way.

use cranelift_entity::{EntityRef, SecondaryMap};
use smallvec::SmallVec;

use super::assembler::general::*;
use super::assembler::{Assembler, Rm};
use super::opcodes as x86;
use crate::jit::vector::{Home, Inst, Lifetimes, NEVER, Value, VectorCode};

/// The general registers that keep one meaning. Calls preserve them all.
pub const PASS: u8 = RBP;
pub const FRAME: u8 = RBX;
pub const INPUTS: u8 = R12;
pub const OUTPUTS: u8 = R13;
pub const STEPS: u8 = R14;
pub const INVARIANTS: u8 = R15;

/// What the registers hold. Every other live value is at home.
#[derive(Clone, Copy, Default)]
pub struct Contents {
    values: [Option<Value>; 32],
    /// As bits: the registers that hold a value, and those of them whose value's home is out of date.
    used: u32,
    dirty: u32,
}

fn numbers(bits: u32) -> impl Iterator<Item = u8> {
    sim_runtime::lanes(bits.into()).map(|number| number as u8)
}

impl Contents {
    fn iter(self) -> impl Iterator<Item = (u8, Value)> {
        numbers(self.used)
            .filter_map(move |number| Some((number, self.values[usize::from(number)]?)))
    }

    fn find(&self, value: Value) -> Option<u8> {
        self.values
            .iter()
            .position(|&held| held == Some(value))
            .map(|number| number as u8)
    }
}

pub struct Registers<'a> {
    pub assembler: Assembler,
    pub code: &'a VectorCode,
    pub lifetimes: Lifetimes,
    contents: Contents,
    /// The register of each value.
    places: Vec<Option<u8>>,
    /// Where each value is next read.
    upcoming: SecondaryMap<Value, u32>,
    /// The register that each variable had at the top of the latest loop.
    loop_places: Vec<Option<u8>>,
    /// The register that the present result had best be in.
    pub favoured: Option<u8>,
    /// As bits: all registers, and those that the present instruction needs.
    all: u32,
    locked: u32,
}

impl<'a> Registers<'a> {
    pub fn new(assembler: Assembler, code: &'a VectorCode, mut lifetimes: Lifetimes) -> Self {
        Self {
            all: if assembler.evex { u32::MAX } else { 0xffff },
            assembler,
            code,
            upcoming: std::mem::take(&mut lifetimes.first_uses),
            lifetimes,
            contents: Contents::default(),
            places: vec![None; code.values.len()],
            loop_places: vec![None; code.values.len()],
            favoured: None,
            locked: 0,
        }
    }

    #[inline]
    pub fn home(&self, value: Value) -> Rm {
        let (bytes, data) = (
            self.code.width.vector_bytes() as u32,
            self.code.values[value],
        );
        match data.home {
            Home::Constant(index) => Rm::Pool(index * bytes),
            Home::Invariant(index) => Rm::At(INVARIANTS, (index * bytes) as i32),
            Home::Input(word) => Rm::At(
                INPUTS,
                (u32::from(word) * size_of::<sim_runtime::Row>() as u32
                    + u32::from(data.copy) * bytes) as i32,
            ),
            Home::Frame => Rm::At(FRAME, (self.lifetimes.lives[value].slot * bytes) as i32),
        }
    }

    #[inline]
    pub fn place(&self, value: Value) -> Option<u8> {
        self.places[value.index()]
    }

    /// The value's register, which stays its own until [`Registers::unlock`], or else its home.
    #[inline]
    pub fn operand(&mut self, value: Value) -> Rm {
        match self.place(value) {
            Some(number) => {
                self.locked |= 1 << number;
                Rm::Register(number)
            }
            None => self.home(value),
        }
    }

    /// Brings a value into a register, and locks that.
    pub fn load(&mut self, value: Value) -> u8 {
        match self.operand(value) {
            Rm::Register(number) => number,
            home => {
                let number = self.claim();
                self.assembler.vector(x86::LOAD, number, 0, home, 0);
                self.hold(number, value, false);
                number
            }
        }
    }

    /// Favours the register in which the variable that `result` is for must be when its loop goes round.
    #[inline]
    pub fn favour(&mut self, result: Value) {
        let variable = self.lifetimes.assigned_to[result].unwrap_or(result);
        self.favoured = self.loop_places[variable.index()];
    }

    pub fn is_free(&self, number: u8) -> bool {
        (self.contents.used | self.locked) >> number & 1 == 0
    }

    #[inline]
    pub fn has_room(&self, count: u32) -> bool {
        (self.all & !self.contents.used & !self.locked).count_ones() >= count
    }

    /// Empties a register that is not locked, and locks it.
    pub fn claim(&mut self) -> u8 {
        let candidates = self.all & !self.locked;
        let number = numbers(candidates & !self.contents.used)
            .next()
            .unwrap_or_else(|| {
                let distance = |&number: &u8| {
                    let value =
                        self.contents.values[usize::from(number)].expect("no register is free");
                    (self.upcoming[value], self.contents.dirty >> number & 1 == 0)
                };
                numbers(candidates)
                    .max_by_key(distance)
                    .expect("an instruction locks few registers")
            });
        self.clean(number);
        self.release(number);
        self.locked |= 1 << number;
        number
    }

    pub fn unlock(&mut self) {
        self.locked = 0;
    }

    /// Records that a register has been given a value.
    #[inline]
    pub fn hold(&mut self, number: u8, value: Value, dirty: bool) {
        self.release(number);
        self.forget(value);
        self.contents.values[usize::from(number)] = Some(value);
        self.contents.used |= 1 << number;
        self.contents.dirty |= u32::from(dirty) << number;
        self.places[value.index()] = Some(number);
    }

    #[inline]
    pub fn forget(&mut self, value: Value) {
        if let Some(number) = self.place(value) {
            self.release(number);
        }
    }

    #[inline]
    fn release(&mut self, number: u8) {
        if let Some(value) = self.contents.values[usize::from(number)].take() {
            self.places[value.index()] = None;
        }
        self.contents.used &= !(1 << number);
        self.contents.dirty &= !(1 << number);
    }

    /// Brings the home of a register's value up to date.
    pub fn clean(&mut self, number: u8) {
        if let Some(value) = self.contents.values[usize::from(number)]
            && self.contents.dirty >> number & 1 == 1
        {
            self.assembler
                .vector(x86::STORE, number, 0, self.home(value), 0);
            self.contents.dirty &= !(1 << number);
        }
    }

    /// Sends every value home.
    pub fn vacate(&mut self) {
        for number in numbers(self.contents.used) {
            self.clean(number);
            self.release(number);
        }
    }

    #[inline]
    pub fn set_next_use(&mut self, value: Value, position: u32) {
        self.upcoming[value] = position;
        if position == NEVER {
            self.forget(value);
        }
    }

    pub fn contents(&self) -> Contents {
        self.contents
    }

    /// Takes up the contents that hold at a label.
    pub fn resume(&mut self, contents: Contents) {
        numbers(self.contents.used).for_each(|number| self.release(number));
        for (number, value) in contents.iter() {
            self.hold(number, value, contents.dirty >> number & 1 == 1);
        }
    }

    fn is_live_at(&self, value: Value, position: u32) -> bool {
        let life = self.lifetimes.lives[value];
        life.first <= position && position <= life.last
    }

    /// The contents that a label at `position` gets from the first jump to it.
    pub fn contents_for(&self, position: u32) -> Contents {
        let mut contents = self.contents;
        for (number, value) in self.contents.iter() {
            if !self.is_live_at(value, position) {
                contents.values[usize::from(number)] = None;
                contents.used &= !(1 << number);
            }
            // Another path may write a variable, and should not have to store it.
            contents.dirty |= u32::from(self.code.values[value].variable) << number;
        }
        contents.dirty &= contents.used;
        contents
    }

    /// Makes room for a loop, whose first instructions are `start`, and loads what it reads first.
    pub fn prepare_loop(&mut self, (top, end): (u32, u32), start: &[Inst]) {
        /// The registers that are left to the loop's own values, for each copy.
        const RESERVE: u32 = 2;
        for (number, value) in self.contents.iter() {
            let idle = self.upcoming[value] >= end;
            if idle || !self.code.values[value].variable {
                self.clean(number);
                self.release(number);
            }
        }
        let copies = self.code.width.copies;
        for variables in [true, false] {
            for value in start.iter().flat_map(Inst::sources) {
                let data = self.code.values[value];
                let wanted = data.variable == variables
                    && data.home == Home::Frame
                    && self.lifetimes.lives[value].first < top;
                if wanted && self.has_room(1 + RESERVE * copies as u32 * (2 - u32::from(variables)))
                {
                    self.load(value);
                }
            }
        }
        self.unlock();
        for (number, value) in self.contents.iter() {
            self.loop_places[value.index()] = Some(number);
        }
    }

    /// Emits what turns the contents `from` into those of a label at `position`.
    pub fn conform(&mut self, from: Contents, to: Contents, position: u32) {
        let mut moves = SmallVec::<[(u8, u8); 16]>::new();
        for (number, value) in from.iter() {
            let target = to.find(value);
            let stays_dirty = target.is_some_and(|target| to.dirty >> target & 1 == 1);
            if from.dirty >> number & 1 == 1 && !stays_dirty && self.is_live_at(value, position) {
                self.assembler
                    .vector(x86::STORE, number, 0, self.home(value), 0);
            }
            moves.extend(
                target
                    .filter(|&target| target != number)
                    .map(|target| (target, number)),
            );
        }
        while !moves.is_empty() {
            let ready = moves
                .iter()
                .position(|&(target, _)| moves.iter().all(|other| other.1 != target));
            if let Some((target, source)) = ready.map(|index| moves.remove(index)) {
                self.assembler
                    .vector(x86::LOAD, target, 0, Rm::Register(source), 0);
                continue;
            }
            // Only cycles are left. A spare register opens one.
            if let Some(spare) = numbers(self.all & !to.used).next() {
                self.assembler
                    .vector(x86::LOAD, spare, 0, Rm::Register(moves[0].1), 0);
                moves[0].1 = spare;
                continue;
            }
            // Three exclusive ors exchange two registers.
            let (target, source) = moves.remove(0);
            for (a, b) in [(target, source), (source, target), (target, source)] {
                self.assembler.vector(x86::XOR, a, a, Rm::Register(b), 0);
            }
            moves
                .iter_mut()
                .filter(|other| other.1 == target)
                .for_each(|other| other.1 = source);
            moves.retain(|other| other.0 != other.1);
        }
        for (number, value) in to.iter().filter(|&(_, value)| from.find(value).is_none()) {
            self.assembler
                .vector(x86::LOAD, number, 0, self.home(value), 0);
        }
    }
}
