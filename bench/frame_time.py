#!/usr/bin/env python3
"""Time shaders on whichever EGL driver the environment selects.

Usage: frame_time.py FILE...    (needs `pip install moderngl`)

- NAME.frag is drawn on one triangle that fills a frame of floats.
- NAME.frag with a NAME.vert beside it is a scene. It draws the `VERTICES` that the
  vertex shader declares into a cleared 8-bit frame, with a depth test and blending.
- NAME.comp runs one invocation for each pixel, in groups of 256.

Prints a JSON line per shader. Times are the process's CPU time, all threads:
`first_frame_ms` runs from source text to a drawn 4x4 frame, and `ns_per_pixel`
is the best of several 512x512 frames. `wall_ns_per_pixel` is the best by the clock.
`mean_red` shows that two drivers drew the same picture.
For llvmpipe set LP_NUM_THREADS=0 MESA_SHADER_CACHE_DISABLE=true.
"""

import json
import random
import re
import sys
import time
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import moderngl

SIZE = 512
FRAMES = 9
GROUP = 256
UNIFORMS = {"u": (1 / SIZE, 1 / SIZE, 0.37, 0.61), "n": 5, "mipmapped": 1}
FULL_SCREEN = """#version 330
void main() {
    gl_Position = vec4(gl_VertexID == 1 ? 3. : -1., gl_VertexID == 2 ? 3. : -1., 0, 1);
}"""
WARM_UP = "#version 330\nuniform vec4 u; out vec4 o; void main() { o = u * gl_FragCoord; }"


@dataclass
class Job:
    """A compiled shader: how to run it at a size, and how to read its floats."""

    run: Callable[[int], None]
    read: Callable[[], bytes]


class Bench:
    """A context, with the frames, textures and buffers that the shaders use."""

    def __init__(self) -> None:
        """Create them all."""
        self.gl = gl = moderngl.create_context(standalone=True, backend="egl", require=430)  # type: ignore[arg-type]
        size = (SIZE, SIZE)
        self.floats = gl.framebuffer([gl.renderbuffer(size, dtype="f4")])
        self.bytes = gl.framebuffer([gl.renderbuffer(size)], gl.depth_renderbuffer(size))
        noise = random.Random(1)
        texels = noise.randbytes(256 * 256 * 4)
        gl.texture((256, 256), 4, texels).use(0)
        mipmapped = gl.texture((256, 256), 4, texels)
        mipmapped.build_mipmaps()
        mipmapped.use(1)
        self.results = gl.buffer(reserve=SIZE * SIZE * 16)
        self.results.bind_to_storage_buffer(0)
        gl.buffer(array("f", (noise.random() for _ in range(256)))).bind_to_storage_buffer(1)

    def drawing(self, fragment: str, vertex: str | None = None) -> Job:
        """Compile a program for one triangle, or for a scene."""
        program = self.gl.program(vertex_shader=vertex or FULL_SCREEN, fragment_shader=fragment)
        set_uniforms(program)
        vertices = self.gl.vertex_array(program, [])
        declared = re.search(r"VERTICES = (\d+)", vertex or "")
        count = int(declared[1]) if declared else 3
        frame = self.bytes if vertex else self.floats
        frame.use()
        self.gl.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND if vertex else moderngl.NOTHING)

        def run(size: int) -> None:
            self.gl.viewport = (0, 0, size, size)
            if vertex and size == SIZE:
                frame.clear()
            vertices.render(vertices=count if size == SIZE else 3)

        return Job(run, lambda: frame.read(components=4, dtype="f4"))

    def computing(self, source: str) -> Job:
        """Compile a compute shader."""
        program = self.gl.compute_shader(source)
        set_uniforms(program)
        return Job(lambda size: program.run(max(size * size // GROUP, 1)), self.results.read)

    def time(self, job: Job, size: int) -> tuple[float, float]:
        """Run one frame, and return the seconds of CPU time and of the clock."""
        cpu, wall = time.process_time(), time.perf_counter()
        job.run(size)
        self.gl.finish()
        return time.process_time() - cpu, time.perf_counter() - wall

    def measure(self, path: Path) -> dict[str, float]:
        """Compile one shader, run it, and return its figures."""
        source, partner = path.read_text(), path.with_suffix(".vert")
        vertex = partner.read_text() if partner.exists() else None
        start = time.process_time()
        job = self.computing(source) if path.suffix == ".comp" else self.drawing(source, vertex)
        self.time(job, 4)
        first_frame = time.process_time() - start
        cpu, wall = zip(*(self.time(job, SIZE) for _ in range(FRAMES)), strict=True)
        red = array("f", job.read())[::4]
        return {
            "first_frame_ms": first_frame * 1e3,
            "ns_per_pixel": min(cpu) * 1e9 / SIZE**2,
            "wall_ns_per_pixel": min(wall) * 1e9 / SIZE**2,
            "mean_red": sum(red) / len(red),
        }


def set_uniforms(program: moderngl.Program | moderngl.ComputeShader) -> None:
    """Set those of the usual uniforms that the program has."""
    for name, value in UNIFORMS.items():
        uniform = program.get(name, None)
        if isinstance(uniform, moderngl.Uniform):
            uniform.value = value


def main() -> None:
    """Measure each file named on the command line."""
    bench = Bench()
    bench.time(bench.drawing(WARM_UP), SIZE)
    renderer = bench.gl.info["GL_RENDERER"]
    for path in map(Path, sys.argv[1:]):
        print(json.dumps({"shader": path.stem, "renderer": renderer, **bench.measure(path)}))


if __name__ == "__main__":
    main()
