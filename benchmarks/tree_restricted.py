#!/usr/bin/env python3
"""Time restricted self-searches in 3-D, cold, beside a SciPy cKDTree for each subset.

Times are the least CPU time of three runs, so run it with OMP_NUM_THREADS=1.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import cKDTree

import kith

Array = NDArray[Any]
Case = tuple[str, Array, dict[str, Any]]


def cases(n: int, seed: int) -> Iterator[Case]:
    """Yield a name, points, and the restriction as kith.search takes it."""
    random = np.random.default_rng(seed)
    x = random.random((n, 3), np.float32)
    yield "allowed: x > 0.5", x, {"allowed": x[:, 0] > 0.5}
    yield "allowed: a corner", x, {"allowed": (x < 0.2).all(axis=1)}
    yield "allowed: 1% at random", x, {"allowed": random.random(n) < 0.01}
    yield "allowed: 90% at random", x, {"allowed": random.random(n) < 0.9}
    mixed = random.integers(4, size=n)
    layouts = [
        ("2 slabs", x, (x[:, 0] * 2).astype(np.int64)),
        ("4 mixed", x, mixed),
        ("4 blobs", (random.normal(size=(n, 3)) + 20 * mixed[:, None]).astype(np.float32), mixed),
    ]
    for name, points, ids in layouts:
        for rule in ("own", "others"):
            yield f"{rule}: {name}", points, {"groups": rule, "reference_groups": ids}
    for size in (100, 2000):
        ids = random.integers(n // size, size=n)
        yield f"own: mixed, of {size}", x, {"groups": "own", "reference_groups": ids}


def by_subsets(points: Array, k: int, restriction: dict[str, Any]) -> None:
    """Search a cKDTree of each subset. A point that is in it finds itself too."""
    if "allowed" in restriction:
        cKDTree(points[restriction["allowed"]]).query(points, k + 1)
        return
    ids = restriction["reference_groups"]
    order = np.argsort(ids, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(ids[order])) + 1):
        if restriction["groups"] == "own":
            cKDTree(points[rows]).query(points[rows], k + 1)
        else:
            cKDTree(points[ids != ids[rows[0]]]).query(points[rows], k)


def least_ms(work: Callable[[], object]) -> float:
    """Return the least CPU time of the work."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(1e3 * (time.process_time() - start))
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-n", type=int, default=100_000)
    parser.add_argument("-k", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    print(f"{'case':<26}{'default_ms':>12}{'tree_ms':>12}{'ckdtree_ms':>12}")
    for name, points, restriction in cases(arguments.n, arguments.seed):
        search = partial(kith.search, points, k=arguments.k, **restriction)
        works: list[Callable[[], object]] = [search, partial(search, algorithm="tree")]
        if not arguments.no_peer:
            works.append(partial(by_subsets, points, arguments.k, restriction))
        print(f"{name:<26}" + "".join(f"{least_ms(work):>12.1f}" for work in works), flush=True)


if __name__ == "__main__":
    main()
