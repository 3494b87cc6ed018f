#!/usr/bin/env python3
"""Time `kith cluster` and `kith pairs` on many ranks, and take their memory at ten times the size.

The points are in haloes, in a periodic box. Every rank count must write the same bytes.
"""

import argparse
import hashlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from haloes import haloes


def run(kith: Path, folder: Path, command: str, count: int, ranks: int) -> tuple[Any, str]:
    """Return the report, and a hash of the result."""
    spacing = count ** (-1 / 3)
    edges = ",".join(map(str, np.geomspace(0.025, 2, 11) * spacing))
    own = {"cluster": f"-r {0.2 * spacing} --out o.npy", "pairs": f"--bins {edges} --out o.csv"}
    options = f"--ref {count}.npy --box 1 --threads 1 --quiet --report r.json {own[command]}"
    launcher = f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {ranks}"
    subprocess.run([*launcher.split(), kith, command, *options.split()], cwd=folder, check=True)
    result = (folder / options.split()[-1]).read_bytes()
    return json.loads((folder / "r.json").read_text()), hashlib.sha256(result).hexdigest()


def cells_of(report: Any) -> str:  # noqa: ANN401
    seconds = report["seconds"]["build"] + report["seconds"]["search"]
    return f"{seconds:.2f} | {report['peak_host_bytes'] / 1e6:,.0f}"


def main() -> None:
    """Print one Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kith", type=Path, help="the program")
    parser.add_argument("-n", type=int, default=1_000_000)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    given = parser.parse_args()
    kith, small, large = given.kith.resolve(), given.n, 10 * given.n

    print("Seconds are for building and searching, and MB is the peak of the largest rank.\n")
    print("| Points | Ranks | Clusters, s | MB | Pairs, s | MB |\n|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for count, counts_of_ranks in ((small, given.ranks), (large, given.ranks[-1:])):
            np.save(folder / f"{count}.npy", haloes(count))
            first: dict[str, str] = {}
            for ranks in counts_of_ranks:
                cells = []
                for command in ("cluster", "pairs"):
                    report, digest = run(kith, folder, command, count, ranks)
                    if first.setdefault(command, digest) != digest:
                        sys.exit(f"{command} on {ranks} ranks wrote other bytes.")
                    cells.append(cells_of(report))
                print(f"| {count:,} | {ranks} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
