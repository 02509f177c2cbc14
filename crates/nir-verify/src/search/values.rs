//! Random inputs, and random changes to them.

use std::collections::BTreeSet;

use nir_core::{Freedoms, Op, Shader, float};
use nir_float_check::{Dialect, Version, edge_values};
use rand::Rng;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::interface::{Interface, NOISE, Role, Slot, Trial};

#[derive(Clone, Copy, PartialEq)]
enum Floats {
    /// From 0 to 1, where most shaders are defined.
    Unit,
    Signed,
    /// Eighths, on which sums and products are exact.
    ShortUnit,
    ShortSigned,
    /// Mostly 0 and 1.
    Sparse,
    /// Of many magnitudes.
    Wide,
    /// The shaders' own constants, and their neighbours.
    Constants,
    Edges,
}

#[derive(Clone, Copy, PartialEq)]
enum Integers {
    Tiny,
    Small,
    /// Enough to make a loop long.
    Hundreds,
    Signed,
    AnyBits,
    /// Of many magnitudes.
    Wide,
    Constants,
    Edges,
}

/// How the values of one trial are drawn. One in `purity` has a style of its own.
#[derive(Clone, Copy)]
pub struct Style {
    floats: Floats,
    integers: Integers,
    purity: u32,
    /// How far apart the lanes of a quad lie, if they read each other.
    slope: f64,
}

fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    *choices.choose(random).expect("there are some")
}

impl Style {
    /// The style that shaders are most likely to be defined for.
    pub const PLAIN: Self = Self {
        floats: Floats::Unit,
        integers: Integers::Tiny,
        purity: u32::MAX,
        slope: 0.25,
    };

    pub fn random(random: &mut SmallRng) -> Self {
        use Floats::*;
        use Integers::{AnyBits, Small, Tiny};
        let floats = [
            Unit,
            Unit,
            Unit,
            Signed,
            Signed,
            ShortUnit,
            ShortUnit,
            ShortSigned,
            ShortSigned,
            Sparse,
            Sparse,
            Wide,
            Wide,
            Constants,
            Edges,
        ];
        let integers = [
            Tiny,
            Tiny,
            Small,
            Small,
            Integers::Hundreds,
            Integers::Signed,
            AnyBits,
            AnyBits,
            Integers::Wide,
            Integers::Constants,
            Integers::Edges,
        ];
        Self {
            floats: pick(random, &floats),
            integers: pick(random, &integers),
            purity: pick(random, &[u32::MAX, u32::MAX, 16, 4]),
            slope: pick(random, &[0.0, 1.0 / 64.0, 0.125, 0.25, 0.5]),
        }
    }
}

/// Draws values for the inputs of two shaders.
pub struct Values {
    floats: Vec<f64>,
    integers: Vec<u64>,
    /// For 16, 32 and 64 bits.
    edges: [Vec<u64>; 3],
}

/// Whether something in a shader promises to handle NaN, as `isnan` and `precise` do.
fn handles_nan(shader: &Shader) -> bool {
    shader.functions().values().any(|function| {
        let mut all = function.all_insts();
        all.any(|inst| !function[inst].freedoms.contains(Freedoms::NAN))
    })
}

impl Values {
    pub fn new(versions: [Version; 2]) -> Self {
        let (mut floats, mut integers) = (BTreeSet::from([1f64.to_bits()]), BTreeSet::from([1]));
        for function in versions
            .iter()
            .flat_map(|own| own.shader.functions().values())
        {
            for inst in function.all_insts() {
                let Op::Alu(op) = function[inst].op else {
                    continue;
                };
                for (value, class) in function.arguments(inst).zip(op.operands()) {
                    let size = function[value].shape.bits;
                    for &bits in function.constant(value).unwrap_or_default() {
                        match class.is_float().then(|| float::decode(bits, size)) {
                            Some(value) => {
                                floats.extend(value.is_finite().then_some(value.to_bits()))
                            }
                            None => _ = integers.insert(float::sign_extend(bits, size) as u64),
                        }
                    }
                }
            }
        }
        // GLSL lets a compiler assume that there are no infinities and NaNs.
        let takes_any = versions[0].dialect == Dialect::Ir || handles_nan(versions[0].shader);
        let edges = [16, 32, 64].map(|size| {
            let mut all = edge_values(size);
            all.retain(|&bits| takes_any || float::decode(bits, size).is_finite());
            all
        });
        Self {
            floats: floats.into_iter().map(f64::from_bits).collect(),
            integers: integers.into_iter().collect(),
            edges,
        }
    }

