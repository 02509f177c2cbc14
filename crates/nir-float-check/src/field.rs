//! The integers modulo the prime 2^64 - 59, into which every finite float maps.
//!
//! A Mersenne prime would be quicker, but modulo 2^61 - 1 the floats 1 and 2^61 are the same.

use std::ops::{Add, Mul, Neg};
use std::sync::LazyLock;

const PRIME: u64 = u64::MAX - 58;

/// The exponent of the least subnormal double.
const LEAST_EXPONENT: i32 = -1074;

/// Each power of two that a double's last place can have.
static POWERS_OF_TWO: LazyLock<Vec<Residue>> = LazyLock::new(|| {
    let least = Residue(2)
        .inverse()
        .power(LEAST_EXPONENT.unsigned_abs().into());
    std::iter::successors(Some(least), |&power| Some(power + power))
        .take(2048)
        .collect()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Residue(u64);

impl Residue {
    pub const ZERO: Self = Self(0);

    fn reduce(mut wide: u128) -> Self {
        while wide >> 64 != 0 {
            wide = (wide >> 64) * 59 + u128::from(wide as u64);
        }
        Self((wide as u64).checked_sub(PRIME).unwrap_or(wide as u64))
    }

    /// The image of a finite float.
    pub fn of(value: f64) -> Self {
        let (exponent, mantissa) = (
            value.to_bits() >> 52 & 0x7ff,
            value.to_bits() & ((1 << 52) - 1),
        );
        let units = Self(mantissa | u64::from(exponent != 0) << 52);
        let magnitude = units * POWERS_OF_TWO[exponent.saturating_sub(1) as usize];
        if value < 0.0 { -magnitude } else { magnitude }
    }

    fn power(self, exponent: u64) -> Self {
        let bits = (0..u64::BITS - exponent.leading_zeros()).rev();
        bits.fold(Self(1), |result, bit| {
            if exponent >> bit & 1 == 1 {
                result * result * self
            } else {
                result * result
            }
        })
    }

    /// By Fermat's little theorem.
    pub fn inverse(self) -> Self {
        self.power(PRIME - 2)
    }

    /// A stand-in for a function of this number about which nothing is known but its `name`.
    pub fn scramble(self, name: u64) -> Self {
        let stirred = (0..3).fold(
            self.0 ^ name.wrapping_mul(0x9e37_79b9_7f4a_7c15),
            |bits, _| {
                (bits ^ bits >> 31)
                    .wrapping_mul(0xd6e8_feb8_6659_fd93)
                    .wrapping_add(name)
            },
        );
        Self::reduce(stirred.into())
    }
}

impl Add for Residue {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self::reduce(u128::from(self.0) + u128::from(other.0))
    }
}

impl Mul for Residue {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self::reduce(u128::from(self.0) * u128::from(other.0))
    }
}

impl Neg for Residue {
    type Output = Self;

    fn neg(self) -> Self {
        Self::reduce((PRIME - self.0).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_float_arithmetic_carries_over() {
        let of = Residue::of;
        assert_eq!(of(0.75) + of(-2.5), of(-1.75));
        assert_eq!(of(5e-324) * of(2f64.powi(1023)), of(2f64.powi(-51)));
        assert_eq!(of(f64::MAX) + -of(f64::MAX), Residue::ZERO);
        assert_eq!(of(21.0) * of(7.0).inverse(), of(3.0));
        assert_eq!(of(-0.0), Residue::ZERO);
        assert_ne!(of(0.1) + of(0.2), of(0.1 + 0.2));
    }

    #[test]
    fn no_two_powers_of_two_are_alike() {
        let mut powers: Vec<u64> = POWERS_OF_TWO.iter().map(|power| power.0).collect();
        powers.sort_unstable();
        assert!(powers.is_sorted_by(|a, b| a < b));
    }
}
