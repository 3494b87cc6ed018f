"""Exact k-nearest-neighbour search on CPUs, GPUs and clusters."""

from . import _spinning  # noqa: F401  # isort: skip  # It must load the compiled module.
from . import _core
from ._distributed import DistributedIndex
from ._index import Index, release_memory, search
from ._learn import (
    ClassScores,
    RegressionScores,
    Scaling,
    fit_scaling,
    probabilities,
    regress,
    score_regression,
    score_votes,
    vote,
)
from ._runtime import Backend, backend
from ._searcher import Neighbours, NeighboursWithin, Summary

__version__: str = _core.version

__all__ = [
    "Backend",
    "ClassScores",
    "DistributedIndex",
    "Index",
    "Neighbours",
    "NeighboursWithin",
    "RegressionScores",
    "Scaling",
    "Summary",
    "backend",
    "fit_scaling",
    "probabilities",
    "regress",
    "release_memory",
    "score_regression",
    "score_votes",
    "search",
    "vote",
]
