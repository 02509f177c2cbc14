//! Commands that give textures, buffers and arrays the contents that a program had in them.

use gl_stack::{Kind, Object, Offset, gl};
use sim_device::{Command, Queue, Transfer};

use super::{Arguments, Form, texture};
use crate::packed::unpack;
use crate::run::{Runner, Step, wrong};
use crate::vertex_data::Column;

pub(super) const FORMS: &[Form] = &[
    ("texels %2i %w", texels),
    ("texture buffer %i %e %i %w", buffer_texture),
    ("ssbo %i data %w", |r, a| {
        let buffer = r.buffers.get(&(gl::SHADER_STORAGE_BUFFER, a.uint(0)));
        let missing = || wrong(format!("there is no ssbo {}", a.uint(0)));
        let buffer = Object::Named(*buffer.ok_or_else(missing)?);
        let size = r.gl.buffer_parameter(buffer, gl::BUFFER_SIZE)? as isize;
        Ok(r.gl.buffer_sub_data(buffer, 0, size, &unpack(&a.words[0], size as usize)?)?)
    }),
    ("instance data %w %i %r", |r, a| {
        let column = Column::with_words(&a.words[0], &a.words[1..]).map_err(wrong)?;
        r.gl.bind_vertex_array(r.data_array)?;
        let program = r.vertex_program()?;
        column.bind(&mut r.gl, program, a.uint(0))
    }),
];

/// `texels UNIT LEVEL DATA`.
fn texels(runner: &mut Runner, arguments: &Arguments) -> Step {
    let ((texture, _), level) = (runner.texture(arguments.uint(0))?, arguments.uint(1));
    let levels = runner.gl.images_of(Kind::Texture, texture);
    let image = (levels.get(level as usize))
        .ok_or_else(|| wrong(format!("the texture has no level {level}")))?;
    let transfer = Transfer::raw(image.id(), image.shape(), image.shape().whole());
    let bytes = unpack(&arguments.words[0], transfer.extent().end)?;
    Ok(Queue::new(runner.gl.device().clone()).write(&Command::WriteImage(transfer), &bytes)?)
}

/// `texture buffer UNIT FORMAT BYTES DATA`.
fn buffer_texture(runner: &mut Runner, arguments: &Arguments) -> Step {
    let (size, buffer) = (arguments.int(2), runner.gl.create(Kind::Buffer));
    texture::make(runner, arguments.uint(0), gl::TEXTURE_BUFFER, &[size / 16])?;
    let name = Object::Named(buffer);
    (runner.gl).buffer_data(name, size as isize, &Offset(0), gl::STATIC_DRAW)?;
    let bytes = unpack(&arguments.words[0], size as usize)?;
    runner.gl.buffer_sub_data(name, 0, size as isize, &bytes)?;
    let texture = Object::Bound(gl::TEXTURE_BUFFER);
    Ok((runner.gl).tex_buffer(texture, arguments.uint(1), buffer, None)?)
}
