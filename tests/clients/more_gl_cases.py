"""More cases like those of gl_cases.py. 

Usage: more_gl_cases.py [NAME...]
"""

import ctypes
import sys

import numpy as np

# isort: split
import gl_helpers as h
from gl_cases import CASES, case, main
from gl_helpers import EGL, GL, SIZE, Api, expect, expect_near

CASES.clear()
WHITE = "out vec4 color; void main() { color = vec4(1.0); }"

# `x` is divided by w, and so is not linear in the window. `straight` is the window's x.
TILTED = """
    QUALIFIER out float x[2];
    noperspective out float straight;
    void main() {
        float right = float(gl_VertexID & 1), w = 1.0 + 7.0 * right;
        x[0] = 0.0;
        x[1] = right;
        straight = 4.0 * right;
        gl_Position = vec4(right * 2.0 - 1.0, float(gl_VertexID & 2) - 1.0, 0.0, 1.0) * w;
    }"""


def tilted_x(window_x):
    share = window_x / SIZE
    return share / 8 / (1 - share + share / 8)


def draw_tilted(value, qualifier=""):
    fragment = f"""
        {qualifier} in float x[2];
        noperspective in float straight;
        uniform int one = 1;
        out vec4 color;
        void main() {{ color = vec4({value}); }}"""
    texture = h.multisample_target()
    h.use_program(fragment, TILTED.replace("QUALIFIER", qualifier))
    GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)
    return h.red_samples(texture)


@case()
def interpolate_at_offset_counts_from_the_centre(_):
    for qualifier in ("", "centroid", "sample"):
        got = draw_tilted("interpolateAtOffset(x[one], vec2(0.375, 0.25))", qualifier)
        expect_near([tilted_x(0.875)] * 4, got, 1e-5)
    expect_near([0.25] * 4, draw_tilted("interpolateAtOffset(straight, vec2(-0.25))"), 1e-5)


@case()
def interpolate_in_divergent_control_flow(_):
    value = "gl_FragCoord.x < 1.0 ? interpolateAtSample(x[1], one + 1) : 0.0"
    expect_near([tilted_x(h.sample_xs()[2])] * 4, draw_tilted(value), 1e-5)


@case()
def interpolate_at_centroid(_):
    texture = h.multisample_target()
    fragment = "in float x; out vec4 color; void main() { color = vec4(interpolateAtCentroid(x)); }"
    h.draw_left_strip(0.45, fragment)
    expect(True, 0 < max(h.red_samples(texture)) <= 0.45)


@case()
def centroid_of_a_covered_pixel_is_its_centre(_):
    expect_near([tilted_x(0.5)] * 4, draw_tilted("x[1]", "centroid"), 1e-5)


def samples_with(capability, fragment=WHITE):
    texture = h.multisample_target()
    GL.glEnable(capability)
    h.use_program(fragment)
    h.draw()
    GL.glDisable(capability)
    return h.red_samples(texture)


@case()
def sample_coverage(_):
    GL.glSampleCoverage(0.25, GL.GL_FALSE)
    few = samples_with(GL.GL_SAMPLE_COVERAGE)
    GL.glSampleCoverage(0.25, GL.GL_TRUE)
    expect(1.0, sum(few))
    expect([1 - sample for sample in few], samples_with(GL.GL_SAMPLE_COVERAGE))


@case()
def alpha_to_coverage(_):
    for alpha in (0.0, 0.5, 1.0):
        fragment = f"out vec4 color; void main() {{ color = vec4(1, 1, 1, {alpha}); }}"
        expect(4 * alpha, sum(samples_with(GL.GL_SAMPLE_ALPHA_TO_COVERAGE, fragment)))


@case()
def logic_operations(_):
    h.use_program("out vec4 color; void main() { color = vec4(3.0 / 255.0); }")
    GL.glClearColor(*[5 / 255] * 4)
    GL.glEnable(GL.GL_COLOR_LOGIC_OP)
    results = {GL.GL_XOR: 6, GL.GL_AND_REVERSE: 2, GL.GL_AND_INVERTED: 4, GL.GL_NOR: 248}
    for operation, result in results.items():
        GL.glClear(GL.GL_COLOR_BUFFER_BIT)
        GL.glLogicOp(operation)
        h.draw()
        expect(result, round(255 * h.color()[0]))


@case()
def blit_keeps_depth_samples(_):
    def depth_target():
        target = GL.GL_TEXTURE_2D_MULTISAMPLE
        texture, framebuffer = h.new_texture(target), h.new_framebuffer()
        GL.glTexStorage2DMultisample(target, 4, GL.GL_DEPTH_COMPONENT32F, SIZE, SIZE, GL.GL_TRUE)
        GL.glFramebufferTexture2D(GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, target, texture, 0)
        GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
        return texture, framebuffer

    depths, (_, source) = [0.5 if x < 0.5 else 1.0 for x in h.sample_xs()], depth_target()
    GL.glEnable(GL.GL_DEPTH_TEST)
    h.draw_left_strip(0.5, WHITE)
    copy, _ = depth_target()
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    GL.glBlitFramebuffer(*(0, 0, SIZE, SIZE) * 2, GL.GL_DEPTH_BUFFER_BIT, GL.GL_NEAREST)
    expect(depths, h.red_samples(copy))


