"""A distributional thesaurus: each target's nearest entries by exact sparse cosines, whatever its sentence.

A common word has so many contexts that its cosines take milliseconds, and most uses are of common words.
So the neighbourhoods of those are stored, and any other is worked out when it is asked for.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dctx.counts.tally import stable_hashes
from dctx.lexicon.contexts import Kind, context_hash
from dctx.lexicon.entries import Entries
from dctx.lexicon.mapped import each_pos
from dctx.lexicon.rows import products, weighted_sums
from dctx.lexicon.spaces import SparseSpace, Subspace
from dctx.lexicon.store import LEXICON_TABLES, Lexicon, load_lexicon
from dctx.linguistics.inventory import SYMMETRIC_RELATION
from dctx.models.eligibility import RIVALS_OF_A_WORD, Eligibility
from dctx.models.evidence.base import SHORTLIST, Evidence, Features
from dctx.models.evidence.counts import entry_traits, expected_pairs, log_cosines, shrunk_pmi
from dctx.runtime.arrays import normalised, top_k
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

SUBSPACES = (Subspace.DEPENDENCIES, Subspace.RAREST_DEPENDENCIES, Subspace.ADJACENT_WORDS, Subspace.PHRASES)
NEAR_WORDS, FAMILY = 500, 100
DENSE_WEIGHT, FREQUENCY_WEIGHT = 0.7, 0.04
"""These weigh the dense cosine and the log frequency in drawing a shortlist. The sparse cosine weighs 1."""
FIXED_PAIR_PMI = 2
MOST_STORED, FEWEST_USES_TO_STORE = 4_000, 50
TARGETS_AT_ONCE = 256


class Neighbourhood(NamedTuple):
    """What is near one target. For several targets, each array has one more axis in front."""

    near_words: np.ndarray
    """The single words that are nearest in the use space, nearest first. The target is among them."""
    near_cosines: np.ndarray
    best_cosines: np.ndarray
    """The highest cosine of any other single word: over dependencies, and in the use space."""
    shortlist: np.ndarray
    """The eligible words, and then the eligible terms, padded with -1."""
    sparse_cosines: np.ndarray
    """(subspaces, shortlist)"""


class Thesaurus(Evidence):
    """Compares candidates with the target in many ways, and draws the shortlist from the target alone."""

    def shortlists(self) -> np.ndarray:
        return self.neighbourhoods.shortlist

    def features(self, candidates: np.ndarray) -> Features:
        lexicon, targets, near = self.lexicon, self.batch.targets, self.neighbourhoods
        entries, (vectors, topics, *_) = lexicon.entries, lexicon.embedding
        dependencies, rare, adjacent, phrases = self._sparse_cosines(candidates)
        closeness = _closeness(
            dependencies, products(vectors, candidates, vectors[targets]), near.best_cosines
        )
        family = weighted_sums(vectors, near.near_words[:, :FAMILY], self.near_weights(FAMILY))
        endings = entry_traits(lexicon.snapshot, lexicon.pos).ending
        coordination, counts = self._coordination(candidates), entries.counts[candidates]
        in_one_window = self._counts_with_target(Kind.WINDOW, candidates)
        features = {
            "near the best": closeness * (candidates != targets[:, None]),
            "same family": products(vectors, candidates, normalised(family)),
            "same topic": products(topics, candidates, topics[targets]),
            "shared dependencies": dependencies,
            "shared rare dependencies": log_cosines(rare),
            "shared adjacent words": log_cosines(adjacent),
            "shared phrases": log_cosines(phrases),
            "same ending": endings[candidates] == endings[targets, None],
            "coordination": coordination,
            "fixed pair": (coordination - FIXED_PAIR_PMI).clip(0),
            "seen together": np.log1p(
                1000 * in_one_window / np.sqrt(counts) / np.sqrt(entries.counts[targets, None])
            ),
            "rarity": 1 / np.sqrt(counts),
            "part of speech": np.log(counts / entries.in_any_part[candidates]),
        }
        return self.batch.of_known_targets(features)

    def near_weights(self, most: int) -> np.ndarray:
        """Weigh so many of each target's nearest words, by nearness and reliability, to a sum of 1."""
        words, cosines = self.neighbourhoods.near_words[:, :most], self.neighbourhoods.near_cosines[:, :most]
        is_other = words != self.batch.targets[:, None]
        return normalised(np.exp(4 * cosines) * self.lexicon.entries.reliability[words] * is_other, 1)

    @cached_property
    def neighbourhoods(self) -> Neighbourhood:
        """Those of the batch's targets, with a row for each use."""
        lexicon, size = self.lexicon, max(SHORTLIST, self.batch.top)
        targets, found = self.batch.targets.clip(0), {}
        if size == SHORTLIST and LEXICON_TABLES.name in lexicon.snapshot:
            stored = common_neighbourhoods(lexicon.snapshot, lexicon.pos)
            common = np.unique(targets[targets < len(stored.shortlist)]).tolist()
            found = {target: Neighbourhood(*(field[target] for field in stored)) for target in common}
        others = np.setdiff1d(targets, list(found))
        found.update(zip(others.tolist(), _neighbourhoods(lexicon, others, size), strict=True))
        return _stacked([found[target] for target in targets.tolist()])

    def _sparse_cosines(self, candidates: np.ndarray) -> np.ndarray:
        """Return (subspaces, uses, candidates). Those of the shortlists are known already."""
        if np.array_equal(candidates, self.neighbourhoods.shortlist.clip(0)):
            return self.neighbourhoods.sparse_cosines.swapaxes(0, 1)
        snapshot, pos, targets = self.lexicon.snapshot, self.lexicon.pos, self.batch.targets.clip(0).tolist()
        by_use = [
            _cosines_with(snapshot, pos, target, len(targets) == 1)[:, own]
            for target, own in zip(targets, candidates, strict=True)
        ]
        return np.stack(by_use, axis=1)

    def _coordination(self, candidates: np.ndarray) -> np.ndarray:
        """Return the PMI of being conjoined with the target."""
        entries, relations = self.lexicon.entries, self.lexicon.table(Kind.RELATION)
        [row] = relations.rows(context_hash(stable_hashes([SYMMETRIC_RELATION])))
        totals = relations.counts[row : row + 1].toarray()[0] if row >= 0 else np.zeros(len(entries))
        conjoined = self._counts_with_target(Kind.DEPENDENCY, candidates, SYMMETRIC_RELATION)
        expected = expected_pairs(totals, entries.words, self.batch.targets, candidates)
        return shrunk_pmi(conjoined, expected, self.lexicon.table(Kind.DEPENDENCY).floor)

    def _counts_with_target(self, kind: Kind, candidates: np.ndarray, relation: str = "") -> np.ndarray:
        """Count how often each candidate has the target as its context, perhaps in one relation."""
        table, names, targets = self.lexicon.table(kind), self.lexicon.hashes, self.batch.targets

        def as_contexts(words: np.ndarray) -> np.ndarray:
            return (
                context_hash(stable_hashes([relation]), names[words])
                if relation
                else context_hash(names[words])
            )

        counts = table.counts_at(as_contexts(targets), candidates)
        # A term is never a context, so count how often it has each candidate as one.
        for use in np.flatnonzero(targets >= self.lexicon.entries.words):
            term = np.full((candidates.shape[1], 1), targets[use])
            counts[use] = table.counts_at(as_contexts(candidates[use]), term)[:, 0]
        return counts


