//! Reaches the texels of a level that its image does not hold as they are: those of a view with
//! another format, and those that must be compressed. They go through a temporary image.

use sim_device::{Command, CopyImage, Region};

use super::{InternalFormat, Shape};
use crate::objects::Level;
use crate::{Context, Result};

impl Level {
    /// Whether its blocks must be decoded again, because it is a view with the other sign.
    pub(crate) fn decodes_anew(&self) -> bool {
        let both = self.format.compression().zip(self.stored.compression());
        both.is_some_and(|(own, stored)| !own.decodes_like(stored))
    }

    fn is_reinterpreted(&self) -> bool {
        self.format.texels.linear() != self.stored.texels.linear()
    }
}

impl Context {
    pub(super) fn copy_bits(&self, from: (&Level, Region), to: (&Level, Region)) -> Result {
        self.submit(Command::CopyImage(CopyImage {
            from: from.0.image.id(),
            region: from.1,
            to: to.0.image.id(),
            offset: to.1.offset,
            converts: false,
        }))
    }

    /// An uncompressed level that is a copy of a box of another.
    pub(crate) fn staged(&self, level: &Level, region: Region) -> Result<Level> {
        let name = (level.format.compression()).map_or(level.format.name, |own| own.decoded);
        let shape = Shape {
            format: InternalFormat {
                name,
                ..level.format
            },
            size: region.size,
            samples: level.samples,
        };
        let staged = shape.allocate(self.device(), "a temporary image")?;
        match level.decodes_anew() {
            true => self.decode_again(level, region, &staged)?,
            false => self.copy_bits((level, region), (&staged, staged.window))?,
        }
        Ok(staged)
    }

    /// A level and a box of it from which the device reads the texels of this box.
    pub(super) fn readable(&self, level: &Level, region: Region) -> Result<(Level, Region)> {
        if !level.is_reinterpreted() && !level.decodes_anew() {
            return Ok((level.clone(), region));
        }
        self.staged(level, region)
            .map(|own| (own.clone(), own.window))
    }

    /// Lets `write` change a copy of a box, and stores the result.
    pub(super) fn write_staged(
        &self,
        (level, region): (&Level, Region),
        write: impl FnOnce(&Level) -> Result,
    ) -> Result {
        level.format.check_takes_texels()?;
        let blocks = level.block_region(region)?;
        let staged = self.staged(level, region)?;
        write(&staged)?;
        match level.format.is_compressed() {
            true => self.write_blocks(level, blocks, &self.compress(&staged, level.format)?),
            false => self.copy_bits((&staged, staged.window), (level, region)),
        }
    }

    /// Lets `write` give texels to a box, through a level and a box that the device can convert to.
    pub(super) fn write_texels(
        &self,
        (level, region): (&Level, Region),
        write: impl FnOnce(&Level, Region) -> Result,
    ) -> Result {
        match level.is_reinterpreted() || level.format.is_compressed() {
            true => self.write_staged((level, region), |own| write(own, own.window)),
            false => write(level, region),
        }
    }
}
