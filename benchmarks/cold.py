#!/usr/bin/env python3
"""Time the cold call, `kith.search` with nothing built beforehand, beside PyTorch on a GPU.

Data and results stay on the device. PyTorch computes its norms within the timed call, and gets the
best of several chunk sizes. A sample of each of Kith's results is checked against float64.
"""

import argparse
import statistics
from collections.abc import Callable
from functools import partial

import torch
from compare import CHUNKS, SLOW_MS, search, time_ms

import kith

SHAPES = {
    "tiny": (1024, 1024, 64, 20),
    "small": (16_384, 4096, 128, 16),
    "base": (1_000_000, 10_000, 128, 10),
    "wide": (1_000_000, 10_000, 768, 10),
    "images": (60_000, 10_000, 784, 10),
    "few": (10_000_000, 32, 128, 10),
    "assign256": (256, 1_000_000, 128, 1),
    "assign4096": (4096, 1_000_000, 128, 1),
}
# Sets of points that are each searched among themselves: sets, points in each, d, k.
GROUPS = {
    "clouds3": (32, 1024, 3, 20),
    "clouds128": (64, 4096, 128, 16),
    "molecules": (20_000, 30, 3, 8),
}
CHECKED_QUERIES = 8


def median_ms(work: Callable[[], object]) -> float:
    """Return the median time of the calls after the first."""
    repeats = 1 if time_ms(work) > SLOW_MS else 7
    return statistics.median(time_ms(work) for _ in range(repeats))


def is_right(
    references: torch.Tensor, queries: torch.Tensor, indices: torch.Tensor, skipped: int = 0
) -> bool:
    """Return whether the first queries have the float64 neighbours, after the `skipped` nearest."""
    wide = references.double()
    for query, found in zip(queries[:CHECKED_QUERIES].double(), indices, strict=False):
        nearest = (wide - query).square_().sum(1).topk(len(found) + skipped, largest=False)
        if not torch.equal(nearest.indices[skipped:], found):
            return False
    return True


def time_shape(n: int, m: int, d: int, k: int) -> tuple[float, float, bool]:
    """Return Kith's time, PyTorch's, and whether Kith was right."""
    references, queries = torch.randn(n, d, device="cuda"), torch.randn(m, d, device="cuda")
    ours = partial(kith.search, references, queries, k)

    def theirs(rows: int, scores: int) -> object:
        norms = torch.linalg.vector_norm(references, dim=1).square()
        return search(references, norms, queries, k, (rows, scores // min(rows, m)))

    # With few references, all queries fit in one chunk.
    chunks = [*CHUNKS, (m, m * n)] if m * n <= 2**32 else CHUNKS
    ours_ms = median_ms(ours)
    theirs_ms = min(median_ms(partial(theirs, *chunk)) for chunk in chunks)
    return ours_ms, theirs_ms, is_right(references, queries, ours().indices)


def time_groups(count: int, size: int, d: int, k: int) -> tuple[float, float, bool]:
    """As time_shape, for own groups of equal size. PyTorch takes them as one batch."""
    sets = torch.randn(count, size, d, device="cuda")
    groups = torch.arange(count, device="cuda").repeat_interleave(size)
    ours = partial(kith.search, sets.flatten(0, 1), None, k, groups="own", reference_groups=groups)
    ours_ms = median_ms(ours)
    theirs_ms = median_ms(lambda: torch.cdist(sets, sets).topk(k + 1, largest=False))
    return ours_ms, theirs_ms, is_right(sets[0], sets[0], ours().indices, skipped=1)


def main() -> None:
    """Print a Markdown table, and fail if a result is wrong."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=[*SHAPES, *GROUPS])
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    torch.backends.cuda.matmul.allow_tf32 = False

    print(f"{torch.cuda.get_device_name()}\n\n| Shape | Kith, ms | PyTorch, ms | Ratio |")
    print("|---|--:|--:|--:|")
    for name in arguments.shapes:
        ours, theirs, right = (
            time_shape(*SHAPES[name]) if name in SHAPES else time_groups(*GROUPS[name])
        )
        if not right:
            raise SystemExit(f"{name}: Kith's neighbours are not the float64 ones")
        print(f"| {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2g} |", flush=True)
        torch.cuda.empty_cache()


if __name__ == "__main__":
    main()
