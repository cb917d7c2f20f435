"""wafersim step, on whole C programs."""
import json
import shutil
import subprocess

import h5py
import pytest

import random_c
import random_nests
from program import ROOT, refusal, run, summary

BLEND = [ROOT / "examples" / "step" / "blend.c", "--kernel", "blend"]
MACHINES = [
    ["--set", "memory.jitter=9"],
    ["--array", "8x8", "--set", "array.switched=1"],
    ["--schedule", "modulo", "--set", "memory.jitter=9"],
    ["--array", "2x3", "--mesh", "7x6", "--set", "array.tracks=1"],
    ["--schedule", "modulo", "--array", "8x8"],
]

pytestmark = pytest.mark.skipif(
    "WAFERSIM_LLVM" in run("step", "absent.c", "--kernel", "f").stderr, reason="this build has no C front end"
)


def assert_prints_as_native(source, kernel, options):
    process = run("step", source, "--kernel", kernel, "--json", *options)
    assert process.returncode == 0, process.stderr
    assert process.stdout[:process.stdout.rindex('{"command"')] == random_c.native_output([source])


@pytest.mark.parametrize("seed, options", enumerate(MACHINES))
def test_random_programs_print_what_native_code_does(tmp_path, seed, options):
    source = tmp_path / "random.c"
    source.write_text(random_c.program(500 + seed, statements=30))
    assert_prints_as_native(source, "kernel", options)


@pytest.mark.parametrize("name, options", zip(["sort", "bfs", "histogram", "matmul", "cipher"], MACHINES))
def test_examples_print_what_native_code_does(name, options):
    assert_prints_as_native(ROOT / "examples" / "c" / f"{name}.c", name, options)


def test_random_nests_print_what_native_code_does_and_load_back(tmp_path):
    source, path = tmp_path / "nests.c", tmp_path / "nests.json"
    source.write_text(random_nests.program(3, nests=12))
    assert_prints_as_native(source, "kernel", ["--mesh", "12x8", "--emit", path])
    assert "start_slopes" in path.read_text()
    assert summary("step", source, "--kernel", "kernel", "--mesh", "12x8", "--load", path, ranks=2)["verified"]


def test_calls_with_ever_new_overlaps_stop_getting_variants(tmp_path):
    source = tmp_path / "mix.c"
    source.write_text("""
        void mix(int** p) { for (int i = 0; i < 9; i++) p[0][i] += p[1][i] * p[2][i] + p[3][i] * p[4][i] + i; }
        int rows[5][9] = {{1, 2}, {3}};
        int main(void) {
          for (int c = 0; c < 625; c++)
            mix((int*[]){rows[0], rows[c % 5], rows[c / 5 % 5], rows[c / 25 % 5], rows[c / 125]});
        }""")
    result = summary("step", source, "--kernel", "mix")
    assert result["verified"] and result["variants"] == 17


def test_a_call_with_overlapping_pointers_gets_a_variant_that_keeps_order(tmp_path):
    source = tmp_path / "shift.c"
    source.write_text("void shift(int* to, int* from) { for (int i = 0; i < 99; i++) to[i] = from[i] * 2 + i; }\n"
                      "int a[100] = {1}, b[100];\n"
                      "int main(void) { shift(b, a); shift(a + 1, a); shift(a, b); return b[0] != 2; }\n")
    result = summary("step", source, "--kernel", "shift")
    assert (result["calls"], result["variants"], result["verified"]) == (3, 2, True)
    assert result["loops"]["shift.c:1"].startswith("threads")
    assert result["loops"]["shift.c:1 in variant 1"].startswith("in order")


