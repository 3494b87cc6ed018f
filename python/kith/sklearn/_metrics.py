"""Decides whether Kith or scikit-learn searches, and turns parameters into an index."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.neighbors import BallTree, KDTree
from sklearn.utils._param_validation import StrOptions

from .._arrays import ArrayLike
from .._index import Index

_ONLY_IN_KITH = {"hellinger", "jensenshannon"}
_DISTANCES = {"euclidean", "sqeuclidean", "cosine", "correlation", "haversine", "manhattan"}
_DISTANCES |= {"chebyshev", "minkowski", "canberra", "braycurtis", "hamming", "jaccard"}
_DISTANCES |= _ONLY_IN_KITH
_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_ALIASES |= {"infinity": "chebyshev", "p": "minkowski"}
_NAMES_OF_P = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


class FallbackWarning(UserWarning):
    """scikit-learn's own code runs, because Kith has no engine for the job."""


class Metric(NamedTuple):
    name: str
    parameters: dict[str, Any]

    def index_of(self, rows: NDArray[Any]) -> Index:
        return Index(as_points(rows), self.name, distance_type=np.float64, **self.parameters)


def as_points(rows: NDArray[Any]) -> NDArray[Any]:
    """Rounds what float64 cannot hold, as scikit-learn does. An index would refuse it."""
    return rows.astype(np.float64, copy=False) if rows.itemsize >= 8 else rows


def with_kith_metrics(constraints: dict[str, Any]) -> dict[str, Any]:
    """An estimator's rules for its parameters, widened to the names that only Kith knows."""
    return {**constraints, "metric": [*constraints["metric"], StrOptions(_ONLY_IN_KITH)]}


def metric_of(estimator: Any, X: ArrayLike) -> Metric | str:
    """Kith's metric for an estimator with valid parameters, or what Kith has no engine for."""
    if sparse.issparse(X):
        return "sparse input"
    if isinstance(X, BallTree | KDTree):
        return "a tree of scikit-learn's"
    if not isinstance(estimator.metric, str):
        return "a function or an object as metric"
    name = _ALIASES.get(estimator.metric, estimator.metric)
    if name not in _DISTANCES:
        return f'metric="{name}"'
    given = estimator.metric_params or {}
    extra = {key: value for key, value in given.items() if value is not None}
    parameters = {}
    if name == "minkowski":
        p = extra.pop("p", 2 if estimator.p is None else estimator.p)
        if p < 1:
            return "p below 1"
        name = _NAMES_OF_P.get(p, name)
        parameters = {"p": p} if name == "minkowski" else {}
    return f"metric_params {sorted(extra)}" if extra else Metric(name, parameters)


def warn_of_fallback(lacking: str, stacklevel: int) -> None:
    warnings.warn(
        f"Kith has no engine for {lacking}, so scikit-learn's own code searches.",
        FallbackWarning,
        stacklevel=stacklevel + 1,
    )
