"""The whole build of a corpus by this checkout and by an earlier commit, one after the other.

python -m benchmarks.build FOLDER CORPUS... [--against COMMIT] [--gold ITEMS GOLD]

Both build `contextual`, with their default settings, after a small build that compiles their kernels. FOLDER
gets the workspaces. With --gold, today's code scores both.
"""

import argparse
import re
import shutil
import subprocess
from pathlib import Path

import dctx
from benchmarks.generate import generate
from benchmarks.measuring import Command

EARLIER = "d92e2cc"
WARMING = "The committee has updated the old record of its long and difficult meetings.\n\n" * 200
MEASURES = ("gap", "best", "oot")


def checked_out(commit: str, folder: Path) -> Path:
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", commit], cwd=Path(__file__).parents[1])
        folder.mkdir(parents=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


def built(
    workspace: Path, corpus: list[Path], source: Path | None, *options: str
) -> tuple[Command, dict[str, float]]:
    shutil.rmtree(workspace, ignore_errors=True)
    arguments = (
        "--workspace",
        workspace,
        *(f"--corpus={each}" for each in corpus),
        "--model",
        "contextual",
        *options,
    )
    command = Command("run", *arguments, memory="8GB", source=source)
    return command, {stage: usage.seconds for stage, usage in command.stages()}


def run(folder: Path, corpus: list[Path], against: str = EARLIER, gold: list[str] | None = None) -> float:
    folder, corpus = folder.absolute(), [each.absolute() for each in corpus]
    warming = [*generate(folder / "warming", 200_000), folder / "warming" / "raw.txt"]
    warming[-1].write_text(WARMING)
    seconds = {}
    for name, source in {"today": None, against: checked_out(against, folder / f"source-{against}")}.items():
        options = "--set=models.encoder.width=64", "--set=counts.batch_tokens=100000"
        built(folder / "warm", warming, source, *options)
        command, times = built(workspace := folder / f"{corpus[0].name}-{name}", corpus, source)
        seconds[name] = command.seconds
        busy = " and ".join(f"{share:.0%}" for share in command.busy)
        print(f"{name}: {command.seconds:.0f} s, with the workers {busy} busy")
        print("  " + ", ".join(f"{stage} {time:.1f}" for stage, time in times.items()))
        if forecast := re.search(r"should take about (.*)\.", command.said):
            print(f"  it expected about {forecast[1]}")
        if gold:
            with dctx.Client() as client:
                scores = client.evaluate(workspace, *gold, models=["contextual", "nmf-combined"])
            for model, own in scores.items():
                print(f"  {model}: " + ", ".join(f"{each} {own[each]:.2f}" for each in MEASURES), flush=True)
    print(f"{seconds[against] / seconds['today']:.2f} times as fast as {against}", flush=True)
    return seconds[against] / seconds["today"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("corpus", type=Path, nargs="+")
    parser.add_argument("--against", default=EARLIER, metavar="COMMIT")
    parser.add_argument("--gold", nargs=2, metavar=("ITEMS", "GOLD"))
    run(**vars(parser.parse_args()))
