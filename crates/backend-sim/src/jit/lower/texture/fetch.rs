//! Loads and stores of one texel at integer coordinates.

use nir_core::{Dimension, Role};
use sim_runtime::{Channel, Encoding};

use super::level::take;
use super::{Level, Lookup};
use crate::jit::lower::{Lowerer, Words};
use crate::jit::supply::Property;
use crate::jit::vector::Value;
use crate::jit::x86::opcodes as x86;

impl Lowerer<'_> {
    pub(super) fn fetch(&mut self, lookup: &Lookup, base: Level) -> Words {
        let has_levels = lookup.texture.kind.dimension != Dimension::Multisample;
        let lod = lookup.operand(Role::Lod).first().copied();
        let Some(lod) = lod.filter(|&lod| has_levels && self.b.as_word(lod) != Some(0)) else {
            let all = self.b.word(u32::MAX);
            return self.fetch_from(lookup, base, all);
        };
        let last = self.property(lookup, Property::LastLevel);
        let number = self.b.min_unsigned(lod, last);
        let exists = self.b.equal(number, lod);
        if self.b.is_shared(number) {
            let level = self.choose_level(lookup, base, number);
            return self.fetch_from(lookup, level, exists);
        }
        let kept = self.new_colour();
        self.each_value([number; 2], lookup.lanes, |this, number, _, lanes| {
            let level = this.choose_level(lookup, base, number);
            let words = this.fetch_from(lookup, level, exists);
            take(
                &mut this.b,
                kept,
                std::array::from_fn(|index| words[index]),
                lanes,
            );
        });
        kept[..].into()
    }

    /// Zeros in the lanes where the level or the texel does not exist.
    fn fetch_from(&mut self, lookup: &Lookup, level: Level, exists: Value) -> Words {
        let (number, inside) = self.locate(lookup, level, exists);
        let texel = self.texel(lookup, level, number, None);
        let colour = self.decode(lookup, &texel);
        let words = self.finish(lookup, colour).into_iter();
        words.map(|word| self.b.and(word, inside)).collect()
    }

    /// `None` if the texel is no whole number of words, or its encoding is rare.
    pub(super) fn store_texel(&mut self, lookup: &Lookup, level: Level) -> Option<Words> {
        let format = lookup.plan.format;
        if !matches!(format.bytes, 4 | 8 | 16) {
            return None;
        }
        let mut words = vec![None; usize::from(format.bytes / 4)];
        let channels = format.channels.into_iter().zip(lookup.operand(Role::Data));
        for (channel, &value) in channels.filter(|(channel, _)| channel.bits > 0) {
            let field = self.encode(channel, value)?;
            let (field, word) = (
                self.b.shift_left(field, channel.offset % 32),
                &mut words[usize::from(channel.offset / 32)],
            );
            *word = Some(word.map_or(field, |others| self.b.or(others, field)));
        }
        let words: Words = words.into_iter().collect::<Option<_>>()?;
        let writing = self.writing_lanes();
        let writing = lookup.lanes.map_or(writing, |own| self.b.and(own, writing));
        let (number, mask) = self.locate(lookup, level, writing);
        let index = self.b.shift_left(number, words.len().ilog2() as u8);
        self.scatter(level.memory, index, &words, mask);
        Some(Words::new())
    }

    fn encode(&mut self, Channel { encoding, bits, .. }: Channel, value: Value) -> Option<Value> {
        let (b, largest) = (&mut self.b, u32::MAX >> (32 - bits));
        Some(match (encoding, bits) {
            (Encoding::Float | Encoding::Uint | Encoding::Sint, 32) => value,
            (Encoding::Float, 16) => {
                let packed = b.unary_with(x86::FLOAT_TO_HALF, value, 0);
                b.unary(x86::WIDEN, packed)
            }
            // The only tie is at a half, which goes up to an even number.
            (Encoding::Unorm, 2..=16) => {
                let clamped = b.clamp(value, 0.0, 1.0);
                let rounded = b.fma(clamped, largest as f32, 8_388_608.0);
                b.and(rounded, largest)
            }
            (Encoding::Uint, _) => b.min_unsigned(value, largest),
            (Encoding::Sint, _) => {
                let floor = b.max_signed(value, !(largest / 2));
                let clamped = b.min_signed(floor, largest / 2);
                b.and(clamped, largest)
            }
            _ => return None,
        })
    }

    /// The number of a texel within the level, and those of `lanes` in which it is the one they name.
    fn locate(&mut self, lookup: &Lookup, level: Level, mut lanes: Value) -> (Value, Value) {
        let (b, mut at) = (&mut self.b, [None; 3]);
        for (axis, &(mut index)) in lookup.operand(Role::Coordinate).iter().enumerate() {
            if let Some(&offset) = lookup.operand(Role::Offset).get(axis) {
                index = b.add(index, offset);
            }
            let last = b.subtract(level.size[axis], 1);
            let clamped = *at[axis].insert(b.min_unsigned(index, last));
            let unchanged = b.equal(clamped, index);
            lanes = b.restrict(unchanged, lanes);
        }
        let [column, row, plane] = at;
        let column = column.expect("a texture has an axis");
        let start = row.map(|row| self.row(level, row, plane));
        let b = &mut self.b;
        let mut number = start.map_or(column, |start| b.add(start, column));
        if let (Dimension::Multisample, &[sample]) =
            (lookup.texture.kind.dimension, lookup.operand(Role::Lod))
        {
            let first = b.shift_left(number, lookup.plan.samples.ilog2() as u8);
            let clamped = b.min_unsigned(sample, lookup.plan.samples - 1);
            let unchanged = b.equal(clamped, sample);
            (number, lanes) = (b.add(first, clamped), b.restrict(unchanged, lanes));
        }
        (number, lanes)
    }
}
