//! Which resources a command reads and writes.

use crate::{BoundProgram, Command, Counts, Device, Draw, Resource, Span, Texels, VertexInput};

/// One use of a resource by a command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The resource.
    pub resource: Resource,
    /// Of a buffer, the bytes that the command may touch.
    pub span: Option<Span>,
    /// The command may change it. What it held before may show through.
    pub writes: bool,
}

struct List(Vec<Access>);

impl List {
    fn add(&mut self, resource: Resource, writes: bool) {
        self.0.push(Access {
            resource,
            span: None,
            writes,
        });
    }

    fn span(&mut self, span: Span, writes: bool) {
        self.0.push(Access {
            resource: Resource::Buffer(span.buffer),
            span: Some(span),
            writes,
        });
    }

    fn texels(&mut self, texels: Texels, writes: bool) {
        match texels {
            Texels::Image(image) => self.add(Resource::Image(image), writes),
            Texels::Buffer(span, _) => self.span(span, writes),
        }
    }

    fn counts<T>(&mut self, counts: &Counts<T>) {
        if let Counts::Indirect(span) = *counts {
            self.span(span, false);
        }
    }

    fn program(&mut self, bound: &BoundProgram) {
        self.add(Resource::Program(bound.program), false);
        (bound.uniform_buffers.iter().flatten()).for_each(|&span| self.span(span, false));
        (bound.storage_buffers.iter().flatten()).for_each(|&span| self.span(span, true));
        let levels = bound.textures.iter().flat_map(|texture| &texture.levels);
        levels.flatten().for_each(|&own| self.texels(own, false));
        (bound.images.iter().flatten()).for_each(|image| self.texels(image.texels, true));
    }

    fn draw(&mut self, draw: &Draw) {
        self.counts(&draw.extent);
        let arrays = draw
            .inputs
            .iter()
            .chain(&draw.edge_flags)
            .filter_map(|input| match input {
                VertexInput::Array(array) => Some((array.buffer, array.offset.max(0) as usize)),
                VertexInput::Constant(_) => None,
            });
        for (buffer, offset) in arrays.chain(draw.indices.map(|own| (own.buffer, own.offset))) {
            let size = usize::MAX;
            let rest = Span {
                buffer,
                offset,
                size,
            };
            self.span(rest, false);
        }
        let recorded = draw.feedback.iter().flat_map(|own| &own.buffers);
        recorded.for_each(|&(span, _)| self.span(span, true));
        let attachments = draw
            .fragments
            .iter()
            .flat_map(|own| own.output.attachments());
        attachments.for_each(|own| self.add(Resource::Image(own.image), true));
    }
}

impl Command {
    /// All that it uses. A resource may be listed more than once.
    pub fn accesses(&self) -> Vec<Access> {
        let mut list = List(Vec::new());
        self.programs().iter().for_each(|own| list.program(own));
        let mut between = |from, to| {
            list.add(Resource::Image(from), false);
            list.add(Resource::Image(to), true);
        };
        match self {
            Self::CopyImage(copy) => between(copy.from, copy.to),
            Self::Blit(blit) => between(blit.from.attachment.image, blit.to.attachment.image),
            &Self::Shrink { from, to } => between(from, to),
            Self::Draw(draw) => list.draw(draw),
            Self::Dispatch(dispatch) => list.counts(&dispatch.groups),
            &(Self::WriteBuffer(to) | Self::FillBuffer { to, .. }) => list.span(to, true),
            &Self::ReadBuffer(from) => list.span(from, false),
            &Self::CopyBuffer { from, to } => {
                list.span(from, false);
                list.span(to, true);
            }
            Self::WriteImage(transfer) | Self::ReadImage(transfer) => {
                let uploads = matches!(self, Self::WriteImage(_));
                list.add(Resource::Image(transfer.image), uploads);
                (transfer.span().into_iter()).for_each(|span| list.span(span, !uploads));
            }
            Self::Clear(clear) => list.add(Resource::Image(clear.image), true),
            &Self::Present(image) => list.add(Resource::Image(image), false),
            Self::Map(_) | Self::Unmap(_) | Self::Finish => {}
            Self::BeginFrame(_) | Self::Rename(..) => {}
        }
        list.0
    }

    /// The resource that it overwrites whole, if it surely does.
    pub fn replaces(&self, device: &Device) -> Option<Resource> {
        let image = |image, region| {
            (device.shape(image).ok()?.whole() == region).then_some(Resource::Image(image))
        };
        match self {
            &(Self::WriteBuffer(to) | Self::FillBuffer { to, .. }) => {
                let is_all = to.size == device.buffer(to.buffer).ok()?.len();
                is_all.then_some(Resource::Buffer(to.buffer))
            }
            Self::WriteImage(transfer) => image(transfer.image, transfer.region),
            Self::Clear(clear) if clear.is_total(device.shape(clear.image).ok()?.format) => {
                image(clear.image, clear.region)
            }
            &Self::Shrink { to, .. } => Some(Resource::Image(to)),
            _ => None,
        }
    }
}
