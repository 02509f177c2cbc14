"""Real programs under `nirsim exec`. `cargo xtask clients scripts` runs these."""

import json
import re
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
from running import NIRSIM, ROOT, assert_alike, client, on_llvmpipe, on_nirsim, run

SCENE = [sys.executable, ROOT / "examples/scene.py"]
PROBE = [sys.executable, ROOT / "floats/probe.py"]
FEATURES = [sys.executable, "-B", "-m", "unittest", "discover", "-s", Path(__file__).parent]
FEATURES += ["-p", "with_*.py"]


# Away from the centre of a pixel, llvmpipe still divides by the centre's w.
LLVMPIPE_MISSES = {
    "interpolate_at_offset_counts_from_the_centre",
    "interpolate_in_divergent_control_flow",
    "each_sample_is_tested_and_blended_in_order",
    "each_vertex_format_gives_its_values",
    # The child waits for ever.
    "a_forked_child_draws_without_its_parents_threads",
}


class Exec(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def test_wflinfo_gets_each_kind_of_context(self):
        versions = {
            "gl": "(Compatibility Profile)",
            "gl --version 3.3 --profile core": "(Core Profile)",
            "gles2": "OpenGL ES 3.2",
            "gles3": "OpenGL ES 3.2",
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

    def test_the_probe_gives_the_bits_of_an_h100(self):
        self.assertEqual(self.differing_rows("nvidia", "nvidia-h100.json"), set())

    def test_the_scene_matches_llvmpipe(self):
        paths = [self.folder / "own.png", self.folder / "peer.png"]
        result = on_nirsim(*SCENE, paths[0])
        self.assertEqual(result.stderr, "")
        self.assertIn("drawn by nirsim", result.stdout)
        self.assertIn("drawn by llvmpipe", on_llvmpipe(*SCENE, paths[1]).stdout)
        assert_alike("scene", paths, 0.995)

    def test_pygfx_matches_llvmpipe(self):
        paths = [self.folder / "own.png", self.folder / "peer.png"]
        self.assertIn("nirsim", on_nirsim(*client("pygfx_knot.py", paths[0], "1")).stdout)
        self.assertIn("llvmpipe", on_llvmpipe(*client("pygfx_knot.py", paths[1], "1")).stdout)
        assert_alike("pygfx", paths, 0.99)

    def test_cases_from_the_specifications(self):
        for name, count in [("gl_cases.py", 28), ("more_gl_cases.py", 15)]:
            names = re.findall("(.*) pass$", on_nirsim(*client(name)).stdout, re.MULTILINE)
            self.assertEqual(len(names), count)
            on_llvmpipe(*client(name, *set(names) - LLVMPIPE_MISSES))

    def test_rasterisation_output_and_transfers(self):
        names = re.findall("(.*) pass$", on_nirsim(*client("raster_cases.py")).stdout, re.MULTILINE)
        self.assertEqual(len(names), 7)
        on_llvmpipe(*client("raster_cases.py", *set(names) - LLVMPIPE_MISSES))

    def test_compressed_formats_decode_as_on_llvmpipe(self):
        paths = [self.folder / "own.npy", self.folder / "peer.npy"]
        on_nirsim(*client("decode_blocks.py", paths[0]))
        on_llvmpipe(*client("decode_blocks.py", paths[1]))
        own, peer = map(np.load, paths)
        self.assertGreater(own.std(axis=(1, 2))[:, 0].min(), 0.1)
        # llvmpipe approximates the sRGB curve, and rounds RGTC and S3TC to 8 bits.
        tolerances = [1e-4] * 5 + [4e-3, 1e-6] * 2 + [4e-3] + [2 / 127] * 8 + [1e-6] + [4e-3] * 4
        np.testing.assert_array_less(abs(own - peer).max(axis=(1, 2, 3)), tolerances)

    def test_the_fixed_function_draws_what_llvmpipe_draws(self):
        self.compare_scenes("legacy_scenes.py")

    def test_the_rarer_state_gives_the_pictures_of_llvmpipe(self):
        self.compare_scenes("effect_scenes.py")

    def compare_scenes(self, script):
        paths = [self.folder / "own.npz", self.folder / "peer.npz"]
        self.assertEqual(on_nirsim(*client(script, paths[0])).stderr, "")
        on_llvmpipe(*client(script, paths[1]))
        own, peer = map(np.load, paths)
        for name in peer:
            with self.subTest(name):
                self.assertGreater(len(np.unique(peer[name])), 30)
                distances = abs(own[name].astype(int) - peer[name]).max(axis=2)
                self.assertLess((distances > 4).mean(), 0.005)

    def test_a_stopped_draw_is_always_reported(self):
        command = client("hard_cases.py", "endless_loop_after_many_errors")
        for setting, warns in [("warn", True), ("wgpu=debug", True), ("off", False)]:
            messages = on_nirsim(*command, flags=["--step-budget", "99"], RUST_LOG=setting).stderr
            self.assertRegex(messages, "glDrawArrays: .* step")
            self.assertEqual(messages.count("glBindTexture"), 50 * warns)

    def test_a_lack_of_memory_aborts_nothing(self):
        on_nirsim(*client("hard_cases.py", "mipmaps_in_little_memory"))
        on_nirsim(*client("hard_cases.py", "copies_without_memory"))

    def test_a_saved_program_says_what_it_lost(self):
        command = client("hard_cases.py", "programs_that_lose_inputs")
        on_nirsim(*command, flags=["--save-programs", self.folder])
        sections = [path.read_text().split("\n\n")[0] for path in sorted(self.folder.iterdir())]
        unused, drawn = (re.findall("^INCOMPLETE (.*)", text, re.MULTILINE) for text in sections)
        self.assertEqual(unused, ["no draw or dispatch with this program was seen"])
        self.assertEqual(drawn, ["each pixel has one sample, not four"])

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
        self.assertFalse(any("INCOMPLETE" in file.read_text() for file in files))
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
