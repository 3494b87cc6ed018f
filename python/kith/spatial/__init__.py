"""SciPy's k-d tree interface, searched by Kith."""

from ._kdtree import KDTree, cKDTree

__all__ = ["KDTree", "cKDTree"]
