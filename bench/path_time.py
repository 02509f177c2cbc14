#!/usr/bin/env python3
"""Time the paths of `path_list.py` on whichever EGL driver the environment selects.

Usage: path_time.py [PATTERN...]

Prints a JSON line for each path whose name matches a regular expression, or for all. `ms` is the
process's CPU time for the best of several runs, and `mean_red` shows what was drawn.
"""

import json
import re
import sys
import time

from path_list import PATHS
from path_stage import GL, Run, Stage

RUNS = 5


def milliseconds(run: Run) -> float:
    """Run once, and return the CPU time."""
    start = time.process_time()
    run()
    GL.glFinish()
    return (time.process_time() - start) * 1e3


def main() -> None:
    """Measure the paths that the command line names."""
    for name, make in PATHS.items():
        if not re.search("|".join(sys.argv[1:]), name):
            continue
        stage = Stage()
        run = make(stage)
        row = {"ms": min(milliseconds(run) for _ in range(RUNS)), "mean_red": stage.mean_red()}
        if error := GL.glGetError():
            sys.exit(f"{name}: GL error {error:#x}")
        print(json.dumps({"path": name, "renderer": stage.context.info["GL_RENDERER"], **row}))
        stage.context.release()


if __name__ == "__main__":
    main()
