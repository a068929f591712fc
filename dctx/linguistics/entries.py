"""The entries that can be substitutes: lemmas, phrasal verbs, and participles as adjectives."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.linguistics.inventory import Analysis, Pos

PARTICLE = "prt"


class EntryTokens(NamedTuple):
    """The entry of each token. A participle before a noun is listed as a verb and as an adjective."""

    names: pa.Array
    """The distinct entries. They begin with the words of the analysis."""
    token: np.ndarray
    """The position of each listed token."""
    pos: np.ndarray
    """The `Pos` under which each token is listed."""
    name: np.ndarray
    """The index in `names` of each listed token's entry."""


def entry_tokens_of(tokens: pa.Table, analysis: Analysis) -> EntryTokens:
    """Find the entry of each token: its lemma, its phrasal verb, or its form as a participle."""
    words, forms = analysis.words, tokens["form"].combine_chunks()
    phrasal = verb_links(analysis, PARTICLE)
    verbs, first = np.unique(analysis.source[phrasal], return_index=True)
    particles = analysis.other[phrasal[first]]
    phrases = pc.binary_join_element_wise(*(words.take(analysis.word[t]) for t in (verbs, particles)), " ")

    modifiers = analysis.source[verb_links(analysis, "amod-1")]
    modifier_forms = pc.utf8_lower(forms.take(modifiers).cast(pa.string()))
    inflected = pc.and_(
        pc.not_equal(modifier_forms, words.take(analysis.word[modifiers])), pc.utf8_is_alpha(modifier_forms)
    )
    participles = modifiers[np.asarray(inflected)]

    names = pa.concat_arrays([words, phrases, modifier_forms.filter(inflected)]).dictionary_encode()
    of_word, of_phrase, of_participle = np.split(
        names.indices.to_numpy(), np.cumsum([len(words), len(verbs)])
    )
    name = np.append(of_word, np.int32(-1)).take(analysis.word)
    name[verbs] = of_phrase
    token = np.flatnonzero(name >= 0)
    return EntryTokens(
        names.dictionary,
        np.append(token, participles),
        np.append(analysis.pos[token], np.full(len(participles), Pos.ADJECTIVE, np.int8)),
        np.append(name[token], of_participle),
    )


def verb_links(analysis: Analysis, relation: str) -> np.ndarray:
    """Find the links by which a verb has this relation."""
    named = np.array([name == relation for name in analysis.relations])
    links = np.flatnonzero(named.take(analysis.relation))
    return links[analysis.pos[analysis.source[links]] == Pos.VERB]


def particles_of(analysis: Analysis, tokens: np.ndarray) -> list[str | None]:
    """Find each token's first particle, if it is a verb that has one."""
    links, word = verb_links(analysis, PARTICLE)[::-1], np.full(len(analysis.word), -1)
    word[analysis.source[links]] = analysis.word[analysis.other[links]]
    return list(analysis.words.take(pa.array(word[tokens], mask=word[tokens] < 0)).to_pylist())


def are_particles(analysis: Analysis) -> np.ndarray:
    """Say for each token whether it is a verb's particle, like the *out* of "carry out"."""
    found = np.zeros(len(analysis.word), bool)
    found[analysis.other[verb_links(analysis, PARTICLE)]] = True
    return found
