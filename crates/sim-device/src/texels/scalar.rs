//! Single numbers and their bits.

use nir_core::{Base, Scalar};
use sim_runtime::{Channel, Encoding};

pub(crate) const HALF: Channel = Channel::new(Encoding::Float, 0, 16);

/// The number that a scalar's bits stand for.
pub fn decode_scalar(scalar: Scalar, bits: u64) -> f64 {
    match (scalar.base, scalar.bits) {
        (Base::Float, 64) => f64::from_bits(bits),
        (Base::Float, 16) => f32::from_bits(HALF.decode(bits.into())).into(),
        (Base::Float, _) => f32::from_bits(bits as u32).into(),
        (Base::Int, size) => ((bits << (64 - size)) as i64 >> (64 - size)) as f64,
        (Base::Uint, 64) => bits as f64,
        (Base::Uint | Base::Bool, _) => (bits as u32).into(),
    }
}

/// A number as a scalar's bits. Integers wrap.
#[inline]
pub fn encode_scalar(scalar: Scalar, number: f64) -> u64 {
    match (scalar.base, scalar.bits) {
        (Base::Float, 64) => number.to_bits(),
        (Base::Float, 16) => HALF.encode((number as f32).to_bits()) as u64,
        (Base::Float, _) => (number as f32).to_bits().into(),
        (Base::Bool, _) => (number != 0.0).into(),
        (Base::Int | Base::Uint, bits) => number as i64 as u64 & (u64::MAX >> (64 - bits)),
    }
}
