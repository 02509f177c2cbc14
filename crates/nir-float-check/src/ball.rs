//! Ball arithmetic: the unrounded value of a float, and how far from it a conforming GPU may end up.
//!
//! The errors are those of GLSL 4.60, section 4.7.1, and where that is silent Vulkan's "Precision
//! and Operation of SPIR-V Instructions". A sum may be off by an ULP of its terms rather than of its
//! result, which covers every regrouping with its constants folded.

use nir_core::{AluOp, Evaluation, Target, float};

/// A finite float.
#[derive(Clone, Copy, Debug)]
pub struct Ball {
    /// What it is if no operation rounds that need not.
    pub value: f64,
    /// How far from that the permitted error can take it.
    pub radius: f64,
    /// A bound on the error of `value` itself, which is computed in doubles.
    pub noise: f64,
    /// While `radius` is 0: the sum of the magnitudes of its terms, and the lowest bit of any of
    /// them. If those are less than a mantissa apart, every way to compute it is exact.
    scale: f64,
    grain: f64,
}

/// What an operation on balls gives.
#[derive(Clone, Copy, Debug)]
pub enum Computed {
    /// A finite float.
    Float(Ball),
    /// A truth or an integer.
    Bits(u64),
    /// An infinity or a NaN.
    Nonfinite,
}

impl Computed {
    /// What a comparison or a stepped function gives if it goes as in a run that gave these bits.
    pub(crate) fn decided_as(self, op: AluOp, bits: u64, size: u8) -> Self {
        let Self::Float(ball) = self else {
            return Self::Bits(bits);
        };
        let Some(rounded) = Ball::of_bits(bits, size) else {
            return Self::Nonfinite;
        };
        // The GPU's fraction is no further from the unrounded one than its operand was.
        let radius = if op == AluOp::FFract {
            2.0 * ball.radius
        } else {
            0.0
        };
        Self::Float(rounded.widened(radius))
    }
}

/// How one operation may be computed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Manner {
    /// Sums and products are rounded as written.
    pub is_precise: bool,
    /// It may be computed at 16 bits.
    pub is_relaxed: bool,
    /// A function whose result is representable gives just that.
    pub trusts_function: bool,
    /// `sin` and `cos` have the error that the specifications allow, not only that of good ones.
    pub has_rough_sine: bool,
}

/// The value of a number's lowest set bit; infinity for zero.
fn lowest_bit(value: f64) -> f64 {
    let (magnitude, mantissa) = (value.abs(), value.to_bits() & float::mask(52));
    match mantissa {
        _ if value == 0.0 => f64::INFINITY,
        0 => magnitude,
        _ => magnitude - f64::from_bits(magnitude.to_bits() & (magnitude.to_bits() - 1)),
    }
}

/// The distance from 1 to the next float of this size.
pub fn unit(size: u8) -> f64 {
    float::power_of_two(-(float::mantissa_bits(size) as i32))
}

/// The least normal float of this size.
pub fn least_normal(size: u8) -> f64 {
    float::power_of_two(1 - float::exponent_bias(size))
}

fn rounded(value: f64, size: u8) -> f64 {
    float::decode(float::encode(value, size), size)
}

impl Ball {
    /// A number that is known exactly.
    pub fn exact(value: f64) -> Self {
        Self {
            value,
            radius: 0.0,
            noise: 0.0,
            scale: value.abs(),
            grain: lowest_bit(value),
        }
    }

    /// The float with these bits, if it is finite. A subnormal may be flushed.
    pub fn of_bits(bits: u64, size: u8) -> Option<Self> {
        let value = float::decode(bits, size);
        let is_subnormal = value.abs() < least_normal(size);
        let radius = if is_subnormal { value.abs() } else { 0.0 };
        value
            .is_finite()
            .then(|| Self::exact(value).widened(radius))
    }

    /// With more permitted error.
    pub fn widened(mut self, radius: f64) -> Self {
        self.radius += radius;
        self
    }

    fn negated(self) -> Self {
        let value = -self.value;
        Self { value, ..self }
    }

    /// The magnitude that a rounding of a sum with it is relative to.
    fn weight(self) -> f64 {
        match self.radius {
            0.0 => self.scale,
            radius => self.value.abs() + radius,
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            value: self.value + other.value,
            radius: self.radius + other.radius,
            noise: self.noise + other.noise,
            scale: self.weight() + other.weight(),
            grain: self.grain.min(other.grain),
        }
    }

