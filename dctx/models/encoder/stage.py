"""Training the encoder on the cluster: its vocabulary, a sample of uses, and then the rounds in turn."""

import math
from functools import partial
from typing import Any

from dctx.counts.batches import scatter
from dctx.errors import log
from dctx.lexicon.store import LEXICON
from dctx.models.encoder.examples import Sampler, entry_counts, some_batches
from dctx.models.encoder.network import Network
from dctx.models.encoder.plan import LANES, LARGEST_BATCH, TrainingPlan
from dctx.models.encoder.store import VOCABULARY, files_of, write_vocabulary
from dctx.models.settings import ModelSettings
from dctx.runtime.progress import progress
from dctx.runtime.shuffle import Shuffle
from dctx.runtime.tasks import Cluster, TaskLoop, run_tasks
from dctx.runtime.workers import threads_on_a_host
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

TOKENS_FOR_AN_EXAMPLE = 5
"""About so many must be read. Shards beyond that stay unread, so the cost stops growing with the corpus."""
ROUNDS_BETWEEN_CHECKPOINTS = 3


class TrainEncoder(Stage):
    name, inputs = "encoder", (LEXICON,)

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        return ModelSettings.of(snapshot).encoder.model_dump()

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        settings = ModelSettings.of(snapshot).encoder
        batches, share = some_batches(snapshot, TOKENS_FOR_AN_EXAMPLE * settings.examples)
        plan = TrainingPlan.of(settings, entry_counts(snapshot), share)
        if not out.folder.has_tables(VOCABULARY):
            run_tasks(cluster, "Choosing the encoder's words", write_vocabulary, [(snapshot, out.folder)])
        if not out.folder.has_tables(*files_of(Network)):
            uses = Shuffle(out.scratch / "drawn", len(batches), range(plan.partitions + 1))
            sampler = Sampler(snapshot, out, plan.drawn, plan.seed, plan.partitions)
            scatter(cluster, "Drawing examples", batches, sampler, uses)
            _train(cluster, snapshot, out, plan, uses)
        return out.commit([VOCABULARY, *files_of(Network)], {"examples": plan.examples, "width": plan.width})


ENCODER = TrainEncoder()


def _train(cluster: Cluster, snapshot: Snapshot, out: Artifact, plan: TrainingPlan, uses: Shuffle) -> None:
    """Run one task at a time. If its batches are large, it also uses the cores of idle workers."""
    from dctx.models.encoder.training import checkpoint, is_reached, train  # a query should not load Numba

    first = next((number for number in range(plan.rounds - 1, 0, -1) if is_reached(out, number)), 0)
    label, in_a_round, losses = "Training the encoder", plan.examples / plan.rounds, list[float]()
    with progress(label, (plan.rounds - first) * in_a_round, "examples") as advance:
        for start in range(first, plan.rounds, ROUNDS_BETWEEN_CHECKPOINTS):
            rounds = range(start, min(start + ROUNDS_BETWEEN_CHECKPOINTS, plan.rounds))
            threads = min(threads_on_a_host(cluster), LANES if plan.batch == LARGEST_BATCH else 1)
            loop, task = TaskLoop(cluster, label), (train, snapshot, out, plan, uses, rounds, threads)
            loop.run([partial(loop.submit, losses.append, task)])
            checkpoint(out, start).remove()
            advance(len(rounds) * in_a_round)
    log.info("The encoder's loss ended at %.2f, where guessing has %.2f.", losses[-1], math.log(plan.batch))
