//! The bindings and parameters of textures and samplers.

use gl_stack::Object::{Bound, Named};
use gl_stack::gl::*;
use gl_stack::{Result, State, Values};

use super::{Answer, BOUND, Fraction, NAMED, Value, answer, each, object};
use crate::client::{Client, count};
use crate::memory::{In, Out};
use crate::table::Table;

/// What has parameters.
trait Owner {
    fn set(client: &mut Client, owner: u32, name: u32, values: Values) -> Result;
    fn get(client: &Client, owner: u32, name: u32) -> Result<State>;
}

struct Texture<const FORM: bool>;

impl<const FORM: bool> Owner for Texture<FORM> {
    fn set(client: &mut Client, texture: u32, name: u32, values: Values) -> Result {
        client.set_tex_parameter(object::<FORM>(texture), name, values)
    }

    fn get(client: &Client, texture: u32, name: u32) -> Result<State> {
        client.tex_parameter(object::<FORM>(texture), name)
    }
}

struct Sampler;

impl Owner for Sampler {
    fn set(client: &mut Client, sampler: u32, name: u32, values: Values) -> Result {
        client.set_sampler_parameter(sampler, name, values)
    }

    fn get(client: &Client, sampler: u32, name: u32) -> Result<State> {
        client.sampler_parameter(sampler, name)
    }
}

fn set<O: Owner, T: Value>(client: &mut Client, owner: u32, name: u32, value: T) -> Result {
    O::set(client, owner, name, T::values(&[value]))
}

fn set_vector<O: Owner, T: Value>(
    client: &mut Client,
    owner: u32,
    name: u32,
    values: In<T>,
) -> Result {
    O::set(
        client,
        owner,
        name,
        T::values(&values.slice(gl_stack::parameter_count(name))?),
    )
}

/// Without `I` in the call's name, the integers of a colour are fractions.
fn set_fractions<O: Owner>(client: &mut Client, owner: u32, name: u32, values: In<i32>) -> Result {
    if name != TEXTURE_BORDER_COLOR {
        return set_vector::<O, _>(client, owner, name, values);
    }
    let color = values.array::<4>()?.map(|value| value.fraction() as f32);
    O::set(client, owner, name, Values::Floats(&color))
}

fn get<O: Owner, T: Answer>(client: &mut Client, owner: u32, name: u32, values: Out<T>) -> Result {
    answer(values, O::get(client, owner, name)?)
}

/// With `I` in the call's name, a colour is given back as the bits that were stored.
fn get_bits<O: Owner, T: Answer>(
    client: &mut Client,
    owner: u32,
    name: u32,
    values: Out<T>,
) -> Result {
    match (name, O::get(client, owner, name)?) {
        (TEXTURE_BORDER_COLOR, color) => {
            let bits = |&number: &f64| (number as f32).to_bits();
            values.cast().put(color.numbers().iter().map(bits))
        }
        (_, state) => answer(values, state),
    }
}

fn level_parameter<const FORM: bool, T: Answer>(
    client: &mut Client,
    texture: u32,
    level: i32,
    name: u32,
    value: Out<T>,
) -> Result {
    answer(
        value,
        client.tex_level_parameter(object::<FORM>(texture), level, name)?,
    )
}

/// Binds each name, or with none 0, to the units from `first` on.
fn bind_several(
    first: u32,
    number: i32,
    names: In<u32>,
    mut bind: impl FnMut(u32, u32) -> Result,
) -> Result {
    each(count(number)?, |index| {
        bind(
            first.saturating_add(index as u32),
            names.get(index).unwrap_or(0),
        )
    })
}

fn bind_whole_image(client: &mut Client, unit: u32, name: u32) -> Result {
    let format = match name {
        0 => R8,
        _ => client.tex_level_parameter(Named(name), 0, TEXTURE_INTERNAL_FORMAT)?,
    };
    client.bind_image_texture(unit, name, 0, (true, 0), READ_WRITE, format)
}

