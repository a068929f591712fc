"""Weights under which the chosen words get the most probability: a conditional logit. Arrays only."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

SHRINKAGE = 1e-3
"""The penalty on the squared weights of terms scaled to unit spread."""


@dataclass(frozen=True)
class Choices:
    """Many items' candidates, one item after the other."""

    values: np.ndarray
    """(candidates, terms)"""
    credit: np.ndarray
    """(candidates,): how much each was chosen."""
    starts: np.ndarray
    """(items,)"""

    @staticmethod
    def of(items: Sequence[tuple[np.ndarray, np.ndarray]]) -> "Choices":
        values, credits = zip(*items, strict=True)
        starts = np.cumsum([0, *map(len, credits[:-1])])
        return Choices(np.vstack(values), np.concatenate(credits), starts)

    def spread_over(self, by_item: np.ndarray) -> np.ndarray:
        """An item's entry, for each of its candidates."""
        return np.repeat(by_item, np.diff(self.starts, append=len(self.credit)), axis=0)


def fit_weights(choices: Choices) -> np.ndarray:
    sizes = np.diff(choices.starts, append=len(choices.credit))
    centred = choices.values - choices.spread_over(
        np.add.reduceat(choices.values, choices.starts) / sizes[:, None]
    )
    scales = np.sqrt(np.mean(centred**2, axis=0)).clip(1e-9)
    values, credit = centred / scales, choices.credit / choices.credit.sum()
    item_credit = choices.spread_over(np.add.reduceat(credit, choices.starts))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = values @ weights
        scores -= choices.spread_over(np.maximum.reduceat(scores, choices.starts))
        scores -= choices.spread_over(np.log(np.add.reduceat(np.exp(scores), choices.starts)))
        loss = SHRINKAGE * weights @ weights - credit @ scores
        return loss, 2 * SHRINKAGE * weights + (item_credit * np.exp(scores) - credit) @ values

    found = minimize(loss_and_gradient, np.zeros(len(scales)), jac=True, method="L-BFGS-B")
    return np.asarray(found.x / scales)
