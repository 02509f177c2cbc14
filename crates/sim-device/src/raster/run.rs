//! Lanes that lie in one primitive, and the weights of its vertices at each.

use sim_runtime::{LANES, Row, with_isa};

use super::input::Place;
use super::patch::Patch;
use super::primitive::{Gradient, Quad};
use super::tiles::LANE_DISTANCES;

/// `N` lanes of one primitive.
#[derive(Clone, Copy)]
pub(super) struct Run<'a, const N: usize> {
    pub first: Quad<'a>,
    /// The first lane.
    pub start: usize,
    /// Each lane's distance from the low corner of the bounds is its entry plus `corner`.
    pub x: &'a [f32; N],
    pub y: &'a [f32; N],
    pub corner: [f32; 2],
}

impl<'a> Run<'a, LANES> {
    #[inline(always)]
    pub fn of_block(first: Quad<'a>, place: &Place) -> Self {
        let (corner, shift) = (place.distance(first), first.shift());
        Self {
            first,
            start: 0,
            x: &LANE_DISTANCES[0],
            y: &LANE_DISTANCES[1],
            corner: [corner[0] + shift[0], corner[1] + shift[1]],
        }
    }
}

impl<const N: usize> Run<'_, N> {
    #[inline(always)]
    pub fn at(&self, gradient: Gradient, lane: usize) -> f32 {
        gradient.at(self.x[lane] + self.corner[0], self.y[lane] + self.corner[1])
    }

    /// Those of the second and third vertex.
    #[inline(always)]
    pub fn weights(&self) -> [[f32; N]; 2] {
        let (primitive, [mut s, mut t]) = (self.first.primitive, [[0.0; N]; 2]);
        let ([second, third], reciprocal) = (primitive.weights, primitive.reciprocal);
        if primitive.perspective.is_some() {
            for lane in 0..N {
                let w = 1.0 / self.at(reciprocal, lane);
                (s[lane], t[lane]) = (self.at(second, lane) * w, self.at(third, lane) * w);
            }
        } else {
            for lane in 0..N {
                (s[lane], t[lane]) = (self.at(second, lane), self.at(third, lane));
            }
        }
        [s, t]
    }
}

/// [`Run::weights`] for each patch that is a block. Its vectors have two sets of x, and four of y.
pub(super) fn weigh_blocks(patches: &[Patch], place: &Place, weights: &mut [[Row; 2]]) {
    with_isa!(
        |isa| for (patch, [s, t]) in patches.iter().zip(weights).filter(|own| own.0.is_block) {
            let Run {
                first: Quad { primitive, .. },
                corner,
                ..
            } = Run::of_block(patch.quads[0], place);
            let along = |axis: usize, vector: usize| {
                isa.floats(LANE_DISTANCES[axis].as_chunks().0[vector])
                    .fadd(isa.fsplat(corner[axis]))
            };
            let ([second, third], reciprocal) = (primitive.weights, primitive.reciprocal);
            let has_perspective = primitive.perspective.is_some();
            let xs = [(0, along(0, 0)), (2, along(0, 2))];
            for left in [0, 1, 4, 5] {
                let y = along(1, left);
                for (right, x) in xs {
                    let at = |own: Gradient| {
                        x.fma(
                            isa.fsplat(own.dx),
                            y.fma(isa.fsplat(own.dy), isa.fsplat(own.origin)),
                        )
                    };
                    let mut both = [at(second), at(third)];
                    if has_perspective {
                        let w = isa.fsplat(1.0).fdiv(at(reciprocal));
                        both = [both[0].fmul(w), both[1].fmul(w)];
                    }
                    both[0].store(s, left + right);
                    both[1].store(t, left + right);
                }
            }
        }
    )
}
