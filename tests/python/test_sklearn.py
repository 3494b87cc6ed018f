import pickle
import warnings
from typing import Any

import numpy as np
import pytest
from oracle import assert_same, nearest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import neighbors as theirs
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.manifold import TSNE, locally_linear_embedding
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from kith import sklearn as ours

pytestmark = pytest.mark.filterwarnings("error::kith.sklearn.FallbackWarning")

POINTS, CLASSES = make_blobs(260, 5, centers=4, cluster_std=4, random_state=0)
TRAIN, TEST = POINTS[:200], POINTS[200:]


def both(name: str, **parameters: Any) -> list[Any]:
    return [getattr(module, name)(**parameters) for module in (ours, theirs)]


def falling(distances: Any) -> Any:
    return 1 / (1 + distances)


def searched(estimator: Any) -> int:
    """How many queries Kith has answered for it."""
    return sum(estimator.index_.statistics().values())


@pytest.mark.parametrize(
    "name", [name for name in ours.__all__ if hasattr(getattr(ours, name), "fit")]
)
def test_check_estimator(name: str) -> None:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        check_estimator(getattr(ours, name)())


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"p": 3},
        {"metric": "cityblock", "algorithm": "kd_tree"},
        {"n_jobs": 3, "leaf_size": 1},
    ],
)
@pytest.mark.parametrize("queries", [TEST, None])
def test_neighbours_and_graphs(queries: Any, parameters: dict[str, Any]) -> None:
    a, b = (each.fit(TRAIN) for each in both("NearestNeighbors", radius=9, **parameters))
    np.testing.assert_allclose(a.kneighbors(queries), b.kneighbors(queries))
    assert searched(a) > 0
    within = (each.radius_neighbors(queries, sort_results=True) for each in (a, b))
    for found, expected in zip(*within, strict=True):
        assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
        np.testing.assert_allclose(np.concatenate(found), np.concatenate(expected))
    for method in ("kneighbors_graph", "radius_neighbors_graph"):
        for mode in ("connectivity", "distance"):
            found, expected = (getattr(each, method)(queries, mode=mode) for each in (a, b))
            assert type(found) is type(expected)
            np.testing.assert_allclose(found.toarray(), expected.toarray())


@pytest.mark.parametrize("weights", ["uniform", "distance", falling])
@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize(("kind", "reach"), [("K", {}), ("Radius", {"radius": 30})])
def test_predictions(kind: str, reach: dict[str, Any], outputs: int, weights: Any) -> None:
    numbers = np.column_stack([CLASSES, CLASSES % 2])[:200, :outputs].squeeze()
    names = np.array(["d", "b", "c", "a"])[numbers]
    # With these scikit-learn's classifiers have a search of their own.
    parameters = {"weights": weights, "algorithm": "brute", "metric": "manhattan"} | reach
    a, b = (each.fit(TRAIN, names) for each in both(f"{kind}NeighborsClassifier", **parameters))
    a = pickle.loads(pickle.dumps(a))
    for queries in (POINTS, None):
        before = searched(a)
        assert (a.predict(queries) == b.predict(queries)).all()
        assert searched(a) > before
    np.testing.assert_allclose(np.hstack(a.predict_proba(TEST)), np.hstack(b.predict_proba(TEST)))
    a, b = (each.fit(TRAIN, numbers) for each in both(f"{kind}NeighborsRegressor", **parameters))
    np.testing.assert_allclose(a.predict(POINTS), b.predict(POINTS))
    assert searched(a) > 0


def test_a_pickle_holds_the_rows_once() -> None:
    fitted = ours.NearestNeighbors().fit(POINTS)
    assert len(pickle.dumps(fitted)) < 1.5 * POINTS.nbytes
    assert (pickle.loads(pickle.dumps(fitted)).kneighbors()[1] == fitted.kneighbors()[1]).all()
    assert (fitted._fit_X == POINTS).all()


