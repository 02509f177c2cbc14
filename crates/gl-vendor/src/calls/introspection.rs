//! What a program has: its uniforms, blocks, inputs, outputs and subroutines.

use gl_stack::gl::*;
use gl_stack::{Resource, Result};

use super::answer;
use crate::client::{Client, bad_enum, refuse};
use crate::memory::{In, Out, check_copy};
use crate::table::Table;

fn index_of(client: &mut Client, program: u32, interface: u32, name: In<u8>) -> Result<u32> {
    let index = client.resource_index(program, interface, &name.string()?)?;
    Ok(index.unwrap_or(INVALID_INDEX))
}

fn location(client: &mut Client, program: u32, interface: u32, name: In<u8>) -> Result<i32> {
    let location = client.resource_location(program, interface, &name.string()?)?;
    Ok(location.map_or(-1, |location| location as i32))
}

/// Which of a blend's two sources an output is.
fn source_index(client: &mut Client, program: u32, name: In<u8>) -> Result<i32> {
    if location(client, program, PROGRAM_OUTPUT, name)? < 0 {
        return Ok(-1);
    }
    let name = name.string()?;
    let variable = name.split_once('[').map_or(&*name, |(array, _)| array);
    let index = client.resource_index(program, PROGRAM_OUTPUT, variable)?;
    let output = client.resource(program, PROGRAM_OUTPUT, index.unwrap_or(INVALID_INDEX))?;
    Ok(output
        .property(LOCATION_INDEX)
        .map_or(-1, |values| values[0]))
}

fn name(
    client: &mut Client,
    program: u32,
    interface: u32,
    index: u32,
    room: i32,
    written: Out<i32>,
    text: Out<u8>,
) -> Result {
    text.put_string(
        &client.resource_name(program, interface, index)?,
        room,
        written,
    )
}

/// `glGetActiveUniform` and its like.
#[expect(clippy::too_many_arguments, reason = "GL has so many")]
fn describe<const INTERFACE: u32>(
    client: &mut Client,
    program: u32,
    index: u32,
    room: i32,
    written: Out<i32>,
    size: Out<i32>,
    ty: Out<u32>,
    text: Out<u8>,
) -> Result {
    let resource = client.resource(program, INTERFACE, index)?;
    text.put_string(&resource.name, room, written)?;
    size.put(resource.property(ARRAY_SIZE)?)?;
    ty.cast().put(resource.property(TYPE)?)
}

fn old_property(
    client: &Client,
    program: u32,
    interface: u32,
    index: u32,
    name: u32,
) -> Result<Vec<i32>> {
    let resource = client.resource(program, interface, index)?;
    resource.property(Resource::property_for(interface, name)?)
}

fn concatenated(parts: impl Iterator<Item = Result<Vec<i32>>>) -> Result<Vec<i32>> {
    let mut all = Vec::new();
    for part in parts {
        all.extend(part?);
        check_copy(size_of_val(&*all))?;
    }
    Ok(all)
}

fn subroutines(stage: u32) -> Result<u32> {
    Ok(Resource::subroutine_interfaces(stage)?[0])
}

fn subroutine_uniforms(stage: u32) -> Result<u32> {
    Ok(Resource::subroutine_interfaces(stage)?[1])
}

fn stage_parameter(
    client: &mut Client,
    program: u32,
    stage: u32,
    name: u32,
    value: Out<i32>,
) -> Result {
    let [functions, uniforms] = Resource::subroutine_interfaces(stage)?;
    let (interface, name) = match name {
        ACTIVE_SUBROUTINES => (functions, ACTIVE_RESOURCES),
        ACTIVE_SUBROUTINE_MAX_LENGTH => (functions, MAX_NAME_LENGTH),
        ACTIVE_SUBROUTINE_UNIFORMS => (uniforms, ACTIVE_RESOURCES),
        ACTIVE_SUBROUTINE_UNIFORM_MAX_LENGTH => (uniforms, MAX_NAME_LENGTH),
        ACTIVE_SUBROUTINE_UNIFORM_LOCATIONS => {
            let mut end = 0;
            for uniform in client.resources(program, uniforms)?.iter() {
                end = end.max(uniform.property(LOCATION)?[0] + uniform.property(ARRAY_SIZE)?[0]);
            }
            return value.put([end]);
        }
        _ => return bad_enum("a parameter of a stage", name),
    };
    answer(value, client.interface_parameter(program, interface, name)?)
}

