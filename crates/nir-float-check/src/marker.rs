//! Notes what each value of a run is entitled to, and what is undefined about it.
//!
//! Marks follow values, also through lookups and addresses. Only a branch or a store that depends
//! on a doubtful value casts doubt on a whole lane.

use std::ops::Range;

use hashbrown::HashMap;
use nir_core::{
    AluOp, Class, ConstructData, Dimension, Evaluation, Freedoms, Intrinsic, Op, Position, Role,
    Subgroup, Texture, TextureOp, float,
};
use nir_interp::{Access, Executed, Origin, Outcome, Site, Tracer, Word};
use sim_runtime::{Bindings, Row, TextureInstruction};

use crate::{Dialect, Remarks, Run, Sample};

bitflags::bitflags! {
    /// What has gone into a value. They are the low bits of its tag.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u32 {
        /// An operation that has some freedom, be it only by way of a comparison.
        const FREE = 1;
        /// An operation that may round in another way.
        const INEXACT = 1 << 1;
        /// It is a NaN that arithmetic has made, whose bits may be those of any NaN.
        const NAN = 1 << 2;
        /// An undefined value, or the bits of such a NaN.
        const UNSPECIFIED = 1 << 3;
        /// An infinity or a NaN that a compiler may disregard.
        const NONFINITE = 1 << 4;
        /// A decision that the permitted error could turn.
        const UNDECIDED = 1 << 5;
        /// It is an output or a shared word that nothing has written.
        const UNWRITTEN = 1 << 6;
        /// An operation that may be computed at 16 bits.
        const RELAXED = 1 << 7;
        /// A sum or product that must round as written.
        const PRECISE = 1 << 8;
        /// Two operations in a row that may be fused or regrouped.
        const CHAINED = 1 << 9;
    }
}

impl Marks {
    /// The bits of a tag that marks take. A tracer that wraps a [`Marker`] may use those above.
    pub const BITS: u32 = 10;

    /// The marks that leave a value unconstrained.
    pub const UNCONSTRAINED: Self = Self::UNSPECIFIED.union(Self::NONFINITE);

    /// Those of a word.
    pub fn of(word: Word) -> Self {
        Self::from_bits_truncate(word.tag)
    }

    /// Those that a value hands on to what is looked up or chosen by it.
    fn handed_on(word: Word) -> Self {
        Self::of(word) - Self::NAN - Self::UNWRITTEN - Self::INEXACT - Self::CHAINED - Self::PRECISE
    }

    fn on(self, bits: u64) -> Word {
        let tag = self.bits();
        Word { bits, tag }
    }
}

/// What a run has done beside writing results.
#[derive(Clone, Debug, Default)]
pub struct Trail {
    /// A digest of all its branches.
    pub(crate) path: u64,
    /// A digest of the operations that met an infinity or a NaN, with their operands, in any order.
    nonfinite: u64,
    /// Facts about comparisons hold only for numbers, so a rewrite that keeps them may still use one.
    compares_nan: bool,
    /// For each lane, the marks of all that has steered it.
    steering: Vec<Marks>,
    /// Lanes have read each other's values in their quads.
    joins_quads: bool,
    /// Lanes have been able to hand each other anything.
    joins_all: bool,
    /// An access to memory that another lane touches too, with no barrier between.
    pub race: Option<Position>,
    /// The operations that ran, counted for each lane.
    pub work: u64,
}

/// Adds a word to a hash.
pub fn stir(hash: u64, word: u64) -> u64 {
    ((hash.rotate_left(29) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)).wrapping_add(1)
}

impl Trail {
    /// Whether two runs have done just the same with infinities and NaNs.
    pub(crate) fn treats_nonfinite_like(&self, other: &Self) -> bool {
        self.nonfinite == other.nonfinite && !self.compares_nan
    }

    /// The marks of all that may have steered a lane.
    pub fn doubts(&self, lane: usize) -> Marks {
        let lanes = match (self.joins_all, self.joins_quads) {
            (true, _) => return self.all_doubts(),
            (_, true) => lane & !3..(lane | 3) + 1,
            _ => lane..lane + 1,
        };
        let steering = lanes.filter_map(|lane| self.steering.get(lane));
        steering.copied().collect()
    }

    /// Those of all lanes together.
    pub fn all_doubts(&self) -> Marks {
        self.steering.iter().copied().collect()
    }
}

/// Who has touched a word in one way since the last barrier.
#[derive(Clone, Copy, Default, PartialEq)]
enum Lanes {
    #[default]
    None,
    One(usize),
    Several,
}

