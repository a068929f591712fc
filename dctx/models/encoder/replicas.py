"""Copies of the network that train apart, and the merging of what they learn. Arrays only."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from dctx.models.encoder.network import Network
from dctx.runtime.arrays import aligned
from dctx.runtime.jit import kernel

INITIAL_SQUARES = 0.02
"""Where a row's sum of squared gradients starts, so that a first tiny gradient makes no full step."""
MOST_STEPS = 127


class Change(NamedTuple):
    """What a replica has learned in one round. It has a byte for each weight, since workers exchange it."""

    steps: np.ndarray
    """(rows, width): how far each weight has moved, in steps of its row's size."""
    step_sizes: np.ndarray
    squares: np.ndarray
    """What was added to each row's sum of squared gradients."""


@dataclass(frozen=True)
class Replica:
    """A network in training. Its arrays all have one width, and lie one below the other in `weights`."""

    weights: np.ndarray
    squares: np.ndarray
    """Adagrad's sum for each row."""
    cuts: tuple[int, ...]

    @staticmethod
    def of(network: Network) -> "Replica":
        weights = aligned(np.vstack(network))
        squares = np.full(len(weights), INITIAL_SQUARES, np.float32)
        return Replica(weights, squares, tuple(accumulate(map(len, network[:-1]))))

    @property
    def network(self) -> Network:
        return Network(*np.split(self.weights, self.cuts))

    def copy(self) -> "Replica":
        return Replica(aligned(self.weights), self.squares.copy(), self.cuts)

    def change_from(self, start: "Replica") -> Change:
        return Change(*_in_steps(self.weights, start.weights), self.squares - start.squares)

    def merged(self, changes: Sequence[Change]) -> "Replica":
        """Apply changes that were all made from this network.

        Where they move a row in unrelated directions they are added, as one network would have done with all
        their examples. Where they agree, each has gone the whole way, so they are averaged.
        """
        merged, (steps, step_sizes, squares) = self.copy(), map(np.stack, zip(*changes, strict=True))
        _add_changes(merged.weights, steps, step_sizes)
        merged.squares[:] += squares.sum(axis=0)
        return merged


@kernel
def _in_steps(weights: np.ndarray, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    steps, sizes = np.zeros(weights.shape, np.int8), np.zeros(len(weights), np.float32)
    for row in range(len(weights)):
        furthest = np.int32(0)  # as integers, the bits of positive floats keep their order, and vectorise
        for at in range(weights.shape[1]):
            furthest = max(furthest, np.float32(abs(weights[row, at] - start[row, at])).view(np.int32))
        sizes[row] = size = np.int32(furthest).view(np.float32) / np.float32(MOST_STEPS)
        for at in range(weights.shape[1] if size > 1e-30 else 0):
            steps[row, at] = np.int32(np.rint((weights[row, at] - start[row, at]) / size))
    return steps, sizes


@kernel
def _add_changes(weights: np.ndarray, steps: np.ndarray, step_sizes: np.ndarray) -> None:
    total = np.empty(weights.shape[1], np.float32)
    for row in range(len(weights)):
        apart = together = np.float32(0)
        total[:] = 0
        for replica in range(len(steps)):
            size = step_sizes[replica, row]
            for at in range(len(total)):
                change = size * np.float32(steps[replica, row, at])
                total[at] += change
                apart += change * change
        for at in range(len(total)):
            together += total[at] * total[at]
        share = apart / together if together > apart else np.float32(1)
        for at in range(len(total)):
            weights[row, at] += share * total[at]
