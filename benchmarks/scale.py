"""The default build as the corpus grows: each stage's time and memory, and then some questions.

python -m benchmarks.scale FOLDER 200e6 2e9

FOLDER gets a generated corpus, which is deleted once it has been read, and its workspace, which is deleted
once it has answered. The same command goes on with a build that was stopped, and keeps the times so far.
"""

import argparse
import json
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import dctx
from benchmarks.generate import generate
from benchmarks.measuring import Command, Usage


def build(folder: Path, tokens: int) -> dict[str, Usage]:
    record, corpus = folder / f"stages-{tokens}.json", folder / f"corpus-{tokens}"
    usages = (
        {name: Usage(*own) for name, own in json.loads(record.read_text()).items()} if record.exists() else {}
    )
    if "encoder_tables" not in usages:
        reading = () if "documents" in usages else ("--corpus", generate(corpus, tokens)[0].parent)
        command = Command("run", "--workspace", folder / f"workspace-{tokens}", *reading)
        for stage, usage in command.stages():
            usages[stage] = usage
            record.write_text(json.dumps(usages))
            if stage == "documents":
                shutil.rmtree(corpus, ignore_errors=True)
        busy = " and ".join(f"{share:.0%}" for share in command.busy)
        print(f"{tokens:,} tokens: this run took {command.seconds:.0f} s, with the workers {busy} busy")
    seconds, drivers, workers = zip(*usages.values(), strict=True)
    usages["all"] = Usage(sum(seconds), max(drivers), max(workers))
    for stage, usage in usages.items():
        peaks = f"driver {usage.driver / 1e6:,.0f} MB, a worker {usage.worker / 1e6:,.0f} MB"
        print(f"{tokens:,} tokens, {stage}: {usage.seconds:.0f} s; {peaks}", flush=True)
    return usages


def ask(workspace: Path) -> dict[str, float]:
    """Time some questions about the hundredth noun, after the same about another has loaded the workspace."""
    space, seconds = dctx.open(workspace), {}
    nouns, verb = space.counts("noun").words, space.counts("verb").words[10]
    questions: dict[str, Callable[[str], object]] = {
        "a concordance": space.concordance,
        "a sketch": space.sketch,
        "senses": space.senses,
    }
    for name, question in questions.items():
        question(nouns[101])
        seconds[name] = _seconds(question, nouns[100])
    seconds["a CQL scan"] = _seconds(
        space.frequency, f'[lemma="{verb}"] [] [pos="ADJ"] [pos="NOUN"]', cql=True
    )
    seconds["a CQL scan with no word"] = _seconds(space.frequency, '[pos="ADJ"] [pos="NOUN"]', cql=True)
    shutil.rmtree(out := workspace.with_name("annotated"), ignore_errors=True)
    command = Command("annotate", nouns[3000], "--pos=noun", "--workspace", workspace, "--out", out)
    list(command.stages())
    seconds["annotating"] = command.seconds
    for name, own in seconds.items():
        print(f"{workspace.name}, {name}: {own:.2f} s")
    size = sum(file.stat().st_size for file in workspace.rglob("*"))
    print(f"{workspace.name}: {size / 1e9:.1f} GB; annotated {command.said.splitlines()[-1]}", flush=True)
    return seconds


def _seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("sizes", type=lambda text: int(float(text)), nargs="+")
    options = parser.parse_args()
    times = {}
    for size in options.sizes:
        stages = build(options.folder, size)
        times[size] = {name: usage.seconds for name, usage in stages.items()}
        answers, workspace = options.folder / f"answers-{size}.json", options.folder / f"workspace-{size}"
        if not answers.exists():
            answers.write_text(json.dumps(ask(workspace)))
            shutil.rmtree(workspace)
        times[size] |= json.loads(answers.read_text())
    first, *others = options.sizes
    for size in others:
        for name, seconds in times[size].items():
            if times[first].get(name):
                print(f"{size / first:g} x tokens, {name}: {seconds / times[first][name]:.1f} x time")


if __name__ == "__main__":
    main()
