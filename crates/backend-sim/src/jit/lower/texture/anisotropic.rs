//! A loop over the taps of an anisotropic lookup, which ends when no lane needs another.

use nir_core::Role;

use super::level::{WAYS, take};
use super::{Level, Lookup};
use crate::jit::lower::{Lowerer, Words};
use crate::jit::vector::Op;
use crate::jit::x86::opcodes::{self as x86, predicate, rounding};

impl Lowerer<'_> {
    pub(super) fn anisotropic(&mut self, lookup: &Lookup, base: Level, most: u8) -> Words {
        let gradients = WAYS.map(|way| self.gradient(lookup, way));
        let [x, y] = gradients
            .each_ref()
            .map(|own| self.squared_step(lookup, base, own));
        let (executing, b) = (lookup.lanes.unwrap_or(self.flow.executing()), &mut self.b);
        let along_x = b.binary_with(x86::FCOMPARE, y, x, predicate::LESS);
        let way = [0, 1].map(|axis| b.select(along_x, gradients[0][axis], gradients[1][axis]));
        let (longer, shorter) = (b.select(along_x, x, y), b.select(along_x, y, x));
        let shorter = b.clamp(shorter, 1.0, f32::MAX);
        let ratio = b.binary(x86::FDIVIDE, longer, shorter);
        let ratio = b.unary(x86::FSQRT, ratio);
        let ratio = b.clamp(ratio, 1.0, f32::from(most));
        let count = b.unary_with(x86::FROUND, ratio, rounding::NEAREST);
        let spreads = b.binary_with(x86::FCOMPARE, 1.0, count, predicate::LESS);
        let square = b.fmultiply(count, count);
        let distance = b.binary(x86::FDIVIDE, longer, square);
        let (lod, mean) = (self.half_logarithm(distance, distance), self.new_colour());
        let b = &mut self.b;
        let (number, [top, exit]) = (b.variable(true), [(); 2].map(|()| b.label()));
        b.assign(number, 0.0);

        b.effect(Op::Loop(top), &[]);
        let remaining = b.binary_with(x86::FCOMPARE, number, count, predicate::LESS);
        let lanes = b.and(remaining, executing);
        b.effect(Op::JumpIfNone(exit), &[lanes]);
        let middle = b.fadd(number, 0.5);
        let share = b.binary(x86::FDIVIDE, middle, count);
        let (share, mut sources) = (b.fsubtract(share, 0.5), lookup.sources.to_vec());
        let before = lookup
            .texture
            .operands()
            .into_iter()
            .take_while(|own| own.0 != Role::Coordinate);
        let first: usize = before.map(|own| usize::from(own.1)).sum();
        for (coordinate, way) in sources[first..].iter_mut().zip(way) {
            let moved = b.fma(way, share, *coordinate);
            *coordinate = b.select(spreads, moved, *coordinate);
        }
        let lanes_of_tap = Some(lanes);
        let tap = &Lookup {
            sources: &sources,
            lanes: lanes_of_tap,
            ..*lookup
        };
        let colour = self.sample(
            tap,
            Level {
                lanes: lanes_of_tap,
                ..base
            },
            Some(lod),
        );
        let (colour, b) = (self.finish(tap, colour), &mut self.b);
        let (is_first, next) = (b.equal(number, 0), b.fadd(number, 1.0));
        let means = std::array::from_fn(|channel| {
            let (own, mean) = (colour[channel], mean[channel]);
            let difference = b.fsubtract(own, mean);
            let step = b.binary(x86::FDIVIDE, difference, next);
            let (moved, is_flat) = (
                b.fadd(mean, step),
                b.binary_with(x86::FCOMPARE, own, mean, predicate::EQUAL),
            );
            let is_own = b.or(is_first, is_flat);
            b.select(is_own, own, moved)
        });
        take(b, mean, means, lanes);
        b.assign(number, next);
        b.effect(Op::Jump(top), &[]);
        b.effect(Op::EndLoop, &[]);
        b.effect(Op::Label(exit), &[]);
        self.spans.clear();
        mean[..].into()
    }
}
