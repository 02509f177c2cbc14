//! Compares large pictures of floats a tile at a time, on all threads.

use rayon::prelude::*;
use sim_capture::{Layout, Output};
use sim_device::texels::codec::convert;
use sim_runtime::{Encoding, Format, Simd};
use zerocopy::IntoBytes;

use crate::Change;

/// The pixels of a tile. Sums are formed by tiles, so no result depends on the threads.
const TILE_PIXELS: usize = 4096;

/// Some pixels that follow each other, in two versions of a picture.
pub struct Tile<'a> {
    /// The number of the first.
    pub start: usize,
    /// Their channels. One that the picture lacks is the same in both.
    pub colors: [&'a [[f32; 4]]; 2],
}

/// The format of a picture, if it has one sample in each pixel and only channels that give floats.
fn float_format(output: &Output) -> Option<Format> {
    let Layout::Texels { format, .. } = output.layout else {
        return None;
    };
    let is_integer = |encoding| matches!(encoding, Encoding::Uint | Encoding::Sint);
    let has_integers = (format.channels.iter()).any(|own| own.bits > 0 && is_integer(own.encoding));
    let is_single = output.bytes.len() as u64 == output.element_count() * u64::from(format.bytes);
    (is_single && !has_integers).then_some(format)
}

/// Gives `measure` each tile in which some bit differs, and returns its results in order. `None` if
/// the outputs are no such pictures. Mark `measure` with `#[inline(always)]`, to get vector code.
pub fn measure_tiles<T: Send>(
    [first, second]: [&Output; 2],
    measure: impl Fn(Tile) -> T + Sync,
) -> Option<Vec<T>> {
    let format = float_format(first).filter(|_| first.bytes.len() == second.bytes.len())?;
    let size = usize::from(format.bytes);
    let measure = |room: &mut [Vec<[f32; 4]>; 2], (number, (a, b)): (usize, (&[u8], &[u8]))| {
        if a == b {
            return None;
        }
        let _mode = nir_core::FloatMode::standard();
        for (colors, bytes) in room.iter_mut().zip([a, b]) {
            colors.resize(bytes.len() / size, [0.0; 4]);
            convert(format, bytes, Format::RGBA32F, colors.as_mut_bytes());
        }
        let tile = Tile {
            start: number * TILE_PIXELS,
            colors: [&room[0], &room[1]],
        };
        Some(Simd::preferred().run(
            #[inline(always)]
            || measure(tile),
        ))
    };
    let [a, b] = [first, second].map(|own| own.bytes.par_chunks(TILE_PIXELS * size));
    let tiles = a.zip(b).enumerate().with_min_len(4);
    Some(
        tiles
            .map_init(Default::default, measure)
            .flatten()
            .collect(),
    )
}

/// Visits the change of one pixel of such a picture, if it has one.
pub fn visit_pixel(both: [&Output; 2], pixel: usize, visit: &mut dyn FnMut(Change)) {
    crate::change::texels(both, pixel..pixel + 1, visit);
}

/// A hash of a picture of 32-bit floats, for which one NaN is as good as another.
pub(crate) fn fingerprint(output: &Output) -> Option<u128> {
    float_format(output).filter(|&format| format == Format::RGBA32F)?;
    let hash = |room: &mut Vec<u32>, tile: &[u8]| {
        let canonical = |&bytes: &[u8; 4]| match u32::from_le_bytes(bytes) {
            word if word << 1 > 0xff00_0000 => u32::MAX,
            word => word,
        };
        room.clear();
        room.extend(tile.as_chunks().0.iter().map(canonical));
        xxhash_rust::xxh3::xxh3_128(room.as_bytes())
    };
    let hashes: Vec<u128> = (output.bytes.par_chunks(16 * TILE_PIXELS))
        .map_init(Vec::new, hash)
        .collect();
    Some(xxhash_rust::xxh3::xxh3_128(hashes.as_bytes()))
}
