"""Takes arrays from NumPy and, through DLPack, from other libraries, and gives results back."""

import functools
import importlib
import operator
from collections.abc import Callable, Sequence
from typing import Any, SupportsIndex, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _core
from ._runtime import CPU, stream_on

ArrayLike: TypeAlias = Any
"""Whatever NumPy takes, or an array with DLPack support. Results are of the same library."""

Converter: TypeAlias = Callable[[_core.Array | _core.Triples], ArrayLike]
"""Turns a result into an array of the caller's library, on the caller's device."""

_PINNED = (3, 11)
_GPU_OF = {2: 2, 13: 2, 10: 10}  # CUDA, CUDA's managed memory, ROCm.
_STORED = frozenset(np.dtype(name) for name in ("f2", "f4", "f8", "i1", "u1"))
_WIDER = {"b1": "u1", "i2": "f4", "u2": "f4", "i4": "f8", "u4": "f8"}
_CONVERTED = ("bool", "int16", "uint16", "int32", "uint32", "int64", "uint64")
_JAX = ("jax", "jaxlib")


@functools.cache
def _library_of(kind: type) -> str:
    names = [base.__module__.partition(".")[0] for base in kind.__mro__]
    return next((name for name in names if name in ("torch", "cupy", *_JAX)), names[0])


def _library(array: object) -> str:
    """The library that defines the array's class, or the known one from which that derives."""
    return _library_of(type(array))  # type: ignore[arg-type]


def _jax_has_64_bits() -> bool:
    return bool(importlib.import_module("jax").config.jax_enable_x64)


def _is_foreign(array: object) -> bool:
    # Arrow's arrays all have the method, but it raises for lists.
    return (
        hasattr(array, "__dlpack_device__")
        and not isinstance(array, np.ndarray)
        and _library(array) != "pyarrow"
    )


def _is_torch_on_gpu(array: ArrayLike) -> bool:
    """PyTorch's own DLPack methods take as long as a small search, so these take a shorter way."""
    return _library(array) == "torch" and getattr(array, "is_cuda", False)


def on_gpu(array: ArrayLike) -> bool:
    if _is_torch_on_gpu(array):
        return True
    return _is_foreign(array) and array.__dlpack_device__()[0] not in (CPU, *_PINNED)


def _detached(array: ArrayLike) -> ArrayLike:
    return array.detach() if getattr(array, "requires_grad", False) else array


def _from_gpu(array: ArrayLike) -> _core.Array:
    if _is_torch_on_gpu(array) and not (array.is_sparse or array.is_neg()):
        torch, number = importlib.import_module("torch"), array.get_device()
        stream_on(number)
        torch.cuda.current_stream(number).synchronize()
        return _core.Array(torch.utils.dlpack.to_dlpack(array), _core.device_type)
    kind, number = array.__dlpack_device__()
    stream = stream_on(int(number))
    if _GPU_OF.get(int(kind)) != _core.device_type:
        raise ValueError(f"this build of Kith cannot read DLPack's device type {int(kind)}.")
    try:
        # The producer makes this stream wait for the work that it has queued.
        return _core.Array(_detached(array).__dlpack__(stream=stream), _core.device_type)
    except BufferError as error:
        raise ValueError(f"an array cannot be shared through DLPack: {error}") from error


def _check_lengths(lengths: NDArray[Any], name: str) -> None:
    """The length of a missing row is negative."""
    if lengths.min() < 0:
        raise ValueError(f"row {lengths.argmin()} of the {name} is missing. Drop or fill it.")
    if (odd := np.flatnonzero(lengths != lengths[0])).size:
        raise ValueError(
            f"row {odd[0]} of the {name} has {lengths[odd[0]]} values, but row 0 has "
            f"{lengths[0]}. Give rows of one length."
        )


def _is_arrow_list(array: ArrayLike) -> bool:
    return _library(array) == "pyarrow" and "list<" in str(getattr(array, "type", ""))


def _from_arrow(column: ArrayLike, name: str) -> NDArray[Any]:
    """A column of lists as a matrix, which shares its memory if it is in one chunk."""
    compute = importlib.import_module("pyarrow.compute")
    flat = np.asarray(compute.list_flatten(column))  # A missing value becomes a NaN.
    if len(column) == 0:
        return flat.reshape(0, getattr(column.type, "list_size", 0))
    _check_lengths(np.asarray(compute.list_value_length(column).fill_null(-1)), name)
    return flat.reshape(len(column), -1)


def _from_rows(rows: NDArray[Any], name: str) -> NDArray[Any]:
    """Stacks an array of arrays, which is how pandas and Polars give a column of lists."""
    is_row = [isinstance(row, list | tuple) or np.ndim(row) > 0 for row in rows]
    if not any(is_row):
        return rows
    lengths = [len(row) if present else -1 for row, present in zip(rows, is_row, strict=True)]
    _check_lengths(np.array(lengths), name)
    return np.array(rows.tolist())


