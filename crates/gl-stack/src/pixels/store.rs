//! Where the rows of a picture lie in the client's memory or in a pixel buffer.

use sim_device::{Command, Region, Rows, Transfer, memory};
use sim_runtime::Format;

use super::layout::unit_bytes;
use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::{Context, Pointer, PointerMut, Result};

/// The parameters of `glPixelStore`, for one direction.
#[derive(Clone, Copy)]
pub(crate) struct PixelStore {
    alignment: u32,
    row_length: u32,
    image_height: u32,
    /// Pixels, rows and images.
    skipped: [u32; 3],
    lowest_first: u32,
    swaps_bytes: u32,
    /// The width, height, depth and bytes of a compressed block.
    block: [u32; 4],
}

/// Where the pixels of a bitmap lie. Distances are in bits.
pub(super) struct Bits {
    start: usize,
    row_stride: usize,
    lowest_first: bool,
    /// The bytes up to its end.
    pub total: usize,
}

impl Bits {
    /// A pixel's byte, and its bit there.
    pub fn place(&self, x: usize, y: usize) -> (usize, u8) {
        let bit = self.start + y * self.row_stride + x;
        let shift = if self.lowest_first {
            bit % 8
        } else {
            7 - bit % 8
        };
        (bit / 8, 1 << shift)
    }
}

impl Default for PixelStore {
    fn default() -> Self {
        Self {
            alignment: 4,
            ..Self::TIGHT
        }
    }
}

/// Whether a parameter is for packing, and the name of the same one for unpacking.
fn direction(name: u32) -> (bool, u32) {
    match name {
        PACK_SWAP_BYTES..=PACK_ALIGNMENT => (true, name - PACK_SWAP_BYTES + UNPACK_SWAP_BYTES),
        PACK_SKIP_IMAGES => (true, UNPACK_SKIP_IMAGES),
        PACK_IMAGE_HEIGHT => (true, UNPACK_IMAGE_HEIGHT),
        PACK_COMPRESSED_BLOCK_WIDTH..=PACK_COMPRESSED_BLOCK_SIZE => (
            true,
            name - PACK_COMPRESSED_BLOCK_WIDTH + UNPACK_COMPRESSED_BLOCK_WIDTH,
        ),
        _ => (false, name),
    }
}

impl PixelStore {
    pub(super) const TIGHT: Self = Self {
        alignment: 1,
        row_length: 0,
        image_height: 0,
        skipped: [0; 3],
        lowest_first: 0,
        swaps_bytes: 0,
        block: [0; 4],
    };

    fn field(&mut self, name: u32) -> Option<&mut u32> {
        Some(match name {
            UNPACK_ALIGNMENT => &mut self.alignment,
            UNPACK_ROW_LENGTH => &mut self.row_length,
            UNPACK_IMAGE_HEIGHT => &mut self.image_height,
            UNPACK_SKIP_PIXELS => &mut self.skipped[0],
            UNPACK_SKIP_ROWS => &mut self.skipped[1],
            UNPACK_SKIP_IMAGES => &mut self.skipped[2],
            UNPACK_LSB_FIRST => &mut self.lowest_first,
            UNPACK_SWAP_BYTES => &mut self.swaps_bytes,
            _ => self
                .block
                .get_mut(name.checked_sub(UNPACK_COMPRESSED_BLOCK_WIDTH)? as usize)?,
        })
    }

    /// The same, counted in blocks. The parameters of an axis apply if a block's size along it is set.
    pub(super) fn of_blocks(&self) -> Self {
        let in_blocks = |axis: usize, texels: u32| match self.block[axis] {
            side @ 1.. if self.block[3] > 0 => texels.div_ceil(side),
            _ => 0,
        };
        Self {
            row_length: in_blocks(0, self.row_length),
            image_height: in_blocks(1, self.image_height),
            skipped: std::array::from_fn(|axis| in_blocks(axis, self.skipped[axis])),
            ..Self::TIGHT
        }
    }

    /// For the inside of a picture of this size, which has a border along so many axes.
    pub(super) fn within_border(mut self, size: &[i32], axes: usize) -> Self {
        for (given, &side) in [&mut self.row_length, &mut self.image_height]
            .into_iter()
            .zip(size)
        {
            *given = if *given > 0 { *given } else { side as u32 };
        }
        self.skipped[..axes]
            .iter_mut()
            .for_each(|skipped| *skipped += 1);
        self
    }

