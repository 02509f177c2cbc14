//! The calls for compressed textures. A level keeps its blocks, and their texels for lookups.

use sim_device::{Command, Region, memory};

use super::InternalFormat;
use super::compression::Compression;
use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::Level;
use crate::{Context, Object, Pointer, PointerMut, Result};

impl Level {
    /// The blocks that hold a box of texels, which may end inside a block only at the level's edge.
    pub(super) fn block_region(
        &self,
        Region {
            mut offset,
            mut size,
        }: Region,
    ) -> Result<Region> {
        for axis in 0..2 {
            let at_edge = offset[axis] + size[axis] == self.image.size()[axis];
            ensure!(
                offset[axis] % 4 == 0 && (size[axis] % 4 == 0 || at_edge),
                INVALID_OPERATION,
                "the box does not hold whole blocks of 4 by 4 texels"
            );
            (offset[axis], size[axis]) = (offset[axis] / 4, size[axis].div_ceil(4));
        }
        Ok(Region { offset, size })
    }
}

fn compressed_format(name: u32) -> Result<InternalFormat> {
    let format = InternalFormat::find(name).filter(|format| format.is_compressed());
    format.ok_or_else(|| bad_enum("a compressed format that is implemented", name))
}

impl Context {
    /// Stores a box of blocks, tightly packed, and the texels that they decode to.
    pub(super) fn write_blocks(&self, level: &Level, region: Region, bytes: &[u8]) -> Result {
        let (Some(blocks), Some(compression)) = (&level.blocks, Compression::of(level.format.name))
        else {
            return Ok(());
        };
        (self.queue).write(&Command::WriteImage(blocks.raw_transfer(region)), bytes)?;
        let mut texels = region;
        for axis in 0..2 {
            texels.offset[axis] *= 4;
            texels.size[axis] = (4 * region.size[axis])
                .min(level.image.size()[axis].saturating_sub(texels.offset[axis]));
        }
        let transfer = level.raw_transfer(texels);
        let (format, [columns, rows, _]) = (transfer.rows.format, region.size.map(|n| n as usize));
        let mut decoded = memory::zeroed(transfer.extent().end)?;
        for (y, z) in texels.rows() {
            let row = &mut decoded[transfer.rows.at(y, z)];
            for (x, texel) in row.chunks_mut(format.bytes.into()).enumerate() {
                let start = ((z * rows + y / 4) * columns + x / 4) * compression.block_bytes();
                let color = compression.texel(&bytes[start..], [x as u32 % 4, y as u32 % 4]);
                format.encode(color.map(f32::to_bits), texel);
            }
        }
        Ok(self.queue.write(&Command::WriteImage(transfer), &decoded)?)
    }

    fn upload_blocks(
        &self,
        level: &Level,
        region: Region,
        length: i32,
        data: &dyn Pointer,
    ) -> Result {
        let region = level.block_region(region)?;
        let block = Compression::of(level.format.name).map_or(0, Compression::block_bytes);
        let needed = region.size.iter().product::<u32>() as usize * block;
        ensure!(
            not_negative("image size", length)? == needed,
            INVALID_VALUE,
            "the blocks take {needed} bytes, not {length}"
        );
        if let Some(bytes) = self.unpacked(needed, data)? {
            self.write_blocks(level, region, &bytes)?;
        }
        Ok(())
    }

    /// `glCompressedTexImage*D`, for as many axes as `size` has.
    pub fn compressed_tex_image(
        &mut self,
        target: u32,
        level: i32,
        format: u32,
        size: &[i32],
        length: i32,
        data: &dyn Pointer,
    ) -> Result {
        let format = compressed_format(format)?;
        self.define_level(target, level, format, size, |context, new, region| {
            context.upload_blocks(new, region, length, data)
        })
    }

    /// `glCompressedTexSubImage*D`, for as many axes as the offset and the size have.
    pub fn compressed_tex_sub_image(
        &mut self,
        texture: Object,
        level: i32,
        [offset, size]: [&[i32]; 2],
        format: u32,
        length: i32,
        data: &dyn Pointer,
    ) -> Result {
        let format = compressed_format(format)?;
        let (texture, face) = self.texture_or_face(texture)?;
        let mut texture = texture.lock();
        let (level, region) = texture.sub_image(level, face, offset, size)?;
        ensure!(
            level.format == format,
            INVALID_OPERATION,
            "the texture's format is {}",
            name_of(level.format.name)
        );
        self.upload_blocks(level, region, length, data)
    }

    /// `glGetCompressedTextureSubImage` with an offset and a size, or `glGetCompressedTexImage` without.
    pub fn get_compressed_tex_image(
        &mut self,
        texture: Object,
        level: i32,
        region: Option<([i32; 3], [i32; 3])>,
        data: &mut dyn PointerMut,
    ) -> Result {
        let (texture, face) = self.texture_or_face(texture)?;
        let mut texture = texture.lock();
        let level = texture.level_mut(level)?;
        let region = region.map_or(Ok(level.whole(face)), |(offset, size)| {
            level.region(offset, size)
        })?;
        let region = level.block_region(region)?;
        let blocks = level
            .blocks
            .as_mut()
            .ok_or_else(|| error!(INVALID_OPERATION, "the texture is not compressed"))?;
        let transfer = blocks.raw_transfer(region);
        self.pack((transfer, transfer.extent().end), data)
    }
}
