//! Sampler objects, and the parameters that they have in common with textures.

use sim_runtime::{Comparison, Filter, Sampler, Wrap};

use super::unbind;
use crate::error::{bad_enum, below, ensure, one_of};
use crate::gl::*;
use crate::state::comparison;
use crate::{Api, Context, Result, State, Values, limits};

/// Each minifying filter: the one within a level, and the one between levels.
pub const MIN_FILTERS: [(u32, (Filter, Option<Filter>)); 6] = [
    (NEAREST, (Filter::Nearest, None)),
    (LINEAR, (Filter::Linear, None)),
    (
        NEAREST_MIPMAP_NEAREST,
        (Filter::Nearest, Some(Filter::Nearest)),
    ),
    (
        LINEAR_MIPMAP_NEAREST,
        (Filter::Linear, Some(Filter::Nearest)),
    ),
    (
        NEAREST_MIPMAP_LINEAR,
        (Filter::Nearest, Some(Filter::Linear)),
    ),
    (LINEAR_MIPMAP_LINEAR, (Filter::Linear, Some(Filter::Linear))),
];
const MAG_FILTERS: [(u32, Filter); 2] = [(NEAREST, Filter::Nearest), (LINEAR, Filter::Linear)];
/// Each wrap mode.
pub const WRAPS: [(u32, Wrap); 6] = [
    (REPEAT, Wrap::Repeat),
    (MIRRORED_REPEAT, Wrap::MirroredRepeat),
    (CLAMP_TO_EDGE, Wrap::ClampToEdge),
    (CLAMP_TO_BORDER, Wrap::ClampToBorder),
    (MIRROR_CLAMP_TO_EDGE, Wrap::MirrorClampToEdge),
    (CLAMP, Wrap::Clamp),
];

/// What an enumerant means, by a table.
pub(crate) fn meaning<T: Copy>(what: &str, table: &[(u32, T)], value: u32) -> Result<T> {
    let entry = table.iter().find(|entry| entry.0 == value);
    entry
        .map(|entry| entry.1)
        .ok_or_else(|| bad_enum(what, value))
}

/// The enumerant for a meaning.
pub(crate) fn enumerant<T: PartialEq>(table: &[(u32, T)], meaning: T) -> u32 {
    table
        .iter()
        .find(|entry| entry.1 == meaning)
        .map_or(NONE, |entry| entry.0)
}

#[derive(Clone, Copy)]
pub(crate) struct SamplerState {
    pub sampler: Sampler,
    /// Kept while comparison is off.
    function: Comparison,
    /// Lookups apply the sRGB curve of a format that has one.
    pub decodes_srgb: bool,
    /// As it was given. The sampler has the whole part.
    anisotropy: f32,
}

impl Default for SamplerState {
    fn default() -> Self {
        Self {
            sampler: Sampler::default(),
            function: Comparison::LessOrEqual,
            decodes_srgb: true,
            anisotropy: 1.0,
        }
    }
}

