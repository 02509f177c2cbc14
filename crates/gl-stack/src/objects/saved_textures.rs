//! What `glPushAttrib` saves of textures: the bindings, and the parameters of what is bound.

use std::collections::BTreeMap;

use sim_runtime::TextureParameters;

use super::{Handle, Names, SamplerState, Texture, TextureBindings};

struct SavedParameters {
    texture: Handle<Texture>,
    sampler: SamplerState,
    parameters: TextureParameters,
    depth_mode: Option<u32>,
    priority: f64,
    generates_mipmaps: bool,
}

pub(crate) struct SavedTextures {
    active_unit: u32,
    bound: BTreeMap<(u32, u32), Handle<Texture>>,
    parameters: Vec<SavedParameters>,
}

impl TextureBindings {
    pub fn save(&self) -> SavedTextures {
        let save = |texture: &Handle<Texture>| {
            let own = texture.lock();
            SavedParameters {
                texture: texture.clone(),
                sampler: own.sampler,
                parameters: own.parameters,
                depth_mode: own.depth_mode,
                priority: own.priority,
                generates_mipmaps: own.generates_mipmaps,
            }
        };
        let textures = self.bound.values().chain(&self.defaults);
        SavedTextures {
            active_unit: self.active_unit,
            bound: self.bound.clone(),
            parameters: textures.map(save).collect(),
        }
    }

    /// A texture that was deleted meanwhile is not bound again.
    pub fn restore(&mut self, saved: SavedTextures, names: &Names<Texture>) {
        (self.active_unit, self.bound) = (saved.active_unit, saved.bound);
        (self.bound).retain(|_, texture| names.find(texture.name()).as_ref() == Some(texture));
        for saved in saved.parameters {
            let mut own = saved.texture.lock();
            (own.sampler, own.parameters) = (saved.sampler, saved.parameters);
            (own.depth_mode, own.priority) = (saved.depth_mode, saved.priority);
            own.generates_mipmaps = saved.generates_mipmaps;
        }
    }
}
