//! Reading pixels from a framebuffer: to the client, to a texture, or to another framebuffer.

use nir_core::Base;
use sim_runtime::Texel;
use zerocopy::IntoBytes;

use super::codec::{convert, widened};
use super::layout::client_format;
use super::{InternalFormat, Rect};
use crate::error::{ensure, error, not_negative, one_of};
use crate::gl::*;
use crate::objects::{Complete, DRAW_BUFFERS, Target};
use crate::{Context, Object, Offset, PointerMut, Result};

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

/// How a blit maps the pixels that it writes to those that it reads.
struct Mapping {
    /// Two corners of each: x0, y0, x1, y1.
    from: [i32; 4],
    to: [i32; 4],
    read: Rect,
    written: Rect,
}

impl Mapping {
    fn between([x0, y0, x1, y1]: [i32; 4]) -> Rect {
        Rect {
            low: [x0.min(x1), y0.min(y1)],
            high: [x0.max(x1), y0.max(y1)],
        }
    }

    /// Where the centre of a written pixel lies among the read ones, if inside them.
    fn position(&self, axis: usize, pixel: i32) -> Option<f64> {
        let [(from, from_end), (to, to_end)] =
            [self.from, self.to].map(|at| (f64::from(at[axis]), f64::from(at[axis + 2])));
        let position = from + (f64::from(pixel) + 0.5 - to) * (from_end - from) / (to_end - to);
        let (low, high) = (
            f64::from(self.read.low[axis]),
            f64::from(self.read.high[axis]),
        );
        (low..high).contains(&position).then_some(position - low)
    }

    /// Replaces the bits of `mask` in every sample of the written pixels. `texel` gives the bits
    /// for a position.
    fn write(&self, target: &Target, mask: u128, texel: impl Fn([f64; 2]) -> u128) {
        let columns: Vec<_> = self
            .written
            .columns()
            .map(|x| self.position(0, x))
            .collect();
        target.with_plane(|plane| {
            let (size, samples) = (usize::from(plane.format.bytes), plane.samples);
            for (row, y) in self
                .written
                .rows()
                .filter_map(|row| Some((row, self.position(1, row)?)))
            {
                for (pixel, x) in plane
                    .span(self.written.columns(), row)
                    .chunks_mut(size * samples)
                    .zip(&columns)
                {
                    let Some(x) = *x else { continue };
                    let new = texel([x, y])
                        .to_le_bytes()
                        .into_iter()
                        .zip(mask.to_le_bytes())
                        .take(size);
                    pixel
                        .iter_mut()
                        .zip(new.cycle())
                        .for_each(|(old, (new, mask))| *old = *old & !mask | new & mask);
                }
            }
        });
    }
}

fn mix(a: Texel, b: Texel, weight: f32) -> Texel {
    std::array::from_fn(|c| {
        (f32::from_bits(a[c]) * (1.0 - weight) + f32::from_bits(b[c]) * weight).to_bits()
    })
}

