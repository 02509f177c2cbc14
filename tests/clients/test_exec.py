"""Real programs under `nirsim exec`. `cargo xtask clients scripts` runs these."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from PIL import Image, ImageChops

ROOT = Path(__file__).parents[2]
NIRSIM = os.environ["NIRSIM"]
SCENE = [sys.executable, ROOT / "examples/scene.py"]
PROBE = [sys.executable, ROOT / "floats/probe.py"]
FEATURES = [sys.executable, "-B", "-m", "unittest", "discover", "-s", Path(__file__).parent]
FEATURES += ["-p", "with_*.py"]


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


def on_llvmpipe(*command):
    return run(*command, LIBGL_ALWAYS_SOFTWARE="1")


class Exec(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_wflinfo_gets_each_kind_of_context(self):
        versions = {
            "gl": "(Compatibility Profile)",
            "gl --version 3.3 --profile core": "(Core Profile)",
            "gles2": "OpenGL ES 3.1",
            "gles3": "OpenGL ES 3.1",
        }
        for api, version in versions.items():
            command = f"wflinfo --verbose --platform surfaceless_egl --api {api}".split()
            output = on_nirsim(*command, flags=["--gpu", "mobile"]).stdout
            self.assertIn("nirsim (mobile)", output)
            self.assertIn(version, output)
            self.assertIn("GL_KHR_debug", output)

    def differing_rows(self, gpu, recording):
        own = json.loads(on_nirsim(*PROBE, flags=["--gpu", gpu]).stdout)["results"]
        recorded = json.loads((ROOT / "floats" / recording).read_text())["results"]
        return {row for row, words in recorded.items() if own[row] != words}

    def test_the_probe_gives_the_bits_of_llvmpipe(self):
        self.assertEqual(self.differing_rows("llvmpipe", "llvmpipe-22.json"), set())

    def test_the_probe_gives_the_bits_of_an_h100_but_for_three_rows(self):
        unmodelled = {"float mix-from-one", "float mix-to-one", "float divide"}
        self.assertLessEqual(self.differing_rows("nvidia", "nvidia-h100.json"), unmodelled)

    def test_the_scene_matches_llvmpipe(self):
        paths = [self.folder / "own.png", self.folder / "peer.png"]
        result = on_nirsim(*SCENE, paths[0])
        self.assertEqual(result.stderr, "")
        self.assertIn("drawn by nirsim", result.stdout)
        self.assertIn("drawn by llvmpipe", on_llvmpipe(*SCENE, paths[1]).stdout)
        own, peer = map(Image.open, paths)
        self.assertGreater(len(own.getcolors(1 << 24)), 500)
        red, green, blue = ImageChops.difference(own, peer).split()
        counts = ImageChops.lighter(ImageChops.lighter(red, green), blue).histogram()
        share = sum(counts[:3]) / sum(counts)
        print(f"scene: {share:.3%} of pixels within 2/255 of llvmpipe's")
        self.assertGreaterEqual(share, 0.995)

    def test_the_benchmark_draws_what_llvmpipe_draws(self):
        command = [sys.executable, ROOT / "bench/frame_time.py", ROOT / "bench/blur.frag"]
        own, peer = (json.loads(on(*command).stdout) for on in (on_nirsim, on_llvmpipe))
        self.assertAlmostEqual(own["mean_red"], peer["mean_red"], delta=1 / 255)

    def test_the_debug_modes_work_inside_a_client(self):
        result = on_nirsim(*PROBE, NIRSIM_DEBUG="validate,print,check-floats")
        self.assertIn("lower_flrp", result.stderr)
        self.assertRegex(result.stderr, r"\n +-.* flrp")
        self.assertEqual(result.stdout, on_nirsim(*PROBE).stdout)

    def test_a_bad_variable_is_named(self):
        with self.assertRaisesRegex(AssertionError, "NIRSIM_DEBUG has no mode `loud`"):
            on_nirsim("env", "NIRSIM_DEBUG=loud", *PROBE)

    def test_a_saved_dispatch_gives_the_clients_results(self):
        result = on_nirsim(*PROBE, flags=["--save-programs", self.folder])
        files = sorted(self.folder.iterdir())
        self.assertEqual(len(files), 26)
        words = json.loads(result.stdout)["results"]["float mix"]
        with files[0].open("a") as file:
            for index, word in enumerate(words):
                print(f"probe ssbo uint 1 {4 * index} == 0x{word}", file=file)
        run(NIRSIM, "run", self.folder)

    def test_a_saved_draw_gives_the_clients_picture(self):
        command = [sys.executable, ROOT / "tests/clients/draw_once.py"]
        probes = on_nirsim(*command, flags=["--save-programs", self.folder]).stdout
        self.assertEqual(len({line[14:] for line in probes.splitlines()}), 6)
        [path] = self.folder.iterdir()
        path.write_text(path.read_text() + probes)
        run(NIRSIM, "run", path)

    def test_features_of_moderngl_and_pyopengl(self):
        on_nirsim(*FEATURES)

    def test_llvmpipe_agrees_on_those_features(self):
        on_llvmpipe(*FEATURES)
