"""Waiting for a cluster's workers and its scheduler, and asking them about themselves."""

import asyncio
import math
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from rich.filesize import decimal

from dctx.errors import DctxError, Option, Remedy, log
from dctx.io.environment import seconds_from

if TYPE_CHECKING:
    from distributed import Client

Cluster: TypeAlias = "Client"
"""A name for annotations, so that a query does not wait for `distributed` to load."""
Item = TypeVar("Item")
SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BETWEEN_LINES = 30
QUIET_SECONDS = 5
PAUSED_SECONDS = 30


class ClusterError(DctxError):
    """The cluster cannot go on with work that is in order, since its workers are missing or stuck."""


class WorkerLostError(ClusterError):
    """A task cannot go on, since its worker has gone."""


def despite_restarts(cluster: Cluster, ask: Callable[[], Item]) -> Item:
    """Ask the scheduler something. If it has gone, ask again for as long as Dask tries to reconnect."""
    deadline = time.monotonic() + seconds_from("DCTX_WORKER_TIMEOUT", "300s")
    while cluster.status in ("running", "connecting"):
        with suppress(OSError):
            if cluster.status == "running":
                return ask()
        if time.monotonic() > deadline:
            break
        time.sleep(SECONDS_BETWEEN_LOOKS)
    raise ClusterError(
        "The scheduler has gone. Finished work is kept: run the same command again once it is back."
    )


def threads_of(cluster: Cluster) -> dict[str, int]:
    """Give each worker's number of threads, by its address."""
    return dict(despite_restarts(cluster, cluster.nthreads))


def facts_of_workers(cluster: Cluster) -> dict[str, dict[str, Any]]:
    """Give what the scheduler knows of each worker, by its address."""
    return dict(despite_restarts(cluster, lambda: cluster.scheduler_info(n_workers=-1))["workers"])


def await_workers(cluster: Cluster, wanted: int = 1) -> None:
    """Wait for `wanted` workers. When time is up, go on with those there are, or fail if there are none."""
    if len(threads_of(cluster)) >= wanted:
        return
    limit = seconds_from("DCTX_WORKER_TIMEOUT", "300s")
    demand = cluster.submit(int, pure=False)  # an adaptive cluster grows only for a task
    started = next_line = time.monotonic()
    try:
        while (present := len(threads_of(cluster))) < wanted and (now := time.monotonic()) < started + limit:
            if now >= next_line:
                log.info(
                    "Waiting up to %.0f s: %s.", started + limit - now, _pending(cluster, present, wanted)
                )
                next_line = now + SECONDS_BETWEEN_LINES
            time.sleep(SECONDS_BETWEEN_LOOKS)
    finally:
        demand.release()
    if not present:
        raise ClusterError(
            f"Gave up waiting after {limit:.0f} s: {_pending(cluster, present, wanted)}. Start workers, see "
            "why theirs are pending, or raise DCTX_WORKER_TIMEOUT. Finished work is kept."
        )
    if present < wanted:
        log.warning("After %.0f s, only %s. Going on with those.", limit, _pending(cluster, present, wanted))


def check_memory(cluster: Cluster, needed: int, work: str, *advice: Remedy) -> None:
    """Refuse `work`, before it starts, if any worker's memory limit is below the bytes that it needs."""
    workers = facts_of_workers(cluster).values()
    limit = min((facts["memory_limit"] for facts in workers if facts["memory_limit"]), default=needed)
    if limit < needed:
        enough = Option("memory", f"{math.ceil(needed / 1e9)}GB")
        raise DctxError(
            f"{work} needs about {decimal(needed)} in each worker, and they have {decimal(limit)}.",
            Remedy("Give them more, as with {}.", enough),
            *advice,
        )


def await_resuming(cluster: Cluster, needed: Collection[str] = ()) -> None:
    """Wait for a worker that Dask has paused for lack of memory, and fail if it holds up the work."""
    deadline = time.monotonic() + PAUSED_SECONDS
    while stuck := _stuck_worker(cluster, needed):
        if time.monotonic() > deadline:
            raise ClusterError(
                f"Dask has paused the worker {stuck['name']}, which holds "
                f"{decimal(stuck['metrics']['memory'])} of its {decimal(stuck['memory_limit'])}. Give the "
                "workers more memory, or start them with DASK_DISTRIBUTED__WORKER__MEMORY__PAUSE=False."
                " Finished work is kept."
            )
        time.sleep(SECONDS_BETWEEN_LOOKS)


def next_from(inbox: SimpleQueue[Item], cluster: Cluster, needed: Collection[str] = ()) -> Item:
    """Wait for news of tasks, and fail if it can never come because their workers have gone or paused."""
    while True:
        try:
            return inbox.get(timeout=SECONDS_BETWEEN_LOOKS if needed else QUIET_SECONDS)
        except Empty:
            if gone := set(needed) - threads_of(cluster).keys():
                raise WorkerLostError(f"The worker {min(gone)} has gone.") from None
            await_workers(cluster)
            await_resuming(cluster, needed)


def ask_workers(cluster: Cluster, function: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """Call `function` on each worker that is still there, and give its result or error by address."""
    answers = despite_restarts(
        cluster, lambda: cluster.run(_in_thread, function, *arguments, on_error="return")
    )
    present = threads_of(cluster)
    return {address: answer for address, answer in sorted(answers.items()) if address in present}


async def _in_thread(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function off the worker's event loop, where `Client.run` would let slow storage stall it."""
    try:
        return await asyncio.to_thread(function, *arguments)
    except (DctxError, OSError) as error:
        return error  # raised, it would also fill the worker's log


def _stuck_worker(cluster: Cluster, needed: Collection[str]) -> dict[str, Any] | None:
    """Find a worker that is paused with no task to finish, while other work waits for it."""
    workers = facts_of_workers(cluster)
    paused = {address: facts for address, facts in workers.items() if facts["status"] == "paused"}
    for address, facts in paused.items():
        tasks = facts["metrics"]["task_counts"]
        is_needed = address in needed or tasks.get("ready") or tasks.get("waiting") or paused == workers
        if is_needed and not tasks.get("executing"):
            return dict(facts)
    return None


def _pending(cluster: Cluster, present: int, wanted: int) -> str:
    requested = max(wanted, len(getattr(cluster.cluster, "requested", ())))
    return f"{present} of {requested} workers have joined the scheduler at {cluster.scheduler.address}"
