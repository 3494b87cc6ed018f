"""Loads the compiled module so that its threads spin only briefly while they wait.

GNU OpenMP reads that setting once, when it is loaded. If another package has loaded it already,
the back end finds no setting, and shortens the spin in another way.
"""

import ctypes
import importlib
import os


def _is_loaded(library: str) -> bool:
    try:
        ctypes.CDLL(library, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


if not {"OMP_WAIT_POLICY", "GOMP_SPINCOUNT"} & os.environ.keys() and not _is_loaded("libgomp.so.1"):
    os.environ["GOMP_SPINCOUNT"] = "1000"
    try:
        importlib.import_module("._core", __package__)
    finally:
        del os.environ["GOMP_SPINCOUNT"]
