"""The terms of the score, and their weights."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Literal

LIKENESS = {
    "similar use": "Cosine with the target in a dense space of dependencies and adjacent words.",
    "well-known target": "Similar use, times the target's log share: how far that cosine can be trusted.",
    "mutual neighbour": "The target is among its own nearest neighbours.",
    "shared rare dependencies": "Cosine with the target over the dependency features that few words have.",
    "shared adjacent words": "Cosine with the target over the word before and the word after.",
    "shared phrases": "Cosine with the target over the pairs of words around it.",
    "inclusion": "The share of its dependency features that the target has too.",
    "same topic": "Cosine with the target over nearby words.",
    "same grammar": "Cosine with the target over bare relations.",
    "alternation": "It takes over the target's dependencies within a passage, as writers vary a word.",
    "contrast": "It stands against the target in patterns such as 'either X or Y'.",
    "coordination": "It is joined to the target by 'and' or 'or'.",
    "fixed pair": "It is joined to the target far more often than chance, as opposites are.",
    "seen together": "It occurs near the target.",
    "frequency": "It is common.",
    "crowding": "It is close to many words, as members of a list are.",
    "burstiness": "It comes in bursts, as technical terms do.",
}
FIT = {
    "dependency fit": "It, or words like it, take the target's heads and dependents.",
    "phrase fit": "It, or words like it, occur with the two words on either side.",
    "inflected fit": "Inflected like the target, it, or words like it, occur with the adjacent words.",
    "topic fit": "It, or words like it, occur near the sentence's content words.",
    "usual fillers": "It is like the words that usually have the target's heads and dependents.",
    "sense": "It is like those neighbours of the target that suit this sentence.",
}
TERMS = LIKENESS | FIT

Task = Literal["proposing", "ranking"]
"""Given candidates are known to be like the target in some sense, so ranking has weights of its own."""
TASKS: tuple[Task, ...] = ("proposing", "ranking")
Weights = Mapping[Task, Mapping[str, float]]


@cache
def shipped_weights() -> Weights:
    return dict(json.loads((files(__package__) / "weights.json").read_text("utf-8"))["weights"])
