"""Cases like those of gl_cases.py, for the rasteriser, the output stages and transfers.

Expected pictures come from geometry and from the specification's formulas.

Usage: raster_cases.py [NAME...]
"""

import ctypes
import itertools
import os
import sys

import numpy as np

# isort: split
import gl_helpers as h
from gl_cases import CASES, case, main
from gl_helpers import GL, expect, expect_near

CASES.clear()
# Neither is a multiple of a block or a quad.
WIDTH, HEIGHT = 77, 35
MULTISAMPLE = GL.GL_TEXTURE_2D_MULTISAMPLE
IN_PIXELS = f"""
    layout(location = 0) in vec3 position;
    void main() {{ gl_Position = vec4(position / vec3({WIDTH}, {HEIGHT}, 1) * 2.0 - 1.0, 1.0); }}"""
TINT = "layout(location = 0) uniform vec4 tint; out vec4 color; void main() { color = tint; END }"


def target(format, samples, depth=None):
    """Binds a cleared framebuffer, and gives its colour texture."""
    h.new_framebuffer()
    for point, own in [(GL.GL_DEPTH_STENCIL_ATTACHMENT, depth), (GL.GL_COLOR_ATTACHMENT0, format)]:
        if own is None:
            continue
        texture = h.new_texture(MULTISAMPLE if samples > 1 else GL.GL_TEXTURE_2D)
        if samples > 1:
            GL.glTexStorage2DMultisample(MULTISAMPLE, 4, own, WIDTH, HEIGHT, GL.GL_TRUE)
        else:
            GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, own, WIDTH, HEIGHT)
        GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, point, texture, 0)
    GL.glViewport(0, 0, WIDTH, HEIGHT)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT)
    return texture


def pixels():
    values = np.zeros((HEIGHT, WIDTH, 4), np.float32)
    GL.glReadPixels(0, 0, WIDTH, HEIGHT, GL.GL_RGBA, GL.GL_FLOAT, values)
    return values


def reds(texture, samples):
    """The red of each sample, by row, column and sample."""
    if samples == 1:
        return pixels()[..., :1]
    GL.glDisable(GL.GL_BLEND)
    target(GL.GL_RGBA32F, 1)
    GL.glBindTexture(MULTISAMPLE, texture)
    h.use_program("""
        uniform sampler2DMS image;
        out vec4 color;
        void main() { for (int i = 0; i < 4; i++) color[i] = texelFetch(image, ivec2(gl_FragCoord), i).r; }""")
    h.draw()
    return pixels()


def sample_places(samples):
    """The x and the y of each sample."""
    offsets = np.full((samples, 2), 0.5, np.float32)
    for sample in range(samples if samples > 1 else 0):
        GL.glGetMultisamplefv(GL.GL_SAMPLE_POSITION, sample, offsets[sample])
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    return x[..., None] + offsets[:, 0], y[..., None] + offsets[:, 1]


def sides(corners, x, y):
    """How far the samples lie to the left of each edge of a polygon."""
    pairs = zip(corners, np.roll(corners, -1, 0), strict=True)
    return np.array([(b[0] - a[0]) * (y - a[1]) - (b[1] - a[1]) * (x - a[0]) for a, b in pairs])


def draw_vertices(mode, vertices):
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, GL.glGenBuffers(1))
    GL.glBufferData(GL.GL_ARRAY_BUFFER, np.asarray(vertices, np.float32), GL.GL_STATIC_DRAW)
    GL.glEnableVertexAttribArray(0)
    GL.glVertexAttribPointer(0, 3, GL.GL_FLOAT, False, 0, None)
    GL.glDrawArrays(mode, 0, len(vertices))


FUNCTIONS = {
    GL.GL_LESS: np.less,
    GL.GL_LEQUAL: np.less_equal,
    GL.GL_GREATER: np.greater,
    GL.GL_GEQUAL: np.greater_equal,
    GL.GL_EQUAL: np.equal,
    GL.GL_NOTEQUAL: np.not_equal,
    GL.GL_ALWAYS: lambda _, old: np.ones_like(old, bool),
}
OPERATIONS = {
    GL.GL_KEEP: lambda old: old,
    GL.GL_ZERO: lambda old: old * 0,
    GL.GL_REPLACE: lambda old: old * 0 + 1,
    GL.GL_INCR: lambda old: np.minimum(old + 1, 255),
    GL.GL_DECR: lambda old: np.maximum(old - 1, 0),
    GL.GL_INVERT: lambda old: 255 - old,
    GL.GL_INCR_WRAP: lambda old: (old + 1) % 256,
    GL.GL_DECR_WRAP: lambda old: (old - 1) % 256,
}


