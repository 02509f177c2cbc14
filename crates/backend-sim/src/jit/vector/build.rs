//! Writes vector code. Work on values that a whole run shares goes to the prologue by itself.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use hashbrown::HashMap;

use super::known::KnownValues;
use super::{
    Home, Inst, Label, Memory, Op, Sources, Value, ValueData, VectorCode, Width, Words, pack,
};
use crate::jit::x86::{Opcode, opcodes as x86};

pub struct Builder {
    pub code: VectorCode,
    pairs: HashMap<u64, Value>,
    tables: HashMap<Words, Value>,
    hoisted: HashMap<(Op, Sources), Value>,
    known: KnownValues,
    /// The instruction of the body that gives each value that is written once.
    origins: SecondaryMap<Value, Option<u32>>,
}

macro_rules! binary_operations {
    ($($name:ident $opcode:ident)*) => {$(
        pub fn $name(&mut self, a: impl Source, b: impl Source) -> Value {
            self.binary(x86::$opcode, a, b)
        }
    )*};
}

/// A value, or a number that stands for a constant.
pub trait Source: Copy {
    fn value(self, builder: &mut Builder) -> Value;
}

impl Source for Value {
    fn value(self, _: &mut Builder) -> Value {
        self
    }
}

impl Source for u32 {
    fn value(self, builder: &mut Builder) -> Value {
        builder.word(self)
    }
}

impl Source for f32 {
    fn value(self, builder: &mut Builder) -> Value {
        builder.word(self.to_bits())
    }
}

impl Builder {
    pub fn new(width: Width, capacity: usize) -> Self {
        Self {
            code: VectorCode {
                width,
                values: PrimaryMap::with_capacity(capacity),
                prologue: Vec::new(),
                body: Vec::with_capacity(capacity),
                constants: Vec::new(),
                invariants: 0,
                labels: 0,
                repeats: false,
            },
            pairs: HashMap::new(),
            tables: HashMap::new(),
            hoisted: HashMap::new(),
            known: KnownValues::default(),
            origins: SecondaryMap::with_capacity(capacity),
        }
    }

    fn value(&mut self, home: Home, shared: bool) -> Value {
        self.code.values.push(ValueData {
            home,
            shared,
            ..ValueData::TEMPORARY
        })
    }

    pub fn variable(&mut self, shared: bool) -> Value {
        self.code.values.push(ValueData {
            shared,
            variable: true,
            ..ValueData::TEMPORARY
        })
    }

    pub fn input(&mut self, word: u16) -> Value {
        self.value(Home::Input(word), false)
    }

    /// A new invariant and its number.
    pub fn invariant(&mut self) -> (Value, u32) {
        let number = self.code.invariants;
        self.code.invariants += 1;
        (self.value(Home::Invariant(number), true), number)
    }

    pub fn label(&mut self) -> Label {
        self.code.labels += 1;
        Label(self.code.labels - 1)
    }

    fn pooled(&mut self, words: Words) -> Value {
        self.code.constants.push(words);
        self.value(Home::Constant(self.code.constants.len() as u32 - 1), true)
    }

    /// A constant of 64-bit elements.
    pub fn pair(&mut self, bits: u64) -> Value {
        if let Some(&value) = self.pairs.get(&bits) {
            return value;
        }
        let value = self.pooled(std::array::from_fn(|lane| (bits >> (lane % 2 * 32)) as u32));
        self.pairs.insert(bits, value);
        value
    }

    pub fn word(&mut self, bits: u32) -> Value {
        self.pair(u64::from(bits) << 32 | u64::from(bits))
    }

    /// A constant that differs between the lanes of a vector.
    pub fn table(&mut self, word: impl Fn(u32) -> u32) -> Value {
        let words = std::array::from_fn(|lane| word(lane as u32));
        if let Some(&value) = self.tables.get(&words) {
            return value;
        }
        let value = self.pooled(words);
        self.tables.insert(words, value);
        value
    }

