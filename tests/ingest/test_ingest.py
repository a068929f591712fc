"""The whole stage, on a real cluster."""

import gzip
import itertools
import json
import os
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import dask.bag
import dask.dataframe
import pandas as pd
import pytest

from dctx.errors import DctxError
from dctx.ingest.files import find_files
from dctx.ingest.shards.writing import Backlog, shard_name
from dctx.ingest.spool import locations_or_texts
from dctx.io.folder import Folder
from dctx.workspace.tokens import TOKENS, shards_of
from tests.ingest.samples import clause, conllu, documents, save, stored, wacky

CORPUS = documents(12)
TEXTS = ["Jill updated the record. Jack listened to it.\nThey left.", "Cats sleep."]
FORMS = [["Jill updated the record .", "Jack listened to it .", "They left ."], ["Cats sleep ."]]


def shard_times(tmp_path):
    return {path: path.stat().st_mtime_ns for path in (tmp_path / "workspace").glob("tokens/*/*.parquet")}


def forms(artifact):
    return [
        [" ".join(token[0] for token in sentence) for sentence in document] for document in stored(artifact)
    ]


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("pukwac_6col.gz", {}, [9, 340, 9239, ["wacky"]]),
        ("dewac_3col_latin1.txt", {"parse": False, "encoding": "latin-1"}, [4, 818, 12946, ["unparsed"]]),
        ("conllx_en_gum2017.conll10", {}, [1, 41, 1067, ["stanford"]]),
        ("en_ewt-ud-dev.head.conllu", {}, [58, 935, 12544, ["universal"]]),
        ("en_ewt_emptynodes.conllu", {}, [1, 7, 83, ["universal"]]),
        ("fr_gsd-ud-test.conllu", {}, [1, 416, 10018, ["universal"]]),
    ],
)
def test_real_files_give_their_counts_without_a_pipeline(run, shared_data, name, settings, expected):
    corpus = run(shared_data / "formats" / name, shard_bytes=100_000, pipeline="not_installed", **settings)
    assert [corpus.statistics[key] for key in ("documents", "sentences", "tokens", "schemes")] == expected


@pytest.mark.parametrize("write", [conllu, wacky])
@pytest.mark.parametrize("shard_bytes", [300, 2_000, 10**6])
def test_the_size_of_a_shard_changes_nothing(run, tmp_path, write, shard_bytes):
    corpus = run(save(tmp_path, "a.gz", gzip.compress(write(CORPUS).encode())), shard_bytes=shard_bytes)
    assert stored(corpus) == CORPUS
    assert (len(shards_of(corpus)) == 1) == (shard_bytes == 10**6)
    assert shards_of(corpus)[0].read(corpus.root).schema == TOKENS
    assert not list((tmp_path / "workspace").glob("*/*/scratch"))


@pytest.mark.parametrize("helpers", [0, 1, 100])
def test_the_backlog_grows_to_feed_the_free_workers_and_no_further(tmp_path, helpers):
    backlog, numbers = Backlog(Folder.at(tmp_path)), itertools.count()
    for _ in range(20):
        while backlog.has_room():
            backlog.chunks.append(next(numbers))
            save(tmp_path, shard_name(backlog.chunks[-1]), "chunk")
        for index in backlog.chunks[: min(helpers, (len(backlog.chunks) + 1) // 2)]:
            backlog.scratch.remove(shard_name(index))
    assert helpers <= backlog.room <= 2 + 5 * helpers


def test_a_file_that_changes_while_it_is_read_is_noticed(tmp_path):
    path = save(tmp_path, "a.txt", "One.")
    (file,), _ = find_files(path)
    digest = file.digest()
    os.utime(path, (0, 0))
    assert not file.has_changed(digest)
    path.write_text("Two.")
    assert file.has_changed(digest)


def test_only_a_new_or_changed_file_is_read(run, tmp_path):
    paths = [save(tmp_path, f"in/{seed}.conllu", conllu(documents(3, seed))) for seed in range(3)]
    first = run(tmp_path / "in")
    before = shard_times(tmp_path)

    paths[0].touch()
    assert run(tmp_path / "in") == run(shutil.copytree(tmp_path / "in", tmp_path / "copy")) == first
    assert shard_times(tmp_path) == before

    times = paths[1].stat()
    paths[1].write_text(paths[1].read_text().replace("cat", "rat"))
    os.utime(paths[1], ns=(times.st_atime_ns, times.st_mtime_ns))  # neither size nor date shows the change
    paths[2].unlink()
    save(tmp_path, "in/3.conllu", conllu(CORPUS))
    corpus = run(tmp_path / "in")
    assert stored(corpus)[:3] + stored(corpus)[6:] == documents(3, 0) + CORPUS
    assert "'rat'" in str(stored(corpus)[3:6])
    assert before.items() < shard_times(tmp_path).items()
    assert len(shard_times(tmp_path)) == len(before) + 2


def test_tiny_files_share_shards_and_a_change_stays_local(run, tmp_path):
    corpus = documents(600, longest=2)
    for number, document in enumerate(corpus):
        save(tmp_path, f"in/{number:04}.conllu", conllu([document]).replace("newdoc", f"file {number}"))
    assert stored(run(tmp_path / "in")) == corpus
    before = shard_times(tmp_path)
    assert 1 < len(before) < 15
    (tmp_path / "in/0100.conllu").unlink()
    assert run(tmp_path / "in").statistics["files"] == 599
    assert len(shard_times(tmp_path)) == len(before) + 1


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 100)])
def test_a_damaged_shard_is_named_and_rebuilt_alone(run, tmp_path, caplog, damage):
    path = save(tmp_path, "a.conllu", conllu(CORPUS))
    corpus = run(path, shard_bytes=2_000)
    before = shard_times(tmp_path)
    victim = tmp_path / "workspace" / shards_of(corpus)[2].file
    damage(victim)
    with pytest.raises(DctxError, match=f"{victim.name} is .*corpus"):
        stored(corpus)
    assert stored(run(path, shard_bytes=2_000)) == CORPUS
    assert str(victim) in caplog.text
    assert [path for path, time in shard_times(tmp_path).items() if time != before[path]] == [victim]


