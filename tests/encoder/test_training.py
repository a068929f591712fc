"""The encoder as a stage: what it is shown, its budget, its seed and its checkpoints."""

import shutil
from collections import Counter

import numpy as np
import pytest

import dctx
from dctx.counts.batches import batches_of
from dctx.counts.tally import stable_hashes
from dctx.lexicon.contexts import text_of_queries
from dctx.linguistics.languages import ENGLISH
from dctx.models.encoder import examples, plan
from dctx.models.encoder.examples import Sampler, some_batches, uses_in
from dctx.models.encoder.features import EDGE, FORMS, LINKS, TOPIC, UNKNOWN, FeatureReader
from dctx.models.encoder.plan import TrainingPlan
from dctx.models.encoder.store import load_vocabulary, trained_network
from dctx.models.settings import EncoderSettings
from dctx.query.parsed import parse_each
from dctx.runtime import progress
from tests.lexicon.conftest import SETTINGS, corpus


def in_replicas(patch):
    patch.setattr(plan, "EXAMPLES_FOR_A_REPLICA", 100)
    patch.setattr(plan, "FEWEST_ROUNDS", 4)


@pytest.fixture(scope="module")
def snapshot(cluster, tmp_path_factory):
    folder = tmp_path_factory.mktemp("encoder")
    (folder / "corpus.conllu").write_text(corpus(), encoding="utf-8")
    settings = {**SETTINGS, "counts.parts_of_speech": "verb", "counts.min_word_count": 1}
    with pytest.MonkeyPatch.context() as patch:
        in_replicas(patch)
        return (
            dctx.Client(cluster).build(folder / "corpus.conllu", folder / "work", settings=settings).snapshot
        )


def marked(sentence, place):
    lines = sentence.split("\n")
    lines[place] = lines[place].removesuffix("_") + "*"
    return "\n".join(lines)


def features_of(snapshot, sentences):
    text, slots = text_of_queries(parse_each(snapshot, sentences), ENGLISH)
    return FeatureReader(load_vocabulary(snapshot), text).features(slots, "verb")


def test_a_query_gives_the_features_that_training_drew(snapshot):
    draw = Sampler(snapshot, snapshot["encoder"], np.ones_like, seed=0, starts=(0,))
    drawn, _ = uses_in(table for batch in batches_of(snapshot) for table in draw(batch))
    asked = features_of(snapshot, [marked(sentence, 3) for sentence in corpus().strip().split("\n\n")])
    assert Counter(map(bytes, drawn)) == Counter(map(bytes, asked))


def test_the_features_are_the_words_around_the_target_and_never_itself(snapshot):
    rows = [
        ("the", "DET", 2, "det"),
        ("horse", "NOUN", 3, "nsubj"),
        ("{0}", "VERB", 0, "root"),
        ("hay", "NOUN", 3, "obj"),
    ]
    sentence = "".join(
        f"{n}\t{w}\t{w}\t{tag}\t_\t_\t{head}\t{label}\t_\t_\n"
        for n, (w, tag, head, label) in enumerate(rows, 1)
    )
    one, other = features_of(snapshot, [marked(sentence.format(verb), 2) for verb in ("run", "see")])
    the, horse, hay = load_vocabulary(snapshot).rows_of(stable_hashes(["the", "horse", "hay"]), UNKNOWN)
    assert list(one) == list(other)
    assert list(one[FORMS]) == [horse, hay, the, *[EDGE] * 5]
    assert {*one[LINKS]} == {*one[TOPIC]} == {0, horse, hay}


@pytest.mark.parametrize(("in_a_pass", "passes"), [(1e5, 4), (2.5e6, 3), (1e7, 2), (6e7, 0.5)])
def test_a_larger_corpus_gets_fewer_passes_unless_they_are_set(in_a_pass, passes):
    assert plan.passes_for(EncoderSettings(), in_a_pass) == passes
    assert plan.passes_for(EncoderSettings(passes=0.25), in_a_pass) == 0.25


@pytest.mark.parametrize("uses", [1e5, 1e7, 1e9])
def test_the_rounds_add_up_to_the_budget_or_the_passes(uses):
    counts, settings = (
        np.ceil(uses / 10 / np.arange(1, 10_000)),
        EncoderSettings(examples=5_000_000, passes=4),
    )
    planned = TrainingPlan.of(settings, counts, 1)
    assert counts @ planned.showings(counts) == pytest.approx(
        min(settings.examples, settings.passes * counts @ plan.subsampling(counts))
    )
    partitions = [each for number in range(planned.rounds) for each in planned.partitions_of(number)]
    assert partitions == list(range(len(planned.starts)))
    assert (np.diff(planned.starts, append=1) > 0).all()


def test_each_partition_gets_its_share_of_the_copies(snapshot):
    def drawn(times, starts):
        draw = Sampler(snapshot, snapshot["encoder"], lambda counts: np.full(len(counts), times), 0, starts)
        return np.bincount(np.concatenate([draw(batch)[0]["key"] for batch in batches_of(snapshot)]))

    [uses] = drawn(1, (0,))
    assert drawn(2.5, (0, 0.2)) == pytest.approx([0.5 * uses, 2 * uses], rel=0.1)


def test_batches_beyond_the_budget_stay_unread(snapshot, monkeypatch):
    monkeypatch.setattr(examples, "TOKENS_IN_A_BATCH", 1)
    batches, share = some_batches(snapshot, 1_000)
    tokens = sum(batch.tokens for batch in batches)
    assert 1_000 <= tokens == round(share * snapshot["corpus"].statistics["tokens"])
    assert share < 0.5


def test_an_interrupted_training_goes_on_to_the_same_network(snapshot, cluster, tmp_path, monkeypatch):
    workspace, client = shutil.copytree(snapshot.root.url, tmp_path / "w"), dctx.Client(cluster)
    for kind in "encoder", "tables":
        shutil.rmtree(workspace / kind)

    def interrupt(label, share):
        if label == "Training the encoder" and share > 0.5:
            raise KeyboardInterrupt

    in_replicas(monkeypatch)
    with monkeypatch.context() as patch:
        patch.setattr(progress, "watchers", [interrupt])
        with pytest.raises(KeyboardInterrupt):
            client.build(None, workspace)
    assert 5 < len(list(workspace.glob("encoder/*/scratch/changes/*.parquet"))) <= 9
    resumed = client.build(None, workspace, settings={"counts.batch_tokens": 10**6}).snapshot
    assert all(map(np.array_equal, trained_network(resumed), trained_network(snapshot)))

    reseeded = client.build(None, workspace, settings={"models.encoder.seed": 1}).snapshot
    assert not np.array_equal(trained_network(reseeded).entries, trained_network(snapshot).entries)
