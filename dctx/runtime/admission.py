"""Checking a remote cluster's workers: those that are there when a job starts, and each that joins later.

A task names the workers that have been checked, and any other hands it back untouched.
"""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from dctx.errors import DctxError
from dctx.runtime.workers import Cluster, ask_workers

_THIS_PROCESS = uuid.uuid4().hex
"""An address would not do, since a worker that is started again may have the same."""


class UncheckedWorkerError(Exception):
    """A task came to a worker that had not been checked when the task was sent."""


@dataclass
class _Admission:
    checks: list[Callable[[], object]] = field(default_factory=list)
    admitted: frozenset[str] = frozenset()


_admissions = WeakKeyDictionary[Any, _Admission]()


def begin_admitting(cluster: Cluster) -> None:
    """Start a job on a cluster that strangers may join. What earlier jobs required no longer holds."""
    _admissions[cluster] = _Admission(admitted=_processes(cluster))


def stop_admitting(cluster: Cluster) -> None:
    """Start a job whose workers need no checks."""
    _admissions.pop(cluster, None)


def require(cluster: Cluster, check: Callable[[], object]) -> None:
    """Call a function that raises an error if a worker is unfit, now and whenever a new worker turns up."""
    check()
    if cluster in _admissions:
        _admissions[cluster].checks.append(check)


def require_same(
    cluster: Cluster, what: str, remedy: str, function: Callable[..., Any], *arguments: Any
) -> None:
    """Refuse workers on which `function`, which describes `what`, fails or answers otherwise than here."""
    require(cluster, partial(_check_same, cluster, what, remedy, function(*arguments), function, *arguments))


def admit_newcomers(cluster: Cluster) -> None:
    """Make all the job's checks again, if any worker has joined since they were last made."""
    if (admission := _admissions.get(cluster)) and (newcomers := _processes(cluster) - admission.admitted):
        for check in admission.checks:
            check()
        admission.admitted |= newcomers


def guarded(cluster: Cluster, task: Sequence[Any]) -> Sequence[Any]:
    """Make a task, which is a function and its arguments, refuse to run on a worker that is unchecked."""
    admission = _admissions.get(cluster)
    return (_if_admitted, " ".join(admission.admitted), *task) if admission else task


def _if_admitted(admitted: str, function: Callable[..., Any], *arguments: Any) -> Any:
    if _THIS_PROCESS not in admitted:
        raise UncheckedWorkerError
    return function(*arguments)


def _processes(cluster: Cluster) -> frozenset[str]:
    """Identify each worker's process. One that cannot say, as for lack of dctx, is new every time."""
    answers = ask_workers(cluster, _this_process).values()
    return frozenset(answer if isinstance(answer, str) else uuid.uuid4().hex for answer in answers)


def _this_process() -> str:
    return _THIS_PROCESS


def _check_same(
    cluster: Cluster, what: str, remedy: str, own: Any, function: Callable[..., Any], *arguments: Any
) -> None:
    for address, answer in ask_workers(cluster, function, *arguments).items():
        if isinstance(answer, Exception):
            raise DctxError(f"The worker {address} lacks {what} ({str(answer).rstrip('.')}). {remedy}")
        if answer != own:
            raise DctxError(
                f"For {what}, the worker {address} has {answer}, but this process {own}. {remedy}"
            )
