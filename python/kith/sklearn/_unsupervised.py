from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from .._arrays import ArrayLike, choice, whole
from .._searcher import NeighboursWithin
from ._base import NeighboursBase


def _rows(flat: ArrayLike, offsets: ArrayLike) -> ArrayLike:
    return np.fromiter(np.split(flat, offsets[1:-1]), dtype=object, count=len(offsets) - 1)


class NearestNeighbors(NeighboursBase):
    """As sklearn.neighbors.NearestNeighbors. Radius results are always sorted by distance."""

    def __init__(
        self,
        *,
        n_neighbors: int | None = 5,
        radius: float | None = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_neighbors=n_neighbors,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
        )
        self.radius = radius

    def fit(self, X: ArrayLike, y: object = None) -> "NearestNeighbors":
        self._fit(validate_data(self, X))
        return self

    def radius_neighbors(
        self,
        X: ArrayLike = None,
        radius: ArrayLike = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """Arrays that hold an array for each row: its neighbours' distances, and their indices."""
        distances, indices, offsets = self._within(X, radius)
        found = _rows(indices, offsets)
        return (_rows(distances, offsets), found) if return_distance else found

    def radius_neighbors_graph(
        self,
        X: ArrayLike = None,
        radius: ArrayLike = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """The same as a sparse matrix, of ones or with mode="distance" of distances."""
        return self._graph(mode, *self._within(X, radius))

    def _within(self, X: ArrayLike, radius: ArrayLike) -> NeighboursWithin:
        queries = self._queries(X)
        if radius is None and self.radius is None:
            raise ValueError("radius is None. Give a number here or to the constructor.")
        return self.index_.radius(queries, self.radius if radius is None else radius)


class KNeighborsTransformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, NeighboursBase):
    """As sklearn.neighbors.KNeighborsTransformer: the graph that metric="precomputed" takes."""

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: int = 5,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(
            n_neighbors=n_neighbors,
            algorithm=algorithm,
            leaf_size=leaf_size,
            metric=metric,
            p=p,
            metric_params=metric_params,
            n_jobs=n_jobs,
        )
        self.mode = mode

    def fit(self, X: ArrayLike, y: object = None) -> "KNeighborsTransformer":
        choice(self.mode, "mode", ("connectivity", "distance"))
        self._fit(validate_data(self, X))
        self._n_features_out = self.n_samples_fit_
        return self

    def transform(self, X: ArrayLike) -> Any:
        check_is_fitted(self)
        # A graph of distances has room for each row's own zero, as scikit-learn's has.
        k = whole(self.n_neighbors or 0, "n_neighbors", 1) + (self.mode == "distance")
        return self.kneighbors_graph(X, k, self.mode)