def test_grid_search_over_a_pipeline() -> None:
    grid = {"kneighborsclassifier__n_neighbors": [1, 4, 15], "kneighborsclassifier__p": [1, 2]}
    a, b = (
        GridSearchCV(make_pipeline(StandardScaler(), each), grid, n_jobs=jobs).fit(POINTS, CLASSES)
        for each, jobs in zip(both("KNeighborsClassifier", n_jobs=2), (2, 1), strict=True)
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


def test_scikit_learn_takes_a_fitted_estimator() -> None:
    a, b = (
        locally_linear_embedding(each.fit(TEST), n_neighbors=9, n_components=2)[1]
        for each in both("NearestNeighbors")
    )
    assert a == pytest.approx(b)


def test_graph_feeds_dbscan() -> None:
    graph = ours.KNeighborsTransformer(n_neighbors=80)
    clusters = make_pipeline(graph, DBSCAN(5, metric="precomputed")).fit_predict(POINTS)
    assert clusters.max() > 0
    assert (clusters == DBSCAN(5).fit_predict(POINTS)).all()


@pytest.mark.filterwarnings("ignore:Mind that for")
@pytest.mark.parametrize(
    ("parameters", "prepare", "lacking"),
    [
        ({}, sparse.csr_array, "sparse"),
        ({"metric": "precomputed"}, lambda rows: cdist(rows, TRAIN), "precomputed"),
        ({"metric": lambda a, b: abs(a - b).sum(), "algorithm": "brute"}, np.array, "function"),
        ({"metric": "mahalanobis", "metric_params": {"VI": np.eye(5)}}, np.array, "mahalanobis"),
        ({"metric_params": {"w": np.arange(1.0, 6)}}, np.array, "metric_params"),
        ({"p": 0.5}, np.array, "p below 1"),
    ],
)
def test_the_rest_goes_to_scikit_learn(parameters: Any, prepare: Any, lacking: str) -> None:
    a, b = both("KNeighborsClassifier")
    a.fit(TEST, CLASSES[200:])  # Its index must not outlive the next fit.
    with pytest.warns(ours.FallbackWarning, match=lacking) as warned:
        a.set_params(**parameters).fit(prepare(TRAIN), CLASSES[:200])
    assert [w.filename for w in warned if w.category is ours.FallbackWarning] == [__file__]
    b.set_params(**parameters).fit(prepare(TRAIN), CLASSES[:200])
    assert (a.predict_proba(prepare(TEST)) == b.predict_proba(prepare(TEST))).all()


def test_sparse_queries_are_made_dense_in_batches(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("kith.sklearn._base._DENSE_VALUES", 7 * TEST.shape[1])
    fitted, radii = ours.NearestNeighbors().fit(TRAIN), np.linspace(0, 12, len(TEST))
    assert_same(fitted.kneighbors(sparse.csr_array(TEST)), fitted.kneighbors(TEST))
    a, b = (fitted.radius_neighbors_graph(x, radii) for x in (sparse.csr_array(TEST), TEST))
    assert_same((a.indptr, a.indices), (b.indptr, b.indices))


def test_what_only_kith_takes() -> None:
    shares = np.abs(TRAIN)
    fitted = ours.NearestNeighbors(metric="jensenshannon", algorithm="kd_tree").fit(shares)
    expected = nearest(cdist(np.abs(TEST), shares, "jensenshannon"), 5)
    np.testing.assert_allclose(fitted.kneighbors(np.abs(TEST)), expected)
    assert (fitted.metric, fitted.algorithm) == ("jensenshannon", "kd_tree")


def test_large_integers_are_rounded_as_in_scikit_learn() -> None:
    times = 2**60 + 1 + np.array([[0], [10**6], [3 * 10**6]])
    assert ours.NearestNeighbors(n_neighbors=1).fit(times).kneighbors(times)[1].tolist() == [
        [0],
        [1],
        [2],
    ]


def test_the_other_names_are_scikit_learns() -> None:
    with pytest.warns(ours.FallbackWarning, match="KernelDensity"):
        assert ours.KernelDensity is theirs.KernelDensity
    assert not hasattr(ours, "KMeans")


@pytest.mark.parametrize(
    "parameter", [{"weights": "near"}, {"algorithm": "fast"}, {"metric": "inner_product"}, {"p": 0}]
)
def test_bad_parameters_are_errors(parameter: dict[str, Any]) -> None:
    with pytest.raises(ValueError, match=next(iter(parameter))):
        ours.KNeighborsClassifier(**parameter).fit(POINTS, CLASSES)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("metric", "eps"), [("euclidean", 2.0), ("manhattan", 3.0)])
def test_dbscan(metric: str, eps: float, weighted: bool, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("kith._pairs._BATCH", 1)
    random = np.random.default_rng(0)
    points = random.integers(0, 50, (900, 2)).astype(np.float64)  # Many are exactly eps apart.
    weights = random.integers(0, 3, 900) if weighted else None
    a, b = (
        kind(eps, min_samples=7 if eps == 2 else 12, metric=metric).fit(points, None, weights)
        for kind in (ours.DBSCAN, DBSCAN)
    )
    cores = b.core_sample_indices_
    assert_same((a.core_sample_indices_, a.components_), (cores, b.components_))
    assert (a.labels_[cores] == b.labels_[cores]).all()
    assert ((a.labels_ < 0) == (b.labels_ < 0)).all()
    distances, closest = nearest(
        cdist(points, points[cores], metric.replace("manhattan", "cityblock")), 1
    )
    assert (a.labels_ == np.where(distances <= eps, b.labels_[cores][closest], -1).ravel()).all()
    assert a.labels_.max() > 5
    assert 0 < (a.labels_ != b.labels_).sum() < 50
