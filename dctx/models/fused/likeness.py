"""The terms that need no sentence: how like the target each entry is, and how good a candidate."""

import numpy as np
from scipy.sparse import csr_array

from dctx.corpus.inventory import SYMMETRIC_RELATION
from dctx.models.fused.contexts import Kind
from dctx.models.fused.embedding import Embedding, column_lengths
from dctx.models.fused.tables import Entries, Table
from dctx.models.rows import sum_of_rows

Terms = dict[str, np.ndarray]
RARE_FEATURE_USES = 100
HUB_NEIGHBOURS = 10
FIXED_PAIR_PMI = 2


class SparseSpace:
    """Entries as the columns of some matrices, one above the other."""

    def __init__(self, *blocks: csr_array) -> None:
        self.blocks = blocks
        self._lengths = np.sqrt(sum(column_lengths(block) ** 2 for block in blocks))

    def cosines(self, entry: int) -> np.ndarray:
        products = np.sum([sum_of_rows(block, *column_of(block, entry)) for block in self.blocks], axis=0)
        return np.asarray(products / self._lengths / self._lengths[entry])


def column_of(matrix: csr_array, column: int) -> tuple[np.ndarray, np.ndarray]:
    """A column's rows and values. A scan is quick enough, and saves holding the matrix twice."""
    cells = np.flatnonzero(matrix.indices == column).astype(matrix.indptr.dtype)
    return np.searchsorted(matrix.indptr, cells, "right") - 1, matrix.data[cells]


class Likeness:
    def __init__(self, entries: Entries, tables: dict[Kind, Table], embedding: Embedding) -> None:
        def space(*kinds: Kind) -> SparseSpace:
            return SparseSpace(*(tables[kind].weighted() for kind in kinds))

        self._entries, self._tables, self._embedding = entries, tables, embedding
        self._dependencies = space(Kind.DEPENDENCY)
        [features] = self._dependencies.blocks
        self._feature_sums = features.sum(axis=0).clip(1e-9)
        self._rare = SparseSpace(features[tables[Kind.DEPENDENCY].totals < RARE_FEATURE_USES])
        self._adjacent = space(Kind.LEFT, Kind.RIGHT)
        self._phrases = space(Kind.LEFT_PAIR, Kind.OUTER_PAIR, Kind.RIGHT_PAIR)
        self._topics = space(Kind.WINDOW)
        self._grammar = SparseSpace(tables[Kind.RELATION].counts.astype(np.float32).sqrt())
        self._coordinated = self._seen(Kind.RELATION, SYMMETRIC_RELATION)
        self._own = {
            "frequency": np.log(entries.shares),
            "crowding": embedding.cosines[:, :HUB_NEIGHBOURS].mean(axis=1),
            "burstiness": np.log(entries.counts / entries.passages),
        }

    def terms(self, target: int) -> Terms:
        """Each term's value for every entry, and `promise`, by which a shortlist is drawn up."""
        name, counts = self._entries.names[target], self._entries.counts
        similar = self._embedding.vectors @ self._embedding.vectors[target]
        joined = self._seen(Kind.DEPENDENCY, SYMMETRIC_RELATION, name)
        coordination = _pmi(joined, self._coordinated, target, self._tables[Kind.DEPENDENCY].floor)
        nearby = self._seen(Kind.WINDOW, name)
        return {
            "promise": _relative(self._dependencies.cosines(target), target)
            + 0.7 * _relative(similar, target),
            "similar use": similar,
            "well-known target": similar * np.log(self._entries.shares[target]),
            "mutual neighbour": self._mutuality(target),
            "shared rare dependencies": _damped(self._rare.cosines(target)),
            "shared adjacent words": _damped(self._adjacent.cosines(target)),
            "shared phrases": _damped(self._phrases.cosines(target)),
            "inclusion": self._inclusion(target),
            "same topic": self._topics.cosines(target),
            "same grammar": self._grammar.cosines(target),
            "alternation": self._pattern_pmi(Kind.ECHO, target),
            "contrast": self._pattern_pmi(Kind.CONTRAST, target).clip(0),
            "coordination": coordination,
            "fixed pair": (coordination - FIXED_PAIR_PMI).clip(0),
            "seen together": np.log1p(1000 * nearby / np.sqrt(counts * float(counts[target]))),
            **self._own,
        }

    def _mutuality(self, target: int) -> np.ndarray:
        """0 where the target is no neighbour of the entry, and highest where it is the nearest."""
        neighbours = self._embedding.neighbours
        entries, places = np.divmod(np.flatnonzero(neighbours == target), neighbours.shape[1])
        mutuality = np.zeros(len(neighbours))
        mutuality[entries] = np.log(2 * neighbours.shape[1] / (places + 1))
        return mutuality

    def _inclusion(self, target: int) -> np.ndarray:
        """Weeds and Weir's precision. It is high for a narrower word than the target."""
        [features] = self._dependencies.blocks
        rows, _ = column_of(features, target)
        return np.asarray(sum_of_rows(features, rows, np.ones(len(rows))) / self._feature_sums)

    def _seen(self, kind: Kind, *context: str) -> np.ndarray:
        """How often each entry has this context."""
        table = self._tables[kind]
        return np.asarray(table.dense(table.named(*context)).sum(axis=0))

    def _pattern_pmi(self, kind: Kind, target: int) -> np.ndarray:
        table = self._tables[kind]
        return _pmi(self._seen(kind, self._entries.names[target]), table.entry_totals, target, table.floor)


def _pmi(together: np.ndarray, totals: np.ndarray, target: int, floor: int) -> np.ndarray:
    """Of the target and each entry in a pattern, shrunk towards 0 where both are rare in it."""
    totals, prior = totals + 1.0, floor / 2
    expected = totals[target] * totals / totals.sum()
    return np.asarray(np.log((together + prior) / (expected + prior)))


def _damped(cosines: np.ndarray) -> np.ndarray:
    """Sparse cosines are tiny, and their ratios say more than their differences."""
    return np.asarray(np.log(cosines + 0.01))


def _relative(cosines: np.ndarray, target: int) -> np.ndarray:
    """As shares of the best other entry's."""
    others = np.where(np.arange(len(cosines)) == target, 0, cosines)
    return np.asarray(others / max(others.max(), 1e-9))
