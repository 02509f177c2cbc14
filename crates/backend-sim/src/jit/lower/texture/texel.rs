//! Loads, decodes and weighs texels.

use nir_core::Role;
use sim_runtime::{Channel, Comparison, Encoding};

use super::{Colour, Level, Lookup};
use crate::jit::lower::Lowerer;
use crate::jit::supply::Region;
use crate::jit::vector::{Op, Value};
use crate::jit::x86::opcodes::{self as x86, predicate};

/// The words of a texel. One of under four bytes lies in the low bits.
pub type Texel = smallvec::SmallVec<[Value; 4]>;

impl Lowerer<'_> {
    pub(super) fn texel(&mut self, lookup: &Lookup, level: Level, number: Value) -> Texel {
        let (b, shift) = (&mut self.b, lookup.plan.format.bytes.ilog2() as u8);
        if shift < 2 {
            let (index, bit) = (
                b.shift_right(number, 2 - shift),
                b.shift_left(number, 3 + shift),
            );
            let (word, bit) = (b.gather(level.memory, index, 0), b.and(bit, 24));
            return Texel::from_elem(b.binary(x86::SHIFT_RIGHT_BY, word, bit), 1);
        }
        let index = b.shift_left(number, shift - 2);
        (0..1 << (shift - 2))
            .map(|word| b.gather(level.memory, index, word))
            .collect()
    }

    /// An absent channel holds anything.
    pub(super) fn decode(&mut self, lookup: &Lookup, texel: &Texel) -> Colour {
        let channels = lookup.plan.format.channels;
        let mut colour =
            channels.map(|channel| self.channel(channel, texel[usize::from(channel.offset / 32)]));
        if let Some(comparison) = lookup.plan.compare.filter(|_| lookup.compares()) {
            let (depth, mut reference) = (
                self.normalize(colour[0], channels[0], 1.0),
                lookup.operand(Role::Reference)[0],
            );
            if channels[0].encoding == Encoding::Unorm {
                reference = self.b.clamp(reference, 0.0, 1.0);
            }
            let passes =
                self.b
                    .binary_with(x86::FCOMPARE, reference, depth, host_predicate(comparison));
            colour[0] = self.b.and(passes, 1.0);
        }
        colour
    }

    fn channel(
        &mut self,
        Channel {
            encoding,
            offset,
            bits,
        }: Channel,
        word: Value,
    ) -> Value {
        let b = &mut self.b;
        if bits == 0 {
            return b.word(0);
        }
        let (below, above) = (offset % 32, 32 - offset % 32 - bits);
        if encoding == Encoding::Sint {
            let raised = b.shift_left(word, above);
            return b.shift_right_signed(raised, 32 - bits);
        }
        let lowered = b.shift_right(word, below);
        let field = if above == 0 {
            lowered
        } else {
            b.and(lowered, (1u32 << bits) - 1)
        };
        match encoding {
            Encoding::Unorm => b.unary(x86::INTEGER_TO_FLOAT, field),
            Encoding::Float if bits == 16 => {
                let packed = b.pure(Op::Narrow, &[field]);
                b.unary(x86::HALF_TO_FLOAT, packed)
            }
            Encoding::Srgb => {
                let (code, table) = (b.and(field, 255), self.bind(Region::Srgb));
                self.b.gather(table, code, 0)
            }
            _ => field,
        }
    }

    pub(super) fn normalize(&mut self, number: Value, channel: Channel, scale: f32) -> Value {
        let Some([high, low]) = channel.reciprocal() else {
            return number;
        };
        let rest = self.b.fmultiply(number, low * scale);
        self.b.fma(number, high * scale, rest)
    }

    pub(super) fn mix(&mut self, first: Colour, second: Colour, weight: Value) -> Colour {
        let b = &mut self.b;
        let (weightless, steps) = (b.equal(weight, 0), b.unary(x86::INTEGER_TO_FLOAT, weight));
        let share = b.fmultiply(steps, 1.0 / 256.0);
        let rest = b.fsubtract(1.0, share);
        std::array::from_fn(|index| {
            let (first, second) = (first[index], second[index]);
            let (part, same) = (
                b.fmultiply(first, rest),
                b.binary_with(x86::FCOMPARE, first, second, predicate::EQUAL),
            );
            let (sum, keep) = (b.fma(second, share, part), b.or(same, weightless));
            b.select(keep, first, sum)
        })
    }

    /// Weighs two texels of one row and two of the next.
    pub(super) fn blend(
        &mut self,
        lookup: &Lookup,
        texels: &[Texel; 4],
        across: Value,
        up: Value,
    ) -> Colour {
        if lookup.blends_bytes() {
            let bytes = self.blend_bytes(texels.each_ref().map(|texel| texel[0]), across, up);
            return lookup
                .plan
                .format
                .channels
                .map(|channel| bytes[usize::from(channel.offset / 8)]);
        }
        let [lower, upper] = [0, 2].map(|first| {
            let [left, right] = [first, first + 1].map(|index| self.decode(lookup, &texels[index]));
            self.mix(left, right, across)
        });
        self.mix(lower, upper, up)
    }

    /// The sums have 24 bits, so they are exact in integers as they would be in floats.
    fn blend_bytes(&mut self, words: [Value; 4], across: Value, up: Value) -> Colour {
        let b = &mut self.b;
        // Each row is weighed in 16-bit halves: the even bytes, and then the odd ones.
        let raised = b.shift_left(across, 16);
        let right = b.or(raised, across);
        let left = b.subtract(0x0100_0100, right);
        let [first, second] = [0, 2].map(|row| {
            [false, true].map(|odd| {
                let [from, to] =
                    [(words[row], left), (words[row + 1], right)].map(|(word, weight)| {
                        let bytes = if odd {
                            b.unary_with(x86::SHIFT_HALVES_RIGHT, word, 8)
                        } else {
                            b.and(word, 0x00ff_00ff)
                        };
                        b.binary(x86::MULTIPLY_HALVES, bytes, weight)
                    });
                // The next step takes its halves as signed.
                let sum = b.add(from, to);
                b.xor(sum, 0x8000_8000)
            })
        });
        let (raised, rest) = (b.shift_left(up, 16), b.subtract(256, up));
        let weights = b.or(raised, rest);
        let weights = b.interleave(weights, weights);
        let [[red, blue], [green, alpha]] = [0, 1].map(|odd| {
            let sums = [
                (x86::INTERLEAVE_LOW_HALVES, weights[0]),
                (x86::INTERLEAVE_HIGH_HALVES, weights[1]),
            ]
            .map(|(opcode, weights)| {
                let rows = b.binary(opcode, first[odd], second[odd]);
                b.binary(x86::MULTIPLY_HALVES_AND_ADD, rows, weights)
            });
            b.deinterleave(sums).map(|sum| {
                let sum = b.add(sum, 1 << 23);
                b.unary(x86::INTEGER_TO_FLOAT, sum)
            })
        });
        [red, green, blue, alpha]
    }
}

fn host_predicate(comparison: Comparison) -> u8 {
    match comparison {
        Comparison::Never => predicate::FALSE,
        Comparison::Less => predicate::LESS,
        Comparison::Equal => predicate::EQUAL,
        Comparison::LessOrEqual => predicate::LESS_OR_EQUAL,
        Comparison::Greater => predicate::GREATER,
        Comparison::NotEqual => predicate::NOT_EQUAL,
        Comparison::GreaterOrEqual => predicate::GREATER_OR_EQUAL,
        Comparison::Always => predicate::TRUE,
    }
}
