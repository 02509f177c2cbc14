//! Knows what the bytes of buffers are, so that a read-back can be compared as floats or pixels.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use driver::Program;
use nir_core::Scalar;
use sim_device::{BoundProgram, BufferId, Command, Device, Region, Rows, Span, Texels, Transfer};

use crate::{Block, Layout, Output, Role};

#[derive(Clone)]
enum Kind {
    /// A picture, whose rows start at 0.
    Texels(Rows, Region, Role),
    Words(Option<Block>),
    /// The scalars of one vertex.
    Vertices(Arc<[(String, Scalar)]>),
}

/// Bytes that the GPU has written.
#[derive(Clone)]
struct Meaning {
    range: Range<usize>,
    /// Where the picture, block or list starts that they are a part of. A copy may put that
    /// before the start of the buffer.
    origin: isize,
    kind: Kind,
}

impl Meaning {
    fn within(&self, range: Range<usize>) -> Option<Self> {
        let range = self.range.start.max(range.start)..self.range.end.min(range.end);
        (!range.is_empty()).then(|| Self {
            range,
            ..self.clone()
        })
    }

    /// Its bytes as a result. What they lack of a whole picture or vertex is zero.
    fn output(&self, name: &str, bytes: &[u8]) -> Output {
        let skipped = (self.range.start as isize - self.origin) as usize;
        let padded = |before: usize| [&vec![0; before], bytes].concat();
        let (layout, bytes) = match &self.kind {
            Kind::Words(block) => {
                let (offset, block) = ((skipped - skipped % 8) as u32, block.clone());
                (Layout::Words { offset, block }, padded(skipped % 8))
            }
            Kind::Vertices(record) => {
                let stride: u32 = record.iter().map(|own| own.1.packed_size()).sum();
                let bytes = padded(skipped % stride as usize);
                (Layout::Vertices(record.to_vec()), bytes)
            }
            &Kind::Texels(rows, region, role) => {
                let mut all = padded(skipped);
                let end = region.rows().last().map_or(0, |(y, z)| rows.at(y, z).end);
                all.resize(end, 0);
                let picture: Vec<&[u8]> = region.rows().map(|(y, z)| &all[rows.at(y, z)]).collect();
                (
                    Layout::of_region(rows.format, region, role),
                    picture.concat(),
                )
            }
        };
        Output::new(name.to_owned(), layout, bytes)
    }
}

/// The name and the type of each scalar that transform feedback writes for a vertex.
fn record(program: &Program, words: &[Option<u16>]) -> Arc<[(String, Scalar)]> {
    let mut outputs = HashMap::new();
    for port in program
        .interface()
        .last_vertex_stage()
        .into_iter()
        .flat_map(|own| &own.outputs)
    {
        let mut word = port.word;
        port.ty.for_each_scalar(&mut |scalar| {
            outputs.insert(word, (port.name.clone(), scalar));
            word += scalar.packed_size() as u16 / 4;
        });
    }
    let (mut record, mut index) = (Vec::new(), 0);
    while let Some(word) = words.get(index) {
        let known = word.and_then(|word| outputs.get(&word).cloned());
        let (name, scalar) = known.unwrap_or(("a gap".to_owned(), Scalar::U32));
        index += scalar.packed_size() as usize / 4;
        record.push((name, scalar));
    }
    record.into()
}

/// For each buffer, the parts that the GPU has written. They do not overlap.
#[derive(Default)]
pub(super) struct Meanings(HashMap<BufferId, Vec<Meaning>>);

impl Meanings {
    pub fn forget(&mut self, buffer: BufferId) {
        self.0.remove(&buffer);
    }

    fn parts(&self, span: Span) -> impl Iterator<Item = Meaning> {
        let all = self.0.get(&span.buffer).into_iter().flatten();
        all.filter_map(move |own| own.within(span.range()))
    }

    fn replace(&mut self, span: Span, new: impl IntoIterator<Item = Meaning>) {
        let (all, range) = (self.0.entry(span.buffer).or_default(), span.range());
        let rests = |own: &Meaning| {
            [
                own.within(0..range.start),
                own.within(range.end..usize::MAX),
            ]
        };
        *all = all.iter().flat_map(rests).flatten().chain(new).collect();
        all.sort_by_key(|own| own.range.start);
    }

    fn set(&mut self, span: Span, kind: Kind) {
        let (range, origin) = (span.range(), span.offset as isize);
        self.replace(
            span,
            [Meaning {
                range,
                origin,
                kind,
            }],
        );
    }

    fn note_storage(&mut self, program: &Arc<Program>, bound: &BoundProgram) {
        let blocks = &program.interface().resources.storage_blocks;
        for (slot, span) in (0..).zip(&bound.storage_buffers) {
            let declared = blocks.iter().find(|block| block.slot == slot);
            let block = declared.map(|declared| Block {
                program: program.clone(),
                slot,
                binding: declared.binding,
            });
            span.iter()
                .for_each(|&span| self.set(span, Kind::Words(block.clone())));
        }
        for image in bound.images.iter().flatten() {
            if let Texels::Buffer(span, _) = image.texels {
                let size = [(span.size / usize::from(image.format.bytes)) as u32, 1, 1];
                let (rows, offset) = (Rows::tight(image.format, size, 1), [0; 3]);
                self.set(
                    span,
                    Kind::Texels(rows, Region { offset, size }, Role::Image),
                );
            }
        }
    }

    /// Takes in a command that has run. `role` tells what an image is for.
    pub fn note(&mut self, device: &Device, command: &Command, role: impl Fn(&Transfer) -> Role) {
        let code = |bound: &BoundProgram| device.program(bound.program).ok();
        for bound in command.programs() {
            let writes = |own: &Arc<Program>| own.stages().iter().any(|own| own.writes_memory());
            (code(bound).filter(writes).iter()).for_each(|own| self.note_storage(own, bound));
        }
        match command {
            Command::Draw(draw) => {
                let program = draw
                    .feedback
                    .as_ref()
                    .and(draw.last_vertex_program())
                    .and_then(code);
                for (feedback, program) in draw.feedback.iter().zip(&program) {
                    for (span, words) in feedback.buffers.iter().filter(|own| !own.1.is_empty()) {
                        self.set(*span, Kind::Vertices(record(program, words)));
                    }
                }
            }
            Command::ReadImage(transfer) if let Some(span) = transfer.span() => {
                let rows = Rows {
                    start: 0,
                    ..transfer.rows
                };
                self.set(span, Kind::Texels(rows, transfer.region, role(transfer)));
            }
            &Command::CopyBuffer { from, to } => {
                let shift = to.offset as isize - from.offset as isize;
                let moved = self.parts(from).map(|own| Meaning {
                    range: own.range.start.wrapping_add_signed(shift)
                        ..own.range.end.wrapping_add_signed(shift),
                    origin: own.origin + shift,
                    kind: own.kind,
                });
                self.replace(to, moved.collect::<Vec<_>>());
            }
            _ => {}
        }
    }

    /// The results among the bytes that were read from a span. The rest came from the host.
    pub fn outputs(&self, name: &str, span: Span, bytes: &[u8]) -> Vec<Output> {
        let output = |own: Meaning| {
            own.output(
                name,
                &bytes[own.range.start - span.offset..][..own.range.len()],
            )
        };
        self.parts(span).map(output).collect()
    }
}
