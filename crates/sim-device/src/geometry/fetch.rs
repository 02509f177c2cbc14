//! Reads attributes from vertex arrays.

use std::sync::Arc;

use nir_core::{Base, Scalar};
use sim_runtime::{Buffer, Codec, Isa, LANES, Row, Rows, Simd, VECTORS, Vector, with_isa};

use smallvec::SmallVec;

use crate::texels::{codec, decode_scalar, encode_scalar};
use crate::{Device, Result, VertexArray, VertexFormat, VertexInput};

/// How the elements of an array become the 32-bit components of an attribute.
enum Decoding {
    /// They have so many words, each of which is a component.
    Words(usize),
    /// They are texels of so many words.
    Texels(usize, Box<Codec>),
    /// They have so many doubles.
    Doubles(usize),
    LaneByLane,
}

struct Array {
    memory: Arc<Buffer>,
    layout: VertexArray,
    decoding: Decoding,
    /// For integers that become floats: whether they are signed, and what 1 stands for.
    conversion: Option<(bool, f32)>,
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

/// Fills up to four rows with the words that `quad` gives for the number of each vertex.
#[inline(always)]
fn gather<const AVX2: bool>(
    isa: Isa<AVX2>,
    vertices: &[[u32; 2]],
    rows: &mut [Row],
    mut quad: impl FnMut(u32) -> [u32; 4],
) {
    let (eights, rest) = vertices.as_chunks::<8>();
    let last = rest
        .first()
        .map(|&first| std::array::from_fn(|lane| *rest.get(lane).unwrap_or(&first)));
    for (index, eight) in (0..VECTORS).zip(eights.iter().chain(&last)) {
        let mut pairs = [isa.splat(0); 4];
        for (lane, pair) in pairs.iter_mut().enumerate() {
            *pair = isa.words(zerocopy::transmute!([
                quad(eight[lane][0]),
                quad(eight[lane + 4][0])
            ]));
        }
        for (words, row) in Vector::transpose_quads(pairs).iter().zip(&mut *rows) {
            words.store(row, index);
        }
    }
}

impl Array {
    fn new(device: &Device, layout: VertexArray, scalar: Scalar) -> Result<Self> {
        let is_float = scalar.base == Base::Float;
        let (decoding, conversion) = match layout.format {
            _ if scalar.bits != 32 => (Decoding::LaneByLane, None),
            VertexFormat::Texel(format) if is_float || format.base() != Base::Float => {
                let words = usize::from(format.bytes).div_ceil(4);
                let decoding = match codec::is_plain(&format) {
                    true => Decoding::Words(words),
                    false => Decoding::Texels(words, Box::new(Codec::new(format))),
                };
                let converts = is_float && format.base() != Base::Float;
                (
                    decoding,
                    converts.then_some((format.base() == Base::Int, 1.0)),
                )
            }
            VertexFormat::Fixed(count) if is_float => {
                (Decoding::Words(count.into()), Some((true, 1.0 / 65536.0)))
            }
            VertexFormat::Double(count) if is_float => (Decoding::Doubles(count.into()), None),
            _ => (Decoding::LaneByLane, None),
        };
        Ok(Self {
            memory: device.buffer(layout.buffer)?,
            layout,
            decoding,
            conversion,
        })
    }

    /// The element of a vertex, given as its number and instance.
    #[inline(always)]
    fn index(&self, [vertex, instance]: [u32; 2], base_instance: u32) -> u32 {
        (instance.checked_div(self.layout.divisor))
            .map_or(vertex, |index| index.wrapping_add(base_instance))
    }

    /// Loads a word, or a double as a float, for each row. They start `skip` bytes into each element.
    fn load<const DOUBLES: bool>(&self, elements: &[[u32; 2]], skip: usize, rows: &mut [Row]) {
        let (memory, stride) = (self.memory.all(), self.layout.stride as usize);
        let start = (self.layout.offset as usize).wrapping_add(skip);
        // An address before the buffer wraps to one far past its end.
        let address = move |index: u32| (index as usize).wrapping_mul(stride).wrapping_add(start);
        if let Some(quads) = memory.quads::<DOUBLES>(Simd::preferred()) {
            let (isa, rows) = (quads.isa(), &mut *rows);
            let is_inside = isa.run(
                #[inline(always)]
                move || {
                    let mut quads = quads;
                    gather(
                        isa,
                        elements,
                        rows,
                        #[inline(always)]
                        |index| quads.at(address(index)),
                    );
                    quads.were_inside()
                },
            );
            if is_inside {
                return;
            }
        }
        gather(Isa::BASELINE, elements, rows, |index| match DOUBLES {
            true => memory.narrowed_quad(address(index)),
            false => memory.quad(address(index)),
        })
    }

