"""Training the encoder on the cluster: its vocabulary, its examples, and then the rounds in turn."""

import math
from functools import partial
from typing import Any

import numpy as np

from dctx.counts.batches import scatter
from dctx.lexicon.store import LEXICON
from dctx.models.encoder.examples import Sampler, entry_counts, some_batches
from dctx.models.encoder.plan import TrainingPlan
from dctx.models.encoder.store import NETWORK_FILES, VOCABULARY, write_vocabulary
from dctx.models.settings import ModelSettings
from dctx.runtime.progress import log_step, progress
from dctx.runtime.shuffle import Shuffle
from dctx.runtime.tasks import Cluster, TaskLoop, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

TOKENS_FOR_AN_EXAMPLE = 5
"""About so many must be read. Shards beyond that stay unread, so the cost stops growing with the corpus."""


class TrainEncoder(Stage):
    name, inputs, version = "encoder", (LEXICON,), 2

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        return ModelSettings.of(snapshot).encoder.model_dump()

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        settings = ModelSettings.of(snapshot).encoder
        batches, share = some_batches(snapshot, TOKENS_FOR_AN_EXAMPLE * settings.examples)
        plan = TrainingPlan.of(settings, entry_counts(snapshot), share)
        if not out.folder.has_tables(VOCABULARY):
            run_tasks(cluster, "Choosing the encoder's words", write_vocabulary, [(snapshot, out.folder)])
        if not out.folder.has_tables(*NETWORK_FILES):
            examples = Shuffle(out.scratch / "examples", len(batches), range(len(plan.starts) + 1))
            sampler = Sampler(snapshot, out, plan.showings, plan.seed, plan.starts)
            scatter(cluster, "Drawing examples", batches, sampler, examples)
            _train(cluster, snapshot, out, plan, examples)
        return out.commit([VOCABULARY, *NETWORK_FILES], {"examples": plan.examples, "width": plan.width})


ENCODER = TrainEncoder()


def _train(
    cluster: Cluster, snapshot: Snapshot, out: Artifact, plan: TrainingPlan, examples: Shuffle
) -> None:
    """Run the replicas of each round side by side."""
    from dctx.models.encoder.training import Training  # a query should not wait for Numba to load

    training, loop = Training(snapshot, out, plan), TaskLoop(cluster, label := "Training the encoder")
    sizes, losses = plan.examples * np.diff(plan.starts, append=1), list[float]()
    with progress(label, plan.examples, "examples", fills_stage=True) as advance:

        def trained(partition: int, loss: float) -> None:
            losses.append(loss)
            advance(sizes[partition])

        for number in range(plan.rounds):
            for partition in plan.partitions_of(number):
                loop.submit(partial(trained, partition), (training.train, examples, number, partition))
            loop.run()
        loop.submit(lambda _: None, (training.finish,))
        loop.run()
    log_step("The encoder's loss ended at %.2f, where guessing has %.2f.", losses[-1], math.log(plan.batch))
