"""wafersim sptrsv, as users run it."""
import csv
import os
import re
import resource
import signal
import subprocess
import time

import h5py
import numpy as np
import pytest

from program import SHARED, command, needs_shared, refusal, summary

GRID = ["laplace2d:12", "--factor", "ic0", "--mesh", "5x4"]


def save(path, rows):
    array = np.array(rows, dtype=float).reshape(len(rows), -1)
    values = "".join(f"{value:.17g}\n" for value in array.flatten("F"))
    path.write_text(f"%%MatrixMarket matrix array real general\n{array.shape[0]} {array.shape[1]}\n{values}")
    return path


def test_an_upper_triangle_gives_what_numpy_does(tmp_path):
    random = np.random.default_rng(1)
    upper, b = np.triu(random.uniform(-1, 1, (30, 30))) + 8 * np.eye(30), random.uniform(-1, 1, 30)
    result = summary("sptrsv", save(tmp_path / "u.mtx", upper), "--rhs", save(tmp_path / "b.mtx", b),
                     "--precision", "f64", "--output", tmp_path / "x.mtx")
    assert (result["levels"], result["verified"]) == (30, True)
    assert np.allclose(np.loadtxt(tmp_path / "x.mtx", skiprows=2), np.linalg.solve(upper, b), rtol=0, atol=1e-14)


@pytest.mark.parametrize("choices", [[], ["--mapping", "level-set", "--broadcast", "chain", "--reduce", "tree"]])
def test_the_digest_ignores_ranks_and_threads(choices):
    alone = summary("sptrsv", *GRID, *choices, "--threads", 1)
    shared = summary("sptrsv", *GRID, *choices, "--threads", 2, ranks=3)
    assert all(shared[key] == alone[key] for key in ("digest", "backward_error", "norm2_x"))


def test_a_saved_mapping_repeats_the_run_and_the_trace_describes_it(tmp_path):
    first = summary("sptrsv", *GRID, "--save-mapping", tmp_path / "m.txt", "--trace", tmp_path / "t.h5")
    assert summary("sptrsv", *GRID, "--mapping", tmp_path / "m.txt")["digest"] == first["digest"]
    assert first["shift"] == 0 and first["lower_bound_cycles"] < first["cycles"]
    with h5py.File(tmp_path / "t.h5") as trace:
        assert list(trace["levels/width"]) == [*range(1, 13), *range(11, 0, -1)]
        assert trace["pe/nonzeros"][:].sum() == first["factor_nnz"] == 144 + 2 * 132


def test_what_fp32_cannot_hold_names_the_precision(tmp_path):
    path, ones = tmp_path / "m.mtx", save(tmp_path / "b.mtx", [1, 1])
    for rows, code, message in [([[1, 0], [1e39, 1]], 2, "too large"), ([[1, 0], [1, 1e-40]], 2, "pivot of row 2"),
                                ([[1e-30, 0], [1e30, 1]], 4, "row 2 of x overflowed")]:
        error = refusal("sptrsv", save(path, rows), "--rhs", ones, "--output", tmp_path / "x.mtx", code=code)
        assert message in error and "--precision f64" in error
        assert not (tmp_path / "x.mtx").exists()
        assert summary("sptrsv", path, "--rhs", ones, "--precision", "f64")["verified"]
    tiny = summary("sptrsv", save(path, [[1e-30, 0], [1e-70, 1e30]]), "--rhs", save(ones, [1, 1e-44]))
    assert tiny["verified"] and tiny["tiny_values"] == 2


def test_a_mesh_that_is_too_small_is_refused_with_one_that_fits():
    problem = ["sptrsv", "laplace2d:70", "--factor", "lower"]
    error = refusal(*problem, "--mesh", "1x1")
    assert "PE (0, 0) needs" in error
    assert summary(*problem, "--mesh", re.search(r"fits --mesh (\w+)", error)[1])["verified"]


@pytest.mark.skipif(bool(os.environ.get("WAFERSIM_SANITIZED")), reason="a sanitizer needs more address space")
@pytest.mark.parametrize("size", ["9 9 1000000000000", "2000000000 2000000000 0"])
def test_a_huge_header_is_refused_within_a_gibibyte(tmp_path, size):
    (tmp_path / "m.mtx").write_text(f"%%MatrixMarket matrix coordinate real general\n{size}\n")
    error = refusal("sptrsv", tmp_path / "m.mtx",
                    preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)))
    assert "m.mtx" in error


def test_sigterm_ends_a_run_while_metis_partitions():
    words = command("sptrsv", "laplace2d:700", "--factor", "lower", "--mesh", "100x100", "--mapping", "partition")
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        time.sleep(1)
        process.terminate()
        message = process.communicate(timeout=60)[1]
    assert process.returncode == -signal.SIGTERM and "METIS" not in message


@needs_shared
def test_the_smaller_matrices_of_the_collection_solve():
    with open(SHARED / "data/matrices/index.csv") as index:
        rows = [row for row in csv.DictReader(index) if row["lower_level_sets"] and int(row["nnz_expanded"]) < 25000]
    for row in rows:
        factor = "pattern" if row["is_spd"] == "no" else "ic0"
        result = summary("sptrsv", SHARED / "data/matrices" / row["file"], "--factor", factor)
        assert (result["levels"], result["verified"]) == (int(row["lower_level_sets"]), True)
