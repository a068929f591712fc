"""Runs of tokens: the noun phrases of a parse, and the places where given phrases are written."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.linguistics.inventory import Analysis, Pos
from dctx.linguistics.languages.base import Language
from dctx.linguistics.schemes.tree import NO_TOKEN
from dctx.runtime.arrays import ranges
from dctx.runtime.jit import kernel

LONGEST_NOUN_PHRASE = 6
"""The most tokens in a noun phrase, counting its function words and hyphens."""
_FILTER_BITS = 23

# How a token depends on its head, and what else it may be within a phrase.
_UNATTACHED, _MODIFIER, _COMPLEMENT, _JOINER, _HYPHEN = range(5)
_SEPARATORS = "[\\s'\u2019-]+"
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_FILTER_SHIFT = np.uint64(64 - _FILTER_BITS)
_NO_FILTER = np.zeros(0, bool)


class Spans(NamedTuple):
    """Runs of consecutive tokens, as parallel arrays with an entry for each run."""

    first: np.ndarray
    """The position of each span's first token."""
    length: np.ndarray
    """The number of tokens in each span."""
    head: np.ndarray
    """The position of each span's head among all the tokens."""
    term: np.ndarray
    """The number of the term or phrase that each span spells, or -1."""

    @property
    def last(self) -> np.ndarray:
        """The position of each span's last token."""
        return np.asarray(self.first + self.length - 1)

    @property
    def members(self) -> np.ndarray:
        """The positions of all the spans' tokens, one span after another."""
        return ranges(self.first, self.first + self.length)

    @staticmethod
    def joined(parts: Iterable["Spans"]) -> "Spans":
        """Concatenate several sets of spans."""
        return Spans._make(map(np.concatenate, zip(*parts, strict=True)))

    def take(self, chosen: np.ndarray | slice) -> "Spans":
        """Select some of the spans."""
        return Spans._make(column[chosen] for column in self)


def noun_phrases(tokens: pa.Table, analysis: Analysis, language: Language) -> Spans:
    """Find each noun with every unbroken run of its modifiers: "human rights", "basic human rights"."""
    forms = tokens["form"].combine_chunks()
    lowered = pc.utf8_lower(forms.dictionary)
    is_joiner = np.asarray(pc.is_in(lowered, pa.array(language.joiners, pa.string())))
    kind = (is_joiner * _JOINER + np.asarray(pc.equal(lowered, "-")) * _HYPHEN).astype(np.int8)
    kind = kind.take(forms.indices.to_numpy())
    of_relation = np.array([_kind_of(relation) for relation in analysis.relations], np.int8)
    of_link = of_relation.take(analysis.relation)
    links = np.flatnonzero(of_link != 0)
    links = links[(analysis.pos[analysis.source[links]] != Pos.OTHER) & (kind[analysis.source[links]] == 0)]
    parent = np.full(len(tokens), NO_TOKEN, np.int32)
    parent[analysis.source[links]], kind[analysis.source[links]] = analysis.other[links], of_link[links]
    nouns = np.flatnonzero(((analysis.pos == Pos.NOUN) | (analysis.pos == Pos.NAME)) & (analysis.word >= 0))
    first, last, head = _noun_phrases(nouns, parent, kind)
    return Spans(first, last - first + 1, head, np.full(len(first), NO_TOKEN, np.int32))


def _kind_of(relation: str) -> int:
    if relation in ("amod-1", "compound-1", "advmod-1"):
        return _MODIFIER
    return _COMPLEMENT if relation.startswith("prep_") and relation.endswith("-1") else _UNATTACHED


