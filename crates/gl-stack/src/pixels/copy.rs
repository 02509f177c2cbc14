//! Reading pixels from a framebuffer: to the client or to a texture.

use sim_device::{Command, CopyImage, Rect, Region, Transfer};

use super::layout::{client_format, readable, texel_format};
use super::{InternalFormat, Shape, es, resolve, single_sampled};
use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::{Complete, Level, Target};
use crate::{Api, Context, Object, PointerMut, Result};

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
        if format == DEPTH_STENCIL && framebuffer.has_separate_stencil() {
            target = self.joined_depth_stencil(framebuffer)?;
        }
        if target.format.texels.linear() != target.image.shape().format.linear() {
            target.image = self.reinterpreted(&target)?;
        }
        if framebuffer.samples > 0 {
            let resolved = single_sampled(self.device(), &target.image, target.format)?;
            resolve(&self.queue, [&target.image, &resolved], target.format)?;
            target.image = resolved;
        }
        Ok(target)
    }

    /// A copy of the image under a view, in the view's format.
    fn reinterpreted(&self, target: &Target) -> Result<sim_device::Image> {
        let shape = sim_device::ImageShape {
            format: target.format.texels,
            ..target.image.shape()
        };
        let copy = self.device().create_image(shape, "a temporary image")?;
        self.submit(Command::CopyImage(CopyImage {
            from: target.image.id(),
            region: shape.whole(),
            to: copy.id(),
            offset: [0; 3],
            converts: false,
        }))?;
        Ok(copy)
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
        texel_format(layout)?;
        let target = self.source(&framebuffer, layout.0)?;
        if self.rules == Api::Es {
            es::check_read(target.format, layout)?;
        }
        let wanted = client_format(readable(layout)?, target.format)?;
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
        let kind = target.format.color_type();
        let is_color = target.format.is_color() && !target.format.is_integer();
        let clamps = match self.state.clamp_read_color {
            FIXED_ONLY => kind != FLOAT && self.api != Api::Es,
            own => own == TRUE,
        };
        let is_beyond = clamps && matches!(kind, FLOAT | SIGNED_NORMALIZED);
        match self.adjusts(layout)
            || (is_color && (is_beyond || matches!(layout.0, LUMINANCE | LUMINANCE_ALPHA)))
        {
            true => self.pack_adjusted((transfer, total), (layout, clamps), data),
            false => self.pack((transfer, total), layout.1, data),
        }
    }

    /// The part of an area that lies in the read framebuffer, and its pixels in the wide format.
    pub(super) fn read_area(
        &self,
        area: Rect,
        format: u32,
    ) -> Result<(Rect, Vec<sim_runtime::Texel>)> {
        let framebuffer = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let (target, inside) = (
            self.source(&framebuffer, format)?,
            area.intersect(Rect::of_size(framebuffer.size)),
        );
        client_format(
            (
                format,
                if format == DEPTH_STENCIL {
                    UNSIGNED_INT_24_8
                } else {
                    INT
                },
            ),
            target.format,
        )?;
        let region = target.first_layer().region(inside);
        let read = Transfer::raw(target.image.id(), target.image.shape(), region);
        Ok((inside, self.read_wide(&read, format)?))
    }

    /// The attachment that texels of a format are copied from, and the size of its framebuffer.
    fn copy_source(&self, format: InternalFormat, is_new: bool) -> Result<(Target, [u32; 2])> {
        let framebuffer = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let target = self.source(&framebuffer, format.base)?;
        if self.rules == Api::Es {
            es::check_copy(target.format, format, is_new)?;
        }
        let same_kind = match format.is_color() {
            true => target.format.texels.base() == format.texels.base(),
            false => target.format.has_stencil() || !format.has_stencil(),
        };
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
        region: Region,
    ) -> Result {
        let inside = Rect::from_box(area).intersect(Rect::of_size(*size));
        if inside.is_empty() {
            return Ok(());
        }
        self.write_texels((level, region), |level, Region { mut offset, .. }| {
            (0..2).for_each(|axis| offset[axis] += inside.low[axis].abs_diff(area[axis]));
            let (region, base) = (source.first_layer().region(inside), level.format.base);
            let format = if level.format.is_color() { RGBA } else { base };
            if !level.format.is_integer() && self.adjusts((format, NONE)) {
                let read = Transfer::raw(source.image.id(), source.image.shape(), region);
                let (mut texels, adjustment) =
                    (self.read_wide(&read, format)?, self.adjustment(format));
                texels
                    .iter_mut()
                    .for_each(|own| *own = adjustment.apply(*own));
                return self.write_wide(
                    &level.raw_transfer(Region { offset, ..region }),
                    format,
                    &texels,
                );
            }
            self.submit(Command::CopyImage(CopyImage {
                from: source.image.id(),
                region,
                to: level.image.id(),
                offset,
                converts: true,
            }))
        })
    }

    /// `glCopyTexSubImage*D`, for as many axes as `offset` has.
    pub fn copy_tex_sub_image(
        &mut self,
        texture: Object,
        level: i32,
        offset: &[i32],
        area: [i32; 4],
    ) -> Result {
        let (handle, face) = self.texture_or_face(texture)?;
        self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let (number, size) = (level, &[area[2], area[3], 1][..offset.len()]);
        let mut locked = handle.lock();
        let (level, region) = locked.sub_image((texture, face), level, offset, size)?;
        let level = level.clone();
        drop(locked);
        self.copy_pixels(
            &self.copy_source(level.format, false)?,
            area,
            &level,
            region,
        )?;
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
        let internal = self.known_format(format).filter(|_| format > 4);
        let internal = internal.ok_or_else(|| bad_enum("an internal format", format))?;
        Shape::new(TEXTURE_2D, internal, [area[2], area[3], 1], 0)?;
        internal.check_takes_texels()?;
        let size = if target == TEXTURE_1D {
            &area[2..3]
        } else {
            &area[2..]
        };
        self.texture_or_face(Object::Bound(target))?;
        let read = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let ty = read
            .read_target()
            .map_or(NONE, |own| own.format.natural_layout().1);
        let format = self.internal_format(format, ty)?;
        let source = self.copy_source(format, true)?;
        self.define_level(target, level, format, size, |context, new, region| {
            context.copy_pixels(&source, area, new, region)
        })?;
        self.after_level_changes(Object::Bound(target), level)
    }
}