impl Lanes {
    fn add(&mut self, lane: usize) {
        *self = match self.has_other_than(lane) {
            true => Self::Several,
            false => Self::One(lane),
        };
    }

    fn has_other_than(self, lane: usize) -> bool {
        self != Self::None && self != Self::One(lane)
    }
}

#[derive(Clone, Copy, Default)]
struct Touches {
    loads: Lanes,
    stores: Lanes,
    atomics: Lanes,
    stored: Option<u64>,
}

/// A tracer that computes as the GPU does, and marks each value.
pub struct Marker<'a> {
    dialect: Dialect,
    bindings: Bindings<'a>,
    seed: u64,
    /// The marks of all that has been stored to images.
    pub(crate) images: Marks,
    touches: HashMap<usize, Touches>,
    /// The marks of what has steered the present instruction, such as a ballot's operand.
    steering: Marks,
    /// What it has seen so far.
    pub trail: Trail,
}

/// Whether an operation's result is rounded.
fn rounds(op: AluOp) -> bool {
    use AluOp::*;
    is_sum_or_product(op)
        || matches!(
            op,
            FDiv | FFma | FLrp | FSqrt | FRcp | FRsq | FSin | FCos | FExp2 | FLog2 | FPow
        )
}

fn is_sum_or_product(op: AluOp) -> bool {
    matches!(op, AluOp::FAdd | AluOp::FSub | AluOp::FMul)
}

/// Whether GLSL and SPIR-V leave an integer result undefined for these operands.
pub fn is_outside_domain(op: AluOp, evaluation: &Evaluation, [a, b, _]: [u64; 3]) -> bool {
    use AluOp::*;
    let size = evaluation.bits;
    let sign = float::sign_bit(size);
    let whole = || float::decode(a, size).trunc();
    let end = |bits: u8| float::power_of_two(bits.into());
    match op {
        UDiv | UMod => b == 0,
        IDiv => b == 0 || (a == sign && b == float::mask(size)),
        IRem => b == 0 || (a | b) & sign != 0,
        IShl | IShr | UShr => b >= size.into(),
        F2I => {
            let end = end(evaluation.result_bits - 1);
            !(-end..end).contains(&whole())
        }
        F2U => !(0.0..end(evaluation.result_bits)).contains(&whole()),
        _ => false,
    }
}

impl<'a> Marker<'a> {
    /// A marker for one run on a sample.
    pub fn new(dialect: Dialect, sample: &Sample<'a>) -> Self {
        Self {
            dialect,
            bindings: sample.bindings,
            seed: sample.seed,
            images: Marks::empty(),
            touches: HashMap::new(),
            steering: Marks::empty(),
            trail: Trail::default(),
        }
    }

    /// The run that it has traced.
    pub fn finish(self, outcome: Outcome) -> Run {
        let trail = self.trail;
        Run { outcome, trail }
    }

    fn is_source(&self) -> bool {
        self.dialect != Dialect::Ir
    }

    /// An undefined value. The IR reads it as zero. In a source language it gets other bits, so that
    /// a result which has come to depend on it is seen to change.
    fn garbage(&self, size: u8, marks: Marks) -> Word {
        let bits = match size {
            _ if !self.is_source() => 0,
            1 => self.seed & 1,
            8 => 0x5b,
            _ => float::encode([0.8125, -2.75][(self.seed >> 1 & 1) as usize], size) | 3,
        };
        (marks | Marks::UNSPECIFIED).on(bits)
    }

    pub(crate) fn doubt_lane(&mut self, lane: usize, marks: Marks) {
        let steering = &mut self.trail.steering;
        steering.resize(steering.len().max(lane + 1), Marks::empty());
        steering[lane] |= marks;
    }

