"""The one loop that follows tasks on a Dask cluster."""

import asyncio
import uuid
from collections.abc import Callable, Collection, Iterable, Sequence
from concurrent.futures import CancelledError
from functools import partial
from operator import setitem
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, cast

from rich.filesize import decimal

from dctx.errors import Option, Remedy
from dctx.runtime.admission import UncheckedWorkerError, admit_newcomers, guarded
from dctx.runtime.progress import progress
from dctx.runtime.workers import Cluster, WorkerLostError, await_workers, next_from, threads_of

if TYPE_CHECKING:
    from distributed import Future

TASKS_AHEAD_PER_THREAD = 4


class TaskLoop:
    """Hands each task's result to a function, in this thread. Those functions may submit more.

    Arguments should be paths and settings. The tasks of a lost worker, or of a scheduler that was
    restarted, run again, so a task must be safe to repeat.
    """

    def __init__(self, cluster: Cluster, label: str) -> None:
        self._cluster, self._label = cluster, label
        self._running: list[Future] = []
        self._pinned_to: Collection[str] = ()
        self._inbox: SimpleQueue[Callable[[], object]] = SimpleQueue()

    def submit(self, then: Callable[[Any], object], task: Sequence[Any], priority: int = 0) -> None:
        """Start `task`, which is a function and its arguments, and hand its result to `then`."""

        def finished(done: "Future") -> None:
            try:
                result = self._result(done)
            except Exception as error:
                if not self._is_worth_repeating(done, error):
                    raise
                self.submit(then, task, priority)
            else:
                then(result)

        from dask.utils import funcname

        key = f"{funcname(task[0]).strip('_<>')}-{uuid.uuid4().hex}"
        self._follow(
            self._cluster.submit(*guarded(self._cluster, task), key=key, priority=priority), finished
        )

    def watch(self, future: "Future", then: Callable[[], object]) -> None:
        """Follow a task whose result stays on the cluster. The tasks that need it report its failure."""
        self._follow(future, lambda done: done.status == "finished" and then())

    def gather(self, futures: Sequence["Future"]) -> list[Any]:
        """Return a list that will hold these tasks' results once the loop has run."""
        results = [None] * len(futures)
        for place, future in enumerate(futures):
            self._follow(future, partial(lambda at, done: setitem(results, at, self._result(done)), place))
        return results

    def post(self, action: Callable[[], object]) -> None:
        """Have the loop call `action` next. Any thread may ask for this."""
        self._inbox.put(action)

    def run(self, starts: Iterable[Callable[[], object]] = (), pinned_to: Collection[str] = ()) -> None:
        """Go on until no task is left, or one of the workers that tasks are `pinned_to` has gone.

        Each of `starts` submits some. They are called only as workers get free, so the scheduler's memory
        does not grow with the corpus.
        """
        from distributed import KilledWorker

        self._pinned_to = pinned_to
        try:
            for start in starts:
                while len(self._running) >= TASKS_AHEAD_PER_THREAD * self._threads():
                    next_from(self._inbox, self._cluster)()
                start()
            while self._running:
                next_from(self._inbox, self._cluster, pinned_to)()
        except KilledWorker as error:
            limit = decimal(error.last_worker.memory_limit or 0)
            raise WorkerLostError(
                f"Workers kept dying during '{self._label}', most likely for lack of memory: they have "
                f"{limit} each. Finished work is kept.",
                Remedy("Run it again with a larger {}.", Option("memory")),
            ) from error
        finally:
            for future in self._running:
                future.release()

    def _is_worth_repeating(self, done: "Future", error: Exception) -> bool:
        """Say whether a task only went down with the scheduler, or came to a worker that was unchecked."""
        if not (is_own_error := done.status == "error"):
            await_workers(self._cluster)
        admit_newcomers(self._cluster)  # an unfit one explains the error better than the task can
        return isinstance(error, UncheckedWorkerError if is_own_error else CancelledError | OSError)

    def _follow(self, future: "Future", then: Callable[["Future"], object]) -> None:
        def finish(done: "Future") -> None:
            then(done)
            self._running.remove(done)
            if done not in self._running:
                done.release()

        self._running.append(future)
        future.add_done_callback(lambda done: self.post(partial(finish, done)))

    def _result(self, done: "Future") -> Any:
        """Fetch a result. `done.result()` would wait for ever if its only worker died just then."""

        async def fetch() -> Any:
            return await done

        arrival, loop = SimpleQueue[Any](), cast(Any, self._cluster.loop).asyncio_loop
        asyncio.run_coroutine_threadsafe(fetch(), loop).add_done_callback(arrival.put)
        return next_from(arrival, self._cluster, self._pinned_to).result()

    def _threads(self) -> int:
        return max(1, sum(threads_of(self._cluster).values()))


def run_tasks(
    cluster: "Cluster | None",
    label: str,
    function: Callable[..., Any],
    arguments: Sequence[tuple[Any, ...]],
    *,
    unit: str = "tasks",
    sizes: Sequence[float] | None = None,
    then: Callable[[int, Any], Any] = lambda index, result: result,
) -> list[Any]:
    """Call `function(*each)` for each of `arguments`, and list the results. Progress is `sizes` of `unit`.

    `then` sees each result as it comes, and what it returns is kept instead. With no cluster, they run here.
    """
    if not arguments:
        return []
    results, sizes = [None] * len(arguments), sizes or [1] * len(arguments)
    with progress(label, sum(sizes), unit) as advance:

        def finished(index: int, result: Any) -> None:
            results[index] = then(index, result)
            advance(sizes[index])

        if cluster is None:
            for at, each in enumerate(arguments):
                finished(at, function(*each))
        else:
            loop = TaskLoop(cluster, label)
            tasks = ((partial(finished, at), (function, *each), -at) for at, each in enumerate(arguments))
            loop.run(partial(loop.submit, *task) for task in tasks)
    return results
