//! Moves texels between a wave's lanes and the samples of a multisampled plane.

use sim_runtime::{Row, Rows};
use wide::u32x4;

use crate::raster::footprint::{Footprint, live_quads};
use crate::raster::tiles::{Covered, Samples};
use crate::texels::Plane;
use crate::texels::codec::{load_lane, store_lane};

/// The samples of a pixel.
type Pixel<const BYTES: usize> = [[u8; BYTES]; 4];

/// Gives `visit` each covered pixel, with its lane and the bits of its covered samples.
#[inline(always)]
fn for_each_pixel<const BYTES: usize>(
    (plane, footprint): (&mut Plane, Footprint),
    covered: &Covered,
    mut visit: impl FnMut(&mut Pixel<BYTES>, usize, u8),
) {
    let width = plane.stride as u32 as usize / (4 * BYTES);
    let pixels = plane
        .bytes
        .as_chunks_mut::<BYTES>()
        .0
        .as_chunks_mut::<4>()
        .0;
    for index in live_quads(covered.lanes) {
        let (quad, samples) = (footprint.quad(index), covered.samples.quad(index));
        let first = usize::from(quad.y) * width + usize::from(quad.x);
        for (lane, way) in [0, 1, width, width + 1].into_iter().enumerate() {
            // Only a pixel at the edge of the plane is worth a branch. It has no covered sample.
            if let Some(pixel) = pixels.get_mut(first + way) {
                visit(pixel, 4 * index + lane, (samples >> (4 * lane) & 15) as u8);
            }
        }
    }
}

#[inline(always)]
fn words<const BYTES: usize>(pixel: &Pixel<BYTES>) -> u32x4 {
    u32x4::from_array(crate::texels::codec::words_of::<16>(pixel.as_flattened()))
}

/// Loads the first covered sample of each lane. It returns the covered samples that hold the same
/// texel, so that one blend serves them all.
#[inline(always)]
pub(super) fn gather_samples<const BYTES: usize>(
    target: (&mut Plane, Footprint),
    covered: &Covered,
    packed: &mut Rows,
) -> Samples {
    let mut alike = [0u8; 64];
    for_each_pixel::<BYTES>(
        target,
        covered,
        #[inline(always)]
        |pixel, lane, samples| {
            let (first, lane) = (pixel[samples.trailing_zeros() as usize % 4], lane % 64);
            load_lane::<BYTES>(&first, packed, lane);
            let equal = match BYTES {
                4 => words(pixel)
                    .simd_eq(u32x4::splat(packed[0].0[lane]))
                    .to_bitmask() as u8,
                _ => (0..4).fold(0, |bits, at| bits | u8::from(pixel[at] == first) << at),
            };
            alike[lane] = samples & equal;
        },
    );
    Samples::from_fn(|lane| alike[lane].into())
}

/// Stores each lane's texel in its covered samples.
#[inline(always)]
pub(super) fn scatter_samples<const BYTES: usize>(
    target: (&mut Plane, Footprint),
    covered: &Covered,
    packed: [&Row; 4],
) {
    for_each_pixel::<BYTES>(
        target,
        covered,
        #[inline(always)]
        |pixel, lane, samples| {
            let mut texel = [0; BYTES];
            store_lane::<BYTES>(packed, lane % 64, &mut texel);
            if BYTES == 4 {
                let own = u32x4::from_array([1, 2, 4, 8]);
                let mask = (u32x4::splat(samples.into()) & own).simd_eq(own);
                let new = mask.bitselect(u32x4::splat(packed[0].0[lane % 64]), words(pixel));
                let bytes: [u8; 16] = zerocopy::transmute!(new.to_array());
                pixel.as_flattened_mut().copy_from_slice(&bytes);
            } else if BYTES == 1 {
                let mask = 255 * ((u32::from(samples) * 0x0020_4081) & 0x0101_0101);
                let (bytes, new) = (
                    &mut pixel.as_flattened_mut()[..4],
                    u32::from_le_bytes([texel[0]; 4]),
                );
                let old = crate::texels::codec::words_of::<4>(bytes)[0];
                bytes.copy_from_slice(&(old & !mask | new & mask).to_le_bytes());
            } else if samples == 15 {
                *pixel = [texel; 4];
            } else {
                sim_runtime::lanes(samples.into()).for_each(|sample| pixel[sample % 4] = texel);
            }
        },
    );
}
