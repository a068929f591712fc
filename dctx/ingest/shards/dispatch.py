"""The driver's side of making shards: a task for each bundle, and one for each chunk that it shares."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pyarrow as pa
from distributed import Client

from dctx.errors import DamagedFileError
from dctx.ingest.shards.bundles import Bundle
from dctx.ingest.shards.writing import Cut, Update, convert_shared, cut_bundle, shard_name
from dctx.runtime.progress import progress
from dctx.runtime.tasks import TaskLoop

SKIPPED = "skipped.parquet"
_SKIPPED_SCHEMA = pa.schema([("file", pa.int32()), ("line", pa.int64()), ("cause", pa.string())])


def build_bundles(cluster: Client, bundles: Sequence[Bundle]) -> None:
    """Write and commit each bundle's artifact."""
    loop, topic = TaskLoop(cluster, "Ingesting"), f"dctx-ingest-{uuid.uuid4().hex}"
    with progress(
        "Ingesting", sum(bundle.size for bundle in bundles) / 1e6, "MB", fills_stage=True
    ) as advance:
        running = {
            each.artifact.path: _BundleInProgress(each, loop, lambda size: advance(size / 1e6))
            for each in bundles
        }

        def on_update(event: tuple[float, list[Any]]) -> None:
            path, *update = event[1]
            loop.post(partial(running[path].updated, Update(*update)))

        cluster.subscribe_topic(topic, on_update)
        try:
            loop.run(partial(each.submit, 0, cut_bundle, topic, priority=0) for each in running.values())
        finally:
            if cluster.status == "running":
                cluster.unsubscribe_topic(topic)


@dataclass
class _BundleInProgress:
    """The tasks of one bundle, which is committed when the last of them ends."""

    bundle: Bundle
    loop: TaskLoop
    advance: Callable[[int], None]
    cut: Cut | None = None
    bytes_read: int = 0
    bytes_shown: int = 0
    offered: set[int] = field(default_factory=set)
    tasks: int = 0

    def submit(self, size: int, function: Callable[..., Any], argument: Any, priority: int) -> None:
        self.tasks += 1
        self.loop.submit(partial(self._finished, size), (function, self.bundle, argument), priority)

    def updated(self, update: Update) -> None:
        """Take in a cutting task's update. One that is late or lost is made good when the cutting ends."""
        if self.cut:
            return
        size = max(0, min(update.bytes_read, self.bundle.size) - self.bytes_read)
        self.bytes_read += size
        if update.shared:
            self._offer(update.chunk, size)
        else:
            self._show(size)

    def _offer(self, chunk: int, size: int) -> None:
        if chunk not in self.offered:
            self.offered.add(chunk)
            self.submit(size, convert_shared, chunk, priority=1)  # first, to keep scratch space small

    def _finished(self, size: int, result: Cut | None) -> None:
        self.tasks -= 1
        self._show(size)
        if result:
            self.cut = result
            for chunk in result.shared:
                self._offer(chunk, 0)
        if self.cut and not self.tasks:
            _commit(self.bundle, self.cut)
            self._show(self.bundle.size - self.bytes_shown)

    def _show(self, size: int) -> None:
        self.bytes_shown += size
        self.advance(size)


def _commit(bundle: Bundle, cut: Cut) -> None:
    folder, shards, skipped = bundle.artifact.folder, {}, list(cut.skipped)
    figures = None
    for name in map(shard_name, range(cut.chunks)):
        if (facts := folder.facts(name)) is None:
            raise DamagedFileError(
                f"{folder.url}/{name} is missing. Run the same command again to rebuild it."
            )
        shards[name], figures = facts["shard"], figures or facts["figures"]
        skipped += map(tuple, facts["skipped"])
    if skipped:
        rows = [dict(zip(_SKIPPED_SCHEMA.names, record, strict=True)) for record in sorted(skipped)]
        folder.write_table(SKIPPED, pa.Table.from_pylist(rows, _SKIPPED_SCHEMA))
    statistics = {"scheme": cut.scheme, "skipped": len(skipped), "shards": shards, "figures": figures}
    bundle.artifact.commit([*shards, *[SKIPPED] * bool(skipped)], statistics)