def test_configurations_are_written_read_back_and_obeyed(tmp_path):
    source, path, drawing = (tmp_path / name for name in ("mix.c", "mix.json", "mix.dot"))
    source.write_text("float a[9] = {1, 2, 3};\n"
                      "void mix(void) { for (int i = 0; i < 9; i++) a[i] = a[i] * 3 + a[i] * a[i]; }\n"
                      "int main(void) { mix(); }\n")
    kernel = [source, "--kernel", "mix"]
    first = summary("step", *kernel, "--emit", path, "--graphviz", drawing)
    assert summary("step", *kernel, "--load", path)["digest"] == first["digest"]
    assert drawing.read_text().count("subgraph") == first["configurations"]
    if shutil.which("dot"):
        assert subprocess.run(["dot", "-Tsvg", drawing], capture_output=True, check=True).stderr == b""

    file = json.loads(path.read_text())
    ops = file["programs"][0]["configurations"][-1]["ops"]
    one, other = next(op for op in ops if op["op"].startswith("fadd"))["ports"]
    one.update({key: other[key] for key in ("from", "lane")})
    path.write_text(json.dumps(file))
    assert "broken route" in refusal("step", *kernel, "--load", path)
    assert "differ" in refusal("step", *kernel, "--load", path, "--unchecked", code=4)

    ops[0]["pe"] = [0, -1]
    path.write_text(json.dumps(file))
    assert "/ops/0/pe" in refusal("step", *kernel, "--load", path)


def test_ranks_share_the_threads_and_agree_on_every_counter(tmp_path):
    arguments = [*BLEND, "--mesh", "22x12", "--set", "memory.jitter=30", "--", "-DN=20000"]
    alone = summary("step", *arguments)
    shared = summary("step", "--trace", tmp_path / "trace.h5", *arguments, ranks=3)
    assert shared["verified"] and (shared["digest"], shared["cycles"]) == (alone["digest"], alone["cycles"])
    with h5py.File(tmp_path / "trace.h5") as trace:
        states = ("active", "backpressure", "starved", "idle")
        assert (sum(trace["pe"][state][:] for state in states) == shared["cycles"]).all()
        for state in states:
            assert trace["pe"][state][:].min() >= 0 and trace["activity"][state][:].min() >= 0
            assert trace["pe"][state][:].sum() == trace["activity"][state][:].sum()
        assert trace["pe/active"][:, 16:20].sum() > 0 == trace["pe/active"][:, 20:].sum()
        assert trace["link/words"][:].sum() == shared["word_hops"]
        launches = trace["step/launch"]
        assert trace["step/held"][:].sum() == (launches["end"][:] - launches["start"][:]).sum()
        assert len(trace["step/configuration/threads"]) == shared["configurations"]


def test_ranks_get_every_page_that_their_threads_reach(tmp_path):
    source = tmp_path / "sweep.c"
    source.write_text("""
        double grid[90][700];
        void sweep(int n, double u[][700]) {
          double v[90][700];
          for (int i = n - 2; i > 0; i--)
            for (int j = 1; j < 699; j++) v[i][j] = u[i - 1][j + 1] + u[i + 1][j - 1] * u[n - i][699 - j];
          for (int j = 1; j < 699; j++)
            for (int i = 2; i < n - 1; i++) u[i][j] = u[i - 1][j] / 2 + v[i][j];
        }
        int main(void) {
          for (int i = 0; i < 90 * 700; i++) grid[i / 700][i % 700] = i % 17 + 1;
          sweep(90, grid);
          sweep(40, grid + 7);
        }""")
    result = summary("step", source, "--kernel", "sweep", "--mesh", "64x32", "--threads", 1, ranks=3)
    assert result["verified"] and (result["variants"], result["logical_threads"]) == (2, 88 * 698)


def test_a_failure_on_the_root_stops_every_rank():
    assert "registers" in refusal("step", *BLEND, "--mesh", "8x8", "--set", "array.registers=2", ranks=2)


def test_a_file_that_is_no_c_is_refused_at_its_first_errors(tmp_path):
    source = tmp_path / "moves.c"
    source.write_text("".join(f"l{i}: ${i} -> pu0@in0; st -> lsu@opc\n" for i in range(50000)))
    assert "moves.c:1:3" in refusal("step", source, "--kernel", "f")


def test_bad_options_are_named():
    assert "does not hold one 4x4 array" in refusal("step", *BLEND, "--mesh", "3x9")
    assert "modulo" in refusal("step", *BLEND, "--schedule", "modul")
    assert "array.width" in refusal("step", *BLEND, "--array", "33x2")
