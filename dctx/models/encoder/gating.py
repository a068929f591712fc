"""Adding up the gated words of many uses. Importing this module loads Numba."""

from typing import TYPE_CHECKING

import numpy as np

from dctx.runtime.jit import kernel
from dctx.runtime.lanes import prefetch

if TYPE_CHECKING:
    from dctx.models.encoder.network import Inputs

TERMS_AHEAD = 5
"""A word's row is fetched from memory so many terms before its own."""


@kernel
def add_gated(words: np.ndarray, gates: np.ndarray, inputs: "Inputs", sums: np.ndarray) -> None:
    for term, weight in enumerate(inputs.weight):
        prefetch(words, inputs.word[min(term + TERMS_AHEAD, len(inputs.word) - 1)])
        word, gate, total = inputs.word[term], inputs.gate[term], inputs.sum[term]
        for at in range(words.shape[1]):
            sums[total, at] += weight * gates[gate, at] * words[word, at]
