//! The state that only the compatibility profile has.

mod arrays;
mod attribute_stack;
mod evaluators;
mod get;
mod immediate;
mod parameters;
mod raster_position;
mod render_mode;
mod transform;

use std::collections::BTreeMap;

pub use evaluators::{MapAxis, map_components};
pub(crate) use parameters::MATERIALS;
use parameters::Parameters;
pub use parameters::{Owner, parameter_count};
use raster_position::RasterPosition;

use super::Matrix;
use crate::error::ensure;
use crate::gl::*;
use crate::{Api, Context, Result, limits};

/// The part that `glPushAttrib` can save.
#[derive(Clone, Default)]
pub(crate) struct Attributes {
    matrix_mode: Option<u32>,
    /// In eye coordinates.
    pub clip_planes: [[f64; 4]; limits::MAX_CLIP_DISTANCES as usize],
    pub parameters: Parameters,
    pub raster_position: RasterPosition,
    /// The pixels that the polygon stipple drops. Bit x of word y is for the pixel (x, y).
    pub stipple_holes: [u32; 32],
    pub clear_accumulation: [f32; 4],
    grids: evaluators::Grids,
}

/// Where the fixed-function vertex stage takes its inputs from.
#[derive(Default)]
pub(crate) enum VertexSource {
    /// From the arrays, the current values and the context's material.
    #[default]
    Client,
    /// These of [`MATERIALS`] change from vertex to vertex. Generic array N + 1 holds number N.
    WithMaterials(Vec<usize>),
    /// The vertices are the pixels of `glDrawPixels` and its like, which nothing transforms.
    Pixels,
}

#[derive(Default)]
pub(crate) struct Legacy {
    pub attributes: Attributes,
    /// By mode, or by `GL_TEXTURE0` and so on. A stack that is absent holds the identity.
    stacks: BTreeMap<u32, Vec<Matrix>>,
    pub(super) client_texture_unit: u32,
    immediate: Option<immediate::Immediate>,
    pub vertex_source: VertexSource,
    /// The evaluators and the pixel maps that have been given, by their targets.
    maps: BTreeMap<u32, evaluators::Map>,
    pub pixel_maps: BTreeMap<u32, Vec<f32>>,
    pub render_mode: render_mode::RenderMode,
    saved: Vec<attribute_stack::Saved>,
    saved_for_client: Vec<arrays::Saved>,
}

impl Legacy {
    pub fn matrix_mode(&self) -> u32 {
        self.attributes.matrix_mode.unwrap_or(MODELVIEW)
    }

    pub fn matrix(&self, stack: u32) -> Matrix {
        let top = self.stacks.get(&stack).and_then(|stack| stack.last());
        *top.unwrap_or(&Matrix::IDENTITY)
    }

    pub fn parameter(&self, owner: Owner, name: u32) -> [f64; 4] {
        self.attributes.parameters.get(owner, name)
    }

    /// A parameter that is an enumerant or a boolean.
    pub fn choice(&self, owner: Owner, name: u32) -> u32 {
        self.parameter(owner, name)[0] as u32
    }
}

impl Context {
    /// Fails unless it is a compatibility context.
    pub fn check_legacy(&self) -> Result {
        ensure!(
            self.api == Api::Compatibility,
            INVALID_OPERATION,
            "the call needs a compatibility context"
        );
        Ok(())
    }

    /// Whether `glBegin` has been called, and `glEnd` has not.
    pub fn is_inside_begin(&self) -> bool {
        self.legacy.immediate.is_some()
    }

    /// Fails unless it is a compatibility context, and between `glBegin` and `glEnd` too.
    pub fn check_outside_begin(&self) -> Result {
        ensure!(
            !self.is_inside_begin(),
            INVALID_OPERATION,
            "glEnd has not been called"
        );
        self.check_legacy()
    }
}