    /// Fills the rows of those components from `first` on that it has, and tells how many they are.
    fn decode(
        &self,
        elements: &[[u32; 2]],
        first: usize,
        rows: &mut [Row],
        packed: &mut Rows,
    ) -> usize {
        let mut load = |count: usize, size: usize| {
            let filled = count.saturating_sub(first).min(rows.len());
            match size {
                8 => self.load::<true>(elements, size * first, &mut rows[..filled]),
                _ => self.load::<false>(elements, size * first, &mut rows[..filled]),
            }
            filled
        };
        let filled = match &self.decoding {
            &Decoding::Words(count) => load(count, 4),
            &Decoding::Doubles(count) => load(count, 8),
            Decoding::Texels(words, codec) => {
                self.load::<false>(elements, 0, &mut packed[..*words]);
                codec.unpack_channels(packed, first, rows);
                rows.len()
            }
            Decoding::LaneByLane => unreachable!("it has no rows"),
        };
        if let Some((is_signed, unit)) = self.conversion {
            with_isa!(|isa| for row in &mut rows[..filled] {
                for index in 0..VECTORS {
                    let words = isa.load(row, index);
                    let floats = match is_signed {
                        true => words.to_float().fmul(isa.fsplat(unit)),
                        false => (words >> isa.splat(16))
                            .to_float()
                            .fma(isa.fsplat(65536.0), (words & isa.splat(0xffff)).to_float()),
                    };
                    floats.store(row, index);
                }
            })
        }
        filled
    }
}

impl Fetch {
    /// `column` counts the attribute's locations.
    #[inline(always)]
    pub fn new(
        device: &Device,
        attribute: &nir_link::Attribute,
        column: usize,
        input: VertexInput,
    ) -> Result<Self> {
        let (array, constant) = match input {
            VertexInput::Constant(value) => (None, value),
            VertexInput::Array(layout) => (
                Some(Array::new(device, layout, attribute.vector.0)?),
                [0.0; 4],
            ),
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
    pub fn fill(
        &self,
        (vertices, base_instance): (&[[u32; 2]], u32),
        inputs: &mut [Row],
        packed: &mut Rows,
    ) {
        let (rows, lanes) = (
            &mut inputs[self.word..],
            0..vertices.len().next_multiple_of(8),
        );
        let Some(array) = &self.array else {
            return self.store(self.constant, lanes, rows);
        };
        let index = |vertex| array.index(vertex, base_instance);
        let element = |vertex| array.layout.element(&array.memory, index(vertex));
        let is_instanced = array.layout.divisor > 0;
        // Instances are in order.
        if is_instanced && index(vertices[0]) == index(vertices[vertices.len() - 1]) {
            return self.store(element(vertices[0]), lanes, rows);
        } else if let Decoding::LaneByLane = array.decoding {
            for (lane, &vertex) in vertices.iter().enumerate() {
                self.store(element(vertex), lane..lane + 1, rows);
            }
            return;
        }
        let (rows, first) = (&mut rows[..self.components.len()], self.components.start);
        let filled = if is_instanced {
            let elements: SmallVec<[_; LANES]> =
                vertices.iter().map(|&vertex| [index(vertex), 0]).collect();
            array.decode(&elements, first, rows, packed)
        } else {
            array.decode(vertices, first, rows, packed)
        };
        for (row, component) in rows.iter_mut().zip(first..).skip(filled) {
            row.0[lanes.clone()].fill(encode_scalar(self.scalar, f64::from(component == 3)) as u32);
        }
    }

    /// Gives some lanes one value.
    #[inline(always)]
    fn store(&self, value: [f64; 4], lanes: std::ops::Range<usize>, rows: &mut [Row]) {
        for (index, &component) in value[self.components.clone()].iter().enumerate() {
            let bits = encode_scalar(self.scalar, component);
            match self.scalar.bits {
                64 => {
                    rows[2 * index].0[lanes.clone()].fill(bits as u32);
                    rows[2 * index + 1].0[lanes.clone()].fill((bits >> 32) as u32);
                }
                _ => rows[index].0[lanes.clone()].fill(bits as u32),
            }
        }
    }
}
