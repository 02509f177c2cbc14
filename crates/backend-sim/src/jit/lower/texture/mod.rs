//! Lookups in line, for the state that the textures have when the code is made. Each step has the
//! bits of its namesake in `sim_runtime`, which takes all other lookups.

mod address;
mod anisotropic;
mod cube;
mod fetch;
mod handle;
mod level;
mod query;
mod texel;

use nir_core::{Base, Dimension, Role, Sampling, Texture, TextureOp};
use sim_runtime::{Encoding, Filter, LookupPlan, Swizzle, Wrap};

use super::{Lowerer, Words};
use crate::isa::Instruction;
use crate::jit::vector::{Memory, Value};
pub use address::KnownSpans;
use cube::Face;
use handle::Texels;

/// The most lookups of one program that are expanded. Each is a few kilobytes of code.
const MAX_EXPANDED: usize = 2048;

/// The numbers of a texel's channels, as filters weigh them.
type Colour = [Value; 4];

/// One instruction and its texture.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    texture: Texture,
    sources: &'a [Value],
    texels: Texels,
    plan: LookupPlan,
    face: Option<Face>,
    /// The lanes that name this texture, unless all do.
    lanes: Option<Value>,
}

impl<'a> Lookup<'a> {
    fn new(texture: Texture, sources: &'a [Value], texels: Texels, mut plan: LookupPlan) -> Self {
        plan.seamless &= texture.kind.dimension == Dimension::Cube;
        if plan.seamless {
            plan.wrap = [Wrap::ClampToEdge; 3];
        }
        if let TextureOp::Gather(_) = texture.op {
            (plan.min_filter, plan.mag_filter) = (Filter::Linear, Filter::Linear);
        }
        Self {
            texture,
            sources,
            texels,
            plan,
            face: None,
            lanes: None,
        }
    }

    fn operand(&self, wanted: Role) -> &'a [Value] {
        let mut rest = self.sources;
        for (role, count) in self.texture.operands() {
            let (own, others) = rest.split_at(count.into());
            if role == wanted {
                return own;
            }
            rest = others;
        }
        &[]
    }

    fn axes(&self) -> usize {
        usize::from(self.texture.kind.axes())
            - usize::from(self.texture.kind.dimension == Dimension::Cube)
    }

    fn compares(&self) -> bool {
        self.texture.kind.shadow && self.plan.compare.is_some()
    }

    /// Whether it names one texel by integers.
    fn is_direct(&self) -> bool {
        use TextureOp::*;
        matches!(self.texture.op, Fetch | ImageLoad | ImageStore)
    }

    fn gathers(&self) -> bool {
        matches!(self.texture.op, TextureOp::Gather(_))
    }

    /// Whether it reads the texels of a linear filter.
    fn blends(&self) -> bool {
        !self.is_direct() && [self.plan.min_filter, self.plan.mag_filter].contains(&Filter::Linear)
    }

    fn has_border(&self) -> bool {
        !self.is_direct() && (0..self.axes()).any(|axis| self.has_border_on(axis))
    }

    fn has_border_on(&self, axis: usize) -> bool {
        self.plan.wrap[axis] == Wrap::ClampToBorder
            || (self.plan.wrap[axis] == Wrap::Clamp && self.blends())
    }

    /// Whether it weighs bytes in integers, so that its colours are 65,536 times too large.
    fn blends_bytes(&self) -> bool {
        self.blends()
            && !(self.compares() || self.gathers() || self.has_border())
            && self.axes() > 1
            && self.plan.format.has_unorm_bytes()
    }

    fn is_supported(&self) -> bool {
        let is_known = |channel: &sim_runtime::Channel| match channel.encoding {
            _ if channel.offset % 32 + channel.bits > 32 => false,
            Encoding::Unorm => channel.bits <= 24 || channel.bits == 32,
            Encoding::Snorm => channel.bits <= 24,
            Encoding::Float | Encoding::Srgb | Encoding::SharedExponent => true,
            Encoding::Uint | Encoding::Sint => {
                (self.gathers() || !self.blends()) && !self.compares()
            }
        };
        let is_query = matches!(self.texture.op, TextureOp::Size | TextureOp::QueryLod);
        is_query || self.plan.format.channels.iter().all(is_known)
    }
}

