"""Building one segment, in two passes over its shards: one for the vocabulary, and one for all the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dctx.index import blocks, by_word, triples
from dctx.index.by_word import POSTINGS, TRIPLES
from dctx.index.keys import POS_BITS, places_among
from dctx.index.numbering import NUMBERING, VOCABULARY_FILES, list_types, number_types, types_in
from dctx.index.outline import DOCUMENTS
from dctx.index.shard_text import ReadShard, ShardText, WholeShard
from dctx.index.vocabulary import LABELS, TYPES, inverses_among, values_file
from dctx.io.batches import batches
from dctx.runtime.shuffle import Partition, Shuffle, counted, run_starts
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot

TOKENS_IN_A_FILE = 1_000_000
"""Small shards are joined into about so many tokens, since a scan pays for every file that it opens."""


@dataclass(frozen=True)
class _Part:
    """The shards that one task indexes into one file of text, and their place in the segment."""

    shards: Sequence[WholeShard]
    number: int
    tokens_before: int
    blocks_before: int

    def scratch_file(self, kind: str) -> str:
        return f"{kind}/{self.number:05}.parquet"

    def text(self, read: ReadShard) -> ShardText:
        return ShardText.joined([read(shard) for shard in self.shards])


def build_segment(
    cluster: "Cluster | None",
    snapshot: Snapshot,
    shards: Sequence[WholeShard],
    read: ReadShard,
    out: Artifact,
) -> list[str]:
    """Write a segment's files, going on from those in its scratch folder, and list them."""
    runs = list(batches(shards, attrgetter("tokens"), TOKENS_IN_A_FILE))
    sizes = [sum(shard.tokens for shard in run) for run in runs]
    blocks_before = [0, *accumulate(sum(len(_block_cuts(shard)) for shard in run) for run in runs)]
    parts = list(map(_Part, runs, range(len(runs)), [0, *accumulate(sizes)], blocks_before))

    tasks = [(out, read, part) for part in parts]
    run_tasks(cluster, "Listing the vocabulary", _list_types, tasks, unit="tokens", sizes=sizes)
    [layouts] = run_tasks(cluster, "Sorting the vocabulary", _number_types, [(out, parts, blocks_before[-1])])

    shuffles = {
        name: Shuffle.of_counts(out.scratch / name, len(parts), bounds)
        for name, (bounds, _) in layouts.items()
    }
    index_part = partial(_index_part, snapshot, shuffles, blocks_before[-1])
    run_tasks(cluster, "Indexing", index_part, tasks, unit="tokens", sizes=sizes)

    files = [*VOCABULARY_FILES, triples.SUMMED_WORDS, *(blocks.text_file(part.number) for part in parts)]
    sums = []
    for name, shuffle in shuffles.items():
        partitions = shuffle.partitions(cluster)
        sums += [
            (out, shards[0].number == 0, name, *each, layouts[name][1]) for each in enumerate(partitions)
        ]
        files += [f"{name}/{by_word.partition_file(number)}" for number in range(len(partitions))]
    run_tasks(cluster, "Sorting the index", _write_partition, sums)

    for name, (bounds, width) in layouts.items():
        by_word.list_groups(out.folder / name, len(bounds) - 1, width)
    for name in (blocks.BLOCKS, DOCUMENTS):
        tables = [out.scratch.read_table(part.scratch_file(name)) for part in parts]
        out.folder.write_table(name, pa.concat_tables(tables), use_dictionary=False)
    return [*files, *(f"{name}/{by_word.GROUPS}" for name in layouts), blocks.BLOCKS, DOCUMENTS]


def _block_cuts(shard: WholeShard) -> np.ndarray:
    """List the tokens of a shard after which the next sentence begins a block."""
    return np.arange(0, shard.tokens, blocks.BLOCK_TOKENS)


def _list_types(out: Artifact, read: ReadShard, part: _Part) -> None:
    if not out.scratch.has_tables(name := part.scratch_file("types")):
        list_types(out.scratch, name, part.text(read))


