"""The last step: one task adds up one block of B, or one block each of A and C, over all batches."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dctx.counts.incidence import Band, Incidence
from dctx.counts.kernels import add_windows, compress, count_pairs
from dctx.counts.store import block_file
from dctx.workspace.blocks import read_sparse, write_sparse

MATRICES_OF_AXIS = {"words": ("word_context",), "features": ("feature_word", "feature_context")}
PAIRS_BETWEEN_MERGES = 4_000_000


class BlockTotals(NamedTuple):
    nonzeros: int
    rows: np.ndarray
    columns: np.ndarray


def files_of(band: Band) -> dict[str, str]:
    return {matrix: block_file(band.pos, matrix, band.number) for matrix in MATRICES_OF_AXIS[band.axis]}


def is_counted(incidence: Incidence, band: Band) -> bool:
    return all(incidence.counts.folder.facts(name) is not None for name in files_of(band).values())


def count_band(
    incidence: Incidence, band: Band, sources: int, words: int, contexts: int
) -> dict[str, BlockTotals]:
    """Write the band's blocks unless they are there, and return each one's totals."""
    folder, files, rows = incidence.counts.folder, files_of(band), band.stop - band.start
    if is_counted(incidence, band):
        shapes = {matrix: (rows, words if matrix == "feature_word" else contexts) for matrix in files}
        return {matrix: _totals(read_sparse(folder, name, shapes[matrix])) for matrix, name in files.items()}

    by_context = np.zeros((rows, contexts), np.int64)
    by_word = _PairCounter((rows, words))
    for source in range(sources):
        window, word, row = incidence.read_rows(source, band)
        add_windows(by_context, row, window, *incidence.read_windows(source))
        if band.axis == "features":
            by_word.add(row, word)

    totals = {}
    for matrix, name in files.items():
        block = (
            by_word.total() if matrix == "feature_word" else csr_array(compress(by_context), by_context.shape)
        )
        write_sparse(folder, name, block)
        totals[matrix] = _totals(block)
    return totals


def _totals(block: csr_array) -> BlockTotals:
    return BlockTotals(block.nnz, block.sum(axis=1), block.sum(axis=0))


class _PairCounter:
    """Counts (row, column) pairs in memory that grows with the distinct pairs only."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self._counts = csr_array(shape, dtype=np.int64)
        self._rows: list[np.ndarray] = []
        self._columns: list[np.ndarray] = []

    def add(self, row: np.ndarray, column: np.ndarray) -> None:
        self._rows.append(np.where(column >= 0, row, -1))
        self._columns.append(column)
        if sum(map(len, self._rows)) > PAIRS_BETWEEN_MERGES:
            self.total()

    def total(self) -> csr_array:
        if self._rows:
            shape = self._counts.shape
            arrays = count_pairs(np.concatenate(self._rows), np.concatenate(self._columns), *shape)
            self._counts += csr_array(arrays, shape).tocsc().tocsr()  # the quickest way to sort the columns
            self._rows, self._columns = [], []
        return self._counts
