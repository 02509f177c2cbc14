//! Where a ray meets a box or a triangle.
//!
//! All is computed in `f64`, with operations that IEEE 754 defines, so every host gets the same hits.

use super::layout::{Transform, Vector};

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vector,
    pub direction: Vector,
}

pub struct TriangleHit {
    pub t: f32,
    /// The weights of the second and the third vertex.
    pub barycentrics: [f32; 2],
    pub is_front: bool,
}

/// `w` is 1 for a point and 0 for a direction.
pub fn transform(columns: &Transform, [x, y, z]: Vector, w: f32) -> Vector {
    let term = |column: usize, axis: usize, weight: f32| {
        f64::from(columns[column][axis]) * f64::from(weight)
    };
    std::array::from_fn(|axis| {
        (term(0, axis, x) + term(1, axis, y) + term(2, axis, z) + term(3, axis, w)) as f32
    })
}

impl Ray {
    pub fn transformed(self, columns: &Transform) -> Self {
        Self {
            origin: transform(columns, self.origin, 1.0),
            direction: transform(columns, self.direction, 0.0),
        }
    }

    /// Whether it touches a box between two distances. The test errs towards yes by more than the
    /// rounding of a triangle's distance, so that no box hides a hit inside it.
    pub fn touches(&self, low: Vector, high: Vector, range: [f32; 2]) -> bool {
        const SLACK: f64 = 4.0 * f32::EPSILON as f64;
        let [mut near, mut far] = range.map(f64::from);
        for axis in 0..3 {
            let (origin, direction) = (self.origin[axis], self.direction[axis]);
            if direction == 0.0 {
                if !(low[axis]..=high[axis]).contains(&origin) {
                    return false;
                }
                continue;
            }
            let [a, b] = [low[axis], high[axis]]
                .map(|side| (f64::from(side) - f64::from(origin)) / f64::from(direction));
            (near, far) = (near.max(a.min(b)), far.min(a.max(b)));
        }
        near * (1.0 - SLACK) <= far * (1.0 + SLACK)
    }

    /// The watertight test of Woop, Benthin and Wald: the vertices are sheared so that the ray is the
    /// z axis, and two triangles then compute their common edge from the same numbers. A ray through
    /// an edge hits the one triangle that owns it, by a rule like the rasteriser's.
    pub fn hit(&self, vertices: &[Vector; 3]) -> Option<TriangleHit> {
        let direction = self.direction.map(f64::from);
        let z = (0..3).max_by(|&a, &b| direction[a].abs().total_cmp(&direction[b].abs()))?;
        let (x, y) = ((z + 1) % 3, (z + 2) % 3);
        let [a, b, c] = vertices.map(|vertex| {
            let relative: [f64; 3] =
                std::array::from_fn(|axis| f64::from(vertex[axis]) - f64::from(self.origin[axis]));
            let t = relative[z] / direction[z];
            [
                relative[x] - direction[x] * t,
                relative[y] - direction[y] * t,
                t,
            ]
        });
        let edges = [(b, c), (c, a), (a, b)];
        let weights = edges.map(|(p, q)| p[0] * q[1] - p[1] * q[0]);
        let area = weights[0] + weights[1] + weights[2];
        let is_inside = edges
            .iter()
            .zip(weights)
            .all(|((p, q), weight)| match weight == 0.0 {
                true => ((p[1], p[0]) < (q[1], q[0])) == (area > 0.0),
                false => (weight > 0.0) == (area > 0.0),
            });
        (is_inside && area != 0.0).then(|| TriangleHit {
            t: ((weights[0] * a[2] + weights[1] * b[2] + weights[2] * c[2]) / area) as f32,
            barycentrics: [weights[1], weights[2]].map(|weight| (weight / area).abs() as f32),
            // Vulkan's front face is the one whose normal (b - a) x (c - a) points against the ray.
            is_front: area * direction[z] < 0.0,
        })
    }
}