@LEXICON_TABLES.table(each_pos)
def common_neighbourhoods(snapshot: Snapshot, pos: str) -> Neighbourhood:
    """Find those of the commonest words, which are the first entries."""
    lexicon = load_lexicon(snapshot, pos)
    common = np.count_nonzero(lexicon.entries.counts[: lexicon.entries.words] >= FEWEST_USES_TO_STORE)
    return _stacked(list(_neighbourhoods(lexicon, np.arange(np.clip(common, 1, MOST_STORED)), SHORTLIST)))


def _neighbourhoods(lexicon: Lexicon, targets: np.ndarray, size: int) -> Iterator[Neighbourhood]:
    entries, vectors, eligibility = lexicon.entries, lexicon.embedding.vectors, Eligibility(lexicon)
    for start in range(0, len(targets), TARGETS_AT_ONCE):
        some = targets[start : start + TARGETS_AT_ONCE]
        cosines = vectors[some] @ vectors.T, _sparse_cosines_of(lexicon, some)
        for target, dense, sparse in zip(some.tolist(), *cosines, strict=True):
            best = np.array([_best_other(each, target, entries) for each in (sparse[0], dense)])
            closeness = _closeness(sparse[0], dense, best)
            closeness[target] = 0
            shortlist = _shortlist(lexicon, eligibility, target, closeness, size)
            near = top_k(dense[: entries.words], NEAR_WORDS)
            yield Neighbourhood(near, dense[near], best, shortlist, sparse[:, shortlist])


