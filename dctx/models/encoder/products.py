"""Matrix products for training, in bfloat16 where that is quicker. Importing this module loads Numba."""

from functools import cache

import numpy as np

from dctx.runtime.arrays import empty
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import (
    LANES,
    Lanes,
    broadcast,
    has_bfloat16,
    load,
    multiply_add_pairs,
    paired,
    processor,
    repeated,
    store,
)

PANEL = 4 * LANES
"""So many columns of the product are made at once, for four rows. The sixteen sums stay in registers."""

Row = tuple[Lanes, Lanes, Lanes, Lanes]


def product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Multiply two float32 matrices, each of which may be a transpose."""
    has_whole_panels = not any(size % PANEL for size in (*left.shape, right.shape[1]))
    return rounded_product(left, right) if has_whole_panels and _is_quicker() else left @ right


def rounded_product(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Round both matrices to bfloat16, and sum their products in float32. All sizes must be whole panels."""
    result = empty(len(left), right.shape[1])
    _multiply(_in_pairs(left, 1), _in_pairs(right, 0), empty(len(right) // 2, PANEL), result)
    return result


@cache
def _is_quicker() -> bool:
    """Intel's processors with AMX have the instruction, but are reported to run it slower than float32."""
    return has_bfloat16() and "+amx-bf16" not in processor()[1]


def _in_pairs(matrix: np.ndarray, axis: int) -> np.ndarray:
    """Pair the first half of an axis with its second half."""
    if matrix.flags.f_contiguous:
        return _in_pairs(matrix.T, 1 - axis).T
    rows, columns = matrix.shape
    pairs = empty(rows, columns // 2) if axis else empty(rows // 2, columns)
    _pair_halves(np.ascontiguousarray(matrix), pairs)
    return pairs


@kernel
def _pair_halves(matrix: np.ndarray, pairs: np.ndarray) -> None:
    down, across = len(matrix) - len(pairs), matrix.shape[1] - pairs.shape[1]
    for row in range(len(pairs)):
        for at in range(0, pairs.shape[1], LANES):
            store(pairs, row, at, paired(load(matrix, row, at), load(matrix, row + down, at + across)))


@kernel
def _multiply(left: np.ndarray, right: np.ndarray, panel: np.ndarray, result: np.ndarray) -> None:
    zero = broadcast(np.float32(0))
    for start in range(0, result.shape[1], PANEL):
        for k in range(len(panel)):  # side by side, these columns stay in the level-1 cache
            for column in range(PANEL):
                panel[k, column] = right[k, np.uint64(start + column)]
        for top in range(0, len(result), 4):
            first = second = third = fourth = zero, zero, zero, zero
            for k in range(len(panel)):
                first = _add_row(repeated(left, top, k), panel, k, first)
                second = _add_row(repeated(left, top + 1, k), panel, k, second)
                third = _add_row(repeated(left, top + 2, k), panel, k, third)
                fourth = _add_row(repeated(left, top + 3, k), panel, k, fourth)
            _store_row(result, top, start, first)
            _store_row(result, top + 1, start, second)
            _store_row(result, top + 2, start, third)
            _store_row(result, top + 3, start, fourth)


@kernel
def _add_row(weight: Lanes, panel: np.ndarray, k: int, sums: Row) -> Row:
    return (
        multiply_add_pairs(weight, load(panel, k, 0), sums[0]),
        multiply_add_pairs(weight, load(panel, k, LANES), sums[1]),
        multiply_add_pairs(weight, load(panel, k, 2 * LANES), sums[2]),
        multiply_add_pairs(weight, load(panel, k, 3 * LANES), sums[3]),
    )


@kernel
def _store_row(result: np.ndarray, row: int, start: int, sums: Row) -> None:
    store(result, row, start, sums[0])
    store(result, row, start + LANES, sums[1])
    store(result, row, start + 2 * LANES, sums[2])
    store(result, row, start + 3 * LANES, sums[3])
