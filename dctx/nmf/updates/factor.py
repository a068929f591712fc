"""A factor, or a block of its rows, while it is being fitted."""

from dataclasses import dataclass

import numpy as np

from dctx.nmf.kernels import arithmetic
from dctx.runtime.arrays import empty, zeros


@dataclass(frozen=True)
class Factor:
    """Some rows of a factor. They are never changed in place, so a task that takes them is safe to repeat."""

    values: np.ndarray
    """The entries, with the shape (rows, width) that `arithmetic.padded` gives."""
    sums: np.ndarray
    """The sum of each column, in float64."""
    extrapolated: "Factor | None" = None

    @staticmethod
    def of(values: np.ndarray, extrapolated: "Factor | None" = None) -> "Factor":
        values = arithmetic.padded(values)
        return Factor(values, values.sum(axis=0, dtype=np.float64), extrapolated)

    @staticmethod
    def random(seed: tuple[int, ...], rows: range, rank: int, mean: float) -> "Factor":
        """Draw some rows of a uniform random factor. They are the same however the factor is cut."""
        bits = np.random.PCG64(seed).advance(rows.start * rank)
        values = np.random.Generator(bits).uniform(0, 2 * mean, (len(rows), rank))
        return Factor.of(np.maximum(values, arithmetic.FLOOR, out=values))

    @property
    def ahead(self) -> "Factor":
        """The point that its next update starts from, which momentum may have moved."""
        return self.extrapolated or self

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + (self.extrapolated.nbytes if self.extrapolated else 0)

    def zero_numerator(self) -> np.ndarray:
        """Make a numerator of zeros for its next update."""
        return zeros(*self.values.shape)

    def updated(self, numerator: np.ndarray, denominator: np.ndarray, momentum: float = 0.0) -> "Factor":
        """Apply the multiplicative update. The result takes over the memory of `numerator`."""
        scales = (1 / np.maximum(denominator, arithmetic.TINY)).astype(np.float32)
        if not momentum:
            return Factor(numerator, arithmetic.multiply_into(self.ahead.values, scales, numerator))
        ahead = empty(*numerator.shape)
        sums, ahead_sums = arithmetic.extrapolate_into(
            self.ahead.values, scales, numerator, self.values, np.float32(momentum), ahead
        )
        return Factor(numerator, sums, Factor(ahead, ahead_sums))

    def trimmed(self, rank: int) -> np.ndarray:
        """Cut off the padding, and give zeros for the entries that only the floor held up."""
        values = self.values[:, :rank]
        return np.where(values > arithmetic.FLOOR, values, np.float32(0))
