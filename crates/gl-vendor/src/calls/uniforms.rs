//! Setting and reading uniforms.

use gl_stack::gl::*;
use gl_stack::{Result, UniformShape};

use super::{Answer, Value, answer};
use crate::client::{Client, refuse};
use crate::memory::{In, Out};
use crate::table::Table;

fn vector<T: Value>(
    client: &mut Client,
    program: Option<u32>,
    location: i32,
    values: &[T],
) -> Result {
    let shape = UniformShape {
        columns: 1,
        rows: values.len() as u8,
        transpose: false,
    };
    client.set_uniform(program, location, shape, T::values(values))
}

fn array<T: Value>(
    client: &mut Client,
    program: Option<u32>,
    location: i32,
    number: i32,
    ([columns, rows], transpose): ([u8; 2], bool),
    values: In<T>,
) -> Result {
    let shape = UniformShape {
        columns,
        rows,
        transpose,
    };
    let values = values.elements(number, (columns * rows).into())?;
    client.set_uniform(program, location, shape, T::values(&values))
}

fn vectors<T: Value, const N: u8>(
    client: &mut Client,
    location: i32,
    number: i32,
    values: In<T>,
) -> Result {
    array(client, None, location, number, ([1, N], false), values)
}

fn program_vectors<T: Value, const N: u8>(
    client: &mut Client,
    program: u32,
    location: i32,
    number: i32,
    values: In<T>,
) -> Result {
    array(
        client,
        Some(program),
        location,
        number,
        ([1, N], false),
        values,
    )
}

fn matrices<T: Value, const COLUMNS: u8, const ROWS: u8>(
    client: &mut Client,
    location: i32,
    number: i32,
    transpose: bool,
    values: In<T>,
) -> Result {
    array(
        client,
        None,
        location,
        number,
        ([COLUMNS, ROWS], transpose),
        values,
    )
}

fn program_matrices<T: Value, const COLUMNS: u8, const ROWS: u8>(
    client: &mut Client,
    program: u32,
    location: i32,
    number: i32,
    transpose: bool,
    values: In<T>,
) -> Result {
    let shape = ([COLUMNS, ROWS], transpose);
    array(client, Some(program), location, number, shape, values)
}

fn get<T: Answer>(client: &mut Client, program: u32, location: i32, values: Out<T>) -> Result {
    answer(values, client.uniform(program, location)?)
}

fn get_bounded<T: Answer>(
    client: &mut Client,
    program: u32,
    location: i32,
    room: i32,
    values: Out<T>,
) -> Result {
    let state = client.uniform(program, location)?;
    check_room::<T>(state.numbers().len(), room)?;
    answer(values, state)
}

fn check_room<T>(count: usize, room: i32) -> Result {
    match (count * size_of::<T>()) as i32 {
        needed if needed > room => refuse(INVALID_OPERATION, format!("it needs {needed} bytes")),
        _ => Ok(()),
    }
}

fn get_longs<T: Copy>(
    client: &mut Client,
    (program, location): (u32, i32),
    room: i32,
    values: Out<T>,
    cast: fn(i64) -> T,
) -> Result {
    let longs = client.uniform_longs(program, location)?;
    check_room::<T>(longs.len(), room)?;
    values.put(longs.into_iter().map(cast))
}

pub fn add(table: &mut Table) {
    table.glUniformBlockBinding(|c, program, block, binding| {
        c.set_block_binding(program, UNIFORM_BLOCK, block, binding)
    });
    table.glShaderStorageBlockBinding(|c, program, block, binding| {
        c.set_block_binding(program, SHADER_STORAGE_BLOCK, block, binding)
    });
    table.glUniformSubroutinesuiv(|c, stage, number, functions| {
        c.set_subroutines(stage, &functions.slice(number)?)
    });
    table.glGetUniformSubroutineuiv(|c, stage, location, value| {
        match c.subroutines(stage)?.get(location as usize) {
            Some(&function) => value.put([function]),
            None => refuse(
                INVALID_VALUE,
                format!("no subroutine uniform is at {location}"),
            ),
        }
    });
    table.glGetUniformfv(get);
    table.glGetnUniformfv(get_bounded);
    table.glGetUniformdv(get);
    table.glGetnUniformdv(get_bounded);
    table.glGetUniformiv(get);
    table.glGetnUniformiv(get_bounded);
    table.glGetUniformuiv(get);
    table.glGetnUniformuiv(get_bounded);
    add_vectors(table);
    add_program_vectors(table);
    add_matrices(table);
    add_longs(table);
}

