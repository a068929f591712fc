"""What a context did to its target, and why each substitute was chosen."""

from collections.abc import Container, Sequence

import numpy as np

from dctx.linguistics.occurrence import Occurrence
from dctx.models.base import Embedder, Model, ModelSpec, Substitute
from dctx.models.inflection import usual_spellings
from dctx.models.latent import weighting
from dctx.models.latent.weighting import LatentWeighting
from dctx.models.scorer import Scorer
from dctx.query.marking import with_marks
from dctx.reasons.collocations import shared_collocations
from dctx.reasons.display import ExplainedSubstitute, Explanation, Shift
from dctx.reasons.examples import closest_uses, examples
from dctx.reasons.influence import influences
from dctx.reasons.topics import NAMES, Topic, leading_rows, topics_by

TOPICS_SHOWN = 4
SHARED_FEATURES_SHOWN = 3
SHARED_FEATURES_FOR_EXAMPLES = 20
RIVALS = 50


def can_explain(spec: ModelSpec) -> bool:
    return spec.is_a(Scorer) or spec in weighting.SPECS


def explain(
    name: str, model: Model, occurrence: Occurrence, top: int, chosen: Sequence[str] | None = None
) -> Explanation:
    """Explain the `top` substitutes, or else some `chosen` ones, by a model that `can_explain` accepts."""
    assert isinstance(model, Scorer | LatentWeighting)
    latent = model if isinstance(model, LatentWeighting) else model.latent
    known_features, known_words = model.known_context(occurrence)
    # The latent dimensions know no terms.
    topics, raised, lowered = _latent_weighting(latent, occurrence.as_head())
    return Explanation(
        with_marks(occurrence.forms, occurrence.index),
        occurrence.word,
        occurrence.pos,
        name,
        *_used_and_ignored(occurrence.features, known_features),
        *_used_and_ignored(occurrence.context_words, known_words),
        topics,
        raised,
        lowered,
        _evidence(model, latent, occurrence, top, chosen),
        closest_uses(model, occurrence) if isinstance(model, Embedder) else None,
    )


def _latent_weighting(
    latent: LatentWeighting, occurrence: Occurrence
) -> tuple[list[Topic], list[Shift], list[Shift]]:
    """Return the active dimensions, and the features raised and lowered. A rare word has none."""
    if not latent.knows(occurrence.word):
        return [], [], []
    features, weights = latent.vectors.of(latent.counts.words.index[occurrence.word])
    before, after = weights / weights.sum(), latent.vector(occurrence).data
    # Equations 9 and 10 make the vector a sum over dimensions, so each has an exact share of it.
    shares = latent.topics([occurrence])[0] * (weights @ latent.factors.feature[features])

    def shifts(change: np.ndarray) -> list[Shift]:
        rows, names = leading_rows(change, NAMES if shares.any() else 0), latent.counts.features.names
        return [Shift(names[features[row]], float(before[row]), float(after[row])) for row in rows]

    return topics_by(latent, shares, TOPICS_SHOWN), shifts(after - before), shifts(before - after)


def _used_and_ignored(context: list[str], known: Container[str]) -> tuple[list[str], list[str]]:
    distinct = dict.fromkeys(context)
    return [each for each in distinct if each in known], [each for each in distinct if each not in known]


def _evidence(
    model: Model, latent: LatentWeighting, occurrence: Occurrence, top: int, chosen: Sequence[str] | None
) -> list[ExplainedSubstitute]:
    [rivals] = model.substitutes([occurrence], max(top, RIVALS))
    if chosen is not None:
        top, scores = len(chosen), model.score(occurrence, chosen).tolist() if chosen else []
        rivals = [*map(Substitute, chosen, scores), *(each for each in rivals if each.word not in chosen)]
    words, head = [word for word, _ in rivals], occurrence.as_head()
    parts = model.evidence(occurrence, words) if words else {}
    moved = influences(model, occurrence, words) if words and isinstance(model, Embedder) else {}
    target = latent.vector(head).toarray()[0] if latent.knows(head.word) else None

    def shared(word: str) -> list[str]:
        if target is None or word not in latent.counts.words:
            return []
        features, weights = latent.vectors.of(latent.counts.words.index[word])
        rows = leading_rows(weights * target[features], SHARED_FEATURES_FOR_EXAMPLES)
        return [latent.counts.features.names[feature] for feature in features[rows]]

    common = {word: shared(word) for word, _ in rivals[:top]}
    # The best example has the substitute in the target's very place.
    wanted = {word: [*occurrence.features, *features] for word, features in common.items()}
    sentences = examples(model.snapshot, occurrence.pos, wanted)
    collocations = shared_collocations(model.snapshot, occurrence, list(common))
    spellings = usual_spellings(model.snapshot, occurrence.pos, list(common))
    return [
        ExplainedSubstitute(
            spellings[place],
            score,
            common[word][:SHARED_FEATURES_SHOWN],
            {name: float(values[place] - np.nanmean(values)) for name, values in parts.items()},
            sentences.get(word),
            {form: float(values[place]) for form, values in moved.items()},
            collocations[word],
        )
        for place, (word, score) in enumerate(rivals[:top])
    ]
