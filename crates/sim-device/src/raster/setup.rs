//! Turns assembled points, lines and triangles into [`Primitive`]s.

use std::array::from_fn;

use nir_core::Raster;
use nir_core::methods::{Interpolator, Subpixels};
use nir_link::VertexInterface;
use sim_runtime::Encoding;
use smallvec::SmallVec;
use wide::{f32x4, f64x4};

use super::clip::{ClipVertex, HalfSpace, Polygon, clip};
use super::planes::Planes;
use super::primitive::*;
use crate::geometry::{Assembled, Vertices};
use crate::{PolygonMode, RasterState, Rect, limits};

/// Triangles are clipped in x and y only this far from the origin, in pixels. It keeps the
/// coefficients of an edge within 25 bits.
const GUARD_BAND: f32 = 32768.0;

/// The bits of an outcode: below and then above the view volume on each axis, and outside the guard
/// band and each user plane.
const SIDES: u32 = 0b011_011;
const NEAR_AND_FAR: u32 = 0b100_100;
const OUTSIDE_GUARD_BAND: u32 = 0x40;
const FIRST_USER_PLANE: u32 = 7;

/// Where a vertex's distance from a user plane comes from.
enum Distance {
    Output(usize),
    /// The plane's equation, and the first word of a position.
    Plane([f64; 4], usize),
}

/// A vertex in the window.
#[derive(Clone, Copy)]
struct Corner {
    position: [i32; 2],
    depth: f32,
    reciprocal: f32,
    /// Of the second and third of the primitive's own vertices.
    weights: [f32; 2],
}

pub(crate) struct Setup<'a> {
    state: &'a RasterState,
    position: Option<usize>,
    point_size: Option<usize>,
    distances: SmallVec<[Distance; 8]>,
    /// The viewport's transformation of x, y, z and 1 / w.
    scale: [f32; 4],
    offset: [f32; 4],
    clips_depth: bool,
    /// The near plane is where z is this times `-w`.
    near_plane: f32,
    /// The pixels that points may cover, and those that lines and triangles may.
    writable: Rect,
    in_viewport: Rect,
    front_turns_left: bool,
    /// Whether front faces and back faces are dropped.
    culled: [bool; 2],
    /// The polygon offset's factor and its constant, for front and back faces.
    depth_bias: [Option<[f64; 2]>; 2],
    /// The constant is then in units of the last place of a polygon's greatest depth.
    has_float_depth: bool,
    /// Polygons are filled, and have no offset.
    is_plain: bool,
    /// How far a sample may lie from its pixel's centre.
    sample_reach: i32,
    raster: Raster,
    /// The low bits of a window position that the GPU lacks.
    coarseness: u32,
}

fn word(words: &[u32], index: usize) -> f32 {
    f32::from_bits(words[index])
}

#[inline(always)]
fn position_in(words: &[u32], first: usize) -> [f32; 4] {
    let words: [u32; 4] = words[first..first + 4].try_into().expect("they are four");
    zerocopy::transmute!(words)
}

/// Like `map`, which is not reliably inlined.
#[inline(always)]
fn each<T, U>([a, b, c]: [T; 3], change: impl Fn(T) -> U) -> [U; 3] {
    [change(a), change(b), change(c)]
}

impl<'a> Setup<'a> {
    pub fn new(state: &'a RasterState, vertex: &VertexInterface, raster: Raster) -> Self {
        let output = |name| vertex.output(name).map(|port| usize::from(port.word));
        let distance = |&(index, plane): &(u32, [f64; 4])| match vertex.output("gl_ClipDistance") {
            Some(port) => (index < port.ty.scalar_count())
                .then(|| Distance::Output(usize::from(port.word) + index as usize)),
            None => {
                let word = output("gl_ClipVertex").or(output("gl_Position"))?;
                Some(Distance::Plane(plane, word))
            }
        };
        let ([x, y, width, height], [near, far]) =
            (state.viewport.map(|n| n as f32), state.depth_range);
        let depth = state.depth_channel;
        let depth_unit = 0.5f64.powi(depth.map_or(24, |depth| depth.bits.min(23)).into());
        let depth_bias = |[factor, units]: [f32; 2]| [factor.into(), f64::from(units) * depth_unit];
        let writable = state.scissor.intersect(Rect::of_size(state.size));
        let upwards = if state.flips_y { -1.0 } else { 1.0 };
        let (near_plane, depth_scale, depth_offset) = match state.near_is_zero {
            true => (0.0, far - near, near),
            false => (1.0, (far - near) / 2.0, (far + near) / 2.0),
        };
        Self {
            state,
            position: output("gl_Position"),
            point_size: output("gl_PointSize").filter(|_| state.program_point_size),
            distances: state.clip_planes.iter().filter_map(distance).collect(),
            scale: [width / 2.0, upwards * height / 2.0, depth_scale as f32, 1.0],
            offset: [x + width / 2.0, y + height / 2.0, depth_offset as f32, 0.0],
            near_plane,
            raster,
            coarseness: limits::SUBPIXEL_BITS
                - match raster.subpixels {
                    Subpixels::Eight => 8,
                    Subpixels::Four => 4,
                },
            clips_depth: !state.clamps_depth,
            writable,
            in_viewport: writable.intersect(Rect::from_box(state.viewport)),
            front_turns_left: state.front_is_ccw != state.flips_y,
            culled: state.culled,
            depth_bias: state.polygon_offsets.map(|offset| offset.map(depth_bias)),
            has_float_depth: depth.is_some_and(|depth| depth.encoding == Encoding::Float),
            is_plain: state.polygon_modes == [PolygonMode::Fill; 2]
                && state.polygon_offsets == [None; 2],
            sample_reach: if state.multisample { PIXEL / 2 } else { 0 },
        }
    }

