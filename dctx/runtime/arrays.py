"""Laying out matrices, picking the best scores and scaling rows: what every layer does to arrays."""

import numpy as np
import pyarrow as pa

CACHE_LINE = 64
LANES = 16
"""So many float32 values fill a cache line, and a vector of `runtime.lanes`."""


def empty(rows: int, width: int) -> np.ndarray:
    """Make a float32 matrix that starts on a cache line, so that no vector straddles two."""
    return _from_cache_line(np.empty(rows * width + CACHE_LINE, np.float32), rows, width)


def zeros(rows: int, width: int) -> np.ndarray:
    """Make such a matrix, of zeros."""
    return _from_cache_line(np.zeros(rows * width + CACHE_LINE, np.float32), rows, width)


def aligned(matrix: np.ndarray) -> np.ndarray:
    """Copy a matrix into such a one."""
    copy = empty(*matrix.shape)
    copy[:] = matrix
    return copy


def _from_cache_line(spare: np.ndarray, rows: int, width: int) -> np.ndarray:
    address = pa.py_buffer(spare).address  # `spare.ctypes` takes ten times as long
    skip = -address % CACHE_LINE // spare.itemsize
    return spare[skip : skip + rows * width].reshape(rows, width)


def as_binary(matrix: np.ndarray) -> pa.Array:
    """View each row of a matrix as one value, which Arrow can compare and Parquet need not encode."""
    row = pa.binary(matrix.shape[1] * matrix.itemsize)
    return pa.Array.from_buffers(row, len(matrix), [None, pa.py_buffer(np.ascontiguousarray(matrix))])


def from_binary(rows: pa.Array | pa.ChunkedArray, dtype: type) -> np.ndarray:
    """Undo `as_binary`."""
    if isinstance(rows, pa.ChunkedArray):
        rows = rows.chunk(0) if rows.num_chunks == 1 else rows.combine_chunks()
    width = rows.type.byte_width // np.dtype(dtype).itemsize
    values: np.ndarray = np.frombuffer(
        rows.buffers()[1] or b"", dtype, len(rows) * width, rows.offset * rows.type.byte_width
    )
    return values.reshape(-1, width)


def top_k(scores: np.ndarray, most: int | None = None) -> np.ndarray:
    """Give the indices of the highest scores of each row, best first. Ties go by index, and NaN is last."""
    if most is None or most >= scores.shape[-1]:
        return np.argsort(-scores, kind="stable")
    best = np.argpartition(-scores, most - 1)[..., :most]
    order = np.lexsort((best, -np.take_along_axis(scores, best, -1)))
    return np.take_along_axis(best, order, -1)


def normalised(rows: np.ndarray, norm: int = 2) -> np.ndarray:
    """Scale rows to length 1 or, with `norm` 1, to a sum of 1. Zeros stay zeros."""
    sizes = np.abs(rows).sum(-1, keepdims=True) if norm == 1 else np.sqrt(np.vecdot(rows, rows))[..., None]
    return np.asarray(rows / np.where(sizes > 0, sizes, np.inf))


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Concatenate the numbers from each start up to its stop."""
    sizes = stops - starts
    return np.asarray(np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes))
