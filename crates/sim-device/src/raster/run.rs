//! Lanes that lie in one primitive, and the weights of its vertices at each.

use std::convert::identity;

use sim_runtime::{Isa, LANES, Row, Vector};

use super::input::Place;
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

    /// [`Self::weights`] for each vector of the lower or upper half. They have two sets of x and two of y.
    #[inline(always)]
    pub fn weights_of_half<const AVX2: bool>(
        &self,
        isa: Isa<AVX2>,
        half: usize,
    ) -> [[Vector<AVX2>; 2]; 4] {
        let (primitive, mut all) = (self.first.primitive, [[isa.splat(0); 2]; 4]);
        let ([second, third], reciprocal) = (primitive.weights, primitive.reciprocal);
        let along = identity(
            #[inline(always)]
            |axis: usize, vector: usize| {
                isa.floats(LANE_DISTANCES[axis].as_chunks().0[vector])
                    .fadd(isa.fsplat(self.corner[axis]))
            },
        );
        let at = identity(
            #[inline(always)]
            |own: Gradient, index: usize| {
                let (x, y) = (along(0, index & 2), along(1, 4 * half + (index & 1)));
                x.fma(
                    isa.fsplat(own.dx),
                    y.fma(isa.fsplat(own.dy), isa.fsplat(own.origin)),
                )
            },
        );
        for (index, both) in all.iter_mut().enumerate() {
            *both = [at(second, index), at(third, index)];
        }
        if primitive.perspective.is_some() {
            for (index, both) in all.iter_mut().enumerate() {
                let w = isa.fsplat(1.0).fdiv(at(reciprocal, index));
                *both = [both[0].fmul(w), both[1].fmul(w)];
            }
        }
        all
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

#[inline(always)]
pub(super) fn lanes<const N: usize>(row: &mut Row, start: usize) -> &mut [u32] {
    &mut row.0[start..start + N]
}

/// Computes a vector's values before it stores any, or the compiler would fear that they overlap.
#[inline(always)]
pub(super) fn store<const N: usize>(target: &mut [u32], value: impl Fn(usize) -> f32) {
    let (target, step) = (&mut target[..N], N.min(16));
    for part in 0..N / step {
        let mut words = [0; 16];
        for (lane, word) in words[..step].iter_mut().enumerate() {
            *word = value(part * step + lane).to_bits();
        }
        target[part * step..][..step].copy_from_slice(&words[..step]);
    }
}
