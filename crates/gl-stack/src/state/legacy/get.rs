//! `glGet*` for the compatibility profile's state.

use super::Owner;
use crate::error::bad_enum;
use crate::gl::*;
use crate::objects::{Source, slot_index};
use crate::pixels::{ACCUMULATION_BITS, MAX_MAP};
use crate::{Context, Result, State, VertexArraySlot, limits};

/// Each array, and the queries for its size, type, stride and pointer.
const ARRAY_QUERIES: [(u32, [u32; 4]); 8] = [
    (
        EDGE_FLAG_ARRAY,
        [NONE, NONE, EDGE_FLAG_ARRAY_STRIDE, EDGE_FLAG_ARRAY_POINTER],
    ),
    (
        INDEX_ARRAY,
        [
            NONE,
            INDEX_ARRAY_TYPE,
            INDEX_ARRAY_STRIDE,
            INDEX_ARRAY_POINTER,
        ],
    ),
    (
        VERTEX_ARRAY,
        [
            VERTEX_ARRAY_SIZE,
            VERTEX_ARRAY_TYPE,
            VERTEX_ARRAY_STRIDE,
            VERTEX_ARRAY_POINTER,
        ],
    ),
    (
        NORMAL_ARRAY,
        [
            NONE,
            NORMAL_ARRAY_TYPE,
            NORMAL_ARRAY_STRIDE,
            NORMAL_ARRAY_POINTER,
        ],
    ),
    (
        COLOR_ARRAY,
        [
            COLOR_ARRAY_SIZE,
            COLOR_ARRAY_TYPE,
            COLOR_ARRAY_STRIDE,
            COLOR_ARRAY_POINTER,
        ],
    ),
    (
        SECONDARY_COLOR_ARRAY,
        [
            SECONDARY_COLOR_ARRAY_SIZE,
            SECONDARY_COLOR_ARRAY_TYPE,
            SECONDARY_COLOR_ARRAY_STRIDE,
            SECONDARY_COLOR_ARRAY_POINTER,
        ],
    ),
    (
        FOG_COORD_ARRAY,
        [
            NONE,
            FOG_COORD_ARRAY_TYPE,
            FOG_COORD_ARRAY_STRIDE,
            FOG_COORD_ARRAY_POINTER,
        ],
    ),
    (
        TEXTURE_COORD_ARRAY,
        [
            TEXTURE_COORD_ARRAY_SIZE,
            TEXTURE_COORD_ARRAY_TYPE,
            TEXTURE_COORD_ARRAY_STRIDE,
            TEXTURE_COORD_ARRAY_POINTER,
        ],
    ),
];

/// The owners whose parameters `glGet*` gives.
const SINGLE_OWNERS: [Owner; 5] = [
    Owner::LightModel,
    Owner::Fog,
    Owner::Point,
    Owner::Pixels,
    Owner::ListBase,
];

impl Context {
    /// The answer to one of [`ARRAY_QUERIES`], and its place in its row.
    fn array_state(&self, name: u32) -> Option<(usize, usize)> {
        let (array, part) = ARRAY_QUERIES.iter().find_map(|(array, queries)| {
            let part = queries.iter().position(|&own| own == name && own != NONE)?;
            Some((*array, part))
        })?;
        let slot = self.legacy_array(array).and_then(slot_index).ok()?;
        let arrays = self.arrays.bound.lock();
        let (own, binding) = (&arrays.attributes[slot], &arrays.bindings[slot]);
        let pointer = match &binding.source {
            Some(Source::Client(pointer)) => pointer.offset(),
            _ => binding.offset,
        };
        let (size, stride) = (own.format.size as usize, own.given_stride as usize);
        Some(([size, own.format.ty as usize, stride, pointer][part], part))
    }

    /// `glGetPointerv` for a legacy array.
    pub fn legacy_pointer(&self, name: u32) -> Result<usize> {
        match self.array_state(name) {
            Some((pointer, 3)) => Ok(pointer),
            _ => Err(bad_enum("a pointer that can be queried", name)),
        }
    }

