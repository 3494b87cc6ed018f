"""Answers by SciPy and a stable sort, and ways to run a script."""

import subprocess
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

Array = NDArray[Any]


def grid_points(rows: int, columns: int, seed: int = 0) -> Array:
    """Small whole numbers: every type holds them, their sums are exact, and ties abound."""
    return np.random.default_rng(seed).integers(0, 12, (rows, columns)).astype(np.float64)


def nearest(distances: Array, k: int) -> tuple[Array, Array]:
    order = np.argsort(distances, axis=1, kind="stable")[:, :k]
    found = np.take_along_axis(distances, order, axis=1)
    return found, np.where(np.isinf(found), -1, order)


def search(references: Array, queries: Array | None, k: int) -> tuple[Array, Array]:
    distances = cdist(references if queries is None else queries, references)
    if queries is None:
        np.fill_diagonal(distances, np.inf)
    return nearest(distances, k)


def assert_same(found: tuple[Any, ...], expected: tuple[Any, ...]) -> None:
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_array_equal(ours, theirs.astype(ours.dtype), strict=True)


def run_script(script: str, *arguments: str) -> str:
    """Returns the output of a new interpreter, which must succeed and say nothing on stderr."""
    result = subprocess.run(
        [sys.executable, "-c", script, *arguments], capture_output=True, text=True, timeout=200
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout
