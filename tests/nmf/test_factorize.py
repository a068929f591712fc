import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
import scipy.sparse
import sparse
from scipy.special import kl_div
from sklearn.decomposition import non_negative_factorization

from dctx.errors import DctxError
from dctx.nmf import factorize
from dctx.nmf.cluster import chunked
from tests.nmf.problems import skewed

SHAPES = pytest.mark.parametrize("shape", [(150, 420), (420, 150)], ids=["wide", "tall"])


def start_for(shape, rank):
    random = np.random.default_rng(5)
    return random.random((shape[0], rank)), random.random((rank, shape[1]))


def assert_same_fit(one, other):
    np.testing.assert_allclose(one.divergence, other.divergence, rtol=1e-5)
    np.testing.assert_allclose(one.W, other.W, rtol=2e-3, atol=1e-6)
    np.testing.assert_allclose(one.H, other.H, rtol=2e-3, atol=1e-6)


@SHAPES
@pytest.mark.filterwarnings("ignore:Maximum number of iterations")
def test_it_follows_scikit_learn_from_the_same_start(shape):
    matrix, (w, h) = skewed(*shape).astype(float), start_for(shape, 20)
    fit = factorize(scipy.sparse.csr_matrix(matrix), rank=20, iterations=30, init=(w, h))
    assert np.array_equal(w, start_for(shape, 20)[0])
    assert len(fit.divergence) == 30
    for iterations in 1, 2, 30:
        their_w, their_h, _ = non_negative_factorization(
            matrix,
            w.copy(),
            h.copy(),
            20,
            init="custom",
            solver="mu",
            beta_loss=1,
            tol=0,
            max_iter=iterations,
        )
        assert fit.divergence[iterations - 1] == pytest.approx(
            kl_div(matrix, their_w @ their_h).sum(), rel=1e-5
        )
    np.testing.assert_allclose(fit.W, their_w, rtol=2e-3, atol=1e-6)
    np.testing.assert_allclose(fit.H, their_h, rtol=2e-3, atol=1e-6)


@SHAPES
def test_extrapolation_gets_further_and_reports_the_true_final_divergence(shape):
    matrix = skewed(*shape)
    plain, fast = (factorize(matrix, 20, 60, extrapolate=choice) for choice in (False, True))
    assert (np.diff(plain.divergence) < 0).all()
    assert fast.divergence[-1] < plain.divergence[-1]
    assert factorize(matrix, 20, 30, extrapolate=True).divergence[-1] < plain.divergence[-1]
    assert fast.divergence[-1] == pytest.approx(kl_div(matrix, fast.W @ fast.H).sum(dtype=float), rel=1e-5)


