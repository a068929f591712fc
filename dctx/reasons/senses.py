"""A word's latent senses: groups of latent dimensions under which it has the same neighbours."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dctx.models.base import best_of
from dctx.models.latent.weighting import LatentWeighting
from dctx.reasons.topics import NAMES, leading_rows, top_names
from dctx.runtime.arrays import normalised

DIMENSIONS_CONSIDERED = 30
LEAST_SHARE = 0.01
NEIGHBOURS_COMPARED = 15
SHARED_NEIGHBOURS_OF_ONE_SENSE = 5
FOLDING_ITERATIONS = 20
WORDS_IN_A_LABEL = 3


@dataclass(frozen=True)
class Collocation:
    """A word with one of its typical partners, as in "parties to the conflict"."""

    text: str
    feature: str
    """The relation and the partner's lemma, as in `prep_to:conflict`."""


@dataclass(frozen=True)
class Sense:
    """One sense of a word, found from its uses or from the latent dimensions."""

    share: float
    """Its share of the word's uses or, for a latent sense, of the word's vector. Those sum to less than 1."""
    neighbours: list[str]
    features: list[str]
    context_words: list[str]
    topics: list[int]
    label: str = ""
    number: int = 0
    """Senses count from 1. This field and those below are only for senses that were found from uses."""
    count: int | None = None
    interval: tuple[float, float] | None = None
    """The 95% confidence interval of the share."""
    examples: list[dict[str, Any]] = field(default_factory=list)
    """Rows of a concordance, each with its sentence as a marked `text`."""
    id: str | None = None
    """Unlike the number, this stays with the sense when the senses are found again."""
    phrase: str | None = None
    """The fixed phrase that nearly all of its uses are in, if there is one."""
    collocation: str | None = None
    """The text of the first of its `collocations`."""
    collocations: list[Collocation] = field(default_factory=list)
    estimated: bool = False
    """Whether the count is estimated from a sample."""
    checked: int = 0
    """How many of its lines the user has checked."""
    accuracy: float | None = None
    """The share of those that the model had right."""
    found_count: int | None = None
    """The count as the model has it, before the checked lines correct it."""
    coverage: str | None = None
    """A sentence that says what the word's intervals allow for and, once lines are checked, its accuracy."""
    query: str | None = None
    """The CQL for the lines that the model gives this sense."""


def senses_of(model: LatentWeighting, word: str, top: int) -> list[Sense]:
    counts, factors = model.counts, model.factors
    features, weights = model.vectors.of(counts.words.index[word])
    likelihood = factors.feature[features]
    shares = _fold_in(weights, likelihood, factors.topic)

    def neighbours(vector: np.ndarray, how_many: int) -> list[str]:
        cosines = model.vectors.search(features, vector)
        return [each.word for each in best_of(counts.common_words, cosines, how_many, word)]

    groups: list[tuple[set[str], list[int]]] = []
    for topic in leading_rows(np.where(shares >= LEAST_SHARE, shares, 0), DIMENSIONS_CONSIDERED).tolist():
        near = set(neighbours(weights * likelihood[:, topic], NEIGHBOURS_COMPARED))
        closest = max(groups, key=lambda group: len(group[0] & near), default=None)
        if closest and len(closest[0] & near) >= min(SHARED_NEIGHBOURS_OF_ONE_SENSE, len(near)):
            closest[1].append(topic)
        else:
            groups.append((near, [topic]))

    def sense(topics: list[int]) -> Sense:
        vector = weights * (likelihood[:, topics] @ shares[topics])
        near = neighbours(vector, NAMES)
        return Sense(
            float(shares[topics].sum()),
            near,
            [counts.features.names[features[row]] for row in leading_rows(vector, NAMES)],
            top_names(counts.context_words.names, factors.context[:, topics] @ shares[topics], NAMES),
            topics,
            ", ".join(near[:WORDS_IN_A_LABEL]),
        )

    return sorted((sense(topics) for _, topics in groups), key=lambda each: -each.share)[:top]


def _fold_in(weights: np.ndarray, likelihood: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Estimate p(z|w) by the word factor's own update, which also serves words that were not factorised."""
    shares = prior
    for _ in range(FOLDING_ITERATIONS):
        shares = normalised(shares * (weights / (likelihood @ shares).clip(1e-30) @ likelihood), 1)
    return shares
