from typing import Any

from numpy.typing import DTypeLike

from . import _core
from ._arrays import ArrayLike, home_of, points
from ._searcher import Searcher, settings_of, wants_float64


class Index(Searcher):
    """References on one device, ready for exact search. It keeps a copy of them.

    references: a row for each point, from NumPy, PyTorch, CuPy or JAX.
    metric: SciPy's name for it. `p` is the exponent of "minkowski".
    box: the sides of a periodic box, one for all axes or one for each, where 0 is an open axis.
    packed_bits: for "hamming" and "jaccard", each uint8 holds eight columns.
    distance_type: float32 or float64. By default float64 if the references or the queries are.
    index_offset: the index of the first reference.
    algorithm, filter, working_memory (bytes): how to search. The answer does not depend on them.
    """

    def __init__(
        self,
        references: ArrayLike,
        metric: str = "euclidean",
        *,
        p: float = 2,
        box: ArrayLike = None,
        packed_bits: bool = False,
        distance_type: DTypeLike | None = None,
        index_offset: int | None = None,
        algorithm: str = "automatic",
        filter: str = "automatic",  # noqa: A002
        working_memory: int = 0,
    ) -> None:
        self._settings = settings_of(
            metric, p, box, packed_bits, algorithm, filter, working_memory, index_offset
        )
        rows = points(references, "references")
        float64 = wants_float64(distance_type)
        self._follows_queries = float64 is None
        self._float64 = rows.is_float64 if float64 is None else float64
        self._home = home_of(references)
        self._searcher = _core.make_index(rows, _core.Options(**self._settings))

    @property
    def filter(self) -> str:
        """The filter that searches start with."""
        return self._searcher.filter

    def statistics(self) -> dict[str, int]:
        """How many queries, over all searches so far, each step of the search answered."""
        return self._searcher.statistics()

    def __repr__(self) -> str:
        return f"<kith.Index of {len(self)} x {self.dimension}, {self._settings['metric']}>"

    # A pickle holds the references and the settings, so it loads on any build.
    def __getstate__(self) -> dict[str, Any]:
        references = self._searcher.references.numpy()
        references.flags.writeable = False
        fixed = "float64" if self._float64 else "float32"
        distance_type = None if self._follows_queries else fixed
        settings = {**self._settings, "filter": "automatic"}  # Another build may lack this one.
        return {"references": references, "distance_type": distance_type, **settings}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Index.__init__(self, **state)
