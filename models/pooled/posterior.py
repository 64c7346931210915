"""What the ratings say about the latent value of any row.

Up to `PANEL_ROWS` ratings are solved exactly. A longer log is cut into panels along the rows' `homes`, numbers that
rows share when they share a director or a show, and a new row asks the panel of its home. So the covariance stays
block-sparse, and time and memory grow in step with the log.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.blas import strmm
from scipy.linalg.lapack import spotrf, strtri

from palate.models.arrays import Floats, Ints
from palate.models.pooled.kernels import Term, Traits, covariance, rows_of, term_covariances, term_variances, tiles
from palate.models.pooled.strengths import Strengths

PANEL_ROWS = 3000
# Panels shrink in a log of many, so that together they keep about this many numbers.
MOST_NUMBERS = 40_000_000
FEWEST_PANEL_ROWS = 1000
BATCH_ROWS = 1024


def by_home(homes: Ints, most_rows: int) -> list[Ints]:
    """Row numbers in equal parts, which keep the rows of a home together."""
    return np.array_split(np.argsort(homes, kind="stable"), -(-len(homes) // most_rows))


@dataclass(frozen=True)
class Panel:
    terms: Sequence[Term]
    strengths: Strengths
    rows: Ints
    traits: Traits

    @cached_property
    def whitener(self) -> Floats:
        """The upper triangular W for which W W' inverts the covariance of the observations."""
        total = np.zeros((len(self.rows),) * 2, np.float32)
        for tile in tiles(len(total)):
            sides = rows_of(self.traits, tile), rows_of(self.traits, slice(tile.stop))
            total[tile, : tile.stop] = covariance(self.terms, self.strengths.terms, *sides)
        own = self.strengths.terms @ term_variances(self.terms, self.traits)
        np.fill_diagonal(total, own + self.strengths.noise + self.strengths.blur[self.rows])
        return np.asarray(strtri(spotrf(total.T, overwrite_a=True)[0], overwrite_c=True)[0])

    @cached_property
    def weights(self) -> Floats:
        return self.whitener @ (self.strengths.observed[self.rows].astype(np.float32) @ self.whitener)

    def explained(self, covariances: Floats) -> Floats:
        """From quantities × this panel's rows, how much of each quantity's variance the ratings remove."""
        whitened = strmm(1, self.whitener, covariances.T.astype(np.float32, order="F"), trans_a=True, overwrite_b=True)
        return np.asarray(np.einsum("ij,ij->j", whitened, whitened))

    def covariance_with(self, traits: Traits, count: int, among: Sequence[int]) -> Floats:
        terms, strengths = [self.terms[term] for term in among], self.strengths.terms[list(among)]
        return np.vstack([covariance(terms, strengths, rows_of(traits, tile), self.traits) for tile in tiles(count)])


class Posterior:
    def __init__(self, terms: Sequence[Term], strengths: Strengths, traits: Traits, homes: Ints) -> None:
        self.terms, self.strengths = terms, strengths
        size = min(PANEL_ROWS, max(FEWEST_PANEL_ROWS, MOST_NUMBERS // len(homes)))
        self.panels = [Panel(terms, strengths, rows, rows_of(traits, rows)) for rows in by_home(homes, size)]
        self._last_homes = [homes[panel.rows[-1]] for panel in self.panels[:-1]]

    def left_out(self) -> tuple[Floats, Floats, float]:
        """Each rated row's mean and variance given all the other ratings, and the effective number of parameters."""
        strengths = self.strengths
        precisions, weights = np.empty((2, len(strengths.observed)))
        for panel in self.panels:
            precisions[panel.rows] = np.einsum("ij,ij->i", panel.whitener, panel.whitener)
            weights[panel.rows] = panel.weights
        variance = np.maximum(1 / precisions - strengths.blur, strengths.noise)
        leverage = 1 - precisions * (strengths.noise + strengths.blur)
        return strengths.observed - weights / precisions, variance, float(leverage.sum())

    def forecast(self, traits: Traits, homes: Ints) -> tuple[Floats, Floats]:
        """New rows' means and variances. A variance holds the noise and the uncertainty of every effect."""
        mean, unknown = np.empty(len(homes)), self.strengths.terms @ term_variances(self.terms, traits)
        for panel, rows in self._asked(homes):
            shared = panel.covariance_with(rows_of(traits, rows), len(rows), range(len(self.terms)))
            mean[rows] = shared @ panel.weights.astype(float)
            unknown[rows] -= panel.explained(shared)
        return mean, unknown.clip(0) + self.strengths.noise

    def parts(self, traits: Traits, homes: Ints) -> Floats:
        """Terms × new rows: the mean, term by term."""
        parts = np.empty((len(self.terms), len(homes)))
        for panel, rows in self._asked(homes):
            for tile in tiles(len(rows)):
                shared = term_covariances(self.terms, rows_of(traits, rows[tile]), panel.traits)
                parts[:, rows[tile]] = [part @ panel.weights for part in shared]
        return parts * self.strengths.terms[:, None]

    def contrasts(self, among: Sequence[int], probes: Traits, weights: Floats) -> tuple[Floats, Floats]:
        """The means and standard deviations of `weights` @ (the sum of the terms `among`, at the rows `probes`)."""
        terms = [self.terms[term] for term in among]
        shared = covariance(terms, self.strengths.terms[list(among)], probes, probes)
        prior = ((weights @ shared) * weights).sum(axis=1).clip(1e-12)
        # Each panel's evidence is what its posterior adds to the prior.
        precision, pull = 1 / prior, np.zeros(len(weights))
        for panel in self.panels:
            shared = weights @ panel.covariance_with(probes, weights.shape[1], among)
            variance = np.maximum(prior - panel.explained(shared), 1e-4 * prior)
            precision += 1 / variance - 1 / prior
            pull += shared @ panel.weights / variance
        return pull / precision, precision**-0.5

    def _asked(self, homes: Ints) -> Iterator[tuple[Panel, Ints]]:
        asked = np.searchsorted(self._last_homes, homes)
        for place, panel in enumerate(self.panels):
            rows = np.flatnonzero(asked == place)
            for start in range(0, len(rows), BATCH_ROWS):
                yield panel, rows[start : start + BATCH_ROWS]
