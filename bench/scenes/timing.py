"""Runs a scene: `SCENE.py OUT.png [FRAMES]` saves the last frame and prints its figures as JSON."""

import json
import resource
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from PIL import Image

# Rows of pixels, each of at least three bytes.
Picture = Any


def measure(frame: Callable[[int], Picture], renderer: Callable[[], str]) -> None:
    """Draw the first frame, and then the timed ones. Standard error marks the end of each."""
    frames = int(sys.argv[2]) if len(sys.argv) > 2 else 5
    times = [(time.process_time(), time.perf_counter())]
    for number in range(frames + 1):
        image = frame(number)
        times.append((time.process_time(), time.perf_counter()))
        print("frame ends", file=sys.stderr, flush=True)
    Image.fromarray(np.ascontiguousarray(image[..., :3])).save(sys.argv[1])
    start, first, end = times[0], times[1], times[-1]
    figures = {
        "renderer": renderer(),
        "cpu_ms_per_frame": round((end[0] - first[0]) / frames * 1e3, 2),
        "wall_ms_per_frame": round((end[1] - first[1]) / frames * 1e3, 2),
        "first_frame_cpu_ms": round((first[0] - start[0]) * 1e3, 1),
        "peak_rss_mib": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }
    print(json.dumps(figures), flush=True)
