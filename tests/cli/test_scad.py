"""wafersim scad, on C programs and on move code."""
import json

import h5py
import pytest

import random_c
from program import ROOT, refusal, run, summary

EXAMPLES = ROOT / "examples"
GCD = EXAMPLES / "scad" / "gcd.asm"
SORT = [EXAMPLES / "c" / "sort.c", "--kernel", "sort"]

needs_clang = pytest.mark.skipif(
    "WAFERSIM_LLVM" in run("scad", "absent.c", "--kernel", "f").stderr, reason="this build has no C front end"
)


def output_and_summary(*arguments):
    process = run("scad", "--json", *arguments)
    assert process.returncode == 0, process.stderr
    *output, last = process.stdout.splitlines(keepends=True)
    return "".join(output), json.loads(last)


@needs_clang
@pytest.mark.parametrize("seed, units", enumerate([1, 2, 3, 8, 32]))
def test_random_programs_print_what_native_code_does(tmp_path, seed, units):
    source = tmp_path / "random.c"
    source.write_text(random_c.program(600 + seed, statements=30))
    output, result = output_and_summary(source, "--kernel", "kernel", "--units", units, "--assign", "random",
                                        "--seed", seed, "--set", "scad.network_jitter=9")
    assert output == random_c.native_output([source])
    assert result["verified"] and result["calls"] == 2


@needs_clang
def test_an_emitted_assignment_is_followed_when_edited(tmp_path):
    emitted, edited, again = (tmp_path / name for name in ("emitted.txt", "edited.txt", "again.txt"))
    output, first = output_and_summary(*SORT, "--emit-assignment", emitted)
    assert output == random_c.native_output(SORT[:1])
    assert first["growth"]["ssi"] > 1 and first["moves"] > 2 * first["operations"]
    count = emitted.read_text().count(" pu")
    edited.write_text("5\n" * count)
    assert output_and_summary(*SORT, "--assign", edited, "--emit-assignment", again)[0] == output
    assert again.read_text().count(" pu5 ") == count > 10
    assert "edited.txt:1: there is no pu5" in refusal("scad", *SORT, "--assign", edited, "--units", 2)


@needs_clang
def test_emitted_code_runs_by_itself_in_the_same_cycles(tmp_path):
    source, code = tmp_path / "collatz.c", tmp_path / "collatz.asm"
    source.write_text("int steps(long n) { int k = 0; for (; n > 1; k++) n = n % 2 ? 3 * n + 1 : n / 2; return k; }\n"
                      "int main(void) { return steps(27) != 111; }\n")
    compiled = summary("scad", source, "--kernel", "steps", "--emit", code)
    alone = summary("scad", code, "--init", "scratch=0,27")
    assert alone["memory"]["scratch"][0] == 111
    assert (alone["cycles"], alone["moves"]) == (compiled["cycles"], compiled["moves"])


@needs_clang
def test_max_cycles_stops_a_kernel_that_never_ends(tmp_path):
    source = tmp_path / "odd.c"
    source.write_text("void walk(volatile int* x) {\n  while (*x != 7) *x = (*x + 2) % 100; }\n"
                      "int main(void) { walk(&(int){0}); }\n")
    assert "odd.c:2: still running" in refusal("scad", source, "--kernel", "walk", "--max-cycles", 1000, code=3)


@pytest.mark.parametrize("text", ["", " \r\n"])
def test_an_empty_file_of_move_code_is_refused(tmp_path, text):
    (tmp_path / "a.asm").write_text(text)
    assert "a.asm is empty" in refusal("scad", tmp_path / "a.asm")


def test_move_code_gives_the_same_under_mpirun():
    arguments = [GCD, "--init", "lsu=1071,462", "--set", "scad.network_jitter=5"]
    alone, shared = summary("scad", *arguments), summary("scad", *arguments, ranks=2)
    assert alone["memory"] == {"lsu": [1071, 462, 21]} and alone["buffers_empty"]
    assert alone["digest"] == shared["digest"]


def test_the_trace_has_each_unit_over_time(tmp_path):
    path = tmp_path / "trace.h5"
    result = summary("scad", GCD, "--init", "lsu=832040,514229", "--set", "scad.divide=100", "--trace", path)
    with h5py.File(path) as trace:
        assert (sum(trace["pe"][state][:] for state in ("active", "backpressure", "starved", "idle"))
                == result["cycles"]).all()
        for state in ("active", "backpressure", "starved"):
            assert (trace["unit"][state][:].sum(axis=1) == trace["pe"][state][0]).all()
            assert (trace["unit"][state][:].sum(axis=0) == trace["activity"][state][:]).all()
        assert trace["pe/active"][0, 0] == result["moves"]
        assert trace["link/words"][:].sum() == result["word_hops"]


def test_failures_have_their_exit_code_and_one_message():
    message = refusal("scad", EXAMPLES / "scad" / "deadlock.asm", code=3, ranks=2)
    assert "pu1@in1 waits for `pu0@out -> pu1@in1`" in message and "deadlock.asm:10" in message
    assert "still running" in refusal("scad", GCD, "--init", "lsu=1071,462", "--max-cycles", 20, code=3)
    assert "load/store units" in refusal("scad", GCD, "--init", "pu0=1")
    assert "round-robin" in refusal("scad", *SORT, "--assign", "round-robbin")
