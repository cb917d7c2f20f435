"""wafersim sweep: its rows against single runs, and what it does when things go wrong."""
import csv
import gzip
import json
import math
import os
import random
import subprocess
import sys
import threading
import time

import pytest
import xarray

from program import MPI_ENVIRONMENT, MPIEXEC, PROGRAM, ROOT, command, refusal, run, summary

MATRIX = "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 1\n2 2 2\n3 3 3\n3 1 {}\n"
GRID = ["spmv", "laplace2d:12", "random:100:5", "rmat:7:4", "--mesh", "2x2,4x4,5x3", "--mapping", "block,cyclic,random"]
STUDIES = sorted((ROOT / "configs" / "studies").glob("*.toml"))

needs_llvm = pytest.mark.skipif("WAFERSIM_LLVM" in run("stencil", ROOT / "examples" / "stencils" / "heat.br").stderr,
                                reason="built without LLVM")


def rows_of(folder, name="results.csv"):
    """Without the host's figures."""
    with (folder / name).open() as file:
        return [{key: row[key] for key in row if not key.startswith("host.")} for row in csv.DictReader(file)]


def sweep(folder, *arguments, **options):
    """The rows, and how many of them were kept from an earlier run."""
    process = run("sweep", arguments[0], "--out", folder, "--json", *arguments[1:], **options)
    assert process.returncode == 0, process.stderr
    return rows_of(folder), json.loads(process.stdout)["reused"]


def records(folder):
    return {path.name: path.stat().st_mtime_ns for path in folder.glob("points/*.json")}


@pytest.fixture(scope="module")
def grid(tmp_path_factory):
    folder = tmp_path_factory.mktemp("grid")
    sweep(folder, *GRID)
    return folder


def test_a_row_is_what_a_single_run_gives(tmp_path):
    rows, _ = sweep(tmp_path, "spmv", "rmat:7:4", "--mesh", "4X4", "--set", "link.latency=1,3", "--set",
                    "link.depth=6", "--seed", "1, 2")
    assert [(row["link.latency"], row["seed"]) for row in rows] == [("1", "1"), ("1", "2"), ("3", "1"), ("3", "2")]
    for row in rows:
        alone = summary("spmv", "rmat:7:4", "--mesh", "4x4", "--set", f"link.latency={row['link.latency']}", "--set",
                        "link.depth=6", "--seed", row["seed"])
        assert (row["status"], row["mesh"], row["mapping"]) == ("ok", "4x4", "auto")
        assert (row["digest"], int(row["cycles"]), row["chosen.mapping"]) == (
            alone["digest"], alone["cycles"], alone["mapping"])


def test_speedup_efficiency_and_means(grid):
    rows = rows_of(grid)
    assert len(rows) == 27
    for row in rows:
        [base] = [r for r in rows if (r["input"], r["mapping"], r["mesh"]) == (row["input"], row["mapping"], "2x2")]
        assert float(row["speedup"]) == int(base["cycles"]) / int(row["cycles"])
        assert float(row["efficiency"]) == pytest.approx(float(row["speedup"]) * 4 / int(row["pes"]))
    for mean in rows_of(grid, "means.csv"):
        cycles = [int(row["cycles"]) for row in rows if all(row[key] == mean[key] for key in ("mesh", "mapping"))]
        assert float(mean["cycles"]) == pytest.approx(math.prod(cycles) ** (1 / 3))
    with xarray.open_dataset(grid / "results.h5", engine="h5netcdf") as results:
        assert results.cycles.values.tolist() == [int(row["cycles"]) for row in rows]
        assert results.mapping.values.tolist() == [row["mapping"] for row in rows]


