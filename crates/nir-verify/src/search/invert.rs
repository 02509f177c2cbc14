//! The inverse of each operation, as far as there is one.

use nir_core::{AluOp, float};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use super::graph::{Kind, Node};

/// A value for one operand with which a node gives `wanted`, or comes close.
pub fn invert(node: &Node, operand: usize, wanted: u64, random: &mut SmallRng) -> Option<u64> {
    let Kind::Alu(op, size) = node.kind else {
        return None;
    };
    let [a, b, c] = node.operand_bits;
    match op {
        AluOp::Bcsel => {
            let (chosen, other) = if a != 0 { (1, c) } else { (2, b) };
            let may_flip =
                other == wanted || node.operands[chosen] == 0 || random.random_ratio(1, 4);
            match operand {
                0 => may_flip.then_some(if a == 0 { u64::MAX } else { 0 }),
                _ => (operand == chosen).then_some(wanted),
            }
        }
        AluOp::B2F | AluOp::B2I => Some(if a == 0 { u64::MAX } else { 0 }),
        _ if op.is_comparison() => Some(compared(
            op,
            size,
            node.operand_bits,
            (operand, wanted != 0),
            random,
        )),
        _ if op.operands()[operand].is_float() => {
            let wanted = match op {
                AluOp::F2I | AluOp::FrexpExp => float::sign_extend(wanted, node.size) as f64,
                AluOp::F2U => wanted as f64,
                _ => float::decode(wanted, node.size),
            };
            let operands = node.operand_bits.map(|bits| float::decode(bits, size));
            let value = float_operand(op, operands, operand, wanted, random)?;
            value.is_finite().then(|| float::encode(value, size))
        }
        AluOp::I2F | AluOp::U2F => Some(float::decode(wanted, node.size).round() as i64 as u64),
        _ => integer_operand(
            op,
            (size, node.size),
            node.operand_bits,
            operand,
            wanted,
            random,
        ),
    }
}

/// An operand with which a comparison has this truth. It lies a random margin past the edge.
fn compared(
    op: AluOp,
    size: u8,
    operands: [u64; 3],
    (operand, truth): (usize, bool),
    random: &mut SmallRng,
) -> u64 {
    use AluOp::*;
    let other = operands[1 - operand];
    let is_up = match op {
        FEq | IEq if truth => return other,
        FNeu | INe if !truth => return other,
        _ if size == 1 => return !operands[operand],
        FEq | IEq | FNeu | INe => random.random(),
        FLt | ILt | ULt => truth == (operand == 1),
        _ => truth == (operand == 0),
    };
    if !op.is_float() {
        let margin: i64 = *[1, 1, 1, 2, 3, 7, 40]
            .choose(random)
            .expect("there are some");
        return other.wrapping_add_signed(if is_up { margin } else { -margin });
    }
    let edge = float::decode(other, size);
    let share = *[-20, -13, -9, -6, -3, -1, -1, 0]
        .choose(random)
        .expect("there are some");
    let margin = float::ldexp(
        if edge == 0.0 { 1.0 } else { edge.abs() },
        share.max(1 - float::mantissa_bits(size) as i32),
    );
    float::encode(if is_up { edge + margin } else { edge - margin }, size)
}

fn float_operand(
    op: AluOp,
    [a, b, c]: [f64; 3],
    operand: usize,
    wanted: f64,
    random: &mut SmallRng,
) -> Option<f64> {
    use AluOp::*;
    let other = if operand == 0 { b } else { a };
    // A stepped function reaches the next step only by a whole one.
    let step = |present: f64| {
        if wanted > present {
            wanted.ceil()
        } else {
            wanted.floor()
        }
    };
    let mut within_step = || {
        *[0.0, 0.0, 0.25, 0.5, 0.75]
            .choose(random)
            .expect("there are some")
    };
    Some(match (op, operand) {
        (FAdd, _) => wanted - other,
        (FSub, 0) => wanted + b,
        (FSub, _) => a - wanted,
        (FMul, _) => wanted / other,
        (FDiv, 0) => wanted * b,
        (FDiv, _) => a / wanted,
        (FFma, 2) => wanted - a * b,
        (FFma, _) => (wanted - c) / other,
        (FLrp, 0) => (wanted - b * c) / (1.0 - c),
        (FLrp, 1) => (wanted - a * (1.0 - c)) / c,
        (FLrp, _) => (wanted - a) / (b - a),
        (FMin, _) if other < wanted && [a, b][operand] >= wanted => return None,
        (FMax, _) if other > wanted && [a, b][operand] <= wanted => return None,
        (FMin | FMax | FSat | F2F, _) => wanted,
        (FNeg, _) => -wanted,
        (FAbs, _) => wanted.copysign(a),
        (FFloor, _) => step(a.floor()) + within_step(),
        (FCeil, _) => step(a.ceil()) - within_step(),
        (FRoundEven, _) => step(a.round_ties_even()) + within_step() - 0.5,
        (FTrunc | F2I | F2U, _) => step(a.trunc()) + within_step().copysign(wanted),
        (FFract, _) => a.floor() + wanted,
        (FRcp, _) => wanted.recip(),
        (FSqrt, _) => wanted * wanted,
        (FRsq, _) => (wanted * wanted).recip(),
        (FSin, _) => wanted.asin(),
        (FCos, _) => wanted.acos(),
        (FExp2, _) => wanted.max(1e-30).log2(),
        (FLog2 | FrexpExp, _) => wanted.exp2(),
        (FPow, 0) => wanted.powf(b.recip()),
        (FPow, _) => wanted.log2() / a.log2(),
        _ => return None,
    })
}

