"""A fresh context for one path of `path_time.py`, with the objects that paths are made of."""

import ctypes
import os
from collections.abc import Callable

os.environ["PYOPENGL_PLATFORM"] = "egl"
import moderngl
import numpy as np
import OpenGL

OpenGL.ERROR_CHECKING = False
from OpenGL import GL

__all__ = ["FULL_SCREEN", "GL", "GRADIENT", "SIZE", "Run", "Stage", "gl", "noise"]

SIZE = 512
# The layers of a path that draws over the whole frame.
LAYERS = 4
Run = Callable[[], object]

VERSION = "#version 430\n"
FULL_SCREEN = """out vec2 uv; flat out int layer;
void main() {
    uv = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.;
    layer = gl_InstanceID;
    gl_Position = vec4(uv * 2. - 1., .5 - .1 * gl_InstanceID + .1 * uv.x, 1);
}"""
# Shapes of `CORNERS` vertices that reach `REACH` pixels from a random place.
SCATTERED = """out vec2 uv; flat out int layer;
vec2 random(uint n) { uvec2 v = n * uvec2(2654435769u, 3242174889u); return vec2(v >> 8) / 16777216.; }
void main() {
    layer = 0;
    uv = random(uint(gl_VertexID / CORNERS));
    vec2 way = (random(uint(gl_VertexID * gl_VertexID + 7)) - .5) * REACH / 128.;
    gl_Position = vec4(uv * 2. - 1. + way * float(CORNERS > 1), uv.x - uv.y, 1);
    gl_PointSize = REACH;
}"""
GRADIENT = "color = vec4(uv, .5, .6);"


def gl(name: str) -> int:
    """Return a GL constant by its name without the prefix."""
    return int(getattr(GL, f"GL_{name}"))


def noise(count: int) -> bytes:
    """Return some seeded bytes."""
    return np.random.default_rng(1).bytes(count)


