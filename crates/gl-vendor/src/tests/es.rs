//! An OpenGL ES context refuses what only desktop OpenGL has.

use super::*;

fn start_es() {
    API.set(egl::OPENGL_ES_API);
    start_with(1, &[egl::CONTEXT_MAJOR_VERSION, 3]);
    new_texture(TEXTURE_2D);
}

#[test]
fn desktop_calls_and_enumerants_are_refused() {
    start_es();
    call!(glPolygonMode(FRONT_AND_BACK, LINE));
    assert_eq!(error(), INVALID_OPERATION);
    for capability in [LINE_SMOOTH, COLOR_LOGIC_OP, TEXTURE_CUBE_MAP_SEAMLESS] {
        call!(glEnable(capability));
        assert_eq!(error(), INVALID_ENUM, "{}", name_of(capability));
    }
    call!(glBindTexture(TEXTURE_1D, 0));
    assert_eq!(error(), INVALID_ENUM);
}

#[test]
fn only_the_older_calls_work_on_the_default_vertex_array() {
    start_es();
    call!(glVertexAttribDivisor(0, 1));
    assert_eq!(error(), NO_ERROR);
    call!(glVertexBindingDivisor(0, 1));
    assert_eq!(error(), INVALID_OPERATION);
}

#[test]
fn a_program_comes_back_from_its_binary() {
    start_es();
    let source = c"#version 310 es\nlayout(local_size_x = 3) in; void main() {}";
    let program =
        call!(glCreateShaderProgramv(COMPUTE_SHADER, 1, [source.as_ptr()].as_ptr()) -> u32);
    let (mut bytes, mut length, mut format, mut size) = ([0u8; 4096], 0, 0u32, [0; 3]);
    call!(glGetProgramBinary(
        program,
        4096,
        &raw mut length,
        &raw mut format,
        bytes.as_mut_ptr()
    ));
    let copy = call!(glCreateProgram() -> u32);
    call!(glProgramBinary(copy, format, bytes.as_ptr(), length));
    call!(glGetProgramiv(
        copy,
        COMPUTE_WORK_GROUP_SIZE,
        size.as_mut_ptr()
    ));
    assert_eq!((error(), size), (NO_ERROR, [3, 1, 1]));
}

#[test]
fn texels_are_not_converted_freely() {
    start_es();
    for (internal, format, ty, code) in [
        (RGBA8, RGBA, UNSIGNED_BYTE, NO_ERROR),
        (RGBA16F, RGBA, FLOAT, NO_ERROR),
        (BGRA, BGRA, UNSIGNED_BYTE, NO_ERROR),
        (RGBA8, RGBA, FLOAT, INVALID_OPERATION),
        (RGBA8, RGB, UNSIGNED_BYTE, INVALID_OPERATION),
    ] {
        call!(glTexImage2D(
            TEXTURE_2D, 0, internal, 1, 1, 0, format, ty, 0usize
        ));
        assert_eq!(error(), code, "{:?}", [internal, format, ty].map(name_of));
    }
    call!(glReadPixels(
        0,
        0,
        1,
        1,
        RGBA,
        FLOAT,
        [0f32; 4].as_mut_ptr()
    ));
    assert_eq!(error(), INVALID_OPERATION);
}
