"""Programs to capture: `capture_cases.py NAME [X]`.

Each takes `sqrt(X - 1.0)` on the line that is marked, and gets the result to the host in its own way.
"""

import contextlib
import ctypes
import os
import signal
import sys

import numpy as np

# isort: split
import gl_helpers as h
from gl_helpers import GL, Api

X = float(sys.argv[2]) if len(sys.argv) > 2 else 1.25
ROOT = "sqrt(x - 1.0) /* planted */"
PERSISTENT = GL.GL_MAP_PERSISTENT_BIT | GL.GL_MAP_COHERENT_BIT


def floats(*numbers):
    return np.array(numbers, np.float32)


def buffer(target, data, usage=GL.GL_STATIC_DRAW):
    name = int(GL.glGenBuffers(1))
    GL.glBindBuffer(target, name)
    GL.glBufferData(target, data.nbytes, data, usage)
    return name


def mapped(target, count, access):
    address = GL.glMapBufferRange(target, 0, 4 * count, access)
    return (ctypes.c_float * count).from_address(address)


def paint(x=X):
    program = h.use_program(f"uniform float x; out vec4 c; void main() {{ c = vec4({ROOT}); }}")
    GL.glUniform1f(GL.glGetUniformLocation(program, "x"), x)
    h.draw()


def compute(body, x=X):
    source = f"""#version 450
        layout(local_size_x = 1) in;
        layout(std430, binding = 0) buffer Results {{ float results[2]; uint counts[]; }};
        layout(location = 0) uniform float x;
        void main() {{ {body}; }}"""
    program, shader = GL.glCreateProgram(), GL.glCreateShader(GL.GL_COMPUTE_SHADER)
    GL.glShaderSource(shader, source)
    GL.glCompileShader(shader)
    GL.glAttachShader(program, shader)
    GL.glLinkProgram(program)
    GL.glUseProgram(program)
    GL.glUniform1f(0, x)
    GL.glDispatchCompute(1, 1, 1)
    GL.glMemoryBarrier(GL.GL_ALL_BARRIER_BITS)


def storage():
    name = buffer(GL.GL_SHADER_STORAGE_BUFFER, floats(*[0] * 8))
    GL.glBindBufferBase(GL.GL_SHADER_STORAGE_BUFFER, 0, name)
    return name


def through_a_swap():
    paint()
    h.EGL.eglSwapBuffers(CONTEXT.display, CONTEXT.surface)


def through_blending():
    h.float_target()
    paint()
    GL.glEnable(GL.GL_BLEND)
    GL.glBlendFunc(GL.GL_SRC_ALPHA, GL.GL_ONE_MINUS_SRC_ALPHA)
    h.use_program("out vec4 c; void main() { c = vec4(0.5); }")
    h.draw()
    h.color()


def through_the_depth_test():
    h.float_target()
    h.attach(GL.GL_DEPTH_ATTACHMENT, GL.GL_DEPTH_COMPONENT24)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glColorMask(False, False, False, False)
    program = h.use_program(f"uniform float x; void main() {{ gl_FragDepth = 0.25 + {ROOT}; }}")
    GL.glUniform1f(GL.glGetUniformLocation(program, "x"), X)
    h.draw()
    GL.glColorMask(True, True, True, True)
    h.use_program("out vec4 c; void main() { c = vec4(1.0); }")
    h.draw()
    h.color()


