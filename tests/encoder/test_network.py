"""The network and its descent, against loops and finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from dctx.models.encoder import descent
from dctx.models.encoder.descent import Descent
from dctx.models.encoder.features import FEATURE_TYPE, LINKS, RELATIONS, TOPIC, InputVocabulary
from dctx.models.encoder.gradients import gradients_of
from dctx.models.encoder.network import Network
from dctx.models.encoder.replicas import Replica

VOCABULARY, ENTRIES, WIDTH = InputVocabulary(np.arange(90), np.arange(3)), 70, 8


def problem(seed, uses=6):
    rng = np.random.default_rng(seed)
    network = Network.random(VOCABULARY, ENTRIES, WIDTH, seed)
    network.entries[:] = rng.normal(0, 1, network.entries.shape)
    network.words[:] *= 5
    features = rng.integers(VOCABULARY.rows, size=(uses, RELATIONS.stop)) * (
        rng.random((uses, RELATIONS.stop)) < 0.6
    )
    features[:, RELATIONS] = rng.integers(TOPIC.stop, VOCABULARY.gates, features[:, RELATIONS].shape)
    return network, features.astype(FEATURE_TYPE), rng.integers(ENTRIES, size=uses, dtype=np.int32)


def naive_context(network, use):
    gates = [*range(LINKS.start), *use[RELATIONS], *range(TOPIC.start, TOPIC.stop)]
    gated = [
        network.words[word] * network.gates[gate] * (word > 0) for word, gate in zip(use, gates, strict=False)
    ]
    near, far = sum(gated[: TOPIC.start]), sum(gated[TOPIC]) * 1.5 / np.sqrt(1 + np.count_nonzero(use[TOPIC]))
    return near + far + np.maximum(np.concatenate([near, far]) @ network.inner, 0) @ network.outer


def naive_loss(network, features, entries):
    scores = np.array([network.entries[entries] @ naive_context(network, use) for use in features])
    return -np.trace(log_softmax(scores, axis=1))


def slope(network, part, direction, *batch):
    def moved(by):
        arrays = {name: array.astype(np.float64) for name, array in network._asdict().items()}
        return naive_loss(Network(**arrays | {part: arrays[part] + by * direction}), *batch)

    return (moved(1e-6) - moved(-1e-6)) / 2e-6


@given(st.integers(0, 10**6))
def test_contexts_and_loss_equal_the_loops(seed):
    network, features, entries = problem(seed)
    np.testing.assert_allclose(
        network.encode(features), [naive_context(network, use) for use in features], atol=1e-4
    )
    np.testing.assert_allclose(network.encode(features[:1]), [naive_context(network, features[0])], atol=1e-4)
    assert gradients_of(network, features, entries).loss == pytest.approx(
        naive_loss(network, features, entries), 1e-4
    )


@pytest.mark.parametrize("part", ["inner", "outer"])
def test_dense_gradients_are_the_slopes_of_the_loss(part):
    network, *batch = problem(1)
    gradient = getattr(gradients_of(network, *batch), part)
    direction = np.random.default_rng(0).normal(size=gradient.shape)
    assert (gradient * direction).sum() == pytest.approx(slope(network, part, direction, *batch), 1e-3)


@pytest.mark.parametrize(("part", "rate"), [("words", descent.WORD_RATE), ("entries", descent.ENTRY_RATE)])
def test_rows_move_down_the_slope(part, rate):
    """With such large sums of squares, Adagrad is plain descent at a hundredth of its rate."""
    network, *batch = problem(2)
    replica = Replica.of(network)
    replica.squares[:], moved = 1e4, replica.network
    Descent(moved, replica.squares).step([batch], 1.0)
    direction = np.random.default_rng(0).normal(size=getattr(network, part).shape)
    change = (getattr(network, part) - getattr(moved, part)) * 100 / rate
    assert (change * direction).sum() == pytest.approx(slope(network, part, direction, *batch), 1e-2)


def test_each_gate_moves_against_its_slope():
    """Adam's first step has one length for all weights, so only its direction shows."""
    network, *batch = problem(4)
    replica = Replica.of(network)
    replica.squares[:] = 1e8  # which holds the rows still
    Descent(replica.network, replica.squares).step([batch], 1.0)
    directions = np.eye(network.gates.size).reshape(-1, *network.gates.shape)
    slopes = np.array([slope(network, "gates", each, *batch) for each in directions])
    moves, is_steep = (replica.network.gates - network.gates).ravel(), abs(slopes) > 1e-3
    assert is_steep.sum() > 100
    assert (np.sign(moves) == -np.sign(slopes))[is_steep].all()


def test_a_row_that_fills_a_batch_moves_no_further_than_its_rate():
    network, features, entries = problem(6, uses=300)
    features[:, 0], entries[:150] = 5, 0
    replica = Replica.of(network)
    replica.network.entries[0] = network.entries[0] = 0
    features[:150] = features[0]  # so that their gradients agree
    Descent(replica.network, replica.squares).step([(features, entries)], 1.0)
    for part, rate in ("words", descent.WORD_RATE), ("entries", descent.ENTRY_RATE):
        moves = np.sqrt(((getattr(replica.network, part) - getattr(network, part)) ** 2).mean(axis=1))
        assert rate / 2 < moves.max() <= rate * 1.001


def test_the_loss_falls():
    replica, batches = Replica.of(problem(3)[0]), [problem(seed, 20)[1:] for seed in range(4)]
    learner = Descent(replica.network, replica.squares)
    losses = [learner.step(batches, 1.0) for _ in range(60)]
    assert losses[-1] < losses[0] / 2


def test_unrelated_changes_are_added_and_equal_ones_averaged():
    start = Replica.of(problem(5)[0])
    one, other = start.copy(), start.copy()
    one.weights[0, :4] += 0.5
    other.weights[0, 4:] -= 0.25
    for replica in one, other:
        replica.weights[1] += np.linspace(-1, 1, WIDTH)
        replica.squares[1] += 3
    merged = start.merged([replica.change_from(start) for replica in (one, other)])
    moves = merged.weights - start.weights
    np.testing.assert_allclose(moves[0], [0.5] * 4 + [-0.25] * 4, atol=1e-6)
    np.testing.assert_allclose(moves[1], np.linspace(-1, 1, WIDTH), atol=1 / 254)
    assert not moves[2:].any()
    assert (merged.squares - start.squares)[:3] == pytest.approx([0, 6, 0])
