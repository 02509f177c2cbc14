//! What is known about the value of a scalar, from a look at the few instructions behind it.

use nir_core::{AluOp, Function, Swizzled, float};

/// How many instructions deep it looks.
const DEPTH: u32 = 5;

bitflags::bitflags! {
    /// Truths about a float. All but `NUMBER` say nothing about a NaN.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Facts: u8 {
        /// It is not NaN.
        const NUMBER = 1;
        /// Its sign bit is clear.
        const NOT_NEGATIVE = 2;
        /// Its magnitude is at most 1.
        const AT_MOST_ONE = 4;
        /// It is a whole number, or infinite.
        const INTEGRAL = 8;
    }
}

impl Facts {
    /// All that is true of these bits.
    pub fn of_bits(raw: u64, bits: u8) -> Self {
        let value = float::decode(raw, bits);
        if value.is_nan() {
            return Self::NUMBER.complement();
        }
        Self::NUMBER
            | Self::NOT_NEGATIVE.when(value.is_sign_positive())
            | Self::AT_MOST_ONE.when(value.abs() <= 1.0)
            | Self::INTEGRAL.when(value == value.trunc())
    }

    fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    /// What is true of a scalar that is read as a float.
    pub fn of(function: &Function, source: Swizzled) -> Self {
        facts(function, source, DEPTH)
    }
}

fn facts(function: &Function, source: Swizzled, depth: u32) -> Facts {
    use AluOp::*;
    if let Some(raw) = function.splat_constant(source) {
        return Facts::of_bits(raw, function[source.value].shape.bits);
    }
    let Some(alu) = function.as_alu(source.value).filter(|_| depth > 0) else {
        return Facts::empty();
    };
    let view = |index: usize| alu.operands()[index].select(source.components());
    let operand = |index| facts(function, view(index), depth - 1);
    // Sums and products of numbers are NaN only by way of infinity.
    let bounded = Facts::NUMBER | Facts::AT_MOST_ONE;
    match alu.op {
        B2F => Facts::all(),
        I2F => Facts::NUMBER | Facts::INTEGRAL,
        U2F => Facts::NUMBER | Facts::INTEGRAL | Facts::NOT_NEGATIVE,
        FSat => bounded | Facts::NOT_NEGATIVE,
        FFract => Facts::NOT_NEGATIVE | Facts::AT_MOST_ONE,
        FExp2 => Facts::NOT_NEGATIVE,
        FSqrt => operand(0) & (Facts::NOT_NEGATIVE | Facts::AT_MOST_ONE),
        FRcp | FRsq => operand(0) & Facts::NOT_NEGATIVE,
        FAbs => operand(0) | Facts::NOT_NEGATIVE,
        FNeg => operand(0) - Facts::NOT_NEGATIVE,
        Mov | F2F => operand(0),
        FFloor | FCeil | FTrunc | FRoundEven => operand(0) | Facts::INTEGRAL,
        Bcsel => operand(1) & operand(2),
        FMin | FMax => {
            let (a, b) = (operand(0), operand(1));
            let floor = Facts::NUMBER | Facts::NOT_NEGATIVE;
            let is_raised = alu.op == FMax && (a.contains(floor) || b.contains(floor));
            a & b | (a | b) & Facts::NUMBER | Facts::NOT_NEGATIVE.when(is_raised)
        }
        FAdd => {
            let both = operand(0) & operand(1);
            let is_number =
                both.contains(bounded) || both.contains(Facts::NUMBER | Facts::NOT_NEGATIVE);
            both & (Facts::NOT_NEGATIVE | Facts::INTEGRAL) | Facts::NUMBER.when(is_number)
        }
        FMul if view(0) == view(1) => operand(0) | Facts::NOT_NEGATIVE,
        FMul => {
            let both = operand(0) & operand(1);
            (both - Facts::NUMBER) | Facts::NUMBER.when(both.contains(bounded))
        }
        FDiv => operand(0) & operand(1) & Facts::NOT_NEGATIVE,
        _ => Facts::empty(),
    }
}

/// The bits that may be set in a scalar that is read as an integer.
pub fn possible_bits(function: &Function, source: Swizzled) -> u64 {
    possible(function, source, DEPTH)
}

