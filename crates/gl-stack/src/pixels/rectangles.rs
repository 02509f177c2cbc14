//! `glBitmap`, `glDrawPixels`, `glCopyPixels` and the polygon stipple.
//!
//! Each pixel is drawn as a point, so that all the state for fragments applies to it.

use std::collections::BTreeMap;
use std::ops::Range;

use sim_device::{Command, Rect, Transfer, memory};
use sim_runtime::Texel;

use super::InternalFormat;
use super::layout::source_format;
use crate::error::{bad_enum, ensure, not_negative};
use crate::gl::*;
use crate::objects::slot_index;
use crate::state::{Owner, VertexSource};
use crate::{Context, Object, Pointer, PointerMut, Result, VertexArraySlot};

/// How many points are drawn at once.
const BATCH: usize = 1 << 16;

/// What a pixel of a rectangle has in place of the raster position's value.
#[derive(Clone, Copy)]
enum Fragment {
    Plain,
    Color([f64; 4]),
    Depth(f64),
}

/// A rectangle in the window: its first corner, its pixels, and the size of each.
struct Placement {
    corner: [f64; 2],
    size: [u32; 2],
    zoom: [f64; 2],
}

impl Placement {
    /// The rectangle's pixel that covers the centre of a window's pixel.
    fn source(&self, axis: usize, pixel: i32) -> Option<usize> {
        let position = (f64::from(pixel) + 0.5 - self.corner[axis]) / self.zoom[axis];
        let is_inside = (0.0..f64::from(self.size[axis])).contains(&position);
        is_inside.then_some(position as usize)
    }

    /// The window's pixels that it may cover, of those in a range.
    fn span(&self, axis: usize, within: Range<i32>) -> Range<i32> {
        let start = self.corner[axis];
        let end = start + self.zoom[axis] * f64::from(self.size[axis]);
        let (low, high) = (start.min(end).floor(), start.max(end).ceil());
        within.start.max(low as i32)..within.end.min(high as i32)
    }
}

fn checked_size([width, height]: [i32; 2]) -> Result<[u32; 2]> {
    let width = not_negative("width", width)? as u32;
    Ok([width, not_negative("height", height)? as u32])
}

impl Context {
    fn draw_points(&mut self, points: &[([i32; 2], Fragment)], size: [u32; 2]) -> Result {
        let raster = self.legacy.attributes.raster_position;
        let position = |&(at, fragment): &([i32; 2], Fragment)| {
            let centre = |axis: usize| (f64::from(at[axis]) + 0.5) / f64::from(size[axis]);
            let depth = match fragment {
                Fragment::Depth(own) => own.clamp(0.0, 1.0),
                _ => raster.window[2],
            };
            [centre(0), centre(1), depth, 1.0].map(|fraction| 2.0 * fraction - 1.0)
        };
        let color = |&(_, fragment): &([i32; 2], Fragment)| match fragment {
            Fragment::Color(own) => own,
            _ => raster.colors[0],
        };
        let columns = BTreeMap::from([
            (0, points.iter().map(position).collect()),
            (
                slot_index(VertexArraySlot::Color)?,
                points.iter().map(color).collect(),
            ),
        ]);
        self.draw_columns(POINTS, points.len(), columns)
    }

    /// Runs `work` in a state in which a point covers the one pixel at its position.
    fn with_pixel_state(
        &mut self,
        size: [u32; 2],
        work: impl FnOnce(&mut Self) -> Result,
    ) -> Result {
        use VertexArraySlot::{FogCoord, SecondaryColor, TexCoord};
        let (state, current) = (self.state.clone(), self.arrays.current);
        let raster = self.legacy.attributes.raster_position;
        let sets = (0..).map(TexCoord).zip(raster.texture_coordinates);
        let others = [
            (SecondaryColor, raster.colors[1]),
            (FogCoord, [raster.distance; 4]),
        ];
        for (slot, value) in sets.chain(others) {
            self.arrays.current[slot_index(slot)?] = value;
        }
        let own = &mut self.state;
        own.viewports[0] = crate::state::Viewport {
            area: [0.0, 0.0, size[0] as f32, size[1] as f32],
            depth_range: [0.0, 1.0],
        };
        (own.clip_origin, own.clip_depth_mode) = (LOWER_LEFT, NEGATIVE_ONE_TO_ONE);
        for capability in (CLIP_DISTANCE0..=CLIP_DISTANCE7).chain([POINT_SPRITE]) {
            own.switch(capability, false);
        }
        self.legacy.vertex_source = VertexSource::Pixels;
        let result = work(self);
        self.legacy.vertex_source = VertexSource::Client;
        (*self.state, self.arrays.current) = (state, current);
        result
    }

