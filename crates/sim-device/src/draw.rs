//! Takes a draw through the stages of the pipeline, a batch of primitives at a time.

use nir_core::Stage;

use crate::bindings::Held;
use crate::error::ensure;
use crate::fragment::FragmentPipeline;
use crate::geometry::{Batch, Elements, Recorder, VertexStage, Vertices, survivors};
use crate::raster::{Primitives, Setup};
use crate::texels::{Plane, with_planes};
use crate::threads::Workers;
use crate::{Counters, Device, Draw, Error, Result, Texels, Texture, limits};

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
    let missing = || Error::Invalid("the draw has no program".to_owned());
    let last = held.len().checked_sub(1).ok_or_else(missing)?;

    let (shader, interface) = held[0].stage(Stage::Vertex, |own| &own.vertex)?;
    if let Some(instrument) = &shader.options().instrument {
        instrument.begin(driver::Launch {
            sampled_targets: sampled_targets(draw),
            draws_points: draw.topology.corners() == 1,
        });
    }
    let bindings = [0, last].map(|index| views[index].bindings(shader));
    let stage = VertexStage::new(device, (shader, interface), &bindings[0], draw, extent)?;
    let mut recorder = (draw.feedback.as_ref())
        .map(|feedback| Recorder::new(device, feedback))
        .transpose()?;
    let rest = draw.fragments.as_ref().map(|state| -> Result<_> {
        let fragment = held[last].stage(Stage::Fragment, |own| &own.fragment)?;
        let setup = Setup::new(&state.raster, interface, fragment.0.profile().target.raster);
        let planes = setup.planes();
        let pipeline =
            FragmentPipeline::new(device, state, (interface, planes), fragment, &bindings[1])?;
        Ok((setup, pipeline))
    });
    let rest = rest.transpose()?;

    let Scratch {
        batch,
        vertices,
        primitives,
    } = scratch;
    let (mut pixels, limit) = (0, limits::MAX_DRAW_PIXELS);
    let mut draw_batch = |batch: &Batch, planes: &mut [Plane]| {
        stage.shade(&batch.vertices, vertices, workers)?;
        counters.primitives_generated += batch.primitives.len() as u64;
        if let Some(recorder) = &mut recorder {
            counters.primitives_written += recorder.record(&batch.primitives, vertices);
        }
        if let Some((setup, pipeline)) = &rest {
            let survivors = survivors(interface, &batch.primitives, vertices);
            let primitives = setup.run(&survivors, vertices, primitives, workers)?;
            pixels += primitives.pixels();
            ensure!(
                pixels <= limit,
                Limit,
                "the primitives cover more pixels than a draw's limit of {limit}"
            );
            counters.samples_passed += pipeline.draw(primitives, vertices, planes, workers)?;
        }
        Ok(())
    };
    let attachments = rest.as_ref().map_or(&[][..], |rest| &rest.1.attachments);
    with_planes(device, attachments, |mut planes| {
        batch.assemble(draw, extent, &elements, &mut |batch| {
            draw_batch(batch, &mut planes)
        })
    })?
}
