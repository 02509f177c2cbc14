//! Takes the draw at which a capture's worst hazard begins out of it, as a test.

use anyhow::anyhow;
use driver::Compiler;
use shader_test::export;
use sim_device::{Command, Counts, Device, Draw, Extent, Topology};

use super::{Candidate, Gpus, Symptom};
use crate::record::Attempt;
use crate::subject::Subject;
use crate::verdict::Question;

/// The two halves of a draw's instances, or else of its primitives if they share no vertices.
fn halves(draw: &Draw, extent: Extent) -> Option<[Extent; 2]> {
    let mut halves = [extent; 2];
    let corners = u32::from(draw.topology.corners());
    let is_list = matches!(
        draw.topology,
        Topology::Points | Topology::Lines | Topology::Triangles
    );
    if extent.instances > 1 {
        let half = extent.instances / 2;
        (halves[0].instances, halves[1].instances) = (half, extent.instances - half);
        halves[1].base_instance = extent.base_instance.wrapping_add(half);
    } else {
        let half =
            Some(extent.count / corners / 2 * corners).filter(|&half| is_list && half > 0)?;
        (halves[0].count, halves[1].count) = (half, extent.count - half);
        halves[1].first = extent.first.wrapping_add(half);
    }
    Some(halves)
}

/// The test of a launch, with as little of its geometry as shows the symptom.
fn extract(device: &Device, command: &Command, gpus: Gpus) -> Attempt<(Symptom, String)> {
    let write = |command: &Command| export::launch(device, command).map_err(anyhow::Error::from);
    let mut text = write(command)?;
    let symptom = Symptom::find(&Candidate::parse("the captured draw", &text)?, gpus)?;
    let Command::Draw(draw) = command else {
        return Ok((symptom, text));
    };
    let mut extent = draw.resolved_extent(device).map_err(anyhow::Error::from)?;
    let shows = |extent: Extent| {
        let mut part = draw.clone();
        part.extent = Counts::Direct(extent);
        let text = write(&Command::Draw(part)).ok()?;
        symptom.persists(&text).then_some((extent, text))
    };
    while let Some(smaller) = halves(draw, extent).and_then(|both| both.into_iter().find_map(shows))
    {
        (extent, text) = smaller;
    }
    Ok((symptom, text))
}

/// A test with the real inputs of that draw, and its symptom.
pub fn isolate(subject: &Subject, question: &Question) -> Attempt<(Symptom, String)> {
    let answer = question.answer(subject)?;
    let Some(origin) = answer
        .findings
        .iter()
        .find_map(|own| own.hazard.origin.as_ref())
    else {
        let summary = crate::verdict::text::summary(question, &answer);
        return Err(anyhow!(
            "there is nothing to reduce, as no draw has a hazard; the verdict is: {summary}"
        )
        .into());
    };
    let gpus = Gpus {
        all: question.gpus,
        are_named: question.names_gpus,
    };
    let compiler = Compiler::new(question.gpus[0].clone());
    let (mut symptom, text) =
        (origin.replay).stop_at(&origin.launch, &compiler, |device, command| {
            extract(device, command, gpus)
        })??;
    symptom.pin(&Candidate::parse("the captured draw", &text)?);
    Ok((symptom, text))
}
