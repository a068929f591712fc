"""One way to compile a loop."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
is_interpreting = ContextVar("is_interpreting", default=False)


@contextmanager
def interpreted(is_little_work: bool) -> Iterator[None]:
    """Run kernels as plain Python if there is little work and Numba, which takes a second, is not loaded."""
    token = is_interpreting.set(is_little_work and "numba" not in sys.modules)
    try:
        yield
    finally:
        is_interpreting.reset(token)


def kernel(function: Function) -> Function:
    """Compile to vectorised machine code that releases the GIL, and keep it on disk between runs.

    Where the package is read-only, Numba keeps it in the user's cache folder. With nowhere to
    write at all, as in a locked-down container, each process compiles for itself.
    """
    return cast(Function, update_wrapper(_Kernel(function), function))


def is_on_disk(compiled: Any) -> bool:
    """Say whether a kernel has been compiled on this machine, so that a process need only load it."""
    folder = compiled._compiled.stats.cache_path
    return bool(folder) and any(Path(folder).glob(f"*.{compiled.__name__}-*.nbi"))


class _Kernel:
    """A function that is compiled at its first call, so that a command with none never imports Numba."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function, self._made = function, list[Any]()

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return (self._function if is_interpreting.get() else self._compiled)(*arguments, **named)

    def __reduce__(self) -> str:
        return self._function.__qualname__

    @property
    def _numba_type_(self) -> Any:
        """The type that Numba asks for when another kernel calls this one."""
        return self._compiled._numba_type_

    @property
    def _compiled(self) -> Any:
        """Numba's dispatcher. Threads take the first one made, as a lock could deadlock with Numba's."""
        if not self._made:
            self._made.append(_dispatcher(self._function))
        return self._made[0]


def _dispatcher(function: Callable[..., Any]) -> Any:
    import numba

    # Every fast-math flag except those that assume there is no NaN or infinity.
    fastmath = {"reassoc", "contract", "arcp", "nsz"}
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": fastmath}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:
        return numba.njit(**options)(function)
