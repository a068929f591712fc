"""The task that trains the network from one checkpoint to the next. Importing this module loads Numba."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from dctx.io.folder import Folder
from dctx.models.encoder.descent import Examples, Map, Moments, step
from dctx.models.encoder.examples import entry_counts, uses_in
from dctx.models.encoder.features import RELATIONS, TAG
from dctx.models.encoder.network import Network
from dctx.models.encoder.plan import LANES, TrainingPlan
from dctx.models.encoder.store import files_of, first_entries, read_arrays, read_vocabulary, write_arrays
from dctx.runtime.arrays import aligned
from dctx.runtime.shuffle import Shuffle
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot

DROPOUT = 0.1
WARM_UP_STEPS = 50


def checkpoint(out: Artifact, rounds_done: int) -> Folder:
    return out.scratch / f"after-{rounds_done}"


def is_reached(out: Artifact, rounds_done: int) -> bool:
    return checkpoint(out, rounds_done).has_tables(*files_of(Network), *files_of(Moments))


def train(
    snapshot: Snapshot, out: Artifact, plan: TrainingPlan, uses: Shuffle, rounds: range, threads: int
) -> float:
    """Train for some rounds, and return the last one's mean loss. The very last finishes the network."""
    if rounds.start:
        last = checkpoint(out, rounds.start)
        network, moments = read_arrays(last, Network), read_arrays(last, Moments)
    else:
        vocabulary, entries = read_vocabulary(out.folder), first_entries(snapshot)[-1]
        network = Network._make(map(aligned, Network.random(vocabulary, entries, plan.width, plan.seed)))
        moments = Moments.fresh(network)
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(threads) as pool:
        for number in rounds:
            loss = _round(snapshot, plan, uses, number, network, moments, pool.map if threads > 1 else map)
    if rounds.stop == plan.rounds:
        write_arrays(out.folder, network)
    else:
        write_arrays(checkpoint(out, rounds.stop), network)
        write_arrays(checkpoint(out, rounds.stop), moments)
    return loss


def _round(
    snapshot: Snapshot,
    plan: TrainingPlan,
    uses: Shuffle,
    number: int,
    network: Network,
    moments: Moments,
    parallel_map: Map,
) -> float:
    rng = np.random.default_rng([plan.seed, number])
    features, entries = uses_in(uses.pieces(number % plan.partitions))
    taken = np.flatnonzero(rng.random(len(entries)) < plan.taken(entry_counts(snapshot))[entries])
    parts_of_speech = np.searchsorted(first_entries(snapshot), entries[taken], "right")
    batches = _batches(rng, taken, parts_of_speech, plan.batch)
    steps, loss = range(0, len(batches), LANES), 0.0
    for done, start in enumerate(steps):
        own = [_with_dropout(rng, features, entries, batch) for batch in batches[start : start + LANES]]
        warm_up = 1 if number else min(1, (done + 1) / WARM_UP_STEPS)
        learning_rate = warm_up * (1 - (number + done / len(steps)) / plan.rounds)
        loss += step(network, moments, own, learning_rate, parallel_map)
    return loss / max(1, len(taken))


def _batches(rng: np.random.Generator, uses: np.ndarray, parts: np.ndarray, size: int) -> list[np.ndarray]:
    """Cut uses into shuffled batches of one part of speech each, as a word's rivals are of its own."""
    batches = []
    for part in np.unique(parts):
        own = rng.permutation(uses[parts == part])
        batches += np.split(own, range(size, len(own), size))
    return [batches[place] for place in rng.permutation(len(batches))]


def _with_dropout(
    rng: np.random.Generator, features: np.ndarray, entries: np.ndarray, uses: np.ndarray
) -> Examples:
    own = features.take(uses, axis=0)
    words = own[:, TAG : RELATIONS.start]
    words *= rng.integers(256, size=words.shape, dtype=np.uint8) >= round(256 * DROPOUT)  # 0 is `NOTHING`
    return own, entries.take(uses)