    fn times(self, other: Self) -> Self {
        let (a, b) = (self.value.abs(), other.value.abs());
        Self {
            value: self.value * other.value,
            radius: a * other.radius + (b + other.radius) * self.radius,
            noise: a * other.noise + b * self.noise,
            scale: self.weight() * other.weight(),
            grain: self.grain * other.grain,
        }
    }
}

/// One operation on balls.
pub struct Step {
    manner: Manner,
    size: u8,
    /// No decision was taken that the permitted error could turn.
    pub is_decided: bool,
}

impl Step {
    /// An operation whose float operands have this size.
    pub fn new(manner: Manner, size: u8) -> Self {
        Self {
            manner,
            size,
            is_decided: true,
        }
    }

    /// The size that it may be computed at.
    fn precision(&self) -> u8 {
        if self.manner.is_relaxed {
            16
        } else {
            self.size
        }
    }

    /// Adds an error of `ulps` times the last place of `magnitude`, and that of flushing.
    fn with_error(&self, mut ball: Ball, ulps: f64, magnitude: f64) -> Ball {
        let size = self.precision();
        ball.radius += ulps * unit(size) * magnitude + least_normal(size);
        ball.noise += ulps * f64::EPSILON * magnitude;
        ball
    }

    /// Rounds the result of a sum or product.
    fn round(&self, ball: Ball) -> Ball {
        let size = self.precision();
        let is_normal = |value: f64| value == 0.0 || value.abs() >= least_normal(size);
        if ball.radius == 0.0 && is_normal(ball.value) {
            let is_lost = ball.value == 0.0 && ball.grain == 0.0;
            if ball.scale * unit(size) < 2.0 * ball.grain && !is_lost {
                return ball;
            } else if self.manner.is_precise && !self.manner.is_relaxed {
                return Ball::exact(rounded(ball.value, size));
            }
        }
        self.with_error(ball, 1.0, ball.scale)
    }

    /// Applies a function that is monotonic on the ball, with an error of `ulps` times the last
    /// place of its result or of `floor`, whichever is greater.
    fn apply(&mut self, a: Ball, function: impl Fn(f64) -> f64, ulps: f64, floor: f64) -> Ball {
        let value = function(a.value);
        let mut ball = Ball::exact(value);
        if a.radius > 0.0 {
            let reach = a.radius.max(a.value.abs() * 4.0 * f64::EPSILON);
            let [low, high] = [-reach, reach].map(|step| (function(a.value + step) - value).abs());
            self.is_decided &= low.is_finite() && high.is_finite();
            ball.radius = low.max(high).min(f64::MAX);
            ball.noise = ball.radius * (a.noise / reach).min(1.0);
        }
        self.approximate(ball, ulps, value.abs().max(floor))
    }

    fn approximate(&self, ball: Ball, ulps: f64, magnitude: f64) -> Ball {
        let is_representable = rounded(ball.value, self.precision()) == ball.value;
        if ball.radius == 0.0 && is_representable && self.manner.trusts_function {
            return Ball::exact(ball.value);
        }
        self.with_error(ball, ulps, magnitude)
    }

    fn divide(&mut self, a: Ball, b: Ball) -> Ball {
        if b.radius == 0.0 && b.value.abs() == b.grain && b.scale == b.grain {
            return self.round(a.times(Ball::exact(b.value.recip())));
        }
        let least = b.value.abs() - b.radius;
        self.is_decided &= least > 0.0;
        let (value, least) = (a.value / b.value, least.max(b.value.abs() / 2.0));
        let mut ball = Ball::exact(value);
        ball.radius = (a.radius + value.abs() * b.radius) / least;
        ball.noise = (a.noise + value.abs() * b.noise) / least;
        // The error is bounded only for divisors whose reciprocal is normal.
        self.is_decided &= b.value.abs() * least_normal(self.precision()) <= 1.0;
        match a.value == 0.0 && a.radius == 0.0 {
            true => ball,
            false => self.approximate(ball, 2.5, a.weight() / least),
        }
    }

    fn sine(&mut self, a: Ball, function: fn(f64) -> f64) -> Ball {
        let mut ball = Ball::exact(function(a.value));
        (ball.radius, ball.noise) = (a.radius, a.noise);
        // Reducing the argument costs its last place.
        let ball = self.approximate(ball, 2.0, a.value.abs() + 1.0);
        match self.manner.has_rough_sine {
            true => ball.widened(float::power_of_two(-11)),
            false => ball,
        }
    }