def check_triangles(random, formats, samples, ending):
    """Draws random triangles with random tests, each adding to red. Gives the mean that passed."""
    texture = target(formats[0], samples, formats[1])
    x, y = sample_places(samples)
    red, depth, stencil = np.zeros(x.shape), np.ones(x.shape), np.zeros(x.shape, int)
    on_edge = np.zeros(x.shape, bool)
    h.use_program(TINT.replace("END", ending), IN_PIXELS)
    for capability in (GL.GL_BLEND, GL.GL_DEPTH_TEST, GL.GL_STENCIL_TEST):
        GL.glEnable(capability)
    GL.glBlendFunc(GL.GL_ONE, GL.GL_ONE)
    GL.glUniform4f(0, 2 / 255, 0, 0, 0)
    for draw in range(8):
        by_depth, by_stencil = random.choice(list(FUNCTIONS), 2)
        operations = random.choice(list(OPERATIONS), 3)
        if draw % 2:
            by_stencil = GL.GL_ALWAYS
        GL.glDepthFunc(by_depth)
        GL.glStencilFunc(by_stencil, 1, 3)
        GL.glStencilOp(*operations)
        vertices = []
        for reach in random.choice([2, 12, 150], 12):
            corners = random.uniform(0, [WIDTH, HEIGHT]) + random.uniform(-reach, reach, (3, 2))
            corners, z = np.round(corners * 4) / 4, random.integers(1, 8) / 8
            vertices += [[*corner, z] for corner in corners]
            distances = sides(corners, x, y)
            inside = (distances > 0).all(0) | (distances < 0).all(0)
            on_edge |= ~inside & ((distances >= 0).all(0) | (distances <= 0).all(0))
            if "discard" in ending:
                inside &= x.astype(int) % 5 != 0
            unmasked = inside & FUNCTIONS[by_stencil](1, stencil & 3)
            passed = unmasked & FUNCTIONS[by_depth](z, depth)
            groups = [inside & ~unmasked, unmasked & ~passed, passed]
            for group, operation in zip(groups, operations, strict=True):
                stencil = np.where(group, OPERATIONS[operation](stencil), stencil)
            red, depth = red + passed, np.where(passed, z, depth)
        draw_vertices(GL.GL_TRIANGLES, vertices)
    wrong = (abs(reds(texture, samples) * 127.5 - red) > 0.4) & ~on_edge
    expect((formats, samples, ending, 0), (formats, samples, ending, wrong.sum()))
    return red.mean()


@case()
def each_sample_is_tested_and_blended_in_order(_):
    formats = [(GL.GL_RGBA8, GL.GL_DEPTH24_STENCIL8), (GL.GL_R8, GL.GL_DEPTH32F_STENCIL8)]
    formats += [(GL.GL_RGBA16, GL.GL_DEPTH24_STENCIL8), (GL.GL_RGBA32F, GL.GL_DEPTH32F_STENCIL8)]
    endings = [
        "",
        "if (int(gl_FragCoord.x) % 5 == 0) discard;",
        "gl_FragDepth = gl_FragCoord.z;",
        "color.g = gl_SamplePosition.x;",
    ]
    choices = enumerate(itertools.product(formats, [1, 4], endings))
    passed = [check_triangles(np.random.default_rng(seed), *choice) for seed, choice in choices]
    expect(True, np.median(passed) > 1)


@case()
def a_pixel_is_shaded_once_with_all_its_samples(_):
    texture = target(GL.GL_RGBA32F, 4)
    corners = np.array([[1.25, 2.5], [70.5, 9.25], [20.75, 33.5]])
    inside = (sides(corners, *sample_places(4)) > 0).all(0)
    h.use_program("out vec4 color; void main() { color = vec4(gl_SampleMaskIn[0]); }", IN_PIXELS)
    draw_vertices(GL.GL_TRIANGLES, [[*corner, 0.5] for corner in corners])
    masks = (inside * [1, 2, 4, 8]).sum(2, keepdims=True)
    expect(0, (reds(texture, 4) != inside * masks).sum())


@case()
def multisampled_points_and_lines_cover_their_exact_shapes(_):
    start, end, centre = np.array([10.0, 5.0]), np.array([42.0, 29.0]), np.array([60.25, 10.5])
    left, square = np.array([-0.6, 0.8]) * 1.25, np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    shapes = [
        (GL.GL_LINES, [start, end], [start - left, end - left, end + left, start + left]),
        (GL.GL_POINTS, [centre], centre + 1.75 * square),
    ]
    GL.glLineWidth(2.5)
    GL.glPointSize(3.5)
    for mode, vertices, outline in shapes:
        texture = target(GL.GL_RGBA32F, 4)
        distances = sides(np.array(outline), *sample_places(4)).min(0)
        h.use_program("out vec4 color; void main() { color = vec4(1.0); }", IN_PIXELS)
        draw_vertices(mode, [[*vertex, 0.5] for vertex in vertices])
        wrong = (reds(texture, 4) != (distances > 0)) & (abs(distances) > 0.2)
        expect(0, wrong.sum())


