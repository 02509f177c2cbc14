//! The client's legacy arrays, and `glPushClientAttrib`.

use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::{Handle, VertexArray};
use crate::pixels::PixelStore;
use crate::{AttributeClass, AttributeFormat, Context, Kind, Object, Pointer};
use crate::{Result, VertexArraySlot, limits};

/// What `glPushClientAttrib` has saved.
pub(super) struct Saved {
    groups: u32,
    stores: [PixelStore; 2],
    array: (Handle<VertexArray>, VertexArray),
    texture_unit: u32,
    /// The buffers that were bound to the targets of [`BUFFERS`].
    buffers: [u32; 3],
}

const BUFFERS: [(u32, u32); 3] = [
    (PIXEL_PACK_BUFFER, CLIENT_PIXEL_STORE_BIT),
    (PIXEL_UNPACK_BUFFER, CLIENT_PIXEL_STORE_BIT),
    (ARRAY_BUFFER, CLIENT_VERTEX_ARRAY_BIT),
];

/// The sizes of the texture coordinates, colour, normal and position, and whether the colour is bytes.
fn interleaved_sizes(layout: u32) -> Result<([i32; 4], bool)> {
    Ok(match layout {
        V2F => ([0, 0, 0, 2], false),
        V3F => ([0, 0, 0, 3], false),
        C4UB_V2F => ([0, 4, 0, 2], true),
        C4UB_V3F => ([0, 4, 0, 3], true),
        C3F_V3F => ([0, 3, 0, 3], false),
        N3F_V3F => ([0, 0, 3, 3], false),
        C4F_N3F_V3F => ([0, 4, 3, 3], false),
        T2F_V3F => ([2, 0, 0, 3], false),
        T4F_V4F => ([4, 0, 0, 4], false),
        T2F_C4UB_V3F => ([2, 4, 0, 3], true),
        T2F_C3F_V3F => ([2, 3, 0, 3], false),
        T2F_N3F_V3F => ([2, 0, 3, 3], false),
        T2F_C4F_N3F_V3F => ([2, 4, 3, 3], false),
        T4F_C4F_N3F_V4F => ([4, 4, 3, 4], false),
        _ => return Err(bad_enum("a layout of interleaved arrays", layout)),
    })
}

impl Context {
    /// `glClientActiveTexture`.
    pub fn client_active_texture(&mut self, unit: u32) -> Result {
        self.check_legacy()?;
        let number = unit
            .checked_sub(TEXTURE0)
            .filter(|&number| number < limits::MAX_TEXTURE_COORDS);
        self.legacy.client_texture_unit =
            number.ok_or_else(|| bad_enum("a texture coordinate set", unit))?;
        Ok(())
    }

    /// The slot of a legacy array, as `glEnableClientState` names it.
    pub fn legacy_array(&self, array: u32) -> Result<VertexArraySlot> {
        self.check_legacy()?;
        self.client_array(array)
            .ok_or_else(|| bad_enum("a client array", array))
    }

    /// The same without the cost of an error.
    pub(crate) fn client_array(&self, array: u32) -> Option<VertexArraySlot> {
        Some(match array {
            _ if self.api != crate::Api::Compatibility => return None,
            VERTEX_ARRAY => VertexArraySlot::Position,
            NORMAL_ARRAY => VertexArraySlot::Normal,
            COLOR_ARRAY => VertexArraySlot::Color,
            SECONDARY_COLOR_ARRAY => VertexArraySlot::SecondaryColor,
            FOG_COORD_ARRAY => VertexArraySlot::FogCoord,
            EDGE_FLAG_ARRAY => VertexArraySlot::EdgeFlag,
            INDEX_ARRAY => VertexArraySlot::ColorIndex,
            TEXTURE_COORD_ARRAY => VertexArraySlot::TexCoord(self.legacy.client_texture_unit),
            _ => return None,
        })
    }

    /// `glInterleavedArrays`. `at` gives the pointer so many bytes after the client's.
    pub fn interleaved_arrays<P: Pointer + Send + Sync + 'static>(
        &mut self,
        layout: u32,
        stride: i32,
        at: impl Fn(usize) -> P,
    ) -> Result {
        not_negative("stride", stride)?;
        let (sizes, has_bytes) = interleaved_sizes(layout)?;
        let arrays = [TEXTURE_COORD_ARRAY, COLOR_ARRAY, NORMAL_ARRAY, VERTEX_ARRAY];
        let formats = std::array::from_fn::<_, 4, _>(|index| {
            let is_bytes = has_bytes && arrays[index] == COLOR_ARRAY;
            AttributeFormat {
                size: sizes[index],
                ty: if is_bytes { UNSIGNED_BYTE } else { FLOAT },
                class: AttributeClass::Normalized,
            }
        });
        let tight: usize = formats.iter().map(|format| format.bytes()).sum();
        let stride = if stride == 0 { tight as i32 } else { stride };
        let (mut offset, bound) = (0, Object::Bound(VERTEX_ARRAY));
        for (array, format) in arrays.into_iter().zip(formats) {
            let slot = self.legacy_array(array)?;
            if format.size > 0 {
                self.attribute_pointer(slot, format, stride, at(offset))?;
            }
            self.enable_array(bound, slot, format.size > 0)?;
            offset += format.bytes();
        }
        use VertexArraySlot::{ColorIndex, EdgeFlag, FogCoord, SecondaryColor};
        let others = [SecondaryColor, FogCoord, EdgeFlag, ColorIndex];
        (others.into_iter()).try_for_each(|slot| self.enable_array(bound, slot, false))
    }

    /// `glPushClientAttrib`.
    pub fn push_client_attributes(&mut self, groups: u32) -> Result {
        self.check_legacy()?;
        ensure!(
            self.legacy.saved_for_client.len() < limits::MAX_ATTRIB_STACK_DEPTH as usize,
            STACK_OVERFLOW,
            "the client's attribute stack is full"
        );
        let array = self.arrays.bound.clone();
        let contents = array.lock().clone();
        let name = |(target, _)| self.bound_buffer(target).map_or(0, |own| own.name());
        let saved = Saved {
            groups,
            stores: [self.pack, self.unpack],
            array: (array, contents),
            texture_unit: self.legacy.client_texture_unit,
            buffers: BUFFERS.map(name),
        };
        self.legacy.saved_for_client.push(saved);
        Ok(())
    }

    /// `glPopClientAttrib`. An object that was deleted meanwhile is not bound again.
    pub fn pop_client_attributes(&mut self) -> Result {
        self.check_legacy()?;
        let saved = self.legacy.saved_for_client.pop();
        let saved = saved.ok_or_else(|| error!(STACK_UNDERFLOW, "no attributes were pushed"))?;
        if saved.groups & CLIENT_PIXEL_STORE_BIT != 0 {
            [self.pack, self.unpack] = saved.stores;
        }
        let (array, contents) = saved.array;
        let exists = array.name() == 0 || self.is(Kind::VertexArray, array.name());
        if saved.groups & CLIENT_VERTEX_ARRAY_BIT != 0 && exists {
            **array.lock() = contents;
            self.arrays.bound = array;
            self.legacy.client_texture_unit = saved.texture_unit;
        }
        for ((target, group), name) in BUFFERS.into_iter().zip(saved.buffers) {
            if saved.groups & group != 0 {
                self.bind_buffer(target, name * u32::from(self.is(Kind::Buffer, name)))?;
            }
        }
        Ok(())
    }
}
