//! A run in which each float is a [`Ball`].

use hashbrown::HashSet;
use nir_core::{
    AluOp, Base, ConstructData, Evaluation, Intrinsic, Op, Role, Sampling, Shader, Subgroup,
    Texture, TextureOp, float,
};
use nir_interp::{Access, Executed, Site, Tracer, Word};
use sim_runtime::{Bindings, LANES, Row, TextureInstruction};

use crate::ball::{Ball, Computed, Manner, Step, least_normal, unit};
use crate::marker::needs_no_review;
use crate::shared::{SharedDecisions, decides};
use crate::{Dialect, Marker, Marks, Remarks, Sample, Version};

/// Past this error of a coordinate, the ends of its range say nothing about the texels between.
const MAX_COORDINATE_ERROR: f64 = 1.0 / 64.0;

/// Vulkan's bound for `atan`, from which `asin` and `acos` inherit theirs.
const ARCTANGENT_ULPS: f64 = 4096.0;

/// Inputs up to this magnitude are no excuse for a formula that cancels badly.
const MAX_TAME_INPUT: f64 = 256.0;

const FUNCTIONS: [AluOp; 9] = {
    use AluOp::*;
    [FSin, FCos, FDiv, FRcp, FRsq, FSqrt, FExp2, FLog2, FPow]
};

/// How much of a function's permitted error the second version may spend. One that still calls the
/// function has left all of that error to the GPU, and has none for itself.
#[derive(Default)]
pub struct Leeway {
    /// Both have as many of each function.
    keeps_functions: bool,
    replaces_sines: bool,
    replaces_approximations: bool,
    /// The constants of the first that look folded, and that the second lacks. Signs are left out.
    refolded: HashSet<u64>,
}

#[derive(Default)]
struct Census {
    functions: [u32; FUNCTIONS.len()],
    approximations: u32,
    constants: HashSet<u64>,
}

impl Census {
    fn of(shader: &Shader) -> Self {
        let mut census = Self::default();
        for function in shader.functions().values() {
            for inst in function.all_insts() {
                let data = &function[inst];
                let count = u32::from(data.shape.components);
                if let Some(index) = FUNCTIONS.iter().position(|&op| data.op == Op::Alu(op)) {
                    census.functions[index] += count;
                }
                if Remarks::of(data).contains(Remarks::APPROXIMATE) {
                    census.approximations += count;
                }
                if let (32, Some(components)) = (data.shape.bits, function.constant(inst)) {
                    let magnitudes = components.iter().map(|bits| bits & float::mask(31));
                    census.constants.extend(magnitudes);
                }
            }
        }
        census
    }
}

/// Whether a float needs more digits than people write, so that a front end has probably folded it.
fn looks_folded(bits: u64) -> bool {
    let value = f32::from_bits(bits as u32);
    let is_short = bits.trailing_zeros() >= 10 || format!("{value:.5e}").parse() == Ok(value);
    value.is_normal() && !is_short
}

impl Leeway {
    pub(crate) fn between(before: Version, after: Version) -> Self {
        let (mut old, new) = (Census::of(before.shader), Census::of(after.shader));
        let sines = |census: &Census| census.functions[0] + census.functions[1];
        old.constants.retain(|&bits| {
            before.dialect == Dialect::Glsl && !new.constants.contains(&bits) && looks_folded(bits)
        });
        Self {
            keeps_functions: old.functions == new.functions,
            replaces_sines: sines(&new) < sines(&old),
            replaces_approximations: new.approximations < old.approximations,
            refolded: old.constants,
        }
    }
}

/// A function and the bits of its operands.
type Call = (AluOp, u64, u64);

/// What the first version's run knows of the second: its leeway, and the calls that it has made.
pub(crate) type Rival<'a> = (&'a Leeway, &'a HashSet<Call>);

/// A tracer whose floats have the bits nearest to their unrounded values.
pub(crate) struct Bounded<'a> {
    pub marker: Marker<'a>,
    bindings: Bindings<'a>,
    sampling: Sampling,
    /// By the upper bits of a tag, from 1 on.
    balls: Vec<Ball>,
    rival: Option<Rival<'a>>,
    pub calls: HashSet<Call>,
    pub shared: SharedDecisions,
    /// Some decision has fallen within the permitted error.
    pub has_close_call: bool,
    /// No input is large, and no value has left the range of normal floats.
    pub is_tame: bool,
}

