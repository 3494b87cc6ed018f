"""Runs kith-benchmark for the scripts that compare it with peers."""

import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

Row = dict[str, str]


def stream_kith(
    program: Path, arguments: list[str], patience: float = threading.TIMEOUT_MAX
) -> Iterator[Row | str]:
    """Yield the rows of the program's table as they come, each by column name.

    If the program fails, or takes `patience` seconds over a row, the last item says so.
    """
    command = [str(program.resolve()), *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            # Kokkos may print advice before the table.
            header = next((line for line in process.stdout if line.startswith("shape ")), None)
            if header is None:
                sys.exit(f"{program} printed no table, and ended with status {process.wait()}")
            while True:
                timer = threading.Timer(patience, process.kill)
                timer.daemon = True
                timer.start()
                line = process.stdout.readline()
                timer.cancel()
                if not line:
                    break
                yield dict(zip(header.split(), line.split(), strict=True))
            if status := process.wait():
                late = status == -signal.SIGKILL and patience < threading.TIMEOUT_MAX
                yield f"stopped after {patience:g} s" if late else f"failed with status {status}"
        finally:
            process.kill()


def run_kith(program: Path, arguments: list[str]) -> list[Row]:
    """Return every row of the program's table, or exit if it fails."""
    rows: list[Row] = []
    for row in stream_kith(program, arguments):
        if isinstance(row, str):
            sys.exit("\n".join([*(" ".join(done.values()) for done in rows), f"{program} {row}"]))
        rows.append(row)
    return rows