@pytest.mark.parametrize("rank", [1, 3])
def test_extrapolation_settles_where_a_plain_step_is_nearly_exact(rank):
    """There a step that is too long swings from side to side."""
    counts = np.random.default_rng(0).poisson(5, (60, 60))
    matrix = counts * np.kron(np.eye(rank), np.ones((60 // rank, 60 // rank)))
    plain, fast = (factorize(matrix, rank, 200, extrapolate=choice).divergence for choice in (False, True))
    assert fast[-1] == pytest.approx(plain[-1], rel=1e-3)


def test_the_seed_decides_the_result():
    first, again, other = (factorize(skewed(40, 60), 5, 3, seed) for seed in (1, 1, 2))
    assert np.array_equal(first.H, again.H)
    assert not np.allclose(first.H, other.H)


@pytest.mark.parametrize("scale", [1e-30, 1e-7, 1e12, 1e30])
def test_the_unit_of_the_values_does_not_matter(scale):
    matrix = skewed(40, 60).astype(float)
    fit, scaled = factorize(matrix, 5, 10), factorize(matrix * scale, 5, 10)
    np.testing.assert_allclose(scaled.divergence / scale, fit.divergence, rtol=1e-4)
    np.testing.assert_allclose(scaled.W.astype(float) @ scaled.H / scale, fit.W @ fit.H, rtol=1e-3)


def test_empty_rows_and_zeros_of_the_start_stay_zero():
    w, h = start_for((40, 60), 5)
    w[0, 1] = w[2] = h[3] = 0
    fit = factorize(skewed(40, 60), 5, 10, init=(w, h))
    assert not np.r_[fit.W[0, 1], fit.W[2], fit.H[3], fit.W[-1], fit.H[:, -1]].any()
    assert np.isfinite(fit.W).all()
    assert np.isfinite(fit.H).all()


def with_duplicates_and_stored_zeros(matrix):
    height, width = matrix.shape
    columns = np.tile(np.arange(width)[::-1], 2 * height)
    values = np.hstack([matrix[:, ::-1] / 2] * 2).ravel()
    return scipy.sparse.csr_array((values, columns, np.arange(height + 1) * 2 * width))


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.float16,
        np.uint8,
        np.asfortranarray,
        scipy.sparse.csc_matrix,
        scipy.sparse.lil_array,
        sparse.COO,
        sparse.GCXS,
        with_duplicates_and_stored_zeros,
    ],
)
def test_every_form_of_a_matrix_gives_the_same_fit(form):
    matrix = skewed(30, 20).round()
    assert_same_fit(factorize(form(matrix), 4, 3), factorize(matrix, 4, 3))


@SHAPES
@pytest.mark.usefixtures("spread_out")
@pytest.mark.parametrize(
    ("chunks", "form", "options"),
    [
        (-1, sparse.COO, {}),
        ((97, 111), sparse.COO, {"extrapolate": True}),
        ((140, -1), scipy.sparse.csr_matrix, {"init": True}),
        ((-1, 100), np.asarray, {}),
    ],
)
def test_a_dask_array_gives_the_same_fit_however_chunked(cluster, monkeypatch, shape, chunks, form, options):
    monkeypatch.setattr(chunked, "CHECKPOINT_EVERY", 3)
    matrix = skewed(*shape)
    options = {"init": start_for(shape, 20)} if "init" in options else options
    with cluster.as_current():
        fit = factorize(da.from_array(matrix, chunks).map_blocks(form), 20, 5, **options)
    assert_same_fit(fit, factorize(matrix, 20, 5, **options))


def test_a_dask_array_needs_no_client():
    matrix = skewed(30, 20)
    assert_same_fit(factorize(da.from_array(matrix, 10), 4, 3), factorize(matrix, 4, 3))


def test_a_bad_chunk_is_reported_from_the_cluster(cluster):
    with cluster.as_current(), pytest.raises(DctxError, match="negative"):
        factorize(da.from_array(-skewed(30, 20), 10), 4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"matrix": [[1, -2]]}, "negative values, down to -2"),
        ({"matrix": [[1, np.nan]]}, "NaN or infinity"),
        ({"matrix": [[0, 0]]}, "only zeros"),
        ({"matrix": [1, 2]}, r"shape \(2,\)"),
        ({"matrix": np.ones((0, 3))}, r"shape \(0, 3\)"),
        ({"matrix": "counts.npz"}, "real numbers"),
        ({"matrix": sparse.full((2, 2), 1.0)}, "fill value 1"),
        ({"matrix": da.ones((4, 2))[da.ones(4) > 0]}, "compute_chunk_sizes"),
        ({"rank": 0}, "rank is 0"),
        ({"iterations": 2.5}, "iterations is 2.5"),
        ({"seed": -1}, "seed is -1"),
        ({"init": "nndsvd"}, "pair of dense arrays"),
        ({"init": (np.ones((2, 1)), np.ones((1, 3)))}, r"must be \(2, 2\) and \(2, 3\)"),
        ({"init": (np.ones((2, 2)), -np.ones((2, 3)))}, "H of init holds negative"),
        ({"init": (np.zeros((2, 2)), np.ones((2, 3)))}, "W of init holds only zeros"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(DctxError, match=message):
        factorize(**{"matrix": np.ones((2, 3)), "rank": 2, **arguments})


def test_settings_and_factors_load_neither_numba_nor_dask():
    program = (
        "import sys, dctx.nmf.settings, dctx.nmf.probabilities\nassert not {'numba', 'dask'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@SHAPES
def test_a_start_from_the_heaviest_is_ahead_and_the_same_on_a_cluster(cluster, shape):
    random = np.random.default_rng(0)
    rows, columns = (random.gamma(0.05, size=(size, 30)) for size in shape)  # sparse topics, as words have
    matrix = random.poisson(20 * rows @ columns.T).astype("f4")
    seeded = factorize(matrix, 40, 10, init="heaviest")
    assert seeded.divergence[-1] < factorize(matrix, 40, 10).divergence[-1]
    assert seeded.divergence[-1] == pytest.approx(kl_div(matrix, seeded.W @ seeded.H).sum(), rel=1e-4)
    with cluster.as_current():
        assert_same_fit(factorize(da.from_array(matrix, chunks=100), 40, 10, init="heaviest"), seeded)


def test_more_topics_than_rows_to_seed_them():
    assert factorize(np.diag([1.0, 2, 0]), 5, 30, init="heaviest").divergence[-1] == pytest.approx(
        0, abs=1e-3
    )
