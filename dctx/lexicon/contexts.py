"""The contexts of tokens, as hashes. The corpus and queries both pass through here, so they agree."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import IntEnum
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.counts.tally import stable_hashes
from dctx.linguistics.entries import PARTICLE, are_particles
from dctx.linguistics.inventory import Analysis, Pos
from dctx.linguistics.languages.base import Language
from dctx.linguistics.occurrence import Occurrence
from dctx.linguistics.phrases import Spans, outer_links
from dctx.runtime.jit import interpreted, kernel

if TYPE_CHECKING:
    from dctx.index.uses import Excerpt

HASH_BITS = 37
WINDOW = 3
"""A window holds this many content words on either side."""
FEW_SLOTS = 100
"""So many are done sooner than Numba loads."""
SENTENCES_IN_A_PASSAGE = 100
"""A passage stands in for a document, whose length and marking differ too much between corpora."""


class Kind(IntEnum):
    """A kind of context. Each has a table, whose files are named after it."""

    DEPENDENCY = 0
    RELATION = 1
    TAG = 2
    LEFT = 3
    RIGHT = 4
    FAR_LEFT = 5
    FAR_RIGHT = 6
    LEFT_PAIR = 7
    OUTER_PAIR = 8
    RIGHT_PAIR = 9
    WINDOW = 10
    # For these, the context is another word of the same part of speech.
    CONTRAST = 11  # as in "either X or Y"
    ECHO = 12  # the two take the same dependency in one passage


PHRASE_OFFSETS = {
    Kind.LEFT: (-1,),
    Kind.RIGHT: (1,),
    Kind.FAR_LEFT: (-2,),
    Kind.FAR_RIGHT: (2,),
    Kind.LEFT_PAIR: (-2, -1),
    Kind.OUTER_PAIR: (-1, 1),
    Kind.RIGHT_PAIR: (1, 2),
}
"""For each kind of phrase, these are the offsets from the target of the forms that make it up."""
_DIGITS = re.compile(r"\d+")


class HashedText(NamedTuple):
    """Parsed sentences with hashes for their strings: five columns by token, and then four by link."""

    token: np.ndarray
    """Each token's position among those that were given."""
    form: np.ndarray
    tag: np.ndarray
    content: np.ndarray
    """The lemma of a content word, and 0 for any other token."""
    sentence: np.ndarray
    source: np.ndarray
    """The token that has each link."""
    relation: np.ndarray
    other: np.ndarray
    """The lemma at the far end of each link."""
    reaches_content: np.ndarray

    def without(self, particles: np.ndarray) -> "HashedText":
        """Drop the particles of phrasal verbs, so that "carry out" has the neighbours of "perform"."""
        kept, links = ~particles, ~particles.take(self.source) & (self.relation != stable_hashes([PARTICLE]))
        source = (np.cumsum(kept, dtype=np.int32) - 1).take(self.source[links])
        return HashedText._make(
            [*(each[kept] for each in self[:5]), source, *(each[links] for each in self[6:])]
        )


class Slots(NamedTuple):
    """Where words or terms stand in a `HashedText`: four columns by slot, and then three by link."""

    owner: np.ndarray
    """The number under which each slot's contexts are given."""
    first: np.ndarray
    head: np.ndarray
    last: np.ndarray
    source: np.ndarray
    """The owner that has each link."""
    relation: np.ndarray
    other: np.ndarray

    def take(self, wanted: np.ndarray) -> "Slots":
        """Keep the slots that a mask picks, with their links."""
        slots, links = np.flatnonzero(wanted), np.flatnonzero(wanted.take(self.slot_of_link))
        return Slots._make(
            [*(each.take(slots) for each in self[:4]), *(each.take(links) for each in self[4:])]
        )

    @property
    def slot_of_link(self) -> np.ndarray:
        """The place among the slots of the one that has each link."""
        places = np.empty(self.owner.max(initial=-1) + 1, np.int32)
        places[self.owner] = np.arange(len(self.owner), dtype=np.int32)
        return places.take(self.source)


class Contexts(NamedTuple):
    """Contexts of one kind, each with the owner of the slot that has it."""

    kind: Kind
    owners: np.ndarray
    hashes: np.ndarray


def text_of_tokens(
    tokens: pa.Table, analysis: Analysis, language: Language, sentences_before: int
) -> HashedText:
    forms, tags = tokens["form"].combine_chunks(), tokens["xpos"].combine_chunks()
    lemma = np.append(stable_hashes(analysis.words), np.uint32(0)).take(analysis.word)
    is_content = analysis.pos != Pos.OTHER
    return HashedText(
        np.arange(len(tokens)),
        _hashed_dictionary(forms.dictionary, language).take(forms.indices.to_numpy()),
        stable_hashes(tags.dictionary).take(tags.indices.to_numpy()),
        lemma * is_content,
        tokens["sentence"].to_numpy() + np.int32(sentences_before % SENTENCES_IN_A_PASSAGE),
        analysis.source,
        stable_hashes(analysis.relations).take(analysis.relation),
        lemma.take(analysis.other),
        is_content.take(analysis.other),
    ).without(are_particles(analysis))