/// One level of a texture.
#[derive(Clone, Copy)]
struct Level {
    memory: Memory,
    size: [Value; 3],
    /// The lanes that read it, unless all do.
    lanes: Option<Value>,
}

impl Lowerer<'_> {
    pub(super) fn texture(
        &mut self,
        instruction: Instruction,
        texture: Texture,
        sources: &[Value],
    ) -> Option<Words> {
        use TextureOp::*;
        let dimension = texture.kind.dimension;
        let is_filtered = !matches!(dimension, Dimension::Buffer | Dimension::Multisample);
        // The unit alone knows other GPUs' methods.
        let is_standard = self.program.target.sampling == Sampling::STANDARD;
        let is_expandable = match texture.op {
            Sample | SampleBias | SampleLod | SampleGrad | QueryLod => is_standard && is_filtered,
            Gather(_) => {
                is_standard
                    && matches!(dimension, Dimension::D2 | Dimension::Rect | Dimension::Cube)
            }
            Fetch => is_standard && dimension != Dimension::Cube && !texture.kind.shadow,
            ImageLoad | ImageStore => true,
            // Otherwise the unit is asked once for the whole run.
            Size => !sources.iter().all(|&source| self.b.is_invariant(source)),
            _ => false,
        };
        let resources =
            (self.resources).filter(|_| is_expandable && self.expanded_lookups < MAX_EXPANDED)?;
        self.look_up(resources, instruction, texture, sources)
    }

    /// The results of a lookup in one texture, unless the unit must do it.
    fn expand_lookup(&mut self, mut lookup: Lookup) -> Option<Words> {
        if !lookup.is_supported() {
            return None;
        }
        self.expanded_lookups += 1;
        let texture = lookup.texture;
        if let (Dimension::Cube, &[x, y, z, ..], false) = (
            texture.kind.dimension,
            lookup.operand(Role::Coordinate),
            lookup.is_direct(),
        ) {
            lookup.face = Some(Face::of(&mut self.b, [x, y, z]));
        }
        let (lookup, base) = (&lookup, self.base_level(&lookup));
        Some(match texture.op {
            TextureOp::Fetch | TextureOp::ImageLoad => self.fetch(lookup, base),
            TextureOp::ImageStore => self.store_texel(lookup, base)?,
            TextureOp::Size => self.size(lookup, base),
            TextureOp::QueryLod => self.query_lod(lookup, base),
            TextureOp::Gather(channel) => {
                let [lower_left, lower_right, upper_left, upper_right] = self.gather(lookup, base);
                let source = match texture.kind.shadow {
                    true => Swizzle::Red,
                    false => lookup.plan.swizzle[usize::from(channel % 4)],
                };
                let texels = [upper_left, upper_right, lower_right, lower_left];
                texels.map(|colour| self.finished(lookup, colour, source))[..].into()
            }
            op if op != TextureOp::SampleLod
                && let Some(most) = lookup.plan.anisotropy =>
            {
                self.anisotropic(lookup, base, most)
            }
            _ => {
                let colour = self.sample(lookup, base, None);
                self.finish(lookup, colour)
            }
        })
    }

    /// Normalizes and swizzles.
    fn finish(&mut self, lookup: &Lookup, colour: Colour) -> Words {
        lookup
            .plan
            .swizzle
            .map(|source| self.finished(lookup, colour, source))[..]
            .into()
    }

    fn finished(&mut self, lookup: &Lookup, colour: Colour, source: Swizzle) -> Value {
        let format = lookup.plan.format;
        let one = if format.base() == Base::Float {
            1f32.to_bits()
        } else {
            1
        };
        let scale = if lookup.blends_bytes() {
            1.0 / 65536.0
        } else {
            1.0
        };
        match (source, source as usize) {
            (Swizzle::Zero, _) => self.b.word(0),
            (Swizzle::One, _) => self.b.word(one),
            (Swizzle::Red, _) if lookup.compares() => colour[0],
            (_, index) if format.channels[index].bits == 0 => {
                self.b.word(if index == 3 { one } else { 0 })
            }
            (_, index) => self.normalize(colour[index], format.channels[index], scale),
        }
    }
}
