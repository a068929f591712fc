"""The terms of the score, and their weights."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

LIKENESS = {
    "similar use": "Cosine with the target in a dense space of dependencies and adjacent words.",
    "shared dependencies": "Cosine with the target over dependency features.",
    "shared phrases": "Cosine with the target over the pairs of words around it.",
    "same topic": "Cosine with the target over nearby words. Likeness that is only topical counts against.",
    "same grammar": "Cosine with the target over bare relations. Likeness that is only syntactic counts against.",
    "same ending": "It ends in the same two letters as the target.",
    "alternation": "It takes over the target's dependencies within a passage, as writers vary a word.",
    "contrast": "It stands against the target in patterns such as 'either X or Y'. That counts against.",
    "seen together": "It occurs near the target.",
    "frequency": "It is common.",
    "frequency gap": "It is much commoner or rarer than the target.",
    "crowding": "It is close to many words, as members of a list are. That counts against.",
    "burstiness": "It comes in bursts, as technical terms do. That counts against.",
    "part of speech": "How much of its use is in this part of speech, and not as a name or otherwise.",
}
FIT = {
    "dependency fit": "It, or words like it, take the target's heads and dependents.",
    "phrase fit": "It, or words like it, occur with the two words on either side.",
    "topic fit": "It, or words like it, occur near the sentence's content words.",
    "grammar fit": "It takes the target's relations and inflection.",
    "usual fillers": "It is like the words that usually have the target's heads and dependents.",
    "sense": "It is like those neighbours of the target that suit this sentence.",
}
TERMS = LIKENESS | FIT

GIVEN = "given candidates"
"""Not a term: how many times the fit counts among candidates that the caller has vouched for."""


@cache
def shipped_weights() -> Mapping[str, float]:
    return dict(json.loads((files(__package__) / "weights.json").read_text("utf-8"))["weights"])


def ranking_weights(weights: Mapping[str, float]) -> dict[str, float]:
    return {name: weights[name] * (weights[GIVEN] if name in FIT else 1) for name in TERMS}