def test_weak_scaling_grows_each_generator(tmp_path):
    rows, _ = sweep(tmp_path, "spmv", "laplace2d:4,laplace3d:2,laplace3d:2x3x4,banded:9:1,rmat:4:2", "--weak", "--mesh",
                    "1x2,4x4", "--mapping", "block")
    assert [row["input"] for row in rows[1::2]] == [
        "laplace2d:11", "laplace3d:4", "laplace3d:8x6x4", "banded:72:1", "rmat:7:2"]
    assert float(rows[1]["efficiency"]) == int(rows[0]["cycles"]) / int(rows[1]["cycles"])
    rows, _ = sweep(tmp_path, "collective", "chain-reduce", "--words", 6, "--mesh", "2x1,4x1", "--machine", "ideal")
    assert float(rows[1]["efficiency"]) == 12 / 24
    assert "cannot grow a.mtx" in refusal("sweep", "spmv", "a.mtx", "--weak", "--mesh", "2x2,4x4", "--out", tmp_path)


def test_a_failed_point_is_a_row_and_means_leave_its_input_out(tmp_path):
    folder = tmp_path / "matrices"
    (folder / "inner").mkdir(parents=True)
    (folder / "inner" / "a,b.MTX.gz").write_bytes(gzip.compress(MATRIX.format(4).encode()))
    (folder / "bad.mtx").write_text(MATRIX.format("four"))
    (folder / "index.csv").write_text("not a matrix")
    rows, _ = sweep(tmp_path / "out", "spmv", folder, "banded:3000:4", "--mesh", "1x1,16x16", "--mapping", "cyclic")
    assert [row["name"] for row in rows[::2]] == ["bad.mtx", "a,b.MTX.gz", "banded:3000:4"]
    assert [row["status"] == "ok" for row in rows] == [False, False, True, True, False, True]
    assert "bad.mtx, line 6" in rows[0]["status"] and "memory" in rows[4]["status"]
    assert (rows[5]["baseline_pes"], rows[5]["speedup"]) == ("256", "1")
    assert [(mean["inputs"], mean["cycles"]) for mean in rows_of(tmp_path / "out", "means.csv")] == [
        ("1", rows[2]["cycles"]), ("1", rows[3]["cycles"])]
    assert "no point succeeded" in refusal("sweep", "spmv", folder / "bad.mtx", "--out", tmp_path / "none")


def test_a_matrix_is_read_once(tmp_path):
    """A named pipe gives its text only once."""
    os.mkfifo(tmp_path / "a.mtx")
    threading.Thread(target=(tmp_path / "a.mtx").write_text, args=[MATRIX.format(4)], daemon=True).start()
    rows, _ = sweep(tmp_path / "out", "spmv", tmp_path / "a.mtx", "--mesh", "1x1,2x2,3x3", "--time-limit", 60)
    assert [row["nnz"] for row in rows] == ["4"] * 3


def test_a_killed_sweep_resumes_with_nothing_lost_or_repeated(grid, tmp_path):
    chance, before = random.Random(1), {}
    for goal in sorted(chance.sample(range(1, 25), 3)):
        with subprocess.Popen(command("sweep", *GRID, "--out", tmp_path), stdout=subprocess.DEVNULL) as process:
            while process.poll() is None and len(records(tmp_path)) < goal:
                time.sleep(0.001)
            time.sleep(chance.uniform(0, 0.004))
            process.kill()
        assert before.items() <= records(tmp_path).items()
        before = records(tmp_path)
    assert sweep(tmp_path, *GRID) == (rows_of(grid), len(before))
    assert before.items() <= records(tmp_path).items()
    assert not list(tmp_path.glob("**/.wafersim*"))


