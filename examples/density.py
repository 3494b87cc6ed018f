"""The density round each particle of a periodic snapshot, from the distance to its k-th neighbour.

    python density.py [positions.npy side]

Without a file, the particles are uniform, with one clump that lies across a corner of the box.
"""

import sys

import numpy as np

import kith

if len(sys.argv) == 3:
    positions, side = np.load(sys.argv[1]), float(sys.argv[2])
    if positions.shape[1:] != (3,):
        sys.exit(f"The positions must have three columns, but their shape is {positions.shape}.")
elif len(sys.argv) == 1:
    random, side = np.random.default_rng(0), 10.0
    positions = np.vstack([random.uniform(0, side, (10_000, 3)), random.normal(0, 0.2, (500, 3))])
    positions %= side
else:
    sys.exit(__doc__)

k = 32
reach = kith.Index(positions, box=side).search(k=k).distances[:, -1]
# With k - 1, the estimate is unbiased for a Poisson process.
density = (k - 1) / (4 / 3 * np.pi * reach.astype(np.float64) ** 3)

print(f"median density = {np.median(density):.1f}")
print(f"peak density = {density.max():.0f} at {positions[density.argmax()].round(2)}")
