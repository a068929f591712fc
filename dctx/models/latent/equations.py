"""Equations 8 to 10 of Van de Cruys, Poibeau and Korhonen (2011)."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.sparse import csr_array

from dctx.runtime.arrays import normalised


def topics_given_context(
    topics_given_each: Callable[[np.ndarray], np.ndarray], contexts: Sequence[np.ndarray]
) -> np.ndarray:
    """Equation 8: p(z|C) for each context, which is the mean of p(z|c) over its members that have data."""
    distinct, member = np.unique(np.concatenate(contexts), return_inverse=True)
    starts = np.cumsum([0, *map(len, contexts)])
    members = csr_array((np.ones(len(member), np.float32), member, starts), (len(contexts), len(distinct)))
    return normalised(members @ topics_given_each(distinct), 1)


def features_given_context(
    topics: Sequence[np.ndarray], likelihood: np.ndarray, features: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Equation 9: p(d|C) = p(z|C) p(d|z), for words that each have `topics` and rising `features`."""
    if sum(map(len, topics)) <= 1:
        return [own @ likelihood[rows].T for own, rows in zip(topics, features, strict=True)]
    from dctx.models.latent.batch_search import products_with_rows  # a single answer should not load Numba

    return products_with_rows(topics, likelihood, features)


def features_given_word_in_context(of_word: np.ndarray, of_context: np.ndarray) -> np.ndarray:
    """Equation 10: p(d|w,C) = p(d|w) p(d|C). A context that calls for no feature leaves the word as it is."""
    in_context = of_word * of_context
    in_context[of_context.max(axis=1, initial=0) == 0] = of_word
    return np.asarray(in_context)
