"""Running factorisations on a Dask cluster, one checkpoint interval at a time.

An interval is one graph: load, iterate, save. Its tasks are pinned to workers, because a stolen task
would drag its rows of the big factor along and find no cached blocks. Each interval is planned for
the workers there are, so a newcomer gets work at the next checkpoint; when a worker goes, the
interval starts again.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from operator import getitem
from typing import Any

from distributed import Client, Future

from dctx.errors import Option, Remedy, log
from dctx.nmf.cluster import plan
from dctx.nmf.cluster.pinning import PinnedCall, prepare_workers, wait_for_workers
from dctx.nmf.updates import iteration
from dctx.nmf.updates.iteration import Assignment, State
from dctx.nmf.updates.matrices import forget_tiles
from dctx.nmf.updates.schedules import Features, Parameters, Problem, SharedFactors
from dctx.runtime.progress import progress
from dctx.runtime.tasks import TaskLoop
from dctx.runtime.workers import ClusterError, WorkerLostError

LOSSES_TOLERATED = 3
"""How many losses of a worker an interval survives, beyond one for each worker of a shrinking cluster."""


class DamagedCheckpointError(Exception):
    """A task found a checkpoint damaged. The arguments are the factorisation's name and what is wrong."""


class Factorization(ABC):
    """One factorisation, and where its blocks and its checkpoints are kept."""

    name: str
    parameters: Parameters
    size: plan.Size
    """Its size before any block is cut into pieces."""
    done: int
    """The iterations that the last checkpoint holds."""

    def cut(self, piece_work: float) -> plan.Size:
        """Cut its blocks for the next interval, if it can. The other methods then number the pieces."""
        return self.size

    @abstractmethod
    def problem(self, blocks: Sequence[int], budget: float) -> Problem:
        """Pose the problem for a task that reads these blocks."""

    @abstractmethod
    def load_shared(self, call: PinnedCall, problem: Problem) -> Future: ...

    @abstractmethod
    def load_features(self, call: PinnedCall, problem: Problem, blocks: Sequence[int]) -> Future: ...

    @abstractmethod
    def save(self, state: State, done: int) -> list[Future]:
        """Start to save a checkpoint or, after the last iteration, the result."""

    @abstractmethod
    def saved(self, results: list[Any], done: int) -> None:
        """Take what `save` gave as the last checkpoint."""

    def drop_checkpoint(self) -> None:
        """Give up the last checkpoint, after a task has raised `DamagedCheckpointError`."""
        raise NotImplementedError


def run_factorizations(cluster: Client, factorizations: Sequence[Factorization], interval: int) -> None:
    """Bring each to its last iteration. They run at once if they fit, so that no worker waits."""
    together = plan.fit_together(
        [factorization.size for factorization in factorizations], wait_for_workers(cluster)
    )
    try:
        for batch in (
            [factorizations]
            if together and factorizations
            else [[factorization] for factorization in factorizations]
        ):
            _run_batch(cluster, batch, interval)
    finally:
        with suppress(OSError, RuntimeError):  # the cluster may be what failed
            cluster.run(forget_tiles, on_error="ignore")


def _run_batch(cluster: Client, factorizations: Sequence[Factorization], interval: int) -> None:
    label = f"factorize {', '.join(factorization.name for factorization in factorizations)}"
    reached = {factorization.name: factorization.done for factorization in factorizations}
    workers: list[plan.Worker] = []
    losses, tolerated = 0, LOSSES_TOLERATED + len(wait_for_workers(cluster))
    with progress(
        label,
        sum(factorization.parameters.iterations - factorization.done for factorization in factorizations),
        "iterations",
    ) as advance:

        def report(factorization: Factorization, done: int) -> None:
            advance(max(0, done - reached[factorization.name]))  # work that is redone counts once
            reached[factorization.name] = max(done, reached[factorization.name])

        while any(
            factorization.done < factorization.parameters.iterations for factorization in factorizations
        ):
            if (present := wait_for_workers(cluster)) != workers:
                workers = present
                occupied = prepare_workers(cluster)  # the blocks are placed anew
            try:
                _run_interval(cluster, workers, occupied, factorizations, interval, report)
                losses = 0
            except DamagedCheckpointError as error:
                name, damage = error.args
                log.warning("%s Going back to the checkpoint before it.", damage)
                next(
                    factorization for factorization in factorizations if factorization.name == name
                ).drop_checkpoint()
            except (WorkerLostError, CancelledError) as error:
                if (losses := losses + 1) > tolerated:
                    raise ClusterError(
                        f"Workers were lost {losses} times in a row during '{label}', most likely for lack "
                        "of memory.",
                        Remedy("Run it again with a larger {}.", Option("memory")),
                    ) from error
                log.warning("A worker was lost. Going on from the last checkpoint.")


