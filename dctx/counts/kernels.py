"""The inner loops of counting. Arrays only."""

import numpy as np

from dctx.jit import kernel


@kernel
def number_windows(sentence: np.ndarray, document: np.ndarray, size: int) -> np.ndarray:
    """For each token its window: `size` consecutive sentences, or fewer where a document ends."""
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
def look_up(
    starts: np.ndarray, keys: np.ndarray, values: np.ndarray, group: np.ndarray, key: np.ndarray
) -> np.ndarray:
    """The value of each (group, key) in a CSR table with sorted keys, or -1."""
    found = np.full(len(group), -1, np.int32)
    for query in range(len(group)):
        if group[query] < 0 or key[query] < 0:
            continue
        low, size = starts[group[query]], starts[group[query] + 1] - starts[group[query]]
        if size == 0:
            continue
        while size > 1:
            half = size // 2
            low += half * (keys[low + half] <= key[query])  # no branch to mispredict
            size -= half
        if keys[low] == key[query]:
            found[query] = values[low]
    return found


@kernel
def sort_by_row(row: np.ndarray, window: np.ndarray, word: np.ndarray, rows: int) -> np.ndarray:
    """A counting sort of (row, window, word) triples that leaves out those whose row is -1."""
    starts = np.zeros(rows + 1, np.int32)
    for value in row:
        if value >= 0:
            starts[value + 1] += 1
    starts = np.cumsum(starts)
    triples = np.empty((3, starts[-1]), np.int32)
    for entry in range(len(row)):
        if row[entry] >= 0:
            place = starts[row[entry]]
            triples[0, place], triples[1, place], triples[2, place] = row[entry], window[entry], word[entry]
            starts[row[entry]] += 1
    return triples


@kernel
def add_windows(
    counts: np.ndarray, row: np.ndarray, window: np.ndarray, starts: np.ndarray, context: np.ndarray
) -> None:
    """counts += (rows by windows) @ (windows by context words). Sorted rows keep `counts` in cache."""
    for entry in range(len(row)):
        cells = counts[row[entry]]
        for column in context[starts[window[entry]] : starts[window[entry] + 1]]:
            cells[column] += 1


@kernel
def compress(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A dense matrix's CSR arrays, without the temporaries that SciPy's conversion makes."""
    size = np.count_nonzero(counts)
    values, columns = np.empty(size + 1, counts.dtype), np.empty(size + 1, np.int32)
    starts = np.zeros(len(counts) + 1, np.int32)
    filled = 0
    for row in range(counts.shape[0]):
        for column in range(counts.shape[1]):
            values[filled], columns[filled] = counts[row, column], column
            filled += counts[row, column] != 0
        starts[row + 1] = filled
    return values[:size], columns[:size], starts
