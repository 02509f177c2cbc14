//! `textureSize` and `textureQueryLod`.

use nir_core::{Dimension, Role};
use sim_runtime::Filter;

use super::{Level, Lookup};
use crate::jit::lower::{Lowerer, Words};
use crate::jit::supply::Property;
use crate::jit::vector::Value;
use crate::jit::x86::opcodes::{self as x86, rounding};

impl Lowerer<'_> {
    pub(super) fn size(&mut self, lookup: &Lookup, base: Level) -> Words {
        let (zero, last) = (self.b.word(0), self.property(lookup, Property::LastLevel));
        let lod = lookup.operand(Role::Lod).first().copied().unwrap_or(zero);
        let number = self.b.min_unsigned(lod, last);
        let (exists, mut size) = (
            self.b.equal(number, lod),
            self.level_size(lookup, base, number),
        );
        if lookup.texture.kind.dimension == Dimension::Cube {
            size[2] = self.cubes(base);
        }
        let words = size.into_iter().chain([zero]);
        words.map(|word| self.b.and(word, exists)).collect()
    }

    /// A sixth of the layers.
    pub(super) fn cubes(&mut self, level: Level) -> Value {
        let faces = self.b.unary(x86::INTEGER_TO_FLOAT, level.size[2]);
        let cubes = self.b.fmultiply(faces, 1.0 / 6.0);
        self.b.unary(x86::ROUND_TO_INTEGER, cubes)
    }

    pub(super) fn query_lod(&mut self, lookup: &Lookup, base: Level) -> Words {
        let lod = self.level_of_detail(lookup, base);
        let biased = self.biased(lookup, lod);
        let lod = self.bounded_level_of_detail(lookup, biased);
        let (level, b) = (self.existing_level(lookup, lod), &mut self.b);
        let level = match lookup.plan.mip_filter {
            None => b.word(0),
            Some(Filter::Nearest) => {
                let lowered = b.fsubtract(level, 0.5);
                let whole = b.unary_with(x86::FROUND, lowered, rounding::UP);
                b.and(whole, 0x7fff_ffff)
            }
            Some(Filter::Linear) => {
                let scaled = b.fmultiply(level, 256.0);
                let steps = b.unary_with(x86::FROUND, scaled, rounding::NEAREST);
                b.fmultiply(steps, 1.0 / 256.0)
            }
        };
        [level, biased][..].into()
    }
}
