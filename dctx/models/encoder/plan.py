"""The plan of training: how wide the network is, and which uses each of its replicas sees in each round."""

import math
from dataclasses import dataclass

import numpy as np

from dctx.models.settings import EncoderSettings

COMMON_SHARE = 1.3e-4
"""An entry with a larger share of all uses is subsampled, to the square root of its excess."""
FEWEST_PASSES, MOST_PASSES, ENOUGH_EXAMPLES = 2, 4, 7_500_000
"""After two passes and so many examples, the loss on text that was held out hardly falls any more."""
LARGEST_BATCH, SMALLEST_BATCH, FEWEST_BATCHES = 384, 32, 2_400
NARROWEST, WIDEST = 32, 256
MOST_REPLICAS, EXAMPLES_FOR_A_REPLICA = 4, 2_000_000
"""Replicas learn less from an example than one network would, and the more so the less each of them sees."""
REPLICAS_BOOST = 1.8
FEWEST_ROUNDS, EXAMPLES_IN_A_ROUND = 16, 2_000_000
ROUND_GROWTH = 1.5
"""Early rounds are short, since replicas drift apart while they learn fast."""


def subsampling(counts: np.ndarray) -> np.ndarray:
    return np.asarray(np.sqrt(max(COMMON_SHARE * counts.sum(), 1_000) / counts).clip(max=1))


def passes_for(settings: EncoderSettings, in_a_pass: float) -> float:
    """Say how often training goes through a corpus that gives so many examples each time."""
    suited = float(np.clip(ENOUGH_EXAMPLES / in_a_pass, FEWEST_PASSES, MOST_PASSES))
    return min(settings.passes or suited, settings.examples / in_a_pass)


@dataclass(frozen=True)
class TrainingPlan:
    """In a round, each replica trains on a partition of the examples, and then their changes are merged.

    The plan does not depend on the cluster, so neither does the network.
    """

    seed: int
    width: int
    batch: int
    passes: float
    examples: int
    replicas: int
    rounds: int

    @staticmethod
    def of(settings: EncoderSettings, counts: np.ndarray, share_read: float) -> "TrainingPlan":
        in_a_pass = float(share_read * counts @ subsampling(counts))
        passes = passes_for(settings, in_a_pass)
        examples = round(passes * in_a_pass)
        suited_width = 2 ** round(math.log2(math.sqrt(in_a_pass) / 14))
        width = settings.width or int(np.clip(suited_width, NARROWEST, WIDEST))
        batch = int(np.clip(examples // FEWEST_BATCHES, SMALLEST_BATCH, LARGEST_BATCH))
        replicas = min(MOST_REPLICAS, 2 ** int(math.log2(max(1, examples / EXAMPLES_FOR_A_REPLICA))))
        rounds = max(FEWEST_ROUNDS if replicas > 1 else 1, math.ceil(examples / EXAMPLES_IN_A_ROUND))
        return TrainingPlan(settings.seed, width, batch, passes, examples, replicas, rounds)

    @property
    def row_boost(self) -> float:
        """The factor on the rows' rates, which makes up for what averaging the replicas takes away."""
        return REPLICAS_BOOST if self.replicas > 1 else 1

    def showings(self, counts: np.ndarray) -> np.ndarray:
        """Say how often a use of each entry is shown, on average."""
        return self.passes * subsampling(counts)

    def stretch(self, number: int) -> tuple[float, float]:
        """Give the share of the training that is done at the start of a round, and at its end."""
        return (number / self.rounds) ** ROUND_GROWTH, ((number + 1) / self.rounds) ** ROUND_GROWTH

    def partitions_of(self, number: int) -> range:
        """List a round's partitions. The first has only one, or each replica would find axes of its own."""
        return range(1 + (number - 1) * self.replicas, 1 + number * self.replicas) if number else range(1)

    @property
    def starts(self) -> tuple[float, ...]:
        """The share of the examples that comes before each partition."""
        return tuple(
            start
            for number in range(self.rounds)
            for start in np.linspace(*self.stretch(number), len(self.partitions_of(number)), False).tolist()
        )