/// All the bits up to the highest one that is set.
fn smeared(bits: u64) -> u64 {
    u64::MAX.checked_shr(bits.leading_zeros()).unwrap_or(0)
}

fn possible(function: &Function, source: Swizzled, depth: u32) -> u64 {
    use AluOp::*;
    let size = function[source.value].shape.bits;
    let all = float::mask(size);
    if let Some(raw) = function.splat_constant(source) {
        return raw;
    }
    let Some(alu) = function.as_alu(source.value).filter(|_| depth > 0) else {
        return all;
    };
    let view = |index: usize| alu.operands()[index].select(source.components());
    let operand = |index| possible(function, view(index), depth - 1);
    let count = || {
        function
            .splat_constant(view(1))
            .map(|count| count & u64::from(size - 1))
    };
    all & match alu.op {
        B2I => 1,
        BitCount => 63,
        Mov | U2U => operand(0),
        IAnd => operand(0) & operand(1),
        IOr | IXor | UMax => operand(0) | operand(1),
        Bcsel => operand(1) | operand(2),
        UMin => smeared(operand(0).min(operand(1))),
        UMod => smeared(
            operand(0).min(
                function
                    .splat_constant(view(1))
                    .map_or(all, |b| b.wrapping_sub(1)),
            ),
        ),
        IAdd => smeared(operand(0).saturating_add(operand(1))),
        IMul => smeared(operand(0).saturating_mul(operand(1))),
        IShl => count().map_or(all, |count| operand(0) << count),
        UShr => count().map_or_else(|| smeared(operand(0)), |count| operand(0) >> count),
        IMax => {
            let (a, b) = (operand(0), operand(1));
            (a | b) & (a & b | !float::sign_bit(size))
        }
        _ => all,
    }
}

#[cfg(test)]
mod tests {
    use nir_core::{Class, Evaluation, Shader, Shape, Stage, Target};
    use nir_float_check::edge_values;
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{Rng, SeedableRng};

    use super::*;

    /// Builds random expressions whose values are known, and holds the analyses to them.
    #[test]
    fn nothing_false_is_claimed() {
        let mut random = SmallRng::seed_from_u64(5);
        let mut leaves = edge_values(32);
        leaves.extend([2, 3, 7, 31, 33, 255, 0xffff_ffff]);
        let ops: Vec<AluOp> = AluOp::ALL
            .iter()
            .copied()
            .filter(|op| {
                op.operands()
                    .iter()
                    .chain([&op.result()])
                    .all(|&class| class != Class::Long)
            })
            .collect();
        let mut claims = 0;
        for _ in 0..6000 {
            let mut target = Target::IEEE;
            target.float32.flush_subnormals = random.random();
            let mut shader = Shader::new(Stage::Fragment);
            let mut b = shader.edit(Shader::ENTRY);
            let mut values = Vec::new();
            for raw in [(); 3].map(|()| *leaves.choose(&mut random).unwrap()) {
                values.extend([
                    (b.undef(Shape::WORD), raw),
                    (b.constant_bits(32, &[raw]), raw),
                ]);
            }
            for _ in 0..24 {
                let op = *ops.choose(&mut random).unwrap();
                let operands = [(); 3].map(|()| *values.choose(&mut random).unwrap());
                let raw = op.evaluate(
                    &Evaluation {
                        target: &target,
                        bits: 32,
                        result_bits: 32,
                    },
                    operands.map(|(_, raw)| raw),
                );
                let value = b.alu_sized(
                    op,
                    &operands.map(|(value, _)| value)[..op.operands().len()],
                    32,
                );
                let (facts, possible) = (
                    Facts::of(&b, value.component(0)),
                    possible_bits(&b, value.component(0)),
                );
                assert!(
                    Facts::of_bits(raw, 32).contains(facts) && raw & !possible == 0,
                    "{op} of {operands:x?} is {raw:#x}, not {facts:?} in {possible:#x}"
                );
                claims += u32::from(!facts.is_empty() || possible != 0xffff_ffff);
                values.push((value, raw));
            }
        }
        assert!(claims > 30_000);
    }
}
