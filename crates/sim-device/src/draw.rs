//! Takes a draw through the stages of the pipeline, a batch of primitives at a time.

use driver::CompiledStage;
use nir_core::Stage;
use nir_link::{FragmentInterface, VertexInterface};
use sim_runtime::Bindings;

use smallvec::SmallVec;

use crate::bindings::Held;
use crate::error::ensure;
use crate::fragment::FragmentPipeline;
use crate::geometry::{
    Amplifier, Assembled, Batch, Elements, Recorder, Router, VertexStage, Vertices, flagged,
    survivors,
};
use crate::raster::{Primitives, Setup};
use crate::texels::{Plane, with_planes};
use crate::threads::Workers;
use crate::{
    Counters, Device, Draw, Error, FragmentState, Result, Texels, Texture, Topology, limits,
};

/// Memory that a queue's draws reuse.
#[derive(Default)]
pub(crate) struct Scratch {
    batch: Batch,
    vertices: Vertices,
    primitives: Primitives,
}

/// The handles of the last program's samplers that can read one of the attachments.
fn sampled_targets(draw: &Draw) -> Vec<u32> {
    let is_attached = |texels| {
        let mut attachments = draw
            .fragments
            .iter()
            .flat_map(|own| own.output.attachments());
        attachments.any(|attachment| texels == Texels::Image(attachment.image))
    };
    let reads_one = |texture: &Texture| texture.sampled_levels().any(is_attached);
    let textures = draw
        .programs
        .last()
        .into_iter()
        .flat_map(|own| &own.textures);
    let handles = (0..).zip(textures).filter(|(_, own)| reads_one(own));
    handles.map(|(handle, _)| handle).collect()
}

/// What the rasterisers of a draw are made of.
#[derive(Clone, Copy)]
struct Shaders<'a> {
    /// The last stage before the rasteriser.
    vertex: &'a VertexInterface,
    fragment: (&'a CompiledStage, &'a FragmentInterface),
    bindings: &'a Bindings<'a>,
}

/// All that follows the last vertex stage, for one viewport.
struct Rasterizer<'a> {
    vertex: &'a VertexInterface,
    setup: Setup<'a>,
    pipeline: FragmentPipeline<'a>,
}

/// What the batches of a draw share.
struct Progress<'a> {
    primitives: &'a mut Primitives,
    counters: &'a mut Counters,
    pixels: u64,
}

impl<'a> Rasterizer<'a> {
    fn new(
        device: &Device,
        state: &'a FragmentState,
        Shaders {
            vertex,
            fragment,
            bindings,
        }: Shaders<'a>,
    ) -> Result<Self> {
        let setup = Setup::new(&state.raster, vertex, fragment.0.profile().target.raster);
        let pipeline =
            FragmentPipeline::new(device, state, (vertex, setup.planes()), fragment, bindings)?;
        Ok(Self {
            vertex,
            setup,
            pipeline,
        })
    }

    fn draw(
        &self,
        (assembled, vertices): (&[Assembled], &Vertices),
        planes: &mut [Plane],
        progress: &mut Progress,
        workers: &mut Workers,
    ) -> Result {
        let survivors = survivors(self.vertex, assembled, vertices);
        let primitives = self
            .setup
            .run(&survivors, vertices, progress.primitives, workers)?;
        let limit = limits::MAX_DRAW_PIXELS;
        progress.pixels += primitives.pixels();
        ensure!(
            progress.pixels <= limit,
            Limit,
            "the primitives cover more pixels than a draw's limit of {limit}"
        );
        progress.counters.samples_passed +=
            self.pipeline.draw(primitives, vertices, planes, workers)?;
        Ok(())
    }
}

/// The rasteriser of each viewport, which is made when a primitive first goes there.
struct Viewports<'a> {
    device: &'a Device,
    shaders: Shaders<'a>,
    router: Router,
    each: Vec<(&'a FragmentState, Option<Rasterizer<'a>>)>,
}

impl Viewports<'_> {
    fn draw(
        &mut self,
        assembled: &[Assembled],
        vertices: &Vertices,
        progress: &mut Progress,
        workers: &mut Workers,
    ) -> Result {
        self.router.split(
            assembled,
            vertices,
            |(layer, viewport), assembled, vertices| {
                let rasterizer = match &mut self.each[viewport] {
                    (_, Some(made)) => made,
                    (state, none) => {
                        none.insert(Rasterizer::new(self.device, state, self.shaders)?)
                    }
                };
                let attachments: Vec<_> = rasterizer
                    .pipeline
                    .attachments
                    .iter()
                    .map(|own| own.advanced(layer))
                    .collect();
                with_planes(self.device, &attachments, |mut planes| {
                    rasterizer.draw((assembled, vertices), &mut planes, progress, workers)
                })?
            },
        )
    }
}

