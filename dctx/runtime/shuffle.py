"""The one shuffle: each source writes its rows cut into partitions, and each partition is read alone.

Dask's own shuffle keeps its pieces on the workers, so it starts over when one of them leaves, and nothing
of it outlives the driver. Ours keeps them in the workspace, where a rerun finds them.
"""

import math
from bisect import insort
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from dctx.io.folder import Folder
from dctx.runtime.jit import kernel
from dctx.runtime.tasks import Cluster, run_tasks

MOST_OPENS = 64
"""How many tasks may open one file of a shuffle whose partitions grow in number with the corpus."""
COMPRESSED_FROM = 200
"""With so many sources, halving the files matters more than the time that it takes."""
ROWS_BETWEEN_SUMS = 4_000_000


@dataclass(frozen=True)
class Shuffle:
    """A file for each source, with a row group for each partition. It is only addresses, so tasks take it.

    A table's first column is an integer key, by which its rows are sorted.
    """

    folder: Folder
    sources: int
    bounds: Sequence[int]
    """Partition p holds the keys from `bounds[p]` up to `bounds[p + 1]`."""
    stride: int = 1
    """How many partitions share a row group, until `partitions` has taken them apart."""
    are_counts: bool = True
    """Whether the rows of one key are added up. Otherwise they are all kept, in the order of the sources."""

    @staticmethod
    def of_counts(folder: Folder, sources: int, bounds: Sequence[int]) -> "Shuffle":
        """Plan a shuffle of counts. Past `MOST_OPENS` partitions, they are told apart in several rounds.

        If every partition opened every source's file, the opens would grow as the square of the corpus.
        """
        partitions = len(bounds) - 1
        rounds = max(1, math.ceil(math.log(partitions, MOST_OPENS)))
        return Shuffle(folder, sources, bounds, math.ceil(partitions ** (1 - 1 / rounds)))

    @staticmethod
    def of_rows(folder: Folder, sources: int, bounds: Sequence[int]) -> "Shuffle":
        """Plan a shuffle that brings the rows of each key together, and adds nothing up."""
        return replace(Shuffle.of_counts(folder, sources, bounds), are_counts=False)

    def file(self, source: int) -> str:
        return f"{source:05}.parquet"

    def has(self, source: int) -> bool:
        """Say whether a source has written, even if its file has since been regrouped and deleted."""
        if self.folder.has_tables(self.file(source)):
            return True
        return self.stride > 1 and all(fine.has(source // self.groups) for fine in self.finer(None))

    def write(self, source: int, table: pa.Table) -> None:
        keys = table[0].to_numpy()
        cuts = [*np.searchsorted(keys, np.array(self.bounds[: -1 : self.stride], keys.dtype)), len(keys)]
        coded = [field.name for field in table.schema if pa.types.is_dictionary(field.type)]
        texts = [*coded, *(field.name for field in table.schema if pa.types.is_string(field.type))]
        numbers = [field.name for field in table.schema if pa.types.is_integer(field.type)]
        quickest = dict.fromkeys(texts, "lz4") or "none"
        self.folder.unsynced.write_row_groups(
            self.file(source),
            (_without_unused_texts(table[start:stop]) for start, stop in pairwise(cuts)),
            use_dictionary=coded,
            column_encoding=dict.fromkeys(numbers, "DELTA_BINARY_PACKED"),
            compression="zstd" if self.sources >= COMPRESSED_FROM else quickest,
        )

    def pieces(self, group: int, first: int = 0, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """Read what each source wrote in one row group, from the `first` source on."""
        for source in range(first, self.sources):
            yield self.folder.read_table(self.file(source), columns, row_groups=[group])

    def merged(self, pieces: Iterable[pa.Table]) -> pa.Table:
        """Make one table of some pieces, sorted by its key."""
        if self.are_counts:
            return summed(pieces)
        table = pa.concat_tables(pieces)
        return table.sort_by(table.column_names[0])

    def partitions(self, cluster: "Cluster | None", scratch: Folder | None = None) -> list["Partition"]:
        """List the partitions, once every source has written.

        Further rounds delete the sources' files as they go. To keep those, give them a `scratch` folder.
        """
        shuffles = [self]
        while any(shuffle.stride > 1 for shuffle in shuffles):
            shuffles, scratch = _regrouped(cluster, shuffles, scratch), None
        return [Partition(each, group) for each in shuffles for group in range(len(each.bounds) - 1)]

    @property
    def groups(self) -> int:
        """The number of row groups in a file."""
        return math.ceil((len(self.bounds) - 1) / self.stride)

    def finer(self, scratch: Folder | None) -> Iterator["Shuffle"]:
        """Plan a shuffle for each row group. Each of its sources is as many of ours as there are groups."""
        sources = math.ceil(self.sources / self.groups)
        for start in range(0, len(self.bounds) - 1, self.stride):
            bounds = self.bounds[start : start + self.stride + 1]
            name = f"{bounds[0]}-{bounds[-1]}-from-{sources}-by-{self.stride}"
            fine = Shuffle.of_counts((scratch or self.folder / "regrouped") / name, sources, bounds)
            yield replace(fine, are_counts=self.are_counts)


class Partition(NamedTuple):
    """One range of a shuffle's keys, which one task adds up."""

    shuffle: Shuffle
    group: int

    def total(self) -> pa.Table:
        return self.shuffle.merged(self.shuffle.pieces(self.group))


def _regrouped(
    cluster: "Cluster | None", shuffles: Sequence[Shuffle], scratch: Folder | None
) -> list[Shuffle]:
    """Make one more round, a run of sources at a time, so that the disk never holds both rounds whole."""
    finer = [list(coarse.finer(scratch)) if coarse.stride > 1 else [coarse] for coarse in shuffles]
    tasks = [
        (coarse, group, fine, source)
        for coarse, own in zip(shuffles, finer, strict=True)
        if coarse.stride > 1
        for source in range(own[0].sources)
        for group, fine in enumerate(own)
    ]
    groups_done = Counter[tuple[Folder, int]]()

    def delete_if_spent(task: int, _: None) -> None:
        coarse, _group, _fine, source = tasks[task]
        groups_done[coarse.folder, source] += 1
        if scratch is None and groups_done[coarse.folder, source] == coarse.groups:
            for spent in range(source * coarse.groups, (source + 1) * coarse.groups):
                coarse.folder.remove(coarse.file(spent))

    run_tasks(cluster, "Regrouping", _regroup, tasks, then=delete_if_spent)
    return [fine for own in finer for fine in own]


def _regroup(coarse: Shuffle, group: int, fine: Shuffle, source: int) -> None:
    if not fine.has(source):
        pieces = islice(coarse.pieces(group, source * coarse.groups), coarse.groups)
        fine.write(source, coarse.merged(pieces))


def counted(keys: np.ndarray) -> pa.Table:
    """Count each distinct key, in a table that a shuffle takes. `keys` is sorted in place."""
    keys.sort()
    starts = run_starts(keys)
    counts = np.empty_like(starts)
    np.subtract(starts[1:], starts[:-1], out=counts[:-1])
    counts[-1:] = len(keys) - starts[-1:]
    return pa.table({"key": keys.take(starts), "count": counts})


def summed_with_least(keys: np.ndarray, counts: np.ndarray, values: np.ndarray) -> pa.Table:
    """For each distinct key, sum its counts and take the `least` of its values, such as its first place."""
    order = np.argsort(keys)
    keys = keys[order]
    starts = run_starts(keys)
    count, least = np.add.reduceat(counts[order], starts), np.minimum.reduceat(values[order], starts)
    return pa.table({"key": keys[starts], "count": count, "least": least})


def run_starts(values: np.ndarray) -> np.ndarray:
    """Find the index at which each run of equal values begins."""
    is_first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return np.flatnonzero(is_first)


def summed(tables: Iterable[pa.Table]) -> pa.Table:
    """Merge rows that differ only in `count`. Memory grows with the distinct rows, not with the tables."""
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        if sum(map(len, held[1:])) > max(ROWS_BETWEEN_SUMS, len(held[0])):
            held = [_sum_of(held)]
    return _sum_of(held)


def _sum_of(tables: list[pa.Table]) -> pa.Table:
    """Add up some tables. The list may be emptied, so that each is freed as soon as it has been added."""
    names = tables[0].column_names
    if names[-1] == "least":
        columns = (column.to_numpy() for column in pa.concat_tables(tables).columns)
        return summed_with_least(*columns).rename_columns(names)
    if len(names) > 2:
        table = pa.concat_tables(tables).unify_dictionaries()
        sums = table.group_by(names[:-1], use_threads=False).aggregate([("count", "sum")])
        return sums.rename_columns(names).cast(table.schema).sort_by(names[0])
    runs = sorted((tuple(column.to_numpy() for column in table.columns) for table in tables), key=_length)
    tables.clear()
    while len(runs) > 1:  # the shortest first, so that the sum so far is copied only once
        insort(runs, _merged(*runs.pop(0), *runs.pop(0)), key=_length)
    return pa.table(list(runs[0]), names)


def _length(run: tuple[np.ndarray, ...]) -> int:
    return len(run[0])


@kernel
def _merged(
    keys: np.ndarray, counts: np.ndarray, other_keys: np.ndarray, other_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge two runs of rising keys, with no branch to mispredict."""
    merged, sums = np.empty((2, len(keys) + len(other_keys)), np.int64)
    one = other = filled = np.uint64(0)
    while one < len(keys) and other < len(other_keys):
        first, second = keys[one] <= other_keys[other], other_keys[other] <= keys[one]
        merged[filled] = min(keys[one], other_keys[other])
        sums[filled] = counts[one] * first + other_counts[other] * second
        one, other, filled = one + np.uint64(first), other + np.uint64(second), filled + np.uint64(1)
    if one == len(keys):
        keys, counts, one = other_keys, other_counts, other
    for rest in range(one, len(keys)):  # to assign a slice would take Numba seconds to compile
        merged[filled], sums[filled], filled = keys[rest], counts[rest], filled + np.uint64(1)
    return merged[:filled], sums[:filled]


def _without_unused_texts(table: pa.Table) -> pa.Table:
    """Prune each column's dictionary, since Parquet would store all of it again with each row group."""

    def pruned(column: pa.ChunkedArray) -> pa.Array:
        if not pa.types.is_dictionary(column.type):
            return column
        texts = column.combine_chunks()
        used = texts.indices.dictionary_encode()
        return pa.DictionaryArray.from_arrays(used.indices, texts.dictionary.take(used.dictionary))

    return pa.table(list(map(pruned, table.columns)), schema=table.schema)
