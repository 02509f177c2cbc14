//! What the last few instructions show about the signs and sizes of words, and whether they are NaN.
//! A NaN's sign is of no account.

use super::{Builder, Home, Op, Value};
use crate::jit::x86::opcodes as x86;

/// How many instructions back a question looks.
const DEPTH: u8 = 5;
/// The same along a chain of maxima, where it takes only one way.
const CHAIN: usize = 32;

impl Builder {
    /// The operation that gave a value, and its sources. The first stands in for those it lacks.
    fn look_back(&self, value: Value, depth: u8) -> Option<(Op, [Value; 3])> {
        let inst = self.origin(value).filter(|_| depth < DEPTH)?;
        let first = inst.sources[0].expand()?;
        Some((
            inst.op,
            inst.sources.map(|source| source.expand().unwrap_or(first)),
        ))
    }

    /// Whether an integer is plainly below 2^31.
    pub fn is_small_integer(&self, value: Value) -> bool {
        self.greatest(value) >> 31 == 0
    }

    /// What no word of a value exceeds as an unsigned integer, in idle lanes too.
    pub fn greatest(&self, value: Value) -> u32 {
        self.upper_bound(value, 0)
    }

    fn upper_bound(&self, value: Value, depth: u8) -> u32 {
        let of = |value| self.upper_bound(value, depth + 1);
        match (self.code.values[value].home, self.look_back(value, depth)) {
            (Home::Constant(index), _) => self.code.constants[index as usize]
                .into_iter()
                .fold(0, u32::max),
            (_, Some((Op::Host(x86::AND | x86::MIN_UNSIGNED, _), [a, b, _]))) => of(a).min(of(b)),
            (_, Some((Op::Host(x86::ADD, _), [a, b, _]))) => of(a).saturating_add(of(b)),
            (_, Some((Op::Host(x86::SHIFT_RIGHT, count @ ..32), [a, ..]))) => of(a) >> count,
            (_, Some((Op::Host(x86::SHIFT_LEFT, count @ ..32), [a, ..]))) => {
                of(a).saturating_mul(1 << count)
            }
            _ => u32::MAX,
        }
    }

    fn is_positive_float(&self, value: Value, depth: u8) -> bool {
        let is_positive = |value| self.is_positive_float(value, depth + 1);
        match self.look_back(value, depth) {
            Some((Op::Host(x86::FMULTIPLY, _), [a, b, _])) => a == b,
            Some((
                Op::Fma {
                    double: false,
                    negate_product: false,
                    negate_addend: false,
                },
                [a, b, c],
            )) => a == b && is_positive(c),
            Some((Op::Host(x86::FSQRT, _), [a, ..])) => is_positive(a),
            _ if self.is_positive_number(value) => true,
            _ => self.is_small_integer(value),
        }
    }

    /// Whether a 32-bit float is plainly +0 or greater, and so not NaN.
    pub fn is_positive_number(&self, mut value: Value) -> bool {
        // The host's maximum is its second operand, unless the first is greater.
        for _ in 0..CHAIN {
            match self.look_back(value, 0) {
                Some((Op::Host(x86::FMAX, _), [_, second, _])) => value = second,
                Some((Op::Host(x86::FMIN, _), [first, second, _]))
                    if self.is_positive_constant(second) =>
                {
                    value = first
                }
                _ => break,
            }
        }
        self.is_positive_constant(value)
    }

    fn is_positive_constant(&self, value: Value) -> bool {
        self.as_word(value)
            .is_some_and(|word| word <= f32::INFINITY.to_bits())
    }

    /// Whether a 32-bit float is plainly not -0.
    pub fn is_never_negative_zero(&self, value: Value) -> bool {
        self.excludes_negative_zero(value, 0)
    }

    fn excludes_negative_zero(&self, value: Value, depth: u8) -> bool {
        let excludes = |value| self.excludes_negative_zero(value, depth + 1);
        // With such an addend, a sum that is not exactly 0 is far above the smallest float.
        let is_large = |value| {
            self.as_word(value)
                .is_some_and(|word| f32::from_bits(word).abs() > 1e-10)
        };
        let by_operation = match self.look_back(value, depth) {
            // A sum is -0 only if both its terms are.
            Some((Op::Host(x86::FADD, _), [a, b, _])) => excludes(a) || excludes(b),
            Some((Op::Host(x86::FSUBTRACT, _), [a, b, _])) => excludes(a) || is_large(b),
            Some((Op::Fma { double: false, .. }, [.., c])) => is_large(c),
            Some((Op::Host(x86::FMIN | x86::FMAX, _), [a, b, _]) | (Op::Select, [_, a, b])) => {
                excludes(a) && excludes(b)
            }
            Some((Op::Host(x86::INTEGER_TO_FLOAT, _), _)) => true,
            _ => is_large(value),
        };
        by_operation || self.is_positive_float(value, depth)
    }
}
