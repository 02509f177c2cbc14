"""These tests need the installed wheel. `cargo xtask wheel` builds it and runs them."""

import shutil
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]


@pytest.fixture(autouse=True)
def examples(pytester):
    """Each test runs in a folder outside the checkout, which holds a copy of the examples."""
    shutil.copytree(Path(__file__).parents[2] / "examples", pytester.path, dirs_exist_ok=True)
