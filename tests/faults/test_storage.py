import json
import shutil
import subprocess

import pyarrow as pa
import pytest

import dctx
from dctx.io.folder import Folder
from dctx.workspace.tokens import shards_of
from dctx.workspace.writer import writing
from tests.corpora import random_conllu
from tests.faults.runs import SETTINGS, assert_undisturbed, identities, results_of
from tests.support import missing

QUERY = "1\tba\tba\tVERB\t_\t_\t0\troot\t_\t_\n2\tbe\tbe\tNOUN\t_\t_\t1\tobj\t_\t*\n"


def damage(path, harm):
    data = path.read_bytes()
    path.unlink()
    if harm != "missing":
        path.write_bytes(
            data[:-40] if harm == "truncated" else data[:45] + bytes([data[45] ^ 255]) + data[46:]
        )


@pytest.fixture
def workspace(undisturbed, tmp_path):
    return shutil.copytree(undisturbed, tmp_path / "workspace")


@pytest.fixture
def build(cluster, corpus):
    def build(workspace, corpus=corpus, until=None, **changes):
        settings = {**SETTINGS, **{key.replace("__", "."): value for key, value in changes.items()}}
        return dctx.Client(cluster).build(corpus, workspace, "paper-en", settings=settings, until=until)

    return build


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=500k", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        missing("the right to mount a small disk")
    yield disk
    subprocess.run(["umount", "-l", disk], check=True)


def test_a_full_disk_is_named_in_the_middle_of_a_mapped_table(small_disk):
    with pytest.raises(dctx.DctxError, match=r"No space left to write .*table.arrow"):
        Folder.at(small_disk).write_arrow("table.arrow", pa.record_batch({"values": range(100_000)}))
    assert not list(small_disk.iterdir())


def test_a_full_disk_is_named_and_the_run_goes_on_once_there_is_room(build, small_disk, expected):
    with pytest.raises(dctx.DctxError, match=r"No space left to write .* run the same command again"):
        build(small_disk)
    shards = identities(small_disk, "tokens/*/0*.parquet")
    assert shards
    subprocess.run(["mount", "-o", "remount,size=50m", small_disk], check=True)
    build(small_disk)
    assert shards.items() <= identities(small_disk, "tokens/*/0*.parquet").items()
    assert_undisturbed(small_disk, expected)


HARMS = ("truncated", "missing", "overwritten")


@pytest.mark.parametrize("harm", HARMS)
@pytest.mark.parametrize(
    "pattern", ["counts/*/noun/feature_word/0000.parquet", "factors/*/noun/topic.parquet"]
)
def test_a_damaged_file_is_never_read_as_data(workspace, pattern, harm):
    damage(path := next(workspace.glob(pattern)), harm)
    with pytest.raises(dctx.DctxError, match=f"{path} is (damaged|missing).*(dctx run|Client.build)"):
        results_of(workspace)


def test_damaged_files_are_named_and_rebuilt(build, workspace, expected, caplog):
    kinds = "tokens/*/0*.parquet", "counts/*/noun/feature_word/0*.parquet", "factors/*/noun/*.parquet"
    harmed = [pair for kind in kinds for pair in zip(sorted(workspace.glob(kind))[:3], HARMS, strict=True)]
    for path, harm in harmed:
        damage(path, harm)
    others = identities(workspace, "*/*/verb/feature_context/0*.parquet")
    build(workspace)
    assert [path for path, _ in harmed if str(path) not in caplog.text or not path.exists()] == []
    assert identities(workspace, "*/*/verb/feature_context/0*.parquet") == others
    assert_undisturbed(workspace, expected)


def test_a_corrupt_file_is_found_where_the_manifest_has_no_checksums(build, workspace, expected):
    """That is so in a bucket, and in a workspace of an earlier release."""
    manifest = next(workspace.glob("counts/*/manifest.json"))
    manifest.write_text(json.dumps({**json.loads(manifest.read_text()), "checksums": {}}))
    damage(manifest.parent / "noun/feature_word/0000.parquet", "overwritten")
    build(workspace, corpus=None)
    assert_undisturbed(workspace, expected)


