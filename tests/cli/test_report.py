"""wafersim report: its findings, its pages in a browser, and the trace that they come from."""
import csv
import io
import json
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest

from browser import Browser, needs_browser
from program import ROOT, refusal, run, summary

HOSTILE = "=1+1<script>.mtx"
MATRIX = "%%MatrixMarket matrix coordinate real general\n3 3 4\n1 1 1\n2 2 2\n3 3 3\n3 1 4\n"
SKEWED = ["spmv", "rmat:9:8", "--mesh", "12x10", "--mapping", "block", "--machine", "ideal"]

HELPERS = """
const named = (title) => [...document.querySelectorAll('figure, .table')]
    .find((node) => node.firstChild.firstChild.textContent === title);
const press = async (within, text) => {
  [...within.querySelectorAll('button')].find((node) => node.textContent === text).click();
  await new Promise((done) => setTimeout(done, 10));
};
const saved = (title, kind) => new Promise((done) => {
  HTMLAnchorElement.prototype.click = () => {};
  URL.createObjectURL = (blob) => done(blob) ?? '';
  press(named(title), kind);
});
"""


def traced(path, *arguments, **options):
    summary(*arguments, "--trace", path, **options)
    return path


def report(*arguments):
    process = run("report", *arguments)
    assert process.returncode == 0, process.stderr
    return " ".join(process.stdout.split())


def group(path, name):
    with h5py.File(path) as trace:
        return {key: dataset[...].tolist() for key, dataset in trace[name].items()}


@pytest.fixture(scope="module")
def skewed(tmp_path_factory):
    return traced(tmp_path_factory.mktemp("traces") / "skewed.h5", *SKEWED)


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture
def page(chromium, tmp_path):
    """Opens the report on some inputs. Any error in the console, then or later, fails the test."""
    def open_report(*inputs):
        report(*inputs, "--output", tmp_path / "report.html")
        chromium.open(tmp_path / "report.html")
        assert not chromium.evaluate("return /NaN|undefined|Infinity/.test(document.querySelector('main').textContent)")
        return lambda script: chromium.evaluate(HELPERS + script)
    yield open_report
    assert chromium.problems == []


def saved_rows(evaluate, title):
    return list(csv.reader(io.StringIO(evaluate(f"return (await saved({title!r}, 'CSV')).text()"))))


def titles(evaluate):
    return evaluate("return [...document.querySelectorAll('figcaption')].map((node) => node.firstChild.textContent)")


def test_the_path_of_a_chain_reduce_visits_every_pe(tmp_path):
    path = group(traced(tmp_path / "t.h5", "collective", "chain-reduce", "--words", 5, "--mesh", "8x1", "--machine",
                        "ideal"), "path")
    assert path["pe_x"] == [7, 6, 5, 4, 3, 2, 1, 0]
    assert path["start"] == [6 * hop for hop in range(8)]
    assert path["latency"] == [0] + [6] * 7
    assert path["end"][-1] == 5 + 6 * 7


def test_path_and_timeline_are_the_same_for_any_ranks_and_threads(tmp_path):
    solve = ["sptrsv", "random:300:6", "--factor", "pattern", "--mesh", "9x7", "--timeline-pes", "1,1,7x5"]
    alone = traced(tmp_path / "alone.h5", *solve)
    split = traced(tmp_path / "split.h5", *solve, "--threads", 1, ranks=2)
    assert len(group(alone, "path")["start"]) > 10
    assert all(group(alone, name) == group(split, name) for name in ("path", "timeline"))


def test_a_run_with_too_many_bursts_has_no_path_and_says_so(tmp_path):
    assert "--path-limit" in report(traced(tmp_path / "t.h5", *SKEWED, "--path-limit", 10))


@pytest.mark.parametrize("arguments, finding", [
    (["collective", "chain-reduce", "--words", 1], "Latency limits this run: ramps and hops take 99.7% of"),
    (["collective", "multicast-broadcast", "--words", 932], "east of PE (0, 0) (tied with 62 more) is busy for 93%"),
    (["spmv", "random:64:60", "--mesh", "2x2"], "The cores' own work limits this run"),
    (SKEWED, "Load imbalance limits this run: PE (0, 0) is active"),
])
def test_the_finding_names_the_limit(tmp_path, arguments, finding):
    assert finding in report(traced(tmp_path / "t.h5", *arguments, "--machine", "ideal"))


