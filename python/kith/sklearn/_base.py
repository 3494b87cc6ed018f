"""Mixins that go before a class of scikit-learn's, and replace its fitting and its searches."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.base import ClassifierMixin
from sklearn.neighbors._base import NeighborsBase
from sklearn.utils import gen_batches
from sklearn.utils.validation import validate_data

from .._arrays import ArrayLike
from .._index import Index
from ._metrics import as_points, metric_of, warn_of_fallback, with_kith_metrics

_DENSE_VALUES = 1 << 24


class Searched(NeighborsBase):
    """`index_` is None unless the estimator is fitted and Kith searches for it."""

    index_: Index | None = None
    algorithm: str
    metric: Any
    _parameter_constraints: ClassVar[dict[str, Any]]

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if not inspect.isabstract(cls):  # A mixin's rules would hide those of the estimator.
            cls._parameter_constraints = with_kith_metrics(cls._parameter_constraints)

    def _fit(self, X: ArrayLike, y: ArrayLike = None) -> Any:
        self.__dict__.pop("index_", None)  # Even None would make it count as fitted.
        X = X._fit_X if isinstance(X, Searched) and X.index_ is not None else X
        metric = "a fitted estimator" if isinstance(X, NeighborsBase) else metric_of(self, X)
        if isinstance(metric, str):
            super()._fit(X, y)
            warn_of_fallback(metric, stacklevel=4)
            return self
        # With these scikit-learn checks the data and encodes the labels, and builds nothing.
        given = self.algorithm, self.metric
        self.algorithm, self.metric = "brute", "euclidean"
        try:
            super()._fit(X, y)
        finally:
            self.algorithm, self.metric = given
        self._fit_method = self._method_name()
        self.effective_metric_, self.effective_metric_params_ = metric
        self.index_ = metric.index_of(self._fit_X)
        return self

    def _method_name(self) -> str:
        """With "brute", an estimator of scikit-learn's can be fitted to this one. But its
        classifiers would then search by themselves, without calling kneighbors."""
        return "kith" if isinstance(self, ClassifierMixin) else "brute"

    def _ask(
        self, X: ArrayLike, ask: Callable[[ArrayLike, slice], tuple[Any, ...]]
    ) -> tuple[Any, ...]:
        """Joins the answers for the batches of queries, of which dense ones are a single one."""
        answers = [ask(rows, part) for rows, part in self._batches(X)]
        if len(answers) == 1:
            return tuple(answers[0])
        return tuple(map(np.concatenate, zip(*answers, strict=True)))

    def _batches(self, X: ArrayLike) -> Iterator[tuple[NDArray[Any] | None, slice]]:
        if X is not None:
            X = validate_data(self, X, accept_sparse="csr", reset=False)
        if sparse.issparse(X):
            for part in gen_batches(X.shape[0], max(_DENSE_VALUES // X.shape[1], 1)):
                yield as_points(X[part].toarray()), part
        else:
            yield None if X is None else as_points(X), slice(None)

    # A pickle holds the fitted rows once, in the index.
    def __getstate__(self) -> dict[str, Any]:
        state = dict(super().__getstate__())
        if self.index_ is not None:
            del state["_fit_X"]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"radius": None, **state}
        if (index := state.get("index_")) is not None:
            rows = index.__getstate__()["references"]
            state.update(_fit_X=rows, _fit_method=self._method_name(), _tree=None)
        # Kith 0.1.0 had its own names for the labels and the targets.
        if "_outputs" in state:
            labels = np.column_stack([numbers for _, numbers in state.pop("_outputs")])
            state["_y"] = labels if state["outputs_2d_"] else labels.ravel()
        if "_targets" in state:
            state["_y"] = state.pop("_targets")
        super().__setstate__(state)


class Nearest(Searched):
    def kneighbors(
        self, X: ArrayLike = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances and indices of each row's neighbours. Without X, of each fitted row's."""
        index = self.index_
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        most = len(index or ()) - (X is None)
        if index is None or not isinstance(k, int | np.integer) or not 0 < k <= most:
            # It also has the errors that scripts expect.
            return super().kneighbors(X, n_neighbors, return_distance)
        found = self._ask(X, lambda rows, _: index.search(rows, int(k)))
        return found if return_distance else found[1]


class Within(Searched):
    def radius_neighbors(
        self,
        X: ArrayLike = None,
        radius: ArrayLike = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """Arrays that hold an array for each row: its neighbours' distances, and their indices.

        Kith gives them nearest first, whatever `sort_results` is.
        """
        if self.index_ is None or (sort_results and not return_distance):
            return super().radius_neighbors(X, radius, return_distance, sort_results)
        distances, indices, offsets = self._within(self.index_, X, radius)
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
        if self.index_ is None or mode not in ("connectivity", "distance"):
            return super().radius_neighbors_graph(X, radius, mode, sort_results)
        distances, indices, offsets = self._within(self.index_, X, radius)
        arrays = get_config().get("sparse_interface") == "sparray"
        return (sparse.csr_array if arrays else sparse.csr_matrix)(
            (distances if mode == "distance" else np.ones(len(indices)), indices, offsets),
            shape=(len(offsets) - 1, self.n_samples_fit_),
        )

    def _within(self, index: Index, X: ArrayLike, radius: ArrayLike) -> tuple[Any, Any, Any]:
        if radius is None and self.radius is None:
            raise ValueError("radius is None. Give a number here or to the constructor.")
        radii = np.asarray(self.radius if radius is None else radius, np.float64)

        def ask(rows: ArrayLike, part: slice) -> tuple[Any, ...]:
            distances, indices, offsets = index.radius(rows, radii[part] if radii.ndim else radii)
            return distances, indices, np.diff(offsets)

        distances, indices, counts = self._ask(X, ask)
        return distances, indices, np.concatenate([[0], np.cumsum(counts)])


def _rows(flat: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[np.object_]:
    ends = offsets.tolist()
    return np.fromiter(map(flat.__getitem__, map(slice, ends, ends[1:])), object, len(ends) - 1)
