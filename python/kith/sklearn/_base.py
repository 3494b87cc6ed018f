"""Fitting and k-neighbour queries, which all the estimators share."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import ArrayLike, choice, whole
from .._index import Index
from .._runtime import backend

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_ALIASES |= {"infinity": "chebyshev", "p": "minkowski"}
_NAMES_OF_P = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


class NeighboursBase(BaseEstimator):
    def __init__(
        self,
        *,
        n_neighbors: int | None,
        algorithm: str,
        leaf_size: int,
        metric: str,
        p: float | None,
        metric_params: dict[str, Any] | None,
        n_jobs: int | None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def _check_parameters(self) -> None:
        if self.n_neighbors is not None:
            whole(self.n_neighbors, "n_neighbors", 1)
        choice(self.algorithm, "algorithm", ("auto", "brute", "kd_tree", "ball_tree"))
        if self.leaf_size != 30:
            raise ValueError("leaf_size is not supported: Kith sizes its own leaves. Leave it out.")
        if self.n_jobs not in (None, -1) and self.n_jobs != backend().concurrency:
            raise ValueError(
                f"n_jobs={self.n_jobs!r} is not supported: Kith uses all its threads. Give None or "
                "-1, and set OMP_NUM_THREADS to use fewer."
            )
        if not isinstance(self.metric, str) or self.metric in ("inner_product", "precomputed"):
            raise ValueError(f"metric={self.metric!r} is not supported. Name a distance.")

    def _resolve_metric(self) -> None:
        metric = _ALIASES.get(self.metric, self.metric)
        extra = dict(self.metric_params or {})
        parameters = {}
        if metric == "minkowski":
            p = extra.pop("p", self.p)
            if not isinstance(p, int | float | np.number):
                raise ValueError(f"p is {p!r}, but it must be a number.")
            metric = _NAMES_OF_P.get(float(p), metric)
            parameters = {"p": p} if metric == "minkowski" else {}
        if unsupported := [name for name, value in extra.items() if value is not None]:
            raise ValueError(f"metric_params {unsupported} are not supported for {metric}.")
        self.effective_metric_ = metric
        self.effective_metric_params_: dict[str, Any] = parameters

    def _fit(self, rows: NDArray[Any]) -> None:
        def index(algorithm: str) -> Index:
            return Index(
                rows,
                self.effective_metric_,
                algorithm=algorithm,
                distance_type=np.float64,
                **self.effective_metric_params_,
            )

        self._check_parameters()
        self._resolve_metric()
        if self.algorithm in ("auto", "brute"):
            self.index_ = index("automatic" if self.algorithm == "auto" else "scan")
        else:
            try:
                self.index_ = index("tree")
            except ValueError as no_tree:
                self.index_ = index("scan")
                warnings.warn(f"Kith scans instead, for the same answer: {no_tree}", stacklevel=3)
        self.n_samples_fit_ = len(rows)

    def _queries(self, X: ArrayLike) -> ArrayLike:
        check_is_fitted(self)
        return None if X is None else validate_data(self, X, reset=False)

    def _graph(
        self, mode: str, distances: ArrayLike, indices: ArrayLike, offsets: ArrayLike
    ) -> Any:
        weighted = choice(mode, "mode", ("connectivity", "distance"))
        arrays = get_config().get("sparse_interface") == "sparray"
        return (sparse.csr_array if arrays else sparse.csr_matrix)(
            (distances if weighted else np.ones(len(indices)), indices, offsets),
            shape=(len(offsets) - 1, self.n_samples_fit_),
        )

    def kneighbors(
        self, X: ArrayLike = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and indices of each row's neighbours. Without X, of each fitted row's."""
        found = self._search(X, n_neighbors)
        return tuple(found) if return_distance else found[1]

    def kneighbors_graph(
        self, X: ArrayLike = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """The same as a sparse matrix, of ones or with mode="distance" of distances."""
        distances, indices = self._search(X, n_neighbors)
        offsets = np.arange(0, indices.size + 1, indices.shape[1])
        return self._graph(mode, distances.ravel(), indices.ravel(), offsets)

    def _search(self, X: ArrayLike, k: int | None = None) -> tuple[ArrayLike, ArrayLike]:
        queries = self._queries(X)
        k = self.n_neighbors if k is None else k
        if k is None:
            raise ValueError("n_neighbors is None. Give a number here or to the constructor.")
        if whole(k, "n_neighbors", 1) > self.n_samples_fit_ - (X is None):
            raise ValueError(
                f"n_neighbors = {k} is too many for n_samples_fit = {self.n_samples_fit_}."
            )
        return self.index_.search(queries, k)
