//! What the setup of points, lines and triangles shares: clipping, and the planes of attributes.

use std::array::from_fn;

use smallvec::SmallVec;
use wide::f64x4;

use super::project::side_by_side;
use super::*;
use crate::raster::clip::{ClipVertex, HalfSpace, Polygon, clip};

pub(super) struct Batch<'a> {
    pub setup: &'a Setup,
    pub vertices: &'a Vertices,
    pub position: usize,
    pub projected: &'a [Projected],
    pub primitives: &'a mut Bins,
    pub stipple_count: &'a AtomicU32,
}

/// Twice the signed area of a triangle: positive if it turns counter-clockwise.
#[inline(always)]
pub(super) fn area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1])
        - i64::from(c[0] - a[0]) * i64::from(b[1] - a[1])
}

impl Batch<'_> {
    fn clip_position(&self, vertex: u32) -> [f32; 4] {
        position_in(self.vertices.get(vertex), self.position)
    }

    /// The corners that are left of a line or triangle whose vertices have these outcodes in all.
    pub fn clipped(&self, source: Assembled, outcodes: u32) -> SmallVec<[Corner; 8]> {
        let setup = self.setup;
        let own = |index: usize| ClipVertex {
            position: self.clip_position(source.vertices[index]).map(f64::from),
            weights: from_fn(|other| f64::from(other == index)),
        };
        let plane = |axis: usize, factor: f32, w: f32| {
            let mut plane = [0.0, 0.0, 0.0, w.into()];
            plane[axis] = factor.into();
            HalfSpace::Plane(plane)
        };
        let sides = [(0, 1.0), (0, -1.0), (1, 1.0), (1, -1.0)].into_iter();
        let guard = sides.map(|(axis, sign)| {
            plane(
                axis,
                sign * setup.scale[axis],
                GUARD_BAND + sign * setup.offset[axis],
            )
        });
        let depth = [plane(2, 1.0, setup.near_plane), plane(2, -1.0, 1.0)]
            .into_iter()
            .filter(|_| outcodes & NEAR_AND_FAR != 0);
        let user = (0..setup.distances.len())
            .filter(|plane| outcodes >> FIRST_USER_PLANE >> plane & 1 != 0)
            .map(|plane| {
                HalfSpace::Distances(
                    source
                        .vertices
                        .map(|vertex| setup.distance(plane, self.vertices.get(vertex))),
                )
            });
        let polygon: Polygon = (0..source.count.into()).map(own).collect();
        let mut corners = SmallVec::new();
        for some in clip(polygon, depth.chain(guard).chain(user)).chunks(8) {
            let position = |index: usize| some[index % some.len()].position.map(|part| part as f32);
            let projected =
                with_isa!(|isa| setup.projector(isa).project(side_by_side(isa, position)));
            let weights = some
                .iter()
                .map(|own| [own.weights[1] as f32, own.weights[2] as f32]);
            corners.extend(
                weights
                    .enumerate()
                    .map(|(index, own)| projected.corner(index, own)),
            );
        }
        corners
    }

    /// Whether all vertices of a triangle lie beyond one plane.
    #[inline(always)]
    pub fn is_outside(&self, source: &Assembled) -> bool {
        let outcode = |corner: usize| {
            let at = source.vertices[corner] as usize;
            self.projected[at / 8].outcodes[at % 8]
        };
        source.count == 3 && outcode(0) & outcode(1) & outcode(2) & !OUTSIDE_GUARD_BAND != 0
    }

    /// The primitive's own corners and their outcodes in all, unless it is wholly outside.
    #[inline(always)]
    pub fn own_corners(&self, source: Assembled) -> Option<([Corner; 3], u32)> {
        let [a, b, c] = each(
            source.vertices,
            #[inline(always)]
            |at| (&self.projected[at as usize / 8], at as usize % 8),
        );
        let [first, second, third] = [a.0.outcodes[a.1], b.0.outcodes[b.1], c.0.outcodes[c.1]];
        if first & second & third & !OUTSIDE_GUARD_BAND != 0 {
            return None;
        }
        let corners = [
            a.0.corner(a.1, [0.0; 2]),
            b.0.corner(b.1, [1.0, 0.0]),
            c.0.corner(c.1, [0.0, 1.0]),
        ];
        Some((corners, first | second | third))
    }

    /// A primitive without edges. `slopes` are those of the second and third corner's shares.
    #[inline(always)]
    pub fn primitive(
        &self,
        source: Assembled,
        front: bool,
        bounds: Rect,
        corners: [Corner; 3],
        slopes: [[f64; 2]; 2],
        bias: f64,
    ) -> Primitive {
        let way = |axis: usize| {
            f64::from(bounds.low[axis] * PIXEL + PIXEL / 2 - corners[0].position[axis])
                / f64::from(PIXEL)
        };
        let w = each(
            source.vertices,
            #[inline(always)]
            |vertex| word(self.vertices.get(vertex), self.position + 3),
        );
        let perspective = ((w[0] != w[1]) | (w[0] != w[2])).then_some([w[1], w[2]]);
        // The four gradients are computed side by side.
        let [first, second, third] = each(
            corners,
            #[inline(always)]
            |corner| {
                let (reciprocal, [s, t]) = (f64::from(corner.reciprocal), corner.weights);
                let factor = if perspective.is_some() {
                    reciprocal
                } else {
                    1.0
                };
                f64x4::from_array([
                    f64::from(corner.depth),
                    reciprocal,
                    f64::from(s) * factor,
                    f64::from(t) * factor,
                ])
            },
        );
        let slope =
            |axis: usize| (second - first) * slopes[0][axis] + (third - first) * slopes[1][axis];
        let (dx, dy) = (slope(0), slope(1));
        let [origin, dx, dy] = each([first + dx * way(0) + dy * way(1), dx, dy], f64x4::to_array);
        let gradient = |index: usize| Gradient {
            origin: origin[index] as f32,
            dx: dx[index] as f32,
            dy: dy[index] as f32,
        };
        Primitive {
            bounds,
            edges: Default::default(),
            depth: gradient(0),
            bias: bias as f32,
            reciprocal: gradient(1),
            weights: [gradient(2), gradient(3)],
            perspective,
            source,
            front,
        }
    }
}
