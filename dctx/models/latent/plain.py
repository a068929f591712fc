"""The baseline that ignores context: the cosine of dependency vectors."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_array

from dctx.lexicon.rows import sparse_row
from dctx.linguistics.occurrence import Occurrence
from dctx.models.base import Model, ModelSpec, Substitute, best_of
from dctx.models.latent.vectors import word_vectors
from dctx.workspace.snapshot import Snapshot


class DependencyVectors(Model):
    def __init__(self, snapshot: Snapshot, pos: str) -> None:
        super().__init__(snapshot, pos)
        self.vectors = word_vectors(snapshot, pos)

    def knows(self, word: str) -> bool:
        return super().knows(word) and self.vectors.norms[self.counts.words.index[word]] > 0

    def score(self, occurrence: Occurrence, candidates: Sequence[str]) -> np.ndarray:
        features, values = self._in_context([occurrence])
        return self.vectors.cosines(features, values[0], self.counts.words.rows(candidates))

    def substitutes(self, occurrences: Sequence[Occurrence], top: int) -> list[list[Substitute]]:
        places_of_word = defaultdict(list)
        for place, occurrence in enumerate(occurrences):
            places_of_word[occurrence.word].append(place)
        found = {}
        by_word = [[occurrences[place] for place in places] for places in places_of_word.values()]
        vectors = self._each_in_context(by_word)
        for (word, places), (features, values) in zip(places_of_word.items(), vectors, strict=True):
            cosines = self.vectors.search(features, values, is_only=len(occurrences) == 1)
            for place, scores in zip(places, cosines, strict=True):
                found[place] = best_of(self.counts.common_words, scores, top, word)
        return [found[place] for place in range(len(occurrences))]

    def vector(self, occurrence: Occurrence) -> csr_array:
        features, values = self._in_context([occurrence])
        return sparse_row(features, values[0] / values[0].sum(), len(self.counts.features))

    def _each_in_context(
        self, by_word: Sequence[Sequence[Occurrence]]
    ) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        """Do what `_in_context` does for the occurrences of each of several words."""
        return map(self._in_context, by_word)

    def _in_context(self, occurrences: Sequence[Occurrence]) -> tuple[np.ndarray, np.ndarray]:
        """Return the features of one word, and their values in each occurrence, which here are all alike."""
        features, weights = self.vectors.of(self.counts.words.index[occurrences[0].word])
        return features, np.tile(weights, (len(occurrences), 1))


SPECS = [ModelSpec("vector-dep", "Cosine of dependency vectors, without context", DependencyVectors)]
