#!/usr/bin/env python3
"""Time `nirsim diff` on the benchmark shaders. `cargo xtask verdicts time` runs this."""

import argparse
import json
import re
import resource
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
# The second has ten times the pixels of the first.
SIDES = [256, 810]


def measure(nirsim: Path, shader: Path, side: int) -> tuple[str, float]:
    """Return the verdict on a shader with `side` squared invocations, and its CPU time."""
    paths = [path for path in [shader.with_suffix(".vert"), shader] if path.exists()]
    size = f"--groups={side * side // 256}" if shader.suffix == ".comp" else f"--size={side}x{side}"
    command = [str(nirsim), "diff", "--json", size, *map(str, paths)]
    source = "".join(path.read_text() for path in paths)
    if "uniform vec4 u;" in source:
        command.append(f"--uniform=u={1 / side},{1 / side},0.37,0.61")
    command += [f"--vertices={count}" for count in re.findall(r"VERTICES = (\d+)", source)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    record = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    hazards = record.get("hazards")
    return hazards[0]["rule"] if hazards else record.get("verdict", record["message"]), seconds


def main() -> None:
    """Print a table."""
    parser = argparse.ArgumentParser(prog="cargo xtask verdicts time", description=__doc__)
    parser.add_argument("names", nargs="*", help="the shaders to time; all by default")
    parser.add_argument("--build", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    print("| shader | verdict, or the first hazard | seconds | with ten times the pixels | ratio |")
    print("|---|---|--:|--:|--:|")
    for shader in sorted([*HERE.glob("*.frag"), *HERE.glob("*.comp")]):
        if not arguments.names or shader.stem in arguments.names:
            runs = [measure(arguments.build / "nirsim", shader, side) for side in SIDES]
            (verdict, small), (other, large) = runs
            verdict += "" if other == verdict else f"; then {other}"
            figures = f"{small:.2f} | {large:.1f} | {large / small:.1f}"
            print(f"| {shader.stem} | {verdict} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
