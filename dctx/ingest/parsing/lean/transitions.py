"""spaCy's greedy arc-eager parser (Honnibal and Johnson 2015), compiled. Arrays only.

A state is a stack and a buffer of tokens. Eight tokens near their meeting point score the next move.
"""

from typing import NamedTuple

import numpy as np

from dctx.runtime.jit import kernel

MOVES = "SDLRB"
"""The first letter of spaCy's name for each move: shift, reduce, left arc, right arc and break."""
SHIFT, REDUCE, LEFT, RIGHT, BREAK = range(len(MOVES))
SLOTS = 8
"""The number of tokens from the stack and the buffer that score a move."""
NONE = -1
ACTIONS_AT_ONCE, UNITS_AT_ONCE = 64, 8
"""The output layer's sizes are multiples of these, so that its loops have no slow remainder."""


class Scorer(NamedTuple):
    """The parameters of the network that scores the actions. An action is a move with a label."""

    padding: np.ndarray
    """What each slot adds to the hidden layer while it holds no token, of shape (SLOTS, 2 * hidden)."""
    bias: np.ndarray
    """The bias of the hidden layer's two maxout pieces, of shape (2 * hidden,)."""
    weights: np.ndarray
    """The output layer's weights, of shape (hidden, actions)."""
    output_bias: np.ndarray
    """The output layer's bias for each action. Both are filled up with unused actions, to whole vectors."""
    moves: np.ndarray
    """The move that each action makes, as an index into `MOVES`."""


@kernel
def parse(
    scorer: Scorer,
    activations: np.ndarray,
    sentence_starts: np.ndarray,
    heads: np.ndarray,
    actions: np.ndarray,
) -> None:
    """Give each token of a text its head, or `NONE`, and the action that attached it.

    `activations`, of shape (tokens, SLOTS, 2 * hidden), is what each token adds in each slot.
    `sentence_starts` is 1 for a token that must start a sentence, -1 for one that must not, and else 0.
    """
    length = len(activations)
    # The last place of each array serves the token `NONE`. Both lists have their next token last.
    stack, buffer = np.full(length + 3, NONE), np.full(length + 2, NONE)
    buffer[2:] = np.arange(length)[::-1]
    depth, buffered = 0, length
    left_child, right_child, left_sibling = np.full((3, length + 1), NONE)
    is_unshifted = np.zeros(length + 1, np.bool_)
    sentence_starts = np.append(sentence_starts, np.zeros(1, sentence_starts.dtype))
    slots, is_valid = np.empty(SLOTS, np.int64), np.empty(len(MOVES), np.bool_)
    sums, hidden = np.empty_like(scorer.bias), np.empty(len(scorer.bias) // 2, np.float32)
    scores = np.empty_like(scorer.output_bias)
    heads[:] = NONE
    while depth or buffered:
        top, first, second = stack[depth + 2], buffer[buffered + 1], buffer[buffered]
        slots[0], slots[1], slots[2], slots[3], slots[4] = first, second, top, stack[depth + 1], stack[depth]
        slots[5], slots[6], slots[7] = left_child[first], left_child[top], right_child[top]
        is_valid[SHIFT] = not depth or (
            buffered > 1 and sentence_starts[first] != 1 and not is_unshifted[first]
        )
        is_valid[REDUCE] = depth > 1 or (depth == 1 and sentence_starts[first] != -1)
        is_valid[LEFT] = is_valid[RIGHT] = depth > 0 and buffered > 0 and sentence_starts[first] != 1
        is_valid[BREAK] = buffered > 1 and second == first + 1 and sentence_starts[second] == 0

        _hidden_layer(scorer, activations, slots, sums, hidden)
        action = _best_action(scorer, hidden, is_valid, scores)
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
    scorer: Scorer, activations: np.ndarray, slots: np.ndarray, sums: np.ndarray, hidden: np.ndarray
) -> None:
    """Write to `hidden` the maxout of what the tokens in `slots` add. `sums` is scratch space."""
    for unit in range(len(sums)):
        sums[unit] = scorer.bias[unit]
    for slot in range(SLOTS):
        if slots[slot] == NONE:
            for unit in range(len(sums)):
                sums[unit] += scorer.padding[slot, unit]
        else:
            token = slots[slot]
            for unit in range(len(sums)):
                sums[unit] += activations[token, slot, unit]
    second_piece = sums[len(hidden) :]
    for unit in range(len(hidden)):
        hidden[unit] = sums[unit] if sums[unit] > second_piece[unit] else second_piece[unit]


@kernel
def _best_action(scorer: Scorer, hidden: np.ndarray, is_valid: np.ndarray, scores: np.ndarray) -> int:
    """Find the action with the highest score among those whose move is valid. `scores` is scratch space."""
    for action in range(len(scores)):
        scores[action] = scorer.output_bias[action]
    for group in range(len(hidden) // UNITS_AT_ONCE):
        for action in range(len(scores)):
            score = scores[action]
            for unit in range(UNITS_AT_ONCE):
                score += (
                    hidden[group * UNITS_AT_ONCE + unit]
                    * scorer.weights[group * UNITS_AT_ONCE + unit, action]
                )
            scores[action] = score
    best, highest = NONE, -np.float32(np.inf)
    for action in range(len(scorer.moves)):
        if scores[action] > highest and is_valid[scorer.moves[action]]:
            best, highest = action, scores[action]
    return best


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
