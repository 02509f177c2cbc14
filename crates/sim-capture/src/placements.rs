//! Where the linker has put each part of a program's interface.
//!
//! Commands give uniforms as words, and resources by slot. A capture keeps the names beside those
//! numbers, so that a release whose linker chooses others can tell, and can translate.

use nir_link::Interface;
use serde::{Deserialize, Serialize};

#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Placements {
    /// In the default block: the offset, the stride and length of an array, and the first word,
    /// which for a sampler or an image is its handle.
    uniforms: Vec<(String, [u32; 4])>,
    /// The slots of uniform blocks, and then those of storage blocks and counters.
    blocks: Vec<(String, u32)>,
    /// In the order of a draw's inputs, with their numbers of locations.
    attributes: Vec<(String, u32)>,
    /// The first word of each vertex output.
    outputs: Vec<(String, u16)>,
    /// The location and the index of each colour.
    colors: Vec<(String, Option<u32>, u32)>,
}

impl Placements {
    pub fn of(interface: &Interface) -> Self {
        let resources = &interface.resources;
        let plain = resources.uniforms.iter().filter(|own| own.block.is_none());
        let subroutines = resources.subroutine_uniforms.iter().map(|own| &own.member);
        let uniforms = plain.chain(subroutines).map(|own| {
            let is_opaque = matches!(
                own.ty,
                nir_core::Type::Sampler(_) | nir_core::Type::Image(_)
            );
            let first = resources.initial_words.get(own.offset as usize / 4);
            let handle = first.filter(|_| is_opaque).copied().unwrap_or(0);
            let length = own.array_length.unwrap_or(1);
            (
                own.name.clone(),
                [own.offset, own.array_stride, length, handle],
            )
        });
        let blocks = (resources.uniform_blocks.iter())
            .chain(&resources.storage_blocks)
            .chain(&resources.counter_buffers);
        let (vertex, fragment) = (
            interface.last_vertex_stage().into_iter(),
            interface.fragment.iter(),
        );
        let attributes = interface
            .vertex()
            .into_iter()
            .flat_map(|own| &own.attributes);
        let (outputs, colors) = (
            vertex.flat_map(|own| &own.outputs),
            fragment.flat_map(|own| &own.colors),
        );
        Self {
            uniforms: uniforms.collect(),
            blocks: blocks.map(|own| (own.name.clone(), own.slot)).collect(),
            attributes: attributes
                .map(|own| (own.name.clone(), own.locations))
                .collect(),
            outputs: outputs.map(|own| (own.name.clone(), own.word)).collect(),
            colors: colors
                .map(|own| (own.name.clone(), own.location, own.index))
                .collect(),
        }
    }
}
