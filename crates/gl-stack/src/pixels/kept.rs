//! Copies of the client's pictures, as a display list holds them.

use sim_device::memory;

use super::PixelStore;
use super::layout::texel_format;
use crate::error::not_negative;
use crate::gl::*;
use crate::{Context, Pointer, Result};

/// A picture's bytes, and the modes of `glPixelStore` that they were given in.
pub struct KeptPixels {
    store: PixelStore,
    bytes: Option<Vec<u8>>,
}

impl Context {
    /// Copies a picture with so many axes as `size` has. The type `GL_BITMAP` takes any format.
    pub fn keep_pixels(
        &self,
        size: &[i32],
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result<KeptPixels> {
        let mut sides = [1; 3];
        for (side, &given) in sides.iter_mut().zip(size) {
            *side = not_negative("size", given)? as u32;
        }
        let total = match layout.1 {
            BITMAP => self.unpack.bits([sides[0], sides[1]])?.total,
            _ => {
                (self
                    .unpack
                    .layout(sides, texel_format(layout)?, size.len() == 3)?)
                .1
            }
        };
        self.keep_bytes(total, data)
    }

    /// Copies compressed blocks, or a pixel map, of so many elements of a size.
    pub fn keep_elements(&self, count: i32, size: usize, data: &dyn Pointer) -> Result<KeptPixels> {
        self.keep_bytes(not_negative("size", count)? * size, data)
    }

    /// Copies the one pixel of `glClearTexImage`, which never comes from a buffer.
    pub fn keep_pixel(&self, layout: (u32, u32), data: &dyn Pointer) -> Result<KeptPixels> {
        Ok(KeptPixels {
            store: self.unpack,
            bytes: data
                .bytes(texel_format(layout)?.bytes.into())
                .map(Vec::from),
        })
    }

    fn keep_bytes(&self, total: usize, data: &dyn Pointer) -> Result<KeptPixels> {
        let copy = |given: &[u8]| {
            memory::with_capacity(given.len()).map(|mut bytes| {
                bytes.extend_from_slice(given);
                bytes
            })
        };
        Ok(KeptPixels {
            store: self.unpack,
            bytes: (self.unpacked(total, data)?.as_deref().map(copy)).transpose()?,
        })
    }
}

impl KeptPixels {
    /// A picture whose rows have no padding.
    pub fn tight(bytes: Vec<u8>) -> Self {
        Self {
            store: PixelStore::TIGHT,
            bytes: Some(bytes),
        }
    }

    /// Its bytes, unless the client gave a null pointer.
    pub fn bytes(&self) -> Option<&[u8]> {
        self.bytes.as_deref()
    }

    /// Runs a call that reads [`Self::bytes`], with their modes and with no buffer for unpacking.
    pub fn unpacking<C: std::ops::DerefMut<Target = Context>, R>(
        &self,
        context: &mut C,
        work: impl FnOnce(&mut C) -> R,
    ) -> R {
        let store = std::mem::replace(&mut context.unpack, self.store);
        let buffer = context.buffers.replace(PIXEL_UNPACK_BUFFER, None);
        let result = work(context);
        context.unpack = store;
        context.buffers.replace(PIXEL_UNPACK_BUFFER, buffer);
        result
    }
}