    /// Whether an operation meets an infinity or a NaN that a compiler need not handle.
    fn meets_nonfinite(
        &mut self,
        (op, freedoms): (AluOp, Freedoms),
        evaluation: &Evaluation,
        operands: [Word; 3],
        result: u64,
    ) -> bool {
        use AluOp::*;
        let (mut takes_nan, mut takes_infinity) = (false, false);
        for (class, word) in op.operands().iter().zip(operands) {
            let exponent = float::exponent_mask(evaluation.bits.max(16));
            if class.is_float() && word.bits & exponent == exponent {
                let is_nan = float::decode(word.bits, evaluation.bits).is_nan();
                (takes_nan, takes_infinity) = (takes_nan | is_nan, takes_infinity | !is_nan);
            }
        }
        let value = match op.result().is_float() {
            true => float::decode(result, evaluation.result_bits),
            false => 0.0,
        };
        if !(takes_nan || takes_infinity) && value.is_finite() {
            return false;
        }
        let digest = operands
            .map(|word| word.bits)
            .into_iter()
            .fold(op as u64, stir);
        self.trail.nonfinite = self
            .trail
            .nonfinite
            .wrapping_add(stir(digest, digest >> 32));
        if op.is_comparison() {
            self.trail.compares_nan |= takes_nan;
            return takes_nan && self.is_source() && freedoms.contains(Freedoms::NAN);
        }
        let only_chooses = matches!(op, FMin | FMax | FAbs | FNeg | FSat);
        let is_domain_error = self.is_source() && value.is_nan() && !takes_nan;
        is_domain_error
            || (freedoms.contains(Freedoms::NAN) && (takes_nan || value.is_nan()))
            || (freedoms.contains(Freedoms::INFINITY)
                && !only_chooses
                && (takes_infinity || value.is_infinite()))
    }

    fn float_marks(site: Site, op: AluOp, mut marks: Marks) -> Marks {
        let (freedoms, remarks) = (site.data.freedoms, Remarks::of(site.data));
        let is_built_in = remarks.contains(Remarks::BUILT_IN);
        if remarks.contains(Remarks::RELAXED) {
            marks |= Marks::RELAXED;
        }
        if !freedoms.is_empty() {
            marks |= Marks::FREE;
        }
        if is_sum_or_product(op) && !is_built_in {
            if freedoms.is_exact() {
                marks |= Marks::PRECISE;
            } else if marks.contains(Marks::INEXACT) {
                marks |= Marks::CHAINED;
            }
        }
        if rounds(op) && (is_built_in || !freedoms.is_exact()) {
            marks |= Marks::INEXACT;
        }
        marks
    }

    /// The marks that the first `count` operands hand on.
    fn operand_marks(executed: &Executed, count: usize, lane: usize) -> Marks {
        let function = executed.function;
        let mut marks = Marks::empty();
        for value in function.arguments(executed.inst).take(count) {
            for component in 0..function[value].shape.components {
                marks |= Marks::handed_on(executed.word(value, component, lane));
            }
        }
        marks
    }

    /// Gives one lane's result these marks alone, or with `is_undefined` makes it undefined.
    fn mark_result(&self, executed: &mut Executed, lane: usize, marks: Marks, is_undefined: bool) {
        let shape = executed.function[executed.inst].shape;
        for component in 0..shape.components {
            let word = match is_undefined {
                true => self.garbage(shape.bits, marks),
                false => marks.on(executed.word(executed.inst, component, lane).bits),
            };
            executed.set_result(component, lane, word);
        }
    }

    fn review_load(&mut self, executed: &mut Executed, lane: usize) {
        let (inst, address) = (
            executed.inst,
            Self::operand_marks(executed, usize::MAX, lane),
        );
        let shape = executed.function[inst].shape;
        for component in 0..shape.components {
            let mut word = executed.word(inst, component, lane);
            let is_unwritten = Marks::of(word).contains(Marks::UNWRITTEN);
            word.tag = word.tag & !Marks::UNWRITTEN.bits() | address.bits();
            let is_past_the_end = || match executed.origin(component, lane) {
                Some(Origin::Storage(slot, offset)) => {
                    offset >= self.bindings.buffer(nir_core::Space::Storage, slot).size()
                }
                _ => false,
            };
            if self.is_source()
                && (is_unwritten || address.contains(Marks::UNSPECIFIED) || is_past_the_end())
            {
                word = self.garbage(shape.bits, address);
            }
            executed.set_result(component, lane, word);
        }
    }

    /// Whether a source language gives no derivative in a lane, as a neighbour has gone another way.
    fn lacks_neighbour(&self, executed: &Executed, lane: usize) -> bool {
        let is_missing = |other| !executed.has_run(other) || executed.has_discarded(other);
        self.is_source() && (lane & !3..=lane | 3).any(is_missing)
    }

