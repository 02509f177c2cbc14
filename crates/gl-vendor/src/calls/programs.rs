//! Shaders, programs and pipelines.

use gl_stack::Result;
use gl_stack::gl::*;

use super::{Answer, answer};
use crate::client::{Client, count, one_of, refuse};
use crate::debug::Message;
use crate::memory::{In, Out, check_copy};
use crate::table::Table;

fn set_source(
    client: &mut Client,
    shader: u32,
    number: i32,
    strings: In<In<u8>>,
    lengths: In<i32>,
) -> Result {
    client.shader_parameter(shader, SHADER_TYPE)?;
    let mut bytes = Vec::new();
    for (index, string) in strings.slice(number)?.iter().enumerate() {
        let part = string.string_bytes(lengths.get(index).unwrap_or(-1))?;
        // Clients often count the terminator, and drivers let them.
        check_copy(bytes.len() + part.len())?;
        bytes.extend(part.iter().take_while(|&&byte| byte != 0));
    }
    client.set_shader_source(shader, String::from_utf8_lossy(&bytes).into_owned())
}

fn report_failure(client: &mut Client, name: u32, log: String) {
    let cause = log.lines().next().unwrap_or_default();
    (client.device()).report_refusal(&format!("a shader or program was rejected: {cause}"));
    client.report(Message {
        source: DEBUG_SOURCE_SHADER_COMPILER,
        kind: DEBUG_TYPE_ERROR,
        id: name,
        severity: DEBUG_SEVERITY_HIGH,
        text: log,
    });
}

fn compile(client: &mut Client, shader: u32) -> Result {
    client.compile_shader(shader)?;
    if client.shader_parameter(shader, COMPILE_STATUS)? == FALSE {
        report_failure(client, shader, client.shader_log(shader)?);
    }
    Ok(())
}

fn link(client: &mut Client, program: u32) -> Result {
    client.link_program(program)?;
    if client.program_code(program).is_err() {
        report_failure(client, program, client.program_log(program)?);
    }
    Ok(())
}

fn create_shader_program(
    client: &mut Client,
    ty: u32,
    number: i32,
    strings: In<In<u8>>,
) -> Result<u32> {
    let source = strings.strings(number)?.concat();
    let (shader, program) = (client.create_shader(ty)?, client.create_program());
    client.set_shader_source(shader, source)?;
    compile(client, shader)?;
    client.set_program_parameter(program, PROGRAM_SEPARABLE, 1)?;
    client.attach_shader(program, shader)?;
    link(client, program)?;
    client.append_program_log(program, &client.shader_log(shader)?)?;
    client.detach_shader(program, shader)?;
    client.delete_shader(shader).map(|()| program)
}

fn specialize(
    client: &mut Client,
    shader: u32,
    entry: In<u8>,
    number: u32,
    ids: In<u32>,
    values: In<u32>,
) -> Result {
    let (ids, values) = (ids.slice(number as i32)?, values.slice(number as i32)?);
    check_copy(size_of_val(&*ids))?;
    let constants: Vec<_> = ids
        .iter()
        .zip(&*values)
        .map(|(&id, &bits)| (id, bits.into()))
        .collect();
    client.specialize_shader(shader, &entry.string()?, &constants)
}

fn attached(
    client: &mut Client,
    program: u32,
    room: i32,
    written: Out<i32>,
    shaders: Out<u32>,
) -> Result {
    shaders.put_some(client.attached_shaders(program)?, room, written)
}

pub fn add(table: &mut Table) {
    add_shaders(table);
    add_programs(table);
    add_pipelines(table);
    add_handles(table);
}

fn add_shaders(table: &mut Table) {
    table.glCreateShader(|c, ty| c.create_shader(ty));
    table.glDeleteShader(|c, shader| c.delete_shader(shader));
    table.glIsShader(|c, name| Ok(c.is_shader(name)));
    table.glShaderSource(set_source);
    table.glCompileShader(compile);
    table.glShaderBinary(|c, number, shaders, format, binary, length| {
        let (shaders, binary) = (shaders.slice(number)?, binary.slice(length)?);
        one_of("a binary format", format, &[SHADER_BINARY_FORMAT_SPIR_V])?;
        check_copy(binary.len())?;
        shaders
            .iter()
            .try_for_each(|&shader| c.set_shader_binary(shader, &binary))
    });
    table.glSpecializeShader(specialize);
    table.glReleaseShaderCompiler(|_| Ok(()));
    table.glGetShaderiv(|c, shader, name, value| answer(value, c.shader_parameter(shader, name)?));
    table.glGetShaderSource(|c, shader, room, written, text| {
        text.put_string(&c.shader_source(shader)?, room, written)
    });
    table.glGetShaderInfoLog(|c, shader, room, written, text| {
        text.put_string(&c.shader_log(shader)?, room, written)
    });
}

