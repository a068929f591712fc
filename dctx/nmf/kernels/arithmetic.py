"""The arithmetic of a multiplicative update of X in V ~ X Y', in float32.

V is (n, m), X ("own") is (n, width) and Y ("other") is (m, width). The width is the rank, filled up
with columns of zeros to whole vectors. Where the processor has bfloat16, the sparse loop reads copies of
large factors that are rounded to it. All sums, and the factors themselves, stay in float32.
"""

import numpy as np

from dctx.nmf.kernels.tiles import GROUP, TILE, Tiles
from dctx.runtime.arrays import CACHE_LINE, LANES, zeros
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import (
    Lanes,
    broadcast,
    has_bfloat16,
    load,
    multiply_add,
    multiply_add_pairs,
    paired,
    store,
    total,
)
from dctx.runtime.products import in_pairs

FLOOR = np.float32(1e-14)
"""No positive entry of a factor falls below this, so that no product of two is denormal."""
TINY = np.float32(1e-29)
"""The least that anything is divided by."""
OVERSHOOT = np.float32(0.4)
"""An extrapolated step is so much longer than a plain one. From a half on, it would swing for ever."""
REVIVAL = np.float32(0.1)
"""Entries are then held above a falling share of their row's mean, since tiny ones take long to recover."""
ROUNDED_FROM = 128
"""From this rank on bfloat16 pays, and a dot product has enough terms for their rounding to even out."""


