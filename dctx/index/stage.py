"""The stage that builds the index. It builds only the segments that no earlier run or addition has."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from itertools import groupby, islice
from typing import Any

from dctx.index import format_2
from dctx.index.segment import build_segment
from dctx.index.shard_text import ReadShard, WholeShard, read_shard, whole_shards
from dctx.io.folder import Folder
from dctx.linguistics.analysis import analysis_version
from dctx.runtime.tasks import Cluster
from dctx.workspace.artifact import Artifact, fingerprint
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage, reopen_unfinished
from dctx.workspace.tokens import segments_of

SEGMENTS = "segments"
SEGMENT_TOKENS = 10**9
"""A longer run of shards is cut into several segments, which bounds the vocabulary that one task sorts."""


class BuildIndex(Stage):
    """Its own artifact has no files. Its inputs are the corpus and then the segments, in reading order."""

    name, inputs, version = "index", ("corpus",), 4

    def settings(self, snapshot: Snapshot) -> Mapping[str, Any]:
        language = snapshot.settings["corpus"]["language"]
        return {"language": language, "analysis": analysis_version(language), "version": self.version}

    def plan(self, cluster: Cluster, snapshot: Snapshot) -> Artifact:
        segments = self.built_segments(cluster, snapshot, snapshot.root)
        return Artifact.plan(
            snapshot.root, self.name, self.settings(snapshot), [snapshot["corpus"], *segments]
        )

    def seems_current(self, cluster: Cluster, snapshot: Snapshot) -> bool:
        """Go by the recipe alone, since `plan` builds the segments."""
        if self.name not in snapshot:
            return False
        recipe = snapshot[self.name].manifest
        return recipe["settings"] == self.settings(snapshot) and snapshot["corpus"].path in recipe["inputs"]

    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        return out.commit([])

    def built_segments(self, cluster: "Cluster | None", snapshot: Snapshot, root: Folder) -> list[Artifact]:
        """List the segments of a snapshot's corpus under `root`, and build any that is missing or damaged."""
        segments = []
        for shards in _runs_of_shards(snapshot):
            listed = [asdict(shard.spans[0].shard) | {"part": None} for shard in shards]
            recipe = {**self.settings(snapshot), "shards": fingerprint(listed)}
            segments.append(out := Artifact.plan(root, SEGMENTS, recipe))
            if reopen_unfinished([out]):
                read, lacking = _source_of(snapshot, shards)
                out.commit(build_segment(cluster, snapshot, shards, read, out), {"lacking": lacking})
        return segments


INDEX = BuildIndex()


def _runs_of_shards(snapshot: Snapshot) -> Iterator[list[WholeShard]]:
    shards = whole_shards(snapshot)
    for run in segments_of(snapshot["corpus"]):
        for _, own in groupby(islice(shards, len(run)), lambda shard: shard.tokens_before // SEGMENT_TOKENS):
            yield list(own)


def _source_of(snapshot: Snapshot, shards: list[WholeShard]) -> tuple[ReadShard, tuple[str, ...]]:
    """Choose how to read some shards, and name the attributes that they will lack."""
    is_deleted = snapshot.root.size(shards[0].spans[0].shard.file) is None
    if is_deleted and "index" in snapshot and snapshot.format == format_2.FORMAT:
        return partial(format_2.read_shard, snapshot["index"].folder), format_2.LACKING
    return read_shard, ()
