"""The collocates of common words, summed in advance so that a sketch need not visit their occurrences.

A triple is a word, a relation and a collocate's type. It has the count of the word's tokens that have such a
link, and the `least` of their phrases. Segments' counts add up to exactly those of a fresh build.
"""

import numpy as np
import pyarrow as pa

from dctx.index.blocks import zigzag
from dctx.index.by_word import TRIPLES, WordTable
from dctx.index.keys import GOLDEN_RATIO, places_among, row_hashes
from dctx.io.folder import Folder
from dctx.runtime.jit import kernel
from dctx.runtime.shuffle import summed_with_least

SUMMED_WORDS = f"{TRIPLES}/words.parquet"
"""The keys of the words that a segment has summed, in order. The triples number them by their row here."""
MOST_VISITED = 256
"""A word with no more tokens than this in a segment is quick to look up in the text, and is not summed."""
POSITION_BITS = 40
NO_PHRASE = 2**61
"""This stands for a phrase that was not stored. It is greater than any other, so it is never the least."""
_LINK_BITS = 32


class Triples:
    """One segment's triples, opened for reading."""

    def __init__(self, segment: Folder) -> None:
        self._table = WordTable(segment / TRIPLES)
        self._words = segment.read_table(SUMMED_WORDS)[0].to_numpy()

    def of_word(self, word: np.ndarray) -> pa.Table | None:
        """Read the `entry`, `count` and `least` of a word, given as an array of its key, if it was summed.

        An entry is the relation's code times the number of the segment's types, plus the collocate's type.
        """
        number = places_among(word, self._words)
        return self._table.rows_of(number) if number[0] >= 0 else None


def phrase_keys(first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Number the runs between positions, so that the least number is that of the first of the shortest."""
    return (last - first).astype(np.int64) << POSITION_BITS | first


def counted_links(
    hit: np.ndarray, relation: np.ndarray, headword: np.ndarray, reach: np.ndarray
) -> np.ndarray:
    """Choose the links that count: a hit has a collocate in a relation once, by the link of least `reach`."""
    doubtful = _may_repeat(hit, relation, headword)
    keys = row_hashes(column[doubtful] for column in (hit, relation, headword))
    nearest_first = zigzag(reach[doubtful]).astype(np.int64) << _LINK_BITS | doubtful
    counts = np.ones(len(hit), bool)
    counts[doubtful] = False
    chosen = summed_with_least(keys, np.ones_like(keys), nearest_first)
    counts[chosen["least"].to_numpy() & (1 << _LINK_BITS) - 1] = True
    return np.flatnonzero(counts)


def _may_repeat(*columns: np.ndarray) -> np.ndarray:
    """Find all the rows that occur twice, and a few more. Sorting short hashes is far quicker than rows."""
    hashes = np.zeros(len(columns[0]), np.uint32)
    for column in columns:
        hashes += column.astype(np.uint32)
        hashes *= np.uint32(GOLDEN_RATIO >> 32)
    rising, bits = np.sort(hashes), min(len(hashes).bit_length() + 1, 32)
    is_repeated = np.zeros(2**bits, bool)
    is_repeated[rising[1:][rising[1:] == rising[:-1]] >> 32 - bits] = True
    return np.flatnonzero(is_repeated.take(hashes >> 32 - bits))


def counted_triples(keys: np.ndarray, first: np.ndarray, last: np.ndarray) -> pa.Table:
    """Sum links by their keys, given the first and last positions of their phrases."""
    return summed_with_least(keys, np.ones(len(keys), np.int64), phrase_keys(first, last))


def without_single_phrases(rows: pa.Table, headword_of_type: np.ndarray) -> pa.Table:
    """Drop the phrase wherever a word has a headword in a relation only once, which halves the triples.

    Such a collocate is listed only if a later segment has it too, so a corpus's first segment can do without.
    """
    keys, counts = rows["key"].to_numpy(), rows["count"].to_numpy()
    is_single = _are_single(keys, counts, headword_of_type)
    return rows.set_column(2, "least", pa.array(rows["least"].to_numpy(), mask=is_single))


@kernel
def _are_single(keys: np.ndarray, counts: np.ndarray, headword_of_type: np.ndarray) -> np.ndarray:
    """The keys are sorted, so those of one word and relation are a run."""
    types, is_single = len(headword_of_type), np.empty(len(keys), np.bool_)
    totals, start = np.zeros(headword_of_type.max() + 1, np.int64), 0
    while start < len(keys):
        first_key, stop = keys[start] - keys[start] % types, start
        while stop < len(keys) and keys[stop] < first_key + types:
            totals[headword_of_type[keys[stop] - first_key]] += counts[stop]
            stop += 1
        for row in range(start, stop):
            is_single[row] = totals[headword_of_type[keys[row] - first_key]] == 1
        for row in range(start, stop):
            totals[headword_of_type[keys[row] - first_key]] = 0
        start = stop
    return is_single
