//! The reciprocal of NVIDIA's special function unit.
//!
//! The upper 7 bits of the mantissa choose a quadratic in the other 16. The coefficients have 26, 16
//! and 10 fractional bits, and follow from the method of Piñeiro, Oberman, Muller and Bruguera,
//! "High-speed function approximation using a minimax quadratic interpolator" (2005).

use std::sync::LazyLock;

const SEGMENTS: usize = 128;

/// What the unit adds before it truncates, in units of the sum's last place.
const BIAS: u64 = 0x67e7 << 17;

/// `c0 - c1 * x + c2 * x^2` for each segment.
static COEFFICIENTS: LazyLock<[[u64; 3]; SEGMENTS]> = LazyLock::new(|| std::array::from_fn(fit));

/// Rounds each coefficient in turn, and lets the next make up for that.
fn fit(segment: usize) -> [u64; 3] {
    let width = 1.0 / SEGMENTS as f64;
    let (start, radius) = (1.0 + segment as f64 * width, width / 2.0);
    // The Taylor series about the middle, with the third and fourth powers economized.
    let inverse = 1.0 / (start + radius);
    let (square, spread) = (inverse * inverse, radius * radius * inverse * inverse);
    let curve = square * inverse * (1.0 + spread);
    let slope = square * (1.0 + 0.75 * spread) + curve * width;

    let c1 = (slope * 65536.0).round();
    let c2 = ((curve + (c1 / 65536.0 - slope) / width) * 1024.0).round();
    let rests = (0..=256).map(|step| {
        let x = f64::from(step) / 256.0 * width;
        1.0 / (start + x) + c1 / 65536.0 * x - c2 / 1024.0 * x * x
    });
    let (least, most) = rests.fold((1.0_f64, 0.0_f64), |(least, most), rest| {
        (least.min(rest), most.max(rest))
    });
    let c0 = (least.midpoint(most) * f64::from(1 << 26)).round() - 1.0;
    [c0, c1, c2].map(|coefficient| coefficient as u64)
}

/// The square from a multiplier that leaves out the partial products below column 19.
fn truncated_square(x: u64) -> u64 {
    let dropped = (0..10).filter(|bit| x >> bit & 1 == 1).map(|bit| {
        let with_higher_bits = (x >> (bit + 1)) << (2 * bit + 2);
        (1 << (2 * bit)) + with_higher_bits % (1 << 19)
    });
    x * x - dropped.sum::<u64>()
}

/// `1 / x`, within 1 ULP, and exact for a power of two.
pub(in crate::alu) fn reciprocal(x: f32) -> f64 {
    if !x.is_normal() {
        return 1.0 / f64::from(x);
    }
    let bits = x.to_bits();
    let [c0, c1, c2] = COEFFICIENTS[(bits >> 16) as usize % SEGMENTS];
    let rest = u64::from(bits & 0xffff);
    let sum = (c0 << 30) - ((c1 * rest) << 17) + c2 * (truncated_square(rest << 1) >> 2) + BIAS;
    let excess = 64 - sum.leading_zeros() - 24;
    let exponent = excess as i32 - 56 + 127 - (bits >> 23 & 0xff) as i32;
    crate::float::ldexp((sum >> excess) as f64, exponent).copysign(x.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_within_one_ulp_and_exact_for_powers_of_two() {
        for x in (0x3f80_0000..0x4000_0000).step_by(37).map(f32::from_bits) {
            let error = (reciprocal(x) - 1.0 / f64::from(x)).abs();
            assert!(error < f64::from(f32::EPSILON) / 2.0, "{x}");
        }
        for x in [1.0, -2.0, 0.125, 2f32.powi(100)] {
            assert_eq!(reciprocal(x), 1.0 / f64::from(x));
        }
    }
}
