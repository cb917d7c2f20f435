"""Bad options, bad machine files and a host that lets a run down: one message, and earlier outputs stay whole."""
import gzip
import os
import resource
import signal
import subprocess
from pathlib import Path

import pytest
from program import MPI_ENVIRONMENT, PROGRAM, command, refusal, run, summary

TINY = ("collective", "chain-reduce", "--words", "4", "--mesh", "4x1")
BANNER = b"%%MatrixMarket matrix coordinate real general\n"
ENDLESS = ("cg", "laplace2d:300", "--mesh", "64x64", "--tolerance", "0", "--progress")


@pytest.mark.parametrize("arguments, expected", [
    (("spvm",), "did you mean 'spmv'"),
    ((*TINY, "--mseh", "2x2"), "did you mean '--mesh'"),
    ((*TINY, "--mesh", "4"), "WxH"),
    ((*TINY, "--mesh", "1000000000x1000000000"), "past the limit"),
    ((*TINY, "--mesh", "16000x16000"), "host memory"),
    ((*TINY, "--machine", "wse4"), "did you mean"),
    ((*TINY, "--set", "link.latancy=2"), "did you mean 'link.latency'"),
    ((*TINY, "--set", "link.depth=0"), "link.depth must be"),
    ((*TINY, "--set", "link.depth=1.5"), "whole number"),
    ((*TINY, "--threads", "0"), "--threads"),
    ((*TINY, "--trace", "/no/such/folder/t.h5"), "cannot write"),
    ((*TINY, "--trace", "/dev/null"), "not a regular file"),
    (("spmv", "missing.mtx"), "missing.mtx"),
])
def test_bad_options(arguments, expected):
    limit = lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**33, 2**33))  # noqa: E731
    assert expected in refusal(*arguments, preexec_fn=None if os.environ.get("WAFERSIM_SANITIZED") else limit)


@pytest.mark.skipif(bool(os.environ.get("WAFERSIM_SANITIZED")), reason="a sanitizer reserves terabytes of addresses")
@pytest.mark.parametrize("arguments, contents, expected", [
    (("spmv", "file"), BANNER + b"5 5 1000000000000\n1 1 1\n", "ends after 1 of"),
    (("spmv", "file"), BANNER + b"2000000000 2000000000 1\n1 1 1\n", "host memory"),
    (("spmv", "file"), gzip.compress(BANNER) + gzip.compress(b" " * 2**20) * 10000, "expands more than"),
    (("spmv", "laplace2d:3000"), b"", "mapping laplace2d:3000 needs"),
    (("run", "file"), b"[" * 10**6, "nesting"),
    (("run", "file"), b'{"mesh": [1e9, 1e9], "pes": [{"at": [0, 0]}]}', "1000000000x1000000000"),
    (("run", "/dev/zero"), b"", "host memory"),
], ids=["entries", "rows", "bomb", "mapping", "nesting", "mesh", "endless"])
def test_huge_inputs_are_refused_within_a_gibibyte(tmp_path, arguments, contents, expected):
    (tmp_path / "file").write_bytes(contents)
    limit = lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))  # noqa: E731
    assert expected in refusal(*arguments, "--threads", 1, cwd=tmp_path, preexec_fn=limit)


def test_machine_files(tmp_path):
    path = tmp_path / "m.toml"
    path.write_text('\ufeffbase = "ideal"\r\n\r\n[link]\r\nlatency = 2.0\r\ndepth = 4e0\r\n')
    assert summary(*TINY, "--machine", path)["cycles"] == 4 + 7 * 3
    path.write_text(run("machine", "wse2").stdout)
    assert summary(*TINY, "--machine", path)["digest"] == summary(*TINY, "--machine", "wse2")["digest"]
    for text, expected in (("[link]\nlatancy = 2\n", "m.toml:2: unknown setting 'link.latancy'; did you mean"),
                           ("[link]\n\nlatency = 'two'\n", "m.toml:3: link.latency must be a number"),
                           ("[link\n", "m.toml:1"), ("", "is empty"), ("format_version = 2\n", "format_version 1")):
        path.write_text(text)
        assert expected in refusal(*TINY, "--machine", path)


def test_an_output_never_overwrites_an_input(tmp_path):
    path = tmp_path / "m.toml"
    path.write_text('base = "ideal"')
    (tmp_path / "link.h5").symlink_to(path)
    assert "overwrite" in refusal(*TINY, "--machine", path, "--trace", tmp_path / "link.h5")


