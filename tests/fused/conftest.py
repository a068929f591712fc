import pytest

import dctx
from dctx.models.fused import stage
from tests.models.naive import Naive, conllu

SETTINGS = {
    "corpus.shard_bytes": 40_000,
    "counts": {"batch_tokens": 1_500, "min_word_count": 3},
    "nmf": {"rank": 2, "iterations": 1},
}


@pytest.fixture(scope="session")
def counted(cluster, tmp_path_factory):
    """The loops' view of a workspace whose statistics were counted in several batches and partitions."""
    folder = tmp_path_factory.mktemp("fused")
    (folder / "corpus.conllu").write_text(conllu(600, seed=1), encoding="utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(stage, "TOKENS_IN_A_PARTITION", 1_000)
        space = dctx.Client(cluster).build(folder / "corpus.conllu", folder / "workspace", settings=SETTINGS)
    return Naive(space._snapshot)
