import importlib
import weakref

from numpy.typing import DTypeLike

from . import _core
from ._arrays import ArrayLike, home_of, points, whole
from ._ranks import Communicator, handle_of, together
from ._searcher import Searcher, settings_of, wants_float64


def _free(comm: Communicator) -> None:
    if not importlib.import_module("mpi4py.MPI").Is_finalized():
        comm.Free()


class DistributedIndex(Searcher):
    """References divided among the ranks of an mpi4py communicator, in any shares.

    Construction, searches and summary() are collective. Each rank gives its own queries, which may
    be none, and gets their neighbours among the references of all ranks. Radii, masks and group ids
    are those of the rank's own points. An error on one rank is raised on all.

    gpu_aware_mpi: whether MPI is handed device memory; by default, only where that is safe.
    batch: the most queries, over all ranks, in one exchange. The other options are those of Index.
    """

    def __init__(
        self,
        comm: Communicator,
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
        gpu_aware_mpi: bool | None = None,
        batch: int = 0,
    ) -> None:
        def prepare() -> tuple[_core.Array, _core.Options, bool | None, int]:
            settings = settings_of(
                metric, p, box, packed_bits, algorithm, filter, working_memory, index_offset
            )
            rows = points(references, "references")
            _core.start(-1)
            options = _core.Options(**settings)
            return rows, options, wants_float64(distance_type), whole(batch, "batch")

        handle = handle_of(comm)
        self._comm = comm.Dup()
        weakref.finalize(self, _free, self._comm)
        rows, options, float64, batch = together(self._comm, prepare)
        self._follows_queries = float64 is None
        self._float64 = rows.is_float64 if float64 is None else float64
        self._home = home_of(references)
        self._rows = rows.rows
        aware = None if gpu_aware_mpi is None else bool(gpu_aware_mpi)
        self._searcher = _core.make_distributed_index(rows, options, handle, aware, batch)

    def _prepare(
        self, kind: int, queries: ArrayLike, *arguments: ArrayLike
    ) -> tuple[_core.Question, _core.Array | None]:
        prepare = super()._prepare
        return together(self._comm, lambda: prepare(kind, queries, *arguments))

    def _own_size(self) -> int:
        return self._rows
