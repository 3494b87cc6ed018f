"""Ground truth for an approximate index, and the recall of that index's results.

    python recall.py [references.npy queries.npy results.npy [METRIC]]

results.npy holds the indices that your index found, a row for each query. The metric is euclidean
unless it is given. Without files, the data is random and the approximate index is a search among
random projections.
"""

import sys

import numpy as np

import kith

if len(sys.argv) in (4, 5):
    references, queries, results = (np.load(path) for path in sys.argv[1:4])
elif len(sys.argv) == 1:
    random = np.random.default_rng(0)
    points = random.normal(size=(20_200, 8)) @ random.normal(size=(8, 96))
    references, queries = points[200:], points[:200]
    projection = random.normal(size=(96, 24))
    results = kith.Index(references @ projection).search(queries @ projection, 10).indices
else:
    sys.exit(__doc__)

k = results.shape[1]
metric = sys.argv[4] if len(sys.argv) == 5 else "euclidean"
index = kith.Index(references, metric, distance_type=np.float64)
truth = index.search(queries, k)

# A result that ties with the k-th true neighbour is as good as that one, so the radius decides.
_, good, offsets = index.radius(queries, truth.distances[:, -1])
rows = zip(results, np.split(good, offsets[1:-1]), strict=True)
hits = sum(len(np.intersect1d(found, acceptable)) for found, acceptable in rows)
print(f"recall@{k} = {hits / results.size:.3f}")
