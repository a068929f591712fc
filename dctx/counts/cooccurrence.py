"""The last step: one task adds up one block of B, or one block each of A and C, over all batches."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from dctx.counts.incidence import Block, unpacked
from dctx.counts.kernels import add_windows, arrays_of, compress, totals_of
from dctx.counts.matrix import counted_pairs, sum_pairs
from dctx.io.folder import Folder
from dctx.runtime.shuffle import Shuffle

MATRICES_OF_AXIS = {"words": ("word_context",), "features": ("feature_word", "feature_context")}


class BlockTotals(NamedTuple):
    """The number of non-zero cells in a block, and the sums of its rows and of its columns."""

    nonzeros: int
    rows: np.ndarray
    columns: np.ndarray


class _Sums:
    """A dense block of counts by context word. Its cells are kept narrow, so that more stay in the cache."""

    def __init__(self, rows: int, contexts: int) -> None:
        self.cells: np.ndarray = np.zeros((rows, contexts), np.uint16)
        self._row_totals = np.zeros(rows)

    def add(self, row: np.ndarray, window: np.ndarray, starts: np.ndarray, context: np.ndarray) -> None:
        """Add each `window`'s context words to its `row`. `starts` and `context` list them, as in CSR."""
        self._row_totals += np.bincount(row, np.diff(starts).take(window), len(self.cells))
        holds_any_cell = np.min_scalar_type(int(self._row_totals.max()))
        self.cells = self.cells.astype(np.promote_types(self.cells.dtype, holds_any_cell), copy=False)
        add_windows(self.cells, row, window, starts, context)


def matrices_of(block: Block) -> list[str]:
    """Name the matrices that have this block of rows."""
    return [f"{block.pos}/{matrix}" for matrix in MATRICES_OF_AXIS[block.axis]]


def count_block(
    out: Folder, block: Block, sizes: Mapping[str, int], rows: Shuffle, windows: Shuffle, place: int
) -> dict[str, BlockTotals]:
    """Write the block of each of its matrices unless they are there, and return their totals."""
    band, matrices = block.band, matrices_of(block)
    if band.is_written(out, matrices):
        return {matrix: _totals(band.read(out, matrix)) for matrix in matrices}
    by_context = _Sums(band.stop - band.start, sizes["contexts"])

    def pairs() -> Iterator[pa.Table]:
        """Yield the cells of A in each batch, and add the batch's windows to `by_context` on the way."""
        for occurrences, contexts in zip(rows.pieces(place), windows.pieces(0), strict=True):
            row, window, word = (column.to_numpy() for column in occurrences.columns)
            row = row - rows.bounds[place]
            by_context.add(row, window, *unpacked(contexts))
            known = np.flatnonzero(word >= 0) if block.axis == "features" else slice(0)
            yield counted_pairs(row[known] + band.start, word[known])

    feature_word = sum_pairs(pairs(), band, sizes["words"])
    in_windows = csr_array(compress(by_context.cells), by_context.cells.shape)
    blocks = {name: feature_word if name.endswith("_word") else in_windows for name in matrices}
    band.write(out, blocks)
    return {matrix: _totals(counts) for matrix, counts in blocks.items()}


def _totals(block: csr_array) -> BlockTotals:
    return BlockTotals(block.nnz, *totals_of(arrays_of(block), block.shape[1]))
