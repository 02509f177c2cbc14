"""`pytest --nirsim`: runs a suite's OpenGL code on the simulated GPU."""

from __future__ import annotations

import argparse

import pytest

MARKER = "nirsim_portable"
MARKER_OPTIONS = ("gpus", "tolerance", "flags")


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


def _start(config: pytest.Config, options: argparse.Namespace) -> None:
    if _is_on(options) and not config.pluginmanager.has_plugin("nirsim-session"):
        # pytest loads this module in every run, so it must not need a recent pytest itself.
        if int(pytest.__version__.partition(".")[0]) < 8:
            raise pytest.UsageError("--nirsim needs pytest 8 or later")
        from ._session import Session

        config.pluginmanager.register(Session(config, options.nirsim_gpu), "nirsim-session")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    # A `conftest.py` may use OpenGL as soon as it is imported.
    _start(early_config, early_config.known_args_namespace)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        f"{MARKER}({', '.join(MARKER_OPTIONS)}): "
        "under --nirsim, fail unless what the test draws looks the same on every GPU",
    )
    _start(config, config.option)
