import numpy as np
import pytest
from oracle import grid_points
from sklearn import metrics, preprocessing

import kith


def test_vote_rules() -> None:
    index = kith.Index(np.array([[0], [1], [3]], np.float32))
    found, labels = index.search([[0], [2]], 3), [1, 0, 0]
    assert kith.vote(found, labels, k=2).tolist() == [0, 0]
    assert kith.vote(found, labels, weights="distance").tolist() == [1, 0]
    assert kith.probabilities(found, labels, 2, weights="distance").tolist() == [[0, 1], [0.8, 0.2]]
    assert kith.regress(found, [3, 6, 9]).tolist() == [6, 6]
    assert kith.regress(found, [[1, 2], [3, 4], [5, 6]], k=1).tolist() == [[1, 2], [3, 4]]
    assert kith.vote(index.search(k=1, allowed=[]), labels).tolist() == [-1] * 3
    for bad in ([1, 0], [1, 0, -1], [0.5, 0, 0], ["a", "b", "c"], [[1], [0], [0]]):
        with pytest.raises(ValueError, match="labels?"):
            kith.vote(found, bad)


def test_scores_and_scaling_match_scikit_learn() -> None:
    truth, guess = grid_points(200, 3), grid_points(200, 3, seed=1)
    classes = kith.score_votes(truth[:, 0], guess[:, 0], 12)
    assert classes.accuracy == metrics.accuracy_score(truth[:, 0], guess[:, 0])
    assert (classes.confusion == metrics.confusion_matrix(truth[:, 0], guess[:, 0])).all()
    r2 = metrics.r2_score(truth, guess, multioutput="raw_values")
    np.testing.assert_allclose(kith.score_regression(truth, guess).r2, r2)
    np.testing.assert_allclose(kith.fit_scaling(truth).apply(truth), preprocessing.scale(truth))
    scaled = kith.fit_scaling(truth, "minmax").apply(truth)
    np.testing.assert_allclose(scaled, preprocessing.minmax_scale(truth))
    with pytest.raises(ValueError, match="200"):
        kith.score_votes(truth[:, 0], guess[:9, 0])
