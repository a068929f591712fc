"""Dropping each document whose tokens are those of an earlier one, after the shards are made.

The documents' digests meet in a shuffle, so the driver never holds more than one shard's.
"""

import hashlib
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from distributed import Client

from dctx.ingest.formats.base import Tokens
from dctx.ingest.parsing.extras import with_columns
from dctx.ingest.shards.listing import Listing
from dctx.ingest.shards.writing import write_shard
from dctx.io.folder import Folder
from dctx.runtime.shuffle import Partition, Shuffle
from dctx.runtime.tasks import run_tasks
from dctx.workspace.artifact import Artifact, fingerprint
from dctx.workspace.stage import reopen_unfinished
from dctx.workspace.tokens import EXTRAS, TOKENS, Shard, read_with_extras

DIGEST_BYTES = 16
DOCUMENTS_IN_A_PARTITION = 2_000_000
_PLACE_BITS = 32
REPEATS = "repeats.parquet"
THINNED = "thinned.parquet"


def drop_duplicates(
    cluster: Client, parts: Sequence[Artifact], listing: Listing
) -> tuple[Listing, list[Artifact]]:
    """Give the listing without repeated documents, and the further artifacts that it needs."""
    root = parts[0].root
    repeats = Artifact.plan(root, "duplicates", {}, parts)
    if reopen_unfinished([repeats]):
        repeats = _find_repeats(cluster, repeats, listing)
    thinned, loses_opening, unfinished = {}, {}, {}
    for place, (address, documents) in enumerate(_dropped_from_each(repeats)):
        if documents:
            shard, loses_opening[place] = listing.shards[place], documents[0] == 0
            thinned[place] = Artifact.plan(
                root, "tokens", {"of": shard.file, "without": fingerprint(documents)}
            )
            if reopen_unfinished([thinned[place]]):
                unfinished[thinned[place].path] = (thinned[place], shard, repeats, *address)
    arguments = list(unfinished.values())
    results = run_tasks(cluster, "Dropping duplicates", _thin, arguments, unit="shards")
    for (artifact, *_), facts in zip(arguments, results, strict=True):
        artifact.commit([THINNED], facts)

    shards = list(listing.shards)
    for place, artifact in thinned.items():
        facts = Artifact(root, artifact.path).statistics
        shards[place] = replace(
            shards[place],
            file=f"{artifact.path}/{THINNED}",
            sentences_before=0 if loses_opening[place] else shards[place].sentences_before,
            tokens=facts["tokens"],
            sentences=facts["sentences"],
            opening_sentences=facts["opening_sentences"],
        )
    kept = Listing(
        [shard for shard in shards if shard.tokens], listing.documents - repeats.statistics["count"]
    )
    return kept, [repeats, *thinned.values()]


def _dropped_from_each(repeats: Artifact) -> Iterator[tuple[tuple[int, int], list[int]]]:
    """Yield for each shard the documents to drop from it, after their row group and row in the file."""
    for group in range(repeats.statistics.get("row_groups", 1)):
        lists = repeats.folder.read_table(REPEATS, row_groups=[group])["documents"]
        yield from (((group, row), documents.as_py()) for row, documents in enumerate(lists))


