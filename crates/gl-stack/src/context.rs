//! A context: its state, and the objects that it can name.

use std::sync::Arc;

use driver::{Api, Compiler};

use crate::draw::Scratch;
use crate::objects::*;
use crate::pixels::PixelStore;
use crate::program::{FixedFunction, Pipeline, Program, ProgramNames, SubroutineChoice};
use crate::state::{Legacy, RenderState};
use crate::threads::Workers;

/// The objects that contexts can share.
#[derive(Default)]
pub(crate) struct Shared {
    pub buffers: Names<Buffer>,
    pub textures: Names<Texture>,
    pub renderbuffers: Names<Texture>,
    pub samplers: Names<SamplerState>,
    pub programs: ProgramNames,
    /// Every fence is signalled from the start, and so has no state.
    pub fences: Names<()>,
}

/// A GL context.
pub struct Context {
    pub(crate) api: Api,
    pub(crate) compiler: Compiler,
    pub(crate) shared: Arc<Shared>,
    pub(crate) state: RenderState,
    pub(crate) legacy: Legacy,
    pub(crate) pack: PixelStore,
    pub(crate) unpack: PixelStore,
    pub(crate) buffers: BufferBindings,
    pub(crate) textures: TextureBindings,
    pub(crate) framebuffers: FramebufferBindings,
    pub(crate) arrays: VertexArrayBindings,
    pub(crate) queries: Queries,
    pub(crate) feedback: FeedbackBindings,
    pub(crate) program: Option<Handle<Program>>,
    pub(crate) pipelines: Names<Pipeline>,
    pub(crate) pipeline: Option<Handle<Pipeline>>,
    /// By [`nir_core::Stage`].
    pub(crate) subroutines: [SubroutineChoice; 3],
    pub(crate) fixed_function: FixedFunction,
    pub(crate) workers: Workers,
    pub(crate) scratch: Scratch,
}

impl Context {
    /// A context in GL's initial state, with no default framebuffer.
    pub fn new(compiler: Compiler, api: Api) -> Self {
        Self::with_objects(compiler, api, Arc::default())
    }

    /// A context that shares this one's buffers, textures, samplers, renderbuffers and programs.
    pub fn new_sharing(&self, api: Api) -> Self {
        Self::with_objects(self.compiler.clone(), api, self.shared.clone())
    }

    fn with_objects(compiler: Compiler, api: Api, shared: Arc<Shared>) -> Self {
        Self {
            api,
            workers: Workers::new(compiler.options().jobs),
            compiler,
            shared,
            state: RenderState::default(),
            legacy: Legacy::default(),
            pack: PixelStore::default(),
            unpack: PixelStore::default(),
            buffers: BufferBindings::default(),
            textures: TextureBindings::default(),
            framebuffers: FramebufferBindings::default(),
            arrays: VertexArrayBindings::default(),
            queries: Queries::default(),
            feedback: FeedbackBindings::default(),
            program: None,
            pipelines: Names::default(),
            pipeline: None,
            subroutines: Default::default(),
            fixed_function: FixedFunction::default(),
            scratch: Scratch::default(),
        }
    }

    /// The dialect that it was made for.
    pub fn api(&self) -> Api {
        self.api
    }
}