    /// Draws the pixels for which `fragment` gives something, from their column and row.
    fn draw_rectangle(
        &mut self,
        placement: &Placement,
        fragment: impl Fn(usize, usize) -> Option<Fragment>,
    ) -> Result {
        let size = self.complete(Object::Bound(DRAW_FRAMEBUFFER))?.size;
        if !self.legacy.attributes.raster_position.is_valid {
            return Ok(());
        }
        let writable = self.state.writable(size);
        let pixel = |x, y| fragment(placement.source(0, x)?, placement.source(1, y)?);
        self.with_pixel_state(size, |context| {
            let mut points = Vec::new();
            for y in placement.span(1, writable.rows()) {
                let columns = placement.span(0, writable.columns());
                points.extend(columns.filter_map(|x| Some(([x, y], pixel(x, y)?))));
                if points.len() >= BATCH {
                    context.draw_points(&std::mem::take(&mut points), size)?;
                }
            }
            match points.is_empty() {
                true => Ok(()),
                false => context.draw_points(&points, size),
            }
        })
    }

    fn zoomed(&self, size: [u32; 2]) -> Placement {
        let [x, y, ..] = self.legacy.attributes.raster_position.window;
        let zoom = [ZOOM_X, ZOOM_Y].map(|name| self.legacy.parameter(Owner::Pixels, name)[0]);
        Placement {
            corner: [x, y],
            size,
            zoom,
        }
    }

    /// `glBitmap`, with the origin within the bitmap and the step of the raster position.
    pub fn bitmap(
        &mut self,
        size: [i32; 2],
        [origin, step]: [[f32; 2]; 2],
        data: &dyn Pointer,
    ) -> Result {
        self.check_outside_begin()?;
        let size = checked_size(size)?;
        let (bits, raster) = (
            self.unpack.bits(size)?,
            self.legacy.attributes.raster_position,
        );
        if !self.intercepts_rectangle(BITMAP_TOKEN)
            && let Some(bytes) = self.unpacked(bits.total, data)?
        {
            // A position that is meant to be whole may have been rounded to just below that.
            let corner =
                |axis: usize| (raster.window[axis] - f64::from(origin[axis]) + 1e-3).floor();
            let placement = Placement {
                corner: [corner(0), corner(1)],
                size,
                zoom: [1.0; 2],
            };
            self.draw_rectangle(&placement, |x, y| {
                let (byte, mask) = bits.place(x, y);
                (bytes[byte] & mask != 0).then_some(Fragment::Plain)
            })?;
        }
        if raster.is_valid {
            let window = &mut self.legacy.attributes.raster_position.window;
            (0..2).for_each(|axis| window[axis] += f64::from(step[axis]));
        }
        Ok(())
    }

    /// Stores depth and stencil as they are, where the scissor test and the write masks allow.
    fn store_rectangle(
        &self,
        (placement, format): (&Placement, u32),
        texel: impl Fn(usize, usize) -> Option<Texel>,
    ) -> Result {
        let framebuffer = self.complete(Object::Bound(DRAW_FRAMEBUFFER))?;
        let writable = self.state.writable(framebuffer.size);
        let [columns, rows] = [
            placement.span(0, writable.columns()),
            placement.span(1, writable.rows()),
        ];
        let area = Rect {
            low: [columns.start, rows.start],
            high: [columns.end, rows.end],
        };
        let depth =
            (framebuffer.depth()).filter(|_| format == DEPTH_STENCIL && self.state.depth_mask);
        for (channel, target) in [depth, framebuffer.stencil()].into_iter().enumerate() {
            let Some(target) = target else { continue };
            let (shape, field) = (target.image.shape(), target.format.texels.channels[channel]);
            let mask = [
                field.mask(),
                field.encode(self.state.stencil[0].write_mask & 0xff),
            ][channel];
            let transfer =
                Transfer::raw(target.image.id(), shape, target.first_layer().region(area));
            let mut bytes = memory::zeroed(transfer.extent().end)?;
            self.queue.read(&Command::ReadImage(transfer), &mut bytes)?;
            let pixels = area
                .rows()
                .flat_map(|y| area.columns().map(move |x| (x, y)));
            for (stored, (x, y)) in bytes.chunks_mut(shape.texel_bytes()).zip(pixels) {
                let source = placement.source(0, x).zip(placement.source(1, y));
                let Some(own) = source.and_then(|(x, y)| texel(x, y)) else {
                    continue;
                };
                let new = field.encode([own[0], own[1] & 0xff][channel]).to_le_bytes();
                let changes = new
                    .into_iter()
                    .zip(mask.to_le_bytes())
                    .take(shape.format.bytes.into());
                for (old, (new, mask)) in stored.iter_mut().zip(changes.cycle()) {
                    *old = *old & !mask | new & mask;
                }
            }
            self.queue.write(&Command::WriteImage(transfer), &bytes)?;
        }
        Ok(())
    }

