//! Commands that choose the framebuffer.

use gl_stack::gl::{self, DRAW_FRAMEBUFFER as DRAW, FRAMEBUFFER as BOTH, READ_FRAMEBUFFER as READ};
use gl_stack::{Kind, Object};

use super::{Arguments, Form};
use crate::Role;
use crate::run::{Runner, Step, wrong};

pub(super) const FORMS: &[Form] = &[
    ("fb tex 2d %8i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %7i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %6i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %5i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %4i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %3i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %2i", |r, a| textures(r, BOTH, a)),
    ("fb tex 2d %i", |r, a| textures(r, BOTH, a)),
    ("fb draw tex 2d %i", |r, a| textures(r, DRAW, a)),
    ("fb read tex 2d %i", |r, a| textures(r, READ, a)),
    ("fb tex layered %i", layered),
    ("fb tex slice %w %3i", |r, a| slice(r, BOTH, a)),
    ("fb draw tex slice %w %3i", |r, a| slice(r, DRAW, a)),
    ("fb read tex slice %w %3i", |r, a| slice(r, READ, a)),
    ("fb ms %e %3i", |r, a| multisample(r, BOTH, a)),
    ("fb draw ms %e %3i", |r, a| multisample(r, DRAW, a)),
    ("fb depth %i", |r, a| attach(r, gl::DEPTH_ATTACHMENT, a)),
    ("fb stencil %i", |r, a| attach(r, gl::STENCIL_ATTACHMENT, a)),
    ("fb winsys", |r, _| {
        bind(r, BOTH, 0, r.test.requirements.size)
    }),
    ("fb draw winsys", |r, _| {
        bind(r, DRAW, 0, r.test.requirements.size)
    }),
    ("fb read winsys", |r, _| {
        bind(r, READ, 0, r.test.requirements.size)
    }),
    ("blit color nearest", |r, _| {
        blit(r, gl::COLOR_BUFFER_BIT, gl::NEAREST)
    }),
    ("blit color linear", |r, _| {
        blit(r, gl::COLOR_BUFFER_BIT, gl::LINEAR)
    }),
    ("blit depth nearest", |r, _| {
        blit(r, gl::DEPTH_BUFFER_BIT, gl::NEAREST)
    }),
];

/// The viewport stays as it is.
fn bind(runner: &mut Runner, target: u32, framebuffer: u32, size: [i32; 2]) -> Step {
    let status = runner.gl.framebuffer_status(Object::Named(framebuffer))?;
    if status != gl::FRAMEBUFFER_COMPLETE {
        return Err(wrong(format!(
            "the framebuffer's status is {}",
            gl::name_of(status)
        )));
    }
    runner.draw_size = if target == READ {
        runner.draw_size
    } else {
        size
    };
    runner.read_size = if target == DRAW {
        runner.read_size
    } else {
        size
    };
    Ok(runner.gl.bind_framebuffer(target, framebuffer)?)
}

fn attach(runner: &mut Runner, point: u32, arguments: &Arguments) -> Step {
    let (texture, _) = runner.writable_texture(arguments.uint(0), Role::Depth)?;
    let (framebuffer, target) = (Object::Bound(DRAW), Some(gl::TEXTURE_2D));
    Ok((runner.gl).framebuffer_texture(framebuffer, point, target, texture, 0, 0)?)
}

fn textures(runner: &mut Runner, target: u32, arguments: &Arguments) -> Step {
    let (framebuffer, mut size) = (runner.gl.create(Kind::Framebuffer), [0; 2]);
    let mut points: Vec<_> = (gl::COLOR_ATTACHMENT0..)
        .take(arguments.numbers.len())
        .collect();
    for (index, point) in points.iter_mut().enumerate() {
        if arguments.int(index) == -1 {
            *point = gl::NONE;
            continue;
        }
        let texture;
        (texture, size) = runner.writable_texture(arguments.uint(index), Role::Color)?;
        runner.gl.framebuffer_texture(
            Object::Named(framebuffer),
            *point,
            Some(gl::TEXTURE_2D),
            texture,
            0,
            0,
        )?;
    }
    runner
        .gl
        .draw_buffers(Object::Named(framebuffer), &points)?;
    bind(runner, target, framebuffer, size)
}

fn layered(runner: &mut Runner, arguments: &Arguments) -> Step {
    let framebuffer = runner.gl.create(Kind::Framebuffer);
    let (texture, size) = runner.writable_texture(arguments.uint(0), Role::Color)?;
    runner.gl.framebuffer_layers(
        Object::Named(framebuffer),
        gl::COLOR_ATTACHMENT0,
        texture,
        0,
    )?;
    bind(runner, BOTH, framebuffer, size)
}

fn slice(runner: &mut Runner, target: u32, arguments: &Arguments) -> Step {
    let (framebuffer, [level, layer]) = (runner.gl.create(Kind::Framebuffer), arguments.ints(1));
    let (texture, size) = runner.writable_texture(arguments.uint(0), Role::Color)?;
    runner.gl.framebuffer_texture(
        Object::Named(framebuffer),
        gl::COLOR_ATTACHMENT0,
        None,
        texture,
        level,
        layer,
    )?;
    bind(
        runner,
        target,
        framebuffer,
        size.map(|extent| (extent >> level).max(1)),
    )
}

fn multisample(runner: &mut Runner, target: u32, arguments: &Arguments) -> Step {
    let [width, height, samples] = arguments.ints(1);
    runner
        .budget
        .spend_texels("framebuffer", &[width, height, samples.max(1)])?;
    let (framebuffer, renderbuffer) = (
        runner.gl.create(Kind::Framebuffer),
        runner.gl.create(Kind::Renderbuffer),
    );
    runner.gl.renderbuffer_storage(
        Object::Named(renderbuffer),
        samples,
        arguments.uint(0),
        [width, height],
    )?;
    runner.gl.framebuffer_renderbuffer(
        Object::Named(framebuffer),
        gl::COLOR_ATTACHMENT0,
        renderbuffer,
    )?;
    let name = "the multisample buffer".to_owned();
    runner.add_target(Kind::Renderbuffer, renderbuffer, name, Role::Color);
    bind(runner, target, framebuffer, [width, height])
}

fn blit(runner: &mut Runner, buffers: u32, filter: u32) -> Step {
    runner.has_drawn = true;
    let end = |target, [width, height]: [i32; 2]| (Object::Bound(target), [0, 0, width, height]);
    runner.gl.blit_framebuffer(
        end(READ, runner.read_size),
        end(DRAW, runner.draw_size),
        buffers,
        filter,
    )?;
    runner.note_results()
}
