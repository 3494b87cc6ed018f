#!/usr/bin/env python3
"""Time Kith, FAISS and scikit-learn on the same cores, and print one Markdown table.

The first run installs the peers from PyPI into an environment in the build folder. All three get
Gaussian float32 data and an index that is already built, unless --with-build is given. With
--references and --queries they get those files as float32, and Gaussian data of the same shape.
"""

import argparse
import importlib
import os
import statistics
import subprocess
import sys
import time
import venv
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from program import run_kith

SHAPES = ["1000000,1000,128,10", "60000,2000,784,10", "200000,4000,20,16", "1000000,1,128,10"]
PACKAGES = ["faiss-cpu", "scikit-learn"]
FAISS_METRICS = {
    "euclidean": "L2",
    "inner_product": "INNER_PRODUCT",
    "manhattan": "L1",
    "chebyshev": "Linf",
    "minkowski": "Lp",
    "canberra": "Canberra",
    "braycurtis": "BrayCurtis",
    "jensenshannon": "JensenShannon",
}

# Builds an index, and returns the function that searches it.
Peer = Callable[[Any, Any, int, str], Callable[[], object]]


def faiss_peer(references: Any, queries: Any, k: int, metric: str) -> Callable[[], object]:
    """FAISS's flat index."""
    faiss = importlib.import_module("faiss")
    index = faiss.IndexFlat(references.shape[1], getattr(faiss, f"METRIC_{FAISS_METRICS[metric]}"))
    index.metric_arg = 3
    index.add(references)
    return lambda: index.search(queries, k)


def sklearn_peer(references: Any, queries: Any, k: int, metric: str) -> Callable[[], object]:
    """scikit-learn's brute-force search."""
    neighbors = importlib.import_module("sklearn.neighbors")
    index = neighbors.NearestNeighbors(algorithm="brute", metric=metric, p=3).fit(references)
    return lambda: index.kneighbors(queries, k)


def torch_peer(references: Any, queries: Any, k: int, _metric: str) -> Callable[[], object]:
    """PyTorch's product and topk, in chunks that stay in the last cache."""
    torch = importlib.import_module("torch")
    search = importlib.import_module("compare").search
    rows, batch = torch.from_numpy(references), torch.from_numpy(queries)
    norms = rows.square().sum(1)
    return lambda: search(rows, norms, batch, k, (1024, 2**24 // min(len(batch), 1024)))


PEERS: dict[str, Peer] = {"faiss": faiss_peer, "sklearn": sklearn_peer, "torch": torch_peer}


def median_ms(work: Callable[[], object]) -> float:
    """Return the median time after a warm-up, of as many calls as take about a second."""
    times: list[float] = []
    while len(times) < 2 or (sum(times) < 1000 and len(times) < 200):
        start = time.perf_counter()
        work()
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[1:])


def points_of(row: dict[str, str], files: list[Path]) -> list[Any]:
    """Return float32 references and queries like those of a row of Kith's table."""
    numpy = importlib.import_module("numpy")
    if row["data"] == "file":
        return [numpy.ascontiguousarray(numpy.load(path), dtype="f4") for path in files]
    random = numpy.random.default_rng(1)
    draw = random.random if row["data"] == "uniform" else random.standard_normal
    return [draw((int(row[rows]), int(row["d"])), dtype="f4") for rows in "nm"]


def time_peer(peer: Peer, points: list[Any], row: dict[str, str], with_build: bool) -> float:
    """Return a peer's time for the k and the metric of a row of Kith's table."""
    build = partial(peer, points[0], points[1], int(row["k"]), row["metric"])
    return median_ms(lambda: build()()) if with_build else median_ms(build())


def enter_environment(folder: Path) -> None:
    """Start this script again with the peers installed."""
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
        (folder / "ready").touch()
    os.execv(python, [str(python), *sys.argv, "--installed"])


def choose_blas_kernels() -> None:
    """Let the peers use the widest instructions: FAISS's OpenBLAS does not know new processors."""
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    os.environ.pop("OPENBLAS_CORETYPE", None)
    processor = Path("/proc/cpuinfo")
    flags = processor.read_text().split() if processor.exists() else []
    if "avx2" in flags:
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512f" in flags else "Haswell"


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="as for kith-benchmark")
    parser.add_argument("--program", type=Path, default=Path("build/bin/kith-benchmark"))
    parser.add_argument("--references", type=Path, help="a .npy file, in place of shapes")
    parser.add_argument("--queries", type=Path, help="the .npy file of its queries")
    parser.add_argument("-k", default="10", help="neighbours to find in the files")
    parser.add_argument("--metric", default="euclidean", choices=FAISS_METRICS)
    parser.add_argument("--peers", default="faiss,sklearn", help=f"from {', '.join(PEERS)}")
    parser.add_argument("--with-build", action="store_true", help="time building the index too")
    parser.add_argument("--installed", action="store_true", help="use this Python's own peers")
    arguments = parser.parse_args()
    files = [path for path in (arguments.references, arguments.queries) if path]
    if files and [path.suffix for path in files] != [".npy", ".npy"]:
        parser.error("--references and --queries go together, and each names a .npy file.")
    if not arguments.installed:
        enter_environment(arguments.program.resolve().parent.parent / "peers")

    choose_blas_kernels()
    peers = arguments.peers.split(",")
    options = ["--metric", arguments.metric, "--p", "3", *arguments.shapes]
    if files:
        options += ["--references", files[0], "--queries", files[1], "-k", arguments.k]
    elif not arguments.shapes:
        options += SHAPES
    options += ["--data", "uniform"] if arguments.metric == "jensenshannon" else []
    options += ["--from-host", "--repeats", "201"] if arguments.with_build else []
    columns = " | ".join(f"{name}, ms" for name in ["Kith", *peers])
    print(f"| n × m × d, k | Data | Filter | {columns} | Ratio | Check |")
    print(f"|---|---|---|{'--:|' * (len(peers) + 2)}---|")
    for row in run_kith(arguments.program, options):
        points = points_of(row, files)
        times = [time_peer(PEERS[p], points, row, arguments.with_build) for p in peers]
        kith_ms = float(row["search_ms"])
        print(
            f"| {int(row['n']):,} × {int(row['m']):,} × {row['d']}, {row['k']} "
            f"| {row['data']} | {row['filter']} "
            f"| {' | '.join(f'{ms:.2f}' for ms in [kith_ms, *times])} "
            f"| {min(times) / kith_ms:.1f} | {row['check']} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