    /// Whether `texelFetch` names a texel that the texture lacks.
    fn fetches_outside(&self, executed: &Executed, texture: Texture, lane: usize) -> bool {
        let roles = texture.operands().into_iter();
        let operands = roles.zip(executed.function.arguments(executed.inst));
        let (mut handle, mut level, mut at) = (0, 0, [0u32; 4]);
        for ((role, count), value) in operands {
            for component in 0..count {
                let word = executed.word(value, component, lane).bits as u32;
                let place = &mut at[usize::from(component)];
                match role {
                    Role::Handle => handle = word,
                    Role::Lod => level = word,
                    _ => *place = place.wrapping_add(word),
                }
            }
        }
        let query = |op, level| {
            let (offset, mut size) = (false, [Row::ZERO; 4]);
            let operands = [handle, level].map(|word| Row([word; sim_runtime::LANES]));
            let kind = texture.kind;
            let instruction = TextureInstruction::new(Texture { op, kind, offset });
            instruction.execute(&operands, &mut size, 1, 0, &self.bindings);
            size.map(|row| row.0[0])
        };
        let is_multisampled = texture.kind.dimension == Dimension::Multisample;
        let size = query(TextureOp::Size, if is_multisampled { 0 } else { level });
        (is_multisampled && level >= query(TextureOp::Samples, 0)[0])
            || (0..texture.kind.size_components().into()).any(|axis: usize| at[axis] >= size[axis])
    }

    fn review_texture(&mut self, executed: &mut Executed, texture: Texture, lane: usize) {
        let mut marks = Self::operand_marks(executed, usize::MAX, lane);
        let mut is_undefined = false;
        match texture.op {
            TextureOp::ImageStore => {
                self.images |= marks;
                let address = Self::operand_marks(executed, texture.operands().len() - 1, lane);
                self.doubt_lane(lane, address);
            }
            TextureOp::ImageAtomic(_) => self.doubt_lane(lane, marks | self.images),
            TextureOp::ImageLoad => marks |= self.images,
            TextureOp::Fetch => {
                is_undefined = self.is_source() && self.fetches_outside(executed, texture, lane)
            }
            _ if texture.takes_derivatives() => {
                self.trail.joins_quads = true;
                is_undefined = self.lacks_neighbour(executed, lane);
                for other in (lane & !3..=lane | 3).filter(|&other| executed.has_run(other)) {
                    marks |= Self::operand_marks(executed, 2, other);
                }
            }
            _ => {}
        }
        self.mark_result(executed, lane, marks, is_undefined);
    }

    /// Notes a branch, or a discard with a condition.
    fn turn(&mut self, lane: usize, condition: Word) {
        self.trail.work += 1;
        self.trail.path = stir(self.trail.path, condition.bits);
        self.doubt_lane(lane, Marks::handed_on(condition));
    }

    fn review_lane(&mut self, executed: &mut Executed, lane: usize) {
        let (function, inst) = (executed.function, executed.inst);
        let all = |executed: &Executed| Self::operand_marks(executed, usize::MAX, lane);
        match function[inst].op {
            Op::Undef => self.mark_result(executed, lane, Marks::empty(), true),
            Op::DerefField(_) => self.mark_result(executed, lane, all(executed), false),
            Op::DerefIndex => {
                let index = executed.word(function.argument(inst, 1), 0, lane).bits;
                let count = executed.element_count().filter(|_| self.is_source());
                let mut marks = all(executed);
                if count.is_some_and(|count| index >= count.into()) {
                    marks |= Marks::UNSPECIFIED;
                }
                self.mark_result(executed, lane, marks, false);
            }
            Op::Texture(texture) => self.review_texture(executed, texture, lane),
            Op::Intrinsic(Intrinsic::LoadDeref { .. } | Intrinsic::Load { .. }) => {
                self.review_load(executed, lane)
            }
            Op::Intrinsic(store @ (Intrinsic::StoreDeref { .. } | Intrinsic::Store(_))) => {
                let address = Self::operand_marks(executed, store.operand_count() - 1, lane);
                self.doubt_lane(lane, address);
            }
            Op::Intrinsic(Intrinsic::Derivative(_)) => {
                self.trail.joins_quads = true;
                if self.lacks_neighbour(executed, lane) {
                    self.mark_result(executed, lane, Marks::empty(), true);
                }
            }
            Op::Intrinsic(Intrinsic::DiscardIf) => {
                self.turn(lane, executed.word(function.argument(inst, 0), 0, lane))
            }
            // Atomics, and whatever else has an effect or a result.
            Op::Intrinsic(intrinsic) => {
                let marks = all(executed);
                if intrinsic.has_effect() {
                    self.doubt_lane(lane, marks);
                }
                self.mark_result(executed, lane, marks, false);
            }
            _ => {}
        }
    }
}

