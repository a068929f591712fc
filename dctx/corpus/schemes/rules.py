"""Tree rules. They bring every scheme to one shape, in which content words are the heads."""

import numpy as np

from dctx.corpus.schemes.tree import NOBODY, Role, Tag, Tree, child_with, promote, tokens_with
from dctx.jit import kernel


@kernel
def demote_prepositions(tree: Tree) -> None:
    """listen > to > record becomes listen > record > to."""
    parent, role, tag = tree
    heir = np.full(len(parent), NOBODY, np.int32)
    for token in tokens_with(tree, Role.PREPOSITION_OBJECT):
        if tag[token] == Tag.PREPOSITION and heir[parent[token]] != NOBODY:
            continue
        rival = heir[parent[token]]
        if rival != NOBODY and tag[rival] == Tag.PREPOSITION:  # because of
            role[rival] = Role.CASE
        heir[parent[token]] = token
    for token in tokens_with(tree, Role.PREPOSITION):
        head = parent[token]
        if heir[head] == NOBODY and role[head] == Role.PREPOSITION:  # out of
            heir[head] = token
        elif heir[head] != NOBODY and tag[head] == Tag.PREPOSITION:  # from here to there
            parent[token] = parent[head]
    for token in tokens_with(tree, Role.MODIFIER):
        if heir[parent[token]] != NOBODY:  # such as
            role[token] = Role.NONE
    promote(tree, heir, Role.CASE)


@kernel
def demote_copulas(tree: Tree) -> None:
    """boy < is > bright becomes boy < bright > is. In "there is a boy", the boy is the subject."""
    parent, role, tag = tree
    expletive = child_with(tree, Role.EXPLETIVE)
    heir = np.full(len(parent), NOBODY, np.int32)
    for token in tokens_with(tree, Role.PRED):
        if expletive[parent[token]] != NOBODY:
            role[token] = Role.SUBJ
        elif tag[parent[token]] == Tag.BE:
            heir[parent[token]] = token
    promote(tree, heir, Role.COPULA)


@kernel
def head_names_by_last_word(tree: Tree) -> None:
    """Ada > Lovelace becomes Ada < Lovelace, like any other compound."""
    promote(tree, child_with(tree, Role.FLAT), Role.MODIFIER)
    for token in tokens_with(tree, Role.FLAT):
        tree.role[token] = Role.MODIFIER


@kernel
def join_fixed_prepositions(tree: Tree) -> None:
    """Both words of "because of" mark the noun."""
    parent, role, _ = tree
    for token in tokens_with(tree, Role.FIXED):
        if role[parent[token]] == Role.CASE:
            parent[token], role[token] = parent[parent[token]], Role.CASE


@kernel
def restore_locative_copulas(tree: Tree) -> None:
    """In "she is in town", *is* heads the clause: the town is no property of hers."""
    parent, role, _ = tree
    copula, case = child_with(tree, Role.COPULA), child_with(tree, Role.CASE)
    for token in range(len(parent)):
        head = parent[token]
        if head == NOBODY or copula[head] == NOBODY or case[head] == NOBODY or token == copula[head]:
            continue
        if role[token] == Role.SUBJ or (token < case[head] and role[token] != Role.CASE):
            parent[token] = copula[head]
    for verb in tokens_with(tree, Role.COPULA):
        noun = parent[verb]
        if copula[noun] == verb and case[noun] != NOBODY:
            parent[verb], role[verb] = parent[noun], role[noun]
            parent[noun], role[noun] = verb, Role.PREPOSITION


@kernel
def split_small_clauses(tree: Tree) -> None:
    """In "make it easy", *it* is the object of *make*, and *easy* its predicate."""
    parent, role, tag = tree
    copula = child_with(tree, Role.COPULA)
    for token in tokens_with(tree, Role.SUBJ):
        head = parent[token]
        if role[head] == Role.CCOMP and tag[head] < Tag.VERB and copula[head] == NOBODY:
            parent[token], role[token], role[head] = parent[head], Role.OBJ, Role.PRED


@kernel
def mark_nonfinite_clauses(tree: Tree) -> None:
    """The marker of "by leaving" or "pour partir" is a preposition like any other."""
    parent, role, tag = tree
    subject = child_with(tree, Role.SUBJ)
    for token in tokens_with(tree, Role.MARK):
        verb = parent[token]
        is_adjunct = role[verb] == Role.ADVCL or role[verb] == Role.ACL
        if (
            is_adjunct
            and subject[verb] == NOBODY
            and (tag[verb] == Tag.GERUND or tag[token] == Tag.PREPOSITION)
        ):
            role[token] = Role.CASE


@kernel
def chain_conjuncts(tree: Tree) -> None:
    """Each conjunct depends on the one before it, not on the first."""
    latest = np.arange(len(tree.parent), dtype=np.int32)
    for token in tokens_with(tree, Role.CONJ):
        first = tree.parent[token]
        tree.parent[token], latest[first] = latest[first], token
