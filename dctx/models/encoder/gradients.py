"""The loss of a mini-batch, and its gradients. Importing this module loads Numba."""

from typing import NamedTuple

import numpy as np

from dctx.models.encoder.network import Inputs, Network, inputs_of
from dctx.runtime.jit import kernel
from dctx.runtime.products import rough_product as product

LOWEST_LOGIT, HIGHEST_LOGIT = np.float32(-30), np.float32(50)
"""Rivals are held so near to a use's own entry, or their odds would be slow denormal numbers, or infinite."""


class Gradients(NamedTuple):
    """The loss of one mini-batch, and its gradients."""

    loss: float
    inputs: Inputs
    sums: np.ndarray
    """(2 uses, width). Those of the words and gates follow from them, as they are applied."""
    entries: np.ndarray
    """(uses, width)"""
    inner: np.ndarray
    outer: np.ndarray


def gradients_of(network: Network, features: np.ndarray, masked_entries: np.ndarray) -> Gradients:
    """Differentiate the summed cross-entropy of picking each use's own entry from those of the batch."""
    inputs = inputs_of(features)
    sums = network.sums_of(inputs, len(features))
    hidden, contexts = network.layers(sums, product)
    entries = network.entries[masked_entries]
    errors = product(contexts, entries.T)
    _relative_to_own(errors)
    loss = _odds_to_errors(np.exp(errors, out=errors))

    of_contexts = product(errors, entries)
    of_hidden = product(of_contexts, network.outer.T)
    _silence(of_hidden, hidden)
    of_sums = product(of_hidden, network.inner.T).reshape(2 * len(features), -1)
    of_sums[0::2] += of_contexts
    of_sums[1::2] += of_contexts
    of_layers = product(sums.T, of_hidden), product(hidden.T, of_contexts)
    return Gradients(loss, inputs, of_sums, product(errors.T, contexts), *of_layers)


@kernel
def _relative_to_own(logits: np.ndarray) -> None:
    for use in range(len(logits)):
        own = logits[use, use]
        for rival in range(logits.shape[1]):
            logit = logits[use, rival] - own
            logit = logit if logit > LOWEST_LOGIT else LOWEST_LOGIT
            logits[use, rival] = logit if logit < HIGHEST_LOGIT else HIGHEST_LOGIT


@kernel
def _odds_to_errors(odds: np.ndarray) -> float:
    """Turn each row into probabilities, less 1 for the use's own entry. Returns the summed loss."""
    loss = 0.0
    for use in range(len(odds)):
        total = np.float32(0)
        for rival in range(odds.shape[1]):
            total += odds[use, rival]
        for rival in range(odds.shape[1]):
            odds[use, rival] /= total
        loss -= np.log(odds[use, use])
        odds[use, use] -= 1
    return loss


@kernel
def _silence(gradients: np.ndarray, hidden: np.ndarray) -> None:
    """Zero the gradient of each hidden unit that was not active."""
    for use in range(len(hidden)):
        for unit in range(hidden.shape[1]):
            gradients[use, unit] *= np.float32(hidden[use, unit] > 0)
