"""The drivers that the benchmarks compare, and how to run a GL client on each."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
SETUP = """The benchmarks need Mesa and some Python packages:
    sudo apt-get install --no-install-recommends libegl1 libegl-mesa0 libgl1 libgl1-mesa-dri
    pip install -r bench/scenes/requirements.txt && pip install -U PyOpenGL
To compare with the newest Mesa too, install it in a folder, and give that to --mesa:
    micromamba create -y -p FOLDER -c conda-forge mesalib mesa-llvmpipe"""

Row = dict[str, Any]


@dataclass
class Driver:
    """How to run a GL client on one driver."""

    renderer: str
    prefix: list[str]
    environment: dict[str, str]

    def run(self, script: Path, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Run a Python client, which may fail."""
        command = [*self.prefix, sys.executable, str(script), *map(str, arguments)]
        environment = os.environ | self.environment
        return subprocess.run(command, env=environment, text=True, capture_output=True, check=False)

    def rows(self, process: subprocess.CompletedProcess[str]) -> list[Row]:
        """Return the JSON lines of a client that must have succeeded on this driver."""
        if process.returncode:
            sys.exit(f"{process.stderr}\n{process.args} failed\n{SETUP}")
        rows = [json.loads(line) for line in process.stdout.splitlines() if line.startswith("{")]
        for row in rows:
            if self.renderer not in (renderer := row.pop("renderer")):
                sys.exit(f"wanted {self.renderer}, but the client ran on {renderer}")
        return rows


def ours(build: Path, simd: str = "", jobs: int = 1) -> Driver:
    """Return nirsim with some threads, and some vector instructions or else the widest."""
    environment = {"NIRSIM_JOBS": str(jobs)} | ({"NIRSIM_SIMD": simd} if simd else {})
    return Driver("nirsim", [str(build / "nirsim"), "exec", "--"], environment)


def peers(prefixes: list[Path]) -> list[Driver]:
    """Return the system's llvmpipe and that under each prefix, on one thread with no cache."""
    common = {
        "EGL_PLATFORM": "surfaceless",
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "LP_NUM_THREADS": "0",
        "MESA_SHADER_CACHE_DISABLE": "true",
        "PIGLIT_PLATFORM": "surfaceless_egl",
    }
    vendor = "share/glvnd/egl_vendor.d/50_mesa.json"
    for path in prefixes:
        if not (path / vendor).is_file():
            sys.exit(f"there is no Mesa in {path}\n{SETUP}")
    others = [
        {"LD_LIBRARY_PATH": str(path / "lib"), "__EGL_VENDOR_LIBRARY_FILENAMES": str(path / vendor)}
        for path in prefixes
    ]
    return [Driver("llvmpipe", [], common | own) for own in [{}, *others]]
