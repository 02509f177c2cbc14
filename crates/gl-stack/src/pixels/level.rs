//! The storage of one level of a texture.

use sim_device::{Device, ImageShape, Region, Transfer};

use super::InternalFormat;
use crate::Result;
use crate::error::{below, ensure, not_negative};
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

/// The largest level that a target can have.
pub(crate) fn size_limits(target: u32) -> [u32; 3] {
    match target {
        TEXTURE_3D => [MAX_LAYERS; 3],
        TEXTURE_1D_ARRAY => [MAX_TEXTURE_SIZE, MAX_LAYERS, 1],
        _ => [MAX_TEXTURE_SIZE, MAX_TEXTURE_SIZE, MAX_LAYERS],
    }
}

/// Checks the number of a level against what a target can have.
pub(crate) fn check_level(target: u32, number: i32) -> Result<u32> {
    let count = match super::texture_image::axes(target).1 {
        0 => 1,
        _ => size_limits(target)[0].ilog2() + 1,
    };
    Ok(below("level", number as u32, count)? as u32)
}

impl Shape {
    /// Checks a level against the limits. Any number of samples above 0 gives [`MAX_SAMPLES`].
    pub(crate) fn new(
        target: u32,
        format: InternalFormat,
        size: [i32; 3],
        samples: i32,
    ) -> Result<Self> {
        for (extent, limit) in size.into_iter().zip(size_limits(target)) {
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
        let fits = match format.compression() {
            Some(own) => has_blocks || (target == TEXTURE_3D && own.has_slices()),
            None => format.is_color() || target != TEXTURE_3D,
        };
        ensure!(
            fits,
            INVALID_OPERATION,
            "a {} cannot have {}",
            name_of(target),
            name_of(format.name)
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
        let compression = self.format.compression()?;
        let is_short = compression.block_bytes() == 8;
        let ([width, height, depth], [columns, rows]) = (self.size, compression.block_size());
        Some(Self {
            format: InternalFormat::find(if is_short { RG32UI } else { RGBA32UI })?,
            size: [width.div_ceil(columns), height.div_ceil(rows), depth],
            samples: 0,
        })
    }

    /// A level of zeros, with a name for reports.
    pub fn allocate(self, device: &Device, name: &str) -> Result<Level> {
        let shape = ImageShape {
            format: self.format.texels,
            size: self.size,
            samples: self.samples.max(1),
        };
        let blocks = self.blocks().map(|blocks| blocks.allocate(device, name));
        Ok(Level {
            image: device.create_image(shape, name)?,
            blocks: blocks.transpose()?.map(Box::new),
            format: self.format,
            stored: self.format,
            window: shape.whole(),
            samples: self.samples,
            faces: ALL_FACES,
        })
    }
}

/// What reports call a level of the texture with a name.
pub(super) fn level_name(texture: u32, level: u32) -> String {
    match level {
        0 => format!("texture {texture}"),
        _ => format!("level {level} of texture {texture}"),
    }
}

impl Level {
    pub(crate) fn shape(&self) -> Shape {
        Shape {
            format: self.format,
            size: self.size(),
            samples: self.samples,
        }
    }

    pub(crate) fn size(&self) -> [u32; 3] {
        self.window.size
    }

    /// The box of its image that one face of a cube is, or all the level.
    pub(super) fn whole(&self, face: Option<u32>) -> Region {
        let mut region = self.window;
        if let Some(face) = face {
            (region.offset[2], region.size[2]) = (region.offset[2] + face, 1);
        }
        region
    }

    /// Checks that a box lies inside, and gives its place in the image.
    pub(super) fn region(&self, offset: [i32; 3], size: [i32; 3]) -> Result<Region> {
        let extents = self.size();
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
            offset: std::array::from_fn(|axis| self.window.offset[axis] + offset[axis] as u32),
            size: size.map(|n| n as u32),
        })
    }

    /// A box of it as the host's bytes, tightly packed and as they are stored.
    pub(super) fn raw_transfer(&self, region: Region) -> Transfer {
        Transfer::raw(self.image.id(), self.image.shape(), region)
    }
}