def test_bad_records_stop_the_run_or_are_listed(run, tmp_path):
    good, cycle = clause("cat", "see", "dog"), [("a", "a", "NN", 1, "dep")]
    path = save(tmp_path, "a.conllu", conllu([[good, good], [cycle, good], [cycle], [good, cycle, good]]))
    with pytest.raises(DctxError, match=r"a\.conllu, line 13: the heads form a cycle"):
        run(path)
    corpus = run(path, skip_bad=True, shard_bytes=1)
    assert stored(corpus) == [[good, good], [good], [good, good]]
    listed = [json.loads(line) for line in corpus.folder.read_bytes("skipped.jsonl").splitlines()]
    assert [(record["file"], record["line"]) for record in listed] == [(str(path), n) for n in (13, 21, 29)]
    assert corpus.statistics["skipped"] == 3
    with pytest.raises(DctxError, match=r"empty: every record is malformed, such as .*line 2"):
        run(save(tmp_path, "b.conllu", conllu([[cycle]])), skip_bad=True)


def test_unknown_labels_are_shown(run, tmp_path):
    path = save(tmp_path, "a.conllu", conllu(CORPUS).replace("nsubj", "DOER").replace("obj", "DONE"))
    with pytest.raises(DctxError, match=r"a\.conllu: .*no known scheme.*DOER"):
        run(path)
    assert run(path, scheme="universal").statistics["schemes"] == ["universal"]


@pytest.mark.parametrize("shard_bytes", [400, 2_500, 10**6])
def test_only_the_first_of_identical_documents_is_kept(run, tmp_path, shard_bytes, monkeypatch):
    monkeypatch.setattr("dctx.ingest.shards.duplicates.DOCUMENTS_IN_A_PARTITION", 5)
    a, b, c, d = sorted(CORPUS, key=len)[-4:]
    for name, corpus in {"1": [a, b, a, a[:-1], c, b], "2": [c, d, a + a], "3": [c, d, a + a]}.items():
        save(tmp_path, f"in/{name}.conllu", conllu(corpus))
    corpus = run(tmp_path / "in", drop_duplicates=True, shard_bytes=shard_bytes)
    assert stored(corpus) == [a, b, a[:-1], c, d, a + a]
    assert corpus.statistics["duplicates"] == 6
    assert {shard.file.rpartition("/")[0] for shard in shards_of(corpus)} <= set(corpus.manifest["inputs"])
    assert run(tmp_path / "in", shard_bytes=shard_bytes).statistics["documents"] == 12


def test_an_archive_gives_the_shards_of_its_folder(run, tmp_path, monkeypatch):
    monkeypatch.setenv("DCTX_BLOCK_CACHE", str(tmp_path / "cache"))
    for number, half in enumerate((CORPUS[:5], CORPUS[5:])):
        save(tmp_path, f"in/{number}.conllu", conllu(half))
    packed = run(shutil.make_archive(tmp_path / "all", "gztar", tmp_path / "in"))
    assert stored(packed) == CORPUS
    assert run(tmp_path / "in").path == packed.path


