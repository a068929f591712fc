"""spaCy's `MaxoutWindowEncoder`: each layer mixes a token's vector with its two neighbours'. Arrays only.

A layer is a convolution, so Winograd's F(4, 3) applies (Lavin and Gray 2016): four tokens take six matrix
products in place of twelve.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dctx.runtime.arrays import empty
from dctx.runtime.jit import kernel
from dctx.runtime.products import Weights

WINDOW = 3
"""The number of tokens that a layer sees at once: a token and its two neighbours."""
TILE = 4
POINTS = TILE + WINDOW - 1
_OF_WEIGHTS = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
_OF_INPUTS = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ],
    np.float32,
)
_OF_OUTPUTS = np.array(
    [[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]], np.float32
)


class Layer(NamedTuple):
    """The parameters of one encoder layer: a maxout over a window of tokens, and a layer norm."""

    weights: list[Weights]
    """The maxout's weights as `transformed` gives them."""
    bias: np.ndarray
    """The maxout's bias, of shape (pieces, width)."""
    gain: np.ndarray
    """The layer norm's scale for each unit."""
    shift: np.ndarray
    """The layer norm's offset for each unit."""


def transformed(weights: np.ndarray) -> list[Weights]:
    """Turn weights of shape (WINDOW * width, pieces * width) into (width, pieces * width) for each point."""
    points = np.tensordot(_OF_WEIGHTS, weights.reshape(WINDOW, -1, weights.shape[1]), 1)
    return list(map(Weights, points.astype(np.float32)))


def encode_tokens(
    layers: Sequence[Layer], embeddings: np.ndarray, types: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """Compute a vector in context for each token, from the `embeddings` of the tokens' `types`.

    `lengths` gives the tokens in each text. As in spaCy, texts are laid end to end, with as many blank rows
    round each as there are layers.
    """
    padding, width = len(layers), embeddings.shape[1]
    rows = np.arange(len(types)) + padding * np.repeat(np.arange(len(lengths)) + 1, lengths)
    tiles = -(-(rows[-1] + padding) // TILE)
    vectors = np.zeros((TILE * tiles + WINDOW - 1, width), np.float32)
    vectors[rows] = embeddings[types]
    inputs, products = empty(POINTS * tiles, width), empty(POINTS * tiles, layers[0].bias.size)
    inputs, products = inputs.reshape(POINTS, tiles, -1), products.reshape(POINTS, tiles, -1)
    for layer in layers:
        _transform_inputs(vectors, inputs)
        for point, weights in enumerate(layer.weights):
            weights.applied_to(inputs[point], products[point])
        _add_maxout_residual(products, layer.bias, layer.gain, layer.shift, vectors)
    return vectors[rows]


@kernel
def _transform_inputs(vectors: np.ndarray, inputs: np.ndarray) -> None:
    for tile in range(inputs.shape[1]):
        for point in range(POINTS):
            for unit in range(inputs.shape[2]):
                value = np.float32(0)
                for token in range(POINTS):
                    value += _OF_INPUTS[point, token] * vectors[np.uint64(TILE * tile + token), unit]
                inputs[point, tile, unit] = value


@kernel
def _add_maxout_residual(
    products: np.ndarray, bias: np.ndarray, gain: np.ndarray, shift: np.ndarray, vectors: np.ndarray
) -> None:
    """Transform `products` back, apply maxout and the layer norm, and add the result to `vectors`."""
    width, biases = len(gain), bias.ravel()
    activations, best = np.empty(len(biases), np.float32), np.empty(width, np.float32)
    for tile in range(products.shape[1]):
        for token in range(TILE):
            for unit in range(len(biases)):
                value = biases[unit]
                for point in range(POINTS):
                    value += _OF_OUTPUTS[token, point] * products[point, tile, unit]
                activations[unit] = value
            for unit in range(width):
                best[unit] = activations[unit]
            for piece in range(1, len(bias)):
                for unit in range(width):
                    value = activations[np.uint64(piece * width + unit)]
                    best[unit] = value if value > best[unit] else best[unit]
            vector = vectors[TILE * tile + token + 1]
            mean = squared_deviations = np.float32(0)
            for unit in range(width):
                mean += best[unit]
            mean /= np.float32(width)
            for unit in range(width):
                squared_deviations += (best[unit] - mean) * (best[unit] - mean)
            scale = np.float32(1) / np.sqrt(squared_deviations / np.float32(width) + np.float32(1e-8))
            for unit in range(width):
                vector[unit] += (best[unit] - mean) * scale * gain[unit] + shift[unit]
