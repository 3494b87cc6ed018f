"""Runs kith-benchmark for the scripts that compare it with peers."""

import subprocess
import sys
from pathlib import Path


def run_kith(program: Path, arguments: list[str]) -> list[dict[str, str]]:
    """Return the rows of the benchmark program's table, each by column name."""
    done = subprocess.run(
        [program.resolve(), *arguments], stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{done.stdout}{program} failed with status {done.returncode}")
    # Kokkos may print advice before the table.
    table = done.stdout[done.stdout.index("shape ") :]
    header, *rows = (line.split() for line in table.splitlines())
    return [dict(zip(header, row, strict=True)) for row in rows]
