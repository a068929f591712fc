"""The terms that need no sentence: how like the target each entry is, and how good a candidate."""

import numpy as np
from scipy.sparse import csr_array

from dctx.models.fused.contexts import Kind, hashed, mixed
from dctx.models.fused.embedding import Embedding, column_lengths
from dctx.models.fused.tables import Entries, Table
from dctx.models.rows import sum_of_rows

Terms = dict[str, np.ndarray]
SPACES = {
    "shared dependencies": (Kind.DEPENDENCY,),
    "shared phrases": (Kind.LEFT_PAIR, Kind.OUTER_PAIR, Kind.RIGHT_PAIR),
    "same topic": (Kind.WINDOW,),
}
HUB_NEIGHBOURS = 10


class SparseSpace:
    """Entries as the columns of some matrices, one above the other."""

    def __init__(self, blocks: list[csr_array]) -> None:
        self._blocks = blocks
        self._lengths = np.sqrt(sum(column_lengths(block) ** 2 for block in blocks))

    def cosines(self, entry: int) -> np.ndarray:
        products = np.zeros(len(self._lengths), np.float32)
        for block in self._blocks:
            cells = np.flatnonzero(block.indices == entry).astype(block.indptr.dtype)
            rows = np.searchsorted(block.indptr, cells, "right") - 1
            products += sum_of_rows(block, rows, block.data[cells])
        return np.asarray(products / self._lengths / self._lengths[entry])


class Likeness:
    def __init__(self, entries: Entries, tables: dict[Kind, Table], embedding: Embedding) -> None:
        self._entries, self._tables, self._vectors = entries, tables, embedding.vectors
        self._spaces = {
            name: SparseSpace([tables[kind].weighted() for kind in kinds]) for name, kinds in SPACES.items()
        }
        self._spaces["same grammar"] = SparseSpace([tables[Kind.RELATION].counts.astype(np.float32).sqrt()])
        self._endings = hashed(name[-2:] for name in entries.names)
        self._own = {
            "frequency": np.log(entries.shares),
            "crowding": embedding.cosines[:, :HUB_NEIGHBOURS].mean(axis=1),
            "burstiness": np.log(entries.counts / entries.passages),
            "part of speech": np.log(entries.counts / entries.in_any_part),
        }

    def terms(self, target: int) -> Terms:
        """Each term's value for every entry."""
        counts = self._entries.counts
        nearby = self._with(target, Kind.WINDOW)
        return {
            "similar use": self._vectors @ self._vectors[target],
            **{name: space.cosines(target) for name, space in self._spaces.items()},
            "same ending": (self._endings == self._endings[target]).astype(np.float32),
            "alternation": self._surprise(target, Kind.ECHO),
            "contrast": self._surprise(target, Kind.CONTRAST),
            "seen together": np.log1p(1000 * nearby / np.sqrt(counts * float(counts[target]))),
            "frequency gap": np.abs(np.log(counts / counts[target])),
            **self._own,
        }

    def _with(self, target: int, kind: Kind) -> np.ndarray:
        """How often each entry has the target as its context."""
        table = self._tables[kind]
        return np.asarray(table.dense(table.rows(mixed(hashed([self._entries.names[target]])))).sum(axis=0))

    def _surprise(self, target: int, kind: Kind) -> np.ndarray:
        """The PMI of the target and each entry in a pattern, shrunk towards 0 where both are rare in it."""
        totals, prior = self._tables[kind].entry_totals + 1.0, self._tables[kind].floor / 2
        expected = totals[target] * totals / totals.sum()
        return np.asarray(np.log((self._with(target, kind) + prior) / (expected + prior)))
