//! What the generated code needs to know about a run's bindings.

use nir_core::Space;
use sim_runtime::{ImageView, TextureUnit, srgb_values};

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
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Property {
    /// Of the base level, on one axis.
    Size(usize),
    LastLevel,
    Bias,
    MinLod,
    MaxLod,
}

impl Supply {
    #[inline]
    pub fn word(self, resources: &Resources, textures: &[&TextureUnit]) -> u32 {
        match self {
            Self::Word(space, slot, index) => resources.memory(space, slot).word(index as usize),
            Self::Length(space, slot) => resources
                .memory(space, slot)
                .words()
                .len()
                .min((1 << 30) + 1) as u32,
            Self::Texture(number, property) => {
                let (levels, sampler) = (textures[number].levels(), textures[number].sampler());
                match property {
                    Property::Size(axis) => levels[0].size()[axis],
                    Property::LastLevel => levels.len() as u32 - 1,
                    Property::Bias => sampler.lod_bias.to_bits(),
                    Property::MinLod => sampler.min_lod.to_bits(),
                    Property::MaxLod => sampler.max_lod.to_bits(),
                }
            }
        }
    }
}

/// The number of a texture unit, which is known before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle {
    Constant(u32),
    Supplied(Supply),
}

impl Handle {
    pub fn unit<'a>(self, resources: &Resources<'a>) -> Option<&'a TextureUnit<'a>> {
        let number = match self {
            Self::Constant(number) => number,
            Self::Supplied(supply) => supply.word(resources, &[]),
        };
        resources.bindings.textures.get(number as usize)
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
}

impl Region {
    /// The address of its words, of which there is at least one.
    pub fn address(self, resources: &Resources, textures: &[&TextureUnit]) -> *const u32 {
        static STAND_IN: u32 = 0;
        let words = match self {
            Self::Buffer(space, slot) => resources.memory(space, slot).words(),
            Self::Level(number, level) => textures[number]
                .levels()
                .get(level)
                .and_then(ImageView::words)
                .unwrap_or_default(),
            Self::Srgb => return srgb_values().as_ptr().cast(),
        };
        if words.is_empty() {
            &STAND_IN
        } else {
            words.as_ptr().cast()
        }
    }
}
