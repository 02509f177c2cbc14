//! GL's objects, and the calls that make, bind and delete them.

mod buffer;
mod buffer_bindings;
mod completeness;
mod cube;
mod feedback;
mod framebuffer;
mod framebuffer_queries;
mod names;
mod query;
mod renderbuffer;
pub(crate) mod sampler;
mod saved_textures;
mod surface;
pub(crate) mod texture;
mod texture_queries;
mod texture_units;
mod vertex_array;
mod view;

pub(crate) use buffer::*;
pub(crate) use buffer_bindings::*;
pub(crate) use completeness::*;
pub(crate) use feedback::*;
pub(crate) use framebuffer::*;
pub(crate) use names::*;
pub(crate) use query::*;
use renderbuffer::*;
pub(crate) use sampler::*;
pub(crate) use saved_textures::*;
pub(crate) use surface::FRONT_POINT;
pub use surface::{Surface, SurfaceFormat};
pub(crate) use texture::*;
pub(crate) use texture_units::*;
pub(crate) use vertex_array::*;
pub use vertex_array::{AttributeClass, AttributeFormat, VertexArraySlot};

use crate::{Context, Result};

/// The object that a call works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Object {
    /// The one that is bound to this target.
    Bound(u32),
    /// The one with this name, as in direct state access.
    Named(u32),
}

/// A kind of object that has `glGen*`, `glDelete*` and `glIs*` calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Kind {
    Buffer,
    Texture,
    Renderbuffer,
    Sampler,
    Framebuffer,
    VertexArray,
    Query,
    Pipeline,
    TransformFeedback,
    Fence,
}

impl Context {
    fn names(&self, kind: Kind) -> &dyn Namespace {
        match kind {
            Kind::Buffer => &self.shared.buffers,
            Kind::Texture => &self.shared.textures,
            Kind::Renderbuffer => &self.shared.renderbuffers,
            Kind::Sampler => &self.shared.samplers,
            Kind::Fence => &self.shared.fences,
            Kind::Framebuffer => &self.framebuffers.names,
            Kind::VertexArray => &self.arrays.names,
            Kind::Query => &self.queries.names,
            Kind::Pipeline => &self.pipelines,
            Kind::TransformFeedback => &self.feedback.names,
        }
    }

    /// `glGen*`: reserves a name. The object is made when the name is first bound.
    pub fn generate(&mut self, kind: Kind) -> u32 {
        match kind {
            Kind::Sampler => self.create(kind),
            _ => self.names(kind).reserve(),
        }
    }

    /// `glCreate*`: makes an object. A texture is 2D; [`Context::create_texture`] makes the others.
    pub fn create(&mut self, kind: Kind) -> u32 {
        match kind {
            Kind::Renderbuffer => self.shared.renderbuffers.insert(Texture::renderbuffer()),
            _ => self.names(kind).create(),
        }
    }

    /// `glIs*`.
    pub fn is(&self, kind: Kind, name: u32) -> bool {
        self.names(kind).has_object(name)
    }

    /// `glDelete*`: frees a name, and unbinds its object from this context. The object lives on
    /// while anything else holds it.
    pub fn delete(&mut self, kind: Kind, name: u32) -> Result {
        if name == 0 {
            return Ok(());
        }
        match kind {
            Kind::Buffer => self.unbind_buffer(name),
            Kind::Texture => self.unbind_texture(name),
            Kind::Renderbuffer => self.unbind_renderbuffer(name),
            Kind::Sampler => self.unbind_sampler(name),
            Kind::Framebuffer => self.unbind_framebuffer(name),
            Kind::VertexArray if self.arrays.bound.name() == name => self.bind_vertex_array(0)?,
            Kind::TransformFeedback if self.feedback.is_active(name) => {
                return Err(crate::error::error!(
                    INVALID_OPERATION,
                    "transform feedback object {name} is active"
                ));
            }
            Kind::TransformFeedback if self.feedback.bound.name() == name => {
                self.bind_transform_feedback(0)?;
            }
            Kind::Query => self
                .queries
                .active
                .retain(|(_, query)| query.name() != name),
            Kind::Pipeline => unbind(&mut self.pipeline, self.pipelines.find(name).as_ref()),
            Kind::VertexArray | Kind::TransformFeedback | Kind::Fence => {}
        }
        self.names(kind).release(name);
        Ok(())
    }
}
