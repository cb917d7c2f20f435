"""Runs the built program the way users do, alone or under mpirun."""
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
PROGRAM = os.environ.get("WAFERSIM", str(ROOT / "build" / "wafersim"))
MPIEXEC = os.environ.get("MPIEXEC", "mpirun")
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",  # the same for Open MPI 5
    "OMPI_MCA_orte_execute_quiet": "1",
    "LSAN_OPTIONS": "detect_leaks=0",  # the MPI library leaks
}

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data beside the checkout is absent")


def command(*arguments, ranks=None):
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    return [*launcher, PROGRAM, *map(str, arguments)]


def run(*arguments, ranks=None, env=None, **options):
    """The finished process, whatever its exit code."""
    return subprocess.run(
        command(*arguments, ranks=ranks),
        env={**os.environ, **(MPI_ENVIRONMENT if ranks else {}), **(env or {})},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
        **options,
    )


def summary(name, *arguments, **options):
    """The JSON summary of a command that must succeed."""
    process = run(name, "--json", *arguments, **options)
    assert process.returncode == 0, process.stderr
    return json.loads(process.stdout.splitlines()[-1])


def refusal(*arguments, code=2, **options):
    """The message of a command that must fail with `code` and say why once."""
    process = run(*arguments, **options)
    assert process.returncode == code, process.stderr
    assert process.stderr.count("wafersim: ") == 1, process.stderr
    return process.stderr
