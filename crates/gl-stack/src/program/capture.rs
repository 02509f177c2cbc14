//! Finds the vertex outputs that transform feedback records.

use std::ops::Range;

use nir_core::Type;
use nir_link::VertexInterface;

use crate::limits::{
    MAX_TRANSFORM_FEEDBACK_BUFFERS, MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS,
};

#[derive(Clone, Default)]
pub(crate) struct Capture {
    /// For each buffer, the output words of one vertex. Gaps are `None`, and are not written.
    pub buffers: Vec<Vec<Option<u16>>>,
    pub varyings: Vec<Captured>,
}

#[derive(Clone)]
pub(crate) struct Captured {
    /// As it was given.
    pub name: String,
    /// `None` for `gl_NextBuffer` and `gl_SkipComponents*`.
    pub ty: Option<Type>,
    pub buffer: u32,
    /// The words that it takes of a vertex in that buffer.
    pub words: Range<u32>,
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

fn check_size(words: u32) -> Result<(), String> {
    let limit = MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS;
    match words <= limit {
        true => Ok(()),
        false => Err(format!(
            "transform feedback is past its limit of {limit} components"
        )),
    }
}

impl Capture {
    /// The shader's `xfb_*` qualifiers override the names that the API has given.
    pub(super) fn new(
        vertex: Option<&VertexInterface>,
        names: &[String],
        separate: bool,
    ) -> Result<Self, String> {
        match vertex {
            Some(vertex) if vertex.outputs.iter().any(|port| port.feedback.is_some()) => {
                Self::from_qualifiers(vertex)
            }
            _ => Self::from_names(vertex, names, separate),
        }
    }

    /// The numbers of the buffers that are written, each with its words.
    pub fn used_buffers(&self) -> impl Iterator<Item = (usize, &[Option<u16>])> {
        let buffers = self.buffers.iter().map(Vec::as_slice).enumerate();
        buffers.filter(|(_, words)| !words.is_empty())
    }

    /// Records output words, or leaves a gap, from the word `first` of a buffer's vertex on.
    fn add(
        &mut self,
        name: &str,
        ty: Option<Type>,
        (buffer, first): (u32, u32),
        sources: Vec<Option<u16>>,
    ) -> Result<(), String> {
        let limit = MAX_TRANSFORM_FEEDBACK_BUFFERS;
        if buffer >= limit {
            return Err(format!(
                "transform feedback is past its limit of {limit} buffers"
            ));
        }
        let words = first..first + sources.len() as u32;
        check_size(words.end)?;
        self.buffers
            .resize(self.buffers.len().max(buffer as usize + 1), Vec::new());
        let vertex = &mut self.buffers[buffer as usize];
        vertex.resize(vertex.len().max(words.end as usize), None);
        for (place, source) in vertex[first as usize..].iter_mut().zip(sources) {
            if std::mem::replace(place, source).is_some() {
                return Err(format!(
                    "`{name}` overlaps another output in transform feedback buffer {buffer}"
                ));
            }
        }
        self.varyings.push(Captured {
            name: name.to_owned(),
            ty,
            buffer,
            words,
        });
        Ok(())
    }

    fn from_names(
        vertex: Option<&VertexInterface>,
        names: &[String],
        separate: bool,
    ) -> Result<Self, String> {
        let (mut capture, mut buffer) = (Self::default(), 0);
        for (index, name) in names.iter().enumerate() {
            let (ty, sources) = match (
                name.as_str(),
                name.strip_prefix("gl_SkipComponents").map(str::as_bytes),
            ) {
                ("gl_NextBuffer", _) if !separate => (None, Vec::new()),
                (_, Some(&[digit @ b'1'..=b'4'])) if !separate => {
                    (None, vec![None; (digit - b'0').into()])
                }
                _ => {
                    let (ty, words) = (find(vertex, name)
                        .filter(|_| !names[..index].contains(name)))
                    .ok_or_else(|| {
                        format!("`{name}` is not a vertex output, or is recorded twice")
                    })?;
                    (Some(ty), words.map(Some).collect())
                }
            };
            let end = capture.buffers.get(buffer as usize).map_or(0, Vec::len);
            capture.add(name, ty, (buffer, end as u32), sources)?;
            buffer += u32::from(separate || name == "gl_NextBuffer");
        }
        Ok(capture)
    }

    fn from_qualifiers(vertex: &VertexInterface) -> Result<Self, String> {
        let mut capture = Self::default();
        let captured = || (vertex.outputs.iter()).filter_map(|port| Some((port, port.feedback?)));
        for (port, place) in captured() {
            let words = (port.word..).take(port.ty.packed_size() as usize / 4);
            capture.add(
                &port.name,
                Some(port.ty.clone()),
                (place.buffer, place.offset / 4),
                words.map(Some).collect(),
            )?;
        }
        for (port, place) in captured() {
            let words = &mut capture.buffers[place.buffer as usize];
            let (needed, alignment) = (4 * words.len() as u32, component_size(&port.ty));
            let stride = place.stride.unwrap_or(needed.next_multiple_of(alignment));
            if stride < needed || !stride.is_multiple_of(alignment) {
                return Err(format!(
                    "the `xfb_stride` of buffer {} must be at least {needed}, and a multiple of {alignment}",
                    place.buffer
                ));
            }
            check_size(stride / 4)?;
            words.resize(stride as usize / 4, None);
        }
        Ok(capture)
    }
}

/// The bytes of a scalar of a vector or matrix, or of an array of them.
fn component_size(ty: &Type) -> u32 {
    if ty.packed_size() == 8 * ty.scalar_count() {
        8
    } else {
        4
    }
}
