"""scikit-learn's neighbour estimators, with its parameters and conventions, searched by Kith."""

from ._predictors import KNeighborsClassifier, KNeighborsRegressor
from ._unsupervised import KNeighborsTransformer, NearestNeighbors

__all__ = [
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "KNeighborsTransformer",
    "NearestNeighbors",
]