fn add_longs(table: &mut Table) {
    table
        .glGetUniformi64vARB(|c, name, at, out| get_longs(c, (name, at), i32::MAX, out, i64::from));
    table.glGetUniformui64vARB(|c, name, at, out| {
        get_longs(c, (name, at), i32::MAX, out, i64::cast_unsigned)
    });
    table.glGetnUniformi64vARB(|c, name, at, room, out| {
        get_longs(c, (name, at), room, out, i64::from)
    });
    table.glGetnUniformui64vARB(|c, name, at, room, out| {
        get_longs(c, (name, at), room, out, i64::cast_unsigned)
    });
    table.glUniform1i64ARB(|c, at, x| vector(c, None, at, &[x]));
    table.glUniform1i64vARB(vectors::<_, 1>);
    table.glProgramUniform1i64ARB(|c, name, at, x| vector(c, Some(name), at, &[x]));
    table.glProgramUniform1i64vARB(program_vectors::<_, 1>);
    table.glUniform2i64ARB(|c, at, x, y| vector(c, None, at, &[x, y]));
    table.glUniform2i64vARB(vectors::<_, 2>);
    table.glProgramUniform2i64ARB(|c, name, at, x, y| vector(c, Some(name), at, &[x, y]));
    table.glProgramUniform2i64vARB(program_vectors::<_, 2>);
    table.glUniform3i64ARB(|c, at, x, y, z| vector(c, None, at, &[x, y, z]));
    table.glUniform3i64vARB(vectors::<_, 3>);
    table.glProgramUniform3i64ARB(|c, name, at, x, y, z| vector(c, Some(name), at, &[x, y, z]));
    table.glProgramUniform3i64vARB(program_vectors::<_, 3>);
    table.glUniform4i64ARB(|c, at, x, y, z, w| vector(c, None, at, &[x, y, z, w]));
    table.glUniform4i64vARB(vectors::<_, 4>);
    table.glProgramUniform4i64ARB(|c, name, at, x, y, z, w| {
        vector(c, Some(name), at, &[x, y, z, w])
    });
    table.glProgramUniform4i64vARB(program_vectors::<_, 4>);
    table.glUniform1ui64ARB(|c, at, x| vector(c, None, at, &[x]));
    table.glUniform1ui64vARB(vectors::<_, 1>);
    table.glProgramUniform1ui64ARB(|c, name, at, x| vector(c, Some(name), at, &[x]));
    table.glProgramUniform1ui64vARB(program_vectors::<_, 1>);
    table.glUniform2ui64ARB(|c, at, x, y| vector(c, None, at, &[x, y]));
    table.glUniform2ui64vARB(vectors::<_, 2>);
    table.glProgramUniform2ui64ARB(|c, name, at, x, y| vector(c, Some(name), at, &[x, y]));
    table.glProgramUniform2ui64vARB(program_vectors::<_, 2>);
    table.glUniform3ui64ARB(|c, at, x, y, z| vector(c, None, at, &[x, y, z]));
    table.glUniform3ui64vARB(vectors::<_, 3>);
    table.glProgramUniform3ui64ARB(|c, name, at, x, y, z| vector(c, Some(name), at, &[x, y, z]));
    table.glProgramUniform3ui64vARB(program_vectors::<_, 3>);
    table.glUniform4ui64ARB(|c, at, x, y, z, w| vector(c, None, at, &[x, y, z, w]));
    table.glUniform4ui64vARB(vectors::<_, 4>);
    table.glProgramUniform4ui64ARB(|c, name, at, x, y, z, w| {
        vector(c, Some(name), at, &[x, y, z, w])
    });
    table.glProgramUniform4ui64vARB(program_vectors::<_, 4>);
}