def through_a_resolve_and_a_mipmap():
    h.multisample_target()
    source = h.integer(GL.GL_DRAW_FRAMEBUFFER_BINDING)
    paint()
    h.new_framebuffer()
    texture = h.new_texture()
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 2, GL.GL_RGBA8, h.SIZE, h.SIZE)
    GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, texture, 0)
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    box = (0, 0, h.SIZE, h.SIZE)
    GL.glBlitFramebuffer(*box, *box, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
    GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    GL.glGetTexImage(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)


def through_a_pixel_buffer():
    paint()
    buffer(GL.GL_PIXEL_PACK_BUFFER, floats(*[0] * 16))
    GL.glReadPixels(0, 0, 4, 4, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(0))
    mapped(GL.GL_PIXEL_PACK_BUFFER, 16, GL.GL_MAP_READ_BIT)
    GL.glUnmapBuffer(GL.GL_PIXEL_PACK_BUFFER)


def through_a_staging_buffer():
    storage()
    # The second result is a float that GPUs round differently, which is no hazard.
    compute(f"results[0] = {ROOT}; results[1] = sin(x)")
    buffer(GL.GL_COPY_WRITE_BUFFER, floats(*[0] * 16))
    GL.glCopyBufferSubData(GL.GL_SHADER_STORAGE_BUFFER, GL.GL_COPY_WRITE_BUFFER, 0, 20, 32)
    GL.glGetBufferSubData(GL.GL_COPY_WRITE_BUFFER, 0, 64)


def through_a_persistent_mapping():
    target, access = GL.GL_SHADER_STORAGE_BUFFER, GL.GL_MAP_READ_BIT | GL.GL_MAP_WRITE_BIT
    GL.glBindBufferBase(target, 0, GL.glGenBuffers(1))
    GL.glBufferStorage(target, 32, None, access | PERSISTENT)
    words = mapped(target, 8, access | PERSISTENT)
    for value in (2.0, X):
        words[1] = value
        compute(f"float x = results[1]; results[0] = {ROOT}")
        GL.glFinish()


def through_a_mapped_vertex_buffer():
    vertex = "layout(location = 0) in float given; flat out float x;"
    h.use_program(
        f"flat in float x; out vec4 c; void main() {{ c = vec4({ROOT}); }}",
        vertex + h.COVER.replace("{", "{ x = given;"),
    )
    buffer(GL.GL_ARRAY_BUFFER, floats(2, 2, 2))
    GL.glVertexAttribPointer(0, 1, GL.GL_FLOAT, False, 0, None)
    GL.glEnableVertexAttribArray(0)
    h.draw()
    h.color()
    mapped(GL.GL_ARRAY_BUFFER, 3, GL.GL_MAP_WRITE_BIT)[2] = X
    GL.glUnmapBuffer(GL.GL_ARRAY_BUFFER)
    h.draw()
    h.color()


def through_a_geometry_shader():
    source = f"""
        layout(points) in;
        layout(triangle_strip, max_vertices = 3) out;
        uniform float x;
        out float y;
        void main() {{
            for (int i = 0; i < 3; i++) {{
                y = {ROOT};
                gl_Position = vec4(i % 2 * 4 - 1, i / 2 * 4 - 1, 0, 1);
                EmitVertex();
            }}
        }}"""
    fragment = "in float y; out vec4 c; void main() { c = vec4(y); }"
    program = h.use_program(fragment, geometry=source)
    GL.glUniform1f(GL.glGetUniformLocation(program, "x"), X)
    GL.glDrawArrays(GL.GL_POINTS, 0, 1)
    GL.glReadPixels(0, 0, 1, 1, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)


def through_feedback():
    program = h.use_program(
        None, f"uniform float x; layout(xfb_offset = 0) out float y; void main() {{ y = {ROOT}; }}"
    )
    GL.glUniform1f(GL.glGetUniformLocation(program, "x"), X)
    target = GL.GL_TRANSFORM_FEEDBACK_BUFFER
    GL.glBindBufferBase(target, 0, buffer(target, floats(0, 0, 0)))
    GL.glEnable(GL.GL_RASTERIZER_DISCARD)
    GL.glBeginTransformFeedback(GL.GL_POINTS)
    GL.glDrawArrays(GL.GL_POINTS, 0, 3)
    GL.glEndTransformFeedback()
    GL.glDisable(GL.GL_RASTERIZER_DISCARD)
    GL.glGetBufferSubData(target, 0, 12)


def through_an_indirect_draw():
    commands = storage()
    compute(f"counts[0] = {ROOT} > 0.25 ? 3u : 0u; counts[1] = 1u")
    h.use_program("out vec4 c; void main() { c = vec4(1.0); }")
    GL.glBindBuffer(GL.GL_DRAW_INDIRECT_BUFFER, commands)
    GL.glDrawArraysIndirect(GL.GL_TRIANGLES, ctypes.c_void_p(8))
    h.color()


def through_a_client_array():
    with h.fresh_context(Api.COMPATIBILITY):
        GL.glBindVertexArray(0)
        h.use_program(
            f"flat in float x; out vec4 c; void main() {{ c = vec4({ROOT}); }}",
            "in vec3 p; flat out float x; void main() { x = p.z; gl_Position = vec4(p.xy, 0, 1); }",
        )
        points = floats(*[9] * 300, -1, -1, X, 3, -1, X, -1, 3, X)
        GL.glVertexAttribPointer(0, 3, GL.GL_FLOAT, False, 0, points)
        GL.glEnableVertexAttribArray(0)
        GL.glDrawElements(GL.GL_TRIANGLES, 3, GL.GL_UNSIGNED_BYTE, bytes([100, 101, 102]))
        h.color()


def never_seen():
    """The root is drawn over, so it is no hazard."""
    paint()
    paint(2.0)
    h.color()


def never_read():
    paint()


def has_a_rejected_shader():
    shader = GL.glCreateShader(GL.GL_FRAGMENT_SHADER)
    GL.glShaderSource(shader, "#extension GL_NO_such : require\nvoid main() {}")
    GL.glCompileShader(shader)
    never_seen()


def has_a_failed_draw():
    never_seen()
    with contextlib.suppress(Exception):
        GL.glDrawArrays(GL.GL_PATCHES, 0, 3)


def in_a_second_process():
    paint(2.0)
    h.color()
    if child := os.fork():
        os.waitpid(child, 0)
        return
    paint()
    h.color()
    os._exit(0)


def crashes():
    paint()
    h.color()
    paint()
    os.kill(os.getpid(), signal.SIGKILL)


def uploads(new_texels):
    program = h.use_program("uniform sampler2D t; out vec4 c; void main() { c = texture(t, vec2(0)); }")
    h.new_texture()
    random = np.random.default_rng(1)
    texels = random.bytes(1 << 18)
    for _ in range(20):
        texels = random.bytes(1 << 18) if new_texels else texels
        size, layout = (256, 256, 0), (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, *size, *layout, texels)
        h.draw()
        h.color()
    GL.glDeleteProgram(program)


def uploads_the_same():
    uploads(new_texels=False)


def uploads_noise():
    uploads(new_texels=True)


def draws_with_much_state():
    """Prints probes for the picture of one draw, which needs most of what a saved program holds."""
    h.new_framebuffer()
    h.attach(GL.GL_COLOR_ATTACHMENT0, GL.GL_RGBA16F)
    h.attach(GL.GL_DEPTH_STENCIL_ATTACHMENT, GL.GL_DEPTH24_STENCIL8)
    GL.glClearColor(0.1, 0.2, 0.3, 0.4)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT)
    GL.glEnable(GL.GL_SCISSOR_TEST)
    GL.glScissor(1, 0, 3, 4)
    GL.glClearStencil(5)
    GL.glClear(GL.GL_STENCIL_BUFFER_BIT)
    GL.glScissor(0, 1, 4, 3)
    for capability in (GL.GL_STENCIL_TEST, GL.GL_DEPTH_TEST, GL.GL_BLEND, GL.GL_PRIMITIVE_RESTART):
        GL.glEnable(capability)
    GL.glStencilFunc(GL.GL_EQUAL, 5, 7)
    GL.glDepthFunc(GL.GL_LEQUAL)
    GL.glBlendFuncSeparate(GL.GL_SRC_ALPHA, GL.GL_CONSTANT_COLOR, GL.GL_ONE, GL.GL_ZERO)
    GL.glBlendColor(0.9, 0.8, 0.7, 0.6)
    GL.glColorMask(True, True, False, True)
    GL.glPrimitiveRestartIndex(7)
    h.new_texture()
    texels = np.random.default_rng(2).bytes(8 * 8 * 4)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGB8, 8, 8, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, texels)
    GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_WRAP_S, GL.GL_MIRRORED_REPEAT)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_SWIZZLE_A, GL.GL_GREEN)
    h.use_program(
        "uniform sampler2D t; in vec2 at; out vec4 c; void main() { c = texture(t, at); }",
        """layout(location = 0) in vec2 p; layout(location = 1) in float shift; out vec2 at;
        void main() { at = p * 0.7 + shift + gl_VertexID * 0.01; gl_Position = vec4(p, 0, 1); }""",
    )
    for location, size, numbers in ((0, 2, (9, 9, -1, -1, 1, -1, -1, 1, 1, 1)), (1, 1, (0.2, 0.5))):
        buffer(GL.GL_ARRAY_BUFFER, floats(*numbers))
        GL.glVertexAttribPointer(location, size, GL.GL_FLOAT, False, 0, None)
        GL.glVertexAttribDivisor(location, location)
        GL.glEnableVertexAttribArray(location)
    buffer(GL.GL_ELEMENT_ARRAY_BUFFER, np.array([1, 2, 3, 7, 3, 2, 4], np.uint16))
    GL.glDrawElementsInstanced(GL.GL_TRIANGLE_STRIP, 7, GL.GL_UNSIGNED_SHORT, None, 2)
    print("tolerance 0.0001 0.0001 0.0001 0.0001")
    pixels = np.zeros((16, 4), np.float32)
    GL.glReadPixels(0, 0, 4, 4, GL.GL_RGBA, GL.GL_FLOAT, pixels)
    for index, pixel in enumerate(pixels):
        print("probe rgba", index % 4, index // 4, *pixel)


WAYS = [function for name, function in list(globals().items()) if name.startswith("through_")]


def every_way():
    """`tests/formats/version_1.capture` is this one's."""
    global CONTEXT
    for way in WAYS:
        with h.fresh_context(Api.CORE) as CONTEXT:
            way()


if __name__ == "__main__":
    with h.fresh_context(Api.CORE) as CONTEXT:
        globals()[sys.argv[1]]()
