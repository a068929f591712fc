"""The baseline that ignores context: the cosine of dependency vectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from dctx.lexicon.rows import sparse_row
from dctx.linguistics.occurrence import Occurrence
from dctx.models.base import Model, ModelSpec, Substitute, as_substitutes, best_of
from dctx.models.latent.vectors import word_vectors
from dctx.workspace.snapshot import Snapshot


class DependencyVectors(Model):
    def __init__(self, snapshot: Snapshot, pos: str) -> None:
        super().__init__(snapshot, pos)
        self.vectors = word_vectors(snapshot, pos)

    def knows(self, word: str) -> bool:
        return super().knows(word) and self.vectors.norms[self.counts.words.index[word]] > 0

    def score(self, occurrence: Occurrence, candidates: Sequence[str]) -> np.ndarray:
        return self.vectors.cosines(*self._vector_of(occurrence), self.counts.words.rows(candidates))

    def substitutes(self, occurrences: Sequence[Occurrence], top: int) -> list[list[Substitute]]:
        words, places_of_word = self.counts.common_words, defaultdict(list)
        if len(occurrences) < 2:
            return [
                best_of(words, self.vectors.search(*self._vector_of(one)), top, one.word)
                for one in occurrences
            ]
        for place, occurrence in enumerate(occurrences):
            places_of_word[occurrence.word].append(place)
        by_word = [[occurrences[place] for place in places] for places in places_of_word.values()]
        nearest = self.vectors.nearest(self._in_context(by_word), top + 1)
        found = {
            place: as_substitutes(words, *next(nearest), word)[:top]
            for word, places in places_of_word.items()
            for place in places
        }
        return [found[place] for place in range(len(occurrences))]

    def vector(self, occurrence: Occurrence) -> csr_array:
        features, values = self._vector_of(occurrence)
        return sparse_row(features, values / values.sum(), len(self.counts.features))

    def _vector_of(self, occurrence: Occurrence) -> tuple[np.ndarray, np.ndarray]:
        [(features, [values])] = self._in_context([[occurrence]])
        return features, values

    def _in_context(self, by_word: Sequence[Sequence[Occurrence]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each word's features, and their values in each of its occurrences, which here are alike."""
        for own in by_word:
            features, weights = self.vectors.of(self.counts.words.index[own[0].word])
            yield features, np.tile(weights, (len(own), 1))


SPECS = [ModelSpec("vector-dep", "Cosine of dependency vectors, without context", DependencyVectors)]