def _number_types(
    out: Artifact, parts: Sequence[_Part], block_count: int
) -> dict[str, tuple[list[int], int]]:
    """Write the vocabulary. Returns the partitions' bounds and the width of the postings and the triples."""
    if not (out.scratch.has_tables(NUMBERING) and out.folder.has_tables(*VOCABULARY_FILES)):
        number_types(out, [part.scratch_file("types") for part in parts])
    types = out.scratch.read_table(NUMBERING, ["word", "count"])
    words, word_of_type = np.unique(types["word"].to_numpy(), return_inverse=True)
    counts = np.bincount(word_of_type, types["count"].to_numpy()).astype(np.int64)
    is_summed = counts > triples.MOST_VISITED
    out.folder.write_table(triples.SUMMED_WORDS, pa.table({"word": words[is_summed]}), use_dictionary=False)
    width = max(1, len(out.folder.read_table(values_file("relation")))) * len(types)
    return {
        POSTINGS: (by_word.partition_bounds(words, counts, block_count), block_count),
        TRIPLES: (by_word.partition_bounds(np.arange(is_summed.sum()), counts[is_summed], width), width),
    }


class _Numbering:
    """What a worker needs of the vocabulary to turn a part into numbers."""

    def __init__(self, out: Artifact) -> None:
        self._types = out.scratch.read_table(
            NUMBERING, ["hash", "type", "word", "collocate"]
        ).combine_chunks()
        self.labels = {name: out.folder.read_table(values_file(name))[0].combine_chunks() for name in LABELS}
        self._summed_words = out.folder.read_table(triples.SUMMED_WORDS)[0].to_numpy()
        self.inverses = inverses_among(self.labels["relation"])
        self.size = len(self._types)

    def of_tokens(self, text: ShardText) -> dict[str, np.ndarray]:
        """Give each token's `type`, its `word`, that word's place among the `summed` ones or -1, and the type
        that stands for the token as a `collocate`."""
        types = types_in(text)
        order, places = np.argsort(types.hashes), np.empty(len(types.hashes), np.int64)
        places[order] = np.searchsorted(self._types["hash"].to_numpy(), types.hashes[order])  # in one sweep
        rows = self._types.take(places)
        of_type = {name: rows[name].to_numpy() for name in ("type", "word", "collocate")}
        of_type["summed"] = places_among(of_type["word"], self._summed_words)
        return {name: values.take(types.of_token) for name, values in of_type.items()}

    def label_codes(self, name: str, column: pa.ChunkedArray) -> np.ndarray:
        labels = column.combine_chunks()
        return pc.index_in(labels.dictionary, self.labels[name]).take(labels.indices).to_numpy()


@kept(1)
def _numbering(snapshot: Snapshot, out: Artifact) -> _Numbering:
    return _Numbering(out)


def _index_part(
    snapshot: Snapshot,
    shuffles: dict[str, Shuffle],
    block_count: int,
    out: Artifact,
    read: ReadShard,
    part: _Part,
) -> None:
    """Write a part's text, and its rows for the postings and the triples."""
    is_shuffled = all(shuffle.has(part.number) for shuffle in shuffles.values())
    if is_shuffled and out.folder.size(blocks.text_file(part.number)):
        return
    text, numbering = part.text(read), _numbering(snapshot, out)
    tokens = numbering.of_tokens(text)
    relation = numbering.label_codes("relation", text.edges["relation"])
    block_bounds = _write_text(out, part, text, tokens["type"], numbering, relation)
    block = np.repeat(part.blocks_before + np.arange(len(block_bounds) - 1), np.diff(block_bounds))
    shuffles[POSTINGS].write(part.number, counted(tokens["word"] * block_count + block))
    shuffles[TRIPLES].write(part.number, _triples_in(part, text, tokens, numbering, relation))


