//! Directed rounding, on a GPU that rounds only to nearest.
//!
//! Each operation is done as usual, and its result is compared with the exact one. If it is too far
//! from zero, 1 is subtracted from its bits; that also turns an overflow into the largest float.

use nir_builtins::{Formula, Machine, Term, Terms};
use nir_core::AluOp::{self, *};
use nir_core::{Base, Scalar, Swizzled, Target, float};
use rspirv::spirv::FPRoundingMode;

const U64: Scalar = Scalar {
    base: Base::Uint,
    bits: 64,
};

/// These bits, in the type of a term.
pub(super) fn constant(model: Term, bits: u64) -> Term {
    Term::constant(model.machine(), model.scalar, &[bits])
}

/// The next float toward zero where `down` holds, and away from it where `up` does.
fn step<'m>(value: Term<'m>, down: Term<'m>, up: Option<Term<'m>>) -> Term<'m> {
    let bits = value.read_as(Base::Uint);
    let lower = bits - down.convert(bits.scalar);
    up.map_or(lower, |up| lower + up.convert(bits.scalar))
        .read_as(Base::Float)
}

/// Whether the exact `|x * y|` is less than `|z|`, and whether it is greater.
fn compare_product<'m>(x: Term<'m>, y: Term<'m>, z: Term<'m>) -> [Term<'m>; 2] {
    let is_narrow = x.scalar.bits < 64;
    let [x, y, z] = [x, y, z].map(|own| own.convert(Scalar::F64).abs());
    if is_narrow {
        let product = x * y;
        return [product.less(z), z.less(product)];
    }
    // Dekker's product of the significands, which can neither overflow nor underflow.
    let exponent = |own: Term<'m>| own.apply_to(FrexpExp, &[], Scalar::I32);
    let scaled = z.apply(Ldexp, &[-(exponent(x) + exponent(y))]);
    let [x, y] = [x, y].map(|own| own.apply(FrexpSig, &[]));
    let [[x_high, x_low], [y_high, y_low]] = [x, y].map(|own| {
        let spread = own * (float::power_of_two(27) + 1.0);
        let high = spread - (spread - own);
        [high, own - high]
    });
    let (product, zero, infinity) = (x * y, x.like(0.0), x.like(f64::INFINITY));
    let error = x_high * y_high - product + x_high * y_low + x_low * y_high + x_low * y_low;
    let is_tied = product.equals(scaled);
    [
        product.less(scaled) | (is_tied & error.less(zero)),
        scaled.less(product)
            | (is_tied & zero.less(error))
            | (product.equals(infinity) & z.less(infinity)),
    ]
}

fn add<'m>(a: Term<'m>, b: Term<'m>) -> Term<'m> {
    let (sum, is_swapped) = (a + b, a.abs().less(b.abs()));
    let (large, small) = (is_swapped.select(b, a), is_swapped.select(a, b));
    // This difference is exact, and is what the sum has taken of the smaller operand.
    let (taken, zero) = (sum - large, sum.like(0.0));
    step(
        sum,
        (zero.less(sum) & small.less(taken)) | (sum.less(zero) & taken.less(small)),
        None,
    )
}

fn multiply<'m>(a: Term<'m>, b: Term<'m>) -> Term<'m> {
    let product = a * b;
    step(product, compare_product(a, b, product)[0], None)
}

/// A machine whose sums, products, quotients and roots round toward zero. It must emit exact operations.
pub(super) struct TowardZero<'a>(pub &'a dyn Machine);

impl Machine for TowardZero<'_> {
    fn alu(&self, op: AluOp, operands: &[Swizzled], bits: u8) -> Swizzled {
        let count = operands.iter().map(|own| own.count()).max().unwrap_or(1);
        let scalar = Scalar {
            base: Base::Float,
            bits,
        };
        let terms: Terms = operands
            .iter()
            .map(|&own| Term::new(self.0, own, scalar).broadcast(count))
            .collect();
        let result = match (op, &terms[..]) {
            (FAdd, &[a, b]) => add(a, b),
            (FSub, &[a, b]) => add(a, -b),
            (FMul, &[a, b]) => multiply(a, b),
            (FFract, &[a]) => add(a, -a.floor()),
            // Vulkan gives these two the precision of the separate operations.
            (FFma, &[a, b, c]) => add(multiply(a, b), c),
            (FLrp, &[x, y, t]) => add(
                multiply(x, add(t.like(1.0).broadcast(count), -t)),
                multiply(y, t),
            ),
            (FDiv, &[a, b]) => {
                let quotient = a / b;
                step(quotient, compare_product(quotient, b, a)[1], None)
            }
            (FSqrt, &[a]) => {
                let root = a.sqrt();
                step(root, compare_product(root, root, a)[1], None)
            }
            (Ldexp, &[a, exponent]) => {
                let exponent = Term::new(self.0, exponent.source, Scalar::I32);
                let scaled = a.apply(Ldexp, &[exponent]);
                step(
                    scaled,
                    a.abs().less(scaled.apply(Ldexp, &[-exponent]).abs()),
                    None,
                )
            }
            _ => return self.0.alu(op, operands, bits),
        };
        result.source
    }

    fn constant(&self, bits: u8, components: &[u64]) -> Swizzled {
        self.0.constant(bits, components)
    }

    fn gather(&self, parts: &[Swizzled]) -> Swizzled {
        self.0.gather(parts)
    }

    fn protect(&self, result: Swizzled) {
        self.0.protect(result);
    }

    fn target(&self) -> &Target {
        self.0.target()
    }

    fn call<'m>(&self, formula: Formula, operands: &[&[Term<'m>]]) -> Terms<'m> {
        self.0.call(formula, operands)
    }
}

/// Corrects the nearest float to a number, so that it is rounded in a direction.
pub(super) fn convert<'m>(exact: Term<'m>, nearest: Term<'m>, mode: FPRoundingMode) -> Term<'m> {
    let (is_above, is_below) = match exact.scalar.base {
        Base::Float => {
            let [exact, nearest] = [exact, nearest].map(|own| own.convert(Scalar::F64).abs());
            (exact.less(nearest), nearest.less(exact))
        }
        base => {
            let wide = exact.convert(Scalar { base, bits: 64 });
            let magnitude = if base == Base::Int {
                wide.apply(IAbs, &[]).read_as(Base::Uint)
            } else {
                wide
            };
            let (back, limit) = (
                nearest.abs().apply_to(F2U, &[], U64),
                nearest.like(float::power_of_two(64)),
            );
            (
                magnitude.less(back) | nearest.abs().at_least(limit),
                back.less(magnitude),
            )
        }
    };
    let is_negative = nearest
        .read_as(Base::Int)
        .less(nearest.read_as(Base::Int).like(0.0));
    let grows = match mode {
        FPRoundingMode::RTE => return nearest,
        FPRoundingMode::RTZ => return step(nearest, is_above, None),
        FPRoundingMode::RTP => !is_negative,
        FPRoundingMode::RTN => is_negative,
    };
    step(nearest, is_above & !grows, Some(is_below & grows))
}
