#!/usr/bin/env python3
"""Look for cliffs: time Kith at seeded points, beside the floor and PyTorch, worst first.

Rows go to standard error as they come, and the sorted Markdown tables to standard output. The exit
status is 1 if a search failed, ran out of time or was wrong.
"""

import argparse
import importlib
import importlib.util
import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path

from program import stream_kith
from sweep_points import Limits, Point, corners, drawn, point_named

# Each is timed in float32 and in float64.
PRECISION_SHAPES = (
    "16384,4096,128,16",
    "1000000,10000,128,10",
    "1000000,10000,128,1024",
    "1000000,1000,960,100",
    "1000000,100000,20,16",
    "10000000,32,128,10",
)
TORCH_MS = 40  # PyTorch gets as many queries as should take this long,
TORCH_QUERIES = 256  # but this many at least, since fewer would slow its products down.
STEPS = ("first", "second", "next", "unfiltered", "tree")
HEADER = (
    "| Point | Kith, ms | Over floor | PyTorch, ms | PyTorch over Kith | Answered by | Check |\n"
    "|---|--:|--:|--:|--:|---|---|"
)


@dataclass
class Timing:
    """What is known of a point. A time that is not known is NaN."""

    point: Point
    check: str
    kith_ms: float = math.nan
    steps: str = ""
    torch_ms: float = math.nan
    scaled: bool = False

    def over_floor(self) -> float:
        """Return Kith's time over the floor."""
        return self.kith_ms / self.point.floor_ms()

    def rank(self) -> tuple[bool, float, float]:
        """Put failures first, then the least lead over PyTorch, then the most over the floor."""
        lead = self.torch_ms / self.kith_ms
        return self.check == "ok", math.inf if math.isnan(lead) else lead, -self.over_floor()

    def __str__(self) -> str:
        """Return a row of the table."""
        return (
            f"| {self.point} | {cell(self.kith_ms, 3)} | {cell(self.over_floor(), 1)} "
            f"| {cell(self.torch_ms, 3)}{'*' if self.scaled else ''} "
            f"| {cell(self.torch_ms / self.kith_ms, 2)} | {self.steps} | {self.check} |"
        )


def cell(value: float, decimals: int) -> str:
    """Return a number for a table."""
    return "-" if math.isnan(value) else f"{value:.{decimals}f}"


def progress(line: object) -> None:
    """Show a line at once, so that a sweep that is cut off has told something."""
    print(line, file=sys.stderr, flush=True)


def time_kith(program: Path, points: list[Point], patience: float) -> dict[Point, Timing]:
    """Time distinct points in one process, and start another only after a point has failed."""
    timings: dict[Point, Timing] = {}
    while rest := points[len(timings) :]:
        options = [*map(str, rest), "--check", "3", "--enough-ms", "150"]
        for point, row in zip(rest, stream_kith(program, options, patience), strict=False):
            if isinstance(row, str):
                timings[point] = Timing(point, row)
            else:
                steps = ", ".join(f"{step} {row[step]}" for step in STEPS if row[step] != "0")
                timings[point] = Timing(point, row["check"], float(row["search_ms"]), steps)
            progress(timings[point])
    return timings


def add_torch(timings: list[Timing]) -> None:
    """Time PyTorch at each point, and go on past one where it fails."""
    torch, compare = importlib.import_module("torch"), importlib.import_module("compare")
    torch.set_float32_matmul_precision("highest")
    for timing in timings:
        point = timing.point
        affordable = int(point.m * TORCH_MS / point.torch_estimate_ms())
        m = min(point.m, max(affordable, TORCH_QUERIES))
        try:
            torch.cuda.empty_cache()
            timing.torch_ms = compare.time_torch(point.n, m, point.d, point.k) * point.m / m
            timing.scaled = m < point.m
        except (RuntimeError, MemoryError) as error:
            progress(f"PyTorch failed at {point}: {str(error)[:120]!r}")
        progress(timing)


def print_tables(swept: list[Timing], pairs: list[tuple[Timing, Timing]]) -> None:
    """Print the points worst first, then float64 beside float32."""
    print("", HEADER, *sorted(swept, key=Timing.rank), sep="\n")
    if any(timing.scaled for timing in swept):
        print("\n\\* Timed on a part of the queries, and scaled.")
    if any(not math.isnan(timing.torch_ms) for timing in swept):
        timed = (timing for timing in swept if timing.check == "ok")
        farthest = sorted(timed, key=lambda timing: timing.point.floor_ms() - timing.kith_ms)
        print("\nThe most milliseconds above the floor:\n", HEADER, *farthest[:10], sep="\n")
    if pairs:
        print("\n| n,m,d,k | float32, ms | float64, ms | float64 over float32 | Check |")
        print("|---|--:|--:|--:|---|")
    for single, double in pairs:
        print(
            f"| {str(single.point).partition(':')[0]} | {cell(single.kith_ms, 3)} "
            f"| {cell(double.kith_ms, 3)} | {cell(double.kith_ms / single.kith_ms, 2)} "
            f"| {single.check}, {double.check} |"
        )


def main() -> None:
    """Run the sweep."""
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("points", nargs="*", type=point_named, help="only these, each n,m,d,k[:type[:metric]]")
    add("--program", type=Path, default=Path("build/bin/kith-benchmark"))
    add("--seed", type=int, default=1)
    add("--count", type=int, default=44, help="points to draw, beside the corners")
    add("--most-ms", type=float, default=100, help="the estimated time of a search on an H100")
    add("--most-gb", type=float, default=40, help="the estimated memory of a point")
    add("--patience", type=float, default=6, help="seconds after which a point is given up")
    add("--no-torch", action="store_true", help="compare with the floor alone")
    given = parser.parse_args()
    if not given.program.is_file():
        parser.error(f"{given.program} does not exist. Build it, or name it with --program.")
    if not given.no_torch and not importlib.util.find_spec("torch"):
        parser.error("PyTorch is not installed. Install it, or give --no-torch.")

    points, pairs = given.points, []
    if not points:
        limits = Limits(given.most_ms, given.most_gb)
        try:
            points = drawn(given.count, given.seed, limits) + corners(limits)
            doubles = [limits.shrink(point_named(f"{s}:float64")) for s in PRECISION_SHAPES]
        except ValueError as error:
            parser.error(f"{error}. Raise --most-ms or --most-gb.")
        pairs = [(replace(double, type="float32"), double) for double in doubles]

    progress(HEADER)
    every = list(dict.fromkeys([*points, *(point for pair in pairs for point in pair)]))
    timings = time_kith(given.program, every, given.patience)
    swept = [timings[point] for point in dict.fromkeys(points)]
    if not given.no_torch:
        add_torch(sorted(swept, key=Timing.rank))
    print_tables(swept, [(timings[single], timings[double]) for single, double in pairs])
    sys.exit(any(timing.check != "ok" for timing in timings.values()))


if __name__ == "__main__":
    main()
