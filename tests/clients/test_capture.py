"""Whole programs through `exec --capture` and `diff`."""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from running import NIRSIM, ROOT, client, on_nirsim, run

WAYS = [
    "a_swap",
    "blending",
    "the_depth_test",
    "a_resolve_and_a_mipmap",
    "a_pixel_buffer",
    "a_staging_buffer",
    "a_persistent_mapping",
    "a_mapped_vertex_buffer",
    "feedback",
    "a_geometry_shader",
    "an_indirect_draw",
    "a_client_array",
]
THREE_PASSES = [sys.executable, ROOT / "examples/three_passes.py"]


def case(name, x=1.25):
    return client("capture_cases.py", name, str(x))


def attempt(*words):
    return subprocess.run(words, capture_output=True, text=True, timeout=300, check=False)


def diff(*words):
    """The exit status, and the record of each input."""
    result = attempt(NIRSIM, "diff", "--json", *words)
    assert result.stdout, result.stderr
    return result.returncode, *map(json.loads, result.stdout.splitlines())


class Captures(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.file = self.folder / "app.capture"

    def test_a_hazard_is_followed_to_each_kind_of_output(self):
        for way in WAYS:
            with self.subTest(way):
                status, record = diff("--capture", self.file, "--", *case(f"through_{way}", 0.5))
                self.assertEqual(status, 1, record)
                hazard = record["hazards"][0]
                self.assertIn("planted", hazard["source"])
                self.assertEqual(hazard["draw"], 0)
                run(NIRSIM, "run", self.file)

    def test_the_same_programs_are_portable_within_the_domain(self):
        status, record = diff("--capture", self.file, "--", *case("every_way"))
        self.assertEqual((status, record["hazards"]), (0, []))
        run(NIRSIM, "run", self.file)

    def test_the_last_of_many_frames_is_blamed(self):
        status, record = diff("--", *THREE_PASSES, "30")
        [hazard] = record["hazards"]
        place = [hazard[key] for key in ("frame", "draw", "program", "line", "rule")]
        self.assertEqual((status, place), (1, [29, 0, "glow", 7, "pow-negative"]))
        self.assertEqual(diff("--", *THREE_PASSES, "30", "--fixed")[0], 0)

    def test_a_range_of_frames_starts_with_what_earlier_ones_left(self):
        on_nirsim(*THREE_PASSES, "6", flags=["--capture", self.file, "--frames", "2..4"])
        run(NIRSIM, "run", self.file)
        self.assertIn("3 outputs in 3 frames", run(NIRSIM, "diff", self.file).stdout)
        self.assertEqual(diff("--frames", "5", "--", *THREE_PASSES, "6")[1]["hazards"][0]["frame"], 5)

    def test_what_reaches_no_output_is_no_hazard_and_no_all_clear(self):
        self.assertEqual(diff("--", *case("never_seen", 0.5))[0], 0)
        self.assertEqual(diff("--", *case("never_read", 0.5))[0], 3)
        self.assertEqual(diff("--frames", "7", "--", *case("never_seen"))[0], 3)
        result = attempt(NIRSIM, "diff", "--", "true")
        self.assertEqual(result.returncode, 2)
        self.assertIn("made no OpenGL context", result.stderr)

    def test_refused_work_is_no_all_clear(self):
        for name in ("has_a_rejected_shader", "has_a_failed_draw"):
            status, record = diff("--", *case(name))
            self.assertEqual(status, 3, name)
            self.assertIn("work was refused", record["message"])

    def test_each_process_gets_a_verdict(self):
        status, *records = diff("--", *case("in_a_second_process", 0.5))
        self.assertEqual((status, [own["verdict"] for own in records]), (1, ["portable", "hazard"]))

    def test_a_crash_leaves_what_was_recorded(self):
        status, record = diff("--capture", self.file, "--", *case("crashes"))
        self.assertEqual(status, 3)
        self.assertIn("the program failed", record["message"])
        run(NIRSIM, "run", self.file)
        self.assertEqual(diff("--", *case("crashes", 0.5))[0], 1)

    def test_a_full_disk_leaves_what_was_recorded(self):
        limited = ["sh", "-c", 'ulimit -f 2048; exec "$@"', "sh", *case("uploads_noise")]
        result = attempt(NIRSIM, "exec", "--capture", self.file, "--", *limited)
        self.assertEqual(result.returncode, 2)
        self.assertIn("the capture stops here", result.stderr)
        self.assertIn("ends early", run(NIRSIM, "run", self.file).stdout)
        self.assertEqual(diff(self.file)[0], 3)

    def test_unchanged_texels_are_stored_once(self):
        on_nirsim(*case("uploads_the_same"), flags=["--capture", self.file])
        self.assertLess(self.file.stat().st_size, 1.2 * (1 << 18))
        run(NIRSIM, "run", self.file)

    def test_a_capture_replays_on_the_gpu_that_it_was_made_on(self):
        scene = [sys.executable, ROOT / "examples/scene.py", self.folder / "scene.png"]
        on_nirsim(*scene, flags=["--capture", self.file, "--gpu", "llvmpipe"])
        run(NIRSIM, "run", self.file, "--engine", "portable", NIRSIM_SIMD="avx2")

    def test_a_saved_draw_has_its_texels_and_its_state(self):
        command = case("draws_with_much_state")
        probes = on_nirsim(*command, flags=["--save-programs", self.folder]).stdout
        self.assertGreater(len({line[14:] for line in probes.splitlines()}), 9)
        [path] = self.folder.iterdir()
        self.assertNotIn("INCOMPLETE", path.read_text())
        path.write_text(path.read_text() + probes)
        run(NIRSIM, "run", path)
