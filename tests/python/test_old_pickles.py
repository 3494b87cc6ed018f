"""pickles/ holds objects that an earlier Kith wrote, which every later one must load."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import kith

POINTS = np.array([[0, 0], [3, 4], [9, 1], [5, 5], [1, 8]], np.float32)


def load(name: str) -> Any:
    return pickle.loads((Path(__file__).parent / "pickles" / f"{name}.pickle").read_bytes())


def test_indexes_keep_their_points_and_options() -> None:
    indexes = load("indexes")
    assert all(isinstance(index, kith.Index) for index in indexes.values())
    origin = np.zeros((1, 2), np.float32)

    distances, indices = indexes["plain"].search(POINTS, 1)
    assert indices.ravel().tolist() == [0, 1, 2, 3, 4]
    assert distances.dtype == np.float32
    assert not distances.any()

    # p=3, distance_type=float64, index_offset=100, algorithm="scan", working_memory=2**26
    distances, indices = indexes["minkowski"].search(origin, 2)
    assert indices.tolist() == [[100, 101]]
    assert distances.dtype == np.float64
    assert_allclose(distances, [[0, 91 ** (1 / 3)]], rtol=1e-14)
    state = indexes["minkowski"].__getstate__()
    assert (state["algorithm"], state["working_memory"]) == ("scan", 2**26)

    # float64 points, box=[10, 0], distance_type=float32, algorithm="tree"
    distances, indices = indexes["periodic"].search(origin, 3)
    assert indices.tolist() == [[0, 2, 1]]
    assert distances.dtype == np.float32
    assert_array_equal(distances, np.array([[0, 2**0.5, 5]], np.float32))

    # The bytes 0, 3, 15 and 255, with packed_bits=True
    distances, indices = indexes["bits"].search(np.array([[7]], np.uint8), 3)
    assert indices.tolist() == [[1, 2, 0]]
    assert distances.tolist() == [[1 / 8, 1 / 8, 3 / 8]]


def test_a_fitted_estimator_still_predicts() -> None:
    # Fitted to the labels a, b, c, b, a, with two neighbours, distance weights and "manhattan".
    classifier = load("classifier")
    assert classifier.predict([[8, 1], [0, 1]]).tolist() == ["c", "a"]
    assert_allclose(classifier.predict_proba([[8, 1]]), [[0, 1 / 8, 7 / 8]])


def test_the_other_estimators_still_work() -> None:
    fitted, query = load("estimators"), [[8, 1]]
    # Two neighbours with p=3, and the targets 1, 2, 4, 8, 16.
    assert fitted["regressor"].predict(query).tolist() == [6]
    # One neighbour, and the labels (0, 5), (1, 5), (2, 6), (1, 7), (0, 7).
    assert fitted["outputs"].predict(query).tolist() == [[2, 6]]
    assert fitted["nearest"].radius_neighbors(query)[1][0].tolist() == [2, 3]  # Within 5.
    assert fitted["transformer"].transform(query).toarray().tolist() == [[0, 0, 1, 5, 0]]
    assert fitted["unfitted"].fit(POINTS, list("abcde")).predict(query).tolist() == ["c"]