pub fn add(table: &mut Table) {
    table.glActiveTexture(|c, unit| c.active_texture(unit));
    table.glBindTexture(|c, target, name| c.bind_texture(target, name));
    table.glBindTextureUnit(|c, unit, name| c.bind_texture_unit(unit, name));
    table.glBindSampler(|c, unit, name| c.bind_sampler(unit, name));
    table.glBindImageTexture(|c, unit, name, level, layered, layer, access, format| {
        c.bind_image_texture(unit, name, level, (layered, layer), access, format)
    });
    table.glBindTextures(|c, first, number, names| {
        bind_several(first, number, names, |unit, name| {
            c.bind_texture_unit(unit, name)
        })
    });
    table.glBindSamplers(|c, first, number, names| {
        bind_several(first, number, names, |unit, name| {
            c.bind_sampler(unit, name)
        })
    });
    table.glBindImageTextures(|c, first, number, names| {
        bind_several(first, number, names, |unit, name| {
            bind_whole_image(c, unit, name)
        })
    });
    table
        .glTexBuffer(|c, target, format, buffer| c.tex_buffer(Bound(target), format, buffer, None));
    table
        .glTextureBuffer(|c, name, format, buffer| c.tex_buffer(Named(name), format, buffer, None));
    table.glTexBufferRange(|c, target, format, buffer, offset, size| {
        c.tex_buffer(Bound(target), format, buffer, Some((offset, size)))
    });
    table.glTextureBufferRange(|c, name, format, buffer, offset, size| {
        c.tex_buffer(Named(name), format, buffer, Some((offset, size)))
    });
    table.glGetTexLevelParameteriv(level_parameter::<BOUND, _>);
    table.glGetTexLevelParameterfv(level_parameter::<BOUND, _>);
    table.glGetTextureLevelParameteriv(level_parameter::<NAMED, _>);
    table.glGetTextureLevelParameterfv(level_parameter::<NAMED, _>);
    add_parameters(table);
}

fn add_parameters(table: &mut Table) {
    table.glTexParameteri(set::<Texture<BOUND>, _>);
    table.glTexParameterf(set::<Texture<BOUND>, _>);
    table.glTexParameterfv(set_vector::<Texture<BOUND>, _>);
    table.glTexParameterIiv(set_vector::<Texture<BOUND>, _>);
    table.glTexParameterIuiv(set_vector::<Texture<BOUND>, _>);
    table.glTexParameteriv(set_fractions::<Texture<BOUND>>);
    table.glGetTexParameteriv(get::<Texture<BOUND>, _>);
    table.glGetTexParameterfv(get::<Texture<BOUND>, _>);
    table.glGetTexParameterIiv(get_bits::<Texture<BOUND>, _>);
    table.glGetTexParameterIuiv(get_bits::<Texture<BOUND>, _>);

    table.glTextureParameteri(set::<Texture<NAMED>, _>);
    table.glTextureParameterf(set::<Texture<NAMED>, _>);
    table.glTextureParameterfv(set_vector::<Texture<NAMED>, _>);
    table.glTextureParameterIiv(set_vector::<Texture<NAMED>, _>);
    table.glTextureParameterIuiv(set_vector::<Texture<NAMED>, _>);
    table.glTextureParameteriv(set_fractions::<Texture<NAMED>>);
    table.glGetTextureParameteriv(get::<Texture<NAMED>, _>);
    table.glGetTextureParameterfv(get::<Texture<NAMED>, _>);
    table.glGetTextureParameterIiv(get_bits::<Texture<NAMED>, _>);
    table.glGetTextureParameterIuiv(get_bits::<Texture<NAMED>, _>);

    table.glSamplerParameteri(set::<Sampler, _>);
    table.glSamplerParameterf(set::<Sampler, _>);
    table.glSamplerParameterfv(set_vector::<Sampler, _>);
    table.glSamplerParameterIiv(set_vector::<Sampler, _>);
    table.glSamplerParameterIuiv(set_vector::<Sampler, _>);
    table.glSamplerParameteriv(set_fractions::<Sampler>);
    table.glGetSamplerParameteriv(get::<Sampler, _>);
    table.glGetSamplerParameterfv(get::<Sampler, _>);
    table.glGetSamplerParameterIiv(get_bits::<Sampler, _>);
    table.glGetSamplerParameterIuiv(get_bits::<Sampler, _>);
}
