import pickle
from typing import Any

import numpy as np
import pytest
from sklearn import neighbors as theirs
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.manifold import TSNE
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from kith import sklearn as ours

POINTS, CLASSES = make_blobs(260, 5, centers=4, cluster_std=4, random_state=0)
TRAIN, TEST = POINTS[:200], POINTS[200:]


def both(name: str, **parameters: Any) -> list[Any]:
    return [getattr(module, name)(**parameters) for module in (ours, theirs)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ours.__all__)
def test_check_estimator(name: str) -> None:
    estimator, model = both(name)
    assert estimator.get_params() == model.get_params()
    check_estimator(estimator)


@pytest.mark.filterwarnings("ignore:Kith scans instead")
@pytest.mark.parametrize(
    "parameters", [{}, {"p": 3}, {"metric": "cityblock", "algorithm": "kd_tree"}, {"n_jobs": -1}]
)
@pytest.mark.parametrize("queries", [TEST, None])
def test_neighbours_and_graphs(queries: Any, parameters: dict[str, Any]) -> None:
    a, b = (each.fit(TRAIN) for each in both("NearestNeighbors", radius=9, **parameters))
    np.testing.assert_allclose(a.kneighbors(queries), b.kneighbors(queries))
    within = (each.radius_neighbors(queries, sort_results=True) for each in (a, b))
    for found, expected in zip(*within, strict=True):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected))
    for method in ("kneighbors_graph", "radius_neighbors_graph"):
        for mode in ("connectivity", "distance"):
            found, expected = (getattr(each, method)(queries, mode=mode) for each in (a, b))
            assert type(found) is type(expected)
            np.testing.assert_allclose(found.toarray(), expected.toarray())


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("outputs", [1, 2])
def test_predictions(outputs: int, weights: str) -> None:
    numbers = np.column_stack([CLASSES, CLASSES % 2])[:200, :outputs].squeeze()
    names = np.array(["d", "b", "c", "a"])[numbers]
    a, b = (each.fit(TRAIN, names) for each in both("KNeighborsClassifier", weights=weights))
    a = pickle.loads(pickle.dumps(a))
    for queries in (POINTS, None):
        assert (a.predict(queries) == b.predict(queries)).all()
    np.testing.assert_allclose(np.hstack(a.predict_proba(TEST)), np.hstack(b.predict_proba(TEST)))
    a, b = (each.fit(TRAIN, numbers) for each in both("KNeighborsRegressor", weights=weights))
    np.testing.assert_allclose(a.predict(POINTS), b.predict(POINTS))


def test_grid_search_over_a_pipeline() -> None:
    grid = {"kneighborsclassifier__n_neighbors": [1, 4, 15], "kneighborsclassifier__p": [1, 2]}
    a, b = (
        GridSearchCV(make_pipeline(StandardScaler(), each), grid, n_jobs=jobs).fit(POINTS, CLASSES)
        for each, jobs in zip(both("KNeighborsClassifier"), (2, 1), strict=True)
    )
    assert (a.cv_results_["mean_test_score"] == b.cv_results_["mean_test_score"]).all()


@pytest.mark.filterwarnings("error::sklearn.exceptions.EfficiencyWarning")
def test_graph_feeds_tsne() -> None:
    tsne = TSNE(metric="precomputed", init="random", perplexity=5, max_iter=250, random_state=0)
    a, b = (
        make_pipeline(each, tsne).fit_transform(TEST)
        for each in both("KNeighborsTransformer", n_neighbors=16)
    )
    np.testing.assert_allclose(a, b, atol=1e-3)


def test_graph_feeds_dbscan() -> None:
    graph = ours.KNeighborsTransformer(n_neighbors=80)
    clusters = make_pipeline(graph, DBSCAN(5, metric="precomputed")).fit_predict(POINTS)
    assert clusters.max() > 0
    assert (clusters == DBSCAN(5).fit_predict(POINTS)).all()


@pytest.mark.parametrize(
    "parameter",
    [
        {"leaf_size": 10},
        {"n_jobs": 977},
        {"metric": "precomputed"},
        {"metric": np.dot},
        {"metric_params": {"w": np.ones(5)}},
        {"weights": np.exp},
        {"algorithm": "fast"},
        {"p": 0.5},
    ],
)
def test_unsupported_parameters_are_errors(parameter: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=next(iter(parameter))):
        ours.KNeighborsClassifier(**parameter).fit(POINTS, CLASSES)
