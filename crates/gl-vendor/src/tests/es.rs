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
        (COMPRESSED_RED_RGTC1, RED, UNSIGNED_BYTE, NO_ERROR),
        (COMPRESSED_RGB8_ETC2, RGB, UNSIGNED_BYTE, INVALID_OPERATION),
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

#[test]
fn a_draw_is_refused_while_two_types_of_sampler_share_a_unit() {
    start_es();
    let program = call!(glCreateProgram() -> u32);
    let fragment = c"uniform sampler2D flat_map; uniform samplerCube cube; void main() {
        gl_FragColor = texture2D(flat_map, vec2(0)) + textureCube(cube, vec3(1)); }";
    let vertex = c"void main() { gl_Position = vec4(0); }";
    for (stage, source) in [(VERTEX_SHADER, vertex), (FRAGMENT_SHADER, fragment)] {
        let shader = call!(glCreateShader(stage) -> u32);
        call!(glShaderSource(
            shader,
            1,
            [source.as_ptr()].as_ptr(),
            0usize
        ));
        call!(glCompileShader(shader));
        call!(glAttachShader(program, shader));
    }
    call!(glLinkProgram(program));
    call!(glUseProgram(program));
    let cube = call!(glGetUniformLocation(program, c"cube".as_ptr()) -> i32);
    for (unit, code) in [(0, INVALID_OPERATION), (1, NO_ERROR)] {
        call!(glUniform1i(cube, unit));
        call!(glDrawArrays(TRIANGLES, 0, 3));
        assert_eq!(error(), code);
    }
}

#[test]
fn the_default_framebuffer_takes_exactly_one_draw_buffer() {
    start_es();
    for (count, code) in [
        (0, INVALID_OPERATION),
        (1, NO_ERROR),
        (2, INVALID_OPERATION),
    ] {
        call!(glDrawBuffers(count, [BACK, NONE].as_ptr()));
        assert_eq!(error(), code);
    }
}
