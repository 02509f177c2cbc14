//! A context: its state, and the objects that it can name.

use std::sync::Arc;

use driver::{Api, Compiler};
use sim_device::{Command, Device, Queue};

use crate::Result;
use crate::draw::LatestDraw;
use crate::objects::*;
use crate::pixels::PixelStore;
use crate::program::{FixedFunction, Pipeline, Program, ProgramNames, SubroutineChoice};
use crate::stamped::Stamped;
use crate::state::{Legacy, RenderState};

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
    /// The dialect whose restrictions on formats and parameters apply.
    pub(crate) rules: Api,
    pub(crate) queue: Queue,
    pub(crate) shared: Arc<Shared>,
    pub(crate) state: Stamped<RenderState>,
    pub(crate) legacy: Stamped<Legacy>,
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
    pub(crate) subroutines: [SubroutineChoice; crate::program::STAGE_COUNT],
    pub(crate) fixed_function: FixedFunction,
    pub(crate) latest_draw: LatestDraw,
}

impl Context {
    /// A context in GL's initial state, with no default framebuffer.
    pub fn new(device: &Device, api: Api) -> Self {
        Self::with_objects(device, api, Arc::default())
    }

    /// A context that shares this one's buffers, textures, samplers, renderbuffers and programs.
    pub fn new_sharing(&self, api: Api) -> Self {
        Self::with_objects(self.device(), api, self.shared.clone())
    }

    fn with_objects(device: &Device, api: Api, shared: Arc<Shared>) -> Self {
        Self {
            api,
            rules: api,
            queue: Queue::new(device.clone()),
            shared,
            state: Stamped::new(RenderState::new(api)),
            legacy: Stamped::default(),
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
            latest_draw: LatestDraw::default(),
        }
    }

    /// Accepts the formats and parameters of the compatibility profile from now on, whatever the
    /// dialect. It is for tools whose own commands are the same in every dialect.
    pub fn accept_all_formats(&mut self) {
        self.rules = Api::Compatibility;
    }

    /// The dialect that it was made for.
    pub fn api(&self) -> Api {
        self.api
    }

    /// The device that it draws on.
    pub fn device(&self) -> &Device {
        self.queue.device()
    }

    pub(crate) fn compiler(&self) -> &Compiler {
        self.device().compiler()
    }

    /// `glFinish`, or a wait for a fence. The client may then read the buffers that it has mapped.
    pub fn finish(&self) -> Result {
        self.submit(Command::Finish)
    }

    pub(crate) fn submit(&self, command: Command) -> Result {
        Ok(self.queue.submit(&command).map(drop)?)
    }
}
