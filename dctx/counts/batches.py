"""Batches: runs of token shards that one task counts, cut so that no window is split."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from dctx.errors import DctxError, Remedy, Setting
from dctx.io.folder import Folder
from dctx.linguistics.analysis import ANALYSED_COLUMNS, analyse
from dctx.linguistics.inventory import Analysis
from dctx.linguistics.schemes import UNPARSED
from dctx.runtime.shuffle import Shuffle
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.tokens import Shard, shards_of


class ShardSlice(NamedTuple):
    """The sentences of a shard from `start` up to `stop`."""

    shard: Shard
    start: int
    stop: int


@dataclass(frozen=True)
class Batch:
    """The consecutive parts of token shards that one task counts."""

    root: Folder
    language: str
    spans: list[ShardSlice]
    sentences_before: int
    """The number of sentences in the corpus before this batch."""
    tokens_before: int
    """The number of tokens in the corpus before this batch's first shard."""

    @property
    def scheme(self) -> str:
        """The name of the label scheme, which all shards of a batch share."""
        return self.spans[0].shard.scheme

    @property
    def tokens(self) -> int:
        """The batch's size in tokens. A shard that is split counts for the batch in which it ends."""
        return sum(shard.tokens for shard, _, stop in self.spans if stop == shard.sentences)

    def read(self, columns: Sequence[str] = ()) -> pa.Table:
        """Read these columns, with `sentence` and `document` numbered from 0 through the batch."""
        texts = [name for name in dict.fromkeys(columns) if name not in ("sentence", "document")]
        tables: list[pa.Table] = []
        last_sentence = last_document = -1
        for shard, start, stop in self.spans:
            table = shard.read(self.root, [*texts, "sentence", "document"])
            first, end = np.searchsorted(table["sentence"].to_numpy(), np.array([start, stop], np.int32))
            table = table[first:end]
            sentence, document = table["sentence"].to_numpy(), table["document"].to_numpy()
            continues_document = bool(tables and shard.sentences_before)
            sentence = sentence + (last_sentence + 1 - start)
            document = document + (last_document + (not continues_document) - int(document[0]))
            last_sentence, last_document = int(sentence[-1]), int(document[-1])
            table = table.select(texts).append_column("sentence", [sentence])
            tables.append(table.append_column("document", [document]))
        return pa.concat_tables(tables).unify_dictionaries().combine_chunks()

    def analyse(self, columns: Sequence[str] = ()) -> tuple[pa.Table, Analysis]:
        """Read the tokens, with any further `columns`, and find their words and links."""
        tokens = self.read([*ANALYSED_COLUMNS, *columns])
        return tokens, analyse(tokens, self.scheme, self.language)


AnyBatch = TypeVar("AnyBatch", bound=Batch)


def batches_of(
    snapshot: Snapshot, window: int = 1, *, in_documents: bool = True, limit: int | None = None
) -> list[Batch]:
    """Cut the corpus into batches of about `limit` tokens, without splitting a window of sentences.

    The limit is by default `counts.batch_tokens`.
    Windows are counted from the start of each document or, unless `in_documents`, of the corpus.
    """
    batches: list[Batch] = []
    language, limit = (
        snapshot.settings["corpus"]["language"],
        limit or snapshot.settings["counts"]["batch_tokens"],
    )
    size = sentences = tokens = 0
    for shard in shards_of(snapshot["corpus"]):
        if shard.scheme == UNPARSED:
            raise DctxError(
                "The corpus has tokens with no heads or labels, and counting needs both.",
                Remedy("Ingest it again with {}, so that spaCy parses it.", Setting("corpus.parse", True)),
            )
        # The shard's first `cut` sentences go to the last batch, and the rest start a new one.
        if not batches or shard.scheme != batches[-1].scheme:
            cut = 0
        elif size + shard.tokens <= limit:
            cut = shard.sentences
        elif in_documents:
            cut = min(-shard.sentences_before % window, shard.opening_sentences)
        else:
            cut = min(-sentences % window, shard.sentences)
        if cut:
            batches[-1].spans.append(ShardSlice(shard, 0, cut))
        if cut < shard.sentences:
            spans, size = [ShardSlice(shard, cut, shard.sentences)], 0
            batches.append(Batch(snapshot.root, language, spans, sentences + cut, tokens))
        size, sentences, tokens = size + shard.tokens, sentences + shard.sentences, tokens + shard.tokens
    return batches


def scratch_for(snapshot: Snapshot, out: Artifact) -> Folder:
    """Give the folder for files that hold a batch each, which a rerun with another size cannot use."""
    return out.scratch / f"batches-of-{snapshot.settings['counts']['batch_tokens']}"


def scatter(
    cluster: Cluster,
    label: str,
    batches: Sequence[AnyBatch],
    tables_of: Callable[[AnyBatch], Iterable[pa.Table]],
    *shuffles: Shuffle,
) -> None:
    """Make one pass over the corpus, in which each batch gives a table to each of the shuffles."""
    tasks = [(batch, source, tables_of, shuffles) for source, batch in enumerate(batches)]
    run_tasks(cluster, label, _scatter, tasks, unit="tokens", sizes=[batch.tokens for batch in batches])


def _scatter(
    batch: Batch, source: int, tables_of: Callable[[Batch], Iterable[pa.Table]], shuffles: Sequence[Shuffle]
) -> None:
    if not all(shuffle.has(source) for shuffle in shuffles):
        for shuffle, table in zip(shuffles, tables_of(batch), strict=True):
            shuffle.write(source, table)
