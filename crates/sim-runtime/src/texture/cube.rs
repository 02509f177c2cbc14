//! The faces of a cube, and how they meet.

use std::ops::Neg;

/// +x, -x, +y, -y, +z or -z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Face(pub u32);

impl Face {
    /// The face that a direction points at. On a tie z wins over y, and y over x.
    pub fn of(direction: [f32; 3]) -> Self {
        let [x, y, z] = direction.map(f32::abs);
        let axis = if z >= x && z >= y {
            2
        } else {
            usize::from(y >= x)
        };
        Self(axis as u32 * 2 + u32::from(direction[axis] < 0.0))
    }

    /// A vector in this face's frame: along s, along t, and outwards.
    pub fn enter<T: Neg<Output = T>>(self, [x, y, z]: [T; 3]) -> [T; 3] {
        match self.0 {
            0 => [-z, -y, x],
            1 => [z, -y, -x],
            2 => [x, z, y],
            3 => [x, -z, -y],
            4 => [x, -y, z],
            _ => [-x, -y, -z],
        }
    }

    /// The inverse of [`Face::enter`].
    fn leave(self, [s, t, out]: [i32; 3]) -> [i32; 3] {
        match self.0 {
            0 => [out, -t, -s],
            1 => [-out, -t, s],
            2 => [s, out, t],
            3 => [s, -out, -t],
            4 => [s, -t, out],
            _ => [-s, -t, -out],
        }
    }

    /// The coordinates of a direction on this face, from 0 to 1. NaN becomes 0.
    pub fn project(self, direction: [f32; 3]) -> [f32; 3] {
        let [s, t, out] = self.enter(direction);
        let [s, t] = [s, t].map(|own| super::level::clamp(0.5 * (own / out + 1.0), 0.0, 1.0));
        [s, t, 0.0]
    }

    /// How far [`Face::project`] moves for a small change of direction, by the quotient rule.
    pub fn project_gradient(self, direction: [f32; 3], gradient: [f32; 3]) -> [f32; 3] {
        let ([s, t, out], [ds, dt, dout]) = (self.enter(direction), self.enter(gradient));
        let scale = 0.5 / out;
        [
            (ds - s / out * dout) * scale,
            (dt - t / out * dout) * scale,
            0.0,
        ]
    }

    /// The texel of the neighbouring face that stands for one just past an edge of this face.
    pub fn across_edge(self, [i, j]: [i32; 2], size: i32) -> (Self, [i32; 2]) {
        // In half texels from the cube's centre, the texel lies farther out on the neighbour's axis.
        let centre = self.leave([2 * i + 1 - size, 2 * j + 1 - size, size]);
        let face = Self::of(centre.map(|n| n as f32));
        let [s, t, _] = face.enter(centre);
        (
            face,
            [s, t].map(|n| ((n + size - 1) / 2).clamp(0, size - 1)),
        )
    }
}
