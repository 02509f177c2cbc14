//! The geometry and tessellation shaders of a draw, and whether they take its primitives.

use std::sync::Arc;

use nir_core::{Primitive, Stage};
use nir_link::VertexInterface;
use sim_device::Topology;
use smallvec::{SmallVec, smallvec};

use crate::error::ensure;
use crate::program::Linked;
use crate::state::VertexSource;
use crate::{Api, Context, Result};

/// What lies between the vertex shader and the rasteriser.
pub(super) struct MiddleStages {
    programs: Vec<(Stage, Arc<Linked>)>,
    /// The vertices of each point, line or triangle that comes out.
    pub corners: u8,
}

type Programs<'a> = SmallVec<[&'a Arc<Linked>; 2]>;

impl MiddleStages {
    /// The programs of the whole draw, and the index among them of each of these stages.
    #[inline]
    pub fn between<'a>(
        &'a self,
        vertex: &'a Arc<Linked>,
        fragment: Option<&'a Arc<Linked>>,
    ) -> (Programs<'a>, Vec<(Stage, usize)>) {
        let mut programs: Programs = smallvec![vertex];
        let mut add = |linked| {
            if !Arc::ptr_eq(programs[programs.len() - 1], linked) {
                programs.push(linked);
            }
            programs.len() - 1
        };
        let mut indices = Vec::new();
        for (stage, own) in &self.programs {
            indices.push((*stage, add(own)));
        }
        fragment.map(add);
        (programs, indices)
    }

    /// The program whose outputs are rasterised.
    pub fn last_program<'a>(&'a self, vertex: &'a Arc<Linked>) -> &'a Arc<Linked> {
        self.programs.last().map_or(vertex, |own| &own.1)
    }

    /// The interface of the stage whose outputs are rasterised.
    pub fn last_interface<'a>(&'a self, vertex: &'a Linked) -> Option<&'a VertexInterface> {
        let (stage, linked) = self
            .programs
            .last()
            .map_or((Stage::Vertex, vertex), |own| (own.0, &own.1));
        linked.code.interface().vertex_stage(stage)
    }
}

impl Context {
    /// The checks are those of OpenGL 4.5, sections 10.1.15 and 11.3.1.
    #[inline]
    pub(super) fn middle_stages(
        &self,
        topology: Topology,
        may_have_some: bool,
    ) -> Result<MiddleStages> {
        let is_pixels = matches!(self.legacy.vertex_source, VertexSource::Pixels);
        let mut programs = Vec::new();
        if !is_pixels && may_have_some {
            for stage in [Stage::TessControl, Stage::TessEvaluation, Stage::Geometry] {
                programs.extend(self.stage_program(stage).map(|own| (stage, own)));
            }
        }
        let has = |stage| programs.iter().any(|own| own.0 == stage);
        let (controls, evaluates) = (has(Stage::TessControl), has(Stage::TessEvaluation));
        ensure!(
            evaluates || topology != Topology::Patches,
            INVALID_OPERATION,
            "patches need a tessellation evaluation shader"
        );
        ensure!(
            topology == Topology::Patches || !(controls || evaluates),
            INVALID_OPERATION,
            "tessellation shaders take only patches"
        );
        ensure!(
            controls || !evaluates || self.api != Api::Es,
            INVALID_OPERATION,
            "OpenGL ES needs a tessellation control shader"
        );
        let (mut primitive, mut corners) = (topology.primitive(), topology.corners());
        for interface in programs
            .iter()
            .filter_map(|(stage, own)| own.code.interface().vertex_stage(*stage))
        {
            if let (Stage::Geometry, Some(taken)) = (interface.stage, interface.primitives.input) {
                ensure!(
                    primitive == Some(taken),
                    INVALID_OPERATION,
                    "the geometry shader takes only `{taken}`"
                );
            }
            corners = interface.corners().unwrap_or(corners);
            primitive = Some(
                [Primitive::Points, Primitive::Lines, Primitive::Triangles]
                    [usize::from(corners) - 1],
            );
        }
        Ok(MiddleStages { programs, corners })
    }
}