    /// How the GPU interpolates, unless by the weights of vertices.
    pub fn planes(&self) -> Option<Planes> {
        let method = self.raster.interpolation;
        Some(Planes {
            method,
            position: self
                .position
                .filter(|_| method != Interpolator::Barycentric)?,
            scale: [self.scale[0], self.scale[1]],
            offset: [self.offset[0], self.offset[1]],
        })
    }

    /// Appends what there is to draw.
    pub fn run(
        &self,
        assembled: &[Assembled],
        vertices: &Vertices,
        primitives: &mut Vec<Primitive>,
    ) {
        let Some(position) = self.position else {
            return;
        };
        sim_runtime::Simd::preferred().run(
            #[inline(always)]
            || {
                let mut corners = Vec::with_capacity(vertices.words.len() / vertices.stride);
                for words in vertices.words.chunks_exact(vertices.stride) {
                    corners.push(self.classify(words, position_in(words, position)));
                }
                let mut batch = Batch {
                    setup: self,
                    vertices,
                    position,
                    corners,
                    primitives,
                };
                for &source in assembled {
                    match source.count {
                        1 => batch.point(source, true, 0.0),
                        2 => batch.line(source, true, 0.0),
                        _ => batch.triangle(source),
                    }
                }
            },
        );
    }

    fn distance(&self, plane: usize, words: &[u32]) -> f64 {
        match self.distances[plane] {
            Distance::Output(index) => word(words, index).into(),
            Distance::Plane(plane, first) => (0..4)
                .map(|axis| plane[axis] * f64::from(word(words, first + axis)))
                .sum(),
        }
    }

    /// The vertex in the window, and whether it lies within the guard band.
    #[inline(always)]
    fn project(&self, position: [f32; 4]) -> (Corner, bool) {
        let [x, y, z, w] = position;
        let divided = f32x4::from_array([x, y, z, 1.0]) / f32x4::splat(w);
        let window = divided * f32x4::from_array(self.scale) + f32x4::from_array(self.offset);
        let limits = f32x4::from_array([GUARD_BAND, GUARD_BAND, f32::MAX, f32::INFINITY]);
        let [_, _, depth, reciprocal] = window.to_array();
        let within = window.abs().simd_le(limits).all() & (reciprocal > 0.0);
        let [x, y, ..] = ((window.max(-limits).min(limits) * (PIXEL >> self.coarseness) as f32)
            .fast_round_int()
            << self.coarseness)
            .to_array();
        (
            Corner {
                position: [x, y],
                depth,
                reciprocal,
                weights: [0.0; 2],
            },
            within,
        )
    }

    /// The vertex in the window, and its outcode.
    #[inline(always)]
    fn classify(&self, words: &[u32], position: [f32; 4]) -> (Corner, u32) {
        let (corner, within) = self.project(position);
        let mut outcode = if within { 0 } else { OUTSIDE_GUARD_BAND };
        let (position, w) = (f32x4::from_array(position), f32x4::splat(position[3]));
        let low = w * f32x4::from_array([-1.0, -1.0, -self.near_plane, 0.0]);
        let outside =
            position.simd_lt(low).to_bitmask() & 7 | position.simd_gt(w).to_bitmask() << 3;
        outcode |= outside
            & if self.clips_depth {
                SIDES | NEAR_AND_FAR
            } else {
                SIDES
            };
        for plane in 0..self.distances.len() {
            let inside = self.distance(plane, words) >= 0.0;
            outcode |= u32::from(!inside) << FIRST_USER_PLANE << plane;
        }
        (corner, outcode)
    }

