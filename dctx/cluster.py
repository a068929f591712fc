"""Starting a local Dask cluster, or joining one."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any, ClassVar

import dask
from dask.system import CPU_COUNT
from dask.utils import format_bytes, parse_bytes
from distributed import Client, LocalCluster, Nanny
from distributed.system import MEMORY_LIMIT

from dctx.errors import DctxError

log = logging.getLogger("dctx")
LEAST_MEMORY = parse_bytes("500MB")
COMFORTABLE_MEMORY = parse_bytes("2GB")

LOCAL_CONFIG = {
    # Dask's own value makes the allocator return every temporary array, and fault it in again.
    "distributed.nanny.pre-spawn-environ.MALLOC_TRIM_THRESHOLD_": 2**27,
    "distributed.nanny.pre-spawn-environ.MALLOC_MMAP_THRESHOLD_": 2**25,
    "distributed.nanny.pre-spawn-environ.NUMBA_NUM_THREADS": 1,
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}


@contextmanager
def connect(scheduler: Any, workers: int | None, memory: str | int | None) -> Iterator[Client]:
    """A client of `scheduler` (an address, a cluster or a client), or else of a new local cluster."""
    if scheduler is not None and (workers or memory):
        raise DctxError("Workers and memory size a local cluster. Leave them out when you name a scheduler.")
    if scheduler is None and not (workers or memory):
        scheduler = dask.config.get("scheduler-address", None)
    with ExitStack() as stack:
        if isinstance(scheduler, Client):
            yield scheduler
        else:
            cluster = stack.enter_context(_local_cluster(workers, memory)) if scheduler is None else scheduler
            yield stack.enter_context(_client_of(cluster))


def _client_of(cluster: Any) -> Client:
    try:
        return Client(cluster)
    except (OSError, ValueError) as error:
        raise DctxError(f"Cannot reach the Dask scheduler at {cluster}: {error}") from error


@contextmanager
def _local_cluster(workers: int | None, memory: str | int | None) -> Iterator[LocalCluster]:
    limit = _memory_limit(memory) if memory else None
    if workers is None:
        workers = max(1, min(CPU_COUNT, MEMORY_LIMIT // (limit or COMFORTABLE_MEMORY)))
    if workers < 1:
        raise DctxError(f"A cluster needs at least one worker, not {workers}.")
    limit = limit or MEMORY_LIMIT // workers
    with (
        dask.config.set(LOCAL_CONFIG),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=limit,
            worker_class=_Nanny,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
    ):
        log.info(
            "Local cluster: %d x %s, dashboard at %s", workers, format_bytes(limit), cluster.dashboard_link
        )
        yield cluster


def _memory_limit(memory: str | int) -> int:
    try:
        limit = parse_bytes(memory)
    except ValueError:
        raise DctxError(f"Cannot read the memory size {memory!r}. Write it as 4GB or 500MB.") from None
    if limit < LEAST_MEMORY:
        raise DctxError(f"A worker needs at least 500MB, and {memory!r} is {limit:,} bytes. Try 4GB.")
    return limit


class _Nanny(Nanny):
    """Starts workers without running the user's script again in each, so scripts need no main guard.

    `multiprocessing` skips a main module whose spec is named `__main__`; Dask sends that module's
    functions by value anyway.
    """

    _starting: ClassVar[int] = 0
    _true_spec: ClassVar[ModuleSpec | None] = None

    async def instantiate(self) -> Any:
        main = sys.modules["__main__"]
        if not _Nanny._starting:
            _Nanny._true_spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
        _Nanny._starting += 1
        try:
            return await super().instantiate()
        finally:
            _Nanny._starting -= 1
            if not _Nanny._starting:
                main.__spec__ = _Nanny._true_spec