impl<'a> Bounded<'a> {
    pub fn new(
        dialect: Dialect,
        (sample, sampling): (&Sample<'a>, Sampling),
        rival: Option<Rival<'a>>,
    ) -> Self {
        Self {
            marker: Marker::new(dialect, sample),
            bindings: sample.bindings,
            sampling,
            balls: Vec::new(),
            rival,
            calls: HashSet::new(),
            shared: SharedDecisions::default(),
            has_close_call: false,
            is_tame: true,
        }
    }

    /// The ball of a word that float arithmetic has made.
    pub fn own_ball(&self, word: Word) -> Option<Ball> {
        let index = (word.tag >> Marks::BITS).checked_sub(1)?;
        Some(self.balls[index as usize])
    }

    /// The ball of any word that is a finite float. The IR's constants have no type, so one gets its
    /// error only here, where it is taken as a float.
    pub fn ball(&self, word: Word, size: u8) -> Option<Ball> {
        self.own_ball(word).or_else(|| {
            let (ball, magnitude) = (Ball::of_bits(word.bits, size)?, word.bits & float::mask(31));
            match self.rival {
                Some((leeway, _)) if size == 32 && leeway.refolded.contains(&magnitude) => {
                    Some(ball.widened(4.0 * unit(32) * ball.value.abs()))
                }
                _ => Some(ball),
            }
        })
    }

    fn has_error(&self, word: Word) -> bool {
        self.own_ball(word).is_some_and(|ball| ball.radius > 0.0)
    }

    fn word(&mut self, ball: Ball, size: u8, marks: Marks) -> Word {
        let bits = float::encode(ball.value, size);
        if (self.balls.len() + 1) >> (32 - Marks::BITS) != 0 {
            let tag = (marks | Marks::UNDECIDED).bits();
            return Word { bits, tag };
        }
        self.balls.push(ball);
        let tag = (self.balls.len() as u32) << Marks::BITS | marks.bits();
        Word { bits, tag }
    }

    fn manner(&mut self, site: Site, op: AluOp, raw: [u64; 3]) -> Manner {
        let remarks = Remarks::of(site.data);
        let mut manner = Manner {
            is_precise: site.data.freedoms.is_exact() && !remarks.contains(Remarks::BUILT_IN),
            is_relaxed: remarks.contains(Remarks::RELAXED),
            ..Manner::default()
        };
        let call = (op, raw[0], raw[1]);
        match self.rival {
            _ if !FUNCTIONS.contains(&op) => {}
            None => _ = self.calls.insert(call),
            Some((leeway, calls)) => {
                manner.trusts_function = leeway.keeps_functions && calls.contains(&call);
                manner.has_rough_sine = leeway.replaces_sines;
            }
        }
        manner
    }

    fn may_approximate(&self, data: &nir_core::InstData) -> bool {
        Remarks::of(data).contains(Remarks::APPROXIMATE)
            && (self.rival).is_some_and(|(leeway, _)| leeway.replaces_approximations)
    }

    fn widen_result(&mut self, executed: &mut Executed, (component, lane): (u8, usize), by: f64) {
        let size = executed.function[executed.inst].shape.bits;
        let mut word = executed.word(executed.inst, component, lane);
        match self.ball(word, size).filter(|_| by.is_finite()) {
            Some(ball) => word = self.word(ball.widened(by), size, Marks::of(word)),
            None => word.tag |= Marks::UNDECIDED.bits(),
        }
        executed.set_result(component, lane, word);
    }

    /// Calls `visit` with each component of the result in each lane.
    fn each_result(executed: &mut Executed, mut visit: impl FnMut(&mut Executed, u8, usize)) {
        for component in 0..executed.function[executed.inst].shape.components {
            (executed.lanes()).for_each(|lane| visit(executed, component, lane));
        }
    }

    fn operand_words(executed: &Executed, lane: usize) -> Vec<Word> {
        let function = executed.function;
        let components =
            |value: nir_core::Value| (0..function[value].shape.components).map(move |c| (value, c));
        (function.arguments(executed.inst).flat_map(components))
            .map(|(value, component)| executed.word(value, component, lane))
            .collect()
    }

    /// Repeats a lookup with its operands at the ends of their balls: all up, all down, and in a
    /// chequered pattern that moves the derivatives.
    fn bound_lookup(&mut self, executed: &mut Executed, texture: Texture) {
        let lanes: Vec<(usize, Vec<Word>)> = (executed.lanes())
            .map(|lane| (lane, Self::operand_words(executed, lane)))
            .collect();
        let roles = texture.operands().into_iter();
        let roles: Vec<Role> = roles
            .flat_map(|(role, count)| std::iter::repeat_n(role, count.into()))
            .collect();
        let instruction = TextureInstruction::new(texture).with_sampling(self.sampling);
        let count = usize::from(texture.result().components);
        for wave in lanes.chunk_by(|a, b| a.0 / LANES == b.0 / LANES) {
            let words = || wave.iter().flat_map(|(_, words)| words);
            if !words().any(|&word| self.has_error(word)) {
                continue;
            }
            let mask = (wave.iter()).fold(0, |mask, (lane, _)| mask | 1 << (lane % LANES));
            let mut errors = vec![[0.0f64; 4]; wave.len()];
            for pattern in 0..if texture.takes_derivatives() { 4 } else { 2 } {
                let mut operands = vec![Row::ZERO; roles.len()];
                for ((lane, words), errors) in wave.iter().zip(&mut errors) {
                    let is_odd = pattern >= 2 && (lane & 3).count_ones() == 1;
                    let sign = if (pattern & 1 == 1) != is_odd {
                        -1.0
                    } else {
                        1.0
                    };
                    for ((row, &word), &role) in operands.iter_mut().zip(words).zip(&roles) {
                        row.0[lane % LANES] = word.bits as u32;
                        if let Some(ball) = self.own_ball(word).filter(|ball| ball.radius > 0.0) {
                            let reach = ball.radius + unit(32) * ball.value.abs();
                            row.0[lane % LANES] = ((ball.value + sign * reach) as f32).to_bits();
                            if role == Role::Coordinate && reach > MAX_COORDINATE_ERROR {
                                *errors = [f64::INFINITY; 4];
                            }
                        }
                    }
                }
                let mut results = vec![Row::ZERO; count];
                instruction.execute(&operands, &mut results, mask, 0, &self.bindings);
                for ((lane, _), errors) in wave.iter().zip(&mut errors) {
                    for ((component, row), error) in (0..).zip(&results).zip(errors) {
                        let own = executed.word(executed.inst, component, *lane).bits;
                        let moved = u64::from(row.0[lane % LANES]);
                        let gap = (float::decode(moved, 32) - float::decode(own, 32)).abs();
                        *error = match texture.kind.texel {
                            _ if moved == own => *error,
                            Base::Float if gap.is_finite() => error.max(2.0 * gap),
                            _ => f64::INFINITY,
                        };
                    }
                }
            }
            for ((lane, _), errors) in wave.iter().zip(errors) {
                for (component, &error) in (0..).zip(&errors[..count]) {
                    if error > 0.0 {
                        self.widen_result(executed, (component, *lane), error);
                    }
                }
            }
        }
    }

    /// A coarse derivative differs from a fine one by as much as the quad is not flat.
    fn bound_derivative(&mut self, executed: &mut Executed) {
        let operand = executed.function.argument(executed.inst, 0);
        let size = executed.function[operand].shape.bits;
        Self::each_result(executed, |executed, component, lane| {
            let [a, b, c, d] = [0, 1, 2, 3].map(|corner| {
                float::decode(
                    executed.word(operand, component, lane & !3 | corner).bits,
                    size,
                )
            });
            self.widen_result(executed, (component, lane), (a + d - b - c).abs());
        });
    }

    /// For an instruction that reads its operands' very bits, such as an atomic or an image store.
    fn doubt_bits(&mut self, executed: &mut Executed) {
        let has_error = |lane| {
            let mut words = Self::operand_words(executed, lane).into_iter();
            words.any(|word| self.has_error(word))
        };
        if !executed.lanes().any(has_error) {
            return;
        }
        match executed.function[executed.inst].op {
            Op::Texture(Texture {
                op: TextureOp::ImageStore,
                ..
            }) => self.marker.images |= Marks::UNDECIDED,
            op if op.has_effect() => {
                (executed.lanes()).for_each(|lane| self.marker.doubt_lane(lane, Marks::UNDECIDED))
            }
            _ => Self::each_result(executed, |executed, component, lane| {
                self.widen_result(executed, (component, lane), f64::INFINITY)
            }),
        }
    }
}

impl Tracer for Bounded<'_> {
    fn compute(
        &mut self,
        site: Site,
        op: AluOp,
        evaluation: &Evaluation,
        operands: [Word; 3],
    ) -> Word {
        let plain = self.marker.compute(site, op, evaluation, operands);
        if matches!(op, AluOp::Mov | AluOp::Bcsel) {
            return plain;
        }
        let shared = decides(op).then(|| self.shared.take(site));
        let (mut marks, size) = (Marks::of(plain), evaluation.result_bits);
        let mut balls = [Some(Ball::exact(0.0)); 3];
        let mut has_error = false;
        for ((class, &word), ball) in op.operands().iter().zip(&operands).zip(&mut balls) {
            has_error |= self.has_error(word);
            if class.is_float() {
                *ball = self.ball(word, evaluation.bits);
                has_error |= ball.is_some_and(|ball| ball.radius > 0.0);
            } else if (self.own_ball(word)).is_some_and(|own| own.radius > 0.0 || own.value == 0.0)
            {
                // The bits of a rounded float, and the sign of a computed zero, are not fixed.
                marks |= Marks::UNDECIDED;
            }
        }
        let with_marks = |bits, marks: Marks| Word {
            bits,
            tag: marks.bits(),
        };
        let ([Some(a), Some(b), Some(c)], true) = (balls, op.is_float()) else {
            if has_error && !op.is_comparison() {
                marks |= Marks::UNDECIDED;
            }
            return with_marks(plain.bits, marks);
        };
        let raw = operands.map(|word| word.bits);
        let mut step = Step::new(self.manner(site, op, raw), evaluation.bits.max(16));
        let mut computed = step.compute(op, evaluation, [a, b, c], raw);
        let compares_with_itself = op.is_comparison() && operands[0] == operands[1];
        // As for 1 / 0, there is no doubt about an infinity that exact operands give.
        let is_pole = matches!(computed, Computed::Nonfinite)
            && op.result().is_float()
            && !float::decode(plain.bits, size).is_finite();
        if !step.is_decided && !compares_with_itself && !is_pole {
            self.has_close_call |= decides(op);
            match shared.flatten() {
                Some(bits) => computed = computed.decided_as(op, bits, size),
                None => marks |= Marks::UNDECIDED,
            }
        }
        match computed {
            Computed::Float(mut ball) => {
                if self.may_approximate(site.data) && site.data.op == Op::Alu(op) {
                    ball = ball.widened(ARCTANGENT_ULPS * unit(32) * ball.value.abs().max(0.125));
                }
                let (magnitude, least) = (ball.value.abs(), least_normal(size));
                self.is_tame &= magnitude == 0.0 || (least..1.0 / least).contains(&magnitude);
                self.word(ball, size, marks)
            }
            Computed::Bits(bits) if !marks.contains(Marks::UNSPECIFIED) => {
                with_marks(bits & float::mask(size), marks)
            }
            Computed::Nonfinite if has_error => with_marks(plain.bits, marks | Marks::UNDECIDED),
            _ => with_marks(plain.bits, marks),
        }
    }

