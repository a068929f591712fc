"""An exact count of each entry in each context, cut down to tables of bounded size.

A cell is one integer: the context's hash, the table (a part of speech and a kind of context), and the entry.
Sorted, a context's cells lie together, and any range of hashes is a partition. Once they are summed, the
table moves to the front, and a second shuffle brings each table's cells together.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from dctx.counts.batches import Batch
from dctx.counts.kernels import group_by
from dctx.counts.tally import stable_hashes
from dctx.io.folder import Folder
from dctx.lexicon.contexts import HASH_BITS, Contexts, Kind, context_hash, contexts_at, pairs_of
from dctx.lexicon.entries import ENTRY_BITS, Entries, locate_entries
from dctx.lexicon.tables import table_files
from dctx.linguistics.inventory import PARTS_OF_SPEECH
from dctx.linguistics.languages import language_named
from dctx.runtime.jit import kernel
from dctx.runtime.shuffle import Partition, Shuffle, counted, run_starts
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

KIND_BITS = 4
TABLE_BITS = KIND_BITS + 2
FEWEST_USES = 3
"""A context that is rarer than this says too little about any word."""
HIGHEST_FLOOR = 1_000
_FIRST_KIND_OF_PAIR = Kind.CONTRAST.value
_PACKED = {"use_dictionary": False, "column_encoding": "DELTA_BINARY_PACKED", "compression": "none"}


def by_hash(folder: Folder, batches: int, partitions: int) -> Shuffle:
    firsts = [number * 2**HASH_BITS // partitions for number in range(partitions + 1)]
    return Shuffle.of_counts(folder, batches, [first << TABLE_BITS + ENTRY_BITS for first in firsts])


def by_table(folder: Folder, partitions: int) -> Shuffle:
    return Shuffle(folder, partitions, [code << HASH_BITS + ENTRY_BITS for code in range(2**TABLE_BITS + 1)])


def count_cells(snapshot: Snapshot, out: Artifact, batch: Batch) -> list[pa.Table]:
    return [counted(np.concatenate(list(_cells_of(snapshot, out, batch))))]


def add_up(partition: Partition, tables: Shuffle, source: int, words: Mapping[str, int]) -> None:
    """Sum a partition and pass on its cells by table, less the contexts that are rare with words."""
    if tables.has(source):
        return
    cells, counts = (column.to_numpy() for column in partition.total().columns)
    first_terms = np.array([words.get(pos, 0) for pos in PARTS_OF_SPEECH])
    tables.write(source, pa.table(list(_by_table(cells, counts, first_terms)), ["cell", "count"]))


@kernel
def _by_table(
    cells: np.ndarray, counts: np.ndarray, first_terms: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Keep the cells of the useful contexts, with the table moved to the front, and sort them again."""
    tables, start, uses = np.empty(len(cells), np.int8), 0, 0
    for at, cell in enumerate(cells):
        code = (cell >> ENTRY_BITS) % 2**TABLE_BITS
        uses += counts[at] * (cell % 2**ENTRY_BITS < first_terms[code >> KIND_BITS])
        if at + 1 == len(cells) or cells[at + 1] >> ENTRY_BITS != cell >> ENTRY_BITS:
            is_useful = (uses >= FEWEST_USES) | (code % 2**KIND_BITS >= _FIRST_KIND_OF_PAIR)
            tables[start : at + 1] = code if is_useful else -1
            start, uses = at + 1, 0
    order, _ = group_by(tables, 2**TABLE_BITS)
    moved = np.empty(len(order), np.int64)
    for place, at in enumerate(order):
        context, entry = cells[at] >> TABLE_BITS + ENTRY_BITS, cells[at] % 2**ENTRY_BITS
        moved[place] = (np.int64(tables[at]) << HASH_BITS | context) << ENTRY_BITS | entry
    return moved, counts[order]


def write_table(tables: Shuffle, out: Folder, pos: str, kind: Kind, most_cells: int, words: int) -> None:
    """Join the partitions, less the cells with the lowest counts if there are too many."""
    floor, contexts, kept = _floor(tables, _code(pos, kind), most_cells, words), [], []
    for piece in tables.pieces(_code(pos, kind)):
        cells, counts = (column.to_numpy() for column in piece.columns)
        starts, keep = run_starts(cells >> ENTRY_BITS), counts >= floor
        hashes = (cells[starts] >> ENTRY_BITS) % 2**HASH_BITS
        is_word = (entry := _entries_of(cells)) < words
        # Terms stay only in a context where some word does.
        keep &= np.repeat(np.logical_or.reduceat(keep & is_word, starts), np.diff(starts, append=len(cells)))
        sizes = np.add.reduceat(keep.astype(np.int32), starts, dtype=np.int32)
        table = pa.table({"hash": hashes, "total": np.add.reduceat(counts * is_word, starts), "cells": sizes})
        contexts.append(table.filter(sizes > 0))
        count = counts[keep].clip(max=2**31 - 1).astype(np.int32)
        kept.append(pa.table({"entry": entry[keep], "count": count}))
    contexts_file, cells_file = table_files(pos, kind)
    out.write_table(cells_file, pa.concat_tables(kept), None, **_PACKED)
    out.write_table(contexts_file, pa.concat_tables(contexts), {"floor": floor}, **_PACKED)


def _floor(tables: Shuffle, code: int, most_cells: int, words: int) -> int:
    """Find the lowest count such that the words' cells that reach it fit."""
    cells_by_count = np.zeros(HIGHEST_FLOOR + 1, np.int64)
    for piece in tables.pieces(code):
        counts = piece["count"].to_numpy()[_entries_of(piece["cell"].to_numpy()) < words]
        cells_by_count += np.bincount(counts.clip(max=HIGHEST_FLOOR), minlength=len(cells_by_count))
    reaching = np.cumsum(cells_by_count[::-1])[::-1]
    return int(np.clip(np.count_nonzero(reaching > most_cells), 1, HIGHEST_FLOOR))


def _entries_of(cells: np.ndarray) -> np.ndarray:
    return np.asarray(cells.astype(np.int32) & 2**ENTRY_BITS - 1)


def _code(pos: str, kind: Kind) -> int:
    return PARTS_OF_SPEECH.index(pos) << KIND_BITS | kind


@kept(4)
def _word_hashes(snapshot: Snapshot, out: Artifact, pos: str) -> np.ndarray:
    entries = Entries(out.folder, pos)
    return context_hash(stable_hashes(entries.names[: entries.words]))


def _cells_of(snapshot: Snapshot, out: Artifact, batch: Batch) -> Iterator[np.ndarray]:
    for pos, text, slots, entry, are_terms in locate_entries(snapshot, out, batch):
        found = list(contexts_at(text, slots))
        pairs = () if are_terms else pairs_of(text, entry >= 0, language_named(batch.language))
        for kind, first, second in pairs:
            hashes = _word_hashes(snapshot, out, pos)
            found += [Contexts(kind, a, hashes[entry[b]]) for a, b in [(first, second), (second, first)]]
        for kind, owners, hashes in found:
            yield _cells(pos, kind, hashes, entry.take(owners))


def _cells(pos: str, kind: Kind, hashes: np.ndarray, entries: np.ndarray) -> np.ndarray:
    """Turn `hashes` into cells, in place."""
    hashes <<= TABLE_BITS + ENTRY_BITS
    hashes |= entries | _code(pos, kind) << ENTRY_BITS
    return hashes