    fn float(&self, style: Floats, size: u8, random: &mut SmallRng) -> u64 {
        let value = match style {
            Floats::Unit => random.random_range(0.02..1.0),
            Floats::Signed => random.random_range(-2.0..3.0),
            Floats::ShortUnit => f64::from(random.random_range(0..=8)) / 8.0,
            Floats::ShortSigned => f64::from(random.random_range(-12..=16)) / 4.0,
            Floats::Sparse => pick(random, &[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 0.5, 2.0, -1.0]),
            Floats::Wide => {
                float::ldexp(random.random_range(-0.5..1.0), random.random_range(-10..14))
            }
            Floats::Constants => {
                let factor = pick(random, &[1.0, 1.0, 1.0, 1.0, -1.0, 0.5, 2.0, 0.99, 1.01]);
                let bits = float::encode(pick(random, &self.floats) * factor, size);
                let near = bits.saturating_add_signed(pick(random, &[0, 0, 0, 0, 1, -1]));
                let is_number = float::decode(near & float::mask(size), size).is_finite();
                return if is_number { near } else { 0 };
            }
            Floats::Edges => return pick(random, &self.edges[usize::from(size / 32)]),
        };
        float::encode(value, size)
    }

    fn integer(&self, style: Integers, size: u8, random: &mut SmallRng) -> u64 {
        let near = |random: &mut SmallRng, value: u64| {
            value.wrapping_add_signed(pick(random, &[0, 0, 1, -1]))
        };
        match style {
            Integers::Tiny => random.random_range(0..4),
            Integers::Small => random.random_range(0..40),
            Integers::Hundreds => random.random_range(40..1300),
            Integers::Signed => random.random_range(-20i64..20) as u64,
            Integers::AnyBits => random.random(),
            Integers::Wide => {
                (random.random::<i64>() >> (63 - random.random_range(0..size))) as u64
            }
            Integers::Constants => {
                let constant = pick(random, &self.integers);
                near(random, constant)
            }
            Integers::Edges => {
                let (power, sign) = (1 << random.random_range(0..size), float::sign_bit(size));
                let edge = pick(random, &[0, sign, sign, power, power]);
                near(random, edge)
            }
        }
    }

    fn scalar(&self, slot: &Slot, mut style: Style, random: &mut SmallRng) -> u64 {
        if style.purity != u32::MAX && random.random_ratio(1, style.purity) {
            style = Style::random(random);
        }
        let size = slot.scalar.bits;
        match slot.role {
            Role::AtMost(1) => random.random_range(0..2),
            // Small coordinates and workgroups stay inside the textures and buffers.
            Role::Pixel(..) if random.random_ratio(3, 4) => {
                float::encode(random.random_range(0.0..6.0), size)
            }
            Role::Pixel(..) => float::encode(random.random_range(0.0..11.0f64).exp2(), size),
            _ if slot.places == [None; 2] && random.random_ratio(7, 8) => {
                pick(random, &[0, 0, 0, 1])
            }
            _ if slot.is_float() => self.float(style.floats, size, random),
            _ => self.integer(style.integers, size, random),
        }
    }

    /// Gives all cells of a slot new values.
    pub fn redraw(
        &self,
        interface: &Interface,
        slot: &Slot,
        cells: &mut [u64],
        style: Style,
        random: &mut SmallRng,
    ) {
        if let Role::Texture(..) = slot.role {
            cells[slot.cells()].fill(NOISE);
            cells[slot.first] = random.random();
            // Filtering a channel of one value is exact.
            if matches!(style.floats, Floats::Sparse | Floats::Constants) {
                for cell in slot.cells().skip(1) {
                    slot.set(
                        cells,
                        cell,
                        self.scalar(slot, style, random) & float::mask(32),
                    );
                }
            }
        } else if slot.is_per_lane && interface.has_quads && slot.is_float() {
            let (corner, size) = (self.scalar(slot, style, random), slot.scalar.bits);
            let [across, up] =
                [(); 2].map(|()| style.slope * f64::from(random.random_range(-8..=8)) / 8.0);
            for (cell, step) in slot.cells().zip([0.0, across, up, across + up]) {
                let moved = float::encode(float::decode(corner, size) + step, size);
                slot.set(cells, cell, if step == 0.0 { corner } else { moved });
            }
        } else {
            (slot.cells()).for_each(|cell| slot.set(cells, cell, self.scalar(slot, style, random)));
        }
    }

