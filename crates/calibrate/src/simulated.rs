//! The simulated GPU as a device.

use std::error::Error;

use driver::{Compiler, Options, Profile};
use gl_stack::{Api, Context, Draw, Kind, Object, Surface, Values, gl};

use crate::{Device, Output, Probe, Texture};

/// No probe has a long loop.
const STEP_BUDGET: u64 = 1 << 14;

/// The simulated GPU with a profile.
pub struct Simulated(pub Profile);

type Attempt<T = ()> = Result<T, Box<dyn Error>>;

impl Device for Simulated {
    fn name(&self) -> String {
        format!("nirsim ({})", self.0.name)
    }

    fn draw(&mut self, probe: &Probe) -> Result<Vec<u8>, String> {
        let mut options = Options::default();
        (options.profile, options.jobs, options.step_budget) = (self.0.clone(), 1, STEP_BUDGET);
        draw_with(Compiler::new(options), probe)
    }
}

/// Draws a probe on the simulated GPU of a compiler, as [`Device::draw`] does.
pub fn draw_with(compiler: Compiler, probe: &Probe) -> Result<Vec<u8>, String> {
    run(
        &mut Context::new(&gl_stack::Device::new(compiler), Api::Compatibility),
        probe,
    )
    .map_err(|error| error.to_string())
}

fn use_shaders(context: &mut Context, probe: &Probe) -> Attempt {
    let (program, mut logs) = (context.create_program(), String::new());
    for (stage, source) in probe.shaders() {
        let shader = context.create_shader(stage)?;
        context.set_shader_source(shader, source.to_owned())?;
        context.compile_shader(shader)?;
        context.attach_shader(program, shader)?;
        logs += &context.shader_log(shader)?;
    }
    context.link_program(program)?;
    logs += &context.program_log(program)?;
    context.use_program(program).map_err(|_| logs.into())
}

fn bind(context: &mut Context, texture: &Texture) -> Attempt {
    let (size, layout) = (texture.size.map(i32::from), (gl::RGBA, gl::UNSIGNED_BYTE));
    context.tex_image(gl::TEXTURE_2D, 0, gl::RGBA8, &size, layout, &texture.texels)?;
    let bound = Object::Bound(gl::TEXTURE_2D);
    for (name, value) in texture.parameters() {
        context.set_tex_parameter(bound, name, Values::Ints(&[value]))?;
    }
    if texture.mipmaps {
        context.generate_mipmap(bound)?;
    }
    Ok(())
}

fn run(context: &mut Context, probe: &Probe) -> Attempt<Vec<u8>> {
    use_shaders(context, probe)?;
    if let Some(texture) = &probe.texture {
        bind(context, texture)?;
    }
    let (size, mut pixels) = (i32::from(probe.size), vec![0; probe.bytes()]);
    if probe.vertex.is_none() {
        let (buffer, bound) = (
            context.generate(Kind::Buffer),
            Object::Bound(gl::SHADER_STORAGE_BUFFER),
        );
        context.bind_buffer_range(gl::SHADER_STORAGE_BUFFER, 0, buffer, None)?;
        context.buffer_data(bound, pixels.len() as isize, &pixels, gl::STATIC_READ)?;
        context.dispatch([size as u32, size as u32, 1])?;
        context.get_buffer_sub_data(bound, 0, pixels.len() as isize, &mut pixels)?;
        return Ok(pixels);
    }
    let [internal, format, ty] = probe.output.formats();
    let frame = Surface::new(context.device(), [size; 2], internal, None)?;
    context.set_surfaces(Some(&frame), Some(&frame));
    context.enable(gl::BLEND, None, probe.output == Output::Blended)?;
    context.blend_func(None, [gl::SRC_ALPHA; 2], [gl::ONE_MINUS_SRC_ALPHA; 2])?;
    context.draw(&Draw::arrays(gl::TRIANGLES, 0, probe.vertices.into()))?;
    context.read_pixels([0, 0, size, size], (format, ty), &mut pixels)?;
    Ok(pixels)
}
