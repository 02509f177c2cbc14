//! Finds the samples that a primitive covers, in blocks of 8x8 pixels. See [`super::tiles`].

use sim_runtime::{Isa, Vector};

use super::primitive::{Edge, PIXEL, Primitive};
use super::tiles::{BLOCK, Pattern, Tiles, within};
use crate::limits::SUBPIXEL_BITS;
use crate::texels::Rect;

/// From so many blocks in a row on, it pays to solve for the first and the last that may be covered.
const WIDE: i32 = 5;
const LONG: usize = 12;

/// The edges of a primitive, in units of pixels.
struct Edges<'a, const AVX2: bool> {
    isa: Isa<AVX2>,
    edges: &'a [Edge; 3],
    /// What each edge is greater by at the samples of a strip than at the centre of its first pixel.
    in_strip: [Vector<AVX2>; 3],
}

impl<'a, const AVX2: bool> Edges<'a, AVX2> {
    /// With the value of each at the centre of a pixel.
    #[inline(always)]
    fn new(
        isa: Isa<AVX2>,
        edges: &'a [Edge; 3],
        pattern: &Pattern,
        pixel: [i32; 2],
    ) -> (Self, [i64; 3]) {
        let (mut in_strip, mut values) = ([isa.splat(0); 3], [0; 3]);
        let centre = |axis: usize| i64::from(pixel[axis] * PIXEL + PIXEL / 2);
        for (index, edge) in edges.iter().enumerate() {
            let exact = edge.c + i64::from(edge.a) * centre(0) + i64::from(edge.b) * centre(1);
            values[index] = exact >> SUBPIXEL_BITS;
            // Samples lie at eighths of a pixel, so the lower bits cannot change a sign.
            let eighths = isa.splat((exact >> (SUBPIXEL_BITS - 3)) as u32 & 7)
                + isa
                    .splat(edge.a as u32)
                    .multiply(isa.words(pattern.eighths[0]))
                + isa
                    .splat(edge.b as u32)
                    .multiply(isa.words(pattern.eighths[1]));
            in_strip[index] = eighths.shift_signed(isa.splat(3));
        }
        let own = Self {
            isa,
            edges,
            in_strip,
        };
        (own, values)
    }

    /// The samples of a tile where no edge is negative, given the edges at its block's first pixel.
    #[inline(always)]
    fn inside<const SAMPLES: usize>(&self, corner: [i64; 3], tile: usize) -> u64 {
        let isa = self.isa;
        let mut strips = [isa.splat(0); 8];
        for (index, edge) in self.edges.iter().enumerate() {
            // An edge changes by less than 2^29 within a block, so clamping keeps every sign.
            let first = corner[index].clamp(-1 << 30, 1 << 30) as i32 + 2 * tile as i32 * edge.b;
            let mut value = isa.splat(first as u32) + self.in_strip[index];
            let up = isa.splat(edge.b as u32);
            let across = match SAMPLES {
                1 => up + up,
                _ => isa.splat((2 * edge.a) as u32),
            };
            for [lower, upper] in strips.as_chunks_mut().0 {
                (*lower, *upper) = (*lower | value, *upper | (value + up));
                value = value + across;
            }
        }
        let mut outside = 0;
        for (number, strip) in strips.iter().enumerate() {
            outside |= u64::from(strip.signs()) << (8 * number);
        }
        !outside
    }

    /// The samples of the block at `at` that lie within the bounds and, if `is_crossed`, the edges.
    #[inline(always)]
    fn block<const SAMPLES: usize>(
        &self,
        (bounds, at): (Rect, [i32; 2]),
        corner: [i64; 3],
        is_crossed: bool,
    ) -> Tiles<SAMPLES> {
        let (mut tiles, columns) = ([0; SAMPLES], within::<SAMPLES>(bounds, 0, at[0]));
        for (number, tile) in tiles.iter_mut().enumerate() {
            let bottom = at[1] + 2 * number as i32;
            if bottom >= bounds.high[1] {
                break;
            }
            *tile = columns & within::<SAMPLES>(bounds, 1, bottom);
            if is_crossed {
                *tile &= self.inside::<SAMPLES>(corner, number);
            }
        }
        Tiles(tiles)
    }
}

/// Keeps those numbers `n` of a range for which `value + n * step` is not negative.
#[inline(always)]
fn narrow((first, end): (&mut i64, &mut i64), value: i64, step: i64) {
    match (value < 0, step.signum()) {
        (true, 1) => *first = (*first).max((step - 1 - value) / step),
        (true, _) => *end = 0,
        (false, -1) => *end = (*end).min(value / -step + 1),
        (false, _) => {}
    }
}

