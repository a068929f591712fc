"""The stages that count A, B and C, and weigh them."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from dctx.counts.batches import batches_of, scatter, scratch_for
from dctx.counts.cooccurrence import BlockTotals, count_block, matrices_of
from dctx.counts.frequencies import CountVocabularies, split_required
from dctx.counts.incidence import Block, incidence_of, row_offsets
from dctx.counts.matrix import COLUMN_TOTALS, ROW_TOTALS, bands_at, even_bounds
from dctx.counts.settings import CountSettings
from dctx.counts.store import CONTEXT_WORDS, LEXICON, features_file, words_file
from dctx.counts.tally import FEATURE_TALLY
from dctx.errors import Remedy, Setting, log
from dctx.linguistics.analysis import analysis_version
from dctx.linguistics.languages import stop_words
from dctx.runtime.shuffle import Shuffle
from dctx.runtime.tasks import Cluster, run_tasks
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage, TooLittleTextError

Sizes = dict[str, dict[str, int]]
SIZES = ("words", "frequent_words", "features", "contexts")
APPLIED_ON_READING = {"weighting", "smoothing", "common_words"}
NOT_IN_THE_RECIPE = {*APPLIED_ON_READING, "batch_tokens"}


class Count(Stage):
    """The stage that chooses the vocabularies, lists what each window holds, and sums the blocks."""

    name, kind, inputs, scaffolds = "raw_counts", "counts", ("corpus",), (FEATURE_TALLY,)

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        counting = count_settings(snapshot).model_dump(mode="json", exclude=NOT_IN_THE_RECIPE)
        return {**counting, "analysis": analysis_version(snapshot.settings["corpus"]["language"])}

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        settings = count_settings(snapshot)
        files = [LEXICON, CONTEXT_WORDS]
        files += [name(pos) for pos in settings.parts_of_speech for name in (words_file, features_file)]
        if not out.folder.has_tables(*files):
            CountVocabularies(settings).make(cluster, snapshot, out)
        sizes = _vocabulary_sizes(out, settings, snapshot["corpus"].statistics["tokens"])
        blocks = tuple(
            Block(pos, axis, band)
            for pos in sizes
            for axis in ("features", "words")
            for band in bands_at(even_bounds(sizes[pos][axis], settings.block_rows))
        )
        batches, scratch = batches_of(snapshot, settings.window), scratch_for(snapshot, out)
        rows = Shuffle(scratch / "rows", len(batches), row_offsets(blocks))
        windows = Shuffle(scratch / "windows", len(batches), (0, 1))
        if not all(block.band.is_written(out.folder, matrices_of(block)) for block in blocks):
            tables_of = partial(incidence_of, snapshot, out, blocks)
            scatter(cluster, "Indexing windows", batches, tables_of, rows, windows)
        totals, nonzeros = _count_blocks(cluster, out, blocks, sizes, rows, windows)
        files += [*totals, *(block.band.file(matrix) for block in blocks for matrix in matrices_of(block))]
        return out.commit(files, {"parts_of_speech": sizes, "nonzeros": nonzeros})


class Weigh(Stage):
    """The stage that records the weighting, which is only applied as a block is read."""

    name, kind, inputs = "counts", "weights", ("raw_counts", "corpus")

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        return {key: snapshot.settings["counts"][key] for key in sorted(APPLIED_ON_READING)}

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        most = snapshot.settings["counts"]["common_words"]
        sizes = {
            pos: {**size, "common_words": min(size["frequent_words"], most)}
            for pos, size in snapshot["raw_counts"].statistics["parts_of_speech"].items()
        }
        return out.commit([], {"parts_of_speech": sizes})


COUNT, WEIGH = Count(), Weigh()


def count_settings(snapshot: Snapshot) -> CountSettings:
    """Give a workspace's count settings, with its language's stop words unless the user gave any."""
    settings = CountSettings(**snapshot.settings["counts"])
    if settings.stop_words is not None:
        return settings
    words = stop_words(snapshot.settings["corpus"]["language"])
    return settings.model_copy(update={"stop_words": tuple(sorted(words))})


def _vocabulary_sizes(out: Artifact, settings: CountSettings, tokens: int) -> Sizes:
    """Give the sizes for each part of speech that has enough data, and warn of the others."""
    contexts = len(out.folder.read_table(CONTEXT_WORDS, ["count"]))
    sizes, seen = {}, set()
    for pos in settings.parts_of_speech:
        words, counts = out.folder.read_table(words_file(pos)).columns
        frequent = min(int(np.count_nonzero(counts.to_numpy() >= settings.min_word_count)), settings.words)
        features = len(out.folder.read_table(features_file(pos), ["count"]))
        if frequent >= 2 and features and contexts:
            sizes[pos] = dict(zip(SIZES, (len(words), frequent, features, contexts), strict=True))
            seen |= {(word, wanted) for word in words.to_pylist() for wanted in (pos, None)}
    if not sizes:
        raise TooLittleTextError(
            f"The corpus ({tokens:,} tokens) is too small for these settings: a part of speech needs 2 words "
            f"seen {settings.min_word_count} times, a feature seen {settings.min_feature_count} times and a "
            "context word.",
            Remedy(
                "Add text, or lower {} and {}.",
                Setting("counts.min_word_count"),
                Setting("counts.min_feature_count"),
            ),
        )
    if left_out := [f"{pos}s" for pos in settings.parts_of_speech if pos not in sizes]:
        log.warning("The corpus has too few %s, which get no model.", " and ".join(left_out))
    if absent := [entry for entry in settings.required_words if split_required(entry) not in seen]:
        log.warning("%d required words are not in the corpus: %s", len(absent), ", ".join(absent[:20]))
    return sizes


def _count_blocks(
    cluster: Cluster, out: Artifact, blocks: tuple[Block, ...], sizes: Sizes, *shuffles: Shuffle
) -> tuple[list[str], Any]:
    """Count every block, and write each matrix's totals. Returns their files, and the blocks' non-zeros."""
    # The first bands have the most frequent rows, which take longest, so they start first.
    order = sorted(range(len(blocks)), key=lambda place: blocks[place].band.number)
    totals: dict[str, np.ndarray] = {}

    def add_totals(task: int, counted: dict[str, BlockTotals]) -> dict[str, int]:
        pos, axis, band = blocks[order[task]]
        for matrix, block_totals in counted.items():
            rows, columns = f"{matrix}/{ROW_TOTALS}", f"{matrix}/{COLUMN_TOTALS}"
            row_totals = totals.setdefault(rows, np.zeros(sizes[pos][axis], np.int64))
            row_totals[band.start : band.stop] = block_totals.rows
            totals[columns] = totals.get(columns, 0) + block_totals.columns
        return {matrix: block_totals.nonzeros for matrix, block_totals in counted.items()}

    tasks = [(out.folder, blocks[place], sizes[blocks[place].pos], *shuffles, place) for place in order]
    nonzeros: dict[str, dict[str, list[int]]] = {pos: defaultdict(list) for pos in sizes}
    for counted in run_tasks(cluster, "Counting pairs", count_block, tasks, unit="blocks", then=add_totals):
        for matrix, number in counted.items():
            pos, name = matrix.split("/")
            nonzeros[pos][name].append(number)
    for name, values in totals.items():
        out.folder.write_table(name, pa.table({"count": values}))
    return list(totals), nonzeros
