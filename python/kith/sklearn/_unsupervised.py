from typing import Any

from sklearn import neighbors
from sklearn.neighbors._base import NeighborsBase

from .._arrays import ArrayLike
from ._base import Nearest, Within


class NearestNeighbors(Nearest, Within, neighbors.NearestNeighbors):
    """As sklearn.neighbors.NearestNeighbors."""


class KNeighborsTransformer(Nearest, neighbors.KNeighborsTransformer):
    """As sklearn.neighbors.KNeighborsTransformer: the graph that metric="precomputed" takes."""


class RadiusNeighborsTransformer(Within, neighbors.RadiusNeighborsTransformer):
    """As sklearn.neighbors.RadiusNeighborsTransformer."""


class LocalOutlierFactor(Nearest, neighbors.LocalOutlierFactor):
    """As sklearn.neighbors.LocalOutlierFactor."""


def _fitted(X: ArrayLike, options: dict[str, Any]) -> Any:
    if isinstance(X, NeighborsBase):
        return X
    names = options.keys() & {"metric", "p", "metric_params", "n_jobs"}
    return NearestNeighbors(**{name: options[name] for name in names}).fit(X)


def kneighbors_graph(X: ArrayLike, n_neighbors: int, **options: Any) -> Any:
    """As sklearn.neighbors.kneighbors_graph."""
    return neighbors.kneighbors_graph(_fitted(X, options), n_neighbors, **options)


def radius_neighbors_graph(X: ArrayLike, radius: float, **options: Any) -> Any:
    """As sklearn.neighbors.radius_neighbors_graph."""
    return neighbors.radius_neighbors_graph(_fitted(X, options), radius, **options)