def _find_repeats(cluster: Client, repeats: Artifact, listing: Listing) -> Artifact:
    shards, parts = listing.shards, math.ceil(listing.documents / DOCUMENTS_IN_A_PARTITION)
    bounds = [part * 2**62 // parts for part in range(parts + 1)]
    digests = Shuffle.of_rows(repeats.scratch / "digests", len(shards), bounds)
    tasks = [(repeats.root, each, _continuation(shards, at), digests, at) for at, each in enumerate(shards)]
    begun = run_tasks(cluster, "Finding duplicates", _write_digests, tasks, unit="shards")
    comparisons = [(each, repeats.scratch, part) for part, each in enumerate(digests.partitions(cluster))]
    count = sum(run_tasks(cluster, "Comparing documents", _write_repeats, comparisons, unit="partitions"))
    run_tasks(cluster, "Listing duplicates", _list_by_shard, [(repeats, parts, shards, begun)])
    return repeats.commit([REPEATS], {"count": count, "row_groups": len(shards)})


def _write_repeats(partition: Partition, scratch: Folder, part: int) -> int:
    """Write the place of each document whose digest came earlier too, and count them."""
    key, rest, place = (column.to_numpy() for column in partition.total().columns)
    order = np.lexsort((place, rest, key))
    repeated = place[order[1:]][(np.diff(key[order]) == 0) & (np.diff(rest[order]) == 0)]
    scratch.write_table(f"repeats-{part}.parquet", pa.table({"place": repeated}), use_dictionary=False)
    return len(repeated)


def _list_by_shard(repeats: Artifact, parts: int, shards: Sequence[Shard], begun: Sequence[int]) -> None:
    """Write a row group for each shard. A document that is dropped goes from its later shards too."""
    tables = (repeats.scratch.read_table(f"repeats-{part}.parquet") for part in range(parts))
    places = np.sort(pa.concat_tables(tables)["place"].to_numpy())
    by_shard = np.split(places, np.searchsorted(places, np.arange(1, len(shards)) << _PLACE_BITS))
    groups, is_dropping = [], False
    for shard, own, documents in zip(shards, by_shard, begun, strict=True):
        own, continues = own % 2**_PLACE_BITS, shard.sentences_before > 0
        dropped = np.append(np.zeros(int(continues and is_dropping), np.int64), own + continues)
        groups.append(pa.table({"documents": pa.array([dropped], pa.list_(pa.int64()))}))
        is_dropping = documents - 1 in own if documents else is_dropping
    repeats.folder.write_row_groups(REPEATS, groups)


def _continuation(shards: Sequence[Shard], place: int) -> Sequence[Shard]:
    """Give the shards in which the last document to begin in this one goes on."""
    end = place + 1
    if not _lies_within_a_document(shards[place]):
        while end < len(shards) and shards[end].sentences_before:
            end += 1
            if not _lies_within_a_document(shards[end - 1]):
                break
    return shards[place + 1 : end]


def _lies_within_a_document(shard: Shard) -> bool:
    return shard.sentences_before > 0 and shard.opening_sentences == shard.sentences


def _write_digests(
    root: Folder, shard: Shard, continuation: Sequence[Shard], digests: Shuffle, source: int
) -> int:
    """Write a digest of each document that begins in this shard, and count them."""
    hashes = [hashlib.sha256(text) for text in _texts(root, shard)[shard.sentences_before > 0 :]]
    for later in continuation:
        hashes[-1].update(_texts(root, later)[0])
    halves = np.frombuffer(b"".join(each.digest()[:DIGEST_BYTES] for each in hashes), np.int64)
    place = source << _PLACE_BITS | np.arange(len(hashes))
    digests.write(
        source, pa.table({"key": halves[::2] % 2**62, "rest": halves[1::2], "place": place}).sort_by("key")
    )
    return len(hashes)


def _texts(root: Folder, shard: Shard) -> list[memoryview]:
    """Give each document's forms, with a tab after each."""
    table = shard.read(root, ["form", "document"])
    forms = table["form"].combine_chunks()
    _, offsets, text = pc.binary_join_element_wise(forms.dictionary, "", "\t").take(forms.indices).buffers()
    starts = np.flatnonzero(np.diff(table["document"].to_numpy(), prepend=-1, append=-1))
    return [memoryview(text)[start:end] for start, end in pairwise(np.frombuffer(offsets, np.int32)[starts])]


def _thin(artifact: Artifact, shard: Shard, repeats: Artifact, group: int, row: int) -> dict[str, int]:
    if written := artifact.folder.facts(THINNED):
        return dict(written["shard"])
    dropped = repeats.folder.read_table(REPEATS, row_groups=[group])["documents"][row].values
    table = read_with_extras(shard, artifact.root, [*TOKENS.names, *EXTRAS.names])
    table = table.filter(pa.array(~np.isin(table["document"].to_numpy(), dropped.to_numpy())))
    columns = {}
    for name in ("sentence", "document"):
        columns[name] = np.unique(table[name].to_numpy(), return_inverse=True)[1].astype(np.int32)
    return asdict(write_shard(artifact.folder, THINNED, Tokens(with_columns(table, **columns), True)))
