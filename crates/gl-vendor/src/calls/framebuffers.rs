//! Framebuffers and renderbuffers: their attachments, and clearing, reading and copying them.

use gl_stack::Object::{self, Bound, Named};
use gl_stack::gl::*;
use gl_stack::{ClearValue, Result};

use super::{BOUND, NAMED, answer, object};
use crate::client::{Client, bad_enum, count, one_of, refuse};
use crate::memory::{In, Out};
use crate::table::Table;
use crate::winsys;

const DRAWN: Object = Bound(DRAW_FRAMEBUFFER);

fn attach_renderbuffer<const FORM: bool>(
    client: &mut Client,
    framebuffer: u32,
    point: u32,
    target: u32,
    name: u32,
) -> Result {
    one_of("a renderbuffer target", target, &[RENDERBUFFER])?;
    client.framebuffer_renderbuffer(object::<FORM>(framebuffer), point, name)
}

fn attach_layer<const FORM: bool>(
    client: &mut Client,
    framebuffer: u32,
    point: u32,
    name: u32,
    level: i32,
    layer: i32,
) -> Result {
    client.framebuffer_texture_layer(object::<FORM>(framebuffer), point, name, [level, layer])
}

fn attach_image(
    client: &mut Client,
    framebuffer: u32,
    (point, target): (u32, u32),
    name: u32,
    [level, layer]: [i32; 2],
    axes: usize,
) -> Result {
    let own_axes = match target {
        _ if name == 0 => axes,
        TEXTURE_1D => 1,
        TEXTURE_2D | TEXTURE_RECTANGLE | TEXTURE_2D_MULTISAMPLE => 2,
        TEXTURE_CUBE_MAP_POSITIVE_X..=TEXTURE_CUBE_MAP_NEGATIVE_Z => 2,
        TEXTURE_3D => 3,
        _ => client
            .tex_level_parameter(Bound(target), 0, TEXTURE_WIDTH)
            .map(|_| 0)?,
    };
    if own_axes != axes {
        let is_es = client.api() == gl_stack::Api::Es;
        let code = if is_es {
            INVALID_ENUM
        } else {
            INVALID_OPERATION
        };
        return refuse(
            code,
            format!("{} is not a target for this call", name_of(target)),
        );
    }
    client.framebuffer_texture(Bound(framebuffer), point, Some(target), name, level, layer)
}

fn attachment_parameter<const FORM: bool>(
    client: &mut Client,
    framebuffer: u32,
    point: u32,
    name: u32,
    value: Out<i32>,
) -> Result {
    answer(
        value,
        client.attachment_parameter(object::<FORM>(framebuffer), point, name)?,
    )
}

/// Keeping the contents is one way to leave them undefined.
fn invalidate<const FORM: bool>(
    client: &mut Client,
    framebuffer: u32,
    number: i32,
    points: In<u32>,
) -> Result {
    let framebuffer = object::<FORM>(framebuffer);
    client.framebuffer_status(framebuffer)?;
    points.slice(number)?.iter().try_for_each(|&point| {
        let point = match point {
            COLOR => BACK,
            DEPTH_STENCIL_ATTACHMENT => DEPTH_ATTACHMENT,
            _ => point,
        };
        let kind =
            client.attachment_parameter(framebuffer, point, FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE);
        kind.map(drop)
    })
}

/// A type that `glClearBuffer*` takes.
trait Clear: Copy {
    fn bits(self) -> u32;

    /// What it clears a buffer other than `GL_COLOR` to.
    fn other(self, buffer: u32) -> Option<ClearValue>;
}

impl Clear for f32 {
    fn bits(self) -> u32 {
        self.to_bits()
    }

    fn other(self, buffer: u32) -> Option<ClearValue> {
        (buffer == DEPTH).then_some(ClearValue::DepthStencil(Some(self), None))
    }
}

impl Clear for i32 {
    fn bits(self) -> u32 {
        self as u32
    }

    fn other(self, buffer: u32) -> Option<ClearValue> {
        (buffer == STENCIL).then_some(ClearValue::DepthStencil(None, Some(self)))
    }
}

impl Clear for u32 {
    fn bits(self) -> u32 {
        self
    }

    fn other(self, _: u32) -> Option<ClearValue> {
        None
    }
}

