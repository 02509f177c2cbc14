//! `glGet*` for the context's own state.

use gl_stack::gl::*;
use gl_stack::{Result, State};

use super::{Answer, answer};
use crate::boundary::lock;
use crate::client::{Client, bad_enum, one_of, refuse};
use crate::memory::Out;
use crate::table::Table;
use crate::winsys::SharedDrawable;

fn is_double_buffered(client: &Client) -> bool {
    let has_two = |[draw, _]: &[SharedDrawable; 2]| lock(draw).format.is_double_buffered;
    let is_default = client.get(DRAW_FRAMEBUFFER_BINDING) == Ok(0.into());
    is_default && client.drawables.as_ref().is_some_and(has_two)
}

fn get<T: Answer>(client: &mut Client, name: u32, values: Out<T>) -> Result {
    let own = match name {
        CONTEXT_FLAGS => Some(client.flags),
        CONTEXT_ROBUST_ACCESS => Some((client.flags & CONTEXT_FLAG_ROBUST_ACCESS_BIT != 0).into()),
        RESET_NOTIFICATION_STRATEGY => Some(client.reset_strategy),
        DOUBLEBUFFER => Some(is_double_buffered(client).into()),
        _ => client.debug.get(name).or_else(|| client.lists.get(name)),
    };
    answer(
        values,
        own.map_or_else(|| client.get(name), |own| Ok(State::from(own)))?,
    )
}

fn get_indexed<T: Answer>(client: &mut Client, name: u32, index: u32, values: Out<T>) -> Result {
    answer(values, client.get_indexed(name, index)?)
}

fn indexed_string(client: &mut Client, name: u32, index: u32) -> Result<usize> {
    let strings = match name {
        EXTENSIONS => client.extensions(),
        SHADING_LANGUAGE_VERSION => client.language_versions().to_vec(),
        SPIR_V_EXTENSIONS => Vec::new(),
        _ => return bad_enum("a list of strings", name),
    };
    match strings.get(index as usize) {
        Some(string) => Ok(client.keep(string)),
        None => refuse(
            INVALID_VALUE,
            format!("there are {} strings", strings.len()),
        ),
    }
}

fn pointer(client: &mut Client, name: u32, value: Out<usize>) -> Result {
    value.put([match name {
        DEBUG_CALLBACK_FUNCTION => client
            .debug
            .callback
            .map_or(0, |callback| callback as usize),
        DEBUG_CALLBACK_USER_PARAM => client.debug.user_pointer,
        SELECTION_BUFFER_POINTER => client.result_buffers.get(&SELECT).map_or(0, Out::address),
        FEEDBACK_BUFFER_POINTER => client.result_buffers.get(&FEEDBACK).map_or(0, Out::address),
        _ => client.legacy_pointer(name)?,
    }])
}

fn precision(client: &mut Client, stage: u32, ty: u32, range: Out<i32>, bits: Out<i32>) -> Result {
    one_of(
        "a stage with precisions",
        stage,
        &[VERTEX_SHADER, FRAGMENT_SHADER],
    )?;
    let [low, high, precision] = client.precision_format(ty)?;
    bits.store(precision);
    range.put([low, high])
}

pub fn add(table: &mut Table) {
    table.glGetError(|c| Ok(c.error.take().unwrap_or(NO_ERROR)));
    table.glGetGraphicsResetStatus(|_| Ok(NO_ERROR));
    table.glGetBooleanv(get);
    table.glGetIntegerv(get);
    table.glGetInteger64v(get);
    table.glGetFloatv(get);
    table.glGetDoublev(get);
    table.glGetBooleani_v(get_indexed);
    table.glGetIntegeri_v(get_indexed);
    table.glGetInteger64i_v(get_indexed);
    table.glGetFloati_v(get_indexed);
    table.glGetDoublei_v(get_indexed);
    table.glGetString(|c, name| c.string(name).map(|string| c.keep(&string)));
    table.glGetStringi(indexed_string);
    table.glGetPointerv(pointer);
    table.glGetShaderPrecisionFormat(precision);
    table.glIsEnabled(|c, capability| c.is_enabled(capability, None));
    table.glIsEnabledi(|c, capability, index| c.is_enabled(capability, Some(index)));
}
