"""What a stage is, and the planner that decides which are stale."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any

from dctx.errors import log
from dctx.runtime.progress import log_step
from dctx.runtime.workers import Cluster
from dctx.workspace.artifact import Artifact
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.snapshot import TooLittleTextError as TooLittleTextError


class Stage(ABC):
    """One step of a build. Its output is stale when its inputs, its settings or its version differ."""

    name: str
    """Later stages and models find its output as `snapshot[name]`."""
    inputs: tuple[str, ...] = ()
    """The names of the stages that it reads."""
    version = 1
    """Raise it whenever the same inputs and settings would give another output."""
    scaffolds: tuple["Stage", ...] = ()
    """Stages that only speed this one up. They are built if it is stale, and deleted after the run."""
    kind = ""
    """The workspace's folder for its outputs, if that is not its name."""

    def settings(self, snapshot: Snapshot) -> Mapping[str, Any]:
        """Give the settings that change its output, as JSON values."""
        return {}

    def check(self, snapshot: Snapshot) -> None:  # noqa: B027
        """Raise a `DctxError` if the stage is sure to fail, as for a missing library or pretrained model.

        This is called before any work, so the snapshot has the run's settings but may lack any artifact.
        """

    @abstractmethod
    def build(self, cluster: Cluster, snapshot: Snapshot, out: Artifact) -> Artifact:
        """Write those files that `out.folder` lacks, and return `out.commit(files, statistics)`.

        To raise `TooLittleTextError` is to skip this stage, and those that need it, with a note.
        """

    def plan(self, cluster: Cluster, snapshot: Snapshot) -> Artifact:
        """Name the output that is current, whether it exists or not."""
        settings = {**self.settings(snapshot), **({"version": self.version} if self.version > 1 else {})}
        inputs = [snapshot[name] for name in self.inputs]
        return Artifact.plan(snapshot.root, self.kind or self.name, settings, inputs)

    def seems_current(self, cluster: Cluster, snapshot: Snapshot) -> bool:
        """Say, without building anything, whether the snapshot already names the current output."""
        return self.name in snapshot and self.plan(cluster, snapshot) == snapshot[self.name]

    def report(self, out: Artifact) -> None:  # noqa: B027
        """Log what a user should know of the output, be it new or not."""


def brought_up_to_date(cluster: Cluster, snapshot: Snapshot, stage: Stage) -> Snapshot:
    """Put the stage's current output into the snapshot, and build it first if it is stale or damaged."""
    started, out = time.monotonic(), stage.plan(cluster, snapshot)
    if reopen_unfinished([out]):
        scaffolded = snapshot
        for scaffold in stage.scaffolds:
            scaffolded = brought_up_to_date(cluster, scaffolded, scaffold)
            started = time.monotonic()
        out = stage.build(cluster, scaffolded, out)
        log_step("Done: %s, in %.1f s", stage.name, time.monotonic() - started)
    stage.report(out)
    return snapshot.with_artifact(stage.name, out)


def reopen_unfinished(artifacts: Iterable[Artifact]) -> list[Artifact]:
    """List the artifacts that must be built, and name and delete their damaged files."""
    unfinished = []
    for artifact in artifacts:
        if (damaged := artifact.damaged_files()) != []:
            unfinished.append(artifact)
        for name in damaged or ():
            log.warning("%s/%s is missing or truncated, and will be rebuilt.", artifact.folder.url, name)
            artifact.folder.remove(name)
    return unfinished
