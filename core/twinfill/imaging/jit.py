"""Compiling inner loops with numba."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _OptionalCache(FunctionCache):
    """The cache only saves time, so a full disk must not stop the work."""

    def save_overload(self, signature: Any, compiled_code: Any) -> None:
        with suppress(OSError):
            super().save_overload(signature, compiled_code)


def compiled(function: Function) -> Function:
    """For a loop that Python calls. It releases the interpreter's lock, and is kept on disk where that is possible."""
    dispatcher = numba.njit(nogil=True, **OPTIONS)(function)
    with suppress(RuntimeError):  # Neither the install nor the user's cache folder can be written.
        dispatcher._cache = _OptionalCache(function)
    return dispatcher


def jitable(function: Function) -> Function:
    """For a helper of compiled loops, which is inlined in them. Python still sees the plain function."""
    return register_jitable(forceinline=True, **OPTIONS)(function)
