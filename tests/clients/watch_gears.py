"""Runs glxgears until its window shows a red, a green and a blue gear, each with shading."""

import subprocess
import time

import numpy as np
from PIL import ImageGrab


def shades(picture, channel):
    others = np.delete(picture, channel, axis=2).max(axis=2)
    return len(np.unique(picture[..., channel][picture[..., channel] > 2 * others]))


with subprocess.Popen(["stdbuf", "-oL", "glxgears", "-info"]) as gears:
    try:
        deadline = time.monotonic() + 60
        while min(shades(np.array(ImageGrab.grab(), int), own) for own in range(3)) < 5:
            assert gears.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
    finally:
        gears.terminate()
