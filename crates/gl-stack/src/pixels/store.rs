//! Where the rows of a picture lie in the client's memory or in a pixel buffer.

use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::{Context, Pointer, PointerMut, Result};

const PACK_NAMES: [u32; 6] = [
    PACK_ALIGNMENT,
    PACK_ROW_LENGTH,
    PACK_IMAGE_HEIGHT,
    PACK_SKIP_PIXELS,
    PACK_SKIP_ROWS,
    PACK_SKIP_IMAGES,
];
const UNPACK_NAMES: [u32; 6] = [
    UNPACK_ALIGNMENT,
    UNPACK_ROW_LENGTH,
    UNPACK_IMAGE_HEIGHT,
    UNPACK_SKIP_PIXELS,
    UNPACK_SKIP_ROWS,
    UNPACK_SKIP_IMAGES,
];

/// The parameters of `glPixelStore`, in the order of their names above.
pub(crate) struct PixelStore([u32; 6]);

impl Default for PixelStore {
    fn default() -> Self {
        Self([4, 0, 0, 0, 0, 0])
    }
}

/// The places of a picture's rows.
#[derive(Clone, Copy)]
pub(super) struct RowLayout {
    start: usize,
    row_stride: usize,
    image_stride: usize,
    row_bytes: usize,
    /// Up to the end of the last row.
    total: usize,
}

impl RowLayout {
    pub fn one_row(bytes: usize) -> Self {
        Self {
            start: 0,
            row_stride: 0,
            image_stride: 0,
            row_bytes: bytes,
            total: bytes,
        }
    }

    pub fn row(self, y: usize, z: usize) -> std::ops::Range<usize> {
        let start = self.start + z * self.image_stride + y * self.row_stride;
        start..start + self.row_bytes
    }
}

impl PixelStore {
    /// Only pictures of three dimensions skip images.
    pub(super) fn layout(&self, size: [u32; 3], texel_bytes: u8, is_3d: bool) -> Result<RowLayout> {
        // No product of three 32-bit counts and a texel's size overflows 128 bits.
        let [
            alignment,
            row_length,
            image_height,
            skip_pixels,
            skip_rows,
            skip_images,
        ] = self.0.map(u128::from);
        let ([width, height, depth], texel) = (size.map(u128::from), u128::from(texel_bytes));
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
        let [start, row_stride, image_stride, row_bytes, total] =
            [start, row_stride, image_stride, width * texel, total].map(|bytes| bytes as usize);
        Ok(RowLayout {
            start,
            row_stride,
            image_stride,
            row_bytes,
            total,
        })
    }
}

impl Context {
    /// `glPixelStorei`.
    pub fn pixel_store(&mut self, name: u32, value: i32) -> Result {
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
            PACK_SWAP_BYTES | UNPACK_SWAP_BYTES | PACK_LSB_FIRST | UNPACK_LSB_FIRST => {
                self.set_unused_state(name, (value != 0).into())
            }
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

    /// The bytes of a picture that the client hands in, or `None` for a null pointer.
    pub(super) fn unpacked<'a>(
        &self,
        layout: RowLayout,
        data: &'a dyn Pointer,
    ) -> Result<Option<std::borrow::Cow<'a, [u8]>>> {
        if let Some(buffer) = self.bound_buffer(PIXEL_UNPACK_BUFFER) {
            return Ok(Some(
                buffer.lock().read(data.offset(), layout.total)?.into(),
            ));
        }
        let bytes = data.bytes(layout.total);
        let enough = bytes.is_none_or(|bytes| bytes.len() == layout.total);
        ensure!(
            enough,
            INVALID_OPERATION,
            "the picture needs {} bytes",
            layout.total
        );
        Ok(bytes.map(Into::into))
    }

    /// Lets `fill` write a picture that the client asks for.
    pub(super) fn pack_into(
        &self,
        layout: RowLayout,
        data: &mut dyn PointerMut,
        fill: impl FnOnce(&mut [u8]) -> Result,
    ) -> Result {
        if let Some(buffer) = self.bound_buffer(PIXEL_PACK_BUFFER) {
            let mut bytes = buffer.lock().read(data.offset(), layout.total)?;
            fill(&mut bytes)?;
            buffer.lock().store.all().write(data.offset(), &bytes);
        } else if layout.total > 0 {
            let bytes = data
                .bytes_mut(layout.total)
                .filter(|bytes| bytes.len() == layout.total);
            fill(bytes.ok_or_else(|| {
                error!(
                    INVALID_OPERATION,
                    "the picture needs {} bytes", layout.total
                )
            })?)?;
        }
        Ok(())
    }
}
