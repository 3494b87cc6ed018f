from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin, MultiOutputMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from .._arrays import ArrayLike, choice
from .._learn import probabilities, regress, vote
from ._base import NeighboursBase


class _Predictor(MultiOutputMixin, NeighboursBase):
    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = 2,
        metric: str = "minkowski",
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
        self.weights = weights

    def _weights(self) -> str:
        return "uniform" if self.weights is None else self.weights

    def _check_parameters(self) -> None:
        super()._check_parameters()
        choice(self._weights(), "weights", ("uniform", "distance"))


class KNeighborsClassifier(ClassifierMixin, _Predictor):
    """As sklearn.neighbors.KNeighborsClassifier. With X=None it leaves each fitted row out."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KNeighborsClassifier":
        X, y = validate_data(self, X, y, multi_output=True)
        check_classification_targets(y)
        self.outputs_2d_ = y.ndim == 2 and y.shape[1] > 1
        columns = y.T if self.outputs_2d_ else [column_or_1d(y, warn=True)]
        self._outputs = [np.unique(column, return_inverse=True) for column in columns]
        classes = [names for names, _ in self._outputs]
        self.classes_ = classes if self.outputs_2d_ else classes[0]
        self._fit(X)
        return self

    def predict(self, X: ArrayLike) -> ArrayLike:
        found = self._search(X)
        votes = [
            names[vote(found, labels, weights=self._weights())] for names, labels in self._outputs
        ]
        return np.column_stack(votes) if self.outputs_2d_ else votes[0]

    def predict_proba(self, X: ArrayLike) -> ArrayLike:
        found = self._search(X)
        fractions = [
            probabilities(found, labels, len(names), weights=self._weights())
            for names, labels in self._outputs
        ]
        return fractions if self.outputs_2d_ else fractions[0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class KNeighborsRegressor(RegressorMixin, _Predictor):
    """As sklearn.neighbors.KNeighborsRegressor. With X=None it leaves each fitted row out."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> "KNeighborsRegressor":
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True)
        self._targets = np.array(y, np.float64, order="C")
        self._fit(X)
        return self

    def predict(self, X: ArrayLike) -> ArrayLike:
        return regress(self._search(X), self._targets, weights=self._weights())
