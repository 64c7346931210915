"""The distributions F. A new link is one more entry in LINKS."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from palate.models.arrays import Floats
from palate.models.errors import ModelError

Curve = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Link:
    name: str
    cdf: Curve
    quantile: Curve
    density: Curve
    log_density_slope: Curve


def _logistic_density(z: Floats) -> Floats:
    tail = np.exp(-np.abs(z))
    return np.asarray(tail / (1 + tail) ** 2)


def _normal_density(z: Floats) -> Floats:
    return np.asarray(np.exp(-z * z / 2) / np.sqrt(2 * np.pi))


LINKS = {
    link.name: link
    for link in (
        Link("logit", special.expit, special.logit, _logistic_density, lambda z: -np.tanh(z / 2)),
        Link("probit", special.ndtr, special.ndtri, _normal_density, np.negative),
    )
}


def link_named(name: str) -> Link:
    if name not in LINKS:
        raise ModelError(f"There is no link '{name}'. Choose from {', '.join(LINKS)}.")
    return LINKS[name]
