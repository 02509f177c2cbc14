//! Sets up points and lines.

use std::array::from_fn;
use std::sync::atomic::Ordering::Relaxed;

use smallvec::SmallVec;

use super::batch::{Batch, area};
use super::*;

impl Batch<'_> {
    #[inline(always)]
    pub fn point(&mut self, source: Assembled, front: bool, bias: f64) {
        let (setup, at) = (self.setup, source.vertices[0] as usize);
        let (eight, crops) = (&self.projected[at / 8], setup.state.crops_points);
        if eight.outcodes[at % 8] & !(SIDES * u32::from(crops)) != 0 {
            return;
        }
        let corner = eight.corner(at % 8, [0.0; 2]);
        let size = setup.point_size.map_or(setup.state.point_size, |index| {
            word(self.vertices.get(source.vertices[0]), index)
        });
        let size = if size > 1.0 {
            size.min(limits::MAX_POINT_SIZE)
        } else {
            1.0
        };
        // The alpha of a smooth point fades over a pixel.
        let size = size + f32::from(setup.state.effects.smooth_points);
        let radius = (size * (PIXEL / 2) as f32) as i32;
        let [low, high] = [-radius, radius].map(|way| corner.position.map(|at| at + way));
        let bounds = (setup.pixels(low, high, setup.sample_reach)).intersect(if crops {
            setup.in_viewport
        } else {
            setup.writable
        });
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

    /// With multisampling or smoothing, a line is a rectangle of its exact width (GL 4.6, section 14.5.4).
    fn rectangle(
        &mut self,
        source: Assembled,
        front: bool,
        [first, second]: [Corner; 2],
        bias: f64,
    ) {
        let (start, end, setup) = (first.position, second.position, self.setup);
        let way = [0, 1].map(|axis| f64::from(end[axis] - start[axis]));
        let (square, is_smooth) = (
            way[0] * way[0] + way[1] * way[1],
            setup.state.effects.smooth_lines,
        );
        let width = match is_smooth {
            true => setup.state.smooth_line_width(),
            false => setup.state.line_width.clamp(1.0, limits::MAX_LINE_WIDTH),
        };
        let width = f64::from(width) * f64::from(PIXEL);
        let left = [-way[1], way[0]].map(|own| (own * width / 2.0 / square.sqrt()).round() as i32);
        let low = from_fn(|axis| start[axis].min(end[axis]) - left[axis].abs());
        let high = from_fn(|axis| start[axis].max(end[axis]) + left[axis].abs());
        let bounds = (setup.pixels(low, high, setup.sample_reach)).intersect(setup.in_viewport);
        if start == end || bounds.is_empty() {
            return;
        }
        let slopes = [way.map(|own| own * f64::from(PIXEL) / square), [0.0; 2]];
        let mut primitive =
            self.primitive(source, front, bounds, [first, second, first], slopes, bias);
        if is_smooth {
            let [dx, dy] = [-way[1], way[0]].map(|own| own / square.sqrt());
            let [x, y] = from_fn(|axis| {
                f64::from(bounds.low[axis] * PIXEL + PIXEL / 2 - start[axis]) / f64::from(PIXEL)
            });
            // Once the third vertex is the first, its weight changes no varying.
            primitive.source.vertices[2] = source.vertices[0];
            primitive.weights[1] = Gradient {
                origin: (x * dx + y * dy) as f32,
                dx: dx as f32,
                dy: dy as f32,
            };
        }
        let side = |at: [i32; 2], sign: i32| from_fn(|axis| at[axis] + sign * left[axis]);
        self.quadrilateral(
            primitive,
            [side(start, -1), side(end, -1), side(end, 1), side(start, 1)],
        );
    }

    pub fn line(&mut self, source: Assembled, front: bool, bias: f64) {
        let stipple = self.setup.state.effects.line_stipple;
        if stipple.is_some() && source.edges & 1 != 0 {
            self.stipple_count.store(0, Relaxed);
        }
        let Some(([first, second, _], outcodes)) = self.own_corners(source) else {
            return;
        };
        let ends = match outcodes & !SIDES {
            0 => SmallVec::from_slice(&[first, second]),
            _ => self.clipped(source, outcodes),
        };
        let [first, second] = ends[..] else { return };
        let Some(stipple) = stipple else {
            return self.segment(source, front, [first, second], bias);
        };
        for dash in super::stipple::dashes([first, second], stipple, self.stipple_count) {
            self.segment(source, front, dash, bias);
        }
    }

    /// Draws a parallelogram: one pixel, times the width, for each step along the major axis.
    fn segment(&mut self, source: Assembled, front: bool, [first, second]: [Corner; 2], bias: f64) {
        if self.setup.sample_reach > 0 || self.setup.state.effects.smooth_lines {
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
