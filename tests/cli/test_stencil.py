"""wafersim stencil against numpy, through its files and options."""
import h5py
import numpy as np
import pytest

from program import ROOT, refusal, run, summary

EXAMPLES = ROOT / "examples" / "stencils"
HEAT = EXAMPLES / "heat.br"
PADDING = {"clamp": "edge", "periodic": "wrap", "zero": "constant"}

pytestmark = pytest.mark.skipif("WAFERSIM_LLVM" in run("stencil", HEAT).stderr, reason="built without LLVM")


def shifted(field, boundary, *offset):
    """The field at an offset from each cell, outermost axis first."""
    padded = np.pad(field, 4, PADDING[boundary])
    return padded[tuple(slice(4 + by, 4 + by + size) for by, size in zip(offset, field.shape))]


def heat(u, k, boundary):
    def at(y, x):
        return shifted(u, boundary, y, x)
    return u + k * (at(0, -1) + at(0, 1) + at(-1, 0) + at(1, 0) - 4 * u)


def neighbours(field, boundary, reach):
    span = range(-reach, reach + 1)
    return [shifted(field, boundary, y, x) for y in span for x in span]


@pytest.fixture
def fields(tmp_path):
    """Runs the command, with datasets as its input if there are any, and returns those of its output."""
    def simulate(*arguments, ranks=None, **datasets):
        if datasets:
            with h5py.File(tmp_path / "in.h5", "w") as file:
                file.update(datasets)
            arguments += ("--input", tmp_path / "in.h5")
        assert summary("stencil", *arguments, "--output", tmp_path / "out.h5", ranks=ranks)["verified"]
        with h5py.File(tmp_path / "out.h5") as file:
            return {name: dataset[()] for name, dataset in file.items()}
    return simulate


@pytest.mark.parametrize("boundary, core, real", [("clamp", "scalar", "f32"), ("periodic", "scad", "f64"),
                                                  ("zero", "step", "f32"), ("periodic", "imagine", "f32")])
def test_heat_equals_numpy_to_the_bit(fields, boundary, core, real):
    kind = np.float32 if real == "f32" else np.float64
    u = np.random.default_rng(1).random((8, 27)).astype(kind)
    got = fields(HEAT, "--steps", 3, "--mesh", "5x3", "--boundary", boundary, "--core", core, "--precision", real,
                 u=u, k=0.2)
    assert sorted(got) == ["k", "o", "u"]
    for _ in range(3):
        u = heat(u, kind(0.2), boundary)
    assert got["o"].dtype == kind and np.array_equal(got["o"], u)


def test_median_life_and_blur(fields):
    got = fields(EXAMPLES / "median.br", "--size", "27x8", "--mesh", "27x8", "--machine", "wormhole")
    assert np.array_equal(got["o"], np.median(neighbours(got["image"], "clamp", 1), axis=0))

    glider = np.zeros((9, 7), bool)
    glider[0, 1] = glider[1, 2] = glider[2, 0:3] = 1
    got = fields(EXAMPLES / "life.br", "--steps", 28, "--boundary", "periodic", "--mesh", "3x4", cells=glider)
    assert np.array_equal(got["next"], np.roll(glider, (7, 7), axis=(0, 1)))

    got = fields(EXAMPLES / "blur.br", "--size", "27x8", "--mesh", "20x9", "--partial-sums", "--boundary", "zero")
    weights = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).ravel() / 256
    assert np.allclose(got["o"], np.tensordot(weights, neighbours(got["image"], "zero", 2), 1), atol=1e-6)


def test_one_and_three_dimensions(fields):
    got = fields(EXAMPLES / "convolve.br", "--size", 101, "--mesh", "7x7", "--param", "c=1,2,3,4,5")
    assert np.allclose(got["y"], sum((i + 1) * shifted(got["x"], "clamp", i - 3) for i in range(5)))

    axes = np.eye(3, dtype=int)
    got = fields(EXAMPLES / "heat3d.br", "--size", "7x5x3", "--mesh", "3x2", "--param", "k=0.1")
    around = sum(shifted(got["u"], "clamp", *(sign * axis)) for axis in axes for sign in (-1, 1))
    assert np.allclose(got["o"], got["u"] + 0.1 * (around - 6 * got["u"]))

    got = fields(EXAMPLES / "wave25.br", "--size", "6x5x130", "--mesh", "6x5", "--steps", 2, "--boundary", "zero",
                 "--param", "dt2=0.1")
    now, before = got["u"][..., 0], got["u"][..., 1]
    for _ in range(2):
        laplacian = sum(c * shifted(now, "zero", *(sign * r * axis)) for axis in axes for sign in (-1, 1)
                        for r, c in enumerate([-205 / 144, 8 / 5, -1 / 5, 8 / 315, -1 / 560]))
        now, before = 2 * now - before + got["speed"] * 0.1 * laplacian, now
    assert np.allclose(got["next"], np.stack([now, before], axis=-1), atol=1e-5)


