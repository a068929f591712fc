"""Non-negative matrix factorisation under the Kullback-Leibler divergence."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dctx.nmf.fit import factorize

__all__ = ["factorize"]


def __getattr__(name: str) -> Any:
    # Reading settings or factors must not load Numba.
    if name == "factorize":
        from dctx.nmf.fit import factorize

        return factorize
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