def test_the_example_analysis_agrees_with_the_summary_and_the_report(skewed):
    script = ROOT / "examples" / "analysis" / "load_imbalance.py"
    printed = subprocess.run([sys.executable, script, skewed], capture_output=True, text=True, check=True).stdout
    assert f"PEs: max/mean {summary(*SKEWED)['imbalance']:.3f}" in printed
    rows = np.sum(group(skewed, "pe")["active"], axis=1)
    assert f"rows: max/mean {rows.max() / rows.mean():.3f}, spread {rows.std() / rows.mean():.3f}" in printed
    assert f"row row 0 {rows.max()} " in report(skewed)
    assert f" {rows.min()} {rows.max() / rows.mean():.3g} {rows.std() / rows.mean():.3g} " in report(skewed)


def perfetto_slices(trace, tmp_path, *options):
    report(trace, "--perfetto", tmp_path / "p.json", *options)
    events = json.loads((tmp_path / "p.json").read_text())["traceEvents"]
    names = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
    return [{**event, "track": names[event["tid"]]} for event in events if event["ph"] == "X"]


def test_the_perfetto_timeline_adds_up_to_the_counters(skewed, tmp_path):
    slices, pes = perfetto_slices(skewed, tmp_path), group(skewed, "pe")
    for state in ("active", "backpressure", "starved"):
        for x, y in [(0, 0), (11, 3), (5, 9)]:
            own = [one["dur"] for one in slices if one["track"] == f"PE ({x}, {y})" and one["name"] == state]
            assert sum(own) == pes[state][y][x]
    assert sum(one["dur"] for one in slices if one["track"] == "critical path") == np.max(pes["finish"])


def test_the_slices_of_a_perfetto_track_never_overlap(skewed, tmp_path):
    """Perfetto requires it, and takes a thread's number to be unique among all processes."""
    ends, processes = {}, {}
    for one in perfetto_slices(skewed, tmp_path):
        assert one["dur"] > 0 and one["ts"] >= ends.get(one["tid"], 0)
        assert processes.setdefault(one["tid"], one["pid"]) == one["pid"]
        ends[one["tid"]] = one["ts"] + one["dur"]


def test_the_perfetto_timeline_keeps_to_its_rectangle_and_window(tmp_path):
    trace = traced(tmp_path / "t.h5", *SKEWED, "--timeline-pes", "2,3,4x4", "--timeline-cycles", "5:60")
    slices = perfetto_slices(trace, tmp_path, "--timeline-pes", "3,4,2x1", "--timeline-cycles", "10:40")
    assert {one["track"] for one in slices} == {"critical path", "PE (3, 4)", "PE (4, 4)"}
    assert (min(one["ts"] for one in slices), max(one["ts"] + one["dur"] for one in slices)) == (10, 40)
    assert "Repeat the run with --timeline-pes 0,0,2x2" in refusal(
        "report", trace, "--perfetto", tmp_path / "p.json", "--timeline-pes", "0,0,2x2")
    assert "such as 0,16,8x8" in refusal(*SKEWED, "--timeline-pes", "2,3")