fn add_programs(table: &mut Table) {
    table.glCreateProgram(|c| Ok(c.create_program()));
    table.glCreateShaderProgramv(create_shader_program);
    table.glDeleteProgram(|c, program| c.delete_program(program));
    table.glIsProgram(|c, name| Ok(c.is_program(name)));
    table.glAttachShader(|c, program, shader| c.attach_shader(program, shader));
    table.glDetachShader(|c, program, shader| c.detach_shader(program, shader));
    table.glGetAttachedShaders(attached);
    table.glBindAttribLocation(|c, program, location, name| {
        c.bind_attribute_location(program, location, &name.string()?)
    });
    table.glBindFragDataLocation(|c, program, location, name| {
        c.bind_output_location(program, location, 0, &name.string()?)
    });
    table.glBindFragDataLocationIndexed(|c, program, location, index, name| {
        c.bind_output_location(program, location, index, &name.string()?)
    });
    table.glTransformFeedbackVaryings(|c, program, number, names, mode| {
        // The names are not read if their number is wrong.
        c.separates_feedback(number.max(0) as usize, mode)?;
        c.transform_feedback_varyings(program, names.strings(number)?, mode)
    });
    table.glProgramParameteri(|c, program, name, value| {
        c.set_program_parameter(program, name, value)
    });
    table.glLinkProgram(link);
    table.glValidateProgram(|c, program| c.validate_program(program));
    table.glUseProgram(|c, program| c.use_program(program));
    table.glGetProgramiv(|c, program, name, value| {
        answer(value, c.program_parameter(program, name)?)
    });
    table.glGetProgramInfoLog(|c, program, room, written, text| {
        text.put_string(&c.program_log(program)?, room, written)
    });
    table.glProgramBinary(|c, program, format, bytes, length| {
        c.set_program_binary(program, format, &bytes.slice(length)?)
    });
    table.glGetProgramBinary(|c, program, room, written, format, bytes| {
        written.store(0);
        let (own, binary) = c.program_binary(program)?;
        if binary.len() > count(room)? {
            return refuse(
                INVALID_OPERATION,
                format!("the binary has {} bytes", binary.len()),
            );
        }
        format.store(own);
        bytes.put_some(binary, room, written)
    });
}

fn add_pipelines(table: &mut Table) {
    table.glBindProgramPipeline(|c, pipeline| c.bind_program_pipeline(pipeline));
    table.glUseProgramStages(|c, pipeline, stages, program| {
        c.use_program_stages(pipeline, stages, program)
    });
    table.glActiveShaderProgram(|c, pipeline, program| c.active_shader_program(pipeline, program));
    table.glValidateProgramPipeline(|c, pipeline| c.validate_pipeline(pipeline));
    table.glGetProgramPipelineiv(|c, pipeline, name, value| {
        answer(value, c.pipeline_parameter(pipeline, name)?)
    });
    table.glGetProgramPipelineInfoLog(|c, pipeline, room, written, text| {
        text.put_string(&c.pipeline_log(pipeline)?, room, written)
    });
}

fn object_parameter<T: Answer>(
    client: &mut Client,
    object: u32,
    name: u32,
    value: Out<T>,
) -> Result {
    match (client.is_shader(object), name) {
        (true, OBJECT_TYPE_ARB) => answer(value, SHADER_OBJECT_ARB),
        (true, _) => answer(value, client.shader_parameter(object, name)?),
        (false, OBJECT_TYPE_ARB) if client.is_program(object) => answer(value, PROGRAM_OBJECT_ARB),
        (false, _) => answer(value, client.program_parameter(object, name)?),
    }
}

/// `ARB_shader_objects` has one set of calls for shaders and programs.
fn add_handles(table: &mut Table) {
    table.glDeleteObjectARB(|c, name| match c.is_shader(name) {
        true => c.delete_shader(name),
        false => c.delete_program(name),
    });
    table.glGetObjectParameterivARB(object_parameter);
    table.glGetObjectParameterfvARB(object_parameter);
    table.glGetHandleARB(|c, name| {
        one_of("a kind of object in use", name, &[PROGRAM_OBJECT_ARB])?;
        Ok(c.get(CURRENT_PROGRAM)?.numbers()[0] as u32)
    });
    table.glGetInfoLogARB(|c, name, room, written, text| {
        text.put_string(&c.shader_log(name).or(c.program_log(name))?, room, written)
    });
    table.glGetAttachedObjectsARB(attached);
}
