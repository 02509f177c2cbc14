//! Seeded edge values in place of a sample's floats.

use nir_core::limits::recurse;
use nir_core::{Base, Mode, Place, Scalar, Shader, Type, float};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use sim_runtime::{Bindings, Buffer, BufferRange, LANES, Wave};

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

/// A scalar of an input or of a plain uniform.
struct Slot {
    mode: Mode,
    offset: u32,
    scalar: Scalar,
}

fn slots(shader: &Shader) -> Vec<Slot> {
    fn visit(mode: Mode, place: &Place, offset: u32, found: &mut Vec<Slot>) {
        if let Some((scalar, count)) = place.ty.as_vector() {
            let offsets = (0..count.into())
                .map(|component: u32| offset.wrapping_add(component * place.component_stride()));
            return found.extend(offsets.map(|offset| Slot {
                mode,
                offset,
                scalar,
            }));
        }
        let count = match &place.ty {
            Type::Struct(members) => members.fields.len() as u32,
            ty => ty.length().unwrap_or(0).min(MAX_ELEMENTS),
        };
        for index in (0..count).take_while(|_| offset < 1 << 16) {
            let mut inner = place.clone();
            let bytes = match place.ty {
                Type::Struct(_) => inner.enter_field(index),
                _ => index.saturating_mul(inner.enter_element().stride),
            };
            if found.len() < 1 << 16 {
                recurse(|| visit(mode, &inner, offset.saturating_add(bytes), found));
            }
        }
    }
    let mut found = Vec::new();
    for data in shader.variables.values() {
        if let (Mode::Input | Mode::Uniform, Some(placement)) =
            (data.mode, data.qualifiers.placement)
        {
            visit(data.mode, &Place::of(data), placement.offset, &mut found);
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
