"""Word lists: the commonest words or n-grams, with their documents and their dispersion.

A first pass counts every n-gram by a hash of its codes, through the shuffle if the corpus is large. A second
one counts only those that will be listed, document by document.
"""

import tempfile
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.index.keys import row_hashes
from dctx.index.store import Index
from dctx.index.text import Hits
from dctx.io.folder import Folder
from dctx.runtime.arrays import ranges
from dctx.runtime.shuffle import Partition, Shuffle, counted, summed, summed_with_least
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.search.collocates import commonest
from dctx.search.conditions import matches, types_with, values_of
from dctx.search.engine import BLOCKS_IN_A_BATCH, PackedMask, hits_in_task, in_batches
from dctx.search.limits import Deadline
from dctx.search.pattern import Condition, Query, Reference, Repeat, Token, Value

TOKENS_IN_A_PART = 4_000_000
"""A task counts whole documents with about so many tokens, and sums about as many rows."""
_FORM_BITS = 32
"""A listed n-gram's number is shifted by these, to make room for a document or for the hash of a form."""
_NOTHING = summed_with_least(*np.zeros((3, 0), np.int64))
_COLUMNS = pa.schema(
    {
        "values": pa.list_(pa.string()),
        "form": pa.string(),
        "count": pa.int64(),
        "documents": pa.int64(),
        "dp": pa.float64(),
    }
)


@dataclass(frozen=True)
class _NGrams:
    """The runs of `n` tokens that meet a condition, told apart by one attribute."""

    index: Index
    attribute: str
    n: int
    condition: Condition | None
    like: Value | None

    def hits(self, part: PackedMask) -> Iterator[Hits]:
        query = Query(Repeat(Token(self.condition), self.n, self.n))
        return hits_in_task(self.index, query, part, self.index.outline.blocks_of(part.unpacked()))

    def keys(self, hits: Hits, attribute: str) -> np.ndarray:
        return row_hashes(hits.text.codes(attribute, hits.first + place) for place in range(self.n))

    def counted(self, part: PackedMask) -> pa.Table:
        """Give each n-gram's `key`, its `count` in some documents, and the `least` of its positions."""
        return summed(chain([_NOTHING], map(self._counted_in, self.hits(part))))

    def _counted_in(self, hits: Hits) -> pa.Table:
        if self.like:
            joined = values_of(hits, Reference(self.attribute)).dictionary_encode()
            hits = hits.take(matches(joined.dictionary, self.like)[joined.indices.to_numpy()])
        ones = np.ones(len(hits), np.int64)
        return summed_with_least(self.keys(hits, self.attribute), ones, hits.text.positions(hits.first))


class _Spread(NamedTuple):
    """What the second pass learns of the listed n-grams in some documents."""

    documents: np.ndarray
    overlap: np.ndarray
    """The sum over documents of the lesser of two shares: of the n-gram's hits, and of all tokens."""
    forms: pa.Table
    """The `count` and `least` position of each n-gram's forms, under a `key` that joins both."""


def word_list(
    index: Index,
    attribute: str,
    n: int = 1,
    condition: Condition | None = None,
    documents: np.ndarray | None = None,
    top: int | None = None,
    like: Value | None = None,
    cluster: "Cluster | None" = None,
) -> pa.Table:
    """List the `top` commonest runs of `n` tokens that meet a condition, by the `values` of an attribute.

    `like` must match those values, joined by spaces. A row has the usual `form`, the `count`, the number of
    `documents`, and Gries's deviation of proportions over the documents as `dp`. Ties go by first occurrence.
    """
    index.require(attribute)
    n_grams, deadline = _NGrams(index, attribute, n, condition, like), Deadline()
    documents = np.ones(len(index.document_tokens), bool) if documents is None else documents
    parts = _in_parts(index, documents)
    cluster = cluster if parts[1:] else None
    listed = _commonest_n_grams(n_grams, parts, top, cluster, deadline)
    if not len(listed):
        return _COLUMNS.empty_table()

    spread = _Spread(np.zeros(len(listed), np.int64), np.zeros(len(listed)), _NOTHING)

    def add(_: int, own: _Spread) -> None:
        nonlocal spread
        deadline.check()
        forms = summed([spread.forms, own.forms])
        spread = _Spread(spread.documents + own.documents, spread.overlap + own.overlap, forms)

    tokens = int(index.document_tokens[documents].sum())
    tasks = [(n_grams, part, listed.select(["key", "count"]), tokens) for part in parts]
    run_tasks(cluster, "Measuring dispersion", _spread_in, tasks, then=add)
    keys, counts, least = (column.to_numpy() for column in spread.forms.columns)
    values, forms = _spelt_out(n_grams, commonest(keys >> _FORM_BITS, least, counts, least))
    dp = np.round(1 - spread.overlap, 12).clip(0)
    return pa.table([values, forms, listed["count"], spread.documents, dp], _COLUMNS)