fn clear<T: Clear>(
    client: &mut Client,
    framebuffer: Object,
    buffer: u32,
    index: i32,
    value: In<T>,
) -> Result {
    if buffer == COLOR {
        let color = ClearValue::Color(index as u32, value.array()?.map(T::bits));
        return client.clear_buffer(framebuffer, color);
    }
    match value.slice(1)?[0].other(buffer) {
        Some(value) => clear_only_buffer(client, framebuffer, index, value),
        None => bad_enum("a buffer that this call clears", buffer),
    }
}

fn clear_both(
    client: &mut Client,
    framebuffer: Object,
    buffer: u32,
    index: i32,
    depth: f32,
    stencil: i32,
) -> Result {
    one_of("a buffer that this call clears", buffer, &[DEPTH_STENCIL])?;
    clear_only_buffer(
        client,
        framebuffer,
        index,
        ClearValue::DepthStencil(Some(depth), Some(stencil)),
    )
}

fn clear_only_buffer(
    client: &mut Client,
    framebuffer: Object,
    index: i32,
    value: ClearValue,
) -> Result {
    match index {
        0 => client.clear_buffer(framebuffer, value),
        _ => refuse(INVALID_VALUE, "there is one depth and one stencil buffer"),
    }
}

pub fn add(table: &mut Table) {
    table.glBindFramebuffer(|c, target, name| c.bind_framebuffer(target, name));
    table.glBindFramebufferEXT(|c, target, name| c.bind_framebuffer(target, name));
    table.glCheckFramebufferStatus(|c, target| c.framebuffer_status(Bound(target)));
    table.glCheckNamedFramebufferStatus(|c, name, target| {
        c.framebuffer_status(Bound(target))
            .and(c.framebuffer_status(Named(name)))
    });
    table.glFramebufferParameteri(|c, target, name, value| {
        c.set_framebuffer_parameter(Bound(target), name, value)
    });
    table.glNamedFramebufferParameteri(|c, framebuffer, name, value| {
        c.set_framebuffer_parameter(Named(framebuffer), name, value)
    });
    table.glGetFramebufferParameteriv(|c, target, name, value| {
        answer(value, c.framebuffer_parameter(Bound(target), name)?)
    });
    table.glGetNamedFramebufferParameteriv(|c, framebuffer, name, value| {
        answer(value, c.framebuffer_parameter(Named(framebuffer), name)?)
    });
    table.glDrawBuffer(|c, buffer| {
        // A later flush could not tell that the front buffer has been drawn to.
        if winsys::draws_to_front(c) {
            winsys::flush(c);
        }
        c.draw_buffers(DRAWN, &[buffer])
    });
    table.glDrawBuffers(|c, number, buffers| c.draw_buffers(DRAWN, &buffers.slice(number)?));
    table.glNamedFramebufferDrawBuffer(|c, name, buffer| c.draw_buffers(Named(name), &[buffer]));
    table.glNamedFramebufferDrawBuffers(|c, name, number, buffers| {
        c.draw_buffers(Named(name), &buffers.slice(number)?)
    });
    table.glReadBuffer(|c, buffer| c.read_buffer(Bound(READ_FRAMEBUFFER), buffer));
    table.glNamedFramebufferReadBuffer(|c, name, buffer| c.read_buffer(Named(name), buffer));
    add_attachments(table);
    add_renderbuffers(table);
    add_clears(table);
    add_transfers(table);
}

fn add_attachments(table: &mut Table) {
    table.glFramebufferRenderbuffer(attach_renderbuffer::<BOUND>);
    table.glNamedFramebufferRenderbuffer(attach_renderbuffer::<NAMED>);
    table.glFramebufferTextureLayer(attach_layer::<BOUND>);
    table.glNamedFramebufferTextureLayer(attach_layer::<NAMED>);
    table.glFramebufferTexture(|c, target, point, name, level| {
        c.framebuffer_layers(Bound(target), point, name, level)
    });
    table.glNamedFramebufferTexture(|c, framebuffer, point, name, level| {
        c.framebuffer_layers(Named(framebuffer), point, name, level)
    });
    table.glFramebufferTexture1D(|c, framebuffer, point, target, name, level| {
        attach_image(c, framebuffer, (point, target), name, [level, 0], 1)
    });
    table.glFramebufferTexture2D(|c, framebuffer, point, target, name, level| {
        attach_image(c, framebuffer, (point, target), name, [level, 0], 2)
    });
    table.glFramebufferTexture3D(|c, framebuffer, point, target, name, level, layer| {
        attach_image(c, framebuffer, (point, target), name, [level, layer], 3)
    });
    table.glGetFramebufferAttachmentParameteriv(attachment_parameter::<BOUND>);
    table.glGetNamedFramebufferAttachmentParameteriv(attachment_parameter::<NAMED>);
}

