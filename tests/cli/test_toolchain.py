"""The compiler that wafersim starts: it is stopped when it would fill the disk, and leaves nothing behind."""
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from program import command, refusal, run

HEAT = Path(__file__).parents[2] / "examples/stencils/heat.br"
pytestmark = pytest.mark.skipif("WAFERSIM_LLVM" in run("stencil", HEAT).stderr, reason="built without LLVM")
MACRO_BOMB = "#define M0 x\n" + "".join(f"#define M{n + 1}{f' M{n}' * 10}\n" for n in range(10)) + "M10\n"


def test_macros_that_expand_without_end_are_refused(tmp_path):
    (tmp_path / "k.br").write_text(MACRO_BOMB.replace(" x", " " + "x" * 200))
    assert "64 MiB" in refusal("stencil", tmp_path / "k.br", "--size", "8x8")


def test_a_run_killed_while_it_compiles_leaves_no_temporary_files(tmp_path):
    (tmp_path / "k.br").write_text(MACRO_BOMB)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    process = subprocess.Popen(command("stencil", tmp_path / "k.br", "--size", "8x8"), stderr=subprocess.DEVNULL,
                               env={**os.environ, "TMPDIR": str(scratch)}, start_new_session=True)
    while process.poll() is None and not any(scratch.glob("*/expanded.i")):
        time.sleep(0.01)
    os.killpg(process.pid, signal.SIGTERM)
    assert process.wait() == -signal.SIGTERM
    for _ in range(3000):
        time.sleep(0.01 if any(scratch.iterdir()) else 0)
    assert not any(scratch.iterdir())
