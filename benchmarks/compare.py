#!/usr/bin/env python3
"""Time Kith and PyTorch on the same shapes, and print one Markdown table.

PyTorch multiplies chunks in float32 with TF32 off and takes topk of each. Its time is that of the
best of several chunk sizes. Like Kith it starts from Gaussian data on the device, with what depends
on the references alone (their norms) already computed.
"""

import argparse
import math
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from program import run_kith

# Rows of queries in a chunk, and the most scores it may hold.
CHUNKS = ((256, 2**28), (1024, 2**30), (4096, 2**28), (4096, 2**30), (16384, 2**30))
SLOW_MS = 100


def search(
    references: torch.Tensor,
    norms: torch.Tensor,
    queries: torch.Tensor,
    k: int,
    chunk: tuple[int, int],
) -> tuple[torch.Tensor, torch.Tensor]:
    """Return the distances and indices of the k nearest references of each query."""
    rows, columns = chunk
    distances, indices = [], []
    for batch in queries.split(rows):
        scores, places = [], []
        for first in range(0, len(references), columns):
            part = slice(first, first + columns)
            products = torch.addmm(norms[part], batch, references[part].T, alpha=-2)
            best = products.topk(min(k, products.shape[1]), largest=False, sorted=False)
            scores.append(best.values)
            places.append(best.indices + first)
        best = torch.cat(scores, dim=1).topk(k, largest=False)
        distances.append((best.values + batch.square().sum(1, keepdim=True)).clamp(min=0).sqrt())
        indices.append(torch.cat(places, dim=1).gather(1, best.indices))
    return torch.cat(distances), torch.cat(indices)


def time_ms(work: Callable[[], object]) -> float:
    """Return the time of one call, with the device idle before and after."""
    wait = torch.cuda.synchronize if torch.cuda.is_available() else lambda: None
    wait()
    start = time.perf_counter()
    work()
    wait()
    return 1e3 * (time.perf_counter() - start)


def time_torch(n: int, m: int, d: int, k: int) -> float:
    """Return PyTorch's median time in milliseconds, with the chunk size that suits it best."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    references = torch.randn(n, d, device=device)
    queries = torch.randn(m, d, device=device)
    search_for = partial(search, references, references.square().sum(1))

    def time_per_query(chunk: tuple[int, int]) -> float:
        # One batch tells the rate; its first run loads kernels and allocates.
        batch = queries[: chunk[0]]
        return min(time_ms(lambda: search_for(batch, k, chunk)) for _ in range(2)) / len(batch)

    def evenly(total: int, most: int) -> int:
        return math.ceil(total / math.ceil(total / most))

    chunks = {(evenly(m, rows), evenly(n, size // min(rows, m))) for rows, size in CHUNKS}
    # Rows of scores that start on a 16-byte boundary let cuBLAS use its fastest kernels.
    aligned = [(rows, 4 * math.ceil(columns / 4)) for rows, columns in sorted(chunks)]
    work = partial(search_for, queries, k, min(aligned, key=time_per_query))
    times = [time_ms(work)]
    times += [time_ms(work) for _ in range(1 if times[0] > SLOW_MS else 5)]
    return statistics.median(times[1:])


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", help="as for kith-benchmark")
    parser.add_argument("--program", type=Path, default=Path("build/bin/kith-benchmark"))
    parser.add_argument("--filter", default="automatic")
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"{arguments.program} does not exist. Build it, or name it with --program.")

    rows = run_kith(arguments.program, [*arguments.shapes, "--filter", arguments.filter])
    torch.set_float32_matmul_precision("highest")
    device = torch.cuda.get_device_name() if torch.cuda.is_available() else "CPU"
    print(f"PyTorch {torch.__version__} on {device}\n")
    print(
        "| Shape | n × m × d, k | Filter | Kith, ms | PyTorch, ms | Ratio "
        "| Index build, ms | Working memory, MB | Check |"
    )
    print("|---|---|---|--:|--:|--:|--:|--:|---|")
    for row in rows:
        n, m, d, k = (int(row[name]) for name in "nmdk")
        kith_ms, torch_ms = float(row["search_ms"]), time_torch(n, m, d, k)
        print(
            f"| {row['shape']} | {n:,} × {m:,} × {d}, {k} | {row['filter']} | {kith_ms:.2f} "
            f"| {torch_ms:.2f} | {torch_ms / kith_ms:.1f} | {row['build_ms']} | {row['work_MB']} "
            f"| {row['check']} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
