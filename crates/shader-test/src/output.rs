//! All that a test's shaders can write, and what its probes read of that on the way.

use gl_stack::{Kind, Object, gl};
use sim_capture::{Block, Layout, Output, Role};
use sim_runtime::{Encoding, Format};

use crate::run::{Runner, Step};

/// A texture or renderbuffer that a command has made writable.
pub(crate) struct Target {
    kind: Kind,
    object: u32,
    name: String,
    pub role: Role,
}

impl Runner<'_> {
    fn buffer_output(&self, (target, binding): (u32, u32), offset: u32, bytes: Vec<u8>) -> Output {
        let code = self.code.as_ref();
        let (name, block) = match target {
            gl::SHADER_STORAGE_BUFFER => (
                format!("ssbo {binding}"),
                code.and_then(|code| Block::at(code, binding)),
            ),
            _ => (format!("atomic counter buffer {binding}"), None),
        };
        Output::new(name, Layout::Words { offset, block }, bytes)
    }

    fn texel_output(&self, name: String, image: &sim_device::Image, role: Role) -> Step<Output> {
        let texels = self.gl.device().image(image.id())?;
        Ok(Output::of_image(name, &texels, role))
    }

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
        let contents = |(&place, &buffer): (&(u32, u32), &u32)| {
            let buffer = Object::Named(buffer);
            let size = self.gl.buffer_parameter(buffer, gl::BUFFER_SIZE)?;
            let mut bytes = vec![0; size as usize];
            (self.gl).get_buffer_sub_data(buffer, 0, size as isize, &mut bytes)?;
            Ok(self.buffer_output(place, 0, bytes))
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
            .map(|(image, (name, role))| self.texel_output(name.to_owned(), &image, role))
            .collect::<Step<_>>()?;
        for target in &self.targets {
            let levels = self.gl.images_of(target.kind, target.object);
            for (level, image) in levels.iter().enumerate() {
                let name = match level {
                    0 => target.name.clone(),
                    _ => format!("level {level} of {}", target.name),
                };
                outputs.push(self.texel_output(name, image, target.role)?);
            }
        }
        outputs.extend(self.buffer_outputs()?);
        Ok(outputs)
    }

    /// Keeps the bytes that a probe has read.
    pub fn keep_bytes(&mut self, target: u32, binding: u32, offset: u32, bytes: &[u8]) {
        if self.options.outputs {
            let output = self.buffer_output((target, binding), offset, bytes.to_vec());
            self.probed.push(output);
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
            read: None,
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
