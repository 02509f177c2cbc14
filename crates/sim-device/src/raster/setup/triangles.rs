//! Sets up triangles: facing, culling, polygon offset and polygon modes.

use std::array::from_fn;

use super::batch::{Batch, area};
use super::*;

/// How the shares of a triangle's second and third corner change from pixel to pixel.
#[inline(always)]
fn triangle_slopes(positions: [[i32; 2]; 3]) -> [[f64; 2]; 2] {
    let ([a, b, c], scale) = (positions, f64::from(PIXEL) / area(positions) as f64);
    let slope = |x: i32, y: i32| [f64::from(x) * scale, f64::from(y) * scale];
    [
        slope(c[1] - a[1], a[0] - c[0]),
        slope(a[1] - b[1], b[0] - a[0]),
    ]
}

impl Batch<'_> {
    #[inline(always)]
    pub fn triangle(&mut self, source: Assembled) {
        let Some((own, outcodes)) = self.own_corners(source) else {
            return;
        };
        if outcodes & !SIDES != 0 || !self.setup.is_plain {
            return self.polygon(source);
        }
        let front = (area(each(own, |corner| corner.position)) > 0) == self.setup.front_turns_left;
        if !self.setup.culled[usize::from(!front)] {
            self.fill(source, front, own, 0.0);
        }
    }

    /// A triangle that may be clipped, offset or outlined.
    #[inline(never)]
    fn polygon(&mut self, source: Assembled) {
        // Handing the corners over would make the caller store them for every triangle.
        let Some((own, outcodes)) = self.own_corners(source) else {
            return;
        };
        let clipped = (outcodes & !SIDES != 0).then(|| self.clipped(source, outcodes));
        let polygon = clipped.as_deref().unwrap_or(&own);
        let pieces =
            || (2..polygon.len()).map(|last| [polygon[0], polygon[last - 1], polygon[last]]);
        let turn: i64 = pieces()
            .map(|piece| area(piece.map(|corner| corner.position)))
            .sum();
        let front = (turn > 0) == self.setup.front_turns_left;
        let face = usize::from(!front);
        if self.setup.culled[face] {
            return;
        }
        let bias = self.setup.depth_bias[face].map_or(0.0, |[factor, constant]| {
            let slope = pieces().map(depth_slope).find(|slope| slope.is_finite());
            let scale = if self.setup.has_float_depth {
                depth_magnitude(polygon)
            } else {
                1.0
            };
            factor * slope.unwrap_or(0.0) + constant * scale
        });
        match self.setup.state.polygon_modes[face] {
            PolygonMode::Fill => {
                for piece in pieces() {
                    self.fill(source, front, piece, bias);
                }
            }
            mode => self.outline(source, front, mode, bias),
        }
    }

    #[inline(always)]
    fn fill(&mut self, source: Assembled, front: bool, corners: [Corner; 3], bias: f64) {
        let positions @ [a, b, c] = each(corners, |corner| corner.position);
        let low = [a[0].min(b[0]).min(c[0]), a[1].min(b[1]).min(c[1])];
        let high = [a[0].max(b[0]).max(c[0]), a[1].max(b[1]).max(c[1])];
        let bounds = self
            .setup
            .pixels(low, high, self.setup.sample_reach)
            .intersect(self.setup.in_viewport);
        let turn = area(positions);
        if turn == 0 || bounds.is_empty() {
            return;
        }
        let (b, c) = if turn > 0 { (b, c) } else { (c, b) };
        let edges = [
            Edge::between(a, b),
            Edge::between(b, c),
            Edge::between(c, a),
        ];
        let primitive = self.primitive(
            source,
            front,
            bounds,
            corners,
            triangle_slopes(positions),
            bias,
        );
        self.primitives.push(Primitive { edges, ..primitive });
    }

    /// Draws a polygon's own edges, or the vertices that they start at.
    fn outline(&mut self, source: Assembled, front: bool, mode: PolygonMode, bias: f64) {
        for edge in (0..3).filter(|edge| source.edges >> edge & 1 != 0) {
            let (start, end) = (source.vertices[edge], source.vertices[(edge + 1) % 3]);
            match mode {
                PolygonMode::Point => self.point(
                    Assembled {
                        vertices: [start; 3],
                        count: 1,
                        ..source
                    },
                    front,
                    bias,
                ),
                _ => self.line(
                    Assembled {
                        vertices: [start, end, end],
                        count: 2,
                        edges: u8::from(source.edges.trailing_zeros() as usize == edge),
                        ..source
                    },
                    front,
                    bias,
                ),
            }
        }
    }
}

/// The most that a triangle's depth changes from one pixel to the next.
fn depth_slope(corners: [Corner; 3]) -> f64 {
    let slopes = triangle_slopes(corners.map(|corner| corner.position));
    let rise = |corner: usize| f64::from(corners[corner].depth) - f64::from(corners[0].depth);
    let [dx, dy]: [f64; 2] = from_fn(|axis| rise(1) * slopes[0][axis] + rise(2) * slopes[1][axis]);
    dx.abs().max(dy.abs())
}

/// 2 to the greatest exponent among a polygon's depths (GL 4.5, section 14.6.5).
fn depth_magnitude(polygon: &[Corner]) -> f64 {
    let exponents = polygon
        .iter()
        .map(|corner| corner.depth.to_bits() & f32::INFINITY.to_bits());
    f32::from_bits(exponents.max().unwrap_or(0))
        .max(f32::MIN_POSITIVE)
        .into()
}
