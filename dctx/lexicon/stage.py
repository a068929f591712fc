"""Building the lexicon on the cluster: entries, then their cells, then their dense vectors."""

from functools import partial
from typing import Any

from dctx.counts.batches import batches_of, scatter, scratch_for
from dctx.counts.store import modelled_parts
from dctx.counts.tally import ENTRY_TALLY
from dctx.counts.terms.store import terms_of
from dctx.lexicon import counting
from dctx.lexicon.contexts import SENTENCES_IN_A_PASSAGE, Kind
from dctx.lexicon.embedding import embedding_files, write_embedding
from dctx.lexicon.entries import Entries, EntryChoice, entries_file
from dctx.lexicon.settings import LexiconSettings
from dctx.lexicon.store import LEXICON
from dctx.lexicon.tables import table_files
from dctx.runtime.shuffle import Shuffle
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

TOKENS_IN_A_PARTITION = 2_000_000


class CountLexicon(Stage):
    name, inputs, scaffolds, version = LEXICON, ("raw_counts", "corpus"), (ENTRY_TALLY,), 3

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        given = snapshot.settings.get("models", {}).get("fused", {})
        return {name: given.get(name, field.default) for name, field in LexiconSettings.model_fields.items()}

    def plan(self, cluster: Cluster, snapshot: Snapshot) -> Artifact:
        """The terms are an input only if there are any."""
        out = super().plan(cluster, snapshot)
        inputs = [*self.inputs, "terms"] if len(terms_of(snapshot)) else self.inputs
        return Artifact.plan(out.root, self.name, out.recipe["settings"], [snapshot[name] for name in inputs])

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        settings, parts = LexiconSettings(**self.settings(snapshot)), modelled_parts(snapshot["raw_counts"])
        files = list(map(entries_file, parts))
        if not out.folder.has_tables(*files):
            EntryChoice(snapshot, settings.words).make(cluster, snapshot, out)
        tables = [(pos, kind) for pos in parts for kind in Kind]
        if unwritten := [table for table in tables if not out.folder.has_tables(*table_files(*table))]:
            words = {pos: Entries(out.folder, pos).words for pos in parts}
            summed = _count(cluster, snapshot, out, words)
            tasks = [(summed, out.folder, pos, kind, settings.cells, words[pos]) for pos, kind in unwritten]
            run_tasks(cluster, "Writing tables", counting.write_table, tasks, unit="tables")
        spaces = [(out.folder, pos) for pos in parts]
        run_tasks(cluster, "Finding neighbours", write_embedding, spaces, unit="models")
        files += [name for table in tables for name in table_files(*table)]
        return out.commit(files + [name for pos in parts for name in embedding_files(pos)])


COUNT_LEXICON = CountLexicon()


def _count(cluster: Cluster, snapshot: Snapshot, out: Artifact, words: dict[str, int]) -> Shuffle:
    batches = batches_of(snapshot, SENTENCES_IN_A_PASSAGE, in_documents=False)
    partitions = -(-snapshot["corpus"].statistics["tokens"] // TOKENS_IN_A_PARTITION)
    scratch = scratch_for(snapshot, out)
    by_hash = counting.by_hash(scratch / "by-hash", len(batches), partitions)
    by_table = counting.by_table(scratch / "by-table", partitions)
    scatter(cluster, "Counting contexts", batches, partial(counting.count_cells, snapshot, out), by_hash)
    parts = enumerate(by_hash.partitions(cluster))
    tasks = [(partition, by_table, source, words) for source, partition in parts]
    run_tasks(cluster, "Adding up contexts", counting.add_up, tasks, unit="partitions")
    return by_table
