//! All that a test's shaders can write, and what its probes read of that on the way.

use std::hash::{Hash, Hasher};

use gl_stack::{Kind, Object, gl};
use nir_core::Scalar;
use sim_runtime::{Encoding, Format, Image};

use crate::run::{Runner, Step};

/// One image or buffer at the end of a test, or a part of one as a probe found it.
#[derive(Clone, Debug)]
pub struct Output {
    /// Such as `the window`, `texture 2` or `ssbo 0`.
    pub name: String,
    /// The line at which it was read, if that is not the end.
    pub probe: Option<u32>,
    /// That line is no probe, but a draw or dispatch that the test repeats or clears.
    pub is_overwritten: bool,
    /// How its bytes are read.
    pub layout: Layout,
    /// Its contents.
    pub bytes: Vec<u8>,
}

/// See [`Output::layout`].
#[derive(Clone, Debug)]
pub enum Layout {
    /// Row by row from the bottom, and layer by layer. The samples of a texel follow each other.
    Texels {
        /// The format of each sample.
        format: Format,
        /// Width, height and depth.
        size: [u32; 3],
        /// Where the first texel lies in the whole picture.
        origin: [u32; 2],
        /// What they are for.
        role: Role,
    },
    /// A storage buffer, or one of atomic counters.
    Words {
        /// Where the first byte lies in the whole buffer.
        offset: u32,
        /// The binding of a storage buffer.
        binding: Option<u32>,
    },
    /// What transform feedback recorded of one draw: the name and type of each scalar of a vertex.
    Vertices(Vec<(String, Scalar)>),
}

/// What an image is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Colours that a display clamps to [0, 1].
    Window,
    /// A colour attachment.
    Color,
    /// Depth, and then stencil.
    Depth,
    /// A texture that shaders write through an image unit.
    Image,
}

impl Output {
    /// The width, height and depth of a picture.
    pub fn size(&self) -> Option<[u32; 3]> {
        match self.layout {
            Layout::Texels { size, .. } => Some(size),
            _ => None,
        }
    }

    /// What a picture is for.
    pub fn role(&self) -> Option<Role> {
        match self.layout {
            Layout::Texels { role, .. } => Some(role),
            _ => None,
        }
    }

    /// Where the first texel lies in the whole picture.
    pub fn origin(&self) -> [u32; 2] {
        match self.layout {
            Layout::Texels { origin, .. } => origin,
            _ => [0; 2],
        }
    }

    /// How many texels or words it has.
    pub fn element_count(&self) -> u64 {
        let texels = |size: [u32; 3]| size.into_iter().map(u64::from).product();
        self.size().map_or(self.bytes.len() as u64 / 4, texels)
    }
}

impl Hash for Output {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes.hash(state);
    }
}

/// A texture or renderbuffer that a command has made writable.
pub(crate) struct Target {
    kind: Kind,
    object: u32,
    name: String,
    pub role: Role,
}

fn buffer_output(target: u32, binding: u32, offset: u32, bytes: Vec<u8>) -> Output {
    let is_storage = target == gl::SHADER_STORAGE_BUFFER;
    Output {
        name: match is_storage {
            true => format!("ssbo {binding}"),
            false => format!("atomic counter buffer {binding}"),
        },
        probe: None,
        is_overwritten: false,
        layout: Layout::Words {
            offset,
            binding: is_storage.then_some(binding),
        },
        bytes,
    }
}

fn texel_output(name: String, image: &Image, role: Role) -> Output {
    Output {
        name,
        probe: None,
        is_overwritten: false,
        layout: Layout::Texels {
            format: image.format(),
            size: image.size(),
            origin: [0; 2],
            role,
        },
        bytes: image.buffer().to_vec(),
    }
}

impl Runner<'_> {
    /// Counts a texture or renderbuffer among the outputs.
    pub fn add_target(&mut self, kind: Kind, object: u32, name: String, role: Role) {
        let is_known = |target: &Target| (target.kind, target.object) == (kind, object);
        if !self.targets.iter().any(is_known) {
            self.targets.push(Target {
                kind,
                object,
                name,
                role,
            });
        }
    }

    /// The storage and counter buffers as they are now.
    pub fn buffer_outputs(&self) -> Step<Vec<Output>> {
        let contents = |(&(target, binding), &buffer): (&(u32, u32), &u32)| {
            let buffer = Object::Named(buffer);
            let size = self.gl.buffer_parameter(buffer, gl::BUFFER_SIZE)?;
            let mut bytes = vec![0; size as usize];
            (self.gl).get_buffer_sub_data(buffer, 0, size as isize, &mut bytes)?;
            Ok(buffer_output(target, binding, 0, bytes))
        };
        self.buffers.iter().map(contents).collect()
    }

    /// All that draws and dispatches can write, as it is now.
    pub fn outputs(&self) -> Step<Vec<Output>> {
        let window = [
            ("the window", Role::Window),
            ("the depth buffer", Role::Depth),
        ];
        let mut outputs: Vec<Output> = (self.window.images().into_iter().zip(window))
            .filter(|_| self.has_drawn)
            .map(|(image, (name, role))| texel_output(name.to_owned(), &image, role))
            .collect();
        for target in &self.targets {
            let levels = self.gl.images_of(target.kind, target.object);
            outputs.extend(levels.into_iter().enumerate().map(|(level, image)| {
                let name = match level {
                    0 => target.name.clone(),
                    _ => format!("level {level} of {}", target.name),
                };
                texel_output(name, &image, target.role)
            }));
        }
        outputs.extend(self.buffer_outputs()?);
        Ok(outputs)
    }

    /// Keeps the bytes that a probe has read.
    pub fn keep_bytes(&mut self, target: u32, binding: u32, offset: u32, bytes: &[u8]) {
        if self.options.outputs {
            (self.probed).push(buffer_output(target, binding, offset, bytes.to_vec()));
        }
    }

    /// Keeps the pixels that a probe reads, as `GL_RGBA`, `GL_RGBA_INTEGER` or `GL_DEPTH_COMPONENT`.
    pub fn keep_pixels(&mut self, area: [i32; 4], layout: u32) -> Step {
        if !self.options.outputs {
            return Ok(());
        }
        let is_window = self.gl.get(gl::READ_FRAMEBUFFER_BINDING)?.numbers() == [0.0];
        let (name, role) = match layout {
            gl::DEPTH_COMPONENT => ("the depth buffer", Role::Depth),
            _ if is_window => ("the window", Role::Window),
            _ => ("the framebuffer", Role::Color),
        };
        let (encoding, ty, channels) = match layout {
            gl::DEPTH_COMPONENT => (Encoding::Float, gl::FLOAT, 1),
            gl::RGBA_INTEGER => (Encoding::Sint, gl::INT, 4),
            _ => (Encoding::Float, gl::FLOAT, 4),
        };
        let [x, y, width, height] = area.map(|number| number as u32);
        let format = Format::array(encoding, 32, channels);
        let mut bytes = vec![0u8; width as usize * height as usize * usize::from(format.bytes)];
        self.gl.read_pixels(area, (layout, ty), &mut bytes)?;
        self.probed.push(Output {
            name: name.to_owned(),
            probe: None,
            is_overwritten: false,
            layout: Layout::Texels {
                format,
                size: [width, height, 1],
                origin: [x, y],
                role,
            },
            bytes,
        });
        Ok(())
    }
}
