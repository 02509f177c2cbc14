"""The program and the API of the installed wheel."""

import os
import subprocess
import sys
from pathlib import Path

import nirsim
import pytest

SCENE = [sys.executable, "scene.py", "scene.png"]
PRINT_RENDERER = """
import moderngl
print(moderngl.create_context(standalone=True, {}).info["GL_RENDERER"])"""


def output(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def test_the_program_gives_a_verdict_and_runs_a_script():
    program = Path(sys.executable).with_name("nirsim")
    assert nirsim.executable() == program.resolve()
    verdict = output(program, "diff", "ring.frag")
    assert (verdict.returncode, verdict.stdout.splitlines()[0]) == (1, "ring.frag: 1 hazard")
    scene = output(sys.executable, "-m", "nirsim", "exec", "--", *SCENE)
    assert (scene.returncode, scene.stderr) == (0, "")
    assert "drawn by nirsim" in scene.stdout


def test_a_hazard_has_its_line():
    Path("ring.frag").rename("-ring.frag")
    verdict = nirsim.diff("-ring.frag", flags=["--size=32x32"])
    [hazard] = verdict.hazards
    assert not verdict
    assert (hazard.kind, hazard.rule, hazard.line) == ("undefined", "pow-negative", 8)
    assert "8 | float glow = exp(-200.0 * pow(offset, 2.0));" in str(verdict)


def test_uniforms_decide_the_verdict():
    shader = Path("root.frag")
    shader.write_text("uniform vec2 x; void main() { gl_FragColor = vec4(sqrt(x.y)); }")
    verdicts = [
        nirsim.diff(shader, uniforms={"x": value}, flags=["--size=4x4"]).verdict
        for value in [(-1, 0.25), (1, -0.25), "0.1..0.9"]
    ]
    assert verdicts == ["portable", "hazard", "portable"]


def test_bad_input_raises_the_programs_message():
    with pytest.raises(nirsim.Error, match="cannot read absent.frag"):
        nirsim.diff("absent.frag")
    with pytest.raises(nirsim.Error, match="`voodoo` is no built-in GPU"):
        nirsim.environment("voodoo")
    with pytest.raises(TypeError):
        nirsim.run("python scene.py")


def test_a_child_runs_on_the_chosen_gpu():
    command = [sys.executable, "-c", PRINT_RENDERER.format("backend='egl'")]
    assert "mobile" in nirsim.gpus()
    ran = nirsim.run(command, "mobile", capture_output=True, text=True)
    given = output(*command, env=os.environ | nirsim.environment("mobile"))
    assert ran.stdout == given.stdout == "nirsim (mobile)\n"


@pytest.mark.parametrize("backend", ["backend='egl'", ""], ids=["egl", "glx"])
def test_a_running_process_can_be_activated(backend):
    script = "import nirsim; nirsim.activate('mobile')" + PRINT_RENDERER.format(backend)
    server = [] if backend else ["xvfb-run", "--auto-servernum"]
    assert output(*server, sys.executable, "-c", script).stdout == "nirsim (mobile)\n"


@pytest.mark.parametrize(
    ("before", "complaint"),
    [("", "is loaded already"), ("nirsim.activate('mobile')", "with another GPU")],
)
def test_a_late_activation_is_refused(before, complaint):
    script = f"import nirsim; {before}{PRINT_RENDERER}\nnirsim.activate('ffma-none')"
    assert complaint in output(sys.executable, "-c", script.format("backend='egl'")).stderr


def test_a_program_gets_a_verdict():
    script = """
import moderngl, test_ring
test_ring.FRAGMENT_SHADER = test_ring.FRAGMENT_SHADER.replace("offset * offset", "pow(offset, 2.0)")
print("the program's own output")
test_ring.middle_row(moderngl.create_context(standalone=True, backend="egl"), 0.3)"""
    [hazard] = nirsim.diff_command([sys.executable, "-c", script]).hazards
    assert (hazard.rule, hazard.line) == ("pow-negative", 7)
    with pytest.raises(nirsim.Error, match="made no OpenGL context"):
        nirsim.diff_command(["true"])
