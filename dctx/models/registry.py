"""Every model, by name."""

import inspect
import os
import re
import runpy
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from dctx.errors import Command, DctxError, Option, Remedy, did_you_mean
from dctx.lexicon.mapped import TableStage
from dctx.models import mixtures
from dctx.models.base import Model, ModelSpec
from dctx.models.baselines import dinu_lapata, erk_pado, exemplar, mitchell_lapata, random_order, thater
from dctx.models.inflection import INFLECTIONS
from dctx.models.latent import plain, weighting
from dctx.models.latent.vectors import VECTOR_TABLES
from dctx.models.settings import AUTO, ModelSettings
from dctx.workspace.cache import kept
from dctx.workspace.snapshot import Snapshot
from dctx.workspace.stage import Stage

FAMILIES = (
    mixtures,
    weighting,
    plain,
    random_order,
    mitchell_lapata,
    erk_pado,
    exemplar,
    thater,
    dinu_lapata,
)
SPECS = {spec.name: spec for family in FAMILIES for spec in family.SPECS}
COMMON_STAGES = (INFLECTIONS, VECTOR_TABLES, weighting.FACTOR_TABLES)
"""Every build that goes as far as the models has these."""
BEST_FIRST = ("contextual", "fused", "nmf-combined", "vector-dep")
"""Where the settings name no default, it is the first of these that is built."""
GROUPS = ("all", AUTO)
"""The names that a build takes beside those of single models."""
WORKING_MEMORY = 600_000_000
"""With mapped tables, a process needs these bytes for libraries, vocabularies and a batch's arrays."""
DERIVED_FOR_A_STORED_BYTE = 4
MODEL_FILES = "DCTX_MODELS"
_NAME = re.compile(r"[a-z0-9][a-z0-9_-]*")  # a name is also used for files

OwnModel = TypeVar("OwnModel", bound=type[Model])
_own: dict[str, ModelSpec] = {}


def register_model(name: str) -> Callable[[OwnModel], OwnModel]:
    """Return a decorator that makes a subclass of `dctx.Model` usable as `name`, on the cluster too.

    The `dctx` command first runs the Python files that the environment variable DCTX_MODELS lists.
    """
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise DctxError(
            f'A model is named with a-z, 0-9, _ and -, as in @register_model("mine"), not {name!r}.'
        )
    if name in SPECS or name in GROUPS:
        raise DctxError(f"The model name {name!r} is taken by dctx. Choose another.")

    def register(model: OwnModel) -> OwnModel:
        if not (inspect.isclass(model) and issubclass(model, Model)) or inspect.isabstract(model):
            raise DctxError(f"The model {name!r} must be a subclass of dctx.Model that defines `score`.")
        summary = (model.__doc__ or "Your own model").strip().partition("\n")[0]
        _own[name] = ModelSpec(name, summary, model, tuple(map(_checked, model.stages)))
        return model

    return register


def _checked(stage: Stage) -> Stage:
    ours = {"tokens", "duplicates", "spool", "corpus", "tally", "raw_counts", "counts", "weights", "terms"}
    ours |= {"entry_tally", "documents", "metadata", "index", "segments", "additions", "factors", "tables"}
    ours |= {stage.name for stage in COMMON_STAGES}
    ours |= {need.name for spec in SPECS.values() for need in spec.needs}
    name = getattr(stage, "name", "")
    if not isinstance(stage, Stage) or not _NAME.fullmatch(name) or name in ours:
        raise DctxError(
            f"A model's `stages` are instances of dctx.Stage, each with a `name` in a-z, 0-9, _ and - "
            f"that dctx has not taken ({', '.join(sorted(ours))}). {stage!r} is not."
        )
    return stage


def all_specs() -> dict[str, ModelSpec]:
    """List the models of dctx, and the user's own. Workers know only the first, so tasks are sent a spec."""
    for file in filter(None, os.environ.get(MODEL_FILES, "").split(os.pathsep)):
        _run_once(Path(file).expanduser().absolute())
    return SPECS | _own


@cache
def _run_once(file: Path) -> None:
    if not file.is_file():
        raise DctxError(f"{MODEL_FILES} names {file}, which is no file. List Python files, or unset it.")
    runpy.run_path(str(file))  # as no importable module, so Dask sends workers its classes whole


def spec_named(name: str) -> ModelSpec:
    specs = all_specs()
    if name not in specs:
        raise DctxError(f"There is no model {name!r}.", did_you_mean(name, specs))
    return specs[name]


def specs_named(names: Iterable[str]) -> list[ModelSpec]:
    """Find the models with these names.

    `all` stands for every one that needs no download, and `auto` for the one that either choice builds.
    """
    groups = {"all": [name for name in all_specs() if name != "hybrid"], AUTO: ["contextual"]}
    expanded = [each for name in names for each in groups.get(name, [name])]
    return [spec_named(name) for name in dict.fromkeys(expanded)]


def built_models(snapshot: Snapshot) -> list[str]:
    return [name for name, spec in all_specs().items() if spec.is_built(snapshot)]


def built_spec(snapshot: Snapshot, name: str | None) -> ModelSpec:
    """Return the named model or, with no name, the workspace's default, if the workspace holds it."""
    built, url = built_models(snapshot), snapshot.root.url
    if not built:
        snapshot.refuse_if_skipped(["counts"])
        raise DctxError(
            f"The workspace {url} holds no model yet.", Remedy("Finish it with {}.", Command("run"))
        )
    if not name:
        name = next(each for each in (ModelSettings.of(snapshot).default, *BEST_FIRST) if each in built)
    spec = spec_named(name)
    if name not in built:
        snapshot.refuse_if_skipped(stage.name for stage in spec.needs)
        remedy = Remedy("Build it with {} and {}.", Command("run"), Option("models", name))
        raise DctxError(f"The workspace {url} does not hold {name} yet.", remedy)
    return spec


def default_model(snapshot: Snapshot) -> str | None:
    """Name the model that answers when none is named, if the workspace holds any."""
    return built_spec(snapshot, None).name if built_models(snapshot) else None


def default_embedder(snapshot: Snapshot) -> str | None:
    """Name the default model if it has vectors for uses, or else the first built one that has."""
    names = filter(None, (default_model(snapshot), *built_models(snapshot)))
    return next((name for name in names if spec_named(name).embeds), None)


def private_memory(snapshot: Snapshot, spec: ModelSpec) -> int:
    """Estimate the bytes that a process needs, beyond mapped files, to answer in every part of speech."""
    lacking = [stage for stage in spec.needs if isinstance(stage, TableStage) and stage.name not in snapshot]
    inputs = {name for stage in lacking for name in stage.inputs}
    stored = sum(size for name in inputs for size in snapshot[name].manifest["files"].values())
    return int(WORKING_MEMORY + DERIVED_FOR_A_STORED_BYTE * stored)


def pretrained_model(snapshot: Snapshot, name: str) -> str | None:
    """Name the pretrained model that a model uses, if it does not learn from the corpus alone."""
    return str(snapshot["pretrained"].statistics["model"]) if name == "hybrid" else None


@kept(8)
def load_model(snapshot: Snapshot, spec: ModelSpec, pos: str) -> Model:
    return spec.make(snapshot, pos)
