"""The plan of training: how wide the network is, and which uses it is shown in each round."""

import math
from dataclasses import dataclass

import numpy as np

from dctx.models.settings import EncoderSettings

COMMON_SHARE = 1.3e-4
"""An entry with a larger share of all uses is subsampled, to the square root of its excess."""
USES_IN_A_PARTITION = 2_000_000
LARGEST_BATCH, SMALLEST_BATCH, FEWEST_STEPS = 384, 32, 600
NARROWEST, WIDEST = 32, 256
LANES = 4
"""A step of the descent has so many batches, so as many threads can share it."""


def subsampling(counts: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(max(COMMON_SHARE * counts.sum(), 1_000) / counts).clip(max=1))


@dataclass(frozen=True)
class TrainingPlan:
    """Each round is one pass over one partition of the drawn uses."""

    seed: int
    width: int
    batch: int
    passes: float
    partitions: int
    rounds: int
    examples: int

    @staticmethod
    def of(settings: EncoderSettings, counts: np.ndarray, share_read: float) -> "TrainingPlan":
        in_a_pass = float(share_read * counts @ subsampling(counts))
        passes = min(settings.passes, settings.examples / in_a_pass)
        drawn = share_read * counts @ (passes * subsampling(counts)).clip(max=1)
        partitions = math.ceil(drawn / USES_IN_A_PARTITION)
        examples = round(passes * in_a_pass)
        suited_width = 2 ** round(math.log2(math.sqrt(in_a_pass) / 14))
        width = settings.width or int(np.clip(suited_width, NARROWEST, WIDEST))
        batch = int(np.clip(examples // (LANES * FEWEST_STEPS), SMALLEST_BATCH, LARGEST_BATCH))
        rounds = math.ceil(max(passes, 1) * partitions)
        return TrainingPlan(settings.seed, width, batch, passes, partitions, rounds, examples)

    def drawn(self, counts: np.ndarray) -> np.ndarray:
        """Return the probability that a use is drawn, so that each pass sees other uses of a word."""
        return np.asarray((self.passes * subsampling(counts)).clip(max=1))

    def taken(self, counts: np.ndarray) -> np.ndarray:
        """Return the probability that a round takes a use that was drawn."""
        return np.asarray(
            subsampling(counts) / self.drawn(counts) * self.passes * self.partitions / self.rounds
        )