def _run_interval(
    cluster: Client,
    workers: Sequence[plan.Worker],
    occupied: Mapping[str, int],
    factorizations: Sequence[Factorization],
    interval: int,
    report: Callable[[Factorization, int], None],
) -> None:
    threads = [PinnedCall(cluster, worker.address) for worker in plan.threads_of(workers)]
    piece_work = plan.piece_work([factorization.size for factorization in factorizations], len(threads))
    sizes = [factorization.cut(piece_work) for factorization in factorizations]
    placements = plan.place(sizes, len(threads))
    free = {worker.address: plan.cache_budget(worker, workers, sizes, placements) for worker in workers}
    budgets = {address: size - occupied.get(address, 0) for address, size in free.items()}
    stops = {
        factorization: min(factorization.done + interval, factorization.parameters.iterations)
        for factorization in factorizations
    }
    states: dict[Factorization, State] = {}
    loop, results = TaskLoop(cluster, "factorize"), {}
    for factorization, placement in zip(factorizations, placements, strict=True):
        if factorization.done < stops[factorization]:
            states[factorization] = _load(factorization, placement, threads, budgets)
    # Dask prefers what was submitted first, so the factorisations take turns and advance together.
    for step in range(
        1, max(stops[factorization] - factorization.done for factorization in factorizations) + 1
    ):
        for factorization in [
            factorization for factorization in states if factorization.done + step <= stops[factorization]
        ]:
            if not _is_small(factorization, states[factorization]):
                states[factorization] = iteration.iterate(
                    states[factorization], factorization.parameters, factorization.done + step
                )
                loop.watch(
                    states[factorization].shared,
                    partial(report, factorization, factorization.done + step - 1),
                )
    for factorization in list(states):
        results[factorization] = loop.gather(
            _save(factorization, states.pop(factorization), stops[factorization])
        )
    used = {threads[number].address for at in placements for number in (*at.helpers, *dict(at.assignments))}
    loop.run(pinned_to=used)
    for factorization, result in results.items():
        factorization.saved(result, stops[factorization])
        report(factorization, stops[factorization])


def _load(
    factorization: Factorization,
    placement: plan.Placement,
    threads: Sequence[PinnedCall],
    budgets: dict[str, float],
) -> State:
    assignments = []
    for number, blocks in placement.assignments:
        call = threads[number]
        problem = factorization.problem(blocks, budgets[call.address])
        assignments.append(
            Assignment(call, problem, factorization.load_features(call, problem, blocks), blocks)
        )
    helpers = [
        (threads[at], factorization.problem((), budgets[threads[at].address])) for at in placement.helpers
    ]
    return State(
        *helpers[0], factorization.load_shared(*helpers[0]), assignments, helpers if helpers[1:] else ()
    )


def _save(factorization: Factorization, state: State, stop: int) -> list[Future]:
    if _is_small(factorization, state):
        (own,) = state.assignments
        both = own.call(
            _iterate_in_one_task, own.problem, state.shared, own.features, factorization.done, stop
        )
        own = Assignment(own.call, own.problem, own.call(getitem, both, 1), own.blocks)
        state = State(state.call, state.problem, state.call(getitem, both, 0), [own])
    return factorization.save(
        iteration.finalize(state) if stop == factorization.parameters.iterations else state, stop
    )


def _is_small(factorization: Factorization, state: State) -> bool:
    """Whether tasks for each step would cost more than the steps, so that an interval is one task."""
    return len(state.assignments) == 1 and factorization.size.work < 2 * plan.LEAST_WORK


def _iterate_in_one_task(
    problem: Problem, shared: SharedFactors, features: Features, done: int, stop: int
) -> tuple[SharedFactors, Features]:
    state = iteration.in_one_thread(problem, shared, features)
    for number in range(done + 1, stop + 1):
        state = iteration.iterate(state, problem.parameters, number)
    return state.shared, state.assignments[0].features
