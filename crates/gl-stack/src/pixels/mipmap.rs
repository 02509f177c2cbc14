//! `glGenerateMipmap`.

use std::sync::Arc;

use sim_runtime::Format;
use zerocopy::IntoBytes;

use super::codec::convert;
use super::texture_image::{axes, chain};
use crate::error::{bad_enum, ensure};
use crate::objects::{ALL_FACES, Level};
use crate::{Context, Object, Result};

/// Shrinks one axis with a linear filter, which for an even extent averages each pair.
fn shrink(texels: &[[f32; 4]], size: [u32; 3], axis: usize, extent: u32) -> Vec<[f32; 4]> {
    let step = size[..axis].iter().product::<u32>() as usize;
    let mut smaller = Vec::new();
    for slab in texels.chunks(step * size[axis] as usize) {
        for index in 0..extent {
            let position = (index as f32 + 0.5) * size[axis] as f32 / extent as f32 - 0.5;
            let (first, weight) = (position as usize, position.fract());
            let second = (first + 1).min(size[axis] as usize - 1);
            let pairs = slab[first * step..][..step]
                .iter()
                .zip(&slab[second * step..]);
            smaller.extend(
                pairs.map(|(a, b)| std::array::from_fn(|c| a[c] * (1.0 - weight) + b[c] * weight)),
            );
        }
    }
    smaller
}

impl Context {
    /// `glGenerateMipmap`.
    pub fn generate_mipmap(&mut self, texture: Object) -> Result {
        let texture = self.texture(texture)?;
        let mut texture = texture.lock();
        let (target, parameters) = (
            texture.target,
            texture.effective_parameters(self.api, false),
        );
        if axes(target).1 == 0 {
            return Err(bad_enum("a target with mipmaps", target));
        }
        let Some(Some(base)) = texture.levels.get_mut(parameters.base_level as usize) else {
            return Ok(());
        };
        let (format, mut size) = (base.format, base.image.size());
        let filterable = !format.is_integer() && !format.has_stencil();
        ensure!(
            filterable && base.faces == ALL_FACES,
            INVALID_OPERATION,
            "the base level cannot be filtered"
        );
        if size.contains(&0) {
            return Ok(());
        }
        let mut texels = vec![[0f32; 4]; size.iter().product::<u32>() as usize];
        convert(
            format.texels,
            Arc::make_mut(&mut base.image).bytes_mut(),
            Format::RGBA32F,
            texels.as_mut_bytes(),
        );
        for (number, next) in
            (parameters.base_level + 1..=parameters.max_level).zip(chain(target, size).skip(1))
        {
            for axis in 0..axes(target).1 {
                texels = shrink(&texels, size, axis, next[axis]);
                size[axis] = next[axis];
            }
            let mut level = Level::new(target, format, size.map(|n| n as i32), 0)?;
            convert(
                Format::RGBA32F,
                texels.as_bytes(),
                format.texels,
                Arc::make_mut(&mut level.image).bytes_mut(),
            );
            texture.set_level(number, level);
        }
        Ok(())
    }
}
