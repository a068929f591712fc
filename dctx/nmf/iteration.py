"""How the steps of an iteration feed each other, whether they run here or as tasks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dctx.nmf import schedules
from dctx.nmf.schedules import Features, Problem, Recipe, Shared

FAN_IN = 4
"""How many parts of the evidence one step adds up."""

Call = Callable[..., Any]
"""`call(function, *arguments)` gives the result, or a future of it that other calls accept."""


def call_here(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


@dataclass(frozen=True)
class Share:
    """Some blocks of features, and the thread that works on them. A thread may have several shares."""

    call: Call
    problem: Problem
    features: Any


@dataclass(frozen=True)
class State:
    call: Call
    """Where the shared factors are updated."""
    problem: Problem
    shared: Any
    shares: Sequence[Share]


def alone(problem: Problem, shared: Shared, features: Features) -> State:
    """A state whose steps all run in this thread."""
    return State(call_here, problem, shared, [Share(call_here, problem, features)])


def iterate(state: State, recipe: Recipe, iteration: int) -> State:
    """The state after this iteration, counting from 1."""
    if recipe.features_first:
        return _update_shared(_update_features(state, iteration), iteration)
    return _update_features(_update_shared(state, iteration), iteration)


def conclude(state: State) -> State:
    return replace(
        state, shared=state.call(schedules.conclude, state.problem, state.shared, *_evidence(state))
    )


def _update_shared(state: State, iteration: int) -> State:
    shared = state.call(schedules.update_shared, state.problem, iteration, state.shared, *_evidence(state))
    return replace(state, shared=shared)


def _update_features(state: State, iteration: int) -> State:
    shares = []
    for share in state.shares:
        features = share.call(
            schedules.update_features, share.problem, iteration, state.shared, share.features
        )
        shares.append(replace(share, features=features))
    return replace(state, shares=shares)


def _evidence(state: State) -> list[Any]:
    """Added up along each thread's shares, so that one part leaves it, and then up a tree."""
    by_thread: dict[Call, Any] = {}
    for share in state.shares:
        earlier = [by_thread[share.call]] if share.call in by_thread else []
        by_thread[share.call] = share.call(
            schedules.collect, share.problem, state.shared, share.features, *earlier
        )
    parts = list(by_thread.items())
    while len(parts) > FAN_IN:
        groups = [dict(parts[start : start + FAN_IN]) for start in range(0, len(parts), FAN_IN)]
        parts = [(call := next(iter(group)), call(schedules.merge, *group.values())) for group in groups]
    return [part for _, part in parts]
