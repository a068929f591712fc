import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.special import xlogy

from dctx.nmf.kernels import arithmetic
from dctx.nmf.kernels.tiles import Tiles
from dctx.nmf.updates.factor import Factor
from dctx.runtime.arrays import zeros
from tests.nmf.problems import skewed
from tests.support import in_bfloat16

sides = st.sampled_from([1, 3, 127, 128, 129, 240, 530])


def assert_naive_numerator(matrix, rank, weight):
    own, other = (Factor.random((side,), range(matrix.shape[side]), rank, 0.5) for side in (0, 1))
    numerator = own.zero_numerator() + 1
    log_ratio_sum = arithmetic.add_numerator(
        Tiles.of(csr_array(matrix)), own.values, other.values, numerator, weight=weight, measure=True
    )
    ratios = weight * matrix / (own.values.astype(float) @ other.values.T)
    np.testing.assert_allclose(numerator, 1 + ratios @ other.values, rtol=2e-5)
    assert log_ratio_sum == pytest.approx(
        xlogy(weight * matrix, ratios).sum(), abs=1e-5 * weight * matrix.sum(dtype=float)
    )


@given(sides, sides, st.integers(1, 50), st.sampled_from([0, 0.01, 0.3, 0.6, 1]), st.sampled_from([1, 0.3]))
def test_the_numerator_equals_the_naive_one(rows, columns, rank, density, weight):
    random = np.random.default_rng(rows * columns)
    matrix = random.gamma(2, size=(rows, columns)) * (random.random((rows, columns)) < density)
    assert_naive_numerator(matrix, rank, weight)


@pytest.mark.parametrize("rank", [120, 200, 600])
@pytest.mark.parametrize("has_bfloat16", [False, True])
def test_a_large_rank_is_rounded_only_where_the_processor_has_bfloat16(rank, has_bfloat16, monkeypatch):
    """Without the instruction, the same arithmetic is done in several."""
    monkeypatch.setattr(arithmetic, "has_bfloat16", lambda: has_bfloat16)
    random = np.random.default_rng(rank)
    matrix = random.gamma(2, size=(150, 301)) * (random.random((150, 301)) < 0.2)
    if not has_bfloat16:
        assert_naive_numerator(matrix, rank, 0.3)
        return
    own, other = (Factor.random((side,), range(matrix.shape[side]), rank, 0.5) for side in (0, 1))
    arithmetic.add_numerator(
        Tiles.of(csr_array(matrix)), own.values, other.values, found := own.zero_numerator()
    )
    ratios = in_bfloat16(matrix / (in_bfloat16(own.values) @ in_bfloat16(other.values).T))
    errors = abs(found - ratios @ in_bfloat16(other.values))[:, :rank] / found[:, :rank]
    assert np.median(errors) < 1e-6
    assert errors.max() < 2e-3  # a ratio on the very edge may be rounded the other way


def test_crowded_tiles_go_dense_and_the_rest_stay_sparse():
    matrix = skewed(500, 400)
    tiles = Tiles.of(csr_array(matrix))
    assert [0, 0] in tiles.corners.tolist()
    assert 0 < np.count_nonzero(tiles.values) == np.count_nonzero(matrix) - np.count_nonzero(tiles.dense)
    assert_naive_numerator(matrix, 20, 1)


def test_factors_of_the_wrong_shape_never_reach_the_unchecked_loop():
    tiles, factor = Tiles.of(csr_array(np.eye(4))), zeros(3, 16)
    with pytest.raises(ValueError, match="do not suit"):
        arithmetic.add_numerator(tiles, factor, factor, factor)


def test_a_factor_never_sinks_to_where_products_are_denormal():
    factor = Factor.random((0,), range(4), 5, 1.0)
    least = factor.updated(factor.zero_numerator() + np.float32(1e-30), factor.sums).values[:, :5].min()
    assert least * least > np.finfo(np.float32).tiny
