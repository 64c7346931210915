"""How the inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compiled on first use and cached. It can't allocate, which keeps compiling short and its loops vectorised."""
    return cast(F, njit(cache=True, nogil=True, **_options({"contract"}))(function))


def summing_kernel(function: F) -> F:
    """A kernel whose sums may be reordered, so that they run in vector registers."""
    return cast(F, njit(cache=True, nogil=True, **_options({"contract", "reassoc"}))(function))


def inlined(function: F) -> F:
    """A part of a kernel."""
    return cast(F, njit(forceinline=True, no_cpython_wrapper=True, **_options({"contract"}))(function))


def _options(fastmath: set[str]) -> dict[str, Any]:
    return {"fastmath": fastmath, "error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