def word_counts(
    index: Index, documents: np.ndarray | None = None, condition: Condition | None = None
) -> pa.Table:
    """List the `word`, `pos` and `count` of some documents' tokens, or of those that meet a condition."""
    return index.word_counts(index.type_counts(documents) * types_with(index, condition).mask)


def _in_parts(index: Index, documents: np.ndarray) -> list[PackedMask]:
    part_of = (index.document_tokens * documents).cumsum() // TOKENS_IN_A_PART
    return [PackedMask.of(documents & (part_of == part)) for part in np.unique(part_of[documents])]


def _commonest_n_grams(
    n_grams: _NGrams, parts: list[PackedMask], top: int | None, cluster: "Cluster | None", deadline: Deadline
) -> pa.Table:
    def check(_: int, result: pa.Table | None) -> pa.Table | None:
        deadline.check()
        return result

    if len(parts) <= 1 or (n_grams.n == 1 and cluster is None):
        return _leading(summed(chain([_NOTHING], (check(0, n_grams.counted(part)) for part in parts))), top)
    # Workers on other machines share only the workspace. One process alone need not write to it.
    with tempfile.TemporaryDirectory() as local:
        scratch = n_grams.index.snapshot.root / f"scratch/{uuid.uuid4().hex}" if cluster else Folder(local)
        try:
            bounds = [(2**63 - 1) * number // len(parts) for number in range(len(parts) + 1)]
            shuffle = Shuffle.of_counts(scratch, len(parts), bounds)
            tasks = [(n_grams, part, shuffle, source) for source, part in enumerate(parts)]
            run_tasks(cluster, "Counting n-grams", _scatter, tasks, then=check)
            partitions = [(each, top) for each in shuffle.partitions(cluster)]
            tables = run_tasks(cluster, "Summing n-grams", _leading_in, partitions, then=check)
        finally:
            scratch.remove()
    return _leading(pa.concat_tables(tables), top)


def _scatter(n_grams: _NGrams, part: PackedMask, shuffle: Shuffle, source: int) -> None:
    shuffle.write(source, n_grams.counted(part))


def _leading_in(partition: Partition, top: int | None) -> pa.Table:
    return _leading(partition.total(), top)


def _leading(table: pa.Table, top: int | None) -> pa.Table:
    order = [("count", "descending"), ("least", "ascending")]
    if top and len(table) > top:
        table = table.take(pc.select_k_unstable(table, top, order))
    return table.sort_by(order)


def _spread_in(n_grams: _NGrams, part: PackedMask, listed: pa.Table, tokens: int) -> _Spread:
    by_document, forms = [], []
    for hits in n_grams.hits(part):
        item = pc.index_in(n_grams.keys(hits, n_grams.attribute), listed["key"]).fill_null(-1).to_numpy()
        hits, item = hits.take(item >= 0), item[item >= 0].astype(np.int64)
        by_document.append(counted(item << _FORM_BITS | hits.text.document_of(hits.first)))
        form = n_grams.keys(hits, "word") >> (63 - _FORM_BITS)
        forms.append(
            summed_with_least(item << _FORM_BITS | form, np.ones_like(item), hits.text.positions(hits.first))
        )
    keys, counts = (column.to_numpy() for column in summed(by_document).columns)
    item, document = np.divmod(keys, 1 << _FORM_BITS)
    shares = np.minimum(
        counts / listed["count"].to_numpy()[item], n_grams.index.document_tokens[document] / tokens
    )
    size = len(listed)
    return _Spread(np.bincount(item, minlength=size), np.bincount(item, shares, size), summed(forms))


def _spelt_out(n_grams: _NGrams, positions: np.ndarray) -> tuple[pa.Array, pa.Array]:
    """Read the values and the forms of the n-grams at some positions."""
    index, order = n_grams.index, np.argsort(positions)
    block_of, values, forms = index.outline.block_at(positions[order]), [], []
    for blocks in in_batches(np.unique(block_of), BLOCKS_IN_A_BATCH):
        text = index.read(blocks)
        start, stop = np.searchsorted(block_of, [blocks[0], blocks[-1] + 1])
        first = text.tokens_at(positions[order[start:stop]])
        tokens = ranges(first, first + n_grams.n)
        if n_grams.attribute == "headword":
            values.append(index.types.spellings(text.codes("headword", tokens)))
        else:
            values.append(text.values(n_grams.attribute, tokens))
        forms.append(values_of(Hits(text, first, first + n_grams.n - 1), Reference("word")))
    lists, back = pa.FixedSizeListArray.from_arrays(pa.concat_arrays(values), n_grams.n), np.argsort(order)
    return lists.take(back).cast(pa.list_(pa.string())), pa.concat_arrays(forms).take(back)
