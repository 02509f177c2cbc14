//! Translates the state that few draws use: stipples, smoothing, edge flags and clamped colours.

use sim_device::{RasterEffects, Topology};
use sim_runtime::Encoding;

use crate::gl::*;
use crate::objects::{Complete, VertexArray, slot_index};
use crate::state::{Owner, VertexSource};
use crate::{Api, Context, VertexArraySlot, limits};

impl Context {
    /// Multisampling takes the place of smoothing.
    pub(super) fn raster_effects(&self, multisample: bool) -> RasterEffects {
        let (state, legacy) = (&self.state, &self.legacy);
        let smooth_lines = !multisample && state.is_on(LINE_SMOOTH);
        if self.api != Api::Compatibility || matches!(legacy.vertex_source, VertexSource::Pixels) {
            return RasterEffects {
                smooth_lines,
                ..RasterEffects::default()
            };
        }
        let sprites = state.is_on(POINT_SPRITE);
        let is_replaced = |&set: &u32| {
            sprites && legacy.choice(Owner::TexEnv(set, POINT_SPRITE), COORD_REPLACE) != 0
        };
        RasterEffects {
            polygon_holes: state
                .is_on(POLYGON_STIPPLE)
                .then(|| legacy.attributes.stipple_holes.into()),
            line_stipple: state.is_on(LINE_STIPPLE).then_some(state.line_stipple),
            smooth_points: !(multisample || sprites) && state.is_on(POINT_SMOOTH),
            smooth_lines,
            sprite_coordinates: (0..limits::MAX_TEXTURE_COORDS)
                .filter(is_replaced)
                .map(|set| 1 << set)
                .sum(),
        }
    }

    /// Whether some edge of an outline may be hidden. Strips and fans have no flags.
    pub(super) fn uses_edge_flags(&self, topology: Topology, arrays: &VertexArray) -> bool {
        self.state.polygon_modes != [FILL; 2]
            && matches!(
                topology,
                Topology::Triangles | Topology::Quads | Topology::Polygon
            )
            && slot_index(VertexArraySlot::EdgeFlag).is_ok_and(|slot| {
                arrays.feeding(slot).is_some() || self.arrays.current[slot][0] == 0.0
            })
    }

    /// Whether fragment colours are clamped, where their targets would not do that anyway.
    pub(super) fn clamps_fragment_colors(&self, framebuffer: &Complete) -> bool {
        let has = |encoding| {
            framebuffer.draw_targets().any(|own| {
                own.format
                    .texels
                    .channels
                    .iter()
                    .any(|channel| channel.bits > 0 && channel.encoding == encoding)
            })
        };
        match self.state.clamp_fragment_color {
            TRUE => has(Encoding::Float) || has(Encoding::Snorm),
            FIXED_ONLY if self.rules == Api::Compatibility => {
                has(Encoding::Snorm) && !has(Encoding::Float)
            }
            _ => false,
        }
    }
}
