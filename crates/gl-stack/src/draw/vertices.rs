//! The indices and vertex arrays of a draw. What lies in the client's memory is uploaded first.

use sim_device::{Command, Extent, IndexSize, Indices, VertexFormat, VertexInput};
use sim_runtime::{Encoding, Format};

use super::resources::Kept;
use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::{Source, VertexArray, meaning, slot_index};
use crate::program::Linked;
use crate::{AttributeClass, AttributeFormat, Context, Pointer, Result, VertexArraySlot};

pub(super) const INDEX_TYPES: [(u32, IndexSize); 3] = [
    (UNSIGNED_BYTE, IndexSize::Byte),
    (UNSIGNED_SHORT, IndexSize::Short),
    (UNSIGNED_INT, IndexSize::Word),
];

pub(crate) fn texel_format(format: AttributeFormat) -> Option<Format> {
    let encoding = match (
        matches!(format.ty, BYTE | SHORT | INT | INT_2_10_10_10_REV),
        format.class,
    ) {
        (true, AttributeClass::Normalized) => Encoding::Snorm,
        (false, AttributeClass::Normalized) => Encoding::Unorm,
        (true, _) => Encoding::Sint,
        (false, _) => Encoding::Uint,
    };
    let count = format.components() as u8;
    let mut texels = match format.ty {
        BYTE..=UNSIGNED_INT => Format::array(encoding, 8 * (format.bytes() as u8 / count), count),
        HALF_FLOAT | HALF_FLOAT_OES => Format::array(Encoding::Float, 16, count),
        FLOAT => Format::array(Encoding::Float, 32, count),
        INT_2_10_10_10_REV | UNSIGNED_INT_2_10_10_10_REV => {
            Format::packed(encoding, 4, [(0, 10), (10, 10), (20, 10), (30, 2)])
        }
        UNSIGNED_INT_10F_11F_11F_REV => Format::R11F_G11F_B10F,
        _ => return None,
    };
    if format.size == BGRA as i32 {
        texels.channels.swap(0, 2);
    }
    Some(texels)
}

pub(super) fn vertex_format(format: AttributeFormat) -> VertexFormat {
    let count = format.components() as u8;
    match texel_format(format) {
        Some(texels) => VertexFormat::Texel(texels),
        None if format.ty == DOUBLE => VertexFormat::Double(count),
        None => VertexFormat::Fixed(count),
    }
}

impl Context {
    /// A buffer that lasts for one command.
    fn upload_once(&self, bytes: &[u8], kept: &mut Kept) -> Result<sim_device::BufferId> {
        let buffer = self.device().create_buffer(bytes.len(), "a client array")?;
        (self.queue).write(&Command::WriteBuffer(buffer.all()), bytes)?;
        Ok(kept.buffer(buffer))
    }

    pub(super) fn indices(
        &self,
        ty: u32,
        pointer: &dyn Pointer,
        extent: Extent,
        kept: &mut Kept,
    ) -> Result<Indices> {
        let size = meaning("a type of index", &INDEX_TYPES, ty)?;
        let restart = match self.state.is_on(PRIMITIVE_RESTART_FIXED_INDEX) {
            true => Some(u32::MAX >> (32 - 8 * size as u32)),
            false => (self.state.is_on(PRIMITIVE_RESTART)).then_some(self.state.restart_index),
        };
        let mut indices = Indices {
            buffer: Default::default(),
            offset: 0,
            size,
            restart,
        };
        if let Some(buffer) = self.bound_buffer(ELEMENT_ARRAY_BUFFER) {
            indices.offset = pointer.offset();
            let span = indices.span(extent);
            indices.buffer = kept.buffer(buffer.lock().holding(span.offset, span.size)?);
            return Ok(indices);
        }
        let length = indices.span(extent).size;
        let bytes = pointer.bytes(length).unwrap_or_default();
        ensure!(
            bytes.len() == length,
            INVALID_OPERATION,
            "there are not {} indices",
            extent.count
        );
        indices.buffer = self.upload_once(bytes, kept)?;
        Ok(indices)
    }

    /// Copies the elements of a client's array that a draw takes to a buffer.
    fn upload_array(
        &self,
        array: &mut sim_device::VertexArray,
        (pointer, bounds): (&dyn Pointer, Option<[u32; 2]>),
        kept: &mut Kept,
    ) -> Result {
        let Some(bounds) = bounds else { return Ok(()) };
        let span = array.span(bounds);
        let given = pointer.bytes(span.range().end);
        let bytes = given.and_then(|given| given.get(span.offset..));
        array.buffer = self.upload_once(bytes.unwrap_or_default(), kept)?;
        array.offset -= span.offset as i64;
        Ok(())
    }

    /// Lists what feeds each location of a program's attributes, and then perhaps one more slot.
    pub(super) fn list_inputs(
        &self,
        (linked, more): (&Linked, Option<VertexArraySlot>),
        arrays: &VertexArray,
        (indices, extent): (Option<Indices>, Extent),
        (inputs, kept): (&mut Vec<VertexInput>, &mut Kept),
    ) -> Result {
        let mut vertex_bounds = None;
        inputs.clear();
        let mut input = |slot, name: &str| {
            let slot = slot_index(slot)?;
            let Some(enabled) = arrays.feeding(slot) else {
                return Ok(VertexInput::Constant(self.arrays.current[slot]));
            };
            let binding = &arrays.bindings[enabled.binding];
            let offset = (binding.offset).saturating_add(enabled.relative_offset as usize);
            let mut array = sim_device::VertexArray {
                buffer: Default::default(),
                offset: offset.min(isize::MAX as usize / 2) as i64,
                stride: binding.stride as u32,
                divisor: binding.divisor,
                format: vertex_format(enabled.format),
            };
            match &binding.source {
                Some(Source::Buffer(buffer)) => {
                    array.buffer = kept.buffer(buffer.lock().unmapped()?)
                }
                Some(Source::Client(pointer)) => {
                    let vertices = match vertex_bounds {
                        Some(known) => known,
                        None => {
                            *vertex_bounds.insert(extent.vertex_bounds(self.device(), indices)?)
                        }
                    };
                    let bounds = array.bounds(extent, vertices);
                    self.upload_array(&mut array, (&**pointer, bounds), kept)?;
                }
                None => {
                    return Err(error!(
                        INVALID_OPERATION,
                        "the array of `{name}` is enabled, but has no buffer"
                    ));
                }
            }
            Ok(VertexInput::Array(array))
        };
        let vertex = linked.code.interface().vertex();
        for own in vertex.map_or(&[][..], |vertex| &vertex.attributes) {
            for column in 0..own.locations {
                inputs.push(input(VertexArraySlot::of(own.source, column), &own.name)?);
            }
        }
        if let Some(slot) = more {
            inputs.push(input(slot, "the edge flags")?);
        }
        Ok(())
    }
}
