"""The encoder's input features: the words around a use, as rows of its embedding tables."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dctx.counts.vocabulary import positions
from dctx.index.keys import places_among
from dctx.lexicon.contexts import HashedText, Slots, content_around, context_hash, tokens_beside
from dctx.linguistics.inventory import PARTS_OF_SPEECH
from dctx.runtime.shuffle import run_starts

OFFSETS = (-1, 1, -2, 2, -3, 3, -4, 4)
MOST_LINKS = 6
TOPIC_WINDOW = 8
"""The topic is told by so many content words on either side."""

# A use is one row of small integers, in these columns. The first four groups name rows of words.
POS, TAG = 0, 1
FORMS = slice(2, 2 + len(OFFSETS))
LINKS = slice(FORMS.stop, FORMS.stop + MOST_LINKS)
TOPIC = slice(LINKS.stop, LINKS.stop + 2 * TOPIC_WINDOW)
RELATIONS = slice(TOPIC.stop, TOPIC.stop + MOST_LINKS)
FEATURE_TYPE = np.uint16

NOTHING, UNKNOWN, EDGE, FIRST_POS = range(4)
FIRST_WORD = FIRST_POS + len(PARTS_OF_SPEECH)


class InputVocabulary(NamedTuple):
    """The hashes of all that the encoder can tell apart."""

    words: np.ndarray
    """Common forms, lemmas and fine tags."""
    relations: np.ndarray

    @property
    def rows(self) -> int:
        return FIRST_WORD + len(self.words)

    @property
    def gates(self) -> int:
        """The number of gates: one for each column of words, and one for each relation."""
        return TOPIC.stop + len(self.relations)

    def rows_of(self, hashes: np.ndarray, otherwise: np.ndarray | int) -> np.ndarray:
        return _found(self.words, hashes, FIRST_WORD, otherwise)


class FeatureReader:
    """A text, looked up in the encoder's vocabulary."""

    def __init__(self, vocabulary: InputVocabulary, text: HashedText) -> None:
        self._vocabulary, self._text = vocabulary, text
        lemmas = vocabulary.rows_of(text.content, NOTHING) * (text.content > 0)
        forms = vocabulary.rows_of(text.form, np.where(lemmas, lemmas, UNKNOWN))
        # The last of each serves the token -1, which lies outside the sentence.
        self.lemmas, self.forms = (
            np.append(lemmas, NOTHING).astype(FEATURE_TYPE),
            np.append(forms, EDGE).astype(FEATURE_TYPE),
        )

    def features(self, slots: Slots, pos: str) -> np.ndarray:
        """Return a row for each slot. The word that stands there is no part of it."""
        vocabulary, text = self._vocabulary, self._text
        features = np.zeros((len(slots.owner), RELATIONS.stop), FEATURE_TYPE)
        features[:, POS] = FIRST_POS + PARTS_OF_SPEECH.index(pos)
        features[:, TAG] = vocabulary.rows_of(text.tag[slots.head], NOTHING)
        features[:, FORMS] = self.forms.take(forms_around(text, slots))
        features[:, TOPIC] = self.lemmas.take(content_around(text, slots, TOPIC_WINDOW))

        links = np.lexsort((slots.relation.astype(np.uint64) << np.uint64(32) | slots.other, slots.source))
        starts = run_starts(slots.source[links])
        rank = np.arange(len(links)) - np.repeat(starts, np.diff(starts, append=len(links)))
        links, rank = links[rank < MOST_LINKS], rank[rank < MOST_LINKS]
        use = slots.slot_of_link.take(links)
        features[use, LINKS.start + rank] = vocabulary.rows_of(slots.other[links], UNKNOWN)
        gates = _found(vocabulary.relations, slots.relation[links], TOPIC.stop, LINKS.start)
        features[use, RELATIONS.start + rank] = gates
        return features


def forms_around(text: HashedText, slots: Slots) -> np.ndarray:
    """Find the token at each of `OFFSETS` from each slot, or -1 where that lies outside its sentence."""
    return np.column_stack([tokens_beside(text, slots.first if at < 0 else slots.last, at) for at in OFFSETS])


def _found(known: np.ndarray, hashes: np.ndarray, first: int, otherwise: np.ndarray | int) -> np.ndarray:
    keys = context_hash(hashes)
    are_few = 4 * len(hashes) < len(known)  # then a hash table costs more than it saves
    rows = places_among(keys, known) if are_few else positions(pa.array(keys), pa.array(known))
    return np.where(rows >= 0, first + rows, otherwise)
