//! Loads, decodes and weighs texels.

use nir_core::Role;
use sim_runtime::{Channel, Comparison, Encoding};

use super::{Colour, Level, Lookup};
use crate::jit::lower::{Lowerer, Words};
use crate::jit::supply::{Property, Region};
use crate::jit::vector::{Op, Value};
use crate::jit::x86::opcodes::{self as x86, predicate};

pub struct Texel {
    /// One of under four bytes lies in the low bits.
    pub words: Words,
    /// The lanes that have it and not the border, unless all do.
    pub inside: Option<Value>,
}

impl Lowerer<'_> {
    pub(super) fn texel(
        &mut self,
        lookup: &Lookup,
        level: Level,
        number: Value,
        inside: Option<Value>,
    ) -> Texel {
        let (b, memory, bytes) = (&mut self.b, level.memory, lookup.plan.format.bytes);
        let words = match bytes {
            4 => smallvec::smallvec![b.gather(memory, number, 0)],
            8 => {
                let index = b.add(number, number);
                b.gather_pairs(memory, index)[..].into()
            }
            12 => {
                let index = b.multiply(number, 3);
                (0..3).map(|word| b.gather(memory, index, word)).collect()
            }
            16 => {
                let index = b.shift_left(number, 2);
                b.gather_quads(memory, index)[..].into()
            }
            _ => self.unaligned_texel(level, number, bytes),
        };
        Texel { words, inside }
    }

    /// One of 1, 2, 3 or 6 bytes.
    fn unaligned_texel(&mut self, level: Level, number: Value, bytes: u8) -> Words {
        let b = &mut self.b;
        let start = match bytes {
            1 | 2 => b.shift_left(number, bytes - 1),
            _ => b.multiply(number, u32::from(bytes)),
        };
        let (index, bit) = (b.shift_right(start, 2), b.shift_left(start, 3));
        let (first, bit) = (b.gather(level.memory, index, 0), b.and(bit, 24));
        let low = b.binary(x86::SHIFT_RIGHT_BY, first, bit);
        if bytes <= 2 {
            return smallvec::smallvec![low];
        }
        let end = b.add(start, u32::from(bytes - 1));
        let (index, rest) = (b.shift_right(end, 2), b.subtract(32, bit));
        let last = b.gather(level.memory, index, 0);
        let high = b.binary(x86::SHIFT_LEFT_BY, last, rest);
        smallvec::smallvec![b.or(low, high), b.binary(x86::SHIFT_RIGHT_BY, last, bit)]
    }

    /// An absent channel holds anything.
    pub(super) fn decode(&mut self, lookup: &Lookup, texel: &Texel) -> Colour {
        let channels = lookup.plan.format.channels;
        let mut colour = channels
            .map(|channel| self.channel(channel, texel.words[usize::from(channel.offset / 32)]));
        if let Some(inside) = texel.inside {
            for (index, own) in colour.iter_mut().enumerate() {
                let border = self.property(lookup, Property::Border(index));
                *own = self.b.select(inside, *own, border);
            }
        }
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
        if matches!(encoding, Encoding::Sint | Encoding::Snorm) {
            let raised = b.shift_left(word, above);
            let signed = b.shift_right_signed(raised, 32 - bits);
            if encoding == Encoding::Sint {
                return signed;
            }
            let number = b.unary(x86::INTEGER_TO_FLOAT, signed);
            let share = b.binary(x86::FDIVIDE, number, ((1u32 << (bits - 1)) - 1) as f32);
            return b.fmax(share, -1.0);
        }
        let lowered = b.shift_right(word, below);
        let field = if above == 0 {
            lowered
        } else {
            b.and(lowered, (1u32 << bits) - 1)
        };
        match encoding {
            Encoding::Unorm if bits == 32 => {
                let halves = [b.shift_right(field, 16), b.and(field, 0xffff)];
                let [high, low] = halves.map(|half| b.unary(x86::INTEGER_TO_FLOAT, half));
                b.fma(high, 65536.0, low)
            }
            Encoding::Unorm => b.unary(x86::INTEGER_TO_FLOAT, field),
            Encoding::SharedExponent => {
                let (number, exponent) = (
                    b.unary(x86::INTEGER_TO_FLOAT, field),
                    b.shift_right(word, 27),
                );
                let biased = b.add(exponent, 127 - 24);
                let scale = b.shift_left(biased, 23);
                b.fmultiply(number, scale)
            }
            Encoding::Float if bits <= 16 => {
                let half = b.shift_left(field, 15u8.saturating_sub(bits));
                let packed = b.pure(Op::Narrow, &[half]);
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
            let bytes = self.blend_bytes(texels.each_ref().map(|texel| texel.words[0]), across, up);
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
        let [(left, row_weights), (_, column_weights)] =
            [(across, 8), (up, 16)].map(|(weight, bits)| {
                let (rest, raised) = (b.subtract(256, weight), b.shift_left(weight, bits));
                (rest, b.or(raised, rest))
            });
        // No byte holds a weight of 256. That one is halved, and the rows then count twice.
        let is_whole = b.shift_right(left, 8);
        let row_weights = b.binary(x86::SHIFT_RIGHT_BY, row_weights, is_whole);
        let column_weights = b.binary(x86::SHIFT_LEFT_BY, column_weights, is_whole);
        // A quad of pairs is four texels, of two lanes. Each word gets one channel of the four.
        let by_channel = b.table(|word| 0x0c08_0400 + word % 4 * 0x0101_0101);
        // Every word of a quad gets the weights of its first two lanes, or of its last two.
        let row_weights = [0x0504_0100, 0x0d0c_0908]
            .map(|bytes: u32| b.binary(x86::SHUFFLE_BYTES, row_weights, bytes));
        let [lower, upper] = [0, 2].map(|row| {
            let pairs = b.interleave(words[row], words[row + 1]);
            let [first, second] = [0, 1].map(|half| {
                // The host multiplies signed bytes, so each is taken 128 lower.
                let signed = b.xor(pairs[half], 0x8080_8080);
                let bytes = b.binary(x86::SHUFFLE_BYTES, signed, by_channel);
                b.binary(x86::MULTIPLY_BYTES_AND_ADD, row_weights[half], bytes)
            });
            b.interleave(first, second)
        });
        let [[red, green], [blue, alpha]] = [0, 1].map(|half| {
            [x86::INTERLEAVE_LOW_HALVES, x86::INTERLEAVE_HIGH_HALVES].map(|opcode| {
                let rows = b.binary(opcode, lower[half], upper[half]);
                let signed = b.binary(x86::MULTIPLY_HALVES_AND_ADD, rows, column_weights);
                // The weights add up to 2^16, so this gives the 128 back.
                let sum = b.add(signed, 1 << 23);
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
