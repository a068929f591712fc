"""The tasks of training. Importing this module loads Numba.

A task stores only what its replica has learned. Each worker merges those changes itself, and one that joins
late goes through them from the first round, so they are the checkpoints too.
"""

import threading
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from threadpoolctl import threadpool_limits

from dctx.models.encoder.descent import Descent, Examples
from dctx.models.encoder.examples import uses_in
from dctx.models.encoder.features import RELATIONS, TAG
from dctx.models.encoder.network import Network
from dctx.models.encoder.plan import TrainingPlan
from dctx.models.encoder.replicas import Change, Replica
from dctx.models.encoder.store import first_entries, read_vocabulary, write_network
from dctx.runtime.arrays import as_binary, from_binary
from dctx.runtime.shuffle import Shuffle
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

DROPOUT = 0.1
BATCHES_IN_A_STEP = 2
WARM_UP_STEPS = 50


@dataclass(frozen=True)
class Training:
    """All that a task needs to know of a training. It is only addresses and settings."""

    snapshot: Snapshot
    out: Artifact
    plan: TrainingPlan

    def train(self, examples: Shuffle, number: int, partition: int) -> float:
        """Train a replica on one partition of a round, unless that has been done, and give its mean loss."""
        if facts := self.out.scratch.facts(_change_file(partition)):
            return float(facts["loss"])
        start = _history(self.snapshot, self.out, self.plan).after(number)
        replica, rng = start.copy(), np.random.default_rng([self.plan.seed, partition])
        features, entries = uses_in(examples.pieces(partition))
        parts_of_speech = np.searchsorted(first_entries(self.snapshot), entries, "right")
        batches = _batches(rng, parts_of_speech, self.plan.batch)
        descent = Descent(replica.network, replica.squares, self.plan.row_boost)
        starts, loss = range(0, len(batches), BATCHES_IN_A_STEP), 0.0
        rates = 1 - np.linspace(*self.plan.stretch(number), len(starts), endpoint=False)
        if not number:
            rates *= np.minimum(1, np.arange(1, len(rates) + 1) / WARM_UP_STEPS)
        with threadpool_limits(1, "blas"):
            for first, rate in zip(starts, rates, strict=True):
                own = batches[first : first + BATCHES_IN_A_STEP]
                loss += descent.step([_with_dropout(rng, features, entries, uses) for uses in own], rate)
        loss /= max(1, len(entries))
        change = replica.change_from(start)
        table = pa.table({**change._asdict(), "steps": as_binary(change.steps)})
        self.out.scratch.unsynced.write_table(
            _change_file(partition), table, {"loss": loss}, use_dictionary=False, compression="lz4"
        )
        return loss

    def finish(self) -> None:
        """Write the network that the last round leaves."""
        trained = _history(self.snapshot, self.out, self.plan).after(self.plan.rounds)
        write_network(self.out.folder, trained.network)


class _History:
    """The network as far as this worker has followed the training."""

    def __init__(self, snapshot: Snapshot, out: Artifact, plan: TrainingPlan) -> None:
        self._out, self._plan, self._entries = out, plan, first_entries(snapshot)[-1]
        self._lock, self._rounds, self._latest = threading.Lock(), 0, self._untrained()

    def after(self, rounds: int) -> Replica:
        with self._lock:
            if rounds < self._rounds:
                self._rounds, self._latest = 0, self._untrained()
            for number in range(self._rounds, rounds):
                changes = list(map(self._read_change, self._plan.partitions_of(number)))
                self._rounds, self._latest = number + 1, self._latest.merged(changes)
            return self._latest

    def _untrained(self) -> Replica:
        vocabulary = read_vocabulary(self._out.folder)
        return Replica.of(Network.random(vocabulary, self._entries, self._plan.width, self._plan.seed))

    def _read_change(self, partition: int) -> Change:
        steps, *others = self._out.scratch.read_table(_change_file(partition), row_groups=[0]).columns
        return Change(from_binary(steps, np.int8), *(column.to_numpy() for column in others))


@kept(1)
def _history(snapshot: Snapshot, out: Artifact, plan: TrainingPlan) -> _History:
    return _History(snapshot, out, plan)


def _change_file(partition: int) -> str:
    return f"changes/{partition:05}.parquet"


def _batches(rng: np.random.Generator, parts: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut uses into shuffled batches of one part of speech each, as a word's rivals are of its own."""
    batches = []
    for part in np.unique(parts):
        own = rng.permutation(np.flatnonzero(parts == part))
        batches += np.split(own, range(size, len(own), size))
    return [batches[place] for place in rng.permutation(len(batches))]


def _with_dropout(
    rng: np.random.Generator, features: np.ndarray, entries: np.ndarray, uses: np.ndarray
) -> Examples:
    own = features.take(uses, axis=0)
    words = own[:, TAG : RELATIONS.start]
    words *= rng.integers(256, size=words.shape, dtype=np.uint8) >= round(256 * DROPOUT)  # 0 is `NOTHING`
    return own, entries.take(uses)
