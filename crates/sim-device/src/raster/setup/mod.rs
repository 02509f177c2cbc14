//! Turns assembled points, lines and triangles into [`Primitive`]s.

mod batch;
mod lines;
mod project;
mod stipple;
mod triangles;

use std::sync::atomic::AtomicU32;

use nir_core::Raster;
use nir_core::methods::{Interpolator, Subpixels};
use nir_link::VertexInterface;
use sim_runtime::{Encoding, Fault, Isa, Simd, Vector, with_isa};
use smallvec::SmallVec;

use super::bins::{Binned, Bins};
use super::planes::Planes;
use super::primitive::*;
use crate::geometry::{Assembled, Projected, Vertices};
use crate::threads::{HOST_CYCLE, Workers};
use crate::{PolygonMode, RasterState, Rect, limits};
use batch::Batch;
use project::common_outcode;

/// The vertices or primitives that a thread takes at a time.
const PART: usize = 256;

/// Memory that the setup of a queue's draws reuses.
#[derive(Default)]
pub(crate) struct Primitives {
    projected: Vec<Projected>,
    parts: Vec<Bins>,
    /// Where in its pattern the next stippled line begins. One thread sets up all of those.
    pub stipple_count: AtomicU32,
}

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

impl Projected {
    #[inline(always)]
    fn corner(&self, index: usize, weights: [f32; 2]) -> Corner {
        let part = |part: usize| self.corners[part][index % 8];
        let [x, y, depth, reciprocal] = [part(0), part(1), part(2), part(3)];
        Corner {
            position: [x as i32, y as i32],
            depth: f32::from_bits(depth),
            reciprocal: f32::from_bits(reciprocal),
            weights,
        }
    }
}

pub(crate) struct Setup {
    state: RasterState,
    position: Option<usize>,
    point_size: Option<usize>,
    distances: SmallVec<[Distance; 8]>,
    /// The viewport's transformation of x, y and z.
    scale: [f32; 3],
    offset: [f32; 3],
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

impl Setup {
    pub fn new(state: &RasterState, vertex: &VertexInterface, raster: Raster) -> Self {
        let output = |name| vertex.output(name).map(|port| usize::from(port.word));
        let distance = |&(index, plane): &(u32, [f64; 4])| match vertex.output("gl_ClipDistance") {
            Some(port) => (index < port.ty.scalar_count())
                .then(|| Distance::Output(usize::from(port.word) + index as usize)),
            None => {
                let word = output("gl_ClipVertex").or(output("gl_Position"))?;
                Some(Distance::Plane(plane, word))
            }
        };
        let [near, far] = state.depth_range;
        let depth = state.depth_channel;
        // Half as much could be lost in rounding to fixed point.
        let depth_unit = 0.5f64.powi(depth.map_or(24, |depth| depth.bits.clamp(1, 24) - 1).into());
        let depth_bias = |[factor, units]: [f32; 2]| [factor.into(), f64::from(units) * depth_unit];
        let (near_plane, depth_scale, depth_offset) = match state.near_is_zero {
            true => (0.0, far - near, near),
            false => (1.0, (far - near) / 2.0, (far + near) / 2.0),
        };
        let mut setup = Self {
            state: state.clone(),
            position: output("gl_Position"),
            point_size: output("gl_PointSize").filter(|_| state.program_point_size),
            distances: state.clip_planes.iter().filter_map(distance).collect(),
            scale: [0.0, 0.0, depth_scale as f32],
            offset: [0.0, 0.0, depth_offset as f32],
            near_plane,
            raster,
            coarseness: limits::SUBPIXEL_BITS
                - match raster.subpixels {
                    Subpixels::Eight => 8,
                    Subpixels::Four => 4,
                },
            clips_depth: !state.clamps_depth,
            writable: Rect::default(),
            in_viewport: Rect::default(),
            front_turns_left: state.front_is_ccw != state.flips_y,
            culled: state.culled,
            depth_bias: state.polygon_offsets.map(|offset| offset.map(depth_bias)),
            has_float_depth: depth.is_some_and(|depth| depth.encoding == Encoding::Float),
            is_plain: state.polygon_modes == [PolygonMode::Fill; 2]
                && state.polygon_offsets == [None; 2],
            sample_reach: match state.multisample && state.samples > 1 {
                true => SAMPLE_OFFSETS[3][1] + 1,
                false => 0,
            },
        };
        setup.set_window(state.viewport, state.scissor);
        setup
    }

    /// Changes the viewport and the scissor box.
    pub fn set_window(&mut self, viewport: [i32; 4], scissor: Rect) {
        let [x, y, width, height] = viewport.map(|n| n as f32);
        let upwards = if self.state.flips_y { -1.0 } else { 1.0 };
        (self.state.viewport, self.state.scissor) = (viewport, scissor);
        [self.scale[0], self.scale[1]] = [width / 2.0, upwards * height / 2.0];
        [self.offset[0], self.offset[1]] = [x + width / 2.0, y + height / 2.0];
        self.writable = scissor.intersect(Rect::of_size(self.state.size));
        self.in_viewport = self.writable.intersect(Rect::from_box(viewport));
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

    /// Finds what there is to draw.
    pub fn run<'p>(
        &self,
        assembled: &[Assembled],
        vertices: &Vertices,
        Primitives {
            projected,
            parts,
            stipple_count,
        }: &'p mut Primitives,
        workers: &mut Workers,
    ) -> Result<Binned<'p>, Fault> {
        let Some(position) = self.position else {
            return Ok(Binned(&[]));
        };
        if vertices.projected.is_empty() {
            self.project_all(vertices, position, projected, workers)?;
        }
        let projected = match &vertices.projected[..] {
            [] => &projected[..],
            known => known,
        };
        // Whole objects often lie outside the view. Only a cropped point may reach into it.
        if common_outcode(projected) & !(SIDES * u32::from(self.state.crops_points)) != 0 {
            return Ok(Binned(&[]));
        }
        let part = self.state.effects.line_stipple.map_or(PART, |_| usize::MAX);
        let count = assembled.len().div_ceil(part);
        parts.resize_with(parts.len().max(count), Bins::default);
        let work = assembled.len() as u64 * 80 * HOST_CYCLE;
        workers.run(
            (work, 0),
            assembled.chunks(part).zip(&mut *parts),
            |_, (assembled, bins)| {
                bins.clear();
                let mut batch = Batch {
                    setup: self,
                    vertices,
                    position,
                    projected,
                    primitives: bins,
                    stipple_count,
                };
                Simd::preferred().run(
                    #[inline(always)]
                    || {
                        for source in assembled {
                            if batch.is_outside(source) {
                                continue;
                            }
                            let source = *source;
                            match source.count {
                                1 => batch.point(source, true, 0.0),
                                2 => batch.line(source, true, 0.0),
                                _ => batch.triangle(source),
                            }
                        }
                    },
                );
                Ok(0)
            },
        )?;
        Ok(Binned(&parts[..count]))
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
