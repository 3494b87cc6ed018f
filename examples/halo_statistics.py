"""From a periodic snapshot to its halo mass function and two-point correlation function.

    python halo_statistics.py [--plot haloes.svg] [snapshot.hdf5 ...]

The files are those of one GADGET, SWIFT or AREPO snapshot, and are read with h5py. Without them the
particles are a mock, whose haloes are known. The plot needs Matplotlib.
"""

import argparse
import importlib
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import kith

Array = NDArray[np.float64]


def read_snapshot(paths: list[str]) -> tuple[Array, Array]:
    """The dark matter's positions, and the three sides of the box."""
    parts = []
    for path in paths:
        with importlib.import_module("h5py").File(path) as file:
            header = file["Header"].attrs
            sides = np.ravel(header["BoxSize"]) * np.ones(3)
            files = int(np.ravel(header.get("NumFilesPerSnapshot", len(paths)))[0])
            if files != len(paths) or files != len({Path(name).resolve() for name in paths}):
                sys.exit(f"{path}: NumFilesPerSnapshot is {files}. Give each of the files once.")
            if "PartType1/Coordinates" in file:
                parts.append(file["PartType1/Coordinates"][:])
    if sum(map(len, parts)) < 2:
        sys.exit("The snapshot has no dark matter (PartType1), in which haloes are found.")
    return np.vstack(parts), sides


def mock(count: int = 500_000, side: float = 100.0) -> tuple[Array, Array, NDArray[np.int64]]:
    """Gaussian haloes of one density, with dn/dM ~ 1/M^2, in a uniform field."""
    random = np.random.default_rng(0)
    masses = (1 / random.uniform(1 / 10_000, 1 / 20, 1500)).astype(np.int64)
    halo = np.repeat(np.arange(len(masses)), masses)
    widths = side * np.cbrt(masses / count / 20_000) / np.sqrt(2 * np.pi)
    offsets = widths[halo, None] * random.normal(size=(len(halo), 3))
    bound = random.uniform(0, side, (len(masses), 3))[halo] + offsets
    field = random.uniform(0, side, (count - len(halo), 3))
    return np.vstack([bound, field]), np.full(3, side), masses


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("files", nargs="*")
parser.add_argument("--plot", help="the file to draw in")
given = parser.parse_args()
positions, sides, planted = (*read_snapshot(given.files), None) if given.files else mock()
count, volume = len(positions), sides.prod()
spacing = np.cbrt(volume / count)
index = kith.Index(positions, box=sides)

# Haloes are friends-of-friends groups of 20 particles or more, linked at 0.2 of the mean spacing.
sizes = np.bincount(index.clusters(0.2 * spacing))
mass_edges = np.geomspace(20, max(sizes.max(), 40) + 1, 13)
haloes = np.histogram(sizes, mass_edges)[0]
per_halo = 1 / volume / np.diff(np.log(mass_edges))

# In a periodic box the pairs of unclustered points are known exactly, so no randoms are needed.
edges = np.geomspace(0.02, 2, 15) * min(spacing, sides.min() / 4)
unclustered = count * (count - 1) * np.diff(4 / 3 * np.pi * edges**3) / volume
correlation = index.pair_counts(edges) / unclustered - 1

print(f"haloes = {haloes.sum()}, largest = {sizes.max()} particles")
if planted is not None:
    print(f"planted = {len(planted)}, heaviest = {planted.max()} particles")
masses, distances = (np.sqrt(ends[1:] * ends[:-1]) for ends in (mass_edges, edges))
for mass, density in zip(masses, haloes * per_halo, strict=True):
    print(f"dn/dlnM({mass:.0f}) = {density:.3g}")
for distance, excess in zip(distances, correlation, strict=True):
    print(f"xi({distance:.3g}) = {excess:.4g}")

if given.plot:
    plot = importlib.import_module("matplotlib.pyplot")
    plot.rcParams["svg.fonttype"] = "none"
    figure, (left, right) = plot.subplots(1, 2, figsize=(9, 3.6), layout="constrained")
    if planted is not None:
        left.stairs(np.histogram(planted, mass_edges)[0] * per_halo, mass_edges, label="Planted")
    left.errorbar(masses, haloes * per_halo, np.sqrt(haloes) * per_halo, fmt="o", label="Found")
    left.set(xscale="log", yscale="log", xlabel="M, in particles", ylabel="dn / d ln M")
    left.legend(title="Halo mass function")
    right.loglog(distances, correlation, "o-", label="All particles")
    right.set(xlabel="r", ylabel="ξ(r)")
    right.legend(title="Two-point correlation function")
    figure.savefig(given.plot)
