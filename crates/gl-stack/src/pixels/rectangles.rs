//! `glBitmap`, `glDrawPixels`, `glCopyPixels` and the polygon stipple.
//!
//! Each pixel is drawn as a point, so that all the state for fragments applies to it.

use std::collections::BTreeMap;
use std::ops::Range;

use sim_device::{Rect, memory};

use super::InternalFormat;
use super::layout::source_format;
use crate::error::{bad_enum, ensure, error, not_negative};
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
        (self.state, self.arrays.current) = (state, current);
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
        let zoom = [ZOOM_X, ZOOM_Y].map(|name| self.legacy.parameter(Owner::PixelZoom, name)[0]);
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
        if let Some(bytes) = self.unpacked(bits.total, data)? {
            // A position that is meant to be whole may have been rounded to just below that.
            let corner =
                |axis: usize| (raster.window[axis] - f64::from(origin[axis]) + 1e-4).floor();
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

    /// `glDrawPixels`, of colours or depths.
    pub fn draw_pixels(
        &mut self,
        size: [i32; 2],
        layout: (u32, u32),
        data: &dyn Pointer,
    ) -> Result {
        self.check_outside_begin()?;
        let ([width, height], is_depth) = (checked_size(size)?, layout.0 == DEPTH_COMPONENT);
        ensure!(
            !matches!(layout.0, STENCIL_INDEX | DEPTH_STENCIL | COLOR_INDEX),
            INVALID_OPERATION,
            "drawing pixels of {} is not implemented",
            name_of(layout.0)
        );
        let has_depth = self
            .complete(Object::Bound(DRAW_FRAMEBUFFER))?
            .depth()
            .is_some();
        ensure!(
            has_depth || !is_depth,
            INVALID_OPERATION,
            "there is no depth buffer"
        );
        let internal = InternalFormat::sized(if is_depth {
            DEPTH_COMPONENT32F
        } else {
            RGBA32F
        })?;
        let format = source_format(layout, internal)?;
        let (rows, total) = self.unpack.layout([width, height, 1], format, false)?;
        let Some(bytes) = self.unpacked(total, data)? else {
            return Ok(());
        };
        self.draw_rectangle(&self.zoomed([width, height]), |x, y| {
            let size = usize::from(format.bytes);
            let texel = format.decode(&bytes[rows.at(y, 0)][x * size..][..size]);
            let value = texel.map(|bits| f32::from_bits(bits).into());
            Some(if is_depth {
                Fragment::Depth(value[0])
            } else {
                Fragment::Color(value)
            })
        })
    }

    /// `glCopyPixels`, of colours or depths.
    pub fn copy_pixels_to_raster(&mut self, area: [i32; 4], kind: u32) -> Result {
        self.check_outside_begin()?;
        let size = checked_size([area[2], area[3]])?;
        let (format, channels) = match kind {
            COLOR => (RGBA, 4),
            DEPTH => (DEPTH_COMPONENT, 1),
            STENCIL | DEPTH_STENCIL => {
                return Err(error!(
                    INVALID_OPERATION,
                    "copying stencil is not implemented"
                ));
            }
            _ => return Err(bad_enum("a buffer to copy", kind)),
        };
        let whole = Rect::of_size(self.complete(Object::Bound(READ_FRAMEBUFFER))?.size);
        let inside = Rect::from_box(area).intersect(whole);
        let (columns, rows) = (inside.columns(), inside.rows());
        let count = columns.len() * rows.len() * channels;
        let mut values: Vec<f32> = memory::with_capacity(count)?;
        values.resize(count, 0.0);
        let read = [
            columns.start,
            rows.start,
            columns.len() as i32,
            rows.len() as i32,
        ];
        let store = std::mem::take(&mut self.pack);
        let buffer = self.buffers.replace(PIXEL_PACK_BUFFER, None);
        let result = self.read_pixels(read, (format, FLOAT), &mut values);
        self.buffers.replace(PIXEL_PACK_BUFFER, buffer);
        self.pack = store;
        result?;
        self.draw_rectangle(&self.zoomed(size), |x, y| {
            let (x, y) = (
                area[0].checked_add(x as i32)?,
                area[1].checked_add(y as i32)?,
            );
            (columns.contains(&x) && rows.contains(&y)).then(|| {
                let index =
                    (y - rows.start) as usize * columns.len() + (x - columns.start) as usize;
                let value = |channel: usize| f64::from(values[index * channels + channel]);
                match kind {
                    DEPTH => Fragment::Depth(value(0)),
                    _ => Fragment::Color(std::array::from_fn(value)),
                }
            })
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
        ensure!(
            self.bound_buffer(PIXEL_PACK_BUFFER).is_none(),
            INVALID_OPERATION,
            "reading the stipple into a buffer is not implemented"
        );
        let bits = self.pack.bits([32; 2])?;
        let bytes = data
            .bytes_mut(bits.total)
            .filter(|own| own.len() == bits.total);
        let bytes = bytes.ok_or_else(|| error!(INVALID_OPERATION, "the stipple does not fit"))?;
        for (y, holes) in self.legacy.attributes.stipple_holes.into_iter().enumerate() {
            for x in 0..32 {
                let (byte, mask) = bits.place(x, y);
                bytes[byte] = (bytes[byte] & !mask) | (mask * u8::from(holes >> x & 1 == 0));
            }
        }
        Ok(())
    }
}
