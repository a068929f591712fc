"""Integer keys that every worker agrees on: for words, as hashes, and as seeded random numbers."""

from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from dctx.linguistics.inventory import Pos
from dctx.linguistics.phrases import bytes_of
from dctx.runtime.jit import kernel
from dctx.runtime.shuffle import run_starts

POS_BITS = 3
POS_MASK = (1 << POS_BITS) - 1
POS_NAMES = tuple(pos.name.lower() for pos in Pos)
GOLDEN_RATIO = 0x9E3779B97F4A7C15


def word_keys(codes: np.ndarray, pos: np.ndarray) -> np.ndarray:
    """Join the codes of headwords, or of forms, and their parts of speech into one number each."""
    return codes.astype(np.int64) << POS_BITS | pos


def places_among(keys: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """Find each key's place in a sorted array, or -1 if it has none."""
    if not len(rising):
        return np.full(len(keys), -1)
    places = np.searchsorted(rising, keys).clip(max=len(rising) - 1)
    return np.where(rising[places] == keys, places, -1)


def scrambled(values: np.ndarray) -> np.ndarray:
    """Spread unsigned numbers evenly over 64 bits, with SplitMix64's finaliser."""
    values = (values ^ values >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    return (values ^ values >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)


_compiled_scrambled = kernel(scrambled)


def random_keys(numbers: np.ndarray, seed: int) -> np.ndarray:
    """Give each number a random key from 0 to 1, which is the same in whatever company it is drawn."""
    bits = scrambled(numbers.astype(np.uint64) + np.uint64((seed + 1) * GOLDEN_RATIO % 2**64))
    return np.asarray((bits >> np.uint64(11)) / 2**53)


def ranks_within(groups: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Count for each item how many of its group have a lower key."""
    order, ranks = np.lexsort((keys, groups)), np.empty(len(groups), np.int64)
    starts = run_starts(groups[order])
    ranks[order] = np.arange(len(order)) - np.repeat(starts, np.diff(starts, append=len(order)))
    return ranks


def row_hashes(columns: Iterable[np.ndarray]) -> np.ndarray:
    """Hash each row of some integer columns to 63 bits."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        hashes = scrambled(hashes + column.astype(np.uint64) + np.uint64(GOLDEN_RATIO))
    return (hashes >> np.uint64(1)).view(np.int64)


def text_hashes(texts: pa.StringArray) -> np.ndarray:
    """Hash each text to 64 bits."""
    return _fnv_1a(*bytes_of(texts))


def text_row_hashes(columns: Sequence[pa.DictionaryArray]) -> np.ndarray:
    """Hash each row of some columns of text to 63 bits."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        _mix_in(text_hashes(column.dictionary), column.indices.to_numpy(), hashes)
    return (hashes >> np.uint64(1)).view(np.int64)


@kernel
def _mix_in(of_code: np.ndarray, codes: np.ndarray, hashes: np.ndarray) -> None:
    for row in range(len(hashes)):
        hashes[row] = _compiled_scrambled(
            hashes[row] + of_code[np.uint32(codes[row])] + np.uint64(GOLDEN_RATIO)
        )


@kernel
def _fnv_1a(data: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    hashes = np.full(len(bounds) - 1, np.uint64(0xCBF29CE484222325))
    for text in range(len(hashes)):
        for byte in data[bounds[text] : bounds[text + 1]]:
            hashes[text] = (hashes[text] ^ np.uint64(byte)) * np.uint64(0x100000001B3)
    return hashes
