"""Clients that meet nirsim's own limits: `hard_cases.py NAME`."""

import resource
import sys
from pathlib import Path

# isort: split
import gl_helpers as h
from gl_helpers import GL, Api, expect

MIB = 1 << 20


def allow_only(more_bytes):
    pages = int(Path("/proc/self/statm").read_text().split()[0])
    limit = pages * resource.getpagesize() + more_bytes
    resource.setrlimit(resource.RLIMIT_AS, (limit, limit))


def endless_loop_after_many_errors():
    for size in range(1, 80):
        GL.glBindTexture(0x7000 + size, 0)
    h.use_program("out vec4 color; void main() { while (color.x < 9.0) color.x *= 0.5; }")
    h.draw()


def mipmaps_in_little_memory():
    texture, rgba = h.new_texture(), (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, 8192, 8192, 0, *rgba, None)
    GL.glClearTexSubImage(texture, 0, 0, 0, 0, 8192, 4096, 1, *rgba, bytes([200] * 4))
    allow_only(96 * MIB)
    GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    h.expect_no_error("glGenerateMipmap")
    expect(bytes([100] * 4), bytes(GL.glGetTexImage(GL.GL_TEXTURE_2D, 13, *rgba)))


def copies_without_memory():
    def is_refused():
        expect(GL.GL_OUT_OF_MEMORY, GL.glGetError())

    textures, whole = [], (GL.GL_TEXTURE_2D, 0, 0, 0, 0)
    for _ in range(2):
        textures.append(h.new_texture())
        GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA8, 8192, 8192)
    h.new_framebuffer()
    GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, textures[1], 0)
    indices = GL.GL_ELEMENT_ARRAY_BUFFER
    GL.glBindBuffer(indices, GL.glGenBuffers(1))
    GL.glBufferData(indices, 512 * MIB, None, GL.GL_STATIC_DRAW)
    h.use_program("uniform sampler2D own; out vec4 c; void main() { c = texture(own, vec2(0)); }")
    allow_only(32 * MIB)
    GL.glCopyImageSubData(textures[0], *whole, textures[1], *whole, 8192, 8192, 1)
    h.expect_no_error("glCopyImageSubData")
    GL.glCopyTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, 0, 0, 8192, 8192)
    is_refused()
    GL.glBlitFramebuffer(*(0, 0, 8192, 8192) * 2, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
    is_refused()
    GL.glCopyBufferSubData(indices, indices, 0, 256 * MIB, 256 * MIB)
    is_refused()
    GL.glDrawElements(GL.GL_POINTS, 16 * MIB, GL.GL_UNSIGNED_BYTE, None)
    is_refused()
    # The texture that is drawn to is also sampled, and so is copied.
    h.draw()
    is_refused()
    GL.glClearBufferData(indices, GL.GL_R8, GL.GL_RED, GL.GL_UNSIGNED_BYTE, b"x")
    h.expect_no_error("glClearBufferData")


def programs_that_lose_inputs():
    h.use_program("out vec4 color; void main() { color = vec4(1.0); }")
    h.use_program("""
        uniform sampler2D wood;
        writeonly uniform image2D marks;
        void main() { imageStore(marks, ivec2(0), texture(wood, vec2(0.0))); }""")
    h.multisample_target()
    GL.glDrawArraysInstanced(GL.GL_POINTS, 0, 40000, 2)


with h.fresh_context(Api.CORE):
    globals()[sys.argv[1]]()
