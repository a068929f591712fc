"""The default model, as users meet it."""

import json

import numpy as np
import pytest

import dctx
from dctx.demo import grammar
from dctx.lexicon.contexts import Kind, query_contexts
from dctx.models.registry import load_model, spec_named
from dctx.query.parsed import parse_each
from tests.support import dctx_command

ITEMS = list(grammar.items())
RECORDS = [item for item in ITEMS if item.key == "record.n"]
MUSIC, MORE_MUSIC, PAPER = (RECORDS[place].conllu for place in (0, 1, -1))


@pytest.fixture(scope="module")
def space(demo_workspace):
    return dctx.open(demo_workspace)


@pytest.fixture(scope="module")
def nouns(space):
    uses = parse_each(space.snapshot, [item.conllu for item in ITEMS if item.key.endswith(".n")])
    return load_model(space.snapshot, spec_named("contextual"), "noun"), uses


def test_it_is_the_default_and_follows_every_planted_reading(space):
    assert space.substitutes(MUSIC) == space.substitutes(MUSIC, model="contextual")
    for item in ITEMS:
        assert space.substitutes(item.conllu, 1)[0].word in item.substitutes


def test_counted_features_equal_loops_over_the_tables(nouns):
    model, [use, *_] = nouns
    words, table = ["song", "file", "shore"], model.lexicon.table(Kind.DEPENDENCY)
    rows, values = model.lexicon.entries.rows(words), model.features([use], [words])[0]
    features = table.rows(query_contexts(use, model.lexicon.language)[Kind.DEPENDENCY])
    pmi = [
        [
            np.log((table.counts[f, row] + 0.5) / (table.totals[f] * model.lexicon.entries.shares[row] + 0.5))
            for f in features[features >= 0]
        ]
        for row in rows
    ]
    np.testing.assert_allclose(values["dependency fit"], np.sum(pmi, axis=1) / len(use.links) ** 0.5, 1e-4)
    columns = table.positive_pmi(model.lexicon.entries).toarray().T
    columns /= np.linalg.norm(columns, axis=1, keepdims=True)
    np.testing.assert_allclose(
        values["shared dependencies"], columns[rows] @ columns[model.lexicon.entries.index[use.word]], 1e-4
    )


def test_vectors_are_unit_rows_that_group_by_reading(space):
    vectors = space.embed([item.conllu for item in ITEMS])
    assert (vectors.dtype, len(vectors)) == (np.float32, len(ITEMS))
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-5)
    cosines = vectors @ vectors.T - 2 * np.eye(len(ITEMS))
    assert [ITEMS[nearest].substitutes for nearest in cosines.argmax(axis=1)] == [
        item.substitutes for item in ITEMS
    ]
    assert space.embed([]).shape == (0, vectors.shape[1])


def test_an_unknown_word_gets_a_vector_from_its_sentence(space):
    unknown, music, paper = space.embed([MUSIC, MORE_MUSIC, PAPER], lemma=["blorp", None, None])
    assert unknown @ music > unknown @ paper + 0.2


def test_similarity_takes_pairs_and_gives_chances(space):
    first, same, other = space.embed([MUSIC, MORE_MUSIC, PAPER])
    cosines = space.similarity([(MUSIC, MORE_MUSIC), (MUSIC, PAPER)])
    np.testing.assert_allclose(cosines, [first @ same, first @ other], atol=1e-5)
    assert space.similarity(MUSIC, PAPER) == pytest.approx(cosines[1], abs=1e-5)
    chances = space.similarity([MUSIC, MUSIC], [MORE_MUSIC, PAPER], probability=True)
    assert 1 > chances[0] > chances[1] > 0


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda space: space.embed([MUSIC, "No mark."]), "Sentence 1, counted from 0"),
        (lambda space: space.embed([MUSIC], pos=["noun", "noun"]), "1 sentences, but `pos` has 2"),
        (lambda space: space.embed([MUSIC], model="fused"), "no dense vectors"),
        (lambda space: space.similarity(MUSIC, PAPER, model="nmf-dep", probability=True), "no dense vectors"),
        (lambda space: space.substitutes(MUSIC, model="hybrid"), "does not hold hybrid"),
    ],
    ids=["sentence", "lengths", "model", "probability", "unbuilt"],
)
def test_mistakes_are_named(space, ask, message):
    with pytest.raises(dctx.DctxError, match=message):
        ask(space)


def test_explain_names_the_deciding_words_and_the_closest_uses(space, demo_workspace, english_pipeline):
    sentence = "A singer played the *record*."
    found = json.loads(dctx_command("explain", "-w", demo_workspace, "--json", sentence).stdout)
    moved = found["substitutes"][0]["moved_by"]
    assert (found["model"], max(moved, key=moved.get) in ("singer", "played")) == ("contextual", True)
    assert max(moved.values()) > 0
    answers = [space.substitutes(use, 1, pos="noun")[0].word for use in found["closest"]]
    assert len(answers) == 3
    assert set(answers) <= set(RECORDS[0].substitutes)
