"""The benchmarks of whole programs: the scenes of real libraries, and the table of paths."""

import argparse
import re
import sys
import tempfile
from pathlib import Path
from statistics import geometric_mean, median

from drivers import HERE, Driver, Row, ours, peers

SCENES = HERE / "scenes"
FRAMES = 5
# The most that two drivers' pictures may differ by, in the mean of all bytes or of red.
SCENE_TOLERANCE = 3.0
PATH_TOLERANCE = 0.02


def chosen_scenes(names: list[str]) -> list[Path]:
    """Return the scripts of the named scenes, or of all."""
    every = sorted(path for path in SCENES.glob("*.py") if path.stem != "timing")
    return [SCENES / f"{name}.py" for name in names] or every


def mean_difference(first: Path, second: Path) -> float:
    """Return by how much the bytes of two pictures differ in the mean."""
    from PIL import Image, ImageChops, ImageStat

    bands = ImageStat.Stat(ImageChops.difference(Image.open(first), Image.open(second))).mean
    return float(sum(bands) / len(bands))


def measure_scene(scene: Path, args: argparse.Namespace, folder: Path) -> tuple[Row, Row]:
    """Return the lowest figures of nirsim, and of any Mesa that can run the scene."""
    own, rivals = ours(args.build), peers(args.mesa)
    own_picture, peer_picture = folder / "own.png", folder / "peer.png"
    own_rows: list[Row] = []
    peer_rows: list[Row] = []
    for _ in range(args.rounds):
        own_rows += own.rows(own.run(scene, own_picture, FRAMES))
        runs = [(driver, driver.run(scene, peer_picture, FRAMES)) for driver in rivals]
        # Some builds of Mesa lack OpenGL ES. If none can run the scene, the first says why.
        for driver, process in [run for run in runs if not run[1].returncode] or runs:
            peer_rows += driver.rows(process)
    if mean_difference(own_picture, peer_picture) > SCENE_TOLERANCE:
        sys.exit(f"the drivers drew different pictures for {scene.stem}")
    return lowest(own_rows), lowest(peer_rows)


def lowest(rows: list[Row]) -> Row:
    """Return the lowest of each figure."""
    return {key: min(row[key] for row in rows) for key in rows[0]}


def scenes(args: argparse.Namespace) -> None:
    """CPU time a frame and peak memory of real rendering libraries, on one thread."""
    print("| scene | ms a frame | llvmpipe | ratio | first frame | llvmpipe | MiB | llvmpipe |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    ratios = []
    with tempfile.TemporaryDirectory() as folder:
        for scene in chosen_scenes(args.names):
            own, peer = measure_scene(scene, args, Path(folder))
            ratios.append(peer["cpu_ms_per_frame"] / own["cpu_ms_per_frame"])
            frame = " | ".join(f"{row['cpu_ms_per_frame']:.1f}" for row in (own, peer))
            keys = ["first_frame_cpu_ms", "peak_rss_mib"]
            others = " | ".join(f"{row[key]:.0f}" for key in keys for row in (own, peer))
            print(f"| {scene.stem} | {frame} | {ratios[-1]:.2f} | {others} |", flush=True)
    print(f"| geometric mean | | | {geometric_mean(ratios):.2f} | | | | |")


def drawing_times(driver: Driver, scene: Path, picture: Path) -> tuple[float, float]:
    """Return the milliseconds by the clock of a frame's commands, and of the whole frame."""
    driver.environment["RUST_LOG"] = "sim_device::queue=trace"
    process = driver.run(scene, picture, 3 * FRAMES)
    (row,) = driver.rows(process)
    frames = process.stderr.split("frame ends\n")[1:-1]
    drawing = median(sum(map(int, re.findall(r"took (\d+) ns", frame))) for frame in frames)
    return drawing / 1e6, row["wall_ms_per_frame"]


def threads(args: argparse.Namespace) -> None:
    """Each scene on one thread and on two, by the clock. It needs an idle machine."""
    print("| scene | ms of drawing | on two threads | ratio | ratio of whole frames |")
    print("|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        pictures = {jobs: Path(folder) / f"{jobs}.png" for jobs in (1, 2)}
        for scene in chosen_scenes(args.names):
            rounds = [
                [drawing_times(ours(args.build, jobs=n), scene, pictures[n]) for n in pictures]
                for _ in range(args.rounds)
            ]
            if mean_difference(pictures[1], pictures[2]):
                sys.exit(f"the picture of {scene.stem} depends on the number of threads")
            (one, whole_one), (two, whole_two) = (min(runs) for runs in zip(*rounds, strict=True))
            ratios = f"{one / two:.2f} | {whole_one / whole_two:.2f}"
            print(f"| {scene.stem} | {one:.1f} | {two:.1f} | {ratios} |", flush=True)


def paths(args: argparse.Namespace) -> None:
    """CPU time of each format, piece of state and kind of operation, on one thread."""
    best: dict[str, dict[str, Row]] = {"nirsim": {}, "llvmpipe": {}}
    for _ in range(args.rounds):
        for driver in [ours(args.build), *peers(args.mesa)]:
            for row in driver.rows(driver.run(HERE / "path_time.py", *args.names)):
                known = best[driver.renderer].setdefault(row["path"], row)
                known.update(min(known, row, key=lambda own: own["ms"]))
    print("| path | ms | llvmpipe | ratio |\n|---|--:|--:|--:|")
    ratios = {}
    for name, own in best["nirsim"].items():
        peer = best["llvmpipe"][name]
        if abs(own["mean_red"] - peer["mean_red"]) > PATH_TOLERANCE:
            sys.exit(f"the drivers drew different pictures for {name}: {own}, {peer}")
        ratios[name] = peer["ms"] / own["ms"]
        print(f"| {name} | {own['ms']:.2f} | {peer['ms']:.2f} | {ratios[name]:.2f} |")
    worst, mean = min(ratios, key=ratios.__getitem__), geometric_mean(ratios.values())
    print(f"\n{len(ratios)} paths: geometric mean {mean:.2f}; lowest {ratios[worst]:.2f}, {worst}")
