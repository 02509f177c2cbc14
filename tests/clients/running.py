"""Runs clients on nirsim, and on Mesa's llvmpipe to compare."""

import os
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageChops

ROOT = Path(__file__).parents[2]
NIRSIM = os.environ["NIRSIM"]
# A server that resets after its last client would refuse the next one for a moment.
XVFB = ["xvfb-run", "--auto-servernum", "-s", "-screen 0 800x600x24 -nolisten tcp -noreset"]


def client(name, *arguments):
    return [sys.executable, "-B", Path(__file__).with_name(name), *arguments]


def run(*command, **environment):
    result = subprocess.run(
        command,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    if result.returncode:
        raise AssertionError(f"{command}: {result.returncode}\n{result.stdout}{result.stderr}")
    return result


def on_nirsim(*command, flags=(), **environment):
    return run(NIRSIM, "exec", "--validate", *flags, "--", *command, **environment)


def on_llvmpipe(*command, **environment):
    return run(*command, LIBGL_ALWAYS_SOFTWARE="1", **environment)


def assert_alike(name, paths, least_share):
    """Compares our picture with llvmpipe's."""
    own, peer = (Image.open(path).convert("RGB") for path in paths)
    assert len(own.getcolors(1 << 24)) > 500, f"{name} is nearly blank"
    red, green, blue = ImageChops.difference(own, peer).split()
    counts = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram()
    share = sum(counts[:3]) / sum(counts)
    print(f"{name}: {share:.3%} of pixels within 2/255 of llvmpipe's")
    assert share >= least_share
