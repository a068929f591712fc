import numpy as np
import pytest

from dctx.nmf.settings import NmfSettings
from tests.nmf.problems import assert_same_factors, build, naive, stored, three_matrices

SCHEDULES = ["interleaved", "plain", "joint"]


@pytest.mark.parametrize("schedule", SCHEDULES)
@pytest.mark.parametrize("spread", [False, True], ids=["one worker", "all workers"])
def test_factors_equal_the_naive_ones(cluster, tmp_path, request, schedule, spread):
    if spread:
        request.getfixturevalue("spread_out")
    dense = three_matrices()
    settings = NmfSettings(rank=19, iterations=7, seed=3, schedule=schedule, checkpoint_every=3)
    factors = build(cluster, tmp_path, stored(tmp_path, dense), settings)
    assert_same_factors(factors, naive(dense, settings))
    assert factors.artifact.scratch.names() == []


@pytest.mark.parametrize("shape", [(0, 0, 5), (0, 4, 5), (6, 4, 0), (1, 1, 1)])
def test_a_part_of_speech_with_nothing_in_it_does_not_stop_the_build(cluster, tmp_path, shape):
    features, _, contexts = shape
    factors = build(cluster, tmp_path, stored(tmp_path, three_matrices(*shape)), NmfSettings(iterations=2))
    assert (len(factors.feature), len(factors.word), len(factors.context)) == shape
    assert factors.topic.sum() == pytest.approx(1)
    assert np.isfinite(factors.topics_given_contexts(range(contexts))).all()
    assert np.isfinite(factors.topics_given_features(range(features))).all()
    assert np.isfinite(factors.divergence).all()
