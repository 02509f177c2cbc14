//! Moves the texels of any quads between a plane and the lanes of a wave.

use sim_runtime::{Row, Rows, Simd};

use super::samples::{gather_samples, scatter_samples};
use crate::raster::footprint::{Footprint, quad_of};
use crate::raster::tiles::Covered;
use crate::texels::Plane;
use crate::texels::codec::with_texel_size;

/// Like `with_texel_size`, but only the commonest size is compiled for each set of instructions.
macro_rules! with_size_in_line {
    ($bytes:expr, $function:ident($($argument:expr),*)) => {
        match $bytes {
            4 => Simd::preferred().run(#[inline(always)] || $function::<4>($($argument),*)),
            bytes => Simd::BASELINE.run(|| with_texel_size!(bytes, $function($($argument),*))),
        }
    };
}

/// Loads a stored texel for each lane. Of a lane's samples, `covered` keeps those that hold it.
pub(super) fn load(target: (&mut Plane, Footprint), covered: &mut Covered, packed: &mut Rows) {
    let bytes = target.0.format.bytes;
    match target.0.samples {
        1 => with_size_in_line!(bytes, gather(target, covered.lanes, packed)),
        _ => covered.samples = with_size_in_line!(bytes, gather_samples(target, covered, packed)),
    }
}

/// Stores each lane's texel in its covered samples, in the order of the quads.
pub(super) fn store(target: (&mut Plane, Footprint), covered: &Covered, packed: &[&Row; 4]) {
    let (bytes, packed) = (
        target.0.format.bytes,
        [packed[0], packed[1], packed[2], packed[3]],
    );
    match target.0.samples {
        1 => with_size_in_line!(bytes, scatter(target, covered.lanes, packed)),
        _ => with_size_in_line!(bytes, scatter_samples(target, covered, packed)),
    }
}

#[inline(always)]
fn gather<const BYTES: usize>(
    (plane, footprint): (&mut Plane, Footprint),
    mask: u64,
    packed: &mut Rows,
) {
    footprint.visit::<BYTES>(
        plane,
        mask,
        #[inline(always)]
        move |index, _, words| {
            for (row, words) in packed.iter_mut().zip(words).take(BYTES.div_ceil(4)) {
                row.0.as_chunks_mut().0[index] = words.to_array();
            }
            None
        },
    );
}

#[inline(always)]
fn scatter<const BYTES: usize>(
    (plane, footprint): (&mut Plane, Footprint),
    mask: u64,
    packed: [&Row; 4],
) {
    footprint.visit::<BYTES>(
        plane,
        mask,
        #[inline(always)]
        move |index, live, old| {
            let word = |word: usize| quad_of(packed[word], index);
            let mut new = [word(0), word(1), word(2), word(3)];
            for (new, old) in new.iter_mut().zip(old) {
                *new = live.bitselect(*new, old);
            }
            Some(new)
        },
    );
}
