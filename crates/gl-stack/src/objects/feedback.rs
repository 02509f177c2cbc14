//! Transform feedback objects: where the outputs of vertices are recorded.

use std::sync::Arc;

use super::{BoundRange, Handle, Names};
use crate::error::{bad_enum, below, ensure, error, one_of};
use crate::gl::*;
use crate::program::Linked;
use crate::{Context, Result, State, limits};

pub(crate) struct Recording {
    /// Points, lines or triangles.
    pub mode: u32,
    pub paused: bool,
    /// The program whose outputs it records.
    pub program: Arc<Linked>,
    pub vertices_written: ByStream,
}

type ByStream = [usize; limits::MAX_VERTEX_STREAMS as usize];

#[derive(Default)]
pub(crate) struct Feedback {
    pub buffers: [Option<BoundRange>; limits::MAX_TRANSFORM_FEEDBACK_BUFFERS as usize],
    pub recording: Option<Recording>,
    /// The vertices of the last recording that has ended.
    recorded: Option<ByStream>,
}

impl Feedback {
    pub fn bind(&mut self, index: u32, range: Option<BoundRange>) -> Result {
        self.check_inactive()?;
        self.buffers[index as usize] = range;
        Ok(())
    }

    /// Whether it is active, or paused.
    pub fn flag(&self, name: u32) -> Option<bool> {
        match name {
            TRANSFORM_FEEDBACK_ACTIVE => Some(self.recording.is_some()),
            TRANSFORM_FEEDBACK_PAUSED => Some(
                self.recording
                    .as_ref()
                    .is_some_and(|recording| recording.paused),
            ),
            _ => None,
        }
    }

    pub fn check_inactive(&self) -> Result {
        ensure!(
            self.recording.is_none(),
            INVALID_OPERATION,
            "transform feedback is active"
        );
        Ok(())
    }

    pub fn check_not_recording(&self) -> Result {
        let idle = self
            .recording
            .as_ref()
            .is_none_or(|recording| recording.paused);
        ensure!(
            idle,
            INVALID_OPERATION,
            "transform feedback is active and not paused"
        );
        Ok(())
    }
}

pub(crate) struct FeedbackBindings {
    pub names: Names<Feedback>,
    pub bound: Handle<Feedback>,
    default: Handle<Feedback>,
    /// The objects that have begun and not ended.
    active: Vec<Handle<Feedback>>,
}

impl FeedbackBindings {
    /// Whether any object, be it paused or not bound, is recording a program.
    pub fn records(&self, linked: &Arc<Linked>) -> bool {
        let records = |own: &Recording| Arc::ptr_eq(&own.program, linked);
        self.active
            .iter()
            .any(|own| own.lock().recording.as_ref().is_some_and(records))
    }

    pub fn is_active(&self, name: u32) -> bool {
        self.active.iter().any(|own| own.name() == name)
    }
}

impl Default for FeedbackBindings {
    fn default() -> Self {
        let default = Handle::default();
        Self {
            names: Names::default(),
            bound: Handle::clone(&default),
            default,
            active: Vec::new(),
        }
    }
}

impl Context {
    /// `glBindTransformFeedback`.
    pub fn bind_transform_feedback(&mut self, name: u32) -> Result {
        self.feedback.bound.lock().check_not_recording()?;
        let object = self
            .feedback
            .names
            .for_binding(name, true, Feedback::default)?;
        self.feedback.bound = object.unwrap_or_else(|| self.feedback.default.clone());
        Ok(())
    }

    /// `glBeginTransformFeedback`.
    pub fn begin_transform_feedback(&mut self, mode: u32) -> Result {
        one_of(
            "points, lines or triangles",
            mode,
            &[POINTS, LINES, TRIANGLES],
        )?;
        let program = self
            .last_vertex_program()
            .filter(|own| own.capture.used_buffers().next().is_some());
        let program =
            program.ok_or_else(|| error!(INVALID_OPERATION, "the program records no outputs"))?;
        let mut feedback = self.feedback.bound.lock();
        feedback.check_inactive()?;
        let bound = program
            .capture
            .used_buffers()
            .all(|(buffer, _)| feedback.buffers[buffer].is_some());
        ensure!(
            bound,
            INVALID_OPERATION,
            "a transform feedback buffer is not bound"
        );
        feedback.recording = Some(Recording {
            mode,
            paused: false,
            program,
            vertices_written: ByStream::default(),
        });
        self.feedback.active.push(self.feedback.bound.clone());
        Ok(())
    }

