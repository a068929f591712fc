"""Cosine search for many variants of one word's vector at once. Importing this module loads Numba."""

import numpy as np
from scipy.sparse import csr_array

from dctx.counts.kernels import CsrArrays, arrays_of
from dctx.runtime.arrays import zeros
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import LANES, broadcast, load, multiply_add, store


def sums_of_rows(matrix: csr_array, rows: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return `queries @ matrix[rows]`, with `LANES` queries at a time side by side in a vector register."""
    sums = []
    for some in np.split(queries, range(LANES, len(queries), LANES)):
        lanes, out = zeros(len(rows), LANES), zeros(matrix.shape[1], LANES)
        lanes[:, : len(some)] = some.T
        _add_rows_in_lanes(arrays_of(matrix), rows, lanes, out)
        sums.append(out.T[: len(some)])
    return np.vstack(sums)


@kernel
def _add_rows_in_lanes(matrix: CsrArrays, rows: np.ndarray, lanes: np.ndarray, out: np.ndarray) -> None:
    weights, words, starts = matrix
    for place, row in enumerate(rows):
        values = load(lanes, place, 0)
        for entry in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            word = words[entry]
            store(out, word, 0, multiply_add(broadcast(weights[entry]), values, load(out, word, 0)))
