"""Which models are built, and their own settings."""

from typing import Any

from pydantic import Field, field_validator

from dctx.section import Section
from dctx.workspace.snapshot import Snapshot


class ModelSettings(Section):
    build: tuple[str, ...] = Field((), description="Models to build beside the paper's, or `all`.")
    mix: float = Field(0.5, ge=0, le=1, description="The weight of dependency features in `nmf-combined`.")

    @field_validator("build", mode="before")
    @classmethod
    def _split_names(cls, names: Any) -> Any:
        return names.replace(",", " ").split() if isinstance(names, str) else names

    @staticmethod
    def of(snapshot: Snapshot) -> "ModelSettings":
        return ModelSettings(**snapshot.settings.get("models", {}))
