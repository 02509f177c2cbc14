//! GL's calls outside the draw path: what they do, and that a refused one gives the error that the
//! specification names and changes nothing.

mod bounds;
mod buffers;
mod framebuffers;
mod programs;
mod reuse;
mod stages;
mod state;
mod textures;

use std::fmt::Debug;

use gl_stack::gl::*;
use gl_stack::{Api, Context, Kind, Object, Result, Surface};

/// A context that draws to 4 by 4 pixels with depth and stencil, and has a vertex array object.
fn context(api: Api) -> Context {
    let device = gl_stack::Device::new(driver::Compiler::new(Default::default()));
    let mut context = Context::new(&device, api);
    let surface = Surface::new(&device, [4, 4], RGBA8, Some(DEPTH24_STENCIL8)).unwrap();
    context.set_surfaces(Some(&surface), Some(&surface));
    let array = context.create(Kind::VertexArray);
    context.bind_vertex_array(array).unwrap();
    context
}

fn numbers(context: &Context, name: u32) -> Vec<f64> {
    context.get(name).unwrap().numbers().to_vec()
}

/// All that `glGet*` and the queries of the bound objects can tell.
fn snapshot(context: &mut Context) -> Vec<String> {
    let mut all = Vec::new();
    let ranges = [
        0x0b00..0x0e00,
        0x8000..0x8100,
        0x84e0..0x8520,
        0x8800..0x8a40,
        0x8b80..0x8f40,
    ];
    for name in ranges
        .into_iter()
        .flatten()
        .filter(|&name| name != TIMESTAMP)
    {
        all.extend(
            context
                .get(name)
                .map(|state| format!("{name:#x}: {state:?}")),
        );
    }
    let texture = Object::Bound(TEXTURE_2D);
    for name in [
        TEXTURE_MIN_FILTER,
        TEXTURE_WRAP_S,
        TEXTURE_BASE_LEVEL,
        TEXTURE_SWIZZLE_RGBA,
        TEXTURE_IMMUTABLE_FORMAT,
    ] {
        all.push(format!("{:?}", context.tex_parameter(texture, name)));
    }
    for name in [TEXTURE_WIDTH, TEXTURE_HEIGHT, TEXTURE_INTERNAL_FORMAT] {
        all.push(format!(
            "{:?}",
            context.tex_level_parameter(texture, 0, name)
        ));
    }
    for name in [BUFFER_SIZE, BUFFER_USAGE, BUFFER_MAPPED] {
        all.push(format!(
            "{:?}",
            context.buffer_parameter(Object::Bound(ARRAY_BUFFER), name)
        ));
    }
    let (mut texels, mut pixels) = (vec![0u8; 64], vec![0u8; 64]);
    _ = context.get_tex_image(texture, 0, (RGBA, UNSIGNED_BYTE), &mut texels);
    _ = context.read_pixels([0, 0, 4, 4], (RGBA, UNSIGNED_BYTE), &mut pixels);
    let bytes = contents::<u8>(context, Object::Bound(ARRAY_BUFFER));
    all.push(format!("{texels:?} {pixels:?} {bytes:?}"));
    all
}

#[track_caller]
fn refused<T: Debug>(
    context: &mut Context,
    code: u32,
    call: impl FnOnce(&mut Context) -> Result<T>,
) {
    let before = snapshot(context);
    let error = call(context).unwrap_err();
    assert_eq!(name_of(error.code), name_of(code), "{error}");
    pretty_assertions::assert_eq!(snapshot(context), before);
}

trait Plain: zerocopy::IntoBytes + zerocopy::FromBytes + zerocopy::Immutable + Default + Copy {}
impl<T: zerocopy::IntoBytes + zerocopy::FromBytes + zerocopy::Immutable + Default + Copy> Plain
    for T
{
}

/// A new buffer, which stays bound to the target.
fn buffer<T: Plain>(context: &mut Context, target: u32, data: &[T]) -> u32 {
    let name = context.generate(Kind::Buffer);
    context.bind_buffer(target, name).unwrap();
    let size = size_of_val(data) as isize;
    context
        .buffer_data(Object::Named(name), size, &data.to_vec(), STATIC_DRAW)
        .unwrap();
    name
}

fn contents<T: Plain>(context: &Context, buffer: Object) -> Result<Vec<T>> {
    let size = context.buffer_parameter(buffer, BUFFER_SIZE)?;
    let mut values = vec![T::default(); size as usize / size_of::<T>()];
    context.get_buffer_sub_data(buffer, 0, size as isize, &mut values)?;
    Ok(values)
}

/// A program with compiled shaders that is not linked yet.
fn unlinked(context: &mut Context, shaders: &[(u32, &str)]) -> Result<u32> {
    let program = context.create_program();
    let profile = if context.api() == Api::Core {
        "core"
    } else {
        "compatibility"
    };
    for &(ty, text) in shaders {
        let shader = context.create_shader(ty)?;
        context.set_shader_source(shader, format!("#version 430 {profile}\n{text}"))?;
        context.compile_shader(shader)?;
        assert_eq!(
            context.shader_parameter(shader, COMPILE_STATUS)?,
            TRUE,
            "{}",
            context.shader_log(shader)?
        );
        context.attach_shader(program, shader)?;
    }
    Ok(program)
}

fn link_and_use(context: &mut Context, program: u32) -> Result<u32> {
    context.link_program(program)?;
    assert_eq!(context.program_log(program)?, "");
    context.use_program(program).map(|()| program)
}

fn program(context: &mut Context, shaders: &[(u32, &str)]) -> Result<u32> {
    let program = unlinked(context, shaders)?;
    link_and_use(context, program)
}

fn pixel(context: &mut Context, x: i32, y: i32) -> Result<[u8; 4]> {
    let mut pixels = vec![[0; 4]];
    context.read_pixels([x, y, 1, 1], (RGBA, UNSIGNED_BYTE), &mut pixels)?;
    Ok(pixels[0])
}

/// Covers the viewport in a compatibility context.
fn cover(context: &mut Context, color: [f64; 4], z: f64) -> Result {
    use gl_stack::VertexArraySlot::{Color, Position};
    context.set_current_attribute(Color, color)?;
    context.begin(TRIANGLES)?;
    for [x, y] in [[-1.0, -1.0], [3.0, -1.0], [-1.0, 3.0]] {
        context.set_current_attribute(Position, [x, y, z, 1.0])?;
    }
    context.end()
}
