"""What the experiments on vectors share: occurrences made to order, cosines and rank correlations."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.stats import spearmanr

from dctx.corpus.inventory import Pos
from dctx.corpus.occurrence import Link, Occurrence
from dctx.errors import QueryError
from dctx.evaluation.scoring import number
from dctx.models.base import Model


def verb_with(verb: str, relation: str, noun: str) -> Occurrence:
    words = (noun, verb)
    return Occurrence(verb, "verb", (Link(relation, noun, Pos.NOUN),), 1, words, words, (Pos.NOUN, Pos.VERB))


def unit_vector(model: Model, occurrence: Occurrence) -> csr_array | None:
    """None where the model has no vectors, or not for this word."""
    try:
        return unit(model.vector(occurrence)) if model.knows(occurrence.word) else None
    except QueryError:
        return None


def unit(vector: csr_array) -> csr_array:
    vector = vector.astype(np.float64)
    return vector / (np.linalg.norm(vector.data) or 1.0)


def cosine(first: csr_array | None, second: csr_array | None) -> float:
    """Of two unit vectors; NaN where one is missing."""
    return np.nan if first is None or second is None else float(first.multiply(second).sum())


def correlation(predicted: pd.Series, rated: pd.Series) -> dict[str, float | None]:
    """Spearman's rho and its p-value, over the rows that have a prediction."""
    known = predicted.notna()
    if min(predicted.nunique(), rated[known].nunique()) < 2:
        return {"rho": None, "p": None}
    result = spearmanr(predicted[known], rated[known])
    return {"rho": number(result.statistic), "p": None if np.isnan(result.pvalue) else float(result.pvalue)}


def agreement(ratings: pd.DataFrame) -> float | None:
    """The mean of Spearman's rho over all pairs of raters, who are the columns."""
    between = ratings.corr("spearman").to_numpy()
    return number(pd.Series(between[np.triu_indices(len(between), 1)]).mean())
