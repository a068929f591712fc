"""Many weighted sums of a sparse matrix's rows at once. Importing this module loads Numba."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from dctx.counts.kernels import CsrArrays, arrays_of
from dctx.io.batches import batches
from dctx.runtime.arrays import zeros
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import LANES, broadcast, load, multiply_add, store


def sums_of_rows(matrix: csr_array, queries: Iterable[tuple[np.ndarray, np.ndarray]]) -> Iterator[np.ndarray]:
    """Yield `weights @ matrix[rows]` for each query, which is its `rows` and their `weights`.

    `LANES` queries go through the matrix side by side in a vector register, since most share its long rows.
    """
    lanes, is_used = zeros(matrix.shape[0], LANES), np.zeros(matrix.shape[0], bool)
    for some in batches(queries, lambda _: 1, LANES):
        for lane, (rows, weights) in enumerate(some):
            _fill_lane(lanes, is_used, lane, rows, weights)
        sums = zeros(matrix.shape[1], LANES)
        _add_rows_in_lanes(arrays_of(matrix), np.flatnonzero(is_used), lanes, sums)
        is_used[:] = False
        yield from sums.T[: len(some)].copy()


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
    for row in rows:
        values = load(lanes, row, 0)
        store(lanes, row, 0, broadcast(np.float32(0)))
        for entry in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            word = np.uint32(words[entry])
            store(sums, word, 0, multiply_add(broadcast(weights[entry]), values, load(sums, word, 0)))
