//! The indices and vertex arrays of a draw. What lies in the client's memory is uploaded first.

use sim_device::{Command, Extent, IndexSize, Indices, VertexFormat, VertexInput};
use sim_runtime::{Encoding, Format};

use super::resources::Kept;
use crate::error::{ensure, error};
use crate::gl::*;
use crate::objects::{Source, VertexArray, meaning, slot_index};
use crate::program::Linked;
use crate::{Api, AttributeClass, AttributeFormat, Context, Pointer, Result, VertexArraySlot};

const INDEX_TYPES: [(u32, IndexSize); 3] = [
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
        HALF_FLOAT => Format::array(Encoding::Float, 16, count),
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

/// The least and the greatest of some elements, if there are any.
type Bounds = Option<[u32; 2]>;

fn run_of(first: u32, count: u32) -> Bounds {
    Some([first, first.saturating_add(count.checked_sub(1)?)])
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
        let bytes = pointer.bytes(length).filter(|_| self.api != Api::Core);
        let bytes = bytes.unwrap_or_default();
        ensure!(
            bytes.len() == length,
            INVALID_OPERATION,
            "there are not {} indices",
            extent.count
        );
        indices.buffer = self.upload_once(bytes, kept)?;
        Ok(indices)
    }

    fn vertex_bounds(&self, indices: Option<Indices>, extent: Extent) -> Result<Bounds> {
        let Some(indices) = indices else {
            return Ok(run_of(extent.first, extent.count));
        };
        let all = indices.read(self.device(), extent)?.into_iter();
        let vertices = (all.filter(|&index| Some(index) != indices.restart))
            .map(|index| index.wrapping_add(extent.base_vertex));
        Ok(vertices.clone().min().zip(vertices.max()).map(Into::into))
    }

    /// Copies the elements of a client's array that a draw takes to a buffer.
    fn upload_array(
        &self,
        array: &mut sim_device::VertexArray,
        (pointer, bounds): (&dyn Pointer, Bounds),
        kept: &mut Kept,
    ) -> Result {
        let Some(bounds) = bounds else { return Ok(()) };
        let [start, last] = bounds.map(|index| index as usize * array.stride as usize);
        let (offset, length) = (array.offset as usize, last + array.format.bytes());
        let given = pointer.bytes(offset.saturating_add(length));
        let bytes = given.and_then(|given| given.get(offset.saturating_add(start)..));
        array.buffer = self.upload_once(bytes.unwrap_or_default(), kept)?;
        array.offset = -(start as i64);
        Ok(())
    }

    /// What feeds each location of a program's attributes.
    pub(super) fn inputs(
        &self,
        linked: &Linked,
        arrays: &VertexArray,
        (indices, extent): (Option<Indices>, Extent),
        kept: &mut Kept,
    ) -> Result<Vec<VertexInput>> {
        let (mut inputs, mut vertex_bounds) = (Vec::new(), None);
        let interface = linked.code.interface().vertex.iter();
        let attributes = interface.flat_map(|vertex| &vertex.attributes);
        for (attribute, column) in
            attributes.flat_map(|own| (0..own.locations).map(move |column| (own, column)))
        {
            let slot = slot_index(match attribute.source {
                VertexArraySlot::Generic(first) => VertexArraySlot::Generic(first + column),
                legacy => legacy,
            })?;
            let Some(enabled) = arrays.feeding(slot) else {
                inputs.push(VertexInput::Constant(self.arrays.current[slot]));
                continue;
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
                    let bounds = match (array.divisor, vertex_bounds) {
                        _ if extent.instances == 0 || extent.count == 0 => None,
                        (0, Some(known)) => known,
                        (0, None) => *vertex_bounds.insert(self.vertex_bounds(indices, extent)?),
                        (divisor, _) => {
                            run_of(extent.base_instance, extent.instances.div_ceil(divisor))
                        }
                    };
                    self.upload_array(&mut array, (&**pointer, bounds), kept)?;
                }
                None => {
                    return Err(error!(
                        INVALID_OPERATION,
                        "the array of `{}` is enabled, but has no buffer", attribute.name
                    ));
                }
            }
            inputs.push(VertexInput::Array(array));
        }
        Ok(inputs)
    }
}