pub(crate) fn execute(
    device: &Device,
    draw: &Draw,
    workers: &mut Workers,
    scratch: &mut Scratch,
    counters: &mut Counters,
) -> Result {
    let extent = draw.resolved_extent(device)?;
    let elements = Elements::new(device, draw, extent)?;
    let held = draw.programs.iter().map(|bound| Held::new(device, bound));
    let held = held.collect::<Result<Vec<_>>>()?;
    let views: Vec<_> = held.iter().map(Held::views).collect();
    let vertex_stage = |&(stage, index): &(Stage, usize)| {
        let missing = || Error::Invalid(format!("the draw has no program for its {stage} stage"));
        held.get(index)
            .ok_or_else(missing)?
            .stage(stage, |own| own.vertex_stage(stage))
    };
    let (shader, interface) = vertex_stage(&(Stage::Vertex, 0))?;
    let middle = draw
        .middle_stages
        .iter()
        .map(vertex_stage)
        .collect::<Result<Vec<_>>>()?;
    let last = middle.last().map_or(interface, |own| own.1);
    if let Some(instrument) = &shader.options().instrument {
        instrument.begin(driver::Launch {
            sampled_targets: sampled_targets(draw),
            draws_points: last.corners().unwrap_or(draw.topology.corners()) == 1,
        });
    }
    let bindings: SmallVec<[_; 2]> = views.iter().map(|own| own.bindings(shader)).collect();
    let stage = VertexStage::new(device, (shader, interface), &bindings[0], draw, extent)?;
    let mut recorder = Recorder::new(device, draw)?;
    let rest = draw.fragments.as_ref().map(|state| -> Result<_> {
        let fragment = held[held.len() - 1].stage(Stage::Fragment, |own| own.fragment.as_ref())?;
        let shaders = Shaders {
            vertex: last,
            fragment,
            bindings: &bindings[held.len() - 1],
        };
        Ok((state, shaders, Router::new(last, state)))
    });
    let rest = rest.transpose()?;
    let Scratch {
        batch,
        vertices,
        primitives,
    } = scratch;
    let progress = &mut Progress {
        primitives,
        counters,
        pixels: 0,
    };

    // Most draws have one layer and one viewport, and hold their pixels from start to end.
    let is_plain = middle.is_empty() && draw.topology != Topology::Patches;
    if is_plain && rest.is_none_or(|(.., router)| !router.has_choice()) {
        let rasterizer = rest
            .map(|(state, shaders, _)| Rasterizer::new(device, state, shaders))
            .transpose()?;
        let attachments = rasterizer
            .as_ref()
            .map_or(&[][..], |own| &own.pipeline.attachments);
        return with_planes(device, attachments, |mut planes| {
            batch.assemble(draw, extent, &elements, &mut |batch| {
                stage.shade(&batch.vertices, vertices, workers)?;
                recorder.record(0, &batch.primitives, vertices, progress.counters);
                rasterizer.as_ref().map_or(Ok(()), |own| {
                    own.draw(
                        (&flagged(device, draw, batch)?, vertices),
                        &mut planes,
                        progress,
                        workers,
                    )
                })
            })
        })?;
    }

    let states = draw
        .fragments
        .iter()
        .flat_map(|state| state.viewports.iter().map(|&own| state.through(own)));
    let states: Vec<FragmentState> = states.collect();
    let mut viewports = rest.map(|(state, shaders, router)| {
        let states = states.iter().chain(states.is_empty().then_some(state));
        Viewports {
            device,
            shaders,
            router,
            each: states.map(|own| (own, None)).collect(),
        }
    });
    let mut sink = |streams: &[Vec<Assembled>], vertices: &Vertices, workers: &mut Workers| {
        for (stream, primitives) in streams.iter().enumerate() {
            recorder.record(stream, primitives, vertices, progress.counters);
        }
        viewports.as_mut().map_or(Ok(()), |own| {
            own.draw(&streams[0], vertices, progress, workers)
        })
    };
    if is_plain {
        return batch.assemble(draw, extent, &elements, &mut |batch| {
            stage.shade(&batch.vertices, vertices, workers)?;
            sink(
                &[flagged(device, draw, batch)?.into_owned()],
                vertices,
                workers,
            )
        });
    }
    let bound = draw
        .middle_stages
        .iter()
        .map(|&(_, index)| &bindings[index]);
    let mut amplifier = Amplifier::new(
        draw,
        interface,
        &middle.into_iter().zip(bound).collect::<Vec<_>>(),
    )?;
    batch.group(
        draw,
        (extent, &elements),
        amplifier.input_size,
        &mut |batch| {
            stage.shade(&batch.vertices, vertices, workers)?;
            amplifier.run((&batch.groups, vertices), workers, &mut sink)
        },
    )
}
