//! The level of detail, and the levels and filter that it chooses.

use crate::{Filter, LookupPlan, Sampler};

/// The largest sum of biases, as `GL_MAX_TEXTURE_LOD_BIAS` reports it.
const MAX_BIAS: f32 = 16.0;

/// The base-2 logarithm of the longer of two steps, given their squared lengths in texels.
/// It is exact for powers of two, and otherwise within 1e-5.
#[inline(always)]
pub(super) fn level_of_detail(x_squared: f32, y_squared: f32) -> f32 {
    let bits = if x_squared > y_squared {
        x_squared
    } else {
        y_squared
    }
    .to_bits();
    let exponent = (bits >> 23 & 0xff) as i32 - 127;
    let u = f32::from_bits(bits & 0x7f_ffff | 0x3f80_0000) - 1.0;
    let ([a, b, c, d, e], square) = (LookupPlan::HALF_LOGARITHM, u * u);
    // The terms go in pairs, since the choice of a level waits for the result.
    let upper = u.mul_add(e, d).mul_add(square, u.mul_add(c, b));
    upper.mul_add(square, u.mul_add(a, exponent as f32 * 0.5))
}

/// A base-2 logarithm that is exact for powers of two, and linear between them.
pub(super) fn linear_logarithm(x: f32) -> f32 {
    (x.to_bits() as i32 - 0x3f80_0000) as f32 / 8_388_608.0
}

/// The same, from the bits of `x` rounded to a float.
pub(super) fn rounded_logarithm(x: f32) -> f32 {
    (x.to_bits() as f32 - 1f32.to_bits() as f32) / 8_388_608.0
}

/// The base-2 logarithm of `x` rounded to 8 bits of mantissa.
pub(super) fn stepped_logarithm(x: f32) -> f32 {
    let steps = ((x.to_bits() & 0x7f_ffff) + (1 << 14)) >> 15;
    let exponent = (x.to_bits() >> 23 & 0xff) as i32 - 127;
    exponent as f32 + libm::log2(1.0 + f64::from(steps) / 256.0) as f32
}

/// Clamps without a panic for crossed bounds, and makes NaN the lower one.
#[inline(always)]
pub(super) fn clamp(value: f32, low: f32, high: f32) -> f32 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

/// What one lookup reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Levels {
    pub filter: Filter,
    /// The level, counted from the base, in 256ths. The fraction is the next level's weight.
    pub position: u32,
}

impl Sampler {
    #[inline(always)]
    pub(super) fn biased(&self, lod: f32, shader_bias: f32) -> f32 {
        lod + clamp(self.lod_bias + shader_bias, -MAX_BIAS, MAX_BIAS)
    }

    #[inline(always)]
    pub(super) fn choose_levels(&self, biased_lod: f32, last_level: usize) -> Levels {
        let lod = clamp(biased_lod, self.min_lod, self.max_lod);
        let filter = if lod > 0.0 {
            self.min_filter
        } else {
            self.mag_filter
        };
        let level = clamp(lod, 0.0, last_level as f32);
        let position = match self.mip_filter {
            Some(Filter::Linear) => (level * 256.0).round_ties_even(),
            _ => (level - 0.5).ceil() * 256.0,
        };
        Levels {
            filter,
            position: small_integer(position) as u32,
        }
    }
}

/// Converts a whole number below 2^22 in magnitude. Unlike `as`, it is cheap in a vector.
#[inline(always)]
pub(super) fn small_integer(whole: f32) -> i32 {
    const SHIFTER: f32 = 12_582_912.0;
    (whole + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits()) as i32
}
