//! Texture objects, their parameters, and the texture and image units.

use nir_core::{Dimension, TextureKind};
use sim_runtime::{Filter, Swizzle, TextureParameters, Wrap};

use super::{BoundRange, Object, SamplerState, meaning};
use crate::draw::KnownSampling;
use crate::error::{bad_enum, ensure, not_negative, one_of};
use crate::gl::*;
use crate::pixels::{InternalFormat, chain, wrong_target};
use crate::{Api, Result, Values};

/// Each target, the query for what is bound to it, and the dimension and arrayness of its samplers.
pub(crate) const TEXTURE_TARGETS: [(u32, u32, Dimension, bool); 11] = [
    (TEXTURE_2D, TEXTURE_BINDING_2D, Dimension::D2, false),
    (TEXTURE_1D, TEXTURE_BINDING_1D, Dimension::D1, false),
    (TEXTURE_3D, TEXTURE_BINDING_3D, Dimension::D3, false),
    (
        TEXTURE_CUBE_MAP,
        TEXTURE_BINDING_CUBE_MAP,
        Dimension::Cube,
        false,
    ),
    (
        TEXTURE_RECTANGLE,
        TEXTURE_BINDING_RECTANGLE,
        Dimension::Rect,
        false,
    ),
    (
        TEXTURE_BUFFER,
        TEXTURE_BINDING_BUFFER,
        Dimension::Buffer,
        false,
    ),
    (
        TEXTURE_2D_MULTISAMPLE,
        TEXTURE_BINDING_2D_MULTISAMPLE,
        Dimension::Multisample,
        false,
    ),
    (
        TEXTURE_1D_ARRAY,
        TEXTURE_BINDING_1D_ARRAY,
        Dimension::D1,
        true,
    ),
    (
        TEXTURE_2D_ARRAY,
        TEXTURE_BINDING_2D_ARRAY,
        Dimension::D2,
        true,
    ),
    (
        TEXTURE_CUBE_MAP_ARRAY,
        TEXTURE_BINDING_CUBE_MAP_ARRAY,
        Dimension::Cube,
        true,
    ),
    (
        TEXTURE_2D_MULTISAMPLE_ARRAY,
        TEXTURE_BINDING_2D_MULTISAMPLE_ARRAY,
        Dimension::Multisample,
        true,
    ),
];
/// Each source of a channel.
pub const SWIZZLES: [(u32, Swizzle); 6] = [
    (RED, Swizzle::Red),
    (GREEN, Swizzle::Green),
    (BLUE, Swizzle::Blue),
    (ALPHA, Swizzle::Alpha),
    (ZERO, Swizzle::Zero),
    (ONE, Swizzle::One),
];
pub(crate) const ALL_FACES: u8 = 0x3f;

/// The target whose textures a sampler type reads.
pub(crate) fn target_of(kind: TextureKind) -> u32 {
    let entry = TEXTURE_TARGETS
        .iter()
        .find(|e| (e.2, e.3) == (kind.dimension, kind.array));
    entry.map_or(TEXTURE_2D, |entry| entry.0)
}

/// The number of a cube's face, if a target names one.
pub(crate) fn cube_face(target: u32) -> Option<u32> {
    target
        .checked_sub(TEXTURE_CUBE_MAP_POSITIVE_X)
        .filter(|&face| face < 6)
}

pub(super) fn check_target(target: u32) -> Result {
    one_of(
        "a texture target",
        target,
        &TEXTURE_TARGETS.map(|entry| entry.0),
    )
    .map(drop)
}

#[derive(Clone)]
pub(crate) struct Level {
    pub image: sim_device::Image,
    /// If it is compressed: its blocks, one to a texel.
    pub blocks: Option<Box<Level>>,
    pub format: InternalFormat,
    /// The format that the image was made for. A view can have another.
    pub stored: InternalFormat,
    /// The part of the image that it is: all of it, except in a view.
    pub window: sim_device::Region,
    /// 0 if it is not multisampled.
    pub samples: u32,
    /// A bit for each face of a cube that has been given. Other textures have them all.
    pub faces: u8,
}

