"""Telling a build's schedule, and its user, how long the stages that have work to do should take."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from distributed import Client

from dctx.config import Settings
from dctx.errors import DctxError, log
from dctx.forecast import Forecast
from dctx.ingest.shards.foresight import Reading
from dctx.runtime.progress import roughly
from dctx.runtime.schedule import Schedule
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage


@dataclass
class Timing:
    """Fills a build's schedule, and says once, as early as it can, how long the build should take."""

    cluster: Client
    settings: Settings
    schedule: Schedule
    later_stages: Callable[[Snapshot, float], list[Stage]]
    """A function from a draft and its number of tokens to the stages that follow reading."""

    def before_reading(self, draft: Snapshot, reading: Reading) -> None:
        stages = self.later_stages(draft, reading.tokens)
        later = self._forecast.of_stages(stages, reading.tokens, self.settings)
        self._expect({"corpus": self._forecast.of_reading(reading), **later})

    def after_reading(self, draft: Snapshot, tokens: int) -> None:
        if stale := list(_stale(self.cluster, draft, self.later_stages(draft, tokens))):
            self._expect(self._forecast.of_stages(stale, tokens, self.settings))

    @cached_property
    def _forecast(self) -> Forecast:
        return Forecast.on(self.cluster)

    def _expect(self, seconds: Mapping[str, float]) -> None:
        if self.schedule.seconds_left is None:
            log.info("This should take about %s.", roughly(sum(seconds.values())))
        self.schedule.expect(seconds)


def _stale(cluster: Client, draft: Snapshot, stages: Iterable[Stage]) -> Iterator[Stage]:
    """Yield those of a build's stages that will have work to do, given a draft with its corpus."""
    stale = set[str]()
    for stage in stages:
        try:
            is_current = stale.isdisjoint(stage.inputs) and stage.seems_current(cluster, draft)
        except DctxError:  # which the stage itself will report
            is_current = False
        if not is_current:
            stale.add(stage.name)
            yield stage