def test_a_url_is_read_and_its_credentials_are_not_kept(run, tmp_path):
    save(tmp_path, "site/a.conllu.gz", gzip.compress((conllu(CORPUS) + "junk\n").encode()))
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://reader:s3cret@127.0.0.1:{server.server_port}"
        try:
            assert stored(run(f"{site}/a.conllu.gz?signature=s3cret", skip_bad=True)) == CORPUS
            with pytest.raises(DctxError, match=r"Cannot find the corpus http://127[\d.:]+/b\.txt\. "):
                run(f"{site}/b.txt?signature=s3cret")
        finally:
            server.shutdown()
    assert not [path for path in (tmp_path / "workspace").rglob("*.*") if b"s3cret" in path.read_bytes()]


@pytest.mark.parametrize("text_shard_bytes", [1, 10**6])
def test_text_is_parsed_on_the_workers(run, tmp_path, english_pipeline, text_shard_bytes):
    path = save(tmp_path, "a.jsonl", "\n".join(json.dumps({"text": text}) for text in [" ", *TEXTS]))
    corpus = run(path, text_shard_bytes=text_shard_bytes)
    assert forms(corpus) == FORMS
    assert stored(corpus)[0][0][3] == ("record", "record", "NN", 2, "dobj")
    assert corpus.statistics["pipeline"]["name"] == english_pipeline


def test_text_without_a_pipeline_says_how_to_get_one(run, tmp_path):
    with pytest.raises(DctxError, match="dctx setup en_none_web_sm"):
        run(save(tmp_path, "a.txt", "Some words."), pipeline="en_none_web_sm")


def test_tokens_without_heads_are_parsed_as_they_stand(run, tmp_path, english_pipeline):
    sentences = [["They", "can't", "go", "!", "Really"], ["Cats", "sleep"]]
    rows = ["".join(f"{word}\tXX\t{word}\n" for word in sentence) for sentence in sentences]
    corpus = run(save(tmp_path, "a.vert", "".join(f"<text>\n<s>\n{each}</s>\n</text>\n" for each in rows)))
    assert forms(corpus) == [[" ".join(sentence)] for sentence in sentences]
    assert stored(corpus)[1][0][0][3:] == (2, "nsubj")


@pytest.mark.parametrize(
    "given",
    [
        list,
        iter,
        lambda texts: pd.DataFrame({"id": [1, 2, 3], "Text": [*texts, None]}),
        lambda texts: dask.bag.from_sequence(texts, npartitions=2),
        lambda texts: dask.bag.from_sequence([{"text": text} for text in texts], npartitions=2),
        lambda texts: dask.dataframe.from_pandas(pd.DataFrame({"text": texts}), npartitions=2),
    ],
    ids=["list", "iterator", "pandas", "bag", "bag of records", "dask dataframe"],
)
def test_texts_given_in_python(run, tmp_path, english_pipeline, given):
    corpus = run(given(TEXTS))
    assert forms(corpus) == FORMS
    before = shard_times(tmp_path)
    assert run(given(TEXTS)) == corpus
    assert shard_times(tmp_path) == before
    assert not (tmp_path / "workspace/spool").exists()


@pytest.mark.parametrize(
    "paths",
    [["a.txt", "my corpus/b.conllu.gz"], ["data/*"], ["s3://bucket/corpus"], ["corpus"], [Path("a b")]],
)
def test_a_list_of_paths_is_never_taken_for_text(paths):
    assert locations_or_texts(paths) == (paths, None)


def test_texts_are_never_taken_for_paths():
    texts = ["Hello", "It costs 3/4 of that.", "See http://example.org/a", "and/or", "Both of us", "a" * 5000]
    assert list(locations_or_texts(texts)[1]) == texts
    mixed = ["notes.txt", "It is a text."]
    with pytest.raises(DctxError, match="mix paths"):
        locations_or_texts(mixed)
    assert list(locations_or_texts(iter(mixed))[1]) == mixed


def test_a_docbin_keeps_its_parse_or_gets_one(run, tmp_path, english_pipeline):
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    def saved(**annotation):
        doc = Doc(Vocab(), ["Cats", "sleep", "."], **annotation)
        return save(tmp_path, "a.spacy", DocBin(docs=[doc, Doc(doc.vocab, []), doc]).to_bytes())

    parsed = saved(
        heads=[1, 1, 1], deps=["nsubj", "ROOT", "punct"], tags=["NN", "VB", "."], lemmas=list("abc")
    )
    tokens = [("Cats", "a", "NN", 2, "nsubj"), ("sleep", "b", "VB", 0, "ROOT"), (".", "c", ".", 2, "punct")]
    assert stored(run(parsed, pipeline="not_installed")) == [[tokens]] * 2
    assert forms(run(saved())) == [["Cats sleep ."]] * 2
    assert forms(run(saved(sent_starts=[True, True, False]))) == [["Cats", "sleep ."]] * 2
    with pytest.raises(DctxError, match="truncated, or is no spaCy DocBin"):
        run(save(tmp_path, "b.spacy", parsed.read_bytes()[:-20]))
