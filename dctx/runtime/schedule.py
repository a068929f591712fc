"""A job of several stages: how long each should take, and from that how far the whole has come."""

import time
from collections.abc import Callable, Mapping

LEAST_LEFT = 0.05
"""A stage that overruns is taken to have this share of its time before it."""
TRUST_IN_FORECAST = 0.1
"""Once this share of the job is done, its pace so far counts as much as the forecast's."""


class Schedule:
    """The stages that a job has before it, corrected by the pace of those behind it."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._expected, self._taken = clock, dict[str, float](), dict[str, float]()
        self._stage, self._share_of_stage, self._share = "", 0.0, 0.0
        self._started = self._stage_started = clock()

    def expect(self, seconds: Mapping[str, float]) -> None:
        """Say how long some stages should take. Any other is taken to need no time."""
        self._expected |= seconds

    def begin(self, stage: str) -> None:
        """End the stage at hand, and begin another."""
        self._taken[self._stage] = self._clock() - self._stage_started
        self._stage, self._stage_started, self._share_of_stage = stage, self._clock(), 0.0

    def reach(self, share_of_stage: float) -> None:
        """Say how much of the stage at hand is done, if that is known."""
        self._share_of_stage = share_of_stage

    @property
    def seconds_left(self) -> float | None:
        """The time that the job still needs, or None while nothing is expected."""
        if not self._expected:
            return None
        spent, own = self._clock() - self._stage_started, self._expected.get(self._stage, 0)
        done = self._expected.keys() & self._taken.keys()
        taken = sum(self._taken[stage] for stage in done) + spent * bool(self._share_of_stage)
        planned = sum(self._expected[stage] for stage in done) + own * self._share_of_stage
        trust = TRUST_IN_FORECAST * sum(self._expected.values()) + 1e-9
        pace = (taken + trust) / (planned + trust)
        if self._share_of_stage:
            left = pace * own * (1 - self._share_of_stage)
        else:
            left = max(pace * own - spent, LEAST_LEFT * own)
        return left + pace * sum(
            self._expected[stage] for stage in self._expected.keys() - done - {self._stage}
        )

    @property
    def share_done(self) -> float:
        """The share of the job's time that has passed. It never falls, whatever is learned."""
        if left := self.seconds_left:
            spent = self._clock() - self._started
            self._share = max(self._share, spent / (spent + left))
        return self._share
