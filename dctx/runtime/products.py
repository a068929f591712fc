"""Small matrix products, where our own loop is quicker than BLAS. Importing this module loads Numba.

BLAS rearranges both matrices for every product, which takes up to a quarter of the time of one this small,
and it has no bfloat16. The loop needs the 32 registers of AVX-512, so other processors get BLAS after all.
"""

from functools import cache

import numpy as np

from dctx.runtime.arrays import LANES, empty
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import (
    Lanes,
    broadcast,
    has_bfloat16,
    has_feature,
    load,
    multiply_add,
    multiply_add_pairs,
    paired,
    repeated,
    store,
)

PANEL, ROWS = 2 * LANES, 8
"""So many columns and rows of the product are made at once. Their sixteen vectors stay in registers."""
ROUNDED_SIZE = 2 * PANEL
"""Matrices are rounded only if their sizes are multiples of this. Smaller ones would gain nothing."""

Row = tuple[Lanes, Lanes]


class Weights:
    """A float32 matrix by which many others are multiplied, laid out for that once."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._width = matrix.shape[1]
        self._is_in_panels = has_feature("avx512f") and self._width % PANEL == 0
        self._values = _in_panels(matrix) if self._is_in_panels else np.ascontiguousarray(matrix)

    def applied_to(self, rows: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
        """Return `rows @ matrix`, in `out` if that is given."""
        out = empty(len(rows), self._width) if out is None else out
        if self._is_in_panels:
            _multiply(rows, self._values, out, False)
        else:
            np.matmul(rows, self._values, out)
        return out


def rough_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Multiply two float32 matrices, each of which may be a transpose, in bfloat16 if that is quicker."""
    suits = not (len(left) % ROUNDED_SIZE or len(right) % ROUNDED_SIZE or right.shape[1] % ROUNDED_SIZE)
    return rounded_product(left, right) if suits and _rounding_is_quicker() else left @ right


def rounded_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Round both matrices to bfloat16, and sum their products in float32. All sizes must be whole panels."""
    result = empty(len(left), right.shape[1])
    _multiply(in_pairs(left, 1), _in_panels(in_pairs(right, 0)), result, True)
    return result


def in_pairs(matrix: np.ndarray, axis: int) -> np.ndarray:
    """Round a matrix to bfloat16, and pair the first half of an axis with its second half."""
    if matrix.flags.f_contiguous and not matrix.flags.c_contiguous:
        return in_pairs(matrix.T, 1 - axis).T
    rows, columns = matrix.shape
    pairs = empty(rows, columns // 2) if axis else empty(rows // 2, columns)
    _pair_halves(np.ascontiguousarray(matrix), pairs)
    return pairs


@cache
def _rounding_is_quicker() -> bool:
    """Intel's processors with AMX have the instruction, but are reported to run it slower than float32."""
    return has_bfloat16() and not has_feature("amx-bf16")


def _in_panels(matrix: np.ndarray) -> np.ndarray:
    """Cut a matrix into panels of columns and stack them, so that each lies together in the level-1 cache."""
    panels = empty(matrix.size // PANEL, PANEL)
    _copy_panels(matrix, panels)
    return panels


@kernel
def _copy_panels(matrix: np.ndarray, panels: np.ndarray) -> None:
    for panel in range(matrix.shape[1] // PANEL):
        for k in range(len(matrix)):
            for column in range(PANEL):
                row = np.uint64(panel * len(matrix) + k)
                panels[row, column] = matrix[k, np.uint64(panel * PANEL + column)]


@kernel
def _pair_halves(matrix: np.ndarray, pairs: np.ndarray) -> None:
    down, across = len(matrix) - len(pairs), matrix.shape[1] - pairs.shape[1]
    for row in range(len(pairs)):
        for at in range(0, pairs.shape[1], LANES):
            store(pairs, row, at, paired(load(matrix, row, at), load(matrix, row + down, at + across)))


@kernel
def _multiply(left: np.ndarray, panels: np.ndarray, result: np.ndarray, are_pairs: bool) -> None:
    zero, depth = broadcast(np.float32(0)), left.shape[1]
    for start in range(0, result.shape[1], PANEL):
        for top in range(0, len(result), ROWS):
            # At the end of the matrix, the last row is made several times.
            last = len(result) - 1
            rows = top, min(top + 1, last), min(top + 2, last), min(top + 3, last)
            lower = min(top + 4, last), min(top + 5, last), min(top + 6, last), min(top + 7, last)
            sum0 = sum1 = sum2 = sum3 = sum4 = sum5 = sum6 = sum7 = zero, zero
            for k in range(depth):
                at = start // PANEL * depth + k
                right = load(panels, at, 0), load(panels, at, LANES)
                sum0 = _add_row(repeated(left, rows[0], k), right, sum0, are_pairs)
                sum1 = _add_row(repeated(left, rows[1], k), right, sum1, are_pairs)
                sum2 = _add_row(repeated(left, rows[2], k), right, sum2, are_pairs)
                sum3 = _add_row(repeated(left, rows[3], k), right, sum3, are_pairs)
                sum4 = _add_row(repeated(left, lower[0], k), right, sum4, are_pairs)
                sum5 = _add_row(repeated(left, lower[1], k), right, sum5, are_pairs)
                sum6 = _add_row(repeated(left, lower[2], k), right, sum6, are_pairs)
                sum7 = _add_row(repeated(left, lower[3], k), right, sum7, are_pairs)
            _store_rows(result, rows, start, (sum0, sum1, sum2, sum3))
            _store_rows(result, lower, start, (sum4, sum5, sum6, sum7))


@kernel
def _add_row(weight: Lanes, row: Row, sums: Row, are_pairs: bool) -> Row:
    if are_pairs:
        return multiply_add_pairs(weight, row[0], sums[0]), multiply_add_pairs(weight, row[1], sums[1])
    return multiply_add(weight, row[0], sums[0]), multiply_add(weight, row[1], sums[1])


@kernel
def _store_rows(result: np.ndarray, rows: tuple[int, ...], start: int, sums: tuple[Row, ...]) -> None:
    for place in range(len(rows)):
        store(result, rows[place], start, sums[place][0])
        store(result, rows[place], start + LANES, sums[place][1])
