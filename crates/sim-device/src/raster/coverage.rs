//! Finds the samples that a primitive covers, in blocks of 8x8 pixels.
//!
//! Bit `n` of a block's mask is the pixel whose x has the even bits of `n` and whose y has the odd
//! ones. So each four bits are a quad, and each sixteen a square.

use sim_runtime::LANES;
use wide::i32x4;

use super::primitive::{Edge, PIXEL, Primitive};
use crate::limits::SUBPIXEL_BITS;
use crate::texels::Rect;

const BLOCK: i32 = 8;

/// The x and the y of each lane in a block.
pub(crate) static LANE_POSITIONS: [[i32; LANES]; 2] = {
    let mut positions = [[0; LANES]; 2];
    let mut lane = 0;
    while lane < LANES {
        positions[0][lane] = (lane & 1 | lane >> 1 & 2 | lane >> 2 & 4) as i32;
        positions[1][lane] = (lane >> 1 & 1 | lane >> 2 & 2 | lane >> 3 & 4) as i32;
        lane += 1;
    }
    positions
};

/// The same as floats.
pub(crate) static LANE_DISTANCES: [[f32; LANES]; 2] = {
    let mut distances = [[0.0; LANES]; 2];
    let mut index = 0;
    while index < 2 * LANES {
        distances[index % 2][index / 2] = LANE_POSITIONS[index % 2][index / 2] as f32;
        index += 1;
    }
    distances
};

/// The number of each quad of a block, by its row and its column.
pub(crate) const QUAD_NUMBERS: [[usize; 4]; 4] =
    [[0, 1, 4, 5], [2, 3, 6, 7], [8, 9, 12, 13], [10, 11, 14, 15]];

/// The pixels of the lower half of a block, row by row: the bit of each one's lane.
pub(crate) static BITS_BY_ROWS: [u32; LANES / 2] = {
    let mut bits = [0; LANES / 2];
    let mut lane = 0;
    while lane < LANES / 2 {
        bits[(LANE_POSITIONS[1][lane] * BLOCK + LANE_POSITIONS[0][lane]) as usize] = 1 << lane;
        lane += 1;
    }
    bits
};

/// The x and the y of the same pixels.
pub(crate) static DISTANCES_BY_ROWS: [[f32; LANES / 2]; 2] = {
    let mut distances = [[0.0; LANES / 2]; 2];
    let mut index = 0;
    while index < LANES / 2 {
        (distances[0][index], distances[1][index]) = ((index % 8) as f32, (index / 8) as f32);
        index += 1;
    }
    distances
};

/// For x and y, the lanes that lie below each coordinate from 0 to 8.
static BELOW: [[u64; 9]; 2] = {
    let mut masks = [[0; 9]; 2];
    let mut index = 0;
    while index < 2 * 9 * LANES {
        let (axis, limit, lane) = (index % 2, index / 2 % 9, index / 18);
        masks[axis][limit] |= ((LANE_POSITIONS[axis][lane] < limit as i32) as u64) << lane;
        index += 1;
    }
    masks
};

/// The lanes of the block at `start` that lie within the bounds along one axis.
#[inline(always)]
fn within(bounds: Rect, axis: usize, start: i32) -> u64 {
    let below = |limit: i32| BELOW[axis][(limit - start).clamp(0, BLOCK) as usize];
    below(bounds.high[axis]) & !below(bounds.low[axis])
}

/// The lanes where no edge is negative, given each one's value at the block's first pixel.
#[inline(always)]
fn inside(edges: &[Edge; 3], corner: [i64; 3]) -> u64 {
    let [mut values, mut across, mut up] = [[i32x4::ZERO; 3]; 3];
    for (index, edge) in edges.iter().enumerate() {
        // An edge changes by less than 2^28 within a block, so clamping keeps every sign.
        let first = i32x4::splat(corner[index].clamp(-1 << 30, 1 << 30) as i32);
        let (a, b) = (i32x4::splat(edge.a), i32x4::splat(edge.b));
        values[index] = first
            + (a & i32x4::from_array([0, -1, 0, -1]))
            + (b & i32x4::from_array([0, 0, -1, -1]));
        (across[index], up[index]) = (a + a, b + b);
    }
    let add = |a: [i32x4; 3], b: [i32x4; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
    let mut outside = 0;
    for row in &QUAD_NUMBERS {
        let mut here = values;
        for number in row {
            outside |= u64::from((here[0] | here[1] | here[2]).to_bitmask()) << (4 * number);
            here = add(here, across);
        }
        values = add(values, up);
    }
    !outside
}

/// Gives `visit` the low corner and the mask of each block within an area in which a primitive covers
/// a sample. That lies at an offset from each pixel's centre.
#[inline(always)]
pub(crate) fn try_each_block<E>(
    primitive: &Primitive,
    area: Rect,
    offset: [i32; 2],
    mut visit: impl FnMut([i32; 2], u64) -> Result<(), E>,
) -> Result<(), E> {
    let (bounds, edges) = (primitive.bounds.intersect(area), &primitive.edges);
    let (left, mut y) = (bounds.low[0] & !1, bounds.low[1] & !1);
    // Each edge in units of pixels at the first block.
    let mut row = [0; 3];
    for (value, edge) in row.iter_mut().zip(edges) {
        let sample = |pixel: i32, axis: usize| i64::from(pixel * PIXEL + PIXEL / 2 + offset[axis]);
        *value = (edge.c + i64::from(edge.a) * sample(left, 0) + i64::from(edge.b) * sample(y, 1))
            >> SUBPIXEL_BITS;
    }
    if bounds.high[0] <= left + BLOCK && bounds.high[1] <= y + BLOCK {
        return match within(bounds, 0, left) & within(bounds, 1, y) & inside(edges, row) {
            0 => Ok(()),
            mask => visit([left, y], mask),
        };
    }
    // How far each can rise and fall in a block.
    let [mut rise, mut fall] = [[0; 3]; 2];
    for (index, edge) in edges.iter().enumerate() {
        let (a, b) = (i64::from(edge.a), i64::from(edge.b));
        rise[index] = i64::from(BLOCK - 1) * (a.max(0) + b.max(0));
        fall[index] = i64::from(BLOCK - 1) * (a + b) - rise[index];
    }
    while y < bounds.high[1] {
        let (rows, mut corner, mut x) = (within(bounds, 1, y), row, left);
        while x < bounds.high[0] {
            let any_negative = |change: &[i64; 3]| {
                (corner[0] + change[0]) | (corner[1] + change[1]) | (corner[2] + change[2]) < 0
            };
            if !any_negative(&rise) {
                let mut mask = rows;
                if x < bounds.low[0] || x + BLOCK > bounds.high[0] {
                    mask &= within(bounds, 0, x);
                }
                if any_negative(&fall) {
                    mask &= inside(edges, corner);
                }
                if mask != 0 {
                    visit([x, y], mask)?;
                }
            }
            (0..3).for_each(|index| corner[index] += i64::from(BLOCK * edges[index].a));
            x += BLOCK;
        }
        (0..3).for_each(|index| row[index] += i64::from(BLOCK * edges[index].b));
        y += BLOCK;
    }
    Ok(())
}
