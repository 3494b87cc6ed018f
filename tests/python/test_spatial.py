"""Compares kith.spatial with SciPy's tree, down to types and shapes. See also upstream.py."""

import gc
import pickle
from typing import Any

import numpy as np
import pytest
from oracle import grid_points
from scipy import spatial as theirs

from kith import spatial as ours

RANDOM = np.random.default_rng(0)
POINTS, OTHERS = RANDOM.random((300, 3)), RANDOM.random((24, 3))
SHAPES = [OTHERS[0], OTHERS[:1], OTHERS, OTHERS.reshape(2, 12, 3), OTHERS[:0]]


def assert_alike(found: Any, expected: Any) -> None:
    assert type(found) is type(expected)
    if isinstance(expected, np.ndarray):
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    if isinstance(expected, list | set) or getattr(expected, "dtype", None) == np.dtype(object):
        assert np.all(found == expected)
    else:
        np.testing.assert_allclose(found, expected, rtol=1e-12)


@pytest.fixture(params=[None, 1.0, (1, 0, 2)], ids=str)
def trees(request: pytest.FixtureRequest) -> list[tuple[Any, Any]]:
    return [
        tuple(module.KDTree(rows, boxsize=request.param) for rows in (POINTS, OTHERS))
        for module in (ours, theirs)
    ]


@pytest.mark.parametrize("name", ["KDTree", "cKDTree"])
@pytest.mark.parametrize("k", [1, 4, 2.0, np.int8(3), 310, [1], [7, 2, 400]], ids=str)
def test_query(name: str, k: Any) -> None:
    a, b = (getattr(module, name)(POINTS) for module in (ours, theirs))
    for x in SHAPES:
        for bound in (np.inf, 1e300, 0.12, 0):
            answers = (tree.query(x, k, distance_upper_bound=bound) for tree in (a, b))
            for found, expected in zip(*answers, strict=True):
                assert_alike(found, expected)


def test_the_bound_is_strict_and_a_radius_is_not() -> None:
    tree = ours.KDTree([[0, 0], [3, 4], [4, 3]])
    assert tree.query([0, 0], 3, distance_upper_bound=5)[1].tolist() == [0, 3, 3]
    assert tree.query([0, 0], 3, distance_upper_bound=np.nextafter(5, 6))[1].tolist() == [0, 1, 2]
    assert tree.query_ball_point([0, 0], 5) == [0, 1, 2]

    tree = ours.KDTree(POINTS, boxsize=1)
    for x, distance in zip(OTHERS, tree.query(OTHERS, [300])[0].ravel(), strict=True):
        assert tree.query(x, [300], distance_upper_bound=distance)[1] == [300]
        assert tree.query_ball_point(x, distance, return_length=True) == 300


@pytest.mark.parametrize("p", [1, 2, 3, np.inf])
def test_balls(trees: Any, p: float) -> None:
    calls = [
        lambda tree, _: tree.query_ball_point(OTHERS[0], 0.3, p, return_sorted=True),
        lambda tree, _: tree.query_ball_point(OTHERS.reshape(2, 12, 3), np.linspace(0, 1, 12), p),
        lambda tree, other: tree.query_ball_tree(other, 0.6, p),
        lambda tree, _: tree.query_pairs(0.1, p),
        lambda tree, _: np.unique(tree.query_pairs(0.1, p, output_type="ndarray"), axis=0),
    ]
    calls += [
        lambda tree, _, x=x: tree.query_ball_point(x, 0.2, p, return_length=True) for x in SHAPES
    ]
    for call in calls:
        assert_alike(*(call(*pair) for pair in trees))


@pytest.mark.parametrize("output_type", ["dok_matrix", "coo_matrix", "dict", "ndarray"])
def test_sparse_distance_matrix(trees: Any, output_type: str) -> None:
    def entries(matrix: Any) -> list[Any]:
        if output_type == "ndarray":
            return sorted(matrix.tolist())
        table = matrix if output_type == "dict" else matrix.todok()
        return sorted((*place, value) for place, value in table.items())

    for which in (0, 1):  # A tree with itself has zeros, which are stored.
        a, b = (pair[0].sparse_distance_matrix(pair[which], 0.15, 2, output_type) for pair in trees)
        assert type(a) is type(b)
        np.testing.assert_allclose(entries(a), entries(b))


