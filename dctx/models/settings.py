"""Which models are built, and their own settings."""

import json
import os
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, ClassVar, Literal

from pydantic import Field, ValidationInfo, field_validator

from dctx.errors import did_you_mean
from dctx.io.files import name_of, read_text
from dctx.lexicon.settings import LexiconSettings
from dctx.workspace.section import Section
from dctx.workspace.snapshot import Snapshot

ENGLISH_MODEL = "google-bert/bert-base-uncased"
MULTILINGUAL_MODEL = "google-bert/bert-base-multilingual-cased"
AUTO = "auto"
"""Among the models to build, this stands for the best one for the corpus, until a run has chosen that."""
RENAMED_FEATURES = {"guess behind a veil": "guess half masked"}
"""Stored weights may have these former names."""

Task = Literal["proposing", "ranking"]
"""Given candidates are known to be like the target in some sense, so ranking has weights of its own."""
TASKS: tuple[Task, ...] = ("proposing", "ranking")
Weights = Mapping[Task, Mapping[str, float]]


@cache
def shipped_weights(model: str) -> Weights:
    return dict(
        json.loads((files("dctx.models") / "weights" / f"{model}.json").read_text("utf-8"))["weights"]
    )


class ScorerSettings(Section):
    name: ClassVar[str]
    """The name of the model that these settings are for."""
    weights: dict[Task, dict[str, float]] | None = None
    """A file from `dctx fit`, or weights by task and feature, in place of the shipped ones."""

    @field_validator("weights", mode="before")
    @classmethod
    def _read_weights(cls, given: Any) -> Any:
        """A file is read at once, so the workspace records the weights and not where they were."""
        weights = _weights_in_file(os.fspath(given)) if isinstance(given, str | os.PathLike) else given
        if not isinstance(weights, Mapping):
            return weights
        return {
            task: cls._by_feature(own) if isinstance(own, Mapping) else own for task, own in weights.items()
        }

    @classmethod
    def _by_feature(cls, weights: Mapping[Any, Any]) -> dict[str, Any]:
        features = shipped_weights(cls.name)["ranking"]
        typed = {str(name).lower().replace("_", " "): weight for name, weight in weights.items()}
        named = {RENAMED_FEATURES.get(name, name): weight for name, weight in typed.items()}
        if unknown := sorted(named.keys() - features.keys()):
            raise ValueError(
                f"{cls.name} has no feature {unknown[0]!r}. {did_you_mean(unknown[0], features)}"
            )
        return named


def _weights_in_file(path: str) -> Any:
    name = name_of(path)
    missing = f"Bad settings: cannot read the file {name!r}; name one that `dctx fit` wrote"
    try:
        return json.loads(read_text(path, missing))["weights"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f'{name} is not JSON with "weights"; name a file that `dctx fit` wrote') from error


class ContextualSettings(ScorerSettings):
    name = "contextual"


class FusedSettings(LexiconSettings, ScorerSettings):
    name = "fused"


class HybridSettings(ScorerSettings):
    name = "hybrid"
    model: str | None = None
    """A masked language model's folder, or its NAME[@REVISION] on the hub. Unset, it suits the language."""

    def model_for(self, language: str) -> str:
        return self.model or (ENGLISH_MODEL if language == "en" else MULTILINGUAL_MODEL)


class EncoderSettings(Section):
    examples: int = Field(default=30_000_000, ge=1_000)  # most uses that it is trained on; sets the time
    passes: float | None = Field(default=None, gt=0, le=100)
    """The most passes over a corpus that has fewer. Unset, they fall from 4 to 2 as the corpus grows."""
    width: int | None = Field(default=None, ge=8, le=2_048)
    """The length of its vectors. Unset, it grows with the corpus, to 256."""
    seed: int = Field(default=0, ge=0)  # seeds the start, and the choice and order of the examples


class MitchellLapataSettings(Section):
    target_weight: float = Field(default=0.8, ge=0, le=1)  # in weighted addition; the context has the rest
    product_weight: float = Field(default=0.05, ge=0, le=1)  # in the combined model; the target has the rest
    neighbours: int = Field(default=20, ge=1)  # Kintsch's m: how many of the target's neighbours compete
    nearest: int = Field(default=1, ge=1)  # Kintsch's k: how many of those are added


