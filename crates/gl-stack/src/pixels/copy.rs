//! Reading pixels from a framebuffer: to the client or to a texture. Also copies between images.

use sim_device::{Command, CopyImage, Rect, Region, Transfer, memory};

use super::layout::client_format;
use super::{InternalFormat, Shape, resolve, single_sampled};
use crate::error::{ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::objects::{Complete, Level, Target};
use crate::{Context, Object, PointerMut, Result};

impl Context {
    /// The attachment that pixels of a format, or of a base internal format, are read from.
    fn source(&self, framebuffer: &Complete, format: u32) -> Result<Target> {
        ensure!(
            framebuffer.samples == 0 || self.framebuffers.read.name() == 0,
            INVALID_OPERATION,
            "a multisample framebuffer must be resolved first"
        );
        let target = match format {
            DEPTH_COMPONENT | DEPTH_STENCIL => framebuffer.depth(),
            STENCIL_INDEX => framebuffer.stencil(),
            _ => framebuffer.read_target(),
        };
        let mut target = target.cloned().ok_or_else(|| {
            error!(
                INVALID_OPERATION,
                "the framebuffer has nothing to read {} from",
                name_of(format)
            )
        })?;
        if framebuffer.samples > 0 {
            let resolved = single_sampled(self.device(), &target.image, target.format)?;
            resolve(&self.queue, [&target.image, &resolved], target.format)?;
            target.image = resolved;
        }
        Ok(target)
    }

    /// `glReadPixels`. Pixels outside the framebuffer are left as they were.
    pub fn read_pixels(
        &mut self,
        area: [i32; 4],
        layout: (u32, u32),
        data: &mut dyn PointerMut,
    ) -> Result {
        let size = [
            not_negative("width", area[2])? as u32,
            not_negative("height", area[3])? as u32,
            1,
        ];
        let framebuffer = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let target = self.source(&framebuffer, layout.0)?;
        let wanted = client_format(layout, target.format)?;
        let (mut rows, total) = self.pack.layout(size, wanted, false)?;
        let inside = Rect::from_box(area).intersect(Rect::of_size(framebuffer.size));
        let (region, texel) = (
            target.first_layer().region(inside),
            usize::from(wanted.bytes),
        );
        if !inside.is_empty() {
            let [left, bottom] = [0, 1].map(|axis| inside.low[axis].abs_diff(area[axis]) as usize);
            rows.start += bottom * rows.row_stride + left * texel;
            rows.length = region.size[0] as usize * texel;
        }
        let transfer = Transfer {
            image: target.image.id(),
            region,
            buffer: None,
            rows,
        };
        self.pack((transfer, total), data)
    }

    /// The attachment that texels of a format are copied from, and the size of its framebuffer.
    fn copy_source(&self, format: InternalFormat) -> Result<(Target, [u32; 2])> {
        let framebuffer = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let target = self.source(&framebuffer, format.base)?;
        format.check_uncompressed()?;
        let same_kind = target.format.texels.base() == format.texels.base();
        ensure!(
            same_kind,
            INVALID_OPERATION,
            "{} cannot be copied to {}",
            name_of(target.format.name),
            name_of(format.name)
        );
        Ok((target, framebuffer.size))
    }

    /// Copies an area to a box of its size. Texels whose pixels lie outside are left as they were.
    fn copy_pixels(
        &self,
        (source, size): &(Target, [u32; 2]),
        area: [i32; 4],
        level: &Level,
        Region { mut offset, .. }: Region,
    ) -> Result {
        let inside = Rect::from_box(area).intersect(Rect::of_size(*size));
        if inside.is_empty() {
            return Ok(());
        }
        (0..2).for_each(|axis| offset[axis] += inside.low[axis].abs_diff(area[axis]));
        self.submit(Command::CopyImage(CopyImage {
            from: source.image.id(),
            region: source.first_layer().region(inside),
            to: level.image.id(),
            offset,
            converts: true,
        }))
    }

    /// `glCopyTexSubImage*D`.
    pub fn copy_tex_sub_image(
        &mut self,
        texture: Object,
        level: i32,
        mut offset: [i32; 3],
        area: [i32; 4],
    ) -> Result {
        let (handle, face) = self.texture_or_face(texture)?;
        offset[2] += face.unwrap_or(0) as i32;
        let (number, level) = (level, handle.lock().level_mut(level)?.clone());
        ensure!(
            level.samples == 0,
            INVALID_OPERATION,
            "the texture is multisampled"
        );
        let region = level.region(offset, [area[2], area[3], 1])?;
        self.copy_pixels(&self.copy_source(level.format)?, area, &level, region)?;
        self.after_level_changes(texture, number)
    }

    /// `glCopyTexImage*D`.
    pub fn copy_tex_image(
        &mut self,
        target: u32,
        level: i32,
        format: u32,
        area: [i32; 4],
    ) -> Result {
        let internal = InternalFormat::find(format)
            .ok_or_else(|| crate::error::bad_enum("an internal format", format))?;
        Shape::new(TEXTURE_2D, internal, [area[2], area[3], 1], 0)?;
        let source = self.copy_source(internal)?;
        let size = if target == TEXTURE_1D {
            &area[2..3]
        } else {
            &area[2..]
        };
        self.texture_or_face(Object::Bound(target))?;
        let ty = internal.read_layout().1;
        self.define_level(
            target,
            level,
            self.internal_format(format, ty)?,
            size,
            |context, new, region| context.copy_pixels(&source, area, new, region),
        )?;
        self.after_level_changes(Object::Bound(target), level)
    }

    /// `glCopyImageSubData`. Each end is a name, its target, a level and an offset.
    pub fn copy_image(
        &mut self,
        from: (u32, u32, i32, [i32; 3]),
        to: (u32, u32, i32, [i32; 3]),
        size: [i32; 3],
    ) -> Result {
        let find = |name, target| -> Result<_> {
            let names = if target == RENDERBUFFER {
                &self.shared.renderbuffers
            } else {
                &self.shared.textures
            };
            let texture = names
                .find(name)
                .ok_or_else(|| error!(INVALID_VALUE, "{name} names no image"))?;
            one_of("the image's target", target, &[texture.lock().target])?;
            Ok(texture)
        };
        let (source, target) = (find(from.0, from.1)?, find(to.0, to.1)?);
        let mut source = source.lock().level_mut(from.2)?.clone();
        let mut target = target.lock();
        let target = target.level_mut(to.2)?;
        // A compressed level takes part with its blocks, as if they were texels.
        let mut read = source.region(from.3, size)?;
        if let Some(blocks) = source.blocks.take() {
            (read, source) = (source.block_region(read)?, *blocks);
        }
        let units = read.size.map(|n| n as i32);
        let written = match &target.blocks {
            Some(blocks) => {
                let corner = target.block_region(target.region(to.3, [0; 3])?)?.offset;
                blocks.region(corner.map(|n| n as i32), units)?
            }
            None => target.region(to.3, units)?,
        };
        let unit = target.blocks.as_deref().unwrap_or(target);
        ensure!(
            (source.format.texels.bytes, source.samples)
                == (unit.format.texels.bytes, unit.samples),
            INVALID_OPERATION,
            "the texels differ in size or samples"
        );
        if target.blocks.is_none() {
            return self.submit(Command::CopyImage(CopyImage {
                from: source.image.id(),
                region: read,
                to: target.image.id(),
                offset: written.offset,
                converts: false,
            }));
        }
        let transfer = source.raw_transfer(read);
        let mut bytes = memory::zeroed(transfer.extent().end)?;
        self.queue.read(&Command::ReadImage(transfer), &mut bytes)?;
        self.write_blocks(target, written, &bytes)
    }
}
