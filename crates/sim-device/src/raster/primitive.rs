//! The data that passes between the stages of the rasteriser.

use crate::geometry::Assembled;
use crate::limits::SUBPIXEL_BITS;
use crate::texels::Rect;

/// The units of a window position in one pixel.
pub(crate) const PIXEL: i32 = 1 << SUBPIXEL_BITS;

/// Where the four samples of a pixel lie, from its centre, in the units of a window position.
pub(crate) const SAMPLE_OFFSETS: [[i32; 2]; 4] = [[-32, -96], [96, -32], [-96, 32], [32, 96]];

/// Where one of the four samples lies from its pixel's low corner, in pixels.
pub fn sample_position(sample: usize) -> [f32; 2] {
    SAMPLE_OFFSETS[sample].map(|offset| 0.5 + offset as f32 / PIXEL as f32)
}

/// The window positions where `a * x + b * y + c` is not negative. The default is all of them.
#[derive(Clone, Copy, Default)]
pub(crate) struct Edge {
    pub a: i32,
    pub b: i32,
    pub c: i64,
}

impl Edge {
    /// What lies to the left of the way between two positions. A position on the line belongs to a
    /// left edge or a level bottom edge, and so to exactly one of two neighbours.
    #[inline(always)]
    pub fn between(from: [i32; 2], to: [i32; 2]) -> Self {
        let (a, b) = (from[1] - to[1], to[0] - from[0]);
        let owns_line = a > 0 || (a == 0 && b > 0);
        let c = -(i64::from(a) * i64::from(from[0]) + i64::from(b) * i64::from(from[1]));
        Self {
            a,
            b,
            c: c - i64::from(!owns_line),
        }
    }
}

/// A linear function of a pixel's distance from the low corner of its primitive's bounds.
#[derive(Clone, Copy, Default)]
pub(crate) struct Gradient {
    pub origin: f32,
    pub dx: f32,
    pub dy: f32,
}

impl Gradient {
    #[inline(always)]
    pub fn at(self, x: f32, y: f32) -> f32 {
        x.mul_add(self.dx, y.mul_add(self.dy, self.origin))
    }
}

/// A convex shape that is ready to be drawn. It may be one piece of a clipped triangle, but its
/// weights always refer to the vertices that were shaded, so clipping never touches a varying.
#[derive(Clone, Copy)]
pub(crate) struct Primitive {
    /// Not empty, and within the framebuffer and the scissor box.
    pub(crate) bounds: Rect,
    pub(crate) edges: [Edge; 3],
    pub(crate) depth: Gradient,
    /// The polygon offset. It is added to each depth last, so that no rounding can lose it.
    pub(crate) bias: f32,
    /// 1 / w.
    pub(crate) reciprocal: Gradient,
    /// The weights of the second and third vertex, divided by w if there is perspective. Those of
    /// a point, whose vertices are all one, are its point coordinates. The second of a smooth line
    /// is the distance from its middle.
    pub(crate) weights: [Gradient; 2],
    /// The w of the second and third vertex, unless all three are equal.
    pub(crate) perspective: Option<[f32; 2]>,
    pub(crate) source: Assembled,
    pub(crate) front: bool,
}

impl Primitive {
    /// About how many pixels it covers.
    #[inline(always)]
    pub fn pixels(&self) -> u64 {
        let (Rect { low, high }, [first, second, _]) = (self.bounds, self.edges);
        let (width, height) = ((high[0] - low[0]) as u64, (high[1] - low[1]) as u64);
        let turn =
            i64::from(first.a) * i64::from(second.b) - i64::from(second.a) * i64::from(first.b);
        match self.source.count {
            1 => width * height,
            _ => (width * height)
                .min(width + height + (turn.unsigned_abs() >> (2 * SUBPIXEL_BITS + 1))),
        }
    }
}

/// The pixels of a 2x2 quad that a primitive covers.
#[derive(Clone, Copy)]
pub(crate) struct Quad<'a> {
    /// Even, and counted in the framebuffer.
    pub x: u16,
    /// Even, and counted in the band.
    pub y: u16,
    /// The sample that is shaded, unless whole pixels are.
    pub sample: Option<u8>,
    pub primitive: &'a Primitive,
}

impl Quad<'_> {
    /// Where it is shaded, in pixels from their centres.
    #[inline(always)]
    pub fn shift(self) -> [f32; 2] {
        let Some(sample) = self.sample else {
            return [0.0; 2];
        };
        let [x, y] = SAMPLE_OFFSETS[usize::from(sample) % 4];
        [x as f32 / PIXEL as f32, y as f32 / PIXEL as f32]
    }

    #[inline(always)]
    pub fn has_primitive_of(self, other: Quad) -> bool {
        std::ptr::eq(self.primitive, other.primitive)
    }
}

/// The quads of a wave.
pub(crate) const QUADS: usize = sim_runtime::LANES / 4;
