"""The inner loops of counting. Arrays only.

Indices are cast to unsigned in the hottest loops, which spares Numba its check for negative ones.
"""

import numpy as np
from scipy.sparse import csr_array

from dctx.runtime.jit import kernel

CsrArrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def arrays_of(matrix: csr_array) -> CsrArrays:
    """Give a CSR matrix's values, column indices and row offsets, which a kernel can take."""
    return matrix.data, matrix.indices, matrix.indptr


@kernel
def number_windows(sentence: np.ndarray, document: np.ndarray, size: int) -> np.ndarray:
    """Number each token's window: `size` consecutive sentences, or fewer where a document ends."""
    window = np.zeros(len(sentence), np.int32)
    current = filled = 0
    for token in range(1, len(sentence)):
        if sentence[token] != sentence[token - 1]:
            filled += 1
            if filled == size or document[token] != document[token - 1]:
                current += 1
                filled = 0
        window[token] = current
    return window


@kernel
def group_by(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Group positions by key with a stable counting sort, leaving out the key -1.

    Returns `order` and `starts`, such that `order[starts[k] : starts[k + 1]]` are the positions of the key k.
    """
    starts = np.zeros(size + 2, np.uint32)
    for key in keys:
        starts[np.uint32(key + 1)] += 1
    filled = 0
    for slot in range(size + 2):
        starts[slot], filled = filled, filled + starts[slot]
    order = np.empty(len(keys), np.uint32)
    for place in range(len(keys)):
        bucket = np.uint32(keys[place] + 1)
        order[starts[bucket]] = place
        starts[bucket] += 1
    return order[starts[0] :], starts[: size + 1] - starts[0]


@kernel
def look_up(table: CsrArrays, columns: int, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    """Find the value of each (row, column) in a sparse table, or -1. Either index may be -1 itself."""
    values, keys, starts = table
    order, groups = group_by(row, len(starts) - 1)
    found, dense_row = np.full(len(row), -1, np.int32), np.full(columns + 1, -1, np.int32)
    for group in range(len(starts) - 1):
        for entry in range(starts[group], starts[group + 1]):
            dense_row[keys[entry]] = values[entry]
        for entry in range(groups[group], groups[group + 1]):
            found[order[entry]] = dense_row[column[order[entry]]]
        for entry in range(starts[group], starts[group + 1]):
            dense_row[keys[entry]] = -1
    return found


@kernel
def add_windows(
    counts: np.ndarray, row: np.ndarray, window: np.ndarray, starts: np.ndarray, context: np.ndarray
) -> None:
    """Add each window's context words to its row of `counts`. Sorted rows keep `counts` in the cache."""
    for entry in range(len(row)):
        matrix_row, entry_window = np.uint32(row[entry]), np.uint32(window[entry])
        for place in range(starts[entry_window], starts[entry_window + np.uint32(1)]):
            counts[matrix_row, context[np.uint32(place)]] += 1


@kernel
def compress(counts: np.ndarray) -> CsrArrays:
    """Make a dense matrix's CSR arrays, without the temporaries that SciPy's conversion makes."""
    cells = counts.ravel()
    size = 0
    for cell in range(len(cells)):
        size += cells[np.uint64(cell)] != 0
    values, columns = np.empty(size + 1, np.int64), np.empty(size + 1, np.int32)
    starts = np.zeros(len(counts) + 1, np.int32)
    filled = np.uint64(0)
    for row in range(counts.shape[0]):
        for column, count in enumerate(counts[row]):
            values[filled], columns[filled] = count, column
            filled += np.uint64(count != 0)  # no branch to mispredict
        starts[row + 1] = filled
    return values[:size], columns[:size], starts


@kernel
def totals_of(counts: CsrArrays, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Sum the rows and the columns of a sparse matrix, in one pass where SciPy takes several."""
    values, columns, starts = counts
    of_rows, of_columns = np.zeros(len(starts) - 1, np.int64), np.zeros(width, np.int64)
    for row in range(len(of_rows)):
        total = 0
        for entry in range(np.uint32(starts[row]), np.uint32(starts[row + 1])):
            total += values[entry]
            of_columns[np.uint32(columns[entry])] += values[entry]
        of_rows[row] = total
    return of_rows, of_columns
