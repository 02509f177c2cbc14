//! Reads attributes from vertex arrays.

use std::sync::Arc;

use nir_core::{Base, Scalar};
use sim_runtime::{Encoding, Format, Row};

use crate::error::error;
use crate::gl::*;
use crate::objects::{Source, VertexArray};
use crate::pixels::{decode_scalar, encode_scalar};
use crate::{AttributeClass, AttributeFormat, Pointer, Result};

enum Memory {
    Buffer(Arc<sim_runtime::Buffer>),
    Client(Arc<dyn Pointer + Send + Sync>),
}

struct Array {
    memory: Memory,
    offset: usize,
    stride: usize,
    divisor: u32,
    format: AttributeFormat,
    /// For the types that are also those of texels.
    texels: Option<Format>,
}

/// Feeds one location of an attribute.
pub(super) struct Fetch {
    array: Option<Array>,
    current: [f64; 4],
    scalar: Scalar,
    /// The components of the array that the attribute takes.
    components: std::ops::Range<usize>,
    word: usize,
}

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

impl Array {
    /// The byte at which a vertex's element starts.
    #[inline(always)]
    fn address(&self, [vertex, instance]: [u32; 2], base_instance: u32) -> usize {
        let index = instance
            .checked_div(self.divisor)
            .map_or(vertex, |index| index.wrapping_add(base_instance));
        self.offset
            .saturating_add(index as usize * self.stride)
            .min(isize::MAX as usize / 2)
    }

    fn element(&self, address: usize) -> [f64; 4] {
        let (mut bytes, size) = ([0; 32], self.format.bytes());
        match &self.memory {
            Memory::Buffer(buffer) => buffer.all().read(address, &mut bytes[..size]),
            Memory::Client(pointer) => {
                if let Some(given) = pointer
                    .bytes(address + size)
                    .and_then(|given| given.get(address..address + size))
                {
                    bytes[..size].copy_from_slice(given);
                }
            }
        }
        if let Some(texels) = &self.texels {
            let scalar = Scalar {
                base: texels.base(),
                bits: 32,
            };
            return texels
                .decode(&bytes)
                .map(|bits| decode_scalar(scalar, bits.into()));
        }
        std::array::from_fn(|component| match self.format.ty {
            _ if component >= self.format.components() => f64::from(component == 3),
            DOUBLE => f64::from_le_bytes(bytes.as_chunks().0[component]),
            _ => f64::from(i32::from_le_bytes(bytes.as_chunks().0[component])) / 65536.0,
        })
    }

    /// The buffer, if its words are the attribute's as they stand.
    fn as_words(&self, scalar: Scalar) -> Option<&sim_runtime::Buffer> {
        let same = match (self.format.ty, self.format.class) {
            (FLOAT, _) => scalar.bits == 32,
            (INT | UNSIGNED_INT, AttributeClass::Integer) => scalar.bits == 32,
            _ => false,
        };
        match &self.memory {
            Memory::Buffer(buffer) if same && (self.offset | self.stride).is_multiple_of(4) => {
                Some(buffer)
            }
            _ => None,
        }
    }
}

impl Fetch {
    /// `column` counts the attribute's locations, and `slot` is that location's.
    pub fn new(
        attribute: &nir_link::Attribute,
        column: usize,
        slot: usize,
        arrays: &VertexArray,
        current: [f64; 4],
    ) -> Result<Self> {
        let array = arrays.feeding(slot).map(|array| -> Result<_> {
            let binding = &arrays.bindings[array.binding];
            let memory = match &binding.source {
                Some(Source::Buffer(buffer)) => Memory::Buffer(buffer.lock().unmapped()?),
                Some(Source::Client(pointer)) => Memory::Client(pointer.clone()),
                None => {
                    return Err(error!(
                        INVALID_OPERATION,
                        "the array of `{}` is enabled, but has no buffer", attribute.name
                    ));
                }
            };
            let offset = binding
                .offset
                .saturating_add(array.relative_offset as usize);
            Ok(Array {
                memory,
                offset,
                stride: binding.stride,
                divisor: binding.divisor,
                format: array.format,
                texels: texel_format(array.format),
            })
        });
        let ((scalar, count), first) = (attribute.vector, attribute.component as usize);
        Ok(Self {
            array: array.transpose()?,
            current,
            scalar,
            components: first..(first + usize::from(count)).min(4),
            word: usize::from(attribute.word)
                + column * usize::from(count) * scalar.packed_size() as usize / 4,
        })
    }

    /// All four components for a vertex, given as its number and instance.
    pub fn value(&self, vertex: [u32; 2], base_instance: u32) -> [f64; 4] {
        self.array.as_ref().map_or(self.current, |array| {
            array.element(array.address(vertex, base_instance))
        })
    }

    /// Fills a lane for each vertex, given as its number and instance.
    pub fn fill(&self, vertices: &[[u32; 2]], base_instance: u32, inputs: &mut [Row]) {
        let rows = &mut inputs[self.word..];
        if let Some(array) = &self.array
            && let Some(buffer) = array.as_words(self.scalar)
        {
            let one = if self.scalar.base == Base::Float {
                1f32.to_bits()
            } else {
                1
            };
            let (words, stored) = (buffer.all(), array.format.components());
            for (lane, &vertex) in vertices.iter().enumerate() {
                let first = array.address(vertex, base_instance) / 4;
                for (row, component) in rows.iter_mut().zip(self.components.clone()) {
                    row.0[lane] = if component < stored {
                        words.word(first + component)
                    } else {
                        one * u32::from(component == 3)
                    };
                }
            }
            return;
        }
        let width = self.scalar.packed_size() as usize / 4;
        for (lane, &vertex) in vertices.iter().enumerate() {
            let value = self.value(vertex, base_instance);
            for (rows, component) in rows.chunks_mut(width).zip(self.components.clone()) {
                let bits = encode_scalar(self.scalar, value[component]);
                rows.iter_mut()
                    .zip([0, 32])
                    .for_each(|(row, shift)| row.0[lane] = (bits >> shift) as u32);
            }
        }
    }
}
