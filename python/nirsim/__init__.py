"""Run OpenGL code on a simulated GPU, and find out whether shaders look the same on every GPU."""

from ._activation import activate, environment, run
from ._program import Error, executable, gpus
from ._verdict import Hazard, Verdict, diff, diff_command

__all__ = [
    "Error",
    "Hazard",
    "Verdict",
    "activate",
    "diff",
    "diff_command",
    "environment",
    "executable",
    "gpus",
    "run",
]
