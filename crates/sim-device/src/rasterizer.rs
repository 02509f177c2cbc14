//! All that follows the last vertex stage, prepared once for the draws that share their state.

use std::ops::Range;
use std::sync::{Arc, Weak};

use driver::Program;
use nir_link::VertexInterface;
use sim_runtime::Wave;

use crate::error::ensure;
use crate::fragment::{FragmentPipeline, FragmentShader};
use crate::geometry::{Assembled, Projected, Vertices, cull_distances, survivors};
use crate::raster::{Primitives, Setup};
use crate::texels::{Plane, Targets};
use crate::threads::Workers;
use crate::{Attachment, Counters, Device, FragmentState, RasterState, Result, limits};

/// How many a queue keeps.
const KEPT: usize = 32;

/// The shaders on both sides of the rasteriser.
#[derive(Clone, Copy)]
pub(crate) struct Shaders<'a> {
    /// Those that have the two stages.
    pub programs: [&'a Arc<Program>; 2],
    pub vertex: &'a VertexInterface,
    pub fragment: FragmentShader<'a>,
}

/// What the batches of a draw share.
pub(crate) struct Progress<'a> {
    pub primitives: &'a mut Primitives,
    pub counters: &'a mut Counters,
    pub pixels: u64,
}

/// For one viewport.
pub(crate) struct Rasterizer {
    /// Those of [`Self::attachments`].
    pub targets: Targets,
    cull_distances: Range<usize>,
    setup: Setup,
    pipeline: FragmentPipeline,
}

impl Rasterizer {
    fn new(
        device: &Device,
        state: &FragmentState,
        Shaders {
            vertex, fragment, ..
        }: Shaders,
    ) -> Result<Self> {
        let setup = Setup::new(&state.raster, vertex, fragment.code.profile().target.raster);
        let (before, shader) = (
            (vertex, setup.planes()),
            (fragment.code, fragment.interface),
        );
        let pipeline = FragmentPipeline::new(device, state, before, shader)?;
        Ok(Self {
            targets: Targets::new(device, &pipeline.attachments)?,
            cull_distances: cull_distances(vertex),
            pipeline,
            setup,
        })
    }

    /// [`Self::draw`] takes a plane for each.
    pub fn attachments(&self) -> &[Attachment] {
        &self.pipeline.attachments
    }

    /// See [`Setup::project_waves`].
    pub fn project(&self, waves: &[Wave], words: (&[u32], usize), projected: &mut [Projected]) {
        self.setup.project_waves(waves, words, projected);
    }

    pub fn draw(
        &self,
        (shader, planes): (FragmentShader, &mut [Plane]),
        (assembled, vertices): (&[Assembled], &Vertices),
        progress: &mut Progress,
        workers: &mut Workers,
    ) -> Result {
        let survivors = survivors(self.cull_distances.clone(), assembled, vertices);
        let primitives = (self.setup).run(&survivors, vertices, progress.primitives, workers)?;
        let limit = limits::MAX_DRAW_PIXELS;
        progress.pixels += primitives.pixels();
        ensure!(
            progress.pixels <= limit,
            Limit,
            "the primitives cover more pixels than a draw's limit of {limit}"
        );
        progress.counters.samples_passed +=
            (self.pipeline).draw(shader, (primitives, vertices), planes, workers)?;
        Ok(())
    }
}

struct Entry {
    /// They keep any other program from getting the same address.
    programs: [Weak<Program>; 2],
    stage: nir_core::Stage,
    state: Arc<FragmentState>,
    rasterizer: Box<Rasterizer>,
}

/// Those of the latest draws, the latest last.
#[derive(Default)]
pub(crate) struct Rasterizers(Vec<Entry>);

impl Entry {
    /// Whether it serves for a state, once it has that one's viewport and scissor box. User interfaces
    /// change those for almost every draw.
    fn fits(&self, state: &FragmentState) -> bool {
        let FragmentState {
            raster,
            output,
            layers,
            viewports,
        } = &*self.state;
        let &RasterState {
            viewport, scissor, ..
        } = &state.raster;
        // A GPU's own planes are made for one viewport.
        (raster.viewport == viewport || self.rasterizer.setup.planes().is_none())
            && (output, layers, viewports) == (&state.output, &state.layers, &state.viewports)
            && state.raster
                == RasterState {
                    viewport,
                    scissor,
                    ..raster.clone()
                }
    }
}

impl Rasterizers {
    /// One that is kept, or else a new one.
    pub fn get(
        &mut self,
        device: &Device,
        state: &Arc<FragmentState>,
        shaders: Shaders,
    ) -> Result<&Rasterizer> {
        let (addresses, stage) = (shaders.programs.map(Arc::as_ptr), shaders.vertex.stage);
        let suits = |own: &Entry| {
            own.programs.each_ref().map(Weak::as_ptr) == addresses
                && own.stage == stage
                && (Arc::ptr_eq(&own.state, state) || own.fits(state))
        };
        match self.0.iter().rposition(suits) {
            Some(index) if index + 1 == self.0.len() => {}
            Some(index) => self.0[index..].rotate_left(1),
            None => {
                let rasterizer = Box::new(Rasterizer::new(device, state, shaders)?);
                self.0.drain(..self.0.len().saturating_sub(KEPT - 1));
                self.0.push(Entry {
                    programs: shaders.programs.map(Arc::downgrade),
                    stage,
                    state: state.clone(),
                    rasterizer,
                });
            }
        }
        let entry = self.0.last_mut().expect("it has just been put there");
        if !Arc::ptr_eq(&entry.state, state) {
            (entry.rasterizer.setup).set_window(state.raster.viewport, state.raster.scissor);
            entry.state = state.clone();
        }
        Ok(&entry.rasterizer)
    }
}
