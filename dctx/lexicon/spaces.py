"""Sparse vector spaces, in which an entry is the positive PMI of its contexts, and cosines in them."""

from enum import Enum
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from dctx.lexicon.contexts import Kind
from dctx.lexicon.mapped import each_pos
from dctx.lexicon.rows import column_lengths, row_of, sum_of_rows
from dctx.lexicon.store import LEXICON_TABLES, Lexicon, load_lexicon
from dctx.runtime.arrays import ranges
from dctx.workspace.snapshot import Snapshot

MOST_CELLS_READ = 100_000
"""In a sampled space, an entry keeps only so many contexts that their rows hold about this many cells."""
CELLS_FOR_A_SEEK = 60
"""Going to another row costs as much as reading this many cells."""


class Dimensions(Enum):
    """The kinds of context that make up a space."""

    DEPENDENCIES = (Kind.DEPENDENCY,)
    ADJACENT_WORDS = (Kind.LEFT, Kind.RIGHT)
    PHRASES = (Kind.LEFT_PAIR, Kind.OUTER_PAIR, Kind.RIGHT_PAIR)


class Subspace(Enum):
    """The contexts whose totals lie in a range, and whether a common entry has only a sample of them."""

    DEPENDENCIES = Dimensions.DEPENDENCIES, 0, np.inf, False
    RAREST_DEPENDENCIES = Dimensions.DEPENDENCIES, 0, 100, False
    ADJACENT_WORDS = Dimensions.ADJACENT_WORDS, 0, np.inf, False
    PHRASES = Dimensions.PHRASES, 0, np.inf, False
    SAMPLED_RARE_DEPENDENCIES = Dimensions.DEPENDENCIES, 0, 1_000, True
    SAMPLED_COMMON_DEPENDENCIES = Dimensions.DEPENDENCIES, 1_000, np.inf, True
    SAMPLED_RARE_PHRASES = Dimensions.PHRASES, 0, 1_000, True

    def __init__(self, dimensions: Dimensions, least: float, below: float, is_sampled: bool) -> None:
        self.dimensions, self.least, self.below, self.is_sampled = dimensions, least, below, is_sampled


class EntryVectors(NamedTuple):
    by_entry: csr_array
    """(entries, contexts), with values only in the contexts of one subspace."""
    lengths: np.ndarray
    """The lengths of the vectors before any were sampled."""


class SparseSpace:
    """One subspace of a lexicon."""

    def __init__(self, lexicon: Lexicon, subspace: Subspace) -> None:
        self._by_context = pmi_by_context(lexicon.snapshot, lexicon.pos, subspace.dimensions)
        self._by_entry, self.lengths = pmi_by_entry(lexicon.snapshot, lexicon.pos, subspace)

    def cosines(self, target: int, is_only: bool = False) -> np.ndarray:
        """Return the target's cosine with every entry. `is_only` says that no other target follows."""
        products = sum_of_rows(self._by_context, *row_of(self._by_entry, target), is_only)
        return np.asarray(products / self.lengths / self.lengths[target])

    def cosines_of_many(self, targets: np.ndarray) -> np.ndarray:
        """Give a row of `cosines` for each target, which is quicker for many that share their contexts."""
        from dctx.lexicon.side_by_side import sums_of_rows  # a single answer should not load Numba

        queries = (row_of(self._by_entry, target) for target in targets)
        products = np.array(list(sums_of_rows(self._by_context, queries)))
        return np.asarray(products / self.lengths / self.lengths[targets, None])

    def products(self, targets: np.ndarray, candidates: np.ndarray) -> np.ndarray:
        """Multiply each target with its own row of candidates."""
        found = np.empty(candidates.shape, np.float32)
        for target in np.unique(targets):
            contexts, weights = row_of(self._by_entry, target)
            own = targets == target
            found[own] = sum_of_rows(self._by_context, contexts, weights, len(targets) == 1)[candidates[own]]
        return found


@LEXICON_TABLES.table(each_pos, Dimensions)
def pmi_by_context(snapshot: Snapshot, pos: str, dimensions: Dimensions) -> csr_array:
    lexicon = load_lexicon(snapshot, pos)
    return vstack([lexicon.table(kind).positive_pmi(lexicon.entries) for kind in dimensions.value], "csr")


@LEXICON_TABLES.table(each_pos, Subspace)
def pmi_by_entry(snapshot: Snapshot, pos: str, subspace: Subspace) -> EntryVectors:
    lexicon, by_context = load_lexicon(snapshot, pos), pmi_by_context(snapshot, pos, subspace.dimensions)
    totals = np.concatenate([lexicon.table(kind).totals for kind in subspace.dimensions.value])
    contexts = np.flatnonzero((subspace.least <= totals) & (totals < subspace.below)).astype(np.int32)
    within = by_context[contexts]
    transposed = within.T.tocsr()
    by_entry = csr_array(
        (transposed.data, contexts[transposed.indices], transposed.indptr), by_context.T.shape
    )
    if subspace.is_sampled:
        by_entry = sampled(by_entry, np.diff(by_context.indptr) + CELLS_FOR_A_SEEK)
    return EntryVectors(by_entry, column_lengths(within))


def sampled(by_entry: csr_array, costs: np.ndarray) -> csr_array:
    """Keep every n-th context of each costly entry, n times as heavy. Their order by hash is random."""
    starts, sizes = by_entry.indptr[:-1], np.diff(by_entry.indptr)
    cost_so_far = np.append(0, np.cumsum(costs[by_entry.indices]))
    strides = 1 + np.diff(cost_so_far[by_entry.indptr]) // MOST_CELLS_READ
    kept = -(-sizes // strides)
    stride_of_cell = np.repeat(strides, kept)
    cells = np.repeat(starts, kept) + stride_of_cell * ranges(np.zeros_like(kept), kept)
    weights = (stride_of_cell * by_entry.data[cells]).astype(np.float32)
    return csr_array(
        (weights, by_entry.indices[cells], np.append(0, kept.cumsum()).astype(np.int32)), by_entry.shape
    )
