//! Validates draws and dispatches, and turns them into the device's commands.

mod compute;
mod dereference;
mod effects;
mod feedback;
mod fragments;
mod host;
mod latest;
mod resources;
mod stages;
mod vertices;

use std::sync::Arc;

use nir_core::Stage;
use sim_device::{Command, Counts, Extent, Span, Topology};

use crate::error::{bad_enum, ensure, error, not_negative};
use crate::gl::*;
use crate::objects::meaning;
use crate::program::{Linked, check_units};
use crate::state::VertexSource;
use crate::{Api, Context, Object, Offset, Pointer, Result, VertexArraySlot};
pub use dereference::Vertices;
pub use fragments::{BLEND_EQUATIONS, BLEND_FACTORS, STENCIL_OPERATIONS};
pub(crate) use host::HostVertex;
pub(crate) use latest::LatestDraw;
use latest::Room;
pub(crate) use resources::KnownSampling;
pub(crate) use vertices::texel_format;

/// Each mode of drawing, and the primitives that it makes.
const TOPOLOGIES: [(u32, Topology); 15] = [
    (TRIANGLES, Topology::Triangles),
    (TRIANGLE_STRIP, Topology::TriangleStrip),
    (TRIANGLE_FAN, Topology::TriangleFan),
    (POINTS, Topology::Points),
    (LINES, Topology::Lines),
    (LINE_LOOP, Topology::LineLoop),
    (LINE_STRIP, Topology::LineStrip),
    (QUADS, Topology::Quads),
    (QUAD_STRIP, Topology::QuadStrip),
    (POLYGON, Topology::Polygon),
    (LINES_ADJACENCY, Topology::LinesAdjacency),
    (LINE_STRIP_ADJACENCY, Topology::LineStripAdjacency),
    (TRIANGLES_ADJACENCY, Topology::TrianglesAdjacency),
    (TRIANGLE_STRIP_ADJACENCY, Topology::TriangleStripAdjacency),
    (PATCHES, Topology::Patches),
];

/// One draw: the arguments of `glDrawArrays`, `glDrawElements` and all their variants.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    /// The kind of primitive.
    pub mode: u32,
    /// The first vertex; with indices, the base vertex that is added to each.
    pub first: i32,
    /// The number of vertices or indices.
    pub count: i32,
    /// The type of the indices, and where they are.
    pub indices: Option<(u32, &'a dyn Pointer)>,
    /// The number of instances.
    pub instances: i32,
    /// Where the arrays that have a divisor start.
    pub base_instance: u32,
    /// Its number within a multiple draw.
    pub number: u32,
}

impl Draw<'_> {
    /// What `glDrawArrays` draws.
    pub fn arrays(mode: u32, first: i32, count: i32) -> Self {
        Self {
            mode,
            first,
            count,
            indices: None,
            instances: 1,
            base_instance: 0,
            number: 0,
        }
    }
}

impl Context {
    fn topology(&self, mode: u32) -> Result<Topology> {
        let what = "a primitive of this context";
        match mode {
            QUADS..=POLYGON if self.api != Api::Compatibility => Err(bad_enum(what, mode)),
            _ => meaning(what, &TOPOLOGIES, mode),
        }
    }

    /// The client's vertex stage, unless the fixed-function one is to run.
    fn vertex_program(&self) -> Option<Arc<Linked>> {
        let is_pixels = matches!(self.legacy.vertex_source, VertexSource::Pixels);
        self.stage_program(Stage::Vertex).filter(|_| !is_pixels)
    }

    /// The programs of the two stages, given the client's. No fragment stage means that nothing is rasterised.
    fn draw_programs(
        &mut self,
        [vertex, fragment]: [Option<Arc<Linked>>; 2],
        has_samples: bool,
    ) -> Result<(Arc<Linked>, Option<Arc<Linked>>)> {
        let is_pixels = matches!(self.legacy.vertex_source, VertexSource::Pixels);
        let fragment = match fragment {
            _ if !has_samples || self.state.is_on(RASTERIZER_DISCARD) => None,
            None => Some(self.fixed_fragment_stage()?),
            own => own,
        };
        let vertex = match vertex.filter(|_| !is_pixels) {
            Some(own) => own,
            None if self.api == Api::Compatibility => self.fixed_vertex_stage(
                fragment
                    .as_ref()
                    .and_then(|linked| linked.code.interface().fragment.as_ref()),
            )?,
            None => return Err(error!(INVALID_OPERATION, "no vertex shader is in use")),
        };
        Ok((vertex, fragment))
    }

