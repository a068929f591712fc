"""The first pass over the corpus: exact counts of all that a vocabulary is chosen from.

They are too many for one process. Each is split by a hash of its word, so that all that is known of a word
meets in one partition, and only each partition's shortlist goes on.
"""

import math
import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.counts.batches import Batch, batches_of, scatter, scratch_for
from dctx.counts.terms.counting import phrase_counts
from dctx.counts.terms.settings import TermSettings
from dctx.errors import DctxError, Remedy, Setting
from dctx.io.folder import Folder
from dctx.linguistics.analysis import analysis_version
from dctx.linguistics.entries import EntryTokens, entry_tokens_of
from dctx.linguistics.inventory import PARTS_OF_SPEECH, Analysis, Pos
from dctx.linguistics.languages import language_named
from dctx.linguistics.phrases import bytes_of
from dctx.runtime.jit import kernel
from dctx.runtime.shuffle import Partition, Shuffle, counted, run_starts
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

BATCHES_IN_A_PARTITION = 16
ROWS_BETWEEN_SHORTLISTS = 1_500_000
NO_RELATION = ""  # the relation under which a word's own frequency is tallied
CUES = 32
"""The number of hash buckets for the word before a form, which is a cue to its inflection."""
START_OF_SENTENCE = "."
FEW_TEXTS = 5_000
_CRC_OF_BYTE = np.array([zlib.crc32(bytes([byte])) for byte in range(256)], np.uint32)


class Tally(Stage):
    """A stage that counts some `tables` in each batch of the corpus."""

    inputs, version = ("corpus",), 4
    tables: tuple[str, ...]

    @abstractmethod
    def count(self, snapshot: Snapshot, partitions: int, batch: Batch) -> Iterator[pa.Table]:
        """Count one batch, and yield each of `tables`, sorted by partition."""

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        return {
            "analysis": analysis_version(snapshot.settings["corpus"]["language"]),
            "batch_tokens": snapshot.settings["counts"]["batch_tokens"],
        }

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        batches = batches_of(snapshot)
        shuffles = {table: _shuffle(out, table, len(batches)) for table in self.tables}
        count = partial(self.count, snapshot, len(shuffles[self.tables[0]].bounds) - 1)
        scatter(cluster, f"Counting {', '.join(self.tables)}", batches, count, *shuffles.values())
        sources = range(len(batches))
        files = [
            f"{table}/{shuffle.file(source)}" for table, shuffle in shuffles.items() for source in sources
        ]
        return out.commit(files, {"batches": len(batches)})


class FeatureTally(Tally):
    """The tally of words and features, which is all that the count matrices need."""

    name, tables = "tally", ("features",)

    def count(self, snapshot: Snapshot, partitions: int, batch: Batch) -> Iterator[pa.Table]:
        _, analysis = batch.analyse()
        return _by_partition(analysis.words, partitions, _features(analysis))


class EntryTally(Tally):
    """The tally of the entries, forms and phrases that can be proposed as substitutes."""

    name, tables = "entry_tally", ("entries", "forms", "terms")

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        terms = TermSettings.of(snapshot).model_dump(mode="json", include={"most", "own"})
        return {**super().settings(snapshot), "terms": terms}

    def count(self, snapshot: Snapshot, partitions: int, batch: Batch) -> Iterator[pa.Table]:
        tokens, analysis = batch.analyse(["form"])
        uses = entry_tokens_of(tokens, analysis)  # whose names begin with `analysis.words`
        yield from _by_partition(uses.names, partitions, _entries(uses), _forms(tokens, analysis))
        phrases = phrase_counts(tokens, analysis, language_named(batch.language), TermSettings.of(snapshot))
        key = (phrases["hash"].to_numpy() % partitions).astype(np.uint16)
        yield phrases.add_column(0, "key", [key]).take(np.argsort(key, kind="stable"))


FEATURE_TALLY, ENTRY_TALLY = FeatureTally(), EntryTally()


