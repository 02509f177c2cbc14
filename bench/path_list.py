"""The paths: each format, piece of state and kind of operation that could leave the vector code."""

from collections.abc import Callable
from functools import partial

import numpy as np
from path_stage import FULL_SCREEN, GL, GRADIENT, SIZE, Run, Stage, gl, noise

PATHS: dict[str, Callable[[Stage], Run]] = {}
OVER = ("SRC_ALPHA", "ONE_MINUS_SRC_ALPHA")
TRILINEAR = {"MIN_FILTER": "LINEAR_MIPMAP_LINEAR"}


def add(name: str, make: Callable[..., Run], *arguments: object, **keywords: object) -> None:
    """Register a path that is made by a function of a stage and some arguments."""
    PATHS[name] = lambda stage: make(stage, *arguments, **keywords)


def draw(
    stage: Stage,
    formats: str = "RGBA8",
    samples: int = 0,
    blend: tuple[str, str] | None = None,
    enable: str = "",
    setup: Run = lambda: None,
    shapes: tuple[str, int, float] | None = None,
    body: str = GRADIENT,
    head: str = "",
    vertex: str = FULL_SCREEN,
) -> Run:
    """Draw layers or scattered shapes, with some state."""
    stage.frame(*formats.split(), samples=samples)
    for capability in ["FRAMEBUFFER_SRGB", *enable.split()]:
        GL.glEnable(gl(capability))
    if blend:
        GL.glEnable(GL.GL_BLEND)
        GL.glBlendFunc(*map(gl, blend))
    setup()
    return stage.shapes(*shapes, body, head) if shapes else stage.layers(body, head, vertex)


def count_in_stencil() -> None:
    """Set a stencil test that compares and writes."""
    GL.glEnable(GL.GL_STENCIL_TEST)
    GL.glStencilFunc(GL.GL_NOTEQUAL, 255, 255)
    GL.glStencilOp(GL.GL_KEEP, GL.GL_INCR, GL.GL_INCR_WRAP)


for name in [
    "RGBA8",
    "SRGB8_ALPHA8",
    "RGB10_A2",
    "RGB565",
    "R8",
    "RG8",
    "RGBA16",
    "R16F",
    "RGBA16F",
    "R11F_G11F_B10F",
    "R32F",
    "RGBA32F",
]:
    add(f"write {name}", draw, name)
    add(f"blend {name}", draw, name, blend=OVER)
for name in ["RGBA8UI", "RGBA16UI", "R32UI", "RGBA32UI"]:
    add(f"write {name}", draw, name, head="out uvec4 color;", body="color = uvec4(uv * 99., 1, 2);")
add("blend by addition", draw, blend=("ONE", "ONE"))
add("blend by the stored colour", draw, blend=("ONE_MINUS_DST_COLOR", "SRC_COLOR"))
add("blend by the maximum", draw, blend=OVER, setup=partial(GL.glBlendEquation, GL.GL_MAX))
add(
    "blend two sources",
    draw,
    blend=("ONE", "ONE_MINUS_SRC1_COLOR"),
    body="color = other = vec4(uv, 0, 1);",
    head="layout(location = 0) out vec4 color; layout(location = 0, index = 1) out vec4 other;",
)
add(
    "blend by a logic operation",
    draw,
    enable="COLOR_LOGIC_OP",
    setup=partial(GL.glLogicOp, GL.GL_OR),
)
add("write with a colour mask", draw, setup=partial(GL.glColorMask, True, False, True, False))
add(
    "write four targets",
    draw,
    "RGBA8 RGBA16F RGB10_A2 R32F",
    head="out vec4 color[4];",
    body="for (int i = 0; i < 4; i++) color[i] = vec4(uv, i, 1);",
)

for name in ["DEPTH_COMPONENT16", "DEPTH_COMPONENT24", "DEPTH_COMPONENT32F"]:
    add(f"depth {name}", draw, f"RGBA8 {name}")
for name in ["DEPTH24_STENCIL8", "DEPTH32F_STENCIL8", "STENCIL_INDEX8"]:
    add(f"stencil {name}", draw, f"RGBA8 {name}", setup=count_in_stencil)
