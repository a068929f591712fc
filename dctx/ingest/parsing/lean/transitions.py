"""spaCy's greedy arc-eager parser (Honnibal and Johnson 2015), compiled. Arrays only.

A state is a stack and a buffer of tokens. Eight tokens near their meeting point score the next move.
"""

from typing import NamedTuple

import numpy as np

from dctx.runtime.arrays import LANES
from dctx.runtime.jit import kernel
from dctx.runtime.lanes import broadcast, highest, larger, load, multiply_add, repeated, store

MOVES = "SDLRB"
"""The first letter of spaCy's name for each move: shift, reduce, left arc, right arc and break."""
SHIFT, REDUCE, LEFT, RIGHT, BREAK = range(len(MOVES))
SLOTS = 8
"""The number of tokens from the stack and the buffer that score a move."""
NONE = -1
ACTIONS_AT_ONCE = 4 * LANES
"""The actions are filled up to a multiple of this, and the scores of so many stay in registers."""


class Scorer(NamedTuple):
    """The parameters of the network that scores the actions. An action is a move with a label."""

    padding: np.ndarray
    """What each slot adds to the hidden layer while it holds no token, of shape (SLOTS, 2 * hidden)."""
    bias: np.ndarray
    """The bias of the hidden layer's two maxout pieces, of shape (1, 2 * hidden)."""
    weights: np.ndarray
    """The output layer's weights, of shape (hidden, actions)."""
    output_bias: np.ndarray
    """The output layer's bias for each action, as `valid_only` gives it."""
    moves: np.ndarray
    """The move that each action makes, as an index into `MOVES`."""


