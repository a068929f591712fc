"""What `dctx run` says of its time, and the one bar that it shows."""

import io
import logging
import re
import shlex

import pytest
from rich.console import Console

import dctx
from dctx.config import settings_from
from dctx.counts.stage import COUNT
from dctx.demo.tour import CORPUS
from dctx.forecast import Forecast
from dctx.ingest.stage import Ingest
from dctx.models.encoder.stage import ENCODER
from dctx.runtime.progress import progress, roughly, whole_job
from dctx.runtime.schedule import Schedule
from tests.corpora import write_corpus
from tests.support import dctx_command

AS_TIMED = {"plain": 1, "products": 1}


def test_the_time_left_follows_the_pace_so_far_and_the_bar_never_goes_back():
    now = 0.0
    schedule = Schedule(lambda: now)
    assert schedule.seconds_left is None
    schedule.expect({"parse": 100, "count": 100})
    schedule.begin("parse")
    assert schedule.seconds_left == pytest.approx(200)
    now = 40.0
    share = schedule.share_done
    schedule.reach(0.1)  # four times as slow as expected
    assert 300 < schedule.seconds_left < 760
    assert schedule.share_done == share == pytest.approx(0.2)
    now = 400.0
    schedule.begin("count")
    assert schedule.seconds_left == pytest.approx(350)
    now = 4_000.0
    assert 0 < schedule.seconds_left < 10


@pytest.mark.parametrize("seconds", [24, 80, 100, 290, 400, 5_000, 9_000])
def test_a_time_is_worded_to_within_a_sixth(seconds):
    number, unit = roughly(seconds).split()
    assert float(number) * {"seconds": 1, "minutes": 60, "hours": 3600}[unit] == pytest.approx(seconds, 1 / 6)


def test_more_workers_shorten_only_the_stages_that_can_use_them():
    def expected(workers, **settings):
        forecast = Forecast(workers, AS_TIMED, has_bfloat16=True, has_compiled=True)
        return forecast.of_stages([COUNT, ENCODER], 2e9, settings_from(settings))

    few, many = expected(2), expected(64)
    assert few["raw_counts"] / many["raw_counts"] == pytest.approx(32)
    assert few["encoder"] / many["encoder"] == pytest.approx(2)
    assert expected(2, **{"models.encoder.examples": 3_000_000})["encoder"] < few["encoder"] / 4


def test_a_corpus_is_sized_before_it_is_read(cluster, demo_workspace, tmp_path, caplog, monkeypatch):
    readings = []
    caplog.set_level(logging.WARNING, "dctx")  # or the build would listen itself
    monkeypatch.setattr(Ingest, "on_reading", readings.append)
    space = dctx.Client(cluster).build(demo_workspace / "synthetic" / CORPUS, tmp_path / "w", until="ingest")
    tokens = space.snapshot["corpus"].statistics["tokens"]
    assert readings == [pytest.approx((tokens, tokens, 0), rel=0.15)]


def test_a_terminal_gets_one_bar_and_no_line_for_each_step(monkeypatch, caplog):
    screen = io.StringIO()
    monkeypatch.setattr(
        "rich.console.Console", lambda **_: Console(file=screen, force_terminal=True, width=100)
    )
    caplog.set_level(logging.INFO, "dctx")
    with whole_job() as schedule:
        schedule.expect({"first": 100, "second": 500})
        for stage in "first", "second":
            schedule.begin(stage)
            with progress(f"The {stage} step", 2, "tasks") as advance:
                advance(2)
    assert screen.getvalue().count("\x1b[?25l") == 1  # a bar hides the cursor as it starts
    assert re.search(r"about \d minutes left. The second step", screen.getvalue())
    assert not caplog.records


def test_a_run_begins_with_its_time_and_ends_with_commands_that_work(cluster, tmp_path):
    options = "--workspace", tmp_path / "my work", "--scheduler", cluster.scheduler.address
    said = dctx_command("run", *options, "--corpus", write_corpus(tmp_path / "corpus")).stderr
    assert said.count("This should take about") == 1
    assert said.index("This should take about") < said.index("Ingesting")
    *questions, serve = (shlex.split(line)[1:] for line in said.partition("Try:\n")[2].splitlines())
    assert [each[0] for each in (*questions, serve)] == [
        "concordance",
        "sketch",
        "similar",
        "senses",
        "serve",
    ]
    assert questions[0][1] in dctx_command(*questions[0]).stdout
    assert "This should take" not in dctx_command("run", *options).stderr
