"""Chooses k for a classifier by leave-one-out accuracy. One search serves every k.

    python choose_k.py [features.npy labels.npy]

Without files, the data is three overlapping classes whose features have very different scales.
"""

import sys

import numpy as np

import kith

if len(sys.argv) == 3:
    features, names = (np.load(path) for path in sys.argv[1:])
elif len(sys.argv) == 1:
    random = np.random.default_rng(0)
    names = random.integers(0, 3, 3000)
    features = (2 * np.eye(3)[names] + random.normal(size=(3000, 3))) * [1, 100, 0.01]
else:
    sys.exit(__doc__)

_, labels = np.unique(names, return_inverse=True)
choices = [k for k in (1, 3, 5, 9, 17, 33, 65) if k < len(labels)]
scaled = kith.fit_scaling(features).apply(features)
neighbours = kith.Index(scaled).search(k=max(choices))

accuracy = {
    k: kith.score_votes(labels, kith.vote(neighbours, labels, k=k)).accuracy for k in choices
}
for k in choices:
    print(f"k={k} accuracy={accuracy[k]:.2%}")
print(f"best k = {max(choices, key=accuracy.__getitem__)}")