def text_of_queries(occurrences: Sequence[Occurrence], language: Language) -> tuple[HashedText, Slots]:
    """Join the sentences into one text, and find the targets' slots, whose owners count the occurrences."""

    def joined(field: str) -> list[Any]:
        return list(chain.from_iterable(map(attrgetter(field), occurrences)))

    def owners(field: str) -> np.ndarray:
        return np.repeat(numbers, list(map(len, map(attrgetter(field), occurrences))))

    numbers = np.arange(len(occurrences))
    sentence, links = owners("forms"), joined("links")
    starts = np.searchsorted(sentence, numbers)
    targets = starts + np.fromiter(map(attrgetter("index"), occurrences), np.int64)
    relations, others, parts = zip(*links, strict=True) if links else ((), (), ())
    particles = np.zeros(len(sentence), bool)
    particles[starts[owners("particles")] + np.array(joined("particles"), np.int64)] = True
    particles[targets] = False
    text = HashedText(
        np.arange(len(sentence)),
        _by_distinct(partial(hashed_forms, language=language), joined("forms")),
        stable_hashes(map(attrgetter("fine_tag"), occurrences))[sentence],
        _by_distinct(stable_hashes, joined("words")) * (np.array(joined("tags"), np.int8) != Pos.OTHER),
        sentence,
        targets[owners("links")],
        stable_hashes(relations),
        stable_hashes(others),
        np.array(parts, np.int8) != Pos.OTHER,
    ).without(particles)
    at = np.searchsorted(text.token, targets)
    return text, Slots(numbers, at, at, at, text.sentence[text.source], text.relation, text.other)


def _by_distinct(hash_all: Callable[[Iterable[str]], np.ndarray], texts: list[str]) -> np.ndarray:
    distinct = list(set(texts))
    hashes = dict(zip(distinct, hash_all(distinct).tolist(), strict=True))
    return np.fromiter(map(hashes.__getitem__, texts), np.uint32, len(texts))


def hashed_forms(forms: Iterable[str], language: Language) -> np.ndarray:
    """Hash forms so that letter case is ignored, all numbers are one, and so are "a" and "an"."""
    plain = (
        form if form.isalpha() else _DIGITS.sub("0", form.replace("\u2019", "'"))
        for form in map(str.lower, forms)
    )
    return stable_hashes(language.agreeing_forms.get(form, form) for form in plain)


def _hashed_dictionary(forms: pa.Array, language: Language) -> np.ndarray:
    """Give the `hashed_forms` of many. Most need only be put in lower case, which Arrow does at once."""
    lowered = pc.ascii_lower(forms)
    agrees = pc.is_in(lowered, pa.array(language.agreeing_forms, pa.string()))
    others = np.flatnonzero(~np.asarray(pc.and_not(pc.ascii_is_alpha(forms), agrees)))
    hashes = stable_hashes(lowered)
    hashes[others] = hashed_forms(forms.take(others).to_pylist(), language)
    return hashes


def context_hash(first: np.ndarray, second: np.ndarray | int = 0) -> np.ndarray:
    """Give each 32-bit hash, or each pair of them, one evenly spread hash of `HASH_BITS`."""
    both = first.astype(np.uint64) | np.asarray(second, np.uint64) << np.uint64(32)
    both *= np.uint64(0x9E3779B97F4A7C15)
    both >>= np.uint64(64 - HASH_BITS)
    return both.view(np.int64)


def slots_of_words(text: HashedText, wanted: np.ndarray) -> Slots:
    """Make a slot of each token that the mask `wanted` picks. The tokens are their own owners."""
    tokens, links = np.flatnonzero(wanted), np.flatnonzero(wanted.take(text.source))
    of_links = (column.take(links) for column in (text.source, text.relation, text.other))
    return Slots(tokens, tokens, tokens, tokens, *of_links)


def slots_of_spans(text: HashedText, analysis: Analysis, spans: Spans) -> Slots:
    """Make a slot of each span, whose contexts all lie outside it. The owners count the spans."""
    span, link = outer_links(analysis, spans)
    relation = stable_hashes(analysis.relations)[analysis.relation[link]]
    other = stable_hashes(analysis.words)[analysis.word[analysis.other[link]]]
    first = np.searchsorted(text.token, spans.first).clip(max=len(text.token) - 1)
    head, last = (np.searchsorted(text.token, each, "right") - 1 for each in (spans.head, spans.last))
    return Slots(np.arange(len(first)), first, head, last, span, relation, other)


def text_of_excerpt(excerpt: "Excerpt", language: Language) -> tuple[HashedText, Slots]:
    """Give what `text_of_queries` would for the excerpt's uses, but with each sentence only once."""
    text = text_of_tokens(excerpt.tokens, excerpt.analysis, language, 0)
    slots = slots_of_spans(text, excerpt.analysis, excerpt.spans)
    links = slots.relation != stable_hashes([PARTICLE])
    return text, Slots._make([*slots[:4], *(each[links] for each in slots[4:])])


