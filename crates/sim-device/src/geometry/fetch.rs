//! Reads attributes from vertex arrays.

use std::sync::Arc;

use nir_core::{Base, Scalar};
use sim_runtime::{Buffer, Format, Row};

use crate::texels::{codec, decode_scalar, encode_scalar};
use crate::{Device, Result, VertexArray, VertexFormat, VertexInput};

struct Array {
    memory: Arc<Buffer>,
    layout: VertexArray,
}

/// Feeds one location of an attribute.
pub(super) struct Fetch {
    array: Option<Array>,
    constant: [f64; 4],
    scalar: Scalar,
    /// The components of the array that the attribute takes.
    components: std::ops::Range<usize>,
    word: usize,
}

impl VertexArray {
    /// The byte at which an element starts. One before the buffer lies far past its end.
    #[inline(always)]
    fn address(&self, index: u32) -> usize {
        let distance = u64::from(index) * u64::from(self.stride);
        (distance.wrapping_add_signed(self.offset) as usize).min(isize::MAX as usize / 2)
    }

    /// The four components of an element in the memory of its buffer.
    pub fn element(&self, memory: &Buffer, index: u32) -> [f64; 4] {
        let mut bytes = [0; 32];
        let size = self.format.bytes().min(bytes.len());
        memory.all().read(self.address(index), &mut bytes[..size]);
        let padded = |count: u8, own: &dyn Fn(usize) -> f64| {
            std::array::from_fn(|component| match component < count.into() {
                true => own(component),
                false => f64::from(component == 3),
            })
        };
        match self.format {
            VertexFormat::Texel(format) => {
                let (base, bits) = (format.base(), 32);
                let number = |word: u32| decode_scalar(Scalar { base, bits }, word.into());
                format.decode(&bytes).map(number)
            }
            VertexFormat::Double(count) => {
                padded(count, &|own| f64::from_le_bytes(bytes.as_chunks().0[own]))
            }
            VertexFormat::Fixed(count) => padded(count, &|own| {
                f64::from(i32::from_le_bytes(bytes.as_chunks().0[own])) / 65536.0
            }),
        }
    }
}

impl Array {
    /// The element of a vertex, given as its number and instance.
    #[inline(always)]
    fn index(&self, [vertex, instance]: [u32; 2], base_instance: u32) -> u32 {
        (instance.checked_div(self.layout.divisor))
            .map_or(vertex, |index| index.wrapping_add(base_instance))
    }

    /// How many words an element has, if they are the attribute's as they stand.
    fn plain_words(&self, scalar: Scalar) -> Option<usize> {
        let is_same = |format: &Format| {
            let are_floats = [format.base(), scalar.base].map(|base| base == Base::Float);
            codec::is_plain(format) && scalar.bits == 32 && are_floats[0] == are_floats[1]
        };
        let is_aligned = (self.layout.offset | i64::from(self.layout.stride)) % 4 == 0;
        match self.layout.format {
            VertexFormat::Texel(format) if is_aligned && is_same(&format) => {
                Some(usize::from(format.bytes / 4))
            }
            _ => None,
        }
    }
}

impl Fetch {
    /// `column` counts the attribute's locations.
    pub fn new(
        device: &Device,
        attribute: &nir_link::Attribute,
        column: usize,
        input: VertexInput,
    ) -> Result<Self> {
        let (array, constant) = match input {
            VertexInput::Constant(value) => (None, value),
            VertexInput::Array(layout) => {
                let memory = device.buffer(layout.buffer)?;
                (Some(Array { memory, layout }), [0.0; 4])
            }
        };
        let ((scalar, count), first) = (attribute.vector, attribute.component as usize);
        Ok(Self {
            array,
            constant,
            scalar,
            components: first..(first + usize::from(count)).min(4),
            word: usize::from(attribute.word)
                + column * usize::from(count) * scalar.packed_size() as usize / 4,
        })
    }

    /// Fills a lane for each vertex, given as its number and instance.
    pub fn fill(&self, vertices: &[[u32; 2]], base_instance: u32, inputs: &mut [Row]) {
        let rows = &mut inputs[self.word..];
        if let Some(array) = &self.array
            && let Some(stored) = array.plain_words(self.scalar)
        {
            let one = if self.scalar.base == Base::Float {
                1f32.to_bits()
            } else {
                1
            };
            let words = array.memory.all();
            for (lane, &vertex) in vertices.iter().enumerate() {
                let first = array.layout.address(array.index(vertex, base_instance)) / 4;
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
            let value = self.array.as_ref().map_or(self.constant, |array| {
                (array.layout).element(&array.memory, array.index(vertex, base_instance))
            });
            for (rows, component) in rows.chunks_mut(width).zip(self.components.clone()) {
                let bits = encode_scalar(self.scalar, value[component]);
                rows.iter_mut()
                    .zip([0, 32])
                    .for_each(|(row, shift)| row.0[lane] = (bits >> shift) as u32);
            }
        }
    }
}
