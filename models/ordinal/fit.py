"""Maximum likelihood, plain or penalised, for a dense design."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from palate.models.arrays import Flags, Floats, Ints
from palate.models.collinearity import independent_columns
from palate.models.errors import ModelError, SeparationError
from palate.models.inference import wald_table
from palate.models.newton import DensePoint, maximise
from palate.models.ordinal.likelihood import level_probabilities, row_terms
from palate.models.ordinal.links import Link, link_named


@dataclass(frozen=True)
class OrdinalFit:
    link: Link
    names: tuple[str, ...]
    kept: Flags  # a redundant column is dropped, and its coefficient is 0
    present: Flags  # the levels that have thresholds; the others have probability 0
    thresholds: Floats
    coefficients: Floats
    covariance: Floats  # of the thresholds, then the coefficients
    loglik: float

    @property
    def dropped(self) -> list[str]:
        return [name for name, kept in zip(self.names, self.kept, strict=True) if not kept]

    @property
    def parameters(self) -> Floats:
        return np.concatenate([self.thresholds, self.coefficients])

    def predict(self, x: Floats) -> Floats:
        """Rows × all levels of the scale."""
        probabilities = np.zeros((len(x), len(self.present)))
        probabilities[:, self.present] = level_probabilities(self.link, self.thresholds, x @ self.coefficients)
        return probabilities

    def table(self, labels: Sequence[str]) -> pl.DataFrame:
        """Thresholds, named as in R, and the coefficients that were kept."""
        seen = [label for label, present in zip(labels, self.present, strict=True) if present]
        terms = [f"{seen[place]}|{seen[place + 1]}" for place in range(len(self.thresholds))] + list(self.names)
        table = wald_table(terms, self.parameters, np.sqrt(np.diag(self.covariance)))
        return table.filter(np.concatenate([np.ones(len(self.thresholds), bool), self.kept]))


def fit_ordinal(
    x: Floats,
    levels: Ints,
    level_count: int,
    link: str = "logit",
    *,
    names: Sequence[str] | None = None,
    weights: Floats | None = None,
    ridge: float = 0,
    prior_rows: float = 0,
) -> OrdinalFit:
    """Fit levels 0 to `level_count` - 1.

    `ridge` is the precision of a normal prior on the coefficients of standardised columns. `prior_rows` spreads
    that many imagined average rows evenly over the scale, so that a level that never occurs keeps a small chance.
    """
    curve, names = link_named(link), tuple(names or (f"x{column}" for column in range(x.shape[1])))
    weights = np.ones(len(levels)) if weights is None else weights
    centre = weights @ x / weights.sum()
    z = x - centre
    gram = (z.T * weights) @ z
    spread = np.sqrt(np.diag(gram) / weights.sum())
    kept = spread > 1e-12 * np.abs(centre)
    kept[kept] = independent_columns(gram[np.ix_(kept, kept)])
    z = z[:, kept] / spread[kept]
    rows = len(levels)
    if prior_rows:
        z = np.vstack([z, np.zeros((level_count, z.shape[1]))])
        levels = np.concatenate([levels, np.arange(level_count)])
        weights = np.concatenate([weights, np.full(level_count, prior_rows / level_count)])
    totals = np.bincount(levels, weights, level_count)
    present = totals > 0
    cuts = int(present.sum()) - 1
    if cuts < 1:
        raise ModelError("The outcome has only one level, so there is nothing to explain.")
    levels = (np.cumsum(present) - 1).clip(0)[levels]
    member = np.eye(cuts + 1)[levels].T

    def objective(parameters: Floats) -> DensePoint | None:
        thresholds, slopes = parameters[:cuts], parameters[cuts:]
        if (np.diff(thresholds) <= 0).any():
            return None
        loglik, up, down, up_up, down_down, up_down = (
            np.array(row_terms(curve, thresholds, levels, z @ slopes)) * weights
        )
        beside = np.diag((member @ up_down)[1:-1], 1)
        among = np.diag(member[:-1] @ up_up + member[1:] @ down_down) + beside + beside.T
        between = -(member[:-1] * (up_up + up_down) + member[1:] * (down_down + up_down)) @ z
        within = (z.T * (up_up + down_down + 2 * up_down)) @ z + ridge * np.eye(len(slopes))
        return DensePoint(
            loglik.sum() - ridge * slopes @ slopes / 2,
            np.concatenate([member[:-1] @ up + member[1:] @ down, -(up + down) @ z - ridge * slopes]),
            np.block([[among, between], [between.T, within]]),
        )

    start = np.concatenate([curve.quantile(totals[present].cumsum()[:-1] / totals.sum()), np.zeros(kept.sum())])
    best = maximise(objective, start)
    if best.diverging.any():
        raise SeparationError([names[column] for column in np.flatnonzero(kept)[best.diverging[cuts:]]])
    to_original = np.zeros((cuts + len(kept), len(start)))
    to_original[:cuts, :cuts] = np.eye(cuts)
    to_original[:cuts, cuts:] = centre[kept] / spread[kept]
    to_original[cuts + np.flatnonzero(kept), cuts:] = np.diag(1 / spread[kept])
    parameters = to_original @ best.parameters
    final = row_terms(curve, best.parameters[:cuts], levels[:rows], z[:rows] @ best.parameters[cuts:])
    covariance = to_original @ np.linalg.solve(best.point.information, to_original.T)
    loglik = float(weights[:rows] @ final.loglik)
    return OrdinalFit(curve, names, kept, present, parameters[:cuts], parameters[cuts:], covariance, loglik)
