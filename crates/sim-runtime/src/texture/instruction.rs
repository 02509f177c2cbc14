//! The one entry through which every engine reaches textures and images.

use nir_core::methods::{Derivatives, FetchOutside, Filtering, LevelOfDetail, Normalization};
use nir_core::{AtomicOp, Derivative, Dimension, Role, Sampling, Texture, TextureOp};

use super::filter::Lookup;
use crate::format::one;
use crate::{Bindings, ImageView, Row, Texel, TextureUnit, lanes};

const ROLES: usize = Role::Expected as usize + 1;

/// A texture or image instruction, prepared for running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureInstruction {
    texture: Texture,
    /// For each role, its first operand row and its number of rows.
    roles: [(u8, u8); ROLES],
    sampling: Sampling,
}

impl TextureInstruction {
    /// Works out where the instruction's operands lie.
    pub fn new(texture: Texture) -> Self {
        let (mut roles, mut next) = ([(0, 0); ROLES], 0);
        for (role, components) in texture.operands() {
            roles[role as usize] = (next, components);
            next += components;
        }
        Self {
            texture,
            roles,
            sampling: Sampling::STANDARD,
        }
    }

    /// The same instruction on a GPU with these methods.
    pub fn with_sampling(self, sampling: Sampling) -> Self {
        Self { sampling, ..self }
    }

    /// The instruction.
    pub fn texture(&self) -> Texture {
        self.texture
    }

    /// Runs it in the lanes of `executing`, of which `helpers` write no memory.
    ///
    /// `operands` has a row for each component of [`Texture::operands`], in order, and `results`
    /// one for each of [`Texture::result`]. The other lanes of `results` hold anything afterwards.
    pub fn execute(
        &self,
        operands: &[Row],
        results: &mut [Row],
        executing: u64,
        helpers: u64,
        bindings: &Bindings,
    ) {
        if let TextureOp::ImageAtomic(op) = self.texture.op {
            return self.atomics(
                op,
                operands,
                &mut results[0],
                executing & !helpers,
                bindings,
            );
        }
        for index in lanes(executing) {
            let lane = Lane {
                instruction: self,
                operands,
                executing,
                index,
            };
            let handle = lane.word(Role::Handle) as usize;
            let texel = match self.texture.op {
                TextureOp::ImageStore if helpers >> index & 1 == 1 => None,
                TextureOp::ImageLoad
                | TextureOp::ImageStore
                | TextureOp::ImageSamples
                | TextureOp::ImageSize => bindings
                    .images
                    .get(handle)
                    .and_then(|image| lane.on_image(image.as_ref()?)),
                _ => lane.on_texture(bindings.textures.get(handle)),
            };
            for (row, word) in results.iter_mut().zip(texel.unwrap_or_default()) {
                row.0[index] = word;
            }
        }
    }

    fn atomics(
        &self,
        op: AtomicOp,
        operands: &[Row],
        results: &mut Row,
        mask: u64,
        bindings: &Bindings,
    ) {
        let row =
            |role, index: usize| &self.rows(role, operands).get(index).unwrap_or(&Row::ZERO).0;
        let [x, y, z] = [0, 1, 2].map(|axis| row(Role::Coordinate, axis));
        let [handles, samples, data, expected] =
            [Role::Handle, Role::Lod, Role::Data, Role::Expected].map(|role| row(role, 0));
        *results = Row::ZERO;
        for lane in lanes(mask) {
            if let Some(Some(image)) = bindings.images.get(handles[lane] as usize) {
                let (at, data) = ([x[lane], y[lane], z[lane]], [data[lane], expected[lane]]);
                results.0[lane] = image.atomic(op, at, samples[lane], data).unwrap_or(0);
            }
        }
    }

    /// The rows of the operand with this role. There are none if the instruction lacks it.
    #[inline]
    pub(super) fn rows<'a>(&self, role: Role, operands: &'a [Row]) -> &'a [Row] {
        let (first, count) = self.roles[role as usize];
        &operands[first.into()..usize::from(first + count)]
    }
}

/// One lane's view of an instruction. Its results are zeros where they are `None`.
struct Lane<'a> {
    instruction: &'a TextureInstruction,
    operands: &'a [Row],
    executing: u64,
    index: usize,
}