    /// The first two words of a constant.
    pub fn as_pair(&self, value: Value) -> Option<u64> {
        let Home::Constant(index) = self.code.values[value].home else {
            return None;
        };
        let [low, high, ..] = self.code.constants[index as usize];
        Some(u64::from(high) << 32 | u64::from(low))
    }

    pub fn as_word(&self, value: Value) -> Option<u32> {
        self.as_pair(value).map(|pair| pair as u32)
    }

    pub fn is_shared(&self, value: Value) -> bool {
        self.code.values[value].shared
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        matches!(
            self.code.values[value].home,
            Home::Constant(_) | Home::Invariant(_)
        )
    }

    pub(super) fn origin(&self, value: Value) -> Option<&Inst> {
        Some(&self.code.body[self.origins[value]? as usize])
    }

    /// The operands of the instruction that gave `value`, if it is `op` and they cannot have changed.
    pub fn made_by(&self, value: Value, op: Op) -> Option<Sources> {
        let inst = self.origin(value)?;
        let steady = inst
            .sources()
            .all(|source| !self.code.values[source].variable);
        (inst.op == op && steady).then_some(inst.sources)
    }

    /// An operation whose result depends on its sources alone.
    pub fn pure(&mut self, op: Op, sources: &[Value]) -> Value {
        if !sources.iter().all(|&source| self.is_invariant(source)) {
            return self.reused(
                op,
                sources,
                sources.iter().all(|&source| self.is_shared(source)),
            );
        }
        if let Some(&value) = self.hoisted.get(&(op, pack(sources))) {
            return value;
        }
        let (value, _) = self.invariant();
        (self.code.prologue).push(Inst::new(op, Some(value), sources, true));
        self.hoisted.insert((op, pack(sources)), value);
        value
    }

    /// An operation that gives the same throughout a pass while its sources do.
    pub fn reused(&mut self, op: Op, sources: &[Value], once: bool) -> Value {
        let (key, position) = ((op, pack(sources)), self.code.body.len());
        if let Some(value) = (self.known).find(key, position, |own| self.code.values[own].variable)
        {
            return value;
        }
        let value = self.in_place(op, sources, once);
        self.known.add(key, value, position);
        value
    }

    /// An operation that must stay where it is.
    pub fn in_place(&mut self, op: Op, sources: &[Value], once: bool) -> Value {
        let value = self.value(Home::Frame, once);
        self.origins[value] = Some(self.code.body.len() as u32);
        (self.code.body).push(Inst::new(op, Some(value), sources, once));
        value
    }

    fn push(&mut self, inst: Inst) {
        self.known.pass(&inst, self.code.body.len());
        self.code.body.push(inst);
    }

    /// An operation with no result.
    pub fn effect(&mut self, op: Op, sources: &[Value]) {
        self.push(Inst::new(op, None, sources, false));
    }

    /// One that works lane by lane, in those of a mask.
    pub fn effect_in(&mut self, op: Op, mask: Value) {
        self.effect(Op::TakeLanes, &[mask]);
        self.effect(op, &[]);
    }

    pub fn assign(&mut self, variable: Value, value: impl Source) {
        let (value, once) = (value.value(self), self.is_shared(variable));
        self.push(Inst::new(Op::Move, Some(variable), &[value], once));
    }

    /// What `value` holds now, under a name that keeps it.
    pub fn snapshot(&mut self, value: Value) -> Value {
        if self.code.values[value].variable {
            self.pure(Op::Move, &[value])
        } else {
            value
        }
    }

    /// Runs a unit in the lanes of `mask`. With no mask it runs in all, and may move if it is `pure`.
    pub fn call(
        &mut self,
        unit: u32,
        arguments: &[Value],
        mask: Option<Value>,
        pure: bool,
        results: usize,
    ) -> [Option<Value>; 4] {
        let once = mask.is_none() && arguments.iter().all(|&value| self.is_shared(value));
        let hoist = once && pure && arguments.iter().all(|&value| self.is_invariant(value));
        let values = std::array::from_fn(|row| {
            (row < results).then(|| {
                if hoist {
                    self.invariant().0
                } else {
                    self.value(Home::Frame, once)
                }
            })
        });
        let list = if hoist {
            &mut self.code.prologue
        } else {
            &mut self.code.body
        };
        let mut push = |op, result: Option<Value>, sources: &[Value]| {
            list.push(Inst::new(op, result, sources, once))
        };
        for (row, &argument) in (0..).zip(arguments) {
            push(Op::Argument(row), None, &[argument]);
        }
        if let Some(mask) = mask {
            push(Op::TakeLanes, None, &[mask]);
        }
        push(Op::Call(unit, mask.is_some()), None, &[]);
        for (row, &value) in (0..).zip(&values[..results]) {
            push(Op::Result(row), value, &[]);
        }
        values
    }

