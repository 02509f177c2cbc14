//! Anisotropic filtering: the mean of lookups along the longer axis of a pixel's footprint, in the
//! level that suits their distance (OpenGL 4.6, section 8.14.1).

use nir_core::methods::LevelOfDetail;

use super::filter::Lookup;
use super::level::{clamp, level_of_detail};
use crate::Texel;

impl Lookup<'_> {
    /// `tap` filters at a lookup's position, with a level of detail that has no bias yet.
    pub fn anisotropic(
        &self,
        most: u8,
        gradients: [[f32; 3]; 2],
        tap: impl Fn(&Self, f32) -> Texel,
    ) -> Texel {
        let [x, y] = self.steps(LevelOfDetail::Standard, gradients);
        let (way, longer, shorter) = if y < x {
            (gradients[0], x, y)
        } else {
            (gradients[1], y, x)
        };
        // Taps that lie less than a texel apart would add nothing.
        let ratio = (longer / clamp(shorter, 1.0, f32::MAX)).sqrt();
        let count = clamp(ratio, 1.0, most.into()).round_ties_even();
        let distance = longer / (count * count);
        let (lod, mut mean) = (level_of_detail(distance, distance), [0f32; 4]);
        for number in (0..count as u8).map(f32::from) {
            let (share, mut moved) = ((number + 0.5) / count - 0.5, *self);
            if count > 1.0 {
                moved.position =
                    std::array::from_fn(|axis| way[axis].mul_add(share, self.position[axis]));
            }
            // A running mean keeps a flat colour as it is.
            for (mean, own) in mean.iter_mut().zip(tap(&moved, lod).map(f32::from_bits)) {
                *mean = if number == 0.0 || own == *mean {
                    own
                } else {
                    *mean + (own - *mean) / (number + 1.0)
                };
            }
        }
        mean.map(f32::to_bits)
    }
}