    /// `glPauseTransformFeedback` and `glResumeTransformFeedback`.
    pub fn pause_transform_feedback(&mut self, paused: bool) -> Result {
        let mut feedback = self.feedback.bound.lock();
        let recording = feedback
            .recording
            .as_mut()
            .filter(|recording| recording.paused != paused);
        let recording = recording.ok_or_else(|| {
            error!(
                INVALID_OPERATION,
                "transform feedback is inactive, or already so"
            )
        })?;
        let is_same = |own: Arc<Linked>| Arc::ptr_eq(&own, &recording.program);
        ensure!(
            paused || self.last_vertex_program().is_some_and(is_same),
            INVALID_OPERATION,
            "transform feedback was begun with another program"
        );
        recording.paused = paused;
        Ok(())
    }

    /// `glEndTransformFeedback`.
    pub fn end_transform_feedback(&mut self) -> Result {
        let mut feedback = self.feedback.bound.lock();
        let recording = feedback.recording.take();
        ensure!(
            recording.is_some(),
            INVALID_OPERATION,
            "transform feedback is not active"
        );
        feedback.recorded = recording.map(|recording| recording.vertices_written);
        self.feedback
            .active
            .retain(|own| *own != self.feedback.bound);
        Ok(())
    }

    fn feedback_object(&self, name: u32) -> Result<Handle<Feedback>> {
        match name {
            0 => Ok(self.feedback.default.clone()),
            _ => self.feedback.names.get("transform feedback object", name),
        }
    }

    /// `glTransformFeedbackBufferRange` with an offset and a size, or `…Base` without.
    pub fn feedback_buffer(
        &mut self,
        name: u32,
        index: u32,
        buffer: u32,
        range: Option<(isize, isize)>,
    ) -> Result {
        let feedback = self.feedback_object(name)?;
        let range = self.range_for_binding(TRANSFORM_FEEDBACK_BUFFER, index, buffer, range)?;
        feedback.lock().bind(index, range)
    }

    /// `glGetTransformFeedbacki_v` and `…i64_v` with an index, or `glGetTransformFeedbackiv` without.
    pub fn feedback_parameter(
        &self,
        feedback: u32,
        name: u32,
        index: Option<u32>,
    ) -> Result<State> {
        let feedback = self.feedback_object(feedback)?;
        let feedback = feedback.lock();
        let Some(index) = index else {
            return feedback
                .flag(name)
                .map(State::from)
                .ok_or_else(|| bad_enum("a transform feedback parameter", name));
        };
        let range = feedback.buffers
            [below("binding", index, limits::MAX_TRANSFORM_FEEDBACK_BUFFERS)?]
        .as_ref();
        let value = match name {
            TRANSFORM_FEEDBACK_BUFFER_BINDING => range.map(|range| range.buffer.name() as usize),
            TRANSFORM_FEEDBACK_BUFFER_START => range.map(|range| range.offset),
            TRANSFORM_FEEDBACK_BUFFER_SIZE => range.and_then(|range| range.size),
            _ => return Err(bad_enum("a parameter of a binding", name)),
        };
        Ok((value.unwrap_or(0) as f64).into())
    }

    /// The count that `glDrawTransformFeedbackStream` draws.
    pub fn recorded_vertices(&self, name: u32, stream: u32) -> Result<i32> {
        let stream = below("stream", stream, limits::MAX_VERTEX_STREAMS)?;
        let feedback = self
            .feedback_object(name)
            .map_err(|cause| error!(INVALID_VALUE, "{}", cause.message))?;
        let recorded = feedback
            .lock()
            .recorded
            .map(|vertices| vertices[stream] as i32);
        recorded.ok_or_else(|| error!(INVALID_OPERATION, "no recording has ended"))
    }
}
