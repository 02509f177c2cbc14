//! Finds the vertex outputs that transform feedback records.

use std::ops::Range;

use nir_core::Type;
use nir_link::{VertexInterface, split_subscript};

use crate::limits::MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS;

#[derive(Clone, Default)]
pub(crate) struct Capture {
    /// For each buffer, the output words of one vertex.
    pub buffers: Vec<Vec<u16>>,
    /// Each name as it was given, and its type.
    pub varyings: Vec<(String, Type)>,
}

/// The output that a name such as `colors[1]` is a part of.
pub(super) fn output_name(name: &str) -> &str {
    split_subscript(name).map_or(name, |(array, _)| array)
}

fn find(vertex: Option<&VertexInterface>, name: &str) -> Option<(Type, Range<u16>)> {
    let port = vertex?.output(output_name(name))?;
    let (ty, element) = match (split_subscript(name), &port.ty) {
        (None, ty) => (ty, 0),
        (Some((_, element)), Type::Array(array)) if element < array.length? => {
            (&array.element, element as u16)
        }
        _ => return None,
    };
    let words = (ty.packed_size() / 4) as u16;
    let first = port.word + element * words;
    Some((ty.clone(), first..first + words))
}

impl Capture {
    pub(super) fn new(
        vertex: Option<&VertexInterface>,
        names: &[String],
        separate: bool,
    ) -> Result<Self, String> {
        let mut capture = Self::default();
        for (index, name) in names.iter().enumerate() {
            let (ty, words) = (find(vertex, name).filter(|_| !names[..index].contains(name)))
                .ok_or_else(|| format!("`{name}` is not a vertex output, or is recorded twice"))?;
            capture.varyings.push((name.clone(), ty));
            match capture.buffers.last_mut() {
                Some(buffer) if !separate => buffer.extend(words),
                _ => capture.buffers.push(words.collect()),
            }
        }
        let limit = MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS;
        match capture
            .buffers
            .iter()
            .all(|words| words.len() <= limit as usize)
        {
            true => Ok(capture),
            false => Err(format!(
                "transform feedback is past its limit of {limit} components"
            )),
        }
    }
}