def test_changed_inputs_and_options_are_noticed(tmp_path):
    matrix, machine, out = tmp_path / "a.mtx", tmp_path / "m.toml", tmp_path / "out"
    matrix.write_text(MATRIX.format(4))
    machine.write_text("link.latency = 1")
    arguments = ["spmv", matrix, "laplace2d:4", "--machine", machine, "--traces", "--mesh"]
    first, _ = sweep(out, *arguments, "2x2")
    assert sweep(out, *arguments, "2x2,3x3")[1] == 2
    stamp = matrix.stat()
    matrix.write_text(MATRIX.format(5))
    os.utime(matrix, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    rows, reused = sweep(out, *arguments, "2x2")
    assert reused == 1 and rows[0]["digest"] != first[0]["digest"] and rows[1] == first[1]
    (out / rows[1]["trace"]).unlink()
    assert sweep(out, *arguments, "2x2") == (rows, 1)
    for record in out.glob("points/*.json"):
        record.write_text(record.read_text()[:50])
    assert sweep(out, *arguments, "2x2") == (rows, 0)
    machine.write_text("link.latency = 2")
    assert sweep(out, *arguments, "2x2")[1] == 0


def test_ranks_and_separate_jobs_share_a_study(grid, tmp_path):
    assert sweep(tmp_path / "ranks", *GRID, ranks=2)[0] == rows_of(grid)
    jobs = [subprocess.Popen(command("sweep", *GRID, "--out", tmp_path / "jobs", "--threads", 1, "--json"),
                             stdout=subprocess.PIPE) for _ in range(3)]
    counts = [json.loads(job.communicate()[0]) for job in jobs]
    assert [count["ok"] for count in counts] == [27] * 3 and sum(count["ran"] for count in counts) == 27
    assert rows_of(tmp_path / "jobs") == rows_of(grid)


def test_a_point_past_the_memory_or_time_is_stopped_and_tried_again(tmp_path):
    arguments = ["collective", "chain-reduce", "--words", 8, "--mesh", "4x4,700x700", "--threads", 2]
    rows, _ = sweep(tmp_path, *arguments, "--host-memory", 40)
    assert rows[0]["status"] == "ok" and "more host memory" in rows[1]["status"]
    rows, reused = sweep(tmp_path, *arguments, "--time-limit", 0.01)
    assert reused == 1 and "--time-limit" in rows[1]["status"]


@needs_llvm
def test_c_programs_keep_their_output_and_their_headers_count(tmp_path):
    (tmp_path / "n.h").write_text("#define N 3\n")
    (tmp_path / "show.c").write_text('#include <stdio.h>\nvoid show(int n) { printf("got %d\\n", n); }\n')
    for name, header in [("twice", '#include "n.h"'), ("crash", "#define N *(volatile int *)0")]:
        (tmp_path / f"{name}.c").write_text(
            f"{header}\nvoid show(int);\nint {name}(int n) {{ return K * n; }}\nint main() {{ show({name}(N)); }}\n")
    out = tmp_path / "out"
    for name in ("scad", "step"):
        rows, _ = sweep(out, name, tmp_path, "--kernel", "{name}", "--", "-DK=2")
        assert "crashed" in rows[0]["status"] and rows[1]["status"] == "ok"
        assert (out / rows[1]["log"]).read_text() == "got 6\n"
    (tmp_path / "n.h").write_text("#define N 4\n")
    rows, reused = sweep(out, "step", tmp_path, "--kernel", "{name}", "--", "-DK=2")
    assert reused == 1 and (out / rows[1]["log"]).read_text() == "got 8\n"


@needs_llvm
def test_weak_scaling_grows_a_stencil(tmp_path):
    rows, _ = sweep(tmp_path, "stencil", ROOT / "examples" / "stencils" / "heat.br", "--kernel", "heat", "--param",
                    "k=0.1", "--size", "8x6", "--mesh", "2x2,6x4", "--weak")
    assert [(row["size"], row["tile"]) for row in rows] == [("8x6", "4x3"), ("24x12", "4x3")]


def test_a_study_file_is_the_same_as_a_command_line(tmp_path):
    (tmp_path / "a.mtx").write_text("%%MatrixMarket matrix coordinate real general\n1 1 1\n1 1 2\n")
    (tmp_path / "s.toml").write_bytes(b'\xef\xbb\xbfcommand = "cg"\r\nmesh = "2x2"\r\n[[sweep]]\r\n'
                                      b'inputs = ["a.mtx", "laplace2d:4"]\r\nstructured = [false, true]\r\n'
                                      b'iterations = 50\r\nset.link.latency = [1, 2.0]\r\n')
    rows, _ = sweep(tmp_path / "out", tmp_path / "s.toml")
    assert [row["status"] == "ok" for row in rows] == [True, True, False, False] + [True] * 4
    assert rows[0]["option.iterations"] == "50" and rows[0]["iterations"] == "1"
    assert sweep(tmp_path / "out", "cg", tmp_path / "a.mtx", "laplace2d:4", "--mesh", "2x2", "--structured=no,yes",
                 "--iterations", 50, "--set", "link.latency=1,2") == (rows, 8)


@pytest.mark.parametrize("text, message", [
    ('command = "spmv"', "s.toml: a sweep needs a command and inputs"),
    ('inputs = "a"\n\n[[sweep]]\ncommand = "spmv"\nmaping = "rcm"', "s.toml:3: unknown option 'maping'"),
    ('command = "spmv"\ninputs = "a"\nmesh = []', "s.toml:3: the list mesh is empty"),
    ('command = "spmv"\ninputs = "a"\nset.link.latncy = 1', "link.latency"),
    ('command = "report"\ninputs = "a"', "cannot be swept"),
    ("format_version = 2", "s.toml:1: this release reads format_version 1"),
    ("mesh = 8x8", "s.toml:1:"),
    (f'command = "spmv"\ninputs = "a"\nseed = {[*range(400)]}\neffort = {[*range(400)]}', "at most 100000 points"),
], ids=range(8))
def test_a_bad_study_is_refused_before_any_point_runs(tmp_path, text, message):
    (tmp_path / "s.toml").write_text(text)
    assert message in refusal("sweep", tmp_path / "s.toml", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_study_may_list_thousands_of_files_but_not_nest_its_keys_so_deep(tmp_path):
    study = tmp_path / "study.toml"
    study.write_text(f'command = "spmv"\ninputs = {[f"../m.{i}.mtx" for i in range(3000)]}\n')
    assert run("sweep", study, "--list").stdout.count(".mtx ") == 2 * 3000
    for text in ("a." * 100000 + "a = 1", "[" + "a." * 100000 + "a]"):
        study.write_text(text)
        assert "dots in keys" in refusal("sweep", study, "--list")


def test_somebody_elses_results_are_left_alone(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    assert "another --out" in refusal("sweep", *GRID, "--out", tmp_path)
    assert (tmp_path / "results.csv").read_text() == "mine"


@pytest.mark.parametrize("study", STUDIES, ids=lambda path: path.stem)
def test_the_ready_studies_name_known_options_and_files(study):
    process = run("sweep", study, "--list")
    assert process.returncode == 0 and len(process.stdout.splitlines()) > 10, process.stderr
    assert all(os.path.exists(word) for word in process.stdout.split() if "/" in word)


def test_the_scaling_script_splits_the_time_of_each_run():
    script = [sys.executable, ROOT / "bench" / "scaling.py", "--program", PROGRAM, "--side", "20", "--repeats", "1"]
    script += ["--launcher", f"{MPIEXEC} -n"]
    printed = subprocess.run(script, env={**os.environ, **MPI_ENVIRONMENT}, capture_output=True, text=True, check=True)
    rows = list(csv.DictReader(printed.stdout.splitlines()))
    assert [(row["scaling"], row["ranks"], row["mesh"]) for row in rows] == [
        ("strong", "1", "20x20"), ("strong", "2", "20x20"), ("weak", "1", "20x20"), ("weak", "2", "28x28")]
    assert 0 < float(rows[1]["waiting_seconds"]) < float(rows[1]["seconds"])
