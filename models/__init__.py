"""The statistics: arrays in, immutable results out. Each name loads its module on first use."""

from importlib import import_module
from typing import Any

_HOMES = {
    "OrdinalRegression": "ordinal.estimator",
    "conditional_logit": "contests.fit",
    "shrink_ratings": "shrinkage.ranking",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
