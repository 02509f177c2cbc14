//! Sets up points and lines.

use std::array::from_fn;

use smallvec::SmallVec;

use super::batch::{Batch, area};
use super::*;

impl Batch<'_> {
    #[inline(always)]
    pub fn point(&mut self, source: Assembled, front: bool, bias: f64) {
        let (setup, at) = (self.setup, source.vertices[0] as usize);
        let projected = &self.projected[at / 8];
        // The outcodes of the planes at x and y.
        let spared = if setup.state.keeps_points_beside {
            0b011_011
        } else {
            0
        };
        if projected.outcodes[at % 8] & !spared != 0 {
            return;
        }
        let corner = projected.corner(at, [0.0; 2]);
        let size = setup.point_size.map_or(setup.state.point_size, |index| {
            word(self.vertices.get(source.vertices[0]), index)
        });
        let size = if size > 1.0 {
            size.min(limits::MAX_POINT_SIZE)
        } else {
            1.0
        };
        let radius = (size * (PIXEL / 2) as f32) as i32;
        let [low, high] = [-radius, radius].map(|way| corner.position.map(|at| at + way));
        let bounds = (setup.pixels(low, high, setup.sample_reach)).intersect(setup.writable);
        if bounds.is_empty() {
            return;
        }
        let step = 1.0 / f64::from(size);
        let upwards = if setup.state.point_origin_is_top {
            -step
        } else {
            step
        };
        let corners =
            [[0.5, 0.5], [1.5, 0.5], [0.5, 1.5]].map(|weights| Corner { weights, ..corner });
        let primitive = self.primitive(
            source,
            front,
            bounds,
            corners,
            [[step, 0.0], [0.0, upwards]],
            bias,
        );
        match setup.sample_reach {
            0 => self.primitives.push(primitive),
            _ => self.quadrilateral(primitive, [low, [high[0], low[1]], high, [low[0], high[1]]]),
        }
    }

    /// Draws a primitive between corners that turn counter-clockwise, as two triangles.
    fn quadrilateral(&mut self, primitive: Primitive, [a, b, c, d]: [[i32; 2]; 4]) {
        for corners @ [a, b, c] in [[a, b, c], [c, d, a]] {
            if area(corners) > 0 {
                let edges = [
                    Edge::between(a, b),
                    Edge::between(b, c),
                    Edge::between(c, a),
                ];
                self.primitives.push(Primitive { edges, ..primitive });
            }
        }
    }

    /// With multisampling, a line is a rectangle of its exact width (GL 4.6, section 14.5.4).
    fn rectangle(
        &mut self,
        source: Assembled,
        front: bool,
        [first, second]: [Corner; 2],
        bias: f64,
    ) {
        let (start, end, setup) = (first.position, second.position, self.setup);
        let way = [0, 1].map(|axis| f64::from(end[axis] - start[axis]));
        let (square, width) = (way[0] * way[0] + way[1] * way[1], setup.state.line_width);
        let width = f64::from(width.clamp(1.0, limits::MAX_LINE_WIDTH)) * f64::from(PIXEL);
        let left = [-way[1], way[0]].map(|own| (own * width / 2.0 / square.sqrt()).round() as i32);
        let low = from_fn(|axis| start[axis].min(end[axis]) - left[axis].abs());
        let high = from_fn(|axis| start[axis].max(end[axis]) + left[axis].abs());
        let bounds = (setup.pixels(low, high, setup.sample_reach)).intersect(setup.in_viewport);
        if start == end || bounds.is_empty() {
            return;
        }
        let slopes = [way.map(|own| own * f64::from(PIXEL) / square), [0.0; 2]];
        let primitive = self.primitive(source, front, bounds, [first, second, first], slopes, bias);
        let side = |at: [i32; 2], sign: i32| from_fn(|axis| at[axis] + sign * left[axis]);
        self.quadrilateral(
            primitive,
            [side(start, -1), side(end, -1), side(end, 1), side(start, 1)],
        );
    }

    /// Draws a parallelogram: one pixel, times the width, for each step along the major axis.
    pub fn line(&mut self, source: Assembled, front: bool, bias: f64) {
        let Some(([first, second, _], outcodes)) = self.own_corners(source) else {
            return;
        };
        let ends = match outcodes & !SIDES {
            0 => SmallVec::from_slice(&[first, second]),
            _ => self.clipped(source, outcodes),
        };
        let [first, second] = ends[..] else { return };
        if self.setup.sample_reach > 0 {
            return self.rectangle(source, front, [first, second], bias);
        }
        let (start, end, setup) = (first.position, second.position, self.setup);
        let way = [end[0] - start[0], end[1] - start[1]];
        let major = usize::from(way[1].abs() > way[0].abs());
        let mut across = [0; 2];
        across[1 - major] = setup
            .state
            .line_width
            .round()
            .clamp(1.0, limits::MAX_LINE_WIDTH) as i32
            * PIXEL
            / 2;
        let mut low: [i32; 2] = from_fn(|axis| start[axis].min(end[axis]) - across[axis]);
        let mut high: [i32; 2] = from_fn(|axis| start[axis].max(end[axis]) + across[axis]);
        // A pixel's centre counts at the start and not at the end, whichever way the line runs.
        if way[major] < 0 {
            (low[major], high[major]) = (low[major] + 1, high[major] + 1);
        }
        (low[1 - major], high[1 - major]) = (low[1 - major] - PIXEL, high[1 - major] + PIXEL);
        let bounds = setup.pixels(low, high, 0).intersect(setup.in_viewport);
        if way == [0; 2] || bounds.is_empty() {
            return;
        }
        let mut slopes = [[0.0; 2]; 2];
        slopes[0][major] = f64::from(PIXEL) / f64::from(way[major]);
        let mut primitive =
            self.primitive(source, front, bounds, [first, second, first], slopes, bias);
        // Of two pixels that are equally near, the lower or left one is drawn.
        let side = |at: [i32; 2], sign: i32| from_fn(|axis| at[axis] + sign * across[axis]);
        let left = if area([start, end, side(start, 1)]) > 0 {
            1
        } else {
            -1
        };
        primitive.edges[0] = Edge::between(side(start, -left), side(end, -left));
        primitive.edges[1] = Edge::between(side(end, left), side(start, left));
        self.primitives.push(primitive);
    }
}
