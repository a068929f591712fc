"""Drawing uses from the token shards, as rows of features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dctx.counts.batches import Batch, batches_of
from dctx.counts.store import modelled_parts
from dctx.lexicon.entries import locate_entries
from dctx.lexicon.store import LEXICON, load_lexicon
from dctx.models.encoder.features import FEATURE_TYPE, RELATIONS, FeatureReader, InputVocabulary
from dctx.models.encoder.store import first_entries, read_vocabulary
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

TOKENS_IN_A_BATCH = 1_000_000
"""This is no setting, since it changes which uses are drawn."""
_ROW = pa.binary(RELATIONS.stop * np.dtype(FEATURE_TYPE).itemsize)


@dataclass(frozen=True)
class Sampler:
    """A seeded sample of uses. Entries are numbered through all parts of speech."""

    snapshot: Snapshot
    encoder: Artifact
    probabilities: Callable[[np.ndarray], np.ndarray]
    """A function from the entries' counts to the probability that a use of each is drawn."""
    seed: int
    partitions: int
    by_entry: bool = False
    """Whether an entry's uses meet in one partition. Otherwise each goes to any."""

    def __call__(self, batch: Batch) -> list[pa.Table]:
        rng = np.random.default_rng([self.seed, batch.sentences_before])
        probabilities, vocabulary = (
            self.probabilities(entry_counts(self.snapshot)),
            _vocabulary(self.snapshot, self.encoder),
        )
        parts = modelled_parts(self.snapshot["raw_counts"])
        first = dict(zip(parts, first_entries(self.snapshot), strict=False))
        features, entries, reader = [], [], None
        for pos, text, slots, entry, _ in locate_entries(self.snapshot, self.snapshot[LEXICON], batch):
            own = first[pos] + entry[slots.owner]
            drawn = rng.random(len(own)) < probabilities[own]
            reader = reader or FeatureReader(vocabulary, text)
            features.append(reader.features(slots.take(drawn), pos))
            entries.append(own[drawn].astype(np.int32))
        entry = np.concatenate(entries)
        key = entry % self.partitions if self.by_entry else rng.integers(self.partitions, size=len(entry))
        key = key.astype(np.uint16)
        order = np.argsort(key, kind="stable")
        rows = pa.Array.from_buffers(_ROW, len(order), [None, pa.py_buffer(np.vstack(features)[order])])
        return [pa.table({"key": key[order], "entry": entry[order], "features": rows})]


def uses_in(pieces: Iterable[pa.Table]) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the entries in a partition."""
    table = pa.concat_tables(pieces)
    rows = table["features"].combine_chunks()
    features = np.frombuffer(rows.buffers()[1] or b"", FEATURE_TYPE)[: len(rows) * RELATIONS.stop]
    return features.reshape(-1, RELATIONS.stop), table["entry"].to_numpy()


def some_batches(snapshot: Snapshot, tokens: int) -> tuple[list[Batch], float]:
    """Pick batches from all over the corpus that hold about so many tokens, and give their share of it."""
    every = batches_of(snapshot, limit=TOKENS_IN_A_BATCH)
    order = np.random.default_rng(0).permutation(len(every))
    totals = np.cumsum([every[place].tokens for place in order])
    wanted = min(int(np.searchsorted(totals, tokens)) + 1, len(order))
    return [every[place] for place in sorted(order[:wanted])], float(totals[wanted - 1] / totals[-1])


@kept(1)
def entry_counts(snapshot: Snapshot) -> np.ndarray:
    parts = modelled_parts(snapshot["raw_counts"])
    return np.concatenate([load_lexicon(snapshot, pos).entries.counts for pos in parts])


@kept(1)
def _vocabulary(snapshot: Snapshot, encoder: Artifact) -> InputVocabulary:
    return read_vocabulary(encoder.folder)
