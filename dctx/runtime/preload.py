"""A Dask preload that makes workers and their nannies judge memory without the files that they have mapped.

Dask goes by resident memory, which counts every page of the model tables that a worker has touched. Those
pages are shared by all workers, and the system takes them back when it needs to.
"""

import ctypes
import gc
import math
from contextlib import suppress
from functools import partial

import psutil
from distributed import Nanny, Worker

NEARLY_FULL = 0.7
OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""With Python's own 700, a worker would keep searching its libraries and its parser for garbage."""


def private_memory(pid: int | None = None) -> int:
    """A process's resident bytes, less those backed by files. Only Linux tells the two apart."""
    memory = psutil.Process(pid).memory_info()
    return int(memory.rss - getattr(memory, "shared", 0))


def release_free_memory() -> None:
    """Hand the heap's free pages back to the system, so that they do not count as private memory."""
    with suppress(AttributeError, OSError, TypeError):  # only glibc has the function
        ctypes.CDLL(None).malloc_trim(0)


def dask_setup(server: Worker | Nanny) -> None:
    """Dask calls this as each worker or nanny starts."""
    if isinstance(server, Worker):
        server.monitor.get_process_memory = partial(_memory_in_use, server)  # type: ignore[method-assign]
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    elif monitor := server.periodic_callbacks.get("memory_monitor"):
        monitor.callback = lambda: _restart_if_full(server)


def _memory_in_use(worker: Worker) -> int:
    """Measure a worker. Near its limit, it first gives up the free pages that it keeps for speed."""
    if (held := private_memory()) < NEARLY_FULL * (worker.memory_manager.memory_limit or math.inf):
        return held
    release_free_memory()
    return private_memory()


def _restart_if_full(nanny: Nanny) -> None:
    manager = nanny.memory_manager
    try:
        held = private_memory(nanny.pid) if nanny.pid else 0
    except psutil.Error:  # the worker has just ended
        return
    if held > (manager.memory_limit or 0) * manager.memory_terminate_fraction:
        manager.memory_monitor(nanny)
