"""Checks that a cluster's processes run this dctx and see this workspace, made before they do any work."""

import hashlib
import importlib.metadata
import uuid
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

from distributed import Client, LocalCluster

from dctx.errors import DctxError
from dctx.ingest.parsing.pipelines import find_pipeline, pipeline_for, pipeline_version
from dctx.io.environment import count_from
from dctx.io.folder import Folder
from dctx.runtime.admission import begin_admitting, require, stop_admitting
from dctx.runtime.workers import ask_workers, await_workers, despite_restarts
from dctx.workspace.pointer import POINTER
from dctx.workspace.snapshot import Snapshot

SAME_INSTALLATION = "Install the same dctx everywhere, or use one image, and restart them."


def check_for_building(cluster: Client, root: Folder) -> None:
    """Check that every worker can write to this very folder, and not just to one of the same name."""
    if _check_processes(cluster, [root]):
        require(cluster, partial(_check_writing, cluster, root))


def check_for_answering(cluster: Client, snapshots: Collection[Snapshot]) -> None:
    """Check that every worker reads these workspaces, and that any spaCy pipeline it has is the driver's."""
    if _check_processes(cluster, [snapshot.root for snapshot in snapshots]):
        for snapshot in snapshots:
            require(cluster, partial(_check_workspace, cluster, snapshot.root, POINTER, write=False))
            require(cluster, partial(_check_pipeline, cluster, snapshot))


def installation() -> str:
    """Describe this dctx by its version and a digest of its code, since checkouts share versions."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    digest = hashlib.sha256("".join(source.read_text("utf-8") for source in sources).encode())
    return f"dctx {importlib.metadata.version('dctx')} (code {digest.hexdigest()[:8]})"


def _check_processes(cluster: Client, roots: Iterable[Folder]) -> bool:
    """Wait for workers, and compare their code with ours. Return whether they may see other files."""
    if isinstance(cluster.cluster, LocalCluster) and all(root.is_local for root in roots):
        stop_admitting(cluster)
        await_workers(cluster)
        return False
    await_workers(cluster, count_from("DCTX_MIN_WORKERS", "1"))
    begin_admitting(cluster)
    require(cluster, partial(_check_code, cluster))
    return True


def _check_code(cluster: Client) -> None:
    own = installation()
    answers = {f"worker {address}": answer for address, answer in ask_workers(cluster, installation).items()}
    try:  # the scheduler unpickles every task
        answers["scheduler"] = despite_restarts(cluster, partial(cluster.run_on_scheduler, installation))
    except (ImportError, AttributeError) as error:
        answers["scheduler"] = error
    for process, theirs in answers.items():
        if theirs != own:
            has = theirs if isinstance(theirs, str) else f"no dctx, or another version ({theirs})"
            raise DctxError(f"The {process} has {has}, but this process has {own}. {SAME_INSTALLATION}")


def _check_writing(cluster: Client, root: Folder) -> None:
    probe = f"probe-{uuid.uuid4().hex}"
    root.write_bytes(probe, b"")
    try:
        _check_workspace(cluster, root, probe, write=True)
    finally:
        root.remove(probe)


def _check_pipeline(cluster: Client, snapshot: Snapshot) -> None:
    reading = snapshot.settings["corpus"]
    pipeline = pipeline_for(reading["language"], reading["pipeline"])
    own = pipeline_version(pipeline) if find_pipeline(pipeline) else None
    for address, theirs in ask_workers(cluster, pipeline_version, pipeline).items() if own else ():
        if isinstance(theirs, str) and theirs != own:
            raise DctxError(
                f"The worker {address} has the spaCy pipeline {theirs}, but this process {own}. "
                "Install the same one everywhere."
            )


def _check_workspace(cluster: Client, root: Folder, name: str, *, write: bool) -> None:
    for address, answer in ask_workers(cluster, _finds, root.url, name, write).items():
        if isinstance(answer, Exception):
            raise DctxError(f"The worker {address} cannot use the workspace. {answer}")
        if not answer:
            raise DctxError(
                f"The worker {address} does not see the workspace {root.url}. Put it in a bucket, "
                "or on a disk that every worker mounts at the same path."
            )


def _finds(url: str, name: str, write: bool) -> bool:
    root = Folder.at(url)
    found = root.size(name) is not None
    if found and write:
        root.write_bytes(name, b"")
    return found