    /// The pixels with a sample from `low` up to, but without, `high`.
    #[inline(always)]
    fn pixels(&self, low: [i32; 2], high: [i32; 2], reach: i32) -> Rect {
        let first_from = |at: i32| (at + PIXEL / 2 - 1) >> limits::SUBPIXEL_BITS;
        Rect {
            low: [first_from(low[0] - reach), first_from(low[1] - reach)],
            high: [first_from(high[0] + reach), first_from(high[1] + reach)],
        }
    }
}

struct Batch<'a> {
    setup: &'a Setup<'a>,
    vertices: &'a Vertices,
    position: usize,
    corners: Vec<(Corner, u32)>,
    primitives: &'a mut Vec<Primitive>,
}

/// Twice the signed area of a triangle: positive if it turns counter-clockwise.
#[inline(always)]
fn area([a, b, c]: [[i32; 2]; 3]) -> i64 {
    i64::from(b[0] - a[0]) * i64::from(c[1] - a[1])
        - i64::from(c[0] - a[0]) * i64::from(b[1] - a[1])
}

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
    fn clip_position(&self, vertex: u32) -> [f32; 4] {
        position_in(self.vertices.get(vertex), self.position)
    }

    /// The corners that are left of a line or triangle whose vertices have these outcodes in all.
    fn clipped(&self, source: Assembled, outcodes: u32) -> SmallVec<[Corner; 8]> {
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
        let corner = |vertex: &ClipVertex| Corner {
            weights: [vertex.weights[1] as f32, vertex.weights[2] as f32],
            ..setup.project(vertex.position.map(|part| part as f32)).0
        };
        clip(polygon, depth.chain(guard).chain(user))
            .iter()
            .map(corner)
            .collect()
    }

    /// The primitive's own corners and their outcodes in all, unless it is wholly outside.
    #[inline(always)]
    fn own_corners(&self, source: Assembled) -> Option<([Corner; 3], u32)> {
        let [(a, first), (mut b, second), (mut c, third)] =
            each(source.vertices, |vertex| self.corners[vertex as usize]);
        (b.weights, c.weights) = ([1.0, 0.0], [0.0, 1.0]);
        (first & second & third & !OUTSIDE_GUARD_BAND == 0)
            .then_some(([a, b, c], first | second | third))
    }

    /// A primitive without edges. `slopes` are those of the second and third corner's shares.
    #[inline(always)]
    fn primitive(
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
                    f64::from(corner.depth) + bias,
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
            reciprocal: gradient(1),
            weights: [gradient(2), gradient(3)],
            perspective,
            source,
            front,
        }
    }

    fn point(&mut self, source: Assembled, front: bool, bias: f64) {
        let (setup, (corner, outcode)) = (self.setup, self.corners[source.vertices[0] as usize]);
        let size = setup.point_size.map_or(setup.state.point_size, |index| {
            word(self.vertices.get(source.vertices[0]), index)
        });
        let size = if size > 1.0 {
            size.min(limits::MAX_POINT_SIZE)
        } else {
            1.0
        };
        let radius = (size * (PIXEL / 2) as f32) as i32;
        let square = setup.pixels(
            corner.position.map(|at| at - radius),
            corner.position.map(|at| at + radius),
            0,
        );
        let bounds = square.intersect(setup.writable);
        if outcode != 0 || bounds.is_empty() {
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
        self.primitives.push(primitive);
    }

    /// Draws a parallelogram: one pixel, times the width, for each step along the major axis.
    fn line(&mut self, source: Assembled, front: bool, bias: f64) {
        let Some(([first, second, _], outcodes)) = self.own_corners(source) else {
            return;
        };
        let ends = match outcodes & !SIDES {
            0 => SmallVec::from_slice(&[first, second]),
            _ => self.clipped(source, outcodes),
        };
        let [first, second] = ends[..] else { return };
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

    #[inline(always)]
    fn triangle(&mut self, source: Assembled) {
        let Some((own, outcodes)) = self.own_corners(source) else {
            return;
        };
        if outcodes & !SIDES != 0 || !self.setup.is_plain {
            return self.polygon(source, own, outcodes);
        }
        let front = (area(each(own, |corner| corner.position)) > 0) == self.setup.front_turns_left;
        if !self.setup.culled[usize::from(!front)] {
            self.fill(source, front, own, 0.0);
        }
    }

    /// A triangle that may be clipped, offset or outlined.
    fn polygon(&mut self, source: Assembled, own: [Corner; 3], outcodes: u32) {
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
