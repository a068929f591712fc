"""Workspaces that released versions stored must still open, whole. Never write one of them again."""

import json
import shutil
from pathlib import Path

import pytest

import dctx

STORED = sorted((Path(__file__).parent / "stored").glob("format-*.tar.xz"))


@pytest.fixture(params=STORED, ids=lambda path: path.name.partition(".")[0])
def stored(request, tmp_path):
    """The workspace, and the sentence that it was asked with each model's first substitutes."""
    shutil.unpack_archive(request.param, tmp_path, filter="data")
    return tmp_path / "workspace", json.loads((tmp_path / "answers.json").read_text())


def test_the_current_format_is_among_them(demo_workspace):
    number = json.loads((demo_workspace / "dctx.json").read_text())["format"]
    assert f"format-{number}.tar.xz" in [path.name for path in STORED]


def test_every_model_still_answers(stored):
    workspace, recorded = stored
    space = dctx.open(workspace)
    for model, words in recorded["substitutes"].items():
        found = space.substitutes(recorded["sentence"], len(words), model=model)
        assert {word for word, _ in found} == set(words), model
    assert space.substitutes(recorded["sentence"], 1, inflect=True)
    assert space.explain(recorded["sentence"], 1).substitutes[0].example


def test_it_can_be_rebuilt_from_its_own_shards(cluster, stored):
    workspace, recorded = stored
    space = dctx.Client(cluster).build(None, workspace, settings={"nmf.seed": 1})
    assert space.substitutes(recorded["sentence"], 1)[0].word in recorded["substitutes"]["fused"]
