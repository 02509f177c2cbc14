#!/usr/bin/env python3
"""Fit a profile to each real driver, and measure how many pixels then have the driver's bits.

`cargo xtask agreement` builds nirsim and runs this. It needs `pip install moderngl numpy`.
A pixel counts if all four channels have the same bits; any two NaNs count as the same.
"""

import argparse
import html
import json
import os
import subprocess
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from cases import Case, bench_cases, exact_cases
from draw_cases import Pictures, in_browser, open_page

HERE = Path(__file__).parent
DIALECTS = {"llvmpipe": "430", "other-mesa": "430", "softpipe": "330", "swiftshader": "es"}
# The least share for each built-in function, and for the mean of the benchmark shaders.
EXACT_TARGET, BENCH_TARGET = 0.999, 0.6
# Mesa takes the common factor out of a matrix product, even if that is `precise`.
KNOWN_MISSES = {("llvmpipe", "matrix-square"), ("other-mesa", "matrix-square")}
# It opens the recording page in a frame, and replaces itself by the file that the link saves.
DOWNLOADER = """<iframe src="record.html"></iframe><script>
const timer = setInterval(async () => {
  const [link, status] = ["save", "status"].map(id => frames[0].document.getElementById(id));
  if (!link || (link.hidden && !status.textContent.startsWith("There is no"))) return;
  clearInterval(timer);
  document.body.textContent = link.hidden ? status.textContent : await (await fetch(link.href)).text();
}, 50);
</script>"""


def environment(driver: str, prefix: Path | None) -> dict[str, str]:
    """Return the variables that select a Mesa driver."""
    chosen = {"EGL_PLATFORM": "surfaceless"}
    chosen["GALLIUM_DRIVER"] = "softpipe" if driver == "softpipe" else "llvmpipe"
    if driver == "other-mesa" and prefix:
        chosen["LD_LIBRARY_PATH"] = str(prefix / "lib")
        vendor = prefix / "share/glvnd/egl_vendor.d/50_mesa.json"
        chosen["__EGL_VENDOR_LIBRARY_FILENAMES"] = str(vendor)
    return {**os.environ, **chosen}


def record_in_browser(nirsim: Path, folder: Path) -> Path:
    """Save the recording of the page, as headless Chromium makes it."""
    page, downloader = folder / "record.html", folder / "downloader.html"
    subprocess.run([nirsim, "calibrate", "--page", page], check=True, capture_output=True)
    downloader.write_text(DOWNLOADER)
    shown = open_page(downloader, "--allow-file-access-from-files")
    saved = html.unescape(shown.partition("<body>")[2].rpartition("</body>")[0])
    if not saved.startswith("{"):
        sys.exit(f"the page has saved nothing: {saved[:300]}")
    (folder / "recording.json").write_text(saved)
    return folder / "recording.json"


def on_egl(cases: list[Case], folder: Path, prefix: list[str], env: dict[str, str]) -> Pictures:
    """Draw in a process of its own, as a process has one driver."""
    listed, drawn = folder / "cases.json", folder / "pictures.npz"
    listed.write_text(json.dumps([asdict(case) for case in cases]))
    command = [*prefix, sys.executable, "-B", str(HERE / "draw_cases.py"), str(listed), str(drawn)]
    subprocess.run(command, env=env, check=True)
    return dict(np.load(drawn))


def share(real: Pictures, simulated: Pictures, case: Case) -> float:
    """Return the share of identical pixels."""
    first, second = real[case.name], simulated[case.name]
    if len(np.unique(first[::7], axis=0)) < 2:
        sys.exit(f"the driver has drawn a blank picture for {case.name}")
    if case.is_scene:
        return float((first == second).all(axis=1).mean())
    same = (first.view(np.uint32) == second.view(np.uint32)) | (np.isnan(first) & np.isnan(second))
    return float(same.all(axis=1).mean())


def percentage(fraction: float) -> str:
    """Round down, so that 100% means every pixel."""
    return f"{int(fraction * 10_000) / 100:.2f}%"


def measure(driver: str, options: argparse.Namespace) -> bool:
    """Print one driver's figures, and return whether they meet the targets."""
    folder = options.folder / driver
    folder.mkdir(parents=True, exist_ok=True)
    env, profile = environment(driver, options.mesa), folder / "fitted.json"
    fit = [options.nirsim, "calibrate", "--json", "--output", profile]
    if driver == "swiftshader":
        fit += ["--recording", record_in_browser(options.nirsim, folder)]
    report = json.loads(subprocess.run(fit, env=env, stdout=subprocess.PIPE, check=True).stdout)

    exact, bench = exact_cases(DIALECTS[driver]), bench_cases(DIALECTS[driver])
    if options.sample:
        bench = [case if case.is_scene else replace(case, size=128) for case in bench]
    cases = exact + bench
    real = in_browser(cases, folder) if driver == "swiftshader" else on_egl(cases, folder, [], env)
    launcher = [str(options.nirsim), "exec", "--gpu", str(profile), "--"]
    simulated = on_egl(cases, folder, launcher, dict(os.environ))
    functions, shaders = (
        {case.name: share(real, simulated, case) for case in group} for group in (exact, bench)
    )

    least, mean = min(functions.values()), sum(shaders.values()) / len(shaders)
    print(f"{driver}: {report['compared']['device']}")
    whole = sum(fraction == 1 for fraction in functions.values())
    print(f"  built-in functions: {whole} of {len(functions)} shaders whole; least {percentage(least)}")
    for name, fraction in functions.items():
        if fraction < 1:
            print(f"    {percentage(fraction):>8} {name}")
    print(f"  bench: mean {percentage(mean)}")
    for name, fraction in shaders.items():
        print(f"    {percentage(fraction):>8} {name}")
    missed = {(driver, name) for name, fraction in functions.items() if fraction < EXACT_TARGET}
    return missed <= KNOWN_MISSES and mean >= BENCH_TARGET


def main() -> None:
    """Measure each driver that is asked for."""
    parser = argparse.ArgumentParser(prog="cargo xtask agreement", description=__doc__)
    parser.add_argument("--driver", action="append", choices=DIALECTS, help="default: all")
    parser.add_argument("--mesa", type=Path, help="the prefix of a second Mesa: other-mesa")
    parser.add_argument("--sample", action="store_true", help="draw a 16th of each bench frame")
    parser.add_argument("--nirsim", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, required=True, help=argparse.SUPPRESS)
    options = parser.parse_args()
    drivers = options.driver or [name for name in DIALECTS if name != "other-mesa" or options.mesa]
    if "other-mesa" in drivers and not options.mesa:
        parser.error("other-mesa needs --mesa")
    if missed := [driver for driver in drivers if not measure(driver, options)]:
        sys.exit(f"below {EXACT_TARGET:.1%} or {BENCH_TARGET:.0%}: {', '.join(missed)}")


if __name__ == "__main__":
    main()