DEEP = "RGBA8 DEPTH24_STENCIL8"
SMALL = ("TRIANGLES", 50_000, 3.0)
DISCARD = f"if (fract(uv.x * 40.) < .3) discard; {GRADIENT}"
add("depth alone", draw, "DEPTH_COMPONENT24", body="")
add("depth that fails", draw, DEEP, setup=partial(GL.glDepthFunc, GL.GL_GREATER))
add("depth from the shader", draw, DEEP, body=f"gl_FragDepth = uv.y; {GRADIENT}")
add("depth after discard", draw, DEEP, body=DISCARD)
add("depth after discard, small triangles", draw, DEEP, body=DISCARD, shapes=SMALL)

add("multisample layers", draw, DEEP, 4)
add("multisample blend", draw, DEEP, 4, OVER)
add("multisample blend RGBA16F", draw, "RGBA16F", 4, OVER)
add("multisample stencil", draw, "R8 STENCIL_INDEX8", 4, setup=count_in_stencil)
add("multisample small triangles", draw, DEEP, 4, OVER, shapes=SMALL)
add("multisample lines", draw, DEEP, 4, shapes=("LINES", 5000, 40.0))
add("multisample points", draw, DEEP, 4, shapes=("POINTS", 20_000, 3.0))
add(
    "multisample shading of each sample",
    draw,
    DEEP,
    4,
    body="color = vec4(uv + gl_SamplePosition * .01, 0, 1);",
)
add(
    "multisample alpha to coverage",
    draw,
    DEEP,
    4,
    enable="SAMPLE_ALPHA_TO_COVERAGE",
    body="color = vec4(uv, 0, .5);",
)
add(
    "multisample mask", draw, DEEP, 4, body=f"gl_SampleMask[0] = gl_SampleMaskIn[0] & 5; {GRADIENT}"
)
add("multisample centroid", draw, DEEP, 4, head="centroid in vec2 uv;", shapes=SMALL)
add(
    "multisample interpolateAtOffset",
    draw,
    DEEP,
    4,
    body="color = interpolateAtOffset(uv, uv * .4).xyxy;",
)

add("points", draw, DEEP, shapes=("POINTS", 100_000, 1.0))
add(
    "points of 16 pixels",
    draw,
    blend=OVER,
    shapes=("POINTS", 5000, 16.0),
    body="color = gl_PointCoord.xyxy;",
)
add("lines, short", draw, DEEP, shapes=("LINES", 50_000, 4.0))
add("lines, long", draw, DEEP, shapes=("LINES", 2000, 200.0))
add("lines, wide", draw, DEEP, shapes=("LINES", 5000, 40.0), setup=partial(GL.glLineWidth, 5))
add("triangles under a pixel", draw, DEEP, shapes=("TRIANGLES", 100_000, 0.7))
add("triangles, small", draw, DEEP, shapes=SMALL)
add("triangles, medium", draw, DEEP, blend=OVER, shapes=("TRIANGLES", 5000, 24.0))
add(
    "triangles as lines",
    draw,
    DEEP,
    shapes=("TRIANGLES", 10_000, 10.0),
    setup=partial(GL.glPolygonMode, GL.GL_FRONT_AND_BACK, GL.GL_LINE),
)
add(
    "triangles with an offset",
    draw,
    DEEP,
    shapes=SMALL,
    enable="POLYGON_OFFSET_FILL",
    setup=partial(GL.glPolygonOffset, 1, 1),
)
for name, phases in [
    ("32 floats", "uv.yxyx * .3 + vec4(1, 2, 3, 4) + 4 * i"),
    ("32 floats with repeats", "vec4(0, 1, 2, 3) * i"),
]:
    add(
        f"varyings, {name}",
        draw,
        head="in vec4 more[8];",
        # A sum would be moved to the vertex shader.
        body="color = vec4(0); for (int i = 0; i < 8; i++) color = max(color, more[i]);",
        vertex="out vec4 more[8];"
        + FULL_SCREEN.replace(
            "layer =", f"for (int i = 0; i < 8; i++) more[i] = sin(uv.xyxy + {phases}); layer ="
        ),
    )

