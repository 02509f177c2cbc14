"""`pytest --nirsim`: runs a suite's OpenGL code on the simulated GPU."""

from __future__ import annotations

import argparse
import os
import tempfile
from pathlib import Path

import pytest

from . import Error, activate

# The library appends to this file when a process makes its first context.
_CONTEXT_LOG = "NIRSIM_CONTEXT_LOG"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("nirsim", "OpenGL on a simulated GPU")
    group.addoption("--nirsim", action="store_true", help="run OpenGL code on nirsim")
    group.addoption(
        "--nirsim-gpu",
        metavar="NAME",
        help="a built-in GPU (see `nirsim gpus`) or a profile's file; implies --nirsim",
    )


def _is_on(options: argparse.Namespace) -> bool:
    return bool(options.nirsim or options.nirsim_gpu)


class _Session:
    """The hooks of a run on nirsim."""

    def __init__(self, config: pytest.Config, gpu: str | None) -> None:
        try:
            activate(gpu)
        except Error as error:
            raise pytest.UsageError(str(error)) from None
        folder = tempfile.TemporaryDirectory(prefix="nirsim-pytest-")
        config.add_cleanup(folder.cleanup)
        self.folder = Path(folder.name)
        # A worker of pytest-xdist shares the log of its parent, as do the tests' children.
        if _CONTEXT_LOG not in os.environ:
            (self.folder / "contexts").touch()
            os.environ[_CONTEXT_LOG] = str(self.folder / "contexts")
        self.log = Path(os.environ[_CONTEXT_LOG])

    def pytest_report_header(self) -> str:
        return f"nirsim: OpenGL runs on {os.environ.get('NIRSIM_GPU') or 'the default GPU'}"

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        has_run = any(terminalreporter.stats.get(outcome) for outcome in ("passed", "failed"))
        if has_run and self.log.exists() and not self.log.read_bytes():
            terminalreporter.write_line(
                "nirsim: no test made an OpenGL context on nirsim", red=True
            )


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    if _is_on(options) and not config.pluginmanager.has_plugin("nirsim-session"):
        config.pluginmanager.register(_Session(config, options.nirsim_gpu), "nirsim-session")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A `conftest.py` may use OpenGL as soon as it is imported.
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    _start(config, config.option)
