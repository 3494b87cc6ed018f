"""Pair counts in bins, for count_neighbors."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._index import Index
from .._pairs import pairs_in_batches

Floats = NDArray[np.float64]


def pairs_by_bin(index: Index, queries: Floats, radii: Floats) -> NDArray[Any]:
    """How many pairs each radius is the first to reach. They rise, from 0 at the least."""
    return np.asarray(index.pair_counts([-1, *radii], queries))


def weight_by_bin(
    index: Index, queries: Floats, radii: Floats, of_references: Floats, of_queries: Floats
) -> NDArray[Any]:
    """The same, where a pair counts as the product of its weights."""
    sums = np.zeros(len(radii))
    for pairs in pairs_in_batches(index, queries, radii[-1]):
        products = of_references[pairs.references] * of_queries[pairs.queries]
        sums += np.bincount(np.searchsorted(radii, pairs.distances), products, len(radii))
    return sums
