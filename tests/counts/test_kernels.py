from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.sparse import csr_array

from dctx.counts.cooccurrence import _Sums
from dctx.counts.kernels import add_windows, arrays_of, compress, look_up, totals_of
from dctx.counts.tally import _distinct
from dctx.counts.weighting import positive_pmi, smoothed

pairs = st.lists(st.tuples(st.integers(-1, 4), st.integers(0, 6)), max_size=60)
matrices = arrays(np.int64, (5, 7), elements=st.integers(0, 4))


def columns_of(listed):
    return np.array(listed, np.int32).reshape(-1, 2).T.copy()


@given(pairs)
def test_pairs_are_counted_like_a_counter(listed):
    counted = {
        (word, other): count for word, other, count in zip(*_distinct(*columns_of(listed)), strict=True)
    }
    assert counted == Counter(pair for pair in listed if pair[0] >= 0)


@given(matrices, st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 6)), max_size=40))
def test_looking_up_gives_the_stored_value_or_minus_one(dense, queries):
    table = csr_array(dense.astype(np.int32))
    found = look_up((table.data, table.indices, table.indptr), 7, *columns_of(queries))
    assert found.tolist() == [(min(query) >= 0 and dense[query]) or -1 for query in queries]


@given(matrices)
def test_compressing_matches_scipy(dense):
    compressed = csr_array(compress(dense), dense.shape)
    assert compressed.nnz == np.count_nonzero(dense)
    assert np.array_equal(compressed.toarray(), dense)


def test_counts_go_on_past_the_limits_of_float32_and_int32():
    counts = np.array([[2**24, 2**31 - 1]], np.int64)
    first = np.zeros(1, np.int32)
    add_windows(counts, first, first, np.array([0, 2], np.uint32), np.array([0, 1], np.uint16))
    assert counts.tolist() == [[2**24 + 1, 2**31]]


@pytest.mark.parametrize("power", [1.0, 0.75])
@given(dense=matrices.filter(np.any))
def test_positive_pmi_follows_its_formula(dense, power):
    rows, columns = dense.sum(axis=1), dense.sum(axis=0)
    expected = np.outer(rows, columns**power / (columns**power).sum())
    with np.errstate(all="ignore"):
        naive = np.nan_to_num(np.log(dense / expected)).clip(0)
    weighted = positive_pmi(csr_array(dense), rows, smoothed(columns, power))
    np.testing.assert_allclose(weighted.toarray(), naive, atol=1e-6)
    assert (weighted.data > 0).all()


@given(matrices)
def test_totals_are_the_sums_of_rows_and_columns(dense):
    rows, columns = totals_of(arrays_of(csr_array(dense)), dense.shape[1])
    assert (rows.tolist(), columns.tolist()) == (dense.sum(axis=1).tolist(), dense.sum(axis=0).tolist())


@pytest.mark.parametrize("bits", [16, 32])
def test_a_cell_goes_past_so_many_bits(bits):
    sums, size = _Sums(1, 1), 100
    batch = np.zeros(size, np.int32), np.zeros(size, np.int32), np.array([0, size], np.uint32)
    sums.add(*batch, np.zeros(size, np.uint16))
    assert sums.cells.dtype == np.uint16
    # As if many such batches had gone before.
    sums.cells, sums._row_totals[:] = np.full((1, 1), 2**bits - 1, f"uint{bits}"), 2**bits - 1
    sums.add(*batch, np.zeros(size, np.uint16))
    assert sums.cells.item() == 2**bits - 1 + size**2