def _is_bfloat16(array: ArrayLike) -> bool:
    dtype = getattr(array, "dtype", None)
    if isinstance(dtype, np.dtype):  # Its text takes as long as a small search.
        return dtype.type.__name__ == "bfloat16"
    return _library(array) == "torch" and str(dtype) == "torch.bfloat16"


def _bfloat16_on_host(array: ArrayLike) -> NDArray[np.uint16]:
    """The bits of an array of PyTorch's, or of the type that ml_dtypes adds to NumPy."""
    if _library(array) == "torch":
        array = array.detach().view(importlib.import_module("torch").int16).cpu()
    return np.asarray(array).view(np.uint16)


def _widened(bits: NDArray[np.uint16]) -> NDArray[np.float32]:
    return np.asarray(bits.astype(np.uint32) << np.uint32(16)).view(np.float32)


def to_numpy(array: ArrayLike, name: str) -> NDArray[Any]:
    """Copies only what is on a GPU or is not an array, and bfloat16, which becomes float32."""
    if _is_bfloat16(array):
        return _widened(_bfloat16_on_host(array))
    if type(array) is np.ndarray:
        return array
    if on_gpu(array):
        return _from_gpu(array).numpy()
    if _is_arrow_list(array):
        return _from_arrow(array, name)
    if np.ma.is_masked(array):
        raise ValueError(f"the {name} have masked values. Fill them, or drop their rows.")
    if hasattr(array, "toarray"):
        raise ValueError(f"the {name} are sparse. Make them dense with toarray().")
    try:
        if _is_foreign(array) and not hasattr(array, "__array__"):
            return np.from_dlpack(array)
        return np.asarray(_detached(array))
    except (BufferError, RuntimeError, TypeError) as error:
        raise ValueError(f"the {name} cannot be read as an array: {error}") from error


def _exactly(array: NDArray[Any], dtype: DTypeLike, name: str) -> NDArray[Any]:
    """Converts numbers, unless one would change."""
    if array.dtype == dtype:
        return array
    if array.dtype.kind not in "biuf":
        raise ValueError(f"the {name} are of type {array.dtype}. Give real numbers.")
    with np.errstate(all="ignore"):
        converted = array.astype(dtype)
        changed = (converted.astype(array.dtype) != array) | ((converted < 0) != (array < 0))
    if converted.dtype.kind == "f":
        changed &= array == array  # A NaN is left for the library to report.
    if changed.any():
        raise ValueError(
            f"the {name} hold {array[changed].flat[0]}, which {converted.dtype} cannot represent. "
            "Convert them yourself if rounding is acceptable."
        )
    return converted


def _from_host(array: NDArray[Any]) -> _core.Array:
    return _core.Array(array if array.flags.aligned else array.copy(), CPU)


def _stored_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    native = dtype.newbyteorder("=")
    return native if native in _STORED else np.dtype(_WIDER.get(native.str[1:], "f8"))


def _converted_on_gpu(array: ArrayLike) -> ArrayLike:
    """Integers and booleans in a type that Kith stores, converted by their own library.

    Where that may round them, they go to the host, whose conversion is checked.
    """
    name = str(getattr(array, "dtype", "")).rpartition(".")[2]
    if name not in _CONVERTED:
        return array
    library, wider = _library(array), _stored_type(np.dtype(name)).name
    if library == "torch":
        converted = array.to(getattr(importlib.import_module("torch"), wider))
    elif library == "cupy" or (library in _JAX and (wider != "float64" or _jax_has_64_bits())):
        converted = array.astype(wider)
    else:
        return to_numpy(array, "points")
    large = name.endswith("64") and 0 not in array.shape and abs(converted).max() >= 2.0**53
    return to_numpy(array, "points") if large else converted


def _shape_error(given: ArrayLike, shape: tuple[int, ...], name: str) -> ValueError:
    if not shape:
        return ValueError(
            f"the {name} are of type {type(given).__name__}. Give an array with a row for each "
            "point."
        )
    advice = (
        "Use reshape(1, -1) for one point, or reshape(-1, 1) for points of one column."
        if len(shape) == 1
        else f"To make a point of each item, use reshape({shape[0]}, -1)."
    )
    return ValueError(
        f"the {name} have the shape {shape}, but must have a row for each point. {advice}"
    )


