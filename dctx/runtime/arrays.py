"""Aligning matrices, picking the best scores and scaling rows: what every layer does to arrays."""

import numpy as np

CACHE_LINE = 64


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
    skip = -spare.ctypes.data % CACHE_LINE // spare.itemsize
    return spare[skip : skip + rows * width].reshape(rows, width)


def top_k(scores: np.ndarray, most: int | None = None) -> np.ndarray:
    """Give the indices of the highest scores of each row, best first. Ties go by index, and NaN is last."""
    if most is None or most >= scores.shape[-1]:
        return np.argsort(-scores, kind="stable")
    best = np.argpartition(-scores, most - 1)[..., :most]
    order = np.lexsort((best, -np.take_along_axis(scores, best, -1)))
    return np.take_along_axis(best, order, -1)


def normalised(rows: np.ndarray, norm: int = 2) -> np.ndarray:
    """Scale rows to length 1 or, with `norm` 1, to a sum of 1. Zeros stay zeros."""
    sizes = np.linalg.norm(rows, norm, axis=-1, keepdims=True)
    return np.divide(rows, sizes, out=np.zeros_like(rows), where=sizes > 0)


def ranges(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Concatenate the numbers from each start up to its stop."""
    sizes = stops - starts
    return np.asarray(np.arange(sizes.sum()) + np.repeat(stops - sizes.cumsum(), sizes))
