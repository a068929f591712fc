"""The terms that read the sentence: how well each candidate fits the target's place in it."""

import numpy as np

from dctx.models.fused.contexts import INFLECTED_PLACES, PLACES, Kind
from dctx.models.fused.embedding import Embedding
from dctx.models.fused.likeness import Terms
from dctx.models.fused.tables import Entries, Table
from dctx.models.fused.terms import FIT
from dctx.models.rows import unit

PRIOR_USES = 0.3
"""What an entry's neighbours say of a context weighs as much as this many sightings of its own."""
CHANCE_SHARE = 0.25
NEIGHBOUR_SHARPNESS = 8
NEAR_WORDS = 500
FILLERS = 300


class Seen:
    """Some contexts of one kind, with how often each entry was seen in them."""

    def __init__(self, table: Table, hashes: np.ndarray) -> None:
        rows = table.rows(hashes)
        self.counts, self.totals, self.floor = table.dense(rows), table.totals[rows, None], table.floor

    def __len__(self) -> int:
        return len(self.counts)


class ContextFit:
    def __init__(self, entries: Entries, tables: dict[Kind, Table], embedding: Embedding) -> None:
        self._tables, self._embedding = tables, embedding
        self._shares = entries.shares.astype(np.float32)
        self._reliability = np.sqrt(entries.counts.clip(max=500) / 500).astype(np.float32)
        neighbours = embedding.neighbours
        votes = np.exp(NEIGHBOUR_SHARPNESS * embedding.cosines) * self._reliability[neighbours]
        self._votes = votes / votes.sum(axis=1, keepdims=True)

    def terms(self, contexts: dict[Kind, np.ndarray], target: int, rows: np.ndarray) -> Terms:
        """Each term's value for the entries in `rows`. With no contexts, all are 0."""
        if not contexts:
            return dict.fromkeys(FIT, np.zeros(len(rows)))
        seen = {kind: Seen(self._tables[kind], hashes) for kind, hashes in contexts.items()}
        neighbours, votes = self._embedding.neighbours[rows], self._votes[rows]

        def fit(*kinds: Kind) -> np.ndarray:
            return np.sum([self._pmi(seen[kind], rows, neighbours, votes) for kind in kinds], axis=0)

        fillers = {
            kind: self._fillers(seen[kind], target) for kind in (Kind.DEPENDENCY, Kind.WINDOW, *PLACES)
        }
        anywhere = fillers[Kind.DEPENDENCY] + fillers[Kind.WINDOW] + sum(map(fillers.__getitem__, PLACES)) / 2
        vectors = self._embedding.vectors[rows]
        return {
            "dependency fit": fit(Kind.DEPENDENCY) / np.sqrt(max(1, len(seen[Kind.DEPENDENCY]))),
            "phrase fit": fit(*PLACES),
            "topic fit": fit(Kind.WINDOW) / np.sqrt(max(1, len(seen[Kind.WINDOW]))),
            "inflected fit": fit(*INFLECTED_PLACES),
            "usual fillers": vectors @ self._centroid(fillers[Kind.DEPENDENCY]),
            "sense": self._sense(anywhere, target, rows),
        }

    def _pmi(self, seen: Seen, rows: np.ndarray, neighbours: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """log p(context | entry) / p(context), summed. An entry's neighbours speak where it has no data."""
        ratios = seen.counts / self._shares
        among_neighbours = np.einsum("crn,rn->cr", ratios.take(neighbours, axis=1), votes) / seen.totals
        guess, prior = CHANCE_SHARE + (1 - CHANCE_SHARE) * among_neighbours, PRIOR_USES * seen.floor
        expected = seen.totals * self._shares[rows]
        return np.asarray(np.log((seen.counts[:, rows] + prior) / (expected + prior / guess)).sum(axis=0))

    def _fillers(self, seen: Seen, target: int) -> np.ndarray:
        """A substitute vector: how strongly these contexts call for each entry, the target apart."""
        ratios = seen.counts / (seen.totals.astype(np.float32) * self._shares)
        strengths = np.log(np.maximum(ratios, 1)).sum(axis=0) / np.float32(np.sqrt(max(1, len(seen))))
        strengths[target] = 0
        return np.asarray(strengths)

    def _centroid(self, fillers: np.ndarray) -> np.ndarray:
        weights = fillers * self._reliability
        leaders = largest(weights, FILLERS)
        return unit(weights[leaders] @ self._embedding.vectors[leaders])

    def _sense(self, fillers: np.ndarray, target: int, rows: np.ndarray) -> np.ndarray:
        """Likeness to those of the target's neighbours that the context calls for, against the others."""
        vectors = self._embedding.vectors
        cosines = vectors @ vectors[target]
        near = largest(cosines, NEAR_WORDS)
        weights = np.exp(4 * cosines[near]) * self._reliability[near] * (near != target)
        weights /= max(weights.sum(), 1e-9)
        direction = (weights * (fillers[near] - weights @ fillers[near])) @ vectors[near]
        return np.asarray(vectors[rows] @ direction / (np.linalg.norm(direction) + 0.02))


def largest(values: np.ndarray, most: int) -> np.ndarray:
    """The places of the largest values, in no order."""
    return np.argpartition(-values, min(most, len(values)) - 1)[:most]
