#!/usr/bin/env python3
"""Time the program's features beside scikit-learn's, and print one Markdown table.

Both start from the same .npy files. Kith's time is that of its whole process, which also writes the
result to a file; scikit-learn's leaves out Python's start and the imports, and writes nothing.
Needs NumPy and scikit-learn. Set OMP_NUM_THREADS to limit the threads of both.
"""

import argparse
import importlib
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

np: Any = importlib.import_module("numpy")
neighbors: Any = importlib.import_module("sklearn.neighbors")
preprocessing: Any = importlib.import_module("sklearn.preprocessing")

Array: TypeAlias = Any  # NumPy need not be installed for a type check.

SHAPES = ["4344,1000,20", "200000,4000,32"]


@dataclass
class Feature:
    """A command of Kith's, the same job in scikit-learn, and the array that both should give."""

    name: str
    command: str
    peer: Callable[[], Any]
    result: str = "out.npy"


def load(name: str) -> Array:
    """Read an array of the case."""
    return np.load(f"{name}.npy")


def classify(scale: bool = False, probabilities: bool = False, **options: str) -> Array:
    """Fit a classifier and predict."""
    references, queries = load("r"), load("q")
    if scale:
        scaler = preprocessing.StandardScaler().fit(references)
        references, queries = scaler.transform(references), scaler.transform(queries)
    model = neighbors.KNeighborsClassifier(10, n_jobs=-1, **options).fit(references, load("labels"))
    return model.predict_proba(queries) if probabilities else model.predict(queries)


def regress() -> Array:
    """Fit a regressor and predict."""
    return neighbors.KNeighborsRegressor(10).fit(load("r"), load("targets")).predict(load("q"))


def within(radius: float) -> Array:
    """Find sorted neighbours within a radius, and return their numbers."""
    model = neighbors.NearestNeighbors().fit(load("r"))
    return np.array(list(map(len, model.radius_neighbors(load("q"), radius, sort_results=True)[1])))


def nearest(references: Array, rows: Array, queries: Array) -> Array:
    """Search some rows of the references."""
    return rows[neighbors.NearestNeighbors().fit(references[rows]).kneighbors(queries, 10)[1]]


def by_group(own: bool) -> Array:
    """Search each group of queries in turn."""
    references, queries, groups, asked = map(load, ("r", "q", "groups", "query-groups"))
    found = np.empty((len(queries), 10), dtype=int)
    for group in np.unique(asked):
        rows = np.flatnonzero((groups == group) == own)
        found[asked == group] = nearest(references, rows, queries[asked == group])
    return found


def features(radius: float) -> list[Feature]:
    """Return what is timed."""
    votes = "classify -k 10 --labels labels.npy"
    groups = "search -k 10 --groups groups.npy --query-groups query-groups.npy --see"
    return [
        Feature("classify", votes, classify),
        Feature(
            "probabilities, by distance",
            f"{votes} --weights distance --probabilities p.npy",
            partial(classify, probabilities=True, weights="distance"),
            "p.npy",
        ),
        Feature("classify, scaled", f"{votes} --scale standard", partial(classify, scale=True)),
        Feature("classify, cosine", f"{votes} --metric cosine", partial(classify, metric="cosine")),
        Feature("regress", "regress -k 10 --labels targets.npy", regress),
        Feature("radius", f"radius -r {radius}", partial(within, radius), "out.csv"),
        Feature("count", f"radius -r {radius} --count-only", partial(within, radius)),
        Feature(
            "allow-list",
            "search -k 10 --allow allow.npy",
            lambda: nearest(load("r"), load("allow"), load("q")),
        ),
        Feature("own group", f"{groups} own", partial(by_group, own=True)),
        Feature("other groups", f"{groups} others", partial(by_group, own=False)),
    ]


def write_case(n: int, m: int, d: int) -> float:
    """Write Gaussian points and what is known of them. Return a radius that holds about 30."""
    random = np.random.default_rng(1)
    arrays = {
        "r": random.standard_normal((n, d), dtype="f4"),
        "q": random.standard_normal((m, d), dtype="f4"),
        "labels": random.integers(0, 10, n),
        "targets": random.standard_normal((n, 2)),
        "allow": np.flatnonzero(random.random(n) < 0.1),
        "groups": random.integers(0, 20, n),
        "query-groups": random.integers(0, 20, m),
    }
    for name, values in arrays.items():
        np.save(name, values)
    model = neighbors.NearestNeighbors().fit(arrays["r"])
    return float(np.median(model.kneighbors(arrays["q"][:100], 30)[0][:, -1]))


def best_ms(work: Callable[[], Array]) -> tuple[float, Array]:
    """Return the best time of as many calls as take 0.3 seconds, and the result."""
    times: list[float] = []
    result = None
    while sum(times) < 300:
        start = time.perf_counter()
        result = work()
        times.append(1e3 * (time.perf_counter() - start))
    return min(times), result


def agreement(path: str, expected: Array) -> float:
    """Return the fraction of Kith's values that are scikit-learn's too."""
    if path.endswith(".csv"):
        queries = np.loadtxt(path, delimiter=",", skiprows=1, usecols=0, dtype=int)
        return float(np.mean(np.bincount(queries, minlength=len(expected)) == expected))
    return float(np.mean(np.isclose(np.load(path), expected)))


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="references,queries,columns")
    parser.add_argument("--program", type=Path, default=Path("build/bin/kith"))
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    print("| n × m × d | Feature | Kith, ms | scikit-learn, ms | Ratio | Agree |")
    print("|---|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for shape in arguments.shapes:
            n, m, d = map(int, shape.split(","))
            for feature in features(write_case(n, m, d)):
                out = "out.csv" if feature.result == "out.csv" else "out.npy"
                line = f"{feature.command} --ref r.npy --query q.npy --out {out} --quiet".split()
                ours, _ = best_ms(partial(subprocess.run, [program, *line], check=True))
                theirs, expected = best_ms(feature.peer)
                print(
                    f"| {n:,} × {m:,} × {d} | {feature.name} | {ours:.0f} | {theirs:.0f} "
                    f"| {theirs / ours:.1f} | {agreement(feature.result, expected):.2%} |",
                    flush=True,
                )


if __name__ == "__main__":
    main()
