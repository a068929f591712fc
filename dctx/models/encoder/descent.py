"""Gradient descent on the network: Adagrad for the rows of words and entries, Adam for the rest.

A step has `LANES` batches. Their gradients are made side by side, and then each lane updates its own share of
the rows, so the result is the same on any number of threads. Importing this module loads Numba.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from operator import attrgetter, call
from typing import Any, NamedTuple

import numpy as np

from dctx.linguistics.schemes.tree import where
from dctx.models.encoder.gradients import gradients_of
from dctx.models.encoder.network import Inputs, Network
from dctx.models.encoder.plan import LANES
from dctx.runtime.arrays import CACHE_LINE, zeros
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import prefetch

WORD_RATE, ENTRY_RATE, DENSE_RATE = 0.05, 0.04, 0.0015
INITIAL_ACCUMULATOR = 0.02
"""Where a row's sum of squared gradients starts, so that a first tiny gradient makes no full step."""
TERMS_AHEAD, FLOATS_IN_A_LINE = 3, CACHE_LINE // 4
"""A word's row is fetched from memory so many updates before its own."""

Examples = tuple[np.ndarray, np.ndarray]
"""A mini-batch has some uses of one part of speech: their features, and their entries."""
Map = Callable[[Callable[..., Any], Iterable[Any]], Iterable[Any]]


class Moments(NamedTuple):
    """What the optimisers remember of past gradients."""

    words: np.ndarray
    entries: np.ndarray
    """(rows, 1): the sum of each row's mean squared gradient."""
    gates: np.ndarray
    inner: np.ndarray
    outer: np.ndarray
    """(2, weights): the running mean of the gradient, and that of its square."""

    @staticmethod
    def fresh(network: Network) -> "Moments":
        return Moments(
            *(np.full((len(table), 1), INITIAL_ACCUMULATOR, np.float32) for table in network[:2]),
            *(np.zeros((2, weights.size), np.float32) for weights in network[2:]),
        )


def step(
    network: Network, moments: Moments, batches: Sequence[Examples], learning_rate: float, parallel_map: Map
) -> float:
    """Update in place, at the share `learning_rate` of the full rates, and give the summed loss before it."""
    gradients = list(parallel_map(lambda batch: gradients_of(network, *batch), batches))

    of_gates = [zeros(*network.gates.shape) for _ in range(LANES)]

    def update_rows(lane: int) -> None:
        word_rate, entry_rate = np.float32(learning_rate * WORD_RATE), np.float32(learning_rate * ENTRY_RATE)
        for own in gradients:
            _update_words(network, moments.words, own.inputs, own.sums, word_rate, lane, of_gates[lane])
            _update_entries(
                network.entries, moments.entries, own.masked_entries, own.entries, entry_rate, lane
            )

    def update_dense(name: str, parts: Iterable[np.ndarray]) -> None:
        weights, rate = getattr(network, name).ravel(), np.float32(learning_rate * DENSE_RATE)
        _adam(weights, getattr(moments, name), tuple(part.ravel() for part in parts), rate)

    updates = [partial(update_rows, lane) for lane in range(LANES)]
    updates += [partial(update_dense, name, map(attrgetter(name), gradients)) for name in ("inner", "outer")]
    list(parallel_map(call, updates))
    update_dense("gates", of_gates)
    return sum(each.loss for each in gradients)


@kernel
def _update_words(
    network: Network,
    squares: np.ndarray,
    inputs: Inputs,
    of_sums: np.ndarray,
    rate: np.float32,
    lane: int,
    of_gates: np.ndarray,
) -> None:
    """Update a lane's words and, while each is at hand, add its part of the gates' gradient to `of_gates`."""
    words, gates, terms = network.words, network.gates, _in_lane(inputs.word, lane)
    gradient = np.empty((1, words.shape[1]), np.float32)
    for place, term in enumerate(terms):
        coming = terms[min(place + TERMS_AHEAD, len(terms) - 1)]
        for at in range(0, words.shape[1], FLOATS_IN_A_LINE):
            prefetch(words, inputs.word[coming], at)
            prefetch(of_sums, inputs.sum[coming], at)
        word, weight, gate, total = (
            inputs.word[term],
            inputs.weight[term],
            inputs.gate[term],
            inputs.sum[term],
        )
        for at in range(words.shape[1]):
            of_gates[gate, at] += weight * of_sums[total, at] * words[word, at]
        for at in range(words.shape[1]):
            gradient[0, at] = weight * of_sums[total, at] * gates[gate, at]
        _adagrad(words, squares, word, gradient, np.uint32(0), rate)


@kernel
def _update_entries(
    entries: np.ndarray,
    squares: np.ndarray,
    rows: np.ndarray,
    gradients: np.ndarray,
    rate: np.float32,
    lane: int,
) -> None:
    for use in _in_lane(rows, lane):
        _adagrad(entries, squares, np.uint32(rows[use]), gradients, use, rate)


@kernel
def _in_lane(rows: np.ndarray, lane: int) -> np.ndarray:
    """Find a lane's rows. Sixteen rows' squares share a cache line, for which two cores would fight."""
    return where((rows >> 4) % LANES == lane).view(np.uint32)


@kernel
def _adagrad(
    table: np.ndarray, squares: np.ndarray, row: int, gradients: np.ndarray, own: int, rate: np.float32
) -> None:
    total = np.float32(0)
    for at in range(table.shape[1]):
        total += gradients[own, at] * gradients[own, at]
    squares[row, 0] += total / np.float32(table.shape[1])
    size = rate / np.sqrt(squares[row, 0])
    for at in range(table.shape[1]):
        table[row, at] -= size * gradients[own, at]


@kernel
def _adam(
    weights: np.ndarray, moments: np.ndarray, gradients: tuple[np.ndarray, ...], rate: np.float32
) -> None:
    """The learning rate starts low, in place of a correction for the moments' start at 0."""
    total = gradients[0].copy()
    for more in range(1, len(gradients)):
        total += gradients[more]
    mean, square = moments[0], moments[1]
    for at in range(len(weights)):
        # The small terms keep the moments of an unused weight from decaying into slow denormal numbers.
        mean[at] += np.float32(0.1) * (total[at] - mean[at]) + np.float32(1e-20)
        square[at] += np.float32(0.01) * (total[at] * total[at] - square[at]) + np.float32(1e-12)
        weights[at] -= rate * mean[at] / np.sqrt(square[at])
