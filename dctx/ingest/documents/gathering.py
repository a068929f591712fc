"""Gathering from the token shards where each document came from, and its fields as text."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.ingest.documents.values import cleaned
from dctx.io.batches import batches
from dctx.io.folder import Folder
from dctx.runtime.tasks import run_tasks
from dctx.runtime.workers import Cluster
from dctx.workspace.artifact import Artifact
from dctx.workspace.origins import Files, files_of, origins_in
from dctx.workspace.tokens import Shard, shards_of

TOKENS_IN_A_TASK = 1_000_000
_SOURCE_COLUMNS = ["file", "record", "tokens"]


class Gathered(NamedTuple):
    """The documents that begin in some consecutive shards."""

    sources: pa.Table
    """Each document's `file`, `record` and `tokens`."""
    fields: dict[str, pa.ChunkedArray]
    continued: int
    """The number of the first tokens that belong to a document from an earlier shard."""

    @staticmethod
    def joined(parts: Iterable["Gathered"]) -> "Gathered":
        sources, fields, continued = zip(*parts, strict=True)
        table = pa.concat_tables(sources)
        lengths = np.append(0, table["tokens"].to_numpy())
        # A part may go on with the document before it. The first place is for one that began before them all.
        np.add.at(lengths, np.cumsum([0, *map(len, sources[:-1])]), continued)

        def column(name: str) -> pa.ChunkedArray:
            texts = (
                own[name].chunks if name in own else [pa.nulls(len(part), pa.string())]
                for part, own in zip(sources, fields, strict=True)
            )
            return pa.chunked_array([chunk for chunks in texts for chunk in chunks], pa.string())

        columns = {name: column(name) for name in dict.fromkeys(name for own in fields for name in own)}
        table = table.drop_columns("tokens").append_column("tokens", [lengths[1:]])
        return Gathered(table, columns, int(lengths[0]))

    @staticmethod
    def read(folder: Folder, name: str) -> "Gathered":
        table, facts = folder.read_table(name), folder.facts(name) or {}
        fields = {field: table[str(place)] for place, field in enumerate(facts["fields"])}
        return Gathered(table.select(_SOURCE_COLUMNS), fields, facts["continued"])

    def write(self, folder: Folder, name: str) -> None:
        """Store the fields under their numbers, since one may be named like a column of `sources`."""
        names = [*_SOURCE_COLUMNS, *map(str, range(len(self.fields)))]
        table = pa.table([*self.sources.columns, *self.fields.values()], names)
        folder.write_table(name, table, {"fields": list(self.fields), "continued": self.continued})


def gather(cluster: Cluster, corpus: Artifact, scratch: Folder) -> list[str]:
    """Have the workers write the corpus's documents to `scratch`, and name the files in order."""
    shards, files = shards_of(corpus), files_of(corpus)
    named = zip(shards, files or [()] * len(shards), strict=True)
    runs = batches(named, lambda each: each[0].tokens, TOKENS_IN_A_TASK)
    tasks = [(run, corpus, scratch, f"{number:05}.parquet") for number, run in enumerate(runs)]
    run_tasks(cluster, "Listing documents", _write_batch, tasks, unit="batches")
    return [name for *_, name in tasks]


def _write_batch(shards: Sequence[tuple[Shard, Files]], corpus: Artifact, scratch: Folder, name: str) -> None:
    Gathered.joined(_documents_in(shard, corpus, files) for shard, files in shards).write(scratch, name)


def _documents_in(shard: Shard, corpus: Artifact, files: Files) -> Gathered:
    origins, firsts = origins_in(shard, corpus, files)
    lengths, metadata = np.diff([0, *firsts, shard.tokens]), origins["metadata"]
    keys = pc.unique(metadata.combine_chunks().keys)
    fields = {cleaned(key.as_py()): pc.map_lookup(metadata, key, "first") for key in keys}
    sources = origins.select(["file", "record"]).append_column("tokens", [lengths[1:]])
    return Gathered(sources, fields, int(lengths[0]))
