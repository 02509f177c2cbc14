//! Where the rows of a picture lie in the client's memory or in a pixel buffer.

use sim_device::{Command, Rows, Transfer, memory};
use sim_runtime::Format;

use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::Level;
use crate::{Context, Pointer, PointerMut, Result};

const PACK_NAMES: [u32; 7] = [
    PACK_ALIGNMENT,
    PACK_ROW_LENGTH,
    PACK_IMAGE_HEIGHT,
    PACK_SKIP_PIXELS,
    PACK_SKIP_ROWS,
    PACK_SKIP_IMAGES,
    PACK_LSB_FIRST,
];
const UNPACK_NAMES: [u32; 7] = [
    UNPACK_ALIGNMENT,
    UNPACK_ROW_LENGTH,
    UNPACK_IMAGE_HEIGHT,
    UNPACK_SKIP_PIXELS,
    UNPACK_SKIP_ROWS,
    UNPACK_SKIP_IMAGES,
    UNPACK_LSB_FIRST,
];

/// The parameters of `glPixelStore`, in the order of their names above.
#[derive(Clone, Copy)]
pub(crate) struct PixelStore([u32; 7]);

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
        Self([4, 0, 0, 0, 0, 0, 0])
    }
}

impl PixelStore {
    pub(super) const TIGHT: Self = Self([1, 0, 0, 0, 0, 0, 0]);

    pub(super) fn bits(&self, size: [u32; 2]) -> Result<Bits> {
        let [
            alignment,
            row_length,
            _,
            skip_pixels,
            skip_rows,
            _,
            lowest_first,
        ] = self.0.map(u128::from);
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
            lowest_first: lowest_first != 0,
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
        let [
            alignment,
            row_length,
            image_height,
            skip_pixels,
            skip_rows,
            skip_images,
            _,
        ] = self.0.map(u128::from);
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
        let is_flag = matches!(name, PACK_LSB_FIRST | UNPACK_LSB_FIRST);
        let value = if is_flag { (value != 0).into() } else { value };
        for (store, names) in [
            (&mut self.pack, PACK_NAMES),
            (&mut self.unpack, UNPACK_NAMES),
        ] {
            if let Some(index) = names.iter().position(|&known| known == name) {
                ensure!(
                    index > 0 || matches!(value, 1 | 2 | 4 | 8),
                    INVALID_VALUE,
                    "{value} is not an alignment"
                );
                store.0[index] = not_negative("value", value)? as u32;
                return Ok(());
            }
        }
        match name {
            PACK_SWAP_BYTES | UNPACK_SWAP_BYTES => self.set_unused_state(name, (value != 0).into()),
            UNPACK_COMPRESSED_BLOCK_WIDTH..=PACK_COMPRESSED_BLOCK_SIZE => {
                self.set_unused_state(name, value.into())
            }
            _ => Err(bad_enum("a pixel storage parameter", name)),
        }
    }

    pub(crate) fn pixel_store_value(&self, name: u32) -> Option<u32> {
        let mut all = PACK_NAMES
            .iter()
            .zip(self.pack.0)
            .chain(UNPACK_NAMES.iter().zip(self.unpack.0));
        all.find(|entry| *entry.0 == name).map(|entry| entry.1)
    }

    /// The buffer that is bound for a picture, if any. The transfer is changed to lie in it.
    fn pixel_buffer(
        &self,
        target: u32,
        (transfer, total): (&mut Transfer, usize),
        offset: usize,
    ) -> Result<Option<sim_device::Buffer>> {
        let Some(buffer) = self.bound_buffer(target) else {
            return Ok(None);
        };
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

    /// Writes a box of a level from a picture of `total` bytes that the client hands in.
    pub(super) fn unpack(
        &self,
        level: &Level,
        (mut transfer, total): (Transfer, usize),
        data: &dyn Pointer,
    ) -> Result {
        let store =
            self.pixel_buffer(PIXEL_UNPACK_BUFFER, (&mut transfer, total), data.offset())?;
        let given = match store {
            Some(_) => Some(Default::default()),
            None => self.unpacked(total, data)?,
        };
        if let Some(given) = given {
            level.format.check_uncompressed()?;
            self.queue.write(&Command::WriteImage(transfer), &given)?;
        }
        Ok(())
    }

    /// Reads a box into a picture of `total` bytes that the client asks for.
    pub(super) fn pack(
        &self,
        (mut transfer, total): (Transfer, usize),
        data: &mut dyn PointerMut,
    ) -> Result {
        let store = self.pixel_buffer(PIXEL_PACK_BUFFER, (&mut transfer, total), data.offset())?;
        let bytes = match store {
            None if total > 0 => data.bytes_mut(total).filter(|bytes| bytes.len() == total),
            _ => Some(&mut [][..]),
        };
        let short = || error!(INVALID_OPERATION, "the picture needs {total} bytes");
        let bytes = bytes.ok_or_else(short)?;
        Ok(self.queue.read(&Command::ReadImage(transfer), bytes)?)
    }
}