def points(given: ArrayLike, name: str) -> _core.Array:
    """Shares the memory of any array of a type that Kith stores."""
    if type(given) is np.ndarray and given.ndim == 2 and given.dtype in _STORED:
        return _from_host(given)
    if isinstance(given, _core.Array):
        return given
    array = _converted_on_gpu(given) if on_gpu(given) else given
    stays = on_gpu(array)
    if not stays and _is_bfloat16(array) and array.ndim == 2:
        return from_bits(_bfloat16_on_host(array))
    if not stays:
        array = to_numpy(array, name)
        if array.dtype not in _STORED and array.ndim > 0:
            if array.dtype == object and array.ndim == 1:
                array = _from_rows(array, name)
            array = _exactly(array, _stored_type(array.dtype), name)
    if len(array.shape) != 2:
        raise _shape_error(given, tuple(array.shape), name)
    if stays:
        shared = _from_gpu(array)
        shared.check_points()
        return shared
    return _from_host(array)


def from_bits(bits: NDArray[np.uint16]) -> _core.Array:
    return _from_host(bits).as_bfloat16()


def joined(parts: Sequence[_core.Array]) -> _core.Array:
    """The rows of all, on the host, in a type that holds them exactly."""
    if all(part.is_bfloat16 for part in parts):
        return from_bits(np.concatenate([part.as_bits().numpy() for part in parts]))
    rows = [
        _widened(part.as_bits().numpy()) if part.is_bfloat16 else part.numpy() for part in parts
    ]
    return points(np.concatenate(rows), "references")


def values(array: ArrayLike, name: str, *dtypes: str) -> _core.Array:
    """A vector or matrix of one of these types. Any other is converted to the first."""
    if on_gpu(array) and str(getattr(array, "dtype", "")).endswith(dtypes):
        return _from_gpu(array)
    host = to_numpy(array, name)
    return _from_host(host if str(host.dtype) in dtypes else _exactly(host, dtypes[0], name))


def vector(array: ArrayLike, name: str, dtype: DTypeLike) -> NDArray[Any]:
    """Contiguous numbers on the host."""
    host = to_numpy(array, name)
    if host.ndim > 1:
        raise ValueError(f"the {name} have the shape {host.shape}, but must be a flat list.")
    return np.require(_exactly(host.reshape(-1), dtype, name), requirements=("C", "A"))


def radii_of(given: ArrayLike) -> tuple[NDArray[np.float64], bool]:
    """The radii, and whether they are stored as float32."""
    if isinstance(given, float):
        return np.array([given]), False
    radii = to_numpy(given, "radii")
    return vector(radii, "radii", np.float64), radii.dtype.kind == "f" and radii.itemsize == 4


def whole(number: SupportsIndex, name: str, least: int = 0) -> int:
    try:
        value = operator.index(number)
    except TypeError:
        raise ValueError(f"{name} is {number!r}, but it must be a whole number.") from None
    if value < least:
        raise ValueError(f"{name} is {value}, but it must be at least {least}.")
    if value >> 63:
        raise ValueError(f"{name} is {value}, which is too large.")
    return value


def choice(word: str, name: str, words: Sequence[str]) -> int:
    """The number of the enumerator that a word names."""
    if word not in words:
        raise ValueError(f"{name} is {word!r}. Choose from {', '.join(words)}.")
    return words.index(word)


class ToJax:
    def __init__(self, gpu: bool) -> None:
        self._jax = importlib.import_module("jax")
        self._on_gpu = gpu

    def __call__(self, result: _core.Array | _core.Triples) -> ArrayLike:
        if self._on_gpu:
            return self._jax.numpy.from_dlpack(result)
        return self._jax.device_put(result.numpy(), self._jax.devices("cpu")[0])

    def check_holds(self, largest: int) -> None:
        if largest >> 31 and not _jax_has_64_bits():
            raise ValueError(f"JAX would cut {largest} to 32 bits. Switch jax_enable_x64 on.")


def _as_numpy(result: _core.Array | _core.Triples) -> NDArray[Any]:
    """The bindings give 64-bit integers as longlong, which pandas does not take for int64."""
    array = result.numpy()
    return array.view(np.int64) if array.dtype.char == "q" else array


def converter_for(array: ArrayLike) -> Converter:
    """Turns results into arrays of this one's library and device, and keeps no hold on it."""
    if type(array) is np.ndarray or not _is_foreign(array):
        return _as_numpy
    library, gpu = _library(array), on_gpu(array)
    if library in _JAX:
        return ToJax(gpu)
    if library in ("torch", "cupy"):
        take = importlib.import_module(library).from_dlpack
    elif hasattr(array, "__array_namespace__"):
        take = array.__array_namespace__().from_dlpack
    else:
        return (lambda result: result) if gpu else _as_numpy
    if gpu and library == "torch":
        return lambda result: take(result.__dlpack__())
    return lambda result: take(result if gpu else result.numpy())