impl SamplerState {
    pub fn set(&mut self, api: Api, name: u32, values: Values) -> Result {
        let number = values.number(0);
        let (value, sampler) = (number as i64 as u32, &mut self.sampler);
        match name {
            TEXTURE_WRAP_S | TEXTURE_WRAP_T | TEXTURE_WRAP_R
                if value == CLAMP && api != Api::Compatibility =>
            {
                return Err(bad_enum("a wrap mode of this context", value));
            }
            TEXTURE_SRGB_DECODE_EXT => {
                let modes = [(DECODE_EXT, true), (SKIP_DECODE_EXT, false)];
                self.decodes_srgb = meaning("a mode of decoding", &modes, value)?;
            }
            TEXTURE_MIN_FILTER => {
                (sampler.min_filter, sampler.mip_filter) =
                    meaning("a filter", &MIN_FILTERS, value)?;
            }
            TEXTURE_MAG_FILTER => {
                sampler.mag_filter = meaning("a magnifying filter", &MAG_FILTERS, value)?
            }
            TEXTURE_WRAP_S => sampler.wrap[0] = meaning("a wrap mode", &WRAPS, value)?,
            TEXTURE_WRAP_T => sampler.wrap[1] = meaning("a wrap mode", &WRAPS, value)?,
            TEXTURE_WRAP_R => sampler.wrap[2] = meaning("a wrap mode", &WRAPS, value)?,
            TEXTURE_MIN_LOD => sampler.min_lod = number as f32,
            TEXTURE_MAX_LOD => sampler.max_lod = number as f32,
            TEXTURE_LOD_BIAS => sampler.lod_bias = number as f32,
            TEXTURE_BORDER_COLOR if values.len() == 4 => {
                sampler.border = std::array::from_fn(|channel| values.bits(channel) as u32);
            }
            TEXTURE_COMPARE_MODE => {
                one_of("a comparison mode", value, &[NONE, COMPARE_REF_TO_TEXTURE])?;
                sampler.compare = (value != NONE).then_some(self.function);
            }
            TEXTURE_COMPARE_FUNC => {
                self.function = comparison(value)?;
                sampler.compare = sampler.compare.map(|_| self.function);
            }
            TEXTURE_MAX_ANISOTROPY => {
                ensure!(number >= 1.0, INVALID_VALUE, "the anisotropy is below 1");
                self.anisotropy = (number as f32).min(limits::MAX_ANISOTROPY);
                sampler.anisotropy = self.anisotropy as u8;
            }
            _ => return Err(bad_enum("a parameter that can be set so", name)),
        }
        Ok(())
    }

    pub fn get(&self, name: u32) -> Result<State> {
        let sampler = &self.sampler;
        Ok(match name {
            TEXTURE_MIN_FILTER => {
                enumerant(&MIN_FILTERS, (sampler.min_filter, sampler.mip_filter)).into()
            }
            TEXTURE_MAG_FILTER => enumerant(&MAG_FILTERS, sampler.mag_filter).into(),
            TEXTURE_WRAP_S => enumerant(&WRAPS, sampler.wrap[0]).into(),
            TEXTURE_WRAP_T => enumerant(&WRAPS, sampler.wrap[1]).into(),
            TEXTURE_WRAP_R => enumerant(&WRAPS, sampler.wrap[2]).into(),
            TEXTURE_MIN_LOD => sampler.min_lod.into(),
            TEXTURE_MAX_LOD => sampler.max_lod.into(),
            TEXTURE_LOD_BIAS => sampler.lod_bias.into(),
            TEXTURE_BORDER_COLOR => State::fractions(sampler.border.map(f32::from_bits)),
            TEXTURE_COMPARE_MODE => sampler
                .compare
                .map_or(NONE, |_| COMPARE_REF_TO_TEXTURE)
                .into(),
            TEXTURE_COMPARE_FUNC => (NEVER + self.function as u32).into(),
            TEXTURE_MAX_ANISOTROPY => self.anisotropy.into(),
            TEXTURE_SRGB_DECODE_EXT if self.decodes_srgb => DECODE_EXT.into(),
            TEXTURE_SRGB_DECODE_EXT => SKIP_DECODE_EXT.into(),
            _ => return Err(bad_enum("a texture or sampler parameter", name)),
        })
    }
}

impl Context {
    pub(super) fn unbind_sampler(&mut self, name: u32) {
        let sampler = self.shared.samplers.find(name);
        for binding in self.textures.samplers.values_mut() {
            unbind(binding, sampler.as_ref());
        }
    }

    /// `glBindSampler`.
    pub fn bind_sampler(&mut self, unit: u32, name: u32) -> Result {
        below(
            "texture unit",
            unit,
            limits::MAX_COMBINED_TEXTURE_IMAGE_UNITS,
        )?;
        let sampler = self
            .shared
            .samplers
            .for_binding(name, true, SamplerState::default)?;
        self.textures.samplers.insert(unit, sampler);
        Ok(())
    }

    /// `glSamplerParameter*`. A border colour keeps the type of its values.
    pub fn set_sampler_parameter(&mut self, sampler: u32, name: u32, values: Values) -> Result {
        self.shared
            .samplers
            .get("sampler", sampler)?
            .lock()
            .set(self.rules, name, values)
    }

    /// `glGetSamplerParameter*`.
    pub fn sampler_parameter(&self, sampler: u32, name: u32) -> Result<State> {
        self.shared
            .samplers
            .get("sampler", sampler)?
            .lock()
            .get(name)
    }
}
