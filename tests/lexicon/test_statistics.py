"""The tables and the features that read them, against loops."""

import shutil
from collections import Counter, defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import dctx
from dctx.counts.batches import batches_of
from dctx.counts.store import Counts
from dctx.counts.tally import stable_hashes
from dctx.lexicon.contexts import WINDOW, Kind, context_hash, query_contexts
from dctx.lexicon.counting import FEWEST_USES
from dctx.lexicon.embedding import embed, nearest
from dctx.lexicon.entries import Entries
from dctx.lexicon.spaces import SparseSpace, Subspace
from dctx.lexicon.store import load_lexicon
from dctx.lexicon.tables import ContextCounts
from dctx.linguistics.inventory import Pos
from dctx.linguistics.languages import ENGLISH
from dctx.models.evidence import thesaurus
from dctx.models.evidence.smoothed_fit import INDEPENDENCE_SHARE, NEIGHBOUR_SHARPNESS, PRIOR_USES
from dctx.models.registry import SPECS, load_model
from dctx.query.marking import as_query
from dctx.query.parsed import parse_for
from dctx.runtime.arrays import normalised


class Token:
    """A word of the corpus, in a sentence from which the verbs' particles are gone."""

    def __init__(self, text, number, place):
        lines = text.strip().split("\n")
        lines[place] = lines[place].removesuffix("_") + "*"
        self.number, self.query = number, as_query("\n".join(lines))
        rows = [line.split("\t") for line in lines]
        self.row, self.kept = rows[place], [row for row in rows if row[7] != "compound:prt"]
        has_particle = self.row[3] == "VERB" and len(self.kept) < len(rows)
        self.entry = f"{self.row[2]} up" if has_particle else self.row[2]

    def form(self, offset):
        place = self.kept.index(self.row) + offset
        return self.kept[place][1] if 0 <= place < len(self.kept) else ""

    def nearby(self):
        content = [row for row in self.kept if row[3] in POS]
        own = content.index(self.row)
        return [(row[2],) for rank, row in enumerate(content) if 0 < abs(rank - own) <= WINDOW]

    @property
    def links(self):
        return [link for link in self.occurrence.links if link.relation != "prt"]


POS = {"NOUN": "noun", "VERB": "verb", "ADJ": "adjective", "ADV": "adverb"}
CONTEXTS = {
    Kind.DEPENDENCY: lambda token: [(link.relation, link.word) for link in token.links],
    Kind.RELATION: lambda token: [(link.relation,) for link in token.links],
    Kind.TAG: lambda token: [(token.row[4],)],
    Kind.LEFT: lambda token: [(token.form(-1),)],
    Kind.RIGHT: lambda token: [(token.form(1),)],
    Kind.FAR_LEFT: lambda token: [(token.form(-2),)],
    Kind.FAR_RIGHT: lambda token: [(token.form(2),)],
    Kind.LEFT_PAIR: lambda token: [(token.form(-2), token.form(-1))],
    Kind.OUTER_PAIR: lambda token: [(token.form(-1), token.form(1))],
    Kind.RIGHT_PAIR: lambda token: [(token.form(1), token.form(2))],
    Kind.WINDOW: Token.nearby,
}


def contrasts(tokens):
    for first, second in pairwise(tokens):
        if (first.form(-1), first.form(1), first.form(2)) == ("either", "or", second.entry):
            yield first, second