class ErkPadoSettings(Section):
    cut: int = Field(default=10, ge=0)  # SELPREF-CUT keeps the fillers seen more often than this
    power: float = Field(default=20, gt=0)  # the power of SELPREF-POW in the window space
    power_dep: float = Field(default=30, gt=0)  # the power of SELPREF-POW in the dependency space


class ExemplarSettings(Section):
    sample: int = Field(default=500, ge=1)  # about how many sentences are kept for a frequent word
    context_words: int = Field(default=20_000, ge=1)  # most words that an exemplar can hold
    nearest: int = Field(default=20, ge=1)  # how many exemplars are activated, by number
    percent: float = Field(default=10, gt=0, le=100)  # how many exemplars are activated, by share
    shortlist: int = Field(default=100, ge=1)  # neighbours whose exemplars are activated, to induce


class ThaterSettings(Section):
    min_pmi: float | None = Field(default=None, ge=0)
    """Triples need more bits of PMI. Unset, it grows with the corpus, to 2."""
    context_pmi: float | None = Field(default=None, ge=0)
    """The same for the vector of a context word. Unset, it grows to 4."""


class DinuLapataSettings(Section):
    context_words: int = Field(default=3_000, ge=1)  # most columns of the matrix that is factorised
    rank: int | None = Field(default=None, ge=1)  # Latent senses. Unset, it grows with the data, to 200.
    iterations: int = Field(default=50, ge=1)  # how many times each factor is updated


class ModelSettings(Section):
    default: str | None = None
    """The model that answers when none is named. If `auto` sets none, it is the best corpus-trained one."""
    build: tuple[str, ...] = Field(default=(AUTO,), validate_default=True)
    """Models to build beside the paper's, among which may be `auto` and `all`."""
    mix: float = Field(default=0.5, ge=0, le=1)  # the weight of dependency features in `nmf-combined`
    window: int = Field(default=5, ge=1, le=50)  # words on either side, in the window space
    context_words: int = Field(default=2_000, ge=1)  # most dimensions of the window and dependency spaces
    min_triple_count: int | None = Field(default=None, ge=1)
    """Rarer dependency triples are dropped. Unset, it grows with the corpus."""
    contextual: ContextualSettings = ContextualSettings()
    encoder: EncoderSettings = EncoderSettings()
    fused: FusedSettings = FusedSettings()
    hybrid: HybridSettings = HybridSettings()
    mitchell_lapata: MitchellLapataSettings = MitchellLapataSettings()
    erk_pado: ErkPadoSettings = ErkPadoSettings()
    exemplar: ExemplarSettings = ExemplarSettings()
    thater: ThaterSettings = ThaterSettings()
    dinu_lapata: DinuLapataSettings = DinuLapataSettings()

    @field_validator("default")
    @classmethod
    def _name_one_model(cls, name: str | None) -> str | None:
        if name in (AUTO, "all"):
            raise ValueError(f"{name!r} is not one model. Name one, such as hybrid or contextual")
        return name

    @field_validator("build", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @field_validator("build")
    @classmethod
    def _add_default(cls, names: tuple[str, ...], info: ValidationInfo) -> tuple[str, ...]:
        """The default model is built too, and so a misspelt one is refused before any work."""
        default = info.data.get("default")
        return (*names, default) if default and default not in names else names

    @staticmethod
    def of(snapshot: Snapshot) -> "ModelSettings":
        return ModelSettings(**ModelSettings.upgraded(snapshot.settings.get("models", {})))

    @staticmethod
    def upgraded(stored: Mapping[str, Any]) -> dict[str, Any]:
        """Migrate stored settings. Before there was a `default`, weights for `fused` alone made it that."""
        fitted = [name for name in ("contextual", "fused") if stored.get(name, {}).get("weights")]
        return {"default": "fused" if fitted == ["fused"] else None, **stored}
