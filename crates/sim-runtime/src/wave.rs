//! The unit of work that the fixed-function stages hand to an engine.

use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The lanes of a [`Wave`].
pub const LANES: usize = 64;

/// One 32-bit word for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C, align(64))]
pub struct Row(pub [u32; LANES]);

impl Row {
    /// Zero in every lane.
    pub const ZERO: Self = Self([0; LANES]);
}

/// Up to [`LANES`] invocations. Bit `n` of each mask is lane `n`.
///
/// In a fragment shader, every four lanes are a 2x2 quad: bit 0 of a lane's number is its x in
/// the quad, and bit 1 its y.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wave {
    /// One row for each input word, system values included. An engine leaves them as they are.
    pub inputs: Vec<Row>,
    /// One row for each output word. The lanes that are not active hold anything afterwards.
    pub outputs: Vec<Row>,
    /// The lanes that execute, helpers included.
    pub active: u64,
    /// The active lanes that run only for their neighbours' derivatives. They write no memory,
    /// and their atomics give 0. An engine adds the lanes that discard.
    pub helpers: u64,
}

/// The lanes whose bits are set in `mask`, lowest first.
pub fn lanes(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}
