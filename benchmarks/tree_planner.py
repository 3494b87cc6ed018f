#!/usr/bin/env python3
"""Compares the default algorithm with the better of tree and scan, on seeded random shapes.

The shapes lie round the crossover, where a wrong choice is likeliest. Times include building.
"""

import argparse
import math
import random
import subprocess
from pathlib import Path

import numpy as np


def shapes(count: int, seed: int, most_references: float) -> list[str]:
    stream = random.Random(seed)

    def between(low: float, high: float) -> int:
        return round(math.exp(stream.uniform(math.log(low), math.log(high))))

    cases = []
    for _ in range(count):
        n, d = between(1e3, most_references), stream.randint(2, 8)
        metric = stream.choice(["euclidean", "euclidean", "manhattan"])
        cases.append(f"n={n},m={between(10, 3e4)},d={d},k={between(1, 300)},metric={metric}")
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="kith-benchmark-tree")
    parser.add_argument("--shapes", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--references", type=float, default=1e6, help="the most in a shape")
    parser.add_argument("--repeats", type=int, default=3)
    given = parser.parse_args()
    cases = shapes(given.shapes, given.seed, given.references)
    runs = [
        f"{case},repeats={given.repeats},algorithm={algorithm}"
        for case in cases
        for algorithm in ("tree", "scan", "automatic")
    ]
    table = subprocess.check_output([given.program.resolve(), *runs], text=True)
    rows = [line.split() for line in table.splitlines()[-len(runs) :]]

    print("| Shape | Tree, ms | Scan, ms | Default, ms | Chosen | Against the better |")
    print("|---|--:|--:|--:|---|--:|")
    ratios = []
    for at, case in enumerate(cases):
        tree, scan, default = (float(row[1]) for row in rows[3 * at : 3 * at + 3])
        chosen = "tree" if int(rows[3 * at + 2][3]) > 0 else "scan"
        ratios.append(default / min(tree, scan))
        print(f"| {case} | {tree} | {scan} | {default} | {chosen} | {ratios[-1]:.2f} |")
    within = sum(ratio <= 1.3 for ratio in ratios)
    print(f"\n{within} of {len(cases)} are within 1.3 times. ", end="")
    print(f"The median is {np.median(ratios):.2f}, and the worst {max(ratios):.2f}.")


if __name__ == "__main__":
    main()