@pytest.mark.parametrize("cumulative", [True, False])
@pytest.mark.parametrize("r", [0.3, [0.3], [0, 0.1, 0.1, 0.7, np.inf], np.linspace(0, 1, 500)])
def test_count_neighbors(trees: Any, r: Any, cumulative: bool, monkeypatch: Any) -> None:
    monkeypatch.setattr("kith._pairs._BATCH", 1)
    mine, others = POINTS[:, 0], OTHERS[:, 1]
    for weights in (None, (mine, others), (mine, None), (None, others)):
        assert_alike(*(a.count_neighbors(b, r, 2, weights, cumulative) for a, b in trees))
    assert_alike(*(a.count_neighbors(a, r, 1, mine, cumulative) for a, _ in trees))


def test_pairs_on_the_edge_of_a_bin() -> None:
    points, radii = grid_points(200, 2), [5, 0, 1, 2]
    for weights in (None, np.ones(200)):
        a, b = (module.KDTree(points) for module in (ours, theirs))
        assert_alike(*(tree.count_neighbors(tree, radii, weights=weights) for tree in (a, b)))


@pytest.mark.parametrize("enabled", [True, False])
def test_long_lists_leave_the_collector_as_it_was(enabled: bool) -> None:
    expected = theirs.KDTree(POINTS).query_ball_point(OTHERS, 0.5)
    try:
        gc.enable() if enabled else gc.disable()
        assert_alike(ours.KDTree(POINTS).query_ball_point(OTHERS, 0.5), expected)
        assert gc.isenabled() == enabled
    finally:
        gc.enable()


def test_attributes_are_read_only_and_the_nodes_are_scipys() -> None:
    tree = ours.KDTree(POINTS, 7, boxsize=1)
    assert (tree.indices == theirs.KDTree(POINTS, 7, boxsize=1).indices).all()
    tree = pickle.loads(pickle.dumps(tree))
    assert isinstance(tree.tree, ours.KDTree.innernode)
    assert not any(array.flags.writeable for array in (tree.data, tree.boxsize, tree.mins))
    assert POINTS.flags.writeable
    with pytest.raises(AttributeError):
        tree.n = 3


def test_the_other_tree_may_be_scipys() -> None:
    other = theirs.KDTree(OTHERS)
    expected = theirs.KDTree(POINTS).query_ball_tree(other, 0.2)
    assert ours.KDTree(POINTS).query_ball_tree(other, 0.2) == expected


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda tree: ours.KDTree(POINTS[0]), "shape"),
        (lambda tree: ours.KDTree(POINTS, boxsize=-1), "box"),
        (lambda tree: tree.query([0, 0]), "length 3"),
        (lambda tree: tree.query([[0, 0, 0], [0, np.nan, 0]]), r"x\[1, 1\] is nan"),
        (lambda tree: tree.query(OTHERS, 0), "k must"),
        (lambda tree: tree.query(OTHERS, [1, 2.5]), "k must"),
        (lambda tree: tree.query(OTHERS, p=0.5), "p is 0.5"),
        (lambda tree: tree.query_pairs(1, output_type="list"), "output_type"),
        (lambda tree: tree.query_ball_tree(ours.KDTree(POINTS[:, :2]), 1), "3 and 2 columns"),
        (lambda tree: tree.count_neighbors(tree, np.nan), "NaN"),
        (lambda tree: tree.count_neighbors(tree, 1, weights=[1, 2]), "300"),
        (lambda tree: tree.count_neighbors(ours.KDTree(POINTS), 1, weights=POINTS[:, 0]), "tuple"),
    ],
)
def test_bad_arguments(call: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        call(ours.KDTree(POINTS))
