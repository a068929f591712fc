"""Starting a local Dask cluster, or joining one."""

import logging
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from importlib.machinery import ModuleSpec
from typing import Any, ClassVar

import dask
from dask.system import CPU_COUNT
from dask.utils import format_bytes, parse_bytes
from distributed import Client, LocalCluster, Nanny, Security
from distributed.system import MEMORY_LIMIT

from dctx.errors import DctxError, Option, Remedy, log
from dctx.runtime import preload

LEAST_MEMORY = parse_bytes("500MB")
COMFORTABLE_MEMORY = parse_bytes("2GB")

WORKER_ENVIRONMENT = {
    # With Dask's own values every temporary array goes back to the system, and is faulted in again. With
    # these, NumPy, Numba and Arrow share one heap, of huge pages.
    "MALLOC_TRIM_THRESHOLD_": 2**28,
    "MALLOC_MMAP_MAX_": 0,
    "MALLOC_ARENA_MAX": 1,
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
    # Dask's threads fill the cores already.
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"), 1),
}
WORKER_CONFIG = {
    # A worker with one thread frees nothing by pausing, so it would never resume.
    "distributed.worker.memory.pause": False,
    "distributed.worker.preload": [preload.__name__],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.system-monitor.gil.enabled": False,
}
"""The Dask settings of every worker that dctx starts, be it local or in a container."""

LEAVE_CTRL_C_TO_THE_DRIVER = "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN)"
# Dask always starts an HTTP server, which asks for no key.
CLOSE_HTTP_PORT = "def dask_setup(server): server.services.pop('dashboard').stop()"

WITHOUT_HTTP = {
    **{f"distributed.{server}.preload": [CLOSE_HTTP_PORT] for server in ("scheduler", "worker")},
    **{f"distributed.{server}.http.routes": [] for server in ("scheduler", "worker")},
}
WITHOUT_DASHBOARD: dict[str, Any] = {
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
}
"""The Dask settings, and then the arguments of `LocalCluster`, with which nobody can look into a cluster."""

LOCAL_CONFIG = {
    **WORKER_CONFIG,
    **WITHOUT_HTTP,
    **{f"distributed.nanny.pre-spawn-environ.{name}": value for name, value in WORKER_ENVIRONMENT.items()},
    # Dask's processes watch themselves many times a second, on the cores that the workers need.
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "2s",
    "distributed.worker.memory.monitor-interval": "250ms",
    "distributed.nanny.preload": [preload.__name__],
    "distributed.worker.preload": [preload.__name__, LEAVE_CTRL_C_TO_THE_DRIVER, CLOSE_HTTP_PORT],
    # Dask would close a worker for good if, 15 seconds after one death, it was restarting from another.
    "distributed.deploy.lost-worker-timeout": "365d",
}


def as_environment(config: Mapping[str, object]) -> dict[str, str]:
    """Dask settings as the environment variables that Dask reads them from."""
    return {
        f"DASK_{key.upper().replace('.', '__').replace('-', '_')}": str(value)
        for key, value in config.items()
    }


@contextmanager
def connect(
    scheduler: Any, workers: int | None, memory: str | int | None, security: Security | None = None
) -> Iterator[Client]:
    """Connect to `scheduler` (an address, a cluster or a client), or else start a local cluster."""
    if scheduler is not None and (workers or memory):
        remedy = Remedy(
            "Leave out {} and {} when you give a {}.", *map(Option, ("workers", "memory", "scheduler"))
        )
        raise DctxError("Workers and memory size a local cluster.", remedy)
    if scheduler is None and not (workers or memory):
        scheduler = dask.config.get("scheduler-address", None)
    with ExitStack() as stack:
        if isinstance(scheduler, Client):
            yield scheduler
        else:
            if scheduler is None:
                scheduler = stack.enter_context(_local_cluster(workers, memory, security))
                security = scheduler.security
            yield stack.enter_context(_client_of(scheduler, security))


def _client_of(scheduler: Any, security: Security | None) -> Client:
    address = scheduler if isinstance(scheduler, str) else getattr(scheduler, "scheduler_address", None)
    if not isinstance(address, str):
        raise DctxError(
            f"A scheduler is an address, a Dask cluster or a Dask client, not a {type(scheduler).__name__}."
        )
    authority = (security or Security()).get_tls_config_for_role("client")["ca_file"]
    if scheduler is address and address.startswith("tls://") and not authority:
        raise DctxError(
            f"{address} needs certificates. Set DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and likewise "
            "TLS__CLIENT__CERT and TLS__CLIENT__KEY, or pass the client a distributed.Security."
        )
    try:
        return Client(scheduler, security=security)
    except (OSError, ValueError, RuntimeError) as error:
        raise DctxError(
            f"Cannot reach the Dask scheduler at {address} ({error}). Check that it runs, and that the "
            "address and any TLS certificates are its own."
        ) from error


@contextmanager
def _local_cluster(
    workers: int | None, memory: str | int | None, security: Security | None
) -> Iterator[LocalCluster]:
    """A cluster of processes on this machine, which nobody else can connect to or look into."""
    if security is None or not security.get_tls_config_for_role("worker")["ca_file"]:
        security = Security.temporary()  # its keys are held in memory, and end with the cluster
    limit = memory_limit(memory) if memory else None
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
            security=security,
            protocol="tls",
            host="127.0.0.1",
            silence_logs=logging.CRITICAL,
            **WITHOUT_DASHBOARD,
        ) as cluster,
    ):
        log.info("Local cluster: %d x %s", workers, format_bytes(limit))
        yield cluster


def memory_limit(memory: str | int) -> int:
    """Read a worker's memory size, such as `4GB`, as bytes."""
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
    functions by value anyway. Dask hands a worker its variables by setting them here, so they are put back.
    """

    _starting: ClassVar[int] = 0
    _true_spec: ClassVar[ModuleSpec | None] = None
    _true_environment: ClassVar[dict[str, str]] = {}

    async def instantiate(self) -> Any:
        main = sys.modules["__main__"]
        if not _Nanny._starting:
            _Nanny._true_spec, main.__spec__ = getattr(main, "__spec__", None), ModuleSpec("__main__", None)
            _Nanny._true_environment = dict(os.environ)
        _Nanny._starting += 1
        try:
            return await super().instantiate()
        finally:
            _Nanny._starting -= 1
            if not _Nanny._starting:
                main.__spec__ = _Nanny._true_spec
                for name in self.pre_spawn_env.keys() - _Nanny._true_environment.keys():
                    os.environ.pop(name, None)
