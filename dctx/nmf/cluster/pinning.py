"""The cluster as a factorisation sees it: threads that are given tasks by address."""

import math
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from dask.sizeof import sizeof
from distributed import Client, Future
from threadpoolctl import ThreadpoolController

from dctx.nmf.cluster import plan
from dctx.nmf.updates.matrices import forget_tiles
from dctx.nmf.updates.schedules import Features, SharedFactors, Statistics
from dctx.runtime.admission import admit_newcomers
from dctx.runtime.preload import private_memory, release_free_memory
from dctx.runtime.workers import (
    WorkerLostError,
    await_resuming,
    await_workers,
    despite_restarts,
    facts_of_workers,
)

SECONDS_TO_FIND_WORKER = 5

for _result in (SharedFactors, Features, Statistics):
    sizeof.register(_result, lambda result: result.nbytes)  # so that Dask knows what it holds and moves


@dataclass(eq=False)
class PinnedCall:
    """A `Call` that submits to one worker."""

    cluster: Client
    address: str

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Future:
        key = f"nmf_{function.__name__.strip('_')}-{uuid.uuid4().hex}"
        return self.cluster.submit(_task, function, *arguments, key=key, workers=[self.address], pure=False)

    def send(self, value: Any) -> Future:
        try:
            return self.cluster.scatter(
                value, workers=[self.address], hash=False, timeout=SECONDS_TO_FIND_WORKER
            )
        except (TimeoutError, OSError) as error:
            await_resuming(self.cluster, [self.address])
            raise WorkerLostError(f"The worker {self.address} has gone.") from error


def workers_of(cluster: Client) -> list[plan.Worker]:
    """List the workers that the cluster has now, which may be none."""
    workers = facts_of_workers(cluster)
    return [
        plan.Worker(address, facts["nthreads"], facts["memory_limit"] or math.inf)
        for address, facts in sorted(workers.items())
    ]


def wait_for_workers(cluster: Client) -> list[plan.Worker]:
    while not (workers := workers_of(cluster)):
        await_workers(cluster)
    admit_newcomers(cluster)
    return workers


def prepare_workers(cluster: Client) -> dict[str, int]:
    """Empty the workers' caches, and return the bytes that earlier work, such as a parser, holds on each."""
    return dict(despite_restarts(cluster, lambda: cluster.run(_prepare_worker, on_error="ignore")))


def _prepare_worker() -> int:
    forget_tiles()
    _thread_pools.cache_clear()  # more libraries may have been loaded since
    _limit_blas()
    release_free_memory()
    return max(0, private_memory() - plan.IDLE_WORKER_BYTES)


def _task(function: Callable[..., Any], *arguments: Any) -> Any:
    _limit_blas()
    return function(*arguments)


def _limit_blas() -> None:
    """Keep BLAS to one thread, since Dask's fill the cores. Some builds must be told so in every thread."""
    _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
