#!/usr/bin/env python3
"""Time what users wait for, and print one Markdown table.

That is `kith search` from .npy files in the page cache to .npy files, and, if the package can be
imported, Python from host arrays to host arrays. Start-up is the time of the process less that in
its report.
"""

import argparse
import importlib
import importlib.util
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

SHAPES = [
    "16384,4096,128,16",
    "1000000,10000,128,10",
    "1000000,10000,768,10",
    "10000000,32,128,10",
    "1000000,300000,128,10",
    "2000000,1000000,96,10",
]
STEPS = ("read", "build", "search", "write")


def time_command(program: Path, folder: Path, k: int) -> dict[str, float]:
    """Return the report's seconds, and those of the start-up."""
    files = {"ref": "r.npy", "query": "q.npy", "out": "i.npy", "distances": "d.npy"}
    options = [f"--{name}={folder / file}" for name, file in files.items()]
    report = folder / "report.json"
    start = time.perf_counter()
    subprocess.run(
        [program, "search", f"-k{k}", "--quiet", f"--report={report}", *options], check=True
    )
    whole = time.perf_counter() - start
    seconds: dict[str, float] = json.loads(report.read_text())["seconds"]
    return {**seconds, "start": whole - seconds["total"]}


def time_python(references: Any, queries: Any, k: int) -> float:
    """Return the seconds to build an index and search it."""
    kith = importlib.import_module("kith")
    start = time.perf_counter()
    kith.Index(references).search(queries, k)
    return time.perf_counter() - start


def main() -> None:
    """Print the table, with the best of a few runs."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=SHAPES, help="n,m,d,k")
    parser.add_argument("--program", type=Path, default=Path("build/bin/kith"))
    parser.add_argument("--folder", type=Path, help="for the files; by default the temporary one")
    parser.add_argument("--repeats", type=int, default=2)
    given = parser.parse_args()
    numpy = importlib.import_module("numpy")
    random = numpy.random.default_rng(1)

    names = ["start", *STEPS, "total"]
    print(f"| n × m × d, k | {', ms | '.join(names)}, ms | Over the slowest step | Python, ms |")
    print(f"|---|{'--:|' * (len(names) + 2)}")
    for shape in given.shapes:
        n, m, d, k = map(int, shape.split(","))
        references, queries = (random.random((rows, d), dtype="f4") for rows in (n, m))
        with tempfile.TemporaryDirectory(dir=given.folder) as name:
            folder = Path(name)
            numpy.save(folder / "r.npy", references)
            numpy.save(folder / "q.npy", queries)
            runs = [time_command(given.program.resolve(), folder, k) for _ in range(given.repeats)]
        best = min(runs, key=lambda run: run["total"])
        cells = [f"{1e3 * best[name]:.0f}" for name in names]
        cells.append(f"{best['total'] / max(best[step] for step in STEPS):.2f}")
        python = ""
        if importlib.util.find_spec("kith"):
            times = [time_python(references, queries, k) for _ in range(given.repeats + 1)]
            python = f"{1e3 * min(times):.1f}"
        print(f"| {n:,} × {m:,} × {d}, {k} | {' | '.join(cells)} | {python} |", flush=True)


if __name__ == "__main__":
    main()