/// The inverse of an odd number modulo 2^64, by Newton's method.
fn modular_inverse(odd: u64) -> u64 {
    (0..6).fold(odd, |inverse, _| {
        inverse.wrapping_mul(2u64.wrapping_sub(odd.wrapping_mul(inverse)))
    })
}

/// Bits of the operand that do not reach the result are kept, as other code may test them.
fn integer_operand(
    op: AluOp,
    (size, result_size): (u8, u8),
    [a, b, _]: [u64; 3],
    operand: usize,
    wanted: u64,
    random: &mut SmallRng,
) -> Option<u64> {
    use AluOp::*;
    let (own, other) = if operand == 0 { (a, b) } else { (b, a) };
    let signed = |bits| float::sign_extend(bits, size);
    let (count, all) = (b as u32 & u32::from(size - 1), float::mask(size));
    // Where the mask does not let the wanted value through, the nearest thing is to toggle a bit.
    let mut toggled = |mask: u64| {
        let bits: Vec<u32> = (0..64).filter(|bit| mask >> bit & 1 == 1).collect();
        Some(own ^ 1 << bits.choose(random)?)
    };
    Some(match (op, operand) {
        (IAdd, _) => wanted.wrapping_sub(other),
        (ISub, 0) => wanted.wrapping_add(b),
        (ISub, _) => a.wrapping_sub(wanted),
        (INeg, _) => wanted.wrapping_neg(),
        (INot, _) => !wanted,
        (IXor, _) => wanted ^ other,
        (IAnd | IOr, _) if size == 1 => wanted,
        (IAnd, _) if wanted & other == own & other => toggled(other)?,
        (IAnd, _) => own & !other | wanted & other,
        (IOr, _) => own & other | wanted & !other,
        (IMul, _) if other == 0 => return None,
        (IMul, _)
            if signed(wanted).checked_rem(signed(other)) == Some(0)
                || wanted.trailing_zeros() < other.trailing_zeros()
                || random.random() =>
        {
            signed(wanted).checked_div(signed(other))? as u64
        }
        (IMul, _) => {
            let zeros = other.trailing_zeros();
            (wanted >> zeros).wrapping_mul(modular_inverse(other >> zeros))
        }
        (IShl, 0) => own & !(all >> count) | wanted >> count,
        (IShr | UShr, 0) => own & !(u64::MAX << count) | wanted << count,
        (IShl | IShr | UShr, _) => random.random_range(0..size).into(),
        (IDiv | UDiv, 0) => wanted.wrapping_mul(b),
        (IRem | UMod, 0) => (a - a.checked_rem(b)?).wrapping_add(wanted),
        (IDiv | UDiv, _) => a.checked_div(wanted)?,
        (IRem | UMod, _) => a.wrapping_sub(wanted),
        (IMin | IMax | UMin | UMax | IAbs | Mov, _) => wanted,
        (I2I | U2U | Unpack64Low, _) => own & !float::mask(result_size) | wanted,
        (Unpack64High, _) => own & float::mask(32) | wanted << 32,
        (Pack64, _) => wanted >> (32 * operand),
        (BitfieldReverse, _) => (wanted as u32).reverse_bits().into(),
        (BitCount, _) => (1u64 << wanted.min(32)) - 1,
        (FindLsb | UFindMsb | IFindMsb, _) => 1u64.checked_shl(wanted.min(64) as u32).unwrap_or(0),
        _ => return None,
    })
}
