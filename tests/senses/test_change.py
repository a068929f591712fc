"""The demo's one planted change, and the kinds of change."""

import json
import re

import numpy as np
import pandas as pd
import pytest

import dctx
from dctx.demo import grammar
from dctx.questions.common.text import marked_sentences
from dctx.senses.change import ranking
from dctx.senses.change.strata import strata_of
from dctx.study.documents import documents_of
from tests.study.workspaces import command, studied

LATER = "year>=2005"


def test_only_the_planted_word_has_changed(space, client):
    table = client.changes(space, LATER, "year<2005", top=0)
    assert list(table.loc[table["significant"], "word"]) == ["cloud"]
    assert len(table) > 100
    assert (table["score"] - table["typical"])[1:].is_monotonic_decreasing
    assert all(row.word in row.example.lower().split("*")[1] for row in table.itertuples())
    first = table.iloc[0]
    assert (first["kind"], first["side"], first["versus_side"]) == ("sense", LATER, "year<2005")
    assert "office" in first["gained"]
    assert first["gain"] == pytest.approx(first["loss"]) == pytest.approx(0.54, abs=0.1)
    assert first["gain"] == pytest.approx(first["gained_share"] - first["gained_versus_share"])
    assert first["count"] == len(space.concordance(first["query"], cql=True, where=LATER, top=0))
    for query, where, example in (
        ("gained_query", LATER, "example"),
        ("lost_query", "year<2005", "versus_example"),
    ):
        assert first[example] in marked_sentences(
            space.concordance(first[query], cql=True, where=where, top=0)
        )
    pd.testing.assert_frame_equal(space.changes(LATER, "year<2005", top=0), table)


def test_far_down_a_ranking_the_senses_are_those_of_the_sample(space, monkeypatch):
    monkeypatch.setattr(ranking, "IN_FULL", 0)
    [row] = space.changes(LATER, pos="noun", top=1).itertuples()
    assert (row.word, row.kind, pd.isna(row.gained_query)) == ("cloud", "sense", True)
    assert "office" in row.gained


def test_the_command_says_on_which_side_a_sense_is_commoner(demo_workspace, cluster):
    options = "-w", demo_workspace, "--versus", LATER, "--scheduler", cluster.scheduler.address
    header, row, earlier, _, later, example = command("changes", "cloud", *options).splitlines()
    assert header.endswith("uses in the rest  uses in year>=2005")
    assert row.split()[-3:] == ["sense", "86", "203"]
    assert re.match(r" +the rest +more often ", earlier)
    assert re.match(r" +year>=2005 +more often .*office.* \(5\d%, against \d%\)", later)
    assert "*cloud*" in example


def test_a_control_takes_away_a_change_that_only_follows_it(space):
    documents = space.documents()
    is_chosen = np.random.default_rng(0).random(len(documents)) < np.where(
        documents["year"] < 2005, 0.15, 0.85
    )
    party = f"id={','.join(documents['id'][is_chosen])}"
    assert space.changes(party, words="cloud")["significant"].all()
    table = space.changes(party, control="year", pos="noun", top=0)
    assert "cloud" in set(table["word"])
    assert not table["significant"].any()


def test_a_control_that_leaves_nothing_to_compare_says_so(space, caplog):
    assert space.changes(LATER, control="year").empty
    assert "No year has documents on two sides" in caplog.text
    assert space.changes(LATER, control="year", words="cloud")["too_few"].all()
    with pytest.raises(dctx.DctxError, match="no field 'yaer'"):
        space.changes(LATER, control="yaer")


def test_years_with_one_document_each_are_joined_into_strata(space):
    documents = documents_of(space.snapshot)
    groups = np.full(len(documents), -1)
    groups[::20] = np.arange(30) % 2  # the first document of each year
    assert strata_of(documents, "year", groups)[::20].tolist() == [year // 8 for year in range(30)]
    assert strata_of(documents, "decade", groups)[::20].tolist() == [year // 10 for year in range(30)]
    assert set(strata_of(documents, "id", groups)) == {-1}


@pytest.fixture(scope="module")
def doctored(cluster, tmp_path_factory):
    """From 2005, a lamp is an "official lamp", a shore a "Commercial Shore", and an edge a "loud ed-ge"."""
    text = grammar.corpus(documents=300, seed=3)
    cut = text.index("# meta::year = 2005")
    later = text[cut:]
    for noun, (adjective, form) in {
        "lamp": ("official", "lamp"),
        "shore": ("Commercial", "Shore"),
        "edge": ("loud", "ed-ge"),
    }.items():
        pattern = rf"^4\t\w+\t\w+(\t.*\n5\t){noun}\t"
        later = re.sub(pattern, rf"4\t{adjective}\t{adjective.lower()}\1{form}\t", later, flags=re.MULTILINE)
    (corpus := tmp_path_factory.mktemp("doctored") / "corpus.conllu").write_text(text[:cut] + later)
    return studied(cluster, corpus, {})


def test_a_phrase_a_name_or_a_spelling_that_takes_over_is_no_change_of_sense(doctored, demo_workspace):
    table = doctored.changes(
        LATER, words=["edge", "lamp", "shore"], pos="noun", using=demo_workspace
    ).set_index("word")
    assert table[["kind", "gained"]].T.to_dict("list") == {
        "lamp": ["phrase", "official lamp"],
        "shore": ["name", "Commercial Shore"],
        "edge": ["spelling", "ed-ge"],
    }
    assert table.index[-1] == "edge"
    for row in table.itertuples():
        assert row.gained_share == pytest.approx(1)
        assert len(doctored.concordance(row.gained_query, cql=True, where=LATER, top=0)) == row.count
        assert row.gained in row.example.replace("*", "")
        assert row.gained.lower() not in row.versus_example.replace("*", "")


def test_too_few_uses_are_said_to_be_so(space, demo_workspace, cluster, caplog):
    caplog.set_level("INFO", "dctx")
    assert space.changes("year=1990", pos="adverb", top=0)["too_few"].sum() == 0
    assert "have too few uses" in caplog.text
    options = "-w", demo_workspace, "--where", "id=synthetic-1", "--scheduler", cluster.scheduler.address
    assert "too few uses" in command("changes", "cloud", *options)
    [row] = json.loads(command("changes", "cloud", "--json", *options))
    assert (row["score"], row["significant"]) == (None, False)
    with pytest.raises(dctx.DctxError, match="both sides"):
        space.changes("year>3000")


def test_a_comparison_shows_the_new_sense_arriving(space, tmp_path):
    table = space.compare("cloud", by="year", bins=2, plot=tmp_path / "cloud.svg")
    early, late = table[table["label"].str.contains("office")].to_dict("records")
    assert (early["year"], late["year"]) == ("1990..2004", "2005..2019")
    assert early["high"] < 0.2 < 0.3 < late["low"]
    assert list(table.groupby("year")["count"].sum()) == list(
        space.frequency("cloud", by="year", bins=2)["count"]
    )
    assert "archive" in late["rising_substitutes"]
    assert late["rising_collocates"] == early["falling_collocates"] != []
    assert "*cloud*" in late["example"]
    assert "office" in (tmp_path / "cloud.svg").read_text()


def test_small_groups_claim_nothing(space, demo_workspace, tmp_path):
    table = space.compare("cloud", by="id", where="year=2010", plot=tmp_path / "cloud.png")
    assert table["too_few"].all()
    assert table["side"].isna().all()
    assert "too few" in command("compare", "cloud", "--by", "year", "-w", demo_workspace)
