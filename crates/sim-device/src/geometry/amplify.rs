//! The stages between the vertex shader and the rasteriser, which make primitives of primitives.

use driver::CompiledStage;
use nir_core::{Primitive, Stage};
use nir_link::VertexInterface;
use sim_runtime::Bindings;

use super::emit::GeometryStage;
use super::patches::Tessellation;
use super::shaded::{Assembled, Groups, Vertices};
use super::stage::PrimitiveStage;
use crate::error::ensure;
use crate::threads::Workers;
use crate::{Draw, Error, Result, Topology, limits};

/// A stage's code, its interface and its resources.
pub(crate) type Bound<'a> = ((&'a CompiledStage, &'a VertexInterface), &'a Bindings<'a>);

/// Takes the primitives of each stream, and their vertices.
pub(crate) type Sink<'f> = dyn FnMut(&[Vec<Assembled>], &Vertices, &mut Workers) -> Result + 'f;

pub(crate) struct Amplifier<'a> {
    tessellation: Option<Tessellation<'a>>,
    geometry: Option<GeometryStage<'a>>,
    first_provokes: bool,
    /// The vertices of each primitive that it takes.
    pub input_size: usize,
    /// The invocations that it has run and the vertices that they have made.
    work: u64,
}

impl<'a> Amplifier<'a> {
    pub fn new(draw: &Draw, vertex: &'a VertexInterface, stages: &[Bound<'a>]) -> Result<Self> {
        let patches = draw.patches;
        let input_size = match draw.topology {
            Topology::Patches => Some(patches.vertices)
                .filter(|size| (1..=nir_core::limits::gl::MAX_PATCH_VERTICES).contains(size)),
            other => other.primitive().and_then(Primitive::input_vertices),
        };
        let input_size = input_size
            .ok_or_else(|| Error::Invalid("no shader takes the draw's primitives".to_owned()))?;
        let (mut before, mut size) = (vertex, input_size as u16);
        let (mut control, mut tessellation, mut geometry) = (None, None, None);
        for &(code @ (_, interface), bindings) in stages {
            ensure!(
                before.stage < interface.stage,
                Invalid,
                "the stages are out of order"
            );
            let stage = PrimitiveStage::new(code, bindings, (before, size), &patches);
            match interface.stage {
                Stage::TessControl => control = Some(stage),
                Stage::TessEvaluation => {
                    tessellation = Some(Tessellation {
                        control: control.take(),
                        evaluation: stage,
                        patches,
                    })
                }
                _ => {
                    let taken = interface
                        .primitives
                        .input
                        .and_then(Primitive::input_vertices);
                    ensure!(
                        taken == Some(size.into()),
                        Invalid,
                        "the geometry shader does not take primitives of {size} vertices"
                    );
                    geometry = Some(GeometryStage::new(stage, draw.first_provokes));
                }
            }
            (before, size) = (
                interface,
                interface
                    .corners()
                    .map_or(interface.output_vertices, u16::from),
            );
        }
        let fits =
            control.is_none() && tessellation.is_some() == (draw.topology == Topology::Patches);
        ensure!(
            fits,
            Invalid,
            "patches and a tessellation evaluation shader need each other"
        );
        Ok(Self {
            tessellation,
            geometry,
            first_provokes: draw.first_provokes,
            input_size: input_size as usize,
            work: 0,
        })
    }

    /// Hands all that some primitives become to `sink`, in order.
    pub fn run(
        &mut self,
        input: (&Groups, &Vertices),
        workers: &mut Workers,
        sink: &mut Sink,
    ) -> Result {
        let mut spend = |count: usize| {
            let limit = limits::MAX_DRAW_VERTICES;
            self.work += count as u64;
            ensure!(
                self.work <= limit,
                Limit,
                "the shaders make more vertices than a draw's limit of {limit}"
            );
            Ok(())
        };
        let mut finish = |(groups, vertices): (&Groups, &Vertices), workers: &mut Workers| {
            let Some(geometry) = &self.geometry else {
                spend(vertices.words.len() / vertices.stride)?;
                return sink(&[groups.assembled(self.first_provokes)], vertices, workers);
            };
            spend(groups.ids.len() * geometry.invocations() as usize)?;
            geometry.run((groups, vertices), workers, &mut |emitted, workers| {
                spend(emitted.vertices.words.len() / emitted.vertices.stride)?;
                sink(&emitted.streams, &emitted.vertices, workers)
            })
        };
        match &self.tessellation {
            Some(tessellation) => tessellation.run(input, workers, &mut finish),
            None => finish(input, workers),
        }
    }
}
