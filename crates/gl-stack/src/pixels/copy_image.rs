//! `glCopyImageSubData`, which copies bits. A compressed level takes part with its blocks.

use super::InternalFormat;
use crate::error::{bad_enum, ensure, error, one_of};
use crate::gl::*;
use crate::objects::{Level, TEXTURE_TARGETS};
use crate::{Context, Result};

/// The name of a texture or renderbuffer, its target, a level, and an offset in that.
pub type CopyEnd = (u32, u32, i32, [i32; 3]);

/// Whether they are in one class of views, or a block of one is as large as a texel of the other.
fn are_compatible(one: InternalFormat, other: InternalFormat) -> bool {
    match (one.compression(), other.compression()) {
        (Some(block), None) => other.view_bits() == Some(8 * block.block_bytes() as u32),
        (None, Some(_)) => are_compatible(other, one),
        _ => one.is_in_class_of(other) || (one.base, one.texels) == (other.base, other.texels),
    }
}

impl Context {
    fn copied_level(&self, (name, target, level, _): CopyEnd) -> Result<Level> {
        let is_texture = TEXTURE_TARGETS.iter().any(|own| own.0 == target);
        let names = match target {
            RENDERBUFFER => &self.shared.renderbuffers,
            _ if is_texture && target != TEXTURE_BUFFER => &self.shared.textures,
            _ => return Err(bad_enum("a target with images", target)),
        };
        let handle = names.find(name);
        let handle = handle.ok_or_else(|| error!(INVALID_VALUE, "{name} names no image"))?;
        let texture = handle.lock();
        one_of("the image's target", target, &[texture.target])?;
        ensure!(
            texture.is_complete(),
            INVALID_OPERATION,
            "{} {name} is not complete",
            name_of(target)
        );
        let found = texture.level(level as u32).cloned();
        found.ok_or_else(|| error!(INVALID_VALUE, "the image has no level {level}"))
    }

    /// `glCopyImageSubData`.
    pub fn copy_image(&mut self, from: CopyEnd, to: CopyEnd, size: [i32; 3]) -> Result {
        let (source, target) = (self.copied_level(from)?, self.copied_level(to)?);
        if from.1 != TEXTURE_1D_ARRAY && to.1 != TEXTURE_1D_ARRAY {
            return self.copy_box((&source, from.3), (&target, to.3), size);
        }
        // The call counts the layers of a 1D array along z, but they are stored as rows.
        let stored = |end: CopyEnd, [x, y, z]: [i32; 3]| match end.1 {
            TEXTURE_1D_ARRAY => [x, z, y],
            _ => [x, y, z],
        };
        for (level, end) in [(&source, from), (&target, to)] {
            level.region(stored(end, end.3), stored(end, size))?;
        }
        (0..size[2]).try_for_each(|layer| {
            let at = |end @ (.., [x, y, z]): CopyEnd| stored(end, [x, y, z + layer]);
            let row = [size[0], size[1], 1];
            self.copy_box((&source, at(from)), (&target, at(to)), row)
        })
    }

    fn copy_box(
        &mut self,
        (source, from): (&Level, [i32; 3]),
        (target, to): (&Level, [i32; 3]),
        size: [i32; 3],
    ) -> Result {
        let in_blocks = |level: &Level, offset, size| {
            let found = level.block_region(level.region(offset, size)?);
            found.map_err(|cause| error!(INVALID_VALUE, "{}", cause.message))
        };
        ensure!(
            are_compatible(source.format, target.format) && source.samples == target.samples,
            INVALID_OPERATION,
            "{} with {} samples cannot be copied to {} with {}",
            name_of(source.format.name),
            source.samples,
            name_of(target.format.name),
            target.samples
        );
        let read = in_blocks(source, from, size)?;
        let [x, y, _] = in_blocks(target, to, [0; 3])?.offset;
        let [from_units, to_units] =
            [source, target].map(|own| own.blocks.as_deref().unwrap_or(own));
        let corner = if target.blocks.is_some() {
            [x as i32, y as i32, to[2]]
        } else {
            to
        };
        let written = to_units.region(corner, read.size.map(|side| side as i32))?;
        if target.blocks.is_none() {
            return self.copy_bits((from_units, read), (target, written));
        }
        let bytes = self.read_as(from_units, read, from_units.stored.texels.linear())?;
        self.write_blocks(target, written, &bytes)
    }
}