def contexts_at(text: HashedText, slots: Slots, window: int = WINDOW) -> Iterator[Contexts]:
    yield Contexts(Kind.DEPENDENCY, slots.source, context_hash(slots.relation, slots.other))
    yield Contexts(Kind.RELATION, slots.source, context_hash(slots.relation))
    yield Contexts(Kind.TAG, slots.owner, context_hash(text.tag[slots.head]))
    forms = {
        offset: _forms_at(text, slots.first if offset < 0 else slots.last, offset)
        for offset in (-2, -1, 1, 2)
    }
    for kind, offsets in PHRASE_OFFSETS.items():
        yield Contexts(kind, slots.owner, context_hash(*(forms[offset] for offset in offsets)))

    near = content_around(text, slots, window)
    cells = np.flatnonzero(near >= 0)
    owners, tokens = slots.owner.take(cells // (2 * window)), near.take(cells)
    yield Contexts(Kind.WINDOW, owners, context_hash(text.content.take(tokens)))


def content_around(text: HashedText, slots: Slots, window: int) -> np.ndarray:
    """Find the nearest content tokens in each slot's sentence, leftwards and then rightwards; -1 is none."""
    with interpreted(len(slots.owner) <= FEW_SLOTS):
        return _nearest(np.flatnonzero(text.content != 0), text.sentence, slots.first, slots.last, window)


@kernel
def _nearest(
    content: np.ndarray, sentence: np.ndarray, firsts: np.ndarray, lasts: np.ndarray, window: int
) -> np.ndarray:
    near, before = np.full((len(firsts), 2 * window), -1, np.int32), 0
    for slot, first in enumerate(firsts):
        # Slots come nearly in order, so the place of each among `content` is a short walk from the last.
        while before > 0 and content[before - 1] >= first:
            before -= 1
        while before < len(content) and content[before] < first:
            before += 1
        after = before
        while after < len(content) and content[after] <= lasts[slot]:
            after += 1
        for step in range(min(window, before)):
            token = content[before - 1 - step]
            near[slot, step] = token if sentence[token] == sentence[first] else -1
        for step in range(min(window, len(content) - after)):
            token = content[after + step]
            near[slot, window + step] = token if sentence[token] == sentence[first] else -1
    return near


def tokens_beside(text: HashedText, tokens: np.ndarray, offset: int) -> np.ndarray:
    """Find the token at an offset from each token, or -1 where that lies outside its sentence."""
    beside = tokens + offset
    inside = (beside >= 0) if offset < 0 else (beside < len(text.form))
    inside &= text.sentence.take(beside, mode="clip") == text.sentence.take(tokens)
    return np.where(inside, beside, -1)


def pairs_of(
    text: HashedText, wanted: np.ndarray, language: Language
) -> Iterator[tuple[Kind, np.ndarray, np.ndarray]]:
    """Find the pairs of wanted tokens that stand in each of the patterns `CONTRAST` and `ECHO`."""
    first = np.flatnonzero(wanted[:-2] & wanted[2:] & (text.sentence[:-2] == text.sentence[2:]))
    frames = context_hash(*hashed_forms(" ".join(language.contrasts).split(), language).reshape(-1, 2).T)
    first = first[np.isin(context_hash(_forms_at(text, first, -1), _forms_at(text, first, 1)), frames)]
    yield Kind.CONTRAST, first, first + 2

    # "signed the treaty ... signed the agreement": a writer who comes back to a thing varies the word.
    links = np.flatnonzero(wanted.take(text.source) & text.reaches_content)
    tokens = text.source[links]
    sentence = text.sentence[tokens]
    passage = (sentence // SENTENCES_IN_A_PASSAGE).astype(np.int64)
    feature_in_passage = passage << HASH_BITS | context_hash(text.relation[links], text.other[links])
    order = np.argsort(tokens, kind="stable")  # they are nearly in order, which makes both sorts quick
    order = order[np.argsort(feature_in_passage[order], kind="stable")]
    echoes = np.flatnonzero((np.diff(feature_in_passage[order]) == 0) & (np.diff(sentence[order]) != 0))
    yield Kind.ECHO, tokens[order[echoes]], tokens[order[echoes + 1]]


def query_contexts(occurrence: Occurrence, language: Language) -> dict[Kind, np.ndarray]:
    """Return the target's contexts. Its window is the whole sentence, and holds each word once."""
    text, slots = text_of_queries([occurrence], language)
    found = contexts_at(text, slots, window=len(text.form))
    return {kind: np.unique(hashes) for kind, _, hashes in found}


def _forms_at(text: HashedText, tokens: np.ndarray, offset: int) -> np.ndarray:
    """Return the form at an offset from each token, or 0 where that lies outside its sentence."""
    beside = tokens_beside(text, tokens, offset)
    return text.form.take(beside) * (beside >= 0)
