"""What Index and DistributedIndex have in common."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._arrays import (
    ArrayLike,
    Converter,
    ToJax,
    choice,
    converter_for,
    joined,
    on_gpu,
    points,
    radii_of,
    to_numpy,
    values,
    vector,
    whole,
)

_NEAREST, _WITHIN, _COUNT, _CLUSTERS, _PAIRS = range(5)
_UNRESTRICTED = False, None, "all", None, None
_COPY, BORROW, BORROW_ONCE, STREAM = range(4)


class _Rows(NamedTuple):
    distances: ArrayLike
    indices: ArrayLike


class _CompressedRows(NamedTuple):
    distances: ArrayLike
    indices: ArrayLike
    offsets: ArrayLike


class Neighbours(_Rows):
    """A row for each query, nearest first.

    In a cell the neighbours are at `references[indices] + shifts @ cell`. The shifts are not among
    the fields that a result unpacks to.
    """

    shifts: ArrayLike = None


class NeighboursWithin(_CompressedRows):
    """Query i has the elements from offsets[i] up to offsets[i + 1], nearest first.

    `shifts` are as in Neighbours.
    """

    shifts: ArrayLike = None


class Summary(NamedTuple):
    """Statistics of each column of the references."""

    minimum: NDArray[np.float64]
    maximum: NDArray[np.float64]
    sum: NDArray[np.float64]


class Settings(TypedDict):
    """The options that the library takes."""

    metric: str
    p: float
    box: Sequence[float]
    cell: NDArray[np.float64] | None
    periodic: NDArray[np.bool_] | None
    packed_bits: bool
    images: str | None
    algorithm: str
    filter: str
    working_memory: int
    memory: int
    index_offset: int | None


def _triples(
    given: ArrayLike, name: str, shape: tuple[int, ...], dtype: DTypeLike
) -> NDArray[Any] | None:
    """A copy of an array of this shape, or of a stack of them. One flag stands for three."""
    if given is None:
        return None
    array = to_numpy(given, name)
    array = np.full(3, array) if array.ndim == 0 and len(shape) == 1 else array
    if shape not in (array.shape, array.shape[1:]) or array.size == 0:
        raise ValueError(
            f"{name} has the shape {array.shape}. Give {shape}, or one of those for each group."
        )
    if array.dtype.kind not in "biuf" or (len(shape) == 1 and not np.isin(array, (0, 1)).all()):
        raise ValueError(f"{name} must hold {'booleans' if len(shape) == 1 else 'numbers'}.")
    return np.array(array, dtype, order="C")


def options_of(given: Settings) -> tuple[Settings, _core.Options]:
    """The settings as plain values, and as the library has them."""
    metric, p, box, offset = given["metric"], given["p"], given["box"], given["index_offset"]
    if not isinstance(p, int | float | np.number):
        raise ValueError(f"p is {p!r}, but it must be a number.")
    if p != 2 and metric != "minkowski":
        raise ValueError(f'p is for metric="minkowski", but the metric is "{metric}".')
    plain = Settings(
        metric=str(metric),
        p=float(p),
        box=[] if box is None else vector(box, "sides of the box", np.float64).tolist(),
        cell=_triples(given["cell"], "cell", (3, 3), np.float64),
        periodic=_triples(given["periodic"], "periodic", (3,), np.bool_),
        packed_bits=bool(given["packed_bits"]),
        images=given["images"],
        algorithm=str(given["algorithm"]),
        filter=str(given["filter"]),
        working_memory=whole(given["working_memory"], "working_memory"),
        memory=whole(given["memory"], "memory"),
        index_offset=None if offset is None else whole(offset, "index_offset"),
    )
    images = plain["images"]
    number = 0 if images is None else 1 + choice(images, "images", ("nearest", "all"))
    arguments: dict[str, Any] = {**plain, "images": number}
    for name in ("cell", "periodic"):
        arguments[name] = None if arguments[name] is None else arguments[name].ravel()
    return plain, _core.Options(**arguments)


def is_sharded(references: ArrayLike) -> bool:
    return (
        isinstance(references, list | tuple)
        and len(references) > 0
        and all(len(getattr(shard, "shape", ())) == 2 for shard in references)
    )


def arrays_of(references: ArrayLike, borrow: bool, streams: bool) -> tuple[list[_core.Array], int]:
    """The arrays that hold the references, and what the index is to do with them."""
    shards = is_sharded(references)
    parts = list(references) if shards else [references]
    if borrow and streams and not any(map(on_gpu, parts)):
        return [points(part, "references") for part in parts], STREAM
    if shards:
        # Each is converted first, since joining may round an integer.
        return [joined([points(part, "references") for part in parts])], BORROW
    return [points(references, "references")], BORROW if borrow else _COPY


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

    `progress(done)` hears of a long search about twice a second, and stops it by raising. With
    `on_batch(first, result)` the call returns None, and hands over the result of the queries from
    row `first` on, batch by batch, so that the whole need not fit in memory.
    """

    _searcher: _core.Searcher
    _convert: Converter
    _float64: bool
    _follows_queries: bool  # Whether float64 queries make the distances float64.

    def _describe(
        self, references: ArrayLike, rows: _core.Array, distance_type: DTypeLike | None
    ) -> None:
        float64 = wants_float64(distance_type)
        self._follows_queries = float64 is None
        self._float64 = rows.is_float64 if float64 is None else float64
        self._convert = converter_for(references[0] if is_sharded(references) else references)

    def __len__(self) -> int:
        return self._searcher.size

    @property
    def dimension(self) -> int:
        return self._searcher.dimension

    @property
    def index_offset(self) -> int:
        """The index of the first reference that this process holds."""
        return self._searcher.index_offset

    @property
    def filter(self) -> str:
        """The filter that scans use."""
        return self._searcher.filter

    def statistics(self) -> dict[str, int]:
        """How many queries, over all searches so far, each step of the search answered here."""
        return self._searcher.statistics()

    def summary(self) -> Summary:
        return Summary(*map(np.array, self._searcher.summary()))

    def search(
        self,
        queries: ArrayLike = None,
        k: int | None = None,
        *,
        max_distance: ArrayLike = None,
        include_self: bool = False,
        allowed: ArrayLike = None,
        groups: str = "all",
        reference_groups: ArrayLike = None,
        query_groups: ArrayLike = None,
        progress: Callable[[float], object] | None = None,
        on_batch: Callable[[int, Any], object] | None = None,
    ) -> Neighbours:
        """The k nearest references of each query. Equal distances go by lower index.

        `max_distance`, one number or one for each query, leaves out those beyond it. A query that
        it or a restriction leaves fewer than k gets index -1 in the rest of its row.
        """
        limits = include_self, allowed, groups, reference_groups, query_groups
        found: Neighbours = self._ask(
            _NEAREST, queries, progress, on_batch, k, *limits, max_distance
        )
        return found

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
        progress: Callable[[float], object] | None = None,
        on_batch: Callable[[int, Any], object] | None = None,
    ) -> NeighboursWithin:
        """The references at a distance of at most `radius`: one number, or one for each query."""
        limits = include_self, allowed, groups, reference_groups, query_groups
        found: NeighboursWithin = self._ask(_WITHIN, queries, progress, on_batch, radius, *limits)
        return found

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
        progress: Callable[[float], object] | None = None,
        on_batch: Callable[[int, Any], object] | None = None,
    ) -> ArrayLike:
        """How many references radius() would give each query."""
        limits = include_self, allowed, groups, reference_groups, query_groups
        return self._ask(_COUNT, queries, progress, on_batch, radius, *limits)

    def clusters(
        self,
        radius: ArrayLike,
        min_samples: int = 1,
        *,
        progress: Callable[[float], object] | None = None,
    ) -> ArrayLike:
        """A label for each reference that this process holds, by DBSCAN.

        A core point has `min_samples` references within the radius, itself included; with 1 this
        is friends-of-friends. Clusters are numbered from 0 by their lowest core index. Another
        point joins its nearest core point within the radius, or gets -1.
        """
        return self._ask(_CLUSTERS, None, progress, None, radius, *_UNRESTRICTED, min_samples)

    def pair_counts(
        self,
        edges: ArrayLike,
        queries: ArrayLike = None,
        *,
        progress: Callable[[float], object] | None = None,
    ) -> ArrayLike:
        """For each bin, the ordered pairs with edges[i] < distance <= edges[i + 1].

        A pair is a query and a reference, or without queries two different references. A negative
        first edge takes in those at distance 0.
        """
        return self._ask(_PAIRS, queries, progress, None, edges, *_UNRESTRICTED)

    def _ask(
        self,
        kind: int,
        queries: ArrayLike,
        progress: Callable[[float], object] | None,
        on_batch: Callable[[int, Any], object] | None,
        *arguments: ArrayLike,
    ) -> ArrayLike:
        question, rows = self._prepare(kind, queries, *arguments)
        convert = self._convert if queries is None else converter_for(queries)

        def result_of(arrays: list[_core.Array]) -> ArrayLike:
            if isinstance(convert, ToJax):
                convert.check_holds(max(self.index_offset + len(self) - 1, arrays[0].rows))
                if kind == _PAIRS:
                    convert.check_holds(int(arrays[0].numpy().max()))
            if kind >= _COUNT:
                return convert(arrays[0])
            form = Neighbours if kind == _NEAREST else NeighboursWithin
            found = form(*map(convert, arrays[: len(form._fields)]))
            if len(arrays) > len(found):
                shifts = arrays[-1].for_each_of(arrays[1]) if kind == _NEAREST else arrays[-1]
                found.shifts = convert(shifts)
            return found

        if on_batch is None:
            return result_of(self._searcher.ask(question, rows, progress, None))
        self._searcher.ask(
            question, rows, progress, lambda first, arrays: on_batch(first, result_of(arrays))
        )
        return None

    def _prepare(
        self, kind: int, queries: ArrayLike, *arguments: ArrayLike
    ) -> tuple[_core.Question, _core.Array | None]:
        reach, include_self, allowed, groups, reference_groups, query_groups, *more = arguments
        if reach is None:
            name = "k" if kind == _NEAREST else "radius"
            raise ValueError(f"{name} is missing. Without queries, give it by name: {name}=...")
        if include_self and queries is not None:
            raise ValueError("include_self is for a search without queries.")
        if query_groups is not None and queries is None:
            raise ValueError("without queries, give only reference_groups.")
        rows = None if queries is None else points(queries, "queries")

        k = whole(reach, "k", 1) if kind == _NEAREST else 0
        question = _core.Question(min(kind, _COUNT), k, bool(include_self))
        question.float64 = self._float64 or (
            self._follows_queries and rows is not None and rows.is_float64
        )
        if kind > _COUNT:
            question.analyse(kind - _COUNT, whole(more[0], "min_samples", 1) if more else 1)
        question.bounded = kind == _NEAREST and more[0] is not None
        if kind != _NEAREST or question.bounded:
            question.set_radii(*radii_of(more[0] if question.bounded else reach))
        if allowed is not None:
            self._allow(question, allowed)
        if groups != "all" or reference_groups is not None or query_groups is not None:
            question.group(
                choice(groups, "groups", ("all", "own", "others")),
                _ids(reference_groups),
                _ids(query_groups),
            )
        return question, rows

    def _own_size(self) -> int:
        return len(self)

    def _allow(self, question: _core.Question, allowed: ArrayLike) -> None:
        name = "allowed references"
        allowed = allowed if _stays(allowed, "bool") else to_numpy(allowed, name)
        if str(allowed.dtype).endswith("bool"):
            if tuple(allowed.shape) != (self._own_size(),):
                raise ValueError(
                    f"the mask has the shape {tuple(allowed.shape)}, for {self._own_size()} "
                    "references."
                )
            question.set_mask(values(allowed, name, "bool"))
            return
        indices = vector(allowed, name, np.int64)
        # As indices, these would repeat themselves or be of an unlikely type.
        odd = len(indices) > 2 or (len(indices) == self._own_size() and allowed.itemsize == 1)
        if odd and len(indices) > 0 and indices.max() <= 1 and indices.min() >= 0:
            raise ValueError(
                "allowed holds only 0 and 1. For a mask give booleans, as astype(bool) makes "
                "them; for indices give each once."
            )
        question.allow(indices)


def _stays(array: ArrayLike, dtype: str) -> bool:
    """Whether it is a vector of this type on a GPU, which is read in place."""
    return on_gpu(array) and len(array.shape) == 1 and str(array.dtype).rpartition(".")[2] == dtype


def _ids(groups: ArrayLike) -> _core.Array | None:
    if groups is None:
        return None
    name = "group ids"
    return values(
        groups if _stays(groups, "int64") else vector(groups, name, np.int64), name, "int64"
    )