def width_for(rank: int) -> int:
    step = 2 * LANES if rank > ROUNDED_FROM - LANES else LANES
    return -(-rank // step) * step


def padded(matrix: np.ndarray) -> np.ndarray:
    """Give the matrix the type, alignment and width that the kernels need, copying it only if it must be."""
    rows, rank = matrix.shape
    suits = matrix.dtype == np.float32 and matrix.flags.carray and matrix.ctypes.data % CACHE_LINE == 0
    if suits and rank == width_for(rank):
        return matrix
    copy = zeros(rows, width_for(rank))
    copy[:, :rank] = matrix
    return copy


def add_numerator(
    tiles: Tiles,
    own: np.ndarray,
    other: np.ndarray,
    numerator: np.ndarray,
    *,
    weight: float = 1.0,
    measure: bool = False,
) -> float:
    """Add (V / X Y') Y to `numerator`, where V is `weight` times the matrix in `tiles`.

    With `measure`, return sum(V log(V / X Y')), which is the costly part of the divergence.
    """
    own, other = padded(own), padded(other)
    if (len(own), len(other)) != tiles.shape or numerator.shape != (len(own), other.shape[1]):
        raise ValueError(f"Factors {own.shape} and {other.shape} do not suit a matrix {tiles.shape}.")
    scale, log_ratio_sum = np.float32(weight), 0.0
    for (top, left), tile in zip(tiles.corners, tiles.dense, strict=True):
        others = other[left : left + TILE]
        ratios = own[top : top + TILE] @ others.T
        _divide_into(tile, scale, ratios)
        numerator[top : top + TILE] += ratios @ others
        if measure:
            log_ratio_sum += _log_ratio_sum(tile[: len(ratios), : len(others)], ratios)
    if len(tiles.rows):
        ratios = np.empty((len(tiles.rows) if measure else 1, GROUP), np.float32)
        if other.shape[1] >= ROUNDED_FROM and has_bfloat16():
            own, other = in_pairs(own, 1), in_pairs(other, 1)
        _add_groups((tiles.rows, tiles.columns, tiles.values), scale, own, other, numerator, ratios)
        if measure:
            log_ratio_sum += _log_ratio_sum(tiles.values, ratios)
    return weight * log_ratio_sum


def _log_ratio_sum(values: np.ndarray, ratios: np.ndarray) -> float:
    np.log(np.maximum(ratios, TINY, out=ratios), out=ratios)
    return float(np.multiply(ratios, values, out=ratios).sum(dtype=np.float64))


@kernel
def _divide_into(tile: np.ndarray, scale: np.float32, estimates: np.ndarray) -> None:
    for row in range(estimates.shape[0]):
        for column in range(estimates.shape[1]):
            estimates[row, column] = scale * tile[row, column] / max(estimates[row, column], TINY)


@kernel
def _add_groups(
    groups: tuple[np.ndarray, np.ndarray, np.ndarray],
    scale: np.float32,
    own: np.ndarray,
    other: np.ndarray,
    numerator: np.ndarray,
    ratios: np.ndarray,
) -> None:
    """Dot, divide and accumulate. `ratios` has a row for each group, or one row to be overwritten.

    One loop takes the dot products of this group and accumulates the last one, whose rows are still
    in the level-1 cache, so arithmetic hides the wait for the new rows. The last group goes round twice.
    Factors that are narrower than the numerator are `in_pairs`.
    """
    rows, columns, values = groups
    zero = broadcast(np.float32(0))
    last_row, last0, last1, last2, last3 = rows[0], columns[0, 0], columns[0, 1], columns[0, 2], columns[0, 3]
    ratio0 = ratio1 = ratio2 = ratio3 = np.float32(0)
    for step in range(len(rows) + 1):
        at = min(step, len(rows) - 1)
        row = rows[at]
        next0, next1, next2, next3 = columns[at, 0], columns[at, 1], columns[at, 2], columns[at, 3]
        dot0 = dot1 = dot2 = dot3 = zero
        if own.shape[1] == numerator.shape[1]:
            for k in range(0, own.shape[1], LANES):
                mine = load(own, row, k)
                dot0 = multiply_add(mine, load(other, next0, k), dot0)
                dot1 = multiply_add(mine, load(other, next1, k), dot1)
                dot2 = multiply_add(mine, load(other, next2, k), dot2)
                dot3 = multiply_add(mine, load(other, next3, k), dot3)
                sums = load(numerator, last_row, k)
                sums = multiply_add(broadcast(ratio0), load(other, last0, k), sums)
                sums = multiply_add(broadcast(ratio1), load(other, last1, k), sums)
                sums = multiply_add(broadcast(ratio2), load(other, last2, k), sums)
                sums = multiply_add(broadcast(ratio3), load(other, last3, k), sums)
                store(numerator, last_row, k, sums)
        else:
            for k in range(0, own.shape[1], LANES):
                mine = load(own, row, k)
                dot0 = multiply_add_pairs(mine, load(other, next0, k), dot0)
                dot1 = multiply_add_pairs(mine, load(other, next1, k), dot1)
                dot2 = multiply_add_pairs(mine, load(other, next2, k), dot2)
                dot3 = multiply_add_pairs(mine, load(other, next3, k), dot3)
                both = load(numerator, last_row, k), load(numerator, last_row, own.shape[1] + k)
                both = _add_to_both(ratio0, load(other, last0, k), both)
                both = _add_to_both(ratio1, load(other, last1, k), both)
                both = _add_to_both(ratio2, load(other, last2, k), both)
                both = _add_to_both(ratio3, load(other, last3, k), both)
                store(numerator, last_row, k, both[0])
                store(numerator, last_row, own.shape[1] + k, both[1])
        out = min(at, len(ratios) - 1)
        ratios[out, 0] = ratio0 = scale * values[at, 0] / max(total(dot0), TINY)
        ratios[out, 1] = ratio1 = scale * values[at, 1] / max(total(dot1), TINY)
        ratios[out, 2] = ratio2 = scale * values[at, 2] / max(total(dot2), TINY)
        ratios[out, 3] = ratio3 = scale * values[at, 3] / max(total(dot3), TINY)
        last_row, last0, last1, last2, last3 = row, next0, next1, next2, next3


@kernel
def _add_to_both(ratio: np.float32, pairs: Lanes, sums: tuple[Lanes, Lanes]) -> tuple[Lanes, Lanes]:
    """Add `ratio` times the first of each pair to one vector of sums, and times the second to the other."""
    weight, zero = broadcast(ratio), broadcast(np.float32(0))
    return (
        multiply_add_pairs(paired(weight, zero), pairs, sums[0]),
        multiply_add_pairs(paired(zero, weight), pairs, sums[1]),
    )


@kernel
def multiply_into(own: np.ndarray, scales: np.ndarray, numerator: np.ndarray) -> np.ndarray:
    """Turn `numerator` into the new factor, X * numerator * scales, and return its column sums.

    A zero stays a zero; anything else stays at or above the floor.
    """
    sums = np.zeros(own.shape[1])
    for row in range(own.shape[0]):
        for k in range(own.shape[1]):
            value = max(own[row, k] * numerator[row, k] * scales[k], FLOOR)
            numerator[row, k] = value = value if own[row, k] > 0 else np.float32(0)
            sums[k] += value
    return sums


@kernel
def extrapolate_into(
    own: np.ndarray,
    scales: np.ndarray,
    numerator: np.ndarray,
    old: np.ndarray,
    momentum: np.float32,
    ahead: np.ndarray,
) -> np.ndarray:
    """Do what `multiply_into` does with longer steps, and carry each entry that rose further, in `ahead`.

    Returns the column sums of both.
    """
    sums, one, zero = np.zeros((2, own.shape[1])), np.float32(1), np.float32(0)
    share = REVIVAL * (one - momentum) ** 2 / np.float32(own.shape[1])
    for row in range(own.shape[0]):
        row_sum = zero
        for k in range(own.shape[1]):
            ratio = numerator[row, k] * scales[k]
            ratio += OVERSHOOT * (ratio - one) * min(ratio, one)
            numerator[row, k] = own[row, k] * ratio
            row_sum += numerator[row, k]
        least = max(share * row_sum, FLOOR)
        for k in range(own.shape[1]):
            numerator[row, k] = value = max(numerator[row, k], least) if own[row, k] > 0 else zero
            ahead[row, k] = further = value + momentum * max(value - old[row, k], zero)
            sums[0, k] += value
            sums[1, k] += further
    return sums
