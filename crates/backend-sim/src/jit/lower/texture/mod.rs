//! Lookups in line, for the state that the textures have when the code is made. Each step has the
//! bits of its namesake in `sim_runtime`, which takes all other lookups.

mod address;
mod cube;
mod fetch;
mod level;
mod texel;

use nir_core::{Base, Dimension, Role, Sampling, Texture, TextureOp};
use sim_runtime::{Encoding, Filter, LookupPlan, Swizzle, Wrap};

use super::{Lowerer, Words};
use crate::isa::Instruction;
use crate::jit::supply::{Binding, Handle, Property, Region, Supply};
use crate::jit::vector::{Memory, Op, Value};
use crate::jit::x86::opcodes as x86;
pub use address::KnownSpans;
use cube::Face;

/// The most lookups of one program that are expanded. Each is a few kilobytes of code.
const MAX_EXPANDED: usize = 512;

/// The numbers of a texel's channels, as filters weigh them.
type Colour = [Value; 4];

/// One instruction and its texture.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    texture: Texture,
    sources: &'a [Value],
    /// Among the textures that the code samples by itself.
    number: usize,
    plan: LookupPlan,
    face: Option<Face>,
    /// Of a seamless cube: a variable with the sign set in each lane whose filter has left its face.
    strays: Option<Value>,
}

impl<'a> Lookup<'a> {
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
        let LookupPlan {
            format,
            min_filter,
            mag_filter,
            wrap,
            ..
        } = self.plan;
        let is_known = |channel: &sim_runtime::Channel| match channel.encoding {
            _ if channel.offset % 32 + channel.bits > 32 => false,
            Encoding::Unorm | Encoding::Snorm => channel.bits <= 24,
            Encoding::Float | Encoding::Srgb | Encoding::SharedExponent => true,
            Encoding::Uint | Encoding::Sint => {
                (self.gathers() || !self.blends()) && !self.compares()
            }
        };
        // Whether `Wrap::Clamp` reaches the border depends on each lane's filter.
        format.channels.iter().all(is_known)
            && (self.is_direct()
                || min_filter == mag_filter
                || !wrap[..self.axes()].contains(&Wrap::Clamp))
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
        let mut lookup = self.plan(texture, sources)?;
        if let (Dimension::Cube, &[x, y, z], false) = (
            texture.kind.dimension,
            lookup.operand(Role::Coordinate),
            lookup.is_direct(),
        ) {
            lookup.face = Some(Face::of(&mut self.b, [x, y, z]));
            lookup.strays =
                (lookup.plan.seamless && lookup.blends()).then(|| self.b.variable(false));
            lookup.strays.inspect(|&strays| self.b.assign(strays, 0));
        }
        let base = Level {
            lanes: None,
            memory: self.bind(Region::Level(lookup.number, 0)),
            size: [0, 1, 2].map(|axis| self.property(&lookup, Property::Size(axis))),
        };
        match texture.op {
            TextureOp::Fetch | TextureOp::ImageLoad => return self.fetch(&lookup, base),
            TextureOp::ImageStore => return self.store_texel(&lookup, base),
            TextureOp::Gather(channel) => {
                let [lower_left, lower_right, upper_left, upper_right] = self.gather(&lookup, base);
                let mut word = |colour: Colour| match texture.kind.shadow {
                    true => self.finished(&lookup, colour, Swizzle::Red),
                    false => self.finished(
                        &lookup,
                        colour,
                        lookup.plan.swizzle[usize::from(channel % 4)],
                    ),
                };
                return Some(
                    [upper_left, upper_right, lower_right, lower_left].map(&mut word)[..].into(),
                );
            }
            _ => {}
        }
        let colour = self.sample(&lookup, base);
        let words = self.finish(&lookup, colour);
        Some(match lookup.strays {
            Some(strays) => self.redo_strays(instruction, sources, strays, &words),
            None => words,
        })
    }

    /// Has the unit look up again for each quad in which a filter crosses an edge of a cube.
    fn redo_strays(
        &mut self,
        instruction: Instruction,
        sources: &[Value],
        strays: Value,
        words: &[Value],
    ) -> Words {
        let b = &mut self.b;
        let (results, done): (Words, _) =
            (words.iter().map(|_| b.variable(false)).collect(), b.label());
        results
            .iter()
            .zip(words)
            .for_each(|(&result, &word)| b.assign(result, word));
        b.effect(Op::JumpIfNone(done), &[strays]);
        let quads = [0b10_11_00_01, 0b01_00_11_10].into_iter().fold(
            b.shift_right_signed(strays, 31),
            |mask, pattern| {
                let neighbours = b.unary_with(x86::SHUFFLE, mask, pattern);
                b.or(mask, neighbours)
            },
        );
        let mask = b.and(quads, self.flow.executing());
        for (&result, word) in results.iter().zip(self.call(instruction, sources, mask)) {
            let chosen = self.b.select(mask, word, result);
            self.b.assign(result, chosen);
        }
        self.b.effect(Op::Label(done), &[]);
        results
    }

    /// Looks at the texture that is bound, and records that the code relies on what it saw.
    fn plan<'s>(&mut self, texture: Texture, sources: &'s [Value]) -> Option<Lookup<'s>> {
        use TextureOp::*;
        let (dimension, flat) = (
            texture.kind.dimension,
            matches!(texture.kind.dimension, Dimension::D2 | Dimension::Rect),
        );
        let expandable = match texture.op {
            Sample | SampleBias | SampleLod | SampleGrad => {
                flat || dimension == Dimension::D1
                    || (matches!(dimension, Dimension::D3 | Dimension::Cube) && !texture.kind.array)
            }
            Gather(_) => flat,
            Fetch => {
                !matches!(dimension, Dimension::Cube | Dimension::Multisample)
                    && !texture.kind.shadow
            }
            ImageLoad | ImageStore => dimension != Dimension::Multisample,
            _ => false,
        };
        // The unit alone knows other GPUs' methods.
        let is_standard = self.program.target.sampling == Sampling::STANDARD;
        let expandable =
            expandable && (is_standard || matches!(texture.op, ImageLoad | ImageStore));
        let resources = self
            .resources
            .filter(|_| expandable && self.expanded_lookups < MAX_EXPANDED)?;
        let supplied = || {
            self.supplies
                .iter()
                .find(|entry| entry.0 == sources[0])
                .map(|entry| Handle::Supplied(entry.2))
        };
        let handle = self
            .b
            .as_word(sources[0])
            .map(Handle::Constant)
            .or_else(supplied)?;
        let binding = Binding {
            handle,
            is_image: matches!(texture.op, ImageLoad | ImageStore),
            dimension,
        };
        let assumption = (binding, binding.find(resources).map(|(_, plan)| plan));
        if !self.assumptions.contains(&assumption) {
            self.assumptions.push(assumption);
        }
        let mut planned = self.assumptions.iter().filter(|other| other.1.is_some());
        let mut lookup = Lookup {
            face: None,
            strays: None,
            texture,
            sources,
            plan: assumption.1?,
            number: planned.position(|&other| other == assumption)?,
        };
        if texture.kind.dimension == Dimension::Cube && lookup.plan.seamless {
            lookup.plan.wrap = [Wrap::ClampToEdge; 3];
        }
        if lookup.gathers() {
            (lookup.plan.min_filter, lookup.plan.mag_filter) = (Filter::Linear, Filter::Linear);
        }
        self.expanded_lookups += 1;
        lookup.is_supported().then_some(lookup)
    }

    fn property(&mut self, lookup: &Lookup, property: Property) -> Value {
        self.supply(Supply::Texture(lookup.number, property))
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
