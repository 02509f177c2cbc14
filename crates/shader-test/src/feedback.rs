//! Records the vertex outputs that are a test's results, by transform feedback.

use driver::{Program, Stage};
use gl_stack::{Draw, Kind, Object, gl};
use nir_core::limits::gl::MAX_TESS_GEN_LEVEL;
use nir_core::{Scalar, Type};

use crate::run::{Runner, Step, wrong};
use crate::{Layout, Output, Test};

/// The parts of a vertex output that transform feedback can record, with their types.
fn recordable(name: String, ty: &Type, parts: &mut Vec<(String, Type)>) {
    match (ty, ty.element().zip(ty.length())) {
        (Type::Struct(members), _) => {
            for field in &members.fields {
                recordable(format!("{name}.{}", field.name), &field.ty, parts);
            }
        }
        (Type::Array(_), Some((element, length))) => {
            (0..length).for_each(|index| recordable(format!("{name}[{index}]"), &element, parts));
        }
        _ => parts.push((name, ty.clone())),
    }
}

impl Test {
    /// The outputs that `FEEDBACK` names. Without a fragment shader, all that the user declared.
    pub(crate) fn recorded_outputs(&self, program: &Program) -> Vec<(String, Type)> {
        let has_fragments = self.shaders.iter().any(|own| own.stage == Stage::Fragment);
        let mut parts = Vec::new();
        for port in program
            .interface()
            .last_vertex_stage()
            .into_iter()
            .flat_map(|own| &own.outputs)
        {
            let is_own = !port.name.is_empty() && !port.name.starts_with("gl_");
            if self.requirements.feedback.contains(&port.name) || (is_own && !has_fragments) {
                recordable(port.name.clone(), &port.ty, &mut parts);
            }
        }
        parts
    }
}

fn scalars(parts: &[(String, Type)]) -> Vec<(String, Scalar)> {
    let mut scalars = Vec::new();
    for (name, ty) in parts {
        ty.for_each_scalar(&mut |scalar| scalars.push((name.clone(), scalar)));
    }
    scalars
}

/// The most bytes that are set aside for what geometry and tessellation shaders may make in a draw.
const MAX_AMPLIFIED_BYTES: isize = 32 << 20;

/// What the geometry and tessellation stages of a test make of a primitive.
#[derive(Default)]
pub(crate) struct Amplification {
    /// The vertices of each primitive that comes out, if there is such a stage.
    corners: Option<u8>,
    /// For each stage, the most primitives that it makes of one.
    factors: Vec<i32>,
}

impl Amplification {
    pub fn add(&mut self, interface: &nir_link::Interface) {
        for stage in &interface.vertex_stages {
            self.corners = stage.corners().or(self.corners);
            self.factors.push(match stage.stage {
                Stage::TessEvaluation => 2 * MAX_TESS_GEN_LEVEL.pow(2),
                Stage::Geometry => {
                    u32::from(stage.output_vertices) * stage.primitives.invocations.unwrap_or(1)
                }
                _ => 1,
            } as i32);
        }
    }
}

impl Runner<'_> {
    /// The mode in which transform feedback records a draw, and the vertices of each primitive.
    pub fn feedback_mode(&self, mode: u32) -> (u32, i32) {
        match (self.amplification.corners, mode) {
            (Some(1), _) | (None, gl::POINTS) => (gl::POINTS, 1),
            (Some(2), _)
            | (None, gl::LINES..=gl::LINE_STRIP | gl::LINES_ADJACENCY | gl::LINE_STRIP_ADJACENCY) => {
                (gl::LINES, 2)
            }
            _ => (gl::TRIANGLES, 3),
        }
    }

    /// Draws, and keeps the recorded outputs if there are any.
    pub fn draw(&mut self, draw: &Draw) -> Step {
        self.has_drawn = true;
        if self.recorded.is_empty() {
            return Ok(self.gl.draw(draw)?);
        }
        // A strip or a fan records a vertex up to three times.
        let (mode, repeats) = self.feedback_mode(draw.mode);
        let stride: u32 = self.recorded.iter().map(|(_, ty)| ty.packed_size()).sum();
        let room = [draw.count.max(1), draw.instances.max(1), repeats]
            .into_iter()
            .fold(stride as isize, |room, count| {
                room.saturating_mul(count as isize)
            });
        let most = self
            .amplification
            .factors
            .iter()
            .fold(room, |room, &count| room.saturating_mul(count as isize));
        let room = most.min(room.max(MAX_AMPLIFIED_BYTES));
        let buffer = self.make_buffer(gl::TRANSFORM_FEEDBACK_BUFFER, 0, room)?;
        self.gl.begin_transform_feedback(mode)?;
        let drawn = self.gl.draw(draw);
        self.gl.end_transform_feedback()?;
        drawn?;
        let size = self.gl.recorded_vertices(0, 0)? as isize * stride as isize;
        if room < most && size + repeats as isize * stride as isize > room {
            return Err(wrong(format!(
                "the recorded outputs pass the limit of {} MiB",
                room >> 20
            )));
        }
        let mut bytes = vec![0; size as usize];
        (self.gl).get_buffer_sub_data(Object::Named(buffer), 0, size, &mut bytes)?;
        self.gl.delete(Kind::Buffer, buffer)?;
        self.vertices.push(Output {
            name: format!("the vertices of draw {}", self.vertices.len() + 1),
            probe: None,
            is_overwritten: false,
            read: None,
            layout: Layout::Vertices(scalars(&self.recorded)),
            bytes,
        });
        Ok(())
    }
}