fn add_vectors(table: &mut Table) {
    table.glUniform1f(|c, at, x| vector(c, None, at, &[x]));
    table.glUniform2f(|c, at, x, y| vector(c, None, at, &[x, y]));
    table.glUniform3f(|c, at, x, y, z| vector(c, None, at, &[x, y, z]));
    table.glUniform4f(|c, at, x, y, z, w| vector(c, None, at, &[x, y, z, w]));
    table.glUniform1d(|c, at, x| vector(c, None, at, &[x]));
    table.glUniform2d(|c, at, x, y| vector(c, None, at, &[x, y]));
    table.glUniform3d(|c, at, x, y, z| vector(c, None, at, &[x, y, z]));
    table.glUniform4d(|c, at, x, y, z, w| vector(c, None, at, &[x, y, z, w]));
    table.glUniform1i(|c, at, x| vector(c, None, at, &[x]));
    table.glUniform2i(|c, at, x, y| vector(c, None, at, &[x, y]));
    table.glUniform3i(|c, at, x, y, z| vector(c, None, at, &[x, y, z]));
    table.glUniform4i(|c, at, x, y, z, w| vector(c, None, at, &[x, y, z, w]));
    table.glUniform1ui(|c, at, x| vector(c, None, at, &[x]));
    table.glUniform2ui(|c, at, x, y| vector(c, None, at, &[x, y]));
    table.glUniform3ui(|c, at, x, y, z| vector(c, None, at, &[x, y, z]));
    table.glUniform4ui(|c, at, x, y, z, w| vector(c, None, at, &[x, y, z, w]));
    table.glUniform1fv(vectors::<_, 1>);
    table.glUniform2fv(vectors::<_, 2>);
    table.glUniform3fv(vectors::<_, 3>);
    table.glUniform4fv(vectors::<_, 4>);
    table.glUniform1dv(vectors::<_, 1>);
    table.glUniform2dv(vectors::<_, 2>);
    table.glUniform3dv(vectors::<_, 3>);
    table.glUniform4dv(vectors::<_, 4>);
    table.glUniform1iv(vectors::<_, 1>);
    table.glUniform2iv(vectors::<_, 2>);
    table.glUniform3iv(vectors::<_, 3>);
    table.glUniform4iv(vectors::<_, 4>);
    table.glUniform1uiv(vectors::<_, 1>);
    table.glUniform2uiv(vectors::<_, 2>);
    table.glUniform3uiv(vectors::<_, 3>);
    table.glUniform4uiv(vectors::<_, 4>);
}

fn add_program_vectors(table: &mut Table) {
    table.glProgramUniform1f(|c, name, at, x| vector(c, Some(name), at, &[x]));
    table.glProgramUniform2f(|c, name, at, x, y| vector(c, Some(name), at, &[x, y]));
    table.glProgramUniform3f(|c, name, at, x, y, z| vector(c, Some(name), at, &[x, y, z]));
    table.glProgramUniform4f(|c, name, at, x, y, z, w| vector(c, Some(name), at, &[x, y, z, w]));
    table.glProgramUniform1d(|c, name, at, x| vector(c, Some(name), at, &[x]));
    table.glProgramUniform2d(|c, name, at, x, y| vector(c, Some(name), at, &[x, y]));
    table.glProgramUniform3d(|c, name, at, x, y, z| vector(c, Some(name), at, &[x, y, z]));
    table.glProgramUniform4d(|c, name, at, x, y, z, w| vector(c, Some(name), at, &[x, y, z, w]));
    table.glProgramUniform1i(|c, name, at, x| vector(c, Some(name), at, &[x]));
    table.glProgramUniform2i(|c, name, at, x, y| vector(c, Some(name), at, &[x, y]));
    table.glProgramUniform3i(|c, name, at, x, y, z| vector(c, Some(name), at, &[x, y, z]));
    table.glProgramUniform4i(|c, name, at, x, y, z, w| vector(c, Some(name), at, &[x, y, z, w]));
    table.glProgramUniform1ui(|c, name, at, x| vector(c, Some(name), at, &[x]));
    table.glProgramUniform2ui(|c, name, at, x, y| vector(c, Some(name), at, &[x, y]));
    table.glProgramUniform3ui(|c, name, at, x, y, z| vector(c, Some(name), at, &[x, y, z]));
    table.glProgramUniform4ui(|c, name, at, x, y, z, w| vector(c, Some(name), at, &[x, y, z, w]));
    table.glProgramUniform1fv(program_vectors::<_, 1>);
    table.glProgramUniform2fv(program_vectors::<_, 2>);
    table.glProgramUniform3fv(program_vectors::<_, 3>);
    table.glProgramUniform4fv(program_vectors::<_, 4>);
    table.glProgramUniform1dv(program_vectors::<_, 1>);
    table.glProgramUniform2dv(program_vectors::<_, 2>);
    table.glProgramUniform3dv(program_vectors::<_, 3>);
    table.glProgramUniform4dv(program_vectors::<_, 4>);
    table.glProgramUniform1iv(program_vectors::<_, 1>);
    table.glProgramUniform2iv(program_vectors::<_, 2>);
    table.glProgramUniform3iv(program_vectors::<_, 3>);
    table.glProgramUniform4iv(program_vectors::<_, 4>);
    table.glProgramUniform1uiv(program_vectors::<_, 1>);
    table.glProgramUniform2uiv(program_vectors::<_, 2>);
    table.glProgramUniform3uiv(program_vectors::<_, 3>);
    table.glProgramUniform4uiv(program_vectors::<_, 4>);
}