/// A texture, or a renderbuffer, which is a texture of one level that cannot be sampled.
pub(crate) struct Texture {
    pub target: u32,
    pub levels: Vec<Option<Level>>,
    /// Faces of a cube that differ from their level in size or format, by its number.
    pub odd_faces: Vec<(u32, Level)>,
    pub immutable: bool,
    /// What the client has asked for. Every pixel has its samples in the same places.
    pub fixed_locations: bool,
    /// Of a view: its first level, and the number of levels, in the texture that has the storage.
    pub viewed_levels: Option<[u32; 2]>,
    pub sampler: SamplerState,
    pub parameters: TextureParameters,
    /// The base format that depth is read as, if not the context's default.
    pub depth_mode: Option<u32>,
    /// It has no effect: every texture is resident.
    pub priority: f64,
    /// `GL_GENERATE_MIPMAP`: a change of the base level renews the others.
    pub generates_mipmaps: bool,
    pub buffer: Option<(BoundRange, InternalFormat)>,
    pub sampled: KnownSampling,
}

impl Default for Texture {
    fn default() -> Self {
        Self::new(TEXTURE_2D)
    }
}

impl Texture {
    pub fn new(target: u32) -> Self {
        let mut state = SamplerState::default();
        if target == TEXTURE_RECTANGLE {
            let sampler = &mut state.sampler;
            (sampler.min_filter, sampler.mip_filter) = (Filter::Linear, None);
            sampler.wrap = [Wrap::ClampToEdge; 3];
        }
        Self {
            target,
            levels: Vec::new(),
            odd_faces: Vec::new(),
            immutable: false,
            fixed_locations: true,
            viewed_levels: None,
            sampler: state,
            parameters: TextureParameters::default(),
            depth_mode: None,
            priority: 1.0,
            generates_mipmaps: false,
            buffer: None,
            sampled: KnownSampling::default(),
        }
    }

    pub fn renderbuffer() -> Self {
        Self::new(RENDERBUFFER)
    }

    pub fn level(&self, number: u32) -> Option<&Level> {
        self.levels.get(number as usize)?.as_ref()
    }

    pub fn set_level(&mut self, number: u32, level: Level) {
        self.levels
            .resize(self.levels.len().max(number as usize + 1), None);
        self.levels[number as usize] = Some(level);
        self.odd_faces.retain(|own| own.0 != number);
    }

    /// Whether it has all the levels that its own filter would read.
    pub fn is_complete(&self) -> bool {
        let parameters = self.effective_parameters(Api::Core, false);
        let Some(base) = self.level(parameters.base_level) else {
            return false;
        };
        let last = self
            .sampler
            .sampler
            .mip_filter
            .map_or(parameters.base_level, |_| parameters.max_level);
        let mut needed = (parameters.base_level..=last).zip(chain(self.target, base.size()));
        needed.all(|(number, size)| {
            let fits =
                |own: &Level| (own.format, own.size(), own.faces) == (base.format, size, ALL_FACES);
            self.level(number).is_some_and(fits)
        })
    }

    /// The parameters that lookups use: immutable storage clamps the levels, and the base format
    /// has a swizzle of its own, which comes first. With `scalar`, a lookup gives one depth or
    /// comparison, whichever channels the depth mode names.
    pub fn effective_parameters(&self, api: Api, scalar: bool) -> TextureParameters {
        use Swizzle::*;
        let mut parameters = self.parameters;
        if self.immutable {
            let last = self.levels.len() as u32 - 1;
            parameters.base_level = parameters.base_level.min(last);
            parameters.max_level = parameters.max_level.clamp(parameters.base_level, last);
        }
        let format = self.level(parameters.base_level).map(|level| level.format);
        let base = match format.or(self.buffer.as_ref().map(|buffer| buffer.1)) {
            Some(format) if format.has_depth() && !parameters.stencil => {
                let legacy =
                    api == Api::Compatibility || (api == Api::Es && format.name == format.base);
                self.depth_mode
                    .filter(|&mode| !(scalar && mode == ALPHA))
                    .unwrap_or(if legacy { LUMINANCE } else { RED })
            }
            Some(format) if format.base == ALPHA => RGBA,
            format => format.map_or(RGBA, |format| format.base),
        };
        let spread = match base {
            LUMINANCE => [Red, Red, Red, One],
            LUMINANCE_ALPHA => [Red, Red, Red, Alpha],
            INTENSITY => [Red; 4],
            ALPHA => [Zero, Zero, Zero, Red],
            _ => [Red, Green, Blue, Alpha],
        };
        parameters.swizzle =
            (parameters.swizzle).map(|source| *spread.get(source as usize).unwrap_or(&source));
        parameters
    }

