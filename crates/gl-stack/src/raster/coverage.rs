//! Finds the samples that a primitive covers, in blocks of 8x8 pixels.
//!
//! Bit `n` of a block's mask is the pixel whose x has the even bits of `n` and whose y has the odd
//! ones. So each four bits are a quad, and each sixteen a square.

use sim_runtime::LANES;

use super::primitive::{Edge, PIXEL, Primitive};
use crate::limits::SUBPIXEL_BITS;
use crate::pixels::Rect;

const BLOCK: i32 = 8;

/// The x and the y of each lane in a block.
pub(super) static LANE_POSITIONS: [[i32; LANES]; 2] = {
    let mut positions = [[0; LANES]; 2];
    let mut lane = 0;
    while lane < LANES {
        positions[0][lane] = (lane & 1 | lane >> 1 & 2 | lane >> 2 & 4) as i32;
        positions[1][lane] = (lane >> 1 & 1 | lane >> 2 & 2 | lane >> 3 & 4) as i32;
        lane += 1;
    }
    positions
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
    // An edge changes by less than 2^28 within a block, so clamping keeps every sign.
    let corner = corner.map(|value| value.clamp(-1 << 30, 1 << 30) as i32);
    let mut halves = [0u32; 2];
    for (half, outside) in halves.iter_mut().enumerate() {
        for bit in 0..32 {
            let (x, y) = (
                LANE_POSITIONS[0][32 * half + bit],
                LANE_POSITIONS[1][32 * half + bit],
            );
            let value = |edge: usize| {
                corner[edge]
                    .wrapping_add(edges[edge].a.wrapping_mul(x))
                    .wrapping_add(edges[edge].b.wrapping_mul(y))
            };
            *outside |= ((value(0) | value(1) | value(2)) >> 31) as u32 & 1 << bit;
        }
    }
    !(u64::from(halves[0]) | u64::from(halves[1]) << 32)
}

/// The blocks of a primitive that have a covered sample: each one's low corner and mask.
pub(super) struct Blocks {
    bounds: Rect,
    /// In units of pixels: the sample of pixel (x, y) is inside if `a * x + b * y + c >= 0`.
    edges: [Edge; 3],
    /// How far each edge can rise and fall within a block.
    rise: [i64; 3],
    fall: [i64; 3],
    next: [i32; 2],
}

impl Blocks {
    /// Those within an area, for the sample at an offset from each pixel's centre.
    #[inline(always)]
    pub fn new(primitive: &Primitive, area: Rect, [x, y]: [i32; 2]) -> Self {
        let bounds = primitive.bounds.intersect(area);
        let edges = primitive.edges.map(|edge| {
            let to_sample = i64::from(edge.a) * i64::from(PIXEL / 2 + x)
                + i64::from(edge.b) * i64::from(PIXEL / 2 + y);
            Edge {
                c: (edge.c + to_sample) >> SUBPIXEL_BITS,
                ..edge
            }
        });
        let reach = i64::from(BLOCK - 1);
        Self {
            bounds,
            edges,
            rise: edges.map(|edge| reach * i64::from(edge.a.max(0) + edge.b.max(0))),
            fall: edges.map(|edge| reach * i64::from(edge.a.min(0) + edge.b.min(0))),
            next: bounds.low.map(|at| at & !1),
        }
    }
}

impl Iterator for Blocks {
    type Item = ([i32; 2], u64);

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        while self.next[1] < self.bounds.high[1] {
            let [x, y] = self.next;
            self.next = if x + BLOCK < self.bounds.high[0] {
                [x + BLOCK, y]
            } else {
                [self.bounds.low[0] & !1, y + BLOCK]
            };
            let at = |edge: &Edge| {
                i64::from(edge.a) * i64::from(x) + i64::from(edge.b) * i64::from(y) + edge.c
            };
            let corner = [at(&self.edges[0]), at(&self.edges[1]), at(&self.edges[2])];
            let any_negative = |change: &[i64; 3]| {
                (corner[0] + change[0]) | (corner[1] + change[1]) | (corner[2] + change[2]) < 0
            };
            if any_negative(&self.rise) {
                continue;
            }
            let mut mask = within(self.bounds, 0, x) & within(self.bounds, 1, y);
            if any_negative(&self.fall) {
                mask &= inside(&self.edges, corner);
            }
            if mask != 0 {
                return Some(([x, y], mask));
            }
        }
        None
    }
}
