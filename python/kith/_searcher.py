"""What Index and DistributedIndex have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import ArrayLike, Home, ToJax, choice, home_of, points, to_numpy, vector, whole

_NEAREST, _WITHIN, _COUNT = range(3)


class Neighbours(NamedTuple):
    """A row for each query, nearest first."""

    distances: ArrayLike
    indices: ArrayLike


class NeighboursWithin(NamedTuple):
    """Query i has the elements from offsets[i] up to offsets[i + 1], nearest first."""

    distances: ArrayLike
    indices: ArrayLike
    offsets: ArrayLike


class Summary(NamedTuple):
    """Statistics of each column of the references."""

    minimum: NDArray[np.float64]
    maximum: NDArray[np.float64]
    sum: NDArray[np.float64]


class Settings(TypedDict):
    metric: str
    p: float
    box: Sequence[float]
    packed_bits: bool
    algorithm: str
    filter: str
    working_memory: int
    index_offset: int | None


def settings_of(
    metric: str,
    p: float,
    box: ArrayLike,
    packed_bits: bool,
    algorithm: str,
    first_filter: str,
    working_memory: int,
    index_offset: int | None,
) -> Settings:
    if not isinstance(p, int | float | np.number):
        raise ValueError(f"p is {p!r}, but it must be a number.")
    if p != 2 and metric != "minkowski":
        raise ValueError(f'p is for metric="minkowski", but the metric is "{metric}".')
    return Settings(
        metric="manhattan" if metric == "cityblock" else str(metric),
        p=float(p),
        box=[] if box is None else vector(box, "sides of the box", np.float64).tolist(),
        packed_bits=bool(packed_bits),
        algorithm=str(algorithm),
        filter=str(first_filter),
        working_memory=whole(working_memory, "working_memory"),
        index_offset=None if index_offset is None else whole(index_offset, "index_offset"),
    )


def wants_float64(distance_type: DTypeLike | None) -> bool | None:
    if distance_type is None:
        return None
    name = getattr(distance_type, "__name__", str(distance_type))
    return name == "float" or choice(name, "distance_type", ("float32", "float64")) == 1


class Searcher:
    """Calls without queries search the references among themselves, and leave out each point's own
    row unless `include_self` puts it first.

    `allowed` limits the references that may be returned: their indices, or a boolean mask. With
    `groups="own"` or `"others"`, a query sees only the references of its own group, or of the
    others; `reference_groups` and `query_groups` give an integer id for each point.
    """

    _searcher: _core.Searcher
    _home: Home
    _float64: bool
    _follows_queries: bool  # Whether float64 queries make the distances float64.

    def __len__(self) -> int:
        return self._searcher.size

    @property
    def dimension(self) -> int:
        return self._searcher.dimension

    @property
    def index_offset(self) -> int:
        """The index of the first reference that this process holds."""
        return self._searcher.index_offset

    def summary(self) -> Summary:
        return Summary(*map(np.array, self._searcher.summary()))

    def search(
        self,
        queries: ArrayLike = None,
        k: int | None = None,
        *,
        include_self: bool = False,
        allowed: ArrayLike = None,
        groups: str = "all",
        reference_groups: ArrayLike = None,
        query_groups: ArrayLike = None,
    ) -> Neighbours:
        """The k nearest references of each query. Equal distances go by lower index.

        A query that a restriction leaves fewer than k gets index -1 in the rest of its row.
        """
        limits = include_self, allowed, groups, reference_groups, query_groups
        return Neighbours(*self._ask(_NEAREST, queries, k, *limits))

    def radius(
        self,
        queries: ArrayLike = None,
        radius: ArrayLike = None,
        *,
        include_self: bool = False,
        allowed: ArrayLike = None,
        groups: str = "all",
        reference_groups: ArrayLike = None,
        query_groups: ArrayLike = None,
    ) -> NeighboursWithin:
        """The references at a distance of at most `radius`: one number, or one for each query."""
        limits = include_self, allowed, groups, reference_groups, query_groups
        return NeighboursWithin(*self._ask(_WITHIN, queries, radius, *limits))

    def count(
        self,
        queries: ArrayLike = None,
        radius: ArrayLike = None,
        *,
        include_self: bool = False,
        allowed: ArrayLike = None,
        groups: str = "all",
        reference_groups: ArrayLike = None,
        query_groups: ArrayLike = None,
    ) -> ArrayLike:
        """How many references radius() would give each query."""
        limits = include_self, allowed, groups, reference_groups, query_groups
        return self._ask(_COUNT, queries, radius, *limits)[0]

    def _ask(self, kind: int, queries: ArrayLike, *arguments: ArrayLike) -> list[ArrayLike]:
        question, rows = self._prepare(kind, queries, *arguments)
        home = self._home if queries is None else home_of(queries)
        results = self._searcher.ask(question, rows)
        if isinstance(home, ToJax):
            home.check_holds(max(self.index_offset + len(self) - 1, results[0].rows))
        return [home(result) for result in results]

    def _prepare(
        self, kind: int, queries: ArrayLike, *arguments: ArrayLike
    ) -> tuple[_core.Question, _core.Array | None]:
        reach, include_self, allowed, groups, reference_groups, query_groups = arguments
        if reach is None:
            name = "k" if kind == _NEAREST else "radius"
            raise ValueError(f"{name} is missing. Without queries, give it by name: {name}=...")
        if include_self and queries is not None:
            raise ValueError("include_self is for a search without queries.")
        if query_groups is not None and queries is None:
            raise ValueError("without queries, give only reference_groups.")
        rows = None if queries is None else points(queries, "queries")

        k = whole(reach, "k", 1) if kind == _NEAREST else 0
        question = _core.Question(kind, k, bool(include_self))
        question.float64 = self._float64 or (
            self._follows_queries and rows is not None and rows.is_float64
        )
        if kind != _NEAREST:
            question.set_radii(vector(reach, "radii", np.float64))
        if allowed is not None:
            question.allow(self._indices_in(to_numpy(allowed, "allowed references")))
        if groups != "all" or reference_groups is not None or query_groups is not None:
            question.group(
                choice(groups, "groups", ("all", "own", "others")),
                _ids(reference_groups),
                _ids(query_groups),
            )
        return question, rows

    def _own_size(self) -> int:
        return len(self)

    def _indices_in(self, allowed: NDArray[Any]) -> NDArray[np.int64]:
        if allowed.dtype != bool:
            return vector(allowed, "allowed references", np.int64)
        if allowed.shape != (self._own_size(),):
            raise ValueError(
                f"the mask has the shape {allowed.shape}, for {self._own_size()} references."
            )
        return np.flatnonzero(allowed) + self.index_offset


def _ids(groups: ArrayLike) -> NDArray[np.int64] | None:
    return None if groups is None else vector(groups, "group ids", np.int64)
