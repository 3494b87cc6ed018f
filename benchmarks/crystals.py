#!/usr/bin/env python3
"""Time a crystal's full neighbour list with shifts, from the positions to the result.

The crystal is diamond in a triclinic cell, with its atoms shaken. vesin is the peer, and its list
is compared with Kith's. With --gpu the positions are PyTorch tensors.
"""

import argparse
import importlib
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

import kith


def diamond(cells: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The positions and the cell of so many primitive cells along each vector."""
    primitive = 3.567 / 2 * (1 - np.eye(3))
    corners = np.indices((cells,) * 3).reshape(3, -1).T
    atoms = (corners[:, None] + [[0], [0.25]]).reshape(-1, 3) @ primitive
    return atoms + np.random.default_rng(0).normal(0, 0.05, atoms.shape), cells * primitive


def checksum(i: NDArray[Any], j: NDArray[Any], shifts: NDArray[Any]) -> tuple[int, int]:
    """Depends on the pairs, and not on their order."""
    mixed = np.zeros(len(i), np.uint64)
    for column in (i, j, *shifts.T):
        mixed = (mixed + column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    return len(i), int(mixed.sum())


def run(cells: int, given: argparse.Namespace) -> None:
    """Print one row of the table."""
    clock = time.process_time if given.cpu_time else time.perf_counter
    atoms, cell = diamond(cells)
    placed = importlib.import_module("torch").from_numpy(atoms).cuda() if given.gpu else atoms

    def timed(work: Callable[[], Any]) -> tuple[float, Any]:
        times = []
        for _ in range(max(given.repeats, 5000 // len(atoms))):
            result = None
            start = clock()
            result = work()
            times.append(1e3 * (clock() - start))
        return min(times), result

    took, found = timed(lambda: kith.Index(placed, cell=cell).radius(radius=given.radius))
    offsets, j, shifts = (
        array.cpu().numpy() if given.gpu else array
        for array in (found.offsets, found.indices, found.shifts)
    )
    ours = checksum(np.repeat(np.arange(len(atoms)), np.diff(offsets)), j, shifts)
    del found, j, shifts
    peer = "| "
    if not given.alone:
        lists = importlib.import_module("vesin").NeighborList
        theirs, result = timed(
            lambda: lists(cutoff=given.radius, full_list=True).compute(atoms, cell, True, "ijSd")
        )
        assert checksum(*result[:3]) == ours, "the lists differ"
        peer = f"{theirs:,.2f} | {theirs / took:.2f} "
    print(f"| {len(atoms):,} | {ours[0]:,} | {took:,.2f} | {peer}|", flush=True)


def main() -> None:
    """Print one Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, nargs="+", default=[4, 8, 17, 37, 80], help="a side")
    parser.add_argument("--radius", type=float, default=5.0)
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--alone", action="store_true", help="run no peer")
    parser.add_argument("--cpu-time", action="store_true", help="for one thread on a busy machine")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    print("| Atoms | Pairs | Kith, ms | vesin, ms | Against Kith |\n|--:|--:|--:|--:|--:|")
    for cells in given.cells:
        run(cells, given)


if __name__ == "__main__":
    main()
