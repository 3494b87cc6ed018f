"""Periodic cells, beside NumPy over every image in a block of cells."""

import itertools
import os
import pickle
import re
from pathlib import Path

import numpy as np
import pytest

import kith

CELL = np.array([[3.0, 0, 0], [1.2, 2.5, 0], [-0.7, 0.9, -3.1]])


def pairs_of(points, cell, radius, periodic=(True, True, True)):
    pairs = set()
    for shift in itertools.product(*(range(-4, 5) if flag else [0] for flag in periodic)):
        apart = np.linalg.norm(points[None] - points[:, None] + shift @ cell, axis=2)
        pairs |= {(i, j, *shift) for i, j in np.argwhere(apart <= radius) if i != j or any(shift)}
    return pairs


def listed(found):
    queries = np.repeat(np.arange(len(found.offsets) - 1), np.diff(found.offsets))
    return set(map(tuple, np.column_stack([queries, found.indices, found.shifts])))


@pytest.mark.parametrize("periodic", [(True, True, True), (True, False, True), (False,) * 3])
def test_lists_and_nearest(periodic):
    points = np.random.default_rng(0).uniform(-2, 2, (30, 3))
    index = pickle.loads(pickle.dumps(kith.Index(points, cell=CELL, periodic=periodic)))
    within = index.radius(radius=4.0)
    assert listed(within) == pairs_of(points, CELL, 4.0, periodic)
    distances, indices = nearest = index.search(k=5)
    vectors = points[indices] + nearest.shifts @ CELL - points[:, None]
    np.testing.assert_allclose(distances, np.linalg.norm(vectors, axis=2))
    np.testing.assert_array_equal(distances, within.distances[within.offsets[:-1, None] + range(5)])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(nearest)).shifts, nearest.shifts)


def test_a_cell_for_each_group():
    points = np.random.default_rng(1).uniform(0, 3, (6, 3))
    cells = np.stack([CELL, 1.5 * CELL.T])
    index = kith.Index(np.vstack([points, points]), cell=cells)
    found = index.radius(radius=4.0, groups="own", reference_groups=np.repeat([0, 1], 6))
    second = {(i + 6, j + 6, *shift) for i, j, *shift in pairs_of(points, cells[1], 4.0)}
    assert listed(found) == pairs_of(points, CELL, 4.0) | second


def test_batches_and_empty_results_have_shifts():
    index, parts = kith.Index(np.zeros((1, 3)), cell=np.eye(3)), []
    index.radius(radius=1.0, on_batch=lambda _, part: parts.append(part))
    assert parts[0].shifts.shape == (6, 3)
    assert index.radius(radius=0.5).shifts.shape == (0, 3)
    assert index.search(np.zeros((0, 3)), 2).shifts.shape == (0, 2, 3)
    assert kith.search(np.eye(3), k=1).shifts is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell": np.ones((3, 3))}, "singular"),
        ({"cell": [1, 2, 3]}, "shape"),
        ({"cell": CELL, "periodic": [0, 1, 2]}, "booleans"),
        ({"cell": CELL, "box": 1}, "both"),
        ({"periodic": True}, "cell"),
    ],
)
def test_mistakes(options, message):
    with pytest.raises(ValueError, match=message):
        kith.Index(np.zeros((1, 3)), **options)


# The lengths of the lists of ASE 3.30.
@pytest.mark.parametrize(("name", "pairs"), [("NaCl-1040.extxyz", 6544), ("mlip_test.xyz", 17346)])
def test_public_crystals(name, pairs):
    path = Path(os.environ.get("KITH_TEST_DATA", ""), name)
    if not path.exists():
        pytest.skip(f"KITH_TEST_DATA does not name a folder with {name}")
    count, comment = path.read_text().splitlines()[:2]
    cell = np.array(re.findall(r'Lattice="(.*?)"', comment)[0].split(), float).reshape(3, 3)
    points = np.loadtxt(path, skiprows=2, usecols=(1, 2, 3), max_rows=int(count))
    found = listed(kith.Index(points, cell=cell).radius(radius=9.0))
    assert found == pairs_of(points, cell, 9.0)
    assert len(found) == pairs


def test_shifts_for_a_library_that_only_takes_dlpack(monkeypatch):
    points = np.random.default_rng(0).uniform(-2, 2, (30, 3))
    index = kith.Index(points, cell=CELL)
    expected = index.search(points, 5).shifts, index.radius(points, 2.0).shifts
    # Such a library's arrays on a GPU get the results as they are.
    monkeypatch.setattr("kith._searcher.converter_for", lambda _: lambda result: result)
    found = index.search(points, 5).shifts, index.radius(points, 2.0).shifts
    for shifts, same in zip(found, expected, strict=True):
        np.testing.assert_array_equal(shifts.numpy(), same, strict=True)
        if shifts.__dlpack_device__()[0] == 1:
            np.testing.assert_array_equal(np.from_dlpack(shifts), same, strict=True)
