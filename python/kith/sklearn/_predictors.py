from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import neighbors

from .._arrays import ArrayLike
from .._learn import probabilities, vote
from ._base import Nearest, Within


class KNeighborsClassifier(Nearest, neighbors.KNeighborsClassifier):
    """As sklearn.neighbors.KNeighborsClassifier. With X=None it leaves each fitted row out."""

    def predict(self, X: ArrayLike) -> ArrayLike:
        """The class with the most weight, of several the smallest."""
        if self.index_ is None or callable(self.weights):
            return super().predict(X)
        found, weights = self.kneighbors(X), self.weights or "uniform"
        votes = [names[vote(found, labels, weights=weights)] for names, labels in self._columns()]
        return np.column_stack(votes) if self.outputs_2d_ else votes[0]

    def predict_proba(self, X: ArrayLike) -> ArrayLike:
        """Each class's fraction of the weight."""
        if self.index_ is None or callable(self.weights):
            return super().predict_proba(X)
        found, weights = self.kneighbors(X), self.weights or "uniform"
        fractions = [
            probabilities(found, labels, len(names), weights=weights)
            for names, labels in self._columns()
        ]
        return fractions if self.outputs_2d_ else fractions[0]

    def _columns(self) -> Iterator[tuple[Any, Any]]:
        """For each output, its classes and the fitted rows' class numbers."""
        classes = self.classes_ if self.outputs_2d_ else [self.classes_]
        return zip(classes, np.atleast_2d(self._y.T), strict=True)


class KNeighborsRegressor(Nearest, neighbors.KNeighborsRegressor):
    """As sklearn.neighbors.KNeighborsRegressor. With X=None it leaves each fitted row out."""


class RadiusNeighborsClassifier(Within, neighbors.RadiusNeighborsClassifier):
    """As sklearn.neighbors.RadiusNeighborsClassifier."""


class RadiusNeighborsRegressor(Within, neighbors.RadiusNeighborsRegressor):
    """As sklearn.neighbors.RadiusNeighborsRegressor."""