    /// `glDrawArrays`, `glDrawElements` and their variants. What lies outside a vertex buffer
    /// reads as zero. A shader that spends its step budget ends the draw with an error.
    pub fn draw(&mut self, draw: &Draw) -> Result {
        let topology = self.topology(draw.mode)?;
        let count = not_negative("count", draw.count)? as u32;
        let instances = not_negative("number of instances", draw.instances)? as u32;
        let (first, base_vertex) = match draw.indices {
            Some(_) => (0, draw.first as u32),
            None => (not_negative("first vertex", draw.first)? as u32, 0),
        };
        let extent = Extent {
            first,
            count,
            base_vertex,
            instances,
            base_instance: draw.base_instance,
        };
        self.submit_draw(topology, draw.indices, (extent, None), draw.number)
    }

    /// If the extent was read from a buffer, the command names the buffer, since another GPU may
    /// compute another extent.
    fn submit_draw(
        &mut self,
        topology: Topology,
        indices: Option<(u32, &dyn Pointer)>,
        extent: (Extent, Option<Span>),
        number: u32,
    ) -> Result {
        let mut room = self.latest_draw.room.take().unwrap_or_default();
        let result = self.submit_in(&mut room, topology, indices, extent, number);
        room.kept.clear();
        self.latest_draw.room = Some(room);
        result
    }

    fn submit_in(
        &mut self,
        Room { command, kept }: &mut Room,
        topology: Topology,
        indices: Option<(u32, &dyn Pointer)>,
        (extent, stored): (Extent, Option<Span>),
        number: u32,
    ) -> Result {
        extent.check_limit()?;
        let indices = indices
            .map(|(ty, pointer)| self.indices(ty, pointer, extent, kept))
            .transpose()?;
        if self.queries.discards() {
            return Ok(());
        }
        self.check_bound_array()?;
        // Without a surface, a draw still runs its vertex shader, for transform feedback.
        let bound = Object::Bound(DRAW_FRAMEBUFFER);
        let framebuffer = match self.drawn_framebuffer() {
            _ if self.legacy.render_mode.intercepts() => None,
            Err(_)
                if self.state.is_on(RASTERIZER_DISCARD)
                    && self.framebuffer_status(bound)? == FRAMEBUFFER_UNDEFINED =>
            {
                None
            }
            complete => Some(complete?),
        };
        self.check_pipeline_in_use()?;
        let (outer, may_have_middle) = self.outer_programs()?;
        let middle = self.middle_stages(topology, may_have_middle)?;
        let (vertex, fragment) = self.draw_programs(outer, framebuffer.is_some())?;
        let samples = framebuffer.as_ref().map_or(0, |own| own.samples);
        let (programs, middle_stages) = middle.between(&vertex, fragment.as_ref());
        if self.rules == Api::Es {
            check_units(programs.iter().map(|own| &***own))
                .map_err(|log| error!(INVALID_OPERATION, "{log}"))?;
        }
        let Command::Draw(draw) = command else {
            unreachable!("the room has a draw")
        };
        draw.programs.resize_with(programs.len(), Default::default);
        for (linked, bound) in programs.iter().zip(&mut draw.programs) {
            self.bind_program((linked, samples), bound, kept)?;
        }
        drop(programs);
        let last = middle.last_interface(&vertex);
        let arrays = self.arrays.bound.lock();
        let flags = self
            .uses_edge_flags(topology, &arrays)
            .then_some(VertexArraySlot::EdgeFlag);
        self.list_inputs(
            (&vertex, flags),
            &arrays,
            (indices, extent),
            (&mut draw.inputs, kept),
        )?;
        drop(arrays);
        let sim_device::Draw {
            programs: _,
            inputs,
            middle_stages: stages,
            topology: mode,
            patches,
            edge_flags,
            indices: elements,
            extent: counts,
            number: index,
            first_provokes,
            feedback,
            fragments,
        } = &mut **draw;
        (*stages, *mode, *patches) = (middle_stages, topology, self.state.patches);
        *edge_flags = flags.and_then(|_| inputs.pop());
        (*elements, *index) = (indices, number);
        *counts = stored.map_or(Counts::Direct(extent), Counts::Indirect);
        *first_provokes = self.state.provoking_vertex == FIRST_VERTEX_CONVENTION;
        (*feedback, *fragments) = (self.feedback_state(middle.corners, kept)?, None);
        let records = feedback.is_some();
        if let Some(last) = last.filter(|_| self.legacy.render_mode.intercepts()) {
            let primitives =
                self.primitives_on_host(draw.clone(), (last, middle.corners.into()))?;
            self.intercept(&primitives, topology != Topology::Lines);
            return Ok(());
        }
        let drawn_to = fragment.as_ref().and(framebuffer.as_deref());
        let counters = self.with_one_depth_stencil(drawn_to, |context, framebuffer| {
            if let (Command::Draw(draw), Some((own, fragment))) =
                (&mut *command, framebuffer.zip(fragment.as_ref()))
            {
                let programs = [&vertex, middle.last_program(&vertex), fragment];
                draw.fragments = Some(context.shared_fragment_state(own, programs, last)?);
            }
            Ok(context.queue.submit(command)?)
        })?;
        if !self.queries.active.is_empty() {
            self.queries.totals += counters;
        }
        if records && let Some(recording) = &mut self.feedback.bound.lock().recording {
            for (vertices, primitives) in recording
                .vertices_written
                .iter_mut()
                .zip(counters.primitives_written)
            {
                *vertices += primitives as usize * usize::from(middle.corners);
            }
        }
        Ok(())
    }

