"""The stages that make the corpus: they read files into parts, and list the parts' token shards in order."""

import json
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict
from typing import Any

import pyarrow as pa
from distributed import Client

from dctx.errors import DctxError, Message, Remedy, Setting, log
from dctx.ingest.additions import left_to_keep, new_sources, some_of
from dctx.ingest.doubts import Figures, doubt
from dctx.ingest.parsing.pipelines import pipeline_version
from dctx.ingest.settings import CorpusSettings
from dctx.ingest.shards.bundles import Bundle, examine_on, plan_bundles
from dctx.ingest.shards.dispatch import SKIPPED, build_bundles
from dctx.ingest.shards.duplicates import drop_duplicates
from dctx.ingest.shards.foresight import Reading, foresee
from dctx.ingest.shards.listing import Listing
from dctx.ingest.sources import Source, choose_sources
from dctx.ingest.spool import locations_or_texts, spool
from dctx.io.folder import Folder
from dctx.linguistics.schemes import scheme_named
from dctx.runtime.admission import require_same
from dctx.workspace.additions import ADDITIONS, Addition, Part, additions_of, parts_of, plan_additions
from dctx.workspace.artifact import Artifact
from dctx.workspace.origins import name_files
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage, reopen_unfinished
from dctx.workspace.tokens import SEGMENT_STARTS, SHARD_LIST

SPOOL = "spool"
SKIPPED_LIST = "skipped.jsonl"


class ListShards(Stage):
    """A stage that joins parts into a corpus. Planning it reads the files whose content is new."""

    name = "corpus"
    _pipeline: str | None = None
    """The spaCy pipeline that the files which were read need, if they need one."""
    on_reading: Callable[[Reading], None] | None = None
    """A function that is told how much there is to read, before any of it is."""

    @abstractmethod
    def parts(self, cluster: Client, snapshot: Snapshot) -> list[Part]:
        """The parts of the whole corpus, in order, each of them finished."""

    def plan(self, cluster: Client, snapshot: Snapshot) -> Artifact:
        self._parts = self.parts(cluster, snapshot)
        inputs = [part.tokens for part in self._parts]
        self._whole = self._listing = Listing.of(inputs)
        if snapshot.settings["corpus"].get("drop_duplicates") and self._whole.shards:
            self._listing, thinned = drop_duplicates(cluster, inputs, self._whole)
            inputs += thinned
        corpus = Artifact.plan(snapshot.root, self.name, self.settings(snapshot), inputs)
        if any(files := [self._parts[shard.part or 0].files for shard in self._listing.shards]):
            name_files(corpus, files)  # which may have changed, though the corpus has not
        return corpus

    def build(self, cluster: Client, snapshot: Snapshot, out: Artifact) -> Artifact:
        shards, skipped = self._listing.shards, _skipped_records(self._parts)
        if not shards:
            raise DctxError(f"The corpus is empty: {_why_empty(self._parts, skipped)}.")
        out.folder.write_table(SHARD_LIST, pa.Table.from_pylist([asdict(shard) for shard in shards]))
        if skipped:
            out.folder.write_bytes(
                SKIPPED_LIST, "".join(f"{json.dumps(each)}\n" for each in skipped).encode()
            )
        statistics = {
            "documents": self._listing.documents,
            "sentences": sum(shard.sentences for shard in shards),
            "tokens": sum(shard.tokens for shard in shards),
            "schemes": sorted({shard.scheme for shard in shards}),
            "pipeline": self._parsed_with(snapshot),
            "skipped": len(skipped),
            "first_skipped": next(iter(skipped), None),
            "duplicates": self._whole.documents - self._listing.documents,
            "files": sum(len(part.digests) for part in self._parts),
        }
        return out.commit([SHARD_LIST, *[SKIPPED_LIST] * bool(skipped)], statistics)

    def report(self, out: Artifact) -> None:
        statistics = out.statistics
        log.info(
            "Corpus: {documents:,} documents, {sentences:,} sentences, {tokens:,} tokens".format(**statistics)
        )
        if statistics["duplicates"]:
            log.info("Dropped {duplicates:,} duplicate documents".format(**statistics))
        if skipped := statistics["skipped"]:
            first = statistics.get("first_skipped")
            example = ", such as {file}, {line}: {cause}".format(**first) if first else ""
            log.warning(
                "Skipped %d bad records, listed in %s/%s%s", skipped, out.folder.url, SKIPPED_LIST, example
            )

    def _parsed_with(self, snapshot: Snapshot) -> Any:
        """The name and version of the pipeline that parsed the new files or, failing that, the kept ones."""
        if self._pipeline:
            return {"name": self._pipeline, "version": pipeline_version(self._pipeline)}
        if "corpus" not in snapshot or (earlier := snapshot["corpus"]).damaged_files() is None:
            return None
        return earlier.statistics["pipeline"] if self._parts[0].tokens in earlier.inputs else None

    def _read(
        self,
        cluster: Client,
        root: Folder,
        corpus: Any,
        settings: CorpusSettings,
        choose: Callable[[list[Source]], list[Source]] = list,
    ) -> list[Part]:
        """Read and parse the files that `choose` picks, unless the workspace has their shards."""
        if settings.scheme:
            scheme_named(settings.scheme)
        locations, texts = locations_or_texts(corpus)
        try:
            if texts is None:
                sources = choose_sources(
                    locations, lambda files: examine_on(cluster, root, files, settings), settings.metadata
                )
            else:
                sources = spool(cluster, root / SPOOL, texts, settings)
            bundles = plan_bundles(root, choose(sources), settings)
            distinct = {bundle.artifact: bundle for bundle in bundles}
            if unfinished := [distinct[artifact] for artifact in reopen_unfinished(distinct)]:
                if pipeline := _pipeline_of(unfinished):
                    remedy = "Install the same one everywhere."
                    require_same(cluster, "the spaCy pipeline", remedy, pipeline_version, pipeline)
                if self.on_reading:
                    self.on_reading(foresee(cluster, bundles, unfinished))
                build_bundles(cluster, unfinished)
        finally:
            root.remove(SPOOL)
        self._pipeline = _pipeline_of(bundles)
        parts = list(map(_part_of, bundles))
        _warn(bundles, parts, settings)
        return parts