pub fn add(table: &mut Table) {
    table.glGetProgramInterfaceiv(|c, program, interface, name, value| {
        answer(value, c.interface_parameter(program, interface, name)?)
    });
    table.glGetProgramResourceIndex(index_of);
    table.glGetProgramResourceName(name);
    table.glGetProgramResourceLocation(location);
    table.glGetProgramResourceLocationIndex(|c, program, interface, name| match interface {
        PROGRAM_OUTPUT => source_index(c, program, name),
        _ => bad_enum("the interface of outputs", interface),
    });
    table.glGetProgramResourceiv(
        |c, program, interface, index, number, names, room, written, values| {
            if number <= 0 {
                return refuse(INVALID_VALUE, "no property is asked for");
            }
            let resource = c.resource(program, interface, index)?;
            let found = concatenated(
                names
                    .slice(number)?
                    .iter()
                    .map(|&name| resource.property(name)),
            )?;
            values.put_some(found, room, written)
        },
    );
    add_older_queries(table);
    add_subroutines(table);
}

fn add_older_queries(table: &mut Table) {
    table.glGetUniformLocation(|c, program, name| location(c, program, UNIFORM, name));
    table.glGetAttribLocation(|c, program, name| location(c, program, PROGRAM_INPUT, name));
    table.glGetFragDataLocation(|c, program, name| location(c, program, PROGRAM_OUTPUT, name));
    table.glGetFragDataIndex(source_index);
    table.glGetActiveUniform(describe::<UNIFORM>);
    table.glGetActiveAttrib(describe::<PROGRAM_INPUT>);
    table.glGetTransformFeedbackVarying(describe::<TRANSFORM_FEEDBACK_VARYING>);
    table.glGetUniformBlockIndex(|c, program, name| index_of(c, program, UNIFORM_BLOCK, name));
    table.glGetUniformIndices(|c, program, number, names, indices| {
        let names = names.slice(number)?;
        check_copy(size_of_val(&*names))?;
        let found = names
            .iter()
            .map(|&name| index_of(c, program, UNIFORM, name));
        indices.put(found.collect::<Result<Vec<_>>>()?)
    });
    table.glGetActiveUniformName(|c, program, index, room, written, text| {
        name(c, program, UNIFORM, index, room, written, text)
    });
    table.glGetActiveUniformBlockName(|c, program, index, room, written, text| {
        name(c, program, UNIFORM_BLOCK, index, room, written, text)
    });
    table.glGetActiveUniformsiv(|c, program, number, indices, name, values| {
        let property = |&index: &u32| old_property(c, program, UNIFORM, index, name);
        values.put(concatenated(indices.slice(number)?.iter().map(property))?)
    });
    table.glGetActiveUniformBlockiv(|c, program, index, name, values| {
        values.put(old_property(c, program, UNIFORM_BLOCK, index, name)?)
    });
    table.glGetActiveAtomicCounterBufferiv(|c, program, index, name, values| {
        values.put(old_property(
            c,
            program,
            ATOMIC_COUNTER_BUFFER,
            index,
            name,
        )?)
    });
}

fn add_subroutines(table: &mut Table) {
    table.glGetProgramStageiv(stage_parameter);
    table.glGetSubroutineIndex(|c, program, stage, name| {
        index_of(c, program, subroutines(stage)?, name)
    });
    table.glGetSubroutineUniformLocation(|c, program, stage, name| {
        location(c, program, subroutine_uniforms(stage)?, name)
    });
    table.glGetActiveSubroutineName(|c, program, stage, index, room, written, text| {
        name(c, program, subroutines(stage)?, index, room, written, text)
    });
    table.glGetActiveSubroutineUniformName(|c, program, stage, index, room, written, text| {
        name(
            c,
            program,
            subroutine_uniforms(stage)?,
            index,
            room,
            written,
            text,
        )
    });
    table.glGetActiveSubroutineUniformiv(|c, program, stage, index, name, values| {
        let name = match name {
            UNIFORM_SIZE => ARRAY_SIZE,
            UNIFORM_NAME_LENGTH => NAME_LENGTH,
            NUM_COMPATIBLE_SUBROUTINES | COMPATIBLE_SUBROUTINES => name,
            _ => return bad_enum("a property of a subroutine uniform", name),
        };
        values.put(
            c.resource(program, subroutine_uniforms(stage)?, index)?
                .property(name)?,
        )
    });
}