def test_what_is_no_whole_trace_is_refused(skewed, tmp_path):
    bad, page = tmp_path / "bad.h5", tmp_path / "page.html"

    def refused():
        message = refusal("report", bad, "--output", page)
        assert str(bad) in message and not page.exists()
        return message

    whole = skewed.read_bytes()
    for size in (100, len(whole) // 2, len(whole) - 1):
        bad.write_bytes(whole[:size])
        assert "cut off" in refused()
    bad.write_text(MATRIX)
    assert "not an HDF5 file" in refused()
    with h5py.File(bad, "w") as foreign:
        foreign["pe/active"] = [1, 2]
    assert "not a wafersim trace" in refused()
    shutil.copy(skewed, bad)
    with h5py.File(bad, "r+") as trace:
        del trace["pe/starved"]
        trace["pe/starved"] = [1, 2]
    assert "damaged" in refused()
    with h5py.File(bad, "r+") as trace:
        trace.attrs["format_version"] = 2
    assert "newer format version 2" in refused()
    assert "no results.h5" in refusal("report", tmp_path)
    assert "would overwrite" in refusal("report", skewed, "--output", skewed)


@needs_browser
def test_a_page_zooms_to_one_pe_and_saves_what_it_shows(page, skewed):
    evaluate, active = page(skewed), group(skewed, "pe")["active"]
    assert {"Nonzeros", "Words south", "What the PEs are doing", "Time in each phase", "By row", "By column",
            "Where its cycles go, by stretch of the run", "The permuted matrix and its cuts"} <= set(titles(evaluate))
    assert [int(row[2]) for row in saved_rows(evaluate, "Active")[1:]] == np.ravel(active).tolist()
    evaluate("for (let i = 0; i < 4; i++) await press(document, 'Zoom in')")
    [(x, y, cycles)] = [map(int, row) for row in saved_rows(evaluate, "Active")[1:]]
    assert cycles == active[y][x]
    assert "x (PE)" in evaluate("return (await saved('Active', 'SVG')).text()")
    assert evaluate("return (await createImageBitmap(await saved('By row', 'PNG'))).width") == 4 * 560


@needs_browser
@pytest.mark.parametrize("arguments, title", [
    (["collective", "allreduce", "--words", 1, "--mesh", "1x1"], "By column"),
    (["sptrsv", "laplace2d:6", "--factor", "ic0", "--mesh", "3x3"], "Level widths"),
    (["cg", "laplace2d:6", "--mesh", "3x3", "--machine", "wormhole"], "Residual"),
    (["scad", ROOT / "examples" / "scad" / "gcd.asm", "--init", "lsu=12,18"], "Units: active"),
    (["step", ROOT / "examples" / "c" / "histogram.c", "--kernel", "histogram"], "Placement"),
])
def test_each_kind_of_trace_has_its_figure(page, tmp_path, arguments, title):
    process = run(*arguments, "--trace", tmp_path / "t.h5")
    if "WAFERSIM_LLVM" in process.stderr:
        pytest.skip("built without LLVM")
    assert process.returncode == 0, process.stderr
    assert len(saved_rows(page(tmp_path / "t.h5"), title)) > 1


@needs_browser
def test_two_traces_stand_side_by_side(page, skewed, tmp_path):
    evaluate = page(skewed, traced(tmp_path / "b.h5", "collective", "tree-reduce", "--words", 9))
    assert titles(evaluate)[:2] == ["Active", "Active"]
    [(_, a, b, ratio)] = [row for row in saved_rows(evaluate, "Summary") if row[0] == "cycles"]
    assert float(ratio) == int(b) / int(a)


def test_noisy_counters_of_a_large_mesh_are_rounded_to_fit_the_page(skewed, tmp_path):
    shutil.copy(skewed, tmp_path / "t.h5")
    noise = np.random.default_rng(1).integers(0, 1 << 30, (7, 1000, 1000))
    with h5py.File(tmp_path / "t.h5", "r+") as trace:
        del trace["pe"], trace["link"]
        trace["pe/energy"] = noise[0] * 1e-18
        trace["pe/active"], trace["pe/starved"], trace["pe/backpressure"], trace["link/words"] = *noise[:3], noise[3:]
    report(tmp_path / "t.h5", "--output", tmp_path / "page.html")
    assert 7e6 < (tmp_path / "page.html").stat().st_size <= 10e6


@needs_browser
def test_a_study_is_drawn_and_a_hostile_name_stays_text(page, tmp_path):
    (tmp_path / HOSTILE).write_text(MATRIX)
    process = run("sweep", "spmv", HOSTILE, "laplace2d:8", "absent.mtx", "--mesh", "1x1,2x2,3x3", "--mapping",
                  "block,cyclic", "--traces", "--out", "study", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    rows = list(csv.DictReader((tmp_path / "study" / "results.csv").open()))
    assert {rows[0][column] for column in ("name", "input", "matrix")} == {"'" + HOSTILE}

    evaluate = page(tmp_path / "study")
    assert {"Strong scaling", "Speed-up", "Performance profile of mapping", "By input"} <= set(titles(evaluate))
    assert ["ideal", "9", "9"] in saved_rows(evaluate, "Speed-up")
    assert "'" + HOSTILE in saved_rows(evaluate, "All points")[1]
    evaluate("await press(named('All points'), 'cycles')")
    header, *table = saved_rows(evaluate, "All points")
    cycles = sorted(int(row["cycles"]) for row in rows if row["cycles"])
    assert [row[header.index("cycles")] for row in table] == [*map(str, cycles)] + [""] * 6
    evaluate("""for (const list of document.querySelectorAll('select')) {
                  for (let i = 0; i < Math.min(list.length, 5); i++) {
                    list.selectedIndex = i;
                    list.dispatchEvent(new Event('change'));
                  }
                }""")
    for inputs in (tmp_path / "study", tmp_path / "study" / rows[0]["trace"]):
        scripts, text = page(inputs)("return [document.scripts.length, document.body.innerText]")
        assert scripts == 2 and HOSTILE in text
