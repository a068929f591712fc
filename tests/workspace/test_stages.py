import json
import shutil

import pytest

import dctx
from dctx.demo import grammar
from dctx.models import registry

SENTENCE = next(grammar.items()).conllu


@pytest.fixture
def workspace(demo_workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(registry, "_own", {})
    return shutil.copytree(demo_workspace, tmp_path / "workspace")


def published(workspace):
    return json.loads((workspace / "dctx.json").read_text())["published"]


@pytest.mark.parametrize("until", ["ingest", "count"])
def test_settings_reach_readers_only_once_their_stage_has_run(cluster, workspace, until):
    def scores():
        return dctx.open(workspace).substitutes(SENTENCE, model="nmf-combined")

    before, answers, client = published(workspace), scores(), dctx.Client(cluster)
    client.build(None, workspace, settings={"nmf.rank": 5, "models.mix": 0.9}, until=until)
    assert (published(workspace), scores()) == (before, answers)
    assert len(client.build(None, workspace).topics()) == published(workspace)["settings"]["nmf"]["rank"] == 5


def test_a_finished_build_keeps_no_scaffold(workspace):
    assert not list(workspace.glob("*tally"))


class Noted(dctx.Stage):
    name, inputs = "noted", ("counts",)

    def __init__(self):
        self.builds = 0

    def settings(self, snapshot):
        return {"window": snapshot.settings["models"]["window"]}

    def build(self, cluster, snapshot, out):
        self.builds += 1
        out.folder.write_json("note.json", self.builds)
        return out.commit(["note.json"])


def register(stage):
    model = type("Own", (dctx.Model,), {"stages": (stage,), "score": lambda *_: None})
    dctx.register_model("own")(model)


def test_a_stage_is_built_again_exactly_when_it_is_stale(cluster, workspace, caplog):
    register(stage := Noted())

    def builds(**options):
        assert "own" in dctx.Client(cluster).build(None, workspace, **options).models
        return stage.builds

    assert "own" not in dctx.open(workspace).models
    assert builds(models="own") == builds() == builds(settings={"models.mix": 0.2}) == 1
    assert builds(settings={"models.window": 2}) == 2
    assert builds(settings={"counts.smoothing": 0.75}) == 3
    stage.version = 2
    assert builds() == 4
    (workspace / published(workspace)["paths"]["noted"] / "note.json").unlink()
    assert builds() == 5

    registry._own.clear()
    assert "fused" in dctx.Client(cluster).build(None, workspace).models
    assert "own is not registered here" in caplog.text


@pytest.mark.parametrize("name", ["factors", "tokens", "../elsewhere"])
def test_a_stage_cannot_take_a_name_of_ours(workspace, name):
    with pytest.raises(dctx.DctxError, match="has not taken"):
        register(type("Taken", (Noted,), {"name": name})())
