//! The face of a cube that each lane's direction points at, and the texels past its edges.

use super::{Colour, Level, Lookup};
use crate::jit::lower::Lowerer;
use crate::jit::vector::{Builder, Value};
use crate::jit::x86::opcodes::{self as x86, predicate};

#[derive(Clone, Copy)]
pub struct Face {
    /// Masks of the lanes whose major axis is z, and of those where y is no less than x.
    on_z: Value,
    y_over_x: Value,
    /// The sign bit of the major axis.
    backwards: Value,
    /// `s / out`, `t / out` and `out`, in the face's frame.
    frame: [Value; 3],
}

impl Face {
    pub fn of(b: &mut Builder, direction: [Value; 3]) -> Self {
        let [x, y, z] = direction.map(|part| b.and(part, 0x7fff_ffff));
        let [z_over_x, z_over_y, y_over_x] = [(z, x), (z, y), (y, x)]
            .map(|(a, other)| b.binary_with(x86::FCOMPARE, a, other, predicate::GREATER_OR_EQUAL));
        let on_z = b.and(z_over_x, z_over_y);
        let mut face = Self {
            on_z,
            y_over_x,
            backwards: on_z,
            frame: direction,
        };
        let major = face.by_axis(b, direction);
        let is_negative = b.binary_with(x86::FCOMPARE, major, 0.0, predicate::LESS);
        face.backwards = b.and(is_negative, -0.0);
        let [s, t, out] = face.enter(b, direction);
        face.frame = [
            b.binary(x86::FDIVIDE, s, out),
            b.binary(x86::FDIVIDE, t, out),
            out,
        ];
        face
    }

    fn by_axis(&self, b: &mut Builder, [x, y, z]: [Value; 3]) -> Value {
        let flat = b.select(self.y_over_x, y, x);
        b.select(self.on_z, z, flat)
    }

    /// A vector in the face's frame: along s, along t, and outwards.
    fn enter(&self, b: &mut Builder, vector @ [x, y, z]: [Value; 3]) -> [Value; 3] {
        let (outward_x, outward_z) = (b.xor(x, self.backwards), b.xor(z, self.backwards));
        let (inward_z, down, major) = (
            b.xor(outward_z, -0.0),
            b.xor(y, -0.0),
            self.by_axis(b, vector),
        );
        [
            self.by_axis(b, [inward_z, x, outward_x]),
            self.by_axis(b, [down, outward_z, down]),
            b.xor(major, self.backwards),
        ]
    }

    /// The inverse of [`Self::enter`].
    fn leave(&self, b: &mut Builder, [s, t, out]: [Value; 3]) -> [Value; 3] {
        let [s_outwards, t_outwards, major] = [s, t, out].map(|own| b.xor(own, self.backwards));
        let (s_inwards, down) = (b.xor(s_outwards, -0.0), b.xor(t, -0.0));
        [
            self.by_axis(b, [major, s, s_outwards]),
            self.by_axis(b, [down, major, down]),
            self.by_axis(b, [s_inwards, t_outwards, major]),
        ]
    }

    /// From 0 to 5.
    pub fn number(&self, b: &mut Builder) -> Value {
        let firsts = [0, 2, 4].map(|first| b.word(first));
        let (first, second) = (self.by_axis(b, firsts), b.shift_right(self.backwards, 31));
        b.add(first, second)
    }

    /// The coordinates on the face, from 0 to 1.
    pub fn position(&self, b: &mut Builder) -> [Value; 2] {
        [0, 1].map(|axis| {
            let raised = b.fadd(self.frame[axis], 1.0);
            let position = b.fmultiply(raised, 0.5);
            b.clamp(position, 0.0, 1.0)
        })
    }

    /// How far the position moves for a small change of direction.
    pub fn project_gradient(&self, b: &mut Builder, gradient: [Value; 3]) -> [Value; 2] {
        let (change, scale) = (
            self.enter(b, gradient),
            b.binary(x86::FDIVIDE, 0.5, self.frame[2]),
        );
        [0, 1].map(|axis| {
            let drift = b.fmultiply(self.frame[axis], change[2]);
            let step = b.fsubtract(change[axis], drift);
            b.fmultiply(step, scale)
        })
    }
}

impl Lowerer<'_> {
    /// Two texels of one row and two of the next, which may lie one step past the face's edges.
    pub(super) fn seamless_square(
        &mut self,
        lookup: &Lookup,
        level: Level,
        face: Face,
        corner: [Value; 2],
    ) -> [Colour; 4] {
        let b = &mut self.b;
        let size = b.unary(x86::INTEGER_TO_FLOAT, level.size[0]);
        let last = b.fsubtract(size, 1.0);
        // In half texels from the face's centre, and whether that is past an edge.
        let [columns, rows] = corner.map(|index| {
            let index = b.unary(x86::INTEGER_TO_FLOAT, index);
            let twice = b.fadd(index, index);
            let first = b.fsubtract(twice, last);
            [first, b.fadd(first, 2.0)].map(|centre| {
                let distance = b.and(centre, 0x7fff_ffff);
                (
                    centre,
                    b.binary_with(x86::FCOMPARE, size, distance, predicate::LESS),
                )
            })
        });
        let colours: [Colour; 4] = std::array::from_fn(|index| {
            let b = &mut self.b;
            let direction = face.leave(b, [columns[index % 2].0, rows[index / 2].0, size]);
            let own = Face::of(b, direction);
            let ([s, t, _], number) = (own.enter(b, direction), own.number(b));
            let [column, row] = [s, t].map(|centre| {
                let twice = b.fadd(centre, last);
                let position = b.fmultiply(twice, 0.5);
                let inside = b.clamp(position, 0.0, last);
                b.unary(x86::FLOAT_TO_INTEGER, inside)
            });
            let plane = self.layer_with_face(lookup, level, Some(number));
            let start = self.row(level, row, plane);
            let number = self.b.add(start, column);
            let texel = self.texel(lookup, level, number, None);
            self.decode(lookup, &texel)
        });
        // Three faces meet at a corner, so the fourth texel is their mean.
        let b = &mut self.b;
        std::array::from_fn(|index| {
            let is_corner = b.and(columns[index % 2].1, rows[index / 2].1);
            std::array::from_fn(|channel| {
                let [own, first, second, third] =
                    [0, 3, 2, 1].map(|way| colours[index ^ way][channel]);
                let two = b.fadd(first, second);
                let three = b.fadd(two, third);
                let mean = b.binary(x86::FDIVIDE, three, 3.0);
                b.select(is_corner, mean, own)
            })
        })
    }
}
