"""The network.

Each feature is a word's vector times a gate for its place or relation. Those beside the target and those
further off are summed apart, and one hidden layer turns the two sums into the context's vector. Its product
with an entry's vector estimates their pointwise mutual information.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from dctx.models.encoder.features import LINKS, NOTHING, RELATIONS, TOPIC, InputVocabulary
from dctx.runtime.arrays import zeros
from dctx.runtime.jit import kernel

# Numba takes module constants, but no slices.
FIRST_LINK, FIRST_TOPIC, WORD_COLUMNS = LINKS.start, TOPIC.start, RELATIONS.start


class Inputs(NamedTuple):
    """The features that some uses have, as parallel arrays."""

    word: np.ndarray
    gate: np.ndarray
    sum: np.ndarray
    """The sum that each joins. Use n has the sums 2n, for what is beside it, and 2n + 1, for its topic."""
    weight: np.ndarray


class Network(NamedTuple):
    words: np.ndarray
    """(rows of the vocabulary, width)"""
    entries: np.ndarray
    """(entries of all parts of speech, width)"""
    gates: np.ndarray
    """(gates, width)"""
    inner: np.ndarray
    """(2 width, hidden)"""
    outer: np.ndarray
    """(hidden, width)"""

    @staticmethod
    def random(vocabulary: InputVocabulary, entries: int, width: int, seed: int) -> "Network":
        rng, hidden = np.random.default_rng(seed), width

        def normal(deviation: float, *shape: int) -> np.ndarray:
            return np.float32(deviation) * rng.standard_normal(shape, np.float32)

        gates = normal(0.7, vocabulary.gates, width) + np.float32(0.5)
        gates[TOPIC] = 1
        return Network(
            normal(0.03, vocabulary.rows, width),
            np.zeros((entries, width), np.float32),
            gates,
            normal(width**-0.5, 2 * width, hidden),
            normal(0.5 * hidden**-0.5, hidden, width),
        )

    @property
    def dense(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The weights that nearly every use has a part in."""
        return self.gates, self.inner, self.outer

    def encode(self, features: np.ndarray) -> np.ndarray:
        """Return each use's context vector."""
        if len(features) == 1:
            return self.layers(_summed_for_one(self.words, self.gates, features), np.matmul)[1]
        return self.layers(self.sums_of(inputs_of(features), len(features)), np.matmul)[1]

    def sums_of(self, inputs: Inputs, uses: int) -> np.ndarray:
        """Add up the gated words, to (uses, 2 width)."""
        from dctx.models.encoder.gating import add_gated  # a single answer should not load Numba

        sums = zeros(2 * uses, self.words.shape[1])
        add_gated(self.words, self.gates, inputs, sums)
        return sums.reshape(uses, len(self.inner))

    def layers(
        self, sums: np.ndarray, product: Callable[[np.ndarray, np.ndarray], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the hidden layer and the context vectors."""
        hidden = product(sums, self.inner)
        np.maximum(hidden, 0, out=hidden)
        contexts, width = product(hidden, self.outer), self.words.shape[1]
        contexts += sums[:, :width]
        contexts += sums[:, width:]
        return hidden, contexts


def inputs_of(features: np.ndarray) -> Inputs:
    """List the features that are present, each with its gate and its weight."""
    return Inputs(*_present(features))


@kernel
def _present(features: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    word, gate, total = np.empty((3, features.size), np.uint32)
    weight, filled = np.empty(features.size, np.float32), np.uint64(0)
    for use in range(len(features)):
        topic_words = 1
        for column in range(FIRST_TOPIC, WORD_COLUMNS):
            topic_words += features[use, column] != NOTHING
        # Topic words are partly the same evidence, so they are weighed between a sum and a mean.
        share = np.float32(1.5 / np.sqrt(topic_words))
        for column in range(WORD_COLUMNS):
            is_topic, is_link = column >= FIRST_TOPIC, FIRST_LINK <= column < FIRST_TOPIC
            word[filled], total[filled] = features[use, column], 2 * use + is_topic
            gate[filled] = features[use, WORD_COLUMNS + column - FIRST_LINK] if is_link else column
            weight[filled] = share if is_topic else np.float32(1)
            filled += np.uint64(features[use, column] != NOTHING)  # no branch to mispredict
    return word[:filled], gate[:filled], total[:filled], weight[:filled]


def _summed_for_one(words: np.ndarray, gates: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Do what `sums_of` does, in NumPy, so that a single answer does not wait for Numba to load."""
    [use], gate_of_column = features, np.arange(WORD_COLUMNS)
    gate_of_column[LINKS] = use[RELATIONS]
    rows = use[:WORD_COLUMNS]
    gated = words[rows] * gates[gate_of_column] * (rows != NOTHING)[:, None]
    share = 1.5 / np.sqrt(1 + np.count_nonzero(use[TOPIC] != NOTHING))
    return np.hstack([gated[:FIRST_TOPIC].sum(axis=0), share * gated[TOPIC].sum(axis=0)], dtype=np.float32)[
        None
    ]
