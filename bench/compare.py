#!/usr/bin/env python3
"""Compare nirsim with llvmpipe. `cargo xtask bench` builds what this needs, and runs it."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean

import extremes
import scaled_shader
from drivers import HERE, SETUP, Driver, ours, peers
from programs import paths, scenes, threads

# Twelve steps on four components, each a mix and a product with a scale and a bias, and 13 more.
MIX_CHAIN_OPERATIONS = 12 * 4 * 6 + 13
FIRST_LIST = HERE.parent / "piglit/first.txt"

Figures = dict[str, dict[str, float]]


def frame_figures(driver: Driver, shaders: list[Path]) -> Figures:
    """Run the client, and return its figures for each shader."""
    rows = driver.rows(driver.run(HERE / "frame_time.py", *shaders))
    return {row.pop("shader"): row for row in rows}


def peaks(build: Path) -> dict[str, float]:
    """Return the float operations in a nanosecond for each set of vector instructions."""
    lines = subprocess.check_output([build / "examples/fma_peak"], text=True).splitlines()
    return {name: float(peak) for name, peak in map(str.split, lines)} or {"baseline": float("nan")}


def best(runs: list[Figures]) -> Figures:
    """Return the lowest of each figure."""
    return {
        shader: {key: min(run[shader][key] for run in runs) for key in row}
        for shader, row in runs[0].items()
    }


def print_frames(own: Figures, peer: Figures) -> None:
    """Print a table of both drivers' figures and their ratios."""
    keys = ["ns_per_pixel", "first_frame_ms"]
    print("| shader | ns per pixel | llvmpipe | ratio | ms to first frame | llvmpipe | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for shader, row in own.items():
        if abs(row["mean_red"] - peer[shader]["mean_red"]) > 0.005:
            sys.exit(f"the drivers drew different pictures for {shader}")
        pairs = [(row[key], peer[shader][key]) for key in keys]
        cells = " | ".join(f"{a:.1f} | {b:.1f} | {b / a:.2f}" for a, b in pairs)
        print(f"| {shader} | {cells} |")
    means = [geometric_mean(peer[name][key] / own[name][key] for name in own) for key in keys]
    print(f"| geometric mean | | | {means[0]:.2f} | | | {means[1]:.2f} |")


def frames(args: argparse.Namespace) -> None:
    """Time per pixel and time to the first frame of single shaders."""
    shaders = args.shaders or sorted([*HERE.glob("*.frag"), *HERE.glob("*.comp")])
    levels = peaks(args.build)
    own: dict[str, list[Figures]] = {simd: [] for simd in levels}
    peer: list[Figures] = []
    for _ in range(args.rounds):
        for simd, runs in own.items():
            runs.append(frame_figures(ours(args.build, simd), shaders))
        peer.extend(frame_figures(driver, shaders) for driver in peers(args.mesa))
    for simd, runs in own.items():
        print(f"\n{simd}, CPU time on one thread, against the fastest llvmpipe:\n")
        print_frames(best(runs), best(peer))
        if chain := best(runs).get("mix_chain"):
            share = MIX_CHAIN_OPERATIONS / chain["ns_per_pixel"] / levels[simd]
            print(f"\nmix_chain reaches {share:.0%} of the FMA peak of {levels[simd]} GFLOP/s.")


def cost(
    command: list[str | Path], environment: dict[str, str], errors: int | None = None
) -> tuple[float, float]:
    """Run a command that must succeed, and return its CPU seconds and its peak in MiB."""
    process = subprocess.Popen(
        command, env=os.environ | environment, stdout=subprocess.DEVNULL, stderr=errors
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} ended with status {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def growth(args: argparse.Namespace) -> None:
    """What a shader costs when it is ten times as large."""
    print("| shape | N | ms at N / 10 | ms at N | ratio | MiB at N |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "scaled.shader_test"
        for shape in args.shapes or scaled_shader.SHAPES:
            size = 1000 if shape.endswith("-nest") else 10_000
            costs = []
            for n in (size // 10, size):
                path.write_text(scaled_shader.shader_test(shape, n))
                command = [args.build / "nirsim", "run", "--jobs", "1", path]
                costs.append(min(cost(command, {}) for _ in range(args.rounds)))
            (small, _), (large, memory) = costs
            times = f"{small * 1e3:.0f} | {large * 1e3:.0f} | {large / small:.1f}"
            print(f"| {shape} | {size} | {times} | {memory:.0f} |", flush=True)


def ending(command: list[str | Path]) -> tuple[float, float, str]:
    """Run a command that may refuse, and return its CPU seconds, its MiB and its first error."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors = re.findall(r"(?:error|GL_[A-Z_]+): (.*)", output.read())
    if process.returncode < 0:
        sys.exit(f"{command} ended with signal {-process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, "".join(errors[:1])


def limits(args: argparse.Namespace) -> None:
    """Shaders at and past the limits: through the driver alone, a test file, and a GL client."""
    nirsim = args.build / "nirsim"
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "extreme.shader_test"
        for name in args.cases or extremes.CASES:
            path.write_text(extremes.CASES[name]().shader_test())
            ways: dict[str, list[str | Path]] = {
                "compile": ["compile", "--emit", "stats", path],
                "run": ["run", "--jobs", "1", path],
                "GL": ["exec", "--jobs", "1", "--", sys.executable, extremes.__file__, name],
            }
            for way, arguments in ways.items():
                seconds, memory, error = ending([nirsim, *arguments])
                print(f"{name:25} {way:7} {seconds:5.1f} s {memory:5.0f} MiB  {error}", flush=True)


def piglit(args: argparse.Namespace) -> None:
    """A list of piglit's tests, each driver given all the files in one process."""
    folder = Path(os.environ["PIGLIT"])
    files = [folder / line for line in args.list.read_text().split()][:: args.every]
    # Two of the files pass only on a GPU that flushes subnormals.
    own, _ = cost([args.build / "nirsim", "run", "--gpu", "llvmpipe", "--jobs", "1", *files], {})
    runner = [folder / "bin/shader_runner", *files, "-auto", "-fbo"]
    # It names each file on standard error.
    runs = [cost(runner, driver.environment, subprocess.DEVNULL) for driver in peers(args.mesa)]
    peer, _ = min(runs)
    print(f"{len(files)} files: {own:.2f} s of CPU time, llvmpipe {peer:.2f} s: {peer / own:.1f}")


def main() -> None:
    """Run the command line."""
    parser = argparse.ArgumentParser(
        prog="cargo xtask bench", epilog=SETUP, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--rounds", type=int, default=3, help="take the best of so many runs")
    parser.add_argument(
        "--mesa", type=Path, action="append", default=[], help="the prefix of another Mesa"
    )
    parser.set_defaults(run=scenes, names=[])
    commands = parser.add_subparsers()
    parsers = {}
    for run in (scenes, threads, paths, frames, growth, limits, piglit):
        parsers[run] = commands.add_parser(run.__name__, help=run.__doc__)
        parsers[run].set_defaults(run=run)
    for run in (scenes, threads):
        parsers[run].add_argument("names", nargs="*", help="scenes of bench/scenes")
    parsers[paths].add_argument("names", nargs="*", help="regular expressions for names of paths")
    parsers[frames].add_argument("shaders", type=Path, nargs="*")
    parsers[growth].add_argument("shapes", nargs="*")
    parsers[limits].add_argument("cases", nargs="*")
    parsers[piglit].add_argument(
        "list", type=Path, nargs="?", default=FIRST_LIST, help="the files to run, one on each line"
    )
    parsers[piglit].add_argument("--every", type=int, default=1, help="run only each nth file")
    args = parser.parse_args()
    try:
        args.run(args)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"{error}\n{SETUP}")


if __name__ == "__main__":
    main()