def echoes(tokens):
    latest = {}
    for token in tokens:
        for link in (link for link in token.links if link.pos != Pos.OTHER):
            earlier = latest.get(slot := (token.number // 100, link.feature))
            if earlier and earlier.number != token.number:
                yield earlier, token
            latest[slot] = token


PATTERNS = {Kind.CONTRAST: contrasts, Kind.ECHO: echoes}


@pytest.fixture(scope="module")
def tokens(counted):
    found = [
        Token(text, number, place)
        for number, text in enumerate(counted.sentences)
        for place, line in enumerate(text.split("\n"))
        if line.split("\t")[3] in POS
    ]
    for token, occurrence in zip(found, parse_for(counted.snapshot, [t.query for t in found]), strict=True):
        token.occurrence = occurrence
    return found


def tables_of(snapshot, pos, kind):
    entries = Entries(snapshot["fused"].folder, pos)
    return entries, ContextCounts.read(snapshot["fused"].folder, pos, kind, entries)


def naive_table(tokens, entries, pos, kind):
    own = [token for token in tokens if token.occurrence.pos == pos and token.entry in entries]
    if kind in PATTERNS:
        sightings = [(a, (b.entry,)) for pair in PATTERNS[kind](own) for a, b in (pair, pair[::-1])]
    else:
        sightings = [(token, context) for token in own for context in CONTEXTS[kind](token)]
    rows = defaultdict(lambda: np.zeros(len(entries)))
    for token, context in sightings:
        rows[context][entries.index[token.entry]] += 1
    return {context: row for context, row in rows.items() if kind in PATTERNS or row.sum() >= FEWEST_USES}


@pytest.mark.parametrize("pos", ["noun", "verb", "adverb"])
@pytest.mark.parametrize("kind", Kind)
def test_tables_equal_a_naive_count(counted, tokens, pos, kind):
    entries, table = tables_of(counted.snapshot, pos, kind)
    uses = Counter(token.entry for token in tokens if token.occurrence.pos == pos)
    targets = Counts(counted.snapshot["counts"], pos).words
    wanted = {word: n for word, n in uses.items() if n >= 3 or word in targets}
    assert dict(zip(entries.names, entries.counts, strict=True)) == wanted
    expected = naive_table(tokens, entries, pos, kind)
    assert table.counts.shape[0] == len(expected)
    assert expected or (kind == Kind.CONTRAST and pos != "noun")
    for context, row in expected.items():
        np.testing.assert_array_equal(
            table.counts[table.rows(context_hash(*stable_hashes(context)[:, None]))].toarray(), [row]
        )


def test_a_query_has_the_contexts_that_the_corpus_counted_whoever_has_the_particle(tokens):
    for token in tokens[:400]:
        found = query_contexts(token.occurrence, ENGLISH)
        for kind in CONTEXTS.keys() - {Kind.WINDOW}:  # a query's window is its whole sentence
            assert {*found[kind]} == {
                context_hash(*stable_hashes(each)[:, None])[0] for each in CONTEXTS[kind](token)
            }


def test_no_stored_count_depends_on_the_size_of_a_batch(counted, cluster, tmp_path):
    assert len(batches_of(counted.snapshot, 100, in_documents=False)) > 3
    workspace = shutil.copytree(counted.snapshot.root.url, tmp_path / "workspace")
    for kind in "fused", "inflections":
        shutil.rmtree(workspace / kind)
    again = dctx.Client(cluster).build(None, workspace, settings={"counts.batch_tokens": 10**6}).snapshot
    for name in counted.snapshot["fused"].manifest["files"]:
        assert again["fused"].folder.read_table(name) == counted.snapshot["fused"].folder.read_table(name)

    def forms(snapshot):
        rows = snapshot["inflections"].folder.read_table("forms.parquet").to_pylist()
        return [(dict(zip(row.pop("cues"), row.pop("counts"), strict=True)), row) for row in rows]

    assert forms(again) == forms(counted.snapshot)


def test_dependency_fit_is_pmi_smoothed_by_neighbours(counted, tokens):
    model = load_model(counted.snapshot, SPECS["fused"], "noun")
    entries, embedding = model.lexicon.entries, model.lexicon.embedding
    table = naive_table(tokens, entries, "noun", Kind.DEPENDENCY)

    def pmi(row, entry):
        near, shares = embedding.neighbours[entry], entries.shares
        votes = (
            np.exp(NEIGHBOUR_SHARPNESS * embedding.cosines[entry]) * entries.counts[near].clip(0, 500) ** 0.5
        )
        ratio = np.average(row[near] / shares[near] / row.sum(), weights=votes)
        guess = INDEPENDENCE_SHARE + (1 - INDEPENDENCE_SHARE) * ratio
        return np.log((row[entry] + PRIOR_USES) / (row.sum() * shares[entry] + PRIOR_USES / guess))

    for token in [each for each in counted.queries if each.pos == "noun"]:
        rows = [table[context] for context in set(CONTEXTS[Kind.DEPENDENCY](token)) & table.keys()]
        sums = [sum(-np.log1p(np.exp(-pmi(row, entry))) for row in rows) for entry in range(len(entries))]
        found = model.features([token], [entries.names])[0]["dependency fit"]
        np.testing.assert_allclose(found, np.divide(sums, max(1, len(rows)) ** 0.5), rtol=1e-3, atol=1e-4)


def test_a_table_past_its_bound_loses_its_lowest_counts_and_keeps_its_totals(
    cluster, demo_workspace, tmp_path
):
    workspace = shutil.copytree(demo_workspace, tmp_path / "workspace")
    space = dctx.Client(cluster).build(None, workspace, settings={"models.fused.cells": 1000})
    _, whole = tables_of(dctx.open(demo_workspace).snapshot, "noun", Kind.WINDOW)
    _, cut = tables_of(space.snapshot, "noun", Kind.WINDOW)
    kept = whole.counts.toarray() * (whole.counts.toarray() >= cut.floor)
    assert cut.counts.nnz <= 1000 < np.count_nonzero(whole.counts.data >= cut.floor - 1)
    np.testing.assert_array_equal(cut.counts.toarray(), kept[kept.any(axis=1)])
    np.testing.assert_array_equal(cut.totals, whole.totals[kept.any(axis=1)])


def test_a_lost_table_is_rebuilt_the_same(cluster, demo_workspace, tmp_path):
    workspace = shutil.copytree(demo_workspace, tmp_path / "workspace")
    [lost] = Path(workspace).glob("fused/*/noun/left-cells.parquet")
    content = lost.read_bytes()
    lost.write_bytes(content[:50])
    dctx.Client(cluster).build(None, workspace)
    assert lost.read_bytes() == content


def random_blocks(seed, columns=12):
    rng = np.random.default_rng(seed)
    dense = [rng.random((rows, columns), np.float32) for rows in (20, 9)]
    return [block * (block > 0.5) for block in dense]


@pytest.mark.parametrize("subspace", Subspace)
def test_sparse_cosines_equal_dense_ones(counted, subspace):
    lexicon = load_lexicon(counted.snapshot, "noun")
    tables = [lexicon.table(kind) for kind in subspace.dimensions.value]
    pmi = np.vstack([table.positive_pmi(lexicon.entries).toarray() for table in tables])
    totals = np.concatenate([table.totals for table in tables])
    columns = normalised(pmi[(subspace.least <= totals) & (totals < subspace.below)].T)
    found = [SparseSpace(lexicon, subspace).cosines(entry) for entry in range(len(columns))]
    np.testing.assert_allclose(found, columns @ columns.T, atol=1e-5)
    together = SparseSpace(lexicon, subspace).cosines_of_many(np.arange(len(columns)))
    np.testing.assert_allclose(together, found, atol=1e-6)


def test_neighbourhoods_are_the_same_whether_found_together_or_alone(counted, monkeypatch):
    lexicon, found = load_lexicon(counted.snapshot, "noun"), []
    for at_once in 1_000, 4:
        monkeypatch.setattr(thesaurus, "TARGETS_AT_ONCE", at_once)
        found.append(thesaurus._stacked(list(thesaurus._neighbourhoods(lexicon, np.arange(10), 5))))
    np.testing.assert_allclose(found[0].best_cosines, found[1].best_cosines, atol=1e-5)
    np.testing.assert_allclose(*(np.sort(each.sparse_cosines) for each in found), atol=1e-5)


def test_the_fillers_are_those_that_the_contexts_attract_less_the_target(counted):
    model = load_model(counted.snapshot, SPECS["fused"], "noun")
    entries, vectors, table = (
        model.lexicon.entries,
        model.lexicon.embedding.vectors,
        model.lexicon.table(Kind.DEPENDENCY),
    )
    uses = [each for each in counted.queries if each.pos == "noun"]
    for use, found in zip(uses, model.features(uses, [entries.names] * len(uses)), strict=True):
        rows = [row for row in table.rows(query_contexts(use, ENGLISH)[Kind.DEPENDENCY]) if row >= 0]
        pmi = np.log(np.maximum(table.counts[rows].toarray() / entries.shares / table.totals[rows, None], 1))
        pmi[:, entries.index[use.word]] = 0
        centroid = normalised(pmi * entries.reliability @ vectors).sum(axis=0) / max(1, len(rows)) ** 0.5
        np.testing.assert_allclose(found["usual fillers"], vectors @ centroid, atol=1e-4)


@given(st.integers(0, 1000))
def test_the_embedding_equals_an_exact_svd_at_full_rank(seed):
    blocks = random_blocks(seed)
    _, values, directions = np.linalg.svd(np.vstack(blocks), full_matrices=False)
    exact = directions.T * np.sqrt(values)
    exact /= np.linalg.norm(exact, axis=1, keepdims=True)
    vectors = embed(list(map(csr_array, blocks)), np.ones(12), rank=12)
    np.testing.assert_allclose(vectors @ vectors.T, exact @ exact.T, atol=1e-3)

    neighbours, cosines = nearest(vectors, among=8, wanted=3)
    for row, every in enumerate(vectors @ vectors.T):
        assert cosines[row] == pytest.approx(
            sorted(every[other] for other in range(8) if other != row)[::-1][:3], abs=1e-5
        )
        assert cosines[row] == pytest.approx(every[neighbours[row]], abs=1e-5)
