"""Running the real command on two workers, and watching its time, its memory and how busy they are."""

import os
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

FINISHED = re.compile(r"Done: (\w+), in ([\d.]+) s")
WORKERS = 2


class Usage(NamedTuple):
    seconds: float
    driver: int
    """Peak resident bytes of the command's own process, which holds the client and the scheduler."""
    worker: int
    """Peak private bytes of any one worker."""


class Command:
    """A run of `dctx`, from this checkout or from the one in `source`. Its log is passed on."""

    def __init__(self, *arguments: object, memory: str = "3GB", source: Path | None = None) -> None:
        command = [
            sys.executable,
            "-m",
            "dctx",
            *map(str, arguments),
            f"--workers={WORKERS}",
            f"--memory={memory}",
        ]
        environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
        self._started, self._samples, self._cpu = (
            time.monotonic(),
            list[tuple[int, int]](),
            dict[int, float](),
        )
        self._process = psutil.Popen(command, cwd=source, env=environment, stderr=subprocess.PIPE, text=True)
        self.said, self.seconds = "", 0.0
        threading.Thread(target=self._sample, daemon=True).start()

    def stages(self, finished: re.Pattern = FINISHED) -> Iterator[tuple[str, Usage]]:
        """Yield each stage, with its time as logged and the peaks since the stage before it."""
        for line in self._process.stderr:
            print(line, end="", file=sys.stderr, flush=True)
            self.said += line
            if done := finished.match(line):
                samples, self._samples = self._samples, self._samples[-1:]
                yield done[1], Usage(float(done[2]), *map(max, zip((0, 0), *samples, strict=True)))
        if self._process.wait():
            raise subprocess.CalledProcessError(self._process.returncode, "dctx")
        self.seconds = time.monotonic() - self._started

    @property
    def busy(self) -> list[float]:
        """Each worker's CPU time, as a share of the whole command's time."""
        return sorted(cpu / self.seconds for cpu in self._cpu.values())[-WORKERS:]

    def _sample(self) -> None:
        while self._process.returncode is None:
            with suppress(psutil.Error):
                children = self._process.children()
                self._cpu |= {child.pid: sum(child.cpu_times()[:2]) for child in children}
                private = [
                    each.rss - getattr(each, "shared", 0)
                    for each in map(psutil.Process.memory_info, children)
                ]
                self._samples.append((self._process.memory_info().rss, max(private, default=0)))
            time.sleep(0.25)