fn add_matrices(table: &mut Table) {
    table.glUniformMatrix2fv(matrices::<_, 2, 2>);
    table.glUniformMatrix2x3fv(matrices::<_, 2, 3>);
    table.glUniformMatrix2x4fv(matrices::<_, 2, 4>);
    table.glUniformMatrix3x2fv(matrices::<_, 3, 2>);
    table.glUniformMatrix3fv(matrices::<_, 3, 3>);
    table.glUniformMatrix3x4fv(matrices::<_, 3, 4>);
    table.glUniformMatrix4x2fv(matrices::<_, 4, 2>);
    table.glUniformMatrix4x3fv(matrices::<_, 4, 3>);
    table.glUniformMatrix4fv(matrices::<_, 4, 4>);
    table.glUniformMatrix2dv(matrices::<_, 2, 2>);
    table.glUniformMatrix2x3dv(matrices::<_, 2, 3>);
    table.glUniformMatrix2x4dv(matrices::<_, 2, 4>);
    table.glUniformMatrix3x2dv(matrices::<_, 3, 2>);
    table.glUniformMatrix3dv(matrices::<_, 3, 3>);
    table.glUniformMatrix3x4dv(matrices::<_, 3, 4>);
    table.glUniformMatrix4x2dv(matrices::<_, 4, 2>);
    table.glUniformMatrix4x3dv(matrices::<_, 4, 3>);
    table.glUniformMatrix4dv(matrices::<_, 4, 4>);
    table.glProgramUniformMatrix2fv(program_matrices::<_, 2, 2>);
    table.glProgramUniformMatrix2x3fv(program_matrices::<_, 2, 3>);
    table.glProgramUniformMatrix2x4fv(program_matrices::<_, 2, 4>);
    table.glProgramUniformMatrix3x2fv(program_matrices::<_, 3, 2>);
    table.glProgramUniformMatrix3fv(program_matrices::<_, 3, 3>);
    table.glProgramUniformMatrix3x4fv(program_matrices::<_, 3, 4>);
    table.glProgramUniformMatrix4x2fv(program_matrices::<_, 4, 2>);
    table.glProgramUniformMatrix4x3fv(program_matrices::<_, 4, 3>);
    table.glProgramUniformMatrix4fv(program_matrices::<_, 4, 4>);
    table.glProgramUniformMatrix2dv(program_matrices::<_, 2, 2>);
    table.glProgramUniformMatrix2x3dv(program_matrices::<_, 2, 3>);
    table.glProgramUniformMatrix2x4dv(program_matrices::<_, 2, 4>);
    table.glProgramUniformMatrix3x2dv(program_matrices::<_, 3, 2>);
    table.glProgramUniformMatrix3dv(program_matrices::<_, 3, 3>);
    table.glProgramUniformMatrix3x4dv(program_matrices::<_, 3, 4>);
    table.glProgramUniformMatrix4x2dv(program_matrices::<_, 4, 2>);
    table.glProgramUniformMatrix4x3dv(program_matrices::<_, 4, 3>);
    table.glProgramUniformMatrix4dv(program_matrices::<_, 4, 4>);
}
