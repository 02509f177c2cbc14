//! The calls for compressed textures. A level keeps its blocks, and their texels for lookups.

use sim_device::texels::codec::convert;
use sim_device::{Command, Region, Rows, Transfer, memory};
use sim_runtime::Format;
use zerocopy::IntoBytes;

use super::InternalFormat;
use super::compression::Compression;
use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::Level;
use crate::{Context, Object, Pointer, PointerMut, Result};

impl Level {
    fn block_size(&self) -> [u32; 2] {
        (self.format.compression()).map_or([1; 2], Compression::block_size)
    }

    /// The blocks that hold a box of texels, which may end inside a block only at the level's edge.
    pub(super) fn block_region(&self, mut region: Region) -> Result<Region> {
        let (Region { offset, size }, block) = (&mut region, self.block_size());
        for (axis, side) in block.into_iter().enumerate() {
            let at_edge = offset[axis] + size[axis] == self.size()[axis];
            ensure!(
                offset[axis] % side == 0 && (size[axis] % side == 0 || at_edge),
                INVALID_OPERATION,
                "the box does not hold whole blocks of {} by {} texels",
                block[0],
                block[1]
            );
            (offset[axis], size[axis]) = (offset[axis] / side, size[axis].div_ceil(side));
        }
        Ok(region)
    }

    /// The texels that a box of blocks holds.
    fn texel_region(&self, mut region: Region) -> Region {
        for (axis, side) in self.block_size().into_iter().enumerate() {
            region.offset[axis] *= side;
            let rest = self.size()[axis].saturating_sub(region.offset[axis]);
            region.size[axis] = rest.min(side * region.size[axis]);
        }
        region
    }

    fn kept_blocks(&self) -> Result<&Level> {
        (self.blocks.as_deref())
            .ok_or_else(|| error!(INVALID_OPERATION, "the texture is not compressed"))
    }
}

/// Tightly packed texels of a box of this size, from its blocks.
fn decode(format: InternalFormat, blocks: &[u8], size: [u32; 3]) -> Result<Vec<u8>> {
    let compression = format.compression().expect("it has blocks");
    let [columns, rows] = compression.block_size().map(|side| side as usize);
    let [width, height, depth] = size.map(|side| side as usize);
    let layout = Rows::tight(format.texels.linear(), size, 1);
    let mut decoded = memory::zeroed(layout.layer_stride * depth)?;
    let mut texels = vec![[0.0; 4]; columns * rows];
    let mut strip = vec![vec![[0.0; 4]; width.next_multiple_of(columns)]; rows];
    let mut blocks = blocks.chunks(compression.block_bytes());
    for (z, bottom) in (0..depth).flat_map(|z| (0..height).step_by(rows).map(move |y| (z, y))) {
        for (left, block) in (0..width).step_by(columns).zip(&mut blocks) {
            compression.decode(block, &mut texels);
            for (row, part) in strip.iter_mut().zip(texels.chunks(columns)) {
                row[left..][..columns].copy_from_slice(part);
            }
        }
        for (y, row) in (bottom..height).zip(&strip) {
            let stored = &mut decoded[layout.at(y, z)];
            convert(
                Format::RGBA32F,
                row[..width].as_bytes(),
                layout.format,
                stored,
            );
        }
    }
    Ok(decoded)
}

impl Context {
    fn compressed_format(&self, name: u32) -> Result<InternalFormat> {
        let format = self.known_format(name).filter(|own| own.is_compressed());
        format.ok_or_else(|| bad_enum("a specific compressed format", name))
    }

    /// A box of a level as tightly packed bytes of a format.
    pub(super) fn read_as(&self, level: &Level, region: Region, format: Format) -> Result<Vec<u8>> {
        let transfer = Transfer {
            rows: Rows::tight(format, region.size, 1),
            ..level.raw_transfer(region)
        };
        let mut bytes = memory::zeroed(transfer.extent().end)?;
        self.queue.read(&Command::ReadImage(transfer), &mut bytes)?;
        Ok(bytes)
    }

