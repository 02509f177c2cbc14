"""`pytest --nirsim` on the sample suite."""

from pathlib import Path

import pytest

PLANTED = "*7 | color = vec4(exp(-200.0 * pow(offset, 2.0)));"


def plant():
    suite = Path("test_ring.py")
    suite.write_text(suite.read_text().replace("offset * offset", "pow(offset, 2.0)"))


def test_the_sample_passes(pytester):
    result = pytester.runpytest_subprocess("--nirsim", "--strict-markers")
    result.assert_outcomes(passed=3)
    result.stdout.no_fnmatch_line("*no test made*")


@pytest.mark.parametrize("workers", [[], ["-n", "2"]], ids=["serial", "xdist"])
def test_a_planted_hazard_fails_the_marked_tests_with_its_line(pytester, workers):
    plant()
    result = pytester.runpytest_subprocess("--nirsim", *workers)
    result.assert_outcomes(passed=1, failed=2)
    result.stdout.fnmatch_lines(["fragment shader of program *, line 7: undefined *", PLANTED])
    assert result.outlines.count("the drawing's verdict is hazard: 1 hazard") == 0, "judged twice"


def test_a_verdict_covers_its_own_test_and_that_tests_children(pytester):
    plant()
    pytester.makepyfile(
        test_mixed="""
        import subprocess, sys
        import pytest
        from test_ring import context, middle_row

        pytestmark = pytest.mark.nirsim_portable

        def test_inside(context):
            middle_row(context, 0.3)

        def test_outside(context):
            middle_row(context, -0.01)

        def test_child():
            subprocess.run([sys.executable, "-m", "pytest", "test_ring.py", "-k", "dark"], check=True)

        def test_idle(context):
            pass

        @pytest.mark.nirsim_portable(gpus=["ffma-all", "ffma-none"])
        def test_two_gpus(context):
            middle_row(context, 0.3)

        @pytest.mark.nirsim_portable(tolerence=0)
        def test_misspelt(context):
            middle_row(context, -0.01)
        """
    )
    result = pytester.runpytest_subprocess("--nirsim", "-v", "test_mixed.py")
    outcomes = ["inside F", "outside P", "child F", "idle F", "two_gpus P", "misspelt F"]
    result.stdout.fnmatch_lines([f"*test_{outcome}*" for outcome in outcomes])
    result.stdout.fnmatch_lines([PLANTED, PLANTED, "*drew nothing*", "*takes only the keywords*"])


def test_the_gpu_is_chosen_before_a_conftest_draws(pytester):
    pytester.makeconftest(
        """
        import moderngl
        RENDERER = moderngl.create_context(standalone=True, backend="egl").info["GL_RENDERER"]
        """
    )
    test = pytester.makepyfile("import conftest\ndef test(): print(conftest.RENDERER)")
    result = pytester.runpytest_subprocess("--nirsim-gpu", "mobile", "-s", test)
    result.stdout.fnmatch_lines(["*nirsim (mobile)*"])
    result = pytester.runpytest_subprocess("-s", test)
    result.assert_outcomes(passed=1)
    result.stdout.no_fnmatch_line("*nirsim (*")


def test_a_suite_that_makes_no_context_is_reported(pytester):
    result = pytester.runpytest_subprocess("--nirsim", pytester.makepyfile("def test(): pass"))
    result.stdout.fnmatch_lines(["nirsim: no test made an OpenGL context on nirsim"])


def test_an_unknown_gpu_is_a_usage_error(pytester):
    result = pytester.runpytest_subprocess("--nirsim-gpu=voodoo")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    result.stderr.fnmatch_lines(["*`voodoo` is no built-in GPU*"])
