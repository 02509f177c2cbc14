//! Finds the outputs that transform feedback records.

use std::ops::Range;

use nir_core::Type;
use nir_core::limits::recurse;
use nir_link::{Port, VertexInterface};

use crate::limits::{
    MAX_TRANSFORM_FEEDBACK_BUFFERS, MAX_TRANSFORM_FEEDBACK_INTERLEAVED_COMPONENTS,
};

/// What `glTransformFeedbackVaryings` has asked for.
#[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
pub(crate) struct Request {
    pub names: Vec<String>,
    pub separate: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Capture {
    buffers: Vec<CaptureBuffer>,
    pub varyings: Vec<Captured>,
    pub request: Request,
}

#[derive(Clone, Default)]
pub(crate) struct CaptureBuffer {
    /// The output words of one vertex. Gaps are `None`, and are not written.
    pub words: Vec<Option<u16>>,
    /// The vertex stream of its outputs, if it has any.
    pub stream: Option<u32>,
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

/// An output, or a part of one.
#[derive(Clone)]
struct Part {
    name: String,
    ty: Type,
    /// Its first word within a vertex.
    word: u32,
    stream: u32,
}

impl Part {
    fn whole(port: &Port) -> Self {
        Self {
            name: port.name.clone(),
            ty: port.ty.clone(),
            word: port.word.into(),
            stream: port.stream,
        }
    }

    fn words(&self) -> Range<u32> {
        self.word..self.word + self.ty.packed_size() / 4
    }

    /// The fields of a struct, or the elements of an array.
    fn children(&self) -> Vec<Self> {
        let named: Vec<(String, Type)> = match &self.ty {
            Type::Struct(members) => members
                .fields
                .iter()
                .map(|own| (format!(".{}", own.name), own.ty.clone()))
                .collect(),
            Type::Array(array) => (0..array.length.unwrap_or(0))
                .map(|index| (format!("[{index}]"), array.element.clone()))
                .collect(),
            _ => Vec::new(),
        };
        let mut word = self.word;
        let child = |(suffix, ty): (String, Type)| {
            let own = Self {
                name: format!("{}{suffix}", self.name),
                ty,
                word,
                ..*self
            };
            word = own.words().end;
            own
        };
        named.into_iter().map(child).collect()
    }

    /// What is recorded as one is a vector or a matrix, or an array of them.
    fn is_leaf(&self) -> bool {
        let element = if let Type::Array(array) = &self.ty {
            &array.element
        } else {
            &self.ty
        };
        matches!(element, Type::Vector(..) | Type::Matrix(_))
    }