/// One colour for a pixel's samples: their mean, or of integers the first.
fn resolve(samples: &[Texel], base: Base) -> Texel {
    if base != Base::Float || samples.len() == 1 {
        return samples[0];
    }
    let sum = |channel: usize| {
        samples
            .iter()
            .map(|texel| f32::from_bits(texel[channel]))
            .sum::<f32>()
    };
    std::array::from_fn(|channel| (sum(channel) / samples.len() as f32).to_bits())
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
            });
        })
    }

    /// A box of the read framebuffer in an internal format, tightly packed; zeros where it is outside.
    fn copied_pixels(&self, area: [i32; 4], format: InternalFormat) -> Result<Vec<u8>> {
        let framebuffer = self.complete(Object::Bound(READ_FRAMEBUFFER))?;
        let target = source(&framebuffer, format.base)?;
        let same_kind = target.format.texels.base() == format.texels.base();
        ensure!(
            same_kind,
            INVALID_OPERATION,
            "{} cannot be copied to {}",
            name_of(target.format.name),
            name_of(format.name)
        );
        let (texel, width) = (usize::from(format.texels.bytes), area[2] as usize);
        let mut bytes = vec![0; width * area[3] as usize * texel];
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
        });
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
        texture
            .lock()
            .level_mut(level)?
            .for_each_row(region, |row, y, _| {
                row.copy_from_slice(&bytes[y * row.len()..][..row.len()])
            });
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
        let blank = crate::objects::Level::new(TEXTURE_2D, internal, [area[2], area[3], 1], 0)?;
        let bytes = self.copied_pixels(area, blank.format)?;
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
        level.for_each_row(region, |row, y, _| {
            row.copy_from_slice(&bytes[y * row.len()..][..row.len()])
        });
        Ok(())
    }

    /// `glCopyImageSubData`. Each end is a name, its target, a level and an offset.
    pub fn copy_image(
        &mut self,
        from: (u32, u32, i32, [i32; 3]),
        to: (u32, u32, i32, [i32; 3]),
        size: [i32; 3],
    ) -> Result {
        let find = |(name, target, level, offset)| {
            let names = if target == RENDERBUFFER {
                &self.shared.renderbuffers
            } else {
                &self.shared.textures
            };
            let texture = names
                .find(name)
                .ok_or_else(|| error!(INVALID_VALUE, "{name} names no image"))?;
            one_of("the image's target", target, &[texture.lock().target])?;
            let level = texture.lock().level_mut(level)?.clone();
            Ok((
                texture,
                level.region(offset, size)?,
                (level.format.texels.bytes, level.samples),
            ))
        };
        let ((source, read, given), (target, written, needed)) =
            (Result::<_>::from(find(from))?, find(to)?);
        ensure!(
            given == needed,
            INVALID_OPERATION,
            "the texels differ in size or samples"
        );
        let mut bytes = Vec::new();
        source
            .lock()
            .level_mut(from.2)?
            .for_each_row(read, |row, _, _| bytes.extend_from_slice(row));
        target
            .lock()
            .level_mut(to.2)?
            .for_each_row(written, |row, y, z| {
                row.copy_from_slice(&bytes[(z * size[1] as usize + y) * row.len()..][..row.len()]);
            });
        Ok(())
    }

    fn blit_color(&self, source: &Target, targets: &[&Target], mapping: &Mapping, filter: u32) {
        let (format, area) = (self.written_format(source), mapping.read);
        let mut texels: Vec<Texel> = Vec::new();
        source.with_plane(|plane| {
            let mut row = vec![[0; 4]; area.columns().len() * plane.samples];
            for y in area.rows() {
                convert(
                    format,
                    plane.span(area.columns(), y),
                    widened(format),
                    row.as_mut_bytes(),
                );
                texels.extend(
                    row.chunks(plane.samples)
                        .map(|samples| resolve(samples, format.base())),
                );
            }
        });
        let (width, height) = (area.columns().len(), area.rows().len());
        let at = |x: f64, y: f64| {
            texels[(y as usize).min(height - 1) * width + (x as usize).min(width - 1)]
        };
        let sample = |[x, y]: [f64; 2]| {
            if filter == NEAREST {
                return at(x, y);
            }
            let [across, up] = [x, y].map(|position| (position + 0.5).fract() as f32);
            let row = |y| mix(at(x - 0.5, y), at(x + 0.5, y), across);
            mix(row(y - 0.5), row(y + 0.5), up)
        };
        for target in targets {
            let format = self.written_format(target);
            mapping.write(target, !0, |position| format.pack(sample(position)));
        }
    }

    /// `glBlitFramebuffer`. Each end is a framebuffer and two corners.
    pub fn blit_framebuffer(
        &mut self,
        from: (Object, [i32; 4]),
        to: (Object, [i32; 4]),
        buffers: u32,
        filter: u32,
    ) -> Result {
        let known = COLOR_BUFFER_BIT | DEPTH_BUFFER_BIT | STENCIL_BUFFER_BIT;
        ensure!(
            buffers & !known == 0,
            INVALID_VALUE,
            "{buffers:#x} has unknown buffers"
        );
        one_of("a filter", filter, &[NEAREST, LINEAR])?;
        ensure!(
            filter == NEAREST || buffers & !COLOR_BUFFER_BIT == 0,
            INVALID_OPERATION,
            "only colours can be filtered"
        );
        let (read, draw) = (self.complete(from.0)?, self.complete(to.0)?);
        let color = read
            .read_target()
            .filter(|_| buffers & COLOR_BUFFER_BIT != 0);
        let targets: Vec<_> = (0..DRAW_BUFFERS)
            .filter_map(|index| draw.draw_target(index))
            .collect();
        if let Some(format) = color.map(|color| color.format) {
            let fits = targets
                .iter()
                .all(|target| target.format.texels.base() == format.texels.base());
            let filterable = filter == NEAREST || !format.is_integer();
            ensure!(
                fits && filterable,
                INVALID_OPERATION,
                "integers cannot be converted or filtered"
            );
        }
        let pairs = [
            (DEPTH_BUFFER_BIT, read.depth().zip(draw.depth())),
            (STENCIL_BUFFER_BIT, read.stencil().zip(draw.stencil())),
        ];
        let pairs = pairs.map(|(bit, pair)| pair.filter(|_| buffers & bit != 0));
        for (channel, pair) in pairs.iter().enumerate() {
            let bits = |target: &Target| target.format.texels.channels[channel].bits;
            ensure!(
                pair.is_none_or(|(a, b)| bits(a) == bits(b)),
                INVALID_OPERATION,
                "the depth or stencil formats differ"
            );
        }
        if self.queries.discards() {
            return Ok(());
        }
        let mapping = Mapping {
            from: from.1,
            to: to.1,
            read: Rect::of_size(read.size).intersect(Mapping::between(from.1)),
            written: self
                .state
                .writable(draw.size)
                .intersect(Mapping::between(to.1)),
        };
        if let Some(color) = color {
            self.blit_color(color, &targets, &mapping, filter);
        }
        for (channel, pair) in pairs.into_iter().enumerate() {
            pair.into_iter()
                .for_each(|(source, target)| blit_channel(source, target, channel, &mapping));
        }
        Ok(())
    }
}

/// Copies the bits of depth or stencil, from each pixel's first sample.
fn blit_channel(source: &Target, target: &Target, channel: usize, mapping: &Mapping) {
    let [from, to] = [source, target].map(|target| target.format.texels.channels[channel]);
    let (area, mut fields) = (mapping.read, Vec::new());
    source.with_plane(|plane| {
        let (size, samples) = (usize::from(plane.format.bytes), plane.samples);
        let bits = |pixel: &[u8]| {
            pixel[..size]
                .iter()
                .rfold(0u128, |bits, &byte| bits << 8 | u128::from(byte))
        };
        for y in area.rows() {
            fields.extend(
                plane
                    .span(area.columns(), y)
                    .chunks(size * samples)
                    .map(|pixel| (bits(pixel) >> from.offset) as u32),
            );
        }
    });
    let field = |[x, y]: [f64; 2]| fields[y as usize * area.columns().len() + x as usize];
    mapping.write(target, to.mask(), |position| {
        u128::from(field(position)) << to.offset
    });
}
