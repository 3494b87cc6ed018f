"""The peers of cold.py. Each searches as its own users would, with nothing built beforehand."""

import importlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from cold_cases import Array, Case

Call = Callable[[], object]
MOST_SCORES = 2**32


@dataclass
class Task:
    """A case with its data."""

    case: Case
    references: Array
    queries: Array  # None in a self-search.
    mask: Array
    radius: float

    @property
    def k(self) -> int:
        """Return the neighbours that a peer must find, among which is a point itself."""
        return self.case.k + (self.queries is None)

    @property
    def points(self) -> Array:
        """Return the queries, or in a self-search the references."""
        return self.references if self.queries is None else self.queries

    def allowed(self) -> Array:
        """Return the references that the mask leaves, as a copy."""
        return self.references if self.mask is None else self.references[self.mask]

    def sets(self) -> Array:
        """Return the groups as a batch."""
        return self.references.reshape(self.case.groups, -1, self.case.d)


def torch_calls(task: Task) -> Iterator[Call]:
    """PyTorch in float32 with TF32 off, in chunks of several sizes."""
    torch, compare = importlib.import_module("torch"), importlib.import_module("compare")
    torch.backends.cuda.matmul.allow_tf32 = False
    n, m = task.case.n, len(task.points)

    def in_groups() -> object:
        sets = task.sets()
        parts = sets.split(max(MOST_SCORES // 2 // sets.shape[1] ** 2, 1))
        return [torch.cdist(part, part).topk(task.k, largest=False) for part in parts]

    def within() -> object:
        parts = task.points.split(max(MOST_SCORES // 4 // n, 1))
        return [(torch.cdist(part, task.references) <= task.radius).nonzero() for part in parts]

    def nearest(rows: int, scores: int) -> object:
        references = task.allowed()
        norms = torch.linalg.vector_norm(references, dim=1).square()
        chunk = rows, scores // min(rows, m)
        return compare.search(references, norms, task.points, task.k, chunk)

    if task.case.groups:
        yield from [in_groups] if (n // task.case.groups) ** 2 <= MOST_SCORES else []
    elif task.case.radius:
        yield within
    elif task.case.data != "bits":
        chunks = [(1024, 2**30), (16384, 2**30)] + ([(m, m * n)] if m * n <= MOST_SCORES else [])
        yield from (partial(nearest, *chunk) for chunk in chunks)


def flashlib_calls(task: Task) -> Iterator[Call]:
    """flashlib's Triton kernel, which is inexact. Its inputs are rounded to fp16 beforehand."""
    search = importlib.import_module("flashlib").flash_knn
    if task.case.radius or task.case.data == "bits":
        return
    queries = None if task.queries is None else task.queries.half()
    half = Task(task.case, task.references.half(), queries, task.mask, task.radius)
    if task.case.groups:
        yield lambda: search(half.sets(), half.sets(), task.k, backend="triton")
    else:
        yield lambda: search(half.points[None], half.allowed()[None], task.k, backend="triton")


def faiss_calls(task: Task) -> Iterator[Call]:
    """FAISS's brute force on the CPU."""
    faiss = importlib.import_module("faiss")

    def within() -> object:
        index = faiss.IndexFlatL2(task.case.d)
        index.add(task.references)
        return index.range_search(task.points, task.radius**2)

    if task.case.groups:
        yield lambda: [faiss.knn(part, part, task.k) for part in task.sets()]
    elif task.case.radius:
        yield within
    else:
        search = faiss.knn_hamming if task.case.data == "bits" else faiss.knn
        yield lambda: search(task.points, task.allowed(), task.k)


PEERS = {"PyTorch": torch_calls, "flashlib": flashlib_calls, "FAISS": faiss_calls}
