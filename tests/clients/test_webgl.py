"""A WebGL page in headless Chromium, by the recipe of docs/webgl.md."""

import json
import os
import re
import shlex
import subprocess
import tempfile
import unittest
from pathlib import Path

from running import NIRSIM, ROOT, assert_alike, on_llvmpipe, on_nirsim

RECIPE = re.search(r"nirsim diff -- (chromium[^`]*)", (ROOT / "docs/webgl.md").read_text())[1]
# The page is a local file, and the browser has no business elsewhere.
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]


class WebGl(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def chromium(self, page, picture):
        *words, _ = shlex.split(RECIPE.replace("\\\n", ""))
        words += ["--no-sandbox"] * (os.geteuid() == 0)
        words += [f"--user-data-dir={tempfile.mkdtemp(dir=self.folder)}", "--window-size=256,256"]
        return [*words, *OFFLINE, f"--screenshot={self.folder / picture}", page.as_uri()]

    def test_the_page_has_its_hazard_named(self):
        command = self.chromium(ROOT / "examples/ring.html", "ring.png")
        result = subprocess.run(
            [NIRSIM, "diff", "--json", "--", *command], capture_output=True, check=False
        )
        self.assertEqual(result.returncode, 1, result.stderr)
        [hazard] = json.loads(result.stdout)["hazards"]
        self.assertEqual(hazard["rule"], "pow-negative")
        self.assertRegex(hazard["source"], r"pow\(\w*offset, 2.0\)")

    def test_the_corrected_page_matches_llvmpipe(self):
        page = self.folder / "ring.html"
        text = (ROOT / "examples/ring.html").read_text()
        page.write_text(text.replace("pow(offset, 2.0)", "offset * offset"))
        messages = on_nirsim(*self.chromium(page, "own.png")).stderr
        self.assertNotRegex(messages, r"nirsim\]|made no OpenGL context")
        on_llvmpipe(*self.chromium(page, "peer.png"), EGL_PLATFORM="surfaceless")
        assert_alike("WebGL", [self.folder / "own.png", self.folder / "peer.png"], 0.99)