impl Lane<'_> {
    /// An operand's components, and zeros for those that it lacks.
    fn words<const N: usize>(&self, role: Role) -> [u32; N] {
        let rows = self.instruction.rows(role, self.operands);
        std::array::from_fn(|component| rows.get(component).map_or(0, |row| row.0[self.index]))
    }

    fn word(&self, role: Role) -> u32 {
        self.words::<1>(role)[0]
    }

    fn floats<const N: usize>(&self, role: Role) -> [f32; N] {
        self.words(role).map(f32::from_bits)
    }

    fn derivative(&self, derivative: Derivative) -> [f32; 3] {
        let (first, second) = derivative.lanes(self.index);
        if self.executing >> first & self.executing >> second & 1 == 0 {
            return [0.0; 3];
        }
        let [first, second] =
            [first, second].map(|index| Lane { index, ..*self }.floats::<3>(Role::Coordinate));
        std::array::from_fn(|axis| first[axis] - second[axis])
    }

    fn size(&self, image: &ImageView) -> Texel {
        let [width, height, depth] = image.size;
        match self.instruction.texture.kind.dimension {
            Dimension::Cube => [width, height, depth / 6, 0],
            _ => [width, height, depth, 0],
        }
    }

    fn on_image(&self, image: &ImageView) -> Option<Texel> {
        let (at, sample) = (self.words(Role::Coordinate), self.word(Role::Lod));
        match self.instruction.texture.op {
            TextureOp::ImageLoad => image.load(at, sample),
            TextureOp::ImageStore => {
                image.store(at, sample, self.words(Role::Data));
                None
            }
            TextureOp::ImageSamples => Some([image.samples, 0, 0, 0]),
            _ => Some(self.size(image)),
        }
    }

    fn on_texture(&self, unit: Option<&TextureUnit>) -> Option<Texel> {
        let Texture { op, kind, .. } = self.instruction.texture;
        let Some(unit) = unit.filter(|unit| !unit.levels.is_empty()) else {
            return match op {
                TextureOp::Size | TextureOp::Samples | TextureOp::Levels | TextureOp::QueryLod => {
                    None
                }
                TextureOp::Gather(3) => Some([one(kind.texel); 4]),
                TextureOp::Gather(_) => None,
                _ => Some([0, 0, 0, one(kind.texel)]),
            };
        };
        match op {
            TextureOp::Size => Some(self.size(unit.levels.get(self.word(Role::Lod) as usize)?)),
            TextureOp::Levels => Some([unit.levels.len() as u32, 0, 0, 0]),
            TextureOp::Samples => Some([unit.levels[0].samples, 0, 0, 0]),
            TextureOp::Fetch => self.fetch(unit),
            _ => Some(self.filter(unit)),
        }
    }

    fn fetch(&self, unit: &TextureUnit) -> Option<Texel> {
        let (level, sample) = match self.instruction.texture.kind.dimension {
            Dimension::Multisample => (0, self.word(Role::Lod)),
            _ => (self.word(Role::Lod), 0),
        };
        let (at, offset) = (
            self.words::<3>(Role::Coordinate),
            self.words::<3>(Role::Offset),
        );
        let at = std::array::from_fn(|axis| at[axis].wrapping_add(offset[axis]));
        let Sampling {
            fetch_outside,
            unorm,
            ..
        } = self.instruction.sampling;
        let texel = match fetch_outside {
            FetchOutside::Nearest => {
                let nearest =
                    |index: u32, count: u32| (index as i32).clamp(0, count as i32 - 1) as u32;
                let image = &unit.levels[nearest(level, unit.levels.len() as u32) as usize];
                image.load(
                    std::array::from_fn(|axis| nearest(at[axis], image.size[axis])),
                    sample,
                )
            }
            _ => unit
                .levels
                .get(level as usize)
                .and_then(|image| image.load(at, sample)),
        };
        let Some(mut texel) = texel else {
            let black = [0, 0, 0, one(self.instruction.texture.kind.texel)];
            return (fetch_outside == FetchOutside::Black).then_some(black);
        };
        if unorm == Normalization::Reciprocal {
            for (word, channel) in texel.iter_mut().zip(unit.levels[0].format.channels) {
                if let Some([reciprocal, _]) = channel.reciprocal() {
                    let whole = (f32::from_bits(*word) * channel.largest() as f32).round();
                    *word = (whole * reciprocal).to_bits();
                }
            }
        }
        Some(unit.swizzle(texel))
    }

    fn filter(&self, unit: &TextureUnit) -> Texel {
        let Texture { op, kind, .. } = self.instruction.texture;
        let ([reference], [lod]) = (self.floats(Role::Reference), self.floats(Role::Lod));
        let offset = self.words(Role::Offset).map(|word| word as i32);
        let sampling = self.instruction.sampling;
        let lookup = Lookup::new(
            unit,
            (kind, sampling.unorm),
            self.floats(Role::Coordinate),
            reference,
            offset,
        );
        let (bias, gradients) = match op {
            TextureOp::Gather(channel) => {
                return lookup.gather().map(|texel| match kind.shadow {
                    true => texel[0],
                    false => unit.swizzle(texel)[usize::from(channel % 4)],
                });
            }
            TextureOp::SampleLod => (0.0, None),
            TextureOp::SampleGrad => (
                0.0,
                Some([Role::GradientX, Role::GradientY].map(|role| self.floats(role))),
            ),
            _ => {
                let ways = Derivative::pair(match sampling.level_of_detail {
                    LevelOfDetail::Standard => Derivatives::Fine,
                    LevelOfDetail::LongestAxis => Derivatives::CoarseUpper,
                    _ => Derivatives::Coarse,
                });
                (lod, Some(ways.map(|way| self.derivative(way))))
            }
        };
        let tap = |lookup: &Lookup, lod: f32| {
            let lod = unit.sampler.biased(lod, bias);
            let levels = unit.sampler.choose_levels(lod, unit.last_level());
            match (op, sampling.filter) {
                (TextureOp::QueryLod, _) => {
                    [levels.position as f32 / 256.0, lod, 0.0, 0.0].map(f32::to_bits)
                }
                (_, Filtering::Standard) => unit.swizzle(lookup.sample(levels)),
                (_, method) => unit.swizzle(lookup.sample_by(method, lod)),
            }
        };
        let anisotropy = unit
            .anisotropy()
            .filter(|_| op != TextureOp::QueryLod && kind.dimension == Dimension::D2);
        match (gradients, anisotropy) {
            (None, _) => tap(&lookup, lod),
            (Some(gradients), None) => tap(
                &lookup,
                lookup.level_of_detail(sampling.level_of_detail, gradients),
            ),
            (Some(gradients), Some(most)) => lookup.anisotropic(most, gradients, tap),
        }
    }
}
