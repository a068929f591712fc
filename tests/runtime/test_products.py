"""The small matrix products, against NumPy's."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dctx.runtime.products import Weights, rounded_product
from tests.support import in_bfloat16


def matrices(rows, depth, width):
    rng = np.random.default_rng([rows, depth, width])
    return rng.standard_normal((rows, depth), np.float32), rng.standard_normal((depth, width), np.float32)


@given(st.integers(0, 20), st.integers(1, 70), st.sampled_from([1, 32, 50, 96]), st.sampled_from("CF"))
def test_weights_multiply_any_number_of_rows(rows, depth, width, order):
    left, right = matrices(rows, depth, width)
    out = np.zeros((rows + 8, width), np.float32)
    Weights(np.asarray(right, order=order)).applied_to(left, out[:rows])
    np.testing.assert_allclose(out[:rows], left @ right, atol=1e-4)
    assert not out[rows:].any()


@given(st.tuples(*[st.sampled_from([32, 64, 160])] * 3), st.sampled_from("CF"), st.sampled_from("CF"))
def test_a_rounded_product_is_that_of_the_rounded_matrices(sizes, left_order, right_order):
    left, right = matrices(*sizes)
    found = rounded_product(np.asarray(left, order=left_order), np.asarray(right, order=right_order))
    np.testing.assert_allclose(found, in_bfloat16(left) @ in_bfloat16(right), atol=1e-4)
