//! Fills the inputs that do not lie where their fragment is shaded: `centroid` inputs, and the
//! [`interpolant`]s from which a shader computes `interpolateAt*`.

use nir_core::{Interpolation, interpolant};
use sim_runtime::{LANES, Simd, Wave};

use super::footprint::Footprint;
use super::input::{Input, Place};
use super::patch::Patch;
use super::primitive::*;
use super::tiles::LANE_DISTANCES;
use crate::geometry::Vertices;
use crate::texels::HALF;
use crate::texels::codec::narrow_halves;

pub(super) struct OffCentre {
    /// Each with the interpolant that it takes.
    pub inputs: Vec<(Input, u32)>,
    /// Without it, the centroid and every sample are at the centre.
    pub multisample: bool,
}

/// In pixels from the centre, along one axis.
#[inline(always)]
fn sample_shift(sample: u32, axis: usize) -> f32 {
    SAMPLE_OFFSETS[sample as usize % 4][axis] as f32 / PIXEL as f32
}

/// The centre if all of a pixel's samples are covered, or none. Otherwise the first one that is.
#[inline(always)]
fn centroid_shift(samples: u8, axis: usize) -> f32 {
    match samples {
        0 | 15 => 0.0,
        _ => sample_shift(samples.trailing_zeros(), axis),
    }
}

/// One interpolant of an input with these values at the vertices, at distances from the low corner
/// of the primitive's bounds.
#[inline(always)]
fn evaluate<const N: usize>(
    (primitive, interpolation): (&Primitive, Interpolation),
    (values, element): ([f32; 3], u32),
    [x, y]: &[[f32; N]; 2],
) -> [u32; N] {
    let one = Gradient {
        origin: 1.0,
        ..Gradient::default()
    };
    let (divisor, scales) = match primitive.perspective {
        Some(w) if interpolation == Interpolation::NoPerspective => (one, w),
        Some(_) => (primitive.reciprocal, [1.0; 2]),
        None => (one, [1.0; 2]),
    };
    let axis_in = |pair: [u32; 2]| pair.iter().position(|&own| own == element);
    let (perspective, slope) = (
        axis_in(interpolant::PERSPECTIVE),
        axis_in(interpolant::SLOPE),
    );
    let along = |own: Gradient| [own.dx, own.dy][perspective.or(slope).unwrap_or(0)];
    let (weights, rise) = (primitive.weights, along(divisor));
    let rises = [along(weights[0]) * scales[0], along(weights[1]) * scales[1]];
    let (to_second, to_third) = (values[1] - values[0], values[2] - values[0]);
    let mut words = [0; N];
    for (lane, word) in words.iter_mut().enumerate() {
        let (x, y) = (x[lane], y[lane]);
        let w = 1.0 / divisor.at(x, y);
        let (s, t) = (
            weights[0].at(x, y) * scales[0] * w,
            weights[1].at(x, y) * scales[1] * w,
        );
        let (s, t, start) = match slope {
            // The quotient rule.
            Some(_) => ((rises[0] - s * rise) * w, (rises[1] - t * rise) * w, 0.0),
            None => (s, t, values[0]),
        };
        let value = s.mul_add(to_second, t.mul_add(to_third, start));
        *word = if perspective.is_some() {
            rise * w
        } else {
            value
        }
        .to_bits();
    }
    words
}

/// The words of one interpolant of an input.
#[inline(always)]
fn words<const N: usize>(
    &(ref input, element): &(Input, u32),
    (primitive, vertices): (&Primitive, &Vertices),
    distances: &[[f32; N]; 2],
) -> [u32; N] {
    let Some(source) = input.sources[usize::from(!primitive.front)] else {
        return [0; N];
    };
    let (at, [a, b, c]) = (
        |vertex| input.at(vertices.get(vertex), source),
        primitive.source.vertices,
    );
    let mut bits = match input.interpolation {
        Interpolation::Flat => [at(primitive.source.provoking); 3],
        _ => [at(a), at(b), at(c)],
    };
    if bits == [bits[0]; 3] {
        let gradients = [interpolant::SLOPE, interpolant::PERSPECTIVE];
        return [if gradients.as_flattened().contains(&element) {
            0
        } else {
            bits[0]
        }; N];
    } else if input.is_half {
        bits = bits.map(|half| HALF.decode(half.into()));
    }
    let values = (zerocopy::transmute!(bits), element);
    let mut words = evaluate((primitive, input.interpolation), values, distances);
    if input.is_half {
        narrow_halves(&mut words);
    }
    words
}

impl OffCentre {
    #[inline(never)]
    pub fn fill(&self, patch: &Patch, vertices: &Vertices, place: &Place, wave: &mut Wave) {
        Simd::preferred().run(
            #[inline(always)]
            || match patch.footprint() {
                Footprint::Block(_) => self.fill_run::<LANES>((patch, 0), vertices, place, wave),
                Footprint::Quads(quads) => {
                    for index in 0..quads.len() {
                        self.fill_run::<4>((patch, index), vertices, place, wave);
                    }
                }
            },
        )
    }

    /// Fills `N` lanes from the quad with this number on.
    #[inline(always)]
    fn fill_run<const N: usize>(
        &self,
        (patch, index): (&Patch, usize),
        vertices: &Vertices,
        place: &Place,
        wave: &mut Wave,
    ) {
        let (quad, mut known, mut distances) = (patch.quads[index], None, [[0.0; N]; 2]);
        for entry in &self.inputs {
            let element = Some(entry.1).filter(|_| self.multisample);
            if known.replace(element) != Some(element) {
                for (axis, distances) in distances.iter_mut().enumerate() {
                    let corner = place.distance(quad)[axis];
                    for (lane, distance) in distances.iter_mut().enumerate() {
                        let shift = match element {
                            Some(interpolant::CENTROID) => {
                                centroid_shift(patch.rasterized.lane(4 * index + lane), axis)
                            }
                            Some(own @ interpolant::FIRST_SAMPLE..) => {
                                sample_shift(own - interpolant::FIRST_SAMPLE, axis)
                            }
                            _ => 0.0,
                        };
                        *distance = corner + LANE_DISTANCES[axis][lane] + shift;
                    }
                }
            }
            wave.inputs[entry.0.word].0[4 * index..][..N].copy_from_slice(&words(
                entry,
                (quad.primitive, vertices),
                &distances,
            ));
        }
    }
}