@case()
def image_store_beside_the_drawn_pixels(_):
    texture = h.float_target()
    GL.glBindImageTexture(0, texture, 0, GL.GL_FALSE, 0, GL.GL_WRITE_ONLY, GL.GL_RGBA32F)
    GL.glViewport(1, 0, 1, 1)
    h.use_program("""
        layout(binding = 0) writeonly uniform image2D same;
        out vec4 color;
        void main() { imageStore(same, ivec2(0), vec4(7.0)); color = vec4(3.0); }""")
    h.draw()
    GL.glMemoryBarrier(GL.GL_ALL_BARRIER_BITS)
    texels = np.zeros((SIZE, SIZE), np.float32)
    GL.glGetTexImage(GL.GL_TEXTURE_2D, 0, GL.GL_RED, GL.GL_FLOAT, texels)
    expect([7.0, 3.0], texels[0, :2].tolist())


@case()
def image_samples(_):
    GL.glBindImageTexture(0, h.multisample_target(), 0, 0, 0, GL.GL_READ_ONLY, GL.GL_RGBA32F)
    h.float_target()
    h.use_program("""
        layout(rgba32f, binding = 0) readonly uniform image2DMS image;
        out vec4 color;
        void main() { color = vec4(imageSamples(image)); }""")
    h.draw()
    expect(4.0, h.color()[0])


@case()
def xfb_blocks_strides_and_gaps(_):
    vertex = """
        layout(xfb_buffer = 1, xfb_stride = 20) out;
        layout(xfb_offset = 4) out Block { float first; vec2 second; };
        void main() { first = 1.0 + gl_VertexID; second = vec2(7, 8); gl_Position = vec4(0.0); }"""
    h.use_program(None, vertex)
    target = GL.GL_TRANSFORM_FEEDBACK_BUFFER
    GL.glBindBufferBase(target, 1, GL.glGenBuffers(1))
    GL.glBufferData(target, np.full(10, -1, np.float32), GL.GL_STREAM_READ)
    GL.glEnable(GL.GL_RASTERIZER_DISCARD)
    GL.glBeginTransformFeedback(GL.GL_POINTS)
    GL.glDrawArrays(GL.GL_POINTS, 0, 2)
    GL.glEndTransformFeedback()
    got = GL.glGetBufferSubData(target, 0, 40).view(np.float32).tolist()
    expect([-1, 1, 7, 8, -1, -1, 2, 7, 8, -1], got)


@case(Api.ES)
def es_half_float_luminance_alpha(_):
    h.new_texture()
    base, half_float_oes = GL.GL_LUMINANCE_ALPHA, 0x8D61
    texel = np.array([300.5, -2.25], np.float16).tobytes()
    h.upload("glTexImage2D", GL.GL_TEXTURE_2D, 0, base, 1, 1, 0, base, half_float_oes, pixels=texel)
    expect([300.5, 300.5, 300.5, -2.25], h.es_lookup())


@case()
def proxy_textures(_):
    def width_after(size):
        target, width = GL.GL_PROXY_TEXTURE_2D, ctypes.c_int()
        GL.glTexImage2D(target, 0, GL.GL_RGBA8, size, 1, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None)
        GL.glGetTexLevelParameteriv(target, 0, GL.GL_TEXTURE_WIDTH, width)
        return width.value

    expect([64, 0], [width_after(64), width_after(1 << 20)])


@case()
def labels_of_shared_objects_are_shared(first):
    texture, label = h.new_texture(), ctypes.create_string_buffer(8)
    GL.glObjectLabel(GL.GL_TEXTURE, texture, 4, b"wood")
    h.new_context(Api.CORE, first).make_current()
    types = [ctypes.c_int] * 3 + [ctypes.c_void_p] * 2
    get_label = ctypes.CFUNCTYPE(None, *types)(EGL.eglGetProcAddress(b"glGetObjectLabel"))
    get_label(GL.GL_TEXTURE, texture, 8, None, label)
    expect(b"wood", label.value)


@case(Api.COMPATIBILITY)
def calls_that_set_a_default(_):
    for name in ["COLOR_LOGIC_OP", "INDEX_LOGIC_OP", "COLOR_SUM", "TEXTURE_GEN_S", "AUTO_NORMAL"]:
        GL.glDisable(getattr(GL, f"GL_{name}"))
    GL.glDisableClientState(GL.GL_EDGE_FLAG_ARRAY)
    GL.glSampleCoverage(1.0, GL.GL_FALSE)
    GL.glPatchParameteri(GL.GL_PATCH_VERTICES, 3)
    GL.glPixelStorei(GL.GL_UNPACK_COMPRESSED_BLOCK_SIZE, 0)
    GL.glPixelTransferf(GL.GL_RED_SCALE, 1.0)
    GL.glPixelZoom(1.0, 1.0)
    GL.glPointParameterf(GL.GL_POINT_FADE_THRESHOLD_SIZE, 1.0)
    GL.glLineStipple(1, 0xFFFF)
    GL.glLightModeli(GL.GL_LIGHT_MODEL_TWO_SIDE, 0)
    GL.glColorMaterial(GL.GL_FRONT_AND_BACK, GL.GL_AMBIENT_AND_DIFFUSE)
    GL.glTexEnvi(GL.GL_POINT_SPRITE, GL.GL_COORD_REPLACE, 0)
    GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_GENERATE_MIPMAP, 0)
    GL.glViewportArrayv(0, 1, [0, 0, SIZE, SIZE])
    GL.glHint(GL.GL_LINE_SMOOTH_HINT, GL.GL_NICEST)
    expect(GL.GL_NICEST, h.integer(GL.GL_LINE_SMOOTH_HINT))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
