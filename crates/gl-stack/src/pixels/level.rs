//! The storage of one level of a texture.

use std::sync::Arc;

use sim_runtime::Image;

use super::InternalFormat;
use super::compression::Compression;
use crate::Result;
use crate::error::{ensure, not_negative};
use crate::gl::*;
use crate::limits::{MAX_ALLOCATION, MAX_LAYERS, MAX_SAMPLES, MAX_TEXTURE_SIZE};
use crate::objects::{ALL_FACES, Level};

/// All that describes a level but its texels.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub format: InternalFormat,
    pub size: [u32; 3],
    pub samples: u32,
}

/// A box of texels.
#[derive(Clone, Copy)]
pub(super) struct Region {
    pub offset: [u32; 3],
    pub size: [u32; 3],
}

impl Shape {
    /// Checks a level against the limits. Any number of samples above 0 gives [`MAX_SAMPLES`].
    pub(super) fn new(
        target: u32,
        format: InternalFormat,
        size: [i32; 3],
        samples: i32,
    ) -> Result<Self> {
        let limits = match target {
            TEXTURE_3D => [MAX_LAYERS; 3],
            TEXTURE_1D_ARRAY => [MAX_TEXTURE_SIZE, MAX_LAYERS, 1],
            _ => [MAX_TEXTURE_SIZE, MAX_TEXTURE_SIZE, MAX_LAYERS],
        };
        for (extent, limit) in size.into_iter().zip(limits) {
            not_negative("size", extent)?;
            ensure!(
                extent as u32 <= limit,
                INVALID_VALUE,
                "the size {extent} is past the limit of {limit}"
            );
        }
        let mut size = size.map(|extent| extent as u32);
        if matches!(target, TEXTURE_CUBE_MAP | TEXTURE_CUBE_MAP_ARRAY) {
            size[2] = if target == TEXTURE_CUBE_MAP {
                6
            } else {
                size[2]
            };
            ensure!(
                size[0] == size[1] && size[2] % 6 == 0,
                INVALID_VALUE,
                "a cube needs six square faces"
            );
        }
        let has_blocks = matches!(
            target,
            TEXTURE_2D | TEXTURE_2D_ARRAY | TEXTURE_CUBE_MAP | TEXTURE_CUBE_MAP_ARRAY
        );
        ensure!(
            has_blocks || !format.is_compressed(),
            INVALID_OPERATION,
            "a {} cannot be compressed",
            name_of(target)
        );
        ensure!(
            not_negative("number of samples", samples)? <= MAX_SAMPLES as usize,
            INVALID_OPERATION,
            "the limit is {MAX_SAMPLES} samples"
        );
        let samples = if samples > 0 { MAX_SAMPLES } else { 0 };
        let bytes = size
            .into_iter()
            .chain([samples.max(1), format.texels.bytes.into()])
            .map(u64::from)
            .product::<u64>();
        ensure!(
            bytes <= MAX_ALLOCATION,
            OUT_OF_MEMORY,
            "{bytes} bytes are past an image's limit of {MAX_ALLOCATION}"
        );
        Ok(Self {
            format,
            size,
            samples,
        })
    }

    /// Of a compressed level: a level with a texel for each block.
    pub fn blocks(self) -> Option<Self> {
        let is_short = Compression::of(self.format.name)?.block_bytes() == 8;
        let [width, height, depth] = self.size;
        Some(Self {
            format: InternalFormat::find(if is_short { RG32UI } else { RGBA32UI })?,
            size: [width.div_ceil(4), height.div_ceil(4), depth],
            samples: 0,
        })
    }

    fn allocate(self) -> Result<Level> {
        let Self {
            format,
            size,
            samples,
        } = self;
        Ok(Level {
            image: Arc::new(Image::multisampled(format.texels, size, samples.max(1))?),
            blocks: self.blocks().map(Self::allocate).transpose()?.map(Box::new),
            format,
            samples,
            faces: ALL_FACES,
        })
    }
}

impl Level {
    /// A level of zeros.
    pub(crate) fn new(
        target: u32,
        format: InternalFormat,
        size: [i32; 3],
        samples: i32,
    ) -> Result<Self> {
        Shape::new(target, format, size, samples)?.allocate()
    }

    pub(crate) fn shape(&self) -> Shape {
        Shape {
            format: self.format,
            size: self.image.size(),
            samples: self.samples,
        }
    }

    /// One face of a cube, or all the level.
    pub(super) fn whole(&self, face: Option<u32>) -> Region {
        let [width, height, depth] = self.image.size();
        Region {
            offset: [0, 0, face.unwrap_or(0)],
            size: [width, height, face.map_or(depth, |_| 1)],
        }
    }

    /// Checks that a box lies inside.
    pub(super) fn region(&self, offset: [i32; 3], size: [i32; 3]) -> Result<Region> {
        let extents = self.image.size();
        let inside = |axis: usize| {
            offset[axis] >= 0
                && size[axis] >= 0
                && offset[axis] as u32 + size[axis] as u32 <= extents[axis]
        };
        ensure!(
            (0..3).all(inside),
            INVALID_VALUE,
            "{size:?} texels at {offset:?} do not fit in {extents:?}"
        );
        Ok(Region {
            offset: offset.map(|n| n as u32),
            size: size.map(|n| n as u32),
        })
    }

    /// Visits the bytes of each row of a box, with the row's y and z within the box.
    pub(super) fn for_each_row(
        &mut self,
        region: Region,
        mut visit: impl FnMut(&mut [u8], usize, usize),
    ) {
        let texel = usize::from(self.format.texels.bytes) * self.samples.max(1) as usize;
        let [width, height, _] = self.image.size().map(|n| n as usize);
        let [[left, bottom, front], [columns, rows, layers]] =
            [region.offset, region.size].map(|n| n.map(|n| n as usize));
        let (mut copy, mut original) = (Vec::new(), Vec::new());
        for (z, y) in
            (0..layers * usize::from(columns > 0)).flat_map(|z| (0..rows).map(move |y| (z, y)))
        {
            let start = (((front + z) * height + bottom + y) * width + left) * texel;
            if let Some(image) = Arc::get_mut(&mut self.image) {
                visit(&mut image.bytes_mut()[start..][..columns * texel], y, z);
                continue;
            }
            // Another context's draw may be storing to other texels.
            let memory = self.image.buffer().all();
            original.resize(columns * texel, 0);
            memory.read(start, &mut original);
            copy.clone_from(&original);
            visit(&mut copy, y, z);
            if copy != original {
                memory.write(start, &copy);
            }
        }
    }

    /// The bytes of a box, tightly packed.
    pub(super) fn read(&mut self, region: Region) -> Result<Vec<u8>> {
        let texel = usize::from(self.format.texels.bytes) * self.samples.max(1) as usize;
        let mut bytes =
            crate::memory::with_capacity(region.size.iter().product::<u32>() as usize * texel)?;
        self.for_each_row(region, |row, _, _| bytes.extend_from_slice(row));
        Ok(bytes)
    }

    /// The reverse of [`Self::read`].
    pub(super) fn write(&mut self, region: Region, bytes: &[u8]) {
        self.for_each_row(region, |row, y, z| {
            row.copy_from_slice(
                &bytes[(z * region.size[1] as usize + y) * row.len()..][..row.len()],
            )
        });
    }
}
