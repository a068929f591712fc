"""The speed and memory of `dctx annotate` on every content word, with vectors, and the time of `senses`.

python -m benchmarks.annotation WORKSPACE TENTH FOLDER

TENTH is a workspace with a tenth of the corpus, which borrows the model. FOLDER needs 1 KB for each use.
"""

import re
import shutil
import sys
import time
from functools import partial
from pathlib import Path

import pyarrow.dataset as ds

import dctx
from benchmarks.measuring import Command
from benchmarks.study import milliseconds, summary, words_of

STEP = re.compile(r"([A-Z][\w ]+): .*, ([\d.]+) s$")
CORES = 2


def main(workspace: str, tenth: str, folder: str) -> None:
    space = dctx.open(workspace)
    words = words_of(space)
    for pos in ("noun", "verb", "adjective", "adverb"):
        space.senses("well" if pos == "adverb" else "light", pos)
    times = [milliseconds(partial(space.senses, word)) for word in words]
    print(f"senses of {len(times)} words: {summary(times)}", flush=True)

    for name, corpus in (("tenth", tenth), ("whole", workspace)):
        shutil.rmtree(out := Path(folder, name), ignore_errors=True)
        options = ["--using", workspace, "--out", str(out), "--top", "0", "--vectors"]
        started = time.monotonic()
        for step, usage in Command("annotate", "-w", corpus, *options, memory="6GB").stages(STEP):
            peaks = f"driver {usage.driver / 1e6:,.0f} MB, a worker {usage.worker / 1e6:,.0f} MB"
            print(f"{name}, {step}: {usage.seconds:.0f} s; {peaks}")
        seconds, uses = time.monotonic() - started, ds.dataset(out).count_rows()
        print(
            f"{name}: {uses:,} uses in {seconds:.0f} s, {uses / seconds / CORES:,.0f} a second a core",
            flush=True,
        )


if __name__ == "__main__":
    main(*sys.argv[1:4])
