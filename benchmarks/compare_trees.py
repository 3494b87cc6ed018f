#!/usr/bin/env python3
"""Time Kith, SciPy's cKDTree and nanoflann on all neighbours of uniform 3-D points.

Each builds its tree and searches on the same number of threads. The peers find k + 1 neighbours,
since each point finds itself.
"""

import argparse
import os
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pynanoflann
from scipy.spatial import cKDTree


def median_ms(work: Callable[[], object], repeats: int) -> float:
    """Return the median wall time of the work."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return float(np.median(times))


def main() -> None:
    """Print one Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/bin/kith-benchmark-tree"))
    parser.add_argument("-n", type=int, default=1_000_000)
    parser.add_argument("-k", type=int, default=16)
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    points = np.random.default_rng(1).random((given.n, 3), dtype=np.float32)

    def scipy() -> object:
        return cKDTree(points).query(points, given.k + 1, workers=given.threads)

    def nanoflann() -> object:
        tree = pynanoflann.KDTree(n_neighbors=given.k + 1)
        tree.fit(points)
        return tree.kneighbors(points, n_jobs=given.threads)

    table = subprocess.run(
        [given.program.resolve(), f"n={given.n},k={given.k},repeats={given.repeats}"],
        env={**os.environ, "OMP_NUM_THREADS": str(given.threads)},
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout
    kith = float(table.splitlines()[-1].split()[1])
    print(f"| Program | ms | Against Kith |\n|---|---|---|\n| Kith | {kith:.0f} | 1.0 |")
    for name, work in (("cKDTree", scipy), ("nanoflann", nanoflann)):
        took = median_ms(work, given.repeats)
        print(f"| {name} | {took:.0f} | {took / kith:.1f} |")


if __name__ == "__main__":
    main()