class Stage:
    """A context with a framebuffer bound."""

    def __init__(self) -> None:
        """Make the context current."""
        self.context = moderngl.create_context(standalone=True, backend="egl", require=430)  # type: ignore[arg-type]
        GL.glBindVertexArray(GL.glGenVertexArrays(1))
        GL.glEnable(GL.GL_PROGRAM_POINT_SIZE)
        self.shown: tuple[int, str] | None = None

    def frame(self, *formats: str, samples: int = 0, size: int = SIZE) -> int:
        """Bind a cleared framebuffer with a renderbuffer of each format. The last is checked."""
        framebuffer = int(GL.glGenFramebuffers(1))
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
        colors: list[int] = []
        for name in formats:
            renderbuffer = GL.glGenRenderbuffers(1)
            GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, renderbuffer)
            GL.glRenderbufferStorageMultisample(GL.GL_RENDERBUFFER, samples, gl(name), size, size)
            aspects = [aspect for aspect in ("DEPTH", "STENCIL") if aspect in name]
            if aspects:
                point = gl("_".join([*aspects, "ATTACHMENT"]))
            else:
                colors.append(point := GL.GL_COLOR_ATTACHMENT0 + len(colors))
            GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, point, GL.GL_RENDERBUFFER, renderbuffer)
        GL.glDrawBuffers(colors or [GL.GL_NONE])
        GL.glViewport(0, 0, size, size)
        GL.glClear(GL.GL_COLOR_BUFFER_BIT | GL.GL_DEPTH_BUFFER_BIT | GL.GL_STENCIL_BUFFER_BIT)
        if any("DEPTH" in name for name in formats):
            GL.glEnable(GL.GL_DEPTH_TEST)
            GL.glDepthFunc(GL.GL_LEQUAL)
        is_shown = colors and size == SIZE and not formats[0].endswith("I")
        self.shown = (framebuffer, formats[0]) if is_shown else None
        return framebuffer

    def program(self, body: str, head: str = "", vertex: str = FULL_SCREEN, **more: object) -> int:
        """Use a program whose fragment shader has this body, after these declarations."""
        inputs = "" if "vec2 uv;" in head else "in vec2 uv;"
        outputs = "" if "vec4 color" in head else "out vec4 color;"
        fragment = f"{VERSION}{head}\n{inputs} flat in int layer; {outputs}\nvoid main() {{{body}}}"
        program = self.context.program(VERSION + vertex, fragment, **more)  # type: ignore[arg-type]
        GL.glUseProgram(program.glo)
        return program.glo

    def layers(self, body: str = GRADIENT, head: str = "", vertex: str = FULL_SCREEN) -> Run:
        """Return a run that covers the frame several times."""
        self.program(body, head, vertex)
        return lambda: GL.glDrawArraysInstanced(GL.GL_TRIANGLES, 0, 3, LAYERS)

    def shapes(
        self, mode: str, count: int, reach: float, body: str = GRADIENT, head: str = ""
    ) -> Run:
        """Return a run that draws points, lines or triangles all over the frame."""
        corners = ["POINTS", "LINES", "TRIANGLES"].index(mode) + 1
        self.program(
            body, head, f"#define CORNERS {corners}\n#define REACH {reach:.1f}\n{SCATTERED}"
        )
        return lambda: GL.glDrawArrays(gl(mode), 0, corners * count)

    def buffer(self, target: str, data: bytes, index: int | None = None) -> None:
        """Bind a new buffer, to an indexed point if one is given."""
        name = GL.glGenBuffers(1)
        GL.glBindBuffer(gl(target), name)
        GL.glBufferData(gl(target), data, GL.GL_STATIC_DRAW)
        if index is not None:
            GL.glBindBufferBase(gl(target), index, name)

    def texture(
        self, target: str = "2D", format: str = "RGBA8", unit: int = 0, **state: str
    ) -> int:
        """Bind a texture of noise. It has mipmaps if its filter needs them."""
        name, kind = int(GL.glGenTextures(1)), gl(f"TEXTURE_{target}")
        GL.glActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glBindTexture(kind, name)
        state = {"MIN_FILTER": "LINEAR", "MAG_FILTER": "LINEAR"} | state
        for key, value in state.items():
            GL.glTexParameteri(kind, gl(f"TEXTURE_{key}"), gl(value))
        size = {"1D": [256], "3D": [32] * 3, "2D_ARRAY": [128, 128, 4]}.get(target, [256, 256])
        size = [64, 64, 12] if target == "CUBE_MAP_ARRAY" else size
        given = (
            "DEPTH_COMPONENT" if "DEPTH" in format else "RGBA_INTEGER" if "UI" in format else "RGBA"
        )
        texels = noise(4 * int(np.prod(size)))
        upload = getattr(GL, f"glTexImage{len(size)}D")
        faces = range(GL.GL_TEXTURE_CUBE_MAP_POSITIVE_X, GL.GL_TEXTURE_CUBE_MAP_POSITIVE_X + 6)
        for face in faces if target == "CUBE_MAP" else [kind]:
            upload(face, 0, gl(format), *size, 0, gl(given), GL.GL_UNSIGNED_BYTE, texels)
        if "MIPMAP" in state["MIN_FILTER"]:
            GL.glGenerateMipmap(kind)
        return name

    def attribute(
        self, size: int, type: str, normalized: bool, stride: int, offset: int = 0
    ) -> None:
        """Feed attribute 0 from the array buffer."""
        GL.glEnableVertexAttribArray(0)
        GL.glVertexAttribPointer(0, size, gl(type), normalized, stride, ctypes.c_void_p(offset))

    def mean_red(self) -> float:
        """Return a figure by which two drivers' pictures can be compared."""
        if self.shown is None:
            return 0.0
        source, format = self.shown
        GL.glColorMask(True, True, True, True)
        self.frame(format)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, source)
        GL.glBlitFramebuffer(*[0, 0, SIZE, SIZE] * 2, GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, self.shown[0])
        red = GL.glReadPixels(0, 0, SIZE, SIZE, GL.GL_RED, GL.GL_FLOAT)
        return float(np.clip(red, 0, 1).mean())
