"""Which pipelines a `LeanPipeline` can run. Finding that out does not load Numba."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from spacy.language import Language

from dctx.runtime.arrays import LANES

TYPE_ATTRIBUTES = ["ORTH", "NORM", "SPACY"]
"""Tokens that agree in these are of one type, and get one embedding."""

_FIXED_BY_TYPE = {*TYPE_ATTRIBUTES, "LOWER", "PREFIX", "SUFFIX", "SHAPE", "IS_SPACE"}
_LISTENER = {"model.tok2vec.@architectures": "spacy.Tok2VecListener.v1"}
_TAGGER = {"model.@architectures": "spacy.Tagger.v2", **_LISTENER}
_ARCHITECTURES: dict[str, Mapping[str, object]] = {
    "tok2vec": {
        "model.@architectures": "spacy.Tok2Vec.v2",
        "model.embed.@architectures": "spacy.MultiHashEmbed.v2",
        "model.encode.@architectures": "spacy.MaxoutWindowEncoder.v2",
        "model.encode.window_size": 1,
    },
    "tagger": _TAGGER,
    "morphologizer": _TAGGER,
    "trainable_lemmatizer": {**_TAGGER, "top_k": 1, "backoff": "orth"},
    "parser": {
        "model.@architectures": "spacy.TransitionBasedParser.v2",
        "model.extra_state_tokens": False,
        "model.maxout_pieces": 2,
        "model.use_upper": True,
        **_LISTENER,
    },
}
"""The settings that each kind of component must have for `LeanPipeline` to run it."""


def lean_components(nlp: Language, excluded: Sequence[str]) -> dict[str, Any] | None:
    """Give the components that are not `excluded`, by their kinds, or None if one cannot be run so."""
    names = [name for name in nlp.pipe_names if name not in excluded]
    factories = [nlp.get_pipe_meta(name).factory for name in names]
    if factories[0] != "tok2vec" or "parser" not in factories or len(set(factories)) < len(factories):
        return None
    for name, factory in zip(names, factories, strict=True):
        settings = dict(_flattened(nlp.get_pipe_config(name)))
        if any(settings.get(key) != value for key, value in _ARCHITECTURES.get(factory, {"": 0}).items()):
            return None
        if not {*settings.get("model.embed.attrs", ())} <= _FIXED_BY_TYPE:
            return None
    components: dict[str, Any] = dict(zip(factories, map(nlp.get_pipe, names), strict=True))
    parser = components["parser"]
    if "subtok" in parser.labels or parser.model.get_ref("lower").get_dim("nO") % LANES:
        return None
    return components


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for key, value in settings.items():
        yield from (
            _flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else [(prefix + key, value)]
        )
