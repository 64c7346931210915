"""The likelihood of one ordered outcome and its derivatives. Every ordered model is built on these."""

from typing import NamedTuple

import numpy as np

from palate.models.arrays import Floats, Ints
from palate.models.ordinal.links import Link

# Stands for infinity beyond the outer thresholds, where 0 * inf would give NaN.
FAR = 1e10


class RowTerms(NamedTuple):
    """log(F(upper) - F(lower)) for each row; its slopes in the two bounds; and minus its second derivatives."""

    loglik: Floats
    upper: Floats
    lower: Floats
    upper_upper: Floats
    lower_lower: Floats
    upper_lower: Floats


def row_terms(link: Link, thresholds: Floats, levels: Ints, location: Floats) -> RowTerms:
    cuts = np.concatenate(([-FAR], thresholds, [FAR]))
    lower, upper = cuts[levels] - location, cuts[levels + 1] - location
    # Mirrored into the left tail, where the difference keeps its digits.
    side = np.copysign(1.0, -lower)
    mass = np.maximum(side * (link.cdf(side * upper) - link.cdf(side * lower)), 1e-300)
    up, down = link.density(upper) / mass, -link.density(lower) / mass
    return RowTerms(
        np.log(mass),
        up,
        down,
        up * (up - link.log_density_slope(upper)),
        down * (down - link.log_density_slope(lower)),
        up * down,
    )


def level_probabilities(link: Link, thresholds: Floats, location: Floats) -> Floats:
    """Rows × levels."""
    return np.diff(link.cdf(thresholds - location[:, None]), axis=1, prepend=0, append=1)