@kernel
def _noun_phrases(nouns: np.ndarray, parent: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """List the first token, the last token and the head of each phrase around these nouns."""
    found, count = np.empty((3, len(parent)), np.int32), 0
    firsts, lasts = np.empty((2, LONGEST_NOUN_PHRASE), np.int32)
    for head in nouns:
        left, right = _edges(head, -1, parent, kind, firsts), _edges(head, 1, parent, kind, lasts)
        if count + left * right > found.shape[1]:
            found = np.hstack((found, np.empty((3, count + left * right), np.int32)))
        for first in firsts[:left]:
            for last in lasts[:right]:
                if 0 < last - first < LONGEST_NOUN_PHRASE:
                    found[0, count], found[1, count], found[2, count] = first, last, head
                    count += 1
    return found[:, :count]


@kernel
def _edges(head: int, step: int, parent: np.ndarray, kind: np.ndarray, edges: np.ndarray) -> int:
    """Write to `edges` where a phrase may end on one side of its head, and return their number."""
    edges[0], count, furthest_head = head, 1, 0
    for distance in range(1, LONGEST_NOUN_PHRASE):
        token = head + step * distance
        if not 0 <= token < len(parent):
            break
        if kind[token] == _HYPHEN or (kind[token] == _JOINER and step > 0):
            continue
        if parent[token] == NO_TOKEN or (parent[token] - head) * step < 0:
            break
        if kind[token] == _COMPLEMENT and step < 0:
            break
        furthest_head = max(furthest_head, (parent[token] - head) * step)
        beyond = token + step
        continues = 0 <= beyond < len(parent) and (
            kind[beyond] == _HYPHEN
            or (kind[beyond] == _MODIFIER and 0 < (parent[beyond] - head) * step <= distance)
        )
        if furthest_head <= distance and not continues:
            edges[count] = token
            count += 1
    return count


def outer_links(analysis: Analysis, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
    """Pair each span with every link by which its head reaches outside it."""
    is_head = np.zeros(len(analysis.word), bool)
    is_head[spans.head] = True
    links = np.flatnonzero(is_head.take(analysis.source))
    links = links[np.argsort(analysis.source[links], kind="stable")]
    starts, stops = (np.searchsorted(analysis.source[links], spans.head, side) for side in ("left", "right"))
    span, link = np.repeat(np.arange(len(starts)), stops - starts), links[ranges(starts, stops)]
    outside = (analysis.other[link] < spans.first[span]) | (analysis.other[link] > spans.last[span])
    return span[outside], link[outside]


def phrase_key(texts: pa.Array) -> pa.Array:
    """Drop letter case, spaces, hyphens and apostrophes, in which typists and tokenisers differ."""
    return pc.replace_substring_regex(pc.utf8_lower(texts), _SEPARATORS, "")


def text_hashes(texts: pa.Array) -> np.ndarray:
    """Hash each text to 32 bits, without a loop in Python."""
    return np.asarray(_hashes(*bytes_of(texts), _NO_FILTER)[0] >> np.uint64(32), np.uint32)


class PhraseFinder:
    """Finds phrases of two tokens or more by their `phrase_key` text, so it needs no tokeniser."""

    def __init__(self, phrases: Sequence[str]) -> None:
        self._prefix_filter = np.zeros(2**_FILTER_BITS, bool)
        hashes, _ = _hashes(*bytes_of(phrase_key(pa.array(phrases, pa.string()))), self._prefix_filter)
        self._hashes, self._numbers = np.unique(hashes, return_index=True)

    def named(self, phrase: str) -> int | None:
        """Give the number of the phrase that a text spells, or None."""
        hashes, _ = _hashes(*bytes_of(phrase_key(pa.array([phrase]))), _NO_FILTER)
        return next(iter(self._numbers[self._hashes == hashes[0]].tolist()), None)

    def find(self, texts: pa.ChunkedArray, sentence: np.ndarray) -> Spans:
        """Find every match among the tokens' forms or lemmas. A match's `head` is just its first token."""
        coded = texts.combine_chunks()
        hashes, scales = _hashes(*bytes_of(phrase_key(coded.dictionary)), _NO_FILTER)
        codes = coded.indices.to_numpy()
        first, length, place = _matches(codes, hashes, scales, sentence, self._prefix_filter, self._hashes)
        return Spans(first, length, first, self._numbers[place].astype(np.int32))


def bytes_of(texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """View an array of strings as its UTF-8 bytes and the offsets of the strings."""
    _, offsets, utf8 = texts.buffers()
    starts = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    return np.frombuffer(utf8 or b"", np.uint8), starts


@kernel
def _hashes(utf8: np.ndarray, offsets: np.ndarray, prefix_filter: np.ndarray) -> np.ndarray:
    """Give each text a rolling hash and a scale, such that hash(a + b) = hash(a) * scale(b) + hash(b).

    The hash of each prefix of a text is marked in `prefix_filter`, unless that is empty.
    """
    found = np.empty((2, len(offsets) - 1), np.uint64)
    for text in range(len(offsets) - 1):
        value, scale = np.uint64(0), np.uint64(1)
        for byte in utf8[offsets[text] : offsets[text + 1]]:
            value, scale = (value + np.uint64(byte)) * _MULTIPLIER, scale * _MULTIPLIER
            if len(prefix_filter):
                prefix_filter[value >> _FILTER_SHIFT] = True
        found[0, text], found[1, text] = value, scale
    return found


@kernel
def _matches(
    codes: np.ndarray,
    hashes: np.ndarray,
    scales: np.ndarray,
    sentence: np.ndarray,
    prefix_filter: np.ndarray,
    wanted: np.ndarray,
) -> np.ndarray:
    """List the first token, the length and the index in `wanted` of each run whose hash is wanted."""
    found, count = np.empty((3, 1024), np.int32), 0
    starts_phrase = prefix_filter[hashes >> _FILTER_SHIFT] & (scales != 1)
    for first in np.flatnonzero(starts_phrase[codes]):
        value = hashes[codes[first]]
        for last in range(first + 1, len(codes)):
            value = value * scales[codes[last]] + hashes[codes[last]]
            if sentence[last] != sentence[first] or not prefix_filter[value >> _FILTER_SHIFT]:
                break
            place = np.searchsorted(wanted, value)
            if place < len(wanted) and wanted[place] == value and scales[codes[last]] != 1:
                if count == found.shape[1]:
                    found = np.hstack((found, found))
                found[0, count], found[1, count], found[2, count] = first, last - first + 1, place
                count += 1
    return found[:, :count]
