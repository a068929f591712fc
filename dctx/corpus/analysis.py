"""Tokens in any scheme to words and links in the inventory. The corpus and queries both come this way."""

import re
import unicodedata
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.corpus.inventory import Analysis, Pos
from dctx.corpus.schemes import scheme_named
from dctx.corpus.schemes.links import links, relation_names
from dctx.corpus.schemes.tags import pos_of, tag_of
from dctx.corpus.schemes.tree import NOBODY, Role, Tag, Tree, parents

ANALYSED_COLUMNS = ("lemma", "upos", "xpos", "head", "deprel", "sentence")

ANALYSIS_VERSION = 1
"""Raise it whenever the same tokens would give other features, so that old counts go stale."""

_POS = np.array([pos_of(tag) for tag in Tag], np.int8)

# Indic and Semitic scripts write vowels as combining marks, which Unicode does not count as letters.
_MARKS = "".join(mark for mark in map(chr, range(0x300, 0x1100)) if unicodedata.category(mark)[0] == "M")
_LETTERS = rf"[^\W\d_](?:[^\W\d_]|[{_MARKS}])*"
_JOINED_WORD = re.compile(rf"{_LETTERS}(?:[-']{_LETTERS})*")


def analyse(tokens: pa.Table, scheme: str) -> Analysis:
    """The words, parts of speech and links of whole sentences that have `ANALYSED_COLUMNS`."""
    mapping = scheme_named(scheme)
    tag = _tags(tokens["upos"].combine_chunks(), tokens["xpos"].combine_chunks())
    pos = _POS.take(tag)
    words, word = _words(*_respelt(tokens["lemma"].combine_chunks(), pos, mapping.lemmas))
    if (be := pc.index(words, "be").as_py()) != NOBODY:
        tag[(word == be) & (tag >= Tag.VERB.value)] = Tag.BE

    labels = tokens["deprel"].combine_chunks()
    roles = [
        Role.NONE if role is None else role for role in map(mapping.role_of, labels.dictionary.to_pylist())
    ]
    parent = parents(tokens["head"].to_numpy(), tokens["sentence"].to_numpy())
    tree = Tree(parent, np.array(roles, np.int8).take(labels.indices.to_numpy()), tag)
    for rule in mapping.rules:
        rule(tree)

    source, relation, other, prepositions = links(tree, word, len(words))
    return Analysis(
        words, word, pos, relation_names(words.take(prepositions).to_pylist()), source, relation, other
    )


def _respelt(
    lemmas: pa.DictionaryArray, pos: np.ndarray, common: Mapping[tuple[str, Pos], str]
) -> tuple[pa.StringArray, np.ndarray]:
    """The spellings of the lemmas, and each token's, after the scheme's corrections."""
    spellings, spelling = lemmas.dictionary, lemmas.indices.to_numpy()
    if not common:
        return spellings, spelling
    own = pa.array([lemma for lemma, _ in common])
    corrected = np.tile(np.arange(len(spellings), dtype=np.int32), (len(Pos), 1))
    for number, ((_, part), found) in enumerate(
        zip(common, pc.index_in(own, spellings).to_pylist(), strict=True)
    ):
        if found is not None:
            corrected[part, found] = len(spellings) + number
    return pa.concat_arrays([spellings, pa.array(common.values())]), corrected[pos, spelling]


def _words(spellings: pa.StringArray, spelling: np.ndarray) -> tuple[pa.StringArray, np.ndarray]:
    """The distinct words, and each token's. A word is letters, perhaps joined as in "porte-parole"."""
    spellings = pc.utf8_lower(spellings)
    is_word = pc.utf8_is_alpha(spellings).to_numpy(zero_copy_only=False)
    doubtful = np.flatnonzero(~is_word)
    is_word[doubtful] = [bool(_JOINED_WORD.fullmatch(each)) for each in spellings.take(doubtful).to_pylist()]
    kept = np.flatnonzero(is_word)
    distinct = spellings.take(kept).dictionary_encode()
    word = np.full(len(spellings), NOBODY, np.int32)
    word[kept] = distinct.indices.to_numpy()
    return distinct.dictionary, word.take(spelling)


def _tags(coarse: pa.DictionaryArray, fine: pa.DictionaryArray) -> np.ndarray:
    """Each token's `Tag`, worked out once for each pair of tags that occurs."""
    coarse_names, fine_names = coarse.dictionary.to_pylist(), fine.dictionary.to_pylist()
    pair = coarse.indices.to_numpy() * np.intp(len(fine_names)) + fine.indices.to_numpy()
    occurrences = np.bincount(pair)
    table = np.zeros(len(occurrences), np.int8)
    for code in np.flatnonzero(occurrences).tolist():
        table[code] = tag_of(coarse_names[code // len(fine_names)], fine_names[code % len(fine_names)])
    return table.take(pair)