    pub fn trial(&self, interface: &Interface, style: Style, random: &mut SmallRng) -> Trial {
        let mut cells = vec![0; interface.cell_count()];
        for slot in &interface.slots {
            self.redraw(interface, slot, &mut cells, style, random);
        }
        Trial {
            cells,
            seed: random.random(),
            step_budget: 0,
        }
    }

    /// Cuts the floats that a run has read down to a few digits, so that fewer operations round.
    pub fn shorten(
        &self,
        interface: &Interface,
        trial: &mut Trial,
        read: &[u32],
        random: &mut SmallRng,
    ) {
        let (steps, share) = (pick(random, &[1.0, 4.0, 64.0]), pick(random, &[1.0, 0.5]));
        for slot in read.iter().map(|&cell| interface.slot_of(cell as usize)) {
            let is_texture = matches!(slot.role, Role::Texture(..));
            if !slot.is_float() || is_texture || !random.random_bool(share) {
                continue;
            }
            for cell in slot.cells() {
                let value = float::decode(trial.cells[cell], slot.scalar.bits);
                let short = match value.abs() {
                    0.0 => 0.0,
                    ..=16.0 => ((value.abs() * steps).ceil() / steps).copysign(value),
                    _ => pick(random, &[0.5, 1.0, 2.0f64]).copysign(value),
                };
                slot.set(
                    &mut trial.cells,
                    cell,
                    float::encode(short, slot.scalar.bits),
                );
            }
        }
    }

    /// Scales a few of the floats that a run has read, so that one term of a result may outweigh the others.
    pub fn rescale(
        &self,
        interface: &Interface,
        trial: &mut Trial,
        read: &[u32],
        random: &mut SmallRng,
    ) {
        for _ in 0..random.random_range(1..=(read.len() / 6).max(2)) {
            let Some(&cell) = read.choose(random) else {
                return;
            };
            let slot = interface.slot_of(cell as usize);
            if !slot.is_float() {
                continue;
            } else if let Role::Texture(..) = slot.role {
                self.redraw(
                    interface,
                    slot,
                    &mut trial.cells,
                    Style::random(random),
                    random,
                );
                continue;
            }
            let factor = pick(random, &[0.0, 1.0 / 256.0, 0.125, 0.125, 8.0, 256.0, -1.0]);
            for cell in slot.cells() {
                let size = slot.scalar.bits;
                let bits = float::encode(float::decode(trial.cells[cell], size) * factor, size);
                if float::decode(bits, size).is_finite() {
                    slot.set(&mut trial.cells, cell, bits);
                }
            }
        }
    }

    /// Changes some of the cells that a run has read.
    pub fn mutate(
        &self,
        interface: &Interface,
        trial: &mut Trial,
        read: &[u32],
        random: &mut SmallRng,
    ) {
        let style = Style::random(random);
        trial.seed = random.random();
        // Integers mostly choose the path, so it survives a change of the floats alone.
        let (share, keeps_integers) = pick(
            random,
            &[
                (1.0, true),
                (0.4, true),
                (0.3, false),
                (0.08, false),
                (0.0, false),
                (0.0, false),
            ],
        );
        for &cell in read {
            let slot = interface.slot_of(cell as usize);
            if (slot.is_float() || !keeps_integers) && random.random_bool(share) {
                self.redraw(interface, slot, &mut trial.cells, style, random);
            }
        }
        for _ in 0..random.random_range(1..3) {
            let Some(cell) = read.choose(random).map(|&cell| cell as usize) else {
                return;
            };
            let (slot, other) = (interface.slot_of(cell), pick(random, read) as usize);
            let is_alike = interface.slot_of(other).scalar == slot.scalar
                && [cell, other]
                    .iter()
                    .all(|&own| !matches!(interface.slot_of(own).role, Role::Texture(..)));
            let (old, copy) = (trial.cells[cell], trial.cells[other]);
            match random.random_range(0..4) {
                0 if is_alike => slot.set(&mut trial.cells, cell, copy),
                1 | 2 if is_alike && !slot.is_float() => {
                    let bit = 1 << random.random_range(0..slot.scalar.bits);
                    slot.set(&mut trial.cells, cell, old ^ bit)
                }
                _ => self.redraw(interface, slot, &mut trial.cells, style, random),
            }
        }
    }
}
