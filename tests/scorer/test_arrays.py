"""The batched arithmetic, against loops."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, random_array

from dctx.lexicon import spaces
from dctx.lexicon.rows import FEWEST_CELLS_TO_COMPILE, products, values_at, weighted_sums
from dctx.lexicon.side_by_side import highest_sums, sums_of_rows
from dctx.models.encoder.prototypes import MOST_GROUPS, clustered
from dctx.models.evidence.opposites import SUSPECT_ABOVE, held_back
from dctx.models.latent.batch_search import products_with_rows

seeds = st.integers(0, 10_000)


@given(seeds, st.sampled_from([1, 4, FEWEST_CELLS_TO_COMPILE // 5]))
def test_the_kernels_and_their_plain_versions_equal_indexing(seed, uses):
    rng = np.random.default_rng(seed)
    table, queries, weights = (rng.random(shape, np.float32) for shape in [(9, 37), (uses, 37), (uses, 5)])
    rows, sparse = rng.integers(9, size=(uses, 5)), random_array((6, 9), density=0.3, rng=rng).tocsr()
    np.testing.assert_allclose(
        products(table, rows, queries), np.einsum("urw,uw->ur", table[rows], queries), 1e-5
    )
    np.testing.assert_allclose(
        weighted_sums(table, rows, weights), np.einsum("urw,ur->uw", table[rows], weights), 1e-5
    )
    asked, padded = rng.integers(-1, 6, uses), np.vstack([sparse.toarray(), np.zeros(9)])
    np.testing.assert_allclose(values_at(sparse, asked, rows), padded[asked[:, None], rows], 1e-6)


def test_a_costly_entry_keeps_evenly_spaced_contexts_at_a_greater_weight(monkeypatch):
    monkeypatch.setattr(spaces, "MOST_CELLS_READ", 4)
    by_entry = csr_array(np.array([[1, 0, 2, 0, 0], [0, 0, 0, 0, 0], [1, 2, 3, 4, 5]], np.float32))
    kept = spaces.sampled(by_entry, np.ones(5, int)).toarray()
    np.testing.assert_array_equal(kept, [[1, 0, 2, 0, 0], [0, 0, 0, 0, 0], [2, 0, 6, 0, 10]])


@given(seeds, st.integers(1, 200))
def test_groups_keep_every_use_and_their_mean(seed, uses):
    contexts = np.random.default_rng(seed).normal(size=(uses, 8)).astype(np.float32)
    sizes, means = clustered(contexts)
    assert sizes.sum() == uses
    assert len(sizes) <= MOST_GROUPS
    np.testing.assert_allclose(sizes @ means / uses, contexts.mean(axis=0), atol=1e-5)


def test_no_group_mixes_two_plain_senses():
    rng = np.random.default_rng(0)
    contexts = rng.normal(size=(120, 8)) + 10 * rng.choice([-1, 1], (120, 1))
    assert np.abs(clustered(contexts.astype(np.float32))[1].mean(axis=1)).min() > 9


@pytest.mark.parametrize("feature", SUSPECT_ABOVE)
def test_a_suspected_opposite_gives_up_first_place_and_no_more(feature):
    scores = np.array([[5, 2, 1, 0, np.nan], [5, 2, np.nan, np.nan, np.nan]])
    values = dict.fromkeys(SUSPECT_ABOVE, np.zeros((2, 5))) | {
        feature: 9 * np.array([[1, 0, 0, 1, 0], [1, 1, 0, 0, 0]])
    }
    changed = scores + held_back(values, scores)
    np.testing.assert_allclose(changed, [[1.9, 2, 1, 0, np.nan], scores[1]])


@given(
    st.lists(st.tuples(st.integers(1, 50), st.integers(1, 300)), min_size=1, max_size=5), st.integers(1, 50)
)
def test_products_with_each_groups_rows_equal_the_plain_ones(sizes, rank):
    random = np.random.default_rng(rank)
    table = random.random((300, rank), np.float32)
    queries = [random.random((height, rank), np.float32) for height, _ in sizes]
    rows = [np.sort(random.choice(300, width, replace=False)).astype(np.int32) for _, width in sizes]
    for found, own, wanted in zip(products_with_rows(queries, table, rows), queries, rows, strict=True):
        np.testing.assert_allclose(found, own @ table[wanted].T, rtol=1e-5)


@given(st.lists(st.integers(0, 60), max_size=40))
def test_queries_that_share_lanes_get_their_own_sums_of_rows(sizes):
    random = np.random.default_rng(sizes)
    dense = random.random((60, 25), np.float32) * (random.random((60, 25)) < 0.3)
    queries = [(random.choice(60, size, replace=False), random.random(size, np.float32)) for size in sizes]
    for found, (rows, weights) in zip(list(sums_of_rows(csr_array(dense), queries)), queries, strict=True):
        np.testing.assert_allclose(found, weights @ dense[rows], rtol=1e-5)


@given(st.lists(st.integers(0, 12), max_size=40), st.integers(1, 30))
def test_the_highest_sums_are_those_above_zero_that_a_stable_sort_puts_first(sizes, most):
    random = np.random.default_rng(sizes)
    dense = (random.integers(4, size=(60, 25)) * (random.random((60, 25)) < 0.3)).astype(np.float32)
    queries = [(random.choice(60, size, replace=False), np.ones(size, np.float32)) for size in sizes]
    found = list(highest_sums(csr_array(dense), queries, most))
    for (columns, values), (rows, weights) in zip(found, queries, strict=True):
        sums = weights @ dense[rows]
        best = [column for column in np.argsort(-sums, kind="stable")[:most] if sums[column]]
        assert (columns.tolist(), values.tolist()) == (best, sums[best].tolist())