    /// The words of a command in the buffer that is bound to a target.
    fn indirect_command(
        &self,
        target: u32,
        offset: usize,
        words: usize,
    ) -> Result<(sim_device::Buffer, Span)> {
        ensure!(
            offset.is_multiple_of(4),
            INVALID_VALUE,
            "the offset {offset} is not a multiple of 4"
        );
        let buffer = self.buffer(Object::Bound(target))?;
        let store = buffer.lock().holding(offset, 4 * words)?;
        let span = store.span(offset, 4 * words);
        Ok((store, span))
    }

    fn check_indirect(&self, mode: u32, index_type: Option<u32>, stride: usize) -> Result {
        self.topology(mode)?;
        ensure!(
            stride.is_multiple_of(4),
            INVALID_VALUE,
            "the stride {stride} is not a multiple of 4"
        );
        if let Some(ty) = index_type {
            meaning("a type of index", &vertices::INDEX_TYPES, ty)?;
            self.buffer(Object::Bound(ELEMENT_ARRAY_BUFFER))?;
        }
        ensure!(
            self.rules != Api::Es || self.arrays.bound.name() != 0,
            INVALID_OPERATION,
            "in OpenGL ES, an indirect draw needs a vertex array object"
        );
        Ok(())
    }

    /// `glMultiDrawElementsIndirect` with a type of index, or `glMultiDrawArraysIndirect` without.
    pub fn draw_indirect(
        &mut self,
        mode: u32,
        index_type: Option<u32>,
        offset: usize,
        count: i32,
        stride: i32,
    ) -> Result {
        let words = if index_type.is_some() { 5 } else { 4 };
        let stride = match stride {
            0 => 4 * words,
            _ => not_negative("stride", stride)?,
        };
        let indices = index_type.map(|ty| (ty, &Offset(0) as &dyn Pointer));
        self.check_indirect(mode, index_type, stride)?;
        for number in 0..not_negative("count", count)? {
            let at = offset.saturating_add(number * stride);
            let (_store, span) = self.indirect_command(DRAW_INDIRECT_BUFFER, at, words)?;
            let extent = Extent::read(self.device(), span, indices.is_some())?;
            let topology = self.topology(mode)?;
            self.submit_draw(topology, indices, (extent, Some(span)), number as u32)?;
        }
        Ok(())
    }
}
