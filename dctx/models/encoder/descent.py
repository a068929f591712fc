"""Gradient descent on the network: Adagrad for the rows of words and entries, Adam for the rest.

Importing this module loads Numba.
"""

from collections.abc import Sequence

import numpy as np

from dctx.models.encoder.gating import TERMS_AHEAD
from dctx.models.encoder.gradients import gradients_of
from dctx.models.encoder.network import Inputs, Network
from dctx.runtime.arrays import zeros
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import prefetch

WORD_RATE, ENTRY_RATE, DENSE_RATE = 0.05, 0.04, 0.0015
MEAN_UPDATE, SQUARE_UPDATE = 0.1, 0.01
"""Each step has these shares in Adam's running means."""

Examples = tuple[np.ndarray, np.ndarray]
"""A mini-batch has some uses of one part of speech: their features, and their entries."""


class Descent:
    """Updates a network in place. `squares` has Adagrad's sum for each word, and then for each entry.

    The rows learn `row_boost` times as fast as usual.
    """

    def __init__(self, network: Network, squares: np.ndarray, row_boost: float = 1) -> None:
        self._network, self._row_boost, self._steps = network, row_boost, 0
        self._word_squares, self._entry_squares = np.split(squares, [len(network.words)])
        self._moments = [np.zeros((2, weights.size), np.float32) for weights in network.dense]

    def step(self, batches: Sequence[Examples], learning_rate: float) -> float:
        """Learn at the share `learning_rate` of the full rates, and give the batches' summed loss.

        Rows are updated after each batch, and the dense weights after the last.
        """
        network, loss, row_share = self._network, 0.0, np.float32(learning_rate * self._row_boost)
        word_rate, entry_rate = WORD_RATE * row_share, ENTRY_RATE * row_share
        of_gates, of_inner, of_outer = of_dense = [zeros(*weights.shape) for weights in network.dense]
        for features, entries in batches:
            gradients = gradients_of(network, features, entries)
            _update_words(network, self._word_squares, gradients.inputs, gradients.sums, word_rate, of_gates)
            _update_entries(network.entries, self._entry_squares, entries, gradients.entries, entry_rate)
            of_inner += gradients.inner
            of_outer += gradients.outer
            loss += gradients.loss
        self._steps += 1
        # Only the mean square is corrected for its start at 0, so that the first steps are short.
        rate = np.float32(learning_rate * DENSE_RATE * np.sqrt(1 - (1 - SQUARE_UPDATE) ** self._steps))
        for weights, moments, gradient in zip(network.dense, self._moments, of_dense, strict=True):
            _adam(weights.ravel(), moments, gradient.ravel(), rate)
        return loss


@kernel
def _update_words(
    network: Network,
    squares: np.ndarray,
    inputs: Inputs,
    of_sums: np.ndarray,
    rate: np.float32,
    of_gates: np.ndarray,
) -> None:
    """Update the words and, while each is at hand, add its part of the gates' gradient to `of_gates`."""
    words, gates, width = network.words, network.gates, network.words.shape[1]
    repeats = _repeats(inputs.word, len(words))
    for term, weight in enumerate(inputs.weight):
        prefetch(words, inputs.word[min(term + TERMS_AHEAD, len(inputs.word) - 1)])
        word, gate, own, square = inputs.word[term], inputs.gate[term], inputs.sum[term], np.float32(0)
        for at in range(width):
            of_gates[gate, at] += weight * of_sums[own, at] * words[word, at]
            square += (of_sums[own, at] * gates[gate, at]) ** 2
        square *= weight * weight / np.float32(width)
        size = weight * _step_size(rate, squares[word], square, repeats[word])
        squares[word] += square
        for at in range(width):
            words[word, at] -= size * of_sums[own, at] * gates[gate, at]


@kernel
def _update_entries(
    entries: np.ndarray, squares: np.ndarray, rows: np.ndarray, gradients: np.ndarray, rate: np.float32
) -> None:
    width, repeats = entries.shape[1], _repeats(rows, len(entries))
    for use in range(len(rows)):
        row, square = np.uint32(rows[use]), np.float32(0)
        for at in range(width):
            square += gradients[use, at] ** 2
        square /= np.float32(width)
        size = _step_size(rate, squares[row], square, repeats[row])
        squares[row] += square
        for at in range(width):
            entries[row, at] -= size * gradients[use, at]


@kernel
def _repeats(rows: np.ndarray, height: int) -> np.ndarray:
    repeats = np.zeros(height, np.uint16)
    for row in rows:
        repeats[np.uint32(row)] += 1
    return repeats


@kernel
def _step_size(rate: np.float32, earlier: np.float32, square: np.float32, repeats: int) -> np.float32:
    """Give Adagrad's factor on a gradient, such that a row moves by at most `rate` in a whole batch.

    A common row has hundreds of gradients in a batch, all from where it stood before. At full length they
    overshoot, and the sum of squares that this leaves would hold the row still, in the wrong place, for good.
    """
    return np.float32(rate / np.sqrt(earlier + np.float32(repeats) ** 2 * square))


@kernel
def _adam(weights: np.ndarray, moments: np.ndarray, gradient: np.ndarray, rate: np.float32) -> None:
    mean, square = moments[0], moments[1]
    for at in range(len(weights)):
        # The small terms keep the moments of an unused weight from decaying into slow denormal numbers.
        mean[at] += np.float32(MEAN_UPDATE) * (gradient[at] - mean[at]) + np.float32(1e-20)
        square[at] += np.float32(SQUARE_UPDATE) * (gradient[at] ** 2 - square[at]) + np.float32(1e-12)
        weights[at] -= rate * mean[at] / np.sqrt(square[at])
