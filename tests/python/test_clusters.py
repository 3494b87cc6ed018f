"""Clusters, pair counts and a maximum distance, beside SciPy and scikit-learn."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from scipy.spatial import cKDTree
from sklearn.cluster import DBSCAN

import kith


def clumps(rows, columns, seed=0):
    """Half uniform, and half in clumps of many densities, in a unit box."""
    random = np.random.default_rng(seed)
    clump = random.integers(0, 30, rows // 2)
    centres, widths = random.random((30, columns)), np.geomspace(1e-3, 5e-2, 30)
    dense = centres[clump] + widths[clump, None] * random.normal(size=(rows // 2, columns))
    return random.permutation(np.vstack([dense % 1, random.random((rows // 2, columns))]))


@pytest.mark.parametrize("box", [None, 1.0])
@pytest.mark.parametrize(("columns", "radius"), [(2, 0.003), (3, 0.012), (6, 0.05)])
def test_friends_of_friends(box, columns, radius):
    points = clumps(20_000, columns)
    tree = cKDTree(points, boxsize=box)
    _, expected = connected_components(tree.sparse_distance_matrix(tree, radius, 2, "coo_matrix"))
    index = kith.Index(points, box=box)
    np.testing.assert_array_equal(index.clusters(radius), expected.astype(np.int64), strict=True)
    assert index.statistics()["tree"] == len(points)


@pytest.mark.parametrize(
    ("metric", "columns", "radius"),
    [("euclidean", 3, 0.02), ("manhattan", 2, 0.01), ("euclidean", 24, 0.2), ("cosine", 24, 1e-3)],
)
def test_dbscan(metric, columns, radius):
    points = clumps(4000, columns)
    theirs = DBSCAN(radius, min_samples=6, metric=metric).fit(points)
    core = theirs.core_sample_indices_
    index = kith.Index(points, metric)
    labels = index.clusters(radius, 6)
    assert labels.max() > 5
    assert (labels[core] == theirs.labels_[core]).all()
    assert ((labels < 0) == (theirs.labels_ < 0)).all()
    # scikit-learn gives a border point to the first cluster that reaches it.
    nearest = index.search(points, 1, allowed=core, max_distance=radius).indices[:, 0]
    assert (labels == np.where(nearest < 0, -1, labels[nearest])).all()


@pytest.mark.parametrize("min_samples", [1, 5])
@pytest.mark.parametrize(("columns", "options"), [(32, {}), (3, {"cell": np.tri(3) * 9})])
def test_copies_without_a_tree(columns, options, min_samples):
    """By pairs, this would outlast the limit on the tests' time."""
    which = np.arange(300_000) % 3
    labels = kith.Index(np.eye(3, columns, dtype="f")[which], **options).clusters(0.1, min_samples)
    assert (labels == which).all()


@pytest.mark.parametrize("box", [None, 1.0])
@pytest.mark.parametrize("columns", [2, 3, 10])
def test_pair_counts(box, columns):
    points, queries = clumps(4000, columns), clumps(1000, columns, 1)
    edges = np.geomspace(1e-3, 0.45, 12)
    tree, index = cKDTree(points, boxsize=box), kith.Index(points, box=box)
    assert (index.pair_counts(edges) == np.diff(tree.count_neighbors(tree, edges))).all()
    expected = np.diff(cKDTree(queries, boxsize=box).count_neighbors(tree, edges))
    np.testing.assert_array_equal(index.pair_counts(edges, queries), expected, strict=True)


@pytest.mark.parametrize("columns", [3, 40])
def test_max_distance(columns):
    points, queries = clumps(6000, columns), clumps(1500, columns)
    reach = np.median(cKDTree(points).query(queries, [4])[0])
    distances, indices = cKDTree(points).query(queries, 8, distance_upper_bound=reach)
    found = kith.search(points, queries, 8, max_distance=reach)
    assert (found.indices == np.where(indices == len(points), -1, indices)).all()
    np.testing.assert_allclose(found.distances, distances, rtol=1e-14)


@pytest.mark.parametrize("algorithm", ["tree", "scan"])
def test_a_float32_distance_covers_its_own_pair(algorithm):
    index = kith.Index(np.float32([[0, 0], [1, 1], [5, 5]]), algorithm=algorithm)
    reach = index.search(k=1).distances[:, 0]
    assert index.search(k=2, max_distance=reach).indices.tolist() == [[1, -1], [0, -1], [1, -1]]
    assert (index.search(k=1, max_distance=float(reach[0])).indices == -1).all()
    assert index.clusters(reach[0]).tolist() == [0, 0, 1]
    assert index.clusters(float(reach[0])).tolist() == [0, 1, 2]
    assert index.pair_counts(np.float32([0, reach[0], 9])).tolist() == [2, 4]


@pytest.mark.parametrize("columns", [3, 20])
def test_no_points(columns):
    none, some = np.zeros((0, columns)), np.zeros((4, columns))
    assert kith.Index(none).clusters(1.0, 2).shape == (0,)
    assert kith.Index(none).pair_counts([0, 1], some).tolist() == [0]
    assert kith.Index(some).pair_counts([-1, 1], none).tolist() == [0]
