//! Finds what the host has written to the buffers that it has mapped.

use std::ops::Range;

use sim_device::{Command, Device, Mapping, Span, VertexInput};

/// Changes that are nearer than this are recorded as one, if the bytes between are the host's too.
const MAX_GAP: usize = 256;

pub(super) struct Mapped {
    pub mapping: Mapping,
    /// What a replay has in the mapped bytes. With `None`, all of them are to be recorded.
    shadow: Option<Vec<u8>>,
    /// The GPU has written the buffer since the host could last read it.
    pub has_news: bool,
}

impl Mapped {
    /// `is_replayed` says that a replay has the same bytes as the buffer now.
    pub fn new(device: &Device, mapping: Mapping, is_replayed: bool) -> Self {
        let keeps = is_replayed && mapping.writes && !mapping.discards;
        Self {
            mapping,
            shadow: keeps.then(|| device.peek(mapping.span).ok()).flatten(),
            has_news: false,
        }
    }

    fn part(&self, range: Range<usize>) -> Span {
        let own = self.mapping.span.range();
        let offset = range.start.clamp(own.start, own.end);
        Span {
            offset,
            size: range.end.clamp(offset, own.end) - offset,
            ..self.mapping.span
        }
    }

    /// The changes within a span since the last call, with their bytes. In a buffer that the GPU
    /// writes too, no other word is touched, since a replay may have another value there.
    pub fn changes(
        &mut self,
        device: &Device,
        span: Span,
        is_computed: bool,
    ) -> Vec<(Span, Vec<u8>)> {
        let (whole, part) = (self.mapping.span, self.part(span.range()));
        let Some(shadow) = &mut self.shadow else {
            self.shadow = (self.mapping.writes)
                .then(|| device.peek(whole).ok())
                .flatten();
            return Vec::from_iter(self.shadow.clone().map(|bytes| (whole, bytes)));
        };
        let old = &mut shadow[part.offset - whole.offset..][..part.size];
        let Some(new) = device.peek(part).ok().filter(|new| new != old) else {
            return Vec::new();
        };
        let (gap, mut runs) = (
            if is_computed { 0 } else { MAX_GAP },
            Vec::<Range<usize>>::new(),
        );
        for (start, (old, new)) in (0..).step_by(4).zip(old.chunks(4).zip(new.chunks(4))) {
            match runs.last_mut() {
                _ if old == new => {}
                Some(run) if start - run.end <= gap => run.end = start + new.len(),
                _ => runs.push(start..start + new.len()),
            }
        }
        old.copy_from_slice(&new);
        let change = |run: Range<usize>| {
            let span = self.part(part.offset + run.start..part.offset + run.end);
            (span, new[run].to_vec())
        };
        runs.into_iter().map(change).collect()
    }

    /// Takes in what a command has written, which a replay writes too.
    pub fn refresh(&mut self, device: &Device, span: Span) {
        let (start, part) = (self.mapping.span.offset, self.part(span.range()));
        if let Some(shadow) = &mut self.shadow
            && let Ok(bytes) = device.peek(part)
        {
            shadow[part.offset - start..][..part.size].copy_from_slice(&bytes);
        }
    }
}

/// The bytes of its buffers that a command touches. Those of a draw's arrays take a look at its
/// indices, which is cheaper than comparing a large ring buffer before each draw.
pub(super) fn touched(device: &Device, command: &Command) -> Vec<Span> {
    let spans = command.accesses().into_iter().filter_map(|own| own.span);
    let Command::Draw(draw) = command else {
        return spans.collect();
    };
    let mut spans: Vec<Span> = spans.filter(|span| span.size != usize::MAX).collect();
    let Ok(extent) = draw.resolved_extent(device) else {
        return spans;
    };
    let vertices = extent
        .vertex_bounds(device, draw.indices)
        .unwrap_or_default();
    spans.extend(draw.indices.map(|indices| indices.span(extent)));
    spans.extend(draw.inputs.iter().filter_map(|input| match input {
        VertexInput::Array(array) => Some(array.span(array.bounds(extent, vertices)?)),
        VertexInput::Constant(_) => None,
    }));
    spans
}