    pub fn unary(&mut self, opcode: Opcode, a: Value) -> Value {
        self.pure(Op::Host(opcode, 0), &[a])
    }

    /// An instruction of one source and an immediate byte.
    pub fn unary_with(&mut self, opcode: Opcode, a: Value, byte: u8) -> Value {
        self.pure(Op::Host(opcode, byte), &[a])
    }

    pub fn binary(&mut self, opcode: Opcode, a: impl Source, b: impl Source) -> Value {
        self.binary_with(opcode, a, b, 0)
    }

    pub fn binary_with(
        &mut self,
        opcode: Opcode,
        a: impl Source,
        b: impl Source,
        byte: u8,
    ) -> Value {
        let sources = [a.value(self), b.value(self)];
        self.pure(Op::Host(opcode, byte), &sources)
    }

    binary_operations! {
        and AND  and_not AND_NOT  or OR  xor XOR
        add ADD  subtract SUBTRACT  multiply MULTIPLY  equal EQUAL  greater GREATER
        min_signed MIN_SIGNED  max_signed MAX_SIGNED  min_unsigned MIN_UNSIGNED
        fadd FADD  fsubtract FSUBTRACT  fmultiply FMULTIPLY  fmin FMIN  fmax FMAX
    }

    pub fn not(&mut self, a: Value) -> Value {
        self.xor(a, u32::MAX)
    }

    fn shift(&mut self, opcode: Opcode, a: Value, count: u8) -> Value {
        if count == 0 {
            a
        } else {
            self.unary_with(opcode, a, count)
        }
    }

    pub fn shift_left(&mut self, a: Value, count: u8) -> Value {
        self.shift(x86::SHIFT_LEFT, a, count)
    }

    pub fn shift_right(&mut self, a: Value, count: u8) -> Value {
        // An index that was made an offset, and has lost no bit.
        if let Some([index, ..]) = self.made_by(a, Op::Host(x86::SHIFT_LEFT, count))
            && self.greatest(index.unwrap()).leading_zeros() >= count.into()
        {
            return index.unwrap();
        }
        self.shift(x86::SHIFT_RIGHT, a, count)
    }

    pub fn shift_right_signed(&mut self, a: Value, count: u8) -> Value {
        self.shift(x86::SHIFT_RIGHT_SIGNED, a, count)
    }

    /// `a * b + c`, of 32-bit floats.
    pub fn fma(&mut self, a: impl Source, b: impl Source, c: impl Source) -> Value {
        let sources = [a.value(self), b.value(self), c.value(self)];
        self.pure(
            Op::Fma {
                double: false,
                negate_product: false,
                negate_addend: false,
            },
            &sources,
        )
    }

    /// NaN becomes `low`.
    pub fn clamp(&mut self, a: Value, low: impl Source, high: impl Source) -> Value {
        let floor = self.fmax(a, low);
        self.fmin(floor, high)
    }

    /// The word that lies `word` after each index.
    pub fn gather(&mut self, memory: Memory, indices: Value, word: u8) -> Value {
        self.in_place(
            Op::Gather(memory, word),
            &[indices],
            self.is_shared(indices),
        )
    }