/// Of `count` blocks in a row, those in which no edge's value is negative, given the values in the
/// first.
#[inline(always)]
fn candidates(edges: &[Edge; 3], values: [i64; 3], count: i32) -> std::ops::Range<i32> {
    let (mut first, mut end) = (0, i64::from(count));
    for (edge, value) in edges.iter().zip(values) {
        narrow((&mut first, &mut end), value, i64::from(BLOCK * edge.a));
    }
    first.min(end) as i32..end as i32
}

/// The pixels of a row, within some bounds, whose centres a primitive covers.
#[inline(always)]
pub(crate) fn span(primitive: &Primitive, bounds: Rect, y: i32) -> std::ops::Range<i32> {
    let (mut first, mut end) = (0, i64::from(bounds.high[0] - bounds.low[0]));
    let centre = |at: i32| i64::from(at * PIXEL + PIXEL / 2);
    for edge in &primitive.edges {
        let value =
            edge.c + i64::from(edge.a) * centre(bounds.low[0]) + i64::from(edge.b) * centre(y);
        narrow(
            (&mut first, &mut end),
            value,
            i64::from(edge.a) * i64::from(PIXEL),
        );
    }
    bounds.low[0] + first.min(end) as i32..bounds.low[0] + end as i32
}

/// Gives `visit` the low corner and the samples of each block within an area in which a primitive
/// covers some.
#[inline(always)]
pub(crate) fn try_each_block<const AVX2: bool, const SAMPLES: usize, E>(
    isa: Isa<AVX2>,
    primitive: &Primitive,
    (area, pattern): (Rect, &Pattern),
    mut visit: impl FnMut([i32; 2], Tiles<SAMPLES>) -> Result<(), E>,
) -> Result<(), E> {
    let bounds = primitive.bounds.intersect(area);
    let (left, mut y) = (bounds.low[0] & !1, bounds.low[1] & !1);
    let (edges, mut row) = Edges::new(isa, &primitive.edges, pattern, [left, y]);
    if bounds.high[0] <= left + BLOCK && bounds.high[1] <= y + BLOCK {
        let tiles = edges.block((bounds, [left, y]), row, true);
        return match tiles.is_empty() {
            true => Ok(()),
            false => visit([left, y], tiles),
        };
    }
    // How far each edge can rise and fall in a block.
    let [mut rise, mut fall] = [[0; 3]; 2];
    for (index, edge) in primitive.edges.iter().enumerate() {
        let (a, b) = (i64::from(edge.a), i64::from(edge.b));
        let margin = i64::from(SAMPLES > 1) * (a.abs() + b.abs() + 1) / 2;
        rise[index] = i64::from(BLOCK - 1) * (a.max(0) + b.max(0)) + margin;
        fall[index] = i64::from(BLOCK - 1) * (a + b) - rise[index];
    }
    let sum = |a: [i64; 3], b: [i64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
    let any_negative = |[a, b, c]: [i64; 3]| a | b | c < 0;
    let [first, second, third] = &primitive.edges;
    let across = [first.a, second.a, third.a];
    let up = [first.b, second.b, third.b];
    let steps = |[a, b, c]: [i32; 3], pixels: i32| {
        let times = |slope: i32| i64::from(slope) * i64::from(pixels);
        [times(a), times(b), times(c)]
    };
    let count = (bounds.high[0] - left + BLOCK - 1) / BLOCK;
    while y < bounds.high[1] {
        let blocks = match count {
            ..WIDE => 0..count,
            _ => candidates(&primitive.edges, sum(row, rise), count),
        };
        // In a long row it pays to solve for the blocks that are wholly covered, too.
        let whole = match blocks.len() {
            LONG.. if y >= bounds.low[1] && y + BLOCK <= bounds.high[1] => {
                let inner = candidates(
                    &primitive.edges,
                    sum(row, fall),
                    (bounds.high[0] - left) / BLOCK,
                );
                inner.start.max(i32::from(left < bounds.low[0]))..inner.end
            }
            _ => 0..0,
        };
        for number in blocks {
            let at = [left + BLOCK * number, y];
            let mut tiles = Tiles([u64::MAX; SAMPLES]);
            if !whole.contains(&number) {
                let corner = sum(row, steps(across, BLOCK * number));
                if any_negative(sum(corner, rise)) {
                    continue;
                }
                let is_crossed = any_negative(sum(corner, fall));
                let is_within = |axis: usize| {
                    at[axis] >= bounds.low[axis] && at[axis] + BLOCK <= bounds.high[axis]
                };
                if is_crossed || !is_within(0) || !is_within(1) {
                    tiles = edges.block((bounds, at), corner, is_crossed);
                }
            }
            if !tiles.is_empty() {
                visit(at, tiles)?;
            }
        }
        row = sum(row, steps(up, BLOCK));
        y += BLOCK;
    }
    Ok(())
}