GRID = 256
MESH = f"""in vec4 given; out vec2 uv; flat out int layer;
void main() {{
    layer = 0;
    uv = vec2(gl_VertexID % {GRID}, gl_VertexID / {GRID}) / {GRID}. + 1e-9 * given.xy + 1e-9 * given.zw;
    gl_Position = vec4(uv * 2. - 1., 0, 1);
    // more
}}"""


def mesh(stage: Stage, enable: str = "", mode: str = "TRIANGLES") -> Run:
    """Draw an indexed grid."""
    draw(stage, DEEP, enable=enable)
    more = "gl_ClipDistance[0] = sin(uv.x * 60.);" * ("CLIP" in enable)
    stage.program(GRADIENT, vertex=MESH.replace("// more", more))
    corner = np.arange(GRID * GRID, dtype="u4").reshape(GRID, GRID)[:-1, :, None]
    if mode == "TRIANGLES":
        indices = corner[:, :-1] + np.array([0, 1, GRID, 1, GRID + 1, GRID], "u4")
    else:
        strips = (corner + np.array([0, GRID], "u4")).reshape(GRID - 1, -1)
        indices = np.pad(strips, [(0, 0), (0, 1)], constant_values=0xFFFFFFFF)
    stage.buffer("ELEMENT_ARRAY_BUFFER", indices.tobytes())
    return partial(GL.glDrawElements, gl(mode), indices.size, GL.GL_UNSIGNED_INT, None)


def fetch(
    stage: Stage, size: int, type: str, stride: int, offset: int = 0, feedback: bool = False
) -> Run:
    """Shade vertices whose triangles cover nothing, so that reading them is most of the work."""
    draw(stage)
    vertex = "in vec4 given; out vec2 uv; flat out int layer; void main() { uv = given.xy; gl_Position = given + vec4(9, 0, 0, 0); }"
    stage.program(GRADIENT, vertex=vertex, varyings=["uv"] if feedback else [])
    stage.buffer("ARRAY_BUFFER", bytes(300_000 * stride + offset))
    stage.attribute(size, type, True, stride, offset)
    if feedback:
        stage.buffer("TRANSFORM_FEEDBACK_BUFFER", bytes(300_000 * 8), 0)

    def run() -> None:
        if feedback:
            GL.glBeginTransformFeedback(GL.GL_TRIANGLES)
        GL.glDrawArrays(GL.GL_TRIANGLES, 0, 300_000)
        if feedback:
            GL.glEndTransformFeedback()

    return run


QUAD = """in vec4 given; uniform vec2 shift; out vec2 uv; flat out int layer;
void main() {
    layer = 0;
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1);
    gl_Position = vec4(given.xy + shift + uv / 64., 0, 1);
}"""


def instances(stage: Stage) -> Run:
    """Draw many small quads as instances."""
    draw(stage, DEEP)
    stage.program(GRADIENT, vertex=QUAD)
    stage.buffer("ARRAY_BUFFER", noise(4 * 20_000))
    stage.attribute(2, "SHORT", True, 4)
    GL.glVertexAttribDivisor(0, 1)
    return partial(GL.glDrawArraysInstanced, GL.GL_TRIANGLE_STRIP, 0, 4, 20_000)


