#!/usr/bin/env python3
"""Times all neighbours of uniform 3-D points on many ranks, with regions of space and without."""

import argparse
import filecmp
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np


def search(kith: Path, folder: Path, ranks: int, options: str) -> dict[str, Any]:
    """Returns the report, if the indices and distances are those of the first run."""
    launcher = f"mpirun --allow-run-as-root --oversubscribe --bind-to none -n {ranks}"
    files = "--ref r.npy --out i.npy --distances d.npy --report report.json"
    command = [str(kith), "search", "--quiet", *files.split(), *options.split()]
    subprocess.run((launcher.split() if ranks > 1 else []) + command, cwd=folder, check=True)
    for result in (folder / "i.npy", folder / "d.npy"):
        first = result.with_suffix(".first")
        if first.exists() and not filecmp.cmp(result, first, shallow=False):
            sys.exit("The bytes differ from the first run's.")
        result.replace(first)
    report: dict[str, Any] = json.loads((folder / "report.json").read_text())
    return report


def seconds_of(report: dict[str, Any]) -> str:
    return f"{report['seconds']['build'] + report['seconds']['search']:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kith", type=Path, help="the program")
    parser.add_argument("-n", type=int, default=4_000_000)
    parser.add_argument("-k", type=int, default=16)
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2, 4, 8, 16])
    parser.add_argument("--threads", type=int, default=1, help="of each rank")
    parser.add_argument("--only-regions", action="store_true")
    given = parser.parse_args()
    kith, options = given.kith.resolve(), f"-k {given.k} --threads {given.threads}"

    print(f"n = {given.n}, k = {given.k}. Seconds are for building and searching.\n")
    print("| Ranks | Seconds | Without regions | Visits a query | Partition, MB ", end="")
    print("| Visits, MB | Results, MB |\n|--:|--:|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        np.save(folder / "r.npy", np.random.default_rng(1).random((given.n, 3), dtype=np.float32))
        for ranks in given.ranks:
            report = search(kith, folder, ranks, options)
            cells = [str(ranks), seconds_of(report), "", "", "", "", ""]
            if regions := report.get("regions"):
                if not given.only_regions:
                    cells[2] = seconds_of(search(kith, folder, ranks, f"{options} --regions off"))
                cells[3] = f"{regions['visits'] / given.n:.3f}"
                parts = ("partition", "visits", "results")
                cells[4:] = [f"{regions['bytes'][part] / 1e6:,.1f}" for part in parts]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
