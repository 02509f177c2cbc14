#!/usr/bin/env python3
"""Draw shaders on the EGL driver that the environment selects, or in headless Chromium.

Usage: draw_cases.py CASES.json PICTURES.npz    (needs `pip install moderngl numpy`)

The inputs are those of `bench/frame_time.py`. Each picture has a row of 4 numbers for each pixel.
"""

import base64
import json
import random
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
from cases import SIZE, Case
from numpy.typing import NDArray

Pictures = dict[str, NDArray[Any]]
UNIFORMS = {"u": (1 / SIZE, 1 / SIZE, 0.37, 0.61), "n": 5, "mipmapped": 1}
NOISE = random.Random(1)
TEXELS = NOISE.randbytes(256 * 256 * 4)
BODIES = np.array([NOISE.random() for _ in range(256)], np.float32)


def picture(case: Case, data: bytes) -> NDArray[Any]:
    """Split the bytes that a case gave into pixels."""
    return np.frombuffer(data, np.uint8 if case.is_scene else np.float32).reshape(-1, 4)


def draw(gl: moderngl.Context, case: Case) -> bytes:
    """Run one case."""
    program: moderngl.Program | moderngl.ComputeShader
    if case.is_compute:
        program = gl.compute_shader(case.source)
    else:
        program = gl.program(vertex_shader=case.vertex, fragment_shader=case.source)
    for name, value in UNIFORMS.items():
        uniform = program.get(name, None)
        if isinstance(uniform, moderngl.Uniform):
            uniform.value = value
    if isinstance(program, moderngl.ComputeShader):
        results = gl.buffer(reserve=case.size**2 * 16)
        results.bind_to_storage_buffer(0)
        gl.buffer(BODIES.tobytes()).bind_to_storage_buffer(1)
        program.run(case.size**2 // 256)
        gl.memory_barrier()
        return results.read()
    size, dtype = (case.size, case.size), "f1" if case.is_scene else "f4"
    frame = gl.framebuffer([gl.renderbuffer(size, dtype=dtype)], gl.depth_renderbuffer(size))
    frame.use()
    frame.clear()
    gl.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND if case.is_scene else moderngl.NOTHING)
    gl.vertex_array(program, []).render(vertices=case.vertices)
    return frame.read(components=4, dtype=dtype)


def on_egl(cases: list[Case]) -> Pictures:
    """Draw on the driver of this process."""
    gl = moderngl.create_context(standalone=True, backend="egl", require=330)  # type: ignore[arg-type]
    gl.texture((256, 256), 4, TEXELS).use(0)
    mipmapped = gl.texture((256, 256), 4, TEXELS)
    mipmapped.build_mipmaps()
    mipmapped.use(1)
    return {case.name: picture(case, draw(gl, case)) for case in cases}


def open_page(page: Path, *flags: str) -> str:
    """Return a page as headless Chromium has it once its scripts are done. It draws on SwiftShader."""
    command = ["chromium", "--headless", "--no-sandbox", "--use-angle=swiftshader"]
    command += ["--enable-unsafe-swiftshader", f"--user-data-dir={page.parent / 'chromium'}"]
    command += ["--virtual-time-budget=600000", "--dump-dom", *flags, str(page)]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=600).stdout


def in_browser(cases: list[Case], folder: Path) -> Pictures:
    """Draw through WebGL 2."""
    given = {"cases": [asdict(case) for case in cases], "uniforms": UNIFORMS, "texels": [*TEXELS]}
    script = Path(__file__).with_suffix(".js").read_text()
    page = folder / "cases.html"
    page.write_text(f"<body><script>const given = {json.dumps(given)};\n{script}</script>")
    drawn = json.loads(open_page(page).partition("<body>")[2].rpartition("</body>")[0])
    if "error" in drawn:
        sys.exit(f"the browser could not draw: {drawn['error']}")
    return {case.name: picture(case, base64.b64decode(drawn[case.name])) for case in cases}


if __name__ == "__main__":
    listed = [Case(**case) for case in json.loads(Path(sys.argv[1]).read_text())]
    np.savez(sys.argv[2], allow_pickle=False, **on_egl(listed))