def draws(stage: Stage, changes: str, maps: int = 0) -> Run:
    """Draw many small quads one at a time, which read so many mipmapped textures."""
    draw(stage, DEEP, enable="SCISSOR_TEST" * (changes == "scissor"))
    textures = [stage.texture(**TRILINEAR) for _ in range(2)]  # type: ignore[arg-type]
    for unit in reversed(range(maps)):
        stage.texture(unit=unit, **TRILINEAR)
    lookups = " + ".join(f"texture(maps[{unit}], uv / 64.)" for unit in range(maps))
    body = f"color = {lookups};" if maps else GRADIENT
    program = stage.program(body, "layout(binding = 0) uniform sampler2D maps[4];", QUAD)
    shift = GL.glGetUniformLocation(program, "shift")

    def run() -> None:
        for number in range(1000):
            if changes:
                GL.glUniform2f(shift, number % 50 / 50, number // 50 / 20)
            if changes == "texture":
                GL.glBindTexture(GL.GL_TEXTURE_2D, textures[number % 2])
            elif changes == "scissor":
                GL.glScissor(number % 50, number // 50, 450, 450)
            GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)

    return run


add("mesh, indexed", mesh)
add("mesh, culled", mesh, "CULL_FACE")
add("mesh, strips with restart", mesh, "PRIMITIVE_RESTART_FIXED_INDEX", "TRIANGLE_STRIP")
add("mesh, clipped", mesh, "CLIP_DISTANCE0")
add("mesh, instanced", instances)
for size, type, stride in [
    (3, "FLOAT", 12),
    (4, "HALF_FLOAT", 8),
    (4, "UNSIGNED_BYTE", 4),
    (3, "SHORT", 6),
    (4, "INT_2_10_10_10_REV", 4),
    (3, "DOUBLE", 24),
    (2, "FIXED", 8),
]:
    add(f"vertex {size} {type}", fetch, size, type, stride)
add("vertex, unaligned", fetch, 3, "FLOAT", 13, 1)
add("vertex, transform feedback", fetch, 3, "FLOAT", 12, feedback=True)
add("draws", draws, "")
add("draws, each with a uniform", draws, "uniform")
add("draws, each with a texture", draws, "texture", 1)
add("draws, each with a scissor box", draws, "scissor")
add("draws that share four textures", draws, "uniform", 4)

SAMPLERS = {
    "2D_ARRAY": "2DArray",
    "CUBE_MAP": "Cube",
    "CUBE_MAP_ARRAY": "CubeArray",
    "RECTANGLE": "2DRect",
}


def lookup(
    stage: Stage,
    call: str = "texture(map, at)",
    target: str = "2D",
    format: str = "RGBA8",
    setup: Run = lambda: None,
    **state: str,
) -> Run:
    """Cover the frame with one lookup, on a slant."""
    kind = (
        "u" * ("UI" in format)
        + "sampler"
        + SAMPLERS.get(target, target)
        + "Shadow" * ("COMPARE_MODE" in state)
    )
    for unit in reversed(range(4)):
        stage.texture(target, format, unit, **state)
    head = f"layout(binding = 0) uniform {kind} {'maps[4]' if 'maps' in call else 'map'}; uniform int count = 1;"
    start = "vec2 at = mat2(1.2, .3, -.2, .9) * uv - .1; vec3 way = vec3(uv * 4. - 2., 1. - dot(uv, uv));"
    body = f"{start} color = vec4(0); for (int i = 0; i < count; i++) color += vec4({call});"
    return draw(stage, enable="TEXTURE_CUBE_MAP_SEAMLESS", setup=setup, head=head, body=body)


def buffer_texture(stage: Stage) -> Run:
    """Fetch from a buffer texture."""
    stage.buffer("TEXTURE_BUFFER", noise(4 * SIZE * SIZE))
    GL.glBindTexture(GL.GL_TEXTURE_BUFFER, GL.glGenTextures(1))
    GL.glTexBuffer(GL.GL_TEXTURE_BUFFER, GL.GL_RGBA8, GL.glGetInteger(GL.GL_TEXTURE_BUFFER))
    return draw(
        stage,
        head="uniform samplerBuffer map;",
        body="color = texelFetch(map, int(gl_FragCoord.x + gl_FragCoord.y * 99.));",
    )


def multisample_texture(stage: Stage) -> Run:
    """Resolve in a shader."""
    GL.glBindTexture(GL.GL_TEXTURE_2D_MULTISAMPLE, GL.glGenTextures(1))
    GL.glTexStorage2DMultisample(GL.GL_TEXTURE_2D_MULTISAMPLE, 4, GL.GL_RGBA8, SIZE, SIZE, True)
    body = "color = vec4(0); for (int i = 0; i < 4; i++) color += texelFetch(map, ivec2(gl_FragCoord), i);"
    return draw(stage, head="uniform sampler2DMS map;", body=body)


NEAREST = {"MIN_FILTER": "NEAREST", "MAG_FILTER": "NEAREST"}
SHADOW = {"format": "DEPTH_COMPONENT24", "COMPARE_MODE": "COMPARE_REF_TO_TEXTURE"}
for name in [
    "RGBA8",
    "RGB8",
    "R8",
    "RG8",
    "SRGB8_ALPHA8",
    "RGB565",
    "RGB10_A2",
    "RGBA8_SNORM",
    "RGBA16",
    "R16F",
    "RGBA16F",
    "R11F_G11F_B10F",
    "RGB9_E5",
    "R32F",
    "RGB32F",
    "RGBA32F",
    "DEPTH_COMPONENT32",
]:
    add(f"texture {name}", lookup, format=name)
add("texture of integers", lookup, "texture(map, at) / 255.", format="RGBA8UI", **NEAREST)
add("texture, nearest", lookup, **NEAREST)
add("texture, trilinear", lookup, "texture(map, at * 3.)", **TRILINEAR)
add("texture, two filters", lookup, "texture(map, at * 3.)", MIN_FILTER="NEAREST_MIPMAP_LINEAR")
add(
    "texture, anisotropic",
    lookup,
    "texture(map, at * vec2(1, 6))",
    **TRILINEAR,
    setup=partial(GL.glTexParameterf, GL.GL_TEXTURE_2D, 0x84FE, 8.0),
)
for name in ["CLAMP_TO_EDGE", "CLAMP_TO_BORDER", "MIRRORED_REPEAT"]:
    add(f"texture {name}", lookup, WRAP_S=name, WRAP_T=name)
add("texture 1D", lookup, "texture(map, at.x)", "1D")
add("texture 3D", lookup, "texture(map, way)", "3D")
add("texture array", lookup, "texture(map, vec3(at, layer))", "2D_ARRAY")
add("texture rectangle", lookup, "texture(map, at * 256.)", "RECTANGLE")
add("texture cube", lookup, "texture(map, way)", "CUBE_MAP")
add("texture cube, at its seams", lookup, "textureLod(map, way, 6.5)", "CUBE_MAP", **TRILINEAR)
add("texture cube array", lookup, "texture(map, vec4(way, layer))", "CUBE_MAP_ARRAY")
add("texture shadow", lookup, "texture(map, vec3(at, .5))", **SHADOW)
add("texture shadow cube", lookup, "texture(map, vec4(way, .5))", "CUBE_MAP", **SHADOW)
add("texture gather", lookup, "textureGather(map, at)")
add("texture with an offset", lookup, "textureOffset(map, at, ivec2(3, -2))")
add("texture with gradients", lookup, "textureGrad(map, at, uv * .02, uv.yx * .01)", **TRILINEAR)
add(
    "texture with divergent levels",
    lookup,
    "textureLod(map, at, mod(gl_FragCoord.x, 3.))",
    **TRILINEAR,
)
add("texture fetch", lookup, "texelFetch(map, ivec2(uv * 255.), 0)")
add(
    "texture fetch, divergent levels",
    lookup,
    "texelFetch(map, ivec2(uv * 60.), int(gl_FragCoord.x) % 3)",
    **TRILINEAR,
)
add("texture query of the level", lookup, "textureQueryLod(map, at * 3.).xyxy / 4.", **TRILINEAR)
add("texture by a loop counter", lookup, "texture(maps[i], at)")
add(
    "texture by a flat input",
    lookup,
    "texture(maps[layer], at) * textureSize(maps[layer], 0).x / 256.",
)
add("texture buffer", buffer_texture)
add("texture multisample", multisample_texture)


def shader(stage: Stage, expression: str, head: str = "") -> Run:
    """Evaluate an expression of `x`, `n` and `i` several times in each pixel."""
    for index in range(4):
        stage.buffer("UNIFORM_BUFFER", np.linspace(0, 1, 1024, dtype="f4").tobytes(), index)
    stage.buffer("SHADER_STORAGE_BUFFER", bytes(4 * SIZE * SIZE), 0)
    for unit, format in enumerate(["RGBA8", "R32UI"]):
        GL.glBindTexture(GL.GL_TEXTURE_2D, name := GL.glGenTextures(1))
        GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, gl(format), SIZE, SIZE)
        GL.glBindImageTexture(unit, name, 0, False, 0, GL.GL_READ_WRITE, gl(format))
    start = "float x = uv.x, sum = 0.; ivec2 p = ivec2(gl_FragCoord); int n = p.x + p.y * 512;"
    body = f"{start} for (int i = 0; i < count; i++) {{ x += .1; {expression}; }} color = vec4(fract(sum));"
    return draw(stage, head=f"{head}\nuniform int count = 2;", body=body)