def _shortlist(
    lexicon: Lexicon, eligibility: Eligibility, target: int, closeness: np.ndarray, size: int
) -> np.ndarray:
    """Pick the `size` closest eligible words, and the terms that are among the closest entries of all."""
    words, is_possible = lexicon.entries.words, eligibility.is_lemma & (closeness > 0)
    scores = np.where(is_possible, closeness + FREQUENCY_WEIGHT * lexicon.log_frequency, -np.inf)
    best_words = top_k(scores[:words], 2 * size)
    best_words = eligibility.words_for(target, best_words[is_possible[best_words]])[:size]
    rivals = top_k(scores, size if target >= words else RIVALS_OF_A_WORD)
    terms = [
        term
        for term in rivals[(rivals >= words) & is_possible[rivals]].tolist()
        if eligibility.allows_term(term, target, np.flatnonzero(closeness >= closeness[term]))
    ]
    return np.array([*best_words, *terms], np.int64)


def _sparse_cosines_of(lexicon: Lexicon, targets: np.ndarray) -> Iterator[np.ndarray]:
    """Give `_cosines_with` for each target. Common words share most contexts, so many go side by side."""
    if len(targets) < TARGETS_AT_ONCE or targets[-1] >= MOST_STORED:
        is_only = len(targets) == 1
        return (_cosines_with(lexicon.snapshot, lexicon.pos, target, is_only) for target in targets.tolist())
    by_subspace = [SparseSpace(lexicon, subspace).cosines_of_many(targets) for subspace in SUBSPACES]
    return map(np.array, zip(*by_subspace, strict=True))


@kept(16)
def _cosines_with(snapshot: Snapshot, pos: str, target: int, is_only: bool) -> np.ndarray:
    """Return the target's cosine with every entry in each of `SUBSPACES`."""
    lexicon = load_lexicon(snapshot, pos)
    return np.array([SparseSpace(lexicon, subspace).cosines(target, is_only) for subspace in SUBSPACES])


def _best_other(cosines: np.ndarray, target: int, entries: Entries) -> np.floating:
    words = cosines[: entries.words]
    return max(words[:target].max(initial=1e-9), words[target + 1 :].max(initial=1e-9))


def _closeness(sparse: np.ndarray, dense: np.ndarray, best: np.ndarray) -> np.ndarray:
    """Add up the two cosines, each as a share of the best."""
    return np.asarray(sparse / best[..., :1] + DENSE_WEIGHT * dense / best[..., 1:])


def _stacked(each: list[Neighbourhood]) -> Neighbourhood:
    """Join the neighbourhoods of several targets, and pad their shortlists to one width."""
    near_words, near_cosines, best_cosines, shortlists, sparse_cosines = zip(*each, strict=True)
    width = max(1, *map(len, shortlists))
    entries, cosines = (
        np.full((len(each), width), -1),
        np.zeros((len(each), len(SUBSPACES), width), np.float32),
    )
    for row, (own_entries, own_cosines) in enumerate(zip(shortlists, sparse_cosines, strict=True)):
        entries[row, : len(own_entries)], cosines[row, :, : len(own_entries)] = own_entries, own_cosines
    return Neighbourhood(
        np.array(near_words), np.array(near_cosines), np.array(best_cosines), entries, cosines
    )
