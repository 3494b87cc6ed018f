"""Runs the program in the current folder."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

import kith

PROGRAM = Path(os.environ.get("KITH_PROGRAM", Path(kith.__file__).parents[2] / "bin/kith"))
LAUNCHER = os.environ.get("KITH_MPIEXEC", "mpiexec")


def command(arguments: str, ranks: int = 0) -> list[str]:
    if not PROGRAM.exists():
        pytest.skip("the program is not built")
    launch = [LAUNCHER, "-n", str(ranks)] if ranks else []
    return [*launch, str(PROGRAM), *shlex.split(arguments)]


def run(arguments: str, ranks: int = 0) -> subprocess.CompletedProcess[str]:
    outcome = subprocess.run(
        command(arguments, ranks), capture_output=True, text=True, errors="replace", timeout=60
    )
    if "this build of Kith has no" in outcome.stderr:
        pytest.skip(outcome.stderr)
    return outcome


def succeed(arguments: str, ranks: int = 0) -> str:
    outcome = run(arguments, ranks)
    assert outcome.returncode == 0, outcome.stderr
    return outcome.stdout


def refusal(arguments: str, ranks: int = 0) -> str:
    """The message of a run that fails, and leaves no file."""
    before = set(Path().iterdir())
    outcome = run(arguments, ranks)
    assert (outcome.returncode, outcome.stdout) == (1, ""), outcome.stderr
    assert set(Path().iterdir()) == before
    return outcome.stderr
