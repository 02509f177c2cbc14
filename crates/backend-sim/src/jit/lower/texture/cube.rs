//! The face of a cube that each lane's direction points at.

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
            b.fmultiply(raised, 0.5)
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