    /// Draws wide texels of a format at the raster position. `token` is for feedback.
    fn draw_texels(
        &mut self,
        (size, format, token): ([u32; 2], u32, u32),
        texel: impl Fn(usize, usize) -> Option<Texel>,
    ) -> Result {
        let framebuffer = self.complete(Object::Bound(DRAW_FRAMEBUFFER))?;
        let needs = |own| format == own || format == DEPTH_STENCIL;
        ensure!(
            (!needs(DEPTH_COMPONENT) || framebuffer.depth().is_some())
                && (!needs(STENCIL_INDEX) || framebuffer.stencil().is_some()),
            INVALID_OPERATION,
            "the framebuffer has nothing to draw {} to",
            name_of(format)
        );
        let is_valid = self.legacy.attributes.raster_position.is_valid;
        if self.intercepts_rectangle(token) || !is_valid || self.ignores_clears() {
            return Ok(());
        } else if needs(STENCIL_INDEX) {
            return self.store_rectangle((&self.zoomed(size), format), texel);
        }
        self.draw_rectangle(&self.zoomed(size), |x, y| {
            let value = texel(x, y)?.map(|bits| f32::from_bits(bits).into());
            Some(match format {
                DEPTH_COMPONENT => Fragment::Depth(value[0]),
                _ => Fragment::Color(value),
            })
        })
    }

    /// `glDrawPixels`.
    pub fn draw_pixels(
        &mut self,
        size: [i32; 2],
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        self.check_outside_begin()?;
        let [width, height] = checked_size(size)?;
        let internal = InternalFormat::sized(match layout.0 {
            DEPTH_COMPONENT | STENCIL_INDEX | DEPTH_STENCIL => DEPTH32F_STENCIL8,
            _ => RGBA32F,
        })?;
        let given = (layout, source_format(layout, internal)?);
        let texels = self.unpack_adjusted(([width, height, 1], false), given, data)?;
        self.draw_texels(([width, height], layout.0, DRAW_PIXEL_TOKEN), |x, y| {
            Some(texels.as_ref()?[y * width as usize + x])
        })
    }

    /// `glCopyPixels`.
    pub fn copy_pixels_to_raster(&mut self, area: [i32; 4], kind: u32) -> Result {
        self.check_outside_begin()?;
        let size = checked_size([area[2], area[3]])?;
        let format = match kind {
            COLOR => RGBA,
            DEPTH => DEPTH_COMPONENT,
            STENCIL => STENCIL_INDEX,
            DEPTH_STENCIL => DEPTH_STENCIL,
            _ => return Err(bad_enum("a buffer to copy", kind)),
        };
        let (inside, mut texels) = self.read_area(Rect::from_box(area), format)?;
        let (adjustment, columns, rows) =
            (self.adjustment(format), inside.columns(), inside.rows());
        texels
            .iter_mut()
            .for_each(|own| *own = adjustment.apply(*own));
        self.draw_texels((size, format, COPY_PIXEL_TOKEN), |x, y| {
            let (x, y) = (
                area[0].checked_add(x as i32)?,
                area[1].checked_add(y as i32)?,
            );
            let index = || (y - rows.start) as usize * columns.len() + (x - columns.start) as usize;
            (columns.contains(&x) && rows.contains(&y)).then(|| texels[index()])
        })
    }

    /// `glPolygonStipple`.
    pub fn polygon_stipple(&mut self, data: &dyn Pointer) -> Result {
        self.check_outside_begin()?;
        let bits = self.unpack.bits([32; 2])?;
        if let Some(bytes) = self.unpacked(bits.total, data)? {
            let is_hole = |(byte, mask): (usize, u8)| u32::from(bytes[byte] & mask == 0);
            self.legacy.attributes.stipple_holes =
                std::array::from_fn(|y| (0..32).map(|x| is_hole(bits.place(x, y)) << x).sum());
        }
        Ok(())
    }

    /// `glGetPolygonStipple`.
    pub fn read_polygon_stipple(&self, data: &mut dyn PointerMut) -> Result {
        self.check_outside_begin()?;
        let bits = self.pack.bits([32; 2])?;
        self.packed(bits.total, data, |bytes| {
            for (y, holes) in self.legacy.attributes.stipple_holes.into_iter().enumerate() {
                for x in 0..32 {
                    let (byte, mask) = bits.place(x, y);
                    bytes[byte] = (bytes[byte] & !mask) | (mask * u8::from(holes >> x & 1 == 0));
                }
            }
            Ok(())
        })
    }
}
