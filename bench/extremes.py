#!/usr/bin/env python3
"""Compute shaders at and past each limit, for `cargo xtask bench limits`.

Usage: extremes.py NAME    runs one through EGL on a thread with a small stack (needs moderngl)
"""

import sys
import threading
from collections.abc import Callable
from dataclasses import dataclass

STACK_BYTES = 128 << 10
HEAD = """#version 430
layout(local_size_x = {size}) in;
layout(std430, binding = 0) buffer Data {{ float x; int n; }};
"""


@dataclass
class Extreme:
    """A shader, and what it is run with."""

    main: str
    before: str = ""
    size: int = 1
    groups: tuple[int, int, int] = (1, 1, 1)
    texture: int = 1

    def source(self) -> str:
        """Return its GLSL."""
        body = f"float y = x; int k = n; {self.main}; x = y;"
        return f"{HEAD.format(size=self.size)}{self.before}\nvoid main() {{ {body} }}\n"

    def shader_test(self) -> str:
        """Return it as a `.shader_test` file."""
        commands = [
            "ssbo 0 16",
            f"texture storage 0 2D GL_RGBA32F (1 {self.texture} {self.texture})",
            "compute {} {} {}".format(*self.groups),
        ]
        sections = f"[require]\nGLSL >= 4.30\n[compute shader]\n{self.source()}[test]\n"
        return sections + "\n".join(commands) + "\n"


def nest(opening: str, depth: int) -> Extreme:
    """Statements within each other."""
    return Extreme(opening * depth + "y += 1.0;" + "}" * depth)


def macros(depth: int) -> Extreme:
    """Each macro names the one before twice."""
    lines = [f"#define M{level + 1} M{level} M{level}" for level in range(depth)]
    return Extreme(f"M{depth}", "\n".join(["#define M0 y = y * y + x;", *lines]))


def calls(depth: int, leaf: str = "return y * y + x;") -> Extreme:
    """Each function calls the one before twice."""
    lines = [f"float f{n + 1}(float y) {{ return f{n}(f{n}(y)); }}" for n in range(depth)]
    return Extreme(f"y = f{depth}(y)", "\n".join([f"float f0(float y) {{ {leaf} }}", *lines]))


def array(length: int, size: int) -> Extreme:
    """A local array that is indexed at run time."""
    return Extreme(f"float a[{length}]; a[k] = y; y = a[k + 1]", size=size)


BRANCHING = "if (y > x) return sin(y); x = y; return y;"
CASES: dict[str, Callable[[], Extreme]] = {
    "ifs-1000-deep": lambda: nest("if (y <= x) { x += y;", 1000),
    "loops-1000-deep": lambda: nest("for (int i = 0; i <= k; i++) { y += x;", 1000),
    "switches-500-deep": lambda: nest("switch (k++) { case 1: break; default: y += x;", 500),
    "ifs-100000-deep": lambda: nest("if (y <= x) {", 100_000),
    "parentheses-1000000-deep": lambda: Extreme("y = " + "(" * 10**6 + "y" + ")" * 10**6),
    "source-17-MiB": lambda: Extreme(" " * (17 << 20)),
    "macros-2^18": lambda: macros(18),
    "macros-2^60": lambda: macros(60),
    "calls-2^17": lambda: calls(17),
    "branching-calls-2^15": lambda: calls(15, BRANCHING),
    "calls-2^60": lambda: calls(60),
    "unrolling-16^5": lambda: nest("for (int i = 0; i < 16; i++) { y = y * y + x;", 5),
    "array-2^20": lambda: array(1 << 20, 1),
    "array-2^20-in-1024-lanes": lambda: array(1 << 20, 1024),
    "array-2^30": lambda: array(1 << 30, 1),
    "texture-8192": lambda: Extreme("", texture=8192),
    "texture-16384": lambda: Extreme("", texture=16384),
    "dispatch-2^24": lambda: Extreme("", size=64, groups=(4096, 4096, 1)),
    "dispatch-2^48": lambda: Extreme("", groups=(65535, 65535, 65535)),
    "endless": lambda: Extreme("while (k == 0) y += 1.0", size=64, groups=(1000, 1, 1)),
    "endless-at-a-barrier": lambda: Extreme("while (k == 0) { y++; barrier(); }", size=1024),
    "endless-and-long": lambda: Extreme(
        "y += float(gl_LocalInvocationIndex); while (k == 0) {" + "y = sin(y) + x;" * 5000 + "}",
        size=64,
    ),
}


def run_in_gl(extreme: Extreme) -> None:
    """Compile and run it. The driver's message goes to standard error."""
    import moderngl

    gl = moderngl.create_context(standalone=True, backend="egl", require=430)  # type: ignore[arg-type]
    try:
        gl.buffer(bytes(16)).bind_to_storage_buffer(0)
        gl.texture((extreme.texture, extreme.texture), 4, dtype="f4").use(0)
        gl.compute_shader(extreme.source()).run(*extreme.groups)
    except moderngl.Error as error:
        print(error, file=sys.stderr)


if __name__ == "__main__":
    threading.stack_size(STACK_BYTES)
    threading.Thread(target=run_in_gl, args=[CASES[sys.argv[1]]()]).start()
