"""Many weighted sums of a sparse matrix's rows at once. Importing this module loads Numba."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from dctx.counts.kernels import CsrArrays, arrays_of
from dctx.io.batches import batches
from dctx.runtime.arrays import LANES, zeros
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import broadcast, highest, load, multiply_add, prefetch, store

ROWS_AHEAD = 4

Query = tuple[np.ndarray, np.ndarray]
"""A query has some `rows` and their `weights`."""


def sums_of_rows(matrix: csr_array, queries: Iterable[Query]) -> Iterator[np.ndarray]:
    """Yield `weights @ matrix[rows]` for each query."""
    for sums, used in _sums_in_lanes(matrix, queries):
        yield from sums.T[:used].copy()


def highest_sums(
    matrix: csr_array, queries: Iterable[Query], most: int
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the columns and the values of each query's `most` highest sums above 0, best first."""
    for sums, used in _sums_in_lanes(matrix, queries):
        columns, values = _highest_in_lanes(sums, min(most, len(sums)))
        for lane, found in enumerate(np.count_nonzero(values[:used], axis=1).tolist()):
            yield columns[lane, :found], values[lane, :found]


def _sums_in_lanes(matrix: csr_array, queries: Iterable[Query]) -> Iterator[tuple[np.ndarray, int]]:
    """Yield (columns, `LANES`) sums, and how many of the lanes are used.

    So many queries go through the matrix side by side in a vector register, since most share its long rows.
    """
    lanes, is_used = zeros(matrix.shape[0], LANES), np.zeros(matrix.shape[0], bool)
    for some in batches(queries, lambda _: 1, LANES):
        for lane, (rows, weights) in enumerate(some):
            _fill_lane(lanes, is_used, lane, rows, weights)
        sums = zeros(matrix.shape[1], LANES)
        _add_rows_in_lanes(arrays_of(matrix), np.flatnonzero(is_used), lanes, sums)
        is_used[:] = False
        yield sums, len(some)


@kernel
def _fill_lane(
    lanes: np.ndarray, is_used: np.ndarray, lane: int, rows: np.ndarray, weights: np.ndarray
) -> None:
    for place, row in enumerate(rows):
        lanes[np.uint32(row), lane], is_used[np.uint32(row)] = weights[place], True


@kernel
def _add_rows_in_lanes(matrix: CsrArrays, rows: np.ndarray, lanes: np.ndarray, sums: np.ndarray) -> None:
    """Add to `sums`, and leave `lanes` empty."""
    weights, words, starts = matrix
    weight_cells, word_cells = weights.reshape(-1, 1), words.reshape(-1, 1)
    for place, row in enumerate(rows):
        # Most rows are short, so the wait for their first cells would be much of the time.
        coming = rows[min(place + ROWS_AHEAD, len(rows) - 1)]
        for entry in range(starts[coming], min(starts[coming + 1], starts[coming] + 4 * LANES), LANES):
            prefetch(weight_cells, entry)
            prefetch(word_cells, entry)
        values = load(lanes, row, 0)
        store(lanes, row, 0, broadcast(np.float32(0)))
        for entry in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            word = np.uint32(words[entry])
            store(sums, word, 0, multiply_add(broadcast(weights[entry]), values, load(sums, word, 0)))


@kernel
def _highest_in_lanes(sums: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Keep a sorted list for each lane, padded with 0. Most columns enter none, which one test shows."""
    columns, values = np.zeros((LANES, most), np.int32), np.zeros((LANES, most), np.float32)
    lowest, minus_one = np.zeros((1, LANES), np.float32), broadcast(np.float32(-1))
    for column in range(len(sums)):
        if highest(multiply_add(minus_one, load(lowest, 0, 0), load(sums, column, 0))) <= 0:
            continue
        for lane in range(LANES):
            if sums[column, lane] > lowest[0, lane]:
                place = most - 1
                while place > 0 and values[lane, place - 1] < sums[column, lane]:
                    columns[lane, place] = columns[lane, place - 1]
                    values[lane, place] = values[lane, place - 1]
                    place -= 1
                columns[lane, place] = column
                values[lane, place] = sums[column, lane]
                lowest[0, lane] = values[lane, most - 1]
    return columns, values