    /// The word at each index, which may well lie near the first lane's. The memory has `length` words.
    pub fn gather_near(&mut self, memory: Memory, indices: Value, length: Value) -> Value {
        let last_start = self.subtract(length, self.code.width.vector as u32);
        let (first, too_short) = (
            self.unary(x86::BROADCAST, indices),
            self.shift_right_signed(last_start, 31),
        );
        let start = self.min_signed(first, last_start);
        let distance = self.subtract(indices, start);
        let place = self.or(distance, too_short);
        self.in_place(Op::GatherNear(memory), &[indices, start, place], false)
    }

    /// The word at each index and the next three.
    pub fn gather_quads(&mut self, memory: Memory, indices: Value) -> [Value; 4] {
        let once = self.is_shared(indices);
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|lane| self.in_place(Op::GatherQuads(memory, lane), &[indices], once));
        let [[x, y], [z, w]] = [x86::INTERLEAVE_LOW, x86::INTERLEAVE_HIGH].map(|opcode| {
            let (first, second) = (self.binary(opcode, a, b), self.binary(opcode, c, d));
            [0b01_00_01_00, 0b11_10_11_10]
                .map(|pattern| self.binary_with(x86::SHUFFLE_TWO, first, second, pattern))
        });
        [x, y, z, w]
    }

    /// The word at each index and the next.
    pub fn gather_pairs(&mut self, memory: Memory, indices: Value) -> [Value; 2] {
        let once = self.is_shared(indices);
        let halves =
            [0, 1].map(|half| self.in_place(Op::GatherPairs(memory, half), &[indices], once));
        self.deinterleave(halves)
    }

    /// Those two, and the two that lie `skip` words further on, each pair as [`Builder::interleave`]
    /// gives it. All lanes share `skip`.
    pub fn gather_squares(
        &mut self,
        memory: Memory,
        indices: Value,
        skip: Value,
    ) -> [[Value; 2]; 2] {
        let once = self.is_shared(indices);
        let near =
            [0, 1].map(|half| self.in_place(Op::GatherPairs(memory, half), &[indices, skip], once));
        let far =
            [0, 1].map(|half| self.in_place(Op::Result(half), &[near[usize::from(half)]], once));
        [near, far]
    }

    /// Clears the lanes outside a mask, which may be the constant of all lanes.
    pub fn restrict(&mut self, value: Value, mask: Value) -> Value {
        if self.as_word(mask) == Some(u32::MAX) {
            value
        } else {
            self.and(value, mask)
        }
    }

    /// Each word of `mask` is all ones or all zeros.
    pub fn select(&mut self, mask: Value, set: impl Source, clear: impl Source) -> Value {
        let (set, clear) = (set.value(self), clear.value(self));
        match (self.as_pair(set), self.as_pair(clear)) {
            (_, Some(0)) => self.and(mask, set),
            (Some(0), _) => self.and_not(mask, clear),
            (Some(u64::MAX), _) => self.or(mask, clear),
            _ => self.pure(Op::Select, &[mask, set, clear]),
        }
    }

    /// The 64-bit elements that two vectors of words make: half of the lanes, and the other half.
    pub fn interleave(&mut self, low: Value, high: Value) -> [Value; 2] {
        if let (Some(low), Some(high)) = (self.as_word(low), self.as_word(high)) {
            return [self.pair(u64::from(high) << 32 | u64::from(low)); 2];
        }
        if let Some(sources) = self.made_by(low, Op::Host(x86::SHUFFLE_TWO, EVEN_WORDS))
            && self.made_by(high, Op::Host(x86::SHUFFLE_TWO, ODD_WORDS)) == Some(sources)
        {
            return [sources[0].unwrap(), sources[1].unwrap()];
        }
        [x86::INTERLEAVE_LOW, x86::INTERLEAVE_HIGH].map(|opcode| self.binary(opcode, low, high))
    }

    /// The inverse of [`Builder::interleave`]: the low words and the high words.
    pub fn deinterleave(&mut self, [first, second]: [Value; 2]) -> [Value; 2] {
        [EVEN_WORDS, ODD_WORDS]
            .map(|pattern| self.binary_with(x86::SHUFFLE_TWO, first, second, pattern))
    }
}

const EVEN_WORDS: u8 = 0b10_00_10_00;
const ODD_WORDS: u8 = 0b11_01_11_01;