    fn exponential(&mut self, a: Ball) -> Ball {
        self.apply(a, f64::exp2, 3.0 + 2.0 * a.value.abs(), 0.0)
    }

    /// Near 1 its error is 2^-21, which is 4 in the last place of 1.
    fn logarithm(&mut self, a: Ball) -> Ball {
        self.apply(a, f64::log2, 4.0, 1.0)
    }

    fn order(&mut self, a: Ball, b: Ball) -> std::cmp::Ordering {
        let slack = a.radius + b.radius;
        self.is_decided &= slack == 0.0 || (a.value - b.value).abs() > slack;
        (a.value + 0.0).total_cmp(&(b.value + 0.0))
    }

    fn minimum(a: Ball, b: Ball) -> Ball {
        let (low, high) = if a.value <= b.value { (a, b) } else { (b, a) };
        if low.value + low.radius <= high.value - high.radius {
            return low;
        }
        Ball {
            radius: a.radius.max(b.radius),
            noise: a.noise.max(b.noise),
            ..low
        }
    }

    fn maximum(a: Ball, b: Ball) -> Ball {
        Self::minimum(a.negated(), b.negated()).negated()
    }

    /// Applies a function that is constant between its steps.
    fn stepped(&mut self, a: Ball, function: impl Fn(f64) -> f64) -> f64 {
        self.is_decided &= function(a.value - a.radius) == function(a.value + a.radius);
        function(a.value)
    }

    fn convert(&mut self, a: Ball, size: u8) -> Ball {
        if size >= self.size {
            return a;
        }
        let value = rounded(a.value, size);
        self.size = size;
        match value == a.value && a.radius == 0.0 && value.abs() >= least_normal(size) {
            true => Ball::exact(value),
            false if a.value == 0.0 && a.radius == 0.0 => a,
            // The rounding mode is the GPU's choice.
            false => self.with_error(Ball { value, ..a }, 1.0, value.abs()),
        }
    }

