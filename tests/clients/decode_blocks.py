"""Saves what a shader reads from random blocks of each compressed format: `decode_blocks.py OUT`."""

import sys

import numpy as np

# isort: split
import gl_helpers as h
from gl_helpers import GL, Api

WIDTH, HEIGHT = 126, 62
# ETC2 and EAC, RGTC, S3TC and BPTC without floats, with the bytes of a block.
FORMATS = {
    **dict(zip(range(0x9270, 0x927A), [8, 8, 16, 16, 8, 8, 8, 8, 16, 16], strict=True)),
    **dict(zip(range(0x8DBB, 0x8DBF), [8, 8, 16, 16], strict=True)),
    **dict(zip(range(0x83F0, 0x83F4), [8, 8, 16, 16], strict=True)),
    0x8E8C: 16,
}
# Random ASTC blocks are mostly illegal, so these keep a legal mode: one or two planes of weights.
ASTC = {0x93B0: (4, 4), 0x93B6: (8, 6), 0x93D2: (5, 5), 0x93DD: (12, 12)}
ASTC_MODES = [0x042, 0x051, 0x053, 0x213, 0x241, 0x441, 0x413]

random, pictures = np.random.default_rng(1), []
with h.fresh_context(Api.CORE):
    h.new_framebuffer()
    target = h.new_texture()
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA32F, WIDTH, HEIGHT)
    GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, target, 0)
    GL.glViewport(0, 0, WIDTH, HEIGHT)
    h.use_program("""
        uniform sampler2D image;
        out vec4 color;
        void main() { color = texelFetch(image, ivec2(gl_FragCoord.xy), 0); }""")
    for name, size in FORMATS.items():
        blocks, patch = random.bytes(32 * 16 * size), random.bytes(2 * size)
        original = h.new_texture()
        arguments = (GL.GL_TEXTURE_2D, 0, name, WIDTH, HEIGHT, 0, len(blocks))
        h.upload("glCompressedTexImage2D", *arguments, pixels=blocks)
        arguments = (GL.GL_TEXTURE_2D, 0, 120, 4, 6, 4, name, len(patch))
        h.upload("glCompressedTexSubImage2D", *arguments, pixels=patch)
        whole = (GL.GL_TEXTURE_2D, 0, 0, 0, 0)
        if name in range(0x8DBB, 0x8DBF):
            copy = h.new_texture()
            GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, name, WIDTH, HEIGHT)
            GL.glCopyImageSubData(original, *whole, copy, *whole, WIDTH, HEIGHT, 1)
        h.draw()
        pictures.append(np.zeros((HEIGHT, WIDTH, 4), np.float32))
        GL.glReadPixels(0, 0, WIDTH, HEIGHT, GL.GL_RGBA, GL.GL_FLOAT, pictures[-1])
    for name, (columns, rows) in ASTC.items():
        words = random.integers(0, 1 << 16, (-(-WIDTH // columns) * -(-HEIGHT // rows), 8), "u2")
        words[:, 0] = words[:, 0] & 0xF800 | random.choice(ASTC_MODES, len(words))
        h.new_texture()
        arguments = (GL.GL_TEXTURE_2D, 0, name, WIDTH, HEIGHT, 0, words.nbytes)
        h.upload("glCompressedTexImage2D", *arguments, pixels=words.tobytes())
        h.draw()
        pictures.append(np.zeros((HEIGHT, WIDTH, 4), np.float32))
        GL.glReadPixels(0, 0, WIDTH, HEIGHT, GL.GL_RGBA, GL.GL_FLOAT, pictures[-1])
    h.expect_no_error("any call")
np.save(sys.argv[1], pictures)
