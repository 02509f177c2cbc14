//! What a rule may ask of the values that it has matched.

use nir_core::{AluOp, Function, Op, Swizzled, User, float};

use crate::analysis::knowledge::{Facts, possible_bits};

/// A test of one matched value, which it is then given twice, or of two.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    /// Of how the value is made or used.
    Place(fn(&Function, Swizzled) -> bool),
    /// That they are not both constants.
    NotBothConst,
    /// That a fact about a float is known.
    Float(Facts),
    /// Of the bits that may be set in each.
    Bits(BitTest),
    /// Of the bits that may be set in the first, and those of the second, which is a constant.
    Bound(BitTest),
    /// Of the bits of constants.
    Constants(BitTest),
}

/// A test of the bits of one value or two.
#[derive(Clone, Copy, Debug)]
pub enum BitTest {
    SignClear,
    Fits24Bits,
    Disjoint,
    Within,
    Below,
    AtMost,
    PowerOfTwo,
    SumBelow32,
    Moderate,
    HasExactReciprocal,
    Ordered,
}

impl BitTest {
    pub fn holds(self, a: u64, b: u64, size: u8) -> bool {
        match self {
            Self::SignClear => a < float::sign_bit(size),
            Self::Fits24Bits => a < 1 << 24,
            Self::Disjoint => a & b == 0,
            Self::Within => a & !b == 0,
            Self::Below => a < b,
            Self::AtMost => a <= b,
            Self::PowerOfTwo => a.is_power_of_two(),
            Self::SumBelow32 => a.saturating_add(b) < 32,
            _ if size < 16 => false,
            Self::Moderate => is_moderate(a, size),
            Self::HasExactReciprocal => has_exact_reciprocal(a, size),
            Self::Ordered => float::decode(a, size) < float::decode(b, size),
        }
    }
}

impl Condition {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "not_const" => Self::Place(|function, a| function.constant(a.value).is_none()),
            "product" => Self::Place(is_product),
            "not_product" => Self::Place(|function, a| !is_product(function, a)),
            "not_both_const" => Self::NotBothConst,
            "not_used_by_if" => Self::Place(|function, a| !function.used_by_if(a.value)),
            "needs_register" => Self::Place(needs_register),
            "number" => Self::Float(Facts::NUMBER),
            "not_negative" => Self::Float(Facts::NOT_NEGATIVE),
            "at_most_one" => Self::Float(Facts::AT_MOST_ONE),
            "integral" => Self::Float(Facts::INTEGRAL),
            "sign_clear" => Self::Bits(BitTest::SignClear),
            "fits_24_bits" => Self::Bits(BitTest::Fits24Bits),
            "disjoint" => Self::Bits(BitTest::Disjoint),
            "within" => Self::Bound(BitTest::Within),
            "below" => Self::Bound(BitTest::Below),
            "at_most" => Self::Bound(BitTest::AtMost),
            "power_of_two" => Self::Constants(BitTest::PowerOfTwo),
            "sum_below_32" => Self::Constants(BitTest::SumBelow32),
            "moderate" => Self::Constants(BitTest::Moderate),
            "has_exact_reciprocal" => Self::Constants(BitTest::HasExactReciprocal),
            "ordered" => Self::Constants(BitTest::Ordered),
            _ => return None,
        })
    }

    pub fn holds(self, function: &Function, a: Swizzled, b: Swizzled) -> bool {
        let bits = function[a.value].shape.bits;
        let (constant, possible) = (
            |view| function.splat_constant(view),
            |view| possible_bits(function, view),
        );
        match self {
            Self::Place(test) => test(function, a),
            Self::NotBothConst => constant(a).and(constant(b)).is_none(),
            Self::Float(facts) => Facts::of(function, a).contains(facts),
            Self::Bits(test) => test.holds(possible(a), possible(b), bits),
            Self::Bound(test) => constant(b).is_some_and(|b| test.holds(possible(a), b, bits)),
            Self::Constants(test) => constant(a)
                .zip(constant(b))
                .is_some_and(|(a, b)| test.holds(a, b, bits)),
        }
    }
}

/// Whether it is a product, or the negation of one.
fn is_product(function: &Function, view: Swizzled) -> bool {
    function.as_alu(view.value).is_some_and(|alu| match alu.op {
        AluOp::FNeg => is_product(function, alu.operands()[0]),
        op => op == AluOp::FMul,
    })
}

/// Whether some use is not float arithmetic, which could have negated its operand for nothing.
fn needs_register(function: &Function, view: Swizzled) -> bool {
    function
        .uses(view.value)
        .any(|operand| match function.user(operand) {
            User::Inst(user) => {
                !matches!(function[user].op, Op::Alu(op) if op.operands()[0].is_float())
            }
            User::If(_) => true,
        })
}

/// Whether products and quotients of a few such constants stay normal and finite.
fn is_moderate(raw: u64, bits: u8) -> bool {
    let limit = float::power_of_two(float::exponent_bias(bits) / 5 + 2);
    (1.0 / limit..=limit).contains(&float::decode(raw, bits).abs())
}

/// Whether it is a power of two, of either sign, that is normal and has a normal reciprocal.
fn has_exact_reciprocal(raw: u64, bits: u8) -> bool {
    let (significand, exponent) = float::frexp(float::decode(raw, bits));
    significand.abs() == 0.5 && (exponent - 1).abs() < float::exponent_bias(bits)
}
