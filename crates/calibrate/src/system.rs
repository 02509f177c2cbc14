//! The system's EGL driver as a device. Its library is loaded at run time.
#![allow(unsafe_code)]

use glow::{HasContext, PixelPackData, PixelUnpackData};
use khronos_egl as egl;

use crate::{Device, Error, Output, Probe, Texture};

/// `EGL_PLATFORM_SURFACELESS_MESA`.
const SURFACELESS: egl::Enum = 0x31dd;

type Egl = egl::DynamicInstance<egl::EGL1_5>;

/// A context of the driver that EGL selects, current on the thread that opened it.
pub struct System {
    gl: glow::Context,
    egl: Egl,
    display: egl::Display,
}

/// Makes a context current: one of OpenGL 3.3 or later, or else of OpenGL ES 3.
fn make_context(egl: &Egl, display: egl::Display) -> Result<(), egl::Error> {
    egl.initialize(display)?;
    let make = |api, bit, minor| {
        egl.bind_api(api)?;
        let wanted = [
            egl::RENDERABLE_TYPE,
            bit,
            egl::SURFACE_TYPE,
            egl::PBUFFER_BIT,
            egl::NONE,
        ];
        let config = egl
            .choose_first_config(display, &wanted)?
            .ok_or(egl::Error::BadConfig)?;
        let version = [
            egl::CONTEXT_MAJOR_VERSION,
            3,
            egl::CONTEXT_MINOR_VERSION,
            minor,
            egl::NONE,
        ];
        let context = egl.create_context(display, config, None, &version)?;
        egl.make_current(display, None, None, Some(context))
    };
    make(egl::OPENGL_API, egl::OPENGL_BIT, 3)
        .or_else(|_| make(egl::OPENGL_ES_API, egl::OPENGL_ES3_BIT, 0))
}

impl System {
    /// Opens the default display, or without a window system the surfaceless one.
    pub fn open() -> Result<Self, Error> {
        // SAFETY: the system's libEGL has the functions of the specification.
        let egl =
            unsafe { Egl::load_required() }.map_err(|error| Error::NoDriver(error.to_string()))?;
        let usable = |display| make_context(&egl, display).map(|()| display);
        // SAFETY: the default display is valid on every platform.
        let display = unsafe {
            let default = egl
                .get_display(egl::DEFAULT_DISPLAY)
                .ok_or(egl::Error::BadDisplay);
            default.and_then(usable).or_else(|_| {
                let none = [egl::ATTRIB_NONE];
                egl.get_platform_display(SURFACELESS, egl::DEFAULT_DISPLAY, &none)
                    .and_then(usable)
            })
        };
        let display = display.map_err(|error| {
            Error::NoDriver(format!(
                "no display gives a context of OpenGL 3.3 or OpenGL ES 3 (EGL says {error:?})"
            ))
        })?;
        let address = |name: &str| {
            egl.get_proc_address(name)
                .map_or(std::ptr::null(), |own| own as _)
        };
        // SAFETY: a context is current, and these are its functions.
        let gl = unsafe { glow::Context::from_loader_function(address) };
        Ok(Self { gl, egl, display })
    }

    fn use_shaders(&self, probe: &Probe) -> Result<(), String> {
        let gl = &self.gl;
        // SAFETY: the context is current, and the names are its own.
        unsafe {
            let program = gl.create_program()?;
            for (stage, source) in probe.shaders() {
                let shader = gl
                    .create_shader(stage)
                    .map_err(|_| "the driver lacks the shader's stage")?;
                gl.shader_source(shader, source);
                gl.compile_shader(shader);
                if !gl.get_shader_compile_status(shader) {
                    return Err(gl.get_shader_info_log(shader));
                }
                gl.attach_shader(program, shader);
            }
            gl.link_program(program);
            if !gl.get_program_link_status(program) {
                return Err(gl.get_program_info_log(program));
            }
            gl.use_program(Some(program));
        }
        Ok(())
    }

    fn bind(&self, texture: &Texture) -> Result<(), String> {
        assert!(texture.is_whole(), "the texture lacks texels");
        let (gl, [width, height]) = (&self.gl, texture.size.map(i32::from));
        let [internal, format, ty] = Output::Bytes.formats();
        // SAFETY: the context is current, and the texels have the size that is stated.
        unsafe {
            gl.bind_texture(glow::TEXTURE_2D, Some(gl.create_texture()?));
            let texels = PixelUnpackData::Slice(Some(&texture.texels));
            gl.tex_image_2d(
                glow::TEXTURE_2D,
                0,
                internal as i32,
                width,
                height,
                0,
                format,
                ty,
                texels,
            );
            for (name, value) in texture.parameters() {
                gl.tex_parameter_i32(glow::TEXTURE_2D, name, value);
            }
            if texture.mipmaps {
                gl.generate_mipmap(glow::TEXTURE_2D);
            }
        }
        Ok(())
    }