    /// Computes an operation that reads or writes floats. `raw` has the bits of all its operands.
    pub fn compute(
        &mut self,
        op: AluOp,
        evaluation: &Evaluation,
        [a, b, c]: [Ball; 3],
        raw: [u64; 3],
    ) -> Computed {
        use AluOp::*;
        let (zero, one) = (Ball::exact(0.0), Ball::exact(1.0));
        let truth = |holds: bool| Computed::Bits(u64::from(holds).wrapping_neg());
        let exponent = |value: f64| f64::from(float::frexp(value).1);
        let power = |exponent: f64| Ball::exact(exponent.clamp(-1022.0, 1023.0).exp2());
        let ball = match op {
            FLt => return truth(self.order(a, b).is_lt()),
            FGe => return truth(self.order(a, b).is_ge()),
            FEq => return truth(self.order(a, b).is_eq()),
            FNeu => return truth(self.order(a, b).is_ne()),
            FrexpExp => return Computed::Bits(self.stepped(a, exponent) as i64 as u64),
            F2I | F2U => {
                let whole = self.stepped(a, f64::trunc).to_bits();
                let wide = Evaluation {
                    target: &Target::IEEE,
                    bits: 64,
                    ..*evaluation
                };
                return Computed::Bits(op.evaluate(&wide, [whole, 0, 0]));
            }
            FNeg => a.negated(),
            FAbs if a.value < 0.0 => a.negated(),
            FAbs => a,
            FSat => Self::minimum(Self::maximum(a, zero), one),
            FMin => Self::minimum(a, b),
            FMax => Self::maximum(a, b),
            FFloor => Ball::exact(self.stepped(a, f64::floor)),
            FCeil => Ball::exact(self.stepped(a, f64::ceil)),
            FTrunc => Ball::exact(self.stepped(a, f64::trunc)),
            FRoundEven => Ball::exact(self.stepped(a, f64::round_ties_even)),
            FFract => {
                let whole = Ball::exact(-self.stepped(a, f64::floor));
                self.round(a.plus(whole))
            }
            FAdd => self.round(a.plus(b)),
            FSub => self.round(a.plus(b.negated())),
            FMul => self.round(a.times(b)),
            FFma | FLrp => {
                // Even under `precise`, the GPU chooses how these round.
                self.manner.is_precise = false;
                let (addend, product) = match op {
                    FFma => (c, self.round(a.times(b))),
                    _ => (a, self.round(self.round(b.plus(a.negated())).times(c))),
                };
                self.round(addend.plus(product))
            }
            FDiv => self.divide(a, b),
            FRcp => self.divide(one, a),
            FSqrt if a.value == 0.0 && a.radius == 0.0 => zero,
            FSqrt => self.apply(a, f64::sqrt, 4.5, 0.0),
            FRsq => self.apply(a, |x| x.sqrt().recip(), 2.0, 0.0),
            FSin => self.sine(a, f64::sin),
            FCos => self.sine(a, f64::cos),
            FExp2 => self.exponential(a),
            FLog2 => self.logarithm(a),
            FPow if a.value == 0.0 && b.value > 0.0 => {
                self.is_decided &= a.radius == 0.0 && b.radius < b.value;
                zero
            }
            FPow => {
                let logarithm = self.logarithm(a);
                self.manner.is_precise = false;
                let product = self.round(logarithm.times(b));
                self.exponential(product)
            }
            Ldexp => self.round(a.times(power((raw[1] as i32).into()))),
            FrexpSig => a.times(power(-self.stepped(a, exponent))),
            F2F => self.convert(a, evaluation.result_bits),
            I2F | U2F | B2F => {
                let number = match op {
                    I2F => float::sign_extend(raw[0], evaluation.bits) as f64,
                    U2F => raw[0] as f64,
                    _ => f64::from(raw[0] != 0),
                };
                self.size = 64;
                self.convert(Ball::exact(number), evaluation.result_bits)
            }
            _ => {
                self.is_decided = false;
                return Computed::Nonfinite;
            }
        };
        // Beyond half the range, some other order of the operations may overflow.
        let limit = 2.0 / least_normal(self.precision());
        self.is_decided &=
            ball.radius.is_finite() && (ball.value.abs() <= limit || ball.radius == 0.0);
        match ball.value.is_finite() {
            true => Computed::Float(ball),
            false => Computed::Nonfinite,
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    const SINGLE: Evaluation = Evaluation {
        target: &Target::IEEE,
        bits: 32,
        result_bits: 32,
    };

    fn compute(op: AluOp, operands: [Ball; 3]) -> Option<Ball> {
        let mut step = Step::new(Manner::default(), 32);
        match step.compute(op, &SINGLE, operands, [0; 3]) {
            Computed::Float(ball) if step.is_decided => Some(ball),
            _ => None,
        }
    }

    #[test]
    fn short_sums_are_exact_and_quotients_are_not() {
        let radius = |op, a, b| compute(op, [a, b, 0.0].map(Ball::exact)).unwrap().radius;
        assert_eq!(radius(AluOp::FAdd, 0.75, -2.5), 0.0);
        assert_eq!(radius(AluOp::FMul, 0.1f32.into(), 4.0), 0.0);
        assert_eq!(radius(AluOp::FDiv, 3.0, 4.0), 0.0);
        assert!(radius(AluOp::FAdd, 0.1f32.into(), 1.0) > 0.0);
        assert!(radius(AluOp::FDiv, 63.0, 63.0) > 0.0);
    }

    /// The default GPU conforms, so whatever it computes lies in the ball.
    #[test]
    fn the_ball_holds_the_rounded_result() {
        use AluOp::*;
        let ops = [
            FAdd, FSub, FMul, FDiv, FFma, FLrp, FMin, FMax, FSat, FFract, FFloor, FAbs, FSqrt,
            FRcp, FRsq, FSin, FCos, FExp2, FLog2, FPow,
        ];
        let (mut random, mut checked) = (SmallRng::seed_from_u64(3), 0);
        for _ in 0..2000 {
            let mut leaf = || match random.random() {
                true => f32::from(random.random_range(-8i8..9)) / 4.0,
                false => random.random_range(-3.0..9.0f32),
            };
            let leaves = [(); 3].map(|()| f64::from(leaf()));
            let mut values = leaves
                .map(|x| (Ball::exact(x), float::encode(x, 32)))
                .to_vec();
            for _ in 0..8 {
                let op = *ops.choose(&mut random).unwrap();
                let operands = [(); 3].map(|()| *values.choose(&mut random).unwrap());
                let bits = op.evaluate(&SINGLE, operands.map(|(_, bits)| bits));
                let Some(ball) = compute(op, operands.map(|(ball, _)| ball)) else {
                    continue;
                };
                let gap = (float::decode(bits, 32) - ball.value).abs();
                assert!(gap <= ball.radius, "{op} {operands:?}: {ball:?}, {bits:#x}");
                values.push((ball, bits));
                checked += 1;
            }
        }
        assert!(checked > 10_000);
    }
}