def test_an_output_keeps_its_permissions_and_a_read_only_one_its_contents(tmp_path):
    trace = tmp_path / "run.h5"
    job = ("collective", "allreduce", "--words", 4, "--trace", trace)
    trace.write_text("earlier")
    trace.chmod(0o444)
    assert "read-only" in refusal(*job) and trace.read_text() == "earlier"
    trace.chmod(0o600)
    assert run(*job).returncode == 0 and trace.stat().st_mode & 0o777 == 0o600


def test_two_outputs_cannot_meet_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path)
    assert "would overwrite" in refusal("spmv", "laplace2d:4", "--output", "y", "--trace", "link/y", cwd=tmp_path)


def test_a_name_cannot_steer_the_terminal(tmp_path):
    machine = tmp_path / "a\x1b[2J.toml"
    machine.write_text('base = "wse3"')
    assert "a?[2J.toml" in run("collective", "allreduce", "--words", 4, "--machine", machine).stdout


def test_a_failure_on_one_rank_ends_all(tmp_path):
    """Only rank 0 finds the machine file, as when a node lacks a mount."""
    (tmp_path / "m.toml").write_text('base = "ideal"')
    arguments = (*TINY, "--machine", "m.toml")
    launch = command(*arguments, ranks=1)
    launch[1:1] = ["-wdir", str(tmp_path)]
    process = subprocess.run([*launch, ":", "-n", "2", "-wdir", "/", PROGRAM, *arguments], text=True, timeout=120,
                             env={**os.environ, **MPI_ENVIRONMENT}, stdin=subprocess.DEVNULL, capture_output=True)
    assert process.returncode == 2 and process.stderr.count("cannot read m.toml") == 1


def test_another_mpis_launcher_is_refused_once(tmp_path):
    """It numbers the processes, but gives them no way to meet."""
    arguments = (*TINY, "--output", tmp_path / "y.mtx")
    first, second = ({**MPI_ENVIRONMENT, "PMI_SIZE": "2", "PMI_RANK": rank} for rank in "01")
    assert "use the launcher" in refusal(*arguments, env=first)
    silent = run(*arguments, env=second)
    assert silent.stdout + silent.stderr == "" and not list(tmp_path.iterdir())


def test_a_full_disk_leaves_the_earlier_trace(tmp_path):
    trace = tmp_path / "t.h5"
    trace.write_text("earlier")
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))  # noqa: E731
    assert "cannot write" in refusal(*TINY, "--trace", trace, code=1, preexec_fn=limit)
    assert trace.read_text() == "earlier" and list(tmp_path.iterdir()) == [trace]


@pytest.mark.parametrize("arguments", [
    ("completion", "bash"), ("validate", "--only", "wormhole-noc"), ("sweep", *TINY, "--out", "study")])
def test_a_full_standard_output_is_a_failure(tmp_path, arguments):
    with open("/dev/full", "w") as full:
        process = subprocess.run(command(*arguments), stdout=full, stderr=subprocess.PIPE, text=True, cwd=tmp_path)
    assert process.returncode == 1 and "No space left" in process.stderr


def descendants(pid):
    children = [int(word) for task in Path(f"/proc/{pid}/task").iterdir()
                for word in (task / "children").read_text().split()]
    return children + [grandchild for child in children for grandchild in descendants(child)]


@pytest.mark.parametrize("ranks, number", [(None, signal.SIGINT), (None, signal.SIGTERM), (2, signal.SIGKILL)])
def test_a_killed_run_leaves_the_earlier_trace(tmp_path, ranks, number):
    trace = tmp_path / "t.h5"
    trace.write_text("earlier")
    process = subprocess.Popen(command(*ENDLESS, "--trace", trace, ranks=ranks), env={**os.environ, **MPI_ENVIRONMENT},
                               stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                               preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    try:
        while process.stderr.read(1) not in (b"%", b""):  # the progress line shows that the run is under way
            pass
        os.kill(descendants(process.pid)[-1] if ranks else process.pid, number)
        message = process.communicate(timeout=60)[1].decode()
    finally:
        process.kill()
    assert process.returncode != 0 and message.count("wafersim: ") <= 1 and (ranks or "wafersim: " in message)
    assert trace.read_text() == "earlier" and list(tmp_path.iterdir()) == [trace]
