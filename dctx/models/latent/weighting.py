"""Latent vector weighting (Van de Cruys, Poibeau and Korhonen 2011)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property, partial

import numpy as np

from dctx.counts.vocabulary import Vocabulary
from dctx.lexicon.mapped import TableStage, each_pos
from dctx.linguistics.occurrence import Occurrence
from dctx.models.base import ModelSpec
from dctx.models.latent.equations import (
    features_given_context,
    features_given_word_in_context,
    topics_given_context,
)
from dctx.models.latent.plain import DependencyVectors
from dctx.models.settings import ModelSettings
from dctx.nmf.probabilities import Factors
from dctx.nmf.stage import FACTORIZE
from dctx.runtime.arrays import normalised
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

FACTOR_TABLES = TableStage("factor_tables", ("factors",))
Factor = Enum("Factor", ["WORD", "CONTEXT", "FEATURE"])


@FACTOR_TABLES.table(each_pos, Factor)
def factor(snapshot: Snapshot, pos: str, which: Factor) -> np.ndarray:
    return np.asarray(getattr(Factors(snapshot["factors"], pos), which.name.lower()))


@dataclass(frozen=True)
class MappedFactors(Factors):
    """The factors of one part of speech, whose three large matrices are tables."""

    snapshot: Snapshot

    @cached_property
    def word(self) -> np.ndarray:
        return factor(self.snapshot, self.pos, Factor.WORD)

    @cached_property
    def context(self) -> np.ndarray:
        return factor(self.snapshot, self.pos, Factor.CONTEXT)

    @cached_property
    def feature(self) -> np.ndarray:
        return factor(self.snapshot, self.pos, Factor.FEATURE)


@kept(4)
def load_factors(snapshot: Snapshot, pos: str) -> Factors:
    return MappedFactors(snapshot["factors"], pos, snapshot)


class LatentWeighting(DependencyVectors):
    """The context activates latent dimensions, and those say which of the target's features matter."""

    def __init__(self, snapshot: Snapshot, pos: str, mix: float | None = None) -> None:
        """`mix` is the weight of the dependency features, against that of the context words."""
        super().__init__(snapshot, pos)
        self.factors = load_factors(snapshot, pos)
        self.mix = ModelSettings.of(snapshot).mix if mix is None else mix

    def topics(self, occurrences: Sequence[Occurrence]) -> np.ndarray:
        """Return a row of p(z|C) for each, which is all zero where nothing of the context is known."""
        counts, factors = self.counts, self.factors
        topics = np.zeros((len(occurrences), len(factors.topic)), np.float32)
        if self.mix > 0:
            rows = [counts.features.known_rows(each.features) for each in occurrences]
            topics += self.mix * topics_given_context(factors.topics_given_features, rows)
        if self.mix < 1:
            rows = [counts.context_words.known_rows(each.context_words) for each in occurrences]
            topics += (1 - self.mix) * topics_given_context(factors.topics_given_contexts, rows)
        return normalised(topics, 1)

    def uses_context(self, occurrence: Occurrence) -> bool:
        counts, factors = self.counts, self.factors

        def has_data(names: list[str], known: Vocabulary, likelihood: np.ndarray) -> bool:
            return any(likelihood[known.index[name]] @ factors.topic for name in names if name in known)

        return (self.mix > 0 and has_data(occurrence.features, counts.features, factors.feature)) or (
            self.mix < 1 and has_data(occurrence.context_words, counts.context_words, factors.context)
        )

    def known_context(self, occurrence: Occurrence) -> tuple[set[str], set[str]]:
        """Return the features, and the words, that `topics` reads."""
        return (
            {each for each in occurrence.features if self.mix > 0 and each in self.counts.features},
            {each for each in occurrence.context_words if self.mix < 1 and each in self.counts.context_words},
        )

    def _in_context(self, by_word: Sequence[Sequence[Occurrence]]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        plain = [self.vectors.of(self.counts.words.index[own[0].word]) for own in by_word]
        of_all = self.topics([each for own in by_word for each in own])
        topics = np.split(of_all, np.cumsum([len(own) for own in by_word[:-1]], dtype=int))
        # Only a target's own features are needed: any other is multiplied by zero.
        of_contexts = features_given_context(
            topics, self.factors.feature, [features for features, _ in plain]
        )
        for (features, weights), of_context in zip(plain, of_contexts, strict=True):
            yield features, features_given_word_in_context(weights, of_context)


SPECS = [
    ModelSpec(name, f"Latent vector weighting by {source}", partial(LatentWeighting, mix=mix), (FACTORIZE,))
    for name, source, mix in [
        ("nmf-combined", "dependency features and context words", None),
        ("nmf-dep", "dependency features", 1.0),
        ("nmf-context", "context words", 0.0),
    ]
]