class VocabularyChoice(ABC):
    """Picks a vocabulary from one table of a tally. Ties must go by spelling, never by order."""

    table: str

    @abstractmethod
    def candidates(self, counts: pa.Table) -> pa.Table:
        """Turn one partition's counts into the columns that the other methods take."""

    @abstractmethod
    def shortlist(self, candidates: pa.Table) -> pa.Table:
        """Keep the candidates that could still be picked, whatever the other partitions hold."""

    @abstractmethod
    def write(self, candidates: pa.Table, out: Folder) -> None:
        """Choose the vocabulary from the joined shortlists, and write its files."""

    def total(self, partition: Partition) -> pa.Table:
        """Add up the batches' counts in one partition."""
        return partition.total()

    def make(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> None:
        """Shortlist each partition of the tally on the cluster, and write the vocabulary to `out`."""
        [name] = (each.name for each in (FEATURE_TALLY, ENTRY_TALLY) if self.table in each.tables)
        tally, scratch = snapshot[name], scratch_for(snapshot, out) / "vocabulary"
        partitions = _shuffle(tally, self.table, tally.statistics["batches"]).partitions(cluster, scratch)
        names = [f"shortlist-{number}.parquet" for number in range(len(partitions))]
        tasks = [(partition, scratch, name) for partition, name in zip(partitions, names, strict=True)]
        run_tasks(cluster, f"Adding up {self.table}", self._write_shortlist, tasks, unit="partitions")
        run_tasks(cluster, f"Choosing {self.table}", self._join_shortlists, [(scratch, names, out.folder)])
        scratch.remove()

    def _write_shortlist(self, partition: Partition, scratch: Folder, name: str) -> None:
        if not scratch.has_tables(name):
            counts = self.total(partition).drop_columns("key")
            scratch.write_table(name, self.shortlist(self.candidates(counts)))

    def _join_shortlists(self, scratch: Folder, names: Sequence[str], out: Folder) -> None:
        shortlisted = scratch.read_table(names[0])
        for name in names[1:]:
            if len(shortlisted) > ROWS_BETWEEN_SHORTLISTS:
                shortlisted = self.shortlist(shortlisted)
            shortlisted = pa.concat_tables([shortlisted, scratch.read_table(name)])
        self.write(shortlisted, out)


def by_frequency(table: pa.Table, count: str = "count", *tie_breakers: str) -> pa.Table:
    """Sort a table by falling count, then by its column `word`, and then by any `tie_breakers`."""
    return table.sort_by([(count, "descending"), *((name, "ascending") for name in ("word", *tie_breakers))])


def without_dictionaries(table: pa.Table) -> pa.Table:
    """Put plain text in place of a table's dictionary columns, which cannot be sorted."""
    texts = {each.name: pa.string() for each in table.schema if pa.types.is_dictionary(each.type)}
    return table.cast(pa.schema({each.name: each.type for each in table.schema} | texts))


def uses_by_pos(counts: pa.Table) -> tuple[pa.Array, np.ndarray]:
    """List the distinct words of a table of counts, and their counts as a (parts of speech, words) array."""
    words = counts["word"].combine_chunks()
    uses = np.zeros((len(Pos), len(words.dictionary)), np.int64)
    uses[counts["pos"].to_numpy(), words.indices.to_numpy()] = counts["count"].to_numpy()
    return words.dictionary, uses


def stable_hashes(texts: pa.Array | Iterable[str]) -> np.ndarray:
    """Hash texts in a way that every process agrees on, unlike Python's own `hash`."""
    if isinstance(texts, pa.Array) and len(texts) > FEW_TEXTS:
        return _crc32(*bytes_of(texts.cast(pa.string())))
    if isinstance(texts, pa.Array):
        texts = texts.to_pylist()
    return np.fromiter((zlib.crc32(text.encode(errors="replace")) for text in texts), np.uint32)


@kernel
def _crc32(utf8: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Give each text the checksum that `zlib.crc32` would, without making an object of each."""
    hashes = np.empty(len(offsets) - 1, np.uint32)
    for text in range(len(hashes)):
        value = np.uint32(0)
        for at in range(offsets[text], offsets[text + 1]):
            value = _CRC_OF_BYTE[np.uint8(value & 255) ^ utf8[at]] ^ np.uint32(value >> 8)
        hashes[text] = value
    return hashes


def cues_of(lower_case_forms: pa.Array | Iterable[str]) -> np.ndarray:
    """Hash each form to one of `CUES` buckets."""
    return (stable_hashes(lower_case_forms) % CUES).astype(np.int8)


def _shuffle(tally: Artifact, table: str, batches: int) -> Shuffle:
    # Each partition opens every batch's file, so they grow in number no faster than the distinct rows need.
    wanted = min(batches / BATCHES_IN_A_PARTITION, math.sqrt(batches / 2))
    partitions = 2 * math.ceil(wanted / 2)  # two workers finish together
    return Shuffle.of_counts(tally.folder / table, batches, range(partitions + 1))


def _by_partition(
    names: pa.Array, partitions: int, *counts: tuple[np.ndarray, dict[str, Any]]
) -> Iterator[pa.Table]:
    """Make a table of each of `counts`, which are some words among `names` with their other columns."""
    partition = (stable_hashes(names) % partitions).astype(np.uint16)
    for word, columns in counts:
        order = np.argsort(key := partition[word], kind="stable")
        yield pa.table({"key": key, "word": _texts(word, names), **columns}).take(order)


def _features(analysis: Analysis) -> tuple[np.ndarray, dict[str, Any]]:
    """Count each distinct word, relation and part of speech of the token that has the feature."""
    relations = pa.array([*analysis.relations, NO_RELATION])
    owner_pos = analysis.pos.take(analysis.source)
    feature_word = np.where(owner_pos < len(PARTS_OF_SPEECH), analysis.word.take(analysis.other), -1)
    no_relation = np.full(len(analysis.word), len(analysis.relations), np.int32)
    word, relation, pos, count = _distinct(
        np.append(feature_word, analysis.word),
        np.append(analysis.relation, no_relation),
        np.append(owner_pos, analysis.pos),
    )
    return word, {"relation": _texts(relation, relations), "pos": pos.astype(np.int8), "count": count}


def _entries(uses: EntryTokens) -> tuple[np.ndarray, dict[str, Any]]:
    """Count each distinct entry and part of speech."""
    name, pos, count = _distinct(uses.name, uses.pos)
    return name, {"pos": pos.astype(np.int8), "count": count}


def _forms(tokens: pa.Table, analysis: Analysis) -> tuple[np.ndarray, dict[str, Any]]:
    """Count each distinct word, part of speech, fine tag, form and cue."""
    forms, tags = tokens["form"].combine_chunks(), tokens["xpos"].combine_chunks()
    form = forms.indices.to_numpy()
    cue = np.roll(cues_of(pc.utf8_lower(forms.dictionary)).take(form), 1)
    cue[run_starts(tokens["sentence"].to_numpy())] = cues_of([START_OF_SENTENCE])
    content = np.where(analysis.pos < len(PARTS_OF_SPEECH), analysis.word, -1)
    word, pos, tag, form, cue, count = _distinct(content, analysis.pos, tags.indices.to_numpy(), form, cue)
    texts = {"tag": _texts(tag, tags.dictionary), "form": _texts(form, forms.dictionary)}
    return word, {"pos": pos.astype(np.int8), **texts, "cue": cue.astype(np.int8), "count": count}


def _distinct(word: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    """Count the distinct rows of some columns, except those whose word is -1. The counts come last."""
    widths = [int(column.max(initial=0)).bit_length() for column in others]
    bits = sum(widths) + int(word.max(initial=0)).bit_length()
    if bits > 63:
        raise DctxError(
            "A batch has too many distinct words, tags and forms.",
            Remedy("Lower {}.", Setting("counts.batch_tokens")),
        )
    keys: np.ndarray = word.astype(np.int32 if bits < 32 else np.int64)  # the narrower sort twice as fast
    for column, width in zip(others, widths, strict=True):
        keys <<= width
        keys |= column
    keys, count = (column.to_numpy() for column in counted(keys[word >= 0]).columns)
    columns = [count]
    for width in reversed(widths):
        columns.insert(0, keys & 2**width - 1)
        keys = keys >> width
    return [keys, *columns]


def _texts(codes: np.ndarray, texts: pa.Array) -> pa.DictionaryArray:
    return pa.DictionaryArray.from_arrays(codes.astype(np.int32, copy=False), texts, safe=False)
