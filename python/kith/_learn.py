"""Predictions from the neighbours that a search found, their scores, and feature scaling."""

from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import ArrayLike, choice, converter_for, points, values, vector, whole
from ._ranks import Communicator, handle_of, together

T = TypeVar("T")
Found = tuple[ArrayLike, ArrayLike]

_VOTE, _PROBABILITIES, _REGRESS = range(3)


def _labels(labels: ArrayLike, name: str) -> _core.Array:
    array = values(labels, name, "int64")
    if not array.is_vector:
        raise ValueError(f"the {name} must be a flat list of class numbers.")
    return array


def _predict(
    prediction: int, found: Found, known: _core.Array, classes: int, weights: str, k: int | None
) -> ArrayLike:
    distances, indices = found
    result = _core.predict(
        prediction,
        values(distances, "distances", "float64", "float32"),
        values(indices, "indices", "int64"),
        known,
        classes,
        choice(weights, "weights", ("uniform", "distance")),
        0 if k is None else whole(k, "k", 1),
    )
    return converter_for(indices)(result)


def vote(
    neighbours: Found, labels: ArrayLike, *, weights: str = "uniform", k: int | None = None
) -> ArrayLike:
    """The class with the most weight, of several the smallest; -1 for a query with no neighbour.

    neighbours: as search() returns them. With `k`, only the first k of each query count.
    labels: a class number from 0 for each reference, by index.
    weights: with "distance" a neighbour weighs 1 / distance, and any at 0 take all the weight.
    """
    return _predict(_VOTE, neighbours, _labels(labels, "labels"), 0, weights, k)


def probabilities(
    neighbours: Found,
    labels: ArrayLike,
    classes: int,
    *,
    weights: str = "uniform",
    k: int | None = None,
) -> ArrayLike:
    """Each class's fraction of the weight, as in vote()."""
    known = _labels(labels, "labels")
    return _predict(_PROBABILITIES, neighbours, known, whole(classes, "classes", 1), weights, k)


def regress(
    neighbours: Found, targets: ArrayLike, *, weights: str = "uniform", k: int | None = None
) -> ArrayLike:
    """The weighted mean of the targets, which are a value or a row for each reference."""
    return _predict(_REGRESS, neighbours, values(targets, "targets", "float64"), 0, weights, k)


def _on_ranks(comm: Communicator, prepare: Callable[[], T]) -> tuple[T, int | None]:
    if comm is None:
        return prepare(), None
    handle = handle_of(comm)
    return together(comm, prepare), handle


class ClassScores(NamedTuple):
    accuracy: float
    confusion: NDArray[np.int64]
    """A row for each true class and a column for each predicted one."""


def score_votes(
    truth: ArrayLike, votes: ArrayLike, classes: int = 0, *, comm: Communicator = None
) -> ClassScores:
    """With `comm` it is collective, and scores the queries of all ranks."""
    arguments, handle = _on_ranks(
        comm,
        lambda: (_labels(truth, "true labels"), _labels(votes, "votes"), whole(classes, "classes")),
    )
    accuracy, confusion = _core.score_votes(*arguments, handle)
    return ClassScores(accuracy, np.array(confusion, np.int64).reshape(classes, classes))


class RegressionScores(NamedTuple):
    """For each target."""

    rmse: NDArray[np.float64]
    r2: NDArray[np.float64]


def score_regression(
    truth: ArrayLike, predictions: ArrayLike, *, comm: Communicator = None
) -> RegressionScores:
    """With `comm` it is collective, and scores the queries of all ranks."""
    arguments, handle = _on_ranks(
        comm,
        lambda: (
            values(truth, "targets", "float64"),
            values(predictions, "predictions", "float64"),
        ),
    )
    return RegressionScores(*map(np.array, _core.score_regression(*arguments, handle)))


class Scaling(NamedTuple):
    origin: NDArray[np.float64]
    unit: NDArray[np.float64]

    def apply(self, rows: ArrayLike) -> ArrayLike:
        """(rows - origin) / unit, in float64."""
        origin, unit = (vector(part, "scaling", np.float64).tolist() for part in self)
        return converter_for(rows)(_core.scaled(points(rows, "points"), origin, unit))


def fit_scaling(
    references: ArrayLike, scale: str = "standard", *, comm: Communicator = None
) -> Scaling:
    """To mean 0 and standard deviation 1, or with "minmax" to the range from 0 to 1.

    With `comm` it is collective, and fits the references of all ranks.
    """
    arguments, handle = _on_ranks(
        comm,
        lambda: (points(references, "references"), choice(scale, "scale", ("standard", "minmax"))),
    )
    return Scaling(*map(np.array, _core.fit_scaling(*arguments, handle)))