class Ingest(ListShards):
    """The stage that reads a whole corpus. Documents that were added to the workspace stay at its end."""

    def __init__(self, corpus: Any) -> None:
        """`corpus` is a path, folder, glob or URL, a list of those, texts, a dataframe or a Dask bag."""
        self._corpus = corpus
        self.additions: list[Addition] = []

    def parts(self, cluster: Client, snapshot: Snapshot) -> list[Part]:
        settings = CorpusSettings(**snapshot.settings["corpus"])
        named = self._read(cluster, snapshot.root, self._corpus, settings)
        self.additions = left_to_keep(additions_of(snapshot), named, settings.drop_added)
        return [*named, *(part for addition in self.additions for part in addition.parts)]


class Append(ListShards):
    """The stage that reads the files which the corpus lacks, and puts them at its end as a new segment."""

    def __init__(self, corpus: Any, reading: CorpusSettings) -> None:
        self._corpus, self._reading = corpus, reading
        self.added: list[Part] = []

    def parts(self, cluster: Client, snapshot: Snapshot) -> list[Part]:
        held = parts_of(snapshot["corpus"])
        self.added = self._read(
            cluster, snapshot.root, self._corpus, self._reading, lambda found: new_sources(found, held)
        )
        return [*held, *self.added]

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        """A corpus that has changed always lists its segments, so that to merge them renews the models."""
        earlier = snapshot["corpus"]
        starts = earlier.settings.get(SEGMENT_STARTS, [])
        if self.added:
            return {SEGMENT_STARTS: [*starts, len(self._parts) - len(self.added)]}
        has_same_duplicates = self._listing.documents == earlier.statistics["documents"]
        return earlier.settings if has_same_duplicates else {SEGMENT_STARTS: starts}


class MergeSegments(ListShards):
    """The stage that makes one segment of a corpus and its additions, as if they were read together."""

    def parts(self, cluster: Client, snapshot: Snapshot) -> list[Part]:
        return parts_of(snapshot["corpus"])


class RestoreListing(ListShards):
    """The stage that writes a corpus's damaged list of shards again, from the shards themselves."""

    def parts(self, cluster: Client, snapshot: Snapshot) -> list[Part]:
        return parts_of(snapshot["corpus"], named=False)

    def settings(self, snapshot: Snapshot) -> dict[str, Any]:
        return snapshot["corpus"].settings


class RecordAdditions(Stage):
    """The stage that records which additions are left once `Ingest` has read the corpus again."""

    name = ADDITIONS

    def __init__(self, ingest: Ingest) -> None:
        self._ingest = ingest

    def plan(self, cluster: Client, snapshot: Snapshot) -> Artifact:
        return plan_additions(snapshot.root, self._ingest.additions)

    def build(self, cluster: Client, snapshot: Snapshot, out: Artifact) -> Artifact:
        return out.commit([])


def _part_of(bundle: Bundle) -> Part:
    files = [
        (source.file.name, 0) if source.records_before is None else (None, source.records_before)
        for source in bundle.sources
    ]
    return Part(Artifact(bundle.artifact.root, bundle.artifact.path), files)


def _warn(bundles: Sequence[Bundle], parts: Sequence[Part], settings: CorpusSettings) -> None:
    if older := [file.name for bundle in bundles if bundle.is_older for file in bundle.files]:
        cause = (
            f"Kept the tokens that an earlier release made of {some_of(older)}. "
            "This release reads files and cuts words better."
        )
        remedy = Remedy("To read and parse them again, pass {}.", Setting("corpus.reread", True))
        log.warning(Message(cause, remedy))
    alike: dict[str, tuple[Message, list[str]]] = {}
    for bundle, part in zip(bundles, parts, strict=True):
        figures = part.tokens.statistics.get("figures")
        if figures and (found := doubt(Figures(**figures), settings)):
            alike.setdefault(found.kind, (found.message, []))[1].extend(file.name for file in bundle.files)
    for message, names in alike.values():
        log.warning(Message(f"The tokens of {some_of(names)} look wrong: {message.cause}", *message.advice))


def _pipeline_of(bundles: Sequence[Bundle]) -> str | None:
    return next(filter(None, (bundle.reader.pipeline for bundle in bundles)), None)


def _skipped_records(parts: Sequence[Part]) -> list[dict[str, Any]]:
    return [
        {**record, "file": part.names[record["file"]] or "the corpus"}
        for part in parts
        if part.tokens.statistics["skipped"]
        for record in part.tokens.folder.read_table(SKIPPED).to_pylist()
    ]


def _why_empty(parts: Sequence[Part], skipped: Sequence[dict[str, Any]]) -> str:
    if skipped:
        return "every record is malformed, such as {file}, line {line}: {cause}".format(**skipped[0])
    return f"{parts[0].names[0] or 'it'} holds no text" if len(parts) == 1 else "its files hold no text"