fn add_renderbuffers(table: &mut Table) {
    table.glBindRenderbuffer(|c, target, name| c.bind_renderbuffer(target, name));
    table.glBindRenderbufferEXT(|c, target, name| c.bind_renderbuffer(target, name));
    table.glRenderbufferStorage(|c, target, format, width, height| {
        c.renderbuffer_storage(Bound(target), 0, format, [width, height])
    });
    table.glNamedRenderbufferStorage(|c, name, format, width, height| {
        c.renderbuffer_storage(Named(name), 0, format, [width, height])
    });
    table.glRenderbufferStorageMultisample(|c, target, samples, format, width, height| {
        c.renderbuffer_storage(Bound(target), samples, format, [width, height])
    });
    table.glNamedRenderbufferStorageMultisample(|c, name, samples, format, width, height| {
        c.renderbuffer_storage(Named(name), samples, format, [width, height])
    });
    table.glGetRenderbufferParameteriv(|c, target, name, value| {
        answer(value, c.renderbuffer_parameter(Bound(target), name)?)
    });
    table.glGetNamedRenderbufferParameteriv(|c, renderbuffer, name, value| {
        answer(value, c.renderbuffer_parameter(Named(renderbuffer), name)?)
    });
}

fn add_clears(table: &mut Table) {
    table.glClear(|c, buffers| c.clear(buffers));
    table.glClearBufferfv(|c, buffer, index, value| clear(c, DRAWN, buffer, index, value));
    table.glClearBufferiv(|c, buffer, index, value| clear(c, DRAWN, buffer, index, value));
    table.glClearBufferuiv(|c, buffer, index, value| clear(c, DRAWN, buffer, index, value));
    table.glClearBufferfi(|c, buffer, index, depth, stencil| {
        clear_both(c, DRAWN, buffer, index, depth, stencil)
    });
    table.glClearNamedFramebufferfv(|c, name, buffer, index, value| {
        clear(c, Named(name), buffer, index, value)
    });
    table.glClearNamedFramebufferiv(|c, name, buffer, index, value| {
        clear(c, Named(name), buffer, index, value)
    });
    table.glClearNamedFramebufferuiv(|c, name, buffer, index, value| {
        clear(c, Named(name), buffer, index, value)
    });
    table.glClearNamedFramebufferfi(|c, name, buffer, index, depth, stencil| {
        clear_both(c, Named(name), buffer, index, depth, stencil)
    });
    table.glInvalidateFramebuffer(invalidate::<BOUND>);
    table.glDiscardFramebufferEXT(invalidate::<BOUND>);
    table.glInvalidateNamedFramebufferData(invalidate::<NAMED>);
    table.glInvalidateSubFramebuffer(|c, target, number, points, _, _, width, height| {
        count(width.min(height)).and(invalidate::<BOUND>(c, target, number, points))
    });
    table.glInvalidateNamedFramebufferSubData(|c, name, number, points, _, _, width, height| {
        count(width.min(height)).and(invalidate::<NAMED>(c, name, number, points))
    });
}

fn add_transfers(table: &mut Table) {
    table.glReadPixels(|c, x, y, width, height, format, ty, data| {
        c.read_pixels([x, y, width, height], (format, ty), &mut data.unbounded())
    });
    table.glReadnPixels(|c, x, y, width, height, format, ty, room, data| {
        c.read_pixels([x, y, width, height], (format, ty), &mut data.holding(room))
    });
    table.glBlitFramebuffer(|c, x0, y0, x1, y1, u0, v0, u1, v1, buffers, filter| {
        let from = (Bound(READ_FRAMEBUFFER), [x0, y0, x1, y1]);
        c.blit_framebuffer(from, (DRAWN, [u0, v0, u1, v1]), buffers, filter)
    });
    table.glBlitNamedFramebuffer(
        |c, from, to, x0, y0, x1, y1, u0, v0, u1, v1, buffers, filter| {
            let from = (Named(from), [x0, y0, x1, y1]);
            c.blit_framebuffer(from, (Named(to), [u0, v0, u1, v1]), buffers, filter)
        },
    );
}