/// Whether the interpreter itself moves the tags through an instruction, or it has none to move.
pub fn needs_no_review(op: Op) -> bool {
    use Intrinsic::*;
    matches!(
        op,
        Op::Vec
            | Op::DerefVariable(_)
            | Op::Intrinsic(
                DeclareRegister
                    | LoadRegister
                    | StoreRegister
                    | StoreOutput(_)
                    | Discard
                    | Barrier
                    | MemoryBarrier
            )
    )
}

impl Tracer for Marker<'_> {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        self.trail.work += 1;
        let [a, b, c] = operands;
        let is_absorbing = |word: Word| {
            (word.bits != 0) == (op == AluOp::IOr)
                && !Marks::of(word).intersects(Marks::UNCONSTRAINED | Marks::UNDECIDED)
        };
        let mut marks = match op {
            AluOp::Mov => return a,
            AluOp::Bcsel => {
                let chosen = if a.bits != 0 { b } else { c };
                let tag = chosen.tag | Marks::handed_on(a).bits();
                return Word { tag, ..chosen };
            }
            // `false && x` is false whatever `x` is.
            AluOp::IAnd | AluOp::IOr
                if evaluation.bits == 1 && (is_absorbing(a) || is_absorbing(b)) =>
            {
                Marks::of(if is_absorbing(a) { a } else { b })
            }
            _ => Marks::from_bits_truncate(a.tag | b.tag | c.tag),
        };
        let raw = [a.bits, b.bits, c.bits];
        let bits = op.evaluate(evaluation, raw);
        if marks.contains(Marks::NAN) && !op.operands()[0].is_float() {
            marks |= Marks::UNSPECIFIED;
        }
        marks.set(
            Marks::NAN,
            op.result().is_float() && float::decode(bits, evaluation.result_bits).is_nan(),
        );
        // A derivative has no freedoms of its own, and no pass rewrites one.
        if op.is_float() && site.data.op == Op::Alu(op) {
            marks = Self::float_marks(site, op, marks);
            if self.meets_nonfinite((op, site.data.freedoms), evaluation, operands, bits) {
                marks |= Marks::NONFINITE;
            }
        }
        if op.result() == Class::Truth {
            marks -= Marks::INEXACT | Marks::CHAINED | Marks::PRECISE;
        }
        // The expansion of a built-in function counts on what the opcodes do.
        if self.is_source()
            && is_outside_domain(op, evaluation, raw)
            && !Remarks::of(site.data).contains(Remarks::BUILT_IN)
        {
            return self.garbage(evaluation.result_bits, marks);
        }
        marks.on(bits)
    }

    fn unwritten(&mut self) -> u32 {
        Marks::UNWRITTEN.bits()
    }

    fn review(&mut self, executed: &mut Executed) {
        self.steering = Marks::empty();
        let op = executed.function[executed.inst].op;
        if needs_no_review(op) || matches!(op, Op::Const(_)) {
            return;
        }
        for lane in executed.lanes() {
            self.trail.work += if matches!(op, Op::Texture(_)) { 16 } else { 2 };
            self.review_lane(executed, lane);
        }
    }

    fn branch(&mut self, _: &ConstructData, lane: usize, condition: Word) {
        self.turn(lane, condition);
    }

    fn access(&mut self, site: Site, access: Access) {
        let (lane, has_effect) = (site.lane, site.data.op.has_effect());
        self.trail.joins_all |= has_effect;
        let touches = self.touches.entry(access.address).or_default();
        let others = [touches.loads, touches.stores, touches.atomics];
        let [loads, stores, atomics] = others.map(|lanes| lanes.has_other_than(lane));
        let is_race = if access.stored.is_some() {
            touches.stores.add(lane);
            let earlier = std::mem::replace(&mut touches.stored, access.stored);
            loads || atomics || (stores && earlier != access.stored)
        } else if has_effect {
            touches.atomics.add(lane);
            loads || stores
        } else {
            touches.loads.add(lane);
            stores || atomics
        };
        if is_race {
            self.trail.race.get_or_insert(site.data.position);
        }
    }

    fn barrier(&mut self) {
        self.touches.clear();
    }

    fn steer(&mut self, _: usize, word: Word) {
        self.steering |= Marks::handed_on(word);
    }

    fn exchange(&mut self, lanes: Range<usize>, op: Subgroup) {
        self.trail.joins_all = true;
        let marks = std::mem::take(&mut self.steering);
        self.doubt_lane(lanes.start, marks);
        if op == Subgroup::Barrier {
            self.barrier();
        }
    }
}
