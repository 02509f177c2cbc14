//! Queries, fences and barriers. Every call is complete when it returns, so nothing ever waits.

use gl_stack::Object::{self, Bound, Named};
use gl_stack::gl::*;
use gl_stack::{Kind, Result};

use super::Answer;
use crate::client::{Client, bad_enum, one_of, refuse};
use crate::memory::Out;
use crate::table::Table;

fn query_object<T: Answer>(client: &mut Client, query: u32, name: u32, value: Out<T>) -> Result {
    if client.get(QUERY_BUFFER_BINDING)?.numbers() != [0.0] {
        return to_buffer::<T>(
            client,
            query,
            Bound(QUERY_BUFFER),
            name,
            value.address() as isize,
        );
    }
    let result = client.query_parameter(query, name)?;
    value.put([T::new(result as f64, result as i64)])
}

/// Stores a result in as many bytes as a `T` has.
fn to_buffer<T>(
    client: &mut Client,
    query: u32,
    buffer: Object,
    name: u32,
    offset: isize,
) -> Result {
    let size = size_of::<T>();
    let result = client
        .query_parameter(query, name)?
        .min(u64::MAX >> (64 - 8 * size));
    client.store_in_buffer(buffer, offset, &result.to_le_bytes()[..size])
}

fn to_named_buffer<T>(
    client: &mut Client,
    query: u32,
    buffer: u32,
    name: u32,
    offset: isize,
) -> Result {
    to_buffer::<T>(client, query, Named(buffer), name, offset)
}

fn query_target(
    client: &mut Client,
    target: u32,
    index: u32,
    name: u32,
    value: Out<i32>,
) -> Result {
    let current = match target {
        TIMESTAMP => 0,
        _ => client.current_query(target, index)?,
    };
    match name {
        CURRENT_QUERY => value.put([current as i32]),
        QUERY_COUNTER_BITS => value.put([64]),
        _ => bad_enum("a parameter of a query target", name),
    }
}

pub fn is_fence(client: &Client, fence: usize) -> bool {
    u32::try_from(fence).is_ok_and(|name| client.is(Kind::Fence, name))
}

/// Checks a fence, and flags that may have just the bits of `allowed`.
fn check_fence(client: &Client, fence: usize, flags: u32, allowed: u32) -> Result {
    match is_fence(client, fence) {
        true => check_flags(flags, allowed),
        false => refuse(INVALID_VALUE, format!("{fence:#x} is not a fence")),
    }
}

fn check_flags(flags: u32, allowed: u32) -> Result {
    match flags & !allowed {
        0 => Ok(()),
        unknown => refuse(INVALID_VALUE, format!("the flags {unknown:#x} are unknown")),
    }
}

fn barrier(_: &mut Client, bits: u32) -> Result {
    check_flags(
        bits,
        if bits == ALL_BARRIER_BITS {
            bits
        } else {
            0xffef
        },
    )
}

/// Every call is complete when it returns, but a window shows nothing until it is told to.
fn flush(client: &mut Client) -> Result {
    crate::winsys::flush(client);
    Ok(())
}

pub fn add(table: &mut Table) {
    table.glBeginQuery(|c, target, name| c.begin_query(target, name));
    table.glBeginQueryIndexed(|c, target, index, name| c.begin_query_indexed(target, index, name));
    table.glEndQuery(|c, target| c.end_query(target));
    table.glEndQueryIndexed(|c, target, index| c.end_query_indexed(target, index));
    table.glQueryCounter(|c, name, target| c.query_counter(name, target));
    table.glGetQueryiv(|c, target, name, value| query_target(c, target, 0, name, value));
    table.glGetQueryIndexediv(query_target);
    table.glGetQueryObjectiv(query_object);
    table.glGetQueryObjectuiv(query_object);
    table.glGetQueryObjecti64v(query_object);
    table.glGetQueryObjectui64v(query_object);
    table.glGetQueryBufferObjectiv(to_named_buffer::<i32>);
    table.glGetQueryBufferObjectuiv(to_named_buffer::<u32>);
    table.glGetQueryBufferObjecti64v(to_named_buffer::<i64>);
    table.glGetQueryBufferObjectui64v(to_named_buffer::<u64>);
    table.glBeginConditionalRender(|c, query, mode| c.begin_conditional_render(query, mode));
    table.glEndConditionalRender(|c| c.end_conditional_render());

    table.glFlush(flush);
    table.glFinish(|c| c.finish().and(flush(c)));
    table.glTextureBarrier(|_| Ok(()));
    table.glMemoryBarrier(barrier);
    table.glMemoryBarrierByRegion(|_, bits| {
        let own = ATOMIC_COUNTER_BARRIER_BIT
            | FRAMEBUFFER_BARRIER_BIT
            | SHADER_IMAGE_ACCESS_BARRIER_BIT
            | SHADER_STORAGE_BARRIER_BIT
            | TEXTURE_FETCH_BARRIER_BIT
            | UNIFORM_BARRIER_BIT;
        check_flags(bits, if bits == ALL_BARRIER_BITS { bits } else { own })
    });
    add_fences(table);
}

fn add_fences(table: &mut Table) {
    table.glFenceSync(|c, condition, flags| {
        one_of("a condition", condition, &[SYNC_GPU_COMMANDS_COMPLETE])?;
        check_flags(flags, 0)?;
        Ok(c.create(Kind::Fence) as usize)
    });
    table.glIsSync(|c, fence| Ok(is_fence(c, fence)));
    table.glDeleteSync(|c, fence| match fence {
        0 => Ok(()),
        _ => check_fence(c, fence, 0, 0).and_then(|()| c.delete(Kind::Fence, fence as u32)),
    });
    table.glClientWaitSync(|c, fence, flags, _| {
        check_fence(c, fence, flags, SYNC_FLUSH_COMMANDS_BIT)?;
        c.finish().map(|()| ALREADY_SIGNALED)
    });
    table.glWaitSync(|c, fence, flags, timeout| match timeout {
        u64::MAX => check_fence(c, fence, flags, 0),
        _ => refuse(INVALID_VALUE, "the timeout is not GL_TIMEOUT_IGNORED"),
    });
    table.glGetSynciv(|c, fence, name, room, written, values| {
        check_fence(c, fence, 0, 0)?;
        c.finish()?;
        let value = match name {
            OBJECT_TYPE => SYNC_FENCE,
            SYNC_STATUS => SIGNALED,
            SYNC_CONDITION => SYNC_GPU_COMMANDS_COMPLETE,
            SYNC_FLAGS => 0,
            _ => return bad_enum("a parameter of a fence", name),
        };
        values.put_some(vec![value as i32], room, written)
    });
}
