"""Time and peak memory of the real command as the corpus grows.

python -m benchmarks.scale FOLDER 65e6 650e6            ingest and count at each size
python -m benchmarks.scale FOLDER 2e9 --model           on to a model, and one query

FOLDER gets the generated corpus, which is kept for the next run, and workspaces, which are not.
"""

import argparse
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

import dctx
from benchmarks.generate import generate

CLUSTER = ["--workers", "2", "--memory", "3GB"]


class Usage(NamedTuple):
    seconds: float
    driver: int
    """Peak resident bytes of the command's own process, which holds the client and the scheduler."""
    worker: int
    total: int


def measure(*arguments: str) -> Usage:
    started = time.perf_counter()
    process = psutil.Popen([sys.executable, "-m", "dctx", *arguments, *CLUSTER])
    driver = worker = total = 0
    while process.poll() is None:
        with suppress(psutil.Error):
            own, others = process.memory_info().rss, [each.memory_info().rss for each in process.children()]
            driver, worker, total = max(driver, own), max([worker, *others]), max(total, own + sum(others))
        time.sleep(0.1)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, arguments[0])
    return Usage(time.perf_counter() - started, driver, worker, total)


def run(folder: Path, tokens: int, model_settings: list[str] | None) -> dict[str, Usage]:
    corpus = [word for file in generate(folder / "corpus", tokens) for word in ("--corpus", str(file))]
    workspace = folder / "workspace"
    shutil.rmtree(workspace, ignore_errors=True)
    stages = {"ingest": [*corpus, "--config", "paper-en"], "count": []}
    if model_settings is not None:
        stages["factorize"] = [word for setting in model_settings for word in ("--set", setting)]
    usages = {}
    for stage, options in stages.items():
        usage = usages[stage] = measure(stage, "--workspace", str(workspace), *options)
        print(
            f"{tokens:,} tokens, {stage}: {usage.seconds:.0f} s; peak MB: driver and scheduler "
            f"{usage.driver / 1e6:,.0f}, a worker {usage.worker / 1e6:,.0f}, all {usage.total / 1e6:,.0f}",
            flush=True,
        )
    if model_settings is not None:
        space = dctx.open(workspace)
        # Not the commonest verb: it is the auxiliary, which has no objects and so gives no context.
        verb, noun = space.counts("verb").words[10], space.counts("noun").words[100]
        query = (
            f"1\t{verb}\t{verb}\tVERB\t_\t_\t0\tROOT\t_\t_\n2\t{noun}\t{noun}\tNOUN\t_\t_\t1\tdobj\t_\t*\n"
        )
        print(f"{verb} *{noun}*: {space.substitutes(query, top=3)}")
    print(f"workspace: {sum(file.stat().st_size for file in workspace.rglob('*')) / 1e9:.1f} GB")
    shutil.rmtree(workspace)
    return usages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=float, nargs="+")
    parser.add_argument("--model", nargs="*", metavar="KEY=VALUE", help="also factorise, with these settings")
    options = parser.parse_args()
    first, *others = (run(options.folder, int(size), options.model) for size in options.sizes)
    for size, usages in zip(options.sizes[1:], others, strict=True):
        for stage, usage in usages.items():
            slower, larger = usage.seconds / first[stage].seconds, usage.total / first[stage].total
            print(
                f"{size / options.sizes[0]:g} x tokens, {stage}: {slower:.2f} x time, {larger:.2f} x memory"
            )


if __name__ == "__main__":
    main()