    /// Stores a box of blocks, tightly packed, and the texels that they decode to.
    pub(super) fn write_blocks(&self, level: &Level, region: Region, bytes: &[u8]) -> Result {
        let blocks = level.kept_blocks()?.raw_transfer(region);
        self.queue.write(&Command::WriteImage(blocks), bytes)?;
        let texels = level.raw_transfer(level.texel_region(region));
        let decoded = decode(level.stored, bytes, texels.region.size)?;
        Ok(self.queue.write(&Command::WriteImage(texels), &decoded)?)
    }

    /// Fills `to` with a box of a view's texels, from the blocks that it shares.
    pub(super) fn decode_again(&self, level: &Level, region: Region, to: &Level) -> Result {
        let blocks = level.kept_blocks()?;
        let bytes = self.read_as(blocks, blocks.window, blocks.format.texels)?;
        let decoded = decode(level.format, &bytes, level.size())?;
        let whole = Rows::tight(level.format.texels.linear(), level.size(), 1);
        let [x, y, z] =
            std::array::from_fn(|axis| (region.offset[axis] - level.window.offset[axis]) as usize);
        let mut transfer = to.raw_transfer(to.window);
        transfer.rows = Rows {
            start: whole.at(y, z).start + x * usize::from(whole.format.bytes),
            length: transfer.rows.length,
            ..whole
        };
        Ok(self.queue.write(&Command::WriteImage(transfer), &decoded)?)
    }

    /// The blocks for all of a level's texels. A block past the edge repeats the last texels.
    pub(super) fn compress(&self, level: &Level, format: InternalFormat) -> Result<Vec<u8>> {
        let compression = format.compression().expect("it has blocks");
        let stored = level.format.texels.linear();
        let bytes = self.read_as(level, level.window, stored)?;
        let (layout, mut blocks) = (Rows::tight(stored, level.size(), 1), Vec::new());
        let [width, height, depth] = level.size().map(|side| side as usize);
        for (z, bottom) in (0..depth).flat_map(|z| (0..height).step_by(4).map(move |y| (z, y))) {
            for left in (0..width).step_by(4) {
                let block = compression.encode(&std::array::from_fn(|at| {
                    let row = &bytes[layout.at((bottom + at / 4).min(height - 1), z)];
                    let start = (left + at % 4).min(width - 1) * usize::from(stored.bytes);
                    stored.decode(&row[start..]).map(f32::from_bits)
                }));
                memory::reserve(&mut blocks, 16)?;
                blocks.extend(&block.to_le_bytes()[..compression.block_bytes()]);
            }
        }
        Ok(blocks)
    }

    fn upload_blocks(
        &self,
        level: &Level,
        region: Region,
        length: i32,
        data: &dyn Pointer,
    ) -> Result {
        let region = level.block_region(region)?;
        let format = level.kept_blocks()?.format.texels;
        let needed = region.count() * usize::from(format.bytes);
        ensure!(
            not_negative("image size", length)? == needed,
            INVALID_VALUE,
            "the blocks take {needed} bytes, not {length}"
        );
        let (rows, total) = self.unpack.of_blocks().layout(region.size, format, true)?;
        let Some(bytes) = self.unpacked(total, data)? else {
            return Ok(());
        };
        let mut tight = memory::with_capacity(needed)?;
        (region.rows()).for_each(|(y, z)| tight.extend_from_slice(&bytes[rows.at(y, z)]));
        self.write_blocks(level, region, &tight)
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
        let format = self.compressed_format(format)?;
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
        let format = self.compressed_format(format)?;
        let (handle, face) = self.texture_or_face(texture)?;
        let mut locked = handle.lock();
        let own = locked.level(level as u32).map_or(format, |own| own.format);
        ensure!(
            own == format && format.name != ETC1_RGB8_OES,
            INVALID_OPERATION,
            "the texture's format is {}",
            name_of(own.name)
        );
        let (level, region) = locked.sub_image((texture, face), level, offset, size)?;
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
        let level = texture.level_mut(level, face)?;
        let region = region.map_or(Ok(level.whole(face)), |(offset, size)| {
            level.region(offset, size)
        })?;
        let region = level.block_region(region)?;
        let mut transfer = level.kept_blocks()?.raw_transfer(region);
        let total;
        (transfer.rows, total) =
            (self.pack.of_blocks()).layout(region.size, transfer.rows.format, true)?;
        self.pack((transfer, total), UNSIGNED_BYTE, data)
    }
}
