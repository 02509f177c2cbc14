//! `glGenerateMipmap`. Each level is made from the one before it, a row at a time.

use std::array::from_fn;

use nir_core::methods::{Filtering, Mipmaps};
use sim_runtime::{Format, Image, halve_bytes};
use zerocopy::IntoBytes;

use super::codec::convert;
use super::texture_image::{axes, chain};
use crate::error::{bad_enum, ensure};
use crate::objects::{ALL_FACES, Level};
use crate::{Context, Object, Result};

/// The texels that a linear filter reads along an axis that shrinks, with their weights. For an even
/// extent it averages each pair.
fn taps(index: usize, from: u32, to: u32) -> impl Iterator<Item = (usize, f32)> + Clone {
    let position = (index as f64 + 0.5) * f64::from(from) / f64::from(to) - 0.5;
    let (first, weight) = (position as usize, position.fract() as f32);
    [(first, 1.0 - weight), (first + 1, weight)]
        .into_iter()
        .filter(|tap| tap.1 > 0.0)
}

fn shrink(source: &Image, target: &mut Level) {
    let (format, from, to) = (source.format(), source.size(), target.image.size());
    let mut stored = vec![0; from[0] as usize * usize::from(format.bytes)];
    let (mut wide, mut sums) = (
        vec![[0f32; 4]; from[0] as usize],
        vec![[0f32; 4]; to[0] as usize],
    );
    let columns: Vec<_> = (0..sums.len()).map(|x| taps(x, from[0], to[0])).collect();
    target.for_each_row(target.whole(None), |row, y, z| {
        sums.fill([-0.0; 4]);
        for (z, layer_weight) in taps(z, from[2], to[2]) {
            for (y, row_weight) in taps(y, from[1], to[1]) {
                source
                    .buffer()
                    .all()
                    .read((z * from[1] as usize + y) * stored.len(), &mut stored);
                convert(format, &stored, Format::RGBA32F, wide.as_mut_bytes());
                for (sum, taps) in sums.iter_mut().zip(&columns) {
                    for (x, weight) in taps.clone() {
                        *sum =
                            from_fn(|c| sum[c] + wide[x][c] * (weight * row_weight * layer_weight));
                    }
                }
            }
        }
        convert(Format::RGBA32F, sums.as_bytes(), format, row);
    });
}

/// Shrinks flat layers of bytes as another GPU's filter does, if each extent is even or 1.
fn halve(source: &Image, target: &mut Level, method: Filtering) -> bool {
    let (format, from, to) = (source.format(), source.size(), target.image.size());
    let is_halved = |axis: usize| from[axis] == 2 * to[axis] || from[axis] == to[axis];
    if !(format.has_unorm_bytes() && is_halved(0) && is_halved(1) && from[2] == to[2]) {
        return false;
    }
    let pair = |index: usize, axis: usize| {
        let factor = (from[axis] / to[axis]) as usize;
        [index * factor, (index + 1) * factor - 1]
    };
    let texel = usize::from(format.bytes);
    let mut rows = [(); 2].map(|()| vec![0; from[0] as usize * texel]);
    target.for_each_row(target.whole(None), |row, y, z| {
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
    });
    true
}

impl Context {
    /// `glGenerateMipmap`.
    pub fn generate_mipmap(&mut self, texture: Object) -> Result {
        let sampling = self.compiler.options().profile.target.sampling;
        let texture = self.texture(texture)?;
        let mut texture = texture.lock();
        let (target, parameters) = (
            texture.target,
            texture.effective_parameters(self.api, false),
        );
        if axes(target).1 == 0 {
            return Err(bad_enum("a target with mipmaps", target));
        }
        let Some(base) = texture.level(parameters.base_level) else {
            return Ok(());
        };
        let (format, mut source) = (base.format, base.image.clone());
        let filterable = !format.is_integer() && !format.has_stencil();
        ensure!(
            filterable && base.faces == ALL_FACES,
            INVALID_OPERATION,
            "the base level cannot be filtered"
        );
        format.check_uncompressed()?;
        if source.size().contains(&0) {
            return Ok(());
        }
        for (number, size) in (parameters.base_level + 1..=parameters.max_level)
            .zip(chain(target, source.size()).skip(1))
        {
            let fits = |old: &Level| old.format == format && old.image.size() == size;
            if !texture.level(number).is_some_and(fits) {
                texture.set_level(
                    number,
                    Level::new(target, format, size.map(|n| n as i32), 0)?,
                );
            }
            let level = texture.levels[number as usize]
                .as_mut()
                .expect("it was just made");
            level.faces = ALL_FACES;
            if sampling.mipmaps == Mipmaps::Mean || !halve(&source, level, sampling.filter) {
                shrink(&source, level);
            }
            source = level.image.clone();
        }
        Ok(())
    }
}
