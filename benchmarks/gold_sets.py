"""The English substitution sets, in a folder with a subfolder for each."""

import dctx
from dctx.evaluation.cases import load_cases
from dctx.evaluation.scoring import Case
from dctx.workspace.snapshot import Snapshot

SETS = {
    "trial": ("semeval2007/lexsub_trial.xml", "semeval2007/gold.trial"),
    "test": ("semeval2007/lst_all.xml", "semeval2007/lst_test.gold"),
    "coinco": (
        "coinco-dev/coinco_dev.no_problematic.preprocessed",
        "coinco-dev/coinco_dev.gold",
        "coinco-dev/coinco.no_problematic.candidates",
    ),
}
TUNING = ("trial", "coinco")


def cases_of(client: dctx.Client, snapshot: Snapshot, folder: str, name: str) -> list[Case]:
    return load_cases(client.dask, snapshot, *(f"{folder}/{file}" for file in SETS[name]))
