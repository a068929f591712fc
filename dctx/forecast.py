"""How long the stages of a build should take: their times on one machine, scaled to the cluster at hand.

`python -m benchmarks.build` prints each stage's time, and the forecast beside the whole.
"""

import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from threadpoolctl import threadpool_limits

from dctx.config import Settings
from dctx.ingest.shards.foresight import Reading
from dctx.models.encoder.plan import MOST_REPLICAS, passes_for
from dctx.models.settings import EncoderSettings
from dctx.runtime.tasks import run_tasks
from dctx.runtime.workers import threads_of
from dctx.workspace.stage import Stage

SIZES = (1e5, 2e6, 12e6, 65e6, 2e8, 2e9)
TIMED_WORKERS, TIMED_ITERATIONS = 2, 12
EXAMPLES_IN_A_TOKEN = 0.3


class Cost(NamedTuple):
    """What a stage takes, with any scaffold that it is the first to need."""

    seconds: tuple[float, ...]
    """On `TIMED_WORKERS` workers and with the default settings, for each of `SIZES` tokens."""
    most_workers: float = math.inf
    in_products: float = 0
    """The share of that time which goes to dense arithmetic, in which processors differ most."""
    without_bfloat16: float = 1
    tokens_in_a_task: float = 1e6


COSTS = {
    "index": Cost((0.5, 2, 8, 32, 115, 1_130)),
    "raw_counts": Cost((1, 3, 7, 25, 75, 910)),
    "counts": Cost((0.01,) * len(SIZES)),
    "factors": Cost((1, 4, 16, 34, 65, 100), in_products=0.3, without_bfloat16=1.7),
    "terms": Cost((0.4, 1.5, 4, 17, 55, 840)),
    "inflections": Cost((0.1, 0.2, 0.4, 1.5, 4, 100)),
    "vector_tables": Cost((0.1, 0.2, 0.4, 1, 4, 13), 4),
    "factor_tables": Cost((0.1, 0.3, 1.7, 2.4, 3, 3), 4),
    "fused": Cost((1.3, 4, 13, 62, 165, 1_550)),
    "lexicon_tables": Cost((0.6, 2, 7, 30, 50, 50), 4),
    "encoder": Cost((0.8, 13, 37, 285, 330, 330), MOST_REPLICAS, in_products=0.5, without_bfloat16=1.3),
    "prototypes": Cost((0.5, 3, 7, 36, 48, 50)),
    "encoder_tables": Cost((0.1, 0.2, 0.3, 3, 3, 3), 4),
    "pretrained": Cost((6.5,) * len(SIZES), 1),
    "pretrained_tables": Cost((1.6,) * len(SIZES), 4),
}
COST_OF_ANOTHER = Cost((0.3, 1, 3, 10, 30, 300))
READING = Cost((1.5, 2, 5, 23, 60, 570))
# Parsing was timed up to 12 million tokens, and the later times are in proportion.
PARSING = Cost((5, 16, 73, 390, 1_200, 12_000), in_products=0.3, tokens_in_a_task=7e4)
SECONDS_TO_COMPILE = 45
TRIES = 15
"""A trial is repeated so often, since other processes, like a worker that starts, slow several in a row."""
SECONDS_OF_TRIALS = {"plain": 0.0156, "products": 0.005}
"""What `_trials` gave on the machine that was timed."""


@dataclass(frozen=True)
class Forecast:
    """A cluster's size, and how its workers compare with those that were timed."""

    workers: int
    slowness: dict[str, float]
    has_bfloat16: bool
    has_compiled: bool

    @staticmethod
    def on(cluster: Client) -> "Forecast":
        """Try one of the workers, which takes a moment."""
        [(seconds, *traits)] = run_tasks(cluster, "Trying a worker", _trials, [()])
        workers = sum(threads_of(cluster).values())
        cores = CPU_COUNT if isinstance(cluster.cluster, LocalCluster) else workers
        slowness = {kind: seconds[kind] / timed for kind, timed in SECONDS_OF_TRIALS.items()}
        return Forecast(max(1, min(workers, cores)), slowness, *traits)

    def of_reading(self, reading: Reading) -> float:
        """Give the seconds that ingesting should take."""
        return self._seconds(READING, reading.to_read) + self._seconds(PARSING, reading.to_parse)

    def of_stages(self, stages: Iterable[Stage], tokens: float, settings: Settings) -> dict[str, float]:
        """Give the seconds that each of these stages should take, by its name."""
        seconds = {each.name: self._seconds(COSTS.get(each.name, COST_OF_ANOTHER), tokens) for each in stages}
        for name, share in _work_by_settings(settings, max(1, tokens)).items():
            if name in seconds:
                seconds[name] *= share
        compiling = SECONDS_TO_COMPILE * self.slowness["plain"] * (not self.has_compiled) / len(COSTS)
        return {name: own + compiling for name, own in seconds.items()}

    def _seconds(self, cost: Cost, tokens: float) -> float:
        if not tokens:
            return 0
        timed = np.exp(np.interp(np.log(tokens), np.log(SIZES), np.log(cost.seconds)))
        beyond = max(1, tokens / SIZES[-1]) if cost.most_workers == math.inf else 1
        busy = min(cost.most_workers, max(TIMED_WORKERS, tokens / cost.tokens_in_a_task))
        slowness = np.interp(cost.in_products, [0, 1], [self.slowness["plain"], self.slowness["products"]])
        slowness *= 1 if self.has_bfloat16 else cost.without_bfloat16
        return float(timed * beyond * slowness * min(TIMED_WORKERS, busy) / min(self.workers, busy))


def _work_by_settings(settings: Settings, tokens: float) -> dict[str, float]:
    """Give the work of some stages as a share of what the default settings ask for."""

    def examples(encoder: EncoderSettings) -> float:
        return EXAMPLES_IN_A_TOKEN * tokens * passes_for(encoder, EXAMPLES_IN_A_TOKEN * tokens)

    usual_rank = np.interp(np.log(tokens), np.log(SIZES[:4]), [40, 200, 350, 600])
    rank = (settings.nmf.rank or usual_rank) / usual_rank
    return {
        "factors": 0.25 + 0.75 * rank * settings.nmf.iterations / TIMED_ITERATIONS,
        "encoder": 0.1 + 0.9 * examples(settings.models.encoder) / examples(EncoderSettings()),
    }


def _trials() -> tuple[dict[str, float], bool, bool]:
    """Time plain work and a matrix product here. Also say whether there are bfloat16 and compiled kernels."""
    from dctx.counts.kernels import add_windows
    from dctx.runtime.jit import is_on_disk
    from dctx.runtime.lanes import has_bfloat16

    numbers, square = np.random.default_rng(0).integers(2**20, size=2**17), np.ones((768, 768), np.float32)
    with threadpool_limits(1, "blas"):
        seconds = {
            "plain": _least_time(lambda: (sum(numbers.tolist()), numbers.argsort(kind="stable"))),
            "products": _least_time(lambda: square @ square),
        }
    return seconds, has_bfloat16(), is_on_disk(add_windows)


def _least_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(TRIES):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)