INT64 = "#extension GL_ARB_gpu_shader_int64 : require"
BLOCKS = "layout(std140, binding = 0) uniform Block { vec4 v[256]; } blocks[4];"
STORAGE = "layout(std430, binding = 0) buffer Words { uint words[]; };"
IMAGES = "layout(binding = 0, rgba8) uniform image2D picture; layout(binding = 1, r32ui) uniform uimage2D counts;"
add("shader transcendentals", shader, "sum += sin(x) * exp(-x) + pow(x, 1.3) + atan(x, uv.y)")
add("shader integer division", shader, "sum += float(n / (i + 3) % (p.x + 1)) * .01")
add(
    "shader bit fields",
    shader,
    "sum += float(bitCount(n) + findMSB(n) + bitfieldExtract(n, i, 5)) * .01",
)
add("shader frexp and ldexp", shader, "int e; sum += frexp(x, e) + ldexp(x, e)")
add(
    "shader packing",
    shader,
    "sum += unpackHalf2x16(packHalf2x16(uv + x)).x + unpackUnorm4x8(packUnorm4x8(vec4(x))).y",
)
add(
    "shader doubles",
    shader,
    "double d = x; sum += float(sqrt(d * d + 1.lf) / (d + 2.lf) + floor(d))",
)
add(
    "shader 64-bit integers",
    shader,
    "uint64_t u = uint64_t(n) * 0x9e3779b97f4a7c15ul; sum += u >> i < u << 7 ? .1 : float(uint(u >> 60))",
    INT64,
)
add(
    "shader local array",
    shader,
    "float a[8]; for (int k = 0; k < 8; k++) a[k] = x * k; a[n & 7] = .3; sum += a[n >> 2 & 7]",
)
add("shader uniform array", shader, "sum += blocks[0].v[n & 255].x", BLOCKS)
add("shader array of blocks", shader, "sum += blocks[i].v[n & 255].x", BLOCKS)
add("shader storage", shader, "words[n] = uint(i); sum += float(words[n]) * .3", STORAGE)
add("shader atomics", shader, "atomicAdd(words[n & 255], 1u)", STORAGE)
add("shader atomic maximum", shader, "atomicMax(words[n & 255], uint(n))", STORAGE)
add(
    "shader image load and store",
    shader,
    "imageStore(picture, p, vec4(x)); sum += imageLoad(picture, p).x * .2",
    IMAGES,
)
add("shader image atomics", shader, "imageAtomicMax(counts, p / 4, uint(n))", IMAGES)