    fn unwritten(&mut self) -> u32 {
        self.marker.unwritten()
    }

    fn review(&mut self, executed: &mut Executed) {
        use Intrinsic::*;
        self.marker.review(executed);
        let (function, inst) = (executed.function, executed.inst);
        let size = function[inst].shape.bits;
        match function[inst].op {
            op if needs_no_review(op) || op.is_deref() => {}
            Op::Const(_) => {}
            Op::Intrinsic(LoadInput(_) | LoadDeref { .. } | Load { .. }) if size >= 32 => {
                Self::each_result(executed, |executed, component, lane| {
                    let value = float::decode(executed.word(inst, component, lane).bits, size);
                    if value.abs() > MAX_TAME_INPUT && executed.origin(component, lane).is_some() {
                        self.is_tame = false;
                    }
                });
            }
            Op::Intrinsic(Derivative(_)) if self.may_approximate(&function[inst]) => {
                self.bound_derivative(executed)
            }
            Op::Intrinsic(Derivative(_) | StoreDeref { .. } | Store(_)) => {}
            Op::Texture(texture) if !texture.has_effect() => self.bound_lookup(executed, texture),
            _ => self.doubt_bits(executed),
        }
    }

    fn branch(&mut self, construct: &ConstructData, lane: usize, condition: Word) {
        self.marker.branch(construct, lane, condition);
    }

    fn access(&mut self, site: Site, access: Access) {
        self.marker.access(site, access);
    }

    fn barrier(&mut self) {
        self.marker.barrier();
    }

    fn steer(&mut self, lane: usize, word: Word) {
        self.marker.steer(lane, word);
    }

    fn exchange(&mut self, lanes: std::ops::Range<usize>, op: Subgroup) {
        self.marker.exchange(lanes, op);
    }
}
