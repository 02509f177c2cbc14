//! Seeded inputs: edge values in place of a test's floats, and all resources where there is no test.

use nir_core::limits::recurse;
use nir_core::{
    Base, Dimension, Intrinsic, Mode, Op, Place, Scalar, Shader, Stage, TextureKind, Type, float,
};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use sim_runtime::{
    Bindings, Buffer, BufferRange, Format, Image, LANES, Row, Sampler, TextureParameters,
    TextureUnit, Wave,
};

use crate::Sample;

/// Inputs that nobody has chosen may well make a loop endless.
const STEP_BUDGET: u64 = 512;

/// Of a longer array, only this many elements get values.
const MAX_ELEMENTS: u32 = 256;

/// The floats of a size at which arithmetic tends to go wrong, of both signs.
pub fn edge_values(size: u8) -> Vec<u64> {
    let (one, infinity, unit) = (
        float::encode(1.0, size),
        float::exponent_mask(size),
        1 << float::mantissa_bits(size),
    );
    let whole = float::encode(float::power_of_two(float::mantissa_bits(size) as i32), size);
    let mut values = vec![
        0,
        1,
        unit - 1,
        unit,
        unit + 1,
        one - 1,
        one + 1,
        whole - 1,
        whole,
        whole + unit + 1,
        infinity - 1,
        infinity,
        infinity | unit >> 1,
    ];
    values.extend(
        [0.1, 1.0 / 3.0, 0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 255.0]
            .map(|value| float::encode(value, size)),
    );
    values.extend(
        values
            .clone()
            .into_iter()
            .map(|bits| bits | float::sign_bit(size)),
    );
    values
}

/// One float in `rarity` is an edge value.
fn some_float(random: &mut SmallRng, size: u8, rarity: u32) -> u64 {
    if random.random_ratio(1, rarity) {
        return *edge_values(size).choose(random).expect("there are some");
    }
    float::encode(
        float::ldexp(random.random_range(-0.5..1.0), random.random_range(-2..=3)),
        size,
    )
}

/// A scalar or handle that a shader is given.
struct Slot {
    mode: Mode,
    buffer: usize,
    offset: u32,
    scalar: Scalar,
    texture: Option<TextureKind>,
}

fn slots(shader: &Shader) -> Vec<Slot> {
    fn visit(mode: Mode, place: &Place, buffer: u32, offset: u32, found: &mut Vec<Slot>) {
        if let Some((scalar, count)) = place.ty.as_vector() {
            let texture = if let Type::Sampler(kind) = place.ty {
                Some(kind)
            } else {
                None
            };
            let offsets = (0..count.into())
                .map(|component: u32| offset.wrapping_add(component * place.component_stride()));
            found.extend(offsets.map(|offset| Slot {
                mode,
                buffer: buffer as usize,
                offset,
                scalar,
                texture,
            }));
            return;
        }
        let count = if let Type::Struct(members) = &place.ty {
            members.fields.len() as u32
        } else {
            place.ty.length().unwrap_or(MAX_ELEMENTS).min(MAX_ELEMENTS)
        };
        for index in (0..count).take_while(|_| offset < 1 << 16) {
            let mut inner = place.clone();
            let (slots, bytes) = if let Type::Struct(_) = place.ty {
                (0, inner.enter_field(index))
            } else {
                let step = inner.enter_element();
                (
                    index.saturating_mul(step.slot_stride),
                    index.saturating_mul(step.stride),
                )
            };
            if found.len() < 1 << 16 {
                recurse(|| {
                    visit(
                        mode,
                        &inner,
                        buffer.saturating_add(slots),
                        offset.saturating_add(bytes),
                        found,
                    )
                });
            }
        }
    }
    let mut found = Vec::new();
    for data in shader
        .variables
        .values()
        .filter(|data| data.mode != Mode::Output)
    {
        if let Some(placement) = data.qualifiers.placement {
            visit(
                data.mode,
                &Place::of(data),
                placement.slot,
                placement.offset,
                &mut found,
            );
        }
    }
    found
}