COLOR, DEPTH = GL.GL_COLOR_BUFFER_BIT, GL.GL_DEPTH_BUFFER_BIT
TRANSFER = 2 * SIZE


def clear(stage: Stage, format: str, bits: int, samples: int = 0, masked: bool = False) -> Run:
    """Clear a large frame."""
    stage.frame(format, samples=samples, size=TRANSFER)
    GL.glClearColor(0.1, 0.2, 0.3, 0.4)
    GL.glColorMask(True, not masked, True, True)
    return partial(GL.glClear, bits)


def blit(
    stage: Stage,
    formats: str,
    filter: str = "NEAREST",
    samples: int = 0,
    corners: tuple[int, ...] = (0, 0, SIZE, SIZE),
) -> Run:
    """Blit from a frame of the first format to one of the last."""
    source = stage.frame(formats.split()[0], samples=samples)
    stage.layers()()
    stage.frame(formats.split()[-1])
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
    return partial(
        GL.glBlitFramebuffer,
        *corners,
        0,
        0,
        SIZE,
        SIZE,
        DEPTH if "DEPTH" in formats else COLOR,
        gl(filter),
    )


def upload(stage: Stage, format: str, given: str, type: str, mipmap: bool = False) -> Run:
    """Replace a large texture, or its mipmaps."""
    GL.glBindTexture(GL.GL_TEXTURE_2D, GL.glGenTextures(1))
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 11, gl(format), TRANSFER, TRANSFER)
    texels = np.full(4 * TRANSFER**2, 0.5, "f4").tobytes()
    run = partial(
        GL.glTexSubImage2D,
        GL.GL_TEXTURE_2D,
        0,
        0,
        0,
        TRANSFER,
        TRANSFER,
        gl(given),
        gl(type),
        texels,
    )
    run()
    return partial(GL.glGenerateMipmap, GL.GL_TEXTURE_2D) if mipmap else run