    /// The part with this name, at any depth.
    fn find(self, name: &str) -> Option<Self> {
        match name.strip_prefix(&self.name)? {
            "" => Some(self),
            _ => self
                .children()
                .into_iter()
                .find_map(|own| recurse(|| own.find(name))),
        }
    }
}

/// An output in each element of its array of blocks, under the name that the API has for it.
fn in_each_block(port: &Port) -> Vec<Part> {
    let (block, member) = port.name.split_once('.').unwrap_or_default();
    let mut parts = vec![Part::whole(port)];
    for _ in &port.block_dimensions {
        parts = parts.iter().flat_map(Part::children).collect();
    }
    for part in parts.iter_mut().filter(|_| !block.is_empty()) {
        part.name = match port.is_anonymous {
            true => member.to_owned(),
            false => format!("{block}{}.{member}", &part.name[port.name.len()..]),
        };
    }
    parts
}

/// The outputs that a name such as `Block[1].lights[1].color` may be a part of.
pub(super) fn output_names(name: &str) -> impl Iterator<Item = String> {
    let plain = |part: &str| part.split('[').next().unwrap_or_default().to_owned();
    let mut parts = name.split('.').map(plain);
    let first = parts.next().unwrap_or_default();
    parts
        .next()
        .map(|second| format!("{first}.{second}"))
        .into_iter()
        .chain([first])
}

fn find(vertex: Option<&VertexInterface>, name: &str) -> Option<Part> {
    let outputs = vertex?.outputs.iter();
    let mut parts = outputs.flat_map(|port| {
        let whole = port.block_dimensions.is_empty().then(|| Part::whole(port));
        in_each_block(port).into_iter().chain(whole)
    });
    parts.find_map(|own| own.find(name)).filter(Part::is_leaf)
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
    pub(super) fn new(vertex: Option<&VertexInterface>, request: Request) -> Result<Self, String> {
        let capture = match vertex {
            Some(vertex) if vertex.outputs.iter().any(|port| port.feedback.is_some()) => {
                Self::from_qualifiers(vertex)?
            }
            _ => Self::from_names(vertex, &request)?,
        };
        Ok(Self { request, ..capture })
    }

    /// The buffers that are written, each with its number.
    pub fn used_buffers(&self) -> impl Iterator<Item = (usize, &CaptureBuffer)> {
        self.buffers
            .iter()
            .enumerate()
            .filter(|(_, own)| !own.words.is_empty())
    }

    /// Lists something that takes `size` words, from the word `first` of a buffer's vertex on.
    fn reserve(
        &mut self,
        (name, ty): (&str, Option<Type>),
        (buffer, first): (u32, u32),
        size: u32,
    ) -> Result<&mut CaptureBuffer, String> {
        let (limit, words) = (
            MAX_TRANSFORM_FEEDBACK_BUFFERS,
            first..first.saturating_add(size),
        );
        if buffer >= limit {
            return Err(format!(
                "transform feedback is past its limit of {limit} buffers"
            ));
        }
        check_size(words.end)?;
        self.buffers.resize(
            self.buffers.len().max(buffer as usize + 1),
            CaptureBuffer::default(),
        );
        let own = &mut self.buffers[buffer as usize];
        own.words
            .resize(own.words.len().max(words.end as usize), None);
        self.varyings.push(Captured {
            name: name.to_owned(),
            ty,
            buffer,
            words,
        });
        Ok(own)
    }

    fn record(&mut self, part: &Part, place @ (number, first): (u32, u32)) -> Result<(), String> {
        let name = &part.name;
        let buffer = self.reserve(
            (name, Some(part.ty.clone())),
            place,
            part.words().len() as u32,
        )?;
        if *buffer.stream.get_or_insert(part.stream) != part.stream {
            return Err(format!(
                "`{name}` is in another stream than the other outputs of transform feedback buffer {number}"
            ));
        }
        for (place, source) in buffer.words[first as usize..].iter_mut().zip(part.words()) {
            if place.replace(source as u16).is_some() {
                return Err(format!(
                    "`{name}` overlaps another output in transform feedback buffer {number}"
                ));
            }
        }
        Ok(())
    }

    fn has_word(&self, word: u32) -> bool {
        self.buffers
            .iter()
            .any(|own| own.words.contains(&Some(word as u16)))
    }

    fn from_names(
        vertex: Option<&VertexInterface>,
        Request { names, separate }: &Request,
    ) -> Result<Self, String> {
        let (mut capture, mut buffer) = (Self::default(), 0);
        for name in names {
            let end = capture
                .buffers
                .get(buffer as usize)
                .map_or(0, |own| own.words.len());
            let place = (buffer, end as u32);
            match name.strip_prefix("gl_SkipComponents").map(str::as_bytes) {
                _ if name == "gl_NextBuffer" && !separate => {
                    _ = capture.reserve((name, None), place, 0)?
                }
                Some(&[digit @ b'1'..=b'4']) if !separate => {
                    _ = capture.reserve((name, None), place, (digit - b'0').into())?
                }
                _ => {
                    let part = find(vertex, name)
                        .filter(|own| !own.words().any(|word| capture.has_word(word)));
                    let part = part.ok_or_else(|| {
                        format!("`{name}` is not a vertex output, or is recorded twice")
                    })?;
                    capture.record(&part, place)?;
                }
            }
            buffer += u32::from(*separate || name == "gl_NextBuffer");
        }
        Ok(capture)
    }

    /// Records all that lies in a part, from a byte offset on.
    fn record_leaves(
        &mut self,
        part: &Part,
        (buffer, mut offset): (u32, u32),
    ) -> Result<(), String> {
        if part.is_leaf() {
            return self.record(part, (buffer, offset / 4));
        }
        for child in part.children() {
            offset = offset.next_multiple_of(child.ty.feedback_alignment());
            recurse(|| self.record_leaves(&child, (buffer, offset)))?;
            offset += child.ty.feedback_size();
        }
        Ok(())
    }

    /// Each element of an array of blocks goes to a buffer of its own (GLSL 4.50, section 4.4.2.1).
    fn from_qualifiers(vertex: &VertexInterface) -> Result<Self, String> {
        let mut parts = Vec::new();
        for (port, place) in vertex
            .outputs
            .iter()
            .filter_map(|port| Some((port, port.feedback?)))
        {
            let buffers = (0..).map(|element| place.buffer.saturating_add(element));
            parts.extend(
                buffers
                    .zip(in_each_block(port))
                    .map(|(buffer, part)| (buffer, place, part)),
            );
        }
        parts.sort_by_key(|(buffer, place, _)| (*buffer, place.offset));
        let mut capture = Self::default();
        for (buffer, place, part) in &parts {
            check_size(place.offset / 4)?;
            capture.record_leaves(part, (*buffer, place.offset))?;
        }
        for (buffer, place, part) in &parts {
            let words = &mut capture.buffers[*buffer as usize].words;
            let (needed, alignment) = (4 * words.len() as u32, part.ty.feedback_alignment());
            let stride = place.stride.unwrap_or(needed.next_multiple_of(alignment));
            if stride < needed || !stride.is_multiple_of(alignment) {
                return Err(format!(
                    "the `xfb_stride` of buffer {buffer} must be at least {needed}, and a multiple of {alignment}"
                ));
            }
            check_size(stride / 4)?;
            words.resize(stride as usize / 4, None);
        }
        Ok(capture)
    }
}
