"""The three steps of an iteration, under each schedule. They know neither Dask nor files.

With W (words, K), G (contexts, K) and F (features, K), the models are A ~ W F', B ~ W G' and C ~ F G'.
F is cut into the same blocks as A and C; W and G are shared by all blocks.

    collect          for some blocks: what they say about W and G
    update_shared    once: W, then G
    update_features  for some blocks: their rows of F

On a large cluster `update_shared` is itself three steps, so that threads can share the pass over B:
`update_words`, `collect_contexts` for some rows of B, and `update_contexts`.

`plain` minimises the divergence of A, and `joint` the sum of all three, with B and C scaled to the
total of A. `interleaved` takes W from A, G from B and F from C. There, the factor being updated is
scaled to equal column sums, and the one updated just before carries p(z) in its own.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from dctx.nmf.kernels import arithmetic
from dctx.nmf.kernels.arithmetic import add_numerator
from dctx.nmf.settings import Schedule
from dctx.nmf.updates.equations import divergence_of, update_h, update_w
from dctx.nmf.updates.factor import Factor
from dctx.nmf.updates.matrices import Matrices, SomeColumns, rows_of, tiles_of
from dctx.runtime.arrays import zeros


@dataclass(frozen=True)
class Parameters:
    """All that decides the result of a factorisation, beside its matrices."""

    schedule: Schedule
    rank: int
    iterations: int
    seed: int
    extrapolate: bool
    totals: tuple[float, float, float]
    """The sums of A, B and C."""
    features_first: bool = False
    """Update F before W, as scikit-learn would if the rows of its matrix were the features. Plain only."""
    seeds: tuple[tuple[int, float], ...] = ()
    """The word that each topic starts as, and its total. With none, the start is random."""

    def momentum(self, iteration: int) -> float:
        """The momentum follows Nesterov's sequence. The last iteration has none to look ahead to."""
        return (iteration - 1) / (iteration + 2) if self.extrapolate and iteration < self.iterations else 0.0

    def random(self, stream: int, rows: range, height: int) -> Factor:
        """Draw some rows of a starting factor whose product with another has the total of A."""
        mean = math.sqrt(self.totals[0] / self.rank) / max(1, height)
        return Factor.random((self.seed, stream), rows, self.rank, mean)


class Problem(NamedTuple):
    """What a task factorises. It is a named tuple, because Dask looks for futures inside those."""

    matrices: Matrices
    parameters: Parameters
    budget: float = math.inf
    """How many bytes of tiles this process may cache."""


@dataclass(frozen=True)
class SharedFactors:
    """The factors W and G, which every block of features needs."""

    word: Factor
    context: Factor
    divergence: tuple[float, ...] = ()
    """The divergence at the start of each iteration so far. It is measured in passing, so it lags by one."""
    feature_sums: np.ndarray | None = None
    """The column sums of `F.ahead`, as last collected."""

    @property
    def nbytes(self) -> int:
        return self.word.nbytes + self.context.nbytes


@dataclass(frozen=True)
class Features:
    """Some blocks of the factor F, by their numbers."""

    blocks: dict[int, Factor]
    divergence: float = 0.0
    """With `features_first`: these blocks' part in the divergence before their update, less the total."""

    @property
    def nbytes(self) -> int:
        return sum(block.nbytes for block in self.blocks.values())


@dataclass(frozen=True)
class Statistics:
    """The sums over some blocks of features that are sufficient to update W and G."""

    word: np.ndarray
    context: np.ndarray
    """The numerators of W and (empty unless joint) of G."""
    sums: np.ndarray
    ahead_sums: np.ndarray
    """The column sums of F and of `F.ahead`."""
    log_ratio_sum: float
    earlier_divergence: float

    @property
    def nbytes(self) -> int:
        return self.word.nbytes + self.context.nbytes


