//! Linked programs.

use std::collections::BTreeSet;

use nir_core::Stage;
use nir_link::Interface;

use crate::CompiledStage;

/// Stages that have been linked and compiled together.
#[derive(Debug)]
pub struct Program {
    pub(crate) interface: Interface,
    /// In the order in which they run.
    pub(crate) stages: Vec<CompiledStage>,
}

impl Program {
    /// Its attributes, uniforms, blocks and outputs, and where each lies.
    #[doc(hidden)]
    #[inline]
    pub fn interface(&self) -> &Interface {
        &self.interface
    }

    /// Its stages, in the order in which they run.
    #[inline]
    pub fn stages(&self) -> &[CompiledStage] {
        &self.stages
    }

    /// One of its stages.
    #[inline]
    pub fn stage(&self, stage: Stage) -> Option<&CompiledStage> {
        self.stages
            .iter()
            .find(|compiled| compiled.stage() == stage)
    }
}

/// A stage's output words that feed only inputs which the fragment code after it never loads.
pub(crate) fn unread_outputs(
    interface: &Interface,
    (stage, fragment): (Stage, &CompiledStage),
    kept: &[String],
) -> Vec<u16> {
    let from = interface
        .vertex_stage(stage)
        .filter(|_| fragment.stage() == Stage::Fragment);
    let (Some(from), Some(to)) = (from, &interface.fragment) else {
        return Vec::new();
    };
    let needed = from.outputs.iter().filter(|port| {
        port.feedback.is_some()
            || kept.iter().any(|name| port.is_named(name))
            || port.is_fixed_function()
    });
    let needed: Vec<_> = needed
        .map(|port| u32::from(port.word)..u32::from(port.word) + port.ty.packed_size() / 4)
        .collect();
    // An output feeds several inputs if it has interpolants.
    let varyings = nir_link::connect(from, to);
    let sources = |loaded: bool| {
        let chosen = varyings
            .iter()
            .filter(move |varying| fragment.loads_input(varying.input) == loaded);
        chosen
            .flat_map(|varying| [varying.output, varying.back_output])
            .flatten()
    };
    let read: BTreeSet<u16> = sources(true).collect();
    let words = sources(false).filter(|word| !read.contains(word));
    let rows = from.output_rows();
    let in_each_vertex = |word: u16| {
        let (first, stride) = rows[usize::from(word)];
        (0..from.output_vertices).map(move |vertex| first + vertex * stride)
    };
    words
        .filter(|&word| !needed.iter().any(|range| range.contains(&word.into())))
        .flat_map(in_each_vertex)
        .collect()
}
