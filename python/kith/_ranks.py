"""The use of mpi4py, which is imported only when a communicator is given."""

import importlib
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

from . import _core

Communicator: TypeAlias = Any
"""An mpi4py.MPI.Intracomm."""

T = TypeVar("T")


def handle_of(comm: Communicator) -> int:
    if not hasattr(comm, "py2f"):
        raise ValueError(f"comm is a {type(comm).__name__}. Give an mpi4py communicator.")
    mpi = importlib.import_module("mpi4py.MPI")
    if not isinstance(comm, mpi.Intracomm) or not comm:
        raise ValueError("comm must be an intracommunicator, and not COMM_NULL.")
    theirs, ours = (
        text.strip("\0 \n") for text in (mpi.Get_library_version(), _core.mpi_library())
    )
    if theirs != ours:
        raise ValueError(
            f"mpi4py uses {theirs[:40]!r}, but Kith was built with {ours[:40]!r}. "
            "Install both against one MPI library."
        )
    return int(comm.py2f())


def together(comm: Communicator, prepare: Callable[[], T]) -> T:
    """Makes one rank's bad argument every rank's error, so that none is left waiting."""
    fault = None
    try:
        prepared = prepare()
    except Exception as error:
        fault = error
    mine = None if fault is None else str(fault)
    for rank, message in enumerate(comm.allgather(mine)):
        if message is not None:
            raise ValueError(f"rank {rank}: {message}") from fault
    return prepared