def blit(source, area, filter):
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    GL.glBlitFramebuffer(*area, 0, 0, WIDTH, HEIGHT, GL.GL_COLOR_BUFFER_BIT, filter)
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, h.integer(GL.GL_DRAW_FRAMEBUFFER_BINDING))
    return pixels()


@case()
def a_resolve_gives_the_mean_of_the_samples(_):
    for format in [GL.GL_R8, GL.GL_RG8, GL.GL_RGBA8, GL.GL_RGBA16F]:
        texture, source = target(format, 4), h.integer(GL.GL_DRAW_FRAMEBUFFER_BINDING)
        noise = "fract(gl_FragCoord.x * 0.377 + gl_FragCoord.y * 0.11 + gl_SampleID * 0.3)"
        h.use_program(f"out vec4 color; void main() {{ color = vec4({noise}); }}")
        h.draw()
        means = reds(texture, 4).mean(2)
        target(format, 1)
        resolved = blit(source, [0, 0, WIDTH, HEIGHT], GL.GL_NEAREST)[..., 0]
        expect_near(means.ravel(), resolved.ravel(), 0.51 / 255)


@case()
def a_blit_flips_and_scales(_):
    target(GL.GL_RGBA32F, 1)
    source = h.integer(GL.GL_DRAW_FRAMEBUFFER_BINDING)
    h.use_program("out vec4 color; void main() { color = gl_FragCoord; }")
    h.draw()
    target(GL.GL_RGBA32F, 1)
    x, y = (axis[..., 0] for axis in sample_places(1))
    places = np.stack([70 - x * 44 / WIDTH, 3 + y * 20 / HEIGHT], 2)
    filtered = blit(source, [70, 3, 26, 23], GL.GL_LINEAR)[1:-1, 1:-1, :2]
    expect_near(places[1:-1, 1:-1].ravel(), filtered.ravel(), 0.01)
    nearest = blit(source, [70, 3, 26, 23], GL.GL_NEAREST)[..., :2]
    expect_near(places.ravel(), nearest.ravel(), 0.501)


@case()
def each_vertex_format_gives_its_values(_):
    values = np.random.default_rng(1).integers(-100, 100, (WIDTH, 3))
    formats = [
        (GL.GL_BYTE, "i1", 1),
        (GL.GL_SHORT, "i2", 1),
        (GL.GL_FIXED, "i4", 65536),
        (GL.GL_HALF_FLOAT, "f2", 1),
        (GL.GL_FLOAT, "f4", 1),
        (GL.GL_DOUBLE, "f8", 1),
    ]
    vertex = f"""
        layout(location = 0) in vec4 given;
        out vec4 value;
        void main() {{
            value = given;
            gl_Position = vec4(vec2(gl_VertexID + 0.5, 0.5) / vec2({WIDTH}, {HEIGHT}) * 2.0 - 1.0, 0, 1);
        }}"""
    h.use_program("in vec4 value; out vec4 color; void main() { color = value; }", vertex)
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, GL.glGenBuffers(1))
    GL.glEnableVertexAttribArray(0)
    for (type, dtype, unit), offset in itertools.product(formats, [0, 3]):
        target(GL.GL_RGBA32F, 1)
        data = bytes(offset) + (values * unit).astype(dtype).tobytes()
        GL.glBufferData(GL.GL_ARRAY_BUFFER, data, GL.GL_STATIC_DRAW)
        GL.glVertexAttribPointer(0, 3, type, False, 0, ctypes.c_void_p(offset))
        GL.glDrawArrays(GL.GL_POINTS, 0, WIDTH)
        expect([[*own, 1] for own in values.tolist()], pixels()[0].tolist())


@case()
def a_forked_child_draws_without_its_parents_threads(_):
    def heavy_draw():
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glDrawArraysInstanced(GL.GL_TRIANGLES, 0, 3, 100)
        return bool((pixels() == 1).all())

    target(GL.GL_RGBA8, 1)
    h.use_program("out vec4 color; void main() { color = vec4(1.0); }")
    expect(True, heavy_draw())
    if (child := os.fork()) == 0:
        os._exit(0 if heavy_draw() else 1)
    expect(0, os.waitpid(child, 0)[1])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
