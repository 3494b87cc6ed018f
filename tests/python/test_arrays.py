import gc
import pickle
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
import oracle
import pytest
from oracle import Array, assert_same, grid_points
from scipy import sparse

import kith
from kith import _arrays, _core

REFERENCES = grid_points(600, 10)
QUERIES = grid_points(30, 10, seed=1)
EXPECTED = oracle.search(REFERENCES, QUERIES, 5)


class Foreign:
    """An array of a library that Kith does not know."""

    def __init__(self, array: Array) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


def in_records(array: Array) -> Array:
    records = np.zeros(len(array), [("tag", "u1"), ("point", array.dtype, array.shape[1])])
    records["point"] = array
    return records["point"]


LAYOUTS: dict[str, Callable[[Array], Any]] = {
    "fortran": np.asfortranarray,
    "strided": lambda array: array.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda array: array[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": lambda array: np.frombuffer(array.tobytes(), array.dtype).reshape(array.shape),
    "big-endian": lambda array: array.astype(array.dtype.newbyteorder(">")),
    "unaligned": in_records,
    "list": lambda array: array.tolist(),
    "dlpack": Foreign,
    "array of rows": lambda array: np.fromiter(array, object),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u1", "i2", "i8", "u8"])
def test_types_and_layouts(dtype: str, layout: str) -> None:
    references, queries = (LAYOUTS[layout](rows.astype(dtype)) for rows in (REFERENCES, QUERIES))
    assert_same(kith.Index(references).search(queries, 5), EXPECTED)


@pytest.mark.parametrize("library", ["ml_dtypes", "torch"])
def test_bfloat16_is_read_in_place(library: str) -> None:
    module = pytest.importorskip(library)

    def give(rows: Array) -> Any:
        if library == "torch":
            return module.tensor(rows, dtype=module.bfloat16, requires_grad=True)
        return rows.astype(module.bfloat16)

    scale = 2.0**70  # Beyond float16.
    references, queries = give(np.asfortranarray(REFERENCES * scale)), give(QUERIES * scale)
    stored = _arrays.points(references, "references")
    address = references.data_ptr() if library == "torch" else references.ctypes.data
    assert stored.is_bfloat16
    assert stored.as_bits().numpy().ctypes.data == address

    shards = [references[:7], references[7:]]
    indexes = [kith.Index(references), kith.Index(shards), kith.Index(shards, borrow=True)]
    indexes += [pickle.loads(pickle.dumps(index)) for index in indexes]
    assert len(pickle.dumps(indexes[-1])) < 3 * REFERENCES.size
    for index in (*indexes, kith.Index([references[:7], REFERENCES[7:].astype("f4") * scale])):
        found = tuple(map(np.asarray, index.search(queries, 5)))
        assert_same(found, (EXPECTED[0] * scale, EXPECTED[1]))
    radius = give(np.array(12 * scale))
    assert indexes[0].count(queries, radius).tolist() == (
        kith.Index(REFERENCES).count(QUERIES, 12).tolist()
    )
    with pytest.raises(ValueError, match="reshape"):
        kith.Index(references[0])


def test_broadcast_and_empty_queries() -> None:
    index = kith.Index(REFERENCES)
    assert (index.search(np.broadcast_to(QUERIES[0], (20, 10)), 5).indices == EXPECTED[1][0]).all()
    assert index.search(QUERIES[:0], 5).indices.shape == (0, 5)
    assert index.radius(QUERIES[:0], 1).offsets.tolist() == [0]


def test_distance_types() -> None:
    narrow = REFERENCES.astype(np.float32)
    assert kith.Index(narrow).search(narrow, 1).distances.dtype == np.float32
    assert kith.Index(narrow).search(QUERIES, 1).distances.dtype == np.float64
    assert kith.Index(narrow, distance_type=np.float64).search(k=1).distances.dtype == np.float64


def test_index_and_results_own_their_memory() -> None:
    references = REFERENCES.copy()
    index = kith.Index(references)
    references[:] = np.nan
    alive = weakref.ref(references)
    del references
    assert alive() is None
    found = index.search(QUERIES, 5)
    index.search(QUERIES[::-1], 5)
    del index
    gc.collect()
    assert_same(found, EXPECTED)


def test_capsules_go_in_and_out() -> None:
    """The path of GPU arrays, as far as a CPU can take it."""
    strided = REFERENCES[5::2, ::3]
    shared = _core.Array(strided.__dlpack__(), 1)
    assert shared.__dlpack_device__() == (1, 0)
    back = np.from_dlpack(shared)
    del shared
    assert np.shares_memory(back, strided)
    assert (back == strided).all()


@pytest.mark.parametrize(
    ("queries", "message"),
    [
        (QUERIES[0], r"reshape\(1, -1\) for one point, or reshape\(-1, 1\)"),
        (QUERIES.reshape(30, 2, 5), r"reshape\(30, -1\)"),
        ("queries.npy", "of type str. Give an array"),
        (np.zeros(3, "f4,f4"), "real numbers"),
        (np.array([[1, 2], [3]], object), "row 1 of the queries has 1 values, but row 0 has 2"),
        (np.array([[1, 2], None], object), "row 1 of the queries is missing"),
        (QUERIES[:, :3], "3 columns"),
        (np.where(QUERIES[0, 0] == QUERIES, np.inf, QUERIES), "queries, row 0, column 0"),
        (QUERIES + 1j, "real numbers"),
        ([["a"] * 10], "real numbers"),
        (np.full((1, 10), 2**53 + 1), "9007199254740993"),
        (np.full((1, 10), 2**63 - 1), "cannot represent"),
        (np.ma.masked_equal(QUERIES, 1), "masked"),
        (sparse.csr_array(QUERIES), "sparse"),
    ],
)
def test_bad_arrays(queries: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        kith.Index(REFERENCES).search(queries, 1)


@pytest.mark.parametrize("dtype", ["float16", "float32", "int32"])
@pytest.mark.parametrize("kind", ["list", "large list", "fixed size"])
def test_arrow_list_columns(kind: str, dtype: str) -> None:
    pa = pytest.importorskip("pyarrow")
    rows = np.vstack([QUERIES, REFERENCES]).astype(dtype)
    column = pa.FixedSizeListArray.from_arrays(rows.ravel(), 10)
    if kind != "fixed size":
        lists = pa.ListArray if kind == "list" else pa.LargeListArray
        column = lists.from_arrays(np.arange(0, rows.size + 1, 10), rows.ravel())
    chunked = pa.chunked_array([column[30:100], column[100:100], column[100:]])
    assert_same(kith.Index(chunked).search(column[:30], 5), EXPECTED)
    for whole in (column[30:], pa.chunked_array([column[30:]])):
        assert np.shares_memory(_arrays.to_numpy(whole, "references"), rows)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1, 2], [3, 4], [5]], "row 2 of the references has 1 values"),
        ([[1, 2], None], "row 1 of the references is missing"),
        ([[1, 2], [3, None]], "row 1, column 1"),
        ([["a"]], "real numbers"),
        ([1, 2], "reshape"),
    ],
)
def test_bad_arrow_columns(rows: Any, message: str) -> None:
    with pytest.raises(ValueError, match=message):
        kith.Index(pytest.importorskip("pyarrow").array(rows))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_list_columns_of_data_frames(library: str) -> None:
    column = pytest.importorskip(library).Series(REFERENCES.tolist())
    assert_same(kith.Index(column).search(QUERIES, 5), EXPECTED)


@pytest.mark.parametrize(
    ("alias", "name"),
    [("l2", "euclidean"), ("l1", "manhattan"), ("ip", "inner_product"), ("dot", "inner_product")],
)
def test_other_names_of_metrics(alias: str, name: str) -> None:
    assert_same(*(kith.search(REFERENCES, QUERIES, 5, metric=metric) for metric in (alias, name)))


def test_running_out_of_memory() -> None:
    vast = np.broadcast_to(np.zeros(2), (1 << 45, 2))  # Beyond any address space.
    with pytest.raises(MemoryError, match=r"needed (5.243e\+05 GiB|512 TiB) .* memory="):
        kith.Index(vast)
    with pytest.raises(MemoryError, match=r"needs at least \d+kB .* allows 1kB"):
        kith.search(REFERENCES, QUERIES, memory=1000)