fn set_input(waves: &mut [Wave], slot: &Slot, mut value: impl FnMut() -> u64) {
    for wave in waves {
        for lane in 0..LANES {
            let (bits, rows) = (
                value(),
                wave.inputs.iter_mut().skip(slot.offset as usize / 4),
            );
            for (row, half) in rows.zip(0..slot.scalar.packed_size() / 4) {
                row.0[lane] = (bits >> (32 * half)) as u32;
            }
        }
    }
}

/// The seeds of [`with_edge_values`] below this give each float each special value once.
pub const SPECIAL_SEEDS: u64 = 10;

/// What the float with this number is in the set of this seed, unless it is left to chance.
fn special_value(seed: u64, number: usize, size: u8) -> Option<u64> {
    let (infinity, half_unit) = (
        float::exponent_mask(size),
        1 << (float::mantissa_bits(size) - 1),
    );
    let specials = [
        infinity | half_unit,
        float::sign_bit(size),
        half_unit + 1,
        infinity,
        infinity - 1,
    ];
    // Two seeds share the floats out, so that neighbours and like components of vectors differ.
    let is_chosen = u64::from(number.count_ones()) % 2 == seed % 2;
    specials
        .get(seed as usize / 2)
        .copied()
        .filter(|_| is_chosen)
}

/// Shows `look` a sample whose float inputs and plain float uniforms are seeded values instead.
/// `shader` must still have its variables.
pub fn with_edge_values<R>(
    shader: &Shader,
    sample: &Sample,
    seed: u64,
    look: impl FnOnce(&Sample) -> R,
) -> R {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut waves = sample.waves.clone();
    let mut ranges = sample.bindings.uniform_buffers.to_vec();
    let words = |range: &BufferRange| {
        (0..range.words().len())
            .map(|index| range.word(index))
            .collect::<Vec<u32>>()
    };
    let uniforms = Buffer::from_words(&ranges.first().map(words).unwrap_or_default());
    for (number, slot) in slots(shader)
        .iter()
        .filter(|slot| slot.scalar.base == Base::Float)
        .enumerate()
    {
        let size = slot.scalar.bits;
        let special = special_value(seed, number, size);
        let mut value = |rarity| special.unwrap_or_else(|| some_float(&mut random, size, rarity));
        match slot.mode {
            Mode::Input => set_input(&mut waves, slot, || value(4)),
            Mode::Uniform => uniforms.all().store(slot.offset, size, value(8)),
            _ => {}
        }
    }
    if let Some(first) = ranges.first_mut() {
        *first = uniforms.all();
    }
    let bindings = Bindings {
        uniform_buffers: &ranges,
        step_budget: STEP_BUDGET,
        ..sample.bindings
    };
    let mut changed = Sample::new(waves, &bindings);
    changed.unread_outputs = sample.unread_outputs;
    look(&changed)
}

/// All that a shader needs to run, made up.
pub struct Invented {
    waves: Vec<Wave>,
    uniform_buffers: Vec<Buffer>,
    storage_buffers: Vec<Buffer>,
    textures: Vec<(TextureKind, Image)>,
}

