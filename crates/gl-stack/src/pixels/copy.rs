//! Reading pixels from a framebuffer: to the client or to a texture. Also copies between images.

use super::codec::convert;
use super::layout::client_format;
use super::{InternalFormat, Rect};
use crate::error::{ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::objects::{Complete, Target};
use crate::{Context, Object, Offset, PointerMut, Result, memory};

/// The attachment that pixels of a format, or of a base internal format, are read from.
fn source(framebuffer: &Complete, format: u32) -> Result<&Target> {
    ensure!(
        framebuffer.samples == 0,
        INVALID_OPERATION,
        "a multisample framebuffer must be resolved first"
    );
    let target = match format {
        DEPTH_COMPONENT | DEPTH_STENCIL => framebuffer.depth(),
        STENCIL_INDEX => framebuffer.stencil(),
        _ => framebuffer.read_target(),
    };
    target.ok_or_else(|| {
        error!(
            INVALID_OPERATION,
            "the framebuffer has nothing to read {} from",
            name_of(format)
        )
    })
}

impl Context {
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
        let target = source(&framebuffer, layout.0)?;
        let wanted = client_format(layout, target.format)?;
        let layout = self.pack.layout(size, wanted.bytes, false)?;
        let inside = Rect::from_box(area).intersect(Rect::of_size(framebuffer.size));
        self.pack_into(layout, data, |bytes| {
            target.with_plane(|plane| {
                for y in inside.rows() {
                    let skipped =
                        inside.low[0].abs_diff(area[0]) as usize * usize::from(wanted.bytes);
                    let row = &mut bytes[layout.row(y.abs_diff(area[1]) as usize, 0)][skipped..];
                    convert(
                        plane.format.linear(),
                        plane.span(inside.columns(), y),
                        wanted,
                        row,
                    );
                }
            })
        })
    }

    /// A box of the read framebuffer in an internal format, tightly packed; zeros where it is outside.
    fn copied_pixels(&self, area: [i32; 4], format: InternalFormat) -> Result<Vec<u8>> {
        let framebuffer = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let target = source(&framebuffer, format.base)?;
        format.check_uncompressed()?;
        let same_kind = target.format.texels.base() == format.texels.base();
        ensure!(
            same_kind,
            INVALID_OPERATION,
            "{} cannot be copied to {}",
            name_of(target.format.name),
            name_of(format.name)
        );
        let (texel, width) = (usize::from(format.texels.bytes), area[2] as usize);
        let mut bytes = memory::zeroed(width * area[3] as usize * texel)?;
        let inside = Rect::from_box(area).intersect(Rect::of_size(framebuffer.size));
        target.with_plane(|plane| {
            for y in inside.rows() {
                let start =
                    ((y - area[1]) as usize * width + (inside.low[0] - area[0]) as usize) * texel;
                let row = &mut bytes[start..][..inside.columns().len() * texel];
                convert(
                    plane.format.linear(),
                    plane.span(inside.columns(), y),
                    format.texels.linear(),
                    row,
                );
            }
        })?;
        Ok(bytes)
    }

    /// `glCopyTexSubImage*D`.
    pub fn copy_tex_sub_image(
        &mut self,
        texture: Object,
        level: i32,
        mut offset: [i32; 3],
        area: [i32; 4],
    ) -> Result {
        let (texture, face) = self.texture_or_face(texture)?;
        offset[2] += face.unwrap_or(0) as i32;
        let (region, format) = texture.lock().level_mut(level).and_then(|level| {
            ensure!(
                level.samples == 0,
                INVALID_OPERATION,
                "the texture is multisampled"
            );
            Ok((level.region(offset, [area[2], area[3], 1])?, level.format))
        })?;
        let bytes = self.copied_pixels(area, format)?;
        texture.lock().level_mut(level)?.write(region, &bytes);
        Ok(())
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
        super::Shape::new(TEXTURE_2D, internal, [area[2], area[3], 1], 0)?;
        let bytes = self.copied_pixels(area, internal)?;
        let layout = match internal.base {
            DEPTH_COMPONENT | DEPTH_STENCIL => (DEPTH_COMPONENT, FLOAT),
            _ => internal.read_layout(),
        };
        // No pixels come from the client, whatever buffer is bound for them.
        let unpack_buffer = crate::objects::bound_name(&self.bound_buffer(PIXEL_UNPACK_BUFFER));
        self.bind_buffer(PIXEL_UNPACK_BUFFER, 0)?;
        let size = if target == TEXTURE_1D {
            &area[2..3]
        } else {
            &area[2..]
        };
        let defined = self.tex_image(target, level, format, size, layout, &Offset(0));
        self.bind_buffer(PIXEL_UNPACK_BUFFER, unpack_buffer)
            .and(defined)?;
        let (texture, face) = self.texture_or_face(Object::Bound(target))?;
        let mut texture = texture.lock();
        let level = texture.level_mut(level)?;
        let region = level.region([0, 0, face.unwrap_or(0) as i32], [area[2], area[3], 1])?;
        level.write(region, &bytes);
        Ok(())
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
        let bytes = source.read(read)?;
        match target.blocks {
            Some(_) => target.write_blocks(written, &bytes),
            None => target.write(written, &bytes),
        }
        Ok(())
    }
}
