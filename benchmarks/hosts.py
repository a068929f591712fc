"""The default build and an annotation on several hosts: the bytes between them, and then the same in trouble.

python -m benchmarks.hosts FOLDER PARSED_FILE

It needs root, and the servers of `.ci/services`. The hosts share one machine, so nothing is timed.
"""

import sys
from pathlib import Path

import pandas as pd

import dctx
from benchmarks.measuring import FINISHED
from dctx.counts.store import Counts, modelled_parts
from tests.deployment.hosts import WORKERS, Hosts, troubled_job
from tests.deployment.processes import eventually

WORDS = ("time", "use", "large", "well")
MATRICES = ("feature_word", "word_context", "feature_context")


def arguments(name: str, corpus: Path) -> tuple[list[str], list[str]]:
    workspace = ["--workspace", f"s3://bucket/{name}/work"]
    building = [*workspace, "--corpus", f"s3://bucket/{corpus.name}", "--model=contextual"]
    return building, [*WORDS, *workspace, "--top=1", "--out", f"s3://bucket/{name}/rows"]


def calm_job(hosts: Hosts, building: list[str], annotating: list[str]) -> None:
    """Print the megabytes of each stage."""
    before = hosts.traffic()

    def report(stage: str) -> None:
        nonlocal before
        now = hosts.traffic()
        sent, received = (
            {host: (now[host][way] - before[host][way]) / 1e6 for host in now} for way in (0, 1)
        )
        between = sum(sent[host] for host in WORKERS) - received["storage"]
        print(
            f"{stage}: MB to storage {received['storage']:,.0f}, from it {sent['storage']:,.0f}; "
            f"else from workers {max(0, between):,.0f}; to the driver {received['driver']:,.1f}",
            flush=True,
        )
        before = now

    build, reported = hosts.dctx("run", *building), 0
    while build.code is None or FINISHED.findall(build.output)[reported:]:
        eventually(
            lambda at=reported: FINISHED.findall(build.output)[at:] or build.code is not None, "a stage"
        )
        if stages := FINISHED.findall(build.output)[reported:]:
            report(" and ".join(stage for stage, _ in stages))
            reported += len(stages)
    assert build.code == 0, build.output
    assert (annotation := hosts.dctx("annotate", *annotating)).wait() == 0, annotation.output
    report("annotate")


def run(folder: Path, corpus: Path) -> None:
    folder.mkdir(parents=True)
    with Hosts(folder) as hosts:
        hosts.copy("put", corpus, f"s3://bucket/{corpus.name}")
        calm_job(hosts, *arguments("calm", corpus))
        troubled_job(hosts, *arguments("troubled", corpus))
        for name in "calm", "troubled":
            hosts.copy("get", f"s3://bucket/{name}", folder / name)
    calm, troubled = (dctx.open(folder / name / "work").snapshot for name in ("calm", "troubled"))
    differing = sum(
        (
            Counts(calm["counts"], pos).raw(name).whole() != Counts(troubled["counts"], pos).raw(name).whole()
        ).nnz
        for pos in modelled_parts(calm["counts"])
        for name in MATRICES
    )
    rows, other_rows = (pd.read_parquet(folder / name / "rows") for name in ("calm", "troubled"))
    print(f"{calm['corpus'].statistics['tokens']:,} tokens: {differing:,} counts differ from the calm run's")
    print(f"{len(rows):,} rows, which are {'the same' if rows.equals(other_rows) else 'NOT the same'}")


if __name__ == "__main__":
    run(*(Path(each).absolute() for each in sys.argv[1:3]))