def collect(problem: Problem, shared: SharedFactors, features: Features, *earlier: Statistics) -> Statistics:
    """Compute the statistics of these blocks, and add any that came earlier."""
    (a, _, c), parameters, budget = problem.matrices, problem.parameters, problem.budget
    word, context = shared.word.ahead, shared.context.ahead
    own = arithmetic.padded(
        _with_equal_sums(word.values, word.sums) if parameters.schedule == "interleaved" else word.values
    )
    joint, width = parameters.schedule == "joint", own.shape[1]
    for_word, for_context = (
        word.zero_numerator(),
        context.zero_numerator() if joint else zeros(0, width),
    )
    sums, ahead_sums, log_ratio_sum = np.zeros(width), np.zeros(width), 0.0
    for index, block in features.blocks.items():
        log_ratio_sum += add_numerator(
            tiles_of(a, index, budget, transposed=True), own, block.values, for_word, measure=True
        )
        if joint:
            tiles, weight = (
                tiles_of(c, index, budget, transposed=True),
                parameters.totals[0] / parameters.totals[2],
            )
            log_ratio_sum += add_numerator(
                tiles, context.values, block.values, for_context, weight=weight, measure=True
            )
        sums += block.sums
        ahead_sums += block.ahead.sums
    statistics = Statistics(for_word, for_context, sums, ahead_sums, log_ratio_sum, features.divergence)
    return merge(statistics, *earlier) if earlier else statistics


def merge(*parts: Statistics) -> Statistics:
    """Add up partial statistics, in new memory."""
    return Statistics(
        _add_up([part.word for part in parts]),
        _add_up([part.context for part in parts]),
        np.sum([part.sums for part in parts], axis=0),
        np.sum([part.ahead_sums for part in parts], axis=0),
        sum(part.log_ratio_sum for part in parts),
        sum(part.earlier_divergence for part in parts),
    )


def update_shared(
    problem: Problem, iteration: int, shared: SharedFactors, *parts: Statistics
) -> SharedFactors:
    parameters = problem.parameters
    if parameters.schedule == "interleaved":
        halfway = update_words(problem, iteration, shared, *parts)
        return update_contexts(problem, iteration, halfway, collect_contexts(problem, halfway))
    word, context, momentum, statistics = (
        shared.word,
        shared.context,
        parameters.momentum(iteration),
        merge(*parts),
    )
    divergence = _complete_divergence(problem, shared, statistics)
    if parameters.schedule == "plain":
        word = update_w(word, statistics.word, statistics.sums, momentum)
    else:
        word = update_w(word, statistics.word, statistics.sums + context.ahead.sums, momentum)
        weight = parameters.totals[0] / parameters.totals[1]
        _add_from_words(problem, context.ahead.values, word.values, statistics.context, weight)
        context = context.updated(statistics.context, statistics.sums + word.sums, momentum)
    if parameters.features_first:
        divergence = statistics.earlier_divergence - parameters.totals[0]
    return SharedFactors(word, context, (*shared.divergence, divergence), statistics.ahead_sums)


def update_words(
    problem: Problem, iteration: int, shared: SharedFactors, *parts: Statistics
) -> SharedFactors:
    """Update W from A, under the interleaved schedule."""
    statistics, word = merge(*parts), shared.word
    divergence = *shared.divergence, _complete_divergence(problem, shared, statistics)
    word = update_w(word, statistics.word, _relative(word.ahead.sums), problem.parameters.momentum(iteration))
    return SharedFactors(word, shared.context, divergence, statistics.ahead_sums)


def collect_contexts(problem: Problem, shared: SharedFactors, offset: int = 0, step: int = 1) -> np.ndarray:
    """Compute the numerator of every `step`th row of G, under the interleaved schedule."""
    context = shared.context.ahead
    own = _with_equal_sums(context.values[offset::step], context.sums)
    numerator, b = zeros(*own.shape), SomeColumns(problem.matrices.word_context, offset, step)
    _add_from_words(
        problem._replace(matrices=problem.matrices._replace(word_context=b)),
        own,
        shared.word.values,
        numerator,
    )
    return numerator


def update_contexts(
    problem: Problem, iteration: int, shared: SharedFactors, *parts: np.ndarray
) -> SharedFactors:
    context, numerator = shared.context, shared.context.zero_numerator()
    for offset, part in enumerate(parts):
        numerator[offset :: len(parts)] = part
    context = context.updated(
        numerator, _relative(context.ahead.sums), problem.parameters.momentum(iteration)
    )
    return replace(shared, context=context)


