"""A run of pytest on nirsim, and the verdict on each marked test."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from . import Error, activate, diff
from ._activation import library
from .pytest_plugin import MARKER, MARKER_OPTIONS

# The library appends to this file when a process makes its first context.
_CONTEXT_LOG = "NIRSIM_CONTEXT_LOG"


def _capture_to(path: Path | None) -> None:
    if not library().nirsim_capture_to(None if path is None else os.fsencode(path)):
        raise Error("OpenGL was used before the nirsim plugin started")


@contextmanager
def _capturing(folder: Path) -> Iterator[None]:
    """Records this process, and the processes that it starts, each in a file of its own."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("NIRSIM_CAPTURE", str(folder / "child.capture"))
        patch.delenv("NIRSIM_FRAMES", raising=False)
        _capture_to(folder / "test.capture")
        try:
            yield
        finally:
            _capture_to(None)


def _complaints(folder: Path, marker: pytest.Mark) -> list[str]:
    """What keeps the captures in a folder from being portable."""
    if marker.args or set(marker.kwargs) - set(MARKER_OPTIONS):
        return [f"{MARKER} takes only the keywords {', '.join(MARKER_OPTIONS)}"]
    try:
        verdicts = [diff(path, **marker.kwargs) for path in sorted(folder.iterdir())]
    except Error as error:
        return [str(error)]
    if not verdicts:
        return ["the test drew nothing on nirsim, so there is no verdict"]
    return [f"the drawing's verdict is {verdict}" for verdict in verdicts if not verdict]


class Session:
    """The hooks of a run on nirsim."""

    def __init__(self, config: pytest.Config, gpu: str | None) -> None:
        try:
            activate(gpu)
            # The library can capture on request only if it hears of that before its first context.
            _capture_to(None)
        except Error as error:
            raise pytest.UsageError(str(error)) from None
        self.capture = ExitStack()
        self.captures: Path | None = None
        folder = tempfile.TemporaryDirectory(prefix="nirsim-pytest-")
        config.add_cleanup(folder.cleanup)
        self.folder = Path(folder.name)
        # A worker of pytest-xdist shares the log of its parent, as do the tests' children.
        if _CONTEXT_LOG not in os.environ:
            (self.folder / "contexts").touch()
            os.environ[_CONTEXT_LOG] = str(self.folder / "contexts")
        self.log = Path(os.environ[_CONTEXT_LOG])

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        self.captures = None
        if item.get_closest_marker(MARKER):
            self.captures = Path(tempfile.mkdtemp(dir=self.folder))
            self.capture.enter_context(_capturing(self.captures))
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        yield
        self.capture.close()
        marker = item.get_closest_marker(MARKER)
        if marker and self.captures and (complaints := _complaints(self.captures, marker)):
            pytest.fail("nirsim: " + "\n\n".join(complaints), pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self) -> Generator[None, None, None]:
        self.capture.close()
        if self.captures:
            shutil.rmtree(self.captures)
        return (yield)

    def pytest_report_header(self) -> str:
        return f"nirsim: OpenGL runs on {os.environ.get('NIRSIM_GPU') or 'the default GPU'}"

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        has_run = any(terminalreporter.stats.get(outcome) for outcome in ("passed", "failed"))
        if has_run and self.log.exists() and not self.log.read_bytes():
            terminalreporter.write_line(
                "nirsim: no test made an OpenGL context on nirsim", red=True
            )