def read(stage: Stage, format: str, wanted: str, type: str) -> Run:
    """Read a large frame back."""
    stage.frame(format, size=TRANSFER)
    room = np.zeros(4 * TRANSFER**2, "f4").view("f4" if type == "FLOAT" else "u1")
    return partial(GL.glReadPixels, 0, 0, TRANSFER, TRANSFER, gl(wanted), gl(type), room)


def copy_to_texture(stage: Stage) -> Run:
    """Copy a large frame to a texture."""
    stage.frame("RGBA8", size=TRANSFER)
    upload(stage, "RGBA8", "RGBA", "UNSIGNED_BYTE")
    return partial(GL.glCopyTexSubImage2D, GL.GL_TEXTURE_2D, 0, 0, 0, 0, 0, TRANSFER, TRANSFER)


def buffers(stage: Stage, copies: bool) -> Run:
    """Upload or copy some megabytes."""
    data = noise(4 << 20)
    targets = GL.GL_COPY_READ_BUFFER, GL.GL_COPY_WRITE_BUFFER
    stage.buffer("COPY_READ_BUFFER", data)
    stage.buffer("COPY_WRITE_BUFFER", data)
    return (
        partial(GL.glCopyBufferSubData, *targets, 0, 0, len(data))
        if copies
        else partial(GL.glBufferSubData, targets[0], 0, len(data), data)
    )


add("clear RGBA8", clear, "RGBA8", COLOR)
add("clear RGBA32F", clear, "RGBA32F", COLOR)
add("clear with a mask", clear, "RGBA8", COLOR, masked=True)
add("clear depth beside stencil", clear, "DEPTH24_STENCIL8", DEPTH)
add("clear multisample", clear, "RGBA8", COLOR, 4)
add("blit", blit, "RGBA8")
add("blit, flipped", blit, "RGBA8", corners=(SIZE, SIZE, 0, 0))
add("blit, converted", blit, "RGBA16F RGBA8")
add("blit, scaled", blit, "RGBA8", corners=(0, 0, 300, 400))
add("blit, filtered", blit, "RGBA8", "LINEAR", corners=(0, 0, 300, 400))
add("blit depth", blit, "DEPTH24_STENCIL8")
for name in ["RGBA8", "SRGB8_ALPHA8", "RGBA16F", "DEPTH_COMPONENT24"]:
    add(f"resolve {name}", blit, name, samples=4)
for name, given, type in [
    ("RGBA8", "RGBA", "UNSIGNED_BYTE"),
    ("RGBA8", "BGRA", "UNSIGNED_BYTE"),
    ("RGB8", "RGB", "UNSIGNED_BYTE"),
    ("RGBA8", "RGBA", "FLOAT"),
    ("RGBA16F", "RGBA", "FLOAT"),
    ("DEPTH_COMPONENT24", "DEPTH_COMPONENT", "FLOAT"),
]:
    add(f"upload {given} {type} to {name}", upload, name, given, type)
    add(f"read {name} as {given} {type}", read, name, given, type)
for name in ["RGBA8", "SRGB8_ALPHA8", "RGBA16F"]:
    add(f"mipmaps {name}", upload, name, "RGBA", "FLOAT", mipmap=True)
add("copy to a texture", copy_to_texture)
add("upload a buffer", buffers, False)
add("copy a buffer", buffers, True)
