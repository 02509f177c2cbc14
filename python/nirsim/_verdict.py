"""The portability verdict of `nirsim diff`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from ._program import StrPath, flag, records

Kind = Literal["undefined", "uninitialized", "race", "nonfinite", "precision"]
Uniform = str | float | Iterable[float]


@dataclass(frozen=True)
class Hazard:
    """A line whose result differs visibly between GPUs that the specifications allow."""

    kind: Kind
    rule: str
    stage: str
    line: int | None
    """It counts in the file, or in the string that a program gave to OpenGL."""
    source: str
    """The text of the line."""
    details: Mapping[str, Any] = field(repr=False)
    """Every key of the hazard in `nirsim diff --json`."""

    def __str__(self) -> str:
        details = self.details
        place = f"{self.stage} shader"
        if details.get("program") is not None:
            place += f" of {details['program']}"
        lines = [f"{place}, line {self.line}: {self.kind} ({self.rule})"]
        lines.append(f"    {self.line} | {self.source.strip()}")
        lines += [f"    {details[key]}" for key in ("statement", "usual_fix") if details.get(key)]
        return "\n".join(lines)


@dataclass(frozen=True)
class Verdict:
    """Whether a shader or a program looks the same on every GPU. It is true only if portable.

    For several shaders or processes it is the worst verdict, with the hazards of all.
    """

    verdict: Literal["portable", "hazard", "inconclusive"]
    message: str
    hazards: tuple[Hazard, ...]
    """The worst comes first."""
    details: Mapping[str, Any] = field(repr=False)
    """Every key of `nirsim diff --json`."""

    def __bool__(self) -> bool:
        return self.verdict == "portable"

    def __str__(self) -> str:
        summary = f"{self.verdict}: {self.message}" if self.message else self.verdict
        return "\n\n".join([summary, *map(str, self.hazards)])


def _uniform(value: Uniform) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, Iterable):
        return ",".join(map(_uniform, value))
    return str(value).lower()


def _verdict(
    gpus: Sequence[StrPath], tolerance: float | str | None, arguments: Sequence[StrPath]
) -> Verdict:
    if isinstance(gpus, str):
        raise TypeError("give the GPUs as a list of names")
    named = [word for gpu in gpus for word in flag("gpu", gpu)]
    found = records("diff", [*named, *flag("tolerance", tolerance), *arguments])
    ranks = {"hazard": 0, "inconclusive": 1, "portable": 2}
    # A file that was not examined has a message, but no verdict.
    found = [{"verdict": "inconclusive", "hazards": [], **record} for record in found]
    found.sort(key=lambda record: ranks[record["verdict"]])
    hazards = tuple(
        Hazard(each["kind"], each["rule"], each["stage"], each["line"], each["source"] or "", each)
        for record in found
        for each in record["hazards"]
    )
    return Verdict(found[0]["verdict"], found[0]["message"], hazards, found[0])


def diff(
    *paths: StrPath,
    uniforms: Mapping[str, Uniform] | None = None,
    textures: Mapping[str, StrPath] | None = None,
    gpus: Sequence[StrPath] = (),
    tolerance: float | str | None = None,
    flags: Sequence[str] = (),
) -> Verdict:
    """The verdict on a shader, a vertex and a fragment shader, a `.shader_test` or a capture.

    A uniform is a number, numbers, or text such as `"0..60"`. A texture is a PNG file. With
    `gpus`, only those are compared. `flags` are further flags of `nirsim diff`.
    """
    given = [f"--uniform={name}={_uniform(value)}" for name, value in (uniforms or {}).items()]
    given += [f"--texture={name}={os.fspath(path)}" for name, path in (textures or {}).items()]
    # A path must not look like a flag, and `--` would start a command.
    files = [os.path.join(".", path) if os.fspath(path)[:1] == "-" else path for path in paths]
    return _verdict(gpus, tolerance, [*given, *flags, *files])


def diff_command(
    command: Sequence[StrPath],
    *,
    gpus: Sequence[StrPath] = (),
    tolerance: float | str | None = None,
    flags: Sequence[str] = (),
) -> Verdict:
    """Runs an OpenGL program, and gives the verdict on what it reads back or shows."""
    if isinstance(command, str):
        raise TypeError("give the command as a list of words")
    return _verdict(gpus, tolerance, [*flags, "--", *command])
