//! Finds the vertex outputs that transform feedback records.

use std::ops::Range;

use nir_core::Type;
use nir_link::VertexInterface;

use crate::limits::MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS;

#[derive(Clone, Default)]
pub(crate) struct Capture {
    /// For each buffer, the output words of one vertex.
    pub buffers: Vec<Vec<u16>>,
    /// Each name as it was given, and its type.
    pub varyings: Vec<(String, Type)>,
}

/// The outputs that a name such as `Block.lights[1].color` may be a part of.
pub(super) fn output_names(name: &str) -> impl Iterator<Item = &str> {
    let ends = name.match_indices(['.', '[']).map(|(end, _)| end);
    ends.map(|end| &name[..end]).chain([name])
}

/// Follows subscripts and field names to a part's type and its first word.
fn part<'a>(ty: &'a Type, word: u32, path: &str) -> Option<(&'a Type, u32)> {
    match ty {
        _ if path.is_empty() => Some((ty, word)),
        Type::Array(array) => {
            let (index, rest) = path.strip_prefix('[')?.split_once(']')?;
            let index = index
                .parse::<u32>()
                .ok()
                .filter(|&index| Some(index) < array.length)?;
            part(
                &array.element,
                word + index * array.element.packed_size() / 4,
                rest,
            )
        }
        Type::Struct(record) => {
            let path = path.strip_prefix('.')?;
            let (name, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
            let index = record.fields.iter().position(|field| field.name == name)?;
            let before: u32 = record.fields[..index]
                .iter()
                .map(|field| field.ty.packed_size() / 4)
                .sum();
            part(&record.fields[index].ty, word + before, rest)
        }
        _ => None,
    }
}

/// What is recorded is a vector or a matrix, or an array of them.
fn find(vertex: Option<&VertexInterface>, name: &str) -> Option<(Type, Range<u16>)> {
    let port = output_names(name).find_map(|output| vertex?.output(output))?;
    let (ty, first) = part(&port.ty, port.word.into(), name.strip_prefix(&port.name)?)?;
    let element = if let Type::Array(array) = ty {
        &array.element
    } else {
        ty
    };
    let words = first as u16..(first + ty.packed_size() / 4) as u16;
    matches!(element, Type::Vector(..) | Type::Matrix(_)).then(|| (ty.clone(), words))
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
