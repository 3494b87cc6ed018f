from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import cluster
from sklearn.utils.validation import _check_sample_weight, validate_data

from .._arrays import ArrayLike
from .._index import Index
from .._pairs import pairs_in_batches
from ._metrics import as_points, metric_of, warn_of_fallback, with_kith_metrics
from ._unsupervised import NearestNeighbors


class DBSCAN(cluster.DBSCAN):
    """As sklearn.cluster.DBSCAN, but a point near several clusters joins its nearest core point's.

    scikit-learn gives it to the cluster that it reaches first, which depends on the order of rows.
    """

    _parameter_constraints = with_kith_metrics(cluster.DBSCAN._parameter_constraints)

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike = None) -> Any:
        """Sets labels_, core_sample_indices_ and components_."""
        self._validate_params()
        metric = metric_of(self, X)
        if isinstance(metric, str):
            super().fit(X, y, sample_weight)
            warn_of_fallback(metric, stacklevel=2)
            return self
        X = validate_data(self, X)
        weights = None if sample_weight is None else _check_sample_weight(sample_weight, X)
        rows, radius = as_points(X), float(self.eps)
        search = NearestNeighbors(metric=self.metric, p=self.p, metric_params=self.metric_params)
        is_core = _weight_within(search.fit(rows).index_, rows, radius, weights) >= self.min_samples
        del search

        self.labels_ = np.full(len(X), -1, np.intp)
        self.core_sample_indices_ = np.flatnonzero(is_core)
        self.components_ = X[is_core]
        # Index.clusters could find the core points too, but it takes no weights and names none.
        if is_core.any():
            cores = metric.index_of(self.components_)
            labels = cores.clusters(radius)
            nearest = cores.search(rows[~is_core], 1, max_distance=radius).indices.ravel()
            self.labels_[is_core] = labels
            self.labels_[~is_core] = np.where(nearest < 0, -1, labels[nearest])
        return self


def _weight_within(
    index: Index, rows: NDArray[Any], radius: float, weights: NDArray[Any] | None
) -> NDArray[Any]:
    if weights is None:
        return np.asarray(index.count(rows, radius))
    sums = np.zeros(len(rows))
    for pairs in pairs_in_batches(index, rows, radius):
        sums += np.bincount(pairs.queries, weights[pairs.references], len(rows))
    return sums
