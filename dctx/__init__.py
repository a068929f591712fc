"""Word meaning in context, learned from your own corpus.

What this module and `dctx.nmf` export is the public interface; the rest may change.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dctx import nmf
    from dctx.client import Client
    from dctx.errors import DctxError
    from dctx.models.base import Substitute
    from dctx.space import Space, open

__all__ = ["Client", "DctxError", "Space", "Substitute", "nmf", "open"]

_HOMES = {
    "Client": "client",
    "DctxError": "errors",
    "Space": "space",
    "Substitute": "models.base",
    "open": "space",
}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `dctx --help` does not wait for NumPy and Dask.
    if name == "nmf":
        return importlib.import_module("dctx.nmf")
    if name in _HOMES:
        return getattr(importlib.import_module(f"dctx.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'dctx' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