def valid_only(bias: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Give a row of biases for each set of valid moves, numbered by their bits. Other moves have -inf."""
    return np.where(np.arange(2 ** len(MOVES))[:, None] >> moves & 1, bias, -np.inf)


@kernel
def parse(
    scorer: Scorer,
    activations: np.ndarray,
    sentence_starts: np.ndarray,
    heads: np.ndarray,
    actions: np.ndarray,
) -> None:
    """Give each token of a text its head, or `NONE`, and the action that attached it.

    `activations`, of shape (tokens * SLOTS, 2 * hidden), is what each token adds in each slot.
    `sentence_starts` is 1 for a token that must start a sentence, -1 for one that must not, and else 0.
    """
    length = len(heads)
    # The last place of each array serves the token `NONE`. Both lists have their next token last.
    stack, buffer = np.full(length + 3, NONE), np.full(length + 2, NONE)
    buffer[2:] = np.arange(length)[::-1]
    depth, buffered = 0, length
    left_child, right_child, left_sibling = np.full((3, length + 1), NONE)
    is_unshifted = np.zeros(length + 1, np.bool_)
    sentence_starts = np.append(sentence_starts, np.zeros(1, sentence_starts.dtype))
    units, all_actions = scorer.weights.shape
    hidden, scores = np.empty((1, units), np.float32), np.empty((1, all_actions), np.float32)
    heads[:] = NONE
    while depth or buffered:
        top, first, second = stack[depth + 2], buffer[buffered + 1], buffer[buffered]
        below = stack[depth + 1], stack[depth]
        slots = first, second, top, below[0], below[1], left_child[first], left_child[top], right_child[top]
        may_shift = not depth or (buffered > 1 and sentence_starts[first] != 1 and not is_unshifted[first])
        may_reduce = depth > 1 or (depth == 1 and sentence_starts[first] != -1)
        may_attach = depth > 0 and buffered > 0 and sentence_starts[first] != 1
        may_break = buffered > 1 and second == first + 1 and sentence_starts[second] == 0
        valid = may_shift << SHIFT | may_reduce << REDUCE | may_break << BREAK
        valid |= may_attach << LEFT | may_attach << RIGHT

        _hidden_layer(scorer.padding, scorer.bias, activations, slots, hidden)
        action = _best_action(scorer.weights, scorer.output_bias, valid, hidden, scores)
        move = scorer.moves[action]
        if move == RIGHT:
            heads[first], actions[first] = top, action
            left_sibling[first], right_child[top] = right_child[top], first
        if move == SHIFT or move == RIGHT:  # noqa: SIM109
            depth, buffered = depth + 1, buffered - 1
            stack[depth + 2] = first
        elif move == LEFT:
            if heads[top] != NONE:
                right_child[heads[top]] = left_sibling[top]
            heads[top], actions[top], left_child[first], is_unshifted[first] = first, action, top, False
            depth -= 1
        elif move == REDUCE:
            if heads[top] == NONE and depth > 1:  # it gets another chance to find a head
                buffered, is_unshifted[top] = buffered + 1, True
                buffer[buffered + 1] = top
            depth -= 1
        else:
            sentence_starts[second] = 1


@kernel
def _hidden_layer(
    padding: np.ndarray, bias: np.ndarray, activations: np.ndarray, slots: tuple[int, ...], hidden: np.ndarray
) -> None:
    """Write to `hidden` the maxout of what the tokens in `slots` add."""
    units, one = hidden.shape[1], broadcast(np.float32(1))
    for unit in range(0, units, LANES):
        first, second = load(bias, 0, unit), load(bias, 0, units + unit)
        for slot in range(SLOTS):
            if slots[slot] == NONE:
                pieces = load(padding, slot, unit), load(padding, slot, units + unit)
            else:
                row = slots[slot] * SLOTS + slot
                pieces = load(activations, row, unit), load(activations, row, units + unit)
            first, second = multiply_add(one, pieces[0], first), multiply_add(one, pieces[1], second)
        store(hidden, 0, unit, larger(first, second))


@kernel
def _best_action(
    weights: np.ndarray, bias: np.ndarray, valid: int, hidden: np.ndarray, scores: np.ndarray
) -> int:
    """Find the action with the highest score among those whose move is valid. `scores` is scratch space."""
    best = broadcast(np.float32(-np.inf))
    for start in range(0, scores.shape[1], ACTIONS_AT_ONCE):
        at = start, start + LANES, start + 2 * LANES, start + 3 * LANES
        sum0, sum1 = load(bias, valid, at[0]), load(bias, valid, at[1])
        sum2, sum3 = load(bias, valid, at[2]), load(bias, valid, at[3])
        for unit in range(len(weights)):
            value = repeated(hidden, 0, unit)
            sum0 = multiply_add(value, load(weights, unit, at[0]), sum0)
            sum1 = multiply_add(value, load(weights, unit, at[1]), sum1)
            sum2 = multiply_add(value, load(weights, unit, at[2]), sum2)
            sum3 = multiply_add(value, load(weights, unit, at[3]), sum3)
        for place, own in enumerate((sum0, sum1, sum2, sum3)):
            store(scores, 0, start + place * LANES, own)
            best = larger(best, own)
    score, action = highest(best), np.int32(scores.shape[1])
    for other in range(scores.shape[1]):  # with no early exit, this vectorises
        action = min(action, np.int32(other if scores[0, other] == score else action))
    return int(action)


@kernel
def subtree_edges(heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Find the first and the last token below each one, in trees whose arcs do not cross."""
    first, last = np.arange(len(heads)), np.arange(len(heads))
    for token, head in enumerate(heads):
        if head > token:
            first[head] = min(first[head], first[token])
    for token in range(len(heads) - 1, -1, -1):
        if NONE < heads[token] < token:
            last[heads[token]] = max(last[heads[token]], last[token])
    return first, last


@kernel
def deprojectivise(
    heads: np.ndarray,
    labels: np.ndarray,
    head_labels: np.ndarray,
    is_space: np.ndarray,
    first: np.ndarray,
    last: np.ndarray,
) -> None:
    """Move each arc that was lifted to avoid a crossing (Nivre and Nilsson 2005) back down.

    A token's true head is the nearest token below its present head with the label that `head_labels` gives.
    That label is 0 for the arcs that were not lifted.
    """
    queue = np.empty(len(heads) + 1, np.int64)
    for token in np.flatnonzero(head_labels):
        queue[0], done, queued, found = heads[token], 0, 1, NONE
        while done < queued and found == NONE:
            parent, done = queue[done], done + 1
            for child in range(first[parent], last[parent] + 1):
                if heads[child] == parent and child != token and not is_space[child]:
                    # A lifted arc has its own label only once it has been moved.
                    if labels[child] == head_labels[token] and not (head_labels[child] and child > token):
                        found = child
                        break
                    queue[queued], queued = child, queued + 1
        if found != NONE:
            heads[token] = found