    /// The size of the numbers whose bytes are reversed, if those of a type are.
    pub(super) fn swapped_unit(&self, ty: u32) -> Option<usize> {
        Some(unit_bytes(ty)).filter(|&unit| unit > 1 && self.swaps_bytes != 0)
    }

    pub(super) fn bits(&self, size: [u32; 2]) -> Result<Bits> {
        let [alignment, row_length] = [self.alignment, self.row_length].map(u128::from);
        let [skip_pixels, skip_rows, _] = self.skipped.map(u128::from);
        let [width, height] = size.map(u128::from);
        let row_stride =
            (if row_length > 0 { row_length } else { width }).next_multiple_of(8 * alignment);
        let start = skip_rows * row_stride + skip_pixels;
        let end = match size.contains(&0) {
            true => 0,
            false => start + (height - 1) * row_stride + width,
        };
        ensure!(
            end <= isize::MAX as u128,
            INVALID_OPERATION,
            "the bitmap does not fit in memory"
        );
        Ok(Bits {
            start: start as usize,
            row_stride: row_stride as usize,
            lowest_first: self.lowest_first != 0,
            total: end.div_ceil(8) as usize,
        })
    }

    /// The rows of a picture, and the bytes up to its end. Only pictures of three dimensions skip
    /// images.
    pub(super) fn layout(
        &self,
        size: [u32; 3],
        format: Format,
        is_3d: bool,
    ) -> Result<(Rows, usize)> {
        // No product of three 32-bit counts and a texel's size overflows 128 bits.
        let [alignment, row_length, image_height] =
            [self.alignment, self.row_length, self.image_height].map(u128::from);
        let [skip_pixels, skip_rows, skip_images] = self.skipped.map(u128::from);
        let ([width, height, depth], texel) = (size.map(u128::from), u128::from(format.bytes));
        let given_or = |given, own| if given > 0 { given } else { own };
        let row_stride = (given_or(row_length, width) * texel).next_multiple_of(alignment);
        let image_stride = if is_3d {
            given_or(image_height, height) * row_stride
        } else {
            0
        };
        let start = skip_images * image_stride + skip_rows * row_stride + skip_pixels * texel;
        let total = match size.contains(&0) {
            true => 0,
            false => start + (depth - 1) * image_stride + (height - 1) * row_stride + width * texel,
        };
        ensure!(
            total <= isize::MAX as u128 / 2,
            INVALID_OPERATION,
            "the picture does not fit in memory"
        );
        let [start, row_stride, layer_stride, length, total] =
            [start, row_stride, image_stride, width * texel, total].map(|bytes| bytes as usize);
        let rows = Rows {
            format,
            start,
            length,
            row_stride,
            layer_stride,
        };
        Ok((rows, total))
    }
}

impl Context {
    /// `glPixelStorei`.
    pub fn pixel_store(&mut self, name: u32, value: i32) -> Result {
        let (packs, own) = direction(name);
        let is_flag = matches!(own, UNPACK_LSB_FIRST | UNPACK_SWAP_BYTES);
        let value = if is_flag { (value != 0).into() } else { value };
        let store = if packs {
            &mut self.pack
        } else {
            &mut self.unpack
        };
        let field = store
            .field(own)
            .ok_or_else(|| bad_enum("a pixel storage parameter", name))?;
        ensure!(
            own != UNPACK_ALIGNMENT || matches!(value, 1 | 2 | 4 | 8),
            INVALID_VALUE,
            "{value} is not an alignment"
        );
        *field = not_negative("value", value)? as u32;
        Ok(())
    }

    pub(crate) fn pixel_store_value(&self, name: u32) -> Option<u32> {
        let (packs, own) = direction(name);
        let mut store = if packs { self.pack } else { self.unpack };
        store.field(own).copied()
    }

    /// The buffer that is bound for a picture, if any. The transfer is changed to lie in it.
    fn pixel_buffer(
        &self,
        target: u32,
        (transfer, total): (&mut Transfer, usize),
        (offset, ty): (usize, u32),
    ) -> Result<Option<sim_device::Buffer>> {
        let Some(buffer) = self.bound_buffer(target) else {
            return Ok(None);
        };
        ensure!(
            offset.is_multiple_of(unit_bytes(ty)),
            INVALID_OPERATION,
            "the offset {offset} is not a multiple of the size of {}",
            name_of(ty)
        );
        let store = buffer.lock().holding(offset, total)?;
        transfer.buffer = Some(store.all().buffer);
        transfer.rows.start += offset;
        Ok(Some(store))
    }

