//! What the generated code needs to know about a run's bindings.

use nir_core::{Dimension, Space};
use sim_runtime::{ImageView, LookupPlan, TextureUnit, srgb_values};

use crate::units::Resources;

/// A word that is the same throughout a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    /// Of read-only memory, by slot and index.
    Word(Space, u32, u32),
    /// The length in words of the memory in a slot, as far as an offset can reach.
    Length(Space, u32),
    /// Of one of the textures that the code samples by itself.
    Texture(usize, Property),
    /// How many textures are bound, or with `true` images.
    Handles(bool),
    /// How many slots a space has.
    Slots(Space),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// Of the base level, on one axis.
    Size(usize),
    LastLevel,
    /// One channel of it, as filters weigh that.
    Border(usize),
    Bias,
    MinLod,
    MaxLod,
}

impl Supply {
    #[inline]
    pub fn word(self, resources: &Resources, textures: &[Texels]) -> u32 {
        match self {
            Self::Word(space, slot, index) => resources.memory(space, slot).word(index as usize),
            Self::Length(space, slot) => resources
                .memory(space, slot)
                .words()
                .len()
                .min((1 << 30) + 1) as u32,
            Self::Texture(number, property) => property.of(textures[number]),
            Self::Slots(space) => resources.slots(space),
            Self::Handles(is_image) => resources.handles(is_image),
        }
    }
}

impl Property {
    #[inline]
    pub fn of(self, texels: Texels) -> u32 {
        match (self, texels) {
            (Self::Size(axis), _) => texels.levels()[0].size()[axis],
            (Self::LastLevel, _) => texels.levels().len() as u32 - 1,
            (_, Texels::Image(_)) => unreachable!("an image has no sampler"),
            (Self::Border(channel), Texels::Sampled(unit)) => {
                unit.weighed_border()[channel].to_bits()
            }
            (Self::Bias, Texels::Sampled(unit)) => unit.sampler().lod_bias.to_bits(),
            (Self::MinLod, Texels::Sampled(unit)) => unit.sampler().min_lod.to_bits(),
            (Self::MaxLod, Texels::Sampled(unit)) => unit.sampler().max_lod.to_bits(),
        }
    }
}

/// The number of a texture unit or image unit, which is known before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    Constant(u32),
    Supplied(Supply),
}

/// The unit that an instruction names, and how it addresses that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    pub handle: Handle,
    pub is_image: bool,
    pub dimension: Dimension,
}

impl Binding {
    /// What is bound, unless it has no plan.
    pub fn find<'a>(self, resources: &Resources<'a>) -> Option<(Texels<'a>, LookupPlan)> {
        let number = match self.handle {
            Handle::Constant(number) => number,
            Handle::Supplied(supply) => supply.word(resources, &[]),
        } as usize;
        if self.is_image {
            let image = resources.bindings.images.get(number)?.as_ref()?;
            Some((Texels::Image(image), image.plan(self.dimension)?))
        } else {
            let unit = resources.bindings.textures.get(number)?;
            Some((Texels::Sampled(unit), unit.plan(self.dimension)?))
        }
    }
}

/// A texture or an image that the code reaches by itself.
#[derive(Clone, Copy)]
pub enum Texels<'a> {
    Sampled(&'a TextureUnit<'a>),
    Image(&'a ImageView<'a>),
}

impl<'a> Texels<'a> {
    #[inline]
    pub fn levels(self) -> &'a [ImageView<'a>] {
        match self {
            Self::Sampled(unit) => unit.levels(),
            Self::Image(image) => std::slice::from_ref(image),
        }
    }
}

/// Memory that the code indexes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    /// By slot.
    Buffer(Space, u32),
    /// One level of one of the textures that the code samples by itself.
    Level(usize, usize),
    Srgb,
    /// The table of a [`Catalogue`](super::catalogue::Catalogue), whose address the run fills in.
    Table(usize),
    /// Likewise, that of [`slot_table`](super::catalogue::slot_table).
    Slots(Space),
}

impl Region {
    /// The address of its words, of which there is at least one.
    #[inline]
    pub fn address(self, resources: &Resources, textures: &[Texels]) -> *const u32 {
        static STAND_IN: u32 = 0;
        let words = match self {
            Self::Buffer(space, slot) => resources.memory(space, slot).words(),
            Self::Level(number, level) => textures[number]
                .levels()
                .get(level)
                .map(ImageView::words_onward)
                .unwrap_or_default(),
            Self::Table(_) | Self::Slots(_) => &[],
            Self::Srgb => return srgb_values().as_ptr().cast(),
        };
        if words.is_empty() {
            &STAND_IN
        } else {
            words.as_ptr().cast()
        }
    }
}
