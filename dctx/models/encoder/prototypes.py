"""Each entry's typical contexts: a sample of its uses, encoded and gathered into a few groups."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dctx.counts.batches import scatter
from dctx.io.folder import Folder
from dctx.models.encoder.examples import Sampler, entry_counts, some_batches, uses_in
from dctx.models.encoder.stage import TOKENS_FOR_AN_EXAMPLE
from dctx.models.encoder.store import trained_network
from dctx.runtime.shuffle import Shuffle, run_starts
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.blocks import read_dense, write_dense
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

USES_OF_AN_ENTRY = 160
MOST_GROUPS, USES_IN_A_GROUP, ROUNDS = 6, 20, 4
USES_IN_A_PARTITION = 250_000


class Prototypes(NamedTuple):
    """Prototypes in the order of their entries, which are numbered through all parts of speech."""

    entry: np.ndarray
    uses: np.ndarray
    contexts: np.ndarray
    """(prototypes, width): the mean of those uses' context vectors."""


class FindPrototypes(Stage):
    name, inputs = "prototypes", ("encoder",)

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        encoder = snapshot["encoder"]
        batches, share = some_batches(snapshot, TOKENS_FOR_AN_EXAMPLE * encoder.settings["examples"])
        expected = (share * entry_counts(snapshot)).clip(max=USES_OF_AN_ENTRY).sum()
        partitions = math.ceil(expected / USES_IN_A_PARTITION)
        if unwritten := [part for part in range(partitions) if not out.folder.has_tables(*_files(part))]:
            uses = Shuffle(out.scratch / "drawn", len(batches), range(partitions + 1))
            starts = tuple(part / partitions for part in range(partitions))
            sampler = Sampler(snapshot, encoder, partial(_probabilities, share), 0, starts, by_entry=True)
            scatter(cluster, "Drawing each word's uses", batches, sampler, uses)
            tasks = [(snapshot, uses, part, out.folder) for part in unwritten]
            run_tasks(cluster, "Grouping uses", _write_partition, tasks, unit="partitions")
        return out.commit(
            [file for part in range(partitions) for file in _files(part)], {"partitions": partitions}
        )


PROTOTYPES = FindPrototypes()


def load_prototypes(snapshot: Snapshot, first: int, stop: int) -> Prototypes:
    """Read the prototypes of a range of entries."""
    folder, pieces = snapshot["prototypes"].folder, []
    for owners_file, contexts_file in map(_files, range(snapshot["prototypes"].statistics["partitions"])):
        entry, uses = (column.to_numpy() for column in folder.read_table(owners_file).columns)
        own = (first <= entry) & (entry < stop)
        pieces.append((entry[own], uses[own], read_dense(folder, contexts_file)[own]))
    entry, uses, contexts = map(np.concatenate, zip(*pieces, strict=True))
    order = np.argsort(entry, kind="stable")
    return Prototypes(entry[order], uses[order], contexts[order])


def clustered(contexts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the sizes and the means of a few groups, by k-means from evenly spaced uses."""
    from scipy.cluster.vq import vq  # a query should not wait for it to load

    wanted = min(MOST_GROUPS, len(contexts) // USES_IN_A_GROUP)
    if wanted < 2:
        return np.array([len(contexts)]), contexts.mean(axis=0, keepdims=True)
    # A single use lies too far from all others to start from.
    members = np.arange(len(contexts)) * wanted // len(contexts)
    for _ in range(ROUNDS):
        members = vq(contexts, _means(contexts, members)[1], check_finite=False)[0]
    return _means(contexts, members)


def _means(contexts: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    belongs = (np.unique(members)[:, None] == members).astype(np.float32)
    return belongs.sum(axis=1), belongs @ contexts / belongs.sum(axis=1, keepdims=True)


def _probabilities(share_read: float, counts: np.ndarray) -> np.ndarray:
    return np.asarray(USES_OF_AN_ENTRY / (share_read * counts)).clip(max=1)


def _files(partition: int) -> tuple[str, str]:
    return f"{partition:03}-owners.parquet", f"{partition:03}-contexts.parquet"


def _write_partition(snapshot: Snapshot, uses: Shuffle, partition: int, out: Folder) -> None:
    network, (features, entries) = trained_network(snapshot), uses_in(uses.pieces(partition))
    order = np.argsort(entries, kind="stable")
    starts = run_starts(entries[order])
    groups = [clustered(network.encode(features[own])) for own in np.split(order, starts[1:])]
    sizes, means = zip(*groups, strict=True)
    entry = np.repeat(entries[order[starts]], list(map(len, sizes)))
    owners_file, contexts_file = _files(partition)
    out.write_table(owners_file, pa.table({"entry": entry, "uses": np.concatenate(sizes).astype(np.int32)}))
    write_dense(out, contexts_file, np.vstack(means))