def test_feeds_integers_and_reductions(fields, tmp_path):
    source = tmp_path / "k.br"
    source.write_text("""
        kernel void walk(uint a[], uint b<>, out uint c<>, out uint d<>) { c = a[instance().x + 1] + b; d = b * 3; }
        reduce void extremes(reduce float2 r<>, float2 v<>) { r = float2(min(r.x, v.x), max(r.y, v.y)); }
        reduce void subtract(float v<>, reduce float r<>) { r -= v; }""")
    a, b = np.arange(10, dtype=np.uint32) + 4_000_000_000, np.arange(10, dtype=np.uint32)
    got = fields(source, "--steps", 2, "--boundary", "periodic", "--feed", "c=a", "--feed", "d=b", a=a, b=b)
    assert np.array_equal(got["c"], np.roll(np.roll(a, -1) + b, -1) + 3 * b)

    got = fields(source, "--kernel", "extremes", "--size", "23", "--mesh", "5x6")
    assert list(got["r"]) == [got["v"][:, 0].min(), got["v"][:, 1].max()]
    total = fields(HEAT, "--kernel", "total", "--mesh", "4x3", "--core", "scad", u=np.arange(216).reshape(8, 27))
    assert total["sum"] == 215 * 216 / 2
    assert "associative" in refusal("stencil", source, "--kernel", "subtract", code=4)


@pytest.mark.parametrize("options", [("--core", "step", "--every-tile"), ("--partial-sums",), ("--kernel", "total")])
def test_ranks_and_threads_change_nothing(options):
    arguments = ("stencil", HEAT, "--size", "31x23", "--mesh", "7x6", "--boundary", "periodic", *options)
    arguments += () if "total" in options else ("--steps", 4)
    alone = summary(*arguments, "--threads", 1)["digest"]
    assert summary(*arguments, "--threads", 2)["digest"] == summary(*arguments, ranks=3)["digest"] == alone


def test_a_large_stream_is_checked_by_the_ranks_that_hold_it():
    job = ("stencil", HEAT, "--size", "1000x700", "--mesh", "20x21", "--steps", 2, "--boundary", "periodic")
    alone, shared = summary(*job), summary(*job, ranks=2)
    assert alone["verified"] and shared["verified"] and alone["digest"] == shared["digest"]


def test_a_deep_stream_verifies():
    assert summary("stencil", EXAMPLES / "heat3d.br", "--size", "2x2x2049", "--machine", "ideal")["verified"]


def test_the_farthest_taps_and_counts_past_32_bits(tmp_path):
    kernel = tmp_path / "far.br"
    kernel.write_text("kernel void far(float u[][][], out float o<>) { o = u[indexof(o).xyz + float3(-1, 0, 1024)]; }")
    result = summary("stencil", kernel, "--size", "2x2x2", "--steps", 5000, "--set", "core.loop_start=1000000")
    assert result["verified"] and result["mesh"] == [1, 1] and result["cycles"] == 5000 * 1000008


def test_hdf5_as_users_write_it(tmp_path):
    u = np.random.default_rng(1).integers(0, 100, (6, 9))
    path = tmp_path / "in.h5"

    def job(make, k=0.25, **attributes):
        with h5py.File(path, "w") as file:
            make(file)
            file["k"] = k
            file.attrs.update(attributes)
        return "stencil", HEAT, "--input", path

    def stored(kind="f4", **options):
        return lambda file: file.create_dataset("u", data=u.astype(kind), **options)

    def virtual(source):
        layout = h5py.VirtualLayout(u.shape, u.dtype)
        layout[:] = h5py.VirtualSource(source, "v", u.shape)
        return lambda file: file.create_virtual_dataset("u", layout)

    with h5py.File(tmp_path / "source.h5", "w") as file:
        file["v"] = u
    expected = summary(*job(stored()))["digest"]
    for make in (stored(">i2", chunks=(4, 4), compression="gzip"), virtual("source.h5"),
                 lambda file: file.update({"group/v": u, "u": h5py.SoftLink("/group/v")})):
        assert summary(*job(make))["digest"] == expected
    assert "absent.h5" in refusal(*job(virtual("absent.h5")))
    assert "scale_factor" in refusal(*job(lambda file: stored("i2")(file).attrs.create("scale_factor", 0.5)))
    assert "0 were given" in refusal(*job(stored(), k=h5py.Empty("f")))
    assert "format version 2" in refusal(*job(stored(), format_version=2, kernel="heat", steps=1))


def test_a_tile_that_cannot_fit_is_refused_before_its_core_is_simulated():
    assert "a larger --mesh" in refusal("stencil", HEAT, "--size", "3000x3000", "--mesh", "1x1", "--core", "scad")


def test_refusals(tmp_path):
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["u"] = np.zeros((4, 6))
    given = ("--input", tmp_path / "in.h5")
    for cause, arguments in {
        "needs --param k": (HEAT, *given),
        "is 6x4x1 cells": (HEAT, *given, "--param", "k=1", "--size", "4x6"),
        "no dataset 'image'": (EXAMPLES / "blur.br", *given),
        "unknown parameter": (HEAT, "--param", "kk=1"),
        "but 2 were given": (HEAT, "--param", "k=0,5"),
        "cannot hold 1e+300": (HEAT, "--param", "k=1e300"),
        "gathers in 2D": (HEAT, "--size", "4x4x4"),
        "no partial sums": (EXAMPLES / "median.br", "--partial-sums"),
        "core.memory": (HEAT, "--size", "512x512", "--mesh", "2x2"),
    }.items():
        assert cause in refusal("stencil", *arguments)
