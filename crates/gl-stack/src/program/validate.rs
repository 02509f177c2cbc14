//! Whether the programs in use can run together (OpenGL 4.5 and OpenGL ES 3.2, section 11.1.3.11).

use std::sync::Arc;

use nir_core::Stage;
use smallvec::SmallVec;

use super::Linked;
use crate::Api;
use crate::objects::lock;

/// The error is the text of the info log.
pub(crate) type Validation = Result<(), String>;

/// Samplers of different types must not share a texture unit.
pub(crate) fn check_units<'a>(programs: impl Iterator<Item = &'a Linked>) -> Validation {
    let mut kinds = SmallVec::<[_; 16]>::new();
    for linked in programs {
        for (sampler, &unit) in linked
            .resources()
            .samplers
            .iter()
            .zip(&lock(&linked.units).samplers)
        {
            match kinds.iter().find(|&&(own, _)| own == unit) {
                None => kinds.push((unit, sampler.kind)),
                Some(&(_, kind)) if kind == sampler.kind => {}
                Some(_) => {
                    return Err(format!(
                        "samplers of different types use texture unit {unit}"
                    ));
                }
            }
        }
    }
    Ok(())
}

/// `stages` has each stage of a pipeline that has a program, in order.
pub(super) fn check_pipeline(stages: &[(Stage, Arc<Linked>)], api: Api) -> Validation {
    let program = |stage| stages.iter().find(|own| own.0 == stage).map(|own| &own.1);
    if stages.is_empty() {
        return Err("the pipeline has no programs".to_owned());
    }
    for (_, linked) in stages {
        if !linked.is_separable {
            return Err("a program of the pipeline is no longer separable".to_owned());
        }
        let own: Vec<Stage> = linked
            .code
            .stages()
            .iter()
            .map(|code| code.stage())
            .collect();
        let is_its = |stage| program(stage).is_some_and(|other| Arc::ptr_eq(other, linked));
        if let Some(stage) = own.iter().find(|&&stage| !is_its(stage)) {
            return Err(format!(
                "the pipeline uses a program, but not its {} shader",
                stage.title()
            ));
        }
        let is_inside = |stage| own.first() < Some(&stage) && Some(&stage) < own.last();
        if let Some((stage, _)) = stages
            .iter()
            .find(|(stage, _)| is_inside(*stage) && !is_its(*stage))
        {
            return Err(format!(
                "the {} shader lies between two stages of another program",
                stage.title()
            ));
        }
    }
    if program(Stage::Vertex).is_none() && stages.iter().any(|own| own.0.sees_primitives()) {
        return Err("the pipeline has no vertex shader".to_owned());
    }
    if api != Api::Es {
        return Ok(());
    }
    for pair in stages
        .windows(2)
        .filter(|pair| !Arc::ptr_eq(&pair[0].1, &pair[1].1))
    {
        let [from, to] = [&pair[0], &pair[1]].map(|(stage, linked)| linked.code.stage(*stage));
        if let Some((from, to)) = from.zip(to).filter(|(_, to)| to.stage() != Stage::Compute) {
            nir_link::check_exact_match(from.ir(), to.ir()).map_err(|error| error.message)?;
        }
    }
    Ok(())
}
