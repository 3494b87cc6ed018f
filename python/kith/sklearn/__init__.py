"""scikit-learn's neighbour estimators and DBSCAN, searched by Kith.

They derive from scikit-learn's, whose own code does what Kith has no engine for.
"""

import warnings
from typing import Any

from sklearn import neighbors

from ._dbscan import DBSCAN
from ._metrics import FallbackWarning
from ._predictors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)
from ._unsupervised import (
    KNeighborsTransformer,
    LocalOutlierFactor,
    NearestNeighbors,
    RadiusNeighborsTransformer,
    kneighbors_graph,
    radius_neighbors_graph,
)

__all__ = [
    "DBSCAN",
    "FallbackWarning",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsTransformer",
    "LocalOutlierFactor",
    "NearestNeighbors",
    "RadiusNeighborsClassifier",
    "RadiusNeighborsRegressor",
    "RadiusNeighborsTransformer",
    "kneighbors_graph",
    "radius_neighbors_graph",
]


def __getattr__(name: str) -> Any:
    """The rest of sklearn.neighbors, so that a script can change its import as a whole."""
    if name not in neighbors.__all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    warnings.warn(f"Kith has no {name}, so this is scikit-learn's.", FallbackWarning, stacklevel=2)
    globals()[name] = getattr(neighbors, name)  # One warning is enough.
    return globals()[name]
