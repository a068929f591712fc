import math
import shutil

import numpy as np
import pandas as pd
import pytest

import dctx
from dctx.demo import grammar
from dctx.nmf.probabilities import Factors

RECORDS = [item for item in grammar.items() if item.key == "record.n"]
MUSIC, OFFICE = RECORDS[0], RECORDS[-1]


def phrase(verb, noun):
    return f"1\t{verb}\t{verb}\tVERB\t_\t_\t0\troot\t_\t_\n2\t{noun}\t{noun}\tNOUN\t_\t_\t1\tobj\t_\t*\n"


@pytest.fixture(scope="module")
def space(demo_workspace):
    return dctx.open(demo_workspace)


@pytest.mark.parametrize("model", ["nmf-combined", "nmf-dep", "nmf-context"])
def test_context_picks_the_planted_reading(space, model):
    for item in (MUSIC, OFFICE):
        assert {word for word, _ in space.substitutes(item.conllu, 4, model=model)} == set(item.substitutes)


@pytest.mark.parametrize(("model", "mix"), [("nmf-dep", 1), ("nmf-context", 0), ("nmf-combined", 0.5)])
def test_vectors_and_scores_follow_equations_8_to_10(space, model, mix):
    counts, factors = space.counts("noun", weighted=True), Factors(space.snapshot["factors"], "noun")
    a = counts.word_feature.compute().todense().astype(np.float64)

    def given(likelihood):
        return likelihood * factors.topic / (likelihood @ factors.topic)

    topics = mix * given(factors.feature[counts.features.index("obj-1:update")])
    topics += (1 - mix) * given(factors.context[counts.context_words.index("update")])
    naive = a[counts.words.index("record")] * (factors.feature @ topics)
    query = phrase("update", "record")
    np.testing.assert_allclose(space.vector(query, model=model), naive / naive.sum(), atol=1e-6)

    cosines = dict(
        zip(counts.words, a @ naive / np.linalg.norm(a, axis=1) / np.linalg.norm(naive), strict=True)
    )
    for word, score in space.substitutes(query, model=model) + space.rank(
        query, ["song", "file"], model=model
    ):
        assert score == pytest.approx(cosines[word], abs=1e-5)


@pytest.mark.parametrize(("model", "mix"), [("nmf-dep", 1), ("nmf-context", 0), ("nmf-combined", 0.5)])
def test_equation_8_is_the_mean_over_a_context_that_pulls_two_ways(space, model, mix):
    counts, factors = space.counts("noun", weighted=True), Factors(space.snapshot["factors"], "noun")
    modifiers = [("loud", "amod"), ("catchy", "amod"), ("unheard", "amod")]
    query = phrase("update", "record") + "".join(
        f"{place}\t{word}\t{word}\tADJ\t_\t_\t2\t{label}\t_\t_\n"
        for place, (word, label) in enumerate(modifiers, 3)
    )

    def mean(likelihood, names, context):
        joint = [likelihood[names.index(each)].astype(float) * factors.topic for each in context]
        return np.mean([each / each.sum() for each in joint], axis=0)

    topics = mix * mean(factors.feature, counts.features, ["obj-1:update", "amod:loud", "amod:catchy"])
    topics += (1 - mix) * mean(factors.context, counts.context_words, ["update", "loud", "catchy"])
    naive = counts.word_feature[counts.words.index("record")].compute().todense() * (factors.feature @ topics)
    np.testing.assert_allclose(space.vector(query, model=model), naive / naive.sum(), atol=1e-6)
    assert not np.allclose(
        naive / naive.sum(), space.vector(phrase("update", "record"), model=model), atol=1e-3
    )


def test_unknown_candidates_come_last_and_keep_their_spelling(space):
    ranked = space.rank(OFFICE.conllu, ["zebra", "Song", "file"])
    assert [word for word, _ in ranked] == ["file", "Song", "zebra"]
    assert math.isnan(ranked[-1].score)


@pytest.mark.parametrize(("model", "most"), [(None, 0.7), ("fused", 0.3)])
def test_similarity_tells_readings_apart(space, model, most):
    same, other = (space.similarity(MUSIC.conllu, item.conllu, model=model) for item in (RECORDS[1], OFFICE))
    assert same > 0.9 > most > other


def test_neighbours_without_context_mix_the_readings(space):
    assert {word for word, _ in space.similar("Record", top=8)} == {*MUSIC.substitutes, *OFFICE.substitutes}


