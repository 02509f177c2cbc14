#!/usr/bin/env python3
"""Check the portability verdict against real drivers. `cargo xtask verdicts drivers` runs this.

Generated shaders are drawn by each llvmpipe and by softpipe. Where two of them differ by more than
2/255 in more than 1% of the pixels, `nirsim diff` must not say `portable`.
"""

import argparse
import json
import os
import subprocess
import sys
from array import array
from collections import Counter
from itertools import combinations
from pathlib import Path

import moderngl
import numpy as np
import random_shader
from drivers import Driver, peers

SIZE = 32
UNIFORMS = {"a": 0.37, "b": -0.61, "time": 86400.5, "n": 3}
QUARTERS = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 255, 255]]


def as_test(seed: int) -> str:
    """Return the `.shader_test` that draws what `draw` does."""
    vertex, fragment = random_shader.shaders(seed)
    needs = "GL ES >= 3.0\nGLSL ES >= 3.00" if " es\n" in vertex else "GLSL >= 3.30"
    uniforms = "".join(
        f"uniform {type(value).__name__} {name} {value}\n" for name, value in UNIFORMS.items()
    )
    return (
        f"[require]\n{needs}\nSIZE {SIZE} {SIZE}\n[vertex shader]\n{vertex}"
        f"[fragment shader]\n{fragment}[test]\n{uniforms}texture rgbw 0 (8, 8)\n"
        "texparameter 2D min linear\ntexparameter 2D mag linear\ndraw rect -1 -1 2 2\n"
    )


def draw(seeds: range, renderer: str) -> None:
    """Write each shader's picture, as floats, to the standard output."""
    gl = moderngl.create_context(standalone=True, backend="egl", require=330)  # type: ignore[arg-type]
    if renderer not in gl.info["GL_RENDERER"]:
        sys.exit(f"wanted {renderer}, but got {gl.info['GL_RENDERER']}")
    print(f"drawing on {renderer} of {gl.info['GL_VERSION']}", file=sys.stderr)
    frame = gl.framebuffer([gl.renderbuffer((SIZE, SIZE), dtype="f4")])
    frame.use()
    texels = [QUARTERS[y // 4 * 2 + x // 4] for y in range(8) for x in range(8)]
    texture = gl.texture((8, 8), 4, bytes(byte for texel in texels for byte in texel))
    texture.repeat_x = texture.repeat_y = False
    texture.use(0)
    corners = gl.buffer(array("f", [-1, -1, 1, -1, -1, 1, 1, 1]))
    for seed in seeds:
        vertex, fragment = random_shader.shaders(seed)
        program = gl.program(vertex_shader=vertex, fragment_shader=fragment)
        for name, value in UNIFORMS.items():
            program[name] = value
        vertices = gl.vertex_array(program, [(corners, "2f", "piglit_vertex")])
        frame.clear()
        vertices.render(moderngl.TRIANGLE_STRIP)
        sys.stdout.buffer.write(frame.read(components=4, dtype="f4"))
        vertices.release()
        program.release()


def differing_pixels(seeds: range, mesas: list[Path]) -> list[int]:
    """Return for each shader the most pixels in which two of the drivers differ visibly."""
    drivers = peers(mesas)
    softpipe = drivers[0].environment | {"GALLIUM_DRIVER": "softpipe"}
    pictures = []
    for driver in [*drivers, Driver("softpipe", [], softpipe)]:
        command = [sys.executable, "-B", __file__, "--draw", driver.renderer]
        command += ["--first", str(seeds.start), "--count", str(len(seeds))]
        floats = subprocess.check_output(command, env=os.environ | driver.environment)
        colors = np.frombuffer(floats, np.float32).reshape(len(seeds), SIZE * SIZE, 4)
        pictures.append(np.nan_to_num(colors).clip(0, 1))
    counts = [(abs(a - b) > 2 / 255).any(2).sum(1) for a, b in combinations(pictures, 2)]
    return [int(count) for count in np.max(counts, axis=0)]


def verdicts(nirsim: Path, seeds: range, folder: Path) -> list[str]:
    """Write the tests, and return the verdict on each."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{seed}.shader_test" for seed in seeds]
    for seed, path in zip(seeds, paths, strict=True):
        path.write_text(as_test(seed))
    command = [str(nirsim), "diff", "--json", *map(str, paths)]
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    records = [json.loads(line) for line in output.splitlines()]
    for record in records:
        if record.get("verdict") not in ("portable", "hazard"):
            sys.exit(f"{record['file']}: {record['message']}")
    return [record["verdict"] for record in records]


def main() -> None:
    """Print how often each verdict meets each behaviour of the drivers."""
    parser = argparse.ArgumentParser(prog="cargo xtask verdicts drivers", description=__doc__)
    parser.add_argument("--count", type=int, default=2000, help="how many shaders")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--mesa", type=Path, action="append", default=[], help="another Mesa")
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--draw", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    if arguments.draw:
        draw(seeds, arguments.draw)
        return
    folder = arguments.build.parent / "verdicts"
    counts = differing_pixels(seeds, arguments.mesa)
    found = verdicts(arguments.build / "nirsim", seeds, folder)
    table: Counter[tuple[str, str]] = Counter()
    for seed, count, verdict in zip(seeds, counts, found, strict=True):
        behaviour = "differ" if count > SIZE * SIZE / 100 else "flip an edge" if count else "agree"
        table[behaviour, verdict] += 1
        if count and verdict == "portable":
            print(f"{folder / str(seed)}.shader_test is portable, but {count} pixels differ")
    for behaviour in ("differ", "flip an edge", "agree"):
        hazards, portable = table[behaviour, "hazard"], table[behaviour, "portable"]
        print(f"the drivers {behaviour}: {hazards} hazard, {portable} portable")
    if table["differ", "portable"]:
        sys.exit("the drivers contradict the verdict")
    if not (table["differ", "hazard"] and table["agree", "portable"]):
        sys.exit("the sample is too small to show anything")


if __name__ == "__main__":
    main()
