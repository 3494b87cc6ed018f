"""Goes through the pairs within a radius, in memory that does not grow with their number."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._index import Index
from ._searcher import NeighboursWithin

_BATCH = 1 << 22


class Pairs(NamedTuple):
    queries: NDArray[np.int64]
    references: NDArray[np.int64]
    distances: NDArray[np.float64]


def pairs_of(found: NeighboursWithin, first: int = 0) -> Pairs:
    """The queries are numbered from `first`."""
    counts = np.diff(found.offsets)
    return Pairs(
        np.arange(first, first + len(counts)).repeat(counts), found.indices, found.distances
    )


def pairs_in_batches(index: Index, queries: NDArray[Any], radius: float) -> Iterator[Pairs]:
    """A batch has room for a pair for each point, so work on all points per batch stays linear."""
    room = max(_BATCH, len(index), len(queries))
    before = np.concatenate([[0], np.cumsum(index.count(queries, radius))])
    first = 0
    while first < len(queries):
        end = int(np.searchsorted(before, before[first] + room, side="right")) - 1
        yield pairs_of(index.radius(queries[first:end], radius), first)
        first = end