    pub(in crate::state) fn legacy_state(&self, name: u32) -> Option<State> {
        use VertexArraySlot::*;
        self.check_legacy().ok()?;
        let (legacy, unit) = (&self.legacy, self.textures.active_unit);
        let raster = &legacy.attributes.raster_position;
        let depth = |stack| (legacy.stacks.get(&stack).map_or(1, Vec::len) as u32).into();
        let transposed = |stack| State::from_iter(legacy.matrix(stack).transpose().0.concat());
        Some(match name {
            CURRENT_COLOR => State::fractions(self.current_value(Color)),
            CURRENT_SECONDARY_COLOR => State::fractions(self.current_value(SecondaryColor)),
            CURRENT_NORMAL => {
                let [x, y, z, _] = self.current_value(Normal);
                State::fractions([x, y, z])
            }
            EDGE_FLAG => (self.current_value(EdgeFlag)[0] != 0.0).into(),
            CURRENT_INDEX => self.current_value(ColorIndex)[0].into(),
            CURRENT_RASTER_INDEX => 1.into(),
            CURRENT_FOG_COORD => self.current_value(FogCoord)[0].into(),
            CURRENT_TEXTURE_COORDS => self.current_value(TexCoord(unit)).into(),
            CURRENT_RASTER_POSITION => raster.window.into(),
            CURRENT_RASTER_POSITION_VALID => raster.is_valid.into(),
            CURRENT_RASTER_DISTANCE => raster.distance.into(),
            CURRENT_RASTER_COLOR => State::fractions(raster.colors[0]),
            CURRENT_RASTER_SECONDARY_COLOR => State::fractions(raster.colors[1]),
            CURRENT_RASTER_TEXTURE_COORDS => {
                (*raster.texture_coordinates.get(unit as usize)?).into()
            }
            MODELVIEW_STACK_DEPTH => depth(MODELVIEW),
            PROJECTION_STACK_DEPTH => depth(PROJECTION),
            TEXTURE_STACK_DEPTH => depth(TEXTURE0 + unit),
            TRANSPOSE_MODELVIEW_MATRIX => transposed(MODELVIEW),
            TRANSPOSE_PROJECTION_MATRIX => transposed(PROJECTION),
            TRANSPOSE_TEXTURE_MATRIX => transposed(TEXTURE0 + unit),
            ATTRIB_STACK_DEPTH => (legacy.saved.len() as u32).into(),
            CLIENT_ATTRIB_STACK_DEPTH => (legacy.saved_for_client.len() as u32).into(),
            MAX_ATTRIB_STACK_DEPTH | MAX_CLIENT_ATTRIB_STACK_DEPTH => {
                limits::MAX_ATTRIB_STACK_DEPTH.into()
            }
            RGBA_MODE => true.into(),
            INDEX_MODE | INDEX_BITS => 0.into(),
            ACCUM_RED_BITS..=ACCUM_ALPHA_BITS => {
                self.accumulation().map_or(0, |_| ACCUMULATION_BITS).into()
            }
            ACCUM_CLEAR_VALUE => State::fractions(legacy.attributes.clear_accumulation),
            MAX_PIXEL_MAP_TABLE => (MAX_MAP as u32).into(),
            PIXEL_MAP_I_TO_I_SIZE..=PIXEL_MAP_A_TO_A_SIZE => {
                let map = self
                    .pixel_map(name - PIXEL_MAP_I_TO_I_SIZE + PIXEL_MAP_I_TO_I)
                    .ok()?;
                (map.len() as u32).into()
            }
            _ if let Some(state) = self.evaluator_state(name) => state,
            _ if let Some(value) = legacy.render_mode.state(name) => value.into(),
            _ if let Some((value, 0..3)) = self.array_state(name) => (value as f64).into(),
            _ => (SINGLE_OWNERS.into_iter())
                .find_map(|owner| self.legacy_parameter(owner, name).ok())?,
        })
    }
}
