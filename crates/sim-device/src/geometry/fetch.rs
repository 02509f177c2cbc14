//! Reads attributes from vertex arrays.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use nir_core::{Base, Scalar};
use sim_runtime::{Buffer, BufferRange, Codec, Format, LANES, Row, Rows, Simd};

use crate::texels::{codec, decode_scalar, encode_scalar};
use crate::{Device, Result, VertexArray, VertexFormat, VertexInput};

struct Array {
    memory: Arc<Buffer>,
    layout: VertexArray,
    /// For texels whose words are not their channels.
    codec: Option<Box<Codec>>,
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

    /// Loads so many words of each vertex's element, from `skip` bytes after its start.
    fn load(&self, (vertices, base_instance): Lanes, skip: usize, count: usize, rows: &mut Rows) {
        let (layout, memory) = (self.layout, self.memory.all());
        let address = move |index: u32| layout.address(index) + skip;
        if layout.divisor > 0 {
            let indices = vertices
                .iter()
                .map(|&vertex| self.index(vertex, base_instance));
            return load_unaligned(memory, indices.map(address), &mut rows[..count]);
        }
        let addresses = vertices.iter().map(move |vertex| address(vertex[0]));
        match count {
            _ if (layout.offset | i64::from(layout.stride)) % 4 != 0 => {
                load_unaligned(memory, addresses, &mut rows[..count])
            }
            1 => load_words::<1>(memory, addresses, rows),
            2 => load_words::<2>(memory, addresses, rows),
            3 => load_words::<3>(memory, addresses, rows),
            _ => load_words::<4>(memory, addresses, rows),
        }
    }

    /// `values` holds zeros.
    fn load_texels(&self, lanes: Lanes, (format, base): (Format, Base), values: &mut Rows) {
        let count = usize::from(format.bytes).div_ceil(4);
        if let Some(codec) = &self.codec {
            let mut packed = [Row::ZERO; 4];
            self.load(lanes, 0, count, &mut packed);
            codec.unpack(&packed, values);
        } else {
            self.load(lanes, 0, count, values);
            if count < 4 {
                values[3].0.fill(if format.base() == Base::Float {
                    1f32.to_bits()
                } else {
                    1
                });
            }
        }
        let words = values.iter_mut().flat_map(|row| &mut row.0);
        match (format.base(), base) {
            (Base::Int, Base::Float) => {
                words.for_each(|word| *word = (*word as i32 as f32).to_bits())
            }
            (Base::Uint, Base::Float) => words.for_each(|word| *word = (*word as f32).to_bits()),
            _ => {}
        }
    }

    fn load_doubles(&self, lanes: Lanes, count: usize, values: &mut Rows) {
        let mut halves = [Row::ZERO; 4];
        for (component, row) in values.iter_mut().enumerate() {
            if component >= count {
                row.0.fill(f32::from(component == 3).to_bits());
                continue;
            } else if component % 2 == 0 {
                self.load(
                    lanes,
                    8 * component,
                    2 * (count - component).min(2),
                    &mut halves,
                );
            }
            let [low, high] = &halves.as_chunks().0[component % 2];
            Simd::preferred().run(
                #[inline(always)]
                || {
                    for (word, (&low, &high)) in row.0.iter_mut().zip(low.0.iter().zip(&high.0)) {
                        let double = f64::from_bits(u64::from(high) << 32 | u64::from(low));
                        *word = (double as f32).to_bits();
                    }
                },
            );
        }
    }
}

/// The number and instance of each lane's vertex, and the base instance.
type Lanes<'a> = (&'a [[u32; 2]], u32);

fn load_words<const N: usize>(
    memory: BufferRange,
    addresses: impl Iterator<Item = usize>,
    rows: &mut Rows,
) {
    for (lane, address) in (0..LANES).zip(addresses) {
        let Some(words) = memory.words().get(address / 4..address / 4 + N) else {
            for (index, row) in rows[..N].iter_mut().enumerate() {
                row.0[lane] = memory.word(address / 4 + index);
            }
            continue;
        };
        for (row, word) in rows.iter_mut().zip(words) {
            row.0[lane] = word.load(Relaxed);
        }
    }
}

fn load_unaligned(memory: BufferRange, addresses: impl Iterator<Item = usize>, rows: &mut [Row]) {
    for (lane, address) in (0..LANES).zip(addresses) {
        let mut pair = u64::from(memory.word(address / 4)) << 32;
        for (row, next) in rows.iter_mut().zip(address / 4 + 1..) {
            pair = pair >> 32 | u64::from(memory.word(next)) << 32;
            row.0[lane] = (pair >> (address % 4 * 8)) as u32;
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
                let codec = match layout.format {
                    VertexFormat::Texel(own) if !codec::is_plain(&own) => {
                        Some(Box::new(Codec::new(own)))
                    }
                    _ => None,
                };
                (
                    Some(Array {
                        memory,
                        layout,
                        codec,
                    }),
                    [0.0; 4],
                )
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
        let Some(array) = &self.array else {
            return self.store(self.constant, 0..LANES, rows);
        };
        let (index, base) = (
            |vertex| array.index(vertex, base_instance),
            self.scalar.base,
        );
        let element = |vertex| array.layout.element(&array.memory, index(vertex));
        // Instances are in order.
        if array.layout.divisor > 0 && index(vertices[0]) == index(vertices[vertices.len() - 1]) {
            return self.store(element(vertices[0]), 0..LANES, rows);
        }
        let (lanes, mut values) = ((vertices, base_instance), [Row::ZERO; 4]);
        match (array.layout.format, self.scalar.bits) {
            (VertexFormat::Texel(format), 32)
                if base == Base::Float || format.base() != Base::Float =>
            {
                array.load_texels(lanes, (format, base), &mut values)
            }
            (VertexFormat::Fixed(count), 32) if base == Base::Float => {
                let format = Format::array(sim_runtime::Encoding::Sint, 32, count);
                array.load_texels(lanes, (format, base), &mut values);
                for word in values
                    .iter_mut()
                    .take(count.into())
                    .flat_map(|row| &mut row.0)
                {
                    *word = (f32::from_bits(*word) / 65536.0).to_bits();
                }
            }
            (VertexFormat::Double(count), 32) if base == Base::Float => {
                array.load_doubles(lanes, count.into(), &mut values)
            }
            _ => {
                for (lane, &vertex) in vertices.iter().enumerate() {
                    self.store(element(vertex), lane..lane + 1, rows);
                }
                return;
            }
        }
        for (row, component) in rows.iter_mut().zip(self.components.clone()) {
            *row = values[component];
        }
    }

    /// Gives some lanes one value.
    #[inline(always)]
    fn store(&self, value: [f64; 4], lanes: std::ops::Range<usize>, rows: &mut [Row]) {
        let width = self.scalar.packed_size() as usize / 4;
        for (rows, component) in rows.chunks_mut(width).zip(self.components.clone()) {
            let bits = encode_scalar(self.scalar, value[component]);
            for (row, shift) in rows.iter_mut().zip([0, 32]) {
                row.0[lanes.clone()].fill((bits >> shift) as u32);
            }
        }
    }
}
