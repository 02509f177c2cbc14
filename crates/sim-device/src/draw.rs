//! Takes a draw through the stages of the pipeline, a batch of primitives at a time.

use std::slice::from_ref;
use std::sync::Arc;

use nir_core::Stage;
use sim_runtime::Bindings;

use crate::bindings::{Held, Views, try_map};
use crate::fragment::FragmentShader;
use crate::geometry::{
    Amplifier, Assembled, Batch, Elements, Recorder, Router, VertexStage, Vertices, flagged,
};
use crate::raster::Primitives;
use crate::rasterizer::{Progress, Rasterizers, Shaders};
use crate::texels::{Targets, with_planes};
use crate::threads::Workers;
use crate::{Counters, Device, Draw, Error, FragmentState, Result, Texels, Texture, Topology};

/// Memory that a queue's draws reuse.
#[derive(Default)]
pub(crate) struct Scratch {
    batch: Batch,
    vertices: Vertices,
    primitives: Primitives,
    rasterizers: Rasterizers,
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

/// Takes primitives to the layers and viewports that they choose.
struct Viewports<'a> {
    device: &'a Device,
    shaders: Shaders<'a>,
    router: Router,
    /// The state for each viewport.
    states: Vec<Arc<FragmentState>>,
    rasterizers: &'a mut Rasterizers,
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
                let rasterizer =
                    (self.rasterizers).get(self.device, &self.states[viewport], self.shaders)?;
                let attachments: Vec<_> = (rasterizer.attachments().iter())
                    .map(|own| own.advanced(layer))
                    .collect();
                with_planes(self.device, &attachments, |planes| {
                    rasterizer.draw(
                        (self.shaders.fragment, planes),
                        (assembled, vertices),
                        progress,
                        workers,
                    )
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
    // Most draws have one program, which needs no lists.
    if let [bound] = &draw.programs[..] {
        let held = Held::new(device, bound)?;
        let views = held.views();
        let programs = (from_ref(&held), &[views.bindings()][..]);
        return execute_with(device, draw, programs, workers, scratch, counters);
    }
    let held = try_map(&draw.programs, |bound| Held::new(device, bound))?;
    let views: Vec<_> = held.iter().map(Held::views).collect();
    let bindings: Vec<_> = views.iter().map(Views::bindings).collect();
    execute_with(device, draw, (&held, &bindings), workers, scratch, counters)
}

fn execute_with(
    device: &Device,
    draw: &Draw,
    (held, bindings): (&[Held], &[Bindings]),
    workers: &mut Workers,
    scratch: &mut Scratch,
    counters: &mut Counters,
) -> Result {
    let extent = draw.resolved_extent(device)?;
    let elements = Elements::new(device, draw, extent)?;
    let vertex_stage = |&(stage, index): &(Stage, usize)| {
        let missing = || Error::Invalid(format!("the draw has no program for its {stage} stage"));
        held.get(index)
            .ok_or_else(missing)?
            .stage(stage, |own| own.vertex_stage(stage))
    };
    let (shader, interface) = vertex_stage(&(Stage::Vertex, 0))?;
    let middle = try_map(&draw.middle_stages, vertex_stage)?;
    let last = middle.last().map_or(interface, |own| own.1);
    if let Some(instrument) = &shader.options().instrument {
        instrument.begin(driver::Launch {
            sampled_targets: sampled_targets(draw),
            draws_points: last.corners().unwrap_or(draw.topology.corners()) == 1,
        });
    }
    let stage = VertexStage::new(device, (shader, interface), &bindings[0], draw, extent)?;
    let mut recorder = Recorder::new(device, draw)?;
    let rest = draw.fragments.as_ref().map(|state| -> Result<_> {
        let (before, own) = (
            draw.middle_stages.last().map_or(0, |own| own.1),
            held.len() - 1,
        );
        let (code, interface) = held[own].stage(Stage::Fragment, |own| own.fragment.as_ref())?;
        let shaders = Shaders {
            programs: [&held[before].code, &held[own].code],
            vertex: last,
            fragment: FragmentShader {
                code,
                interface,
                bindings: &bindings[own],
            },
        };
        Ok((state, shaders, Router::new(last, state)))
    });
    let rest = rest.transpose()?;
    let Scratch {
        batch,
        vertices,
        primitives,
        rasterizers,
    } = scratch;
    *primitives.stipple_count.get_mut() = 0;
    let progress = &mut Progress {
        primitives,
        counters,
        pixels: 0,
    };

    // Most draws have one layer and one viewport, and hold their pixels from start to end.
    let is_plain = middle.is_empty() && draw.topology != Topology::Patches;
    if is_plain && rest.is_none_or(|(.., router)| !router.has_choice()) {
        let rasterizer = match rest {
            Some((state, shaders, _)) => {
                Some((rasterizers.get(device, state, shaders)?, shaders.fragment))
            }
            None => None,
        };
        let targets = rasterizer.map_or(Targets::NONE, |own| &own.0.targets);
        let project = rasterizer.map(|(own, _)| {
            move |waves: &[_], words: (&[_], _), projected: &mut [_]| {
                own.project(waves, words, projected)
            }
        });
        return targets.lend(|planes| {
            batch.assemble(draw, extent, &elements, &mut |batch| {
                stage.shade(
                    &batch.vertices,
                    (vertices, project.as_ref().map(|own| own as _)),
                    workers,
                )?;
                recorder.record(0, &batch.primitives, vertices, progress.counters);
                rasterizer.map_or(Ok(()), |(own, shader)| {
                    own.draw(
                        (shader, planes),
                        (&flagged(device, draw, batch)?, vertices),
                        progress,
                        workers,
                    )
                })
            })
        })?;
    }

    let mut viewports = rest.map(|(state, shaders, router)| Viewports {
        device,
        shaders,
        router,
        states: match &state.viewports[..] {
            [] => vec![state.clone()],
            each => each.iter().map(|&own| state.through(own).into()).collect(),
        },
        rasterizers,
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
            stage.shade(&batch.vertices, (vertices, None), workers)?;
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
            stage.shade(&batch.vertices, (vertices, None), workers)?;
            amplifier.run((&batch.groups, vertices), workers, &mut sink)
        },
    )
}