    fn render(&self, probe: &Probe) -> Result<Vec<u8>, String> {
        let (gl, size, mut pixels) = (&self.gl, i32::from(probe.size), vec![0; probe.bytes()]);
        let [internal, format, ty] = probe.output.formats();
        // SAFETY: the context is current, and `pixels` holds a whole frame.
        unsafe {
            let frame = Some(gl.create_renderbuffer()?);
            gl.bind_renderbuffer(glow::RENDERBUFFER, frame);
            gl.renderbuffer_storage(glow::RENDERBUFFER, internal, size, size);
            gl.bind_framebuffer(glow::FRAMEBUFFER, Some(gl.create_framebuffer()?));
            gl.framebuffer_renderbuffer(
                glow::FRAMEBUFFER,
                glow::COLOR_ATTACHMENT0,
                glow::RENDERBUFFER,
                frame,
            );
            match probe.output {
                Output::Floats | Output::Integers => {
                    gl.clear_buffer_u32_slice(glow::COLOR, 0, &[0; 4])
                }
                Output::Bytes | Output::Blended => gl.clear(glow::COLOR_BUFFER_BIT),
            }
            match probe.output {
                Output::Blended => gl.enable(glow::BLEND),
                _ => gl.disable(glow::BLEND),
            }
            gl.blend_func(glow::SRC_ALPHA, glow::ONE_MINUS_SRC_ALPHA);
            gl.disable(glow::DITHER);
            gl.viewport(0, 0, size, size);
            gl.bind_vertex_array(Some(gl.create_vertex_array()?));
            gl.draw_arrays(glow::TRIANGLES, 0, probe.vertices.into());
            gl.read_pixels(
                0,
                0,
                size,
                size,
                format,
                ty,
                PixelPackData::Slice(Some(&mut pixels)),
            );
        }
        Ok(pixels)
    }

    fn dispatch(&self, probe: &Probe) -> Result<Vec<u8>, String> {
        const TARGET: u32 = glow::SHADER_STORAGE_BUFFER;
        let (gl, size, mut pixels) = (&self.gl, u32::from(probe.size), vec![0; probe.bytes()]);
        // SAFETY: a compute shader has linked, so these functions exist. The buffer is as long as `pixels`.
        unsafe {
            gl.bind_buffer_base(TARGET, 0, Some(gl.create_buffer()?));
            gl.buffer_data_u8_slice(TARGET, &pixels, glow::STATIC_READ);
            gl.dispatch_compute(size, size, 1);
            gl.memory_barrier(glow::BUFFER_UPDATE_BARRIER_BIT);
            let mapped = gl.map_buffer_range(TARGET, 0, pixels.len() as i32, glow::MAP_READ_BIT);
            if !mapped.is_null() {
                mapped.copy_to_nonoverlapping(pixels.as_mut_ptr(), pixels.len());
                gl.unmap_buffer(TARGET);
            }
        }
        Ok(pixels)
    }

    fn take_error(&self) -> Result<(), String> {
        // SAFETY: the context is current.
        match unsafe { self.gl.get_error() } {
            glow::NO_ERROR => Ok(()),
            code => Err(format!("the driver gives the GL error {code:#x}")),
        }
    }
}

impl Device for System {
    fn name(&self) -> String {
        // SAFETY: the context is current.
        let text = |name| unsafe { self.gl.get_parameter_string(name) };
        [glow::RENDERER, glow::VERSION].map(text).join(", ")
    }

    /// What it makes lives as long as the context: a few kilobytes for each probe.
    fn draw(&mut self, probe: &Probe) -> Result<Vec<u8>, String> {
        let pixels = self.use_shaders(probe).and_then(|()| {
            probe
                .texture
                .iter()
                .try_for_each(|texture| self.bind(texture))?;
            match probe.vertex {
                Some(_) => self.render(probe),
                None => self.dispatch(probe),
            }
        });
        let status = self.take_error();
        pixels.and_then(|pixels| status.map(|()| pixels))
    }
}

impl Drop for System {
    fn drop(&mut self) {
        _ = self.egl.make_current(self.display, None, None, None);
        _ = self.egl.terminate(self.display);
    }
}
