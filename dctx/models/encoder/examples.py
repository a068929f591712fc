"""Drawing uses from the token shards, as rows of features."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from dctx.counts.batches import Batch, batches_of
from dctx.counts.store import modelled_parts
from dctx.lexicon.entries import locate_entries
from dctx.lexicon.store import LEXICON, load_lexicon
from dctx.models.encoder.features import FEATURE_TYPE, FeatureReader, InputVocabulary
from dctx.models.encoder.store import first_entries, read_vocabulary
from dctx.runtime.arrays import as_binary, from_binary, ranges
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

TOKENS_IN_A_BATCH = 1_000_000
"""This is no setting, since it changes which uses are drawn."""


@dataclass(frozen=True)
class Sampler:
    """A seeded sample of uses. Entries are numbered through all parts of speech."""

    snapshot: Snapshot
    encoder: Artifact
    times: Callable[[np.ndarray], np.ndarray]
    """A function from the entries' counts to how often a use of each is drawn, on average."""
    seed: int
    starts: tuple[float, ...]
    """The share of the sample that comes before each partition."""
    by_entry: bool = False
    """Whether an entry's uses meet in one partition. Otherwise a use's copies are spread over them."""

    def __call__(self, batch: Batch) -> list[pa.Table]:
        rng = np.random.default_rng([self.seed, batch.sentences_before])
        features, entry, times = self._drawn(batch, rng)
        use = np.repeat(np.arange(len(times)), times)
        if self.by_entry:
            key = entry[use] % len(self.starts)
        else:
            copy = ranges(np.zeros_like(times), times)
            key = np.searchsorted(self.starts, (copy + rng.random(len(use))) / times[use], "right") - 1
        order = np.argsort(key := key.astype(np.uint16), kind="stable")
        rows = as_binary(features.take(use[order], axis=0))
        return [pa.table({"key": key[order], "entry": entry[use[order]], "features": rows})]

    def _drawn(self, batch: Batch, rng: np.random.Generator) -> list[np.ndarray]:
        """Give the features and the entry of each use that is drawn, and how many times it is."""
        expected, vocabulary = (
            self.times(entry_counts(self.snapshot)),
            _vocabulary(self.snapshot, self.encoder),
        )
        parts = modelled_parts(self.snapshot["raw_counts"])
        first, found, reader = dict(zip(parts, first_entries(self.snapshot), strict=False)), [], None
        for pos, text, slots, entry, _ in locate_entries(self.snapshot, self.snapshot[LEXICON], batch):
            own = first[pos] + entry[slots.owner]
            times = (expected[own] + rng.random(len(own))).astype(np.int64)
            drawn, reader = times > 0, reader or FeatureReader(vocabulary, text)
            found.append((reader.features(slots.take(drawn), pos), own[drawn].astype(np.int32), times[drawn]))
        return list(map(np.concatenate, zip(*found, strict=True)))


def uses_in(pieces: Iterable[pa.Table]) -> tuple[np.ndarray, np.ndarray]:
    """Return the features and the entries in a partition."""
    table = pa.concat_tables(pieces)
    return from_binary(table["features"], FEATURE_TYPE), table["entry"].to_numpy()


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
