//! The raster position, at which `glBitmap` and `glDrawPixels` draw.

use std::array::from_fn;

use super::Owner;
use crate::draw::HostVertex;
use crate::gl::*;
use crate::objects::slot_index;
use crate::{Context, Result, VertexArraySlot, limits};

const SETS: usize = limits::MAX_TEXTURE_COORDS as usize;

#[derive(Clone, Copy)]
pub(crate) struct RasterPosition {
    /// It is false if the position was clipped. Nothing is drawn then.
    pub is_valid: bool,
    /// In window coordinates, with the clip coordinate w.
    pub window: [f64; 4],
    pub distance: f64,
    /// The primary and the secondary one.
    pub colors: [[f64; 4]; 2],
    pub texture_coordinates: [[f64; 4]; SETS],
}

impl Default for RasterPosition {
    fn default() -> Self {
        let origin = [0.0, 0.0, 0.0, 1.0];
        Self {
            is_valid: true,
            window: origin,
            distance: 0.0,
            colors: [[1.0; 4], origin],
            texture_coordinates: [origin; SETS],
        }
    }
}

impl RasterPosition {
    pub(super) fn of(vertex: &HostVertex) -> Self {
        Self {
            is_valid: true,
            window: vertex.position(),
            distance: vertex.fog_coordinate(),
            colors: vertex.colors(),
            texture_coordinates: vertex.texture_coordinates(),
        }
    }
}

impl Context {
    pub(crate) fn current_value(&self, slot: VertexArraySlot) -> [f64; 4] {
        slot_index(slot).map_or([0.0; 4], |index| self.arrays.current[index])
    }

    /// `glWindowPos*`. The current colours and texture coordinates are taken as they are.
    pub fn window_position(&mut self, [x, y, depth, _]: [f64; 4]) -> Result {
        use VertexArraySlot::{Color, FogCoord, SecondaryColor, TexCoord};
        self.check_outside_begin()?;
        let [near, far] = self.state.viewports[0].depth_range;
        let clamped = |c: f64| {
            if self.state.clamp_vertex_color {
                c.clamp(0.0, 1.0)
            } else {
                c
            }
        };
        self.legacy.attributes.raster_position = RasterPosition {
            is_valid: true,
            window: [x, y, near + depth.clamp(0.0, 1.0) * (far - near), 1.0],
            distance: match self.legacy.choice(Owner::Fog, FOG_COORD_SRC) {
                FOG_COORD => self.current_value(FogCoord)[0],
                _ => 0.0,
            },
            colors: [Color, SecondaryColor].map(|slot| self.current_value(slot).map(clamped)),
            texture_coordinates: from_fn(|set| self.current_value(TexCoord(set as u32))),
        };
        self.report_raster_position();
        Ok(())
    }

    /// `glRasterPos*`. The position goes through the vertex stage like a point.
    pub fn raster_position(&mut self, position: [f64; 4]) -> Result {
        self.check_outside_begin()?;
        self.legacy.render_mode.sets_raster_position = true;
        let result = self.draw_columns(POINTS, 1, [(0, vec![position])].into());
        self.legacy.render_mode.sets_raster_position = false;
        result.map(|()| self.report_raster_position())
    }
}