    /// The bytes of a picture that the client hands in, or `None` for a null pointer.
    pub(super) fn unpacked<'a>(
        &self,
        total: usize,
        data: &'a dyn Pointer,
    ) -> Result<Option<std::borrow::Cow<'a, [u8]>>> {
        if let Some(buffer) = self.bound_buffer(PIXEL_UNPACK_BUFFER) {
            let store = buffer.lock().holding(data.offset(), total)?;
            let (from, mut bytes) = (store.span(data.offset(), total), memory::zeroed(total)?);
            self.queue.read(&Command::ReadBuffer(from), &mut bytes)?;
            return Ok(Some(bytes.into()));
        }
        let bytes = data.bytes(total);
        let enough = bytes.is_none_or(|bytes| bytes.len() == total);
        ensure!(enough, INVALID_OPERATION, "the picture needs {total} bytes");
        Ok(bytes.map(Into::into))
    }

    /// Writes a box from a picture of `total` bytes and of a type, which the client hands in.
    pub(super) fn unpack(
        &self,
        (mut transfer, total): (Transfer, usize),
        ty: u32,
        data: &dyn Pointer,
    ) -> Result {
        let on_host = transfer;
        let store = self.pixel_buffer(
            PIXEL_UNPACK_BUFFER,
            (&mut transfer, total),
            (data.offset(), ty),
        )?;
        let unit = self.unpack.swapped_unit(ty);
        if store.is_some() && unit.is_none() {
            return self.submit(Command::WriteImage(transfer));
        }
        let Some(mut given) = self.unpacked(total, data)? else {
            return Ok(());
        };
        if let Some(unit) = unit {
            swap_bytes(given.to_mut(), (on_host.region, on_host.rows), unit);
        }
        Ok(self
            .queue
            .write(&Command::WriteImage(on_host), &given)
            .map(drop)?)
    }

    /// Lets `fill` change a picture of `total` bytes that the client asks for.
    pub(crate) fn packed(
        &self,
        total: usize,
        data: &mut dyn PointerMut,
        fill: impl FnOnce(&mut [u8]) -> Result,
    ) -> Result {
        if let Some(buffer) = self.bound_buffer(PIXEL_PACK_BUFFER) {
            let store = buffer.lock().holding(data.offset(), total)?;
            let (span, mut bytes) = (store.span(data.offset(), total), memory::zeroed(total)?);
            self.queue.read(&Command::ReadBuffer(span), &mut bytes)?;
            fill(&mut bytes)?;
            return Ok(self
                .queue
                .write(&Command::WriteBuffer(span), &bytes)
                .map(drop)?);
        } else if total == 0 {
            return fill(&mut []);
        }
        let bytes = data.bytes_mut(total).filter(|bytes| bytes.len() == total);
        fill(bytes.ok_or_else(|| error!(INVALID_OPERATION, "the picture needs {total} bytes"))?)
    }

    /// Reads a box into a picture of `total` bytes and of a type, which the client asks for.
    pub(super) fn pack(
        &self,
        (mut transfer, total): (Transfer, usize),
        ty: u32,
        data: &mut dyn PointerMut,
    ) -> Result {
        let on_host = transfer;
        let store = self.pixel_buffer(
            PIXEL_PACK_BUFFER,
            (&mut transfer, total),
            (data.offset(), ty),
        )?;
        let unit = self.pack.swapped_unit(ty);
        if store.is_some() && unit.is_none() {
            return self.submit(Command::ReadImage(transfer));
        }
        self.packed(total, data, |bytes| {
            self.queue.read(&Command::ReadImage(on_host), bytes)?;
            unit.inspect(|&unit| swap_bytes(bytes, (on_host.region, on_host.rows), unit));
            Ok(())
        })
    }
}

/// Reverses each number of `unit` bytes in the rows of a box.
pub(super) fn swap_bytes(bytes: &mut [u8], (region, rows): (Region, Rows), unit: usize) {
    for (y, z) in region.rows() {
        (bytes[rows.at(y, z)].chunks_mut(unit)).for_each(<[u8]>::reverse);
    }
}
