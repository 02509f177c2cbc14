"""Puts this process, or a child, on the simulated GPU."""

from __future__ import annotations

import ctypes
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._program import Error, StrPath, executable, flag, records

_library: ctypes.CDLL | None = None


def environment(gpu: StrPath | None = None, *, flags: Sequence[str] = ()) -> dict[str, str]:
    """The variables to add to a program's environment, so that it runs on nirsim.

    `gpu` is a built-in GPU or a profile's file, and `flags` are those of `nirsim env`.
    """
    return records("env", [*flag("gpu", gpu), *flags])[0]


def _other_driver() -> str | None:
    """The file name of another driver that libglvnd has loaded already."""
    for line in Path("/proc/self/maps").read_text(errors="replace").splitlines():
        name = line.rpartition("/")[2]
        if name.startswith(("libEGL_", "libGLX_")) and "nirsim" not in name:
            return name
    return None


def activate(gpu: StrPath | None = None, *, flags: Sequence[str] = ()) -> None:
    """Makes the OpenGL contexts of this process and its children run on nirsim.

    Call it before the first use of OpenGL. The arguments are those of `environment`.
    """
    global _library
    if driver := _other_driver():
        raise Error(f"{driver} is loaded already; activate nirsim before OpenGL is first used")
    variables = environment(gpu, flags=flags)
    if _library is not None and variables.get("NIRSIM_GPU") != os.environ.get("NIRSIM_GPU"):
        raise Error("nirsim is active already with another GPU; use a process for each GPU")
    os.environ.update(variables)
    # A running process ignores a new library path, but libGLX finds a loaded library by its name.
    folder = variables["LD_LIBRARY_PATH"].partition(":")[0]
    _library = ctypes.CDLL(os.path.join(folder, "libGLX_nirsim.so.0"))


def library() -> ctypes.CDLL:
    """The GL library of this process."""
    if _library is None:
        raise Error("nirsim is not active")
    return _library


def run(
    command: Sequence[StrPath],
    gpu: StrPath | None = None,
    *,
    flags: Sequence[str] = (),
    check: bool = True,
    **options: Any,
) -> subprocess.CompletedProcess[Any]:
    """Runs a program under `nirsim exec`. `check` and `options` go to `subprocess.run`."""
    if isinstance(command, str):
        raise TypeError("give the command as a list of words")
    words: list[StrPath] = [executable(), "exec", *flag("gpu", gpu), *flags, "--", *command]
    return subprocess.run(words, check=check, **options)
