"""Run on several ranks, as `mpiexec -n 3 python -m mpi4py ranks.py`."""

import numpy as np
import oracle
import pytest
from mpi4py import MPI
from oracle import assert_same, grid_points

import kith

comm = MPI.COMM_WORLD
references, queries = grid_points(900, 7), grid_points(60, 7, seed=1)
# Of several ranks, the first has no references and the last no queries.
own = np.array_split(np.arange(900), max(comm.size - 1, 1))[comm.rank - 1]
own = own[:0] if comm.rank == 0 and comm.size > 1 else own
asked = queries[:0] if 0 < comm.rank == comm.size - 1 else queries[comm.rank :: 2]

index = kith.DistributedIndex(comm, references[own])
whole = kith.Index(references)
assert len(index) == 900
assert_same(index.search(asked, 5), oracle.search(references, asked, 5))
assert_same(index.search(k=3), tuple(part[own] for part in oracle.search(references, None, 3)))
assert_same(index.radius(asked, 7), whole.radius(asked, 7))
assert (index.count(radius=6) == whole.count(radius=6)[own]).all()
assert_same(index.summary(), whole.summary())
assert_same(
    index.search(asked, 5, allowed=own % 5 == 0), whole.search(asked, 5, allowed=range(0, 900, 5))
)
assert_same(kith.fit_scaling(references[own], comm=comm), kith.fit_scaling(references))
assert kith.score_votes(own % 2, own % 4, comm=comm).accuracy == 0.5

for bad, message in ((queries[0], "rank 0: .*shape"), (queries * np.nan, "row 0, column 0")):
    with pytest.raises(ValueError, match=message):
        index.search(bad if comm.rank == 0 else asked, 5)
with pytest.raises(ValueError, match="rank 0: .*metric"):
    kith.DistributedIndex(comm, references[own], "euclid" if comm.rank == 0 else "euclidean")
with pytest.raises(ValueError, match="COMM_NULL"):
    kith.DistributedIndex(MPI.COMM_NULL, references)
assert_same(index.search(asked, 5), whole.search(asked, 5))

flat = grid_points(900, 3)
divided = kith.DistributedIndex(comm, flat[own], regions=True)
assert_same(divided.search(k=3), tuple(part[own] for part in oracle.search(flat, None, 3)))
assert (comm.allreduce(divided.exchange_statistics()["visits"]) > 0) == (comm.size > 1)
assert (divided.clusters(1, 3) == kith.Index(flat).clusters(1, 3)[own]).all()
assert (
    index.pair_counts([0, 6, 9], asked)
    == whole.pair_counts([0, 6, 9], np.vstack(comm.allgather(asked)))
).all()

large = grid_points(60_000, 7)
streamed = kith.DistributedIndex(comm, large, whole_set=True, memory=400_000, batch=10)
assert_same(streamed.search(asked, 5), oracle.search(large, asked, 5))


def stop_on_the_first_rank(_):
    if comm.rank == 0:
        raise KeyError


with pytest.raises(KeyError if comm.rank == 0 else ValueError):
    streamed.search(asked, 5, progress=stop_on_the_first_rank)
with pytest.raises(KeyError if comm.rank == 0 else ValueError):  # In the last batch too.
    index.search(queries[:1], 5, on_batch=lambda first, _: stop_on_the_first_rank(first))
