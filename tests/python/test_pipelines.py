"""Other libraries take Kith's neighbours as docs/drop-in.md says. A test skips without its own."""

import numpy as np
import oracle
import pytest
from sklearn import neighbors
from sklearn.datasets import make_blobs

import kith
from kith.sklearn import KNeighborsTransformer

pytestmark = pytest.mark.filterwarnings("ignore", "error::kith.sklearn.FallbackWarning")

POINTS = make_blobs(300, 20, centers=3, random_state=0)[0].astype(np.float32)


def test_scanpy_takes_the_transformer() -> None:
    scanpy = pytest.importorskip("scanpy")
    ours, theirs, default = (scanpy.AnnData(POINTS) for _ in range(3))
    transformer = KNeighborsTransformer(n_neighbors=15)
    scanpy.pp.neighbors(ours, transformer=transformer)
    scanpy.pp.neighbors(theirs, transformer=neighbors.KNeighborsTransformer(n_neighbors=15))
    scanpy.pp.neighbors(default, n_neighbors=15)
    assert sum(transformer.index_.statistics().values()) >= len(POINTS)
    for other, name in (theirs, "distances"), (default, "connectivities"):
        assert abs(ours.obsp[name] - other.obsp[name]).max() < 1e-4


def test_umap_takes_a_search() -> None:
    umap = pytest.importorskip("umap")
    distances, indices = kith.search(POINTS, k=15, include_self=True)
    assert (indices == oracle.search(POINTS, POINTS, 15)[1]).all()
    ours = umap.UMAP(15, precomputed_knn=(indices, distances), n_epochs=11).fit(POINTS)
    assert (ours._knn_indices == indices).all()
    theirs = umap.UMAP(15, n_epochs=11).fit(POINTS)  # For so few points its own search is exact.
    np.testing.assert_allclose(ours.graph_.toarray(), theirs.graph_.toarray(), atol=1e-4)
