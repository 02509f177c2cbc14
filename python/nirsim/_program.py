"""Finds the `nirsim` program, and reads its JSON."""

from __future__ import annotations

import functools
import importlib.metadata
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

StrPath = str | os.PathLike[str]


class Error(Exception):
    """nirsim could not do what was asked. The message is its own."""


@functools.cache
def executable() -> Path:
    """The `nirsim` program that was installed with this package."""
    for file in importlib.metadata.files("nirsim") or []:
        if file.parts[-2:] == ("bin", "nirsim"):
            # `pip install --target` moves the scripts after it has listed them.
            for place in (file.locate(), Path(__file__).parents[1] / "bin/nirsim"):
                if Path(str(place)).is_file():
                    return Path(str(place)).resolve()
    raise Error("the nirsim program is missing; install the package again")


def records(command: str, arguments: Sequence[StrPath]) -> list[dict[str, Any]]:
    """The objects that a command prints with `--json`."""
    result = subprocess.run(
        [executable(), command, "--json", *arguments],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    found = [json.loads(line) for line in result.stdout.split("\n") if line]
    errors = [record["message"] for record in found if record.get("result") == "error"]
    if errors or not found:
        message = "\n".join([result.stderr, *errors]).strip()
        raise Error(message or f"nirsim {command} ended with status {result.returncode}")
    return found


def flag(name: str, value: StrPath | float | None) -> list[str]:
    """A flag with its value, or nothing for `None`."""
    if value is None:
        return []
    return [f"--{name}={os.fspath(value) if isinstance(value, os.PathLike) else value}"]


def gpus() -> list[str]:
    """The names of the built-in GPUs."""
    return [profile["name"] for profile in records("gpus", [])]
