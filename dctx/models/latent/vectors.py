"""Words as weighted rows of A, and cosine search among them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from dctx.counts.store import Counts
from dctx.lexicon.mapped import TableStage, each_pos
from dctx.lexicon.rows import column_lengths, positive, row_of, sum_of_rows
from dctx.workspace.snapshot import Snapshot

VECTOR_TABLES = TableStage("vector_tables", ("counts",))


class WordVectors(NamedTuple):
    """The words' vectors. A query against them is a variant of one: its features, with other values."""

    by_word: csr_array
    norms: np.ndarray
    inverted_index: csr_array
    """For each feature, the common words that have it, with their vectors scaled to length 1."""

    def of(self, row: int) -> tuple[np.ndarray, np.ndarray]:
        """Return a word's features and their weights."""
        return row_of(self.by_word, row)

    def cosines(self, features: np.ndarray, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """Compare one vector with the words in `rows`; NaN for a row of -1 or a word with no features."""
        query = np.zeros(self.by_word.shape[1], np.float32)
        query[features] = _unit(values)
        known = (rows >= 0) & (self.norms[rows] > 0)
        cosines = np.full(len(rows), np.nan)
        cosines[known] = self.by_word[rows[known]] @ query / self.norms[rows[known]]
        return cosines

    def search(self, features: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Compare one vector with every common word; NaN where nothing is shared."""
        return positive(sum_of_rows(self.inverted_index, features, _unit(values), is_only=True))

    def nearest(
        self, by_word: Iterable[tuple[np.ndarray, np.ndarray]], most: int
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield the nearest common words and their cosines, for each row of each word's values."""
        from dctx.lexicon.side_by_side import highest_sums  # a single answer should not load Numba

        queries = ((features, row) for features, values in by_word for row in _unit(values))
        return highest_sums(self.inverted_index, queries, most)


@VECTOR_TABLES.table(each_pos)
def word_vectors(snapshot: Snapshot, pos: str) -> WordVectors:
    stored = Counts(snapshot["counts"], pos)
    by_feature = stored.weighted("feature_word").whole()
    norms, by_word = column_lengths(by_feature, least=0), by_feature.T.tocsr()
    del by_feature  # at billions of tokens, a worker has no room for so many copies
    inverted_index = by_word[: stored.common].T.tocsr()
    inverted_index.data /= norms[inverted_index.indices]
    return WordVectors(by_word, norms, inverted_index)


def _unit(values: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(
        np.einsum("...f,...f", values, values, dtype=np.float64)
    )  # small squares vanish in float32
    return np.asarray(values / np.where(lengths > 0, lengths, 1).astype(np.float32)[..., None], np.float32)
