//! Makes a level of a mipmap from the one before it, a row at a time.

use nir_core::methods::{Filtering, Mipmaps};
use sim_runtime::{Format, Image, halve_bytes};
use wide::f32x4;
use zerocopy::IntoBytes;

use crate::error::ensure;
use crate::texels::codec::Converter;
use crate::texels::for_each_row;
use crate::{Device, ImageId, Region, Result};

/// The texels that a linear filter reads along an axis that shrinks, with their weights. For an even
/// extent it averages each pair.
fn taps(index: usize, from: u32, to: u32) -> impl Iterator<Item = (usize, f32)> + Clone {
    let position = (index as f64 + 0.5) * f64::from(from) / f64::from(to) - 0.5;
    let (first, weight) = (position as usize, position.fract() as f32);
    [(first, 1.0 - weight), (first + 1, weight)]
        .into_iter()
        .filter(|tap| tap.1 > 0.0)
}

fn average(device: &Device, source: &Image, (target, region): (ImageId, Region)) -> Result {
    let (format, from, to) = (source.format(), source.size(), region.size);
    let mut stored = vec![0; from[0] as usize * usize::from(format.bytes)];
    let (mut wide, mut sums) = (
        vec![[0f32; 4]; from[0] as usize],
        vec![[0f32; 4]; to[0] as usize],
    );
    let columns: Vec<_> = (0..sums.len()).map(|x| taps(x, from[0], to[0])).collect();
    let (widener, narrower) = (
        Converter::new(format, Format::RGBA32F),
        Converter::new(Format::RGBA32F, format),
    );
    for_each_row(device, target, region, |row, y, z| {
        sums.fill([-0.0; 4]);
        for (z, layer_weight) in taps(z, from[2], to[2]) {
            for (y, row_weight) in taps(y, from[1], to[1]) {
                source
                    .buffer()
                    .all()
                    .read((z * from[1] as usize + y) * stored.len(), &mut stored);
                widener.convert(&stored, wide.as_mut_bytes());
                let add = |sum: &mut [f32; 4], texel: [f32; 4], weight: f32| {
                    let part = f32x4::from_array(texel) * (weight * row_weight * layer_weight);
                    *sum = (f32x4::from_array(*sum) + part).to_array();
                };
                if from[0] == 2 * to[0] {
                    for (sum, pair) in sums.iter_mut().zip(wide.as_chunks::<2>().0) {
                        pair.iter().for_each(|&texel| add(sum, texel, 0.5));
                    }
                    continue;
                }
                for (sum, taps) in sums.iter_mut().zip(&columns) {
                    taps.clone()
                        .for_each(|(x, weight)| add(sum, wide[x], weight));
                }
            }
        }
        narrower.convert(sums.as_bytes(), row);
    })
}

/// Whether these are flat layers of bytes, of which each extent is even or 1.
fn is_halved(source: &Image, to: [u32; 3]) -> bool {
    let from = source.size();
    let is_halved = |axis: usize| from[axis] == 2 * to[axis] || from[axis] == to[axis];
    source.format().has_unorm_bytes() && is_halved(0) && is_halved(1) && from[2] == to[2]
}

/// Shrinks such layers as another GPU's filter does.
fn halve(
    device: &Device,
    source: &Image,
    (target, region): (ImageId, Region),
    method: Filtering,
) -> Result {
    let (format, from, to) = (source.format(), source.size(), region.size);
    let pair = |index: usize, axis: usize| {
        let factor = (from[axis] / to[axis]) as usize;
        [index * factor, (index + 1) * factor - 1]
    };
    let texel = usize::from(format.bytes);
    let mut rows = [(); 2].map(|()| vec![0; from[0] as usize * texel]);
    for_each_row(device, target, region, |row, y, z| {
        for (stored, y) in rows.iter_mut().zip(pair(y, 1)) {
            source
                .buffer()
                .all()
                .read((z * from[1] as usize + y) * stored.len(), stored);
        }
        for (index, byte) in row.iter_mut().enumerate() {
            let places = pair(index / texel, 0).map(|x| x * texel + index % texel);
            *byte = halve_bytes(
                method,
                rows.each_ref().map(|stored| places.map(|at| stored[at])),
            );
        }
    })
}

pub(crate) fn shrink(device: &Device, from: ImageId, to: ImageId) -> Result {
    let (source, shape) = (device.image(from)?, device.shape(to)?);
    let is_smaller = (0..3).all(|axis| shape.size[axis] <= source.size()[axis]);
    ensure!(
        is_smaller && shape.format == source.format(),
        Invalid,
        "{shape:?} is not the next level of a mipmap"
    );
    let sampling = device.compiler().options().profile.target.sampling;
    match sampling.mipmaps != Mipmaps::Mean && is_halved(&source, shape.size) {
        true => halve(device, &source, (to, shape.whole()), sampling.filter),
        false => average(device, &source, (to, shape.whole())),
    }
}