def test_a_deleted_shard_is_named_by_a_run_without_the_corpus(build, workspace):
    shard = next(workspace.glob("tokens/*/00001.parquet"))
    shard.unlink()
    with pytest.raises(dctx.DctxError, match=f"{shard} is missing.*corpus"):
        build(workspace, corpus=None)


def test_a_copy_with_no_tokens_at_all_is_in_order(build, workspace, caplog):
    shutil.rmtree(workspace / "tokens")
    assert build(workspace, corpus=None).explain(QUERY).substitutes[0].example
    assert "missing" not in caplog.text


def test_a_shard_is_held_to_the_rows_that_the_corpus_lists(workspace):
    corpus = dctx.open(workspace).snapshot["corpus"]
    shard = shards_of(corpus)[0]
    corpus.root.write_table(shard.file, shard.read(corpus.root)[:-1])
    with pytest.raises(dctx.DctxError, match=f"{shard.file} is damaged.*{shard.tokens - 1:,} tokens"):
        shard.read(corpus.root)


def test_a_second_writer_is_refused_and_readers_are_not(workspace):
    with writing(Folder.at(workspace)):
        with pytest.raises(dctx.DctxError, match="Another dctx run"):
            dctx.Client("not a scheduler").build(None, workspace)
        assert dctx.open(workspace).substitutes(QUERY)


def test_a_reader_keeps_its_model_through_a_rebuild(build, workspace, undisturbed):
    answer = dctx.open(undisturbed).substitutes(QUERY)
    reader = dctx.open(workspace)  # it has read no block yet
    build(workspace, counts__features=50, until="count")
    assert dctx.open(workspace).substitutes(QUERY) == answer
    rebuilt = build(workspace, counts__features=50)
    assert rebuilt.substitutes(QUERY) != answer
    assert reader.substitutes(QUERY) == answer


def test_a_failed_rebuild_leaves_the_last_model(build, workspace, undisturbed, tmp_path):
    tiny = tmp_path / "tiny.conllu"
    tiny.write_text(QUERY)
    before = (workspace / "dctx.json").read_text()
    with pytest.raises(dctx.DctxError, match="too small"):
        build(workspace, tiny)
    assert (workspace / "dctx.json").read_text() == before
    assert dctx.open(workspace).substitutes(QUERY) == dctx.open(undisturbed).substitutes(QUERY)


def test_a_new_rank_recounts_nothing_and_old_factors_are_cleared(build, workspace):
    counts = identities(workspace, "[tc][eo]*/**/*.parquet")
    for rank in (2, 3):
        build(workspace, None, nmf__rank=rank, nmf__iterations=2)
    assert identities(workspace, "[tc][eo]*/**/*.parquet") == counts
    assert len(list((workspace / "factors").iterdir())) == 2  # the current ones, and those before for readers


def test_only_the_corpus_file_that_changed_is_read_again(build, workspace, corpus, tmp_path):
    files = shutil.copytree(corpus, tmp_path / "corpus")

    def new_token_folders():
        before = identities(workspace, "tokens/*/*.parquet")
        tokens = build(workspace, files, until="ingest").snapshot["corpus"].statistics["tokens"]
        written = identities(workspace, "tokens/*/*.parquet").items() - before.items()
        return len({path.parent for path, _ in written}), tokens

    unchanged = new_token_folders()
    assert unchanged[0] == 0
    for seed in (7, 8):  # added, then changed
        (files / "new.conllu").write_text(random_conllu(seed), encoding="utf-8")
        folders, tokens = new_token_folders()
        assert (folders, tokens > unchanged[1]) == (1, True)
    (files / "new.conllu").unlink()
    assert new_token_folders() == unchanged


def test_a_newer_workspace_is_refused_untouched(build, workspace):
    pointer = workspace / "dctx.json"
    pointer.write_text(json.dumps({**json.loads(pointer.read_text()), "format": 99}))
    before = identities(workspace, "**/*")
    for use in (build, dctx.open):
        with pytest.raises(dctx.DctxError, match=r"format 99.*Upgrade"):
            use(workspace)
    assert identities(workspace, "**/*") == before


def test_someone_elses_folder_is_refused_untouched(build, tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    with pytest.raises(dctx.DctxError, match=r"holds other files \(thesis.tex\)"):
        build(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["thesis.tex"]