def _write_text(
    out: Artifact,
    part: _Part,
    text: ShardText,
    types: np.ndarray,
    numbering: _Numbering,
    relation: np.ndarray,
) -> np.ndarray:
    """Write a part's blocks, and the sizes of those and of its documents. Returns the blocks' bounds."""
    starts = run_starts(text.tokens["sentence"].to_numpy())
    shard_starts = np.cumsum([0, *(shard.tokens for shard in part.shards[:-1])])
    cuts = np.concatenate(
        [start + _block_cuts(shard) for start, shard in zip(shard_starts, part.shards, strict=True)]
    )
    sentence_bounds = np.searchsorted(starts, np.append(cuts, len(types)))
    bounds = np.append(starts, len(types))[sentence_bounds]
    rare = np.flatnonzero(types >= blocks.COMMON_TYPES)
    dependent, head = (text.edges[name].to_numpy() for name in ("dependent", "head"))
    edge_bounds = np.searchsorted(dependent, bounds)
    previous = np.maximum(np.append(0, dependent)[:-1], np.repeat(bounds[:-1], np.diff(edge_bounds)))
    deps = numbering.label_codes("dep", text.tokens["dep"])
    columns = {
        "codes": (bounds, np.minimum(types, blocks.COMMON_TYPES)),
        "rare_types": (np.searchsorted(rare, bounds), types[rare]),
        "lengths": (sentence_bounds, np.diff(starts, append=len(types))),
        "offsets": (sentence_bounds, text.tokens["start"].take(starts).fill_null(-1).to_numpy()),
        "tree": (bounds, deps, blocks.zigzag(text.head_distance)),
        "edges": (edge_bounds, dependent - previous, relation, blocks.zigzag(head - dependent)),
    }
    places = blocks.write_blocks(out.folder, part.number, columns)
    sizes = {"tokens": np.diff(bounds), "sentences": np.diff(sentence_bounds)}
    opens = {"opens_file": cuts == 0, "opens_shard": np.isin(cuts, shard_starts)}
    out.scratch.write_table(part.scratch_file(blocks.BLOCKS), pa.table({**opens, **sizes, **places}))

    document = text.tokens["document"].to_numpy()
    sizes = {"tokens": np.bincount(document), "sentences": np.bincount(document[starts])}
    begins = np.ones(len(sizes["tokens"]), bool)
    begins[document[shard_starts]] = [not shard.spans[0].shard.sentences_before for shard in part.shards]
    out.scratch.write_table(part.scratch_file(DOCUMENTS), pa.table({"begins": begins, **sizes}))
    return np.asarray(bounds)


def _triples_in(
    part: _Part, text: ShardText, tokens: dict[str, np.ndarray], numbering: _Numbering, upward: np.ndarray
) -> pa.Table:
    dependent, head = (text.edges[name].to_numpy() for name in ("dependent", "head"))
    source, other = np.append(dependent, head), np.append(head, dependent)
    relation = np.append(upward, numbering.inverses[upward])
    word = tokens["summed"].take(source)

    links = np.flatnonzero(word >= 0)
    headword = tokens["word"][other[links]] >> POS_BITS
    links = links[triples.counted_links(source[links], relation[links], headword, (other - source)[links])]
    slot = word[links] * len(numbering.labels["relation"]) + relation[links]
    source, other = source[links], other[links]
    first, last = (part.tokens_before + end(source, other) for end in (np.minimum, np.maximum))
    return triples.counted_triples(slot * numbering.size + tokens["collocate"][other], first, last)


def _write_partition(
    out: Artifact, opens_corpus: bool, name: str, number: int, partition: Partition, width: int
) -> None:
    if (out.folder / name).has_tables(by_word.partition_file(number)):
        return
    rows = partition.total()
    if name == POSTINGS:
        rows = rows.select(["key"])
    elif opens_corpus:
        rows = triples.without_single_phrases(rows, out.folder.read_table(TYPES, ["headword"])[0].to_numpy())
    by_word.write_partition(out.folder / name, number, rows, partition.shuffle.bounds[partition.group], width)