impl Invented {
    /// Ordinary floats, mostly small integers, and textures of noise, for a linked shader.
    pub fn new(shader: &Shader, seed: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        let mut slots = slots(shader);
        let mut output_words = 0;
        for data in shader
            .variables
            .values()
            .filter(|data| data.mode == Mode::Output)
        {
            output_words = output_words.max(data.qualifiers.placement.map_or(0, |placement| {
                placement.offset.saturating_add(data.ty.packed_size()) / 4
            }));
        }
        // IR that has been lowered may name words that no variable declares.
        for function in shader.functions().values() {
            for inst in function.all_insts() {
                match function[inst].op {
                    Op::Intrinsic(Intrinsic::StoreOutput(word)) => {
                        output_words = output_words.max(u32::from(word) + 2)
                    }
                    Op::Intrinsic(Intrinsic::LoadInput(word)) => {
                        let scalar = Scalar {
                            base: Base::Float,
                            bits: function[inst].shape.bits,
                        };
                        slots.insert(
                            0,
                            Slot {
                                mode: Mode::Input,
                                buffer: 0,
                                offset: 4 * u32::from(word),
                                scalar,
                                texture: None,
                            },
                        );
                    }
                    _ => {}
                }
            }
        }
        let end = |slot: &Slot| slot.offset as usize + 8;
        let input_words = slots
            .iter()
            .filter(|slot| slot.mode == Mode::Input)
            .map(end)
            .max()
            .unwrap_or(0)
            / 4;
        let wave = Wave {
            inputs: vec![Row::ZERO; input_words.min(1 << 16)],
            outputs: vec![Row::ZERO; (output_words as usize).min(1 << 16) + 2],
            active: if shader.stage == Stage::Compute {
                1
            } else {
                0xffff
            },
            helpers: 0,
        };
        let buffers = |modes: &[Mode]| {
            let mut sizes = vec![0; 64];
            for slot in slots.iter().filter(|slot| modes.contains(&slot.mode)) {
                sizes
                    .get_mut(slot.buffer)
                    .into_iter()
                    .for_each(|size| *size = end(slot).max(*size).min(1 << 20));
            }
            sizes
                .into_iter()
                .map(|size| Buffer::from_bytes(&vec![0; size]))
                .collect()
        };
        let mut invented = Self {
            waves: vec![wave],
            uniform_buffers: buffers(&[Mode::Uniform, Mode::UniformBlock]),
            storage_buffers: buffers(&[Mode::StorageBlock]),
            textures: Vec::new(),
        };
        slots
            .iter()
            .for_each(|slot| invented.fill(slot, &mut random));
        invented
    }

    fn fill(&mut self, slot: &Slot, random: &mut SmallRng) {
        let Scalar { base, bits: size } = slot.scalar;
        let handle = slot.texture.map(|kind| {
            self.textures.push((kind, noise(kind, random)));
            self.textures.len() as u64 - 1
        });
        let mut value = || match base {
            Base::Float => some_float(random, size, 64),
            Base::Bool => random.random_range(0..2),
            _ if random.random_ratio(1, 4) => random.random::<u64>() & float::mask(size),
            _ => random.random_range(0..6),
        };
        let buffers = match slot.mode {
            Mode::Input => return set_input(&mut self.waves, slot, value),
            Mode::StorageBlock => &self.storage_buffers,
            _ => &self.uniform_buffers,
        };
        if let Some(buffer) = buffers.get(slot.buffer) {
            buffer.all().store(
                slot.offset,
                if size == 1 { 32 } else { size },
                handle.unwrap_or_else(&mut value),
            );
        }
    }

    /// Shows `look` the invocations and their resources.
    pub fn with_resources<R>(&self, look: impl FnOnce(&[Wave], &Bindings) -> R) -> R {
        let [uniform_buffers, storage_buffers] = [&self.uniform_buffers, &self.storage_buffers]
            .map(|buffers| buffers.iter().map(Buffer::all).collect::<Vec<_>>());
        let sampler = Sampler {
            mip_filter: None,
            ..Sampler::default()
        };
        let textures: Vec<TextureUnit> = (self.textures.iter())
            .map(|(kind, image)| {
                TextureUnit::new(
                    *kind,
                    |level| (level == 0).then(|| image.view()),
                    &TextureParameters::default(),
                    &sampler,
                )
            })
            .collect();
        let bindings = Bindings {
            uniform_buffers: &uniform_buffers,
            storage_buffers: &storage_buffers,
            textures: &textures,
            images: &[],
            step_budget: STEP_BUDGET,
        };
        look(&self.waves, &bindings)
    }
}

fn noise(kind: TextureKind, random: &mut SmallRng) -> Image {
    let size = match (kind.dimension, kind.size_components()) {
        (Dimension::Cube, _) => [4, 4, 6],
        (_, axes) => std::array::from_fn(|axis| if axis < axes.into() { 4 } else { 1 }),
    };
    let mut image = Image::new(Format::RGBA8, size).expect("it is tiny");
    random.fill(image.bytes_mut());
    image
}
