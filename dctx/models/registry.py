"""Every model, by name."""

from collections.abc import Iterable
from functools import lru_cache

from dctx.errors import DctxError, did_you_mean
from dctx.models import chance, latent, vector_dep
from dctx.models.base import Model, ModelSpec
from dctx.workspace.snapshot import Snapshot

SPECS = {spec.name: spec for family in (latent, vector_dep, chance) for spec in family.SPECS}
BEST_FIRST = ("fused", "nmf-combined", "vector-dep")


def spec_named(name: str) -> ModelSpec:
    if name not in SPECS:
        raise DctxError(f"There is no model {name!r}. {did_you_mean(name, SPECS)}")
    return SPECS[name]


def specs_named(names: Iterable[str]) -> list[ModelSpec]:
    """The models with these names, where `all` stands for every one."""
    expanded = [each for name in names for each in (SPECS if name == "all" else [name])]
    return [spec_named(name) for name in dict.fromkeys(expanded)]


def built_models(snapshot: Snapshot) -> list[str]:
    return [name for name, spec in SPECS.items() if spec.is_built(snapshot)]


def built_spec(snapshot: Snapshot, name: str | None) -> ModelSpec:
    """The named model if the workspace holds it or, with no name, the best that it holds."""
    built = built_models(snapshot)
    if not built:
        raise DctxError(f"The workspace {snapshot.root.url} holds no model yet. Finish it with `dctx run`.")
    spec = spec_named(name or next(best for best in BEST_FIRST if best in built))
    if spec.name not in built:
        raise DctxError(
            f"This workspace does not hold {name} yet. "
            f"Build it with: dctx run --workspace {snapshot.root.url} --model {name}"
        )
    return spec


@lru_cache(maxsize=8)
def load_model(snapshot: Snapshot, spec: ModelSpec, pos: str) -> Model:
    return spec.make(snapshot, pos)
