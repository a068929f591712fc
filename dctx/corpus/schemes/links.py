"""From a tree in the common shape to the links between its words."""

import numpy as np

from dctx.corpus.inventory import inverse
from dctx.corpus.schemes.tree import NOBODY, Role, Tag, Tree, child_with
from dctx.jit import kernel

RELATIONS = [role.name.lower() for role in Role if role < Role.NONE]

# Where schemes draw the line between two relations differently, the dependent's tag draws it.
_BY_TAG = {
    Role.MODIFIER: {
        Role.COMPOUND: (Tag.NOUN, Tag.NAME, Tag.PRONOUN, Tag.OTHER),
        Role.AMOD: (Tag.ADJECTIVE, Tag.VERB, Tag.INFINITIVE, Tag.GERUND, Tag.PARTICIPLE),
        Role.ADVMOD: (Tag.ADVERB,),
        Role.NUMMOD: (Tag.NUMBER,),
        Role.POSS: (Tag.POSSESSIVE,),
    },
    Role.XCOMP: {Role.PRED: (Tag.NOUN, Tag.NAME, Tag.ADJECTIVE)},
    Role.PREPOSITION: {Role.PRT: (Tag.PREPOSITION,)},  # stranded, as in "what she asked for"
    Role.NPMOD: {Role.PRT: (Tag.PREPOSITION,)},
    Role.SUBJ: {Role.NONE: (Tag.PREPOSITION, Tag.EXISTENTIAL)},
}
_KEPT_UNDER_A_PREPOSITION = (Role.SUBJ, Role.OBJ, Role.CONJ, Role.POSS, Role.NONE, Role.COPULA, Role.CASE)


def _relation_table() -> np.ndarray:
    table = np.minimum(np.arange(len(Role)), Role.NONE).astype(np.int8)[:, None].repeat(len(Tag), axis=1)
    for role, choices in _BY_TAG.items():
        for relation, tags in choices.items():
            table[role, list(tags)] = relation
    table[Role.COPULA] = Role.PRED
    return table


_RELATION = _relation_table()
_FOLDS = ~np.isin(np.arange(len(Role)), _KEPT_UNDER_A_PREPOSITION)


def relation_names(prepositions: list[str]) -> list[str]:
    """What `links` numbers: coordination, then each other relation followed by its inverse."""
    symmetric, *directed = RELATIONS + [f"prep_{word}" for word in prepositions]
    return [symmetric, *(name for forward in directed for name in (forward, inverse(forward)))]


def links(tree: Tree, word: np.ndarray, words: int) -> tuple[np.ndarray, ...]:
    """The source, relation and far end of each link, and the words that became `prep_` relations."""
    return _links(tree, word, words, _RELATION, _FOLDS)


@kernel
def _links(
    tree: Tree, word: np.ndarray, words: int, relation_of: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, ...]:
    parent, role, tag = tree
    case = child_with(tree, Role.CASE)
    source = np.empty(2 * len(word), np.int32)
    relation, other = np.empty_like(source), np.empty_like(source)
    prepositions, number_of = np.empty(words, np.int32), np.full(words, NOBODY, np.int32)
    count = seen = 0
    for token in range(len(word)):
        head = max(parent[token], 0)
        number = np.int32(relation_of[role[token], tag[token]])
        wanted = number != Role.NONE
        if (case[token] != NOBODY) & folds[role[token]]:
            preposition = word[case[token]]
            if preposition == NOBODY:
                continue
            if number_of[preposition] == NOBODY:
                number_of[preposition], prepositions[seen] = Role.NONE + seen, preposition
                seen += 1
            number, wanted = number_of[preposition], True
        upper, lower = (token, head) if role[token] == Role.COPULA else (head, token)
        source[count], relation[count], other[count] = upper, max(2 * number - 1, 0), lower
        source[count + 1], relation[count + 1], other[count + 1] = lower, 2 * number, upper
        joins_words = (parent[token] != NOBODY) & (head != token) & (min(word[token], word[head]) != NOBODY)
        count += 2 * (wanted & joins_words)
    return source[:count], relation[:count], other[:count], prepositions[:seen]