def test_an_unknown_context_keeps_the_plain_vector_and_says_so(space, caplog):
    query = phrase("frobnicate", "record")
    assert space.substitutes(query, model="nmf-combined") == space.substitutes(query, model="vector-dep")
    assert caplog.text.count("keeps its plain vector") == 1


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (phrase("play", "zebra"), {}, "'zebra' has no vector"),
        ("Nothing is marked here.", {}, "asterisks|mark"),
        (phrase("play", "record"), {"pos": "pronoun"}, "no model for the part of speech"),
        (phrase("play", "record"), {"model": "nmf-dap"}, "Did you mean 'nmf-dep'"),
        (phrase("play", "record"), {"model": "thater"}, "`models='thater'`"),
        (phrase("play", "record"), {"top": 0}, "1 or more"),
    ],
)
def test_a_question_that_cannot_be_answered_says_why(space, query, options, message):
    with pytest.raises(dctx.DctxError, match=message):
        space.substitutes(query, **options)


def test_a_batch_equals_single_answers_and_goes_on_past_bad_rows(cluster, space):
    good = [item.conllu for item in grammar.items()]
    items = pd.DataFrame({"sentence": [phrase("play", "zebra"), "unmarked", *good]}).assign(
        own=lambda t: -t.index
    )
    table = dctx.Client(cluster).contextualize(space, items, model="nmf-combined", top=3, vectors=True)
    assert table["own"].tolist() == items["own"].tolist()
    assert "zebra" in table["error"][0]
    assert table["error"].notna().tolist() == [True, True, *[False] * len(good)]
    for row in table[2:].itertuples():
        alone = space.substitutes(row.sentence, 3, model="nmf-combined")
        assert row.substitutes == [word for word, _ in alone]
        assert row.scores == pytest.approx([score for _, score in alone], abs=1e-5)
        np.testing.assert_allclose(row.vector.toarray()[0], space.vector(row.sentence), atol=1e-6)


def test_a_batch_ranks_candidates_and_warns_when_little_context_is_known(cluster, space, caplog):
    items = [{"sentence": phrase("frobnicate", "record"), "candidates": "zebra, File"}]
    [row] = dctx.Client(cluster).contextualize(space, items, model="nmf-dep").to_dict("records")
    assert (row["substitutes"], row["scores"][1]) == (["File", "zebra"], None)
    assert "plain vector" in row["note"]
    assert "share of known context features is low" in caplog.text


def test_a_copy_without_its_corpus_answers_the_same(space, demo_workspace, tmp_path):
    copy = shutil.copytree(
        demo_workspace, tmp_path / "copy", ignore=shutil.ignore_patterns("tokens", "synthetic")
    )
    assert dctx.open(copy).substitutes(MUSIC.conllu) == space.substitutes(MUSIC.conllu)
    assert dctx.open(copy).explain(MUSIC.conllu, 2).substitutes == space.explain(MUSIC.conllu, 2).substitutes


@pytest.mark.parametrize("model", ["fused", "nmf-combined"])
def test_an_explanation_accounts_for_the_answer(space, model):
    query = phrase("update", "record") + "3\t<b>\tzany\tADJ\t_\t_\t2\tamod\t_\t_\n"
    explanation = space.explain(query, 3, model=model)
    assert (explanation.used_features, explanation.ignored_features) == (["obj-1:update"], ["amod:zany"])
    assert [(each.word, each.score) for each in explanation.substitutes] == space.substitutes(
        query, 3, model=model
    )
    assert set(explanation.topics[0].words) & set(OFFICE.substitutes)
    office, music = (" ".join(vars(grammar.TOPICS[number]).values()).split() for number in (1, 0))
    assert all(shift.feature.partition(":")[2] in office for shift in explanation.raised)
    assert all(shift.feature.partition(":")[2] in music for shift in explanation.lowered)
    for each in explanation.substitutes:
        assert " update the " in each.example
        assert f"*{each.word}*" in each.example
        assert each.example in str(explanation)
    assert "&lt;b&gt;" in explanation._repr_html_()
    assert "<svg" in explanation._repr_html_()


def test_senses_find_the_two_planted_readings(space):
    senses = space.senses("record", top=2)
    assert {frozenset(sense.neighbours[:4]) for sense in senses} == {
        frozenset(item.substitutes) for item in (MUSIC, OFFICE)
    }
    assert all(0.35 < sense.share < 0.65 for sense in senses)


def test_topics_are_listed_largest_first(space):
    shares = [topic.share for topic in space.topics("verb")]
    assert shares == sorted(shares, reverse=True)
    assert sum(shares) == pytest.approx(1, abs=1e-5)