def update_features(problem: Problem, iteration: int, shared: SharedFactors, features: Features) -> Features:
    (a, _, c), parameters = problem.matrices, problem.parameters
    word, context = shared.word, shared.context
    if parameters.schedule == "plain":
        sources, denominator = [(a, word.values, 1.0)], word.sums
    elif parameters.schedule == "joint":
        sources = [(a, word.values, 1.0), (c, context.values, parameters.totals[0] / parameters.totals[2])]
        denominator = word.sums + context.sums
    else:
        # Scaling the columns of G instead of F's gives the same update, and G is small.
        assert shared.feature_sums is not None
        sources = [(c, _with_equal_sums(context.values, shared.feature_sums), 1.0)]
        denominator = np.ones_like(word.sums)
    sources = [(matrix, arithmetic.padded(other), weight) for matrix, other, weight in sources]
    blocks, divergence, momentum = {}, 0.0, parameters.momentum(iteration)
    for index, block in features.blocks.items():
        sides = ((tiles_of(matrix, index, problem.budget), w, weight) for matrix, w, weight in sources)
        blocks[index], log_ratio_sum = update_h(
            block, sides, denominator, momentum, parameters.features_first
        )
        divergence += divergence_of(log_ratio_sum, 0, word.sums, block.ahead.sums)
    return Features(blocks, divergence if parameters.features_first else 0.0)


def finalize(problem: Problem, shared: SharedFactors, *parts: Statistics) -> SharedFactors:
    """Measure the final factors, so that `divergence` holds the value after each iteration."""
    statistics = merge(*parts)
    divergence = (*shared.divergence[1:], _complete_divergence(problem, shared, statistics))
    return replace(shared, divergence=divergence, feature_sums=statistics.sums)


def fold_in_contexts(problem: Problem, shared: SharedFactors) -> Factor:
    """Fit G to B with W fixed, for the plain schedule, which leaves G alone."""
    context, word = shared.context, arithmetic.padded(shared.word.values)
    for _ in range(problem.parameters.iterations):
        numerator = context.zero_numerator()
        _add_from_words(problem, context.values, word, numerator)
        context = context.updated(numerator, shared.word.sums)
    return context


def _complete_divergence(problem: Problem, shared: SharedFactors, statistics: Statistics) -> float:
    """Give the divergence where the statistics were collected. If joint, add B's part to W's numerator."""
    word, context, total = shared.word.ahead, shared.context.ahead, problem.parameters.totals[0]
    if problem.parameters.schedule == "plain":
        return divergence_of(statistics.log_ratio_sum, total, word.sums, statistics.sums)
    if (
        problem.parameters.schedule == "interleaved"
    ):  # the model has no scale of its own, so it gets that of A
        mass = (word.sums / _relative(word.sums)) @ statistics.sums
        return float(statistics.log_ratio_sum + total * math.log(mass / total))
    b, log_ratio_sum, weight = (
        problem.matrices.word_context,
        statistics.log_ratio_sum,
        total / problem.parameters.totals[1],
    )
    for index, rows in enumerate(rows_of(b)):
        own, numerator = word.values[rows.start : rows.stop], statistics.word[rows.start : rows.stop]
        tiles = tiles_of(b, index, problem.budget)
        log_ratio_sum += add_numerator(tiles, own, context.values, numerator, weight=weight, measure=True)
    return float(
        log_ratio_sum - 3 * total + word.sums @ context.sums + (word.sums + context.sums) @ statistics.sums
    )


def _add_from_words(
    problem: Problem, context: np.ndarray, word: np.ndarray, numerator: np.ndarray, weight: float = 1.0
) -> None:
    b, context = problem.matrices.word_context, arithmetic.padded(context)
    for index, rows in enumerate(rows_of(b)):
        tiles = tiles_of(b, index, problem.budget, transposed=True)
        add_numerator(tiles, context, word[rows.start : rows.stop], numerator, weight=weight)


def _relative(sums: np.ndarray) -> np.ndarray:
    """Give column sums as shares of the largest, and 1 for a column of zeros."""
    return np.divide(sums, sums.max(), out=np.ones_like(sums), where=sums > 0)


def _with_equal_sums(values: np.ndarray, sums: np.ndarray) -> np.ndarray:
    return np.divide(values, _relative(sums).astype(np.float32), out=zeros(*values.shape))


def _add_up(matrices: Sequence[np.ndarray]) -> np.ndarray:
    result = zeros(*matrices[0].shape)
    for matrix in matrices:
        result += matrix
    return result
