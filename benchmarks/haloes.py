"""Points in a periodic unit box, for the benchmarks of clusters and pair counts."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Points: TypeAlias = NDArray[np.float32]


def uniform(count: int) -> Points:
    return np.random.default_rng(1).random((count, 3), dtype=np.float32)


def haloes(count: int) -> Points:
    """Half uniform, and half in Plummer spheres: one for each 500 points, the largest with 4%.

    Half of a sphere's points lie within a ball of 200 times the mean density.
    """
    random = np.random.default_rng(2)
    ranks = np.arange(1, max(count // 500, 30) + 1)
    slopes = np.linspace(0, 2, 400)
    slope = slopes[np.argmin([abs(1 / (ranks**-s).sum() - 0.08) for s in slopes])]
    shares = ranks**-slope / (ranks**-slope).sum()
    halo = random.choice(len(ranks), count // 2, p=shares)
    scale = np.cbrt(shares / 4 / 200 / (4 / 3 * np.pi)) / 1.305
    radii = scale[halo] / np.sqrt(random.uniform(1e-12, 0.99, len(halo)) ** (-2 / 3) - 1)
    ways = random.normal(size=(len(halo), 3))
    ways *= (radii / np.linalg.norm(ways, axis=1))[:, None]
    dense = (random.random((len(ranks), 3))[halo] + ways) % 1
    points = np.vstack([dense.astype(np.float32) % 1, uniform(count - len(halo))])
    return points[random.permutation(count)]
