//! The script's buffers on the device. Each is a buffer or an image there, as it was last used.

use sim_capture::{Block, Layout, Output, Picture, Role};
use sim_device::{Command, Image, ImageShape, Queue, Rows, Span, Transfer};
use sim_runtime::Format;

use super::{Done, error};
use crate::model::{Buffer, Model};

/// How shaders have been able to write a buffer.
#[derive(Clone)]
pub enum Written {
    Words(Option<Block>),
    Texels(Role),
}

#[derive(Default)]
struct Resource {
    buffer: Option<sim_device::Buffer>,
    levels: Vec<Image>,
    /// The first level is newer than the buffer.
    is_image: bool,
    written: Option<Written>,
}

pub struct Memory<'a> {
    pub queue: &'a Queue,
    declared: &'a [Buffer],
    resources: Vec<Resource>,
}

fn transfer(image: &Image, buffer: Option<Span>) -> Transfer {
    let shape = image.shape();
    Transfer {
        image: image.id(),
        region: shape.whole(),
        buffer: buffer.map(|span| span.buffer),
        rows: Rows::tight(shape.format.linear(), shape.size, shape.samples),
    }
}

impl<'a> Memory<'a> {
    pub fn new(model: &'a Model, queue: &'a Queue) -> Self {
        Self {
            queue,
            declared: &model.buffers,
            resources: model.buffers.iter().map(|_| Resource::default()).collect(),
        }
    }

    fn name(&self, index: usize) -> String {
        format!("buffer {}", self.declared[index].name)
    }

    pub fn format(&self, index: usize) -> Done<Format> {
        let Buffer { name, element, .. } = &self.declared[index];
        match element
            .format
            .filter(|format| usize::from(format.bytes) == element.bytes)
        {
            Some(format) => Ok(format),
            None => error(format!("the type of `{name}` is not a format of texels")),
        }
    }

    pub fn note_written(&mut self, index: usize, written: Written) {
        self.resources[index].written = Some(written);
    }

    pub fn as_buffer(&mut self, index: usize) -> Done<Span> {
        let (declared, name) = (&self.declared[index], self.name(index));
        let resource = &mut self.resources[index];
        let span = match &resource.buffer {
            Some(buffer) => buffer.all(),
            None => {
                let buffer = resource
                    .buffer
                    .insert(self.queue.device().create_buffer(declared.len(), &name)?);
                self.queue.write(
                    &Command::WriteBuffer(buffer.span(0, declared.bytes.len())),
                    &declared.bytes,
                )?;
                buffer.all()
            }
        };
        if std::mem::take(&mut resource.is_image) {
            self.queue.submit(&Command::ReadImage(transfer(
                &resource.levels[0],
                Some(span),
            )))?;
        }
        Ok(span)
    }

    /// Its levels, from `level` on.
    pub fn as_image(&mut self, index: usize, level: u32) -> Done<&[Image]> {
        let (declared, format, name) =
            (&self.declared[index], self.format(index)?, self.name(index));
        let Some(size) = declared.size.filter(|_| level < declared.levels) else {
            return error(format!(
                "`{}` is not an image with a level {level}",
                declared.name
            ));
        };
        for level in self.resources[index].levels.len() as u32..declared.levels {
            let shape = ImageShape {
                format,
                size: size.map(|length| (length >> level).max(1)),
                samples: declared.samples,
            };
            self.resources[index]
                .levels
                .push(self.queue.device().create_image(shape, &name)?);
        }
        let resource = &mut self.resources[index];
        if !std::mem::replace(&mut resource.is_image, true) {
            let span = resource.buffer.as_ref().map(sim_device::Buffer::all);
            if span.is_some() || !declared.bytes.is_empty() {
                self.queue.write(
                    &Command::WriteImage(transfer(&resource.levels[0], span)),
                    &declared.bytes,
                )?;
            }
        }
        Ok(&resource.levels[level as usize..])
    }

    pub fn copy(&mut self, from: usize, to: usize) -> Done {
        let copy = Command::CopyBuffer {
            from: self.as_buffer(from)?,
            to: self.as_buffer(to)?,
        };
        self.resources[to].written = self.resources[from].written.clone();
        Ok(self.queue.submit(&copy).map(drop)?)
    }

    /// Reads it back, as a client does.
    pub fn read(&mut self, index: usize) -> Done<Vec<u8>> {
        let mut bytes = vec![0; self.declared[index].len()];
        let command = match self.resources[index].is_image {
            true => Command::ReadImage(transfer(&self.resources[index].levels[0], None)),
            false => Command::ReadBuffer(self.as_buffer(index)?),
        };
        self.queue.read(&command, &mut bytes)?;
        Ok(bytes)
    }

    /// What it holds, if shaders have been able to write it. No listener hears of this.
    pub fn output(&self, index: usize) -> Done<Option<Output>> {
        let (
            Resource {
                buffer,
                levels,
                is_image,
                written,
            },
            device,
        ) = (&self.resources[index], self.queue.device());
        let (Some(written), declared) = (written, &self.declared[index]) else {
            return Ok(None);
        };
        let bytes = match buffer.as_ref().filter(|_| !is_image) {
            Some(buffer) => device.peek(buffer.all())?,
            None => device.image(levels[0].id())?.buffer().to_vec(),
        };
        let layout = match written {
            Written::Words(block) => Layout::Words {
                offset: 0,
                block: block.clone(),
            },
            &Written::Texels(role) => Layout::Texels {
                format: self.format(index)?,
                size: declared.size.unwrap_or([
                    (bytes.len() / declared.element.bytes) as u32,
                    1,
                    1,
                ]),
                origin: [0; 2],
                role,
            },
        };
        Ok(Some(Output::new(self.name(index), layout, bytes)))
    }

    pub fn outputs(&self) -> Done<Vec<Output>> {
        (0..self.resources.len())
            .filter_map(|index| self.output(index).transpose())
            .collect()
    }

    /// Vulkan's first row is the top one, and a picture's the bottom one.
    pub fn picture(&self, index: usize) -> Done<Option<Picture>> {
        let upright = |Picture { size, colors }: Picture| Picture {
            size,
            colors: colors
                .rchunks(size[0].max(1) as usize)
                .flatten()
                .copied()
                .collect(),
        };
        Ok(self
            .output(index)?
            .and_then(|output| output.picture())
            .map(upright))
    }
}
