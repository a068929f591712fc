"""Progress on standard error: one bar on a terminal, plain log lines anywhere else."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING

from dctx.errors import log
from dctx.runtime.schedule import Schedule

if TYPE_CHECKING:
    from rich.console import RenderableType

SECONDS_BETWEEN_LINES = 10
BAR_WIDTH = 30
watchers: list[Callable[[str, float], None]] = []
"""Functions to call with the label of the work at hand, and the share of it that is done."""


@dataclass
class _Bar:
    """What a terminal shows of one step or, with a `schedule`, of the whole job that the step is part of."""

    schedule: Schedule | None = None
    is_shown: bool = False
    label: str = "Starting"
    share: float | None = None
    status: str = ""

    def __rich__(self) -> "RenderableType":
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        share, before, after = self.share, self.label, self.status
        if self.schedule and (left := self.schedule.seconds_left) is not None:
            share = self.schedule.share_done
            before, after = f"{share:4.0%}", f"about {roughly(left)} left. {self.label}"
        row, bar = (
            Table.grid(padding=(0, 1)),
            ProgressBar(None if share is None else 1, share or 0, BAR_WIDTH),
        )
        row.add_row(Text(before), bar, Text(after, no_wrap=True, overflow="ellipsis"))
        return row


_bar_of_job = ContextVar[_Bar | None]("bar_of_job", default=None)


def status(done: float, total: float | None, unit: str, seconds: float) -> str:
    """Say how much is done, at what rate, and how long the rest should take."""
    rate = done / max(seconds, 1e-9)
    amount = _amount(done) if total is None else f"{_amount(done)}/{_amount(total)}"
    text = f"{amount} {unit}, {_amount(rate)} {unit}/s"
    if total is not None and 0 < done < total:
        text += f", {timedelta(seconds=round((total - done) / rate))} left"
    return text


def _amount(value: float) -> str:
    """Write a small amount with three figures, so that slow work is seen to move."""
    return f"{value:,.0f}" if value >= 100 else f"{Decimal(f'{value:.3g}'):f}"


def roughly(seconds: float) -> str:
    """Word a length of time, to within a tenth or so."""
    if seconds < 87.5:
        return f"{max(5, 5 * round(seconds / 5))} seconds"
    if seconds < 90 * 60:
        return f"{round(seconds / 30) / 2 if seconds < 300 else round(seconds / 60):g} minutes"
    return f"{seconds / 3600:.1f} hours"


def log_step(message: str, *arguments: object) -> None:
    """Log that a step has ended, unless the bar of a whole job stands for all its steps."""
    bar = _bar_of_job.get()
    log.log(logging.DEBUG if bar and bar.is_shown else logging.INFO, message, *arguments)


@contextmanager
def whole_job() -> Iterator[Schedule]:
    """Show one bar for all the steps within, which moves by the schedule that this yields."""
    with _shown(_Bar(schedule := Schedule())) as bar:
        before = _bar_of_job.set(bar)
        try:
            yield schedule
        finally:
            _bar_of_job.reset(before)


@contextmanager
def progress(
    label: str, total: float | None, unit: str, *, fills_stage: bool = False
) -> Iterator[Callable[[float], None]]:
    """Yield a function to call with each amount done. The `dctx` logger's level can silence it.

    `fills_stage` says that this step is nearly all of its stage, so that a job's schedule can go by it.
    """
    started = last_line = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal done, last_line
        done, now = done + amount, time.monotonic()
        bar.label, bar.share = label, done / total if total else None
        bar.status = status(done, total, unit, now - started)
        if bar.schedule and fills_stage:
            bar.schedule.reach(bar.share or 0)
        for tell in watchers:
            tell(label, bar.share or 0)
        if not bar.is_shown and now - last_line >= SECONDS_BETWEEN_LINES:
            left = bar.schedule and bar.schedule.seconds_left
            log.info("%s: %s%s", label, bar.status, f" (about {roughly(left)} in all)" if left else "")
            last_line = now

    with ExitStack() as stack:
        bar = _bar_of_job.get() or stack.enter_context(_shown(_Bar()))
        advance(0)
        yield advance
    seconds = time.monotonic() - started
    log_step("%s: %s, %.1f s", label, status(done, None, unit, seconds), seconds)


@contextmanager
def _shown(bar: _Bar) -> Iterator[_Bar]:
    from rich.console import Console  # only now, since most questions show no progress
    from rich.live import Live

    console = Console(stderr=True)
    bar.is_shown = console.is_terminal and log.isEnabledFor(logging.INFO)
    with ExitStack() as stack:
        if bar.is_shown:
            stack.enter_context(Live(bar, console=console, transient=True))
        yield bar