    pub(super) fn set(
        &mut self,
        (object, api): (Object, Api),
        name: u32,
        values: Values,
    ) -> Result {
        let (number, parameters) = (values.number(0), &mut self.parameters);
        let (value, whole) = (number as i64 as u32, number.round() as i32);
        let is_legacy = matches!(
            name,
            DEPTH_TEXTURE_MODE | GENERATE_MIPMAP | TEXTURE_PRIORITY
        );
        let multisampled = matches!(
            self.target,
            TEXTURE_2D_MULTISAMPLE | TEXTURE_2D_MULTISAMPLE_ARRAY
        );
        let rectangle = self.target == TEXTURE_RECTANGLE;
        let swizzle = |index| meaning("a swizzle", &SWIZZLES, values.number(index) as i64 as u32);
        match name {
            _ if self.target == TEXTURE_BUFFER => {
                return Err(wrong_target(object, self.target));
            }
            _ if is_legacy && api != Api::Compatibility => {
                return Err(bad_enum("a texture parameter of this context", name));
            }
            TEXTURE_BASE_LEVEL => {
                let level = not_negative("level", whole)? as u32;
                ensure!(
                    level == 0 || !(rectangle || multisampled),
                    INVALID_OPERATION,
                    "the texture has one level"
                );
                parameters.base_level = level;
            }
            TEXTURE_MAX_LEVEL => parameters.max_level = not_negative("level", whole)? as u32,
            TEXTURE_SWIZZLE_R..=TEXTURE_SWIZZLE_A => {
                parameters.swizzle[(name - TEXTURE_SWIZZLE_R) as usize] = swizzle(0)?;
            }
            TEXTURE_SWIZZLE_RGBA if values.len() == 4 => {
                parameters.swizzle = [swizzle(0)?, swizzle(1)?, swizzle(2)?, swizzle(3)?];
            }
            DEPTH_STENCIL_TEXTURE_MODE => {
                parameters.stencil =
                    one_of("depth or stencil", value, &[DEPTH_COMPONENT, STENCIL_INDEX])?
                        == STENCIL_INDEX;
            }
            DEPTH_TEXTURE_MODE => {
                self.depth_mode = Some(one_of(
                    "a depth mode",
                    value,
                    &[RED, LUMINANCE, INTENSITY, ALPHA],
                )?);
            }
            GENERATE_MIPMAP => self.generates_mipmaps = number != 0.0,
            TEXTURE_PRIORITY => self.priority = number.clamp(0.0, 1.0),
            _ if multisampled => {
                self.sampler.get(name)?;
                return Err(wrong_target(object, self.target));
            }
            TEXTURE_MIN_FILTER if rectangle && !matches!(value, NEAREST | LINEAR) => {
                return Err(bad_enum("a filter for a rectangle", value));
            }
            TEXTURE_WRAP_S | TEXTURE_WRAP_T
                if rectangle
                    && matches!(value, REPEAT | MIRRORED_REPEAT | MIRROR_CLAMP_TO_EDGE) =>
            {
                return Err(bad_enum("a wrap mode for a rectangle", value));
            }
            _ => self.sampler.set(api, name, values)?,
        }
        Ok(())
    }
}
